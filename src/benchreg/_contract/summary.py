"""From the sum of the tallies to a report's metrics."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from benchreg._contract.curve import add_curve_figures
from benchreg._contract.tally import Tally
from benchreg._contract.task import Task
from benchreg._errors import PluginMistake, UsageError

if TYPE_CHECKING:
    from benchreg._contract.result_set import ResultSet


def summarised(task: Task, total: Tally, recorded_options: Mapping[str, Any]) -> dict[str, Any]:
    """A report's metrics, as plain JSON data, from the summed tallies in `total` and the options that it records."""
    summary = task.summarise(total, _Unset(recorded_options))
    metrics: dict[str, Any] = json.loads(json.dumps(summary, allow_nan=False, default=_fraction_as_float))
    if not isinstance(metrics.get("overall"), dict):
        raise PluginMistake('summarise must return a mapping with the key "overall"')
    return add_curve_figures(task, total, metrics)


def _fraction_as_float(value: Any) -> float:
    if type(value).__name__ != "Fraction":
        raise TypeError("a metric is not JSON data")
    return float(value)


def _metrics(
    task: Task, total: Tally, by_weight: Sequence[tuple[float, Tally]], recorded_options: Mapping[str, Any]
) -> dict[str, Any]:
    if not by_weight:
        return summarised(task, total, recorded_options)
    from benchreg._contract.weighting import weighted_metrics

    return weighted_metrics(task, partial(summarised, task, recorded_options=recorded_options), total, by_weight)


def report_metrics(task: Task, cases: ResultSet, total: Tally, recorded_options: Mapping[str, Any]) -> dict[str, Any]:
    """The task's metrics and, where the cases have groups, `groups.ATTRIBUTE.VALUE` with the keys of `overall`."""
    metrics = _metrics(task, total, cases.totals_by_weight(), recorded_options)
    groups: dict[str, dict[str, Any]] = {}
    for attribute, value, group_total, by_weight in cases.group_totals():
        try:
            own = _metrics(task, group_total, by_weight, recorded_options)["overall"]
        except ZeroDivisionError:
            raise PluginMistake("summarise must give None for a zero denominator, as a group may have one") from None
        groups.setdefault(attribute, {})[value] = {key: own.get(key) for key in metrics["overall"]}
    if groups and "groups" in metrics:
        raise UsageError(f"The task {task.name} has figures of its own under `groups`, so it cannot take --by.")
    return {**metrics, "groups": groups} if groups else metrics


class _Unset(dict[str, Any]):
    """Options, of which those that a report does not record read as None."""

    def __missing__(self, name: str) -> None:
        return None
