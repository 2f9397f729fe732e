"""The sample of a figure that has no terms, where the cases have weights or strata."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from benchreg import Metric, Tally
from benchreg_analysis._stats.design import Design
from benchreg_analysis._stats.formulas import Summariser, added
from benchreg_analysis._stats.layouts import Layout
from benchreg_analysis._stats.resampling import CannotResample, Flags, Floats, Unseen, Weights, seeded
from benchreg_analysis._stats.summaries import Summaries, SummarySample, drawn

#: Weights become whole numbers, of which the least is this large, so that a task gets the counts that it expects.
_RESOLUTION = 1 << 20
#: Rows are repeated by their weights, in each of some thousand resamples.
_MOST_ROWS = 20_000
_MOST_PROBES = 200


class WeightedSummaries(Summaries):
    """`tallies` has each member's for each side, and `kept` says which members count on that side."""

    def __init__(
        self,
        source: Metric | Summariser,
        layout: Layout,
        design: Design,
        tallies: Sequence[Sequence[Tally]],
        kept: Sequence[Flags],
    ) -> None:
        self._weights = _whole_weights(design.weights, tallies, layout.times[layout.owner])
        self._tallies, self._kept = tallies, kept
        units: list[list[list[Tally]]] = [[[] for _ in kept] for _ in layout.times]
        for side, (own, members) in enumerate(zip(tallies, kept, strict=True)):
            for member in np.flatnonzero(members).tolist():
                units[layout.owner[member]][side].append(_repeated(own[member], self._weights[member]))
        super().__init__(source, units, layout.times, design.strata.tolist())

    @cached_property
    def resampled(self) -> Floats:
        """Each stratum is resampled on its own, and the spread is widened for the strata's means that it takes."""
        random, found = seeded(), []
        for rows in self._batches():
            weights = np.zeros((len(rows), len(self.times)), dtype=np.int64)
            for stratum in np.unique(self.strata):
                inside = self.strata == stratum
                weights[:, inside] = drawn(random, self.times[inside], len(rows))
            found.append(self.by_side(weights))
        units = int(self.times.sum())
        factor = math.sqrt(units / max(1, units - len(np.unique(self.strata))))
        resampled: Floats = self.values + (np.concatenate(found) - self.values) * factor
        return resampled

    @cached_property
    def probes(self) -> list[Floats]:
        """For each side, the figures with one more case of the greatest weight, for each tally that the side has."""
        found = []
        for side, (tallies, kept) in enumerate(zip(self._tallies, self._kept, strict=True)):
            members = np.flatnonzero(kept).tolist()
            heaviest = max((self._weights[member] for member in members), default=0)
            distinct = {repr(added([tallies[member]])): tallies[member] for member in members}
            keys = sorted(distinct)
            keys = keys[:: math.ceil(len(keys) / _MOST_PROBES) or 1]
            rows = [self.with_one_more(side, _repeated(distinct[key], heaviest)) for key in keys]
            found.append(np.array(rows).reshape(len(rows), len(self.columns)))
        return found

    def heaviest_share(self, side: int) -> float:
        """The greatest weight of a side's cases, as a multiple of the least."""
        weights = [self._weights[member] for member in np.flatnonzero(self._kept[side]).tolist()]
        return max(weights) / min(weights)


class WeightedSummarySample(SummarySample):
    """One figure of some `WeightedSummaries`."""

    is_weighted = True

    def __init__(self, metric: Metric, summaries: WeightedSummaries, *, is_slice: bool) -> None:
        super().__init__(metric, summaries, is_count=False, is_slice=is_slice)
        self._weighted = summaries

    def unseen(self, side: int) -> Unseen:
        value = float(self.values[side])
        changes = self._weighted.probes[side][:, self._column] - value
        down, up = _typical(-changes[changes < -1e-12]), _typical(changes[changes > 1e-12])
        if not self.is_share:
            return Unseen(down or up, up or down)
        # With no miss to go by, the cases that bear on the figure may all be light ones.
        units = int(self._summaries.alone[0][side, self._column]) or self.informative(side)
        guess = self._weighted.heaviest_share(side) / units
        miss = down / (value - down) if 0 < down < value else guess
        hit = up / (1 - value - up) if 0 < up < 1 - value else guess
        return Unseen(miss, hit)


def _typical(changes: Floats) -> float:
    return float((changes**2).sum() / changes.sum()) if len(changes) else 0.0


def _whole_weights(weights: Floats, tallies: Sequence[Sequence[Tally]], times: Weights) -> list[int]:
    """Whole numbers in the proportions of the weights, which are the weights themselves if those are whole."""
    rows = [sum(map(len, added([tally])[1].values())) for tally in tallies[-1]]
    if not any(rows):
        scale = 1 if (weights == np.round(weights)).all() else _RESOLUTION / weights.min()
        return [round(weight * scale) for weight in weights.tolist()]
    fractions = [Fraction(weight).limit_denominator(10_000) for weight in weights.tolist()]
    scale = math.lcm(*(fraction.denominator for fraction in fractions))
    whole = [int(fraction * scale) for fraction in fractions]
    repeated = sum(count * weight * own for count, weight, own in zip(rows, whole, times.tolist(), strict=True))
    if repeated > _MOST_ROWS or not all(whole):
        raise CannotResample("a figure that is not a ratio of counts cannot be resampled with so many weighted rows")
    return whole


def _repeated(tally: Tally, times: int) -> Tally:
    counts, rows = added([tally])
    repeated: dict[str, Any] = {unit: own * times for unit, own in rows.items()}
    return Tally(Counter({name: count * times for name, count in counts.items()}), repeated)
