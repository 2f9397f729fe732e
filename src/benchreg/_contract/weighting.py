"""A report's metrics where cases have sampling weights. Any task gets them, from its own `summarise`.

The task summarises the weighted sum of the tallies, which is exact. A figure that doubles when the tallies do is a
count, and stays that of the sample.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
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


def weighted_metrics(task: Task, summarise: _Summarise, total: Tally, parts: Parts) -> dict[str, Any]:
    """The metrics of `total`, with each rate from the weighted `parts`. `summarise` gives those of any tally."""
    has_curves = CURVE in total.rows and part_member(task, "curves", "curves") is not None
    units = [unit for unit in total.rows if unit != CURVE or not has_curves]

    def once_and_twice(weights: Sequence[Fraction], sums: Sequence[Tally]) -> list[dict[str, Any]]:
        doubled = [2 * weight for weight in weights]
        return [summarise(_weighted_sum(total, own, sums, units)) for own in (weights, doubled)]

    sums = [tally for _, tally in parts]
    sample = once_and_twice([Fraction(1)], [total])
    if any(total.rows[unit] for unit in units):
        weighted = once_and_twice(_repeats(parts, units), sums)
    else:
        try:
            weighted = once_and_twice(_exact_weights(parts), sums)
        except TypeError:
            # The task needs whole numbers.
            weighted = once_and_twice(_repeats(parts, units), sums)
    metrics: dict[str, Any] = _merged(*sample, *weighted)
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
    for weight, tally in zip(weights, sums, strict=True):
        times = int(weight * scale)
        for curve in curves(tally.rows.get(CURVE, ())):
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
    others = sample_twice, weighted, weighted_twice
    if isinstance(sample, dict):
        mappings = [other if isinstance(other, dict) else {} for other in others]
        merged = {}
        for key, value in sample.items():
            merged[key] = _merged(value, *(other.get(key) for other in mappings))
        return merged
    if isinstance(sample, list):
        if all(isinstance(other, list) and len(other) == len(sample) for other in others):
            return [_merged(*entries) for entries in zip(sample, *others, strict=True)]
        return sample
    if type(sample) is int:
        is_count = _growth(sample, sample_twice) > 1.9 or _growth(weighted, weighted_twice) > 1.9
        is_count = is_count or weighted in (None, sample)
        return sample if is_count else weighted
    if type(sample) is float:
        # The task may round its figures.
        is_total = abs(_growth(sample, sample_twice) - 2) < 0.02 or abs(_growth(weighted, weighted_twice) - 2) < 0.02
        return sample if is_total else weighted
    return sample


def _growth(once: Any, twice: Any) -> float:
    """How many times larger a figure is when every tally counts twice."""
    if once == twice or not (isinstance(once, int | float) and isinstance(twice, int | float)):
        return 1.0
    return twice / once if once else math.inf
