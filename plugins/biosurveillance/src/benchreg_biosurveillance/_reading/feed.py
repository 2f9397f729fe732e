"""A timeline's revisions in the order of the replay, whether they come from a log or from snapshots."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from functools import partial
from typing import Any

from attrs import frozen

from benchreg import Sheet
from benchreg_biosurveillance._columns import is_long, picker
from benchreg_biosurveillance._last_rows import LastRowOf, find_last_rows


@frozen(kw_only=True)
class Feed:
    """Revisions by column, sorted by day, report and revision.

    `last_row_of` and `last_rows` are as in `Case`, and `spoilt` has the reports whose rows all have faults.
    Where the feed is a `log`, `log_rows` has each revision's row there.
    `last_copy_day` is the day of the last snapshot, which is in the data even if it changed nothing.
    """

    columns: dict[str, Sequence[Any]]
    last_row_of: LastRowOf
    last_rows: Sequence[int]
    spoilt: Set[str] = frozenset()
    log: Sheet | None = None
    log_rows: Sequence[int] = ()
    last_copy_day: int = 0

    def __len__(self) -> int:
        return len(self.last_row_of) + len(self.spoilt)

    def __contains__(self, report_id: object) -> bool:
        return report_id in self.last_row_of or report_id in self.spoilt


def sort_rows(columns: Mapping[str, Sequence[Any]], rows: Sequence[int]) -> Feed:
    """The feed of these rows, by day, report and then revision or moment. `log_rows` says where each came from."""
    if is_long(len(rows)) and len(rows) == len(columns["report_id"]):
        from benchreg_biosurveillance._long_columns import Unsuitable
        from benchreg_biosurveillance._reading.long_feed import sort_long_feed

        with suppress(Unsuitable):
            return Feed(**sort_long_feed(columns)._asdict())

    days = columns["available_day"]
    by_day: defaultdict[int, array[int]] = defaultdict(partial(array, "I"))
    for row in rows:
        by_day[days[row]].append(row)
    rank = columns.get("revision") or columns.get("moment")
    order = array("I")
    # Sorting a day at a time keeps its IDs in the processor's cache.
    for _, one_day in sorted(by_day.items()):
        by_rank = sorted(one_day, key=rank.__getitem__) if rank else one_day
        order.fromlist(sorted(by_rank, key=columns["report_id"].__getitem__))
    return feed_of(columns, order)


def feed_of(columns: Mapping[str, Sequence[Any]], rows: Sequence[int]) -> Feed:
    """The feed of these rows, which are in order."""
    pick = picker(rows)
    cells: dict[str, Sequence[Any]] = {name: pick(column) for name, column in columns.items()}
    cells["report_id"] = _side_by_side(cells["report_id"])
    last_row_of, last_rows = find_last_rows(cells["report_id"])
    return Feed(columns=cells, last_row_of=last_row_of, last_rows=last_rows, log_rows=rows)


def _side_by_side(texts: Sequence[str]) -> Sequence[str]:
    """Copies that are neighbours in memory, which makes every later pass over them several times quicker."""
    copies = tuple("\n".join(texts).split("\n"))
    return copies if len(copies) == len(texts) else texts
