"""Linking, the finite queue, early warning, the stages and the slices, on cases small enough to work by hand."""

from statistics import fmean

import pytest
from attrs import evolve
from hypothesis import given, strategies as st
from replay_making import C, U, W, overall, run, script, timeline, timelines

from benchreg_biosurveillance import Event, Link, Proposal

THREE = timeline({name: (name.upper(), (1, C)) for name in "abc"}, dict.fromkeys("ABC", 1), days=2)


def keyed(keys):
    return [Proposal(report_id, "no_action", event_key=key) for report_id, key in keys.items()]


def pick(figures, names):
    return [figures[name] for name in names.split()]


def test_linking_by_hand():
    reports = {"a1": "A", "a2": "A", "a3": "A", "b1": "B", "unkeyed": "B"}
    case = timeline({name: (event, (1, C)) for name, event in reports.items()}, {"A": 1, "B": 1})
    figures = overall(case, script({1: keyed({"a1": "k", "a2": "k", "b1": "k", "a3": "other"})}))
    assert pick(figures, "wrong_merges wrong_splits keyed_reports linking_coverage") == [1, 1, 4, 0.8]
    assert pick(figures, "bcubed_precision bcubed_recall") == pytest.approx([2 / 3, 2 / 3])
    assert pick(figures, "bcubed_precision_per_event bcubed_recall_per_event") == pytest.approx([5 / 9, 7 / 9])


@given(timelines(), st.randoms(use_true_random=False))
def test_bcubed_is_its_definition_over_last_keys(case, chance):
    keys = {}

    def policy(view):
        today = {report.report_id: chance.choice("klm") for report in view.changed}
        keys.update(today)
        return keyed(today)

    figures = overall(case, policy)
    truth = {
        link.report_id: link.event_id or (link.episode_id, link.episode_id or link.report_id) for link in case.links
    }
    scores = {"bcubed_precision": [], "bcubed_recall": []}
    for report in keys:
        proposed = {other for other in keys if keys[other] == keys[report]}
        true = {other for other in keys if truth[other] == truth[report]}
        scores["bcubed_precision"].append(len(proposed & true) / len(proposed))
        scores["bcubed_recall"].append(len(proposed & true) / len(true))
    for name, values in scores.items():
        assert figures.get(name) == (pytest.approx(fmean(values)) if keys else None)


def test_a_rumour_under_an_events_key_lowers_precision_and_is_no_merge():
    case = timeline({"a": ("A", (1, C)), "rumour": (None, (1, C))}, {"A": 1})
    figures = overall(case, script({1: keyed({"a": 1, "rumour": 1})}))
    assert pick(figures, "wrong_merges bcubed_precision") == [0, 0.5]


def test_first_per_location_owns_up_to_two_events_in_one_place():
    reports = {"a": ("A", (1, C, "", "Port")), "b": ("B", (2, C, "", "PORT")), "c": ("C", (2, C)), "d": ("C", (3, C))}
    metrics = run(timeline(reports, dict.fromkeys("ABC", 1)), "first_per_location").metrics
    assert metrics["missed_events"] == ["B"]
    assert pick(metrics["overall"], "wrong_merges raw_review_items") == [1, 3]


def test_figures_without_ground_are_left_out():
    assert not {"wrong_merges", "reviewed_events", "retrieval_recall", "evidence_accuracy", "deadlines_met"} & {
        *overall()
    }


def test_a_finite_queue_reviews_on_the_day_of_queuing_and_leaves_a_backlog():
    figures = overall(THREE, capacity=1)
    assert pick(figures, "detected_events reviewed_events peak_backlog final_backlog") == [3, 2, 2, 1]
    assert pick(figures, "mean_wait_days max_wait_days mean_review_delay_days") == [0.5, 1, 0.5]
    assert figures["penalised_review_delay_days"] == pytest.approx(31 / 3)


@pytest.mark.parametrize(
    ("returned", "met"),
    [
        (["a", "b", "c"], 0),
        (["c", "b", "a"], 1),
        (["a", "b", Proposal("c", priority=0.5)], 1),
        ([Proposal("c", priority=-1), "a"], 0),
        ({"c", "b", "a"}, 0),
    ],
)
def test_the_queue_goes_by_priority_and_then_by_the_policys_order(returned, met):
    case = evolve(THREE, events=[Event("A", 1), Event("B", 1), Event("C", 1, deadline_day=1)])
    assert pick(overall(case, script({1: returned}), capacity=1), "deadline_events deadlines_met") == [1, met]


def test_order_within_a_day_enters_the_digest_only_for_a_finite_queue():
    def digests(**options):
        return {run(THREE, script({1: list(order)}), **options).metadata["prediction_digest"] for order in ("ab", "ba")}

    assert (len(digests()), len(digests(capacity=1))) == (1, 2)


