"""Intervals and tests where the cases have weights.

A heavy stratum often shows few errors or none, and its variance then says nothing of those that it hides. So every
method here allows for one more unit of the greatest weight, as Fay and Feuer's interval for a weighted rate does.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from benchreg.tools import student_critical_value
from benchreg_analysis._stats.resampling import LEVEL, Sample, Z, beta_quantile

#: With no event seen, the 97.5% bound is this many events.
_UNSEEN_EVENTS = -math.log((1 - LEVEL) / 2)
#: How many unseen units add to the variance of a difference. With fewer, it is too narrow where no heavy unit differs.
_UNSEEN_DIFFERING = 3


def share_bounds(sample: Sample, side: int, variance: float) -> tuple[float, float]:
    """The interval of a proportion. With equal weights and no clusters it is about Clopper and Pearson's.

    The weighted hits and misses each follow a gamma distribution, and together they have the design's `variance`.
    """
    hits = min(1.0, max(0.0, float(sample.values[side])))
    misses = 1 - hits
    hit_spread, miss_spread = sample.spreads(side)
    if hit_spread and miss_spread and hits * misses:
        ratio = variance / (hits * misses) ** 2 / (hit_spread + miss_spread)
        # A variance from few events is itself unsure, so it takes over only as they add up.
        events = 1 / max(hit_spread, miss_spread)
        factor = (1 + events * ratio) / (1 + events)
        hit_spread, miss_spread = hit_spread * factor, miss_spread * factor
    widening = (student_critical_value(sample.informative(side) - 1) / Z) ** 2 if hits * misses else 1.0
    hit_variance, miss_variance = widening * hit_spread * hits**2, widening * miss_spread * misses**2
    unseen = sample.unseen(side)
    low = _lower_bound(hits, hit_variance, misses + unseen.miss, miss_variance + unseen.miss**2)
    high = 1 - _lower_bound(misses, miss_variance, hits + unseen.hit, hit_variance + unseen.hit**2)
    return min(low, hits), max(high, hits)


def _lower_bound(own: float, own_variance: float, other: float, other_variance: float) -> float:
    """The 2.5% point of own / (own + other), for two gamma variables with these means and variances."""
    if own < 1e-12:
        return 0.0
    own_scale, other_scale = max(own_variance, 1e-8 * own**2) / own, other_variance / other
    point = beta_quantile(own / own_scale, other / other_scale)
    return own_scale * point / (own_scale * point + other_scale * (1 - point))


def amount_bounds(sample: Sample, side: int, error: float) -> tuple[float, float]:
    """The interval of a figure that is no proportion."""
    value, reach = float(sample.values[side]), student_critical_value(sample.informative(side) - 1) * error
    down, up = (step + math.hypot(reach, (_UNSEEN_EVENTS - 1) * step) for step in sample.unseen(side))
    return value - down, value + up


def unseen_variance(sample: Sample, sides: Iterable[int]) -> float:
    """What units of the greatest weight, which differ and were not drawn, add to the variance of a difference."""
    return _UNSEEN_DIFFERING * max(sample.unseen(side).miss for side in sides) ** 2


def difference_reach(sample: Sample) -> float:
    """Half the width of the interval of the second run's figure less the first's."""
    of_drawn = student_critical_value(sample.units - 1) ** 2 * sample.variance((-1, 1))
    return math.sqrt(of_drawn + Z**2 * unseen_variance(sample, (0, 1)))


def difference_p_value(sample: Sample) -> float:
    """The p-value that goes with that interval."""
    reach = difference_reach(sample) if sample.units > 1 else math.inf
    return math.erfc(Z * abs(float(np.diff(sample.values)[0])) / reach / math.sqrt(2)) if reach else 1.0
