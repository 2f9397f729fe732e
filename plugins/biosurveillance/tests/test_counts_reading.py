"""Counts, line lists, outbreaks and alarms, as people write them."""

from datetime import date, timedelta

import pytest
from counts_making import SUITE, evaluate, final_counts, overall, refusal, rows, views, week
from hypothesis import given, strategies as st

import benchreg
from benchreg_biosurveillance._counts.calendar import week_of, week_start

COUNTS = [1, 2, 0, 4, 15, 6, 7]
DATED = [{"date": week(number), "count": count} for number, count in enumerate(COUNTS)]


def cases_digest(data, options=None):
    return evaluate(data, options=options).report.metadata["fixture_digest"]


def retimed(spell):
    return [{**spell(row["date"]), "count": row["count"]} for row in DATED]


@given(st.dates(date(1990, 1, 1), date(2090, 1, 1)))
def test_iso_weeks_are_pythons(day):
    year, number, weekday = day.isocalendar()
    assert week_of(day.toordinal(), "iso") == (year, number)
    assert week_start(year, number, "iso") == day.toordinal() - weekday + 1


def test_mmwr_years_have_a_week_53_of_their_own():
    assert [year for year in range(2000, 2027) if week_start(year, 53, "mmwr")] == [2003, 2008, 2014, 2020, 2025]
    assert date.fromordinal(week_start(2015, 1, "mmwr")) == date(2015, 1, 4)


@pytest.mark.parametrize(
    "spell",
    [
        lambda day: {"date": f"{day:%G-W%V}"},
        lambda day: {"period": f"{day:%G%V}"},
        lambda day: {"week": f"{day:%G-%V}"},
        lambda day: {"Year": f"{day:%G}", "Week": int(f"{day:%V}")},
        lambda day: {"year": f"{day:%G}", "week": f"{day:%V}", "date": day},
        lambda day: {"Week start": f"{day:%d/%m/%Y}"},
        lambda day: {"date": f"{day:%m/%d/%Y}"},
        lambda day: {"period": f"{day:%Y%m%d}"},
        lambda day: {"week": f"{day:%d %b %Y}"},
    ],
)
def test_weeks_across_a_week_53_read_alike_in_any_spelling_and_order(spell):
    assert cases_digest(retimed(spell)[::-1]) == cases_digest(DATED)


def test_a_week_53_tells_the_system_and_a_missing_one_is_noticed():
    def weeks(*names):
        return [{"week": name, "count": 1} for name in names]

    assert views(weeks("2014-52", "2014-53", "2015-01"))[-1].date == date(2015, 1, 4)
    assert refusal(weeks("2015-W52", "2016-W01")) == "missing_period"
    assert final_counts(weeks("2015-W52", "2016-W01"), {"weeks": "mmwr"}) == [1, 1]
    assert refusal(weeks("2021-W52", "2021-W53")) == "invalid_date"


def test_months_and_days_are_told_from_weeks():
    months = [{"date": name, "count": 1} for name in ("2020-12", "2021-01")]
    ends = [{"date": name, "count": 1} for name in ("2021-01-31", "2021-02-28")]
    days = [{"date": date(2021, 1, day), "count": day} for day in range(1, 20)]
    assert [views(data)[0].unit for data in (months, ends, days)] == ["month", "month", "day"]
    assert final_counts(days, {"unit": "week"}) == [sum(range(4, 11)), sum(range(11, 18))]
    assert final_counts(days, {"unit": "week", "weeks": "mmwr"}) == [sum(range(3, 10)), sum(range(10, 17))]


def test_a_missing_period_is_refused_unless_it_is_said_to_be_zero():
    for data in (DATED[:2] + DATED[3:], [row | {"count": row["count"] or "NA"} for row in DATED]):
        assert refusal(data) == "missing_period"
        assert cases_digest(data, {"missing": "zero"}) == cases_digest(DATED)


def test_a_table_without_its_zeros_gets_them_back_at_the_ends_of_a_series_too():
    whole = rows([0, 3, 0], series="a") + rows([1, 0, 2], series="b")
    assert cases_digest([row for row in whole if row["count"]], {"missing": "zero"}) == cases_digest(whole)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"count": "<5"}, "invalid_count"),
        ({"count": -1}, "invalid_count"),
        ({"count": 2.5}, "invalid_count"),
        ({"date": week(2)}, "repeated_row"),
        ({"date": week(3) + timedelta(1)}, "irregular_dates"),
        ({"date": "2020-W52"}, "invalid_date"),
    ],
)
def test_a_bad_row_is_refused_even_where_missing_periods_are_zero(change, code):
    data = [*DATED[:3], DATED[3] | change, *DATED[4:]]
    assert refusal(data, options={"missing": "zero"}) == code
    assert benchreg.validate(SUITE, data=data, options={"missing": "zero"}).faults[0].code.endswith(code)


