"""What people see: tables, alarms, details, intervals and charts."""

import io

import pytest
from matplotlib.figure import Figure
from replay_making import EVENTS, LINKS, STAGED, STAGED_QUEUE, STAGES, C, U, W, save, script, timeline

import benchreg
from benchreg_biosurveillance import Event, Proposal


def evaluate(data=None, policy=None, label=None, **options):
    return benchreg.evaluate("event-review", data=data, extractor=policy, options=options, label=label, details=True)


def everything(view):
    """A policy that gives ground for every figure."""
    return [
        Proposal(report.report_id, action, supporting_ids=[report.report_id], event_key=report.location, evidence=C)
        for report in view.changed
        for action in ["review" if report.evidence == C else "needs_verification"]
    ]


def many(count):
    cases = []
    for number in range(count):
        a, b, c = (f"{name}-{number}" for name in "abc")
        reports = {
            "1": (a, (1, U, "s", "p"), (2 + number % 3, C, "s", "p")),
            "2": (b, (2, C, "s", "pq"[number % 2])),
            "3": (None, (2, C, "t", "r")),
        }
        events = {a: Event(a, 2, severity="high", deadline_day=3), b: 2, c: 4}
        cases.append(timeline(reports, events, days=5 + number % 2))
    return cases


def test_the_output_shows_the_dimensions_together_and_its_claim_limit(cli):
    output = " ".join(cli("run", "event-review", "--policy", "premature_candidate").stdout.split())
    for words in ("Detected 2", "Events missed 0", "Unsupported episodes 2", "Items queued 4", "synthetic backtest"):
        assert words in output


def test_a_wrong_merge_stands_above_the_figures_and_every_table_fits_80_columns(cli, tmp_path):
    reports = "report_id,available_day,evidence,location\na,1,corroborated,p\nb,1,corroborated,p"
    events = "event_id,ready_day,severity,deadline\nA,1,high,2\nB,1,low,2"
    folder = save(tmp_path / "data", reports, "report_id,event_id\na,A\nb,B", events)
    options = ["--set", "capacity=1", "--set", "slices=source,location"]
    output = cli("run", "event-review", "--data", folder, "--policy", "first_per_location", *options).stdout
    assert output.index("Wrong merges: 1") < output.index("Dimension")
    assert all(title in output for title in ("Finite queue", "Deadlines", "By severity", "By location"))
    assert max(len(line) for line in output.splitlines() if "|task:" not in line) <= 80


def test_wrong_merges_can_be_gated(cli, tmp_path):
    reports = "report_id,available_day,evidence,location\na,1,corroborated,p\nb,1,corroborated,{}"
    (tmp_path / "registry.toml").write_text(
        '[suites.mine]\nextends = "event-review"\ndata = "data"\nextractor = "first_per_location"\n'
        'gates = { "overall.wrong_merges" = { max = 0 } }'
    )
    for place, exit_code in (("q", 0), ("p", 1)):
        save(tmp_path / "data", reports.format(place), "report_id,event_id\na,A\nb,B", "event_id,ready_day\nA,1\nB,1")
        assert cli("check", "mine").exit_code == exit_code


def test_hindsight_and_blindness_raise_alarms(cli, tmp_path):
    (tmp_path / "alerts.csv").write_text("report_id,day\nr-a,3")
    assert "hindsight" in cli("run", "event-review", "--predictions", "alerts.csv").stdout
    assert "asserted none" in cli("run", "event-review", "--set", "evidence=hidden").stdout


