"""Long feeds and recorded alerts are handled by column. Both are held to the plain way on short ones."""

from array import array
from contextlib import nullcontext
from datetime import UTC, date, datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, strategies as st
from replay_making import LINKS, REPORTS, run, save, script, timelines, validate

from benchreg_biosurveillance import Proposal, _columns, _long_columns, _progress
from benchreg_biosurveillance._calendar import Calendar
from benchreg_biosurveillance._last_rows import LastRowOf, spread
from benchreg_biosurveillance._long_columns import TextArray, Unsuitable
from benchreg_biosurveillance._reading import long_times, zones
from benchreg_biosurveillance._reading.feed import sort_rows
from benchreg_biosurveillance._reading.long_feed import sort_long_feed

# The stems end before, at and after the end of a word of eight bytes.
stems = st.sampled_from(["", "report-", "report-1", "report-12", "https://news.example/2031/"])
ids = st.builds(str.__add__, stems, st.text("ab\n\x7fé\ud800\uffff😀", max_size=3))


def as_long(function, *arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_columns, "_LONG", 1)
        patch.setattr(_long_columns, "_BLOCK", 3)
        return function(*arguments, **options)


@given(st.lists(ids, min_size=1, max_size=30))
def test_texts_rank_as_python_sorts_them(texts):
    assert TextArray(texts).ranks().tolist() == [sorted(texts).index(text) for text in texts]
    assert as_long(TextArray(texts).copies, np.arange(len(texts))[::-1]) == texts[::-1]


@pytest.mark.parametrize("rank", ["revision", "moment", "other"])
@given(st.lists(st.tuples(ids | stems, st.integers(1, 3), st.integers(1, 3)), min_size=1, max_size=30))
def test_a_long_feed_is_sorted_as_a_short_one_is(rank, rows):
    report_ids, days, ranks = zip(*rows, strict=True)
    columns = {"report_id": report_ids, "available_day": days, "text": list(map(str, range(len(rows))))}
    columns[rank] = array("d", ranks) if rank == "moment" else ranks
    plain, long = sort_rows(columns, range(len(rows))), as_long(sort_long_feed, columns)
    assert {name: tuple(cells) for name, cells in long.columns.items()} == plain.columns
    assert long.last_row_of == plain.last_row_of
    assert (tuple(long.last_rows), list(long.log_rows)) == (plain.last_rows, list(plain.log_rows))


@pytest.mark.parametrize(("report_id", "day"), [("a\0", 1), ("a" * 2000, 1), ("b", 2**40), ("b", 2**70)])
def test_cells_that_numpy_cannot_hold_are_sorted_all_the_same(report_id, day):
    columns = {"report_id": [report_id, "a"], "available_day": [day, 1]}
    with pytest.raises(Unsuitable):
        sort_long_feed(columns)
    assert as_long(sort_rows, columns, range(2)).columns == {"report_id": ("a", report_id), "available_day": (1, day)}


@given(st.lists(ids, min_size=1, unique=True), st.data())
def test_many_reports_are_found_as_each_is_alone(known, data):
    wanted = data.draw(st.lists(st.sampled_from(known), min_size=1))
    rows = [known.index(report_id) for report_id in wanted]
    assert list(_long_columns.look_up(known, range(len(known)), wanted)) == rows
    assert list(as_long(LastRowOf(known, range(len(known))).look_up, [*wanted, "other"])) == [*rows, -1]
    arguments = [*wanted, "other"], [*rows, -1], range(len(known))
    assert as_long(spread, *arguments) == tuple(report_id if report_id in wanted else "" for report_id in known)


@given(timelines())
def test_a_long_timeline_has_the_report_of_a_short_one(timeline):
    assert as_long(run, timeline).to_json() == run(timeline).to_json()


@pytest.mark.parametrize(
    ("reports", "links"),
    [
        (REPORTS + "r-a,2,4,corroborated\nr-b,2,4,withdrawn\n", LINKS),
        (REPORTS + "r-c,1,4,corroborated\n", LINKS + "r-z,event-a\nr-z,event-a\n"),
        (REPORTS, LINKS + "r-a,event-a\nr-rumor,event-b\n"),
    ],
)
def test_a_long_feed_has_the_faults_of_a_short_one(tmp_path, reports, links):
    faults = validate(save(tmp_path, reports, links)).faults
    assert len(faults) >= 2
    assert as_long(validate, tmp_path).faults == faults


