"""`--predictions`: decisions made elsewhere, put through the checks that a live policy meets."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchreg import (
    Column,
    ContractBreach,
    Options,
    ShapeError,
    Sheet,
    Source,
    fold_name,
    is_missing,
    parse_json,
    read_table,
    shown_id,
)
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._collector import collector_paused
from benchreg_biosurveillance._prediction import BREACHES, Prediction, Register
from benchreg_biosurveillance._proposal import SUPPORT_ALIASES, Decision, decide
from benchreg_biosurveillance._reading.fields import flag, rows_with, without_point
from benchreg_biosurveillance._reading.missing import blanked, labels
from benchreg_biosurveillance._saving import unguarded, write_predictions as write_predictions
from benchreg_biosurveillance._vocabulary import MAX_DAYS, REVIEW, code

_PROPOSAL_FIELDS = Decision._fields[1:]
_COLUMNS = (
    Column("report_id"),
    Column("day"),
    Column("alarm", required=False, aliases=("alert", "alerted", "flag", "flagged", "is_alarm", "is_alert", "signal")),
    Column("timeline", required=False),
    Column("supporting_ids", required=False, aliases=SUPPORT_ALIASES),
    # A key is the policy's own word: tidying could turn two keys into one.
    Column("event_key", required=False, verbatim=True),
    *(Column(name, required=False) for name in ("action", "confidence", "priority", "evidence")),
)


@collector_paused()
def read_predictions(
    path: Path, cases: Iterable[Case], source: Source, options: Options
) -> list[tuple[Case, Prediction]]:
    """Each timeline with its decisions. Within a day, they keep the order of the table's rows."""
    cases = list(cases)
    is_complete = not source.faults
    sheet = read_table(source, path, _COLUMNS, is_id=lambda name: any(name in case.event_of for case in cases))
    if sheet is None:
        return []
    if sheet.unread:
        names = ", ".join(
            shown_id(heading.replace(" ", "_") if len(heading) < 25 else heading) or "…"
            for heading in sheet.unread[:10]
        )
        sheet.warn(None, f"these columns of the alerts are not read: {names}", "rename any that should be")
    is_raised = _raised(sheet)
    report_ids, days = list(map(unguarded, sheet["report_id"])), sheet.whole_numbers("day")
    if any(without_point(report_id) != report_id for report_id in report_ids):
        known = {report_id for case in cases for report_id in case.event_of}
        report_ids = [_as_in_the_data(report_id, known) for report_id in report_ids]
    fields = {name: _field(sheet, name, cases, source) for name in _PROPOSAL_FIELDS if name in sheet}
    rows: list[defaultdict[int, list[tuple[int, str | Decision]]]] = [defaultdict(list) for _ in cases]
    homeless: list[int] = []
    for row, home in _homes(sheet, is_raised, report_ids, cases, is_complete):
        report_id, day = report_ids[row], days[row]
        window = (source.options.get("days") or MAX_DAYS) if home is None else cases[home].days
        if not report_id:
            sheet.fault(row, code("blank_id"), "an alert has a blank report_id", "give each row its report's ID")
        elif day is None:
            sheet.fault(row, code("invalid_day"), "an alert's day is not a whole number", "count from 1", report_id)
        elif not 1 <= day <= window:
            mend = "count days from 1" if day < 1 else "remove it, or widen the window with --set days=N"
            sheet.fault(row, code("alert_outside_window"), "an alert is outside the window", mend, report_id)
        elif home is None:
            homeless.append(row)
        else:
            cells = {name: column[row] for name, column in fields.items() if column[row] != ""}
            entry = _decision(sheet, row, report_id, cells, cases[home]) if cells else report_id
            if entry is not None:
                rows[home][day].append((row, entry))
    if homeless and not is_complete:
        _check_without_timeline(sheet, homeless)
    return [(case, _admit(sheet, case, by_day, source)) for case, by_day in zip(cases, rows, strict=True)]


def _raised(sheet: Sheet) -> list[bool]:
    """Which rows are alerts. A detector that writes a row for everything that it saw flags the ones that it raised."""
    flags = sheet.convert("alarm", flag)
    if not any(blanked(sheet, "alarm")) or not set(flags) - {None}:
        if "alarm" in sheet and len(sheet):
            sheet.warn(None, "the alerts' alarm column holds no true or false, so every row counts as an alert")
        return [True] * len(sheet)
    for row in rows_with(flags, None):
        sheet.fault(
            row,
            code("invalid_flag"),
            "an alert's alarm is not true or false",
            "use true or false, or rename the column",
        )
    if False in flags:
        sheet.warn(None, f"rows whose alarm is false or blank are no alerts, and were left out: {flags.count(False):,}")
    return list(map(bool, flags))


def _field(sheet: Sheet, name: str, cases: Sequence[Case], source: Source) -> Sequence[Any]:
    if name in ("event_key", "supporting_ids"):
        words = set(filter(is_missing, sheet[name])) if name == "supporting_ids" else set()
        real = {word for word in words if any(word in case.event_of for case in cases)}
        return labels(sheet, name, source.options.get("na"), real)
    cells = blanked(sheet, name)
    if name not in ("confidence", "priority"):
        return cells
    beside_commas = "," in "".join(cells)
    numbers = {cell: _number(cell, beside_commas) for cell in set(cells)}
    return list(map(numbers.__getitem__, cells))


