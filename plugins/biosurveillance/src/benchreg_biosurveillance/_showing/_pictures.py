"""Which charts a set of runs gives ground for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from benchreg import Picture, Run
from benchreg_biosurveillance._showing._daily import draw_backlog, draw_items
from benchreg_biosurveillance._showing._events import MOST_EVENTS, draw_events
from benchreg_biosurveillance._showing._trade_offs import draw_trade_offs


def pictures(runs: Sequence[Run]) -> Iterator[Picture]:
    """The trade-offs first, as they answer the question; then the queue by day, and the events one by one."""
    with_events = [run for run in runs if run.total.rows.get("event")]
    finite = [run for run in runs if "peak_backlog" in run.report.metrics["overall"]]
    if len(with_events) > 1:
        caption = "Less work is to the left. A line joins runs of one policy that differ in one number."
        if finite:
            caption += " With a finite queue, work is the items reviewed, and an event counts once it is reviewed."
        yield Picture("Workload against recall and delay", caption, partial(draw_trade_offs, with_events))

    summed = " Timelines are added up by day." if any(len(run.cases) > 1 for run in runs) else ""
    caption = f"What each run queued, by outcome. Each panel has its own scale.{summed}"
    yield Picture("Items by day", caption, partial(draw_items, runs))
    if finite:
        caption = f"Items still waiting at the end of each day.{summed}"
        yield Picture("Backlog by day", caption, partial(draw_backlog, finite))

    by_reference: dict[str, list[Run]] = {}
    for run in with_events:
        by_reference.setdefault(run.report.metadata["fixture_digest"], []).append(run)
    for alike in by_reference.values():
        caption = "A row for each event, from the day on which it was ready to the day on which it was detected."
        if len(alike[0].total.rows["event"]) > MOST_EVENTS:
            caption += " There are too many to name, so each panel sorts its events by delay."
        yield Picture("Events from ready to detected", caption, partial(draw_events, alike))
