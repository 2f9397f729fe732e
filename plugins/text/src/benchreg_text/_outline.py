"""A case's spans without their offsets. Short texts have few different outlines, so each is scored only once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from benchreg_text._matching import Row

#: The gold's label and attributes at one place in a text, the prediction's, and whether their offsets differ.
#: An absent side has "".
OutlinePart: TypeAlias = tuple[str, str, str, str, bool]
Outline: TypeAlias = tuple[OutlinePart, ...]

# Each missed span is compared with each prediction, so a long text is quicker to match.
_MOST_PAIRS = 20_000


def outline_of(gold: Sequence[Row], predicted: Sequence[Row], *, with_overlaps: bool = False) -> Outline | None:
    """All that decides the matches of a case, where no span has a choice of partners. Else None.

    A partner has the same offsets. A task that does not mind how far two spans overlap sets `with_overlaps`, and a
    partner may then also have the same label and other offsets. The outline is None too where both sides have spans
    and no offsets are equal, since they may then be miscounted.
    """
    misses = dict.fromkeys(map(tuple, gold))
    if len(misses) < len(gold) or len(gold) * len(predicted) > _MOST_PAIRS:
        return None
    parts = []
    extras = []
    for row in predicted:
        span = row[0], row[1], row[2], row[3]
        if span in misses:
            del misses[span]
            parts.append((row[0], row[1], row[0], row[1], False))
        else:
            extras.append(row)
    has_equal_offsets = bool(parts)
    may_pair = bool(extras)
    for label, attributes, start, end in misses:
        partner = None
        for row in predicted if may_pair else ():
            if row[2] < end and start < row[3] and (row[0] == label or (row[2] == start and row[3] == end)):
                if partner is not None or row not in extras:
                    return None
                partner = row
        if partner is None:
            parts.append((label, attributes, "", "", False))
            continue
        differs = partner[2] != start or partner[3] != end
        if differs and not with_overlaps:
            return None
        has_equal_offsets = has_equal_offsets or not differs
        extras.remove(partner)
        parts.append((label, attributes, partner[0], partner[1], differs))
    if gold and predicted and not has_equal_offsets:
        return None
    for row in extras:
        parts.append(("", "", row[0], row[1], False))
    return tuple(parts)


def rows_of(outline: Outline) -> tuple[list[Any], list[Any]]:
    """Gold and predicted rows that have this outline. The predictions have no confidence."""
    gold = []
    predicted = []
    for number, (label, attributes, found_label, found_attributes, differs) in enumerate(outline):
        start = 10 * number
        if label:
            gold.append((label, attributes, start, start + 5))
        if found_label:
            predicted.append((found_label, found_attributes, start, start + (8 if differs else 5), None))
    return gold, predicted
