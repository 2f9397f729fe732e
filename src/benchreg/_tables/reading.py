"""Open a file, recognise its format by its content, and report what stops the reading."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchreg._contract.source import Source
from benchreg._errors import ShapeError
from benchreg._io.files import split_sheet
from benchreg._io.progress import progress_bar
from benchreg._io.text import decode_text
from benchreg._tables import problems
from benchreg._tables.columns import Column, Wanted
from benchreg._tables.problems import Reporter, Unreadable
from benchreg._tables.sheet import Sheet

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".xlsx", ".xlsm", ".parquet")

_ZIP = b"PK\x03\x04"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": problems.OLD_WORKBOOK,
    b"\x1f\x8b": problems.COMPRESSED,
    b"\xfd7zXZ": problems.COMPRESSED,
    b"\x28\xb5\x2f\xfd": problems.COMPRESSED,
    b"\x89PNG": problems.NOT_A_TABLE,
    b"%PDF-": problems.NOT_A_TABLE,
}


def read_table(
    source: Source,
    path: str | os.PathLike[str] | Iterable[Any],
    columns: Sequence[Column],
    *,
    mapping: Mapping[str, str] | None = None,
    code: str | Mapping[str, str] | None = None,
    is_id: Callable[[str], bool] | None = None,
    account: str | None = "",
    keep_others: bool = False,
    title: str = "records",
) -> Sheet | None:
    """Read some `columns` of a table as text, and report its faults to `source`.

    `path` is a CSV, TSV, JSON Lines, xlsx or Parquet file, and `book.xlsx#Alerts` names a sheet. It may also be a data
    frame, or records: mappings, named tuples or objects with fields. Faults then name them by `title`.

    `mapping` gives the table's own heading for a column, which is then required. `code` replaces the `table_...` codes.
    `is_id` is asked before a last row is left out as one of totals, in case its label is a real ID. `account` is the
    input's name for `Source.account`: by default "predictions" or "data", and None gives no account. `keep_others`
    also keeps the columns that were not asked for, as `Sheet.others`.

    A run is refused at the first fault. Under `validate`, a faulty row is left out, and a table that cannot be read at
    all gives None.
    """
    report = Reporter(source, Path(path if isinstance(path, str | os.PathLike) else title), code)
    try:
        wanted = Wanted(columns, mapping or {}, is_id, keep_others)
        if isinstance(path, str | os.PathLike):
            with progress_bar(f"Reading {report.path.name}"):
                sheet = _read(wanted, report)
        else:
            from benchreg._tables.records import read_objects

            sheet = read_objects(path, wanted, report)
    except Unreadable as error:
        found = error.problem, error.line, error.detail
    else:
        if account is not None:
            usual_name = "predictions" if report.path == source.predictions else "data"
            sheet.account(account or usual_name)
        return sheet
    report(*found)
    return None


def _read(wanted: Wanted, report: Reporter) -> Sheet:
    file, sheet_name = split_sheet(report.path)
    content = _content(file)
    if content.startswith(b"PAR1\x15"):
        from benchreg._tables.parquet import read_parquet

        return read_parquet(content, wanted, report)
    if content.startswith(_ZIP):
        from benchreg._tables.workbook import read_workbook

        return read_workbook(content, wanted, report, sheet_name)
    for signature, problem in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise Unreadable(problem)

    try:
        text = _without_fence(decode_text(content, warn=report.warn).lstrip("\ufeff"))
    except ShapeError as error:
        is_binary = error.line is None or b"\0\0" in content
        raise Unreadable(problems.NOT_A_TABLE if is_binary else problems.BAD_ENCODING, error.line) from None
    del content
    if report.path.suffix.lower() in JSON_SUFFIXES or re.match(r'\s*+\[?\s*+\{\s*+"', text):
        from benchreg._tables.records import read_json_table

        return read_json_table(text, wanted, report)

    from benchreg._tables.delimited import read_delimited

    return read_delimited(text, wanted, report)


def _without_fence(text: str) -> str:
    """Text that was copied with its Markdown code fence, less the fence. Its lines keep their numbers."""
    opening = re.match(r"```\w*(?=[\r\n])", text)
    if not opening:
        return text
    return text[opening.end() :].rstrip().removesuffix("```")


def _content(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise Unreadable(problems.NO_FILE)
        if path.stat().st_size > problems.MAX_FILE_BYTES:
            raise Unreadable(problems.FILE_TOO_LARGE)
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(problems.NO_FILE, detail=error.strerror or "") from None
