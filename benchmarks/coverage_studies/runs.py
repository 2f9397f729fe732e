"""Runs that are made straight from simulated tallies, and what the studies ask of them."""

from collections import Counter
from functools import cache

import benchreg
from benchreg import BenchmarkReport, Card, CaseResult, Metric, Run, Tally, Task

RECALL, BETTER_RECALL = 0.80, 0.85


class Notes(Task):
    name = "simulated"
    case_noun = "note"
    metrics = (
        Metric("overall.recall", "Recall", terms=lambda counts: (counts["found"], counts["gold"]), is_share=True),
    )

    def summarise(self, total, options):
        return {"overall": {"recall": total.counts["found"] / total.counts["gold"]}}


def as_run(task, tallies, options=None, clusters=None, groups=None):
    """A run with these tallies, as if its cases had been scored."""

    def summary(chosen):
        total = Tally(Counter(), {})
        for tally in chosen:
            total.counts.update(tally.counts)
            for unit, rows in tally.rows.items():
                total.rows.setdefault(unit, []).extend(rows)
        return total, task.summarise(total, options or {})["overall"]

    total, overall = summary(tallies)
    metrics, shared = {"overall": overall}, {name: {"site": name} for name in groups or ()}
    if groups:
        members = {name: [t for t, own in zip(tallies, groups, strict=True) if own == name] for name in shared}
        metrics["groups"] = {"site": {name: summary(own)[1] for name, own in members.items()}}
    metadata = {"task": task.name, "task_version": task.version, "fixture_digest": "the same"}
    report = BenchmarkReport(suite="", model_name="", fixture_count=len(tallies), metrics=metrics, metadata=metadata)
    cases = [
        CaseResult("", "", tally, cluster=clusters and clusters[n], groups=shared[groups[n]] if groups else {})
        for n, tally in enumerate(tallies)
    ]
    return Run(report=report, task=task, card=Card(), cases=cases, total=total, cluster=clusters and "patient")


@cache
def note(found, gold):
    return Tally({"found": found, "gold": gold})


def notes_run(found, gold, **labels):
    return as_run(Notes(), list(map(note, found.tolist(), gold.tolist())), **labels)


def only(task, label):
    """The task with one headline metric, as the others would only take time."""
    return type("One", (type(task),), {"metrics": [metric for metric in task.metrics if metric.label == label]})()


def judged(first, equal, name="Recall"):
    """One run's interval, and the reading of its comparison with a system that is just as good."""
    interval = next(found for found in benchreg.intervals(first, slices=False) if found.label == name)
    reading = next(found for found in benchreg.compare(first, equal).comparisons if found.label == name).reading
    return interval.value, interval.low, interval.high, reading in ("better", "worse")


def chances(random, size, correlation, mean=RECALL):
    """Each unit's own chance of a hit, such that two findings of one unit have this correlation."""
    spread = 1 / correlation - 1
    return random.beta(mean * spread, (1 - mean) * spread, size)
