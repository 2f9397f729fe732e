"""From a sample to a 95% interval: of one side, of a paired difference, or of a group's gap from the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from benchreg.tools import plural
from benchreg_analysis._stats.resampling import (
    LEVEL,
    MIN_UNITS,
    Sample,
    Z,
    beta_quantile,
    percentiles,
    permutation_test,
)
from benchreg_analysis._stats.weighted_estimates import (
    amount_bounds,
    difference_p_value,
    difference_reach,
    share_bounds,
)

#: With fewer units that differ, even the most lopsided result has p above 0.05.
MIN_DIFFERING = 6
#: A share with fewer misses than this, or fewer hits, is too near its limit for a bootstrap.
_FEW_MISSES = 10
_TAIL = (1 - LEVEL) / 2
_NO_SPREAD = 1e-24
_TOO_OFTEN_NULL = "too many resamples have no value for an interval"


class Estimate(NamedTuple):
    """Where `low` and `high` are None, `note` says why."""

    low: float | None = None
    high: float | None = None
    standard_error: float | None = None
    note: str = ""

    def like(self, value: float | None) -> Estimate:
        """With whole numbers at its ends, if the value is a count."""
        if not isinstance(value, int) or self.low is None or self.high is None:
            return self
        return self._replace(low=math.floor(self.low), high=math.ceil(self.high))


def estimate_value(sample: Sample, side: int = -1) -> Estimate:
    """The interval of one side's figure. Slices with equal counts share a sample, and so this work."""
    if side not in sample.estimates:
        sample.estimates[side] = _estimate_value(sample, side)
    estimate: Estimate = sample.estimates[side]
    return estimate


def _estimate_value(sample: Sample, side: int) -> Estimate:
    units, value = sample.informative(side), float(sample.values[side])
    if units < MIN_UNITS:
        return _too_few(sample, units)
    contrast = np.eye(len(sample.values), dtype=int)[side].tolist()
    variance, error = sample.variance(contrast), standard_error(sample, contrast, units)
    if sample.is_weighted:
        return _weighted_value(sample, side, error)
    misses = value * (1 - value) * min(value, 1 - value) / variance if variance > _NO_SPREAD else 0
    has_few_misses = sample.is_share and misses < _FEW_MISSES
    size = sample.effective(side) if has_few_misses else 0
    if size:
        # Few misses say little of how misses cluster, so the size moves from that of whole units only as they add up.
        if misses:
            size = (1 + misses) / (1 / size + min(value, 1 - value))
        note = "" if misses else f"exact bound, as every {sample.noun} has this score"
        return Estimate(*clopper_pearson(value, size), error, note or sample.caveat)
    if variance <= _NO_SPREAD:
        return Estimate(note=f"every {sample.noun} has this value, so resampling gives no interval")
    ends = _bootstrap(sample, contrast, units)
    if ends is None:
        return Estimate(note=_TOO_OFTEN_NULL)
    low, high = (min(1.0, max(0.0, end)) for end in ends) if sample.is_share else ends
    return Estimate(low, high, error, sample.caveat)


def _weighted_value(sample: Sample, side: int, error: float) -> Estimate:
    if sample.is_share:
        return Estimate(*share_bounds(sample, side, error**2), error)
    if not error:
        return Estimate(note=f"every {sample.noun} has this value, so resampling gives no interval")
    low, high = amount_bounds(sample, side, error)
    # The allowance for unseen units must not take a rate of events below 0.
    if sample.is_never_negative:
        low = max(0.0, low)
    return Estimate(low, high, error)


def paired_test(sample: Sample) -> tuple[float, bool]:
    """The p-value of the difference between two runs, and whether it is exact.

    Swapping cannot see a heavy stratum in which no differing unit was drawn, so a weighted test must pass the test
    that goes with its interval too.
    """
    p_value, is_exact = permutation_test(sample)
    if not sample.is_weighted or not sample.differing:
        return p_value, is_exact
    of_interval = float(f"{difference_p_value(sample):.10g}")
    return (of_interval, False) if of_interval > p_value else (p_value, is_exact)


