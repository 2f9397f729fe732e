"""What the checks need of a table, and a stand-in for rows that were made in Python."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from numbers import Integral, Real
from typing import Any, Protocol, TypeVar

import attrs

from benchreg import Column, Source, fold_name, shown_id, whole_number

T = TypeVar("T")


class Rows(Protocol):
    """The part of `benchreg.Sheet` that the checks use."""

    def __len__(self) -> int: ...
    def __contains__(self, name: str) -> bool: ...
    def __getitem__(self, name: str) -> list[str]: ...
    def convert(self, name: str, function: Callable[[str], T]) -> list[T]: ...
    def whole_numbers(self, name: str) -> list[int | None]: ...
    def fault(self, row: int | None, code: str, cause: str, mend: str, detail: str = "") -> None: ...
    def warn(self, row: int | None, cause: str, mend: str = "", detail: str = "") -> None: ...


class ObjectRows:
    """Records or mappings, spelt as a table would spell them, so that one set of checks serves both."""

    def __init__(self, source: Source, title: str, rows: Sequence[Any], columns: Sequence[Column]) -> None:
        self._source = source
        self._title = title
        self._length = len(rows)
        records = [_fields(row) for row in rows]
        keys = {fold_name(str(key)): key for key in dict.fromkeys(key for record in records for key in record)}
        self._cells: dict[str, list[str]] = {}
        for column in columns:
            spellings = [keys[name] for name in (column.name, *column.aliases) if name in keys]
            if spellings:
                cells = [_format(record.get(spellings[0])) for record in records]
                self._cells[column.name] = cells if column.verbatim else [cell.strip() for cell in cells]

    def __len__(self) -> int:
        return self._length

    def __contains__(self, name: str) -> bool:
        return name in self._cells

    def __getitem__(self, name: str) -> list[str]:
        return self._cells.get(name) or [""] * self._length

    def convert(self, name: str, function: Callable[[str], T]) -> list[T]:
        converted = {cell: function(cell) for cell in dict.fromkeys(self[name])}
        return [converted[cell] for cell in self[name]]

    def whole_numbers(self, name: str) -> list[int | None]:
        return self.convert(name, whole_number)

    def fault(self, row: int | None, code: str, cause: str, mend: str, detail: str = "") -> None:
        self._source.fault(
            code, cause, mend, file=self._title, line=None if row is None else row + 1, detail=shown_id(detail)
        )

    def warn(self, row: int | None, cause: str, mend: str = "", detail: str = "") -> None:
        self._source.warn(cause, mend, file=self._title, line=None if row is None else row + 1, detail=shown_id(detail))


def _fields(row: Any) -> Mapping[Any, Any]:
    """A row's fields. Anything that is no record has none, and so is refused for its blank ID."""
    if isinstance(row, Mapping):
        return row
    if attrs.has(type(row)):
        return attrs.asdict(row, recurse=False)
    if isinstance(row, tuple):
        return dict(zip(getattr(row, "_fields", ()), row, strict=False))
    return getattr(row, "__dict__", {})


def _format(value: Any) -> str:
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, list | tuple):
        return json.dumps(value, default=str) if value else ""
    # pandas marks a blank with NaN or NaT, which differ from themselves, or with NA.
    if value is None or str(value) == "<NA>" or value != value:
        return ""
    if isinstance(value, Real) and float(value).is_integer():
        return str(int(float(value)))
    return value.isoformat() if isinstance(value, date) else str(value)
