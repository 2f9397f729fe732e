"""The zone of a timeline that was given none: that of its times, where they agree on one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from benchreg import DateProblem, parse_dates
from benchreg_biosurveillance._calendar import Calendar
from benchreg_biosurveillance._columns import is_long

NO_ZONE = DateProblem(
    "ambiguous_date",
    "a time falls on another day in UTC than as it is written, and no timezone says where days are cut",
    "give timezone, such as Europe/Oslo or UTC, in the manifest or with --set",
)

_SAMPLE = 500
_SUMMER_TIME = timedelta(hours=1)


def settle_zone(calendar: Calendar, columns: Sequence[Sequence[str]]) -> DateProblem | None:
    """Choose the calendar's zone from the times of some columns that have an offset, or say why that cannot be done."""
    sample = [cell for column in columns for cell in column[:: len(column) // _SAMPLE + 1]]
    offsets, has_other_day = _offsets(sample, calendar.date_order)
    # Where a sample has no offset but UTC's, it stands for all.
    if any(offsets):
        found = [_offsets(column, calendar.date_order) for column in columns]
        offsets = sum((own for own, _ in found), Counter())
        has_other_day = any(own for _, own in found)
    if not offsets:
        return None
    is_one_place = max(offsets) - min(offsets) <= _SUMMER_TIME
    local = [offset for offset in offsets if offset]
    if not local or (not is_one_place and _is_international(offsets)):
        calendar.is_zone_known = True
    elif has_other_day:
        if len(offsets) > 1:
            return NO_ZONE
        calendar.zone = timezone(local[0])
        calendar.zone_name = str(calendar.zone)
        calendar.is_zone_known = True
    return None


def changes_day(time: datetime) -> bool:
    """Whether a time has another date in UTC."""
    return time.tzinfo is not None and time.astimezone(UTC).date() != time.date()


def _is_international(offsets: Counter[timedelta]) -> bool:
    """Whether the times are mostly in UTC, or are from several places, as in a news feed. UTC is then the one clock."""
    local = [offset for offset in offsets if offset]
    return offsets[timedelta()] * 2 >= offsets.total() or max(local) - min(local) > _SUMMER_TIME


def _offsets(cells: Sequence[str], order: str | None) -> tuple[Counter[timedelta], bool]:
    """How many cells have each offset, and whether any has another date in UTC."""
    if is_long(len(cells)):
        from benchreg_biosurveillance._long_columns import Unsuitable
        from benchreg_biosurveillance._reading.long_times import written_offsets

        with suppress(Unsuitable):
            return written_offsets(cells)
    parsed = parse_dates(list(filter(None, cells)), order)
    times = [time for time in parsed if isinstance(time, datetime) and time.tzinfo is not None]
    return Counter[Any](map(datetime.utcoffset, times)), any(map(changes_day, times))
