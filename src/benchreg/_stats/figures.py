"""Picking figures out of reports. This stays clear of numpy, which `check` does not need."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from benchreg._contract.results import Run
from benchreg._contract.tally import Metric


def number(figure: Any) -> float | None:
    """A report's figure if it is a number, else None."""
    return figure if isinstance(figure, int | float) and not isinstance(figure, bool) else None


def headline_metrics(runs: Sequence[Run], *, in_all: bool = False) -> list[Metric]:
    """The task's headline metrics that any of these runs reports, or that all of them do."""
    reported, enough = [{m.path for m in run.headline_metrics()} for run in runs], all if in_all else any
    return [metric for metric in runs[0].task.metrics if enough(metric.path in paths for paths in reported)]
