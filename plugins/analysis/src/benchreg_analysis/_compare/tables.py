"""The parts of a comparison that are about one pair of systems."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from benchreg import Cell, Table, format_count
from benchreg.tools import plural
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._stats.case_units import clustered_run
from benchreg_analysis._stats.figures import headline_metrics
from benchreg_analysis._stats.wording import p_text, signed, signed_range

if TYPE_CHECKING:
    from benchreg_analysis._compare.comparison import Comparison, Difference

SIGNIFICANCE = 0.05
MISSING = "missing"


def method_note(comparison: Comparison) -> str:
    """Where p comes from, and what a unit is."""
    runs = [run for system in comparison.systems for run in system.finished]
    sentences = []
    if len(comparison.systems) > 1 and comparison.systems[0].run:
        test = "a paired permutation test"
        if any(repeats.changed_cases != 0 for repeats in comparison.repeats.values() if repeats.runs):
            test = "a paired test that allows for the variation between runs"
        correction = ", with Holm's correction over the later runs" if len(comparison.systems) > 2 else ""
        sentences.append(f"p is from {test}{correction}.")
    clustered = clustered_run(runs)
    if clustered and clustered.row_clusters:
        rows_of = clustered.row_clusters
        sentences.append(f"{plural(rows_of.unit).capitalize()} with the same {rows_of.name} are resampled together.")
    elif clustered:
        cases = plural(clustered.task.case_noun).capitalize()
        sentences.append(f"{cases} with the same {clustered.cluster} are resampled together.")
    if runs and (runs[0].weights or runs[0].strata):
        sentences.append("Rates are weighted, and p also allows for unseen cases of the greatest weight.")
    return " ".join(sentences)


def sizes_table(detect: float, differences: Sequence[Difference], case_noun: str) -> Table:
    """The answer to `detect`, for one later run."""
    rows: list[list[Cell]] = []
    for found in differences:
        needed = found.units_needed and format_count(found.units_needed, found.unit)
        if found.cases_needed and found.unit != case_noun:
            needed = f"{needed} ({format_count(found.cases_needed, case_noun)})"
        rows.append([found.label, found.differing_units, needed])
    note = (
        "Needed is the size of the whole study, if new cases are like these. It is rough if under 30 units differ. "
        "There is no estimate for a count, for a metric with too few units, or if fewer than two units differ."
    )
    return Table(
        f"To detect a difference of {detect:g} with 80% power", ["Metric", "Units that differ", "Needed"], rows, note
    )


def pair_table(first: LoadedRun, later: LoadedRun, differences: Sequence[Difference]) -> Table:
    """One later system against the first."""
    rows: list[list[Cell]] = []
    notes: dict[str, list[str]] = {}
    for found in differences:
        values = [found.reference_value if first.run else MISSING, found.value if later.run else MISSING]
        interval = signed_range(found.low, found.high)
        rows.append([found.label, *values, signed(found.difference), interval, p_text(found.p_value), found.reading])
        if found.note:
            notes.setdefault(found.note, []).append(found.label)
    runs = [*first.finished, *later.finished]
    shared = {metric.path for metric in headline_metrics(runs, in_all=True)} if runs else set()
    compared = {found.metric for found in differences}
    for metric in headline_metrics([first.run, later.run]) if first.run and later.run else ():
        if metric.path not in compared and metric.path not in shared:
            notes.setdefault("in only one of the two reports, so left out", []).append(metric.label)
    columns = ["Metric", "First", "Later", "Difference", "95% interval", "p", "Reading"]
    note = " ".join(f"{', '.join(labels)}: {note}." for note, labels in notes.items())
    return Table(f"{later.name} (later) against {first.name} (first)", columns, rows, note)
