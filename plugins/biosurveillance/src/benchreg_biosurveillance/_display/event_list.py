"""The page's list of events: how early or late each run found each, and what happened day by day."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from benchreg import History, HistoryList, Moment, Run, format_count
from benchreg_biosurveillance._display.dates import day_number, day_text, start_of
from benchreg_biosurveillance._display.details import EVENT_STEPS
from benchreg_biosurveillance._spelling import shown_event_ids
from benchreg_biosurveillance._vocabulary import CORROBORATED, DETECTION, UNVERIFIED, WITHDRAWN

_MOST_EVENTS = 2_000
_EARLY, _SAME_DAY, _LATE, _MISSED, _READY, _MILESTONE, _FLAGGED, _REVIEWED = "◄●►✕┃┊△■"
_REPORTS = {UNVERIFIED: "◇", CORROBORATED: "◆", WITHDRAWN: "⊘"}
_KEY = {
    _EARLY: "early: detected before it was ready",
    _SAME_DAY: "detected on the day",
    _LATE: "late: detected after it was ready",
    _MISSED: "missed",
    _READY: "ready: the reference's date",
    _MILESTONE: "another milestone",
    **{symbol: f"{state} report" for state, symbol in _REPORTS.items()},
    _FLAGGED: "queued or watched, with no new detection",
    _REVIEWED: "reviewed",
}
_Event = Mapping[str, Any]
#: For each event, its rows in the details: the day, the report, its source, and what became of it.
_Steps = dict[str, list[Sequence[Any]]]


def histories(runs: Sequence[Run]) -> list[HistoryList]:
    """A list for each set of runs on the same events."""
    by_reference: dict[str, list[Run]] = {}
    for run in runs:
        if run.total.rows.get("event"):
            by_reference.setdefault(run.report.metadata["fixture_digest"], []).append(run)
    return [_event_list(alike) for alike in by_reference.values()]


def _event_list(runs: Sequence[Run]) -> HistoryList:
    starts = {event["id"]: start_of(case.tally) for case in runs[0].cases for event in case.tally.rows.get("event", ())}
    outcomes = [{event["id"]: event for event in run.total.rows["event"]} for run in runs]
    steps = [_steps(run) for run in runs]
    ordered = sorted(outcomes[0].values(), key=lambda event: _ready_order(event, starts[event["id"]]))
    shown = shown_event_ids(outcomes[0])
    listed = []
    for event in ordered[:_MOST_EVENTS]:
        name, start = event["id"], starts[event["id"]]
        cells = [day_text(event["ready_day"], start)]
        moments = [_moment(event["ready_day"], start, "Reference", _READY, "Ready")]
        moments += _milestones([own[name] for own in outcomes if name in own], start)
        moments += _reports(next(filter(None, steps), {}).get(name, ()), start)
        for run, own, own_steps in zip(runs, outcomes, steps, strict=True):
            cells.append(_outcome(own[name]) if name in own else "not scored")
            if name in own:
                moments += _run_moments(run, own[name], own_steps.get(name, ()), start)
        listed.append(History(shown[name], cells, moments))
    caption = "Open an event to see its timeline."
    if not any(steps):
        caption += " Run with --details to see each report in it."
    if len(ordered) > _MOST_EVENTS:
        caption += f" These are the first {_MOST_EVENTS:,} of {len(ordered):,}. Use from and to for a shorter period."
    used = {_EARLY, _SAME_DAY, _LATE, _MISSED} | {moment.symbol for history in listed for moment in history.moments}
    key = {symbol: meaning for symbol, meaning in _KEY.items() if symbol in used}
    return HistoryList("Events", caption, ["Event", "Ready", *(run.report.model_name for run in runs)], listed, key)


def _ready_order(event: _Event, start: date | None) -> tuple[int, str]:
    return event["ready_day"] + (start.toordinal() if start else 0), event["id"]


def _steps(run: Run) -> _Steps:
    found: _Steps = defaultdict(list)
    for table in run.details.tables if run.details else ():
        if table.title == EVENT_STEPS:
            for *_, event_id, day, report_id, source, what in table.rows:
                found[str(event_id)].append((day, report_id, source, what))
    return found


def _moment(day: int, start: date | None, lane: str, symbol: str, text: str) -> Moment:
    return Moment(day, day_text(day, start), lane, symbol, text)


def _outcome(event: _Event) -> str:
    delay = event["delay"]
    if delay is None:
        return f"{_MISSED} missed"
    if delay < 0:
        return f"{_EARLY} {format_count(-delay, 'day')} early"
    if delay > 0:
        return f"{_LATE} {format_count(delay, 'day')} late"
    return f"{_SAME_DAY} on the day"


def _milestones(events: Sequence[_Event], start: date | None) -> list[Moment]:
    """A tally has a milestone only as the days from it to a detection."""
    days = {}
    for event in events:
        for name, lag in event.items():
            if name.startswith("lag:") and lag is not None:
                days[name.removeprefix("lag:")] = event["ready_day"] + event["delay"] - lag
    return [_moment(day, start, "Reference", _MILESTONE, f"Milestone: {name}") for name, day in days.items()]


def _reports(steps: Sequence[Sequence[Any]], start: date | None) -> Iterator[Moment]:
    for day, report_id, source, what in steps:
        if what in _REPORTS:
            text = f"Report {report_id} from {source}: {what}" if source else f"Report {report_id}: {what}"
            yield _moment(day_number(day, start), start, "Reports", _REPORTS[what], text)


def _run_moments(run: Run, event: _Event, steps: Sequence[Sequence[Any]], start: date | None) -> Iterator[Moment]:
    name, ready, delay = run.report.model_name, event["ready_day"], event["delay"]
    if event["watch_lead"]:
        yield _moment(ready - event["watch_lead"], start, name, _FLAGGED, f"{name} put it on the watch list")
    if not steps and event["queue_lead"] and -event["queue_lead"] != delay:
        yield _moment(ready - event["queue_lead"], start, name, _FLAGGED, f"{name} first queued it")
    by_report = ""
    for day, report_id, _, what in steps:
        if what == f"queued: {DETECTION}" and not by_report:
            by_report = f", by report {report_id}"
        elif what not in _REPORTS:
            text = f"{name} queued report {report_id}: {what.removeprefix('queued: ')}"
            yield _moment(day_number(day, start), start, name, _FLAGGED, text)
    symbol, _, words = _outcome(event).partition(" ")
    if delay is None:
        yield _moment(ready, start, name, symbol, f"{name} missed it")
        return
    yield _moment(ready + delay, start, name, symbol, f"{name} detected it {words}{by_report}")
    if event["review_delay"] is not None and "peak_backlog" in run.report.metrics["overall"]:
        yield _moment(ready + event["review_delay"], start, name, _REVIEWED, f"Reviewed, in the queue of {name}")
