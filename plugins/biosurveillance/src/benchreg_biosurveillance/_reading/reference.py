"""The hidden reference: the events, and the links from reports to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from math import inf

from attrs import frozen

from benchreg import Column, DateProblem, Sheet, shown_id, whole_number
from benchreg_biosurveillance._calendar import Calendar
from benchreg_biosurveillance._columns import first_places
from benchreg_biosurveillance._last_rows import LastRowOf, spread
from benchreg_biosurveillance._reading.decisions import DECISION, REASON
from benchreg_biosurveillance._reading.feed import Feed
from benchreg_biosurveillance._reading.fields import read_ids, rows_with, without_point
from benchreg_biosurveillance._reading.missing import blanked, labels
from benchreg_biosurveillance._reading.request import Request, with_columns
from benchreg_biosurveillance._reading.settings import Settings
from benchreg_biosurveillance._records import Event
from benchreg_biosurveillance._vocabulary import FAR_DAYS, MAX_DAYS, code

_LABELS = ("location", "severity", "owner", "time_window", "inclusion_rule")
_MANIFEST = "reference.event_columns in a replay.toml"
_EVENT_COLUMNS = (
    Column("event_id"),
    Column("ready_day", required=False),
    Column("ready_at", required=False),
    Column("deadline", required=False, aliases=("deadline_day", "deadline_at"), option=_MANIFEST),
    *(Column(name, required=False) for name in _LABELS),
)
LINK_COLUMNS = (
    Column("report_id"),
    Column("event_id"),
    Column("episode_id", required=False, fallbacks=("episode",)),
    Column("adjudication", required=False),
    Column(DECISION, required=False),
    Column(REASON, required=False),
)

# A larger number in a column of days or dates is a date without its dashes, or a spreadsheet's serial number.
_LAST_DEADLINE = 40_000
_SEVERAL = 2


@frozen
class Links:
    """The links, as `Case` holds them, and the events that have any."""

    linked_events: set[str]
    row_events: Sequence[str]
    episode_of: dict[str, str]
    adjudication_of: dict[str, str]
    several_events: dict[str, tuple[str, ...]]


def event_columns(request: Request) -> Sequence[Column]:
    """The columns of the events table, with those that the options ask for."""
    milestones = [f"{name}{ending}" for name in request.milestones for ending in ("_at", "_day")]
    return with_columns(_EVENT_COLUMNS, [*milestones, *request.event_labels, *request.event_attributes])


def dated_columns(sheet: Sheet, request: Request) -> list[list[str]]:
    """The columns of the events whose dates are cut into days."""
    names = [f"{name}_at" for name in ("ready", *request.milestones) if f"{name}_day" not in sheet]
    return [sheet[name] for name in (*names, "deadline") if name in sheet]


def first_ready_moment(sheet: Sheet, calendar: Calendar) -> float:
    """The earliest `ready_at` that can be read, or infinity."""
    moments = [] if "ready_day" in sheet else sheet.convert("ready_at", calendar.moment)
    return min((moment for moment in moments if isinstance(moment, float)), default=inf)


def read_events(sheet: Sheet, settings: Settings) -> dict[str, Event]:
    """The events by ID, in the window of the settings, or of any length that is allowed.

    After a fault an event is kept, if need be with a day of 0, so that links to it raise no more faults.
    """
    days, calendar = settings.days, settings.calendar
    has_days = "ready_day" in sheet
    is_readable = has_days or "ready_at" in sheet
    if len(sheet) and not is_readable:
        cause = "the events table does not say when events are ready"
        sheet.fault(None, "table_column_missing", cause, "add ready_day or ready_at")
    ready_days = sheet.whole_numbers("ready_day") if has_days else [None] * len(sheet)
    ready_dates = sheet["ready_at"]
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
            ready = day_of_date(sheet, row, ready_dates[row], calendar)
        if (
            ready is not None
            and not 1 <= ready <= (days or MAX_DAYS)
            and not (settings.has_period and ready <= MAX_DAYS)
        ):
            mend = "correct it, widen the window with days or start, or score a period with --set from=DAY or to=DAY"
            sheet.fault(row, code("ready_outside_window"), "an event is ready outside the window", mend, event_id)
            ready = None

        deadline = whole_number(deadlines[row])
        if deadlines[row] and (deadline is None or deadline > _LAST_DEADLINE):
            deadline = day_of_date(sheet, row, deadlines[row], calendar)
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


def read_milestone(sheet: Sheet, name: str, calendar: Calendar) -> dict[str, int]:
    """The day of a milestone, for the events that have it. It may lie outside the window, and so be under 1."""
    has_days = f"{name}_day" in sheet
    if len(sheet) and not has_days and f"{name}_at" not in sheet:
        cause = f"the events table has no column for {name}_at or {name}_day"
        sheet.fault(None, "table_column_missing", cause, "add one, or correct the option milestones")
    days = {}
    cells = blanked(sheet, f"{name}_day" if has_days else f"{name}_at")
    for row, (event_id, cell) in enumerate(zip(read_ids(sheet["event_id"]), cells, strict=True)):
        day = whole_number(cell) if has_days else day_of_date(sheet, row, cell, calendar) if cell else None
        if (cell and has_days and day is None) or abs(day or 0) > MAX_DAYS:
            cause = f"an event's {name} is not a day within a hundred years of the start"
            sheet.fault(row, code("invalid_day"), cause, f"correct it; dates go in a column named {name}_at", event_id)
        elif day is not None:
            days[event_id] = day
    return days


def read_attributes(sheet: Sheet, settings: Settings) -> dict[str, dict[str, str]]:
    """Each event's cell in those of the request's `event_attributes` that the table has."""
    event_ids = read_ids(sheet["event_id"])
    names = [name for name in settings.request.event_attributes if name in sheet]
    return {name: dict(zip(event_ids, labels(sheet, name, settings.na), strict=True)) for name in names}


def day_of_date(sheet: Sheet, row: int, text: str, calendar: Calendar, table: str = "events") -> int | None:
    """The day of a date in a row, or None after a fault."""
    moment = calendar.moment(text)
    if isinstance(moment, DateProblem):
        sheet.fault(row, code(moment.code), f"in the {table} table, {moment.cause}", moment.mend)
    elif calendar.start is None:
        mend = "give start, the date of day 1, in the manifest or with --set"
        sheet.fault(row, code("missing_start"), f"the {table} have dates, but the reports have only days", mend)
    else:
        return calendar.days([moment])[0]
    return None


def read_links(sheet: Sheet, feed: Feed | None, event_ids: Collection[str] | None, settings: Settings) -> Links:
    """The links, held to the reports and the events. A table that could not be read is None, and checks nothing."""
    na = settings.na
    linked, targets = read_ids(sheet["report_id"]), labels(sheet, "event_id", na, event_ids or ())
    linked_events = set(targets)
    if event_ids is not None and (unknown := linked_events.difference(event_ids, [""])):
        targets = _known_events(sheet, targets, unknown, event_ids)
        linked_events = set(targets)
    for row in rows_with(linked, ""):
        sheet.fault(row, code("blank_id"), "a link has a blank report_id", "give each row its report's ID")

    # Each link goes to its report's last row, or to one more row if there is no such report.
    last_row_of, last_rows = (LastRowOf((), ()), ()) if feed is None else (feed.last_row_of, feed.last_rows)
    rows = last_row_of.look_up(linked)
    links_at = bytearray(len(last_rows) + 1)
    for row in rows:
        links_at[row] = _SEVERAL if links_at[row] else 1
    paired = len(last_rows) - links_at.count(0, 0, -1)
    several: dict[str, tuple[str, ...]] = {}
    if paired < len(linked):
        repeats = [place for place, row in enumerate(rows) if links_at[row] == _SEVERAL]
        several = _several_events(sheet, linked, targets, repeats)
        targets = list(targets)
        for place in repeats:
            targets[place] = several.get(linked[place], [targets[place]])[0]
    if feed is not None and paired < len(feed) and not settings.links_are_partial:
        _report_unlinked(sheet, set(linked), feed)
    if feed is not None and links_at[-1]:
        _report_unknown(sheet, linked, feed)
    episodes, adjudications = (_filled(sheet, linked, name, na) for name in ("episode_id", "adjudication"))
    return Links(linked_events, spread(targets, rows, last_rows), episodes, adjudications, several)


def _several_events(
    sheet: Sheet, linked: Sequence[str], targets: Sequence[str], repeats: Sequence[int]
) -> dict[str, tuple[str, ...]]:
    """The events of each report that has more than one row among the rows `repeats`."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    for row in repeats:
        report_id, event_id = linked[row], targets[row]
        events = found[report_id]
        if events and (event_id in events or not event_id or not events[0]):
            cause = "a report has one link twice, or has both an event and none"
            sheet.fault(row, code("repeated_link"), cause, "keep one row for each of its events", report_id)
        elif report_id:
            events.append(event_id)
    return {report_id: tuple(sorted(events)) for report_id, events in found.items() if len(events) > 1}


