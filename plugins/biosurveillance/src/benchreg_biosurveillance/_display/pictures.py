"""Which charts a set of runs gives ground for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from benchreg import Picture, Run
from benchreg_biosurveillance._display.daily import draw_backlog, draw_items
from benchreg_biosurveillance._display.events import MOST_EVENTS, draw_events
from benchreg_biosurveillance._display.trade_offs import draw_trade_offs

_PANELS = 3


def pictures(runs: Sequence[Run]) -> list[Picture]:
    """The trade-offs first, as they answer the question; then the queue by day, and the events one by one."""
    return list(_pictures(runs))


def _pictures(runs: Sequence[Run]) -> Iterator[Picture]:
    with_events = [run for run in runs if run.total.rows.get("event")]
    finite = [run for run in runs if "peak_backlog" in run.report.metrics["overall"]]
    if len(with_events) > 1:
        caption = "Less work is to the left. A line joins runs of one policy that differ in one number."
        if finite:
            caption += " With a finite queue, an event counts only once it is reviewed."
        yield Picture("Workload against recall and delay", caption, partial(draw_trade_offs, with_events))

    summed = " Timelines are added up by day." if any(len(run.cases) > 1 for run in runs) else ""
    queues: dict[str, Run] = {}
    for run in runs:
        queues.setdefault(run.report.metadata["prediction_digest"], run)
    caption = f"What each run queued, by outcome. Each panel has its own scale.{summed}"
    if len(queues) < len(runs):
        caption += " Of runs that queued the same, the first is shown."
    yield Picture("Items by day", caption, partial(draw_items, list(queues.values())))
    if finite:
        caption = f"Items still waiting at the end of each day.{summed}"
        yield Picture("Backlog by day", caption, partial(draw_backlog, finite))
    yield from _event_pictures(with_events)


def _event_pictures(runs: Sequence[Run]) -> Iterator[Picture]:
    """Runs on the same events stand side by side, as many to a picture as fit a printed page."""
    by_reference: dict[str, list[Run]] = {}
    for run in runs:
        by_reference.setdefault(run.report.metadata["fixture_digest"], []).append(run)
    groups = [
        alike[start : start + _PANELS] for alike in by_reference.values() for start in range(0, len(alike), _PANELS)
    ]
    for number, group in enumerate(groups, 1):
        caption = "A row for each event, from the day on which it was ready to the day on which it was detected."
        if len(group[0].total.rows["event"]) > MOST_EVENTS:
            caption += " There are too many to name, so each panel sorts its events by delay."
        part = f" ({number} of {len(groups)})" if len(groups) > 1 else ""
        yield Picture(f"Events from ready to detected{part}", caption, partial(draw_events, group))
