"""Student's t distribution. Importing it from scipy would take longer than most of the commands that use it."""

from __future__ import annotations

import math
from functools import lru_cache

_PRECISION = 1e-15
_MOST_STEPS = 1_000


def student_p_value(t: float, freedom: float) -> float:
    """The two-sided p-value of the statistic `t`. The degrees of `freedom` are above 0, and need not be whole."""
    ratio = t * t / freedom
    if ratio == 0:
        return 1.0
    if math.isinf(ratio):
        return 0.0
    # It is an incomplete beta function, whose continued fraction converges quickly on one side of the mean only.
    half = freedom / 2
    factor = 2 * abs(t) * _density(t, freedom)
    if ratio * (half + 1) > 1.5:
        return factor / freedom / _beta_fraction(half, 0.5, 1 / (1 + ratio))
    return 1 - factor / _beta_fraction(0.5, half, ratio / (1 + ratio))


@lru_cache(maxsize=4096)
def student_critical_value(freedom: float) -> float:
    """The 97.5% point for these degrees of `freedom`. A 95% interval reaches so many standard errors each way."""
    # The tail is convex, so Newton's steps rise to the point from anywhere below it.
    point = 1.95
    for _ in range(_MOST_STEPS):
        step = (student_p_value(point, freedom) - 0.05) / (2 * _density(point, freedom))
        point += step
        if step < 1e-9 * point:
            break
    return point


def _density(t: float, freedom: float) -> float:
    log_scale = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    log_shape = -(freedom + 1) / 2 * math.log1p(t * t / freedom)
    return math.exp(log_scale + log_shape) / math.sqrt(freedom * math.pi)


def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of Abramowitz and Stegun, 26.5.8, by Lentz's method."""
    value = upper = 1.0
    lower = 0.0
    for step in range(1, _MOST_STEPS):
        pairs, is_odd = divmod(step, 2)
        term = -(a + pairs) * (a + b + pairs) if is_odd else pairs * (b - pairs)
        term *= x / ((a + step - 1) * (a + step))
        upper = 1 + term / upper
        lower = 1 / (1 + term * lower)
        value *= upper * lower
        if is_odd and abs(upper * lower - 1) < _PRECISION:
            break
    return value
