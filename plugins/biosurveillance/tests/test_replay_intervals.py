"""What is resampled in a replay: timelines, blocks of days, or events."""

import random

import pytest
from attrs import evolve
from replay_making import C, save
from scipy import stats

import benchreg
from benchreg_biosurveillance import Event, Link, Revision, Scenario, Timeline


def year(days=360, name="", **about):
    """An event every fourth day, and false alerts of which each day's are one episode. The first half is the busier."""
    chance = random.Random(days)
    events = [Event(f"{name}e{day}", day, severity=("low", "high")[day % 8 // 4]) for day in range(1, days + 1, 4)]
    revisions = [Revision(event.event_id, 1, event.ready_day, C, "true") for event in events if chance.random() < 0.8]
    links = [Link(row.report_id, row.report_id) for row in revisions]
    for day in range(1, days + 1):
        for number in range(chance.randrange(6 if day <= days / 2 else 2)):
            revisions.append(Revision(f"{day}-{number}", 1, day, C, "false"))
            links.append(Link(f"{day}-{number}", episode_id=f"day {day}"))
    return Timeline(revisions=revisions, links=links, events=events, days=days, name=name, **about)


def replay(*timelines, **how):
    return benchreg.evaluate("event-review", data=timelines, **how)


def by_key(run):
    return {interval.metric.removeprefix("overall."): interval for interval in benchreg.intervals(run)}


def test_a_long_timelines_workload_has_the_standard_error_of_its_blocks_means():
    timeline = year()
    found = by_key(replay(timeline))
    blocks = [[row for row in timeline.revisions if (row.available_day - 1) // 36 == block] for block in range(10)]
    episodes = [len({row.available_day for row in rows if row.source == "false"}) / 36 for rows in blocks]
    assert found["items_per_day"].standard_error == pytest.approx(stats.sem([len(rows) / 36 for rows in blocks]))
    assert found["unsupported_per_day"].standard_error == pytest.approx(stats.sem(episodes))
    keys = ("event_recall", "episode_precision", "items_per_detected_event", "by_severity.high.event_recall")
    assert {(found[key].unit, found[key].units, found[key].low < found[key].high) for key in keys} == {
        ("36-day block", 10, True)
    }


@pytest.mark.parametrize(
    ("lengths", "of_workload", "of_events"),
    [
        ([69], None, "event"),
        ([70], "7-day block", "event"),
        ([150, 150], "30-day block", "30-day block"),
        ([40] * 10, "timeline", "timeline"),
    ],
)
def test_the_unit_is_the_largest_of_which_there_are_ten(lengths, of_workload, of_events):
    found = by_key(replay(*(year(days, f"t{number}") for number, days in enumerate(lengths))))
    items, recall = found["items_per_day"], found["event_recall"]
    assert (items.unit if items.standard_error is not None or len(lengths) == 10 else None) == of_workload
    assert (recall.unit, "taken as independent" in recall.note) == (of_events, of_events == "event")


def test_blocks_cover_only_the_scored_period():
    found = by_key(replay(year(), options={"from": "161"}))
    assert [found[key].unit for key in ("items_per_day", "episode_precision")] == ["20-day block"] * 2


def test_a_long_timelines_workload_is_tested_by_swapping_blocks():
    def truthful(view):
        return [report.report_id for report in view.changed if report.source == "true"]

    compared = {d.metric: d for d in benchreg.compare(replay(year()), replay(year(), extractor=truthful)).comparisons}
    assert (compared["overall.items_per_day"].p_value, compared["overall.items_per_day"].reading) == (
        2 / 1024,
        "better",
    )


def test_a_short_timelines_workload_is_not_tested():
    runs = [
        benchreg.evaluate("event-review", extractor=name) for name in ("corroboration_baseline", "premature_candidate")
    ]
    found = next(d for d in benchreg.compare(runs).comparisons if d.metric == "overall.items_per_day")
    assert (found.difference > 0, found.p_value, found.reading) == (True, None, "untested")


def test_a_tally_that_does_not_date_its_episodes_gives_them_no_interval():
    run = replay(year())
    (case,) = run.cases
    days = [{key: value for key, value in row.items() if key != "episodes"} for row in case.tally.rows["day"]]
    found = by_key(evolve(run, cases=[evolve(case, tally=evolve(case.tally, rows={**case.tally.rows, "day": days}))]))
    assert (found["unsupported_per_day"].low, found["items_per_day"].low is None) == (None, False)


def test_slices_of_events_and_of_reports_add_up_to_their_figures():
    run = benchreg.evaluate("event-review", data=Scenario(timelines=14), options={"slices": "source,events.location"})
    slices = [interval for interval in benchreg.intervals(run) if interval.slice != "overall"]
    assert {interval.slice.split(".")[0] for interval in slices} == {
        "by_severity",
        "by_owner",
        "by_source",
        "by_event_location",
    }
    assert not [interval for interval in slices if "task's" in interval.note]
    assert any(interval.low for interval in slices if interval.slice.startswith("by_source"))


def test_timelines_have_ids_and_attributes_in_python_in_a_manifest_and_in_a_table(tmp_path, write):
    timelines = [year(40, f"t{n}", attributes={"region": "NS"[n % 2], "team": n // 2}) for n in range(12)]
    run = replay(*timelines, by="region", cluster="team")
    assert run.report.metrics["groups"]["region"]["N"] == replay(*timelines[::2]).report.metrics["overall"]
    assert {case.id for case in run.cases} == {timeline.name for timeline in timelines}
    assert by_key(run)["event_recall"].note == "too few teams for an interval: it has 6, and needs 10"

    folder = save(tmp_path / "six", manifest='name = "six"\n[attributes]\nregion = "north"\n')
    table = write("timelines.csv", "timeline,team\nsix,blue\n")
    groups = benchreg.run("event-review", data=folder, attributes=table, by=["region", "team"]).metrics["groups"]
    assert {name: [*values] for name, values in groups.items()} == {"region": ["north"], "team": ["blue"]}
