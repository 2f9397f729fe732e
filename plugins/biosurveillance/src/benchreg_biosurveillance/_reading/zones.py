"""The zone of a timeline that was given none: that of its times, where they agree on one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from benchreg import DateProblem, parse_dates
from benchreg_biosurveillance._calendar import Calendar

NO_ZONE = DateProblem(
    "ambiguous_date",
    "a time falls on another day in UTC than as it is written, and no timezone says where days are cut",
    "give timezone, such as Europe/Oslo or UTC, in the manifest or with --set",
)

_SAMPLE = 500
_SUMMER_TIME = timedelta(hours=1)


def written_times(columns: Sequence[Sequence[str]], order: str | None) -> list[datetime]:
    """The times of some columns that have an offset. Where a sample has none but UTC, the sample stands for all."""
    sample = [cell for column in columns for cell in column[:: len(column) // _SAMPLE + 1]]
    times = _with_offsets(sample, order)
    if any(time.utcoffset() for time in times):
        return _with_offsets([cell for column in columns for cell in column], order)
    return times


def settle_zone(calendar: Calendar, times: Sequence[datetime]) -> DateProblem | None:
    """Choose the calendar's zone from all the times that have an offset, or say why that cannot be done."""
    offsets = Counter[Any](map(datetime.utcoffset, times))
    if not offsets:
        return None
    is_one_place = max(offsets) - min(offsets) <= _SUMMER_TIME
    local = [offset for offset in offsets if offset]
    if not local or (not is_one_place and _is_international(offsets)):
        calendar.is_zone_known = True
    elif any(map(changes_day, times)):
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


def _with_offsets(cells: Sequence[str], order: str | None) -> list[datetime]:
    parsed = parse_dates(list(filter(None, cells)), order)
    return [time for time in parsed if isinstance(time, datetime) and time.tzinfo is not None]
