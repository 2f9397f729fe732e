"""One-to-one pairing of gold and predicted spans. Spans are half-open, so those that only touch do not overlap."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import Any, TypeAlias

Offsets: TypeAlias = tuple[int, int]
#: A span as it is scored. It starts with its label, its attributes in any comparable form, its start and its end.
Row: TypeAlias = Sequence[Any]

_SHARES = ("*f1", "*precision", "*recall", "*accuracy", "*_match", "*specificity", "*npv", "*roc_auc", "*brier")
#: A task's `figure_bounds`, for the usual names of scores and counts.
SCORE_BOUNDS = dict.fromkeys(_SHARES, (0, 1)) | dict.fromkeys(["*_count", "*_matches", "*tives"], (0, None))


def ratio(numerator: float, denominator: float) -> float | None:
    """The quotient, or None where there is nothing to divide by."""
    return numerator / denominator if denominator else None


def match_overlapping(gold: Sequence[Offsets], predicted: Sequence[Offsets]) -> list[tuple[int, int]]:
    """A maximum-cardinality matching by overlap, as (gold index, predicted index), in O(n log n).

    Spans are settled in the order of their ends. The free span that ends first takes, of the free spans opposite that
    overlap it, the one that ends first. That loses nothing: any later span that could use this partner overlaps the
    other candidates too, as they start early enough and end no sooner.
    """
    sides = (gold, predicted)
    unstarted = [sorted(range(len(spans)), key=spans.__getitem__, reverse=True) for spans in sides]
    started: tuple[list[tuple[int, int]], ...] = ([], [])
    paired = [[False] * len(spans) for spans in sides]
    by_end = sorted((end, side, index) for side in (0, 1) for index, (start, end) in enumerate(sides[side]))
    pairs = []
    for end, side, index in by_end:
        if paired[side][index]:
            continue
        paired[side][index] = True
        other = 1 - side
        spans, waiting, candidates = sides[other], unstarted[other], started[other]
        while waiting and spans[waiting[-1]][0] < end:
            partner = waiting.pop()
            heappush(candidates, (spans[partner][1], partner))
        while candidates:
            _, partner = heappop(candidates)
            if not paired[other][partner]:
                paired[other][partner] = True
                pairs.append((partner, index) if side else (index, partner))
                break
    return pairs


def count_equal(gold: Sequence[Any], predicted: Sequence[Any]) -> int:
    """The size of a maximum matching by equality."""
    free: dict[Any, int] = {}
    for span in gold:
        free[span] = free.get(span, 0) + 1
    matches = 0
    for span in predicted:
        if free.get(span):
            free[span] -= 1
            matches += 1
    return matches


def pair_spans(gold: Sequence[Row], predicted: Sequence[Row]) -> list[tuple[Row | None, Row | None]]:
    """Every span with its partner or None, in the order of the text.

    For each label it is a maximum matching by overlap, grown from the one in which attributes must be equal too.
    """
    pairs: list[tuple[Row | None, Row | None]] = []
    misses: list[tuple[Row | None, Row | None]] = []
    for wanted, found in grouped(gold, predicted, 0):
        partners = _partners(wanted, found)
        taken = set(partners.values())
        pairs += [(wanted[partners[index]] if index in partners else None, row) for index, row in enumerate(found)]
        misses += [(row, None) for index, row in enumerate(wanted) if index not in taken]
    return sorted(pairs + misses, key=lambda pair: next(row[2] for row in reversed(pair) if row))


def grouped(gold: Sequence[Row], predicted: Sequence[Row], position: int) -> Iterator[tuple[list[Row], list[Row]]]:
    """The gold and the predicted rows for each value that either side has at this position."""
    groups: dict[Any, tuple[list[Row], list[Row]]] = {}
    for side, rows in enumerate((gold, predicted)):
        for row in rows:
            groups.setdefault(row[position], ([], []))[side].append(row)
    return (groups[value] for value in sorted(groups))


def match_rows(gold: Sequence[Row], predicted: Sequence[Row]) -> list[tuple[int, int]]:
    """`match_overlapping` for rows."""
    return match_overlapping([(row[2], row[3]) for row in gold], [(row[2], row[3]) for row in predicted])


def _partners(gold: Sequence[Row], predicted: Sequence[Row]) -> dict[int, int]:
    """The gold index for each matched prediction."""
    numbered = ([(index, *row[1:4]) for index, row in enumerate(rows)] for rows in (gold, predicted))
    partners = {
        found[partner][0]: wanted[index][0]
        for wanted, found in grouped(next(numbered), next(numbered), 1)
        for index, partner in match_rows(wanted, found)
    }
    most = len(match_rows(gold, predicted))
    # Each search looks for a path from a free gold span to a free prediction, and flips the pairs along it.
    came_from: dict[int, int | None] = {}
    for free in sorted(set(range(len(gold))) - set(partners.values())):
        queue: list[tuple[int, int | None]] = [(free, None)] if len(partners) < most else []
        for index, through in queue:
            start, end = gold[index][2:4]
            reached = [i for i, row in enumerate(predicted) if row[2] < end and start < row[3] and i not in came_from]
            came_from |= dict.fromkeys(reached, through)
            last = next((i for i in reached if i not in partners), None)
            if last is None:
                queue += [(partners[i], i) for i in reached]
                continue
            while (previous := came_from[last]) is not None:
                partners[last], last = partners[previous], previous
            partners[last] = free
            # A failed search changes nothing, so what it reached need not be tried again until one succeeds.
            came_from.clear()
            break
    return partners
