"""A revision log: when each row became available, and in what order a report's rows come."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from attrs import evolve

from benchreg import INVALID_DATE, Column, DateProblem, Sheet, is_missing, whole_number
from benchreg_biosurveillance._calendar import Calendar
from benchreg_biosurveillance._columns import converted, is_long, picked
from benchreg_biosurveillance._reading.feed import Feed, feed_of, sort_rows
from benchreg_biosurveillance._reading.fields import field_columns, has_columns, read_fields
from benchreg_biosurveillance._reading.request import with_columns
from benchreg_biosurveillance._reading.settings import Settings
from benchreg_biosurveillance._vocabulary import code

TIMES = ("available_at", "published_at", "ingested_at")

BEFORE_START = (code("invalid_day"), "a report is dated before day 1", "give an earlier start")
_REPEATED = (code("repeated_revision"), "a report has one revision twice", "remove or renumber one of the rows")
_BACKWARDS = (
    code("availability_backwards"),
    "a report's revision is available before the revision that it follows",
    "correct the day or the revision",
)


def log_columns(settings: Settings) -> Sequence[Column]:
    """The columns of a log, with those that the options ask for."""
    return with_columns(field_columns(settings.request), ["revision", "available_day", *TIMES])


def read_log(sheet: Sheet, states: Mapping[str, str], settings: Settings) -> Feed | None:
    """Check a revision log and sort it. It may give the calendar its start."""
    calendar = settings.calendar
    is_dated = any(name in sheet for name in TIMES)
    if len(sheet) and not is_dated and "available_day" not in sheet:
        mend = "add available_day or available_at, or published_at and ingested_at"
        sheet.fault(None, "table_column_missing", "the reports table does not say when rows became available", mend)
        return None

    if not has_columns(sheet, settings.request):
        return None
    fields, faulty = read_fields(sheet, states, settings)
    columns: dict[str, Sequence[Any]] = dict(fields)
    if "revision" in sheet:
        columns["revision"] = _positive(sheet, "revision", "invalid_revision", faulty)
    if is_dated and not ("available_day" in sheet and "revision" in sheet):
        columns["moment"] = _moments(sheet, calendar, faulty)
    if is_dated and "available_day" not in sheet:
        columns["available_day"] = _days_of_moments(sheet, columns["moment"], calendar, faulty)
    else:
        columns["available_day"] = _positive(sheet, "available_day", "invalid_day", faulty)

    sound = [row for row in range(len(sheet)) if row not in faulty] if faulty else range(len(sheet))
    feed = sort_rows(columns, sound)
    if "revision" not in columns:
        feed = _numbered(sheet, feed)
    elif not _is_in_order(feed):
        _report_disorder(sheet, feed.columns, feed.log_rows)
    feed.columns.pop("moment", None)
    spoilt = {fields["report_id"][row] for row in faulty}
    return evolve(feed, log=sheet, spoilt={report_id for report_id in spoilt if report_id not in feed})


def _positive(sheet: Sheet, name: str, failure: str, faulty: set[int]) -> Sequence[Any]:
    cells = sheet[name]
    numbers = {cell: whole_number(cell) for cell in set(cells)}
    if wrong := {cell for cell, number in numbers.items() if number is None or number < 1}:
        report_ids = sheet["report_id"]
        mend = "count from 1" + ("; dates go in a column named available_at" if name == "available_day" else "")
        for row, cell in enumerate(cells):
            if cell in wrong:
                sheet.fault(row, code(failure), f"a report's {name} is not a positive integer", mend, report_ids[row])
                faulty.add(row)
    return picked(numbers, cells)


def _moments(sheet: Sheet, calendar: Calendar, faulty: set[int]) -> Sequence[Any]:
    """`available_at` where it is filled, and else the later of `published_at` and `ingested_at`."""
    parsed = {name: _column_of_moments(sheet[name], calendar) for name in TIMES if name in sheet}
    if isinstance(parsed.get("available_at"), array):
        return parsed["available_at"]
    if "available_at" not in parsed and all(isinstance(column, array) for column in parsed.values()):
        first, *later = parsed.values()
        return array("d", [a if a > b else b for a, b in zip(first, later[0], strict=True)]) if later else first
    moments = []
    for name, column in parsed.items():
        parsed[name] = [None if is_missing(cell) else moment for cell, moment in zip(sheet[name], column, strict=True)]
    for row, cells in enumerate(zip(*parsed.values(), strict=True)):
        counted = cells[:1] if "available_at" in parsed and cells[0] is not None else cells
        filled = [cell for cell in counted if cell is not None] or [INVALID_DATE]
        problem = next((cell for cell in filled if isinstance(cell, DateProblem)), None)
        if problem:
            sheet.fault(row, code(problem.code), f"in the reports table, {problem.cause}", problem.mend)
            faulty.add(row)
        moments.append(None if problem else max(filled))
    return moments


def _column_of_moments(cells: Sequence[str], calendar: Calendar) -> Sequence[Any]:
    """An array if every cell is a moment, and else a list with the problems among them."""
    if is_long(len(cells)):
        from benchreg_biosurveillance._long_columns import Unsuitable
        from benchreg_biosurveillance._reading.long_times import read_moments

        with suppress(Unsuitable):
            return read_moments(cells, calendar)
    moments: list[Any] = converted(cells, calendar.moments)
    return array("d", moments) if set(map(type, moments)) <= {float} else moments


def _days_of_moments(sheet: Sheet, moments: Sequence[Any], calendar: Calendar, faulty: set[int]) -> Sequence[int]:
    known = [moment for moment in moments if moment is not None] if faulty else moments
    if not known:
        return [0] * len(moments)
    if calendar.start is None:
        sheet.warn(None, *calendar.begin(min(known)))
    filled = [known[0] if moment is None else moment for moment in moments] if faulty else moments
    if is_long(len(filled)):
        from benchreg_biosurveillance._reading.long_times import days_of

        days = days_of(filled, calendar)
    else:
        days = converted(filled, calendar.days)
    if min(days) < 1:
        for row, day in enumerate(days):
            if day < 1 and moments[row] is not None:
                sheet.fault(row, *BEFORE_START, sheet["report_id"][row])
                faulty.add(row)
    return days


def _is_in_order(feed: Feed) -> bool:
    """Whether each report's revisions rise from row to row, and its times never fall."""
    if not _rises(feed.columns["revision"], feed.last_rows, strictly=True):
        return False
    return "moment" not in feed.columns or _rises(feed.columns["moment"], feed.last_rows)


