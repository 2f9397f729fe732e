"""`--predictions`: decisions made elsewhere, put through the checks that a live policy meets."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchreg import Column, ContractBreach, Options, ShapeError, Sheet, Source, fold_name, parse_json, read_table
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._collector import collector_paused
from benchreg_biosurveillance._prediction import BREACHES, Prediction, Register
from benchreg_biosurveillance._proposal import SUPPORT_ALIASES, Decision, decide
from benchreg_biosurveillance._reading.fields import without_point
from benchreg_biosurveillance._saving import unguarded, write_predictions as write_predictions
from benchreg_biosurveillance._vocabulary import MAX_DAYS, REVIEW, code

_PROPOSAL_FIELDS = Decision._fields[1:]
_COLUMNS = (
    Column("report_id"),
    Column("day"),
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
    sheet = read_table(source, path, _COLUMNS)
    if sheet is None:
        return []
    report_ids, days = list(map(unguarded, sheet["report_id"])), sheet.whole_numbers("day")
    if any(without_point(report_id) != report_id for report_id in report_ids):
        known = {report_id for case in cases for report_id in case.event_of}
        report_ids = [_as_in_the_data(report_id, known) for report_id in report_ids]
    fields: dict[str, Sequence[Any]] = {name: sheet[name] for name in _PROPOSAL_FIELDS if name in sheet}
    for name in fields.keys() & {"confidence", "priority"}:
        fields[name] = sheet.convert(name, partial(_number, beside_commas="," in "".join(sheet[name])))
    rows: list[defaultdict[int, list[tuple[int, str | Decision]]]] = [defaultdict(list) for _ in cases]
    homeless: list[int] = []
    for row, home in enumerate(_homes(sheet, report_ids, cases, is_complete)):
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


def _homes(sheet: Sheet, report_ids: list[str], cases: Sequence[Case], is_complete: bool) -> Iterator[int | None]:
    """The place of each row's timeline. While some timelines have faults, a row that has none may be theirs."""
    by_name = {case.name: place for place, case in enumerate(cases)}
    is_single = len(cases) == 1 and is_complete
    by_report = defaultdict(list)
    if not is_single:
        for place, case in enumerate(cases):
            for report_id in case.event_of:
                by_report[report_id].append(place)
    for row, (name, report_id) in enumerate(zip(map(unguarded, sheet["timeline"]), report_ids, strict=True)):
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
        yield found[0] if len(found) == 1 else None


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
