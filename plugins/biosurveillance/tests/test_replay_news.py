"""News feeds: several events a report, first reports, periods, sources, thresholds, staffing and the later stages."""

import datetime
import json
import pickle
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pandas
import pytest
from attrs import asdict, evolve
from hypothesis import given, strategies as st
from replay_making import (
    EVENTS,
    LINKS,
    REPORTS,
    STAGED,
    STAGED_QUEUE,
    STAGES,
    C,
    U,
    W,
    oracle,
    overall,
    refusal,
    rows_of,
    run,
    save,
    script,
    seen,
    timeline,
    timelines,
    validate,
)

import benchreg
from benchreg_biosurveillance import Event, Link, Proposal, Timeline, premature_candidate
from benchreg_biosurveillance._case import _block_digest
from benchreg_biosurveillance._llm import LanguageModelPolicy
from benchreg_biosurveillance._prediction import prediction_digest
from benchreg_biosurveillance._scoring import curve

NEWS = Path(__file__).parents[3] / "examples" / "replay-news"
FIRST = {"detection": "first_report"}
HEADINGS = "report_id=Article,date=Scored on,confidence=Probability"
rules = st.sampled_from(["corroborated", "first_report"])


@st.composite
def feeds(draw):
    """A timeline whose reports have up to four events, with a queue that has confidences, priorities and keys."""
    case = draw(timelines())
    events = [*case.events, Event("w", 1)]
    names = st.sets(st.sampled_from([event.event_id for event in events]))
    links = [evolve(link, event_id=name) for link in case.links for name in sorted(draw(names)) or [None]]
    revisions = [row._replace(source=draw(st.sampled_from("mn"))) for row in case.revisions]
    queue = {}
    for report_id in sorted({row.report_id for row in revisions}):
        day = min(row.available_day for row in revisions if row.report_id == report_id) + draw(st.integers(0, 2))
        if day <= case.days:
            confidence, priority, key = draw(
                st.tuples(st.sampled_from([0, 0.3, 0.6, 1]), st.integers(0, 1), st.sampled_from("kl"))
            )
            queue.setdefault(day, []).append(
                Proposal(report_id, confidence=confidence, priority=priority, event_key=key)
            )
    return evolve(case, revisions=revisions, links=links, events=events), dict(sorted(queue.items()))


def expected(case, queue, keep=lambda day, proposal: True, **rule):
    items = [(day, proposal.report_id) for day in queue for proposal in queue[day] if keep(day, proposal)]
    tables = (
        [row._asdict() for row in case.revisions],
        *([asdict(row) for row in rows] for rows in (case.links, case.events)),
    )
    return oracle.score(items, *tables, rule.pop("days", case.days), **rule)


def assert_agrees(metrics, right):
    assert {name: metrics["overall"][name] for name in right["overall"]} == right["overall"]
    assert (metrics["detection_delay_days"], metrics["missed_events"]) == (
        right["detection_delay_days"],
        right["missed_events"],
    )


@given(feeds(), rules)
def test_reports_of_several_events_score_as_the_oracle_does(feed, rule):
    case, queue = feed
    assert_agrees(run(case, script(queue), detection=rule).metrics, expected(case, queue, detection=rule))


@given(feeds(), rules, st.integers(1, 6), st.integers(1, 6))
def test_a_period_scores_as_the_oracle_does(feed, rule, one, other):
    case, queue = feed
    first, last = sorted((min(one, case.days), min(other, case.days)))
    metrics = run(case, script(queue), detection=rule, capacity=1, **{"from": str(first), "to": str(last)}).metrics
    assert_agrees(metrics, expected(case, queue, detection=rule, first_day=first, days=last, followed_until=case.days))
    apart = metrics["overall"]["events_before_period"] + metrics["overall"]["events_after_period"]
    assert apart + metrics["overall"]["reference_events"] == len(case.events)


@given(feeds(), rules, st.integers(1, 2))
def test_each_point_of_the_curve_is_the_run_at_its_threshold(feed, rule, first):
    case, queue = feed
    first = min(first, case.days)
    points = run(case, script(queue), detection=rule, curve=True, **{"from": str(first)}).metrics["curve"]
    assert {point["threshold"] for point in points} >= {
        one.confidence for day in queue if day >= first for one in queue[day]
    }
    for point in points:
        least = point.pop("threshold")
        right = expected(
            case, queue, lambda _, one, least=least: one.confidence >= least, detection=rule, first_day=first
        )
        assert point == {name: right["overall"][name] for name in point}


