"""`propose_links`: from the reports and the events to a links table that awaits a person's decisions."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from benchreg import (
    TABLE_SUFFIXES,
    Column,
    Refusal,
    Source,
    UsageError,
    as_path,
    check_output,
    fold_name,
    format_count,
    guard_formulas,
    read_table,
    write_file,
)
from benchreg_biosurveillance._case import Case, own_column
from benchreg_biosurveillance._reading.assembly import assemble
from benchreg_biosurveillance._reading.decisions import DECISION, REASON
from benchreg_biosurveillance._reading.manifest import MANIFEST_NAME
from benchreg_biosurveillance._reading.request import Request
from benchreg_biosurveillance._reading.settings import resolve_settings
from benchreg_biosurveillance._reading.timelines import on_disk
from benchreg_biosurveillance._suggestions.matching import EventIndex, Subject, subjects
from benchreg_biosurveillance._table_files import table_bytes
from benchreg_biosurveillance._vocabulary import MAX_DAYS, code

COLUMNS = (
    *("report_id", "event_id", DECISION, REASON),
    *("report_date", "report_source", "report_place", "report_disease"),
    *("event_date", "event_place", "event_disease", "report_text"),
)
_PLACES = ("location", "place", "city", "town", "district", "county", "province", "country", "region")
_DISEASES = ("disease", "pathogen", "syndrome", "hazard")
_SETTINGS = ("date_order", "na", "start", "timezone")
_NONE_FITS = "no event fits"
_EXCERPT = 300

log = logging.getLogger("benchreg")


def propose_links(
    data: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    before: int = 30,
    after: int = 30,
    most: int = 20,
    place: Sequence[str] = (),
    disease: Sequence[str] = (),
    timeline: str | None = None,
    options: dict[str, Any] | None = None,
) -> list[dict[str, str]]:
    """Suggest which events each report is about, by disease, place and time. Any links that `data` has are not read.

    Args:
        data: A folder, a workbook or a replay.toml with the reports and the events, as for `event-review`.
        out: A file to write the rows to. Once each has a decision, accept or reject, it serves as the links table.
        before: The most days by which a report may come before its event is ready.
        after: The most days by which it may come afterwards.
        most: The maximum number of events to suggest for one report.
        place: The headings, in either table, that hold places. By default, the usual ones such as country.
        disease: The same for diseases.
        timeline: The name of the timeline, where a manifest has several.
        options: How to read the tables: any of `date_order`, `na`, `start` and `timezone`.

    Returns:
        A row for each suggestion, with a blank `decision`. A report that fits no event has one with no `event_id`.
    """
    for name, number, least in (("before", before, 0), ("after", after, 0), ("most", most, 1)):
        if type(number) is not int or not least <= number <= MAX_DAYS:
            raise UsageError(f"--{name} takes a whole number from {least} to {MAX_DAYS:,}.")
    for name in options or ():
        if name not in _SETTINGS:
            raise UsageError(f"propose-links has no option {name!r}. It has: {', '.join(_SETTINGS)}.")
    path = as_path(data, "--data")
    source = Source(path, options=dict(options or {}))
    named_places, named_diseases = _headings(place), _headings(disease)
    places, diseases = named_places or _PLACES, named_diseases or _DISEASES
    case = _read(source, path, timeline, [*places, *diseases])
    for name in (*named_places, *named_diseases):
        if name not in case.event_attributes and not {name, own_column(name)} & case.columns.keys():
            raise UsageError(f"Neither the reports nor the events have a column {name!r}.")
    target = None if out is None else _target(out, path, source)

    reports, events = subjects(case, places, diseases)
    _require_clues(reports, events)
    index = EventIndex(events)
    rows = []
    cut = 0
    for report in reports:
        found = index.candidates(report, before, after)
        cut += len(found) > most
        rows += [_row(case, report, event, places, diseases) for event in found[:most]]
        if not found:
            rows.append(_row(case, report, None, places, diseases))
    if cut:
        log.warning(f"Only the likeliest {most} events are listed for {format_count(cut, 'report')}. See --most.")
    if target is not None:
        write_file(target, proposal_bytes(target, rows), private=True)
    return rows


def proposal_bytes(path: Path, rows: Sequence[dict[str, str]]) -> bytes:
    """The rows in the format that a path names, with no cell that a spreadsheet would run."""
    safe = [{name: guard_formulas(cell) for name, cell in row.items()} for row in rows]
    content = table_bytes(path, COLUMNS, safe, sheet="links")
    if path.suffix.lower() in (".csv", ".tsv") and not content.isascii():
        # With the mark, a spreadsheet reads the file as UTF-8.
        return "\ufeff".encode() + content
    return content


def _headings(given: Sequence[str]) -> list[str]:
    return [fold_name(name) for name in ([given] if isinstance(given, str) else given)]


def _read(source: Source, path: Path, timeline: str | None, columns: Sequence[str]) -> Case:
    origins = list(on_disk(source, path))
    chosen = [origin for origin in origins if timeline in (None, origin.entry.name)]
    if len(chosen) != 1:
        names = ", ".join(origin.entry.name for origin in origins[:12]) or "the data names none"
        raise UsageError(f"Each timeline has its own links. Choose one with --timeline: {names}.")
    request = Request(
        fields=(),
        report_labels=[name for name in columns if name != "location"],
        event_labels=(),
        milestones=(),
        needs_evidence=False,
        scores_spans=False,
        event_attributes=columns,
        has_links=False,
    )
    origin = chosen[0]
    # A run may score any period, so events outside the window need their links too.
    settings = evolve(resolve_settings(source, origin.entry, origin.place, request), has_period=True)
    case = assemble(source, origin, settings, set())
    assert case is not None, "outside validate, a fault is raised"
    for cause in source.warning_counts:
        # Links do not depend on where the window starts or ends.
        if not cause.startswith(("no window is given", "no start is given")):
            log.warning(cause)
    return case


def _target(out: str | os.PathLike[str], data: Path, source: Source) -> Path:
    reads = [file for account in source.accounts.values() for file in account.files]
    # A file in such a folder would be read as a part of that table.
    folders = {Path(file).parent for file in reads} - {data}
    reads += [str(folder) for folder in folders if folder.name.lower() in ("reports", "events")]
    reads.append(str(data / MANIFEST_NAME if data.is_dir() else data))
    if as_path(out, "--out").suffix.lower() not in {*TABLE_SUFFIXES} - {".xlsm", ".txt"} and not os.path.isdir(out):
        raise UsageError("--out takes a file that ends in .csv, .tsv, .jsonl, .xlsx or .parquet.")
    return check_output(
        out, "--out", "a table of suggested links that nobody has worked on", _is_untouched, reads=reads
    )


def _is_untouched(path: Path) -> bool:
    """Whether a file is an earlier output with no decision, no added column and no event that was written in."""
    source = Source(validating=True)
    sheet = read_table(source, path, [Column(name) for name in COLUMNS], account=None)
    if sheet is None or source.faults or sheet.unread or any(sheet[DECISION]):
        return False
    pairs = zip(sheet["event_id"], sheet[REASON], strict=True)
    return all(reason and bool(event_id) != (reason == _NONE_FITS) for event_id, reason in pairs)


def _require_clues(reports: Sequence[Subject], events: Sequence[Subject]) -> None:
    """Refuse data that leaves only time to go by, in which every report would seem to have no event."""
    has_places = any(report.places for report in reports) and any(event.places for event in events)
    has_diseases = any(report.diseases for report in reports) and any(event.diseases for event in events)
    if not has_places and not has_diseases:
        cause = "the reports and the events do not both name a place, or both a disease"
        mend = "add a column such as country or disease to both, or name yours with --place or --disease"
        raise Refusal(code("nothing_to_match"), cause, mend)
    for what, is_there in (("place", has_places), ("disease", has_diseases)):
        if not is_there:
            log.warning(f"The reports or the events name no {what}, so it is not compared. --{what} names its column.")


def _row(
    case: Case, report: Subject, event: Subject | None, places: Sequence[str], diseases: Sequence[str]
) -> dict[str, str]:
    row = dict.fromkeys(COLUMNS, "")
    for side, subject in (("report", report), ("event", event)):
        if subject is not None:
            row[f"{side}_id"] = subject.id
            row[f"{side}_date"] = str(case.calendar.date_of(subject.day) or f"day {subject.day}")
            row[f"{side}_place"] = ", ".join(subject.values(places))
            row[f"{side}_disease"] = ", ".join(subject.values(diseases))
    row["report_source"] = ", ".join(report.values(["source"]))
    row["report_text"] = " ".join(" ".join(report.values(["text"])[-1:]).split())[:_EXCERPT]
    row[REASON] = _NONE_FITS if event is None else _reason(report, event)
    return row


def _reason(report: Subject, event: Subject) -> str:
    reasons = []
    if report.diseases & event.diseases:
        reasons.append("same disease")
    if report.places & event.places:
        reasons.append("same place")
    gap = report.day - event.day
    if gap:
        reasons.append(f"{format_count(abs(gap), 'day')} {'after' if gap > 0 else 'before'}")
    else:
        reasons.append("same day")
    return ", ".join(reasons)
