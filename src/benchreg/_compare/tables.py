"""A comparison as people read it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from benchreg._compare.loading import LoadedRun
from benchreg._contract.display import Cell, Table
from benchreg._render.formats import format_cell
from benchreg._stats.figures import headline_metrics

if TYPE_CHECKING:
    from benchreg import Comparison, Difference

SIGNIFICANCE = 0.05
MISSING = "missing"


def evidence(comparison: Comparison) -> list[Table | str]:
    """The comparison as people read it: alarms, a table for each later run, and how to read them."""
    first, *others = comparison.systems
    blocks: list[Table | str] = [f"{names}: {alarm}" for names, alarm in LoadedRun.shared_alarms(comparison.systems)]
    if not comparison.comparisons:
        rows = [[system.name, system.state if system.run else MISSING] for system in comparison.systems]
        return [*blocks, Table("", ["System", "Score"], rows, "There is no headline metric to compare.")]
    blocks += [_table(first, later, comparison.of(later)) for later in others]
    if first.run is None:
        return [*blocks, "Differences are taken from the first run, which is missing. Name a finished run first."]
    correction = ", with Holm's correction over the later runs" if len(others) > 1 else ""
    method = (
        f"A difference is the later run's value minus the first's. p is from a paired permutation test{correction}. "
        f'"Better" and "worse" mean p < {SIGNIFICANCE}, for each metric on its own; "unclear" does not mean equal.'
    )
    return [*blocks, method]


def _table(first: LoadedRun, later: LoadedRun, differences: Sequence[Difference]) -> Table:
    rows: list[list[Cell]] = []
    notes: dict[str, list[str]] = {}
    for found in differences:
        values = [found.reference_value if first.run else MISSING, found.value if later.run else MISSING]
        interval = None if found.low is None else f"{signed(found.low)} to {signed(found.high)}"
        rows.append([found.label, *values, signed(found.difference), interval, p_text(found.p_value), found.reading])
        if found.note:
            notes.setdefault(found.note, []).append(found.label)
    compared = {found.metric for found in differences}
    for metric in headline_metrics([first.run, later.run]) if first.run and later.run else ():
        if metric.path not in compared:
            notes.setdefault("in only one of the two reports, so left out", []).append(metric.label)
    columns = ["Metric", "First", "Later", "Difference", "95% interval", "p", "Reading"]
    note = " ".join(f"{', '.join(labels)}: {note}." for note, labels in notes.items())
    return Table(f"{later.name} (later) against {first.name} (first)", columns, rows, note)


def signed(value: float | None) -> str | None:
    """A difference with its sign."""
    return None if value is None else ("+" if value > 0 else "") + format_cell(value)


def p_text(p_value: float | None) -> str | None:
    """A p-value to three places, which never reads as 0."""
    return None if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