def test_a_long_curve_keeps_every_threshold_that_gains_something(monkeypatch):
    def points():
        return run(NEWS, predictions=NEWS / "alerts.csv", alert_columns=HEADINGS, curve=True, **FIRST).metrics["curve"]

    whole = points()
    monkeypatch.setattr(curve, "MOST_THRESHOLDS", 3)
    assert [point for point in whole if point["threshold"] in (0.95, 0.9, 0.85, 0.8, 0.6, 0.3, 0.1)] == points()


@given(feeds())
def test_overlapping_b_cubed_is_the_oracle_s(feed):
    case, queue = feed
    keys = {proposal.report_id: proposal.event_key for proposals in queue.values() for proposal in proposals}
    figures = overall(case, script(queue))
    if keys:
        right = oracle.bcubed(keys, [asdict(link) for link in case.links])
        assert (figures["bcubed_precision"], figures["bcubed_recall"]) == pytest.approx(right)


@given(feeds(), st.integers(0, 2))
def test_the_least_capacity_is_the_first_that_meets_the_wait(feed, wait):
    case, queue = feed
    case = evolve(case, days=30)
    least = overall(case, script(queue), max_wait=wait)["least_capacity"]
    longest = [overall(case, script(queue), capacity=n)["max_wait_days"] or 0 for n in range(1, least + 1)]
    assert [days <= wait for days in longest] == [False] * (least - 1) + [True]


@given(feeds(), rules)
def test_overlap_is_what_each_source_s_items_detect_alone(feed, rule):
    case, queue = feed
    rows = [row._asdict() for row in case.revisions]
    found = run(case, script(queue), detection=rule, overlap="source").metrics["overlap"]["source"]
    alone = {
        name: expected(
            case,
            queue,
            lambda day, one, name=name: oracle.known_on(day, rows)[one.report_id]["source"] == name,
            detection=rule,
        )["detection_delay_days"]
        for name in "mn"
    }
    for name, figures in found.items():
        own, other = alone[name], alone["m" if name == "n" else "n"]
        assert figures == {
            "detected_events": len(own),
            "sensitivity": len(own) / len(case.events),
            "only_events": len(own.keys() - other.keys()),
            "first_events": sum(delay <= other.get(event, delay) for event, delay in own.items()),
        }


@given(feeds(), st.randoms(use_true_random=False))
def test_the_order_of_links_changes_nothing_and_each_link_enters_the_digest(feed, chance):
    case, queue = feed
    report = run(case, script(queue))
    assert run(evolve(case, links=chance.sample(case.links, len(case.links))), script(queue)) == report
    last = max(case.links, key=lambda link: link.event_id or "")
    if sum(link.report_id == last.report_id for link in case.links) > 1:
        fewer = evolve(case, links=[link for link in case.links if link is not last])
        assert run(fewer).metadata["fixture_digest"] != report.metadata["fixture_digest"]


@given(timelines(), st.integers(1, 6), st.text("xy", max_size=2))
def test_fields_and_sources_show_nothing_of_a_later_day(case, day, later):
    def shown(future):
        rows = [
            row._asdict()
            | (
                {"score": row.revision, "source": "mn"[row.revision % 2]}
                if row.available_day <= day
                else {"score": future, "source": future and "m"}
            )
            for row in case.revisions
        ]
        rows.append({"report_id": "first", "revision": 1, "available_day": 1, "evidence": U, "score": 0, "source": "m"})
        views = []
        run(
            evolve(case, revisions=rows),
            lambda view: views.append(view) or [],
            fields="score",
            sources="m",
            unlinked="no_event",
        )
        # The views are read only now, when the whole timeline has been replayed.
        return [[(*row, dict(row.fields)) for row in (*view.changed, *view.reports.values())] for view in views[:day]]

    assert shown(later) == shown("")


def test_a_policy_sees_the_date_and_only_the_fields_that_are_named():
    views = []
    run(NEWS, lambda view: views.append(view) or [], fields="Stars", **FIRST)
    report = views[1].changed[0]
    assert (views[1].date, dict(report.fields), report.evidence) == (datetime.date(2026, 4, 2), {"Stars": "3"}, U)
    assert pickle.loads(pickle.dumps(report)).fields == report.fields
    assert seen(NEWS, slices="stars", **FIRST)[0].fields == {}


