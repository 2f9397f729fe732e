"""`--predictions`: decisions made elsewhere, put through the checks that a live policy meets."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchreg import Options, Sheet, Source, fold_name, is_missing
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._collector import collector_paused
from benchreg_biosurveillance._columns import picked
from benchreg_biosurveillance._prediction import BREACHES, Prediction, Register
from benchreg_biosurveillance._proposal import Decision
from benchreg_biosurveillance._reading.alert_cells import Alerts, as_in_the_data, read_field
from benchreg_biosurveillance._reading.alerts import alert_day, check_rival_days, read_alerts, rival_days
from benchreg_biosurveillance._reading.fields import without_point
from benchreg_biosurveillance._saving import (
    all_unguarded,
    is_saved_predictions as is_saved_predictions,
    write_predictions as write_predictions,
)
from benchreg_biosurveillance._scoring.follow_up import with_last_scored_day
from benchreg_biosurveillance._vocabulary import MAX_DAYS, REVIEW, code

_PROPOSAL_FIELDS = Decision._fields[1:]


@collector_paused()
def read_predictions(
    path: Path, cases: Iterable[Case], source: Source, options: Options
) -> list[tuple[Case, Prediction]]:
    """Each timeline with its decisions. Within a day, they keep the order of the table's rows."""
    cases = list(cases)
    is_complete = not source.faults
    stages = source.options.get("stages") or ()
    table = read_alerts(source, path, options, lambda name: any(name in case.last_row_of for case in cases))
    if table is None:
        return []
    sheet, is_raised = table
    rivals = rival_days(sheet)
    report_ids, days = all_unguarded(sheet["report_id"]), sheet.whole_numbers("day")
    if any(without_point(report_id) != report_id for report_id in report_ids if report_id[-2:] in (".0", ",0")):
        known = {report_id for case in cases for report_id in (*case.last_row_of, *case.left_out_until)}
        report_ids = [as_in_the_data(report_id, known) for report_id in report_ids]
    fields = {name: read_field(sheet, name, cases, source) for name in _PROPOSAL_FIELDS if name in sheet}
    if options.get("threshold") is not None:
        _apply_threshold(sheet, fields, is_raised, options["threshold"])
    rows: list[defaultdict[int, array[int]]] = [defaultdict(partial(array, "I")) for _ in cases]
    homeless: list[int] = []
    is_cut = bool(source.counts["timelines_outside_period"])
    for row, home in _homes(sheet, is_raised, report_ids, cases, is_complete and not is_cut):
        report_id, day = report_ids[row], days[row]
        case = None if home is None else cases[home]
        window = (source.options.get("days") or MAX_DAYS) if case is None else case.last_day
        if day is None or day > MAX_DAYS:
            day = alert_day(sheet, row, case)
        if rivals and day is not None and case is not None:
            check_rival_days(sheet, rivals, row, day, case.calendar)
        if not report_id:
            sheet.fault(row, code("blank_id"), "an alert has a blank report_id", "give each row its report's ID")
        elif day is None:
            continue
        elif not 1 <= day <= window:
            mend = "count days from 1" if day < 1 else "remove it, or widen the window with --set days=N"
            sheet.fault(row, code("alert_outside_window"), "an alert is outside the window", mend, report_id)
        elif home is None or case is None:
            homeless.append(row)
        elif day > case.days:
            source.count("alerts_after_period")
            if day >= case.left_out_until.get(report_id, 0):
                rows[home][day].append(row)
        elif day < case.left_out_until.get(report_id, 0):
            source.count("alerts_of_other_sources")
        else:
            rows[home][day].append(row)
    if homeless and not is_complete:
        _check_without_timeline(sheet, homeless)
    elif homeless and is_cut:
        source.count("alerts_of_other_timelines", len(homeless))
    alerts = Alerts(sheet, report_ids, fields, stages)
    return [(case, _admit(alerts, case, by_day, source)) for case, by_day in zip(cases, rows, strict=True)]


def _apply_threshold(sheet: Sheet, fields: dict[str, Sequence[Any]], is_raised: list[bool], threshold: float) -> None:
    actions = fields.get("action") or [""] * len(sheet)
    for row, confidence in enumerate(fields.get("confidence") or [""] * len(sheet)):
        if is_raised[row] and (not actions[row] or fold_name(actions[row]) == REVIEW):
            if confidence == "":
                cause = "an alert has no confidence to hold to the threshold"
                sheet.fault(row, code("missing_confidence"), cause, "give every alert a confidence from 0 to 1")
            elif isinstance(confidence, float) and 0 <= confidence < threshold:
                is_raised[row] = False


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


def _homes(
    sheet: Sheet, is_raised: list[bool], report_ids: list[str], cases: Sequence[Case], is_complete: bool
) -> Iterator[tuple[int, int | None]]:
    """Each alert's row and timeline. While some timelines have faults, a row that has none may be theirs."""
    by_name = {case.name: place for place, case in enumerate(cases)}
    is_single = len(cases) == 1 and is_complete
    by_report = defaultdict(list)
    if not is_single:
        for place, case in enumerate(cases):
            for report_id in {*case.last_row_of, *case.left_out_until}:
                by_report[report_id].append(place)
    for row, (name, report_id) in enumerate(zip(all_unguarded(sheet["timeline"]), report_ids, strict=True)):
        if not is_raised[row]:
            continue
        if is_single and not name:
            yield row, 0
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


def _admit(alerts: Alerts, case: Case, by_day: Mapping[int, Sequence[int]], source: Source) -> Prediction:
    register, sheet = Register(case, source.options), alerts.sheet
    for day in register.cursor.days():
        rows = by_day.get(day, ())
        numbers = alerts.item_numbers(rows)
        if numbers is not None and register.admit_items(day, picked(alerts.report_ids, rows), numbers):
            continue
        made = {}
        for row in rows:
            decision = alerts.decision(row, case, day)
            if decision is not None:
                made[row] = decision
        rows = list(made)
        for place, breach in register.admit(day, made.values()):
            sheet.fault(rows[place], str(breach.code), breach.cause, breach.mend, sheet["report_id"][rows[place]])
    return with_last_scored_day(case, register.prediction, source.options)
