"""Output besides the scorecard's tables: macro averages, alarms and the error analysis."""

from __future__ import annotations

from math import fsum

from attrs import evolve

from benchreg import BenchmarkReport, Table, Tally
from benchreg_sdoh._triggers.details import explain as explain
from benchreg_sdoh._triggers.scoring import WIDE_FACTOR
from benchreg_sdoh._vocabulary import STATUSES
from benchreg_text import offset_alarms, threshold_alarms

#: The share of wide matches from which the overlap scores flatter a system.
_WIDE_SHARE = 0.2


def with_macro_averages(report: BenchmarkReport, by_determinant: Table, by_status: Table | None = None) -> list[Table]:
    """The scorecard's tables, for the determinants that were scored, with their macro averages between them."""
    chosen = report.metadata.get("options", {}).get("categories") or STATUSES
    names = ["overall", *(category for category in STATUSES if category in chosen)]
    note = by_determinant.note
    skipped = report.metadata.get("counts", {}).get("skipped_events")
    if skipped:
        note += f" The option categories leaves out {skipped:,} of the gold (skipped_events)."
    by_determinant = evolve(by_determinant, rows=[row for row in by_determinant.rows if row[0] in names], note=note)
    if by_status is None:
        return [by_determinant]
    averages = [macro_f1(report, name) for name in names]
    meaning = "The mean Status F1 of the statuses that occur, each with the same weight."
    return [by_determinant, Table("Macro F1", names, [averages], meaning), by_status]


def macro_f1(report: BenchmarkReport, determinant: str = "overall") -> float | None:
    """A figure for display only, in which many right denials cannot hide a rare status that is often wrong."""
    scores = []
    for category, statuses in report.metrics["by_status"].items():
        if determinant not in ("overall", category):
            continue
        for figures in statuses.values():
            if figures["gold_count"] or figures["prediction_count"]:
                scores.append(figures["status_f1"])
    return fsum(scores) / len(scores) if scores else None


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