@pytest.mark.parametrize(
    "options",
    [
        {"fields": "Event ID"},
        {"fields": "evidence_state", "evidence": "hidden"},
        {"fields": "spans", "stages": "spans"},
        {"slices": "text"},
        {"overlap": "report_id"},
        {"sources": "Radio"},
        {"follow": "nowhere"},
        {"from": "2026-05-01"},
        {"from": "9", "to": "3"},
        {"to": "soon"},
    ],
    ids=str,
)
def test_an_option_that_would_leak_or_score_nothing_is_wrong_usage(options):
    with pytest.raises(benchreg.UsageError):
        run(NEWS, **FIRST, **options)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        *[({name: "colour"}, "table_column_missing") for name in ("fields", "slices", "overlap", "milestones")],
        *[({"stages": stage}, "nothing_to_score") for stage in ("routing", "spans")],
        ({"curve": True}, "missing_confidence"),
        ({"unlinked": "refuse"}, "missing_link"),
    ],
    ids=str,
)
def test_an_option_that_the_data_cannot_serve_is_refused(options, code):
    assert refusal(NEWS, "premature_candidate", **FIRST, **options) == code


def test_in_snapshots_a_field_makes_a_revision_and_a_slice_does_not(tmp_path):
    save(tmp_path, None, "report_id,event_id\na,e", "event_id,ready_day\ne,1", 'reports.snapshots = "lists"')
    (tmp_path / "lists").mkdir()
    for day in (1, 2):
        (tmp_path / "lists" / f"2026-03-0{day}.csv").write_text(f"report_id,evidence,ward\na,{C},w{day}")
    assert [row.fields["ward"] for row in seen(tmp_path, fields="ward")] == ["w1", "w2"]
    assert len(seen(tmp_path, slices="ward")) == 1
    assert list(run(tmp_path, slices="ward").metrics["by_ward"]) == ["w2"]


def test_the_example_s_milestones_and_slices():
    metrics = run(NEWS, "premature_candidate", milestones="Observed", slices="region,Stars", **FIRST).metrics
    assert metrics["by_milestone"] == {
        "observed": {"events": 4, "detected_before": 1, "mean_lag_days": 1.5, "median_lag_days": 2}
    }
    assert [(figures["reference_events"], figures["detected_early"]) for figures in metrics["by_region"].values()] == [
        (3, 3),
        (3, 1),
    ]
    assert metrics["by_stars"]["4"]["detected_events"] == 4


def test_a_column_of_both_tables_is_the_reports_unless_it_is_named_as_the_events():
    case = Timeline(
        revisions=[{"report_id": "a", "available_day": 1, "evidence": C, "country": "said"}],
        links={"a": ["e", "f"]},
        events=[{"event_id": name, "ready_day": 1, "country": "true", "seen_day": -3} for name in "ef"],
    )
    metrics = run(case, slices="country,events.country", milestones="seen").metrics
    assert (list(metrics["by_country"]), list(metrics["by_event_country"])) == (["said"], ["true"])
    assert metrics["by_milestone"]["seen"]["mean_lag_days"] == 4


def test_options_that_state_their_defaults_change_no_byte():
    assert run(detection="corroborated", curve=False).to_json() == run().to_json()


def test_a_feed_with_no_states_or_only_final_ones_is_told_so(tmp_path):
    assert "detection=first_report" in validate(NEWS).faults[0].mend
    never = validate(save(tmp_path, REPORTS.replace(C, U)), days=6).warnings
    assert ["detection=first_report" in warning.cause for warning in never] == [True]
    final = timeline({"a": ("e", (1, C)), "b": (None, (1, W))}, {"e": 1})
    assert ["final states" in warning.cause for warning in validate([final]).warnings] == [True]


@pytest.mark.parametrize("second", [Link("a", "e"), Link("a"), Link("a", "f", "other")])
def test_links_that_repeat_or_contradict_are_refused(second):
    case = timeline({"a": ("e", (1, C))}, {"e": 1, "f": 1})
    assert refusal(evolve(case, links=[Link("a", "e", "one"), second])) == "repeated_link"


def test_recorded_alerts_follow_the_threshold_the_sources_and_the_period():
    report = run(
        NEWS,
        predictions=NEWS / "alerts.csv",
        alert_columns=HEADINGS,
        threshold=0.6,
        sources="wire",
        to="2026-04-15",
        **FIRST,
    )
    live = run(NEWS, script({6: ["a04"], 8: ["a06"], 13: ["a08"]}), sources="Wire", to="2026-04-15", **FIRST)
    assert (report.metrics, report.metadata["options"]) == (live.metrics, live.metadata["options"])
    assert report.metadata["counts"] == {"alerts_after_period": 1, "alerts_of_other_sources": 2}


