"""Random-effects meta-analysis: Paule and Mandel's variance between sites, and an interval from Student's t."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from attrs import frozen

from benchreg.tools import student_critical_value


@frozen(kw_only=True)
class RandomEffects:
    """The figure at a typical site, with its 95% confidence interval from `low` to `high`.

    Protected counts put the estimate anywhere from `range_low` to `range_high`. It is None unless that range is narrow.
    `weights` are those of the sites, and add up to 1.
    """

    estimate: float | None
    range_low: float | None = None
    range_high: float | None = None
    standard_error: float
    low: float
    high: float
    tau2: float
    i2: float
    weights: list[float]
    method: str = "Paule-Mandel, t interval"


def random_effects(values: Sequence[float], errors: Sequence[float]) -> RandomEffects:
    """Combine two or more values, whose standard errors are above 0."""
    freedom = len(values) - 1

    def fit(tau2: float) -> tuple[list[float], float, float]:
        weights = [1 / (error**2 + tau2) for error in errors]
        mean = math.fsum(w * value for w, value in zip(weights, values, strict=True)) / math.fsum(weights)
        return weights, mean, math.fsum(w * (value - mean) ** 2 for w, value in zip(weights, values, strict=True))

    q = fit(0)[2]
    tau2 = _bisect(lambda guess: fit(guess)[2] > freedom, (max(values) - min(values)) ** 2) if q > freedom else 0.0
    weights, mean, _ = fit(tau2)
    total = math.fsum(weights)
    error = 1 / math.sqrt(total)
    reach = student_critical_value(freedom) * error
    return RandomEffects(
        estimate=mean,
        standard_error=error,
        low=mean - reach,
        high=mean + reach,
        tau2=tau2,
        i2=1 - freedom / q if q > freedom else 0.0,
        weights=[weight / total for weight in weights],
    )


def _bisect(is_too_low: Callable[[float], bool], high: float) -> float:
    low = 0.0
    for _ in range(56):
        middle = (low + high) / 2
        low, high = (middle, high) if is_too_low(middle) else (low, middle)
    return high
