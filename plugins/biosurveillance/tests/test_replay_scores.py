"""The core scores: the bundled table, worked cases, the plain oracle and the real feed."""

import json
from importlib.resources import files

import pytest
from attrs import asdict, evolve
from hypothesis import given, strategies as st
from replay_making import C, U, W, oracle, overall, run, save, script, timeline, timelines, workload

import benchreg
from benchreg_biosurveillance import Link


def assert_agrees(metrics, expected):
    assert {name: metrics["overall"][name] for name in expected["overall"]} == expected["overall"]
    assert metrics["detection_delay_days"] == expected["detection_delay_days"]
    assert metrics["missed_events"] == expected["missed_events"]


def plain(case):
    return [row._asdict() for row in case.revisions], list(map(asdict, case.links)), list(map(asdict, case.events))


@pytest.mark.parametrize(
    ("policy", "figures", "delays"),
    [
        ("corroboration_baseline", [2, 1.0, 1.0, 0, 3, 1], [0, 0]),
        ("premature_candidate", [2, 1.0, 0.5, 2, 4, 0], [1, 0]),
    ],
)
def test_the_bundled_suite_gives_its_known_figures(policy, figures, delays):
    metrics = run(policy=policy).metrics
    names = (
        "detected_events event_recall episode_precision unsupported_episodes raw_review_items duplicate_event_alerts"
    )
    assert [metrics["overall"][name] for name in names.split()] == figures
    assert metrics["detection_delay_days"] == dict(zip(["event-a", "event-b"], delays, strict=True))


def test_the_committed_baseline_is_the_default_run():
    assert files("benchreg_biosurveillance").joinpath("data/event-review.json").read_text() == run().to_json() + "\n"


def test_tables_of_the_bundled_timeline_give_its_bytes(tmp_path):
    assert run(save(tmp_path)).to_json() == run().to_json()


@given(timelines(), st.sampled_from(sorted(oracle.POLICIES)))
def test_bundled_policies_score_as_the_oracle_does(case, policy):
    revisions, links, events = plain(case)
    expected = oracle.score(oracle.queue(policy, revisions, case.days), revisions, links, events, case.days)
    assert_agrees(run(case, policy).metrics, expected)


@given(timelines(), st.randoms(use_true_random=False), st.integers(1, 2))
def test_any_queue_scores_as_the_oracle_does(case, chance, capacity):
    items = []

    def policy(view):
        chosen = [report_id for report_id in view.reports.keys() - view.queued if report_id]
        chosen = chance.sample(sorted(chosen), chance.randint(0, len(chosen)))
        items.extend((view.day, report_id) for report_id in chosen)
        return chosen

    metrics = run(case, policy, capacity=capacity).metrics
    expected = oracle.score(items, *plain(case), case.days)
    assert_agrees(metrics, expected)

    waiting, reviewed, backlog = [], [], []
    for day in range(1, case.days + 1):
        waiting += [item for item in items if item[0] == day]
        reviewed += [(day, item) for item in waiting[:capacity]]
        waiting = waiting[capacity:]
        backlog.append(len(waiting))
    event_of = {link.report_id: link.event_id for link in case.links}
    figures = metrics["overall"]
    assert figures["reviewed_events"] == len({event_of[i[1]] for _, i in reviewed if i in expected["supported"]})
    assert (figures["peak_backlog"], figures["final_backlog"]) == (max(backlog), backlog[-1])
    assert figures["max_wait_days"] == max((day - item[0] for day, item in reviewed), default=None)


def test_the_speed_workload_scores_as_the_oracle_does(tmp_path):
    workload.write_tables(tmp_path, 5000, 40, shuffled=True)
    assert len((tmp_path / "reports.csv").read_text().splitlines()) == 5001
    assert_agrees(run(tmp_path, days=40).metrics, oracle.score_folder(tmp_path, 40))


def test_copies_of_a_rumour_count_once_only_with_an_episode():
    case = timeline({"true": ("e", (1, C)), **dict.fromkeys("abc", (None, (1, C)))}, {"e": 1})
    clustered = evolve(case, links=[Link("true", "e"), *(Link(name, None, "rumour") for name in "abc")])
    assert (overall(case)["unsupported_episodes"], overall(case)["episode_precision"]) == (3, 0.25)
    assert (overall(clustered)["unsupported_episodes"], overall(clustered)["episode_precision"]) == (1, 0.5)


