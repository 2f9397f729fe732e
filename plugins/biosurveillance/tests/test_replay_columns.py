"""The work on whole columns, held to plain loops."""

from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from hypothesis import example, given, strategies as st

from benchreg import parse_date, parse_dates
from benchreg_biosurveillance._calendar import Calendar
from benchreg_biosurveillance._columns import converted, first_places
from benchreg_biosurveillance._last_rows import find_last_rows

columns = st.lists(st.text("ab", max_size=2), max_size=20)


@given(columns)
def test_each_row_has_the_last_row_of_its_report(ids):
    expected = [max(row for row, other in enumerate(ids) if other == own) for own in ids]
    assert find_last_rows(ids) == (dict(zip(ids, expected, strict=True)), tuple(expected))


@given(columns)
def test_distinct_cells_come_with_their_first_places(cells):
    assert first_places(cells) == [(cell, place) for place, cell in enumerate(cells) if cell not in cells[:place]]


@given(columns)
@example([*"ab" * 5000, *map(str, range(10_000))])
def test_converting_by_block_is_converting_each_cell(cells):
    assert converted(cells, lambda block: [f"<{cell}>" for cell in block]) == [f"<{cell}>" for cell in cells]


_DATES = [
    "2026-03-04",
    "20260304T0930Z",
    "2026-W10",
    "2026w10",
    "2026-W10-7",
    "0026-03-04",
    "4 Mar 2026",
    "3/4/2026",
    "",
]


@given(st.lists(st.sampled_from(_DATES), max_size=3), st.sampled_from([None, "dmy"]))
def test_many_dates_are_read_as_each_is_alone(texts, order):
    assert list(parse_dates(texts, order)) == [parse_date(text, order) for text in texts]


@given(
    st.lists(st.datetimes(datetime(1800, 1, 1), datetime(2100, 1, 1)), max_size=4),
    st.sampled_from([UTC, ZoneInfo("America/St_Johns"), ZoneInfo("Asia/Tokyo")]),
)
@example([datetime(1899, 12, 30), datetime(2026, 3, 4, 23, 59, 59, 500_000)], UTC)
def test_moments_and_days_are_those_of_datetime_even_before_1970(times, zone):
    calendar = Calendar(zone, date(2026, 3, 1))
    times = [time.replace(fold=0, microsecond=time.microsecond // 1000 * 1000) for time in times]
    for ending, meant in (("", zone), ("Z", UTC), ("-03:00", timezone(timedelta(hours=-3)))):
        aware = [time.replace(tzinfo=meant) for time in times]
        moments = list(calendar.moments([time.isoformat() + ending for time in times]))
        assert moments == [time.timestamp() for time in aware]
        dates = [time.astimezone(UTC).astimezone(zone).date() for time in aware]
        assert calendar.days(moments) == [(local - calendar.start).days + 1 for local in dates]
