"""Records, from JSON or from Python, as a table. Keys are the headings, and each record may have its own."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from benchreg._tables import problems
from benchreg._tables.cells import format_object, format_typed
from benchreg._tables.columns import Header, Wanted
from benchreg._tables.frames import as_records, fields_of
from benchreg._tables.json_records import BLOCK_SIZE, chosen_records
from benchreg._tables.problems import Reporter, Unreadable
from benchreg._tables.sheet import Sheet
from benchreg._tables.sheet_builder import SheetBuilder

_BATCH_ROWS = 2000
_MOST_LAYOUTS = 1000
# A file whose first records have none of the columns is not the table, however long it goes on.
_REACH = 10_000
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json_table(text: str, wanted: Wanted, report: Reporter) -> Sheet:
    """Read JSON Lines, or one JSON list of objects."""
    problems.check_size(max(text.count("\n"), text.count("\r")))
    blocks = (text[start : start + BLOCK_SIZE] for start in range(0, len(text), BLOCK_SIZE))
    sheet = _read(chosen_records(blocks, report), format_typed, "JSON", wanted, report)
    if not sheet.headings:
        report(problems.NO_RECORDS)
    return sheet


def read_objects(table: Iterable[Any], wanted: Wanted, report: Reporter) -> Sheet:
    """Read a data frame, or mappings, named tuples or objects with fields. Their lines count from 1."""

    def numbered() -> Iterable[tuple[int, Mapping[Any, Any]]]:
        for line, row in enumerate(as_records(table), 1):
            fields = fields_of(row)
            if fields is None:
                report(problems.NO_FIELDS, line)
            else:
                yield line, fields

    return _read(numbered(), format_object, "records", wanted, report)


def _read(
    records: Iterable[tuple[int, Mapping[Any, Any]]],
    as_text: Callable[[Any], str],
    format: str,
    wanted: Wanted,
    report: Reporter,
) -> Sheet:
    """A column is there if any record has it, and blank in those that do not."""
    layouts = _Layouts(wanted)
    others: list[Any] = []
    if wanted.keeps_others:
        records = list(records)
        for line, record in records:
            layouts.keys_for(record, line)
        others = layouts.other_keys()
        problems.check_size(len(records), len(others))
    names = list(wanted.columns)
    # The last cell of each row stands for the keys that nobody asked for, so that a record of only those is not blank.
    headings = (*names, *map(str, others), "others")
    places = {name: [place] for place, name in enumerate(names)}
    kept = range(len(names), len(names) + len(others))
    builder = SheetBuilder(wanted, Header(1, headings, places, []), report, kept, is_chosen=True)
    cells: list[str] = []
    blanks = [""] * len(names)
    lines = []
    for count, (line, record) in enumerate(records, 1):
        if count % _REACH == 0:
            problems.check_size(count)
            if not layouts.roles:
                wanted.require(layouts.header())
        keys, rivals = layouts.keys_for(record, line)
        row = [value if type(value) is str else as_text(value) for value in map(record.get, keys, blanks)]
        for place, rival in rivals:
            cell = as_text(record[rival])
            if not row[place].strip():
                row[place] = cell
            elif cell.strip() not in ("", row[place].strip()):
                raise wanted.ambiguity(names[place], [str(keys[place]), str(rival)], line)
        if others:
            row += map(as_text, map(record.get, others))
        joined = "".join(row)
        if not joined.isascii() and _SURROGATE.search(joined):
            report(problems.HALF_A_CHARACTER, line)
            continue
        cells += row
        cells.append("" if joined.strip() else "".join(map(as_text, record.values())))
        lines.append(line)
        if len(lines) == _BATCH_ROWS:
            builder.add(cells, len(headings), lines)
            cells, lines = [], []
    builder.add(cells, len(headings), lines)

    if not layouts.keys:
        return builder.finish(format, Header(1, (), {name: [] for name in wanted.required}, []))
    return builder.finish(format, wanted.require(layouts.header()))


class _Layouts:
    """Which key holds each wanted column, worked out once for each set of keys."""

    def __init__(self, wanted: Wanted) -> None:
        self.keys: dict[Any, None] = {}
        self.roles: dict[str, dict[Any, None]] = {}
        self._wanted = wanted
        self._known: dict[tuple[Any, ...], tuple[list[Any], list[tuple[int, Any]]]] = {}
        self._first_line = 0

    def keys_for(self, record: Mapping[Any, Any], line: int) -> tuple[list[Any], list[tuple[int, Any]]]:
        """The record's key for each wanted column, in their order, and any further key with its column's place."""
        keys = tuple(record)
        layout = self._known.get(keys)
        if layout is not None:
            return layout
        places = self._wanted.match(line, list(map(str, keys))).places
        chosen: list[Any] = []
        rivals = []
        for name in self._wanted.columns:
            if name not in places:
                chosen.append(_NO_KEY)
                continue
            found = [keys[place] for place in places[name]]
            for key in found[1:]:
                rivals.append((len(chosen), key))
            chosen.append(found[0])
            self.roles.setdefault(name, {}).update(dict.fromkeys(found))
        self._first_line = self._first_line or line
        self.keys.update(dict.fromkeys(keys))
        if len(self.keys) > problems.MAX_COLUMNS:
            raise Unreadable(problems.TOO_MANY_COLUMNS, line)
        if len(self._known) < _MOST_LAYOUTS:
            self._known[keys] = chosen, rivals
        return chosen, rivals

    def other_keys(self) -> list[Any]:
        """The keys that no record gave to a column."""
        taken: set[Any] = set().union(*self.roles.values())
        return [key for key in self.keys if key not in taken]

    def header(self) -> Header:
        """The keys of all records, as one header."""
        place_of = {key: place for place, key in enumerate(self.keys)}
        places = {}
        for name, keys in self.roles.items():
            places[name] = [place_of[key] for key in keys]
        missing = [name for name in self._wanted.required if name not in places]
        return Header(self._first_line, tuple(map(str, self.keys)), places, missing, is_plausible=True)


_NO_KEY = object()
