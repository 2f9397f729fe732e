"""95% intervals for a run's headline metrics, its groups and its slices. They never enter the report."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

from attrs import asdict, evolve, frozen

from benchreg import Cell, Metric, Run, Table, format_count, open_run
from benchreg_analysis._stats.case_units import unit_noun
from benchreg_analysis._stats.estimates import estimate_gap, estimate_value
from benchreg_analysis._stats.figures import OVERALL, Group, groups, is_overall, number, slice_metrics
from benchreg_analysis._stats.resampling import CannotResample, Sample, holm
from benchreg_analysis._stats.units import Units
from benchreg_analysis._stats.wording import p_text, signed, signed_range

NO_VALUE = "no value"
#: Terms that read every case or row cost a call for each, in each slice. Those of a scorecard never do.
_MOST_CALLS, _FEWEST_SLICE_FIGURES = 20_000_000, 200


@frozen(kw_only=True)
class Interval:
    """A figure with its 95% interval. Where `low` and `high` are None, `note` says why.

    `slice` is "overall" for a headline metric, or a place such as "groups.sex.F" or "by_label.drug". `units` counts the
    units that bear on the figure: for a ratio, those that add to it above or below the line. A group has its `gap` from
    all other cases, and a `p_value` for that with Holm's correction over the attribute's groups.
    """

    metric: str
    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    unit: str
    units: int = 0
    note: str = ""
    slice: str = OVERALL
    standard_error: float | None = None
    gap: float | None = None
    gap_low: float | None = None
    gap_high: float | None = None
    p_value: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data."""
        return asdict(self)


def intervals(
    run: Run | str | os.PathLike[str], *, slices: bool = True, progress: Callable[[int, int], None] | None = None
) -> list[Interval]:
    """Seeded 95% intervals for a run, or a run folder: its headline metrics, then its groups', then its slices'.

    With `slices=False`, only the headline metrics. `progress` is told how many figures are done, and of how many.
    """
    run = run if isinstance(run, Run) else open_run(run)
    if not slices:
        return _intervals(run, [], [], progress)
    return _intervals(run, groups(run), slice_metrics(run), progress)


def shown_intervals(run: Run, progress: Callable[[int, int], None] | None = None) -> list[Interval]:
    """Those of a run's `intervals` that `interval_tables` shows: of each slice, only the first figure."""
    return _intervals(run, groups(run), slice_metrics(run, first_only=True), progress)


def _intervals(
    run: Run, grouped: Sequence[Group], sliced: Sequence[Metric], progress: Callable[[int, int], None] | None
) -> list[Interval]:
    headlines = run.headline_metrics()
    units = Units(run, slices=sliced)
    figures = units.figures[0]

    def blank(metric: Metric, place: str) -> Interval:
        value, noun = number(figures.get(metric.path)), unit_noun(run, metric)
        return Interval(metric=metric.path, label=metric.label, value=value, unit=noun, note=NO_VALUE, slice=place)

    of_groups = list(filter(is_overall, headlines))
    total = len(headlines) + len(grouped) * len(of_groups) + len(sliced)
    done = count()

    def filled(metric: Metric, place: str, group: Group | None = None) -> Interval:
        if progress:
            progress(next(done), total)
        return _filled(blank(group.metric(metric) if group else metric, place), units, metric, group)

    found = [filled(metric, OVERALL) for metric in headlines]
    families: dict[tuple[str, str], list[Interval]] = {}
    for group in grouped:
        for metric in of_groups:
            families.setdefault((group.attribute, metric.path), []).append(filled(metric, group.path, group))
    for family in families.values():
        found += _corrected(family)
    calls_before = units.calls_in_full
    too_many = ""
    for place, metric in enumerate(sliced):
        path = metric.path.rpartition(".")[0]
        if not too_many and place >= _FEWEST_SLICE_FIGURES and units.calls_in_full - calls_before > _MOST_CALLS:
            too_many = f"on this much data, only the first {place:,} figures of slices get intervals"
        found.append(evolve(blank(metric, path), note=too_many) if too_many else filled(metric, path))
    return found


