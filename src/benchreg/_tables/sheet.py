"""A table once it is read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from attrs import evolve, field, frozen

from benchreg._contract.source import Source, shown_id
from benchreg._tables.cells import whole_number
from benchreg._tables.problems import Problem, Reporter

T = TypeVar("T")


class OtherColumns(Mapping[str, list[str]]):
    """Unread columns by heading. A column's faults, such as error cells, are reported when it is first looked at."""

    def __init__(
        self, columns: dict[str, list[str]], faults: dict[str, list[tuple[Problem, int]]], report: Reporter
    ) -> None:
        self._columns = columns
        self._faults = faults
        self._report = report

    def __getitem__(self, heading: str) -> list[str]:
        for problem, line in self._faults.pop(heading, ()):
            self._report(problem, line)
        return self._columns[heading]

    def __contains__(self, heading: object) -> bool:
        return heading in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


@frozen(eq=False)
class Sheet:
    """Columns of text, all of one length, without the blank rows.

    `lines[row]` is where a row starts in the file, or its number in a workbook. `headings` is the header as written,
    `roles` the heading that each column was found under, and `unread` the headings that no column took. `others` has
    the cells of those, as written, if `read_table` was told to keep them. `separator` is that of a text file.
    """

    path: Path
    header_line: int
    headings: tuple[str, ...] = field(repr=False)
    lines: Sequence[int] = field(repr=False)
    _cells: dict[str, list[str]] = field(repr=False)
    _asked_for: frozenset[str] = field(repr=False)
    _source: Source = field(repr=False)
    unread: tuple[str, ...] = field(default=(), repr=False)
    format: str = ""
    separator: str = ""
    roles: Mapping[str, str] = field(factory=dict, repr=False)
    others: Mapping[str, list[str]] = field(factory=dict, repr=False)
    _candidates: Mapping[str, Sequence[str]] = field(factory=dict, repr=False)
    _is_header_sure: bool = field(default=False, repr=False)
    _skipped: Mapping[str, int] = field(factory=dict, repr=False)
    _row_paths: Sequence[Path] = field(default=(), repr=False)

    @staticmethod
    def join(parts: Sequence[tuple[Sheet, Sequence[int]]]) -> Sheet:
        """One table of some rows of one or more, each given as a sheet and its rows. Faults still name a row's file.

        A column that only some have is blank for the others. The result has no `others`.
        """
        cells: dict[str, list[str]] = {}
        for sheet, _ in parts:
            for name in sheet._cells:
                cells[name] = []
        roles: dict[str, str] = {}
        lines: list[int] = []
        paths: list[Path] = []
        for sheet, rows in parts:
            for name, column in cells.items():
                column += map(sheet[name].__getitem__, rows)
            roles = {**sheet.roles, **roles}
            lines += map(sheet.lines.__getitem__, rows)
            paths += map(sheet.path_of, rows)
        return evolve(parts[0][0], cells=cells, lines=lines, roles=roles, others={}, row_paths=paths)

    def path_of(self, row: int | None) -> Path:
        """The file that a row is from. It is `path`, unless the table was joined from several."""
        return self._row_paths[row] if self._row_paths and row is not None else self.path

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        """Whether the file has this column."""
        return name in self._cells

    def __getitem__(self, name: str) -> list[str]:
        """A column's cells. A blank is "", and an optional column that the file lacks is all blanks."""
        if name in self._asked_for and name not in self._cells:
            return [""] * len(self)
        return self._cells[name]

    def convert(self, name: str, function: Callable[[str], T]) -> list[T]:
        """Apply `function` to a column, calling it once for each different cell, in the order of the file."""
        cells = self[name]
        converted = {cell: function(cell) for cell in dict.fromkeys(cells)}
        return list(map(converted.__getitem__, cells))

    def whole_numbers(self, name: str) -> list[int | None]:
        """A column as integers, such as 3, 03 or 3.0. A blank, 3.5, a word and the ambiguous 1,000 are None."""
        return self.convert(name, whole_number)

    def account(self, name: str, *, unused: Sequence[str] = (), source: Source | None = None) -> None:
        """Tell `Source.account` how the table was read, as the input `name`.

        `unused` columns count as left out. `source` takes the place of the one that the table was read with.
        """
        source = source or self._source
        roles = dict(self._candidates)
        unread = list(self.unread)
        for role in unused:
            roles.pop(role, None)
            unread += self._candidates.get(role, ())
        file = "" if self.format == "records" else self.path
        # A row that may be data is not quoted.
        source.account(name, left_out={"column": unread if self._is_header_sure else len(unread)})
        source.account(name, self.format, file=file, roles=roles, left_out=self._skipped)

    def fault(self, row: int | None, code: str, cause: str, mend: str, detail: str = "") -> None:
        """`Source.fault` at a row, counted from 0, or at the header for None."""
        file, line = self.path_of(row), self._line(row)
        self._source.fault(code, cause, mend, file=file, line=line, detail=self._shown(row, detail))

    def warn(self, row: int | None, cause: str, mend: str = "", detail: str = "") -> None:
        """`Source.warn` at a row, counted from 0, or at the header for None."""
        self._source.warn(cause, mend, file=self.path_of(row), line=self._line(row), detail=self._shown(row, detail))

    def _shown(self, row: int | None, detail: str) -> str:
        """The detail, unless it quotes a cell of the row that does not look like an ID."""
        if not detail or row is None:
            return detail
        for column in self._cells.values():
            cell = column[row].strip()
            if cell and cell[:20] in detail and not shown_id(cell):
                return ""
        return detail

    def _line(self, row: int | None) -> int:
        return self.header_line if row is None else self.lines[row]
