"""A scorecard's figures as the statistics need them: with their terms, and their bounds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve

from benchreg._contract.tally import Metric
from benchreg._scoring.figures import Figure, Kappa, Slices, weights_of
from benchreg._scoring.names import HIDDEN_NAME, stand_in
from benchreg._scoring.scorecard import Path, Scorecard

_CURVE_SHARES = ("*average_precision", "*best_f1", "*roc_auc", "*brier")


class _OverallTerms:
    """One case's share of an overall figure, to which the counts of every slice add."""

    def __init__(self, scorecard: Scorecard, figure: Figure) -> None:
        self._scorecard = scorecard
        self._above = weights_of(figure.formula)
        self._below = None if figure.over is None else weights_of(figure.over)
        self._weights: dict[str, tuple[int, int]] = {}

    def __call__(self, counts: Mapping[str, int]) -> tuple[int, int] | int:
        above = below = 0
        known = self._weights
        for name, amount in counts.items():
            weight_above, weight_below = known.get(name) or self._weigh(name)
            above += weight_above * amount
            below += weight_below * amount
        return above if self._below is None else (above, below)

    def _weigh(self, name: str) -> tuple[int, int]:
        count = self._scorecard.split_name(name)[0]
        self._weights[name] = self._above.get(count, 0), self._below.get(count, 0) if self._below else 0
        return self._weights[name]


class _SliceTerms:
    """One case's share of a slice's figure. `paths` are those under which that slice is counted."""

    def __init__(self, scorecard: Scorecard, figure: Figure, paths: Sequence[Path]) -> None:
        self._above = _weights(scorecard, figure.formula, paths)
        self._below = None if figure.over is None else _weights(scorecard, figure.over, paths)

    def __call__(self, counts: Mapping[str, int]) -> tuple[int, int] | int:
        above = sum([weight * counts[name] for name, weight in self._above.items() if name in counts])
        if self._below is None:
            return above
        return above, sum([weight * counts[name] for name, weight in self._below.items() if name in counts])


class _MeanTerms:
    """One case's share of a ratio in each slice of a family."""

    def __init__(self, scorecard: Scorecard, family: Slices, above: str, below: str) -> None:
        self._scorecard = scorecard
        self._depth = len(family.headings)
        self._above = weights_of(above)
        self._below = weights_of(below)
        self._places: dict[str, tuple[Path, int, int]] = {}

    def __call__(self, counts: Mapping[str, int]) -> dict[Hashable, tuple[int, int]]:
        terms: dict[Hashable, tuple[int, int]] = {}
        for name, amount in counts.items():
            if name not in self._places:
                self._places[name] = self._place(name)
            path, above, below = self._places[name]
            if above or below:
                numerator, denominator = terms.get(path, (0, 0))
                terms[path] = numerator + above * amount, denominator + below * amount
        return terms

    def _place(self, name: str) -> tuple[Path, int, int]:
        """A count's slice and its two weights. A name and its stand-in are one slice, so all go by their stand-ins."""
        count, path = self._scorecard.split_name(name)
        if len(path) < self._depth:
            return (), 0, 0
        return tuple(map(stand_in, path[: self._depth])), self._above.get(count, 0), self._below.get(count, 0)


def _mean_terms(scorecard: Scorecard, family: Slices, figure: Figure | Kappa) -> _MeanTerms | None:
    """There are none unless a slice has the figure whenever its own counts give it a denominator."""
    if isinstance(figure, Kappa) or figure.over is None or figure.count_names() & scorecard.shared:
        return None
    for needs in (family.needs, figure.needs):
        if needs and not weights_of(figure.over).keys() <= set(needs):
            return None
    return _MeanTerms(scorecard, family, figure.formula, figure.over)


def _weights(scorecard: Scorecard, formula: str, paths: Sequence[Path]) -> dict[str, int]:
    weights = {}
    for count, weight in weights_of(formula).items():
        for path in paths:
            weights[scorecard.count_name(count, path)] = weight
    return weights


