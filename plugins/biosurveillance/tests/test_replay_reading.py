"""The replay reads without guessing: flags, zones, spellings, names and the end of a period."""

import pytest
from replay_making import LINKS, REPORTS, C, overall, refusal, run, save, script, timeline, validate

import benchreg
from benchreg_biosurveillance import Event, Timeline

FIRST = {"policy": "premature_candidate", "detection": "first_report"}


@pytest.fixture
def alerts(tmp_path):
    def alerts(content):
        (tmp_path / "alerts.csv").write_text(content)
        return tmp_path / "alerts.csv"

    return alerts


@pytest.mark.parametrize(("yes", "no"), [("raised", "quiet"), ("Alarm", "No alarm"), ("ON", "off")])
def test_an_alarm_may_be_in_words(alerts, yes, no):
    table = alerts(f"report_id,day,alarm\nr-a,3,{yes}\nr-rumor,3,{no}")
    assert run(predictions=table).metrics == run(policy=script({3: ["r-a"]})).metrics


@pytest.mark.parametrize(
    ("columns", "first", "second", "code"),
    [
        ("signal", "high", "low", "invalid_flag"),
        ("alarm", "", "", "invalid_flag"),
        ("alarm_sent", "yes", "no", "table_ambiguous"),
        ("status", "raised", "quiet", "table_ambiguous"),
        ("alert_level", "high", "none", "table_ambiguous"),
        ("anomaly", "TRUE", "FALSE", "table_ambiguous"),
        ("alert,flag", "1,1", "1,0", "table_ambiguous"),
    ],
)
def test_a_column_that_may_be_the_alarm_is_refused_until_an_option_settles_it(alerts, columns, first, second, code):
    table = alerts(f"report_id,day,{columns}\nr-a,3,{first}\nr-rumor,3,{second}")
    assert refusal(predictions=table) == code
    assert overall(predictions=table, alert_columns="alarm=")["raw_review_items"] == 2


@pytest.mark.parametrize(
    ("heading", "first", "second", "role"),
    [
        ("suppressed", "0", "1", "suppressed"),
        ("Alert suppressed", "no", "yes", "suppressed"),
        ("muted", " 0", " 1 ", "suppressed"),
        ("isMuted", "", "x", "suppressed"),
        ("suppression_reason", "", "holiday", "suppressed"),
        ("cancelled_at", "NA", "2031-03-03", "suppressed"),
        ("not_sent", "FALSE", "TRUE", "suppressed"),
        ("status", "open", "Throttled", "suppressed"),
        ("status", "ok", "muted", "suppressed"),
        ("status", "open", "Suppressed (holiday)", "suppressed"),
        ("status", "not suppressed", "auto-suppressed", "suppressed"),
        ("case_status", "open", "snoozed", "suppressed"),
        ("suppression_status", "active", "suppressed", "suppressed"),
        ("mute_state", "unmuted", "muted", "suppressed"),
        ("suppression_reason", "-", "holiday", "suppressed"),
        ("suppression_rule", "0", "7", "suppressed"),
        ("quiet_period", "0", "1", "suppressed"),
        ("alert_count", "1", "0", "alarm"),
        ("lab_alert", "1", "0", "alarm"),
        ("type", "cluster", "no alert", "suppressed"),
        ("result", "positive", "negative", "alarm"),
        ("result", "suspected", "negative", "suppressed"),
        ("alert_level", "high", "none", "suppressed"),
        ("label", "1", "0", "alarm"),
        ("keep", "yes", "no", "alarm"),
    ],
)
def test_rows_marked_as_no_alerts_are_refused_with_the_option_that_drops_them(alerts, heading, first, second, role):
    table = alerts(f"report_id,day,{heading}\nr-a,3,{first}\nr-rumor,3,{second}")
    with pytest.raises(benchreg.Refusal, match=f"alert_columns={role}=HEADING"):
        run(predictions=table)
    chosen = run(predictions=table, alert_columns=f"{role}={heading}")
    assert chosen.metrics == run(policy=script({3: ["r-a"]})).metrics
    assert overall(predictions=table, alert_columns="alarm=")["raw_review_items"] == 2


@pytest.mark.parametrize(("heading", "second"), [("hold_reason", "holiday"), ("held", "1")])
def test_none_in_a_named_column_of_reasons_or_flags_is_an_alert(alerts, heading, second):
    table = alerts(f"report_id,day,{heading}\nr-a,3,none\nr-rumor,3,{second}")
    chosen = run(predictions=table, alert_columns=f"suppressed={heading}")
    assert chosen.metrics == run(policy=script({3: ["r-a"]})).metrics