def test_an_unsupported_item_takes_a_turn_and_reviews_no_event():
    case = timeline({"a": ("A", (1, U), (2, C)), "b": ("B", (1, C))}, {"A": 1, "B": 1}, days=2)
    assert overall(case, script({1: ["b", "a"]}), capacity=1)["reviewed_events"] == 1


def test_events_are_sliced_by_severity_and_owner():
    events = [
        Event("A", 1, severity="high", owner="x", deadline_day=1),
        Event("B", 1, severity="high", deadline_day=2),
        Event("C", 1),
    ]
    metrics = run(evolve(THREE, events=events), script({2: ["a", "b"]})).metrics
    assert pick(metrics["by_severity"]["high"], "reference_events event_recall deadlines_met deadline_rate") == [
        2,
        1,
        1,
        0.5,
    ]
    assert {label: figures["detected_events"] for label, figures in metrics["by_owner"].items()} == {
        "x": 1,
        "(none)": 1,
    }


def test_a_watched_report_is_its_own_workload_and_can_be_queued_later():
    watch = [Proposal("r-a", "needs_verification"), Proposal("r-rumor", "needs_verification")]
    metrics = run(policy=script({2: watch, 3: watch, 4: ["r-a"]})).metrics
    assert pick(metrics["overall"], "watch_items watch_items_without_event raw_review_items") == [2, 1, 1]
    assert pick(metrics["overall"], "early_watched_events early_flagged_events unsupported_episodes") == [1, 0, 0]
    assert (metrics["lead_time_days"], metrics["detection_delay_days"]) == ({"event-a": 1}, {"event-a": 1})
    assert overall(policy=script({3: watch}))["detected_events"] == 0


@pytest.mark.parametrize("penalty", [0, 2, 30])
def test_missing_a_hard_event_never_improves_the_penalised_delay(penalty):
    late = overall(policy=script({5: ["r-b"], 6: ["r-a"]}), miss_penalty=penalty)
    missed = overall(policy=script({5: ["r-b"]}), miss_penalty=penalty)
    assert missed["mean_delay_days"] < late["mean_delay_days"] == 1.5
    assert missed["penalised_delay_days"] == max(penalty, 3) / 2 >= late["penalised_delay_days"]


def test_retrieval_is_scored_against_what_was_eligible_that_day():
    reports = {"a": ("A", (1, C)), "b": ("A", (1, U)), "c": ("A", (2, C)), "gone": ("A", (1, C), (2, W))}
    case = timeline({**reports, "later": ("A", (3, C)), "other": (None, (1, C))}, {"A": 1})
    policy = script({2: [Proposal("a", supporting_ids=["a", "b", "gone", "other"])]})
    for options in ({"withdrawn_support": "count"}, {"evidence": "hidden"}):
        figures = overall(case, policy, **options)
        assert pick(figures, "retrieval_precision retrieval_recall withdrawn_citations") == [0.5, 2 / 3, 1]


def test_two_rumours_do_not_support_each_other():
    case = evolve(THREE, links=[Link("a"), Link("b"), Link("c", "C")])
    figures = overall(case, script({1: [Proposal("a", supporting_ids=["b"])]}))
    assert pick(figures, "retrieval_precision retrieval_recall") == [0, None]


def test_asserted_states_make_a_confusion_table_in_which_repeating_earns_nothing():
    def policy(view):
        return [Proposal(report_id, "no_action", evidence=C) for report_id in view.reports if report_id != "r-b"]

    metrics = run(policy=policy, evidence="hidden").metrics
    assert {state: row[C] for state, row in metrics["evidence_confusion"].items()} == {U: 2, C: 2, W: 1}
    assert pick(metrics["overall"], "evidence_accuracy evidence_coverage") == [0.4, 5 / 6]


def test_asserting_corroboration_does_not_make_an_item_supported():
    figures = overall(policy=script({2: [Proposal("r-a", evidence=C)]}), evidence="hidden")
    assert pick(figures, "detected_events unsupported_episodes") == [0, 1]


def test_report_slices_appear_only_on_request_and_add_up_over_timelines():
    first = timeline({"a": ("A", (1, C, "wire")), "b": ("A", (3, C, "lab")), "x": (None, (1, C, "wire"))}, {"A": 1})
    second = timeline({"a": ("B", (1, U, "wire")), "b": ("B", (1, U))}, {"B": 1})
    assert "wire" not in run([first, second]).to_json()
    slices = run([first, second], slices="source").metrics["by_source"]
    names = "reports reference_events detected_events mean_delay_days unsupported_episodes raw_review_items"
    assert {label: pick(figures, names) for label, figures in slices.items()} == {
        "wire": [3, 2, 1, 0, 1, 2],
        "lab": [1, 1, 1, 2, 0, 1],
        "(none)": [1, 1, 0, None, 0, 0],
    }
