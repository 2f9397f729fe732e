"""The resamples of a figure outside each group and inside it. All groups of an attribute share them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from benchreg import Metric
from benchreg_analysis._stats.draws import bootstrap
from benchreg_analysis._stats.formulas import Sum, added
from benchreg_analysis._stats.layouts import Layout
from benchreg_analysis._stats.means import GroupMeans, sparse_matrix
from benchreg_analysis._stats.resampling import FEW_DRAWS, Flags, Floats, Weights
from benchreg_analysis._stats.summaries import counted_alone
from benchreg_analysis._stats.whole_weights import WholeWeights

#: A unit's stratum, and its counts in each group that it has cases in.
_UnitKey = tuple[int, tuple[tuple[int, tuple[tuple[str, int], ...]], ...]]


class Grouping:
    """A layout's members by the groups of one attribute. `values` has the group of each of its combinations."""

    def __init__(self, layout: Layout, values: Sequence[str]) -> None:
        self._layout = layout
        present = sorted({values[combination] for combination in np.unique(layout.combination).tolist()})
        self._numbers = {value: number for number, value in enumerate(present)}
        of_combinations = np.array([self._numbers.get(value, -1) for value in values], dtype=np.int64)
        #: The number of each member's group.
        self.groups: Weights = of_combinations[layout.combination]
        self._sums: dict[str, Floats] = {}
        self._gaps: dict[str, Gaps] = {}

    def members(self, value: str) -> Flags:
        """Which members are in a group."""
        members: Flags = self.groups == self._numbers.get(value, -1)
        return members

    def resampled_sums(self, metric: Metric, value: str) -> Floats:
        """In each resample, a metric's numerator and denominator outside a group, and then inside it."""
        if metric.path not in self._sums:
            self._sums[metric.path] = _resampled_sums(metric, self._layout, self.groups)
        sums: Floats = self._sums[metric.path][self._numbers[value]]
        return sums

    def gap(self, metric: Metric, value: str, weights: WholeWeights | None) -> Gap:
        """The resamples of a mean over slices, outside a group and inside it."""
        if metric.path not in self._gaps:
            self._gaps[metric.path] = Gaps(metric, self._layout, self.groups, weights)
        return Gap(self._gaps[metric.path], self._numbers[value])


def _resampled_sums(metric: Metric, layout: Layout, groups: Weights) -> Floats:
    count = int(groups.max()) + 1
    terms = layout.terms(metric).of(layout.piece)[:, 0]
    rows = 2 * groups[:, np.newaxis] + np.arange(2)
    matrix = sparse_matrix(terms.ravel(), rows.ravel(), layout.owner.repeat(2), (2 * count, len(layout.times)))

    def sums(weights: Weights) -> Floats:
        return np.asarray(matrix @ np.ascontiguousarray(weights.T, dtype=np.float64)).T

    inside = bootstrap(sums, layout.times, FEW_DRAWS).reshape(FEW_DRAWS, count, 2).swapaxes(0, 1)
    return np.concatenate([inside.sum(axis=0) - inside, inside], axis=2)


class Gaps:
    """One run's `metric`, a mean over slices. `groups` has the number of each member's group."""

    def __init__(self, metric: Metric, layout: Layout, groups: Weights, weights: WholeWeights | None = None) -> None:
        self.path = metric.path
        counted = _distinct_units(layout, groups, weights)
        ordered = sorted(counted)
        self.times = np.array([counted[key] for key in ordered], dtype=np.int64)
        self._strata = np.array([stratum for stratum, _ in ordered]) if weights else None
        counts, places = [], []
        for owner, (_, by_group) in enumerate(ordered):
            for group, own in by_group:
                counts.append(dict(own))
                places.append((owner, group, bool(own)))
        self._owners, self._groups, self._is_filled = np.array(places, dtype=np.int64).T
        self.means = GroupMeans(metric, counts, self._owners, self._groups)
        self.values = self.means.figures(self.times[np.newaxis])[0]

    @cached_property
    def resampled(self) -> Floats:
        """For each resample and group, the mean outside it and inside it."""
        return bootstrap(self.means.figures, self.times, FEW_DRAWS, self._strata)

    def is_filled(self, group: int) -> Flags:
        """Which units have counts outside a group, and which inside it."""
        is_filled = np.zeros((2, len(self.times)), dtype=np.bool_)
        has_counts = self._is_filled > 0
        is_filled[(self._groups[has_counts] == group).astype(np.int64), self._owners[has_counts]] = True
        return is_filled


def _distinct_units(layout: Layout, groups: Weights, weights: WholeWeights | None) -> Counter[_UnitKey]:
    units: list[dict[int, list[int]]] = [{} for _ in layout.times]
    for member, (owner, group) in enumerate(zip(layout.owner.tolist(), groups.tolist(), strict=True)):
        units[owner].setdefault(group, []).append(member)
    tallies = layout.tallies(0)
    strata = weights.strata.tolist() if weights else [0] * len(units)
    counted: Counter[_UnitKey] = Counter()
    for unit, stratum, times in zip(units, strata, layout.times.tolist(), strict=True):
        by_group = []
        for group, members in sorted(unit.items()):
            counts, _ = added(tallies, members, weights.of_members if weights else None)
            by_group.append((group, tuple(sorted(counts.items()))))
        counted[stratum, tuple(by_group)] += times
    return counted


class Gap:
    """The `Resamples` of one of the groups of some `Gaps`. Its two sides are not paired runs, so nothing is swapped."""

    def __init__(self, gaps: Gaps, group: int) -> None:
        self._gaps = gaps
        self._group = group
        self.columns = {gaps.path: 0}
        self.times = gaps.times
        self.values: Floats = gaps.values[group, :, np.newaxis]
        self.is_filled = gaps.is_filled(group)

    @property
    def resampled(self) -> Floats:
        return self._gaps.resampled[:, self._group, :, np.newaxis]

    @cached_property
    def alone(self) -> tuple[Weights, Weights]:
        return counted_alone(self._gaps.means.alone(self._group)[:, :, np.newaxis], self.times, self.values)

    def with_one_more(self, side: int, additions: Sequence[Sum]) -> Floats:
        return self._gaps.means.with_one_more(self._group, self.times, additions, is_inside=side == 1)
