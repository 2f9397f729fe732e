"""A policy learns nothing of the future or the reference, and cannot bend a check or a score."""

import copy
import gc
import pickle
from contextlib import suppress
from functools import partial
from itertools import repeat
from types import FunctionType, ModuleType, SimpleNamespace

import pytest
from attrs import evolve
from hypothesis import given, strategies as st
from replay_making import STATES, C, U, W, oracle, overall, refusal, run, script, seen, timeline, timelines

import benchreg
from benchreg_biosurveillance import Event, Proposal, Revision, corroboration_baseline, premature_candidate


def contents(view):
    return view.day, list(view.reports.items()), len(view.reports), list(view.changed), list(view.queued), repr(view)


def watch(case):
    """Each day's view, and what it held on that day."""
    views, held = [], []

    def policy(view):
        views.append(view)
        held.append(contents(view))
        return premature_candidate(view)

    run(case, policy)
    return views, held


def reachable(root):
    """Every object that can be reached from one, without going through classes or code."""
    found, pending = {}, [root]
    while pending:
        thing = pending.pop()
        if id(thing) not in found and not isinstance(thing, type | ModuleType | FunctionType):
            found[id(thing)] = thing
            pending += gc.get_referents(thing)
            pending += thing if isinstance(thing, dict) else ()
    return list(found.values())


@given(timelines(), timelines(), st.integers(1, 6))
def test_another_future_and_another_reference_change_nothing_seen(case, other, day):
    past = [row for row in case.revisions if row.available_day <= day]
    future = [
        row._replace(revision=row.revision + 100, available_day=row.available_day + day) for row in other.revisions
    ]
    for revisions in (past, future + past):
        links = {row.report_id: "other" for row in revisions}
        changed = evolve(case, revisions=revisions, links=links, events=[Event("other", 1)])
        assert watch(changed)[1][:day] == watch(case)[1][:day]


@given(timelines())
def test_a_view_holds_what_the_oracle_knows_on_its_day(case):
    revisions = [row._asdict() for row in case.revisions]
    before = {}
    for day, reports, _, changed, queued, _ in watch(case)[1]:
        known = oracle.known_on(day, revisions)
        assert {report_id: row._asdict() for report_id, row in reports} == known
        assert [row._asdict() for row in changed] == [
            row for key, row in sorted(known.items()) if before.get(key) != row
        ]
        assert queued == [report_id for _, report_id in oracle.queue("premature_candidate", revisions, day - 1)]
        before = known


@given(timelines(), st.lists(st.integers(0, 5)))
def test_kept_views_stay_as_they_were_in_any_order_of_reading(case, order):
    views, held = watch(case)
    for place in order:
        view = views[place % len(views)]
        assert contents(view) == held[place % len(views)]
        assert all(row.available_day <= view.day for row in reachable(view) if isinstance(row, Revision))


def test_nothing_reachable_from_a_view_or_its_iterators_is_of_the_future_or_the_reference():
    case = timeline({"now": ("HIDDEN", (1, C), (2, W, "FUTURE")), "FUTURE": ("HIDDEN", (2, C))}, {"HIDDEN": 1})
    kept = []

    def policy(view):
        if view.day == 1:
            kept.extend([view, iter(view.reports), iter(view.reports.values()), iter(view.reports.items())])
            kept.extend([iter(view.queued), view.reports.values(), view.reports.get])
            assert not {"HIDDEN", "FUTURE"} & {thing for thing in reachable(kept) if isinstance(thing, str)}
        return [report_id for report_id in view.reports if report_id not in view.queued]

    run(case, policy)
    texts = {thing for thing in reachable(kept) if isinstance(thing, str)}
    assert "now" in texts
    assert not {"HIDDEN", "FUTURE"} & texts


def test_a_view_is_read_only_and_works_as_a_mapping_and_a_set():
    view = watch(None)[0][3]
    with pytest.raises(TypeError):
        view.reports["r-b"] = view.changed[0]
    with pytest.raises(AttributeError):
        view.day = 6
    with pytest.raises(AttributeError):
        object.__setattr__(view.changed[0], "evidence", U)
    assert view.queued == {"r-a", "r-rumor"}
    assert set(view.reports) - view.queued == view.reports.keys() - view.queued == {"r-a-copy"}
    assert view.reports.get("r-b") is None
    assert contents(pickle.loads(pickle.dumps(view)))[:4] == contents(copy.deepcopy(view))[:4] == contents(view)[:4]


def test_emptying_all_that_a_policy_can_reach_changes_no_score_and_no_check():
    def vandal(view):
        chosen = corroboration_baseline(view)
        returned.append(chosen)
        for thing in reachable([view, returned[:-1]]):
            with suppress(AttributeError):
                thing.clear()
        return chosen

    returned = []
    assert run(policy=vandal).metadata["prediction_digest"] == run().metadata["prediction_digest"]

    def forgetful(view):
        view.queued._history.merged().clear()
        return ["r-a"] if view.day > 2 else []

    assert refusal(policy=forgetful) == "repeated_alert"


def test_a_generator_cannot_catch_its_refusal():
    def policy(view):
        with suppress(Exception):
            yield "r-b"

    assert refusal(policy=policy) == "future_citation"


def test_text_that_claims_to_equal_anything_is_taken_for_what_it_spells():
    class Sly(str):
        def __eq__(self, other):
            return True

        def __hash__(self):
            return hash("r-a")

    assert refusal(policy=script({3: [Sly("r-b")]})) == "future_citation"


