"""Precision against recall, at every threshold of the spans' confidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from benchreg import Curve, Options, Tally
from benchreg_text._matching import Row
from benchreg_text._ranking import rank_spans, span_curves
from benchreg_text._spans.rows import without_echoes
from benchreg_text._spans.scoring import attribute_value_of
from benchreg_text._task import Case


def rank(case: Case, predicted: Sequence[Row], options: Options) -> Iterator[dict[str, Any]]:
    """A record for each span, and one more for each of its scored attributes, which is matched apart."""
    predicted = without_echoes(predicted, case, options)
    yield from rank_spans(case.gold, predicted)
    for name in options.get("attributes") or ():
        gold, found = ([(r[0], attribute_value_of(r, name), *r[2:]) for r in rows] for rows in (case.gold, predicted))
        for record in rank_spans(gold, found):
            yield {"value": record["attributes"], "confidence": record["confidence"], "same": record["same"]}


def curves(total: Tally, metrics: Mapping[str, Any]) -> Iterator[Curve]:
    """Each slice's curve by overlap, and by the stricter criteria."""
    records, by_attribute = total.rows["curve"], metrics.get("by_attribute", {})
    slices: dict[tuple[str, ...], Any] = {("overall",): metrics["overall"]}
    slices |= {("by_label", label): own for label, own in metrics["by_label"].items()}
    criteria = {"overlap": "overlap", "exact": "exact", **({"same": "attribute"} if by_attribute else {})}
    yield from span_curves((r for r in records if "label" in r), slices, lambda r: ("by_label", r["label"]), criteria)
    yield from span_curves(
        (record for record in records if "value" in record),
        {("by_attribute", name, value): own for name, values in by_attribute.items() for value, own in values.items()},
        lambda record: ("by_attribute", *record["value"].split("\t")),
        {"same": "attribute"},
    )
