"""Predictions in a table, with a finding a row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import benchreg
from benchreg_sdoh._corpus.entries import identify
from benchreg_sdoh._corpus.pairing import Entry
from benchreg_sdoh._corpus.place import Place
from benchreg_sdoh._corpus.records import Record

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

#: A row's finding, which may be empty, its cell in the column text, and its place.
TableRow: TypeAlias = tuple[Record, str, Place]


def table_entries(file: Place, load: Callable[[Sequence[TableRow], Any], list[Any]]) -> Iterator[Entry]:
    """One entry for each case, whose rows go to `load`. A row that only names a case says that it has no findings."""
    columns = [
        benchreg.Column(name, name in ("category", "status"), aliases, verbatim=name in ("text", "quote"))
        for name, aliases in _HEADINGS.items()
    ]
    sheet = benchreg.read_table(file.source, Path(file.file), columns, code=file.codes.invalid)
    if not sheet:
        return
    if not any(name in sheet for name in ("id", "text", "text_digest")):
        file.invalid(
            "the table has no column id, text or text_digest", "add one, to name each row's case", sheet.header_line
        )
        return
    if "quote" not in sheet and not ("start" in sheet and "end" in sheet):
        mend = "add those columns: a trigger's own words go under quote"
        file.invalid("the table has neither start and end nor quote", mend, sheet.header_line)
        return
    cells: dict[str, Sequence[Any]] = {name: sheet.convert(name, benchreg.fold_name) for name in ("category", "status")}
    for name in ("start", "end"):
        # What is not a whole number stays text, which the check of offsets refuses.
        numbers = zip(sheet.whole_numbers(name), sheet[name], strict=True)
        cells[name] = [cell if number is None else number for number, cell in numbers]
    quotes = sheet["quote"]
    cases: dict[tuple[str, str, str], list[TableRow]] = {}
    for index, (name, text, digest) in enumerate(zip(sheet["id"], sheet["text"], sheet["text_digest"], strict=True)):
        finding = {key: column[index] for key, column in cells.items() if str(column[index]).lower() not in _NO_VALUE}
        quote = quotes[index].strip()
        # Beside a label that has no offsets, "NA" may well be the note's own word.
        if quote.lower() not in _NO_VALUE or (quote and finding and "start" not in finding):
            finding["quote"] = quote
        is_named = bool(name or digest)
        row = (finding, "" if text.lower() in _NO_VALUE else text, file.at(sheet.lines[index]))
        cases.setdefault((name, "" if is_named else text, digest), []).append(row)
    for (name, text, digest), rows in cases.items():
        _, _, place = rows[0]
        if known_as := identify(name or None, text or None, digest or None, place):
            yield Entry(*known_as, place, partial(load, rows))
