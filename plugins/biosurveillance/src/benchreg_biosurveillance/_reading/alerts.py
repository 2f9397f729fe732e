"""The table of recorded alerts: which heading is which, which rows are alerts, and on which day."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from benchreg import (
    INVALID_DATE,
    Column,
    DateProblem,
    Options,
    Sheet,
    Source,
    UsageError,
    fold_name,
    parse_date,
    read_table,
    whole_number,
)
from benchreg_biosurveillance._calendar import Calendar
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._proposal import SUPPORT_ALIASES
from benchreg_biosurveillance._quiet_rows import MOST_FLAG_WORDS, SUPPRESSED, Suppression, alarm_flag
from benchreg_biosurveillance._reading.fields import rows_with
from benchreg_biosurveillance._reading.missing import blanked
from benchreg_biosurveillance._reading.reference import day_of_date
from benchreg_biosurveillance._reading.request import with_columns
from benchreg_biosurveillance._reading.zones import NO_ZONE, changes_day
from benchreg_biosurveillance._vocabulary import MAX_DAYS, ROUTING, SAVED_BY, SPANS, code

_OTHER_DAYS = ("alert_day", "alert_date", "alerted_at", "raised_at", "date", "datetime", "timestamp")
_ALARMS = ("alert", "alerted", "flag", "flagged", "is_alarm", "is_alert", "signal")
_STAGE_COLUMNS = {ROUTING: "owner", SPANS: "spans"}
_CHOOSE = "--set alert_columns={}=HEADING"
_COLUMNS = (
    Column("report_id"),
    Column("day", fallbacks=_OTHER_DAYS),
    Column("alarm", required=False, aliases=_ALARMS, option=_CHOOSE.format("alarm")),
    Column("timeline", required=False),
    Column("supporting_ids", required=False, aliases=SUPPORT_ALIASES, option=_CHOOSE.format("supporting_ids")),
    # A key is the policy's own word: tidying could turn two keys into one.
    Column("event_key", required=False, verbatim=True),
    *(Column(name, required=False) for name in ("action", "confidence", "priority", "evidence", SAVED_BY)),
)

_NO_ALARM_COLUMN = "if every row is an alert, say so with --set alert_columns=alarm="


def read_alerts(
    source: Source, path: Path, options: Options, is_id: Callable[[str], bool]
) -> tuple[Sheet, list[bool]] | None:
    """The table, and for each row whether it is an alert. A detector may write a row for everything that it saw."""
    stages = source.options.get("stages") or ()
    columns = with_columns(_COLUMNS, [_STAGE_COLUMNS[stage] for stage in stages])
    suppression, pairs = Suppression.split_off("alert_columns", options.get("alert_columns"))
    headings = _headings(pairs, columns)
    has_no_alarm = headings.get("alarm") == ""
    if has_no_alarm:
        del headings["alarm"]
        columns = tuple(column for column in columns if column.name != "alarm")
    if "day" not in headings:
        columns = with_columns(columns, _OTHER_DAYS)
    sheet = read_table(source, path, columns, mapping=headings, is_id=is_id, account=None, keep_others=True)
    if sheet is None:
        return None
    unused = list(_OTHER_DAYS)
    is_raised = [True] * len(sheet)
    has_alarm = "alarm" in sheet and ("alarm" in headings or not _describes_alerts(sheet))
    if has_alarm:
        is_raised = _flags(sheet)
    elif not has_no_alarm:
        unused.append("alarm")
    sheet, is_raised = suppression.apply(sheet, is_raised, source, "alerts")
    if not has_no_alarm:
        suppression.check(sheet, is_raised, has_alarm=has_alarm)
    sheet.account("alerts", unused=unused)
    source.account("alerts", left_out={"quiet row": is_raised.count(False)})
    return sheet, is_raised


def alert_day(sheet: Sheet, row: int, case: Case | None) -> int | None:
    """The day of an alert that has no day's number. Without its timeline, any day will do for the remaining checks."""
    cell, calendar = sheet["day"][row], Calendar(date_order="dmy") if case is None else case.calendar
    time = parse_date(cell, calendar.date_order)
    if time is INVALID_DATE:
        cause = "an alert's day is not a whole number or a date"
        sheet.fault(row, code("invalid_day"), cause, "count from 1, or write it as 2026-03-04", sheet["report_id"][row])
        return None
    if case is None:
        return 1
    if not calendar.is_zone_known and isinstance(time, datetime) and changes_day(time):
        sheet.fault(row, code(NO_ZONE.code), f"in the alerts table, {NO_ZONE.cause}", NO_ZONE.mend)
        return None
    return day_of_date(sheet, row, cell, calendar, "alerts")


def rival_days(sheet: Sheet) -> list[str]:
    """The further columns that could be the alerts' day."""
    return [name for name in _OTHER_DAYS if name in sheet and sheet.roles[name] != sheet.roles["day"]]


def check_rival_days(sheet: Sheet, rivals: Sequence[str], row: int, day: int, calendar: Calendar) -> None:
    """Refuse an alert to which one of those columns gives another day."""
    for name in rivals:
        other = whole_number(sheet[name][row])
        if other is None or other > MAX_DAYS:
            moment = calendar.moment(sheet[name][row])
            if isinstance(moment, DateProblem) or calendar.start is None:
                continue
            (other,) = calendar.days([moment])
        if other != day:
            cause = f"the alerts' columns {sheet.roles['day']} and {sheet.roles[name]} give different days"
            sheet.fault(row, "table_ambiguous", cause, f"choose one with {_CHOOSE.format('day')}")


def _headings(pairs: Sequence[str], columns: Sequence[Column]) -> dict[str, str]:
    names = {alias: column.name for column in columns for alias in (column.name, *column.aliases, *column.fallbacks)}
    headings = {}
    for pair in pairs:
        given, equals, heading = pair.partition("=")
        name = names.get(fold_name(given))
        if name is None or not (heading.strip() or (equals and name == "alarm")):
            known = ", ".join([*(column.name for column in columns), SUPPRESSED])
            raise UsageError(f"The option alert_columns takes pairs such as report_id=Article, for any of: {known}.")
        headings[name] = heading.strip()
    return headings


def _describes_alerts(sheet: Sheet) -> bool:
    """Whether a column such as `alert` holds each alert's title or ID, and so says nothing of which rows are alerts."""
    cells = set(sheet["alarm"])
    if fold_name(sheet.roles["alarm"]) == "alarm" or len(cells) <= MOST_FLAG_WORDS:
        return False
    return all(alarm_flag(cell) is None and any(map(str.isalpha, cell)) for cell in cells)


def _flags(sheet: Sheet) -> list[bool]:
    flags = sheet.convert("alarm", alarm_flag)
    if len(sheet) and not any(blanked(sheet, "alarm")) and "None" not in sheet["alarm"]:
        mend = f"write true or false in it or, {_NO_ALARM_COLUMN}"
        sheet.fault(None, code("invalid_flag"), "the alerts' alarm column is blank in every row", mend)
    for row in rows_with(flags, None):
        mend = f"use true or false or, {_NO_ALARM_COLUMN}"
        sheet.fault(row, code("invalid_flag"), "an alert's alarm is not true or false", mend)
    return list(map(bool, flags))
