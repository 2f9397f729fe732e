"""From runs to samples: which units are resampled for a metric, and what they add up to."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from benchreg import Metric, Run, Tally
from benchreg.tools import part_member, plural
from benchreg_analysis._stats.case_units import CaseUnits, clustered_run
from benchreg_analysis._stats.figures import Group, number
from benchreg_analysis._stats.formulas import Summariser
from benchreg_analysis._stats.gaps import Grouping
from benchreg_analysis._stats.layouts import Layout, of_blocks, of_row_clusters, of_rows
from benchreg_analysis._stats.means import gives_mean
from benchreg_analysis._stats.resampling import (
    FEW_DRAWS,
    MANY_DRAWS,
    MIN_UNITS,
    CannotResample,
    Flags,
    Sample,
    call_task,
)
from benchreg_analysis._stats.selection import Selection
from benchreg_analysis._stats.shapes import Shapes
from benchreg_analysis._stats.summaries import Resamples, Summaries, SummarySample
from benchreg_analysis._stats.weighted_summaries import Probes, WeightedSummarySample
from benchreg_analysis._stats.whole_weights import WholeWeights

#: How far the sum of the units may be from the reported figure, which a task is free to round.
_ROUNDING = 1e-3
_SELECTIONS_KEPT = 4
#: Groups get as many resamples as the whole does, unless there are more than this.
_MANY_GROUPS = 20
#: The fewest days in a block. A row, such as an event, lasts longer than a day's counts do.
_SHORTEST_BLOCK, _SHORTEST_BLOCK_OF_ROWS = 7, 28


class _Side(NamedTuple):
    """One run's cases: all of them, those in a group, or those outside it."""

    run: int
    group: Group | None = None
    is_inside: bool = True


