"""From a case's gold and predicted labels to counts, and from summed counts to metrics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from benchreg import Options, Tally
from benchreg_text._labels.answers import without_echoes
from benchreg_text._matching import ratio
from benchreg_text._task import Case, by_label


def chosen(rows: Sequence[Any]) -> list[str]:
    """The labels that a prediction gives. Its other rows are there for their confidences."""
    return [label for label, is_predicted, _ in rows if is_predicted]


def score(case: Case, rows: Sequence[Any], options: Options) -> Tally:
    """The tally of one case."""
    gold, predicted = case.gold, chosen(without_echoes(rows, case, options))
    both = sorted(set(gold).intersection(predicted))
    counts = {"cases": 1, "right": int(len(both) == len(gold) == len(predicted))}
    for kind, labels in (("gold", gold), ("predicted", predicted), ("both", both)):
        for label in labels:
            counts[f"{kind} {label}"] = 1
    if len(gold) == 1 == len(predicted) and not both:
        counts[f"swap {predicted[0]}\t{gold[0]}"] = 1
    return Tally(counts)


def summarise(total: Tally, options: Options) -> dict[str, Any]:
    """A report's metrics. A label has a slice, and a part in the macro average, if either side has it."""
    counts = total.counts
    cases = counts.get("cases", 0)
    gold, predicted, both = (by_label(counts, kind) for kind in ("gold", "predicted", "both"))
    slices = {
        label: _slice(cases, gold.get(label, 0), predicted.get(label, 0), both.get(label, 0))
        for label in sorted({*gold, *predicted})
    }
    wanted, found, right = (sum(side.values()) for side in (gold, predicted, both))
    overall = {
        "gold_count": wanted,
        "prediction_count": found,
        "true_positives": right,
        "micro_precision": ratio(right, found),
        "micro_recall": ratio(right, wanted),
        "micro_f1": ratio(2 * right, wanted + found),
        "macro_f1": ratio(sum(own["f1"] for own in slices.values()), len(slices)),
        "accuracy": ratio(counts.get("right", 0), cases),
    }
    return {"overall": overall, "by_label": slices}


def _slice(cases: int, gold: int, predicted: int, both: int) -> dict[str, Any]:
    neither = cases - gold - predicted + both
    return {
        "gold_count": gold,
        "prediction_count": predicted,
        "true_positives": both,
        "false_positives": predicted - both,
        "false_negatives": gold - both,
        "true_negatives": neither,
        "precision": ratio(both, predicted),
        "recall": ratio(both, gold),
        "specificity": ratio(neither, cases - gold),
        "npv": ratio(neither, cases - predicted),
        "f1": ratio(2 * both, gold + predicted),
    }
