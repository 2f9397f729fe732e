"""The terms of the slices' figures, for their intervals."""

from __future__ import annotations

from collections.abc import Iterator

from benchreg import BenchmarkReport, Metric
from benchreg_sdoh._vocabulary import STATUSES
from benchreg_text import slice_metric


def slice_metrics(report: BenchmarkReport) -> Iterator[Metric]:
    """The headline metrics of each determinant, and then of each status."""
    for category, statuses in STATUSES.items():
        gold, predicted, right = (
            [f"{kind}.{category}.{s}" for s in statuses] for kind in ("gold", "predicted", "status")
        )
        yield from _slice(
            f"by_determinant.{category}", gold, predicted, right, [f"overlap.{category}"], [f"exact.{category}"]
        )
    for category, statuses in STATUSES.items():
        for status in statuses:
            kinds = ("gold", "predicted", "status", "status", "exact_status")
            yield from _slice(f"by_status.{category}.{status}", *([f"{kind}.{category}.{status}"] for kind in kinds))


def _slice(
    path: str, gold: list[str], predicted: list[str], status: list[str], overlap: list[str], exact: list[str]
) -> Iterator[Metric]:
    yield slice_metric(f"{path}.status_f1", "Status F1", status, gold, predicted)
    yield slice_metric(f"{path}.f1", "F1", overlap, gold, predicted)
    yield slice_metric(f"{path}.exact_f1", "Exact F1", exact, gold, predicted)
    yield slice_metric(f"{path}.precision", "Precision", overlap, predicted)
    yield slice_metric(f"{path}.recall", "Recall", overlap, gold)
