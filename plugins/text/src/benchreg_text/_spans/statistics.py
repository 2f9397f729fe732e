"""The terms of the slices' figures, for their intervals."""

from __future__ import annotations

from collections.abc import Iterator

from benchreg import BenchmarkReport, Metric
from benchreg_text._slices import slice_metric


def slice_metrics(report: BenchmarkReport) -> Iterator[Metric]:
    """The headline metrics of each label, and the F1 of each attribute's values."""
    for label in report.metrics["by_label"]:
        path, gold, predicted = f"by_label.{label}", [f"gold {label}"], [f"predicted {label}"]
        for kind in ("exact", "overlap", "attribute"):
            yield slice_metric(f"{path}.{kind}_f1", f"{kind.title()} F1", [f"{kind} {label}"], gold, predicted)
        yield slice_metric(f"{path}.exact_precision", "Precision", [f"exact {label}"], predicted)
        yield slice_metric(f"{path}.exact_recall", "Recall", [f"exact {label}"], gold)
    for name, values in report.metrics.get("by_attribute", {}).items():
        for value in values:
            counts = ([f"value_{kind} {name}\t{value}"] for kind in ("matches", "gold", "predicted"))
            yield slice_metric(f"by_attribute.{name}.{value}.attribute_f1", "Attribute F1", *counts)
