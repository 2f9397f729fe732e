"""Several systems in one table: a row for each, and a column for each figure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attrs import asdict

from benchreg import Cell, Table, format_cell, format_count
from benchreg_analysis._compare.costs import Cost, cost_columns, cost_note
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._compare.tables import MISSING, SIGNIFICANCE, method_note
from benchreg_analysis._stats.wording import p_text, signed, signed_range

if TYPE_CHECKING:
    from benchreg_analysis._compare.comparison import Comparison, Difference
    from benchreg_analysis._compare.scores import Score

_OF_A_DIFFERENCE = {
    "difference": "difference",
    "difference_low": "low",
    "difference_high": "high",
    "p_value": "p_value",
}


def for_reading(comparison: Comparison) -> Table:
    """The table for a terminal, Markdown or a paper."""
    systems = comparison.systems
    columns: list[tuple[str, list[Cell]]] = [("System", [system.name for system in systems])]
    if comparison.repeats:
        repeats = [comparison.repeats[system.name] for system in systems]
        columns.append(("Runs", [each.runs for each in repeats]))
        columns.append(("Changed cases", [each.changed_cases for each in repeats]))
    by_metric = _scores_by_metric(comparison)
    for scores in by_metric.values():
        cells: list[Cell] = [_score_cell(comparison, *pair) for pair in zip(systems, scores, strict=True)]
        columns.append((scores[0].label, cells))
    if not by_metric:
        columns.append(("Score", [system.state if system.run else MISSING for system in systems]))
    elif len(systems) > 1:
        leading = next(iter(by_metric.values()))
        differences = [_difference(comparison, score) for score in leading]
        columns.append((f"Difference in {leading[0].label}", [_difference_cell(found) for found in differences]))
        columns.append(("p", [p_text(found.p_value) if found else "" for found in differences]))
    if comparison.costs:
        costs = [comparison.costs.get(system.name, Cost()) for system in systems]
        columns += cost_columns(costs, has_prices=bool(comparison.prices)).items()
    by_column = [cells for _, cells in columns]
    rows = [list(row) for row in zip(*by_column, strict=True)]
    return Table(_title(systems[0], comparison), [heading for heading, _ in columns], rows, _note(comparison))


def for_csv(comparison: Comparison) -> Table:
    """The same table with every digit, and a column for each number."""
    by_metric = _scores_by_metric(comparison)
    records = []
    for place, system in enumerate(comparison.systems):
        record: dict[str, Cell] = {"system": system.name, "missing": "false" if system.run else "true"}
        if comparison.repeats:
            repeats = comparison.repeats[system.name]
            record |= {"runs": repeats.runs, "changed_cases": repeats.changed_cases}
        for path, scores in by_metric.items():
            score = scores[place]
            record[path] = score.value
            if comparison.repeats:
                record[f"{path}.standard_deviation"] = _deviation(comparison, score)
            record |= {f"{path}.low": score.low, f"{path}.high": score.high}
            found = _difference(comparison, score)
            for heading, name in _OF_A_DIFFERENCE.items():
                record[f"{path}.{heading}"] = getattr(found, name) if found else None
        if comparison.costs:
            record |= asdict(comparison.costs.get(system.name, Cost()))
        records.append(record)
    return Table("", list(records[0]), [list(record.values()) for record in records])


def _scores_by_metric(comparison: Comparison) -> dict[str, list[Score]]:
    by_metric: dict[str, list[Score]] = {}
    for score in comparison.scores():
        by_metric.setdefault(score.metric, []).append(score)
    return by_metric


def _difference(comparison: Comparison, score: Score) -> Difference | None:
    for found in comparison.comparisons:
        if (found.system, found.metric) == (score.system, score.metric):
            return found
    return None


def _deviation(comparison: Comparison, score: Score) -> float | None:
    spread = comparison.repeats[score.system].figures.get(score.metric) if comparison.repeats else None
    return spread.standard_deviation if spread else None


def _score_cell(comparison: Comparison, system: LoadedRun, score: Score) -> str | None:
    if score.value is None:
        return None if system.run else MISSING
    cell = format_cell(score.value)
    deviation = _deviation(comparison, score)
    if deviation is not None:
        cell += f" ± {format_cell(deviation)}"
    found = _difference(comparison, score)
    if found and found.p_value is not None and found.p_value < SIGNIFICANCE:
        cell += "*"
    return cell if score.low is None else f"{cell} ({format_cell(score.low)} to {format_cell(score.high)})"


def _difference_cell(found: Difference | None) -> str | None:
    if found is None:
        return ""
    if found.low is None:
        return signed(found.difference)
    return f"{signed(found.difference)} ({signed_range(found.low, found.high)})"


def _title(first: LoadedRun, comparison: Comparison) -> str:
    title = f"{first.suite}: {format_count(len(comparison.systems), 'system')}"
    run = next((system.run for system in comparison.systems if system.run), None)
    return f"{title} on {format_count(run.report.fixture_count, run.task.case_noun)}" if run else title


def _note(comparison: Comparison) -> str:
    first, *others = comparison.systems
    sentences = ["In brackets are 95% intervals."]
    if comparison.repeats:
        sentences.append("A figure is the mean of a system's runs ± their standard deviation.")
        sentences.append("A changed case is one whose prediction is not the same in every run.")
    if others and first.run is None:
        sentences.append("Differences are taken from the first system, which is missing. Name a finished run first.")
    elif others:
        sentences.append(f"A difference is a system's figure minus that of {first.name}.")
        sentences.append(f"* marks a figure that differs from the first row's with p < {SIGNIFICANCE}.")
    sentences.append(method_note(comparison))
    if comparison.costs:
        sentences.append(cost_note(has_prices=bool(comparison.prices)))
    return " ".join([*filter(None, sentences), *_reasons(comparison)])


def _reasons(comparison: Comparison) -> list[str]:
    """Each note once, after the figures and the systems that it is about."""
    shown = {score.metric for score in comparison.scores()}
    notes: dict[str, dict[str, dict[str, None]]] = {}
    noted: list[Score | Difference] = [*comparison.scores(), *comparison.comparisons]
    for each in noted:
        if each.note and each.metric in shown:
            notes.setdefault(each.note, {}).setdefault(each.system, {})[each.label] = None
    reasons = []
    for note, by_system in notes.items():
        by_labels: dict[str, list[str]] = {}
        for system, labels in by_system.items():
            by_labels.setdefault(", ".join(labels), []).append(system)
        reasons += [f"{labels} of {', '.join(systems)}: {note}." for labels, systems in by_labels.items()]
    return reasons
