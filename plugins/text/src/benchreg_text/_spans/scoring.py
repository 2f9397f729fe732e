"""From a case's gold and predicted rows to counts, and from summed counts to metrics.

Counts are sparse, and named like "exact Disease". Those of an attribute's value are like "value_gold status<tab>past".
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from benchreg import Tally
from benchreg_text._alignment.hints import offset_hints
from benchreg_text._matching import Row, count_equal, grouped, match_rows, ratio
from benchreg_text._task import Case, by_label

#: The slice of the spans in which an attribute is missing or false.
UNSET = "(unset)"

_FEW = 8


def tally(case: Case, predicted: Sequence[Row], names: Sequence[str] | None) -> Tally:
    """The tally of one case. `names` are those of the attributes that are scored."""
    if not names and len(case.gold) == len(predicted) <= _FEW:
        labels: tuple[str, ...] = ()
        for wanted, found in zip(case.gold, predicted, strict=True):
            if wanted != found[:4]:
                break
            labels += (wanted[0],)
        else:
            return _all_right(labels)
    return Tally(_count_case(case, predicted, names))


@lru_cache(maxsize=4096)
def _all_right(labels: tuple[str, ...]) -> Tally:
    """Most sentences have few spans or none, and all of them right, which needs no matching."""
    counts = Counter(f"{kind} {label}" for kind in ("gold", "predicted", "exact", "overlap") for label in labels)
    return Tally({**counts, "boundary": len(labels)} if labels else {})


def _count_case(case: Case, predicted: Sequence[Row], names: Sequence[str] | None) -> dict[str, int]:
    gold = case.gold
    counts: dict[str, int] = {}
    for row in gold:
        name = "gold " + row[0]
        counts[name] = counts.get(name, 0) + 1
    for row in predicted:
        name = "predicted " + row[0]
        counts[name] = counts.get(name, 0) + 1
    if gold and predicted:
        _count_matches(counts, case, predicted)
    if names:
        counts |= _attribute_counts(gold, predicted, names)
    return counts


def _count_matches(counts: dict[str, int], case: Case, predicted: Sequence[Row]) -> None:
    wanted = [(row[0], row[2], row[3]) for row in case.gold]
    found = [(row[0], row[2], row[3]) for row in predicted]
    # Repeats of a span are rare, and without them a maximum matching by equality is an intersection.
    own, other = set(wanted), set(found)
    is_plain = len(own) == len(wanted) or len(other) == len(found)
    equal = own & other if is_plain else list((Counter(wanted) & Counter(found)).elements())
    for label, _, _ in equal:
        counts["exact " + label] = counts["overlap " + label] = counts.get("exact " + label, 0) + 1
    all_exact = boundary = len(equal)
    if all_exact < min(len(wanted), len(found)):
        for rows, others in grouped(case.gold, predicted, 0):
            if rows and others and (overlap := len(match_rows(rows, others))):
                counts["overlap " + rows[0][0]] = overlap
        offsets = [span[1:] for span in wanted], [span[1:] for span in found]
        if not (boundary := count_equal(*offsets)):
            counts |= offset_hints(case.text or "", *offsets)
    if boundary:
        counts["boundary"] = boundary
    if boundary > all_exact:
        # Labels that meet on the same offsets are the evidence for suggesting a map.
        labels = {span[1:]: span[0] for span in wanted}
        for label, start, end in other - own:
            if (start, end) in labels:
                name = f"swap {label}\t{labels[start, end]}"
                counts[name] = counts.get(name, 0) + 1


def _attribute_counts(gold: Sequence[Row], predicted: Sequence[Row], names: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for own, other in grouped(gold, predicted, 0):
        counts["attribute " + (own or other)[0][0]] = sum(len(match_rows(*pair)) for pair in grouped(own, other, 1))
        for name in names:
            sides = ([(row[0], attribute_value_of(row, name), row[2], row[3]) for row in rows] for rows in (own, other))
            for wanted, found in grouped(next(sides), next(sides), 1):
                value = (wanted or found)[0][1]
                counts[f"value_gold {value}"] += len(wanted)
                counts[f"value_predicted {value}"] += len(found)
                counts[f"value_matches {value}"] += len(match_rows(wanted, found))
    return +counts


def attribute_value_of(row: Row, name: str) -> str:
    """An attribute's name, a tab and its value in a row."""
    return next((line for line in row[1].split("\n") if line.startswith(f"{name}\t")), f"{name}\t{UNSET}")


def summarise(counts: Mapping[str, int], names: Sequence[str] | None) -> dict[str, Any]:
    """A report's metrics. A label has a slice if either side has it."""
    gold, predicted = by_label(counts, "gold"), by_label(counts, "predicted")
    matches = {name: by_label(counts, name) for name in ("exact", "overlap", *(["attribute"] if names else []))}
    slices = {
        label: _slice(gold.get(label, 0), predicted.get(label, 0), {c: own.get(label, 0) for c, own in matches.items()})
        for label in sorted({*gold, *predicted})
    }
    sums = {name: sum(own.values()) for name, own in matches.items()} | {"boundary": counts.get("boundary", 0)}
    overall = _slice(sum(gold.values()), sum(predicted.values()), sums)
    for name in matches:
        overall[f"{name}_macro_f1"] = ratio(sum(own[f"{name}_f1"] for own in slices.values()), len(slices))
    metrics = {"overall": overall, "by_label": slices}
    if names:
        metrics["by_attribute"] = {name: {} for name in names}
        gold, predicted, same = (by_label(counts, f"value_{kind}") for kind in ("gold", "predicted", "matches"))
        for key in sorted({*gold, *predicted}):
            name, _, value = key.partition("\t")
            own = _slice(gold.get(key, 0), predicted.get(key, 0), {"attribute": same.get(key, 0)})
            metrics["by_attribute"][name][value] = own
    return metrics


def _slice(gold: int, predicted: int, matches: Mapping[str, int]) -> dict[str, Any]:
    figures: dict[str, Any] = {"gold_count": gold, "prediction_count": predicted}
    for name, count in matches.items():
        figures[f"{name}_matches"] = count
        figures[f"{name}_precision"] = ratio(count, predicted)
        figures[f"{name}_recall"] = ratio(count, gold)
        figures[f"{name}_f1"] = ratio(2 * count, gold + predicted)
    return figures
