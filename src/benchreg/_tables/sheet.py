"""A table once it is read, and the builder that every format fills."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from attrs import field, frozen

from benchreg._contract.source import Source, shown_id
from benchreg._tables import problems
from benchreg._tables.cells import fold_name, is_bare, tidy, whole_number
from benchreg._tables.columns import Header, Wanted
from benchreg._tables.problems import Reporter

T = TypeVar("T")

# Equal cells share one string until a column proves to have this many different ones.
_MOST_SHARED = 20_000
_TOTAL_LABELS = {"total", "totals", "grand_total", "sum"}


@frozen(eq=False)
class Sheet:
    """Columns of text, all of one length, without the blank rows.

    `lines[row]` is where a row starts in the file, or its number in a workbook. `headings` is the header as written,
    and `unread` those of its headings that no column took.
    """

    path: Path
    header_line: int
    headings: tuple[str, ...] = field(repr=False)
    lines: Sequence[int] = field(repr=False)
    _cells: dict[str, list[str]] = field(repr=False)
    _asked_for: frozenset[str] = field(repr=False)
    _source: Source = field(repr=False)
    unread: tuple[str, ...] = field(default=(), repr=False)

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

    def fault(self, row: int | None, code: str, cause: str, mend: str, detail: str = "") -> None:
        """`Source.fault` at a row, counted from 0, or at the header for None."""
        self._source.fault(code, cause, mend, file=self.path, line=self._line(row), detail=self._shown(row, detail))

    def warn(self, row: int | None, cause: str, mend: str = "", detail: str = "") -> None:
        """`Source.warn` at a row, counted from 0, or at the header for None."""
        self._source.warn(cause, mend, file=self.path, line=self._line(row), detail=self._shown(row, detail))

    def _shown(self, row: int | None, detail: str) -> str:
        """The detail, unless it quotes a cell of the row that does not look like an ID."""
        cells = [column[row].strip() for column in self._cells.values()] if detail and row is not None else []
        return "" if any(cell and cell[:20] in detail and not shown_id(cell) for cell in cells) else detail

    def _line(self, row: int | None) -> int:
        return self.header_line if row is None else self.lines[row]


class SheetBuilder:
    """Takes rows in batches and keeps the wanted columns, so that no object is made for a row."""

    def __init__(self, wanted: Wanted, header: Header, report: Reporter) -> None:
        self._wanted = wanted
        self._header = header
        self._report = report
        self._positions = header.positions()
        self._named = sorted({*header.named_positions(), *self._positions.values()})
        self._lines = array("I")
        self._cells: dict[str, list[str]] = {name: [] for name in self._positions}
        self._shared: dict[str, dict[str, str]] = {name: {} for name in self._positions}

    def add(self, cells: list[str], stride: int, lines: Sequence[int], text: str = "", separator: str = "") -> None:
        """Add rows that lie end to end in `cells`, each `stride` cells long.

        If they were split from a `text`, a search of that spares several of the cells.
        """
        is_tidy = bool(text) and is_bare(text, f"{separator}\n")
        filled = None if is_tidy and all(cells[self._named[0] :: stride]) else self._filled_rows(cells, stride)
        # The last heading is looked for, since a joined file's first may follow a byte order mark.
        heading = self._header.headings[max(self._positions.values())]
        if (not text or heading in text) and heading in cells:
            filled = filled or [True] * len(lines)
            for row in sorted({place // stride for place, cell in enumerate(cells) if cell == heading}):
                if self._header.is_repeated_by(cells[row * stride : (row + 1) * stride], lines[row]):
                    self._report(problems.REPEATED_HEADER, lines[row])
                    filled[row] = False
        self._lines.extend(lines if filled is None else compress(lines, filled))
        problems.check_size(len(self._lines), stride)
        for name, position in self._positions.items():
            column = cells[position::stride]
            if filled is not None:
                column = list(compress(column, filled))
            if not (is_tidy or self._wanted.columns[name].verbatim):
                column = tidy(column)
            self._cells[name] += _share(column, self._shared[name])

    def _filled_rows(self, cells: list[str], stride: int) -> list[bool] | None:
        """For each row, whether it holds anything. None, found quickly, where all do."""
        if any(all(map(str.strip, cells[position::stride])) for position in self._named):
            return None
        rows = zip(*(cells[position::stride] for position in self._named), strict=True)
        return [bool("".join(row).strip()) for row in rows]

    def finish(self, header: Header) -> Sheet:
        """The sheet, with the columns that `header` has."""
        report = self._report
        cells = {name: column for name, column in self._cells.items() if name in header.places}
        if self._lines and _ends_with_totals(list(cells.values()), self._wanted.is_id):
            report(problems.TOTALS_ROW, self._lines.pop())
            for column in cells.values():
                column.pop()
        asked_for = frozenset(self._wanted.columns)
        taken = {place for places in header.places.values() for place in places}
        unread = tuple(header.headings[place].strip() for place in header.named_positions() if place not in taken)
        return Sheet(report.path, header.line, header.headings, self._lines, cells, asked_for, report.source, unread)


def _share(column: list[str], known: dict[str, str]) -> Iterable[str]:
    """The cells, with each that is known replaced by its first copy. Soon all are, and one call finds them."""
    if len(known) >= _MOST_SHARED:
        return column
    if len(column) > 1:
        with suppress(KeyError):
            return itemgetter(*column)(known)  # type: ignore[no-any-return]
    return map(known.setdefault, column, column)


def _ends_with_totals(columns: list[list[str]], is_id: Callable[[str], bool] | None) -> bool:
    """Whether the last row has a label such as "Total", at least one sum of the rows above, and nothing else."""
    filled = [column for column in columns if column[-1].strip()]
    # A spreadsheet writes "Sum", so the plain word is more likely a name.
    figures = [column for column in filled if fold_name(column[-1]) not in _TOTAL_LABELS or column[-1] == "sum"]
    if not figures or len(figures) == len(filled):
        return False
    if any(whole_number(column[-1]) != sum(filter(None, map(whole_number, column[:-1]))) for column in figures):
        return False
    return is_id is None or not any(is_id(column[-1]) for column in filled if whole_number(column[-1]) is None)
