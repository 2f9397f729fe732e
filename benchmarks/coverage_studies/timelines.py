"""Studies of replayed timelines."""

import math
from functools import cache, partial
from itertools import count

import numpy as np

import benchreg
from benchreg_biosurveillance import Event, Revision, Scenario, Timeline
from coverage_studies.runs import as_run, judged, only


@cache
def scored_timelines():
    """A population of 1,000 timelines, each as two policies did on it at one review a day."""
    how = {"data": Scenario(seed=11, timelines=1_000), "options": {"capacity": 1}}
    runs = [benchreg.evaluate("event-review", extractor=name, **how) for name in ("corroboration_baseline", "linker")]
    return runs[0].task, [[case.tally for case in run.cases] for run in runs]


def shared_queues(size, random):
    """Two systems are equal, as a coin decides which of them has which policy on each timeline."""
    (task, tallies), name = scored_timelines(), "Share of deadlines met"
    drawn = list(zip(random.randint(1_000, size=size), random.randint(2, size=size), strict=True))
    sides = ([tallies[side ^ coin][timeline] for timeline, coin in drawn] for side in (0, 1))
    return judged(*(as_run(only(task, name), own, {"capacity": 1}) for own in sides), name)


@cache
def scored_year(correlation, seed, days=365):
    """A timeline with an event every third day, among false alerts whose rate wanders, at two reviews a day."""
    random = np.random.RandomState(seed)
    events = [Event(f"e{n}", day, deadline_day=day + 2) for n, day in enumerate(range(1, days - 3, 3))]
    revisions = [Revision(event.event_id, 1, event.ready_day, "corroborated") for event in events]
    links, level = {event.event_id: event.event_id for event in events}, random.normal()
    for day in range(1, days + 1):
        level = correlation * level + math.sqrt(1 - correlation**2) * random.normal()
        revisions += [
            Revision(f"{day}-{n}", 1, day, "corroborated") for n in range(random.poisson(math.exp(level / 2)))
        ]
    timeline = Timeline(
        revisions=revisions, links={r.report_id: links.get(r.report_id) for r in revisions}, events=events, days=days
    )
    run = benchreg.evaluate("event-review", data=[timeline], options={"capacity": 2})
    return run.task, run.total


def long_timeline(name, correlation, seeds, random):
    """Two equal systems find the same events, and each raises false alerts of its own."""
    seed = next(seeds)
    years = (scored_year(correlation, own) for own in (seed, seed + 1))
    return judged(*(as_run(only(task, name), [tally], {"capacity": 2}) for task, tally in years), name)


SITUATIONS = {
    "Events that share a queue, 40 timelines": (partial(shared_queues, 40), None),
    "Events that share a queue, 12 timelines": (partial(shared_queues, 12), None),
    "One long timeline, days correlated 0.7: items per day": (
        partial(long_timeline, "Items per day", 0.7, count()),
        None,
    ),
    "One long timeline, days correlated 0.7: deadlines met": (
        partial(long_timeline, "Share of deadlines met", 0.7, count()),
        None,
    ),
    "(One long timeline, days correlated 0.95: items a day)": (
        partial(long_timeline, "Items per day", 0.95, count()),
        None,
    ),
}