def headline_metrics(scorecard: Scorecard) -> list[Metric]:
    """The task's `metrics`."""
    metrics = []
    for key in scorecard.headlines:
        if key in scorecard.means:
            mean = scorecard.means[key]
            family = scorecard.slices[mean.over]
            averaged = scorecard.figures_of(family)[mean.of]
            terms = _mean_terms(scorecard, family, averaged)
            metrics.append(Metric(f"overall.{key}", mean.label, averaged.better, slice_terms=terms))
        else:
            figure = scorecard.figures[key]
            metrics.append(_metric(f"overall.{key}", figure, _OverallTerms(scorecard, figure)))
    for section in scorecard.sections:
        for figure in section.figures:
            if figure.key in section.headlines:
                labelled = evolve(figure, label=section.headlines[figure.key])
                metrics.append(_metric(f"{section.key}.{figure.key}", labelled, _OverallTerms(scorecard, figure)))
    return metrics


def slice_metrics(scorecard: Scorecard, metrics: Mapping[str, Any]) -> Iterator[Metric]:
    """The figures of a report's slices that get intervals. A slice whose name is hidden gets none."""
    counted_under = _counted_under(scorecard, metrics)
    for family in scorecard.slices.values():
        figures = scorecard.figures_of(family)
        ratios = [key for key, figure in figures.items() if isinstance(figure, Kappa) or figure.over]
        keys = family.headlines or ratios
        reported = dict(scorecard.reported(family, metrics))
        for path in in_declared_order(list(reported), family.always):
            if any(level.startswith(HIDDEN_NAME) for level in path):
                continue
            for key in keys:
                if key not in reported[path]:
                    continue
                figure = figures[key]
                dotted = ".".join([family.key, *path, key])
                if isinstance(figure, Kappa):
                    yield Metric(dotted, figure.label, is_share=False)
                else:
                    yield _metric(dotted, figure, _SliceTerms(scorecard, figure, counted_under[path]))


def in_declared_order(paths: Sequence[Path], declared: Sequence[Path]) -> list[Path]:
    """The declared paths in their own order, and then the others by name."""
    places = {path: place for place, path in enumerate(declared)}
    return sorted(paths, key=lambda path: (places.get(path, len(places)), path))


def _counted_under(scorecard: Scorecard, metrics: Mapping[str, Any]) -> dict[Path, list[Path]]:
    """For each slice, itself and the slices below it. A name that was hidden for some texts has a stand-in too."""
    found: dict[Path, list[Path]] = defaultdict(list)
    for family in scorecard.slices.values():
        for path, _ in scorecard.reported(family, metrics):
            for depth in range(1, len(path) + 1):
                found[path[:depth]] += [path, (*path[:-1], stand_in(path[-1]))]
    return found


def _metric(path: str, figure: Figure, terms: _OverallTerms | _SliceTerms) -> Metric:
    return Metric(path, figure.label, figure.better, terms, is_share=None if figure.is_bounded else False)


def figure_bounds(scorecard: Scorecard) -> dict[str, tuple[float | None, float | None]]:
    """The task's `figure_bounds`: a proportion lies from 0 to 1, and a count is never negative."""
    bounds: dict[str, tuple[float | None, float | None]] = dict.fromkeys(_CURVE_SHARES, (0, 1))
    figures: list[Figure | Kappa] = list(scorecard.figures.values())
    for family in scorecard.slices.values():
        figures += family.figures
    for section in scorecard.sections:
        figures += section.figures
    for figure in figures:
        if isinstance(figure, Kappa):
            bounds[f"*.{figure.key}"] = (-1, 1)
        elif figure.is_bounded:
            bounds[f"*.{figure.key}"] = (0, None if figure.over is None else 1)
    for mean in scorecard.means.values():
        if f"*.{mean.of}" in bounds:
            bounds[f"*.{mean.key}"] = bounds[f"*.{mean.of}"]
    return bounds
