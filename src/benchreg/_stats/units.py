"""From tallies to the samples that are resampled: which units there are, how they pair, and what they add up to."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve

from benchreg._contract.results import Run, summarised
from benchreg._contract.tally import Metric, Tally
from benchreg._errors import builtin_kind
from benchreg._io.digest import canonical_json
from benchreg._stats.figures import number
from benchreg._stats.resampling import Floats, Sample, Weights

#: One unit in each run, or None where a run lacks that row, and how many times it occurs.
Unit: TypeAlias = tuple[Sequence[Tally | None], int]

#: How far the sum of the units may be from the reported figure, which a task is free to round.
_ROUNDING = 1e-3


class CannotResample(Exception):
    """A task's metric does not work on its tallies. The message is a fixed phrase for the reader."""


def unit_noun(run: Run, metric: Metric) -> str:
    """What people call the unit that a metric resamples."""
    return run.task.case_noun if metric.unit == "case" else metric.unit


class Units:
    """The units of one run, or of two runs on the same cases, paired by case digest and then by row ID."""

    def __init__(self, *runs: Run) -> None:
        self._runs = runs
        # Runs share one object among equal tallies, so a million cases collapse to a few in one pass.
        tallies: dict[tuple[int, ...], tuple[Tally, ...]] = {}
        times: Counter[tuple[int, ...]] = Counter()
        for paired in zip(*((case.tally for case in run.cases) for run in runs), strict=True):
            key = tuple(map(id, paired))
            tallies[key] = paired
            times[key] += 1
        self._cases = [(tallies[key], count) for key, count in times.items()]

    def sample(self, metric: Metric) -> Sample:
        """One metric's sample. It, and the sample's statistic, may raise `CannotResample`."""
        if not all(run.is_current for run in self._runs):
            raise CannotResample("the installed task has another version, which may count otherwise")
        units: list[Unit] = [*self._cases] if metric.unit == "case" else [*self._rows(metric.unit)]
        if metric.terms is None:
            sample = _through_summarise(metric, units, self._runs)
        else:
            sample = _from_terms(metric, units, len(self._runs))
        for side, run in enumerate(self._runs):
            weights = [sample.times[np.newaxis] * (other == side) for other in range(len(self._runs))]
            reported, summed = number(run.report.figures().get(metric.path)), sample.statistic(weights)[0]
            if reported is not None and not math.isclose(reported, summed, rel_tol=_ROUNDING, abs_tol=_ROUNDING):
                raise CannotResample("the task's tallies do not add up to this figure")
        return sample

    def _rows(self, unit: str) -> Iterator[Unit]:
        for tallies, times in self._cases:
            sides = []
            for tally in tallies:
                rows = tally.rows.get(unit, ())
                sides.append({row.get("id"): Tally({}, {unit: [row]}) for row in rows})
                if len(sides[-1]) < len(rows):
                    raise CannotResample(f"the task's {unit} rows lack IDs of their own")
            for row_id in {row_id for side in sides for row_id in side}:
                yield [side.get(row_id) for side in sides], times


def _from_terms(metric: Metric, units: Sequence[Unit], sides: int) -> Sample:
    is_ratio = False

    def shares(tally: Tally | None) -> tuple[float, float]:
        nonlocal is_ratio
        if tally is None or metric.terms is None:
            return 0.0, 0.0
        terms = metric.terms(Counter(tally.counts) if metric.unit == "case" else tally.rows[metric.unit][0])
        if not isinstance(terms, Sequence):
            return float(terms), 1.0
        is_ratio = True
        numerator, denominator = terms
        return float(numerator), float(denominator)

    counted: Counter[tuple[tuple[float, float], ...]] = Counter()
    for tallies, count in units:
        counted[tuple(_call(shares, tally) for tally in tallies)] += count
    distinct = sorted(counted)
    terms = np.array(distinct, dtype=np.float64).reshape(len(distinct), sides, 2)
    by_side = np.ascontiguousarray(terms.transpose(1, 2, 0))
    times = np.array([counted[unit] for unit in distinct], dtype=np.int64)

    def statistic(weights: Sequence[Weights]) -> Floats:
        # Unlike a matrix product, this starts no threads, which would cost more than they save at this size.
        sums: Floats = np.einsum("sru,stu->rt", np.array(weights, dtype=np.float64), by_side)
        if not is_ratio:
            return sums[:, 0]
        ratios: Floats = sums[:, 0] / np.where(sums[:, 1] == 0, np.nan, sums[:, 1])
        return ratios

    differs = np.asarray((terms[:, 0] != terms[:, -1]).any(axis=1))
    informative = min(int(times[terms[:, side].any(axis=1)].sum()) for side in range(sides))
    return Sample(times, statistic, differs, informative, is_vectorised=True)


def _through_summarise(metric: Metric, units: Sequence[Unit], runs: Sequence[Run]) -> Sample:
    """A sample whose statistic adds up the weighted tallies and asks the task's `summarise`."""
    counted: Counter[tuple[str, ...]] = Counter()
    found = {}
    for tallies, count in units:
        present = [tally or Tally({}) for tally in tallies]
        key = tuple(canonical_json([{n: c for n, c in t.counts.items() if c}, t.rows]) for t in present)
        counted[key] += count
        found[key] = present
    distinct = sorted(counted)
    pool = [found[key][side] for side in range(len(runs)) for key in distinct]
    names = sorted({name for tally in pool for name in tally.counts})
    counts = np.array([[tally.counts.get(name, 0) for name in names] for tally in pool], dtype=np.int64)
    with_rows = [(index, tally.rows) for index, tally in enumerate(pool) if tally.rows]
    run = runs[0]
    options = run.report.metadata.get("options", {})
    # Where rows are resampled, all else stays as it is in one run, and so cannot add to a difference.
    rest = Tally({}) if metric.unit == "case" else run.total

    def figure(weights: Weights) -> float:
        rows: dict[str, list[Mapping[str, Any]]] = {} if metric.unit == "case" else {metric.unit: []}
        for index, tally_rows in with_rows:
            for unit, unit_rows in tally_rows.items():
                rows.setdefault(unit, []).extend([*unit_rows] * int(weights[index]))
        summed = dict(zip(names, (weights @ counts).tolist(), strict=True)) if names else {}
        try:
            metrics = summarised(run.task, Tally(Counter({**rest.counts, **summed}), {**rest.rows, **rows}), options)
        except ZeroDivisionError:
            return math.nan
        value = number(evolve(run.report, metrics=metrics).figures().get(metric.path))
        return math.nan if value is None else value

    def statistic(weights: Sequence[Weights]) -> Floats:
        return np.array([_call(figure, row) for row in np.hstack(weights)], dtype=np.float64)

    times = np.array([counted[key] for key in distinct], dtype=np.int64)
    differs = np.array([key[0] != key[-1] for key in distinct], dtype=np.bool_)
    return Sample(times, statistic, differs, int(times.sum()), is_vectorised=False)


def _call(task_code: Callable[[Any], Any], argument: Any) -> Any:
    try:
        return task_code(argument)
    except Exception as error:
        kind = builtin_kind(error)
    raise CannotResample(f"the task's code for this metric raised {kind}")
