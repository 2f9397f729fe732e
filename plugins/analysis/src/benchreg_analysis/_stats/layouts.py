"""The ways to cut runs into units: whole cases or clusters of them, blocks of days, or single rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from benchreg import Metric, Tally
from benchreg_analysis._stats.piece_terms import Piece, PieceIndex, PieceTerms
from benchreg_analysis._stats.resampling import MIN_UNITS, CannotResample, Weights, call_task

#: The numbers of a piece and of its case's combination of groups.
Member: TypeAlias = tuple[int, int]

_NOTHING = Tally({})
_TERMS_KEPT = 32


class Layout:
    """Distinct units, each made of members, and how often each occurs. The arrays have an entry for each member.

    `row_unit` is set where a piece is one row, without the rest of its tally.
    """

    def __init__(
        self, noun: str, pieces: Sequence[Piece], units: Mapping[tuple[Member, ...], int], row_unit: str = ""
    ) -> None:
        self.noun, self.pieces, self.row_unit = noun, pieces, row_unit
        self.times = np.array([*units.values()], dtype=np.int64)
        members = np.array([member for unit in units for member in unit], dtype=np.int64).reshape(-1, 2)
        self.piece, self.combination = members.T
        sizes = np.array([len(unit) for unit in units], dtype=np.int64)
        self.owner = np.repeat(np.arange(len(units)), sizes)
        #: Where each unit's members start, and where the last one's end.
        self.edges: Weights = np.append(0, sizes.cumsum())
        self._tallies: dict[int, list[Tally]] = {}
        self._terms: dict[str, PieceTerms] = {}

    def cases(self) -> Iterator[tuple[Piece, int, int]]:
        """Each member's piece and combination, and how often it occurs."""
        for piece, combination, owner in zip(self.piece, self.combination.tolist(), self.owner, strict=True):
            yield self.pieces[piece], combination, int(self.times[owner])

    def members_of(self, pieces: Weights) -> tuple[Weights, Weights]:
        """The members that are of these pieces, and the place among `pieces` of each."""
        ordered, starts, counts = self._by_piece
        found, places = _stretches(starts[pieces], counts[pieces])
        return ordered[found], places

    def members_in(self, units: Weights) -> tuple[Weights, Weights]:
        """The members of these units, and the place among `units` of each."""
        starts = self.edges[units]
        return _stretches(starts, self.edges[units + 1] - starts)

    def tallies(self, run: int) -> list[Tally]:
        """Each member's tally in one run."""
        if run not in self._tallies:
            self._tallies[run] = [self.pieces[piece][run] for piece in self.piece.tolist()]
        return self._tallies[run]

    def terms(self, metric: Metric) -> PieceTerms:
        """The numerator and denominator of each piece in each run."""
        if metric.path not in self._terms:
            # Headline metrics are asked for again, for each group. Slices are many, and are asked for once.
            if len(self._terms) == _TERMS_KEPT:
                self._terms.clear()
            self._terms[metric.path] = call_task(self.index.terms, metric)
        return self._terms[metric.path]

    @cached_property
    def index(self) -> PieceIndex:
        """What finds the terms of its pieces."""
        return PieceIndex(self.pieces)

    @cached_property
    def piece_times(self) -> list[int]:
        """How often each piece occurs."""
        times: list[int] = np.bincount(self.piece, self.times[self.owner], len(self.pieces)).astype(np.int64).tolist()
        return times

    @cached_property
    def _by_piece(self) -> tuple[Weights, Weights, Weights]:
        """The members in the order of their pieces, where those of each piece start, and how many they are."""
        counts = np.bincount(self.piece, minlength=len(self.pieces))
        return np.argsort(self.piece, kind="stable"), counts.cumsum() - counts, counts


def _stretches(starts: Weights, lengths: Weights) -> tuple[Weights, Weights]:
    """The numbers in some ranges, one range after the other, and the place of each number's range."""
    places = np.arange(len(starts)).repeat(lengths)
    shifts = starts - (lengths.cumsum() - lengths)
    return np.arange(len(places)) + shifts[places], places


def of_rows(cases: Layout, unit: str) -> Layout:
    """Each row of one kind as a unit of its own, paired across runs by its case and its ID."""
    pieces: list[Piece] = []
    units: dict[tuple[Member, ...], int] = {}
    for tallies, combination, times in cases.cases():
        sides = []
        for tally in tallies:
            rows = tally.rows.get(unit, ())
            sides.append({row.get("id"): Tally({}, {unit: [row]}) for row in rows})
            if len(sides[-1]) < len(rows):
                raise CannotResample(f"the task's {unit} rows lack IDs of their own")
        for row_id in dict.fromkeys(row_id for side in sides for row_id in side):
            units[((len(pieces), combination),)] = times
            pieces.append(tuple(side.get(row_id, _NOTHING) for side in sides))
    return Layout(unit, pieces, units, unit)


def of_row_clusters(rows: Layout, noun: str, numbers: Mapping[str, int]) -> Layout:
    """The units of `of_rows` joined into clusters. `numbers` has each row's cluster, by its ID."""
    clusters: dict[int, list[Member]] = {}
    for piece, combination in zip(rows.piece.tolist(), rows.combination.tolist(), strict=True):
        row = next(tally.rows[rows.row_unit][0] for tally in rows.pieces[piece] if tally.rows)
        if row.get("id") not in numbers:
            raise CannotResample(f"not every {rows.row_unit} has a {noun}")
        clusters.setdefault(numbers[row["id"]], []).append((piece, combination))
    units = {tuple(clusters[number]): 1 for number in sorted(clusters)}
    return Layout(noun, rows.pieces, units, rows.row_unit)


def of_blocks(cases: Layout, days: Callable[[Tally], Sequence[Tally]], shortest: int, noun: str) -> Layout | None:
    """Cases cut into blocks of consecutive days, or None if there are too few days for blocks of that length.

    Blocks stand in for independent units only if they are much longer than a day's influence lasts. So they are as few
    as an interval takes, and their number grows only with the cube root of the days. `noun` names a day.
    """
    split = []
    for tallies, own, times in cases.cases():
        by_day = [call_task(days, tally) for tally in tallies]
        split.append((by_day, own, times))
    total = sum(len(sides[0]) * times for sides, _, times in split)
    wanted = max(MIN_UNITS, round(total ** (1 / 3)))
    pieces: list[Piece] = []
    units: dict[tuple[Member, ...], int] = {}
    for sides, combination, times in split:
        length = len(sides[0])
        if not length or any(len(side) != length for side in sides):
            return None
        count = max(1, min(math.ceil(wanted * length / total), length // shortest))
        for start, end in pairwise(length * edge // count for edge in range(count + 1)):
            units[tuple((len(pieces) + day, combination) for day in range(end - start))] = times
            pieces += zip(*(side[start:end] for side in sides), strict=True)
    blocks = sum(units.values())
    return Layout(f"{round(total / blocks)}-{noun} block", pieces, units) if blocks >= MIN_UNITS else None
