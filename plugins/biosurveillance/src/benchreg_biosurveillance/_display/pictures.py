"""Which charts a set of runs gives ground for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from benchreg import Picture, Run
from benchreg_biosurveillance._display.daily import draw_backlog, draw_items
from benchreg_biosurveillance._display.events import MOST_EVENTS, draw_events
from benchreg_biosurveillance._display.story import draw_story, stories
from benchreg_biosurveillance._display.trade_offs import draw_curves, draw_trade_offs
from benchreg_biosurveillance._spelling import shown_event_ids

_PANELS = 3
_MOST_STORIES, _MOST_FOLLOWED = 2, 30


def pictures(runs: Sequence[Run]) -> list[Picture]:
    """The trade-offs first, as they answer the question; then the queue by day, and the events one by one."""
    return list(_pictures(runs))


def _pictures(runs: Sequence[Run]) -> Iterator[Picture]:
    with_events = [run for run in runs if run.total.rows.get("event")]
    finite = [run for run in runs if "peak_backlog" in run.report.metrics["overall"]]
    if with_curves := [run for run in with_events if run.report.metrics.get("curve")]:
        caption = "An AMOC curve: each step is a threshold of confidence, and the numbers name some of them."
        yield Picture("False alerts against recall and delay", caption, partial(draw_curves, with_curves))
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
    yield from _story_pictures(runs)


def _story_pictures(runs: Sequence[Run]) -> Iterator[Picture]:
    """The events that were asked for or, where no details give every event's reports, a few that the runs chose."""
    followed = {event_id for run in runs for event_id in run.report.metadata["options"].get("follow", ())}
    if not followed and any(run.details for run in runs):
        return
    found = [(event_id, told) for (_, event_id), told in stories(runs).items() if not followed or event_id in followed]
    caption = "Its reports, milestones, items and review."
    for event_id, told in found[: _MOST_FOLLOWED if followed else _MOST_STORIES]:
        names = shown_event_ids([event_id, *(event["id"] for event in told[0].run.total.rows.get("event", ()))])
        yield Picture(f"What happened with {names[event_id]}", caption, partial(draw_story, told))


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
        if any("max_delay" in run.report.metadata["options"] for run in group):
            caption += " An event is missed once max_delay has passed."
        if len(group[0].total.rows["event"]) > MOST_EVENTS:
            caption += " There are too many to name, so each panel sorts its events by delay."
        part = f" ({number} of {len(groups)})" if len(groups) > 1 else ""
        yield Picture(f"Events from ready to detected{part}", caption, partial(draw_events, group))
