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
    records, by_determinant = total.rows["curve"], metrics["by_determinant"].items()
    yield from span_curves(
        records,
        {("overall",): metrics["overall"], **{("by_determinant", name): own for name, own in by_determinant}},
        lambda record: ("by_determinant", record["label"]),
        {"overlap": "overlap", "same": "status", "exact": "exact"},
    )
    yield from span_curves(
        records,
        {("by_status", name, status): own for name, row in metrics["by_status"].items() for status, own in row.items()},
        lambda record: ("by_status", record["label"], record["attributes"]),
        {"same": "status"},
    )
