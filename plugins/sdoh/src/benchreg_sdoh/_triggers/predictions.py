"""`--predictions` and `--save-predictions` for findings: BRAT, JSON Lines and tables, with offsets or quotes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import benchreg
from benchreg import Options, Source
from benchreg_sdoh._case import Row, SDOHBenchmarkCase
from benchreg_sdoh._corpus.entries import Dialect, json_entries, read_entries, saved_lines
from benchreg_sdoh._corpus.files import JSON_SUFFIXES
from benchreg_sdoh._corpus.note import Note
from benchreg_sdoh._corpus.offsets import quote_fits, stale_fix
from benchreg_sdoh._corpus.pairing import TEXT_DIFFERS, pair_with_cases
from benchreg_sdoh._corpus.place import Codes, Place
from benchreg_sdoh._corpus.records import Record, opening, read_records
from benchreg_sdoh._limits import MAX_FINDINGS
from benchreg_sdoh._matching import Span
from benchreg_sdoh._triggers.findings import finding_fields, has_label, has_span, warn_of_cut_word
from benchreg_sdoh._triggers.output import quoted_rows
from benchreg_sdoh._triggers.quotes import UNFOUND
from benchreg_sdoh._triggers.shac import note_rows
from benchreg_sdoh._triggers.table import TableRow, table_entries

_INVALID = "sdoh_predictions_invalid"
_CODES = Codes(_INVALID, _INVALID, "sdoh_limit_exceeded", "sdoh_predictions_unreadable")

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
        entries = table_entries(root, _from_rows)
    return pair_with_cases(entries, cases, root, missing=options["missing"])


def write_predictions(path: Path, pairs: Sequence[tuple[SDOHBenchmarkCase, Sequence[Row]]]) -> bytes:
    """JSON Lines with offsets and no text."""
    return saved_lines(pairs, "findings", _format)


def _format(row: Row) -> Record:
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
    categories = source.options.get("categories")
    rows: list[Row] = []
    quoted, places = [], []
    sound = len(placed)
    for finding, place in placed:
        match _sound(finding, place, case.text):
            case None:
                sound -= 1
            case category, status, str(quote):
                quoted.append((category, status, quote))
                places.append(place)
            case category, status, (start, end) if not categories or category in categories:
                rows.append((category, status, start, end))
    if quoted:
        source.count("ambiguous_quotes", 0)
        source.count("unfound_quotes", 0)
        aligned = quoted_rows(case.text, quoted, categories, source.count)
        rows += filter(None, aligned)
        for (_, _, quote), place, row in zip(quoted, places, aligned, strict=True):
            if quote and row and row[2:] == UNFOUND:
                _warn_of_unfound(case.text, quote, place)
    if len(rows) < sound:
        source.count("skipped_predictions", sound - len(rows))
    return sorted(rows)


def _warn_of_unfound(text: str, quote: str, place: Place) -> None:
    how = "differs from its note in capitals" if quote.strip().lower() in text.lower() else "is not in its note"
    place.warn(f"a quote {how}, so it is a false positive", "quote the note letter for letter, or give offsets")


def _sound(finding: Any, place: Place, text: str) -> tuple[str, str, Span | str] | None:
    """The finding's category and status, with either its offsets or its quote, or None after a fault."""
    if type(finding) is not dict:
        place.invalid("a finding is not a JSON object", "give it category, status, and start and end or a quote")
        return None
    category, status, start, end = finding_fields(finding)
    if start is None and end is None and type(finding.get("span")) is list and len(finding["span"]) == 2:
        start, end = finding["span"]
    quote = "" if finding.get("unfound") is True else finding.get("quote")
    is_labelled = has_label(category, status, place)
    if start is None and end is None:
        if type(quote) is str:
            return (category, status, quote) if is_labelled else None
        place.invalid("a finding has neither offsets nor a quote", "give start and end, or its words under quote")
        return None
    if not has_span(start, end, text, place):
        return None
    if type(quote) is not str or not quote:
        warn_of_cut_word(text, end, place)
    elif not quote_fits(text, (start, end), quote):
        place.invalid("a finding's quote is not at its offsets", stale_fix(text, (start, end), quote))
        return None
    return (category, status, (start, end)) if is_labelled else None


def _from_rows(rows: Sequence[TableRow], case: SDOHBenchmarkCase) -> list[Row]:
    """Beside an ID, a column named text holds either the note or, as many libraries write it, the span's words."""
    for finding, text, place in rows:
        if text and text != case.text:
            span: Any = finding.get("start"), finding.get("end")
            if not (type(span[0]) is type(span[1]) is int and quote_fits(case.text, span, text)):
                place.invalid(*TEXT_DIFFERS)
                break
    return _from_findings([(finding, place) for finding, _, place in rows if finding], case)
