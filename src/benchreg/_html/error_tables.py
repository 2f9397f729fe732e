"""The tables of one run's error analysis, with a filter by kind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from attrs import evolve, field, frozen

from benchreg import Details, Table

#: The rows of a table are filtered by a column with one of these headings.
_KIND_COLUMNS = ("kind", "outcome")
_MAX_KINDS = 24
#: Beside passages, which show every error, a table is cut at this length to keep the page quick.
_MAX_ROWS = 1_000


@frozen
class ErrorTables:
    """A run's tables, and the kinds to filter them by."""

    name: str
    tables: Sequence[Table] = field(repr=False)
    kinds: Sequence[str]

    def row_classes(self, table: Table) -> list[str]:
        """The style classes of each row of a table, or none if it has no column of kinds."""
        places = {kind: place for place, kind in enumerate(self.kinds)}
        return [f"kinded k{places.get(kind, '')}" for kind in _row_kinds(table)]


def error_tables(name: str, details: Details) -> ErrorTables:
    """Find the kinds of a run's tables."""
    tables = [_cut(table) if details.passages else table for table in details.tables]
    counts = Counter(kind for table in tables for kind in _row_kinds(table))
    return ErrorTables(name, tables, sorted(kind for kind, _ in counts.most_common(_MAX_KINDS)))


def _cut(table: Table) -> Table:
    if len(table.rows) <= _MAX_ROWS:
        return table
    note = f"These are the first {_MAX_ROWS:,} of {len(table.rows):,} rows. The run's details.json has them all."
    return evolve(table, rows=table.rows[:_MAX_ROWS], note=f"{table.note} {note}".strip())


def _row_kinds(table: Table) -> list[str]:
    column = next((place for place, name in enumerate(table.columns) if name.lower() in _KIND_COLUMNS), None)
    return [] if column is None else [str(row[column]) for row in table.rows]