# Clocks changed on these days. In St John's they went back a minute after midnight.
near_changes = st.builds(
    lambda day, minutes, microseconds: day + timedelta(minutes=minutes, microseconds=microseconds),
    st.sampled_from([datetime(2006, 10, 29), datetime(2006, 4, 2), datetime(1899, 12, 30), datetime(2199, 1, 1)]),
    st.integers(-5, 5) | st.integers(145, 155) | st.integers(-2000, 2000),
    st.integers(-1, 999_999),
)


@pytest.mark.parametrize("zone", [UTC, ZoneInfo("America/St_Johns")])
@given(
    st.lists(near_changes, min_size=1, max_size=6),
    st.sampled_from(["minutes", "seconds", "milliseconds", "microseconds"]),
    st.sampled_from("T "),
    st.sampled_from(["", "Z", "+09:00", "-03:30"]),
)
def test_a_long_column_of_times_is_read_as_a_short_one_is(zone, times, digits, gap, ending):
    calendar = Calendar(zone, date(2006, 3, 1))
    for cells in ([time.isoformat(gap, digits) + ending for time in times], [str(time.date()) for time in times]):
        moments = calendar.moments(cells)
        assert list(long_times.read_moments(cells, calendar)) == moments
        assert list(long_times.days_of(moments, calendar)) == calendar.days(moments)
        assert long_times.written_offsets(cells) == zones._offsets(cells, None)


@pytest.mark.parametrize(
    "cell",
    [
        *("2031-02-29T10:00:00+01:00", "2031-13-01T10:00:00+01:00", "2031-03-00T10:00:00+01:00", ""),
        *("2031-03-01T24:00:00+01:00", "2031-03-01T10:00:60+01:00", "2031-03-01T10:00:00+24:00"),
        *("1799-03-01T10:00:00+01:00", "2031-03-01T10:00:00-01:00", "2031-03-01T10:00:00", "2031-03-01T10:00:00+01:0é"),
    ],
)
def test_a_time_that_is_wrong_or_in_another_layout_is_left_to_the_plain_reader(cell):
    with pytest.raises(Unsuitable):
        long_times.read_moments(["2031-03-01T10:00:00+01:00", cell], Calendar())


numbers = st.sampled_from([None, 0.0, -0.0, 0.25, 1.0])


@given(st.lists(st.tuples(numbers, numbers, st.sampled_from(["", "Review", "no_action"])), min_size=3, max_size=3))
def test_alerts_read_by_column_are_those_of_a_policy(tmp_path_factory, cells):
    lines, proposals = ["report_id,day,confidence,priority,action"], []
    for report_id, (confidence, priority, action) in zip(("r-b", "r-a", "r-rumor"), cells, strict=True):
        lines.append(f"{report_id},5,{confidence},{priority},{action}".replace("None", ""))
        proposals.append(Proposal(report_id, action.lower() or "review", confidence=confidence, priority=priority))
    path = tmp_path_factory.mktemp("alerts") / "alerts.csv"
    path.write_text("\n".join(lines))
    recorded, live = run(predictions=path, capacity=1), run(policy=script({5: proposals}), capacity=1)
    assert recorded.metrics == live.metrics
    assert recorded.metadata["prediction_digest"] == live.metadata["prediction_digest"]


def test_a_slow_timeline_shows_its_days_and_a_quick_one_does_not(monkeypatch):
    told = []
    monkeypatch.setattr(_progress, "progress_bar", lambda title: nullcontext(lambda *figures: told.append(figures)))
    monkeypatch.setattr(_progress, "monotonic", lambda: 0)
    run()
    assert not told
    monkeypatch.setattr(_progress, "monotonic", count(step=0.3).__next__)
    run()
    assert told == [(3, 6), (4, 6), (5, 6)]
