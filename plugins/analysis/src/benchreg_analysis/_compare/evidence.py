"""A comparison as people read it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attrs import evolve

from benchreg import Table
from benchreg_analysis._compare.costs import cost_table
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._compare.tables import MISSING, SIGNIFICANCE, method_note, pair_table, sizes_table

if TYPE_CHECKING:
    from benchreg_analysis._compare.comparison import Comparison


def evidence(comparison: Comparison, *, with_pairs: bool = False) -> list[Table | str]:
    """The alarms, and then the one table or a table for each later system. `with_pairs` gives those in any case."""
    blocks: list[Table | str] = [f"{names}: {alarm}" for names, alarm in LoadedRun.shared_alarms(comparison.systems)]
    if comparison.is_one_table:
        blocks.append(comparison.to_table())
        if not with_pairs or not comparison.comparisons:
            return [*blocks, *_all_sizes(comparison)]
        return [*blocks, *_pairs(comparison)]
    costs = cost_table(comparison.systems, comparison.prices)
    return [*blocks, *_pairs(comparison), *([costs] if costs else [])]


def _pairs(comparison: Comparison) -> list[Table | str]:
    first, *others = comparison.systems
    if not comparison.comparisons:
        rows = [[system.name, system.state if system.run else MISSING] for system in comparison.systems]
        return [Table("", ["System", "Score"], rows, "There is no headline metric to compare.")]
    blocks: list[Table | str] = []
    for later in others:
        blocks.append(pair_table(first, later, comparison.of(later)))
        blocks += _sizes(comparison, later)
    if first.run is None:
        return [*blocks, "Differences are taken from the first run, which is missing. Name a finished run first."]
    reading = f"Better and worse mean p < {SIGNIFICANCE}, for each metric on its own. Unclear does not mean equal."
    return [*blocks, f"A difference is the later run's value minus the first's. {method_note(comparison)} {reading}"]


def _sizes(comparison: Comparison, later: LoadedRun) -> list[Table]:
    first = comparison.systems[0]
    if comparison.detect is None or not (first.run and later.run):
        return []
    return [sizes_table(comparison.detect, comparison.of(later), first.run.task.case_noun)]


def _all_sizes(comparison: Comparison) -> list[Table]:
    tables = []
    for later in comparison.systems[1:]:
        tables += [evolve(table, title=f"{table.title}: {later.name}") for table in _sizes(comparison, later)]
    return tables