def test_several_columns_may_name_a_series_and_another_may_group_them():
    data = [row for germ in "ab" for place in "xy" for row in rows([1], "0", pathogen=germ, region=place)]
    assert refusal(data) == "repeated_row"
    run = evaluate(data, options={"columns": "series=pathogen,series=region"}, by="region")
    assert len(run.cases) == 4
    assert run.report.metrics["groups"]["region"]["x"]["true_negatives"] == 2


def test_a_version_from_the_week_after_is_not_known_in_a_week_that_is_named_by_its_end():
    def lags(first_date, options=None):
        dates = [week(number, first_date) for number in range(3)]
        return {
            view.lag for view in views([{"date": d, "as_of": d + timedelta(3), "count": 1} for d in dates], options)
        }

    assert (lags(date(2021, 1, 4)), lags(date(2021, 1, 9))) == ({0}, {1})
    assert lags(date(2021, 1, 10), {"week_date": "end"}) == {1}
    with pytest.raises(benchreg.Refusal, match="week_date"):
        lags(date(2021, 1, 10))


def test_versions_that_cannot_be_replayed_are_refused():
    assert refusal([row | {"as_of": week(9)} for row in DATED]) == "one_version"
    assert refusal([row | {"as_of": row["date"] - timedelta(7)} for row in DATED]) == "known_too_early"
    assert refusal([row | {"report_date": row["date"]} for row in DATED]) == "ambiguous_table"


def test_a_line_list_gives_the_counts_as_they_were_known():
    days = [("2021-01-04", "2021-01-05"), ("2021-01-10", "2021-01-19"), ("2021-01-20", "2021-01-21")]
    data = [{"Onset date": onset, "Report date": report, "age": 40} for onset, report in days]
    seen = [[*view.counts, *view.later] for view in views(data, {"recheck": 2}) if len(view.counts) == 1]
    assert seen == [[1], [1, 0], [2, 0, 1]]
    assert final_counts(data, {"weeks": "mmwr"}) == [1, 1, 1]
    assert refusal([row | {"case_id": 7} for row in data]) == "repeated_row"


def test_counts_under_an_unknown_heading_are_not_taken_for_a_line_list():
    for known in ({}, {"as_of": week(9)}, {"report_date": week(9)}):
        assert refusal([{"date": row["date"], "Faelle": row["count"], **known} for row in DATED]) == "column_missing"


@pytest.mark.parametrize(
    ("marks", "expected"),
    [("0110110", 2), ("0AABB00", 2), ("0AA0A0B", 2), (["", "x", "x", "", "x", "", ""], 2), ("nyynnnn", 1)],
)
def test_outbreaks_are_runs_of_marks_or_the_periods_of_one_id(marks, expected):
    assert overall(rows(COUNTS, marks))["outbreaks"] == expected


@pytest.mark.parametrize("marks", ["0?10000", ["0", "", "1", "0", "0", "0", "0"], "0353000"])
def test_a_monitored_period_without_a_clear_answer_is_refused(marks):
    assert refusal(rows(COUNTS, marks)) == "invalid_outbreak"
    assert overall(rows(COUNTS, marks), options={"from": "5"})["outbreaks"] == 0


@pytest.mark.parametrize(
    "content", ["period\n4\n5\n", "period,outbreak\n3,0\n4,1\n5,1\n", "start,end\n4,5\n", "outbreak,start,end\nA,4,5\n"]
)
def test_outbreaks_may_be_a_table_of_their_own(content, write):
    options = {"outbreaks": write("outbreaks.csv", content)}
    assert cases_digest(rows(COUNTS), options) == cases_digest(rows(COUNTS, "0001100"))


def alarms(flags, first=1):
    return [{"period": period, "alarm": flag} for period, flag in enumerate(flags, first) if flag != "-"]


def test_recorded_alarms_set_the_monitored_periods_unless_from_and_to_do():
    data = rows(COUNTS, "0011100")
    assert overall(data, predictions=alarms("010", 4))["mean_delay"] == 1
    assert overall(data, options={"from": "5", "to": "5"}, predictions=alarms("010", 4))["monitored_periods"] == 1
    assert refusal(data, options={"from": "2"}, predictions=alarms("010", 4)) == "missing_alarm"


@pytest.mark.parametrize("flags", [["0", "NA", "1"], "0-1"])
def test_an_unknown_alarm_is_refused_until_the_user_says_how_to_count_it(flags):
    data = rows(COUNTS, "0000000")
    assert refusal(data, predictions=alarms(flags)) == "missing_alarm"
    assert [overall(data, options={"na": na}, predictions=alarms(flags))["alarms"] for na in ("no_alarm", "alarm")] == [
        1,
        2,
    ]