class Units:
    """The units of one run, or of two runs on the same cases, which are paired as `paired_cases` says.

    They are the clusters of the run `clustered`, by default the `clustered_run`. `slices` are the metrics besides
    the headline ones that will be asked for. A metric without terms gets so many `draws`.
    """

    def __init__(
        self, *runs: Run, clustered: Run | None = None, slices: Sequence[Metric] = (), draws: int = FEW_DRAWS
    ) -> None:
        self._draws = draws
        self._runs = runs
        self._slices = {metric.path: metric for metric in slices}
        #: Each run's figures, by their paths.
        self.figures = [run.report.figures() for run in runs]
        clustered = clustered or clustered_run(runs)
        self._row_clusters = clustered.row_clusters if clustered else None
        self._clustered = None if self._row_clusters else clustered
        cases = CaseUnits(runs, self._clustered)
        self._cases = cases.layout
        self._design = cases.design
        self._combinations = cases.combinations
        self._unpaired = cases.unpaired
        self._group_count = cases.count_groups()
        self._selections: dict[tuple[Any, ...], Selection] = {}
        self._made: dict[Any, Any] = {}

    def sample(self, metric: Metric, group: Group | None = None) -> Sample:
        """A metric with a side for each run, on all cases or a group's. It may raise `CannotResample` at any time."""
        return self._choose(metric, [_Side(run, group) for run in range(len(self._runs))])

    def gap_sample(self, metric: Metric, group: Group) -> Sample:
        """One run's metric on the cases outside a group, and on those in it. A cluster may have cases on both sides."""
        return self._choose(metric, [_Side(0, group, is_inside=False), _Side(0, group)])

    def other_case_terms(self, metric: Metric) -> tuple[tuple[float, float], int]:
        """The terms of a case that has none of a slice's own counts, and how many cases may have other terms."""
        terms = self._cases.terms(metric)
        return terms.usual, sum([self._cases.piece_times[piece] for piece in terms.by_piece])

    @property
    def calls_in_full(self) -> int:
        """How often the task has been called for terms that read every case or row."""
        return self._cases.index.calls_in_full

    def rows(self, unit: str) -> Layout:
        """Each row of this kind as a unit. It raises `CannotResample` if they cannot be paired."""
        if (unit,) not in self._made:
            self._made[unit,] = of_rows(self._cases, unit)
        layout: Layout = self._made[unit,]
        return layout

    def _choose(self, metric: Metric, sides: Sequence[_Side]) -> Sample:
        """The largest units of which there are enough: clusters or cases, then blocks of days, then rows."""
        if not all(run.is_current for run in self._runs):
            raise CannotResample("the installed task has another version, which may count otherwise")
        if self._unpaired:
            raise CannotResample(self._unpaired)
        cases, has_rows = self._cases, metric.unit != "case"
        if self._row_clusters and self._row_clusters.unit == metric.unit:
            if self._design:
                raise CannotResample(f"clusters of {plural(metric.unit)} cannot be combined with weights or strata")
            name = self._row_clusters.name
            if ("clusters", name) not in self._made:
                self._made["clusters", name] = of_row_clusters(self.rows(metric.unit), name, self._row_clusters.numbers)
            return self._checked(metric, self._made["clusters", name], sides)
        if self._clustered or self._design or cases.times.sum() >= MIN_UNITS:
            return self._checked(metric, cases, sides)
        for blocks in self._blocks(_SHORTEST_BLOCK_OF_ROWS if has_rows else _SHORTEST_BLOCK):
            # Not every figure can be told by the day.
            with suppress(CannotResample):
                sample = self._checked(metric, blocks, sides)
                if sample.informative(-1) >= MIN_UNITS:
                    return sample
        # A slice may be made from rows of sums, which have no IDs and are no units.
        rows = self._runs[0].total.rows.get(metric.unit)
        if not has_rows or (metric.path in self._slices and rows and "id" not in rows[0]):
            return self._checked(metric, cases, sides)
        sample = self._checked(metric, self.rows(metric.unit), sides)
        sample.caveat = f"too few {plural(cases.noun)}, so {plural(metric.unit)} are taken as independent"
        return sample

    def _blocks(self, shortest: int) -> Iterator[Layout]:
        if (shortest,) not in self._made:
            days = part_member(self._runs[0].task, "statistics", "days")
            day_noun = part_member(self._runs[0].task, "statistics", "day_noun")
            self._made[shortest,] = None
            with suppress(CannotResample):
                noun = call_task(day_noun, self._cases.pieces[0][0]) if day_noun else "day"
                self._made[shortest,] = days and of_blocks(self._cases, days, shortest, noun)
        return filter(None, [self._made[shortest,]])

    def _checked(self, metric: Metric, layout: Layout, sides: Sequence[_Side]) -> Sample:
        paths = [side.group.metric(metric).path if side.group else metric.path for side in sides]
        reported = [number(self.figures[side.run].get(path)) for side, path in zip(sides, paths, strict=True)]
        selection = self._selection(layout, sides)
        if not len(selection.present):
            raise CannotResample(f"there are no {plural(layout.noun)}")
        if metric.terms is None:
            sample = self._summary_sample(metric, selection, sides, is_count=isinstance(reported[-1], int))
        else:
            sample = self._term_sample(metric, selection, sides)
        for side, figure, summed in zip(sides, reported, sample.values.tolist(), strict=True):
            is_known = side.is_inside and figure is not None
            if is_known and not math.isclose(figure or 0, summed, rel_tol=_ROUNDING, abs_tol=_ROUNDING):
                raise CannotResample("the task's tallies do not add up to this figure")
        sample.noun = layout.noun
        if layout is self._cases:
            sample.cases = selection.cases
        return sample

    def _term_sample(self, metric: Metric, selection: Selection, sides: Sequence[_Side]) -> Sample:
        group = sides[0].group
        is_one_of_many = group is not None and self._group_count > _MANY_GROUPS
        sample = selection.sample(metric, FEW_DRAWS if is_one_of_many or metric.path in self._slices else MANY_DRAWS)
        if group and is_one_of_many and not sides[0].is_inside:
            sample.shared_sums = partial(self._grouping(selection.layout, group).resampled_sums, metric, group.value)
        return sample

    def _summary_sample(
        self, metric: Metric, selection: Selection, sides: Sequence[_Side], *, is_count: bool
    ) -> Sample:
        is_slice = metric.path in self._slices
        # A count stays that of the sample, so its interval does too.
        if is_count or not self._design:
            resamples = self._resamples(metric, selection, sides, None)
            return SummarySample(metric, resamples, is_count=is_count, is_slice=is_slice)
        resamples = self._resamples(metric, selection, sides, self._whole_weights)
        if resamples not in self._made:
            self._made[resamples] = Probes(resamples, self._whole_weights, selection.runs, selection.kept)
        return WeightedSummarySample(metric, self._made[resamples], is_slice=is_slice)

    @cached_property
    def _whole_weights(self) -> WholeWeights:
        assert self._design is not None
        return WholeWeights(self._cases, self._design)

    def _selection(self, layout: Layout, sides: Sequence[_Side]) -> Selection:
        key = (id(layout), *sides)
        if key not in self._selections:
            # Figures are asked for group by group, and a selection is as large as the data.
            if len(self._selections) == _SELECTIONS_KEPT:
                self._selections.clear()
            if layout not in self._made:
                self._made[layout] = Shapes(layout, self._design)
            kept = [self._members(layout, side) for side in sides]
            self._selections[key] = Selection(self._made[layout], [side.run for side in sides], kept)
        return self._selections[key]

    def _members(self, layout: Layout, side: _Side) -> Flags:
        if side.group is None:
            return np.ones(len(layout.owner), dtype=np.bool_)
        members = self._grouping(layout, side.group).members(side.group.value)
        return members if side.is_inside else ~members

    def _grouping(self, layout: Layout, group: Group) -> Grouping:
        key = ("groups", id(layout), group.attribute)
        if key not in self._made:
            self._made[key] = Grouping(layout, [groups.get(group.attribute, "") for groups in self._combinations])
        grouping: Grouping = self._made[key]
        return grouping

    def _resamples(
        self, metric: Metric, selection: Selection, sides: Sequence[_Side], weights: WholeWeights | None
    ) -> Resamples:
        layout, group = selection.layout, sides[0].group
        is_mean = self._is_mean(metric) and not layout.row_unit
        if is_mean and group and not sides[0].is_inside:
            return self._grouping(layout, group).gap(metric, group.value, weights)
        key = (id(layout), is_mean and metric.path, weights is None, *sides)
        if key not in self._made or metric.path not in self._made[key].columns:
            self._made[key] = selection.summaries(self._source(metric, layout, sides), weights)
        summaries: Summaries = self._made[key]
        summaries.draws = self._draws
        return summaries

    def _source(self, metric: Metric, layout: Layout, sides: Sequence[_Side]) -> Metric | Summariser:
        """What gives a figure without terms. One call of the task gives all that share its resamples."""
        if self._is_mean(metric) and not layout.row_unit:
            return metric
        wanted = [metric, *self._runs[0].task.metrics]
        if not sides[0].group:
            wanted += self._slices.values()
        paths = [*dict.fromkeys(each.path for each in wanted if each.terms is None)]
        total = self._runs[0].total
        rest = Tally(total.counts, {**total.rows, layout.row_unit: []}) if layout.row_unit else Tally({})
        return Summariser(self._runs, paths, rest)

    def _is_mean(self, metric: Metric) -> bool:
        """Whether its `slice_terms` give what `summarise` does, which a task is free to replace."""
        if metric.slice_terms is None:
            return False
        key = ("is mean", metric.path)
        if key not in self._made:
            reported = [number(figures.get(metric.path)) for figures in self.figures]
            self._made[key] = all(map(partial(gives_mean, metric), self._runs, reported))
        return bool(self._made[key])
