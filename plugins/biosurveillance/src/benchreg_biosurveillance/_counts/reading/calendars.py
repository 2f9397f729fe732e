"""Which calendar a table's times follow, and the period in which each time falls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise

from benchreg import DateProblem, Options
from benchreg_biosurveillance._counts.calendar import (
    DAY,
    FIRST_WEEKDAY,
    ISO,
    MMWR,
    MONTH,
    PERIOD,
    WEEK,
    Calendar,
    week_of,
    week_start,
)
from benchreg_biosurveillance._counts.reading.table import WEEK_ENDS, WEEK_STARTS, Table
from benchreg_biosurveillance._counts.reading.times import Time

_SUNDAY, _MONDAY, _SATURDAY = 0, 1, 6

_OTHER_KIND = DateProblem(
    "invalid_date",
    "a time is not of the counts' kind: one has numbered periods, dates, weeks or months, and the other has not",
    "name periods in the same way everywhere",
)
_NO_SUCH_WEEK = DateProblem(
    "invalid_date", "a year has no week of that number", "correct it or, for MMWR weeks, give --set weeks=mmwr"
)
_WHICH_SIDE = DateProblem(
    "ambiguous_date",
    "a date falls between the counts' dates, which may be the first or the last days of their weeks",
    "say which with --set week_date=start or week_date=end",
)
_WHICH_SYSTEM = DateProblem(
    "ambiguous_date",
    "a date falls in one ISO week and in another MMWR week",
    "say which the tables use with --set weeks=iso or weeks=mmwr",
)


def week_system(table: Table, times: Iterable[Time] = ()) -> tuple[str, bool]:
    """The system of a table's numbered weeks, and whether the user, a heading or a week 53 says so."""
    if table.source.options["weeks"]:
        return table.source.options["weeks"], True
    headings = table.heading("week") + table.heading("year")
    for system in (MMWR, ISO):
        if system in headings:
            return system, True
    long_years = {time.number for time in times if time.kind == WEEK and time.part == 53}
    fitting = [system for system in (ISO, MMWR) if all(week_start(year, 53, system) for year in long_years)]
    if len(fitting) == 1:
        return fitting[0], True
    return ISO, False


def count_calendars(
    table: Table, role: str, times: Sequence[Time], rows: Mapping[str, list[int]]
) -> dict[str, Calendar]:
    """The calendar of each series in a table of counts. They share a unit, and weeks may begin on different days."""
    kind = times[0].kind
    if kind == WEEK:
        system, is_sure = week_system(table, set(times))
        return dict.fromkeys(rows, Calendar.of_weeks(system, is_sure=is_sure, has_names=True))
    if kind != DAY:
        return dict.fromkeys(rows, Calendar(kind))
    days = {name: sorted({times[row].number for row in own}) for name, own in rows.items()}
    if table.source.options["unit"] == DAY:
        return dict.fromkeys(rows, Calendar(DAY))
    unit = _unit(table, days.values())
    if unit != WEEK:
        return dict.fromkeys(rows, Calendar(unit))
    return {name: _weekly(own[0] % 7, table.heading(role), table.source.options) for name, own in days.items()}


def _unit(table: Table, series: Collection[Sequence[int]]) -> str:
    gaps: Counter[int] = Counter()
    for days in series:
        gaps.update(later - earlier for earlier, later in pairwise(days))
    dates = [date.fromordinal(day) for day in set().union(*series)]
    is_month_end = all(date.fromordinal(each.toordinal() + 1).day == 1 for each in dates)
    if gaps and (is_month_end or len({each.day for each in dates}) == 1):
        return MONTH
    if all(gap % 7 == 0 for gap in gaps):
        return WEEK
    usual = gaps.most_common(1)[0][0]
    if usual in (7, 28, 30, 31):
        cause = "most dates are a week or a month apart, and some are not"
        table.stop(None, "irregular_dates", cause, "correct those dates or, for daily counts, give --set unit=day")
    return DAY


def _weekly(weekday: int, heading: str, options: Options) -> Calendar:
    system = options["weeks"]
    side = options["week_date"] or ""
    if not side and heading in (*WEEK_STARTS, *WEEK_ENDS):
        side = "start" if heading in WEEK_STARTS else "end"
    if not side and weekday == _SUNDAY and system:
        side = "start" if system == MMWR else "end"
    side = side or {_MONDAY: "start", _SATURDAY: "end"}.get(weekday, "")
    first_day = weekday if side == "start" else (weekday + 1) % 7
    for own, begins in FIRST_WEEKDAY.items():
        if side and first_day == begins:
            system = system or own
    return Calendar(WEEK, weekday, side, system or ISO, is_system_sure=system is not None)


def period_of(calendar: Calendar, time: Time) -> int | DateProblem:
    """The calendar's number for the period in which a time falls."""
    if time.kind == PERIOD or calendar.unit == PERIOD:
        return time.number if time.kind == calendar.unit else _OTHER_KIND
    if time.kind == DAY:
        return _of_day(calendar, time.number)
    if time.kind != calendar.unit:
        return _OTHER_KIND
    if time.kind == MONTH:
        return time.number * 12 + time.part - 1
    start = week_start(time.number, time.part, calendar.system)
    if start is None:
        return _NO_SUCH_WEEK
    if not (calendar.is_system_sure or calendar.has_week_names):
        return _WHICH_SYSTEM
    # The period whose date lies in that week.
    return (start + 6 - calendar.weekday) // 7


def _of_day(calendar: Calendar, ordinal: int) -> int | DateProblem:
    if calendar.unit == WEEK and not calendar.side and ordinal % 7 != calendar.weekday:
        return _WHICH_SIDE
    if calendar.has_week_names and not calendar.is_system_sure and week_of(ordinal, ISO) != week_of(ordinal, MMWR):
        return _WHICH_SYSTEM
    return calendar.period_of(ordinal)


def periods_of(table: Table, calendar: Calendar, times: Sequence[Time], rows: Sequence[int]) -> list[int]:
    """The period of each of some rows."""
    own = [times[row] for row in rows]
    if calendar.unit == PERIOD and own[0].kind == PERIOD:
        return [time.number for time in own]
    known = _known_periods(calendar)
    for time in dict.fromkeys(own):
        if time not in known:
            period = period_of(calendar, time)
            if isinstance(period, DateProblem):
                table.stop(rows[own.index(time)], period.code, period.cause, period.mend)
            known[time] = period
    return list(map(known.__getitem__, own))


@lru_cache(maxsize=8)
def _known_periods(calendar: Calendar) -> dict[Time, int]:
    """The periods that have been worked out for a calendar. Most series of a table have the same dates."""
    return {}
