"""The cases of some runs as units: which clusters they share, and their tallies, groups and weights."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from benchreg import Metric, Run
from benchreg_analysis._stats.design import Design
from benchreg_analysis._stats.layouts import Layout, Member
from benchreg_analysis._stats.pairing import Pair, paired_cases
from benchreg_analysis._stats.piece_terms import Piece
from benchreg_analysis._stats.resampling import CannotResample


def unit_noun(run: Run, metric: Metric) -> str:
    """What people would call a metric's unit, where no sample says."""
    if run.row_clusters and run.row_clusters.unit == metric.unit:
        return run.row_clusters.name
    return run.cluster or (run.task.case_noun if metric.unit == "case" else metric.unit)


def clustered_run(runs: Sequence[Run]) -> Run | None:
    """The run whose clusters serve them all. Clusters that the user named come before those that a task found."""
    clustered = [run for run in runs if run.cluster or run.row_clusters]
    return min(clustered, key=lambda run: run.cluster_is_default, default=None)


class CaseUnits:
    """The paired cases of the `runs`, in the clusters of the run `clustered`, or each alone if that is None.

    `layout` has the units, `design` their weights and strata if there are any, and `combinations` the groups of each
    combination in the layout. `unpaired` says why the cases could not be paired, or is "".
    """

    def __init__(self, runs: Sequence[Run], clustered: Run | None) -> None:
        self.unpaired = ""
        self.combinations: list[Mapping[str, str]] = []
        self._pieces: list[Piece] = []
        self._weights: list[float | None] = []
        self._strata: list[int | None] = []

        # The run that gives the clusters is paired too, even if its figures are not wanted.
        paired_runs = list(runs)
        cluster_side = None
        if clustered:
            if not any(run is clustered for run in runs):
                paired_runs.append(clustered)
            cluster_side = [run is clustered for run in paired_runs].index(True)
        units = self._count_units(self._pairs(paired_runs, clustered), len(runs), cluster_side)

        noun = runs[0].task.case_noun
        if clustered and clustered.cluster:
            noun = clustered.cluster
        self.layout = Layout(noun, self._pieces, units)
        self.design: Design | None = None
        if units and (runs[0].weights or runs[0].strata):
            self.design = Design.of(self.layout, self._weights, self._strata)

    def count_groups(self) -> int:
        """How many groups the cases have, over all attributes."""
        found: set[tuple[str, str]] = set()
        for groups in self.combinations:
            found.update(groups.items())
        return len(found)

    def _pairs(self, runs: Sequence[Run], clustered: Run | None) -> Iterator[Pair]:
        try:
            yield from paired_cases(runs, clustered)
        except CannotResample as error:
            self.unpaired = str(error)

    def _count_units(self, pairs: Iterable[Pair], sides: int, cluster_side: int | None) -> Counter[tuple[Member, ...]]:
        """How often each distinct unit occurs. It numbers the pieces and the combinations as it meets them."""
        # Runs share one object among equal tallies and equal groups, so a million cases collapse to a few in one pass.
        piece_numbers: dict[tuple[int, ...], int] = {}
        combination_numbers: dict[tuple[int, float | None, int | None], int] = {}
        clusters: dict[int | None, list[Member]] = {}
        units: Counter[tuple[Member, ...]] = Counter()
        for paired in pairs:
            tallies = tuple([case.tally for case in paired[:sides]])
            piece = piece_numbers.setdefault(tuple(map(id, tallies)), len(self._pieces))
            if piece == len(self._pieces):
                self._pieces.append(tallies)

            first = paired[0]
            key = (id(first.groups) if first.groups else 0, first.weight, first.stratum)
            combination = combination_numbers.setdefault(key, len(self.combinations))
            if combination == len(self.combinations):
                self.combinations.append(first.groups)
                self._weights.append(first.weight)
                self._strata.append(first.stratum)

            member = (piece, combination)
            if cluster_side is None:
                units[(member,)] += 1
            else:
                clusters.setdefault(paired[cluster_side].cluster, []).append(member)
        units.update(tuple(sorted(members)) for members in clusters.values())
        return units
