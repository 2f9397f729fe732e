"""What every sample can do, and the bootstrap, the paired permutation test and Holm's correction on top of that.

Identical units are kept once, with the number of times that they occur. A resample is then a row of weights, and its
cost follows the number of distinct units, however many cases there are.
"""

from __future__ import annotations

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchreg import builtin_kind
from benchreg.tools import student_critical_value

Floats: TypeAlias = NDArray[np.float64]
Weights: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

SEED = 20_240_229
LEVEL = 0.95
Z = NormalDist().inv_cdf((1 + LEVEL) / 2)
MANY_DRAWS: int = 9_999
FEW_DRAWS: int = 1_999
#: With fewer units that bear on a figure, a bootstrap interval is far narrower than the truth.
MIN_UNITS = 10
_WEIGHTS_AT_ONCE = 1 << 19
_TIE = 1e-12
_GRID = np.linspace(0, 1, 8_001)


class CannotResample(Exception):
    """A task's metric does not work on its tallies. The message is a fixed phrase for the reader."""


def call_task(task_code: Callable[[Any], Any], argument: Any) -> Any:
    """Call a task's code for a metric. Its exceptions may hold anything, so only their class is shown."""
    try:
        return task_code(argument)
    except Exception as error:
        kind = builtin_kind(error)
    raise CannotResample(f"the task's code for this metric raised {kind}")


class Unseen(NamedTuple):
    """What one more unit of the greatest weight would add to a share's misses, or to its hits, over its denominator.

    For any other figure, they are how far that unit would lower it, and raise it.
    """

    miss: float
    hit: float


class Sample(ABC):
    """One metric on the distinct units of one side or two: a run, a pair of runs, or the rest and a group.

    The order of the units depends on them alone. A contrast has a factor for each side, such as (-1, 1).
    """

    #: How often each distinct unit occurs.
    times: Weights
    #: The metric on each side, or NaN.
    values: Floats
    #: Whether the metric lies from 0 to 1 by its nature, and whether it grows with the number of units.
    is_share: bool
    is_total: bool
    #: Up to how many arrangements of the units between the sides are all counted.
    most_swaps: int
    #: What people call a unit, and what they must know of that choice.
    noun = caveat = ""
    #: How many cases the units are made of, if they are made of whole ones.
    cases = 0
    #: Whether the cases have weights or strata. `variance` is then the design's, and needs no correction.
    is_weighted = False
    is_never_negative = False

    @property
    @abstractmethod
    def swap_times(self) -> Weights:
        """How often each distinct way of changing sides occurs."""

    @cached_property
    def differing(self) -> int:
        """On how many units the sides disagree."""
        return int(self.swap_times.sum())

    @abstractmethod
    def informative(self, side: int) -> int:
        """How many units bear on one side's figure."""

    @abstractmethod
    def effective(self, side: int) -> float:
        """How many units of equal size would say as much about a figure on which they all agree."""

    @abstractmethod
    def resampled(self) -> Floats:
        """The metric in each bootstrap resample, with a column for each side. All sides get the same resample."""

    @abstractmethod
    def variance(self, contrast: Sequence[int]) -> float:
        """The bootstrap's variance of a contrast."""

    @abstractmethod
    def swapped(self, swaps: Weights) -> Floats:
        """The second side's metric less the first's, where so many units of each of `swap_times` change sides."""

    @abstractmethod
    def swapped_at_random(self) -> Floats:
        """The same, for random swaps."""

    def unseen(self, side: int) -> Unseen:
        """What a weighted sample may have missed."""
        raise NotImplementedError

    def spreads(self, side: int) -> tuple[float, float]:
        """The variances of a share's weighted hits and of its misses, each over its own square."""
        value = float(self.values[side])
        variance = self.variance(np.eye(len(self.values), dtype=int)[side].tolist())
        if not 0 < value < 1:
            return 1 / self.informative(side), 1 / self.informative(side)
        of_log_odds = variance / (value * (1 - value)) ** 2
        return of_log_odds * (1 - value), of_log_odds * value

    @cached_property
    def estimates(self) -> dict[int, Any]:
        """The intervals that have been worked out, by side."""
        return {}

    @cached_property
    def units(self) -> int:
        """The least number of units that bear on any side's figure."""
        return min(map(self.informative, range(len(self.values))))