def estimate_difference(sample: Sample) -> Estimate:
    """The interval of the second run's figure less the first's."""
    units = sample.units
    if units < MIN_UNITS:
        return _too_few(sample, units)
    if sample.is_weighted:
        difference, reach = float(np.diff(sample.values)[0]), difference_reach(sample)
        limit = 1.0 if sample.is_share else math.inf
        error = standard_error(sample, (-1, 1), units)
        return Estimate(max(-limit, difference - reach), min(limit, difference + reach), error)
    if not sample.differing:
        return Estimate(0.0, 0.0, 0.0)
    ends, error = _bootstrap(sample, (-1, 1), units), standard_error(sample, (-1, 1), units)
    if ends is None:
        return Estimate(note=_TOO_OFTEN_NULL)
    (low, high), note = ends, sample.caveat
    if sample.differing < MIN_DIFFERING:
        note = f"fewer than {MIN_DIFFERING} {plural(sample.noun)} differ, so p cannot fall below 0.05"
    if sample.is_share and (sample.differing < MIN_DIFFERING or low == high):
        # Bonett and Price's interval, which adds a unit that each run alone gets right.
        size = (min(sample.effective(0), sample.effective(1)) or units) + 2
        middle = float(np.diff(sample.values)[0]) * (1 - 2 / size)
        reach = Z * math.sqrt(error**2 + 2 / size**2)
        low, high = max(-1.0, min(low, middle - reach)), min(1.0, max(high, middle + reach))
    elif low == high:
        return Estimate(note=f"every {sample.noun} differs by the same amount, so resampling gives no interval")
    return Estimate(low, high, error, note)


def estimate_gap(sample: Sample) -> tuple[float, float, float] | None:
    """The interval of a group's figure less the rest's, and its p-value, if both have intervals of their own.

    It is put together from those two, as Newcombe's is, so that a small group with a perfect score is not taken as
    certain. A cluster with cases on both sides makes them correlated.
    """
    rest, group = estimate_value(sample, 0), estimate_value(sample, 1)
    if rest.low is None or rest.high is None or group.low is None or group.high is None:
        return None
    first, second = sample.values.tolist()
    one, other, both = map(sample.variance, ((1, 0), (0, 1), (-1, 1)))
    correlation = (one + other - both) / (2 * math.sqrt(one * other)) if min(one, other) > _NO_SPREAD else 0.0

    def reach(own: float, rests: float) -> float:
        return math.sqrt(max(0.0, own**2 + rests**2 - 2 * correlation * own * rests))

    gap, down, up = (
        second - first,
        reach(second - group.low, rest.high - first),
        reach(group.high - second, first - rest.low),
    )
    towards_zero = down if gap > 0 else up
    if gap and towards_zero < 1e-9:
        return None
    return gap - down, gap + up, max(1e-300, math.erfc(Z * abs(gap) / towards_zero / math.sqrt(2))) if gap else 1.0


def standard_error(sample: Sample, contrast: Sequence[int], units: int) -> float:
    """The standard error of a contrast, by whole units."""
    variance = sample.variance(contrast)
    if variance <= _NO_SPREAD:
        return 0.0
    return math.sqrt(variance if sample.is_weighted else variance * units / (units - 1))


def units_needed(sample: Sample, size: float, *, level: float, power: float = 0.8) -> int | None:
    """How many units like these give the paired test this power for a true difference of this size."""
    count, variance = int(sample.times.sum()), sample.variance((-1, 1))
    if sample.is_total or sample.units < MIN_UNITS or sample.differing < 2 or variance <= _NO_SPREAD:
        return None
    spread, observed = variance * count, float(np.diff(sample.values)[0])
    # The test counts differing units, each of which moves the figure by about one step. A difference of this size takes
    # at least so many of them, and their being whole costs some power.
    step = math.sqrt((spread + observed**2) * count / sample.differing)
    normal = NormalDist()
    needed = (normal.inv_cdf(1 - level / 2) + normal.inv_cdf(power)) ** 2 * max(spread, step * size) / size**2
    return max(MIN_UNITS, math.ceil(needed + step / size))


def clopper_pearson(share: float, size: float) -> tuple[float, float]:
    """The exact binomial interval, for a number of trials that need not be whole."""

    def lower(hits: float) -> float:
        if hits < 1e-9 or size - hits < 1e-9:
            return 0.0 if hits < 1e-9 else float(_TAIL ** (1 / size))
        return beta_quantile(hits, size - hits + 1)

    return lower(share * size), 1 - lower((1 - share) * size)


def _bootstrap(sample: Sample, contrast: Sequence[int], units: int) -> tuple[float, float] | None:
    chosen = np.flatnonzero(contrast)
    ends = percentiles((sample.resampled()[:, chosen] * np.take(contrast, chosen)).sum(axis=1), units)
    # Adding 0 turns -0.0 into 0.0.
    return ends and (round(ends[0], 13) + 0.0, round(ends[1], 13) + 0.0)


def _too_few(sample: Sample, units: int) -> Estimate:
    total = int(sample.times.sum())
    count = f"this figure uses {units} of the {total:,}" if units < total else f"it has {units}"
    return Estimate(note=f"too few {plural(sample.noun)} for an interval: {count}, and needs {MIN_UNITS}")