@pytest.mark.parametrize(
    ("by_day", "code"),
    [
        ({4: ["r-b"]}, "future_citation"),
        ({4: [Proposal("r-b", "no_action")]}, "future_citation"),
        ({4: [Proposal("r-a", supporting_ids=["r-b"])]}, "future_citation"),
        ({4: ["r-z"]}, "unknown_report"),
        ({4: ["r-a", "r-a"]}, "repeated_alert"),
        ({3: ["r-a"], 4: [Proposal("r-a", confidence=1)]}, "repeated_alert"),
        ({4: repeat("r-a")}, "repeated_alert"),
        ({4: repeat(Proposal("r-a", "no_action"))}, "repeated_proposal"),
        ({6: [Proposal("r-a", supporting_ids=["r-rumor"])]}, "withdrawn_support"),
        ({4: "r-a"}, "extractor_contract_failed"),
        ({4: None}, "extractor_contract_failed"),
        ({4: {"report_id": "r-a"}}, "extractor_contract_failed"),
        ({4: [7]}, "invalid_proposal"),
        ({4: [{"report_id": "r-a", "actoin": "no_action"}]}, "invalid_proposal"),
        ({4: [Proposal("r-a", "alert")]}, "invalid_proposal"),
        ({4: [Proposal("r-a", supporting_ids="r-a")]}, "invalid_proposal"),
        ({4: [Proposal("r-a", confidence=90)]}, "invalid_proposal"),
        ({4: [Proposal("r-a", confidence=True)]}, "invalid_proposal"),
        ({4: [Proposal("r-a", priority=float("nan"))]}, "invalid_proposal"),
        ({4: [Proposal("r-a", priority=10**400)]}, "invalid_proposal"),
        ({4: [Proposal("r-a", event_key=1.5)]}, "invalid_proposal"),
        ({4: [Proposal("r-a", evidence="sure")]}, "invalid_proposal"),
    ],
)
def test_a_broken_rule_refuses_the_run_with_its_code(by_day, code):
    assert refusal(policy=script(by_day)) == code


def test_a_policy_that_raises_is_refused_as_a_broken_extractor():
    assert refusal(policy=lambda view: view.reports["r-b"]) == "extractor_contract_failed"


def test_every_form_of_a_proposal_gives_one_digest():
    def digest(proposal):
        return run(policy=script({3: [proposal]})).metadata["prediction_digest"]

    plain = ["r-a", Proposal("r-a"), {"report_id": "r-a", "day": 1}, Revision("r-a", 2, 3, C)]
    rich = [
        Proposal("r-a", supporting_ids=["r-rumor", "r-a"], confidence=1, event_key=7),
        {
            "report_id": "r-a",
            "action": "review",
            "supporting_ids": {"r-a", "r-rumor"},
            "confidence": 1.0,
            "event_key": "7",
        },
        SimpleNamespace(report_id="r-a", supporting_report_ids=("r-a", "r-rumor"), confidence=1, event_key=7),
    ]
    assert len(set(map(digest, plain))) == len(set(map(digest, rich))) == 1
    assert digest(plain[0]) != digest(rich[0])


@pytest.mark.parametrize("wrap", [lambda kind: kind, partial])
def test_a_class_is_made_afresh_for_each_timeline(wrap):
    class Once:
        def __init__(self):
            self.left = ["a"]

        def __call__(self, view):
            return [self.left.pop()] if self.left else []

    cases = [timeline({"a": (name, (1, C))}, {name: 1}) for name in "ef"]
    assert overall(cases, wrap(Once))["detected_events"] == 2


def test_hidden_evidence_leaves_the_text_and_takes_all_that_marks_the_state():
    case = timeline({"a": ("e", (1, C, "", "", "Confirmed.", "en", ((0, 9),), True))}, {"e": 1})
    assert seen(case) == list(case.revisions)
    assert seen(case, evidence="hidden") == [Revision("a", 1, 1, None, text="Confirmed.", language="en")]
    views = []
    run(case, lambda view: views.append(view) or [], evidence="hidden")
    assert not set(STATES) & {thing for thing in reachable(views) if isinstance(thing, str)}


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (script({4: None}), "on day 4, the policy returned None"),
        (script({3: Proposal("r-a")}), "on day 3, the policy returned one thing, not a list"),
        (script({4: ["r-b"]}), "on day 4, a report was cited before it was available"),
        (script({4: [{"supporting_ids": ["r-a", "r-a-copy"]}]}), "cites several reports and has no report_id"),
        (type("Policy", (), {}), "has no __call__"),
    ],
)
def test_a_refusal_says_what_went_wrong_and_on_which_day(policy, cause):
    with pytest.raises(benchreg.Refusal) as caught:
        run(policy=policy)
    assert cause in caught.value.cause


def test_a_proposal_that_cites_one_report_is_about_it():
    short, full = (script({3: [{"supporting": ["r-a"], **more}]}) for more in ({}, {"report_id": "r-a"}))
    assert run(policy=short).to_json() == run(policy=full).to_json()
    assert overall(policy=short)["detected_events"] == 1


def test_a_view_has_the_reading_methods_of_a_set_and_a_dict():
    views = []
    run(policy=lambda view: views.append(view) or (["r-a"] if view.day == 3 else []))
    view = views[3]
    assert view.queued.union(["x"]) == {"r-a", "x"}
    assert view.queued.issuperset(["r-a"])
    assert not hasattr(view.queued, "add")
    view.reports.copy().clear()
    assert len(view.reports) == 3
    assert view.changed[0]._replace(spans=((0, 1),)).supporting_spans == ((0, 1),)
