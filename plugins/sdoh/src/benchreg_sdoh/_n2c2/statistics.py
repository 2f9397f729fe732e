"""The terms of the rows' figures, for their intervals."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from benchreg import BenchmarkReport, Metric, stand_in
from benchreg_sdoh._n2c2.names import has_hidden_name
from benchreg_text import slice_metric


def slice_metrics(report: BenchmarkReport) -> Iterator[Metric]:
    """F1, precision and recall for each row of the official table."""
    for event, arguments in report.metrics["by_event"].items():
        for argument, subtypes in arguments.items():
            for subtype in subtypes:
                if not has_hidden_name([event, argument, subtype]):
                    yield from _row_metrics(event, argument, subtype)


def _row_metrics(*names: str) -> Iterator[Metric]:
    # A name that was hidden for some notes is counted under its stand-in too.
    spellings = [(name, stand_in(name)) for name in names]
    rows = [" ".join(row) for row in product(*spellings)]
    right = [f"TP {row}" for row in rows]
    gold = [f"NT {row}" for row in rows]
    predicted = [f"NP {row}" for row in rows]
    path = ".".join(["by_event", *names])
    yield slice_metric(f"{path}.f1", "F1", right, gold, predicted)
    yield slice_metric(f"{path}.precision", "Precision", right, predicted)
    yield slice_metric(f"{path}.recall", "Recall", right, gold)
