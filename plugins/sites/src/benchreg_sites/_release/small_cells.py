"""Disclosure control. Every number that leaves here is a function of coarse classes, and never of an exact count.

The classes are of disjoint counts, and each begins at a multiple of one step. So it takes the ends of a step's worth
of classes, all met at once, to pin a count. `_crowded_families` deals with that.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from benchreg import Run
from benchreg_analysis import numerator_factor
from benchreg_sites._release.derived import derived_range
from benchreg_sites._release.format import Figure, with_counts
from benchreg_sites._release.measured import Measured
from benchreg_sites._release.naming import nameable
from benchreg_sites._release.ranges import Counts, Range, total
from benchreg_sites._release.weighted_cells import round_up, weighted_class

#: The ranges of related counts overlap. Narrower ones than this too often leave a single value.
_LEAST_STEP = 10


@frozen
class SmallCells:
    """The rules for a `min_cell` above 0."""

    min_cell: int

    @property
    def step(self) -> int:
        """How many counts a class holds."""
        return self.min_cell * math.ceil(_LEAST_STEP / self.min_cell)

    def class_of(self, count: float, *, is_whole: bool = True) -> Range:
        """The class of a count: 0 to 10, 11 to 21, and so on. That of a sum of fractions runs up to the next class."""
        low = int(count // self.step) * self.step
        return Range(low, low + self.step - 1 if is_whole else low + self.step)

    def figures(self, run: Run, measured: Sequence[Measured]) -> list[Figure]:
        """What may be said of a run's figures. A slice that few units have is not named, and stays in the totals."""
        named = nameable(run, measured, self.min_cell)
        crowded = self._crowded_families(named)
        named = [each for each in named if each.is_headline or _family(each.figure) not in crowded]
        exact = {each.figure.metric: each.figure for each in measured}
        by_path = {each.figure.metric: each for each in measured}
        shown = {}
        for each in named:
            path = each.figure.metric
            shown[path] = self._weighted_figure(each, by_path) if each.by_weight else self._figure(each, exact)
        for each in named:
            if each.is_headline and each.figure.counts is None and each.figure.value is not None:
                found = derived_range(run, each.figure, shown, self.class_of, self.min_cell)
                if found is not None:
                    shown[each.figure.metric] = evolve(shown[each.figure.metric], withheld=False, **found)
        return list(shown.values())

    def coarse_error(self, error: float | None, measured: Measured, shown: Figure) -> float | None:
        """A standard error from the class of its variance. On the scale of the counts, that is about a count itself."""
        counts = shown.counts
        if error is None or counts is None:
            return None
        step = self.step * round_up(max(measured.by_weight or [1])) ** 2
        steps = (error * (measured.figure.denominator or 1)) ** 2 / step
        variance = step * math.exp2(math.ceil(math.log2(max(2, steps))))
        return _short(math.sqrt(variance) / (counts.denominator.middle if counts.denominator else 1))

    def _figure(self, measured: Measured, exact: Mapping[str, Figure]) -> Figure:
        figure = measured.figure
        blank = Figure(system=figure.system, metric=figure.metric, slice=figure.slice, label=figure.label)
        if figure.numerator is None:
            return evolve(blank, withheld=True)
        weight = _weight(measured)
        counts = self._classes(figure, weight, exact)
        has_enough_units = measured.units >= self.min_cell
        # Counts that all lie in the first class are released alike from few units and from many, and so still pool.
        if counts.figure() is None or not (has_enough_units or counts.is_lowest):
            return evolve(blank, withheld=True)
        shown = with_counts(blank, counts)
        if counts.remainder is None or counts.denominator is None:
            return evolve(shown, standard_error=self.coarse_error(figure.standard_error, measured, shown))
        # How a few misses cluster would say how many there are, so they are taken to cluster as the hits do.
        design_effect: float = weight
        if counts.numerator.low and counts.remainder.low:
            design_effect = figure.design_effect or 1
        elif counts.numerator.low:
            design_effect = measured.bunching[0]
        elif counts.remainder.low:
            design_effect = max(weight, measured.bunching[1])
        design_effect = _rung(design_effect)
        share = counts.numerator.middle / counts.denominator.middle
        error = math.sqrt(design_effect * share * (1 - share) / counts.denominator.middle)
        return evolve(shown, design_effect=design_effect, standard_error=_short(error))

    def _weighted_figure(self, measured: Measured, others: Mapping[str, Measured]) -> Figure:
        figure = measured.figure
        blank = Figure(system=figure.system, metric=figure.metric, slice=figure.slice, label=figure.label)
        factor = _weight(measured)
        hits, *rest = (weighted_class(counts, self.step) for counts in _weighted_parts(measured, factor, others))
        numerator, other = hits.range.times(factor), total(each.range for each in rest)
        counts = Counts.proportion(numerator, other) if figure.is_proportion else Counts(numerator, other)
        if counts.figure() is None or not (measured.units >= self.min_cell or counts.is_lowest):
            return evolve(blank, withheld=True)
        shown = with_counts(blank, counts)
        if not figure.is_proportion:
            return evolve(shown, standard_error=self.coarse_error(figure.standard_error, measured, shown))
        size = numerator.middle + other.middle
        share = numerator.middle / size
        # How a few hits or misses cluster would say how many there are, so only a class above the first tells it.
        known = [own for own, part in zip(measured.bunching, (numerator, other), strict=True) if part.low]
        bunching = _rung(max([factor, *known]))
        design_effect = _short(bunching * ((1 - share) * hits.weight + share * max(each.weight for each in rest)))
        error = math.sqrt(design_effect * share * (1 - share) / size)
        return evolve(shown, design_effect=design_effect, standard_error=_short(error))

    def _classes(self, figure: Figure, weight: int, exact: Mapping[str, Figure]) -> Counts:
        above, below = figure.numerator or 0, figure.denominator
        is_whole = type(above) is int and type(below or 0) is int
        hits = above // weight if weight > 1 else above
        numerator = self.class_of(hits, is_whole=is_whole).times(weight)
        if below is None:
            return Counts(numerator)
        if not figure.is_proportion:
            return Counts(numerator, self.class_of(below, is_whole=type(below) is int))
        errors = _errors_of_f1(figure, hits, exact) if weight == 2 else None
        classes = [self.class_of(count, is_whole=is_whole) for count in errors or [below - above]]
        return Counts.proportion(numerator, total(classes))

    def _crowded_families(self, measured: Sequence[Measured]) -> set[str]:
        """The families of slices in which a small count could be pinned, such as "by_label".

        If eleven labels have up to 10 misses each, and all labels together at least 110, then each has 10. A family is
        left out from well before that point, so that its absence pins nothing either.
        """
        cells: defaultdict[tuple[str, str, int], list[float]] = defaultdict(list)
        weighted: defaultdict[str, set[str]] = defaultdict(set)
        for each in measured:
            figure = each.figure
            if each.by_weight and not each.is_headline:
                if any(0 < count < self.step for a, b in each.by_weight.values() for count in (a, b - a)):
                    weighted[_family(figure)].add(figure.slice)
            elif figure.numerator is not None and not each.is_headline:
                name = figure.metric.rpartition(".")[2]
                cells[_family(figure), name, 0].append(figure.numerator)
                if figure.denominator is not None and figure.is_proportion:
                    cells[_family(figure), name, 1].append(figure.denominator - figure.numerator)
        # A weighted class may also show that a band is not empty, so the number of slices alone decides.
        crowded = {family for family, slices in weighted.items() if len(slices) >= self.step - 1}
        for (family, _, _), counts in cells.items():
            room = sum(self.class_of(count).high - count for count in counts)
            if len(counts) >= self.step and room <= self.step and min(counts) < self.step:
                crowded.add(family)
        return crowded


