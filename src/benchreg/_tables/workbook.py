"""xlsx, through openpyxl. Cells that it would quietly give as blank are faults here."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import range_boundaries
from openpyxl.xml.constants import SHARED_STRINGS

from benchreg._errors import Refusal
from benchreg._tables import problems
from benchreg._tables.cells import format_typed, match_name
from benchreg._tables.columns import Header, Wanted
from benchreg._tables.problems import Problem, Reporter, Unreadable
from benchreg._tables.sheet import Sheet
from benchreg._tables.sheet_builder import SheetBuilder
from benchreg._tables.workbook_cells import SheetCells, shared_strings, unescaped

_BATCH_ROWS = 2000
_SCAN_BYTES = 2**20
# Built-in formats of Chinese, Japanese, Korean and Thai dates and times, which openpyxl takes for plain numbers.
_EAST_ASIAN_DATES = {*range(27, 37), *range(50, 59), *range(71, 82)}
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})["']""")


def read_workbook(content: bytes, wanted: Wanted, report: Reporter, name: str | None) -> Sheet:
    """Read the sheet of this name, or else the one visible sheet that has the wanted columns."""
    with _library_failures():
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # zipfile never unpacks a member past the size that it declares.
            if sum(member.file_size for member in archive.infolist()) > problems.MAX_UNPACKED_BYTES:
                raise Unreadable(problems.UNPACKS_TOO_LARGE)
        book = _open(content)
        worksheet, header = _choose_sheet(book, wanted, name)
        builder = SheetBuilder(wanted, header, report)
        if name is None:
            builder.skipped["sheet"] = len(book.worksheets) - 1
        _check_merges(_merges(worksheet), header, builder, report)
        return _read_rows(worksheet, header, builder, report)


@contextmanager
def _library_failures() -> Iterator[None]:
    """openpyxl fails on a damaged file with nearly any exception, and warns of styles that do not matter here."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (Unreadable, Refusal):
        raise
    except Exception:
        raise Unreadable(problems.BROKEN_WORKBOOK) from None


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """Keep escapes as they are. openpyxl undoes only that of the underscore, after which none can be trusted."""
        part = self.package.find(SHARED_STRINGS)  # type: ignore[no-untyped-call]
        if part:
            self.shared_strings.extend(shared_strings(lambda: self.archive.open(part.PartName[1:])))


def _open(content: bytes) -> Any:
    reader = _Reader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    reader.read()
    book: Any = reader.wb
    dates = {place for place, style in enumerate(book._cell_styles) if style.numFmtId in _EAST_ASIAN_DATES}
    book._date_formats = {*book._date_formats, *dates}
    for worksheet in book.worksheets:
        # Some programs state a sheet's size wrongly, and openpyxl would stop reading there.
        worksheet.reset_dimensions()
    return book


def _choose_sheet(book: Any, wanted: Wanted, name: str | None) -> tuple[Any, Header]:
    title = None if name is None else match_name(name, book.sheetnames)
    if name is not None and title is None:
        raise Unreadable(problems.NO_SHEET, detail=f"it has {', '.join(book.sheetnames)}")
    found = []
    for worksheet in book.worksheets:
        if worksheet.title == title or (title is None and worksheet.sheet_state == "visible"):
            header = wanted.search(_rows_as_text(worksheet))
            if header:
                found.append((worksheet, header))
    if not found:
        raise Unreadable(problems.EMPTY)
    worksheet, header = max(found, key=lambda candidate: candidate[1].rank)
    wanted.require(header)
    titles = [sheet.title for sheet, other in found if wanted.is_certain(other) or other.rank == header.rank]
    if len(titles) > 1:
        raise Unreadable(problems.SEVERAL_SHEETS, detail=", ".join(titles))
    return worksheet, header


def _rows_as_text(worksheet: Any) -> Iterator[tuple[int, list[str]]]:
    for line, row in enumerate(worksheet.iter_rows(values_only=True), 1):
        yield line, [unescaped(format_typed(value)) for value in row]


def _merges(worksheet: Any) -> set[bytes]:
    """A sheet's merged ranges, which come after its rows."""
    merges, tail = set(), b""
    with worksheet._get_source() as stream:
        while block := stream.read(_SCAN_BYTES):
            markup = tail + block
            merges.update(_MERGE.findall(markup))
            tail = markup[-100:]
    return merges


def _check_merges(merges: set[bytes], header: Header, builder: SheetBuilder, report: Reporter) -> None:
    ranges: list[Any] = [range_boundaries(merge.decode()) for merge in merges]
    for left, top, right, bottom in sorted(ranges):
        if not header.line < top < bottom:
            continue
        names = [name for name, place in builder.candidates if left <= place + 1 <= right]
        if names:
            report(problems.MERGED_ROWS, top, ", ".join(names))
        for place in builder.other_positions:
            if left <= place + 1 <= right:
                builder.defer(place, problems.MERGED_ROWS, top)


def _read_rows(worksheet: Any, header: Header, builder: SheetBuilder, report: Reporter) -> Sheet:
    width = max([*header.named_positions(), *builder.positions]) + 1
    cells: list[str] = []
    lines = []
    for line, row, found in SheetCells(worksheet, width).rows_below(header.line):
        problems.check_size(line, width)
        if found and _spoils_row(found, line, builder, report):
            continue
        cells += row
        lines.append(line)
        if len(lines) == _BATCH_ROWS:
            builder.add(cells, width, lines)
            cells, lines = [], []
    builder.add(cells, width, lines)
    return builder.finish("xlsx")


def _spoils_row(found: Mapping[int, Problem], line: int, builder: SheetBuilder, report: Reporter) -> bool:
    """Report the problems of a row's cells, and return whether one is in a wanted column."""
    is_spoilt = False
    for name, place in builder.candidates:
        if place in found:
            report(found[place], line, name)
            is_spoilt = True
    for place in builder.other_positions:
        if place in found:
            builder.defer(place, found[place], line)
    return is_spoilt
