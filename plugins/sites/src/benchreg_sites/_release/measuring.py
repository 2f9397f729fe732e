"""Which figures of a run a release has, and measuring each."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from attrs import evolve

from benchreg import Metric, Run
from benchreg.tools import HIDDEN_GROUP, part_member
from benchreg_analysis import (
    MIN_UNITS,
    OVERALL,
    CannotResample,
    Group,
    Sample,
    Units,
    figure_at,
    groups,
    is_overall,
    key_paths,
    slice_metrics,
)
from benchreg_sites._release.format import Figure, range_fields
from benchreg_sites._release.measured import Measured, whole_if_possible, with_interval, with_sample_counts
from benchreg_sites._release.ranges import Range

#: The units that bear on such a figure are those that have the label in the gold.
OF_GOLD = ("recall", "sensitivity")


def is_timeline(run: Run) -> bool:
    """Whether its cases are stretches of days. Such a case is not one person, so the limit applies to its counts."""
    return not run.cluster and part_member(run.task, "statistics", "days") is not None


class Measurer:
    """Measures a run's headline metrics, then those of its groups and slices, then the report's other aggregates.

    Only an exact release has a use for intervals, for the other aggregates, and for slices' figures without terms.
    A group or a slice that fewer than `fewest_cases` have is skipped, as it could not be named.
    """

    def __init__(self, run: Run, name: str, *, is_exact: bool, fewest_cases: int = 0) -> None:
        self._run = run
        self._name = name
        self._is_exact = is_exact
        self._is_timeline = is_timeline(run)
        self._keys = key_paths(run.report)
        self._aggregates = _aggregates(run, self._keys)
        self._sizes = _unit_counts(run)
        sliced = [metric for metric in _slice_metrics(run, self._aggregates) if is_exact or metric.terms]
        self._units = Units(run, slices=sliced)
        # Rare labels share their samples, and so all that is measured of them.
        self._known: WeakKeyDictionary[Sample, dict[tuple[float | None, float], Measured]] = WeakKeyDictionary()

        headlines = run.headline_metrics()
        self._wanted: list[tuple[Metric, Group | None, str]] = [(metric, None, OVERALL) for metric in headlines]
        for group in groups(run):
            is_small = not self._is_timeline and self._sizes[group] < fewest_cases
            # The hidden group has other members at each site, so it must not be pooled by its name.
            if group.value != HIDDEN_GROUP and not is_small:
                self._wanted += [(metric, group, group.path) for metric in headlines if is_overall(metric)]
        rare = {self._keys[metric.path][:-1] for metric in sliced if self._is_rare(metric, fewest_cases)}
        for metric in sliced:
            place = self._keys[metric.path][:-1]
            if place not in rare:
                self._wanted.append((metric, None, ".".join(place)))

    def paths(self) -> dict[str, bool]:
        """The path of each figure that it will give, and whether that is a metric, which can have a difference."""
        paths = dict.fromkeys(self._aggregates if self._is_exact else (), False)
        for metric, group, _ in self._wanted:
            paths[group.metric(metric).path if group else metric.path] = True
        return paths

    def measure(self, progress: Callable[[int, int], None] | None = None) -> list[Measured]:
        """The figures. `progress` is told how many are done, and of how many."""
        found = {}
        for done, (metric, group, place) in enumerate(self._wanted):
            if progress:
                progress(done, len(self._wanted))
            measured = self._measured(metric, group, place)
            found[measured.figure.metric] = measured
        for path, keys in self._aggregates.items() if self._is_exact else ():
            if path not in found:
                fields = _exactly(figure_at(self._run.report.metrics, keys))
                place = ".".join(keys[:-1]) or OVERALL
                found[path] = Measured(Figure(system=self._name, metric=path, slice=place, label=path, **fields))
        return [*found.values()]

    def _measured(self, metric: Metric, group: Group | None, place: str) -> Measured:
        named = group.metric(metric) if group else metric
        value = figure_at(self._run.report.metrics, self._keys.get(named.path, ()))
        found = self._unnamed(metric, group, value)
        per_other_case = None
        is_of_slice = place != OVERALL and not group
        if self._is_exact and is_of_slice and self._is_of_cases(metric) and found.figure.denominator is not None:
            per_other_case = self._per_other_case(metric)
        figure = evolve(found.figure, metric=named.path, slice=place, label=named.label, per_other_case=per_other_case)
        return Measured(figure, metric, group, found.units, found.bunching, found.by_weight)

    def _unnamed(self, metric: Metric, group: Group | None, value: float | None) -> Measured:
        sample = None
        with suppress(CannotResample):
            if metric.terms or self._is_exact:
                sample = self._units.sample(metric, group)
        most_units = math.inf if self._is_timeline else self._sizes[group]
        known = self._known.setdefault(sample, {}) if sample else {}
        if (value, most_units) not in known:
            measured = Measured(Figure(system=self._name, metric="", slice="", label="", **_exactly(value)))
            with suppress(CannotResample):
                if sample:
                    measured = with_sample_counts(measured, sample, most_units)
                    if self._is_exact and value is not None and sample.units >= MIN_UNITS:
                        measured = with_interval(measured, sample)
            known[value, most_units] = measured
        return known[value, most_units]

    def _per_other_case(self, metric: Metric) -> list[float] | None:
        """A specificity counts the cases that lack its label, so a site without the label still adds to it."""
        usual, cases = self._units.other_case_terms(metric)
        if not cases or not 0 <= usual[0] <= usual[1] or not usual[1]:
            return None
        return [*map(whole_if_possible, usual)]

    def _is_of_cases(self, metric: Metric) -> bool:
        return metric.terms is not None and metric.unit == "case" and not self._is_timeline

    def _is_rare(self, metric: Metric, fewest_cases: int) -> bool:
        if not fewest_cases or not metric.path.endswith(OF_GOLD) or not self._is_of_cases(metric):
            return False
        try:
            usual, cases = self._units.other_case_terms(metric)
        except CannotResample:
            return False
        return usual == (0, 0) and cases < fewest_cases


def _aggregates(run: Run, paths: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """The figures of the whole and of its slices. Lists, and mappings by ID, are records of single units."""
    ids = {str(row["id"]) for rows in run.total.rows.values() for row in rows if "id" in row}
    found = {}
    for path, keys in paths.items():
        is_slice = len(keys) > 2 and keys[0] != "groups" and ids.isdisjoint(keys)
        if is_slice or (keys[0], len(keys)) in ((OVERALL, 2), ("groups", 4)):
            found[path] = keys
    return found


def _slice_metrics(run: Run, keys: dict[str, tuple[str, ...]]) -> list[Metric]:
    """Those without a value too: leaving one out would show that its denominator is 0."""
    declared = part_member(run.task, "statistics", "slice_metrics")
    try:
        metrics = list(declared(run.report))
    except Exception:
        # The task names no figures of slices, or fails to. The general way deals with both.
        return [metric for metric in slice_metrics(run) if metric.path in keys]
    headlines = {metric.path for metric in run.task.metrics}
    found = []
    for metric in metrics:
        if metric.path in keys and metric.path not in headlines:
            place = " ".join(keys[metric.path][:-1]).removeprefix("by_")
            found.append(evolve(metric, label=f"{metric.label}, {place}"))
    return found


def _exactly(value: float | None) -> dict[str, Any]:
    return range_fields(None if value is None else Range(value, value))


def _unit_counts(run: Run) -> dict[Group | None, int]:
    """How many clusters, or else cases, the run has, and each of its groups."""
    members: dict[Group | None, set[int | None]] = {None: set()}
    for place, case in enumerate(run.cases):
        unit = case.cluster if run.cluster else place
        members[None].add(unit)
        for attribute, value in case.groups.items():
            members.setdefault(Group(attribute, value), set()).add(unit)
    return {group: len(units) for group, units in members.items()}