def _rises(column: Sequence[Any], last_rows: Sequence[int], *, strictly: bool = False) -> bool:
    """Whether, in sorted rows, a column never falls within a report."""
    latest: list[Any] = [None] * len(column)
    for report, value in zip(last_rows, column, strict=True):
        before = latest[report]
        if before is not None and (value <= before if strictly else value < before):
            return False
        latest[report] = value
    return True


def _report_disorder(sheet: Sheet, columns: Mapping[str, Sequence[Any]], order: Sequence[int]) -> None:
    times = columns.get("moment") or columns["available_day"]
    histories = defaultdict(list)
    for report_id, revision, row, time in zip(columns["report_id"], columns["revision"], order, times, strict=True):
        histories[report_id].append((revision, row, time))
    faults = []
    for report_id, history in histories.items():
        (earlier, _, earlier_time), *later = sorted(history)
        for revision, row, time in later:
            if revision == earlier:
                faults.append((row, report_id, _REPEATED))
                continue
            if time < earlier_time:
                faults.append((row, report_id, _BACKWARDS))
            earlier, earlier_time = revision, time
    for row, report_id, fault in sorted(faults):
        sheet.fault(row, *fault, report_id)


def _numbered(sheet: Sheet, feed: Feed) -> Feed:
    """A feed that has no revision column, with one, and without the rows that repeat a time."""
    revisions = _revisions(sheet, feed.columns, feed.last_rows, feed.log_rows)
    feed.columns["revision"] = revisions
    if all(revisions):
        return feed
    kept = [place for place, revision in enumerate(revisions) if revision]
    return evolve(feed_of(feed.columns, kept), log_rows=picked(feed.log_rows, kept))


def _revisions(
    sheet: Sheet, columns: Mapping[str, Sequence[Any]], last_rows: Sequence[int], order: Sequence[int]
) -> Sequence[int]:
    """Number each report's sorted rows. A second row with one time gets 0, and is a fault unless it is a copy."""
    days, moments = columns["available_day"], columns.get("moment")
    revisions: list[int] = []
    previous = array("i", [-1]) * len(sheet)
    for place, report in enumerate(last_rows):
        before = previous[report]
        if before < 0 or days[before] != days[place] or (moments and moments[before] != moments[place]):
            revisions.append(1 if before < 0 else revisions[before] + 1)
            previous[report] = place
            continue
        revisions.append(0)
        report_id = columns["report_id"][place]
        if all(column[before] == column[place] for column in columns.values()):
            sheet.warn(order[place], "a row of the reports table is there twice, and counts once", "", report_id)
        else:
            cause = "a report has two different rows with one time, so their order is unknown"
            sheet.fault(order[place], code("conflicting_rows"), cause, "add a revision column", report_id)
    return tuple(revisions)