def test_an_empty_queue_has_null_ratios_and_misses_everything():
    metrics = run(policy=script({})).metrics
    assert metrics["missed_events"] == ["event-a", "event-b"]
    assert metrics["overall"]["event_recall"] == 0
    for name in ("episode_precision", "items_per_detected_event", "mean_delay_days", "median_delay_days"):
        assert metrics["overall"][name] is None


def test_an_event_free_timeline_adds_only_to_workload_and_false_alerts():
    eventful = timeline({"a": ("e", (1, C))}, {"e": 1})
    quiet = timeline({"a": (None, (2, C), (3, W))}, {}, days=4, event_free=True)
    figures = overall([eventful, quiet])
    assert (figures["days"], figures["reference_events"], figures["event_recall"]) == (10, 1, 1)
    assert (figures["unsupported_per_day"], figures["raw_review_items"], figures["retracted_items"]) == (0.1, 2, 1)
    assert overall(quiet)["event_recall"] is None
    assert run([eventful, quiet]).to_json() == run([quiet, eventful]).to_json()


@given(timelines(), st.randoms(use_true_random=False))
def test_row_order_changes_nothing(case, chance):
    shuffled = {
        name: chance.sample(rows, len(rows))
        for name in ("revisions", "links", "events")
        if (rows := getattr(case, name))
    }
    assert run(evolve(case, **shuffled)).to_json() == run(case).to_json()


def test_every_part_of_a_timeline_enters_its_digest():
    case = timeline({"a": ("e", (1, U, "x|y"), (9, C, "z"))}, {"e": 1})
    first, late = case.revisions
    others = [
        evolve(case, days=7),
        evolve(case, revisions=[first, late._replace(evidence=W)]),
        evolve(case, revisions=[first._replace(text="t"), late]),
        evolve(case, revisions=[first._replace(source="x"), late._replace(source="y|z")]),
        evolve(case, links={"a": None}),
        evolve(case, links=[Link("a", "e", "episode")]),
        evolve(case, events=[evolve(case.events[0], severity="high")]),
    ]
    assert len({run(one).metadata["fixture_digest"] for one in [case, *others]}) == len(others) + 1


def test_neither_report_nor_run_folder_holds_a_report_id_or_label(tmp_path):
    case = timeline({"SECRET-1": ("e", (1, C, "SECRET-source", "SECRET-place", "SECRET text"))}, {"e": 1})
    benchreg.run("event-review", data=[case], extractor="first_per_location", out=tmp_path, options={"capacity": 1})
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"detected_events" in stored
    assert b"secret" not in stored.lower()
    assert "SECRET text" not in repr(case.revisions[0]) + repr(case)


def test_workers_give_the_same_bytes():
    cases = [timeline({"a": (f"e{day}", (day, C, "", "p"))}, {f"e{day}": 1}) for day in (1, 2, 3)]
    alone = benchreg.run("event-review", data=cases, extractor="first_per_location")
    assert benchreg.run("event-review", data=cases, extractor="first_per_location", workers=2) == alone


@pytest.mark.parametrize("policy", sorted(oracle.POLICIES))
def test_the_real_feed_scores_alike_from_tables_and_snapshots(outside_data, policy):
    folder = outside_data / "mpox-2022"
    expected = json.loads((folder / "expected.json").read_text())[policy]
    metrics = run(folder / "tables", policy, days=49).metrics
    found = {**metrics, **metrics["overall"]}
    assert {name: found[name] for name in expected} == expected
    assert run(folder / "replay.toml", policy).metrics == metrics


@pytest.mark.parametrize(
    ("policy", "options", "expected"),
    [
        ("corroboration_baseline", {"capacity": 20}, {"reviewed_events": 32}),
        ("corroboration_baseline", {"capacity": 50}, {"reviewed_events": 41}),
        ("premature_candidate", {}, {"early_flagged_events": 9}),
        ("first_per_location", {}, {"detected_events": 61, "raw_review_items": 61, "wrong_merges": 0}),
    ],
)
def test_the_real_feed_gives_its_known_figures(outside_data, policy, options, expected):
    figures = overall(outside_data / "mpox-2022" / "tables", policy, days=49, **options)
    assert {name: figures[name] for name in expected} == expected