def interval_problems(run: Run) -> Iterator[str]:
    """A sentence for each headline metric that its task has declared so that it cannot be resampled."""
    figures, units = run.report.figures(), Units(run)
    for metric in run.task.metrics:
        try:
            if figures.get(metric.path) is not None:
                units.rows(metric.unit)
                units.sample(metric)
        except CannotResample as error:
            yield f"The headline metric {metric.path} can get no interval: {error}. Check its `terms` and `unit`."


def _filled(interval: Interval, units: Units, metric: Metric, group: Group | None = None) -> Interval:
    if interval.value is None:
        return interval
    try:
        sample = units.gap_sample(metric, group) if group else units.sample(metric)
        estimate = estimate_value(sample).like(interval.value)
        interval = evolve(interval, **estimate._asdict(), unit=sample.noun, units=sample.informative(-1))
        return _with_gap(interval, sample) if group else interval
    except CannotResample as error:
        return evolve(interval, note=str(error))


def _with_gap(interval: Interval, sample: Sample) -> Interval:
    """A total has no gap, as it follows the size of the group."""
    gap = float(sample.values[1] - sample.values[0])
    if sample.is_total or math.isnan(gap) or not sample.informative(0):
        return interval
    low, high, p_value = estimate_gap(sample) or (None, None, None)
    note = interval.note if p_value is not None or interval.low is None else "the other cases allow no test of the gap"
    return evolve(interval, gap=gap, gap_low=low, gap_high=high, p_value=p_value, note=note)


def _corrected(family: list[Interval]) -> list[Interval]:
    """Two groups have one gap between them, so they need no correction."""
    if len(family) == 2:
        one, other = family
        if one.gap_low is None or one.gap_high is None or other.p_value is None:
            return family
        return [one, evolve(other, gap_low=-one.gap_high, gap_high=-one.gap_low, p_value=one.p_value)]
    corrected = iter(holm([interval.p_value for interval in family if interval.p_value is not None]))
    return [interval if interval.p_value is None else evolve(interval, p_value=next(corrected)) for interval in family]


def interval_tables(found: Sequence[Interval], *, is_weighted: bool = False) -> Iterator[Table]:
    """Intervals as people read them. Of each slice they show the first figure, if it has an interval."""
    headlines = [interval for interval in found if interval.slice == OVERALL]
    title = "95% intervals for a weighted sample" if is_weighted else "95% bootstrap intervals"
    yield _table(title, headlines, "" if headlines else "This task names no headline metric.")
    grouped = [interval for interval in found if interval.slice.startswith("groups.")]
    if grouped:
        gaps = [[signed(i.gap), signed_range(i.gap_low, i.gap_high), p_text(i.p_value)] for i in grouped]
        note = "A gap is the group's value minus that of all other cases. p has Holm's correction over the groups."
        yield _table("Intervals by group", grouped, note, ["Gap", "Gap interval", "p"], gaps)
    firsts: dict[str, Interval] = {}
    for interval in found:
        if interval.slice != OVERALL and not interval.slice.startswith("groups."):
            firsts.setdefault(interval.slice, interval)
    shown = [interval for interval in firsts.values() if interval.low is not None]
    if shown:
        lacking = format_count(len(firsts) - len(shown), "slice")
        note = f"Left out: {lacking} with too little data for an interval." if len(shown) < len(firsts) else ""
        yield _table("Intervals by slice", shown, note)


def _table(
    title: str, found: Sequence[Interval], note: str, more: Sequence[str] = (), cells: Sequence[Sequence[Cell]] = ()
) -> Table:
    columns = ["Metric", "Value", "Low", "High", "Based on", *more, "Note"]
    rows = [
        [i.label, i.value, i.low, i.high, format_count(i.units, i.unit), *(cells[row] if cells else ()), i.note]
        for row, i in enumerate(found)
    ]
    if not any(interval.note for interval in found):
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    return Table(title, columns, rows, note)
