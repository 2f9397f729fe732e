"""The terms of the rows' figures, for their intervals."""

from __future__ import annotations

from collections.abc import Iterator

from benchreg import BenchmarkReport, Metric
from benchreg_text import slice_metric


def slice_metrics(report: BenchmarkReport) -> Iterator[Metric]:
    """F1, precision and recall for each row of the official table."""
    for event, arguments in report.metrics["by_event"].items():
        for argument, subtypes in arguments.items():
            for subtype in subtypes:
                path = f"by_event.{event}.{argument}.{subtype}"
                right, gold, predicted = ([f"{column} {event} {argument} {subtype}"] for column in ("TP", "NT", "NP"))
                yield slice_metric(f"{path}.f1", "F1", right, gold, predicted)
                yield slice_metric(f"{path}.precision", "Precision", right, predicted)
                yield slice_metric(f"{path}.recall", "Recall", right, gold)
