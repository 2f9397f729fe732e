"""Disclosure control. Every number that leaves here is a function of coarse classes, and never of an exact count.

The classes are of disjoint counts, and each begins at a multiple of one step. So it takes the ends of a step's worth
of classes, all met at once, to pin a count. `crowded_families` deals with that.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from benchreg import Run
from benchreg_analysis import numerator_factor
from benchreg_sites._release.crowding import crowded_families, family
from benchreg_sites._release.derived import derived_range
from benchreg_sites._release.format import Figure, with_counts
from benchreg_sites._release.measured import Measured
from benchreg_sites._release.naming import nameable
from benchreg_sites._release.ranges import Counts, Range, total
from benchreg_sites._release.weighted_cells import round_up, weighted_class

#: The ranges of related counts overlap. Narrower ones than this too often leave a single value.
_LEAST_STEP = 10
#: One system's released figures, by their paths.
Shown = Mapping[str, Figure]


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
        crowded = crowded_families(named, self.step)
        named = [each for each in named if each.is_headline or family(each.figure) not in crowded]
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

    def difference_error(self, error: float | None, measured: Measured, sides: Sequence[Shown]) -> float | None:
        """The standard error of a difference between two systems, whose figures are `sides`.

        A high variance can need all that a small count may be. So where a count may be small, the error follows from
        the two that are released, as if the systems erred apart. They then can share few errors anyway.
        """
        path = measured.figure.metric
        figures = [side[path] for side in sides]
        if error is None or not (measured.by_weight or any(_may_be_small(path, side) for side in sides)):
            return self.coarse_error(error, measured, figures[-1])
        least = self.coarse_error(0, measured, figures[-1]) or 0
        return max(least, _short(math.hypot(*(figure.standard_error or 0 for figure in figures))))

    def _amount_error(self, measured: Measured, shown: Figure) -> float | None:
        """The standard error of a figure that is no proportion. How a small count clusters would say what it is."""
        error = measured.figure.standard_error
        if error is not None and shown.counts and not shown.counts.numerator.low:
            error = 0
        return self.coarse_error(error, measured, shown)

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
            return evolve(shown, standard_error=self._amount_error(measured, shown))
        # How a few misses cluster would say how many there are, so they are taken to cluster as the hits do.
        design_effect: float = weight
        if counts.numerator.low and counts.remainder.low:
            design_effect = self._design_effect(measured, exact)
        elif counts.numerator.low:
            design_effect = measured.bunching[0]
        elif counts.remainder.low:
            design_effect = max(weight, measured.bunching[1])
        design_effect = _rung(design_effect)
        share = counts.numerator.middle / counts.denominator.middle
        error = math.sqrt(design_effect * share * (1 - share) / counts.denominator.middle)
        return evolve(shown, design_effect=design_effect, standard_error=_short(error))

    def _design_effect(self, measured: Measured, exact: Mapping[str, Figure]) -> float:
        """That of a proportion with many hits and errors. An F1 may still have few misses, or few extras."""
        figure = measured.figure
        errors = _errors_of_f1(figure, (figure.numerator or 0) / 2, exact) if figure.metric.endswith("f1") else None
        if errors is None or min(errors) >= self.step:
            return figure.design_effect or 1
        partner = exact[_partners(figure.metric)[errors.index(max(errors))]]
        return max(measured.bunching[0], partner.design_effect or 1)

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
            return evolve(shown, standard_error=self._amount_error(measured, shown))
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


def _partners(path: str) -> list[str]:
    """The paths of the recall and the precision that go with an F1."""
    return [path.removesuffix("f1") + name for name in ("recall", "precision")]


def _may_be_small(path: str, shown: Shown) -> bool:
    """Whether a released figure, or a figure that has part of its counts, has a count in the first class."""
    for own in [path, *_partners(path)]:
        counts = shown[own].counts if own in shown else None
        if counts and not all(part.low for part in counts if part):
            return True
    return False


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
    partners = [others[path].by_weight for path in _partners(measured.figure.metric) if path in others]
    errors = []
    for own in filter(None, partners):
        errors.append({weight: below - hits[weight] for weight, (_, below) in own.items()})
    if factor == len(errors) == 2 and all(errors[0][weight] + errors[1][weight] == rest[weight] for weight in rest):
        return [hits, *errors]
    return [hits, rest]


def _errors_of_f1(figure: Figure, hits: float, exact: Mapping[str, Figure]) -> list[float] | None:
    """Its misses and its extras apart, where a recall and a precision have them, so that the three agree."""
    errors = []
    for path in _partners(figure.metric):
        partner = exact.get(path)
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
