"""How figures without terms follow from weighted units. The general way is to ask the task's `summarise`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from benchreg import Run, Tally
from benchreg.tools import CURVE, differing, summarised
from benchreg_analysis._stats.figures import figure_at, key_paths
from benchreg_analysis._stats.resampling import Floats, Weights, call_task

Rows: TypeAlias = dict[str, list[Mapping[str, Any]]]
#: The counts and the rows of some tallies together.
Sum: TypeAlias = tuple[dict[str, int], Rows]


class Formula(Protocol):
    """Some figures, for a pool that has each unit on the first side, then each on the second, and so on."""

    def figures(self, by_side: Mapping[int, Weights]) -> Floats:
        """The figures for each row of weights. The sides that take part each have their own weights on the units."""

    def alone(self) -> Floats:
        """The figures of each member of the pool on its own."""

    def with_one_more(self, side: int, times: Weights, additions: Sequence[Sum]) -> Floats:
        """One side's figures with so many `times` each unit, and each of the `additions` in turn."""


class Summariser:
    """Asks the task of these `runs` for the figures at `paths`. `rest` is added to every tally."""

    def __init__(self, runs: Sequence[Run], paths: Sequence[str], rest: Tally) -> None:
        self._task = runs[0].task
        self.paths = paths
        self.rest = rest
        # An option in which the runs differ may ask for figures that the tallies of only one can give.
        options = [run.report.metadata.get("options", {}) for run in runs]
        unshared = differing(options)
        self._options = {name: value for name, value in options[0].items() if name not in unshared}
        keys: dict[str, tuple[str, ...]] = {}
        for run in reversed(runs):
            keys.update(key_paths(run.report))
        self._keys = [keys.get(path, ()) for path in paths]

    def figures(self, counts: Mapping[str, int], rows: Rows) -> list[float]:
        """Each figure, or NaN."""
        every_row = {unit: [*self.rest.rows.get(unit, ()), *rows.get(unit, ())] for unit in [*self.rest.rows, *rows]}
        metrics = call_task(self._metrics, Tally(Counter({**self.rest.counts, **counts}), every_row))
        figures = [figure_at(metrics, keys) for keys in self._keys]
        return [math.nan if figure is None else figure for figure in figures]

    def _metrics(self, total: Tally) -> dict[str, Any]:
        try:
            return summarised(self._task, total, self._options)
        except ZeroDivisionError:
            return {}


class SummaryFormula:
    """The `Formula` that adds up the weighted tallies, and calls `summarise` for each row of weights."""

    def __init__(self, summariser: Summariser, pool: Sequence[Sum], sides: int) -> None:
        self._summariser = summariser
        self._pool = pool
        self._size = len(pool) // sides
        self._names = sorted({name for counts, _ in pool for name in counts})
        columns = {name: column for column, name in enumerate(self._names)}
        self._counts = np.zeros((len(pool), len(columns)))
        for place, (counts, _) in enumerate(pool):
            self._counts[place, [columns[name] for name in counts]] = list(counts.values())
        self._rows = {place: rows for place, (_, rows) in enumerate(pool) if rows}
        self._row_units = sorted({unit for rows in self._rows.values() for unit in rows})

    def figures(self, by_side: Mapping[int, Weights]) -> Floats:
        sums = np.asarray(sum(self._sums(side, weights) for side, weights in by_side.items()))
        with_rows = []
        for place, rows in self._rows.items():
            side, unit = divmod(place, self._size)
            if side in by_side:
                with_rows.append((rows, by_side[side][:, unit].tolist()))
        found = []
        for draw, counts in enumerate(sums):
            found.append(self._summarise(counts, [(rows, weights[draw]) for rows, weights in with_rows]))
        return np.array(found)

    def alone(self) -> Floats:
        found = np.full((len(self._pool), len(self._summariser.paths)), np.nan)
        for place, (counts, rows) in enumerate(self._pool):
            if counts or rows:
                found[place] = self._summarise(self._counts[place], [(rows, 1)])
        return found

    def with_one_more(self, side: int, times: Weights, additions: Sequence[Sum]) -> Floats:
        sums = self._sums(side, times)
        weighted_rows = []
        for place, own in self._rows.items():
            if place // self._size == side:
                weighted_rows.append((own, int(times[place % self._size])))
        found = []
        for counts, rows in additions:
            more = [counts.get(name, 0) for name in self._names]
            found.append(self._summarise(sums + more, [*weighted_rows, (rows, 1)]))
        return np.array(found).reshape(len(additions), len(self._summariser.paths))

    def _sums(self, side: int, weights: Weights) -> Floats:
        return weights.astype(np.float64) @ self._counts[side * self._size :][: self._size]

    def _summarise(self, counts: Floats, weighted_rows: Sequence[tuple[Rows, int]]) -> list[float]:
        rows: Rows = {}
        for own, weight in weighted_rows:
            for unit, unit_rows in own.items() if weight else ():
                rows.setdefault(unit, []).extend(unit_rows * weight)
        for unit in self._row_units:
            rows.setdefault(unit, [])
        return self._summariser.figures(dict(zip(self._names, counts.astype(int).tolist(), strict=True)), rows)


def added(tallies: Sequence[Tally], chosen: Iterable[int], weights: Sequence[int] | None = None) -> Sum:
    """The sum of the tallies at the `chosen` places, each so many times as `weights` says, without their curves."""
    counts: dict[str, int] = {}
    rows: Rows = {}
    for place in chosen:
        tally = tallies[place]
        weight = weights[place] if weights else 1
        for name, count in tally.counts.items():
            if count:
                counts[name] = counts.get(name, 0) + count * weight
        for unit, unit_rows in tally.rows.items():
            # No interval needs the curves, and each resample would rank their predictions anew.
            if unit != CURVE:
                rows.setdefault(unit, []).extend([*unit_rows] * weight)
    return counts, rows
