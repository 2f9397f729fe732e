"""Data frames, which a Python caller may give in place of files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from benchreg._errors import import_extra


def as_records(given: Any) -> Any:
    """A data frame of any library as its rows, each a dict with None for no value. Anything else stays as it is."""
    if not (hasattr(type(given), "columns") and hasattr(given, "shape")):
        return given
    if any(getattr(getattr(given, "index", None), "names", ())):
        given = given.reset_index(drop=set(given.index.names) <= set(given.columns))
    return _rows(import_extra("narwhals", "frames").from_native(given, eager_only=True))


def _rows(frame: Any) -> Iterator[dict[str, Any]]:
    columns = [(frame.get_column(name).to_list(), frame.get_column(name).is_null().to_list()) for name in frame.columns]
    for row in range(len(frame)):
        yield dict(zip(frame.columns, (None if nulls[row] else cells[row] for cells, nulls in columns), strict=True))
