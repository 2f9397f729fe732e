"""The sample of a metric that has terms. A resample is a few sums, so thousands are made at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benchreg import Metric
from benchreg_analysis._stats.resampling import MANY_DRAWS, Floats, Sample, Weights, distinct_rows, seeded

#: Of over twice this many distinct units, the weightiest are drawn one by one. No other can sway a sum, so the sum of
#: the others is drawn from the normal distribution that it follows, and the cost no longer grows with the data.
_DRAWN_SINGLY = 100


class _Swaps(NamedTuple):
    """How each distinct swap `shifts` the first side's sums, how often it occurs, and where those sums `start`."""

    shifts: Floats
    times: Weights
    start: Floats


class TermSample(Sample):
    """`terms` has a row for each distinct unit: the first side's numerator and denominator, then the second's."""

    most_swaps = 1 << 20

    def __init__(self, metric: Metric, terms: Floats, times: Weights, *, is_ratio: bool) -> None:
        self.terms, self.times = distinct_rows(terms, times)
        self.is_total = not is_ratio
        self._above, self._below = self.terms[:, 0::2], self.terms[:, 1::2]
        self._sums: Floats = _weighted(self.times[np.newaxis], self.terms)
        self.values = self._metric(self._sums)[0]
        fits = is_ratio and bool(((self._above >= 0) & (self._above <= self._below)).all())
        self.is_share = fits and metric.is_share is not False
        self.draws = MANY_DRAWS
        self._informative: list[int] = (self.times @ ((self._above != 0) | (self._below != 0))).tolist()
        self._variances: dict[tuple[int, ...], float] = {}
        #: What gives the sums in each resample, if this sample shares its resamples with others.
        self.shared_sums: Callable[[], Floats] | None = None

    @property
    def swap_times(self) -> Weights:
        return self._swaps.times

    def informative(self, side: int) -> int:
        return self._informative[side]

    def effective(self, side: int) -> float:
        sizes = self._below[:, side]
        return float((self.times * sizes).sum() ** 2 / (self.times * sizes**2).sum())

    def resampled(self) -> Floats:
        return self._resampled

    def variance(self, contrast: Sequence[int]) -> float:
        key = tuple(contrast)
        if key not in self._variances:
            self._variances[key] = self._variance(contrast)
        return self._variances[key]

    def swapped(self, swaps: Weights) -> Floats:
        return self._difference(_weighted(swaps, self._swaps.shifts))

    def swapped_at_random(self) -> Floats:
        random, times, shifts = seeded(), self.swap_times, self._swaps.shifts
        single, bulk = _split(shifts, times)
        moved = _weighted(random.binomial(times[single], 0.5, (self.draws, len(single))), shifts[single])
        if len(bulk):
            moved += _weighted(times[np.newaxis, bulk], shifts[bulk]) / 2
            moved += noise(random, self.draws, shifts[bulk], times[bulk] / 4)
        return self._difference(moved)

    def _variance(self, contrast: Sequence[int]) -> float:
        chosen = np.flatnonzero(contrast)
        influence = (self._influence[:, chosen] * np.take(contrast, chosen)).sum(axis=1)
        return float((self.times * influence**2).sum())

    @cached_property
    def _swaps(self) -> _Swaps:
        shifts = self.terms[:, -2:] - self.terms[:, :2]
        differs = shifts.any(axis=1)
        shifts, times = shifts[differs], self.times[differs]
        # Swapping a unit is leaving its mirror image alone, so mirror images are counted together, and start swapped.
        is_mirrored = np.where(shifts[:, 0] == 0, shifts[:, 1], shifts[:, 0]) < 0
        start = _weighted((times * is_mirrored)[np.newaxis], shifts)
        return _Swaps(*distinct_rows(np.where(is_mirrored[:, np.newaxis], -shifts, shifts), times), start)

    @cached_property
    def _influence(self) -> Floats:
        """How far one more copy of each unit would move each side's figure."""
        if self.is_total:
            return np.asarray(self._above - self.values / self.times.sum())
        below = self._sums[0, 1::2]
        moves: Floats = (self._above - self.values * self._below) / np.where(below == 0, np.nan, below)
        moves[np.isnan(moves)] = 0
        return moves

    @cached_property
    def _resampled(self) -> Floats:
        if self.shared_sums:
            return self._metric(self.shared_sums())
        random, times, size = seeded(), self.times, int(self.times.sum())
        single, bulk = _split(np.c_[self._influence, np.diff(self._influence), self._below], times)
        cells = np.r_[times[single], times[bulk].sum()] if len(bulk) else times
        weights = random.multinomial(size, cells / size, self.draws)
        sums = _weighted(weights[:, : len(single)], self.terms[single])
        if len(bulk):
            shares, drawn = times[bulk] / cells[-1], weights[:, -1:]
            mean = _weighted(shares[np.newaxis], self.terms[bulk])
            sums += drawn * mean + np.sqrt(drawn) * noise(random, self.draws, self.terms[bulk] - mean, shares)
        return self._metric(sums)

    def _metric(self, sums: Floats) -> Floats:
        above, below = sums[:, 0::2], sums[:, 1::2]
        return above if self.is_total else above / np.where(below == 0, np.nan, below)

    def _difference(self, moved: Floats) -> Floats:
        moved = moved + self._swaps.start
        return np.diff(self._metric(self._sums + np.c_[moved, -moved]))[:, 0]


def _weighted(weights: Weights | Floats, terms: Floats) -> Floats:
    # Unlike a matrix product, this starts no threads, which would cost more than they save at this size.
    sums: Floats = np.einsum("ru,tu->rt", weights.astype(np.float64), np.ascontiguousarray(terms.T))
    return sums


def _split(sway: Floats, times: Weights) -> tuple[Weights, Weights]:
    """The places of the units to draw singly, and of the others. A unit weighs its greatest share of any column."""
    if len(times) <= 2 * _DRAWN_SINGLY:
        return np.arange(len(times)), np.arange(0)
    squares = sway**2
    totals = _weighted(times[np.newaxis], squares)
    order = np.argsort(-(squares / np.where(totals == 0, 1, totals)).max(axis=1), kind="stable")
    return order[:_DRAWN_SINGLY], order[_DRAWN_SINGLY:]


def noise(random: np.random.RandomState, draws: int, rows: Floats, weights: Floats) -> Floats:
    """Normal draws whose covariance is the weighted sum of the rows' products."""
    spreads, axes = np.linalg.eigh(np.einsum("u,us,ut->st", weights, rows, rows))
    spreads[spreads < 1e-13 * spreads.max()] = 0
    # The symmetric root is the same whichever signs a machine's library gives the axes.
    return _weighted(random.standard_normal((draws, len(axes))), (axes * np.sqrt(spreads)) @ axes.T)
