"""A metric's terms in each piece of the data, at a cost that follows the pieces that bear on it.

The terms are first worked out on the counts that all tallies share. A tally that agrees with those in every count that
was read has the same terms, so only the others need a call. One of 5,000 labels then takes a few calls, not thousands.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from benchreg import Metric, Tally
from benchreg_analysis._stats.resampling import Floats, Weights

#: The same piece of the data, as each run scored it.
Piece: TypeAlias = tuple[Tally, ...]
#: A numerator and a denominator, and whether the metric gave that denominator itself.
_Terms: TypeAlias = tuple[tuple[float, float], bool]


class PieceTerms:
    """`by_piece` has some pieces' numerator and denominator in each of so many `runs`. Others have the `usual`."""

    def __init__(
        self, usual: tuple[float, float], by_piece: dict[int, tuple[float, ...]], runs: int, *, is_ratio: bool
    ) -> None:
        self.usual = usual
        self.by_piece = by_piece
        self.is_ratio = is_ratio
        self._runs = runs

    @cached_property
    def pieces(self) -> Weights:
        """The pieces that have terms of their own, in order."""
        return np.array([*self.by_piece], dtype=np.int64)

    @cached_property
    def values(self) -> Floats:
        """The two terms of each of `pieces` in each run."""
        return np.array([*self.by_piece.values()]).reshape(len(self.by_piece), self._runs, 2)

    def of(self, pieces: Weights) -> Floats:
        """The two terms of any `pieces` in each run."""
        values = np.empty((len(pieces), self._runs, 2))
        values[:] = self.usual
        if self.by_piece:
            places = self.pieces.searchsorted(pieces).clip(max=len(self.pieces) - 1)
            is_own = self.pieces[places] == pieces
            values[is_own] = self.values[places[is_own]]
        return values


class _WatchedCounts(Mapping[str, int]):
    """Counts that record the names that are `read`, and whether any code `was_listed` them all."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts
        self.read: set[str] = set()
        self.was_listed = False

    def __getitem__(self, name: str) -> int:
        self.read.add(name)
        return self._counts[name]

    def get(self, name: str, default: Any = None) -> Any:
        self.read.add(name)
        return self._counts.get(name, default)

    def __contains__(self, name: object) -> bool:
        self.read.add(str(name))
        return name in self._counts

    def __iter__(self) -> Iterator[str]:
        self.was_listed = True
        return iter(self._counts)

    def __len__(self) -> int:
        self.was_listed = True
        return len(self._counts)


class PieceIndex:
    """Pieces, by the names of their counts. `calls_in_full` counts the calls of terms that had to see every piece."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        numbers: dict[int, int] = {}
        self._tallies: list[Tally] = []
        #: The number of each piece's tally in each run.
        self._uses: list[list[int]] = []
        for piece in pieces:
            for tally in piece:
                if id(tally) not in numbers:
                    numbers[id(tally)] = len(self._tallies)
                    # A Counter reads a missing name as 0.
                    is_counter = isinstance(tally.counts, Counter)
                    self._tallies.append(tally if is_counter else Tally(Counter(tally.counts), tally.rows))
            self._uses.append([numbers[id(tally)] for tally in piece])
        self._runs = len(pieces[0]) if pieces else 0
        self.calls_in_full = 0

    def terms(self, metric: Metric) -> PieceTerms:
        """The terms of a metric that has them. It raises whatever the task's code does."""
        usual, is_ratio, names = self._usual_terms(metric)
        pieces: Sequence[int] = range(len(self._uses))
        if names is not None:
            holders: set[int] = set()
            for name in names:
                holders.update(self._holders.get(name, ()))
            pieces = sorted(holders)
        by_tally: dict[int, _Terms] = {}
        by_counts: dict[tuple[int | None, ...], _Terms] = {}
        by_piece = {}
        for piece in pieces:
            values: tuple[float, ...] = ()
            for number in self._uses[piece]:
                if number not in by_tally:
                    tally = self._tallies[number]
                    if names is None:
                        by_tally[number] = self._terms_in_full(metric, tally)
                    else:
                        by_tally[number] = _terms_by_counts(metric, tally.counts, names, by_counts)
                own, has_denominator = by_tally[number]
                is_ratio |= has_denominator
                values += own
            by_piece[piece] = values
        return PieceTerms(usual, by_piece, self._runs, is_ratio=is_ratio)

    def _terms_in_full(self, metric: Metric, tally: Tally) -> _Terms:
        units = [tally.counts] if metric.unit == "case" else tally.rows.get(metric.unit, ())
        self.calls_in_full += max(1, len(units))
        return _summed_terms(metric, units)

    def _usual_terms(self, metric: Metric) -> tuple[tuple[float, float], bool, set[str] | None]:
        """The terms of the shared counts, whether they are a ratio's, and the names that can change them, if known."""
        unknown = (0.0, 0.0), False, None
        if metric.unit != "case":
            return unknown
        watched = _WatchedCounts(self._shared)
        try:
            usual, is_ratio = _summed_terms(metric, [watched])
        except Exception:
            # No real case need have the shared counts alone.
            return unknown
        if not math.isfinite(sum(usual)):
            return unknown
        return usual, is_ratio, None if watched.was_listed else watched.read

    @cached_property
    def _shared(self) -> Counter[str]:
        shared: Counter[str] = Counter()
        for name, count in self._tallies[0].counts.items() if self._tallies else ():
            if all(tally.counts.get(name) == count for tally in self._tallies):
                shared[name] = count
        return shared

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders: dict[str, list[int]] = {}
        for piece, numbers in enumerate(self._uses):
            for number in numbers:
                for name in self._tallies[number].counts:
                    holders.setdefault(name, []).append(piece)
        for name in self._shared:
            del holders[name]
        return holders


def numerator_factor(metric: Metric) -> int:
    """The whole number that a metric's numerator is a multiple of by its formula, such as 100 in a percentage."""
    watched = _WatchedCounts(Counter())
    numerators = []
    try:
        _summed_terms(metric, [watched])
        for name in watched.read:
            for count in (1, 3):
                (numerator, _), _ = _summed_terms(metric, [Counter({name: count})])
                numerators.append(numerator)
    except Exception:
        return 1
    if watched.was_listed or not all(numerator.is_integer() for numerator in numerators):
        return 1
    return math.gcd(*map(int, numerators)) or 1


def _terms_by_counts(
    metric: Metric, counts: Mapping[str, int], names: set[str], known: dict[tuple[int | None, ...], _Terms]
) -> _Terms:
    """The terms of some counts. They are `known` for any that agree in these `names`, if no others were read."""
    key = tuple(map(counts.get, names))
    if key in known:
        return known[key]
    watched = _WatchedCounts(counts)
    terms = _summed_terms(metric, [watched])
    if watched.read <= names and not watched.was_listed:
        known[key] = terms
    return terms


def _summed_terms(metric: Metric, units: Sequence[Mapping[str, Any]]) -> _Terms:
    """A metric's terms over some counts or rows."""
    assert metric.terms is not None
    above = below = 0.0
    is_ratio = False
    for unit in units:
        terms = metric.terms(unit)
        if isinstance(terms, (tuple, Sequence)):
            numerator, denominator = terms
            is_ratio = True
        else:
            numerator, denominator = terms, 1
        above += float(numerator)
        below += float(denominator)
    return (above, below), is_ratio
