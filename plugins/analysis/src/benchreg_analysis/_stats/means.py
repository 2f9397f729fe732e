"""A mean over slices, such as a macro F1, in many resamples at once: as sums over a sparse matrix of its terms."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from benchreg import Metric, Run, Tally
from benchreg_analysis._stats.formulas import Sum, Summariser
from benchreg_analysis._stats.resampling import Flags, Floats, Weights, batches, call_task

#: Rounding error must not take a mean of perfect scores above 1.
_DIGITS = 13
#: Batches are small enough for so many arrays of sums to stay in the processor's cache.
_ARRAYS_IN_CACHE = 8


class SliceTerms:
    """The terms of a metric with `slice_terms`, in some `counts`. The arrays have an entry for each slice of each."""

    def __init__(self, metric: Metric, counts: Sequence[Mapping[str, int]]) -> None:
        assert metric.slice_terms is not None
        self._metric = metric
        self.size = len(counts)
        self.numbers: dict[Hashable, int] = {}
        entries: list[float] = []
        for row, own in enumerate(counts):
            for name, (above, below) in call_task(metric.slice_terms, Counter(own)).items():
                entries += row, self.numbers.setdefault(name, len(self.numbers)), above, below
        rows, slices, self.above, self.below = np.array(entries, dtype=np.float64).reshape(-1, 4).T
        self.rows = rows.astype(np.int64)
        self.slices = slices.astype(np.int64)

    def matrices(self, rows: Weights, columns: Weights, shape: tuple[int, int], kept: Flags | None = None) -> list[Any]:
        """The numerators, and the denominators, added up in these places of two sparse matrices."""
        chosen = slice(None) if kept is None else kept
        return [
            sparse_matrix(terms[chosen], rows[chosen], columns[chosen], shape) for terms in (self.above, self.below)
        ]

    def means_alone(self, owners: Weights, count: int, kept: Flags | None = None) -> Floats:
        """The mean that each of so many units has on its own. `owners` has the unit of each entry."""
        chosen = slice(None) if kept is None else kept
        width = max(1, len(self.numbers))
        cells, numbers = np.unique((owners * width + self.slices)[chosen], return_inverse=True)
        ratios, defined = _ratios(*(np.bincount(numbers, terms[chosen]) for terms in (self.above, self.below)))
        return _mean(np.bincount(cells // width, ratios, count), np.bincount(cells // width, defined, count))

    def means_with_one_more(self, weights: Floats, additions: Sequence[Sum]) -> Floats:
        """The mean where each entry has one of these `weights`, with each of the `additions` in turn."""
        more = SliceTerms(self._metric, [counts for counts, _ in additions])
        # A slice that is new has the last place, where the sums are 0.
        unknown = len(self.numbers)
        places = np.array([self.numbers.get(name, unknown) for name in more.numbers], dtype=np.int64)[more.slices]
        above, below = (np.bincount(self.slices, terms * weights, unknown + 1) for terms in (self.above, self.below))
        before = _ratios(above, below)
        after = _ratios(above[places] + more.above, below[places] + more.below)
        sums = []
        for old, new in zip(before, after, strict=True):
            sums.append(old.sum() + np.bincount(more.rows, new - old[places], more.size))
        return _mean(*sums)[:, np.newaxis]


class MeanFormula:
    """The `Formula` of one mean. `counts` are those of each unit on the first side, then on the second, and so on."""

    def __init__(self, metric: Metric, counts: Sequence[Mapping[str, int]], sides: int) -> None:
        self._terms = terms = SliceTerms(metric, counts)
        size = len(counts) // sides
        shape = len(terms.numbers), size
        self._matrices = []
        for side in range(sides):
            self._matrices.append(terms.matrices(terms.slices, terms.rows % size, shape, terms.rows // size == side))

    def figures(self, by_side: Mapping[int, Weights]) -> Floats:
        found = []
        draws = len(next(iter(by_side.values())))
        for rows in batches(draws, _ARRAYS_IN_CACHE * len(self._terms.numbers) + 1):
            ratios, defined = _ratios(*self._sums({side: own[rows.start : rows.stop] for side, own in by_side.items()}))
            found.append(_mean(ratios.sum(axis=0), defined.sum(axis=0)))
        return np.concatenate(found)[:, np.newaxis]

    def alone(self) -> Floats:
        return self._terms.means_alone(self._terms.rows, self._terms.size)[:, np.newaxis]

    def with_one_more(self, side: int, times: Weights, additions: Sequence[Sum]) -> Floats:
        sides, units = np.divmod(self._terms.rows, len(times))
        return self._terms.means_with_one_more(times[units] * (sides == side), additions)

    def _sums(self, by_side: Mapping[int, Weights]) -> list[Floats]:
        """The numerators and the denominators, with a row for each slice and a column for each row of weights."""
        sums: list[Floats] = []
        for side, weights in by_side.items():
            columns = np.ascontiguousarray(weights.T, dtype=np.float64)
            own = [matrix @ columns for matrix in self._matrices[side]]
            sums = [sums[0] + own[0], sums[1] + own[1]] if sums else own
        return sums


class GroupMeans:
    """A mean outside each group of an attribute, and inside it, for all the groups at once.

    Each of `counts` is what one of `owners`, a unit, has in one of `groups`. Both are numbered from 0 without a gap.
    Outside a group, only the slices that the group has differ from those of the whole, so the cost does not grow with
    the number of groups.
    """

    def __init__(self, metric: Metric, counts: Sequence[Mapping[str, int]], owners: Weights, groups: Weights) -> None:
        self._terms = terms = SliceTerms(metric, counts)
        self._units = int(owners.max()) + 1
        self._group_count = int(groups.max()) + 1
        self._owners = owners[terms.rows]
        self._groups = groups[terms.rows]
        # A cell is one slice in one group.
        width = max(1, len(terms.numbers))
        cells, numbers = np.unique(self._groups * width + terms.slices, return_inverse=True)
        self._cell_groups, self._cell_slices = np.divmod(cells, width)
        self._of_cells = terms.matrices(numbers, self._owners, (len(cells), self._units))
        self._of_slices = terms.matrices(terms.slices, self._owners, (width, self._units))

    def figures(self, weights: Weights) -> Floats:
        """For each row of weights on the units, and each group, the mean outside it and the mean inside it."""
        steps = batches(len(weights), 4 * len(self._cell_groups) + 1)
        return np.concatenate([self._figures(weights[rows.start : rows.stop]) for rows in steps])

    def alone(self, group: int) -> Floats:
        """The mean of each unit on its own: outside a group, and inside it."""
        is_inside = self._groups == group
        return np.array([self._terms.means_alone(self._owners, self._units, kept) for kept in (~is_inside, is_inside)])

    def with_one_more(self, group: int, times: Weights, additions: Sequence[Sum], *, is_inside: bool) -> Floats:
        """The mean inside a group, or outside it, with so many `times` each unit and each of the `additions`."""
        is_kept = (self._groups == group) == is_inside
        return self._terms.means_with_one_more(times[self._owners] * is_kept, additions)

    def _figures(self, weights: Weights) -> Floats:
        columns = np.ascontiguousarray(weights.T, dtype=np.float64)
        above, below = (matrix @ columns for matrix in self._of_cells)
        all_above, all_below = (matrix @ columns for matrix in self._of_slices)
        inside = _mean(*(self._by_group @ part for part in _ratios(above, below)))

        slices = self._cell_slices
        of_whole = _ratios(all_above, all_below)
        of_rest = _ratios(all_above[slices] - above, all_below[slices] - below)
        sums = []
        for whole, rest in zip(of_whole, of_rest, strict=True):
            sums.append(whole.sum(axis=0) + self._by_group @ (rest - whole[slices]))
        return np.stack([_mean(*sums).T, inside.T], axis=2)

    @cached_property
    def _by_group(self) -> Any:
        cells = len(self._cell_groups)
        return sparse_matrix(np.ones(cells), self._cell_groups, np.arange(cells), (self._group_count, cells))


def gives_mean(metric: Metric, run: Run, reported: float | None) -> bool:
    """Whether a metric's `slice_terms` give the run's figure before any weighting."""
    expected = reported
    if run.weights:
        expected = Summariser([run], [metric.path], Tally({})).figures(run.total.counts, {})[0]
    terms = SliceTerms(metric, [run.total.counts])
    return expected is not None and math.isclose(terms.means_alone(terms.rows, 1)[0], expected, abs_tol=1e-12)


def sparse_matrix(values: Floats, rows: Weights, columns: Weights, shape: tuple[int, int]) -> Any:
    """A matrix in which the `values` are added up at these `rows` and `columns`."""
    from scipy.sparse import csr_array

    matrix = csr_array((values, (rows, columns)), shape=shape)
    matrix.eliminate_zeros()
    return matrix


def _ratios(above: Any, below: Any) -> tuple[Floats, Floats]:
    """Each ratio, or 0 where it has no value, and 1 for each that has a value."""
    defined = below != 0
    return np.divide(above, below, out=np.zeros_like(above, dtype=np.float64), where=defined), defined.astype(
        np.float64
    )


def _mean(ratios: Any, defined: Any) -> Floats:
    means: Floats = np.round(ratios / np.where(defined == 0, np.nan, defined), _DIGITS)
    return means
