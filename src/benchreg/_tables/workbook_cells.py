"""The cells of a worksheet as text, in one pass over its XML.

openpyxl makes several objects for each cell, and gives a formula or its result but never both. So it is asked only what
a number, a date or a truth value is, once for each distinct one.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import IO, Any
from xml.etree import ElementTree

import defusedxml.ElementTree
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.cell import column_index_from_string
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from benchreg._tables import problems
from benchreg._tables.cells import format_typed
from benchreg._tables.problems import Problem, Unreadable

_ROW, _VALUE, _FORMULA = (f"{{{SHEET_MAIN_NS}}}{name}" for name in ("row", "v", "f"))
_SHARED, _INLINE, _RUN, _TEXT = (f"{{{SHEET_MAIN_NS}}}{name}" for name in ("si", "is", "r", "t"))
_ESCAPE = re.compile("_x(?![dD][89a-fA-F])([0-9A-Fa-f]{4})_")
_MOST_REMEMBERED = 50_000


def shared_strings(open_part: Callable[[], IO[bytes]]) -> list[str]:
    """A workbook's table of texts, with their escapes."""
    return [_joined_runs(item) for item in _elements(open_part, _SHARED)]


def unescaped(text: str) -> str:
    """A text with the control characters that xlsx spells as _x001F_."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


class SheetCells:
    """Reads the first `width` columns of a read-only worksheet."""

    def __init__(self, worksheet: Any, width: int) -> None:
        self._worksheet = worksheet
        self._width = width
        book = worksheet.parent
        self._strings: list[str] = worksheet._shared_strings
        formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        self._parser: Any = WorkSheetParser("", self._strings, data_only=True, epoch=book.epoch, **formats)
        self._known: dict[tuple[str | None, ...], tuple[str, bool]] = {}

    def rows_below(self, header_line: int) -> Iterator[tuple[int, list[str], dict[int, Problem]]]:
        """Each stored row's line, its cells, and the problems of those that have no value to give, by their places."""
        line, last_line = 0, header_line
        for row in _elements(self._worksheet._get_source, _ROW):
            line = int(float(row.get("r", line + 1)))
            if line > last_line:
                last_line = line
                yield line, *self._cells(row)
            elif line > header_line and len(row):
                # Which of two rows with one number is meant cannot be known.
                raise Unreadable(problems.BROKEN_WORKBOOK)

    def _cells(self, row: ElementTree.Element) -> tuple[list[str], dict[int, Problem]]:
        texts = [""] * self._width
        found: dict[int, Problem] = {}
        place = -1
        for cell in row:
            address = cell.get("r")
            place = column_index_from_string(address.rstrip("0123456789")) - 1 if address else place + 1
            if place >= self._width:
                continue
            kind = cell.get("t")
            value = cell.findtext(_VALUE)
            inline = cell.find(_INLINE) if kind == "inlineStr" else None
            if inline is not None:
                texts[place] = unescaped(_joined_runs(inline))
            elif kind == "s" and value:
                texts[place] = unescaped(self._strings[int(value)])
            elif value or kind == "e":
                texts[place], is_error = self._typed(cell, (kind, cell.get("s"), value))
                if is_error:
                    found[place] = problems.ERROR_CELL
            # A formula whose saved result is empty text has the type "str".
            elif kind != "str" and cell.find(_FORMULA) is not None:
                found[place] = problems.UNCOMPUTED_CELL
        return texts, found

    def _typed(self, element: ElementTree.Element, key: tuple[str | None, ...]) -> tuple[str, bool]:
        """A cell's text, and whether it is an error, as a date out of range is too. Equal keys have equal values."""
        if key not in self._known:
            if len(self._known) == _MOST_REMEMBERED:
                self._known.clear()
            cell = ReadOnlyCell(self._worksheet, **self._parser.parse_cell(element))
            self._known[key] = _text(cell), cell.data_type == "e"
        return self._known[key]


def _text(cell: Any) -> str:
    value = cell.value
    # The number 7 in the format 000 shows as 007, and is saved so in a CSV.
    if type(value) is int and not cell.number_format.strip("0"):
        return str(value).zfill(len(cell.number_format))
    return unescaped(format_typed(value))


def _joined_runs(item: ElementTree.Element) -> str:
    """A text whose parts may have formats of their own. Its phonetic guide is no part of it."""
    text = item.findtext(_TEXT) or ""
    for run in item.findall(_RUN):
        text += run.findtext(_TEXT) or ""
    return text


def _elements(open_part: Callable[[], IO[bytes]], tag: str) -> Iterator[ElementTree.Element]:
    """Each element of a kind, which is emptied once it has been looked at."""
    # Entities can be declared only before the first element, so the slow parser that refuses them need go no further.
    with open_part() as stream:
        next(defusedxml.ElementTree.iterparse(stream, events=("start",)))
    with open_part() as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == tag:
                yield element
                element.clear()
