"""Cases that were drawn into a sample and then dropped, such as those that nobody could review.

With their weights gone, their strata would count for too little. Where a stratum's size is known, its other cases take
over those weights. Where only the whole is known to be short, the run is refused.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from benchreg._errors import BadData

#: How `benchreg sample` names a stratum: with its size, and that of the cohort.
_SIZED_NAME = re.compile(r"s\d+ \((\d{1,15}) of (\d{1,15})\)")
_BY_HAND = "give each case the size of its stratum in the cohort, divided by the number of its cases that are left"


class Drawn(NamedTuple):
    """A case of a sample. Its `stratum` is in lower case, and is None where the sample has no strata."""

    weight: float
    stratum: str | None

    @property
    def drawn_with(self) -> Hashable:
        """What the cases of its stratum share. Without strata, cases of one weight were most likely drawn together."""
        return self.weight if self.stratum is None else self.stratum


def restored_weights(cases: Sequence[Drawn], in_table: Sequence[Drawn], cohort: int | None) -> list[float]:
    """The weights of the `cases` that are scored, raised where others of their strata were dropped.

    `in_table` are the cases that have a weight in `--attributes`. `cohort` is the number of cases that have a
    prediction, if some of those are outside the sample.
    """
    weights = [case.weight for case in cases]
    totals = _totals(cases)
    sizes = _sizes_in_names(cases, totals)
    # A table may have a row for every case of the cohort, drawn or not.
    if sizes is None and len(in_table) > len(cases) and not _adds_up(weights, len(in_table)):
        if any(row.stratum is None for row in in_table):
            # The table does not say which stratum a dropped case was in, so its weight has to.
            cases = [Drawn(weight, None) for weight in weights]
            in_table = [Drawn(row.weight, None) for row in in_table]
            totals = _totals(cases)
        sizes = _totals(in_table)
        # Cases may have weights of their own, and no row in the table.
        for stratum, total in totals.items():
            sizes[stratum] = max(sizes.get(stratum, 0), total)
    if sizes is None:
        if cohort is not None:
            _require_whole_cohort(weights, cohort)
        return weights
    if len(sizes) > 1 and any(totals.get(stratum, 0) < size / 2 for stratum, size in sizes.items()):
        raise _most_are_missing()
    return [case.weight * (sizes[case.drawn_with] / totals[case.drawn_with]) for case in cases]


def _totals(cases: Sequence[Drawn]) -> dict[Hashable, float]:
    weights: defaultdict[Hashable, list[float]] = defaultdict(list)
    for case in cases:
        weights[case.drawn_with].append(case.weight)
    return {stratum: math.fsum(own) for stratum, own in weights.items()}


def _sizes_in_names(cases: Sequence[Drawn], totals: Mapping[Hashable, float]) -> dict[Hashable, float] | None:
    """What each stratum's weights should add up to, if all have their names and weights from `benchreg sample`."""
    sizes: dict[Hashable, float] = {}
    by_cohort: Counter[int] = Counter()
    for (weight, stratum), left in Counter(cases).items():
        named = _SIZED_NAME.fullmatch(stratum or "")
        if named is None or stratum in sizes:
            return None
        size, cohort = map(int, named.groups())
        drawn = round(size / weight)
        # A spreadsheet may have rounded the weight to two places.
        if drawn < left or abs(size / drawn - weight) > 0.005001:
            return None
        sizes[stratum] = totals[stratum] if drawn == left else size
        by_cohort[cohort] += size
    if any(found < cohort for cohort, found in by_cohort.items()):
        raise _most_are_missing()
    return sizes


def _require_whole_cohort(weights: Sequence[float], cohort: int) -> None:
    total = math.fsum(weights)
    # Weights that are all equal change no rate. Those that are scaled to the sample, or to 1, stand for no cohort.
    if total > cohort or len(set(weights)) == 1 or any(_adds_up(weights, each) for each in (cohort, len(weights), 1)):
        return
    cause = f"the weights add up to {total:,.0f}, and the predictions are for {cohort:,} cases"
    mend = f"if cases were dropped from the sample, {_BY_HAND}; if none were, give the predictions for the sample alone"
    raise BadData("weights_invalid", cause, mend)


def _adds_up(weights: Sequence[float], size: int) -> bool:
    """Whether the weights add up to this, as far as their digits can."""
    rounding = 0.0
    for weight, times in Counter(weights).items():
        if not weight.is_integer():
            places = next((places for places in range(1, 16) if round(weight, places) == weight), 16)
            rounding += times * 0.5 / 10**places
    return abs(math.fsum(weights) - size) <= max(rounding, size / 1000)


def _most_are_missing() -> BadData:
    cause = "over half of the cases that were drawn from a stratum are missing"
    mend = f"score the whole sample, with --by for a part of it; or else {_BY_HAND}"
    return BadData("weights_invalid", cause, mend)
