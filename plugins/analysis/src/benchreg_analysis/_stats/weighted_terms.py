"""The sample of a ratio that has terms, where the cases have weights or strata."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from benchreg import Metric
from benchreg_analysis._stats.design import Design
from benchreg_analysis._stats.resampling import Flags, Floats, Unseen, Weights, distinct_rows, seeded
from benchreg_analysis._stats.terms import TermSample, noise


class WeightedTermSample(TermSample):
    """For each side, `terms` has the numerator and denominator of each member, and `kept` says which members count.

    Every unit stays, even one that is outside a group, since the strata were drawn without regard to the groups.
    """

    is_weighted = True

    def __init__(self, metric: Metric, design: Design, terms: Sequence[Floats], kept: Sequence[Flags]) -> None:
        self._design = design
        self._is_of_predictions = is_of_predictions(metric)
        self._member_terms, self._kept = terms, kept
        columns = []
        for own, members in zip(terms, kept, strict=True):
            columns += [design.unit_sums(own[:, term] * design.weights, members) for term in (0, 1)]
        self._unit_terms = np.column_stack(columns)
        super().__init__(metric, self._unit_terms, design.times, is_ratio=True)
        self.is_never_negative = bool((self.terms >= 0).all())
        self._unseen: dict[int, Unseen] = {}

    def _variance(self, contrast: Sequence[int]) -> float:
        deviations, factors = self._deviations
        chosen = np.flatnonzero(contrast)
        below = self._sums[0, 1::2][chosen]
        if not below.all():
            return 0.0
        influence = (deviations[:, 2 * chosen] - self.values[chosen] * deviations[:, 2 * chosen + 1]) / below
        return float((factors * (influence * np.take(contrast, chosen)).sum(axis=1) ** 2).sum())

    def resampled(self) -> Floats:
        """The sums are drawn from the normal distribution that the design gives them."""
        deviations, factors = self._deviations
        return self._metric(self._sums + noise(seeded(), self.draws, deviations, factors))

    def unseen(self, side: int) -> Unseen:
        if side not in self._unseen:
            self._unseen[side] = self._find_unseen(side)
        return self._unseen[side]

    def _find_unseen(self, side: int) -> Unseen:
        (above, below), kept, design = self._member_terms[side].T, self._kept[side], self._design
        total = abs(float(self._sums[0, 1::2][side]))
        if not total:
            return Unseen(1.0, 1.0)
        possible = kept
        if self._is_of_predictions and design.is_fixed_by_strata(below != 0, kept):
            possible = kept & (below != 0)
        hits, sizes = design.unit_sums(above, kept), design.unit_sums(below, kept)
        if not self.is_share:
            residuals = np.abs(hits - self.values[side] * sizes)
            # Where events are rare, it is the few units with one that show how far another would move the figure.
            typical = _typical(residuals, self._design.times * (hits != 0), 0) if residuals[hits != 0].any() else 1.0
            step = float(design.weights[possible].max()) / total * typical
            return Unseen(step, step)
        # Few misses say little of how they cluster, so a whole unit's worth stands in until they add up.
        size = _typical(sizes, self._design.times, 0)
        is_hit, is_miss = kept & (above > 0), kept & (below > above)
        miss = design.heaviest(possible, is_miss, is_hit) * _typical(sizes - hits, self._design.times, size)
        hit = design.heaviest(possible, is_hit, is_miss) * _typical(hits, self._design.times, size)
        return Unseen(miss / total, hit / total)

    def spreads(self, side: int) -> tuple[float, float]:
        hits = self._above[:, side]
        found = []
        for counts in (hits, self._below[:, side] - hits):
            total = (self.times * counts).sum()
            found.append(float((self.times * counts**2).sum() / total**2) if total > 0 else 0.0)
        return found[0], found[1]

    @cached_property
    def bunching(self) -> tuple[float, float]:
        """How many of the last side's hits, and of its misses, typically share a unit, before weighting."""
        hits, sizes = (self._design.unit_sums(column, self._kept[-1]) for column in self._member_terms[-1].T)
        return _typical(hits, self._design.times, 1), _typical(sizes - hits, self._design.times, 1)

    @property
    def least_weight(self) -> float:
        """The least weight of any case."""
        return float(self._design.weights.min())

    @cached_property
    def counts_by_weight(self) -> dict[float, tuple[float, float]]:
        """The last side's numerator and denominator before weighting, among the cases of each weight."""
        weights, classes = np.unique(self._design.weights, return_inverse=True)
        times = self._design.times[self._design.owner] * self._kept[-1]
        above, below = (np.bincount(classes, times * column) for column in self._member_terms[-1].T)
        return dict(zip(weights.tolist(), zip(above.tolist(), below.tolist(), strict=True), strict=True))

    @cached_property
    def _deviations(self) -> tuple[Floats, Floats]:
        """Each distinct unit's terms less the mean of its stratum, and the factor of their squares in a variance."""
        rows, times = distinct_rows(np.column_stack([self._design.strata, self._unit_terms]), self._design.times)
        strata, terms = rows[:, 0].astype(np.int64), rows[:, 1:]
        sizes = np.bincount(strata, times)
        means = np.column_stack([np.bincount(strata, times * column) / sizes for column in terms.T])
        return terms - means[strata], times * (sizes / np.maximum(sizes - 1, 1))[strata]


def is_of_predictions(metric: Metric) -> bool:
    """Whether a metric's denominator is what the system said, which strata by its answers therefore fix."""
    return metric.path.lower().endswith(("precision", "ppv", "npv"))


def _typical(counts: Floats, times: Weights, prior: float) -> float:
    """The count of the unit that a thing drawn at random belongs to. A `prior` above 0 counts as one more thing."""
    return float((prior + (times * counts**2).sum()) / (bool(prior) + (times * counts).sum()))
