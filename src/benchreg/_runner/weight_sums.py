"""What the sum of a sample's weights says about the size of its cohort.

Weights add up to the cohort exactly only if a fixed number of cases was drawn from each stratum. Otherwise their sum is
an estimate, and relative weights stand for no cohort at all.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

#: How far chance may move an estimate, in standard deviations.
_DEVIATIONS = 3
_MOST_PLACES = 15


class Drawn(NamedTuple):
    """A case of a sample. Its `stratum` is in lower case. That and its `cluster` are None where there are none."""

    weight: float
    stratum: str | None
    cluster: int | None = None

    @property
    def drawn_with(self) -> Hashable:
        """What the cases of its stratum share. Without strata, cases of one weight were most likely drawn together."""
        return self.weight if self.stratum is None else self.stratum


def rounding_of(weights: Sequence[float]) -> float:
    """How far rounding may have moved each of these weights: half of the last decimal place that any of them has."""
    places = 0
    for weight in set(weights):
        while places < _MOST_PLACES and round(weight, places) != weight:
            places += 1
    return 0.5 * 0.1**places


def adds_up(weights: Sequence[float], size: int) -> bool:
    """Whether the weights add up to this, as far as their decimal places can. Whole ones are taken as exact."""
    rounding = 0.0
    for weight, times in Counter(weights).items():
        if not weight.is_integer():
            rounding += times * rounding_of([weight])
    return abs(math.fsum(weights) - size) <= max(rounding, size / 1000)


def are_scaled(weights: Sequence[float]) -> bool:
    """Whether the weights were scaled to add up to 1, to 100 or to their own number."""
    return any(adds_up(weights, size) for size in (1, 100, len(weights)))


def are_relative(weights: Sequence[float], cohort: int) -> bool:
    """Whether the weights are not numbers of cases in a `cohort` of this size, so that only their ratios matter."""
    return min(weights) < 1 or math.fsum(weights) < cohort / 2 or are_scaled(weights)


def may_estimate(cases: Sequence[Drawn], cohort: int) -> bool:
    """Whether rounding or chance may be all that parts the sum of the weights from the size of the `cohort`."""
    weights = [case.weight for case in cases]
    is_number_open = _are_own_weights(cases) or _are_from_percentages(weights)
    # Horvitz and Thompson's variance, for units that each had a chance of one in their weight.
    variance = 0.0
    for weight, sizes in _unit_sizes(cases).items():
        # Where the number of units was fixed, only their differences in size are left to chance.
        centre = 0 if is_number_open else sum(sizes) / len(sizes)
        variance += weight * max(0, weight - 1) * math.fsum((size - centre) ** 2 for size in sizes)
    allowed = max(len(weights) * rounding_of(weights), _DEVIATIONS * math.sqrt(variance))
    return abs(math.fsum(weights) - cohort) <= allowed


def _unit_sizes(cases: Sequence[Drawn]) -> dict[float, list[int]]:
    """By weight, the number of cases in each unit that was drawn. A cluster is one, unless some has several weights."""
    clusters = {case.cluster for case in cases}
    units = Counter((case.cluster, case.weight) for case in cases)
    if None in clusters or len(units) > len(clusters):
        units = Counter((place, case.weight) for place, case in enumerate(cases))
    sizes: defaultdict[float, list[int]] = defaultdict(list)
    for (_, weight), size in units.items():
        sizes[weight].append(size)
    return sizes


def _are_own_weights(cases: Sequence[Drawn]) -> bool:
    """Whether the weights belong to cases and not to strata, as those from a model of the chance of review do."""
    by_stratum: defaultdict[Hashable, list[float]] = defaultdict(list)
    for case in cases:
        by_stratum[case.drawn_with].append(case.weight)
    if cases[0].stratum is None:
        return any(len(own) == 1 for own in by_stratum.values())
    return any(len(set(own)) > 1 for own in by_stratum.values())


def _are_from_percentages(weights: Sequence[float]) -> bool:
    """Whether each weight is that of a round chance, such as one in 7 or 30%, which leaves the number drawn open."""
    rounding = max(rounding_of(weights), 1e-9)
    for weight in set(weights):
        percent = max(1, round(100 / weight))
        if not weight.is_integer() and abs(100 / percent - weight) > rounding:
            return False
    return True