def test_flags_in_unknown_words_suppress_nothing_in_silence(alerts):
    table = alerts("report_id,day,suppressed\nr-a,3,FALSCH\nr-rumor,3,WAHR")
    assert refusal(predictions=table) == "table_ambiguous"
    assert refusal(predictions=table, alert_columns="suppressed=suppressed") == "table_ambiguous"


def test_suppression_counts_beside_an_alarm_and_in_several_columns(alerts):
    table = alerts("report_id,day,alarm,muted,suppressed\nr-a,3,1,0,0\nr-rumor,3,1,1,0\nr-b,5,1,0,1\nr-a-copy,5,0,0,0")
    assert (
        refusal(predictions=table) == refusal(predictions=table, alert_columns="suppressed=muted") == "table_ambiguous"
    )
    assert refusal(predictions=table, alert_columns="suppressed=hushed") == "table_column_missing"
    assert overall(predictions=table, alert_columns="suppressed=muted,suppressed=suppressed")["raw_review_items"] == 1
    assert overall(predictions=table, alert_columns="suppressed=")["raw_review_items"] == 3
    assert overall(predictions=alerts("report_id,day,alarm,muted\nr-a,3,1,0\nr-b,5,0,1"))["raw_review_items"] == 1


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("suppressed", "0", "0"),
        ("suppression_window", "7", "14"),
        ("status", "ok", "ok"),
        ("status", "open", "dismissed"),
        ("state", "NY", ""),
        ("sentiment", "positive", "negative"),
        ("outcome", "true", "false"),
        ("level", "high", "normal"),
        ("suppressed", "-", "0.00"),
        ("suppressed", "", ""),
        ("suppressed_count", "0", "3"),
        ("suppression_window", "0", "7"),
        ("negative_count", "0", "3"),
        ("n_positive", "1", "0"),
        ("dedup_key", "abc", ""),
        ("exclusive", "0", "1"),
        ("Lab result", "positive", "negative"),
        ("pcr_positive", "yes", "no"),
        ("sample_status", "received", "rejected"),
        ("case_classification", "confirmed", "discarded"),
        ("verification_status", "verified", "discarded"),
        ("alert_priority", "high", "normal"),
    ],
)
def test_a_column_that_only_describes_the_alerts_needs_no_option(alerts, heading, first, second):
    table = alerts(f"report_id,day,{heading}\nr-a,3,{first}\nr-rumor,3,{second}")
    assert overall(predictions=table)["raw_review_items"] == 2


def test_an_alert_s_day_and_date_must_agree(alerts):
    assert (
        overall(predictions=alerts("report_id,day,date\nr-a,3,2031-03-03"), start="2031-03-01")["detected_events"] == 1
    )
    table = alerts("report_id,day,date\nr-a,3,2031-03-04")
    assert refusal(predictions=table, start="2031-03-01") == "table_ambiguous"
    assert overall(predictions=table, start="2031-03-01", alert_columns="day=date")["mean_delay_days"] == 1


def zoned(folder, *times, ready="2031-03-03"):
    reports = "".join(f"r{number},2031-03-{time},{C}\n" for number, time in enumerate(times))
    events, manifest = f"event_id,ready_at\ne,{ready}", 'start = 2031-03-01\ndays = 9\nunlinked = "no_event"'
    return save(folder, f"report_id,available_at,evidence\n{reports}", "report_id,event_id\nr0,e", events, manifest)


def test_days_are_cut_at_the_one_offset_that_times_are_written_in(tmp_path):
    folder = zoned(tmp_path, "03T10:00+09:00", ready="2031-03-03T08:00+09:00")
    report = run(folder)
    assert (report.metrics["detection_delay_days"], report.metadata["options"]["timezone"]) == ({"e": 0}, "UTC+09:00")
    assert run(folder, timezone="UTC+09:00") == report
    assert run(folder, timezone="UTC").metrics["detection_delay_days"] == {"e": 1}


def test_summer_time_needs_its_zone_and_a_feed_from_many_places_is_cut_in_utc(tmp_path):
    assert refusal(zoned(tmp_path, "04T00:30+01:00", "05T09:00+02:00")) == "ambiguous_date"
    assert overall(zoned(tmp_path, "04T00:30+01:00", "05T09:00-05:00"))["mean_delay_days"] == 0


def test_a_local_alert_on_plain_dates_needs_the_zone(tmp_path, alerts):
    folder, table = zoned(tmp_path / "data", "03"), alerts("report_id,date\nr0,2031-03-04T07:00+09:00")
    assert refusal(folder, predictions=table) == "ambiguous_date"
    assert overall(folder, predictions=table, timezone="Asia/Tokyo")["mean_delay_days"] == 1


