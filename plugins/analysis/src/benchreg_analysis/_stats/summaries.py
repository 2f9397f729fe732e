"""The sample of a figure that has no terms. The figures of one `Formula` on the same units share their resamples."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from benchreg import Metric
from benchreg_analysis._stats.draws import bootstrap, tossed
from benchreg_analysis._stats.formulas import Formula, Sum, Summariser, SummaryFormula
from benchreg_analysis._stats.means import MeanFormula
from benchreg_analysis._stats.resampling import FEW_DRAWS, MIN_UNITS, Flags, Floats, Sample, Weights, batches, seeded

_as_key = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class Resamples(Protocol):
    """What an interval needs of `Summaries`, which explains each part."""

    times: Weights
    is_filled: Flags

    @property
    def columns(self) -> Mapping[str, int]: ...

    @property
    def values(self) -> Floats: ...

    @property
    def resampled(self) -> Floats: ...

    @property
    def alone(self) -> tuple[Weights, Weights]: ...

    def with_one_more(self, side: int, additions: Sequence[Sum]) -> Floats: ...


class Summaries:
    """Some figures, for any weights on some units. A unit has a sum of tallies for each side.

    `source` gives the figures: a metric with `slice_terms`, or else the task. `columns` has the place of each, by its
    path. `is_filled` says which units have anything on each side. Units of different `strata` are kept apart.
    """

    draws = FEW_DRAWS

    def __init__(
        self,
        source: Metric | Summariser,
        units: Sequence[Sequence[Sum]],
        times: Weights,
        strata: Sequence[int] | None = None,
    ) -> None:
        self._source = source
        counted: Counter[tuple[Any, ...]] = Counter()
        found = {}
        for sums, count, stratum in zip(units, times.tolist(), strata or [0] * len(units), strict=True):
            key = tuple(repr(sorted(counts.items())) + (_as_key(rows) if rows else "") for counts, rows in sums)
            counted[stratum, *key] += count
            found[key] = sums
        ordered = sorted(counted)
        distinct = [key[1:] for key in ordered]
        self.sides = len(distinct[0])
        self._strata = np.array([key[0] for key in ordered]) if strata else None
        self.times = np.array([counted[key] for key in ordered], dtype=np.int64)
        self.differs = np.array([key[0] != key[-1] for key in distinct], dtype=np.bool_)
        pool = [found[key][side] for side in range(self.sides) for key in distinct]
        self.is_filled = np.array([any(each) for each in pool]).reshape(self.sides, -1)
        self._formula: Formula
        if isinstance(source, Metric):
            self.columns = {source.path: 0}
            self._formula = MeanFormula(source, [counts for counts, _ in pool], self.sides)
        else:
            self.columns = {path: column for column, path in enumerate(source.paths)}
            self._formula = SummaryFormula(source, pool, self.sides)

    def by_side(self, weights: Weights) -> Floats:
        """For each row of weights on the units, and each side, the figures."""
        return np.stack([self._formula.figures({side: weights}) for side in range(self.sides)], axis=1)

    def with_one_more(self, side: int, additions: Sequence[Sum]) -> Floats:
        """One side's figures, were each of the `additions` in turn among its units."""
        return self._formula.with_one_more(side, self.times, additions)

    @cached_property
    def values(self) -> Floats:
        """The figures of each side."""
        values: Floats = self.by_side(self.times[np.newaxis])[0]
        return values

    @cached_property
    def resampled(self) -> Floats:
        """The figures of each side, in each resample."""
        return bootstrap(self.by_side, self.times, self.draws, self._strata)

    def swapped(self, swaps: Weights) -> Floats:
        """See `Sample.swapped`."""
        moved = np.zeros((len(swaps), len(self.times)), dtype=np.int64)
        moved[:, self.differs] = swaps
        kept = self.times - moved
        return self._formula.figures({0: moved, 1: kept}) - self._formula.figures({0: kept, 1: moved})

    @cached_property
    def swapped_at_random(self) -> Floats:
        """See `Sample.swapped_at_random`."""
        random, times = seeded(), self.times[self.differs]
        steps = batches(self.draws, len(self.times))
        return np.concatenate([self.swapped(tossed(random, times, len(rows))) for rows in steps])

    @cached_property
    def alone(self) -> tuple[Weights, Weights]:
        """For each side and figure: how many units have a value on their own, and how many have the side's value."""
        own = self._formula.alone().reshape(self.sides, len(self.times), -1)
        defined, equal = counted_alone(own, self.times, self.values)
        # A figure that is the same with no unit at all owes nothing to them.
        if isinstance(self._source, Summariser) and self._source.rest.rows:
            equal *= self.values != self._formula.figures({0: np.zeros_like(self.times)[np.newaxis]})
        return defined, equal


def counted_alone(own: Floats, times: Weights, values: Floats) -> tuple[Weights, Weights]:
    """`Summaries.alone`, from the figures that each unit has on its `own` on each side."""
    copies = times[:, np.newaxis]
    return (copies * ~np.isnan(own)).sum(axis=1), (copies * (own == values[:, np.newaxis])).sum(axis=1)


class SummarySample(Sample):
    """One figure of some `Resamples`. `is_count` says that the report has it as a whole number."""

    most_swaps = 2_048

    def __init__(self, metric: Metric, summaries: Resamples, *, is_count: bool, is_slice: bool) -> None:
        self._summaries, self._column, self._is_slice = summaries, summaries.columns[metric.path], is_slice
        self.times, self.values = summaries.times, summaries.values[:, self._column]
        self.is_total = is_count
        is_share = metric.better == "higher" and not is_count if metric.is_share is None else metric.is_share
        self.is_share = is_share and not ((self.values < 0) | (self.values > 1)).any()

    @cached_property
    def swap_times(self) -> Weights:
        return self.times[self._summaries.differs] if isinstance(self._summaries, Summaries) else self.times[:0]

    def informative(self, side: int) -> int:
        # Some figures, such as a correlation, have no value on any one unit.
        in_slice = int(self._summaries.alone[0][side, self._column]) if self._is_slice else 0
        return in_slice or int(self.times[self._summaries.is_filled[side]].sum())

    def effective(self, side: int) -> float:
        is_constant = self.variance(np.eye(len(self.values), dtype=int)[side].tolist()) < 1e-24
        defined, equal = (int(counts[side, self._column]) for counts in self._summaries.alone)
        units = equal if is_constant else defined or self.informative(side)
        return units if units >= MIN_UNITS else 0

    def resampled(self) -> Floats:
        return self._summaries.resampled[:, :, self._column]

    def variance(self, contrast: Sequence[int]) -> float:
        chosen = np.flatnonzero(contrast)
        values = (self.resampled()[:, chosen] * np.take(contrast, chosen)).sum(axis=1)
        defined = values[~np.isnan(values)]
        return float(defined.var()) if len(defined) else 0.0

    def swapped(self, swaps: Weights) -> Floats:
        assert isinstance(self._summaries, Summaries)
        steps = batches(len(swaps), len(self.times))
        return np.concatenate([self._summaries.swapped(swaps[s.start : s.stop])[:, self._column] for s in steps])

    def swapped_at_random(self) -> Floats:
        assert isinstance(self._summaries, Summaries)
        return self._summaries.swapped_at_random[:, self._column]
