"""Cutting time into a timeline's days."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, date, datetime, tzinfo

from attrs import define

from benchreg_biosurveillance._reading._dates import DateProblem, parse_date


@define
class Calendar:
    """Day 1 is the date `start` in `zone`. A moment is a POSIX time; one written with no zone is read in `zone`."""

    zone: tzinfo = UTC
    start: date | None = None
    date_order: str | None = None

    def moment(self, text: str) -> float | DateProblem:
        """The moment that a cell spells. A date alone is its first moment."""
        parsed = parse_date(text, self.date_order)
        if isinstance(parsed, DateProblem):
            return parsed
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=self.zone)).timestamp()

    def date_of(self, moment: float) -> date:
        """The date in the zone at a moment."""
        return datetime.fromtimestamp(moment, self.zone).date()

    def days(self, moments: Sequence[float]) -> list[int]:
        """The day of each moment, which is under 1 before the start. There must be a start."""
        assert self.start is not None
        day_zero, zone = self.start.toordinal() - 1, self.zone
        return [datetime.fromtimestamp(moment, zone).toordinal() - day_zero for moment in moments]


def find_zone(name: str) -> tuple[str, tzinfo] | None:
    """A zone of the IANA database under its proper name, whatever the case. None if there is no such zone."""
    if name.strip().upper() in ("UTC", "Z"):
        return "UTC", UTC

    from zoneinfo import ZoneInfo, available_timezones

    # "localtime" is whatever this machine is set to, so it would give another report elsewhere.
    proper = {key.lower(): key for key in available_timezones() - {"localtime"}}.get(name.strip().lower())
    return None if proper is None else (proper, ZoneInfo(proper))
