"""A suite's known results as a table, with a user's run among them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from benchreg._contract.display import Cell, Table
from benchreg._contract.report import BenchmarkReport
from benchreg._contract.tally import Metric
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._errors import Refusal, log
from benchreg._render.comparison_key import ComparisonKey
from benchreg._store.read import read_report

_METRICS_SHOWN = 3


class _Result(NamedTuple):
    name: str
    figures: Mapping[str, Any]
    trained_on: str
    quoted_from: str | None = None


def known_results(suite: ResolvedSuite, yours: BenchmarkReport | None = None) -> Table | None:
    """The results, best first. Beside `yours` stand only those on the same cases with the same options."""
    results = _comparable(suite, yours)
    if not results:
        return None
    if yours:
        if all(result.quoted_from for result in results):
            return None
        results.append(_Result(f"This run: {yours.model_name}", yours.figures(), ""))
    paths: set[str] = set()
    for result in results:
        paths.update(result.figures)
    metrics = [metric for metric in suite.task.metrics if metric.path in paths][:_METRICS_SHOWN]
    if metrics:
        results.sort(key=lambda result: _rank(result, metrics[0]))
    rows: list[list[Cell]] = []
    quotes = []
    for result in results:
        figures = [result.figures.get(metric.path) for metric in metrics]
        rows.append([result.name, *figures, result.trained_on])
        if result.quoted_from:
            quotes.append(f"{result.name}: from {result.quoted_from}, and not run here.")
    labels = [metric.label for metric in metrics]
    return Table("Known results", ["System", *labels, "Trained on"], rows, " ".join(quotes))


def _comparable(suite: ResolvedSuite, yours: BenchmarkReport | None) -> list[_Result]:
    results = []
    for known in suite.results:
        if not known.report:
            results.append(_Result(f"{known.name} (quoted)", known.figures, known.trained_on, known.quoted_from))
            continue
        try:
            report = read_report(known.report)
        except Refusal as refusal:
            log.warning(f"The known result {known.name} is left out: {refusal.cause}")
            continue
        if yours is None or ComparisonKey.of(report) == ComparisonKey.of(yours):
            results.append(_Result(known.name, report.figures(), known.trained_on))
    return results


def _rank(result: _Result, metric: Metric) -> tuple[bool, float]:
    """The best comes first, and a result that lacks the figure last."""
    figure = result.figures.get(metric.path)
    if not isinstance(figure, int | float):
        return True, 0
    if metric.better == "higher":
        return False, -figure
    return False, figure
