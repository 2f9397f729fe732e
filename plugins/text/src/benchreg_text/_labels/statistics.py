"""The terms of the slices' figures, for their intervals."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

from benchreg import BenchmarkReport, Metric
from benchreg_text._slices import slice_metric


def slice_metrics(report: BenchmarkReport) -> Iterator[Metric]:
    """Each label's F1, and the four rates of a diagnostic test."""
    for label in report.metrics["by_label"]:
        path, both, gold, predicted = (
            f"by_label.{label}",
            *([f"{kind} {label}"] for kind in ("both", "gold", "predicted")),
        )
        yield slice_metric(f"{path}.f1", "F1", both, gold, predicted)
        yield slice_metric(f"{path}.precision", "Precision", both, predicted)
        yield slice_metric(f"{path}.recall", "Recall", both, gold)
        yield Metric(f"{path}.specificity", "Specificity", terms=partial(_negative_terms, label, "gold"))
        yield Metric(f"{path}.npv", "NPV", terms=partial(_negative_terms, label, "predicted"))


def _negative_terms(label: str, side: str, counts: Mapping[str, int]) -> tuple[int, int]:
    either = counts[f"gold {label}"] + counts[f"predicted {label}"] - counts[f"both {label}"]
    return counts["cases"] - either, counts["cases"] - counts[f"{side} {label}"]
