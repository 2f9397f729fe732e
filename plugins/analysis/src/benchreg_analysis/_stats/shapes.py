"""Which units are alike apart from their scores, so that a slice costs only as much as the units that have it."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from itertools import pairwise

import numpy as np

from benchreg_analysis._stats.design import Design
from benchreg_analysis._stats.layouts import Layout
from benchreg_analysis._stats.piece_terms import PieceTerms
from benchreg_analysis._stats.resampling import Weights

#: A slice with more members than this seldom has the pattern of another.
_MOST_MEMBERS = 24
#: Nor has one among more shapes than this, and its weighted sample would take much memory to keep.
_MOST_SHAPES = 40


class Shapes:
    """Members are of one kind if they have the same weight and stratum. A unit's shape is the kinds of its members."""

    def __init__(self, layout: Layout, design: Design | None) -> None:
        self.layout = layout
        self.design = design

    def pattern(self, terms: PieceTerms) -> Hashable | None:
        """What two rare slices have in common only if they give the same sample. Other slices have None."""
        if len(terms.by_piece) > _MOST_MEMBERS or len(self._distinct[1]) > _MOST_SHAPES:
            return None
        members = self._members_by_piece
        if sum([len(members[piece]) for piece in terms.by_piece]) > _MOST_MEMBERS:
            return None
        by_unit: dict[int, list[tuple[int, tuple[float, ...]]]] = {}
        for piece, own in terms.by_piece.items():
            for unit, kind in members[piece]:
                by_unit.setdefault(unit, []).append((kind, own))
        shapes, times = self._shapes_and_times
        units = [(shapes[unit], times[unit], *sorted(own)) for unit, own in by_unit.items()]
        return terms.usual, terms.is_ratio, *sorted(units)

    def others(self, units: Weights) -> tuple[Weights, Weights]:
        """An example of each shape that occurs apart from these `units`, and how often it does."""
        shapes, examples, totals = self._distinct
        times = totals - np.bincount(shapes[units], self.layout.times[units], len(totals)).astype(np.int64)
        return examples[times > 0], times[times > 0]

    @cached_property
    def _kinds(self) -> list[int]:
        if self.design is None:
            return [0] * len(self.layout.owner)
        numbers: dict[tuple[float, int], int] = {}
        pairs = zip(self.design.weights.tolist(), self.design.drawn_from.tolist(), strict=True)
        return [numbers.setdefault(pair, len(numbers)) for pair in pairs]

    @cached_property
    def _members_by_piece(self) -> list[list[tuple[int, int]]]:
        """The unit and the kind of each of a piece's members."""
        layout = self.layout
        members: list[list[tuple[int, int]]] = [[] for _ in layout.pieces]
        for piece, unit, kind in zip(layout.piece.tolist(), layout.owner.tolist(), self._kinds, strict=True):
            members[piece].append((unit, kind))
        return members

    @cached_property
    def _shapes_and_times(self) -> tuple[list[int], list[int]]:
        layout = self.layout
        strata = self.design.strata.tolist() if self.design else [0] * len(layout.times)
        numbers: dict[tuple[int, ...], int] = {}
        shapes = []
        for stratum, (start, end) in zip(strata, pairwise(layout.edges.tolist()), strict=True):
            shape = (stratum, *sorted(self._kinds[start:end]))
            shapes.append(numbers.setdefault(shape, len(numbers)))
        return shapes, layout.times.tolist()

    @cached_property
    def _distinct(self) -> tuple[Weights, Weights, Weights]:
        """Each unit's shape, the first unit of each shape, and how often each shape occurs."""
        shapes = np.array(self._shapes_and_times[0])
        examples = np.unique(shapes, return_index=True)[1]
        return shapes, examples, np.bincount(shapes, self.layout.times).astype(np.int64)
