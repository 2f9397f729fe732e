"""Finding a report's last row, which also serves as a number for the report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import repeat

from benchreg_biosurveillance._columns import is_long, large_dict, picked


class LastRowOf(Mapping[str, int]):
    """The last row of each report, by its ID. `ids` and `rows` are its keys and values.

    A plain replay looks no single report up, so the dict, which is slow to make for a million, waits until one is.
    """

    def __init__(self, ids: Sequence[str], rows: Sequence[int]) -> None:
        self.ids = ids
        self.rows = rows

    @cached_property
    def by_id(self) -> Mapping[str, int]:
        """The same as a dict."""
        by_id = large_dict()
        by_id.update(zip(self.ids, self.rows, strict=True))
        return by_id

    def __getitem__(self, report_id: str) -> int:
        return self.by_id[report_id]

    def __contains__(self, report_id: object) -> bool:
        return report_id in self.by_id

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def look_up(self, report_ids: Sequence[str]) -> Sequence[int]:
        """The last row of each of these reports, or -1 if there is no such report."""
        if self.ids and is_long(len(report_ids)):
            from benchreg_biosurveillance._long_columns import Unsuitable, look_up

            with suppress(Unsuitable):
                return look_up(self.ids, self.rows, report_ids)
        return list(map(self.by_id.get, report_ids, repeat(-1)))


def spread(cells: Sequence[str], at_rows: Sequence[int], last_rows: Sequence[int]) -> Sequence[str]:
    """For each row, the cell that is at its report's last row, or "" if none is. A cell at -1 is left out."""
    if cells and is_long(len(last_rows)):
        from benchreg_biosurveillance import _long_columns

        return _long_columns.spread(cells, at_rows, last_rows)
    placed = [""] * (len(last_rows) + 1)
    for row, cell in zip(at_rows, cells, strict=True):
        placed[row] = cell
    return picked(placed, last_rows)


def find_last_rows(report_ids: Sequence[str]) -> tuple[LastRowOf, Sequence[int]]:
    """The last row of each report: by its ID, and for each of its rows."""
    by_id: dict[str, int] = large_dict()
    backwards = tuple(map(by_id.setdefault, reversed(report_ids), reversed(range(len(report_ids)))))
    last_row_of = LastRowOf(tuple(by_id), tuple(by_id.values()))
    last_row_of.by_id = by_id
    return last_row_of, backwards[::-1]
