"""The work on whole columns, held to plain loops."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from hypothesis import example, given, strategies as st

from benchreg_biosurveillance._columns import converted, find_last_rows, first_places
from benchreg_biosurveillance._reading.calendar import Calendar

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


@given(
    st.lists(st.datetimes(datetime(1800, 1, 1), datetime(2100, 1, 1)), max_size=4),
    st.sampled_from([UTC, ZoneInfo("America/St_Johns"), ZoneInfo("Asia/Tokyo")]),
)
@example([datetime(1899, 12, 30), datetime(2026, 3, 4, 23, 59, 59)], UTC)
def test_a_local_time_lies_on_its_own_date_even_before_1970(times, zone):
    times = [time.replace(hour=12, microsecond=0) for time in times]
    calendar = Calendar(zone, date(2026, 3, 1))
    moments = list(calendar.moments(time.isoformat() for time in times))
    assert calendar.days(moments) == [(time.date() - calendar.start).days + 1 for time in times]
