"""The members of a layout that count on each side of a sample, and what they add up to in each unit."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from benchreg import Metric
from benchreg_analysis._stats.design import Design
from benchreg_analysis._stats.formulas import Sum, Summariser, added
from benchreg_analysis._stats.piece_terms import PieceTerms
from benchreg_analysis._stats.resampling import Flags, Floats, Weights, distinct_rows
from benchreg_analysis._stats.shapes import Shapes
from benchreg_analysis._stats.summaries import Summaries
from benchreg_analysis._stats.terms import TermSample
from benchreg_analysis._stats.weighted_terms import WeightedTermSample, is_of_predictions
from benchreg_analysis._stats.whole_weights import WholeWeights


class Selection:
    """For each side, `runs` says which run it is of, and `kept` which members count.

    The units that are `present` have a member on some side. `cases` is the number of members on the last side.
    """

    def __init__(self, shapes: Shapes, runs: Sequence[int], kept: Sequence[Flags]) -> None:
        self.layout = layout = shapes.layout
        self.runs = runs
        self.kept = kept
        self._design = shapes.design
        self._shapes = shapes
        self._is_whole = all(own.all() for own in kept)
        #: How many members each unit has on each side.
        self._sizes = np.column_stack([np.bincount(layout.owner[own], minlength=len(layout.times)) for own in kept])
        self.present = np.flatnonzero(self._sizes.any(axis=1))
        self.cases = int((layout.times * self._sizes[:, -1]).sum())
        self._samples: dict[Hashable, TermSample] = {}

    def summaries(self, source: Metric | Summariser, weights: WholeWeights | None) -> Summaries:
        """The figures that `source` gives, for any resample of the units."""
        times = self.layout.times[self.present]
        if weights is None:
            return Summaries(source, self._sums(None), times)
        # The strata were drawn without regard to the groups, so units with no member here are resampled too.
        strata = weights.strata[self.present]
        totals = np.bincount(weights.strata, self.layout.times)
        absent = (totals - np.bincount(strata, times, len(totals))).astype(np.int64)
        with_absent = np.flatnonzero(absent)
        empty: list[Sum] = [({}, {}) for _ in self.runs]
        units = self._sums(weights.of_members) + [empty] * len(with_absent)
        return Summaries(source, units, np.append(times, absent[with_absent]), np.append(strata, with_absent).tolist())

    def _sums(self, weights: Sequence[int] | None) -> list[list[Sum]]:
        """What each present unit adds up to on each side, where the members have these whole `weights`."""
        layout = self.layout
        units: dict[int, list[list[int]]] = {unit: [[] for _ in self.kept] for unit in self.present.tolist()}
        for side, own in enumerate(self.kept):
            for owner, member in zip(layout.owner[own].tolist(), np.flatnonzero(own).tolist(), strict=True):
                units[owner][side].append(member)
        tallies = [layout.tallies(run) for run in self.runs]
        found = []
        for sides in units.values():
            found.append([added(own, members, weights) for own, members in zip(tallies, sides, strict=True)])
        return found

    def sample(self, metric: Metric, draws: int) -> TermSample:
        """The sample of a metric that has terms. Rare labels often have equal counts, and then share one sample."""
        terms = self.layout.terms(metric)
        pattern = self._shapes.pattern(terms) if self._is_whole else None
        key = pattern, metric.is_share, draws, self._design is not None and is_of_predictions(metric)
        if key in self._samples:
            return self._samples[key]
        # A count stays that of the sample, so its interval does too.
        if self._design and terms.is_ratio:
            sample = self._weighted_sample(metric, terms, self._design)
            sample.draws = draws
        else:
            sample = self._plain_sample(metric, terms, draws)
        if pattern is not None:
            self._samples[key] = sample
        return sample

    def _plain_sample(self, metric: Metric, terms: PieceTerms, draws: int) -> TermSample:
        rows, times = distinct_rows(*self._unit_terms(terms))
        key = rows.tobytes(), times.tobytes(), terms.is_ratio, metric.is_share, draws
        if key not in self._samples:
            self._samples[key] = TermSample(metric, rows, times, is_ratio=terms.is_ratio)
            self._samples[key].draws = draws
        return self._samples[key]

    def _weighted_sample(self, metric: Metric, terms: PieceTerms, design: Design) -> TermSample:
        """Of the units that are absent or have the usual terms, it takes one of each shape to stand for the others."""
        layout = self.layout
        own_units = self.present
        if self._is_whole and len(terms.by_piece) < len(layout.pieces):
            own_units = np.unique(layout.owner[layout.members_of(terms.pieces)[0]])
        members = np.arange(len(layout.owner))
        if len(own_units) < len(layout.times):
            examples, other_times = self._shapes.others(own_units)
            units = np.concatenate([own_units, examples])
            times = np.concatenate([layout.times[own_units], other_times])
            members, owner = layout.members_in(units)
            design = Design(owner, design.weights[members], design.drawn_from[members], times, design.strata[units])
        values = terms.of(layout.piece[members])
        is_own = design.owner < len(own_units)
        values[~is_own] = terms.usual
        kept = [own[members] & (is_own | self._is_whole) for own in self.kept]
        return WeightedTermSample(metric, design, [values[:, run] for run in self.runs], kept)

    def _unit_terms(self, terms: PieceTerms) -> tuple[Floats, Weights]:
        """A row for each unit that has terms of its own, one for each size of the other units, and their `times`."""
        layout = self.layout
        members, places = layout.members_of(terms.pieces)
        is_kept = self._kept_by_member[members]
        units, owners = np.unique(layout.owner[members], return_inverse=True)
        sums = _sums_by(owners, terms.values[places][:, self.runs] * is_kept[:, :, np.newaxis], len(units))
        usual_members = self._sizes[units] - _sums_by(owners, is_kept, len(units))

        sizes, size_numbers, size_times = self._distinct_sizes
        own_times = layout.times[units]
        other_times = size_times - np.bincount(size_numbers[units], own_times, len(sizes)).astype(np.int64)
        rows = np.concatenate([usual_members, sizes])[:, :, np.newaxis] * np.array(terms.usual)
        rows[: len(units)] += sums
        times = np.concatenate([own_times, other_times])
        is_present = np.concatenate([self._sizes[units], sizes]).any(axis=1) & (times > 0)
        # Adding 0 turns -0.0 into 0.0.
        return rows.reshape(len(rows), -1)[is_present] + 0.0, times[is_present]

    @cached_property
    def _kept_by_member(self) -> Weights:
        return np.column_stack(self.kept).astype(np.int64)

    @cached_property
    def _distinct_sizes(self) -> tuple[Weights, Weights, Weights]:
        """The distinct rows of `_sizes`, which of them each unit has, and how many units have each."""
        numbers = np.zeros(len(self._sizes), dtype=np.int64)
        for column in self._sizes.T:
            _, firsts, numbers = np.unique(
                numbers * (column.max() + 1) + column, return_index=True, return_inverse=True
            )
        return self._sizes[firsts], numbers, np.bincount(numbers, self.layout.times).astype(np.int64)


def _sums_by(owners: Weights, values: Floats | Weights, count: int) -> Floats:
    """The sum of the `values` of each of so many owners."""
    shape = values.shape[1:]
    width = math.prod(shape)
    cells = owners[:, np.newaxis] * width + np.arange(width)
    return np.bincount(cells.ravel(), values.ravel(), count * width).astype(np.float64).reshape(count, *shape)
