"""Which slices and groups a protected release may name: those that at least `min_cell` units have."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from attrs import evolve

from benchreg import Run, Tally
from benchreg.tools import summarised
from benchreg_analysis import OVERALL
from benchreg_sites._release.measured import Measured
from benchreg_sites._release.measuring import OF_GOLD, is_timeline

#: How `benchreg sample` names a stratum. Subtracting from these exact sizes would narrow the ranges.
_SIZED_STRATUM = re.compile(r"S\d+ \(\d+ of \d+\)", re.IGNORECASE)


def nameable(run: Run, measured: Sequence[Measured], min_cell: int) -> list[Measured]:
    """The figures whose names show nothing about a few units.

    That many units bear on a figure is not enough: everyone who lacks a rare label bears on its specificity.
    """
    slices: defaultdict[str, list[Measured]] = defaultdict(list)
    for each in measured:
        slices[each.figure.slice].append(each)
    allowed: set[str] = set()
    in_doubt: set[str] = set()
    for place, figures in slices.items():
        paths = {each.figure.metric for each in figures}
        of_gold = [each for each in figures if each.figure.metric.endswith(OF_GOLD) and each.figure.is_proportion]
        if figures[0].group and _SIZED_STRATUM.search(figures[0].group.value):
            continue
        if place == OVERALL:
            allowed |= paths
        elif figures[0].group or is_timeline(run):
            if _most_units(figures, run) >= min_cell:
                allowed |= paths
        elif of_gold:
            if min(each.units for each in of_gold) >= min_cell:
                allowed |= paths
        elif _most_units(figures, run) >= min_cell:
            in_doubt |= paths
    allowed |= _reported_for_enough_units(run, in_doubt, min_cell)
    return [each for each in measured if each.figure.metric in allowed]


def _most_units(figures: Sequence[Measured], run: Run) -> float:
    """In a timeline they are what its proportions count, such as events, and not its days."""
    if is_timeline(run):
        figures = [each for each in figures if each.figure.is_proportion]
    return max((each.units for each in figures), default=0)


def _reported_for_enough_units(run: Run, paths: set[str], min_cell: int) -> set[str]:
    """Of these figures, those that a report on one case alone would have, for so many units."""
    holders: defaultdict[str, set[int | None]] = defaultdict(set)
    reported: dict[int, set[str]] = {}
    enough: set[str] = set()
    for place, case in enumerate(run.cases):
        if len(enough) == len(paths):
            break
        if id(case.tally) not in reported:
            reported[id(case.tally)] = _reported(run, case.tally) & paths
        for path in reported[id(case.tally)] - enough:
            holders[path].add(case.cluster if run.cluster else place)
            if len(holders[path]) >= min_cell:
                enough.add(path)
    return enough


def _reported(run: Run, tally: Tally) -> set[str]:
    try:
        metrics = summarised(run.task, Tally(Counter(tally.counts), tally.rows), run.report.metadata["options"])
    except Exception:
        # A case that the task cannot summarise alone vouches for no name.
        return set()
    return set(evolve(run.report, metrics=metrics).figures())