def test_details_give_each_items_outcome_and_each_misss_reason():
    reports = {
        "early": ("A", (1, C), (5, W)),
        "hit": ("A", (2, C)),
        "copy": ("A", (2, C)),
        "unsure": ("B", (1, U), (3, C)),
        "rumour": (None, (1, C)),
        "ignored": ("C", (1, C)),
        "lapsed": ("D", (1, C), (2, W)),
    }
    case = timeline(reports, dict.fromkeys("ABCDE", 2))
    finished = evaluate([case], script({1: ["early", "unsure", "rumour"], 2: ["hit", "copy"]}), capacity=1)
    tables = {table.title: table.rows for table in finished.details.tables}
    assert tables["Items"] == [
        [1, "early", "A", "before ready day", "retracted", 1],
        [1, "unsure", "B", "not corroborated", "", 2],
        [1, "rumour", "", "no event", "", 3],
        [2, "hit", "A", "detection", "", 4],
        [2, "copy", "A", "duplicate", "", 5],
    ]
    assert [row[2] for row in tables["Missed events"]] == [
        "queued only while unsupported",
        "never queued",
        "the feed has no corroborated report of it once ready",
        "the feed has no report of it in the window",
    ]


def test_details_name_merged_events_misread_states_and_the_watch_list():
    tables = {table.title: table.rows for table in evaluate(many(2), everything).details.tables}
    assert tables["Linking errors"] == [["timeline-1", "wrong merge", "p", "a-0, b-0"]]
    assert tables["Misread evidence"][0] == ["timeline-1", 1, "1", U, C, ""]
    assert tables["Watch list"][1] == ["timeline-2", 1, "1", "a-1", 2]


def test_every_headlines_terms_add_up_to_its_figure():
    finished = evaluate(many(5), everything, capacity=1)
    staged = benchreg.evaluate("event-review", data=[STAGED], extractor=STAGED_QUEUE, options=STAGES)
    for metric in finished.task.metrics:
        run = finished if metric.path in finished.report.figures() else staged
        figures = run.report.figures()
        units = [case.tally.counts for case in run.cases] if metric.unit == "case" else run.total.rows[metric.unit]
        terms = [metric.terms(unit) for unit in units]
        total = sum(terms) if isinstance(terms[0], int) else sum(n for n, _ in terms) / sum(d for _, d in terms)
        assert total == pytest.approx(figures[metric.path]), metric.path


def drawn(runs):
    figures = {}
    for picture in runs[0].task.pictures(runs):
        figures[picture.title] = figure = Figure(layout="constrained")
        picture.draw(figure)
        figure.savefig(io.BytesIO(), format="svg")
    return figures


@pytest.mark.filterwarnings("error")
def test_a_swept_option_is_one_line_and_many_events_fit_a_page():
    figures = drawn([evaluate(many(40), everything, f"p (capacity={n})", capacity=n) for n in (2, 1)])
    assert len(figures) == 4
    (line,) = figures["Workload against recall and delay"].axes[0].lines
    assert list(line.get_xdata()) == sorted(line.get_xdata())
    assert max(figures["Backlog by day"].axes[0].lines[1].get_ydata()) == 54
    assert figures["Events from ready to detected"].get_figheight() < 10


@pytest.mark.filterwarnings("error")
def test_few_events_are_named_and_none_need_no_chart():
    labels = drawn([evaluate(policy=script({}))])["Events from ready to detected"].axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["event-a", "event-b"]
    quiet = timeline({"a": (None, (1, U))}, {}, days=1, event_free=True)
    assert list(drawn([evaluate([quiet], capacity=1)])) == ["Items by day", "Backlog by day"]


def test_events_found_on_the_day_show_in_the_chart_of_many():
    figure = drawn([evaluate(many(40), everything)])["Events from ready to detected"]
    (line,) = figure.axes[0].lines
    assert (list(line.get_xdata()), list(line.get_ydata())) == ([0, 0], [0, 54])


def test_without_details_every_event_still_has_a_timeline():
    run = benchreg.evaluate("event-review", data=many(2), extractor=everything)
    (listed,) = run.task.histories([run])
    late = next(history for history in listed.histories if history.name == "a-1")
    assert (len(listed.histories), list(late.cells)) == (6, ["day 2", "► 1 day late"])
    assert sorted((moment.position, moment.symbol) for moment in late.moments) == [(1, "△"), (2, "┃"), (3, "►")]
    assert "What happened with a-1" in drawn([run])


