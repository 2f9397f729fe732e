"""What became of each queued item."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from attrs import frozen

from benchreg import Options
from benchreg_biosurveillance._case import Case, Cursor
from benchreg_biosurveillance._prediction import Prediction
from benchreg_biosurveillance._proposal import Decision
from benchreg_biosurveillance._vocabulary import (
    BEFORE_READY,
    CORROBORATED,
    DETECTION,
    DUPLICATE,
    FIRST_REPORT,
    NO_EVENT,
    NOT_CORROBORATED,
    OTHER_PERIOD,
    REVIEW,
    UNVERIFIED,
    WITHDRAWN,
)


class Item(NamedTuple):
    """A queued report, with its `row` of that day. It `supports` those of its `events` that it could detect."""

    day: int
    report_id: str
    events: tuple[str, ...]
    supports: tuple[str, ...]
    outcome: str
    priority: float
    confidence: float | None
    row: int


class Made(NamedTuple):
    """A decision that says more than an item holds, with its day and the row of its report that was then current."""

    day: int
    row: int
    decision: Decision


@frozen
class Judgement:
    """A prediction beside the reference. `at_end` stands on the last day.

    `items` and `decisions` are those of the scored period, and the two that start with `all_` have the days before it
    too. `detected` has the day on which each of the period's events was found.
    """

    items: list[Item]
    decisions: list[Made]
    all_items: list[Item]
    all_decisions: list[Made]
    detected: dict[str, int]
    at_end: Cursor
    revisions_shown: int
    supporting_states: tuple[str, ...]


_new_item = partial(tuple.__new__, Item)


def judge(case: Case, prediction: Prediction, options: Options) -> Judgement:
    """Give each item its outcome, in one pass over the days."""
    is_first_report = options.get("detection") == FIRST_REPORT
    supporting = (UNVERIFIED, CORROBORATED) if is_first_report else (CORROBORATED,)
    states, row_events, several = case.columns["evidence"], case.row_events, case.several_events
    alone = {"": (), **{event_id: (event_id,) for event_id in case.events}}
    ready_days = {event_id: event.ready_day for event_id, event in case.events.items()}
    scored = case.scored_events()
    entries_by_day = dict(prediction["days"])
    items: list[Item] = []
    decisions: list[Made] = []
    found: dict[str, int] = {}
    revisions_shown = 0
    cursor = Cursor(case)
    for day in cursor.days():
        today = cursor.today
        revisions_shown += len(today) if day >= case.first_day else 0
        for entry in entries_by_day.get(day, ()):
            if isinstance(entry, str):
                report_id, priority, confidence = entry, 0.0, None
                row = today[entry] if entry in today else cursor.current()[entry]
            else:
                decision = Decision(*entry)
                report_id = decision.report_id
                row = today[report_id] if report_id in today else cursor.current()[report_id]
                if not decision.is_item():
                    decisions.append(Made(day, row, decision))
                if decision.action != REVIEW:
                    continue
                priority, confidence = decision.priority or 0.0, decision.confidence
            events = several[report_id] if report_id in several else alone[row_events[row]]
            supports: tuple[str, ...] = ()
            if not events:
                outcome = NO_EVENT
            elif states[row] not in supporting:
                outcome = WITHDRAWN if is_first_report else NOT_CORROBORATED
            else:
                if is_first_report or (len(events) == 1 and day >= ready_days[events[0]]):
                    supports = events
                elif len(events) > 1:
                    supports = tuple([event_id for event_id in events if day >= ready_days[event_id]])
                outcome = DUPLICATE if supports else BEFORE_READY
                for event_id in supports:
                    if event_id not in found:
                        found[event_id] = day
                        outcome = DETECTION if event_id in scored or outcome == DETECTION else OTHER_PERIOD
            items.append(_new_item((day, report_id, events, supports, outcome, priority, confidence, row)))
    history = bisect_left(items, case.first_day, key=attrgetter("day"))
    return Judgement(
        items[history:] if history else items,
        [made for made in decisions if made.day >= case.first_day],
        items,
        decisions,
        {event_id: day for event_id, day in found.items() if event_id in scored},
        cursor,
        revisions_shown,
        supporting,
    )


def first_days(sightings: Iterable[tuple[tuple[str, ...], int]]) -> dict[str, int]:
    """The earliest day of each name, from names that were seen together on a day."""
    first: dict[str, int] = {}
    for names, day in sightings:
        for name in names:
            if name not in first or day < first[name]:
                first[name] = day
    return first


def miss_charge(case: Case, event_id: str, options: Options) -> int:
    """The days of delay that a miss counts as, which are never fewer than those of the latest possible detection."""
    charge: int = max(options["miss_penalty"], case.days - case.events[event_id].ready_day)
    return charge


def retracted(case: Case, judgement: Judgement) -> set[str]:
    """The reports whose state could support an item when they were queued, and that are withdrawn on the last day."""
    reports, states = case.row_reports, case.columns["evidence"]
    is_withdrawn = bytearray(max(reports, default=0) + 1)
    for report, state in zip(reports[: judgement.at_end.available], states, strict=False):
        is_withdrawn[report] = state == WITHDRAWN
    return {
        item.report_id
        for item in judgement.items
        if is_withdrawn[reports[item.row]] and states[item.row] in judgement.supporting_states
    }