def test_a_timeline_outside_the_period_is_counted_and_left_out():
    cases = [
        timeline({name: (name, (1, C))}, {name: 1}, start=datetime.date(2026, month, 1))
        for name, month in (("a", 1), ("b", 3))
    ]
    report = run(cases, **{"from": "2026-02-01"})
    assert (report.metrics["detection_delay_days"], report.metadata["counts"]) == (
        {"b": 0},
        {"timelines_outside_period": 1},
    )


def test_routing_and_spans_are_stages_of_their_own():
    figures = overall(STAGED, STAGED_QUEUE, **STAGES)
    assert [figures[name] for name in ("routing_assertions", "routing_accuracy", "routed_events", "owned_events")] == [
        2,
        0.5,
        1,
        3,
    ]
    assert [figures[f"span_{name}"] for name in ("precision", "recall", "f1", "coverage")] == [
        3 / 6,
        3 / 12,
        6 / 18,
        2 / 3,
    ]
    assert figures["spans_without_reference"] == 1
    assert [row.spans for row in seen(STAGED, **STAGES)] == [()] * 4
    assert run(STAGED, STAGED_QUEUE) == run(STAGED, script({1: ["a", "b", "c"]}))


@pytest.mark.parametrize(
    ("spans", "code"), [([(0, 99)], "span_outside_text"), ([(3, 1)], "invalid_proposal"), ("0-3", "invalid_proposal")]
)
def test_spans_must_fit_the_text(spans, code):
    assert refusal(STAGED, script({1: [Proposal("a", spans=spans)]}), **STAGES) == code


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".xlsx", ".parquet"])
def test_owners_and_spans_are_saved_and_read_back(tmp_path, suffix):
    path = tmp_path / f"saved{suffix}"
    live = benchreg.run("event-review", data=[STAGED], extractor=STAGED_QUEUE, options=STAGES, save_predictions=path)
    again = run(STAGED, predictions=path, **STAGES)
    assert (again.metrics, again.metadata["prediction_digest"]) == (live.metrics, live.metadata["prediction_digest"])


@given(
    st.lists(st.tuples(st.text('a |"\\\n\x7fé', max_size=2), st.integers(1, 12), st.booleans()), min_size=1, max_size=4)
)
def test_the_digest_of_a_block_of_revisions_is_the_host_s(rows):
    texts, days, flags = zip(*rows, strict=True)
    columns = {"text": texts, "own:é": days, "flag": flags, "spans": [((0, day),) for day in days]}
    packed = texts if "|" in "".join(texts) else "|".join(texts)
    assert _block_digest(columns) == benchreg.digest({**columns, "text": packed})


def test_the_streamed_digest_is_the_host_s():
    days = [(1, ["é", ("b", "review", (), 0.1, None, None, None)]), (3, ["c"])]
    for some in (days, []):
        assert prediction_digest("d", {"ordered": True, "days": some}) == benchreg.digest(
            {"fixture_digest": "d", "days": some}
        )


def test_parquet_files_and_the_sheets_of_one_workbook_read_as_csv_does(tmp_path):
    book = openpyxl.Workbook()
    for name, table in (("Reports", REPORTS), ("Links", LINKS), ("Events", EVENTS), ("Alerts", "report_id,day\nr-a,3")):
        sheet = book.create_sheet(name)
        for row in rows_of(table):
            sheet.append(row)
        pandas.DataFrame(rows_of(table)[1:], columns=rows_of(table)[0]).to_parquet(tmp_path / f"{name}.parquet")
    book.save(tmp_path / "book.xlsx")
    assert run(tmp_path) == run(tmp_path / "book.xlsx") == run()
    assert overall(predictions=tmp_path / "book.xlsx#alerts")["detected_events"] == 1


def test_the_page_draws_the_curve_and_an_event_on_calendar_dates(cli, tmp_path):
    options = [
        "detection=first_report",
        "curve=true",
        "capacity=1",
        "milestones=observed",
        "follow=brell",
        f"alert_columns={HEADINGS}",
    ]
    arguments = [
        "run",
        "event-review",
        "--data",
        NEWS,
        "--predictions",
        NEWS / "alerts.csv",
        "--out",
        "run",
        "--details",
    ]
    assert cli(*arguments, *(f"--set={option}" for option in options)).exit_code == 0
    story = [(row["kind"], row["day"]) for row in benchreg.open_run("run").total.rows["story"]]
    assert story == [
        ("milestone:observed", 8),
        ("milestone:ready", 12),
        *[(kind, day) for kind in ("reviewed", "supported", "unverified") for day in (10, 13)],
    ]
    assert cli("view", "run", "--html", "page.html").exit_code == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("What happened with brell", "2026-04-12", "False alerts per day"))


