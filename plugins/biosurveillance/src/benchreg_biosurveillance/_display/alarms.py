"""What a reader must know before trusting a replay's figures."""

from __future__ import annotations

from collections.abc import Iterator

from benchreg import BenchmarkReport, Tally
from benchreg_biosurveillance._vocabulary import FIRST_REPORT


def alarms(report: BenchmarkReport, total: Tally) -> list[str]:
    """Sentences, the gravest first."""
    return list(_alarms(report))


def _alarms(report: BenchmarkReport) -> Iterator[str]:
    overall, metadata = report.metrics["overall"], report.metadata
    if merges := overall.get("wrong_merges"):
        yield (
            f"Wrong merges: {merges:,}. The policy gave distinct events one key, so a tidy queue may be hiding an "
            "event. --details names them."
        )
    if metadata.get("recorded"):
        yield "These predictions were recorded elsewhere, so hindsight cannot be ruled out."
    if withdrawn := overall.get("withdrawn_citations"):
        yield f"Citations of reports that were already withdrawn: {withdrawn:,}."
    if metadata["options"].get("evidence") == "hidden" and not overall["evidence_assertions"]:
        yield "Evidence states were hidden, and the policy asserted none. One that reads `evidence` saw None."
    if metadata["options"].get("detection") == FIRST_REPORT and report.model_name == "corroboration_baseline":
        yield "The default policy waits for corroboration. To queue reports on sight, use --policy premature_candidate."
    for name, what in (
        ("routing_assertions", "named the owner of an event"),
        ("span_assertions", "marked a report that has spans"),
    ):
        if overall.get(name) == 0:
            yield f"No proposal {what}, so that stage scores nothing."
    if failures := metadata.get("counts", {}).get("ingestion_failures"):
        yield f"Known ingestion failures: {failures:,}. Some delays and misses may be the feed's, not the policy's."
