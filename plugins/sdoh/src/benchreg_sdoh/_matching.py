"""One-to-one pairing of gold and predicted spans. Spans are half-open, so those that only touch do not overlap."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import TypeAlias

Span: TypeAlias = tuple[int, int]


def match_overlapping(gold: Sequence[Span], predicted: Sequence[Span]) -> list[tuple[int, int]]:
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


def count_equal(gold: Sequence[Span], predicted: Sequence[Span]) -> int:
    """The size of a maximum matching by equal offsets."""
    free: dict[Span, int] = {}
    for span in gold:
        free[span] = free.get(span, 0) + 1
    matches = 0
    for span in predicted:
        if free.get(span):
            free[span] -= 1
            matches += 1
    return matches