def test_workers_give_the_same_bytes_under_the_new_options():
    options = {"fields": "Stars", "overlap": "source", "from": "3", **FIRST}
    arguments = {"data": NEWS, "extractor": premature_candidate, "options": options}
    assert benchreg.run("event-review", workers=2, **arguments) == benchreg.run("event-review", **arguments)


def test_a_year_of_real_news_gives_its_known_figures(outside_data, cli):
    def holds(right, found):
        return all(holds(right[key], found[key]) for key in right) if isinstance(right, dict) else right == found

    folder = outside_data / "ai-2018"
    for entry in json.loads((folder / "expected.json").read_text()):
        result = cli("run", "event-review", "--data", folder, *entry["args"], "--json")
        assert holds(entry["metrics"], json.loads(result.stdout)["metrics"])


def test_csv_gives_the_points_of_the_curve(cli):
    options = (f"--set={option}" for option in ("detection=first_report", "curve=true", f"alert_columns={HEADINGS}"))
    result = cli(
        "run", "event-review", "--data", NEWS, "--predictions", NEWS / "alerts.csv", "--format", "csv", *options
    )
    header, *rows = rows_of(result.stdout)
    assert (header[:2], rows[0][:2], len(rows)) == (["threshold", "detected_events"], ["0.95", "1"], 12)


def test_a_language_model_is_shown_the_fields_that_are_named():
    asked = []
    client = SimpleNamespace(list_outcomes=lambda: None, ask=lambda text, _, formerly: asked.append(json.loads(text)))
    row = {"report_id": "a", "available_day": 1, "evidence": C, "country": "NO", "host": "hen"}
    feed = Timeline(days=1, revisions=[row], links={"a": "e"}, events=[Event("e", 1)])
    for options in ({"fields": "country"}, {}):
        run(feed, partial(LanguageModelPolicy, {C: client}, 10, 10, has_guidelines=False), **options)
    assert [day["reports"][0].get("fields") for day in asked] == [{"country": "NO"}, None]


@pytest.mark.parametrize("policy", [None, "corroboration_baseline"])
def test_a_policy_that_could_queue_nothing_from_a_news_feed_is_refused(policy):
    with pytest.raises(benchreg.Refusal, match="--policy linker"):
        benchreg.run("event-review", data=NEWS, extractor=policy, label="mine", options=FIRST)


@pytest.mark.parametrize(
    ("name", "content"), [("log.csv", b"report_id,day\r\nr1,2\r\n"), ("log.jsonl", b'{"report_id": "r1", "day": 2}\n')]
)
def test_a_teams_own_log_is_not_taken_for_saved_predictions(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(benchreg.UsageError, match="would replace"):
        benchreg.run("event-review", save_predictions=tmp_path / name)
    assert (tmp_path / name).read_bytes() == content


@pytest.mark.parametrize(("column", "usual"), [("note", ""), ("index_case", "unknown")])
def test_one_persons_name_in_a_column_that_is_seldom_filled_is_no_slice(tmp_path, column, usual):
    cells = ["Wobble Jones", *[usual] * 19]
    tables = {
        "reports": ["report_id,available_day,evidence", *(f"r{n},1,corroborated" for n in range(20))],
        "links": ["report_id,event_id", *(f"r{n},e{n}" for n in range(20))],
        "events": [f"event_id,ready_day,{column}", *(f"e{n},1,{cell}" for n, cell in enumerate(cells))],
    }
    for name, lines in tables.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    report = benchreg.run("event-review", data=tmp_path, options={"slices": column})
    assert report.metrics[f"by_{column}"]["(hidden)"]["reference_events"] == 1
    assert "Wobble" not in report.to_json()


def test_a_phone_number_among_the_sources_is_no_slice():
    sources = ["Call 555-010-4477", *["Wire"] * 5]
    reports = {f"r{number}": ("e", (1, "corroborated", source)) for number, source in enumerate(sources)}
    assert set(run(timeline(reports, {"e": 1}), slices="source").metrics["by_source"]) == {"Wire", "(hidden)"}
