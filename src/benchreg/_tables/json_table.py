"""JSON Lines, or one JSON list of objects. Keys are the headings, and each record may have its own."""

from __future__ import annotations

import re
from typing import Any

from benchreg._tables import problems
from benchreg._tables.cells import format_typed
from benchreg._tables.columns import Header, Wanted
from benchreg._tables.json_records import BLOCK_SIZE, parse_records
from benchreg._tables.problems import Reporter, Unreadable
from benchreg._tables.sheet import Sheet, SheetBuilder

_BATCH_ROWS = 2000
_MOST_LAYOUTS = 1000
# A file whose first records have none of the columns is not the table, however long it goes on.
_REACH = 10_000
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json_table(text: str, wanted: Wanted, report: Reporter) -> Sheet:
    """Read JSON records. A column is there if any record has it, and blank in those that do not."""
    problems.check_size(max(text.count("\n"), text.count("\r")))
    names = list(wanted.columns)
    # The last cell of each row stands for the keys that nobody asked for, so that a record of only those is not blank.
    stride = len(names) + 1
    builder = SheetBuilder(
        wanted, Header(1, (*names, "others"), {name: [names.index(name)] for name in names}, []), report
    )
    layouts = _Layouts(wanted)
    cells: list[str] = []
    lines = []
    blocks = (text[start : start + BLOCK_SIZE] for start in range(0, len(text), BLOCK_SIZE))
    for count, (line, record) in enumerate(parse_records(blocks, report), 1):
        if count % _REACH == 0:
            problems.check_size(count)
            if not (header := layouts.header()).places:
                wanted.require(header)
        values = map(record.get, layouts.keys_for(record, line))  # type: ignore[arg-type]
        row = [value if type(value) is str else format_typed(value) for value in values]
        joined = "".join(row)
        if not joined.isascii() and _SURROGATE.search(joined):
            report(problems.HALF_A_CHARACTER, line)
            continue
        cells += row
        cells.append("" if joined.strip() else "".join(map(format_typed, record.values())))
        lines.append(line)
        if len(lines) == _BATCH_ROWS:
            builder.add(cells, stride, lines)
            cells, lines = [], []
    builder.add(cells, stride, lines)

    if not layouts.headings:
        report(problems.NO_RECORDS)
        return builder.finish(Header(1, (), {name: [] for name in wanted.required}, []))
    return builder.finish(wanted.require(layouts.header()))


class _Layouts:
    """Which key holds each wanted column, worked out once for each set of keys."""

    def __init__(self, wanted: Wanted) -> None:
        self.headings: dict[str, None] = {}
        self._wanted = wanted
        self._known: dict[tuple[str, ...], list[str | None]] = {}
        self._first_line = 0

    def keys_for(self, record: dict[str, Any], line: int) -> list[str | None]:
        """The record's key for each wanted column, in their order."""
        keys = tuple(record)
        layout = self._known.get(keys)
        if layout is None:
            positions = self._wanted.match(line, keys).positions()
            layout = [keys[positions[name]] if name in positions else None for name in self._wanted.columns]
            self._first_line = self._first_line or line
            self.headings.update(dict.fromkeys(keys))
            if len(self.headings) > problems.MAX_COLUMNS:
                raise Unreadable(problems.TOO_MANY_COLUMNS, line)
            if len(self._known) < _MOST_LAYOUTS:
                self._known[keys] = layout
        return layout

    def header(self) -> Header:
        """The keys of all records, as one header."""
        return self._wanted.match(self._first_line, list(self.headings))