def _report_unlinked(sheet: Sheet, linked: set[str], feed: Feed) -> None:
    mend = "add a row for it to the links table or, if all such reports have no event, use --set unlinked=no_event"
    report_ids = sorted({*feed.last_row_of, *feed.spoilt}) if feed.log is None else read_ids(feed.log["report_id"])
    for report_id, first_row in first_places(report_ids):
        if report_id and report_id not in linked:
            table, row = (sheet, None) if feed.log is None else (feed.log, first_row)
            table.fault(row, code("missing_link"), "a report has no link", mend, shown_id(report_id))


def _report_unknown(sheet: Sheet, linked: Sequence[str], feed: Feed) -> None:
    for row, report_id in enumerate(linked):
        if report_id and report_id not in feed:
            cause, mend = "a link names a report that is not there", "remove it, or correct its report_id"
            sheet.fault(row, code("link_to_unknown_report"), cause, mend, report_id)


def _known_events(sheet: Sheet, targets: list[str], unknown: set[str], event_ids: Collection[str]) -> list[str]:
    renamed = {name: without_point(name) for name in unknown if without_point(name) in event_ids}
    for row, event_id in enumerate(targets):
        if event_id in unknown and event_id not in renamed:
            mend = "add it to the events table; give a row to each event of a report, and an empty event_id for none"
            sheet.fault(row, code("unknown_event"), "a link names an event that is not there", mend, event_id)
    return [renamed.get(event_id, event_id) for event_id in targets]


def _filled(sheet: Sheet, linked: Sequence[str], name: str, na: str | None) -> dict[str, str]:
    if name not in sheet:
        return {}
    filled: dict[str, str] = {}
    for row, (report_id, cell) in enumerate(zip(linked, read_ids(labels(sheet, name, na)), strict=True)):
        if cell and filled.setdefault(report_id, cell) != cell:
            if name == "episode_id":
                sheet.fault(row, code("repeated_link"), "a report has two episodes", "keep one", report_id)
            # A note enters only the digest, which must not depend on the order of the rows.
            filled[report_id] = min(filled[report_id], cell)
    return filled
