"""Picking figures out of reports. This stays clear of numpy, which `check` does not need."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from benchreg._results import Run
from benchreg._tally import Metric


def number(figure: Any) -> float | None:
    """A report's figure if it is a number, else None."""
    return figure if isinstance(figure, int | float) and not isinstance(figure, bool) else None


def headline_metrics(runs: Sequence[Run]) -> list[Metric]:
    """The task's headline metrics that any of these runs reports."""
    reported = {path for run in runs for path in run.report.figures()}
    return [metric for metric in runs[0].task.metrics if metric.path in reported]
