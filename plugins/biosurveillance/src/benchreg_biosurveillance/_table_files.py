"""Saved predictions as a table, in the format that a path's suffix names."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from benchreg import import_extra

# xlsx spells control characters as _x001F_, and so the underscore of text that looks like that.
_NEEDS_ESCAPE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def table_bytes(
    path: Path, names: Sequence[str], records: Sequence[Mapping[str, Any]], sheet: str = "predictions"
) -> bytes:
    """The columns `names` of some records, as JSON, Parquet, xlsx or TSV if the path says so, or else as CSV."""
    suffix = path.suffix.lower()
    if suffix in _JSON_SUFFIXES:
        objects = [{name: record[name] for name in names if name in record} for record in records]
        lines = [json.dumps(objects)] if suffix == ".json" else map(json.dumps, objects)
        return "".join(f"{line}\n" for line in lines).encode()
    if suffix == ".parquet":
        return _parquet({name: [_cell(record.get(name)) for record in records] for name in names})
    rows = [names, *([_cell(record.get(name, "")) for name in names] for record in records)]
    if suffix == ".xlsx":
        return _workbook(rows, sheet)
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")


def first_rows(path: Path) -> list[list[Any]] | None:
    """The headings and the first row, or None for a file in a form that `table_bytes` never gives."""
    try:
        return _first_rows(path, path.suffix.lower())
    except Exception:
        # Each format's library has errors of its own for a file that is something else.
        return None


def _first_rows(path: Path, suffix: str) -> list[list[Any]]:
    """The headings and the first row. A file in a form that `table_bytes` never gives raises an error."""
    if suffix == ".xlsx":
        from openpyxl import load_workbook

        workbook = load_workbook(io.BytesIO(path.read_bytes()), read_only=True)
        if workbook.sheetnames != ["predictions"]:
            raise ValueError
        return [list(row) for row in workbook["predictions"].iter_rows(max_row=2, values_only=True)]
    if suffix == ".parquet":
        table = import_extra("pyarrow.parquet", "parquet").read_table(io.BytesIO(path.read_bytes()))
        return [table.column_names, *(list(record.values()) for record in table.slice(0, 1).to_pylist())]
    with path.open(encoding="utf-8", newline="") as file:
        lines = list(islice(file, 2))
    if suffix in _JSON_SUFFIXES:
        records = json.loads(lines[0]) if suffix == ".json" else [json.loads(lines[0])]
        return [list(records[0]), list(records[0].values())] if records != [] else []
    if not lines[0].endswith("\r\n"):
        raise ValueError
    return list(csv.reader(lines, delimiter="\t" if suffix == ".tsv" else ","))


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, tuple | list) else value


def _workbook(rows: Sequence[Sequence[Any]], title: str) -> bytes:
    from openpyxl import Workbook

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet(title)
    for row in rows:
        # openpyxl writes 16 digits of a float, and reading it back needs 17.
        cells = [repr(cell) if isinstance(cell, float) else cell for cell in row]
        sheet.append(
            [
                _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell) if isinstance(cell, str) else cell
                for cell in cells
            ]
        )
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def _parquet(columns: dict[str, list[Any]]) -> bytes:
    content = io.BytesIO()
    import_extra("pyarrow.parquet", "parquet").write_table(import_extra("pyarrow", "parquet").table(columns), content)
    return content.getvalue()
