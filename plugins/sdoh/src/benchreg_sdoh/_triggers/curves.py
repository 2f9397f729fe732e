"""Precision against recall, at every threshold of the findings' confidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from benchreg import Curve, Options, Tally
from benchreg_sdoh._case import SDOHBenchmarkCase
from benchreg_text import rank_spans, span_curves


def rank(case: SDOHBenchmarkCase, prediction: Sequence[Any], options: Options) -> Iterator[dict[str, Any]]:
    """A record for each finding."""
    return rank_spans(case.rows, prediction)


def curves(total: Tally, metrics: Mapping[str, Any]) -> Iterator[Curve]:
    """Each slice's curve by overlap, and by the stricter criteria."""
    records = total.rows["curve"]
    by_determinant: dict[tuple[str, ...], Any] = {("overall",): metrics["overall"]}
    for category, figures in metrics["by_determinant"].items():
        by_determinant["by_determinant", category] = figures
    by_status: dict[tuple[str, ...], Any] = {}
    for category, statuses in metrics["by_status"].items():
        for status, figures in statuses.items():
            by_status["by_status", category, status] = figures
    yield from span_curves(
        records,
        by_determinant,
        lambda record: ("by_determinant", record["label"]),
        {"overlap": "overlap", "same": "status", "exact": "exact"},
    )
    yield from span_curves(
        records,
        by_status,
        lambda record: ("by_status", record["label"], record["attributes"]),
        {"same": "status"},
    )
