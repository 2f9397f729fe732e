"""The hidden reference: the events, and the links from reports to them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import inf

from attrs import frozen

from benchreg import Column, shown_id, whole_number
from benchreg_biosurveillance._reading.calendar import Calendar
from benchreg_biosurveillance._reading.dates import DateProblem
from benchreg_biosurveillance._reading.feed import Feed
from benchreg_biosurveillance._reading.fields import read_ids, rows_with, without_point
from benchreg_biosurveillance._reading.missing import blanked, labels
from benchreg_biosurveillance._reading.rows import Rows
from benchreg_biosurveillance._reading.settings import Settings
from benchreg_biosurveillance._records import Event
from benchreg_biosurveillance._vocabulary import FAR_DAYS, MAX_DAYS, code

_LABELS = ("location", "severity", "owner", "time_window", "inclusion_rule")
EVENT_COLUMNS = (
    Column("event_id"),
    Column("ready_day", required=False),
    Column("ready_at", required=False),
    Column("deadline", required=False, aliases=("deadline_day", "deadline_at")),
    *(Column(name, required=False) for name in _LABELS),
)
LINK_COLUMNS = (
    Column("report_id"),
    Column("event_id"),
    Column("episode_id", required=False),
    Column("adjudication", required=False),
)

# A larger number in a column of days or dates is a date without its dashes, or a spreadsheet's serial number.
_LAST_DEADLINE = 40_000


@frozen
class Links:
    """The links, as `Case` holds them."""

    event_of: dict[str, str]
    row_events: Sequence[str]
    episode_of: dict[str, str]
    adjudication_of: dict[str, str]


def first_ready_moment(sheet: Rows, calendar: Calendar) -> float:
    """The earliest `ready_at` that can be read, or infinity."""
    moments = [] if "ready_day" in sheet else sheet.convert("ready_at", calendar.moment)
    return min((moment for moment in moments if isinstance(moment, float)), default=inf)


def read_events(sheet: Rows, settings: Settings) -> dict[str, Event]:
    """The events by ID, in the window of the settings, or of any length that is allowed.

    After a fault an event is kept, if need be with a day of 0, so that links to it raise no more faults.
    """
    days, calendar = settings.days, settings.calendar
    has_days = "ready_day" in sheet
    is_readable = has_days or "ready_at" in sheet
    if len(sheet) and not is_readable:
        cause = "the events table does not say when events are ready"
        sheet.fault(None, "table_column_missing", cause, "add ready_day or ready_at")
    ready_days, ready_dates = sheet.whole_numbers("ready_day"), sheet["ready_at"]
    deadlines = blanked(sheet, "deadline")
    described = {name: labels(sheet, name, settings.na) for name in _LABELS}
    events: dict[str, Event] = {}
    for row, event_id in enumerate(read_ids(sheet["event_id"])):
        ready = ready_days[row]
        if has_days and (ready is None or ready < 1):
            cause = "an event's ready_day is not a positive integer"
            sheet.fault(row, code("invalid_day"), cause, "count from 1; dates go in a column named ready_at", event_id)
            ready = None
        elif is_readable and not has_days:
            ready = _day_of_date(sheet, row, ready_dates[row], calendar)
        if ready is not None and not 1 <= ready <= (days or MAX_DAYS):
            mend = "correct it, or widen the window with days or start, in the manifest or with --set"
            sheet.fault(row, code("ready_outside_window"), "an event is ready outside the window", mend, event_id)
            ready = None

        deadline = whole_number(deadlines[row])
        if deadlines[row] and (deadline is None or deadline > _LAST_DEADLINE):
            deadline = _day_of_date(sheet, row, deadlines[row], calendar)
        if deadline is not None and ready is not None and deadline < ready:
            mend = "give the last day itself, not a number of days"
            sheet.fault(row, code("invalid_deadline"), "an event's deadline is before its ready day", mend, event_id)
        elif deadline is not None and ready is not None and deadline - ready > FAR_DAYS:
            sheet.warn(
                row, f"an event's deadline is over {FAR_DAYS} days after its ready day", "check its year", event_id
            )

        if not event_id:
            sheet.fault(row, code("blank_id"), "an event has a blank event_id", "give each event an ID")
        elif event_id in events:
            sheet.fault(row, code("repeated_event"), "an event has two rows", "keep one", event_id)
        else:
            own_labels = {name: column[row] for name, column in described.items()}
            events[event_id] = Event(event_id, ready or 0, deadline_day=deadline, **own_labels)
    return events


def _day_of_date(sheet: Rows, row: int, text: str, calendar: Calendar) -> int | None:
    moment = calendar.moment(text)
    if isinstance(moment, DateProblem):
        sheet.fault(row, moment.code, f"in the events table, {moment.cause}", moment.mend)
    elif calendar.start is None:
        mend = "give start, the date of day 1, in the manifest or with --set"
        sheet.fault(row, code("missing_start"), "an event has a date, but the reports have only days", mend)
    else:
        return calendar.days([moment])[0]
    return None


def read_links(sheet: Rows, feed: Feed | None, event_ids: Collection[str] | None, na: str | None) -> Links:
    """The links, which must cover exactly the reports. A table that could not be read is None, and checks nothing."""
    linked, targets = read_ids(sheet["report_id"]), labels(sheet, "event_id", na, event_ids or ())
    if event_ids is not None:
        targets = _known_events(sheet, targets, event_ids)
    event_of = dict(zip(linked, targets, strict=True))
    for row in rows_with(linked, ""):
        sheet.fault(row, code("blank_id"), "a link has a blank report_id", "give each row its report's ID")
    if len(event_of) < len(linked):
        seen = {""}
        for row, report_id in enumerate(linked):
            if report_id and report_id in seen:
                sheet.fault(row, code("repeated_link"), "a report has two links", "keep one", report_id)
            seen.add(report_id)
    row_events: Sequence[str] = ()
    if feed is not None:
        numbers = list(map(feed.number_of.get, linked))
        if None in numbers or len(event_of) != len(feed.number_of):
            _report_unpaired(sheet, linked, feed)
        row_events = _row_events(feed, numbers, targets)
    return Links(
        event_of, row_events, _filled(sheet, linked, "episode_id", na), _filled(sheet, linked, "adjudication", na)
    )


def _row_events(feed: Feed, numbers: Sequence[int | None], targets: Sequence[str]) -> Sequence[str]:
    by_number = [""] * len(feed.number_of if feed.log is None else feed.log)
    for number, event_id in zip(numbers, targets, strict=True):
        if number is not None:
            by_number[number] = event_id
    return tuple(map(by_number.__getitem__, feed.row_reports))


def _report_unpaired(sheet: Rows, linked: Sequence[str], feed: Feed) -> None:
    with_link = set(linked)
    for report_id, first_row in feed.number_of.items():
        if report_id and report_id not in with_link:
            table, row = (sheet, None) if feed.log is None else (feed.log, first_row)
            mend = "add a row for it to the links table, with an empty event_id if it has no event"
            table.fault(row, code("missing_link"), "a report has no link", mend, shown_id(report_id))
    for link_row, report_id in enumerate(linked):
        if report_id and report_id not in feed.number_of:
            cause, mend = "a link names a report that is not there", "remove it, or correct its report_id"
            sheet.fault(link_row, code("link_to_unknown_report"), cause, mend, report_id)


def _known_events(sheet: Rows, targets: list[str], event_ids: Collection[str]) -> list[str]:
    unknown = set(targets).difference(event_ids, [""])
    if not unknown:
        return targets
    renamed = {name: without_point(name) for name in unknown if without_point(name) in event_ids}
    for row, event_id in enumerate(targets):
        if event_id in unknown and event_id not in renamed:
            mend = "add it to the events table, or leave event_id empty for no event"
            sheet.fault(row, code("unknown_event"), "a link names an event that is not there", mend, event_id)
    return [renamed.get(event_id, event_id) for event_id in targets]


def _filled(sheet: Rows, linked: Sequence[str], name: str, na: str | None) -> dict[str, str]:
    if name not in sheet:
        return {}
    return {report_id: cell for report_id, cell in zip(linked, read_ids(labels(sheet, name, na)), strict=True) if cell}
