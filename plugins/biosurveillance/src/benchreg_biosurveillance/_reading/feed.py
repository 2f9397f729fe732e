"""A timeline's revisions in the order of the replay, whether they come from a log or from snapshots.

On a large feed most of the time goes on waiting for memory. So each ID is looked up once, to give its report a number,
and rows are sorted a day at a time, while that day's cells are in the processor's cache.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

from attrs import frozen

from benchreg_biosurveillance._case import large_dict, picked
from benchreg_biosurveillance._reading.rows import Rows


@frozen(kw_only=True)
class Feed:
    """Revisions by column, sorted by day, report and revision.

    `number_of` numbers every report, even one whose rows all have faults, and `row_reports` has each row's number.
    Where the feed is a `log`, a report's number is its first row there, and `log_rows` has each revision's row.
    Otherwise the numbers run from 0 with no gaps.
    `last_copy_day` is the day of the last snapshot, which is in the data even if it changed nothing.
    """

    columns: dict[str, Sequence[Any]]
    number_of: Mapping[str, int]
    row_reports: Sequence[int]
    log: Rows | None = None
    log_rows: Sequence[int] = ()
    last_copy_day: int = 0


def number_reports(report_ids: Iterable[str]) -> tuple[dict[str, int], Sequence[int]]:
    """Number each report by its first row. Returns the number of each ID, and that of each row."""
    number_of: dict[str, int] = large_dict()
    return number_of, array("I", map(number_of.setdefault, report_ids, count()))


def sort_rows(
    columns: Mapping[str, Sequence[Any]], rows: Iterable[int]
) -> tuple[dict[str, Sequence[Any]], Sequence[int]]:
    """These rows by day, report and then revision or moment: their columns, and where each row came from."""
    days = columns["available_day"]
    by_day: defaultdict[int, array[int]] = defaultdict(partial(array, "I"))
    for row in rows:
        by_day[days[row]].append(row)

    rank = columns.get("revision") or columns.get("moment")
    cells: dict[str, list[Any]] = {name: [] for name in columns}
    order = array("I")
    for day in sorted(by_day):
        one_day = sorted(by_day[day], key=rank.__getitem__) if rank else list(by_day[day])
        one_day.sort(key=columns["report_id"].__getitem__)
        order.fromlist(one_day)
        for name, column in columns.items():
            if name == "available_day":
                cells[name] += [day] * len(one_day)
            elif name == "report_id":
                cells[name] += _side_by_side(picked(column, one_day))
            else:
                cells[name] += picked(column, one_day)
    return {name: tuple(cells.pop(name)) for name in columns}, order


def _side_by_side(texts: Sequence[str]) -> Sequence[str]:
    """Copies that are neighbours in memory, which makes every later pass over them several times quicker."""
    copies = "\n".join(texts).split("\n")
    return copies if len(copies) == len(texts) else texts
