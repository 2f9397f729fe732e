"""The tables that a task hands to the host to show. They are plain text: the host escapes it for each medium."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from attrs import field, frozen

Cell: TypeAlias = str | int | float | None


@frozen
class Table:
    """A titled table. For people, floats are rounded and None shows as "n/a"; CSV keeps every digit.

    Under `--by`, the host fills `groups` in a table of details whose rows are cases: for each row, as in a `Passage`.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]] = field(repr=False)
    note: str = ""
    groups: Sequence[Mapping[str, str]] = field(default=(), repr=False)

    def is_numeric(self, column: int) -> bool:
        """Whether a column holds numbers alone, and so lines up on the right."""
        return not any(isinstance(row[column], str) and row[column] for row in self.rows)
