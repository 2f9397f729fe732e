"""What both tasks say about their labels: which to show, and when the two sides do not mean the same ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from benchreg import BenchmarkReport, Picture, Run, match_name
from benchreg_text._checks import is_sentence
from benchreg_text._display.chart import draw_scores
from benchreg_text._echoes import ECHO, echo_alarms
from benchreg_text._task import by_label

MOST_ROWS = 60
_MOST_DRAWN = 30
_MOST_NAMED = 6


def commonest(slices: Mapping[str, Mapping[str, Any]], limit: int = MOST_ROWS) -> tuple[list[str], str]:
    """The names of the slices to show, in order, and a sentence if some are left out."""
    ranked = sorted(slices, key=lambda name: (-slices[name]["gold_count"] - slices[name]["prediction_count"], name))
    note = f" The {limit} commonest of {len(ranked):,} are shown, and --json has all." * (len(ranked) > limit)
    return sorted(ranked[:limit]), note


def skipped_note(report: BenchmarkReport, things: str) -> str:
    """A sentence on what the options left out, since a suite may set them without the user."""
    counts, options = report.metadata.get("counts", {}), report.metadata.get("options", {})
    parts = [
        f"{counts[key]:,} {side} ({key})"
        for side, key in (("gold", "skipped_gold"), ("predicted", "skipped_predictions"))
        if counts.get(key)
    ]
    reasons = [f"{key} ({_some(options[key])})" for key in ("labels", "skip_labels") if options.get(key)]
    return f" The option {' with '.join(reasons)} leaves out these {things}: {', '.join(parts)}." * bool(parts)


def label_chart(runs: Sequence[Run], panels: Mapping[str, str], caption: str) -> list[Picture]:
    """Each system's scores by label. `panels` gives the key of each panel's figure."""
    slices = {run.report.model_name: run.report.metrics["by_label"] for run in runs}
    scores = {
        system: {panel: {label: row.get(key) for label, row in own.items()} for panel, key in panels.items()}
        for system, own in slices.items()
    }
    rows, note = commonest({label: row for own in slices.values() for label, row in own.items()}, _MOST_DRAWN)
    return [Picture("Scores by label", f"{caption} Further right is better.{note}", partial(draw_scores, rows, scores))]


def label_alarms(counts: Mapping[str, int]) -> list[str]:
    """Predicted labels that no gold has, with the map that would bring them together."""
    gold, predicted = by_label(counts, "gold"), by_label(counts, "predicted")
    found = echo_alarms(sum(predicted.pop(label) for label in [*predicted] if label.startswith(ECHO)), "labels")
    strangers = sorted(predicted.keys() - gold.keys(), key=lambda label: (-predicted[label], label))
    if not gold or not strangers:
        return found
    # A system's own schema has a few labels, which recur. Words of the text are many, and do not.
    lone, most = [label for label in strangers if predicted[label] == 1], max(len(gold), _MOST_NAMED)
    leak = (
        f"{len(lone):,} predicted labels occur once and in no gold, and look like source text. The report names every "
        "label, so read it before you share it. --set labels=a,b skips all others."
    )
    if sum(map(is_sentence, lone)) > most:
        return [*found, leak]
    return [*found, *[leak] * (len(lone) > most), *_map_alarms(counts, gold, predicted, strangers)]


def _map_alarms(
    counts: Mapping[str, int], gold: Mapping[str, int], predicted: Mapping[str, int], strangers: Sequence[str]
) -> list[str]:
    pairs = {label: twin for label in strangers[:MOST_ROWS] if (twin := match_name(label, gold))}
    is_disjoint = len(strangers) == len(predicted)
    unknown = set(strangers)
    for swap, count in sorted(by_label(counts, "swap").items(), key=lambda item: -item[1]):
        label, _, twin = swap.partition("\t")
        if label in unknown and 4 * count >= predicted[label] and (is_disjoint or twin not in predicted):
            pairs.setdefault(label, twin)
    if not is_disjoint and not pairs:
        are = "label occurs" if len(strangers) == 1 else "labels occur"
        return [f"{len(strangers):,} predicted {are} in no gold, and can only be wrong: {_some(strangers)}."]
    suggestion = ",".join(f"{label}:{twin}" for label, twin in sorted(pairs.items())[:12]) or "FROM:TO"
    problem = "Gold and predictions share no label" if is_disjoint else "Some labels seem to differ only in name"
    return [
        f"{problem}: the gold has {_some(sorted(gold))}, and the predictions have {_some(strangers)}. To rename them, "
        f"add --set prediction_map={suggestion}, or use map for both sides."
    ]


def _some(labels: Sequence[str]) -> str:
    return ", ".join(labels[:_MOST_NAMED]) + ", ..." * (len(labels) > _MOST_NAMED)
