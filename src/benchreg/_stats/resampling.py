"""The bootstrap, the paired permutation test and Holm's correction.

Identical units are kept once, with the number of times that they occur. A resample is then a row of weights, and its
cost follows the number of distinct units, however many cases there are.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Weights: TypeAlias = NDArray[np.int64]

SEED = 20_240_229
LEVEL = 0.95
MANY_DRAWS, FEW_DRAWS = 9_999, 1_999
_MANY_DRAWS_UP_TO = 2_000  # distinct units
_WEIGHTS_AT_ONCE = 1 << 19
_WEIGHTS_TO_ENUMERATE = 1 << 25
_TIE = 1e-12


@frozen(eq=False)
class Sample:
    """The distinct units of one metric, in one run or in a pair of runs, in an order that depends on them alone.

    `statistic` takes an array of weights for each run, with a row a resample and a column a distinct unit. It gives the
    metric of all that it weighs, pooled, for each row: NaN where there is none. `differs` marks the units on which a
    pair of runs disagree, and `informative` is the least number of units that bear on any one run's figure.
    """

    times: Weights
    statistic: Callable[[Sequence[Weights]], Floats]
    differs: NDArray[np.bool_]
    informative: int
    is_vectorised: bool

    @property
    def draws(self) -> int:
        """How many resamples are drawn."""
        return MANY_DRAWS if self.is_vectorised and len(self.times) <= _MANY_DRAWS_UP_TO else FEW_DRAWS

    def difference(self, kept: Weights, swapped: Weights) -> Floats:
        """The second run's metric less the first's, where the `swapped` units have changed sides."""
        return self.statistic([swapped, kept]) - self.statistic([kept, swapped])


def bootstrap_value(sample: Sample) -> tuple[float, float] | None:
    """The expanded percentile interval of one run's metric."""
    return _bootstrap(sample, lambda weights: sample.statistic([weights]))


def bootstrap_difference(sample: Sample) -> tuple[float, float] | None:
    """The expanded percentile interval of the second run's metric less the first's. Both runs get the same resample."""
    if not sample.differs.any():
        return 0.0, 0.0
    return _bootstrap(sample, lambda weights: sample.difference(weights, np.zeros_like(weights)))


def _bootstrap(sample: Sample, measure: Callable[[Weights], Floats]) -> tuple[float, float] | None:
    size = int(sample.times.sum())
    random = _random()
    batches = (random.multinomial(size, sample.times / size, len(rows)) for rows in _batches(sample, sample.draws))
    values = np.concatenate([measure(weights) for weights in batches])
    defined = np.sort(values[~np.isnan(values)])
    # A resample without a value could lie anywhere, so it counts against both ends. Dropping it would narrow them.
    rank = round((sample.draws + 1) * tail_share(sample.informative)) - (len(values) - len(defined))
    if rank < 1:
        return None
    return float(defined[rank - 1]), float(defined[-rank])


def tail_share(units: int) -> float:
    """The share of resamples to cut off at each end: 2.5% for many units, and less for few.

    Plain percentiles are too narrow for few units, by about as much as a normal interval is narrower than Student's.
    """
    z, freedom = NormalDist().inv_cdf((1 + LEVEL) / 2), units - 1
    # The Cornish-Fisher series for Student's quantile, which is good to three places from 10 units up.
    series = [z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384]
    t = sum(term / freedom**power for power, term in enumerate(series))
    return NormalDist().cdf(-t * math.sqrt(units / freedom))


def permutation_test(sample: Sample) -> tuple[float, bool]:
    """The two-sided p-value for swapping a pair of runs' results unit by unit, and whether it is exact.

    A swap counts against the observed difference if it gives one as large, an equal one included, or none at all.
    """
    if not sample.differs.any():
        return 1.0, True
    whole, nothing = sample.times[np.newaxis], np.zeros_like(sample.times[np.newaxis])
    first, second = sample.statistic([whole, nothing])[0], sample.statistic([nothing, whole])[0]
    # Rounding error scales with the two values, not with their difference.
    threshold = abs(second - first) - _TIE * max(abs(first), abs(second))

    is_exact = _can_enumerate(sample)
    # The observed arrangement is one of the random ones, so that an estimate is never 0.
    extreme = total = 0.0 if is_exact else 1.0
    for swaps, chances in _every_swap(sample) if is_exact else _random_swaps(sample):
        swapped = np.zeros((len(swaps), len(sample.times)), dtype=np.int64)
        swapped[:, sample.differs] = swaps
        is_smaller = np.abs(sample.difference(sample.times - swapped, swapped)) < threshold
        extreme += chances[~is_smaller].sum()
        total += chances.sum()
    return max(float(f"{extreme / total:.10g}"), sys.float_info.min), is_exact


def _can_enumerate(sample: Sample) -> bool:
    limit = min(1 << 20, _WEIGHTS_TO_ENUMERATE // len(sample.times)) if sample.is_vectorised else 0
    bits = np.log2(sample.times[sample.differs] + 1).sum()
    return bool(bits <= math.log2(max(limit, sample.draws + 49)))


def _every_swap(sample: Sample) -> Iterator[tuple[Weights, Floats]]:
    """How many copies of each differing unit are swapped, in every way, with the chance of each."""
    times = sample.times[sample.differs]
    log_chances = [_log_binomial(int(count)) for count in times]
    shape = tuple(int(count) + 1 for count in times)
    for rows in _batches(sample, math.prod(shape)):
        swaps = np.unravel_index(np.arange(rows.start, rows.stop), shape)
        chances = np.exp(np.sum([table[swapped] for table, swapped in zip(log_chances, swaps, strict=True)], axis=0))
        yield np.column_stack(swaps), chances


def _log_binomial(tosses: int) -> Floats:
    """The log of the chance of each number of heads."""
    log_factorials = np.array([math.lgamma(count + 1) for count in range(tosses + 1)])
    logs: Floats = log_factorials[-1] - log_factorials - log_factorials[::-1] - tosses * math.log(2)
    return logs


def _random_swaps(sample: Sample) -> Iterator[tuple[Weights, Floats]]:
    times = sample.times[sample.differs]
    random = _random()
    for rows in _batches(sample, sample.draws):
        yield random.binomial(times, 0.5, (len(rows), len(times))), np.ones(len(rows))


def _random() -> np.random.RandomState:
    # Unlike Generator, RandomState promises the same stream in every release of numpy.
    return np.random.RandomState(SEED)


def _batches(sample: Sample, count: int) -> Iterator[range]:
    step = max(1, _WEIGHTS_AT_ONCE // len(sample.times))
    return (range(start, min(start + step, count)) for start in range(0, count, step))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction of a family of p-values, in the order given."""
    corrected = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, (len(p_values) - rank) * p_values[index])
        corrected[index] = min(1.0, floor)
    return corrected