def test_the_answer_is_a_short_table_and_lesser_figures_follow():
    answer, further, *_ = evaluate(policy="premature_candidate").tables()
    assert len(answer.rows) == 10
    assert {row[0] for row in answer.rows} == {"", "Events", "Delay", "False alerts", "Burden"}
    assert ("Early warning", "Events queued early", 1) in further.rows


@pytest.mark.parametrize(
    ("policy", "options", "waits"),
    [
        ("corroboration_baseline", {}, True),
        ("first_per_location", {}, False),
        ("linker", {}, False),
        ("linker", {"min_sources": 0}, False),
        ("premature_candidate", {}, False),
    ],
)
def test_under_first_report_a_policy_that_waits_for_corroboration_is_pointed_out(policy, options, waits):
    run = evaluate(policy=policy, label="mine", detection="first_report", **options)
    assert any("waiting for corroboration" in alarm for alarm in run.alarms()) == waits
    assert run.report.metrics["detection_delay_days"]["event-a"] == (0 if waits else -1)


def test_fields_that_no_bundled_rule_reads_are_pointed_out():
    assert "Nothing in this run reads the option fields" in evaluate(policy="linker", fields="revision").alarms()[-1]
    assert not evaluate(policy=script({}), fields="revision").alarms()


def test_the_warning_of_an_event_without_reports_leads_to_its_name(caplog):
    run = evaluate([timeline({"a": ("e", (1, C))}, {"e": 1, "lost": 1})])
    assert "--details names it" in caplog.text
    missed = next(table for table in run.details.tables if table.title == "Missed events")
    assert [row[0] for row in missed.rows] == ["lost"]


def test_slices_keep_their_own_names(tmp_path):
    reports = "report_id,available_day,evidence,report_type\na,1,corroborated,x"
    events = "event_id,ready_day,kind,event_kind\ne,1,p,q"
    folder = save(tmp_path, reports, "report_id,event_id\na,e", events)
    assert evaluate(folder, slices="report_type").tables()[-1].note.endswith("overlap=report_type")
    with pytest.raises(benchreg.UsageError, match="one name"):
        evaluate(folder, slices="events.kind,event_kind")


def test_the_charts_show_a_detection_after_max_delay_as_a_miss():
    feed = timeline({"a": ("x", (5, C)), "b": ("y", (2, C))}, {"x": 1, "y": 2}, days=9)
    figures = drawn([benchreg.evaluate("event-review", data=[feed], options={"max_delay": 2})])
    detections, too_late, *_ = (patch.get_data() for patch in figures["Items by day"].axes[0].patches)
    assert list(detections.values) == [0, 1, 0, 0, 0, 0, 0, 0, 0]
    assert list(too_late.values - too_late.baseline) == [0, 0, 0, 0, 1, 0, 0, 0, 0]
    (missed,) = (line for line in figures["Events from ready to detected"].axes[0].lines if line.get_marker() == "x")
    assert list(missed.get_xdata()) == [3]
    notes = {note.get_text(): note.xy[0] for note in figures["What happened with x"].axes[0].texts}
    assert notes == {"ready": 1, "max_delay": 3}


def test_a_working_week_with_no_capacity_has_a_backlog_chart():
    assert "Backlog by day" in drawn([evaluate(start="2031-03-01", working_days=5)])


def test_the_page_does_not_name_an_event_whose_id_is_a_sentence(cli, tmp_path):
    sentence = "Orrow woman of 61 fell ill after tending her hens"
    data = save(tmp_path / "data", links=LINKS.replace("event-a", sentence), events=EVENTS.replace("event-a", sentence))
    for policy in ("corroboration_baseline", "premature_candidate"):
        cli("run", "event-review", "--data", data, "--policy", policy, "--out", tmp_path / policy)
    cli("view", tmp_path / "corroboration_baseline", tmp_path / "premature_candidate", "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "(hidden) 1" in page
    assert "Orrow" not in page
