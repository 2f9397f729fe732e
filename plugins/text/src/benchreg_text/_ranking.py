"""Curves for spans: what each prediction adds to a maximum matching, as the threshold of confidence falls."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from benchreg import Curve
from benchreg_text._matching import Offsets, Row, grouped


def overlap_gains(gold: Sequence[Offsets], predicted: Iterable[Offsets]) -> Iterator[int]:
    """For each prediction in turn, 1 if a maximum matching by overlap grows with it, and else 0.

    Each looks for a path to a free gold span, along which earlier predictions move on to other partners.
    """
    gold = sorted(gold)
    reach = list(accumulate((end for _, end in gold), max))
    holders: dict[int, Offsets] = {}
    # What a failed search reached can never lead to a free span, so it stays in here.
    came_from: dict[int, int | None] = {}
    # Most predictions overlap a free span. This leads from an index to the nearest free one at or below it.
    below: dict[int, int] = {}

    def free_partner(start: int, end: int) -> int | None:
        index = bisect_left(gold, (end,)) - 1
        while True:
            passed = []
            while index in below:
                passed.append(index)
                index = below[index]
            below.update(dict.fromkeys(passed, index))
            if index < 0 or reach[index] <= start:
                return None
            if gold[index][1] > start:
                return index
            index -= 1

    for span in predicted:
        if (free := free_partner(*span)) is not None:
            holders[free], below[free] = span, free - 1
            yield 1
            continue
        if len(holders) == len(gold):
            yield 0
            continue
        queue: list[tuple[Offsets, int | None]] = [(span, None)]
        reached = []
        for (start, end), through in queue:
            index = bisect_left(gold, (end,))
            while free is None and (index := index - 1) >= 0 and reach[index] > start:
                if gold[index][1] > start and index not in came_from:
                    came_from[index] = through
                    reached.append(index)
                    if index in holders:
                        queue.append((holders[index], index))
                    else:
                        free = index
            if free is not None:
                break
        yield int(free is not None)
        if free is not None:
            below[free] = free - 1
            while (previous := came_from[free]) is not None:
                holders[free], free = holders[previous], previous
            holders[free] = span
            for index in reached:
                del came_from[index]


def rank_spans(gold: Sequence[Row], predicted: Sequence[Row]) -> Iterator[dict[str, Any]]:
    """A record for each prediction, whose fifth field is its confidence or None.

    `overlap` and `exact` say what it adds to the matches of its label, and `same` to those with equal attributes too.
    """
    falling = sorted(predicted, key=lambda row: (row[4] is not None, -(row[4] or 0)))
    for wanted, found in grouped(gold, falling, 0):
        same = {own[0][1]: _gains(peers, own) for peers, own in grouped(wanted, found, 1) if own}
        free = Counter((row[2], row[3]) for row in wanted)
        for (label, attributes, start, end, confidence), overlap in zip(found, _gains(wanted, found), strict=True):
            free[start, end] -= 1
            gains = {"overlap": overlap, "exact": int(free[start, end] >= 0), "same": next(same[attributes])}
            yield {"label": label, "attributes": attributes, "confidence": confidence, **gains}


def _gains(gold: Sequence[Row], predicted: Sequence[Row]) -> Iterator[int]:
    return overlap_gains([(row[2], row[3]) for row in gold], [(row[2], row[3]) for row in predicted])


def span_curves(
    records: Iterable[Mapping[str, Any]],
    slices: Mapping[tuple[str, ...], Mapping[str, Any]],
    path_of: Callable[[Mapping[str, Any]], tuple[str, ...]],
    criteria: Mapping[str, str],
) -> Iterator[Curve]:
    """The curves of some slices, from `rank_spans`' records. A record counts in `overall`, and at its own path.

    `criteria` gives the name of each gain that is wanted. The first has no prefix to its keys.
    """
    members = defaultdict(list)
    for record in records:
        members[path_of(record)].append(record)
        members["overall",].append(record)
    for path, figures in slices.items():
        for place, (gain, name) in enumerate(criteria.items()):
            steps = ((record["confidence"], 1, record[gain]) for record in members[path])
            yield Curve(
                path=path, gold=figures["gold_count"], steps=steps, prefix=f"{name}_" * bool(place), criterion=name
            )
