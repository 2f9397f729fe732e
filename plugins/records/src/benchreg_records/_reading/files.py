"""From a file, a data frame or Python records to rows with keys."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchreg import Column, Refusal, is_missing, read_records, read_table, split_sheet
from benchreg_records._limits import MAX_FIELDS
from benchreg_records._reading.raw import as_mapping, flatten, parse_cell, raw_value
from benchreg_records._reading.side import ID_NAMES, Side

#: Keys whose objects say who or what a record is about.
NESTS = ("meta", "metadata")
SAVED_KEY = "records_version"

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\[?\s*\{\s*"')
_OPENS_NEST = re.compile(r"\s*[\[{`]")
_PATIENT_HEADINGS = ("patient_id", "subject_id", "participant_id", "mrn")

#: From all headings of a table to those whose cells are needed. A spreadsheet's errors in the others do no harm.
ColumnChoice = Callable[[Sequence[str]], Sequence[str]]
Unwrap = Callable[[Mapping[Any, Any]], Mapping[Any, Any]]


def load(
    side: Side, given: Path | Iterable[Any], choose: ColumnChoice, id_names: Sequence[str], unwrap: Unwrap
) -> None:
    """Fill in a side's format, keys, records and lines. `unwrap` may take a record out of a wrapper."""
    if not isinstance(given, Path):
        side.format = "records"
        side.is_table = side.has_columns = hasattr(given, "by_column")
        _add_records(side, _python_records(side, given), unwrap)
    elif _is_json(given):
        side.format = "JSON"
        _add_records(side, read_records(side.source, given, code=side.code), unwrap)
    else:
        _add_table(side, given, choose, id_names, unwrap)


def _is_json(path: Path) -> bool:
    if path.is_dir():
        raise Refusal("records_not_a_file", "a folder was given, and records come in one file", "name the file")
    if path.suffix.lower() in _JSON_SUFFIXES:
        return True
    if not path.is_file():
        # A pipe can be read only once.
        return split_sheet(path)[1] is None and path.exists()
    try:
        with path.open("rb") as file:
            return _JSON_START.match(file.read(200)) is not None
    except OSError:
        return False


def _python_records(side: Side, given: Iterable[Any]) -> Iterator[tuple[int, Mapping[Any, Any]]]:
    for line, item in enumerate(given, 1):
        record = as_mapping(item)
        if record is None:
            side.refuse("a record is not a mapping, a dataclass or a Pydantic model", "give each as one, with an id")
        if side.is_table:
            record = {key: _frame_cell(value) for key, value in record.items()}
        yield line, record


def _frame_cell(value: Any) -> Any:
    if isinstance(value, str):
        parsed = parse_cell(value)
        return value if parsed is None else parsed
    return "" if value is None else value


def _add_records(side: Side, records: Iterable[tuple[int, Mapping[Any, Any]]], unwrap: Unwrap) -> None:
    keys: dict[str, str] = {}
    lines = []
    for line, record in records:
        flat = flatten(unwrap(record))
        for nest in NESTS:
            if nest in record and isinstance(record[nest], Mapping):
                flat = {key: value for key, value in flat.items() if not key.startswith(f"{nest}.")}
                flat[nest] = record[nest]
        # Each line of JSON brings its own copy of every key.
        side.records.append(dict(zip(map(keys.setdefault, flat, flat), flat.values(), strict=True)))
        lines.append(line)
        if len(keys) > MAX_FIELDS and side.name == "gold":
            side.refuse(f"there are more than {MAX_FIELDS:,} keys", "give each record as one object, with an id")
    side.keys = list(keys)
    side.lines = lines


def _add_table(side: Side, path: Path, choose: ColumnChoice, id_names: Sequence[str], unwrap: Unwrap) -> None:
    """The header is the first row with a heading for the ID. Which of several is the ID is decided later."""
    names = [*id_names, *ID_NAMES, *_PATIENT_HEADINGS]
    marker = Column(names[0], required=False, verbatim=True, fallbacks=names[1:])
    mapping = {marker.name: side.columns["id"]} if "id" in side.columns else None
    sheet = read_table(side.source, path, [marker], mapping=mapping, code=side.code, account=None, keep_others=True)
    if sheet is None:
        side.refuse("the table cannot be read", "fix the fault above")
    side.format = sheet.format
    side.is_table = side.has_columns = True
    side.has_semicolons = sheet.separator == ";"
    side.lines = sheet.lines
    id_heading = sheet.roles.get(marker.name)
    stripped = dict.fromkeys(heading.strip() for heading in sheet.headings)
    headings = [heading for heading in stripped if heading == id_heading or heading in sheet.others]
    side.keys = list(choose(headings))
    side.left_out += [heading for heading in headings if heading not in side.keys]
    columns = {key: sheet[marker.name] if key == id_heading else sheet.others[key] for key in side.keys}
    if id_heading in columns:
        # In rows of field and value, each ID would otherwise be held many times.
        columns[id_heading][:] = map(sys.intern, columns[id_heading])
    side.records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    nested = [key for key, cells in columns.items() if any(map(_OPENS_NEST.match, set(cells)))]
    if nested:
        _read_nested_cells(side, nested, unwrap)
    if id_heading is not None and id_heading in map(str.strip, columns[id_heading]):
        _drop_repeated_headers(side, id_heading)


def _read_nested_cells(side: Side, keys: Sequence[str], unwrap: Unwrap) -> None:
    """Read the cells that hold a list or an object. A blank in a column of objects is a blank in each of their keys."""
    text_keys = side.headings_for("text", ("text", "note_text", "report_text"))
    for key in keys:
        if key in text_keys:
            continue
        inner_keys: dict[str, str] = {}
        for record in side.records:
            parsed = parse_cell(record[key])
            if parsed is not None:
                record[key] = raw_value(parsed)
            if isinstance(record[key], dict):
                inner_keys.update(dict.fromkeys(record[key], ""))
        for record in side.records:
            if inner_keys and isinstance(record[key], str) and is_missing(record[key]):
                record[key] = inner_keys
    records = zip(side.lines, side.records, strict=True)
    side.records = []
    _add_records(side, records, unwrap)


def _drop_repeated_headers(side: Side, id_heading: str) -> None:
    """Two exports that were joined have the header twice."""
    kept = []
    for place, record in enumerate(side.records):
        if str(record[id_heading]).strip() != id_heading:
            kept.append(place)
        elif any(str(cell).strip() != key for key, cell in record.items()):
            side.fault(place, "a second header has other columns than the first", "join the files by their headings")
    side.keep(kept)
