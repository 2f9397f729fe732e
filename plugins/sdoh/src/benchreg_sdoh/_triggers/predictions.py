"""`--predictions` and `--save-predictions` for findings: BRAT, JSON Lines and tables, with offsets or quotes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import benchreg
from benchreg import Options, Source
from benchreg_sdoh._case import Row, SDOHBenchmarkCase, SDOHBenchmarkError, check_label, check_span
from benchreg_sdoh._corpus.entries import Dialect, identify, json_entries, read_entries, saved_lines
from benchreg_sdoh._corpus.files import JSON_SUFFIXES
from benchreg_sdoh._corpus.note import Note
from benchreg_sdoh._corpus.offsets import quote_fits, stale_mend
from benchreg_sdoh._corpus.pairing import Entry, pair_with_cases
from benchreg_sdoh._corpus.place import Codes, Place
from benchreg_sdoh._corpus.records import Record, opening, read_records
from benchreg_sdoh._limits import MAX_FINDINGS
from benchreg_sdoh._triggers.output import checked_rows
from benchreg_sdoh._triggers.quotes import UNFOUND
from benchreg_sdoh._triggers.shac import note_rows

_INVALID = "sdoh_predictions_invalid"
_CODES = Codes(_INVALID, _INVALID, "sdoh_limit_exceeded", "sdoh_predictions_unreadable")

#: A table's columns, with the other headings that each may have.
_HEADINGS = {
    "id": ("note_id", "case_id", "document_id", "doc_id"),
    "text": ("note_text",),
    "text_digest": (),
    "category": ("determinant",),
    "status": (),
    "start": ("start_offset", "start_char"),
    "end": ("end_offset", "end_char"),
    "quote": ("trigger_text",),
}

#: How R, pandas and databases write an empty cell.
_NO_VALUE = ("", "na", "nan", "null")

_Placed: TypeAlias = list[tuple[Any, Place]]


def read_predictions(
    path: Path, cases: Iterable[SDOHBenchmarkCase], source: Source, options: Options
) -> Iterator[tuple[SDOHBenchmarkCase, list[Row]]]:
    """Every case with its rows."""
    root = Place(source, _CODES, os.fspath(path))
    dialect = Dialect(("findings", "gold"), _from_note, _from_list)
    suffix = path.suffix.lower()
    # Saved predictions are JSON Lines under whatever name the user gave them, so the content has a say.
    if not path.is_file() or suffix == ".ann":
        entries = read_entries(root, dialect)
    elif (suffix in JSON_SUFFIXES or opening(root).startswith('{"')) and not _has_a_finding_a_record(root):
        entries = json_entries(root, dialect)
    else:
        entries = _table_entries(root)
    return pair_with_cases(entries, cases, root, missing=options["missing"])


def write_predictions(pairs: Sequence[tuple[SDOHBenchmarkCase, Sequence[Row]]]) -> bytes:
    """JSON Lines with offsets and no text."""
    return saved_lines(pairs, "findings", _spell)


def _spell(row: Row) -> Record:
    category, status, start, end = row
    where = {"unfound": True} if (start, end) == UNFOUND else {"start": start, "end": end}
    return {"category": category, "status": status, **where}


def _has_a_finding_a_record(file: Place) -> bool:
    # This look reports to a source of its own, so that no fault is listed twice.
    look = Place(Source(validating=file.source.validating), file.codes, file.file)
    for record, _ in read_records(look):
        keys = {benchreg.fold_name(key) for key in record}
        if not keys.isdisjoint(("findings", "gold", "entities")):
            return False
        if "status" in keys:
            return True
    return False


def _from_note(note: Note, case: SDOHBenchmarkCase) -> list[Row]:
    rows, skipped = note_rows(note)
    if skipped:
        note.place.source.count("skipped_predictions", skipped)
    return sorted(rows)


def _from_list(findings: list[Any], place: Place, case: SDOHBenchmarkCase) -> list[Row]:
    placed = [
        (finding, place.at(place.line, f"{place.record} finding {number}".strip()))
        for number, finding in enumerate(findings[: MAX_FINDINGS + 1], 1)
    ]
    return _from_findings(placed, case)


def _from_findings(placed: _Placed, case: SDOHBenchmarkCase) -> list[Row]:
    if not placed:
        return []
    if len(placed) > MAX_FINDINGS:
        placed[-1][1].too_large(f"a window has more than {MAX_FINDINGS} predicted findings", "give each finding once")
        return []
    source = placed[0][1].source
    sound = [checked for finding, place in placed if (checked := _sound(finding, place, case.text))]
    if any("quote" in finding for finding in sound):
        source.count("ambiguous_quotes", 0)
        source.count("unfound_quotes", 0)
    rows = checked_rows(case.text, sound, source.options.get("categories"), source.count)
    if len(rows) < len(sound):
        source.count("skipped_predictions", len(sound) - len(rows))
    return rows


def _sound(finding: Any, place: Place, text: str) -> Record | None:
    """The finding with either offsets or a quote, or None after a fault."""
    if type(finding) is not dict:
        place.invalid("a finding is not a JSON object", "give it category, status, and start and end or a quote")
        return None
    label = {"category": finding.get("category"), "status": finding.get("status")}
    span: Any = finding.get("start"), finding.get("end")
    if span == (None, None) and type(finding.get("span")) is list and len(finding["span"]) == 2:
        span = tuple(finding["span"])
    quote = "" if finding.get("unfound") is True else finding.get("quote")
    try:
        check_label(*label.values())
        if span == (None, None):
            if type(quote) is str:
                return {**label, "quote": quote}
            place.invalid("a finding has neither offsets nor a quote", "give start and end, or the trigger's words")
            return None
        check_span(span[0], span[1], len(text))
    except SDOHBenchmarkError as error:
        place.refuse(error)
        return None
    if type(quote) is str and quote and not quote_fits(text, span, quote):
        place.invalid("a finding's quote is not at its offsets", stale_mend(text, span, quote))
        return None
    return {**label, "start": span[0], "end": span[1]}


def _table_entries(file: Place) -> Iterator[Entry]:
    """A row that names a case and nothing else says that the case has no findings."""
    columns = [
        benchreg.Column(name, name in ("category", "status"), aliases, verbatim=name in ("text", "quote"))
        for name, aliases in _HEADINGS.items()
    ]
    sheet = benchreg.read_table(file.source, Path(file.file), columns, code=_INVALID)
    if not sheet:
        return
    if not any(name in sheet for name in ("id", "text", "text_digest")):
        file.invalid(
            "the table has no column id, text or text_digest", "add one, to name each row's case", sheet.header_line
        )
        return
    if "quote" not in sheet and not ("start" in sheet and "end" in sheet):
        file.invalid("the table has neither start and end nor quote", "add those columns", sheet.header_line)
        return
    cells: dict[str, Sequence[Any]] = {name: sheet.convert(name, benchreg.fold_name) for name in ("category", "status")}
    for name in ("start", "end"):
        # What is not a whole number stays text, which the check of offsets refuses.
        numbers = zip(sheet.whole_numbers(name), sheet[name], strict=True)
        cells[name] = [cell if number is None else number for number, cell in numbers]
    quotes = sheet["quote"]
    cases: dict[tuple[str, str, str], tuple[Place, _Placed]] = {}
    for index, names in enumerate(zip(sheet["id"], sheet["text"], sheet["text_digest"], strict=True)):
        place = file.at(sheet.lines[index])
        _, findings = cases.setdefault(names, (place, []))
        finding = {name: column[index] for name, column in cells.items() if str(column[index]).lower() not in _NO_VALUE}
        quote = quotes[index].strip()
        # Beside a label, "NA" may well be the note's own word.
        if quote and (finding or quote.lower() not in _NO_VALUE):
            finding["quote"] = quote
        if finding:
            findings.append((finding, place))
    for (name, text, digest), (place, findings) in cases.items():
        if known_as := identify(name or None, text or None, digest or None, place):
            yield Entry(*known_as, place, partial(_from_findings, findings))
