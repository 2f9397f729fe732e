"""A report as people see it: tables, alarms, a chart and the error analysis."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from benchreg import BenchmarkReport, Details, Mark, Options, Passage, Picture, Run, Table, Tally
from benchreg_text._display.labels import commonest, label_alarms, label_chart, skipped_note
from benchreg_text._labels.scoring import chosen
from benchreg_text._task import Case

_COUNTS = {"Gold": "gold_count", "Pred": "prediction_count"}
_RATES = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
_OVERALL = {
    **_COUNTS,
    "Precision": "micro_precision",
    "Recall": "micro_recall",
    "Micro F1": "micro_f1",
    "Macro F1": "macro_f1",
    "Accuracy": "accuracy",
}
_BY_LABEL = {**_COUNTS, **_RATES, "Specificity": "specificity", "NPV": "npv"}
_NOTHING = "(none)"
_EXCERPT = 160
_YES = re.compile(r"(?i)y|yes|t|true|1|pos|positive|present")
_NO = re.compile(r"(?i)n|no|f|false|0|neg|negative|absent")


def tables(report: BenchmarkReport) -> list[Table]:
    """The averages, then the scores by label. Of two classes the averages say little, so they come last."""
    overall, slices = report.metrics["overall"], report.metrics["by_label"]
    labels, cut = commonest(slices)
    has_one_each = overall["gold_count"] == report.fixture_count
    is_binary = has_one_each and len(labels) == 2
    if is_binary and _is_positive(labels[1], labels[0]):
        labels.reverse()
    rows = [[label, *(slices[label][key] for key in _BY_LABEL.values())] for label in labels]
    note = "Accuracy is the share of cases whose whole set of labels is right."
    if has_one_each and overall["micro_precision"] == overall["micro_recall"] == overall["accuracy"]:
        note += " Here the overall precision, recall and micro F1 all equal the accuracy."
    note += skipped_note(report, "labels")
    averages = Table("Overall", list(_OVERALL), [[overall[key] for key in _OVERALL.values()]], note)
    by_label = Table("By label", ["Label", *_BY_LABEL], rows, f"Recall is sensitivity, and precision is PPV.{cut}")
    return [by_label, averages] if is_binary else [averages, by_label]


def _is_positive(label: str, other: str) -> bool:
    """Whether two classes are evidently a yes and a no, in this order: 1 and 0, or smoker and non-smoker."""
    denial = rf"(?i)none|negative|absent|no|(?:no|non|not)[-_ ]?{re.escape(label)}"
    return bool((_YES.fullmatch(label) and _NO.fullmatch(other)) or re.fullmatch(denial, other))


def pictures(runs: Sequence[Run]) -> list[Picture]:
    """Each system's precision, recall and F1, by label."""
    return label_chart(runs, _RATES, "Recall is sensitivity, and precision is PPV.")


def alarms(report: BenchmarkReport, total: Tally) -> list[str]:
    """What a reader must know before trusting the figures."""
    return label_alarms(total.counts)


def explain(pairs: Sequence[tuple[Case, Any]], options: Options) -> Details:
    """Each label that was missed or added. Where a case has one of each, the one was confused with the other."""
    errors: list[list[Any]] = []
    passages = []
    confusion: Counter[tuple[str, str]] = Counter()
    for number, (case, rows) in enumerate(pairs, 1):
        title, text, predicted = case.id or f"case {number}", case.text or "", chosen(rows)
        missed, extra = sorted(set(case.gold).difference(predicted)), sorted(set(predicted).difference(case.gold))
        shares = {label: share for label, _, share in rows}
        excerpt = " ".join(text[:_EXCERPT].split()) + "…" * (len(text) > _EXCERPT)
        wrong = [(kind, label) for kind, labels in (("miss", missed), ("extra", extra)) for label in labels]
        errors += [[title, kind, label, shares.get(label), excerpt] for kind, label in wrong]
        marks = [*wrong, *(("match", label) for label in case.gold if label not in missed)]
        if marks:
            passages.append(Passage(title, text, [Mark(-1, -1, kind, label, label) for kind, label in marks]))
        confusion.update((label, label) for label in case.gold if label not in missed)
        if len(missed) == 1 == len(extra):
            confusion[missed[0], extra[0]] += 1
        else:
            confusion.update([*((label, _NOTHING) for label in missed), *((_NOTHING, label) for label in extra)])
    confused = [(*key, count) for key, count in sorted(confusion.items())]
    listing = Table("Errors", ["Case", "Kind", "Label", "Confidence", "Text"], errors)
    return Details([listing, Table("Label confusion", ["Gold", "Predicted", "Count"], confused)], passages)
