"""The figures of `spans`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from benchreg import Figure, Mean, Scorecard, Slices, f1_figures
from benchreg_text._spans.concepts import CONCEPT_SECTIONS

_NOTE = "Precision, recall and Exact F1 need equal labels and offsets, Overlap F1 equal labels and an overlap."


def count_figures(gold: str = "gold", predicted: str = "predicted") -> list[Figure]:
    return [Figure("gold_count", "Gold", gold), Figure("prediction_count", "Pred", predicted)]


def score_figures(criterion: str, matches: str, gold: str = "gold", predicted: str = "predicted") -> list[Figure]:
    rates = f1_figures(matches, gold=gold, predicted=predicted, prefix=f"{criterion}_", label=f"{criterion.title()} F1")
    return [Figure(f"{criterion}_matches", "Right", matches), *rates]


@cache
def scorecard(attributes: Sequence[str], *, links_concepts: bool = False) -> Scorecard:
    """The scorecard of a run that scores these `attributes`, and perhaps `links_concepts`."""
    criteria = ["exact", "overlap", "attribute"] if attributes else ["exact", "overlap"]
    by_label = count_figures()
    for criterion in criteria:
        by_label += score_figures(criterion, criterion)
    f1_keys = [f"{criterion}_f1" for criterion in criteria]
    headlines = [*f1_keys, "exact_precision", "exact_recall"]
    columns = ["gold_count", "prediction_count", "exact_precision", "exact_recall", *f1_keys]
    slices = [
        Slices("by_label", ["Label"], figures=by_label, columns=columns, headlines=headlines, chart=f1_keys, note=_NOTE)
    ]
    if attributes:
        slices.append(_by_attribute(attributes))
    means = [Mean(f"{name}_macro_f1", "Macro F1", of=f"{name}_f1", over="by_label") for name in criteria]
    overall: list[Figure | Mean] = [*by_label, *score_figures("boundary", "boundary"), *means]
    sections = CONCEPT_SECTIONS if links_concepts else ()
    return Scorecard(overall, headlines=headlines, slices=slices, sections=sections, shared=["boundary"])


def _by_attribute(attributes: Sequence[str]) -> Slices:
    sides = ("value_gold", "value_predicted")
    return Slices(
        "by_attribute",
        ["Attribute", "Value"],
        figures=[*count_figures(*sides), *score_figures("attribute", "value_matches", *sides)],
        columns=["gold_count", "prediction_count", "attribute_matches", "attribute_f1"],
        headlines=["attribute_f1"],
        always=[(name,) for name in attributes],
    )
