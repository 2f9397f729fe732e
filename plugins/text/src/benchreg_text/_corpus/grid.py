"""A table or a list of records, by column."""

from __future__ import annotations

from collections.abc import Iterable, MutableMapping, Sequence
from itertools import chain
from typing import Any

from attrs import define, evolve

from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import (
    LazyColumns,
    Record,
    Records,
    is_json_list,
    read_sheet,
    records_by_line,
    table_columns,
)


@define(eq=False, repr=False)
class Grid:
    """`columns` has the values under each heading or key, in the file's order. A blank or a missing key is None.

    `lines` has the line of each row. Where rows share a line, or have none, `names` says which is which. `records` are
    the rows as they were given, unless it `is_table`.
    """

    file: Place
    columns: MutableMapping[str, list[Any]]
    lines: Sequence[int | None]
    is_table: bool = False
    names: Sequence[str] = ()
    records: Sequence[Record] = ()
    format: str = "JSON"

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def noun(self) -> str:
        """What its format calls a column."""
        return "column" if self.is_table else "key"

    def place(self, row: int) -> Place:
        """Where a row is, counted from 0."""
        file = self.file
        return Place(file.source, file.codes, file.file, self.lines[row], self.names[row] if self.names else "")

    def record(self, row: int) -> Record:
        """One row, by heading."""
        if self.records:
            return self.records[row]
        return {heading: column[row] for heading, column in self.columns.items()}

    def rename(self, heading: str, name: str) -> None:
        """Give the column under `heading` another `name`."""
        self.columns[name] = self.columns.pop(heading)
        if self.records:
            self.records = [{**record, name: record.get(heading)} for record in self.records]

    def select(self, rows: Sequence[int]) -> Grid:
        """The grid of these rows alone."""
        if len(rows) == len(self):
            return self

        def taken(values: Sequence[Any]) -> list[Any]:
            return [values[row] for row in rows] if values else []

        columns = {heading: taken(column) for heading, column in self.columns.items()}
        return evolve(
            self, columns=columns, lines=taken(self.lines), names=taken(self.names), records=taken(self.records)
        )


def read_grid(file: DataFile, headings: Iterable[str], texts: Iterable[str] = ()) -> Grid:
    """Every column of a table or of JSON records.

    `headings` are the known ones, by which a header is found. The cells under `texts` stay exactly as they are written.
    """
    if isinstance(file.given, Sequence) and hasattr(file.given, "by_column"):
        return _given_grid(file.given, dict(file.given.by_column), file.place)
    if isinstance(file.given, Sequence) and set(map(type, file.given)) == {dict}:
        return _given_grid(file.given, columns_of(file.given), file.place)
    if file.has_json_objects:
        return _json_grid(file.place)
    if file.is_json:
        return grid_of(file.records(), file.place)
    sheet = read_sheet(file.place, headings, texts)
    if sheet is None:
        return Grid(file.place, {}, [], is_table=True)
    return Grid(file.place, table_columns(sheet), sheet.lines, is_table=True, format=sheet.format)


def _given_grid(records: Sequence[Record], columns: MutableMapping[str, list[Any]], file: Place) -> Grid:
    """The grid of a caller's data frame or list, with no place made for each row."""
    return Grid(file, columns, [None] * len(records), False, _numbered(records), records, "records")


def _json_grid(file: Place) -> Grid:
    """The grid of a JSON file, with no place made for each record."""
    lines = []
    records = []
    for line, record in records_by_line(file):
        lines.append(line)
        records.append(record)
    names = _numbered(records) if is_json_list(file) else ()
    return Grid(file, columns_of(records), lines, False, names, records)


def _numbered(records: Sequence[Record]) -> list[str]:
    return [f"record {number}" for number in range(1, len(records) + 1)]


def grid_of(records: Records, file: Place) -> Grid:
    """The grid of some records of one file."""
    rows = []
    lines = []
    names = []
    for record, place in records:
        rows.append(record)
        lines.append(place.line)
        names.append(place.record)
    return Grid(file, columns_of(rows), lines, False, names, rows, "JSON" if file.file else "records")


def columns_of(records: Sequence[Record]) -> MutableMapping[str, list[Any]]:
    """The values under each key that any of the records has."""
    return LazyColumns(chain.from_iterable(records), lambda key: [record.get(key) for record in records])


class RowPlaces(Sequence[Place]):
    """The places of some `rows` of a `grid`. Each is made only when it is asked for, as most never are."""

    __slots__ = ("_grid", "_rows")

    def __init__(self, grid: Grid, rows: Sequence[int]) -> None:
        self._grid = grid
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._grid.place(self._rows[index])
