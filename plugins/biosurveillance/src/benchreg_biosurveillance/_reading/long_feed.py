"""`feed.sort_rows` for a long feed, with numpy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchreg_biosurveillance._columns import picked
from benchreg_biosurveillance._last_rows import LastRowOf
from benchreg_biosurveillance._long_columns import (
    Numbers,
    TextArray,
    Unsuitable,
    as_array,
    changes,
    stable_order,
    taken,
)


class SortedFeed(NamedTuple):
    """The fields of a `Feed` that sorting gives."""

    columns: dict[str, Sequence[Any]]
    last_row_of: LastRowOf
    last_rows: Sequence[int]
    log_rows: Sequence[int]


def sort_long_feed(columns: Mapping[str, Sequence[Any]]) -> SortedFeed:
    """Sort all the rows, or raise `Unsuitable`."""
    try:
        days = np.fromiter(columns["available_day"], np.int64, len(columns["available_day"]))
    except OverflowError:
        raise Unsuitable from None
    if days.max() >= 2**20:
        raise Unsuitable
    ids = TextArray(columns["report_id"])
    reports = ids.ranks()
    keys = days * len(days) + reports
    order = stable_order(keys)
    if rank := columns.get("revision") or columns.get("moment"):
        _order_within_days(order, changes(keys.take(order)), rank)
    reports = reports.take(order)

    places = np.arange(len(order))
    last_of_report = np.zeros(len(order), np.int64)
    np.maximum.at(last_of_report, reports, places)
    last_rows = last_of_report.take(reports)
    is_last = last_rows == places
    distinct_ids = ids.copies(order[is_last])
    made = {
        "report_id": taken(distinct_ids, np.cumsum(is_last)[last_rows] - 1),
        "available_day": _sorted_days(days),
    }
    return SortedFeed(
        columns={name: made.get(name) or taken(column, order) for name, column in columns.items()},
        last_row_of=LastRowOf(tuple(distinct_ids), as_array(places[is_last])),
        last_rows=as_array(last_rows),
        log_rows=as_array(order),
    )


def _order_within_days(order: Numbers, is_new: Numbers, rank: Sequence[Any]) -> None:
    """Sort by `rank` the rows that one report has on one day. `is_new` marks the first of each such run."""
    tied = np.flatnonzero(~is_new | ~np.append(is_new[1:], True))
    by_rank = tied[np.argsort(picked(rank, order[tied].tolist()), kind="stable")]
    runs = np.cumsum(is_new, dtype=np.int64)
    order[tied] = order[by_rank[stable_order(runs[by_rank])]]


def _sorted_days(days: Numbers) -> tuple[int, ...]:
    """Sorted days as plain ints, with one object for each day."""
    counts = np.bincount(days)
    cells: list[int] = []
    for day, rows in zip(np.flatnonzero(counts).tolist(), counts[counts > 0].tolist(), strict=True):
        cells += [day] * rows
    return tuple(cells)
