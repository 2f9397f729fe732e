"""A report as people see it: tables, alarms, a chart and the error analysis."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import fsum

import benchreg_text
from benchreg import BenchmarkReport, Picture, Run, Table, Tally
from benchreg_sdoh._triggers.details import explain as explain
from benchreg_sdoh._triggers.scoring import WIDE_FACTOR
from benchreg_sdoh._vocabulary import STATUSES
from benchreg_text import offset_alarms, threshold_alarms

#: The share of wide matches from which the overlap scores flatter a system.
_WIDE_SHARE = 0.2

_BY_DETERMINANT = {
    "Gold": "gold_count",
    "Pred": "prediction_count",
    "Precision": "precision",
    "Recall": "recall",
    "F1": "f1",
    "Status F1": "status_f1",
    "Exact F1": "exact_f1",
}
_BY_STATUS = {"Gold": "gold_count", "Pred": "prediction_count", "Right": "status_matches", "Status F1": "status_f1"}


def tables(report: BenchmarkReport) -> list[Table]:
    """The scores by determinant, their macro averages, then the scores of each status that occurs."""
    metrics = report.metrics
    chosen = report.metadata.get("options", {}).get("categories") or STATUSES
    slices = {"overall": metrics["overall"]}
    slices |= {category: metrics["by_determinant"][category] for category in STATUSES if category in chosen}
    count = report.metadata.get("counts", {}).get("skipped_events")
    skipped = f" The option categories leaves out {count:,} of the gold (skipped_events)." if count else ""
    by_determinant = Table(
        "By determinant",
        ["Determinant", *_BY_DETERMINANT],
        [[name, *(figures[key] for key in _BY_DETERMINANT.values())] for name, figures in slices.items()],
        "F1 needs an overlap, Status F1 also the status, Exact F1 equal offsets." + skipped,
    )
    status_rows = []
    for category, statuses in STATUSES.items():
        for status in statuses:
            figures = metrics["by_status"][category][status]
            if figures["gold_count"] or figures["prediction_count"]:
                status_rows.append([category, status, *(figures[key] for key in _BY_STATUS.values())])
    by_status = Table("By status", ["Determinant", "Status", *_BY_STATUS], status_rows)
    if not status_rows:
        return [by_determinant]
    macro = Table(
        "Macro F1",
        list(slices),
        [[macro_f1(report, name) for name in slices]],
        "The mean Status F1 of the statuses that occur, each with the same weight.",
    )
    return [by_determinant, macro, by_status]


def macro_f1(report: BenchmarkReport, determinant: str = "overall") -> float | None:
    """A figure for display only, in which many right denials cannot hide a rare status that is often wrong."""
    scores = [
        figures["status_f1"]
        for category, statuses in report.metrics["by_status"].items()
        for figures in statuses.values()
        if determinant in ("overall", category) and (figures["gold_count"] or figures["prediction_count"])
    ]
    return fsum(scores) / len(scores) if scores else None


def pictures(runs: Sequence[Run]) -> list[Picture]:
    """The three F1 scores of each system, by determinant."""
    scores = {
        run.report.model_name: {
            panel: {name: own[_BY_DETERMINANT[panel]] for name, own in run.report.metrics["by_determinant"].items()}
            for panel in ("F1", "Status F1", "Exact F1")
        }
        for run in runs
    }
    rows = [name for name in STATUSES if any(own["F1"][name] is not None for own in scores.values())]
    caption = "F1 needs an overlap, Status F1 also the status, and Exact F1 equal offsets. Further right is better."
    return [Picture("Scores by determinant", caption, partial(benchreg_text.draw_scores, rows, scores))]


def alarms(report: BenchmarkReport, total: Tally) -> list[str]:
    """What a reader must know before trusting the figures."""
    overall = report.metrics["overall"]
    possible = min(overall["gold_count"], overall["prediction_count"])
    found = offset_alarms(total.counts, overall["exact_matches"], possible)
    wide, matches = total.counts.get("wide", 0), overall["overlap_matches"]
    if wide and wide >= _WIDE_SHARE * matches:
        found.append(
            f"Predicted spans are far wider than gold: {wide:,} of {matches:,} matches are at least {WIDE_FACTOR} "
            "times as long as their trigger. Overlap rewards wide spans, so read exact_f1 beside the other scores."
        )
    return found + threshold_alarms(report)
