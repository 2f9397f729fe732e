"""A report as people read it."""

from __future__ import annotations

from benchreg import BenchmarkReport, Table
from benchreg_sdoh._vocabulary import STATUSES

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


def report_tables(report: BenchmarkReport) -> list[Table]:
    """The scores by determinant, then by each status that occurs."""
    metrics = report.metrics
    chosen = report.metadata.get("options", {}).get("categories") or STATUSES
    slices = {"overall": metrics["overall"]}
    slices |= {category: metrics["by_determinant"][category] for category in STATUSES if category in chosen}
    by_determinant = Table(
        "By determinant",
        ["Determinant", *_BY_DETERMINANT],
        [[name, *(figures[key] for key in _BY_DETERMINANT.values())] for name, figures in slices.items()],
        "F1 needs an overlap, Status F1 also the status, Exact F1 equal offsets.",
    )
    status_rows = []
    for category, statuses in STATUSES.items():
        for status in statuses:
            figures = metrics["by_status"][category][status]
            if figures["gold_count"] or figures["prediction_count"]:
                status_rows.append([category, status, *(figures[key] for key in _BY_STATUS.values())])
    by_status = Table("By status", ["Determinant", "Status", *_BY_STATUS], status_rows)
    return [by_determinant, by_status] if status_rows else [by_determinant]
