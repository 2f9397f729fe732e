"""A report's metrics where cases have sampling weights. Any task gets them, from its own `summarise`.

The task summarises the weighted sum of the tallies, which is exact. A figure that doubles when the tallies do is a
count, and stays that of the sample.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from attrs import evolve

from benchreg._contract.curve import CURVE, Curve, curves_of, slice_at
from benchreg._contract.tally import Tally, WeightedCounts
from benchreg._contract.task import Task, part_member
from benchreg._errors import Refusal

#: Each weight, with the sum of the tallies of the cases that have it.
Parts: TypeAlias = Sequence[tuple[float, Tally]]
_Summarise: TypeAlias = Callable[[Tally], dict[str, Any]]

_MOST_REPEATS = 5_000_000
_NOT_KNOWN = object()


class _Undecided(Exception):
    """Only doubling the weights can show whether a figure is a count."""


def weighted_metrics(task: Task, summarise: _Summarise, total: Tally, parts: Parts) -> dict[str, Any]:
    """The metrics of `total`, with each rate from the weighted `parts`. `summarise` gives those of any tally."""
    has_curves = CURVE in total.rows and part_member(task, "curves", "curves") is not None
    units = [unit for unit in total.rows if unit != CURVE or not has_curves]

    def summary(weights: Sequence[Fraction], sums: Sequence[Tally], times: int = 1) -> dict[str, Any]:
        return summarise(_weighted_sum(total, [times * weight for weight in weights], sums, units))

    sums = [tally for _, tally in parts]
    sample, sample_twice = (summary([Fraction(1)], [total], times) for times in (1, 2))

    def merged(weights: Sequence[Fraction]) -> dict[str, Any]:
        weighted = summary(weights, sums)
        # Fractions are slow, and the sample alone usually shows which figures are counts.
        try:
            found: dict[str, Any] = _merged(sample, sample_twice, weighted, _NOT_KNOWN)
        except _Undecided:
            found = _merged(sample, sample_twice, weighted, summary(weights, sums, 2))
        return found

    if any(total.rows[unit] for unit in units):
        metrics = merged(_repeats(parts, units))
    else:
        try:
            metrics = merged(_exact_weights(parts))
        except TypeError:
            # The task needs whole numbers.
            metrics = merged(_repeats(parts, units))
    if not has_curves:
        return metrics
    for curve in weighted_curves(task, summarise, total, parts):
        if slice_at(metrics, curve.path) is not None:
            slice_at(metrics, curve.path).update(curve.figures())
    return metrics


def weighted_curves(task: Task, summarise: _Summarise, total: Tally, parts: Parts) -> list[Curve]:
    """The task's curves, in which each prediction counts by its case's weight times one factor for all."""
    sums = [tally for _, tally in parts]
    if not any(total.rows[unit] for unit in total.rows.keys() - {CURVE}):
        found = _curves_by_steps(task, summarise, total, parts)
        if found is not None:
            return found
    units = list(total.rows)
    repeated = _weighted_sum(total, _repeats(parts, units), sums, units)
    return curves_of(task, repeated, summarise(repeated))


def _curves_by_steps(task: Task, summarise: _Summarise, total: Tally, parts: Parts) -> list[Curve] | None:
    """The quick way, which repeats no row. It is None unless sizes come from the counts alone, and steps from rows."""
    weights, sums = _exact_weights(parts), [tally for _, tally in parts]
    scale = math.lcm(*(weight.denominator for weight in weights))
    scaled = _weighted_sum(total, [weight * scale for weight in weights], sums, [*total.rows.keys() - {CURVE}])
    metrics = summarise(scaled)

    def curves(rows: Sequence[Mapping[str, Any]]) -> list[Curve]:
        return curves_of(task, Tally(scaled.counts, {**scaled.rows, CURVE: rows}), metrics)

    ranked = list(total.rows[CURVE])
    found = curves(ranked)
    sizes_follow_rows = _sizes(found) != _sizes(curves(ranked * 2))
    if sizes_follow_rows or _has_steps(curves([])):
        return None
    steps: dict[Any, list[tuple[float | None, int, int]]] = {(curve.path, curve.prefix): [] for curve in found}
    for times, rows in _bundles([int(weight * scale) for weight in weights], sums):
        for curve in curves(rows):
            for confidence, predictions, hits in curve.steps:
                steps[curve.path, curve.prefix].append((confidence, predictions * times, hits * times))
    return [evolve(curve, steps=steps[curve.path, curve.prefix]) for curve in found]


def _sizes(curves: Sequence[Curve]) -> list[tuple[int, int | None]]:
    return [(curve.gold, curve.negatives) for curve in curves]


def _has_steps(curves: Sequence[Curve]) -> bool:
    for curve in curves:
        for _, predictions, hits in curve.steps:
            if predictions or hits:
                return True
    return False


def _bundles(weights: Sequence[int], sums: Sequence[Tally]) -> Iterator[tuple[int, Sequence[Mapping[str, Any]]]]:
    """The rows of the curves in few bundles, each with its weight. A row's bundles add up to its own weight."""
    rows = [tally.rows.get(CURVE, ()) for tally in sums]
    bits = max(weights).bit_length()
    if len(weights) <= bits:
        yield from zip(weights, rows, strict=True)
        return
    # Every case may have a weight of its own, and each bundle costs a curve for every label.
    for bit in range(bits):
        bundle: list[Mapping[str, Any]] = []
        for weight, own in zip(weights, rows, strict=True):
            if weight >> bit & 1:
                bundle += own
        yield 1 << bit, bundle