def test_a_column_that_the_manifest_names_wins_over_a_day_s_number(tmp_path):
    manifest = 'start = 2031-03-01\n[reference]\nevent_columns = { ready_at = "Notified" }'
    events = "event_id,ready_day,Notified\nevent-a,3,2031-03-02\nevent-b,5,2031-03-05"
    assert run(save(tmp_path, events=events, manifest=manifest)).metrics["detection_delay_days"]["event-a"] == 1


def test_withdrawals_under_another_heading_are_not_passed_over(tmp_path):
    assert refusal(save(tmp_path, REPORTS.replace("evidence", "Status")), **FIRST) == "table_column_missing"


def test_a_failed_export_among_snapshots_is_refused(tmp_path):
    folder = save(tmp_path, None, "report_id,event_id\na,e", "event_id,ready_day\ne,1", 'reports = { snapshots = "s" }')
    (folder / "s").mkdir()
    for day, rows in enumerate([f"a,{C}", "", f"a,{C}"], 1):
        (folder / "s" / f"2031-03-0{day}.csv").write_text(f"report_id,evidence\n{rows}")
    assert refusal(folder) == "invalid_snapshot"


def labelled(column, labels):
    revisions = [{"report_id": f"r{n}", "available_day": 1, column: label} for n, label in enumerate(labels)]
    links = {f"r{n}": f"e{n}" for n in range(len(labels))}
    return Timeline(days=1, revisions=revisions, links=links, events=[Event(name, 1) for name in links.values()])


def test_a_source_is_one_in_any_capitals_and_a_sign_is_no_spelling():
    case = labelled("source", ["Wire", "WIRE", "wire", "Wire", "A+", "A-", "A+"])
    assert overall(case, sources="Wire", **FIRST)["detected_events"] == 4
    metrics = run(case, slices="source", overlap="source", **FIRST).metrics
    for sources in (metrics["by_source"], metrics["overlap"]["source"]):
        assert {name: one["detected_events"] for name, one in sources.items()} == {"Wire": 4, "A+": 2, "A-": 1}


@pytest.mark.parametrize("option", ["slices", "overlap"])
def test_a_slicing_with_one_report_a_slice_is_refused(option):
    assert refusal(labelled("name", ["Ann", "Bo", "Cy", "Di", "Ed"]), **{option: "name"}, **FIRST) == "slice_too_fine"


def test_a_value_that_may_be_one_report_s_own_is_counted_and_not_named():
    own = ["orla@example.org", "MRN889900", "r0", "Hens die overnight at a farm near Orrow, says the vet"]
    slices = run(labelled("desk", [*["North"] * 5, "South", *own]), slices="desk", **FIRST).metrics["by_desk"]
    assert {name: one["reports"] for name, one in slices.items()} == {"North": 5, "South": 1, "(hidden)": 4}


def test_an_unknown_source_is_answered_with_shared_ones_only():
    with pytest.raises(benchreg.UsageError, match=r"for instance: Wire\.$"):
        run(labelled("source", ["Wire", "Wire", "Wire", "Quenby"]), sources="Post", **FIRST)


LATE = timeline({"a": ("e", (1, C)), "b": ("f", (5, C, "Wire")), "c": (None, (6, C))}, {"e": 1, "f": 3})


def test_an_event_of_the_period_is_followed_up_and_later_work_is_not_counted(alerts):
    metrics = run(LATE, to="3", capacity=1, slices="source", overlap="source").metrics
    assert metrics["detection_delay_days"] == {"e": 0, "f": 2}
    names = ("raw_review_items", "unsupported_items", "reviewed_items", "reviewed_events", "days")
    assert [metrics["overall"][name] for name in names] == [1, 0, 1, 2, 3]
    assert [metrics["by_source"]["Wire"][name] for name in ("reports", "event_recall")] == [0, 1]
    assert metrics["overlap"]["source"]["Wire"]["only_events"] == 1
    assert run(LATE, predictions=alerts("report_id,day\na,1\nb,5"), to="3").metrics == run(LATE, to="3").metrics


def test_decisions_after_the_period_enter_the_digest_only_if_they_change_a_figure():
    def digest(queue, to):
        return run(LATE, script(queue), to=to).metadata["prediction_digest"]

    assert digest({1: ["a"], 5: ["b"]}, "2") == digest({1: ["a"]}, "2")
    assert digest({1: ["a"], 5: ["b"]}, "3") != digest({1: ["a"], 6: ["b"]}, "3")


def test_validate_accounts_for_every_column_and_table(tmp_path):
    folder = save(tmp_path, links=LINKS.replace("event_id", "event_id,Checked by"))
    (folder / "reports-2.csv").write_text(REPORTS)
    left_out = [row for row in validate(folder).tables[-1].rows if row[1] == "left out"]
    assert left_out == [
        ["reports", "left out", f"file {folder / 'reports-2.csv'}"],
        ["links", "left out", "column Checked by"],
    ]
