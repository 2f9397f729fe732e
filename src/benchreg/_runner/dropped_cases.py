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
from benchreg._runner.weight_sums import Drawn, adds_up, are_relative, are_scaled, may_estimate, rounding_of

#: How `benchreg sample` names a stratum: with its size, and that of the cohort.
_SIZED_NAME = re.compile(r"s\d+ \((\d{1,15}) of (\d{1,15})\)")
_BY_HAND = "give each case the size of its stratum in the cohort, divided by the number of its cases that are left"


class Restored(NamedTuple):
    """The `weights` to score with, and a `warning` about them, or ""."""

    weights: list[float]
    warning: str = ""


def restored_weights(cases: Sequence[Drawn], in_table: Sequence[Drawn], cohort: int | None) -> Restored:
    """The weights of the `cases` that are scored, raised where others of their strata were dropped.

    `in_table` are the cases that have a weight in `--attributes`. `cohort` is the number of cases that have a
    prediction, if some of those are outside the sample.
    """
    sizes = _sizes_in_names(cases)
    if sizes is not None:
        return _raised(cases, sizes)
    if len(in_table) <= len(cases):
        return _as_given(cases, cohort)
    if _lists_cohort(in_table, cases, cohort):
        return _as_given(cases, len(in_table))
    if any(row.stratum is None for row in in_table):
        # The table does not say which stratum a dropped case was in, so its weight has to.
        cases = [Drawn(case.weight, None) for case in cases]
        in_table = [Drawn(row.weight, None) for row in in_table]
    sizes = _totals(in_table)
    # Cases may have weights of their own, and no row in the table.
    for stratum, total in _totals(cases).items():
        sizes[stratum] = max(sizes.get(stratum, 0), total)
    return _raised(cases, sizes)


def _totals(cases: Sequence[Drawn]) -> dict[Hashable, float]:
    weights: defaultdict[Hashable, list[float]] = defaultdict(list)
    for case in cases:
        weights[case.drawn_with].append(case.weight)
    return {stratum: math.fsum(own) for stratum, own in weights.items()}


def _raised(cases: Sequence[Drawn], sizes: Mapping[Hashable, float]) -> Restored:
    """Weights that add up to the `sizes` of their strata."""
    totals = _totals(cases)
    if totals == sizes:
        return Restored([case.weight for case in cases])
    if len(sizes) > 1 and any(totals.get(stratum, 0) < size / 2 for stratum, size in sizes.items()):
        raise _most_are_missing()
    weights = [case.weight * (sizes[case.drawn_with] / totals[case.drawn_with]) for case in cases]
    sums = f"{math.fsum(totals.values()):,.0f} to {math.fsum(weights):,.0f}"
    warning = (
        "Some cases of the sample are missing, so the others of their strata stand for them: the sum of the "
        f"weights was raised from {sums}. This assumes that the missing cases are like the others."
    )
    return Restored(weights, warning)


def _sizes_in_names(cases: Sequence[Drawn]) -> dict[Hashable, float] | None:
    """What each stratum's weights should add up to, if all have their names and weights from `benchreg sample`."""
    totals = _totals(cases)
    counts = Counter((case.weight, case.stratum) for case in cases)
    rounding = rounding_of([weight for weight, _ in counts])
    sizes: dict[Hashable, float] = {}
    by_cohort: Counter[int] = Counter()
    for (weight, stratum), left in counts.items():
        named = _SIZED_NAME.fullmatch(stratum or "")
        if named is None or stratum in sizes:
            return None
        size, cohort = map(int, named.groups())
        drawn = _number_drawn(size, weight, left, rounding)
        if drawn is None or size > cohort:
            return None
        sizes[stratum] = totals[stratum] if drawn == left else size
        by_cohort[cohort] += size
    short = [cohort for cohort, found in by_cohort.items() if found < cohort]
    # Names in which no two agree on the cohort are the user's own, such as "S1 (5 of 9)" for 5 cases drawn of 9.
    if len(short) == len(sizes) > 1:
        return None
    if short:
        raise _most_are_missing()
    return sizes


def _number_drawn(size: int, weight: float, left: int, rounding: float) -> int | None:
    """How many cases were drawn from a stratum of this `size`, or None if no number from `left` up has this weight."""
    nearest = round(size / weight)
    if left <= nearest <= size and math.isclose(size / nearest, weight):
        return nearest
    # A spreadsheet may have rounded the weight, which then fits several numbers.
    for drawn in (left, nearest):
        if left <= drawn <= size and abs(size / drawn - weight) <= rounding + 1e-9:
            return drawn
    return None


def _lists_cohort(in_table: Sequence[Drawn], cases: Sequence[Drawn], cohort: int | None) -> bool:
    """Whether a table has a weight for every case of the cohort, drawn or not, and not just for the sample."""
    weights = [case.weight for case in cases]
    listed = [row.weight for row in in_table]
    if adds_up(weights, len(listed)):
        return True
    if are_scaled(listed) or (cohort is not None and adds_up(listed, cohort)):
        return False
    if not are_relative(weights, len(listed)) and not may_estimate(cases, len(listed)):
        return False
    if len(set(weights)) == 1:
        return set(weights) == set(listed)
    # A cohort is like the weighted sample. A whole sample is like what is left of it, without weights.
    mean = math.fsum(listed) / len(listed)
    plain_mean = math.fsum(weights) / len(weights)
    weighted_mean = math.fsum(weight**2 for weight in weights) / math.fsum(weights)
    return abs(mean - weighted_mean) < abs(mean - plain_mean)


def _as_given(cases: Sequence[Drawn], cohort: int | None) -> Restored:
    """The cases' own weights, unless they should add up to the size of the `cohort` and fall short of it."""
    weights = [case.weight for case in cases]
    total = math.fsum(weights)
    if cohort is None or total > cohort or adds_up(weights, cohort):
        return Restored(weights)
    # Weights that are all equal change no rate.
    if len(set(weights)) == 1 or are_scaled(weights):
        return Restored(weights)
    if are_relative(weights, cohort) or may_estimate(cases, cohort):
        sums = f"The weights add up to {total:,.0f}, for a cohort of {cohort:,} cases, and are used as given."
        return Restored(weights, f"{sums} If cases were dropped from the sample, {_BY_HAND}.")
    cause = f"the weights add up to {total:,.0f}, and the predictions are for {cohort:,} cases"
    mend = f"if cases were dropped from the sample, {_BY_HAND}; if none were, give the predictions for the sample alone"
    raise BadData("weights_invalid", cause, mend)


def _most_are_missing() -> BadData:
    cause = "over half of the cases that were drawn from a stratum are missing"
    mend = f"score the whole sample, with --by for a part of it; or else {_BY_HAND}"
    return BadData("weights_invalid", cause, mend)
