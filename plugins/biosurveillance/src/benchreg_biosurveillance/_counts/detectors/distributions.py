"""The distribution that Farrington's bound needs. To import it from scipy would take longer than the fits."""

from __future__ import annotations

import math

import numpy as np

_LONGEST_STRETCH = 1 << 16
#: No probability that matters lies this many standard deviations below the mean.
_REACH = 10


def count_quantile(probability: float, mean: float, dispersion: float) -> int:
    """A quantile of the negative binomial whose variance is `dispersion` times its mean. At 1, that is the Poisson."""
    sigma = math.sqrt(mean * dispersion)
    start = max(0, int(mean - _REACH * sigma))
    # Below this, the negative binomial's terms cancel each other's digits, and it is a Poisson to as many.
    if dispersion < 1 + 1e-7:
        dispersion = 1
    stretch = min(_LONGEST_STRETCH, int(mean + 4 * sigma) - start + 8)
    log_mass = _log_mass(start, mean, dispersion)
    below = 0.0
    while True:
        counts = np.arange(start, start + stretch)
        steps = np.log((mean + counts * (dispersion - 1)) / (dispersion * (counts + 1)))
        log_masses = log_mass + steps.cumsum()
        cumulative = below + np.exp(log_masses - steps).cumsum()
        place = int(cumulative.searchsorted(probability))
        if place < stretch:
            return start + place
        if cumulative[-1] == below:
            # Rounding has kept the sum just short of a probability that is nearly 1.
            return start
        start += stretch
        log_mass = float(log_masses[-1])
        below = float(cumulative[-1])
        stretch = min(_LONGEST_STRETCH, 2 * stretch)


def _log_mass(count: int, mean: float, dispersion: float) -> float:
    if dispersion == 1:
        return count * math.log(mean) - mean - math.lgamma(count + 1)
    size = mean / (dispersion - 1)
    ways = math.lgamma(count + size) - math.lgamma(size) - math.lgamma(count + 1)
    return ways - size * math.log(dispersion) + count * math.log1p(-1 / dispersion)
