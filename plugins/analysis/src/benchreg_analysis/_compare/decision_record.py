"""A comparison as a Markdown decision record. It states what the figures show, and leaves the decision to a person."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from benchreg import Card, Cell, Table, format_cell, format_count
from benchreg.tools import render
from benchreg_analysis._compare.evidence import evidence
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._compare.tables import MISSING
from benchreg_analysis._stats.figures import number
from benchreg_analysis._stats.wording import p_text, signed

if TYPE_CHECKING:
    from benchreg_analysis._compare.comparison import Comparison, Difference

_WEAKEST_SLICES = 3
_UNSTATED = "The suite's card does not say."


def decision_record(comparison: Comparison) -> str:
    """The record, without a final newline."""
    systems = comparison.systems
    card = systems[0].card
    limits = list(dict.fromkeys(system.card.claim_limit for system in systems if system.card.claim_limit))
    signatures = []
    for system in systems:
        for each in system.repeats or [system]:
            signatures.append([system.name, each.run.report.signature if each.run else MISSING])
    sections: dict[str, Sequence[Table | str]] = {
        "Decision": [card.decision or _UNSTATED, *_terms(card)],
        "Evidence": [*_extent(systems), *evidence(comparison, with_pairs=True), *_overall(systems)],
        "Remaining defects": [_defects(comparison)],
        "Protected behaviour": _protected(comparison),
        "Claim limit": limits or [_UNSTATED],
        "Recommendation": ["For the reader to fill in: which system to use, and what its defects would cost."],
        "Next experiment": ["For the reader to fill in: the one change to try next, and the result that would count."],
        "Runs": [Table("", ["System", "Signature"], signatures)],
    }
    title = ", ".join(dict.fromkeys(system.suite for system in systems))
    parts = [f"## {heading}\n\n{render(blocks, 'markdown')}" for heading, blocks in sections.items()]
    return "\n\n".join([f"# Decision record: {render([title], 'markdown')}", *parts])


def _terms(card: Card) -> list[Table]:
    rows = [row for row in card.to_rows() if row[0] not in ("Decision", "Claim limit")]
    return [Table("", ["Card", "Terms"], rows)] if rows else []


def _extent(systems: Sequence[LoadedRun]) -> list[str]:
    run = next((system.run for system in systems if system.run), None)
    return [f"Every score is on the same {format_count(run.report.fixture_count, run.task.case_noun)}."] if run else []


def _overall(systems: Sequence[LoadedRun]) -> list[Table]:
    figures = [system.figures() if system.run else None for system in systems]
    paths = dict.fromkeys(path for own in figures for path in own or () if path.startswith("overall."))
    rows: list[list[Cell]] = []
    for path in paths:
        cells = [MISSING if own is None else own.get(path) for own in figures]
        rows.append([path, *cells])
    return [Table("All overall figures", ["Figure", *(system.name for system in systems)], rows)] if rows else []


def _defects(comparison: Comparison) -> Table | str:
    rows = [
        [system.name, defect]
        for system in comparison.systems
        for defect in (*system.alarms, *_regressions(comparison.of(system)), *_shortfalls(system))
    ]
    return Table("", ["System", "Defect"], rows) if rows else "The headline metrics show none on these cases."


def _regressions(differences: Sequence[Difference]) -> Iterator[str]:
    for found in differences:
        if found.gain is not None and found.gain < 0:
            p_value = p_text(found.p_value) or "untested"
            yield f"{found.label}: behind {found.reference}, at {signed(found.difference)} (p: {p_value})."


def _shortfalls(system: LoadedRun) -> Iterator[str]:
    """Each headline figure that is short of its ideal, with the slices that are further from it still."""
    if system.run is None:
        return
    figures = system.figures()
    for metric in system.run.headline_metrics():
        value = system.value(metric.path)
        if value is None:
            yield f"{metric.label}: no value."
            continue
        # Only a share has a known ideal at the top. Whatever should be low has one at 0.
        is_share = isinstance(system.run.report.figures()[metric.path], float)
        is_short = (is_share and value < 1) if metric.better == "higher" else value > 0
        if not is_short:
            continue
        sign = 1 if metric.better == "higher" else -1
        suffix = "." + metric.path.rpartition(".")[2]
        slices = {path: number(figure) for path, figure in figures.items() if path.endswith(suffix)}
        weaker = sorted((sign * v, path) for path, v in slices.items() if v is not None and sign * v < sign * value)
        named = [f"{path.removesuffix(suffix)} {format_cell(slices[path])}" for _, path in weaker[:_WEAKEST_SLICES]]
        yield f"{metric.label}: {format_cell(value)}." + (f" Weakest slices: {', '.join(named)}." if named else "")


def _protected(comparison: Comparison) -> list[Table | str]:
    rows: list[list[Cell]] = [
        [found.system, found.label, signed(found.difference), _assurance(found)]
        for found in comparison.comparisons
        if found.gain is not None and found.gain >= 0
    ]
    if not rows:
        return ["No headline metric is shown to have held."]
    return [
        "On these cases, these metrics are no worse than in the first run. Gates in registry.toml can keep them so.",
        Table("", ["System", "Metric", "Difference", "How sure"], rows),
    ]


def _assurance(found: Difference) -> str:
    if found.differing_units == 0:
        return f"The runs agree on every {found.unit}."
    if found.note or found.low is None or found.high is None:
        return f"A loss on other cases is not ruled out: {found.note}."
    loss = -found.low if found.better == "higher" else found.high
    return f"The interval allows a loss of {format_cell(loss)}." if loss > 0 else "The interval allows no loss."
