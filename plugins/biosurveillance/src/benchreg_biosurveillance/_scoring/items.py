"""What became of each queued item."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from attrs import astuple, frozen

from benchreg import Options
from benchreg_biosurveillance._case import Case, Cursor
from benchreg_biosurveillance._columns import first_places, picked, picker
from benchreg_biosurveillance._last_rows import find_last_rows
from benchreg_biosurveillance._prediction import AdmittedItems, Prediction
from benchreg_biosurveillance._proposal import Decision, ItemNumbers, item_columns
from benchreg_biosurveillance._vocabulary import (
    BEFORE_READY,
    CORROBORATED,
    DETECTION,
    DUPLICATE,
    FIRST_REPORT,
    MAX_DAYS,
    NO_EVENT,
    NOT_CORROBORATED,
    OTHER_PERIOD,
    REVIEW,
    TOO_EARLY,
    TOO_LATE,
    UNVERIFIED,
    WITHDRAWN,
)


class Item(NamedTuple):
    """A queued report, with its `row` of that day.

    It `supports` those of its `events` for which it is no false alert. It could detect those that it is `in_time` for,
    which are the same unless `max_delay` is set.
    """

    day: int
    report_id: str
    events: tuple[str, ...]
    supports: tuple[str, ...]
    outcome: str
    priority: float
    confidence: float | None
    row: int
    in_time: tuple[str, ...]


@frozen
class Items:
    """The fields of `Item` by column, in the order of queuing. A plain run makes no object for an item."""

    days: Sequence[int]
    report_ids: Sequence[str]
    events: Sequence[tuple[str, ...]]
    supports: Sequence[tuple[str, ...]]
    outcomes: Sequence[str]
    priorities: Sequence[float]
    confidences: Sequence[float | None]
    rows: Sequence[int]
    in_time: Sequence[tuple[str, ...]]

    def __len__(self) -> int:
        return len(self.days)

    def __iter__(self) -> Iterator[Item]:
        return map(partial(tuple.__new__, Item), zip(*astuple(self, recurse=False), strict=True))

    def between(self, first_day: int, last_day: int) -> Items:
        """The items of some days."""
        start, end = bisect_left(self.days, first_day), bisect_right(self.days, last_day)
        if (start, end) == (0, len(self)):
            return self
        return Items(*(column[start:end] for column in astuple(self, recurse=False)))


class Made(NamedTuple):
    """A decision that says more than an item holds, with its day and the row of its report that was then current."""

    day: int
    row: int
    decision: Decision


@frozen
class Judgement:
    """A prediction beside the reference. `at_end` stands on the last day of the scored period.

    `items` and `decisions` are those of the scored period, and the two that start with `all_` have the days before and
    after it too. `detected` has the day on which each of the period's events was found, and `late` that of each
    that was found only after `max_delay`, and so is missed.
    """

    items: Items
    decisions: list[Made]
    all_items: Items
    all_decisions: list[Made]
    detected: dict[str, int]
    late: dict[str, int]
    at_end: Cursor
    revisions_shown: int
    supporting_states: tuple[str, ...]


def judge(case: Case, prediction: Prediction, options: Options) -> Judgement:
    """Give each item its outcome."""
    is_first_report = options.get("detection") == FIRST_REPORT
    supporting = (UNVERIFIED, CORROBORATED) if is_first_report else (CORROBORATED,)
    entries_by_day = dict(prediction["days"])
    days: list[int] = []
    report_ids: list[str] = []
    priorities: list[float] = []
    confidences: list[float | None] = []
    rows = array("I")
    decisions: list[Made] = []
    revisions_shown = 0
    cursor = Cursor(case, case.last_day)
    for day in cursor.days():
        revisions_shown += cursor.count_today() if case.first_day <= day <= case.days else 0
        entries = entries_by_day.get(day, [])
        columns = item_columns(entries)
        if columns is None:
            decided = [Decision(entry) if isinstance(entry, str) else Decision(*entry) for entry in entries]
            decisions += [Made(day, cursor.row(one.report_id) or 0, one) for one in decided if not one.is_item()]
            reviews = [one for one in decided if one.action == REVIEW]
            numbers = ItemNumbers([one.confidence for one in reviews], [one.priority for one in reviews])
            columns = [one.report_id for one in reviews], numbers
        queued, numbers = columns
        has_priorities = any(numbers.priorities)
        priorities += [priority or 0.0 for priority in numbers.priorities] if has_priorities else [0.0] * len(queued)
        confidences += numbers.confidences
        days += [day] * len(queued)
        report_ids += queued
        if isinstance(entries, AdmittedItems) and entries.case() is case:
            rows += entries.rows
        elif queued:
            rows.extend(cursor.rows(queued))

    pick = picker(rows)
    events = picked({"": (), **{event_id: (event_id,) for event_id in case.events}}, pick(case.row_events))
    if case.several_events:
        events = tuple(map(case.several_events.get, report_ids, events))
    supports, outcomes = _support(case, days, events, pick(case.columns["evidence"]), options)
    in_time = _in_time(case, days, supports, options)
    scored = case.scored_events()
    found: set[str] = set()
    detected: dict[str, int] = {}
    late: dict[str, int] = {}
    for supported, place in first_places(supports):
        new = [event_id for event_id in supported if event_id not in found]
        if not new:
            continue
        found.update(new)
        outcomes[place] = OTHER_PERIOD
        for event_id in filter(scored.__contains__, new):
            if event_id in in_time[place]:
                detected[event_id] = days[place]
                outcomes[place] = DETECTION
            else:
                late[event_id] = days[place]
                if outcomes[place] != DETECTION:
                    outcomes[place] = TOO_LATE
    items = Items(days, report_ids, events, supports, outcomes, priorities, confidences, rows, in_time)
    return Judgement(
        items.between(case.first_day, case.days),
        [made for made in decisions if case.first_day <= made.day <= case.days],
        items,
        decisions,
        detected,
        late,
        cursor if case.last_day == case.days else Cursor(case).at_end(),
        revisions_shown,
        supporting,
    )


def _support(
    case: Case, days: Sequence[int], events: Sequence[tuple[str, ...]], states: Sequence[str], options: Options
) -> tuple[list[tuple[str, ...]], list[str]]:
    """The events that each item supports, and its outcome if it detects none."""
    is_first_report = options.get("detection") == FIRST_REPORT
    lead = longest_lead(options) if is_first_report else 0
    too_early = TOO_EARLY if is_first_report else BEFORE_READY
    earliest = {event_id: event.ready_day - lead for event_id, event in case.events.items()}
    unfit = {WITHDRAWN: WITHDRAWN} if is_first_report else dict.fromkeys((UNVERIFIED, WITHDRAWN), NOT_CORROBORATED)
    supports, outcomes = list(events), [DUPLICATE] * len(events)
    for place, (day, own, state) in enumerate(zip(days, events, states, strict=True)):
        if not own or state in unfit:
            supports[place], outcomes[place] = (), unfit[state] if own else NO_EVENT
        elif len(own) > 1 or day < earliest[own[0]]:
            ready = tuple([event_id for event_id in own if day >= earliest[event_id]])
            supports[place] = own if ready == own else ready
            outcomes[place] = DUPLICATE if ready else too_early
    return supports, outcomes


def longest_lead(options: Options) -> int:
    """The most days by which an item or a warning may come before its event is ready."""
    lead: int | None = options.get("max_lead")
    return MAX_DAYS if lead is None else lead


def is_late(delay: int, options: Options) -> bool:
    """Whether a detection or a review that comes this many days after the ready day counts as a miss."""
    limit: int | None = options.get("max_delay")
    return limit is not None and delay > limit


def _in_time(
    case: Case, days: Sequence[int], supports: Sequence[tuple[str, ...]], options: Options
) -> Sequence[tuple[str, ...]]:
    if options.get("max_delay") is None:
        return supports
    in_time = []
    for day, supported in zip(days, supports, strict=True):
        kept = [event_id for event_id in supported if not is_late(day - case.events[event_id].ready_day, options)]
        in_time.append(supported if len(kept) == len(supported) else tuple(kept))
    return in_time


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
    charge: int | None = options.get("max_delay")
    if charge is None:
        charge = max(options["miss_penalty"], case.last_day - case.events[event_id].ready_day)
    return charge


def retracted(case: Case, judgement: Judgement) -> list[str]:
    """The reports whose state could support an item when they were queued, and that are withdrawn on the last day."""
    items, states, available = judgement.items, case.columns["evidence"], judgement.at_end.available
    last_rows = case.last_rows if available == len(states) else find_last_rows(case.columns["report_id"][:available])[1]
    # Only the few IDs that are wanted are fetched from memory.
    report_ids = case.columns["report_id"]
    return [
        report_ids[row]
        for row in items.rows
        if states[last_rows[row]] == WITHDRAWN and states[row] in judgement.supporting_states
    ]