def percentiles(values: Floats, units: int) -> tuple[float, float] | None:
    """The expanded percentile interval of resampled values."""
    defined = np.sort(values[~np.isnan(values)])
    # A resample without a value could lie anywhere, so it counts against both ends. Dropping it would narrow them.
    rank = round((len(values) + 1) * tail_share(units)) - (len(values) - len(defined))
    return (float(defined[rank - 1]), float(defined[-rank])) if rank >= 1 else None


def tail_share(units: int) -> float:
    """The share of resamples to cut off at each end: 2.5% for many units, and less for few.

    Plain percentiles are too narrow for few units, by about as much as a normal interval is narrower than Student's.
    """
    return NormalDist().cdf(-student_critical_value(units - 1) * math.sqrt(units / (units - 1)))


@lru_cache(maxsize=4096)
def beta_quantile(a: float, b: float) -> float:
    """The lower 2.5% point. The density of the log-odds is smooth and has one peak, so a plain sum integrates it."""
    spread = math.sqrt(1 / a + 1 / b)
    odds = math.log(a / b) - 10 * spread - 20 / a + _GRID * (20 * spread + 20 / a + 20 / b)
    logs = a * odds - (a + b) * (np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds))))
    # Powers that come out as 0 are slow, and these count for nothing either way.
    density = np.exp(np.maximum(logs - logs.max(), -100))
    point = np.interp((1 - LEVEL) / 2, (np.cumsum(density) - density / 2) / density.sum(), odds)
    return float(np.exp(-np.logaddexp(0, -point)))


def permutation_test(sample: Sample) -> tuple[float, bool]:
    """The two-sided p-value for swapping a pair of runs' results unit by unit, and whether it is exact.

    A swap counts against the observed difference if it gives one as large, an equal one included, or none at all.
    """
    if not sample.differing:
        return 1.0, True
    first, second = sample.values
    # Rounding error scales with the two values, not with their difference.
    threshold = abs(second - first) - _TIE * max(abs(first), abs(second))
    if np.log2(sample.swap_times + 1).sum() > math.log2(sample.most_swaps):
        is_smaller = np.abs(sample.swapped_at_random()) < threshold
        # The observed arrangement is one of the random ones, so that an estimate is never 0.
        return float(f"{((~is_smaller).sum() + 1) / (len(is_smaller) + 1):.10g}"), False
    extreme = total = 0.0
    for swaps, chances in _every_swap(sample):
        extreme += chances[~(np.abs(sample.swapped(swaps)) < threshold)].sum()
        total += chances.sum()
    return max(float(f"{extreme / total:.10g}"), sys.float_info.min), True


def _every_swap(sample: Sample) -> Iterator[tuple[Weights, Floats]]:
    """How many copies of each differing unit are swapped, in every way, with the chance of each."""
    log_chances = [_log_binomial(int(count)) for count in sample.swap_times]
    shape = tuple(int(count) + 1 for count in sample.swap_times)
    for rows in batches(math.prod(shape), len(shape)):
        swaps = np.unravel_index(np.arange(rows.start, rows.stop), shape)
        chances = np.exp(np.sum([table[swapped] for table, swapped in zip(log_chances, swaps, strict=True)], axis=0))
        yield np.column_stack(swaps), chances


def _log_binomial(tosses: int) -> Floats:
    """The log of the chance of each number of heads."""
    log_factorials = np.array([math.lgamma(count + 1) for count in range(tosses + 1)])
    logs: Floats = log_factorials[-1] - log_factorials - log_factorials[::-1] - tosses * math.log(2)
    return logs


def seeded() -> np.random.RandomState:
    """The source of every draw. Unlike Generator, RandomState promises the same stream in every release of numpy."""
    return np.random.RandomState(SEED)


def batches(count: int, width: int) -> Iterator[range]:
    """Rows of weights, so many at a time that they take little memory."""
    step = max(1, _WEIGHTS_AT_ONCE // width)
    return (range(start, min(start + step, count)) for start in range(0, count, step))


def distinct_rows(rows: Floats, times: Weights) -> tuple[Floats, Weights]:
    """Each distinct row once, in order, with the sum of its `times`."""
    order = np.lexsort(rows.T[::-1])
    rows = rows[order]
    is_first = np.ones(len(rows), dtype=np.bool_)
    is_first[1:] = (rows[1:] != rows[:-1]).any(axis=1)
    starts = is_first.nonzero()[0]
    return rows[starts], np.add.reduceat(times[order], starts)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction of a family of p-values, in the order given."""
    corrected = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, (len(p_values) - rank) * p_values[index])
        corrected[index] = min(1.0, floor)
    return corrected
