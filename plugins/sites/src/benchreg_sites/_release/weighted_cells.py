"""The classes of weighted counts.

A reader may know the weights, and divide by them. So cases are put into bands of like weight, and a band's classes
are as wide as a class of counts times its greatest weight. A figure's range is the sum of its bands' classes.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from benchreg_sites._release.ranges import Range, total

#: A count before weighting, among the cases of each weight.
ByWeight = Mapping[float, float]


class WeightedClass(NamedTuple):
    """The `range` of a weighted count, and the `weight` that its things typically have, as far as that shows."""

    range: Range
    weight: float


class Band(NamedTuple):
    """The weighted `amount` of a count among cases of like weight, and the greatest of those weights, rounded up."""

    amount: float
    weight: float


def bands(counts: ByWeight) -> dict[int, Band]:
    """A count's parts in each band of weights."""
    found: dict[int, Band] = {}
    for weight, count in sorted(counts.items()):
        number = math.ceil(math.log2(weight))
        earlier = found[number].amount if number in found else 0.0
        found[number] = Band(earlier + weight * count, round_up(weight))
    return found


def weighted_class(counts: ByWeight, step: int) -> WeightedClass:
    """The class of a weighted count. All counts below `step` have the same one, whichever cases they are in."""
    parts = bands(counts).values()
    # A limit other than the end of a class, such as 10 cases, would pin counts that add up to the start of one.
    is_lowest = all(abs(amount) < step * weight for amount, weight in parts)
    classes = []
    squares = 0.0
    for amount, weight in parts:
        # A band with nothing in it is often one that can have nothing, such as the unflagged notes in a precision.
        if amount or is_lowest:
            width = step * weight
            low = amount // width * width
            classes.append(Range(low, low + width))
            squares += weight * abs(classes[-1].middle)
    return WeightedClass(total(classes), squares / sum(abs(each.middle) for each in classes))


def round_up(weight: float) -> float:
    """The first of 1, 1.5, 2, 3, 4, 6 and so on, or of their halves, that is no less than a weight."""
    power = math.exp2(math.floor(math.log2(weight)))
    return next(rung for rung in (power, 1.5 * power, 2 * power) if weight <= rung)
