"""Holding a report to its gates, and finding what has moved since its baseline. These are pure functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import asdict, frozen

from benchreg import BenchmarkReport, Cell, Gate, ResolvedSuite, UsageError, suggest
from benchreg.tools import format_value
from benchreg_analysis._stats.figures import number
from benchreg_analysis._stats.wording import short_digest

_RELATIVE_BOUNDS = ("max_drop", "max_rise")
#: 0.86 - 0.85 is a little over 0.01 in floating point. A figure on its gate's edge passes.
_NOISE = 1e-12


@frozen
class GateResult:
    """One bound of one gate. `bound` is min, max, max_drop or max_rise. `problem` is empty if it passed."""

    metric: str
    bound: str
    limit: float
    baseline: float | None
    value: float | None
    problem: str


@frozen
class Move:
    """A figure, or a fact about the run, that is not as the baseline has it."""

    name: str
    baseline: Cell
    value: Cell


def hold_to_gates(
    gates: Mapping[str, Gate], report: BenchmarkReport, baseline: BenchmarkReport | None, *, is_comparable: bool
) -> list[GateResult]:
    """Each bound's result. A metric that neither report has is a `UsageError`, with the nearest names."""
    now = report.figures()
    before = baseline.figures() if baseline else {}
    for metric in gates:
        if metric not in now and metric not in before:
            raise UsageError(f"A gate names {metric!r}, which is not in the report. {_nearest(metric, now)}")
    results = []
    for metric, gate in gates.items():
        value = number(now.get(metric))
        old = number(before.get(metric)) if is_comparable else None
        for bound, limit in asdict(gate).items():
            if limit is not None:
                results.append(GateResult(metric, bound, limit, old, value, _problem(bound, limit, old, value)))
    return results


def _nearest(metric: str, figures: Mapping[str, Any]) -> str:
    if f"overall.{metric}" in figures:
        return f"Did you mean overall.{metric}?"
    by_lower_case = {path.lower(): path for path in figures}
    if metric.lower() in by_lower_case:
        return f"Did you mean {by_lower_case[metric.lower()]}?"
    return suggest(metric if "." in metric else f"overall.{metric}", figures)


def _problem(bound: str, limit: float, old: float | None, value: float | None) -> str:
    if value is None:
        return "it is null, which never passes"
    origin = old if bound in _RELATIVE_BOUNDS else 0
    if origin is None:
        return "there is no baseline value to measure from"
    excess, problem = {
        "min": (limit - value, "it is below the minimum"),
        "max": (value - limit, "it is above the maximum"),
        "max_drop": (origin - value - limit, f"it dropped by {origin - value:.6g}"),
        "max_rise": (value - origin - limit, f"it rose by {value - origin:.6g}"),
    }[bound]
    tolerance = _NOISE * max(1, abs(value), abs(origin))
    return problem if excess > tolerance else ""


def regrouped(suite: ResolvedSuite, report: BenchmarkReport, baseline: BenchmarkReport) -> list[str]:
    """The attributes that put the cases in other groups than the baseline did.

    Where the suite has gates, only the attributes that a gate names count.
    """
    known = baseline.metrics.get("groups", {})
    names = []
    for name in suite.by:
        is_gated = any(metric.startswith(f"groups.{name}.") for metric in suite.gates)
        if suite.gates and not is_gated:
            continue
        if name in known and _is_regrouped(name, report, baseline):
            names.append(name)
    return names


def _is_regrouped(name: str, report: BenchmarkReport, baseline: BenchmarkReport) -> bool:
    if "group_digests" in baseline.metadata:
        return bool(baseline.metadata["group_digests"].get(name) != report.metadata["group_digests"][name])
    # A baseline without digests shows only that a group has come or gone, or that the same predictions score otherwise.
    now, before = report.metrics["groups"][name], baseline.metrics["groups"][name]
    is_same_output = report.metadata["prediction_digest"] == baseline.metadata["prediction_digest"]
    if is_same_output and report.metrics["overall"] == baseline.metrics.get("overall"):
        return bool(now != before)
    return bool(now.keys() != before.keys())


def moves(baseline: BenchmarkReport, report: BenchmarkReport) -> list[Move]:
    """What differs: first the facts about the run, then the overall figures, then the slices."""
    return _differing(_facts(baseline), _facts(report)) + _differing(baseline.figures(), report.figures())


def _differing(before: Mapping[str, Cell], now: Mapping[str, Cell]) -> list[Move]:
    found = []
    for name in {**now, **before}:
        if before.get(name) != now.get(name):
            found.append(Move(name, before.get(name), now.get(name)))
    return found


def _facts(report: BenchmarkReport) -> dict[str, Cell]:
    facts: dict[str, Any] = {"suite": report.suite, "model_name": report.model_name}
    facts["fixture_count"] = report.fixture_count
    for name, value in sorted(report.metadata.items()):
        if name == "group_digests":
            facts |= {f"{name}.{key}": short_digest(inner) for key, inner in value.items()}
        elif isinstance(value, dict):
            facts |= {f"{name}.{key}": inner for key, inner in value.items()}
        elif name.endswith("_digest"):
            facts[name] = short_digest(value)
        else:
            facts[name] = value
    for name, value in facts.items():
        if number(value) is None:
            facts[name] = format_value(value)
    return facts
