"""How a validation sample was drawn: the weight of each case, and the stratum of each unit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from benchreg_analysis._stats.layouts import Layout
from benchreg_analysis._stats.resampling import MIN_UNITS, Flags, Floats, Weights


@frozen(eq=False)
class Design:
    """`owner`, `weights` and `drawn_from` have an entry for each member, and `times` and `strata` one for each unit."""

    owner: Weights
    weights: Floats
    drawn_from: Weights
    times: Weights
    strata: Weights

    @classmethod
    def of(cls, layout: Layout, weights: Sequence[float | None], strata: Sequence[int | None]) -> Design:
        """The design of a layout whose combinations have these `weights` and `strata`."""
        of_members = np.array([weight or 1.0 for weight in weights])[layout.combination]
        named = np.array([stratum or 0 for stratum in strata], dtype=np.int64)[layout.combination]
        # Without strata, cases of one weight were most likely drawn together.
        drawn_from = np.unique(of_members, return_inverse=True)[1] if None in strata else named
        return cls(layout.owner, of_members, drawn_from, layout.times, _unit_strata(layout, named))

    def unit_sums(self, values: Floats, kept: Flags) -> Floats:
        """For each unit, the sum of its kept members' values."""
        sums: Floats = np.bincount(self.owner[kept], values[kept], len(self.times)).astype(float)
        return sums

    def is_fixed_by_strata(self, bears: Flags, kept: Flags) -> bool:
        """Whether, in each stratum, either every unit has a member that `bears` on a figure or none has."""
        has_bearing = self._strata_of(kept & bears)
        # One number for each pair of a stratum and a unit, since numbers sort far quicker than pairs.
        pairs = self.drawn_from * len(self.times) + self.owner
        return bool(np.isin(pairs[kept & ~bears & has_bearing], pairs[kept & bears]).all())

    def heaviest(self, possible: Flags, has_outcome: Flags, has_opposite: Flags) -> float:
        """The greatest weight that an unseen member with an outcome, such as a miss, could have.

        If no stratum has both the outcome and its opposite, the strata are the system's own answers. An unflagged note
        can then be no false positive, so strata with the opposite are ruled out.
        """
        opposed = self._strata_of(has_opposite)
        seen = self.times[np.bincount(self.owner[has_outcome], minlength=len(self.times)) > 0].sum()
        if seen >= MIN_UNITS and not (opposed & has_outcome).any():
            possible = possible & ~opposed
        return float(self.weights[possible].max())

    def _strata_of(self, members: Flags) -> Flags:
        """Which members were drawn from the same stratum as one of these."""
        has_one = np.zeros(self.drawn_from.max() + 1, dtype=np.bool_)
        has_one[self.drawn_from[members]] = True
        return has_one[self.drawn_from]


def _unit_strata(layout: Layout, of_members: Weights) -> Weights:
    """Strata that share a cluster count as one, so that the cluster stays whole. That errs on the wide side."""
    first_members = np.unique(layout.owner, return_index=True)[1]
    of_units = of_members[first_members]
    merged = np.arange(of_members.max() + 1)
    crossing = of_members != of_units[layout.owner]
    for one, other in np.unique(np.c_[of_members, of_units[layout.owner]][crossing], axis=0).tolist():
        low, high = sorted((merged[one], merged[other]))
        merged[merged == high] = low
    return _without_lone_units(merged[of_units], layout.times)


def _without_lone_units(strata: Weights, times: Weights) -> Weights:
    """One unit shows no variance. Strata of one unit are joined, and a single one joins the smallest of the others."""
    sizes = np.bincount(strata, times)
    lone, others = np.flatnonzero(sizes == 1), np.flatnonzero(sizes > 1)
    if len(lone) > 1:
        strata = np.where(np.isin(strata, lone), lone[0], strata)
    elif len(lone) and len(others):
        strata = np.where(strata == lone[0], others[np.argmin(sizes[others])], strata)
    numbers: Weights = np.unique(strata, return_inverse=True)[1]
    return numbers
