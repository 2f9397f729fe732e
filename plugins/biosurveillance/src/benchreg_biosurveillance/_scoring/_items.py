"""What became of each queued item."""

from __future__ import annotations

from typing import NamedTuple

from attrs import Factory, define

from benchreg_biosurveillance._case import Case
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
    """A queued report. `evidence` is its state on that day, and `event_id` is "" where it has no event."""

    day: int
    report_id: str
    event_id: str
    evidence: str
    outcome: str
    priority: float


class Made(NamedTuple):
    """A decision that is more than a plain item, with its day and the row of its report that was then current."""

    day: int
    row: int
    decision: Decision


@define
class Judgement:
    """A prediction beside the reference. `last_row` has each report's revision at the end of the window."""

    items: list[Item] = Factory(list)
    decisions: list[Made] = Factory(list)
    last_row: dict[str, int] = Factory(dict)
    revisions_shown: int = 0


def judge(case: Case, prediction: Prediction) -> Judgement:
    """Give each item its outcome, in one pass over the days."""
    judgement = Judgement()
    current, states = judgement.last_row, case.columns["evidence"]
    entries_by_day = dict(prediction["days"])
    detected: set[str] = set()
    for day, rows in case.daily_rows():
        current.update(rows)
        judgement.revisions_shown += len(rows)
        for entry in entries_by_day.get(day, ()):
            if isinstance(entry, str):
                report_id, priority = entry, 0.0
            else:
                decision = Decision(*entry)
                report_id, priority = decision.report_id, decision.priority or 0.0
                judgement.decisions.append(Made(day, current[report_id], decision))
                if decision.action != REVIEW:
                    continue
            event_id, evidence = case.event_of[report_id], states[current[report_id]]
            if not event_id:
                outcome = NO_EVENT
            elif evidence != CORROBORATED:
                outcome = NOT_CORROBORATED
            elif day < case.events[event_id].ready_day:
                outcome = BEFORE_READY
            elif event_id in detected:
                outcome = DUPLICATE
            else:
                outcome = DETECTION
                detected.add(event_id)
            judgement.items.append(Item(day, report_id, event_id, evidence, outcome, priority))
    return judgement


def is_retracted(item: Item, case: Case, judgement: Judgement) -> bool:
    """Whether an item's report was corroborated when it was queued, and is withdrawn on the last day."""
    return item.evidence == CORROBORATED and case.columns["evidence"][judgement.last_row[item.report_id]] == WITHDRAWN
