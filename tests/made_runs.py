"""Runs of a made-up task, built straight from tallies, with a metric of every kind that a third party could declare."""

import statistics

from benchreg import BenchmarkReport, Card, Metric, Run, Tally, Task, digest
from benchreg._contract.result_set import ResultSet
from benchreg._contract.summary import summarised

RECALL = Metric("overall.recall", "Recall", terms=lambda counts: (counts["found"], counts["gold"]))
RECALL_WITHOUT_TERMS = Metric("overall.recall", "Recall")
MISSES = Metric("overall.misses", "Misses", "lower", terms=lambda counts: counts["gold"] - counts["found"])
MEAN_DELAY = Metric("overall.mean_delay", "Mean delay", "lower", lambda row: (row["delay"], 1), "event")
MEDIAN_DELAY = Metric("overall.median_delay", "Median delay", "lower", unit="event")


class Made(Task):
    name = "made"
    case_noun = "note"

    def __init__(self, *metrics):
        self.metrics = metrics or (RECALL,)

    def summarise(self, total, options):
        found, gold = total.counts["found"], total.counts["gold"]
        delays = [row["delay"] for row in total.rows.get("event", ())]
        overall = {
            "recall": found / gold if gold else None,
            "misses": gold - found,
            "mean_delay": statistics.fmean(delays) if delays else None,
            "median_delay": statistics.median(delays) if delays else None,
        }
        return {"overall": overall}


def counts(found, gold=None):
    """A tally a case. Each has one gold finding, unless `gold` says otherwise."""
    gold = [1] * len(found) if gold is None else gold
    return [Tally({"found": int(hits), "gold": int(size)}) for hits, size in zip(found, gold, strict=True)]


def events(delays):
    """The tally of one case, from its events' delays by ID."""
    return Tally({}, {"event": [{"id": name, "delay": delay} for name, delay in delays.items()]})


def made_run(tallies, task=None, *, name="system", cases=None, card=None, details=None, **metadata):
    """A run with these tallies. `cases` names the cases, which are otherwise numbered."""
    task = task or Made()
    results = ResultSet()
    for case, tally in zip(cases or range(len(tallies)), tallies, strict=True):
        results.add(digest(case), digest([case, tally.counts, tally.rows]), tally, {})
    total, _ = results.totals()
    metadata = {
        "task": task.name,
        "task_version": task.version,
        "options": {},
        **dict(zip(("fixture_digest", "prediction_digest"), results.digests(), strict=True)),
        "report_digest": digest(name),
        **metadata,
    }
    metrics = summarised(task, total, metadata["options"])
    report = BenchmarkReport(
        suite="made-up", model_name=name, fixture_count=len(tallies), metrics=metrics, metadata=metadata
    )
    return Run(report=report, task=task, card=card or Card(), cases=results, total=total, details=details)
