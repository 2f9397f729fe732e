"""Cutting time into a timeline's days."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import repeat
from math import floor, inf
from operator import sub
from typing import Any

from attrs import define

from benchreg import DateProblem, parse_date, parse_dates

_EPOCH, _NAIVE_EPOCH = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1)
_SECONDS_A_DAY = 86_400


@define
class Calendar:
    """Day 1 is the date `start` in `zone`. A moment is a POSIX time; one written with no zone is read in `zone`."""

    zone: tzinfo = UTC
    start: date | None = None
    date_order: str | None = None
    zone_name: str = "UTC"
    #: Whether the zone was given or the data's times decided it. If not, UTC is only a default.
    is_zone_known: bool = False
    #: The earliest moment at which an event is ready. A start that is not given is no later than this.
    first_ready: float = inf

    def moment(self, text: str) -> float | DateProblem:
        """The moment that a cell spells. A date alone is its first moment."""
        return self.placed(parse_date(text, self.date_order))

    def moments(self, texts: Sequence[str]) -> list[float | DateProblem]:
        """`moment` for each of many cells."""
        parsed: list[Any] = list(parse_dates(texts, self.date_order))
        # Subtracting fails unless all have a zone, or all have none, as the first does.
        with suppress(TypeError):
            first_zone = getattr(parsed[0], "tzinfo", None) if parsed else None
            if first_zone or self.zone is UTC:
                epoch = _EPOCH if first_zone else _NAIVE_EPOCH
                return list(map(timedelta.total_seconds, map(sub, parsed, repeat(epoch))))
        return list(map(self.placed, parsed))

    def placed(self, parsed: datetime | DateProblem) -> float | DateProblem:
        """The moment of a date that has been read."""
        if isinstance(parsed, DateProblem):
            return parsed
        if parsed.tzinfo is None and self.zone is not UTC:
            # `replace(tzinfo=...)` takes several times as long, and so does `timestamp()`.
            parsed = datetime.combine(parsed, parsed.time(), self.zone)
        return (parsed - (_EPOCH if parsed.tzinfo else _NAIVE_EPOCH)).total_seconds()

    def begin(self, first_report: float) -> tuple[str, str]:
        """Start on the first date in the data. Returns the cause and the fix of a warning that says so."""
        self.start = _local_time(min(first_report, self.first_ready), self.zone).date()
        first = "report" if first_report <= self.first_ready else "event's ready_at"
        return (
            f"no start is given, so day 1 is the date of the first {first}",
            "give start in the manifest or with --set",
        )

    def date_of(self, day: int) -> date | None:
        """A day's date, if there is a start."""
        return None if self.start is None else self.start + timedelta(day - 1)

    def days(self, moments: Sequence[float]) -> list[int]:
        """The day of each moment, which is under 1 before the start. There must be a start."""
        assert self.start is not None
        day_zero = self.start.toordinal() - 1
        if isinstance(self.zone, timezone):
            first = _EPOCH.toordinal() - day_zero
            offset = self.zone.utcoffset(None).total_seconds()
            return [first + floor(moment + offset) // _SECONDS_A_DAY for moment in moments]
        local_time = datetime.fromtimestamp if min(moments, default=0) >= 0 else _local_time
        return [local.toordinal() - day_zero for local in map(local_time, moments, repeat(self.zone))]


def _local_time(moment: float, zone: tzinfo) -> datetime:
    """`datetime.fromtimestamp`, which is quicker, fails on Windows before 1970, where a spreadsheet's day 0 lies."""
    return (_EPOCH + timedelta(seconds=moment)).astimezone(zone)


# Listing the zones reads the disk, and a manifest may ask once for each of its timelines.
@lru_cache(maxsize=64)
def find_zone(name: str) -> tuple[str, tzinfo] | None:
    """A zone of the IANA database or a fixed offset, under its proper name. None if there is no such zone."""
    if name.strip().upper() in ("UTC", "Z"):
        return "UTC", UTC
    offset = re.fullmatch(r"(?:UTC)?([+-])([01]\d|2[0-3]):([0-5]\d)", name.strip().upper())
    if offset:
        zone = timezone(timedelta(hours=int(offset[1] + offset[2]), minutes=int(offset[1] + offset[3])))
        return str(zone), zone

    from zoneinfo import ZoneInfo, available_timezones

    # "localtime" is whatever this machine is set to, so it would give another report elsewhere.
    proper = {key.lower(): key for key in available_timezones() - {"localtime"}}.get(name.strip().lower())
    return None if proper is None else (proper, ZoneInfo(proper))
