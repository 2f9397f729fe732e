"""Intervals and tests for the mean of a system's repeats, where both the cases and the runs are random.

A sample here has a side for each run. Resampling units already sees the noise of single answers. It cannot see what
moves a whole run, such as a seed or a bad day of a server, so the spread between runs that is beyond that noise is
added. Satterthwaite's degrees of freedom then allow for how few runs there are to measure it.
"""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from benchreg.tools import plural, student_critical_value, student_p_value
from benchreg_analysis._stats.estimates import MIN_DIFFERING, Estimate, estimate_value
from benchreg_analysis._stats.resampling import MIN_UNITS, Floats, Sample
from benchreg_analysis._stats.weighted_estimates import unseen_variance

_NO_SPREAD = 1e-24


class _RunSpread(NamedTuple):
    """The variance of a run's figure on fixed cases, its part `beyond` the noise of single answers, and its freedom."""

    whole: float
    beyond: float
    freedom: int

    def times(self, factor: float) -> _RunSpread:
        return _RunSpread(self.whole * factor, self.beyond * factor, self.freedom)


def estimate_mean(sample: Sample, sides: Sequence[int]) -> Estimate:
    """The interval of the mean of these `sides`. It widens their own intervals, which take care near 0 and 1."""
    own = [estimate_value(sample, side) for side in sides]
    lows, highs = [], []
    for estimate in own:
        if estimate.low is None or estimate.high is None:
            return estimate
        lows.append(estimate.low)
        highs.append(estimate.high)
    mean = statistics.mean(sample.values[list(sides)].tolist())
    spread = _run_spread(sample, sides).times(1 / len(sides))
    extra = student_critical_value(spread.freedom) * math.sqrt(spread.beyond)
    low = mean - math.hypot(mean - statistics.mean(lows), extra)
    high = mean + math.hypot(statistics.mean(highs) - mean, extra)
    if min(lows) >= 0:
        low = max(0.0, low)
    if sample.is_share:
        high = min(1.0, high)
    error = math.sqrt(_variance(sample, _mean_of(sample, sides)) + spread.beyond)
    return Estimate(low, high, error, sample.caveat)


def estimate_mean_difference(
    sample: Sample, first: Sequence[int], later: Sequence[int], differing: int
) -> tuple[Estimate, float | None]:
    """The interval of the mean of the `later` sides less that of the `first`, and its two-sided p-value.

    `differing` is the number of units on which a run of one system and a run of the other disagree.
    """
    units = min(map(sample.informative, [*first, *later]))
    if units < MIN_UNITS:
        return Estimate(note=f"too few {plural(sample.noun)} for a test: it has {units}, and needs {MIN_UNITS}"), None
    contrast = _mean_of(sample, later) - _mean_of(sample, first)
    values = sample.values.tolist()
    difference = statistics.mean(values[side] for side in later) - statistics.mean(values[side] for side in first)

    of_cases = _variance(sample, contrast)
    note = sample.caveat
    if sample.is_weighted:
        of_cases += unseen_variance(sample, [*first, *later])
    else:
        of_cases *= units / (units - 1)
    if 0 < differing < MIN_DIFFERING:
        note = f"fewer than {MIN_DIFFERING} {plural(sample.noun)} differ, so p cannot fall below 0.05"
        # As in Bonett and Price's interval, a unit is added that each system alone gets right.
        of_cases += 2 / (units + 2) ** 2 if sample.is_share else 0
    spreads = _spreads_of_means(sample, first, later)
    variance = of_cases + sum(spread.beyond for spread in spreads)

    # With so few units that differ, no test of swapping them could give less.
    least = min(1.0, 2.0 ** (1 - min(differing, 1_000)))
    if variance <= _NO_SPREAD:
        if difference:
            return Estimate(note=f"every {sample.noun} differs by the same amount, so there is no interval"), least
        return Estimate(0.0, 0.0, 0.0), 1.0
    doubt = of_cases**2 / (units - 1) + sum(spread.whole**2 / spread.freedom for spread in spreads)
    freedom = max(variance**2 / doubt, min(spread.freedom for spread in spreads))
    error = math.sqrt(variance)
    reach = student_critical_value(freedom) * error
    limit = 1.0 if sample.is_share else math.inf
    p_value = max(least, student_p_value(difference / error, freedom))
    estimate = Estimate(max(-limit, difference - reach), min(limit, difference + reach), error, note)
    return estimate, float(f"{p_value:.10g}")


def _spreads_of_means(sample: Sample, first: Sequence[int], later: Sequence[int]) -> list[_RunSpread]:
    """A system that was run once is taken to vary as much as the other, since nothing shows that it varies less."""
    fewer, more = sorted([first, later], key=len)
    if len(fewer) == 1:
        return [_run_spread(sample, more).times(1 + 1 / len(more))]
    return [_run_spread(sample, sides).times(1 / len(sides)) for sides in (first, later)]


def _run_spread(sample: Sample, sides: Sequence[int]) -> _RunSpread:
    freedom = len(sides) - 1
    observed = statistics.variance(sample.values[list(sides)].tolist())
    mean = _mean_of(sample, sides)
    noise = sum(_variance(sample, _mean_of(sample, [side]) - mean) for side in sides) / freedom
    return _RunSpread(max(observed, noise), max(0.0, observed - noise), freedom)


def _mean_of(sample: Sample, sides: Sequence[int]) -> Floats:
    contrast = np.zeros(len(sample.values))
    contrast[list(sides)] = 1 / len(sides)
    return contrast


def _variance(sample: Sample, contrast: Floats) -> float:
    factors: list[Any] = contrast.tolist()
    return sample.variance(factors)