def _check_without_timeline(sheet: Sheet, rows: Sequence[int]) -> None:
    """What can be said of alerts whose timeline has faults."""
    report_ids, timelines, actions = sheet["report_id"], sheet["timeline"], sheet.convert("action", fold_name)
    queued = set()
    for row in rows:
        if actions[row] in ("", REVIEW):
            if (timelines[row], report_ids[row]) in queued:
                sheet.fault(row, code("repeated_alert"), *BREACHES["repeated_alert"], report_ids[row])
            queued.add((timelines[row], report_ids[row]))
    sheet.warn(None, "alerts were not checked against reports that have faults", "fix those, and validate again")


def _as_in_the_data(report_id: str, known: Container[str]) -> str:
    """An ID that was saved as 7.0 means the report 7, unless a report has that very ID."""
    return report_id if report_id in known else without_point(report_id)


def _homes(
    sheet: Sheet, is_raised: list[bool], report_ids: list[str], cases: Sequence[Case], is_complete: bool
) -> Iterator[tuple[int, int | None]]:
    """Each alert's row and timeline. While some timelines have faults, a row that has none may be theirs."""
    by_name = {case.name: place for place, case in enumerate(cases)}
    is_single = len(cases) == 1 and is_complete
    by_report = defaultdict(list)
    if not is_single:
        for place, case in enumerate(cases):
            for report_id in case.event_of:
                by_report[report_id].append(place)
    for row, (name, report_id) in enumerate(zip(map(unguarded, sheet["timeline"]), report_ids, strict=True)):
        if not is_raised[row]:
            continue
        if name not in by_name and is_missing(name):
            name = ""
        if name:
            found = [by_name[name]] if name in by_name else []
        else:
            found = [0] if is_single else by_report.get(report_id, [])
        if len(found) > 1:
            cause = "an alert's report ID is in several timelines"
            sheet.fault(row, code("ambiguous_alert"), cause, "add a timeline column", report_id)
        elif not found and is_complete and name:
            cause, mend = "an alert names a timeline that is not replayed", "use the names in the manifest"
            sheet.fault(row, code("unknown_timeline"), cause, mend, name)
        elif not found and is_complete and report_id:
            cause, mend = "an alert's report is in no timeline", "cite IDs exactly as the reports table has them"
            sheet.fault(row, code("unknown_report"), cause, mend, report_id)
        yield row, found[0] if len(found) == 1 else None


def _decision(sheet: Sheet, row: int, report_id: str, cells: dict[str, Any], case: Case) -> str | Decision | None:
    proposal: dict[str, Any] = {"report_id": report_id}
    for name, cell in cells.items():
        if name in ("action", "evidence"):
            proposal[name] = fold_name(cell)
        elif name == "supporting_ids":
            proposal[name] = _id_list(unguarded(cell), case)
        elif name == "event_key":
            proposal[name] = unguarded(cell.strip())
        else:
            proposal[name] = cell
    try:
        return decide(proposal)
    except ContractBreach as breach:
        fault = str(breach.code), breach.cause, breach.mend
    sheet.fault(row, *fault, report_id)
    return None


def _id_list(cell: str, case: Case) -> Any:
    """One ID, a list as JSON or Python writes it, or IDs with semicolons, bars, commas or spaces between them."""
    # A comma may stand between two IDs here, so 7,0 is not taken for 7.
    one = cell if "," in cell else _as_in_the_data(cell, case.event_of)
    if one in case.event_of:
        return [one]
    if cell.startswith("["):
        try:
            listed = parse_json(cell)
            return [str(item) if type(item) is int else item for item in listed]
        except ShapeError:
            return [item.strip(" '\"") for item in cell.strip("[]").split(",")]
    separator = next((mark for mark in ";|," if mark in cell), None)
    return [item.strip() for item in cell.split(separator) if item.strip()]


def _number(cell: str, beside_commas: bool) -> float | str:
    """A number with a decimal point or comma, or a percentage. Anything else stays text.

    That includes 1,500, and 1.500 in a column that has commas: either may be one and a half, or fifteen hundred.
    """
    if beside_commas and re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell):
        return cell
    try:
        number = float(cell.replace(",", ".").replace("\u2212", "-").removesuffix("%"))
    except ValueError:
        return cell
    return number / 100 if cell.endswith("%") else number


def _admit(sheet: Sheet, case: Case, by_day: dict[int, list[tuple[int, str | Decision]]], source: Source) -> Prediction:
    register = Register(case, source.options)
    for day in register.cursor.days():
        entries = [entry for _, entry in by_day.get(day, ())]
        if not register.admit_items(day, entries):
            for place, breach in register.admit(day, entries):
                row = by_day[day][place][0]
                sheet.fault(row, str(breach.code), breach.cause, breach.mend, sheet["report_id"][row])
    return register.prediction
