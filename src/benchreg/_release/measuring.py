"""A run's exact figures, with their counts and standard errors, and the units that they rest on."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import evolve, frozen

from benchreg._contract.results import Run
from benchreg._contract.tally import Metric
from benchreg._contract.task import part_member
from benchreg._release.format import Figure, ratio
from benchreg._stats.estimates import standard_error
from benchreg._stats.figures import OVERALL, Group, figure_at, groups, is_overall, key_paths, slice_metrics
from benchreg._stats.resampling import MIN_UNITS, CannotResample, Sample
from benchreg._stats.terms import TermSample
from benchreg._stats.units import Units


@frozen
class Measured:
    """An exact figure. `metric` and `group` say how it is resampled, if it is. `units` is how many bear on it."""

    figure: Figure
    metric: Metric | None = None
    group: Group | None = None
    units: float = 0
    is_share: bool = False

    @property
    def is_headline(self) -> bool:
        """Whether the task names it whatever the data, so that its name gives nothing away."""
        return self.metric is not None and self.figure.slice == OVERALL


def measure(run: Run, name: str, *, is_exact: bool) -> list[Measured]:
    """The headline metrics, then those of the groups and the slices, then the report's other aggregates.

    Resampling a figure without terms is slow, and only an exact release has a use for it.
    """
    headlines, keys = run.headline_metrics(), dict(_aggregates(run))
    sliced = [metric for metric in slice_metrics(run) if metric.path in keys and (is_exact or metric.terms)]
    units = Units(run, slices=sliced)
    wanted: list[tuple[Metric, Group | None]] = [(metric, None) for metric in headlines]
    wanted += [(metric, group) for group in groups(run) for metric in headlines if is_overall(metric)]
    wanted += [(metric, None) for metric in sliced]
    everywhere = key_paths(run.report)
    found = {}
    for metric, group in wanted:
        named = group.metric(metric) if group else metric
        place = group.path if group else OVERALL if metric in headlines else ".".join(keys[metric.path][:-1])
        value = figure_at(run.report.metrics, everywhere.get(named.path, ()))
        figure = Figure(system=name, metric=named.path, slice=place, label=named.label, value=value)
        found[named.path] = Measured(figure, metric, group)
        with suppress(CannotResample):
            found[named.path] = _sampled(found[named.path], metric, run, units, is_exact=is_exact)
    for path, steps in keys.items():
        value = figure_at(run.report.metrics, steps)
        figure = Figure(system=name, metric=path, slice=".".join(steps[:-1]) or OVERALL, label=path, value=value)
        found.setdefault(path, Measured(figure))
    return [*found.values()]


def paired_errors(first: Run, later: Run, measured: Sequence[Measured]) -> Iterator[float | None]:
    """For each of these figures, the standard error of the later run's less the first's."""
    slices = [each.metric for each in measured if each.metric and not each.group and not each.is_headline]
    units = Units(first, later, slices=slices)
    for each in measured:
        try:
            yield _error(units.sample(each.metric, each.group), (-1, 1)) if each.metric else None
        except CannotResample:
            yield None


def _error(sample: Sample, contrast: Sequence[int]) -> float | None:
    return standard_error(sample, contrast, sample.units) if sample.units >= MIN_UNITS else None


def _sampled(measured: Measured, metric: Metric, run: Run, units: Units, *, is_exact: bool) -> Measured:
    sample, figure = units.sample(metric, measured.group), measured.figure
    if isinstance(sample, TermSample):
        above, below = (math.fsum(sample.times * sample.terms[:, column]) for column in (0, 1))
        denominator = None if sample.is_total else below
        figure = evolve(figure, numerator=above, denominator=denominator, value=ratio(above, denominator))
    if figure.value is not None and (is_exact or metric.terms):
        figure = evolve(figure, standard_error=_error(sample, (1,)))
    # A case that is a stretch of days is nobody's record. What it counts is, so its counts alone decide.
    is_timeline = not run.cluster and part_member(run.task, "statistics", "days")
    count = math.inf if is_timeline and metric.terms else sample.informative(-1)
    return evolve(measured, figure=figure, units=count, is_share=sample.is_share)


def _aggregates(run: Run) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The figures of the whole and of its slices. Lists, and mappings by ID, are records of single units."""
    ids = {str(row["id"]) for rows in run.total.rows.values() for row in rows if "id" in row}
    for path, keys in key_paths(run.report).items():
        is_slice = len(keys) > 2 and keys[0] != "groups" and ids.isdisjoint(keys)
        if is_slice or (keys[0], len(keys)) in ((OVERALL, 2), ("groups", 4)):
            yield path, keys
