"""Timelines, tables and runs for the replay's tests."""

import csv
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import strategies as st

import benchreg
from benchreg_biosurveillance import Event, Link, Proposal, Revision, Timeline

U, C, W = STATES = ("unverified", "corroborated", "withdrawn")

_BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
oracle = SimpleNamespace(**runpy.run_path(str(_BENCHMARKS / "replay_oracle.py")))
workload = SimpleNamespace(**runpy.run_path(str(_BENCHMARKS / "replay_workload.py")))

REPORTS = """report_id,revision,available_day,evidence
r-a,1,2,unverified
r-a,2,3,corroborated
r-a-copy,1,4,corroborated
r-b,1,5,corroborated
r-rumor,1,2,unverified
r-rumor,2,6,withdrawn
"""
LINKS = "report_id,event_id\nr-a,event-a\nr-a-copy,event-a\nr-b,event-b\nr-rumor,\n"
EVENTS = "event_id,ready_day\nevent-a,3\nevent-b,5\n"


def save(folder, reports=REPORTS, links=LINKS, events=EVENTS, manifest=None):
    """The six-day tables, or others, in a folder. None leaves a file out."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {"reports.csv": reports, "links.csv": links, "events.csv": events, "replay.toml": manifest}
    for name, content in files.items():
        if content is not None:
            (folder / name).write_text(content, encoding="utf-8")
    return folder


def rows_of(table):
    return list(csv.reader(table.splitlines()))


def run(data=None, policy=None, predictions=None, **options):
    data = [data] if isinstance(data, Timeline) else data
    return benchreg.run(
        "event-review", data=data, extractor=policy, predictions=predictions, options=options, registry=False
    )


def overall(*arguments, **options):
    return run(*arguments, **options).metrics["overall"]


def refusal(*arguments, **options):
    """The code with which a run is refused, less the task's prefix."""
    with pytest.raises(benchreg.Refusal) as caught:
        run(*arguments, **options)
    assert caught.value.__context__ is None
    return caught.value.code.removeprefix("event_review_")


def validate(data=None, predictions=None, **options):
    return benchreg.validate("event-review", data=data, predictions=predictions, options=options, registry=False)


def script(by_day):
    """A policy that returns what is listed for each day."""
    return lambda view: by_day.get(view.day, [])


def seen(data=None, **options):
    """Every revision that a policy is shown, in order."""
    revisions = []
    run(data, lambda view: revisions.extend(view.changed) or [], **options)
    return revisions


def timeline(reports, events, days=6, **more):
    """`reports` maps an ID to its event and then its (day, evidence) pairs. `events` maps an ID to its ready day."""
    return Timeline(
        days=days,
        revisions=[
            Revision(report_id, number, *state)
            for report_id, (_, *states) in reports.items()
            for number, state in enumerate(states, 1)
        ],
        links={report_id: event_id for report_id, (event_id, *_) in reports.items()},
        events=[ready if isinstance(ready, Event) else Event(event_id, ready) for event_id, ready in events.items()],
        **more,
    )


@st.composite
def timelines(draw):
    """Small timelines, with revisions on one day, gaps in their numbers, and rows past the window, in any order."""
    days = draw(st.integers(1, 6))
    events = [Event(name, draw(st.integers(1, days))) for name in "xyz"[: draw(st.integers(1, 3))]]
    revisions, links = [], []
    for report_id in draw(st.lists(st.text("abB1", min_size=1, max_size=2), min_size=1, max_size=8, unique=True)):
        event_id = draw(st.sampled_from([None, *(event.event_id for event in events)]))
        links.append(Link(report_id, event_id, draw(st.sampled_from([None, None, "a", "b"]))))
        number = 0
        for day in sorted(draw(st.lists(st.integers(1, days + 1), min_size=1, max_size=4))):
            number += draw(st.integers(1, 2))
            place = draw(st.sampled_from(["", "p", "q"]))
            revisions.append(Revision(report_id, number, day, draw(st.sampled_from([C, *STATES])), location=place))
    return Timeline(days=days, revisions=draw(st.permutations(revisions)), links=links, events=events)


STAGED = Timeline(
    days=2,
    revisions=[
        {"report_id": name, "available_day": 1, "evidence": C, "text": "Hens die at Orrow", "spans": spans}
        for name, spans in (("a", "0-8"), ("b", "0-4"), ("c", ""), ("d", "5-8"))
    ],
    links={"a": ["e", "f"], "b": "g", "c": None, "d": None},
    events=[Event("e", 1, owner="Vets"), Event("f", 1, owner="Food"), Event("g", 1, owner="Food")],
)
STAGED_QUEUE = script(
    {
        1: [
            Proposal("a", owner="vets", spans=[(5, 11), (6, 7)]),
            Proposal("b", owner="Vets", spans=[]),
            Proposal("c", owner="=x", spans=[(0, 1)]),
        ]
    }
)
STAGES = {"stages": "routing,spans"}