def _family(figure: Figure) -> str:
    return ".".join(figure.slice.split(".")[: 2 if figure.slice.startswith("groups.") else 1])


def _weight(measured: Measured) -> int:
    """How many times a figure's numerator counts each hit: twice in an F1. It comes from the formula, not the data."""
    figure, metric = measured.figure, measured.metric
    weight = 2 if figure.metric.endswith("f1") else 1
    if weight == 1 and metric and metric.terms and metric.unit == "case":
        weight = numerator_factor(metric)
    numerators = [above for above, _ in measured.by_weight.values()] if measured.by_weight else [figure.numerator or 0]
    return weight if all(numerator % weight == 0 for numerator in numerators) else 1


def _weighted_parts(measured: Measured, factor: int, others: Mapping[str, Measured]) -> list[dict[float, float]]:
    """The hits, and then the denominator or what a proportion has besides: for an F1, its misses and its extras."""
    terms = measured.by_weight or {}
    hits = {weight: above / factor for weight, (above, _) in terms.items()}
    if not measured.figure.is_proportion:
        return [hits, {weight: below for weight, (_, below) in terms.items()}]
    rest = {weight: below - above for weight, (above, below) in terms.items()}
    stem = measured.figure.metric.removesuffix("f1")
    partners = [others[stem + name].by_weight for name in ("recall", "precision") if stem + name in others]
    errors = [{weight: below - hits[weight] for weight, (_, below) in own.items()} for own in partners if own]
    if factor == len(errors) == 2 and all(errors[0][weight] + errors[1][weight] == rest[weight] for weight in rest):
        return [hits, *errors]
    return [hits, rest]


def _errors_of_f1(figure: Figure, hits: float, exact: Mapping[str, Figure]) -> list[float] | None:
    """Its misses and its extras apart, where a recall and a precision have them, so that the three agree."""
    stem = figure.metric.removesuffix("f1")
    errors = []
    for name in ("recall", "precision"):
        partner = exact.get(stem + name)
        if partner is None or partner.numerator != hits or partner.denominator is None or not partner.is_proportion:
            return None
        errors.append(partner.denominator - hits)
    return errors if 2 * hits + sum(errors) == figure.denominator else None


def _rung(factor: float) -> float:
    """The first of 1, 1.5, 2, 3, 4, 6 and so on that a factor does not pass by more than a twentieth."""
    factor = max(1, factor / 1.05)
    power = math.exp2(math.floor(math.log2(factor)))
    return next(rung for rung in (power, 1.5 * power, 2 * power) if factor <= rung)


def _short(error: float) -> float:
    return float(f"{error:.2g}")
