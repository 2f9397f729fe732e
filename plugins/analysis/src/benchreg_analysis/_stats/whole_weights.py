"""Weights as whole numbers, for figures without terms: a task gets the whole counts that it expects."""

from __future__ import annotations

import math

import numpy as np

from benchreg.tools import whole_weights
from benchreg_analysis._stats.design import Design
from benchreg_analysis._stats.formulas import Sum, added
from benchreg_analysis._stats.layouts import Layout
from benchreg_analysis._stats.resampling import CannotResample, Flags, Weights

#: Where no rows need repeating, weights that are not whole are scaled until the least is this large, and rounded.
_RESOLUTION = 1 << 20
#: Rows are repeated by their weights, in each of some thousand resamples.
_MOST_ROWS = 20_000
_MOST_PROBES = 200


class WholeWeights:
    """`of_members` has the weight of each member of a layout, and `strata` the stratum of each unit."""

    def __init__(self, layout: Layout, design: Design) -> None:
        self._layout = layout
        self._weights = design.weights
        self.strata = design.strata
        self.of_members = _whole(layout, design)
        self._ranks: dict[int, Weights] = {}

    def probes(self, run: int, kept: Flags) -> list[Sum]:
        """Tallies such as the kept members have in a run, each with the greatest weight of those members."""
        members = np.flatnonzero(kept)
        if not len(members):
            return []
        heaviest = self.of_members[members[self._weights[members].argmax()]]
        examples = members[np.unique(self._tally_ranks(run)[members], return_index=True)[1]]
        examples = examples[:: math.ceil(len(examples) / _MOST_PROBES)]
        tallies = self._layout.tallies(run)
        return [added([tallies[member]], [0], [heaviest]) for member in examples.tolist()]

    def heaviest_share(self, kept: Flags) -> float:
        """The greatest weight of the kept members, as a multiple of the least."""
        weights = self._weights[kept]
        return float(weights.max() / weights.min())

    def _tally_ranks(self, run: int) -> Weights:
        """A number for each member's tally, which depends on its content alone."""
        if run not in self._ranks:
            keys = [repr(added(piece, [run])) for piece in self._layout.pieces]
            ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
            self._ranks[run] = np.array([ranks[key] for key in keys])[self._layout.piece]
        return self._ranks[run]


def _whole(layout: Layout, design: Design) -> list[int]:
    """Whole numbers in the proportions of the weights, which are the weights themselves if those are whole."""
    weights = design.weights
    rows = np.zeros(len(layout.pieces), dtype=np.int64)
    for place, piece in enumerate(layout.pieces):
        if piece[-1].rows:
            rows[place] = sum(map(len, added(piece, [-1])[1].values()))
    if not rows.any():
        scale = 1 if (weights == np.round(weights)).all() else _RESOLUTION / weights.min()
        return [round(weight * scale) for weight in weights.tolist()]
    whole = whole_weights(weights.tolist())
    member_rows = rows[layout.piece] * layout.times[layout.owner]
    if sum(count * weight for count, weight in zip(member_rows.tolist(), whole, strict=True)) > _MOST_ROWS:
        raise CannotResample("a figure that is not a ratio of counts cannot be resampled with so many weighted rows")
    return whole
