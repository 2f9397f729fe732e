"""Parquet, through pyarrow. Its rows are numbered as if a header stood on line 1."""

from __future__ import annotations

from typing import Any

from attrs import evolve

from benchreg._errors import import_extra
from benchreg._tables import problems
from benchreg._tables.cells import format_typed
from benchreg._tables.columns import Wanted
from benchreg._tables.problems import Reporter, Unreadable
from benchreg._tables.sheet import Sheet
from benchreg._tables.sheet_builder import SheetBuilder

_BATCH_ROWS = 10_000


def read_parquet(content: bytes, wanted: Wanted, report: Reporter) -> Sheet:
    """Read the wanted columns as the text that a CSV would hold."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        return _read(arrow, parquet.ParquetFile(arrow.BufferReader(content)), wanted, report)
    except (arrow.ArrowException, OSError, ValueError, OverflowError):
        raise Unreadable(problems.BROKEN_PARQUET) from None


def _read(arrow: Any, file: Any, wanted: Wanted, report: Reporter) -> Sheet:
    names = ["" if name.startswith("__index_level_") else name for name in file.schema_arrow.names]
    stored = len(names)
    indexes = _range_indexes(file)
    names += indexes
    header = wanted.require(evolve(wanted.match(1, names), is_plausible=True))
    width, metadata = len(names), file.metadata
    problems.check_size(metadata.num_rows, width)
    unpacked_bytes = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    if unpacked_bytes > problems.MAX_UNPACKED_BYTES:
        raise Unreadable(problems.UNPACKS_TOO_LARGE)
    builder, line = SheetBuilder(wanted, header, report), 2
    ranges = list(indexes.values())

    def texts(batch: Any, place: int) -> list[str]:
        if place < stored:
            return _texts(arrow, batch.column(place))
        return list(map(str, ranges[place - stored][line - 2 : line - 2 + len(batch)]))

    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        columns = {place: texts(batch, place) for place in builder.positions}
        # The other columns matter only to tell a blank row from one that lacks its wanted cells.
        if not any(map(all, columns.values())):
            for place in header.named_positions():
                if place not in columns:
                    columns[place] = texts(batch, place)
        cells = [""] * (len(batch) * width)
        for place, column in columns.items():
            cells[place::width] = column
        builder.add(cells, width, range(line, line + len(batch)))
        line += len(batch)
    return builder.finish("Parquet")


def _range_indexes(file: Any) -> dict[str, range]:
    """The named index of a pandas frame, if it is a range. pandas keeps that in the metadata, and in no column."""
    found = {}
    try:
        for index in file.schema_arrow.pandas_metadata["index_columns"]:
            if not isinstance(index, dict) or index["kind"] != "range":
                continue
            name, numbers = index["name"], range(index["start"], index["stop"], index["step"])
            # The metadata outlives a filter or a join by another library, and is then of other rows.
            fits_rows = len(numbers) == file.metadata.num_rows
            if isinstance(name, str) and name not in file.schema_arrow.names and fits_rows:
                found[name] = numbers
    except (KeyError, TypeError, ValueError):
        return {}
    return found


def _texts(arrow: Any, column: Any) -> list[str]:
    if arrow.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if arrow.types.is_timestamp(column.type):
        # Python's own times end at microseconds.
        column = column.cast(arrow.timestamp("us", column.type.tz), safe=False)
    elif arrow.types.is_decimal(column.type):
        # Databases export IDs as decimals, with more digits than a float keeps.
        return list(map(_decimal_text, column.to_pylist()))
    elif arrow.types.is_float32(column.type):
        # By way of text, 0.1 stays 0.1 and does not become 0.10000000149.
        column = column.cast(arrow.string()).cast(arrow.float64())
    return [value if type(value) is str else format_typed(value) for value in column.to_pylist()]


def _decimal_text(value: Any) -> str:
    if value is None:
        return ""
    text = f"{value:f}"
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return text
