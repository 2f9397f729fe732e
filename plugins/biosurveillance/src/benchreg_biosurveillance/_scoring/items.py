"""What became of each queued item."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from attrs import frozen

from benchreg_biosurveillance._case import Case, Cursor
from benchreg_biosurveillance._prediction import Prediction
from benchreg_biosurveillance._proposal import Decision
from benchreg_biosurveillance._vocabulary import (
    BEFORE_READY,
    CORROBORATED,
    DETECTION,
    DUPLICATE,
    NO_EVENT,
    NOT_CORROBORATED,
    REVIEW,
    WITHDRAWN,
)


class Item(NamedTuple):
    """A queued report. `row` and `evidence` are those of that day, and `event_id` is "" where it has no event."""

    day: int
    report_id: str
    event_id: str
    evidence: str
    outcome: str
    priority: float
    row: int


class Made(NamedTuple):
    """A decision that is more than a plain item, with its day and the row of its report that was then current."""

    day: int
    row: int
    decision: Decision


@frozen
class Judgement:
    """A prediction beside the reference. `at_end` stands on the window's last day."""

    items: list[Item]
    decisions: list[Made]
    at_end: Cursor
    revisions_shown: int


_new_item = partial(tuple.__new__, Item)


def judge(case: Case, prediction: Prediction) -> Judgement:
    """Give each item its outcome, in one pass over the days."""
    states, row_events = case.columns["evidence"], case.row_events
    ready_days = {event_id: event.ready_day for event_id, event in case.events.items()}
    entries_by_day = dict(prediction["days"])
    items: list[Item] = []
    decisions: list[Made] = []
    detected: set[str] = set()
    revisions_shown = 0
    cursor = Cursor(case)
    for day in cursor.days():
        today = cursor.today
        revisions_shown += len(today)
        for entry in entries_by_day.get(day, ()):
            report_id = entry if isinstance(entry, str) else entry[0]
            row = today[report_id] if report_id in today else cursor.current()[report_id]
            priority = 0.0
            if not isinstance(entry, str):
                decision = Decision(*entry)
                decisions.append(Made(day, row, decision))
                if decision.action != REVIEW:
                    continue
                priority = decision.priority or 0.0
            event_id, evidence = row_events[row], states[row]
            if not event_id:
                outcome = NO_EVENT
            elif evidence != CORROBORATED:
                outcome = NOT_CORROBORATED
            elif day < ready_days[event_id]:
                outcome = BEFORE_READY
            elif event_id in detected:
                outcome = DUPLICATE
            else:
                outcome = DETECTION
                detected.add(event_id)
            items.append(_new_item((day, report_id, event_id, evidence, outcome, priority, row)))
    return Judgement(items, decisions, cursor, revisions_shown)


def retracted(case: Case, judgement: Judgement) -> set[str]:
    """The reports that were corroborated when they were queued, and are withdrawn on the last day."""
    reports = case.row_reports
    is_withdrawn = bytearray(max(reports, default=0) + 1)
    for report, state in zip(reports[: judgement.at_end.available], case.columns["evidence"], strict=False):
        is_withdrawn[report] = state == WITHDRAWN
    return {
        item.report_id for item in judgement.items if is_withdrawn[reports[item.row]] and item.evidence == CORROBORATED
    }