def _exact_weights(parts: Parts) -> list[Fraction]:
    """Each weight as it is written, so that 0.1 and 0.2 add up to 0.3."""
    return [Fraction(repr(weight)) for weight, _ in parts]


def whole_weights(weights: Sequence[float]) -> list[int]:
    """Whole numbers in the proportions of some `weights`. One that is written as 0.333333333333 counts as a third."""
    fractions = {}
    for weight in set(weights):
        exact = Fraction(repr(weight))
        simple = exact.limit_denominator(10_000)
        fractions[weight] = simple if abs(simple - exact) <= exact / 10**9 else exact
    scale = math.lcm(*(fraction.denominator for fraction in fractions.values()))
    whole = {weight: int(fraction * scale) for weight, fraction in fractions.items()}
    return [whole[weight] for weight in weights]


def _repeats(parts: Parts, units: Sequence[str]) -> list[Fraction]:
    """A row cannot be weighted, so it is repeated in the proportions of the weights."""
    weights = whole_weights([weight for weight, _ in parts])
    repeats = 0
    for weight, (_, tally) in zip(weights, parts, strict=True):
        row_count = sum(len(tally.rows.get(unit, ())) for unit in units)
        repeats += weight * max(1, row_count)
    if repeats > _MOST_REPEATS:
        cause = f"this task needs whole weights, and making them whole would take over {_MOST_REPEATS:,} repeats"
        raise Refusal("weights_too_fine", cause, "round the weights to fewer digits")
    return [Fraction(weight) for weight in weights]


def _weighted_sum(total: Tally, weights: Sequence[Fraction], sums: Sequence[Tally], units: Sequence[str]) -> Tally:
    """A count that is not whole is a `Fraction`, so that differences of counts are exact too."""
    scale = math.lcm(*(weight.denominator for weight in weights))
    scaled: Counter[str] = Counter()
    rows: dict[str, list[Mapping[str, Any]]] = {unit: [] for unit in units}
    for weight, tally in zip(weights, sums, strict=True):
        times = int(weight * scale)
        for name, count in tally.counts.items():
            scaled[name] += count * times
        for unit in units:
            for row in tally.rows.get(unit, ()):
                rows[unit] += [row] * times
    counts: Any = WeightedCounts()
    counts.sample = total.counts
    for name, count in sorted(scaled.items()):
        counts[name] = Fraction(count, scale) if count % scale else count // scale
    return Tally(counts, rows)


def _merged(sample: Any, sample_twice: Any, weighted: Any, weighted_twice: Any) -> Any:
    """The sample's figures, with the weighted ones in place of all that are not counts."""
    if type(sample) in (int, float):
        return sample if _is_count(sample, sample_twice, weighted, weighted_twice) else weighted
    if isinstance(sample, dict):
        merged = {}
        for key, value in sample.items():
            merged[key] = _merged(
                value, _member(sample_twice, key), _member(weighted, key), _member(weighted_twice, key)
            )
        return merged
    if isinstance(sample, list):
        others = sample_twice, weighted, [_NOT_KNOWN] * len(sample) if weighted_twice is _NOT_KNOWN else weighted_twice
        if all(isinstance(other, list) and len(other) == len(sample) for other in others):
            return [_merged(*entries) for entries in zip(sample, *others, strict=True)]
    return sample


def _member(node: Any, key: str) -> Any:
    if isinstance(node, dict):
        return node.get(key)
    return node if node is _NOT_KNOWN else None


def _is_count(sample: float, sample_twice: Any, weighted: Any, weighted_twice: Any) -> bool:
    """Whether a figure doubles when the tallies do. One that the weights leave alone may be taken for a count."""
    is_whole = type(sample) is int
    if _doubles(sample, sample_twice, is_whole=is_whole) or (is_whole and weighted in (None, sample)):
        return True
    if weighted_twice is not _NOT_KNOWN:
        return _doubles(weighted, weighted_twice, is_whole=is_whole)
    if sample == sample_twice and (sample or not weighted):
        return False
    raise _Undecided


def _doubles(once: Any, twice: Any, *, is_whole: bool) -> bool:
    growth = _growth(once, twice)
    # The task may round its figures.
    return growth > 1.9 if is_whole else abs(growth - 2) < 0.02


def _growth(once: Any, twice: Any) -> float:
    """How many times larger a figure is when every tally counts twice."""
    if once == twice or not (isinstance(once, int | float) and isinstance(twice, int | float)):
        return 1.0
    return twice / once if once else math.inf
