"""95% bootstrap intervals for a run's headline metrics. They stand beside the report, and never enter it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from attrs import asdict, frozen

from benchreg._contract.display import Table
from benchreg._contract.results import Run
from benchreg._contract.tally import Metric
from benchreg._render.wording import format_count, plural
from benchreg._stats.figures import number
from benchreg._stats.resampling import Sample, bootstrap_value
from benchreg._stats.units import CannotResample, Units, unit_noun
from benchreg._store.read import open_run

#: With fewer units that bear on a figure, a bootstrap interval is far narrower than the truth.
MIN_UNITS = 10
NO_VALUE = "no value"


@frozen(kw_only=True)
class Interval:
    """A headline metric with its 95% interval. Where `low` and `high` are None, `note` says why.

    `units` counts the units that bear on the figure: for a ratio, those that add to it above or below the line.
    """

    metric: str
    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    unit: str
    units: int = 0
    note: str = ""

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data."""
        return asdict(self)


def intervals(run: Run | str | os.PathLike[str]) -> list[Interval]:
    """Seeded 95% bootstrap intervals for the headline metrics of a run, or of a run folder."""
    run = run if isinstance(run, Run) else open_run(run)
    units = Units(run)
    return [_interval(run, metric, units) for metric in run.headline_metrics()]


def _interval(run: Run, metric: Metric, units: Units) -> Interval:
    value, noun = number(run.report.figures()[metric.path]), unit_noun(run, metric)
    low = high = None
    count, note = 0, NO_VALUE
    try:
        if value is not None:
            sample = units.sample(metric)
            count = sample.informative
            low, high, note = bounds(sample, noun, bootstrap_value, like=value)
    except CannotResample as error:
        note = str(error)
    if low is not None and low == high:
        note = "all resamples agree, which understates the uncertainty"
    return Interval(
        metric=metric.path, label=metric.label, value=value, low=low, high=high, unit=noun, units=count, note=note
    )


def bounds(
    sample: Sample, noun: str, bootstrap: Callable[[Sample], tuple[float, float] | None], *, like: float
) -> tuple[float | None, float | None, str]:
    """The two ends of an interval, or None twice and the reason. The ends of a count, `like`, are counts."""
    if sample.informative < MIN_UNITS:
        return None, None, f"too few {plural(noun)} for an interval: {sample.informative}, and it takes {MIN_UNITS}"
    ends = bootstrap(sample)
    if ends is None:
        return None, None, "too many resamples have no value for an interval"
    low, high = (int(end) if isinstance(like, int) and end.is_integer() else end for end in ends)
    return low, high, ""


def interval_table(found: Sequence[Interval]) -> Table:
    """Intervals as people read them."""
    columns = ["Metric", "Value", "Low", "High", "Rests on", "Note"]
    rows = [[i.label, i.value, i.low, i.high, format_count(i.units, i.unit), i.note] for i in found]
    if not any(interval.note for interval in found):
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    return Table("95% bootstrap intervals", columns, rows, "" if found else "This task names no headline metric.")
