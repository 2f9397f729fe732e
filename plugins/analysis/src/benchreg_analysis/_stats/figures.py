"""Picking figures out of reports. This stays clear of numpy, which `check` does not need."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from attrs import evolve

from benchreg import BenchmarkReport, Metric, Run, builtin_kind
from benchreg.tools import part_member

log = logging.getLogger("benchreg")

OVERALL = "overall"


class Group(NamedTuple):
    """The cases that have one value of an attribute that `--by` named."""

    attribute: str
    value: str

    @property
    def path(self) -> str:
        """Its dotted place in a report."""
        return f"groups.{self.attribute}.{self.value}"

    def metric(self, metric: Metric) -> Metric:
        """An overall metric, as it is named for this group."""
        label = f"{metric.label}, {self.attribute} {self.value}"
        return evolve(metric, path=self.path + metric.path.removeprefix(OVERALL), label=label)


def number(figure: Any) -> float | None:
    """A report's figure if it is a number, else None."""
    return figure if isinstance(figure, int | float) and not isinstance(figure, bool) else None


def key_paths(report: BenchmarkReport) -> dict[str, tuple[str, ...]]:
    """The keys that lead to each figure, by its dotted path. A key may hold a dot."""
    found: dict[str, tuple[str, ...]] = {}

    def walk(node: Mapping[str, Any], above: tuple[str, ...], prefix: str) -> None:
        for name, value in node.items():
            if isinstance(value, dict):
                walk(value, (*above, name), f"{prefix}{name}.")
            else:
                found[prefix + name] = (*above, name)

    walk(report.metrics, (), "")
    return found


def figure_at(node: Any, keys: Sequence[str]) -> float | None:
    """The number that these keys lead to, if there is one. A list counts as its length."""
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return len(node) if isinstance(node, list) else number(node)


def headline_metrics(runs: Sequence[Run], *, in_all: bool = False) -> list[Metric]:
    """The task's headline metrics that any of these runs reports, or that all of them do."""
    reported = [{metric.path for metric in run.headline_metrics()} for run in runs]
    found = [metric for metric in runs[0].task.metrics if any(metric.path in paths for paths in reported)]
    if not in_all:
        return found
    return [metric for metric in found if all({metric.path, metric.fallback} & paths for paths in reported)]


def groups(run: Run) -> list[Group]:
    """The groups of a run that was made with `--by`."""
    reported = run.report.metrics["groups"] if run.cases[0].groups else {}
    return [Group(attribute, value) for attribute, values in reported.items() for value in values]


def is_overall(metric: Metric) -> bool:
    """Whether each group has this metric too."""
    return metric.path.startswith(f"{OVERALL}.")


def slice_metrics(run: Run, *, first_only: bool = False) -> list[Metric]:
    """The figures of the task's own slices that get intervals, each labelled with its slice, or the first of each."""
    own = part_member(run.task, "statistics", "slice_metrics")
    try:
        found = list(own(run.report) if own and run.is_current else _named_like_headlines(run))
    except Exception as error:
        log.warning(f"Slices get no intervals: the task's slice_metrics raised {builtin_kind(error)}.")
        return []
    keys, headlines = key_paths(run.report), {metric.path for metric in run.task.metrics}
    labelled = []
    done = set()
    for metric in found:
        place = metric.path.rpartition(".")[0]
        if metric.path in headlines or (first_only and place in done):
            continue
        steps = keys.get(metric.path, ())
        if figure_at(run.report.metrics, steps) is not None:
            done.add(place)
            labelled.append(evolve(metric, label=f"{metric.label}, {' '.join(steps[:-1]).removeprefix('by_')}"))
    return labelled


def _named_like_headlines(run: Run) -> Iterator[Metric]:
    """In each slice, the figures with a headline metric's key. In a slice that has none, the shares."""
    headlines = {metric.path.rpartition(".")[2]: metric for metric in run.task.metrics}
    left_out = (OVERALL, "groups") if run.cases[0].groups else (OVERALL,)
    of_curves = {(*curve.path, key) for curve in run.curves() for key in curve.figures()}
    slices: dict[tuple[str, ...], dict[str, Any]] = {}
    for keys in key_paths(run.report).values():
        if len(keys) > 1 and keys[0] not in left_out and keys not in of_curves:
            slices.setdefault(keys[:-1], {})[keys[-1]] = figure_at(run.report.metrics, keys)
    for keys, figures in slices.items():
        path = ".".join(keys)
        named = []
        for key, metric in headlines.items():
            if key in figures:
                named.append(evolve(metric, path=f"{path}.{key}", terms=None, slice_terms=None))
        shares = [key for key, value in figures.items() if isinstance(value, float) and 0 <= value <= 1]
        yield from named or (Metric(f"{path}.{key}", key) for key in shares)
