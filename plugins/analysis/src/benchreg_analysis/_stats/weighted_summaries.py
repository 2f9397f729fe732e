"""The sample of a figure that has no terms, where the cases have weights or strata."""

from __future__ import annotations

from collections.abc import Sequence

from benchreg import Metric
from benchreg_analysis._stats.resampling import Flags, Floats, Unseen
from benchreg_analysis._stats.summaries import Resamples, SummarySample
from benchreg_analysis._stats.whole_weights import WholeWeights


class Probes:
    """What one more case of the greatest weight would do to some weighted `resamples`.

    For each side, `runs` says which run it is of, and `kept` which members count.
    """

    def __init__(self, resamples: Resamples, weights: WholeWeights, runs: Sequence[int], kept: Sequence[Flags]) -> None:
        self.resamples = resamples
        self._weights = weights
        self._runs = runs
        self._kept = kept
        self._figures: dict[int, Floats] = {}

    def figures(self, side: int) -> Floats:
        """A side's figures with that case, for each tally that the side has."""
        side %= len(self._runs)
        if side not in self._figures:
            additions = self._weights.probes(self._runs[side], self._kept[side])
            self._figures[side] = self.resamples.with_one_more(side, additions)
        return self._figures[side]

    def heaviest_share(self, side: int) -> float:
        """The greatest weight of a side's cases, as a multiple of the least."""
        return self._weights.heaviest_share(self._kept[side])


class WeightedSummarySample(SummarySample):
    """One figure of the resamples of some `Probes`."""

    is_weighted = True

    def __init__(self, metric: Metric, probes: Probes, *, is_slice: bool) -> None:
        super().__init__(metric, probes.resamples, is_count=False, is_slice=is_slice)
        self._probes = probes

    def unseen(self, side: int) -> Unseen:
        value = float(self.values[side])
        changes = self._probes.figures(side)[:, self._column] - value
        down, up = _typical(-changes[changes < -1e-12]), _typical(changes[changes > 1e-12])
        if not self.is_share:
            return Unseen(down or up, up or down)
        # With no miss to go by, the cases that bear on the figure may all be light ones.
        units = int(self._summaries.alone[0][side, self._column]) or self.informative(side)
        guess = self._probes.heaviest_share(side) / units
        miss = down / (value - down) if 0 < down < value else guess
        hit = up / (1 - value - up) if 0 < up < 1 - value else guess
        return Unseen(miss, hit)


def _typical(changes: Floats) -> float:
    return float((changes**2).sum() / changes.sum()) if len(changes) else 0.0
