"""CSV and its kin.

The text is read in pieces, each in the fastest way that is right for it: `str.split` where nothing is quoted, the csv
module where the quoting is regular, and cell by cell for what people typed. The csv module alone would not do: it takes
nearly three times as long as splitting, and drops the quotation marks from a cell such as `"Late" for the train`.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator

from attrs import evolve

from benchreg._tables import problems
from benchreg._tables.columns import Header, Wanted
from benchreg._tables.problems import Reporter, Unreadable
from benchreg._tables.sheet import Sheet
from benchreg._tables.sheet_builder import SheetBuilder

SEPARATORS = ",;\t|"
PIECE_SIZE = 60_000

_HEADER_REACH = 2**22
_SEPARATOR_LINE = re.compile(r'\s*"?sep=([^\w"\r\n])"?[,;\t ]*(?:\r\n?|\n|\Z)', re.IGNORECASE)
_LINE_END = re.compile(r"\r\n?|\n|\Z")


def count_line_ends(text: str, start: int = 0, end: int | None = None) -> int:
    """How many lines end in a stretch of text, whichever system ended them."""
    return text.count("\n", start, end) + text.count("\r", start, end) - text.count("\r\n", start, end)


class _Cursor:
    """A place between two rows of the text."""

    def __init__(self, text: str, separator: str, offset: int) -> None:
        self.text = text
        self.separator = separator
        self.offset = offset
        self.line = count_line_ends(text, 0, offset) + 1
        mark = re.escape(separator)
        padding = "" if separator == " " else " *+"
        quoted = rf'{padding}"((?:[^"]++|"")*+)"{padding}'
        self._cell = re.compile(rf"(?:{quoted}|([^{mark}\r\n]*+))({mark}|\r\n?|\n|\Z)")

    def line_end_after(self, offset: int) -> int:
        """The offset just past the first line end from there on."""
        found = _LINE_END.search(self.text, offset)
        return found.end() if found else len(self.text)

    def rows(self, until: int) -> Iterator[tuple[int, list[str] | None]]:
        """Move past each row that starts before an offset, giving its line and cells. A broken row has no cells."""
        while self.offset < min(until, len(self.text)):
            start, line = self.offset, self.line
            cells = self._next_row()
            self.line += count_line_ends(self.text, start, self.offset)
            yield line, cells

    def _next_row(self) -> list[str] | None:
        cells = []
        for match in self._cell.finditer(self.text, self.offset):
            quoted, bare, ending = match.groups()
            if quoted is not None:
                cells.append(quoted.replace('""', '"'))
            elif bare.count('"') % 2 and bare.lstrip(" ").startswith('"'):
                self.offset = self.line_end_after(match.start())
                return None
            else:
                cells.append(bare)
            if ending != self.separator:
                self.offset = match.end()
                break
            if len(cells) >= problems.MAX_COLUMNS:
                raise Unreadable(problems.TOO_MANY_COLUMNS, self.line)
        return cells


def read_delimited(text: str, wanted: Wanted, report: Reporter) -> Sheet:
    """Read a table whose separator is the one that its `sep=` line names, or else the one that reveals its header."""
    declared = _SEPARATOR_LINE.match(text)
    start, separators = 0, SEPARATORS
    if declared:
        start, separators = declared.end(), declared[1]
    separator, header = _find_header(text, start, separators, wanted)
    line_count = text.count("\n")
    if "\r" in text:
        line_count = max(line_count, text.count("\r"))
    problems.check_size(line_count, len(header.headings))

    cursor = _Cursor(text, separator, start)
    for line, _ in cursor.rows(len(text)):
        if line == header.line:
            break
    body = _Body(cursor, SheetBuilder(wanted, header, report), len(header.headings), report)
    body.read()
    sheet = body.builder.finish("TSV" if separator == "\t" else "CSV")
    return evolve(sheet, separator=separator)


def _find_header(text: str, start: int, separators: str, wanted: Wanted) -> tuple[str, Header]:
    best, best_separator = None, separators[0]
    first_line = text[start : start + PIECE_SIZE].lstrip().partition("\n")[0]
    for separator in sorted(separators, key=first_line.count, reverse=True):
        rows = _Cursor(text, separator, start).rows(start + _HEADER_REACH)
        header = wanted.search((line, cells) for line, cells in rows if cells)
        if header is None:
            continue
        if wanted.is_certain(header):
            return separator, header
        if best is None or header.rank > best.rank:
            best, best_separator = header, separator
    return best_separator, wanted.require(best)


class _Body:
    """The rows below the header, on their way to the builder."""

    def __init__(self, cursor: _Cursor, builder: SheetBuilder, width: int, report: Reporter) -> None:
        self.builder = builder
        self._cursor = cursor
        self._width = width
        self._report = report
        #: The line and the number of cells of each short row that the builder has not yet been given.
        self._short_rows: dict[int, int] = {}
        self._padded_quote = re.compile(rf' "(?<![^{re.escape(cursor.separator)}\r\n ] ")')

    def read(self) -> None:
        """Read to the end of the text."""
        cursor = self._cursor
        while cursor.offset < len(cursor.text):
            end = cursor.line_end_after(cursor.offset + PIECE_SIZE)
            piece = cursor.text[cursor.offset : end]
            # A piece this long is nearly all one line, which the fast ways would split before any limit is checked.
            if len(piece) <= 2 * PIECE_SIZE and not self._split(piece):
                self._parse_regular(piece)
            self._parse_irregular(end)

    def _split(self, piece: str) -> bool:
        """Take the whole piece if nothing in it is quoted and every row is as wide as the header."""
        if '"' in piece:
            return False
        cursor, separator, stride = self._cursor, self._cursor.separator, self._width + 1
        text = io.IncrementalNewlineDecoder(None, translate=True).decode(piece, final=True)
        # Each line end becomes a cell of its own, so a row of another width shows as a line end out of place.
        marked = text.replace("\n", f"{separator}\n{separator}")
        cells, count = marked.split(separator), (len(marked) - len(text)) // 2
        if cells.pop() or len(cells) != count * stride or cells[self._width :: stride].count("\n") != count:
            return False
        self.builder.add(cells, stride, range(cursor.line, cursor.line + count), text, separator)
        cursor.offset += len(piece)
        cursor.line += count
        return True

    def _parse_regular(self, piece: str) -> None:
        """Take rows from the start of the piece, as far as the csv module reads them without doubt."""
        if ' "' in piece and self._padded_quote.search(piece):
            return
        cursor, width = self._cursor, self._width
        texts = io.StringIO(piece, newline="").readlines()
        reader = csv.reader(texts, delimiter=cursor.separator, strict=True)
        cells: list[str] = []
        lines = []
        line = first = cursor.line
        try:
            for row in reader:
                after = first + reader.line_num
                if after > line + 1 and self._swallows("".join(texts[line - first : after - first]), line):
                    pass
                elif len(row) == width or self._fit(row, line):
                    cells += row
                    lines.append(line)
                line = after
        except csv.Error:
            pass
        self._add(cells, lines)
        cursor.offset += len(piece) - sum(map(len, texts[line - first :]))
        cursor.line = line

    def _parse_irregular(self, until: int) -> None:
        cells: list[str] = []
        lines = []
        cursor = self._cursor
        end = cursor.offset
        for line, row in cursor.rows(until):
            start, end = end, cursor.offset
            if row is None:
                self._report(problems.OPEN_QUOTE, line)
            elif cursor.line > line + (cursor.text[end - 1] in "\r\n") and self._swallows(cursor.text[start:end], line):
                pass
            elif len(row) == self._width or self._fit(row, line):
                cells += row
                lines.append(line)
        if lines:
            self._add(cells, lines)

    def _add(self, cells: list[str], lines: list[int]) -> None:
        """Give rows to the builder. A short one may lack a cell in its middle, as the full rows beside it can show."""
        if self._short_rows:
            self._report_slid_rows(cells, lines)
            self._short_rows.clear()
        self.builder.add(cells, self._width, lines)

    def _report_slid_rows(self, cells: list[str], lines: list[int]) -> None:
        width = self._width
        columns: list[set[str]] = [set() for _ in range(width)]
        for row, line in enumerate(lines):
            if line not in self._short_rows:
                for column, cell in zip(columns, cells[row * width : (row + 1) * width], strict=True):
                    column.add(cell)
        for row, line in enumerate(lines):
            size = self._short_rows.get(line)
            if size and _has_slid(cells[row * width + size - 1], columns[size - 1], columns[-1]):
                self._report(problems.SLID_ROW, line)

    def _swallows(self, text: str, line: int) -> bool:
        """Report a row of several lines if each of them, its quotation marks aside, could be a row by itself."""
        separator = self._cursor.separator
        texts = [part for part in _LINE_END.split(text) if part.strip()]
        if len(texts) < 2 or any(part.count(separator) + 1 != self._width for part in texts):
            return False
        first, *others = (part.split(separator) for part in texts)
        if all(_resembles(first, other) for other in others):
            self._report(problems.SWALLOWED_ROWS, line)
            return True
        return False

    def _fit(self, row: list[str], line: int) -> bool:
        """Bring a row to the header's width, and say whether to keep it."""
        if not "".join(row).strip():
            return False
        if "".join(row[self._width :]).strip():
            self._report(problems.LONG_ROW, line, f"{len(row)} cells under {self._width} headings")
            return False
        if len(row) < self._width:
            self._report(problems.SHORT_ROW, line)
            self._short_rows[line] = len(row)
        row[self._width :] = [""] * (self._width - len(row))
        return True


def _has_slid(cell: str, own_column: set[str], last_column: set[str]) -> bool:
    """Whether a row's last cell is a word that only the last column has. Numbers are alike by chance."""
    is_word = any(map(str.isalpha, cell)) and not any(map(str.isdecimal, cell))
    return is_word and cell in last_column and own_column.isdisjoint(last_column - {""})


def _resembles(row: list[str], other: list[str]) -> bool:
    """Whether two lines have digits in the same columns, and so are not just prose with the right number of commas."""
    compared = unlike = 0
    share_digits = False
    for cell, other_cell in zip(row, other, strict=True):
        if not cell or not other_cell or '"' in cell + other_cell:
            continue
        compared += 1
        if _shape(cell) != _shape(other_cell):
            unlike += 1
        elif any(map(str.isdecimal, cell)):
            share_digits = True
    return share_digits and 2 * unlike < compared


def _shape(cell: str) -> tuple[bool, bool]:
    """Whether a cell starts with a blank, as prose does after a comma, and whether it has a digit."""
    return cell[0] == " ", any(map(str.isdecimal, cell))
