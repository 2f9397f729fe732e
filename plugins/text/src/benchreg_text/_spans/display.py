"""A report as people see it: tables, alarms, a chart and the error analysis."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from benchreg import BenchmarkReport, Details, Options, Picture, Run, Table, Tally
from benchreg_text._alignment.hints import offset_alarms
from benchreg_text._display.context import span_text
from benchreg_text._display.errors import Outcome, list_errors
from benchreg_text._display.labels import commonest, label_alarms, label_chart, skipped_note
from benchreg_text._echoes import ECHO, echo_alarms
from benchreg_text._matching import Row, match_rows, pair_spans
from benchreg_text._options import threshold_alarms
from benchreg_text._spans.scoring import UNSET
from benchreg_text._task import Case

_COUNTS = {"Gold": "gold_count", "Pred": "prediction_count"}
_F1 = {"Exact F1": "exact_f1", "Overlap F1": "overlap_f1", "Attribute F1": "attribute_f1"}
_BY_VALUE = {**_COUNTS, "Right": "attribute_matches", "Attribute F1": "attribute_f1"}
_NOTHING = "(none)"


def tables(report: BenchmarkReport) -> list[Table]:
    """The scores by label, then by each attribute's values."""
    metrics = report.metrics
    overall = metrics["overall"]
    scores = {heading: key for heading, key in _F1.items() if key in overall}
    columns = {**_COUNTS, "Precision": "exact_precision", "Recall": "exact_recall", **scores}
    labels, cut = commonest(metrics["by_label"])
    rows = [["overall", *(overall[key] for key in columns.values())]]
    if len(labels) > 1:
        rows.append(
            ["macro average", "", "", "", "", *(overall[key.replace("_f1", "_macro_f1")] for key in scores.values())]
        )
    rows += [[label, *(metrics["by_label"][label][key] for key in columns.values())] for label in labels]
    note = f"Precision, recall and Exact F1 need equal labels and offsets, Overlap F1 equal labels and an overlap.{cut}"
    found = [Table("By label", ["Label", *columns], rows, note + skipped_note(report, "spans"))]
    for name, slices in metrics.get("by_attribute", {}).items():
        values, cut = commonest(slices)
        rows = [[value, *(slices[value][key] for key in _BY_VALUE.values())] for value in values]
        found.append(Table(f"By {name}", ["Value", *_BY_VALUE], rows, cut.strip()))
    return found


def pictures(runs: Sequence[Run]) -> list[Picture]:
    """The F1 scores of each system, by label."""
    panels = {name: key for name, key in _F1.items() if any(key in run.report.metrics["overall"] for run in runs)}
    return label_chart(runs, panels, "Exact F1 needs equal offsets, and the others an overlap.")


def alarms(report: BenchmarkReport, total: Tally) -> list[str]:
    """What a reader must know before trusting the figures."""
    overall = report.metrics["overall"]
    possible = min(overall["gold_count"], overall["prediction_count"])
    found = [*label_alarms(total.counts), *offset_alarms(total.counts, overall["boundary_matches"], possible)]
    for name, slices in report.metrics.get("by_attribute", {}).items():
        found += echo_alarms(slices.get(ECHO, {}).get("prediction_count", 0), f"values of {name}")
        gold, predicted = ({value for value, row in slices.items() if row[key]} - {UNSET} for key in _COUNTS.values())
        if possible and gold and gold.isdisjoint(predicted):
            found.append(
                f"No prediction has any of the gold's values of {name}, such as {min(gold)}. If the system names the "
                "attribute or its values otherwise, add --set prediction_map=FROM:TO."
            )
    return found + threshold_alarms(report)


def explain(pairs: Sequence[tuple[Case, Sequence[Row]]], options: Options) -> Details:
    """The errors of a run, and how often each gold label was given each label."""
    cases = []
    confusion: Counter[tuple[str, str]] = Counter()
    for number, (case, prediction) in enumerate(pairs, 1):
        text, outcomes = case.text or "", []
        for gold, predicted in _with_wrong_labels(pair_spans(case.gold, prediction)):
            label, _, start, end = (gold or predicted or ())[:4]
            wanted, found = (_describe(row, text, gold, predicted) for row in (gold, predicted))
            caption = " read as ".join(dict.fromkeys(filter(None, (wanted, found))))
            outcomes.append(Outcome(_kind(gold, predicted), label, start, end, [wanted, found], caption))
            confusion[gold[0] if gold else _NOTHING, predicted[0] if predicted else _NOTHING] += 1
        cases.append((case.id or f"text {number}", text, outcomes))
    table = Table(
        "Label confusion", ["Gold", "Predicted", "Count"], [(*key, n) for key, n in sorted(confusion.items())]
    )
    return list_errors(cases, ["Text", "Label", "Gold", "Predicted"], "span", table)


def _with_wrong_labels(pairs: list[tuple[Any, Any]]) -> Iterator[tuple[Row | None, Row | None]]:
    """A miss and an extra that overlap have different labels, and are listed as one error."""
    misses, extras = ([at for at, pair in enumerate(pairs) if pair[side] is None] for side in (1, 0))
    matched = match_rows([pairs[at][0] for at in misses], [pairs[at][1] for at in extras])
    partners = {misses[miss]: extras[extra] for miss, extra in matched}
    taken = set(partners.values())
    for at, (gold, predicted) in enumerate(pairs):
        if at not in taken:
            yield gold, pairs[partners[at]][1] if at in partners else predicted


def _kind(gold: Row | None, predicted: Row | None) -> str:
    if not gold or not predicted:
        return "miss" if gold else "extra"
    if gold[0] != predicted[0]:
        return "wrong label"
    if gold[1] != predicted[1]:
        return "wrong attribute"
    return "match" if (gold[2], gold[3]) == (predicted[2], predicted[3]) else "wrong offsets"


def _describe(row: Row | None, text: str, gold: Row | None, predicted: Row | None) -> str:
    """A span's label and attributes, and its words where the two sides mark different ones."""
    if row is None:
        return ""
    parts = [row[0], row[1].replace("\t", "=").replace("\n", " ")]
    if gold and predicted and (gold[2], gold[3]) != (predicted[2], predicted[3]):
        parts.append(f"«{span_text(text, row[2], row[3])}»" if text else f"{row[2]}-{row[3]}")
    return " ".join(filter(None, parts))