def test_a_list_of_alarms_alone_does_not_make_a_detector_perfect():
    data = rows(COUNTS, "0110011")
    assert refusal(data, options={"na": "no_alarm"}, predictions=alarms("-11")) == "missing_alarm"
    assert overall(data, options={"na": "no_alarm", "from": "1"}, predictions=alarms("-11"))["detection_rate"] == 0.5


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"period": 1}, "repeated_row"),
        ({"period": 99}, "unknown_period"),
        ({"alarm": 0.7}, "invalid_alarm"),
        ({"series": "c"}, "unknown_series"),
    ],
)
def test_alarms_that_do_not_fit_the_counts_are_refused(change, code):
    first, second = (row | {"series": "A"} for row in alarms("01"))
    assert refusal(rows(COUNTS, series="a"), predictions=[first, second | change]) == code


def test_tables_that_would_get_quiet_periods_that_never_were_are_refused():
    fortnights = [{"date": week(2 * number), "count": 1} for number in range(12)]
    assert refusal(fortnights, options={"missing": "zero"}) == "irregular_dates"
    cases = [{"date": week(number), "report_date": week(number + 1)} for number in range(12)]
    assert refusal([*cases, {"date": "1921-01-04", "report_date": week(6)}]) == "irregular_dates"


def test_a_season_that_crosses_a_new_year_needs_its_years():
    season = [{"week": number, "count": number} for number in (*range(40, 53), *range(1, 40))]
    assert refusal(season) == "irregular_dates"
    with_years = [row | {"year": 2018 if row["week"] >= 40 else 2019} for row in season]
    assert final_counts(with_years) == [row["count"] for row in season]


def test_rs_state_is_the_reference_and_a_state_with_a_name_is_a_series():
    data = [
        {"time": row["period"], "observed": row["count"], "state": row["outbreak"]} for row in rows(COUNTS, "0001100")
    ]
    assert cases_digest(data) == cases_digest(rows(COUNTS, "0001100"))
    assert len(evaluate(rows([1], state="Ohio") + rows([1], state="Utah")).cases) == 2


def test_a_column_that_may_be_a_denominator_is_not_taken_for_the_count():
    assert refusal([{"period": 1, "positive": 2, "n": 80}]) == "ambiguous_table"
    assert final_counts([{"period": 1, "n": 80}]) == [80]


def test_a_separator_of_thousands_is_read_where_it_cannot_be_a_decimal_point():
    assert final_counts(rows(["980", "1,204", "1,000"])) == [980, 1204, 1000]
    assert refusal(rows(["2", "1.204"])) == "invalid_count"


def test_newly_reported_cases_are_not_taken_for_versions():
    data = [{"period": p, "as_of": p + lag, "count": 5 - lag} for p in range(1, 9) for lag in (0, 1, 2)]
    assert refusal(data) == "ambiguous_table"
    assert final_counts(data, {"format": "line_list"}) == [12] * 8 + [0, 0]


def test_one_word_for_every_outbreak_does_not_join_them():
    assert overall(rows([1] * 5, ["confirmed", "", "", "", "confirmed"]))["outbreaks"] == 2


@pytest.mark.parametrize("names", [("0", "1", "2"), ("flu", "", "flu")])
def test_each_row_with_a_start_and_an_end_is_an_outbreak_whatever_its_name(names, write):
    content = "outbreak,start,end\n{},1,2\n{},3,3\n{},6,9\n".format(*names)
    assert overall(rows(COUNTS), options={"outbreaks": write("outbreaks.csv", content)})["outbreaks"] == 3


def test_a_date_that_could_be_of_two_weeks_is_not_guessed():
    sundays = [{"date": row["date"] - timedelta(1), "alarm": 0} for row in DATED[1:]]
    assert refusal(DATED, predictions=sundays) == "ambiguous_date"
    with pytest.raises(benchreg.UsageError, match="Write it like"):
        evaluate(DATED, options={"from": "2021-01"})


@pytest.mark.parametrize("bound", ["1300.25", "1300,25", "1,300.25", "1.300,25", "1 300,25"])
def test_a_recorded_bound_may_have_any_separators(bound):
    run = evaluate(rows([1]), predictions=[{"period": 1, "alarm": 0, "upper_bound": bound}])
    assert run.total.rows["series"][0]["bounds"] == [1300.25]


def test_a_suppressed_alarm_is_refused_until_the_user_says_how_to_count_it():
    data = rows([1, 2, 3])
    recorded = [{"period": period, "alarm": int(period > 1), "muted": int(period == 2)} for period in (1, 2, 3)]
    assert refusal(data, predictions=recorded) == "table_ambiguous"
    for pair, expected in (("suppressed=muted", 1), ("suppressed=", 2)):
        assert overall(data, options={"alarm_columns": pair}, predictions=recorded)["alarms"] == expected
