"""Precision against recall, at every threshold of the labels' confidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from benchreg import Curve, Options, Tally
from benchreg_text._labels.answers import without_echoes
from benchreg_text._task import Case, by_label


def rank(case: Case, rows: Sequence[Any], options: Options) -> list[dict[str, float | None]]:
    """One record of confidences, in which a label follows 1 if the gold has it, and else 0."""
    gold = set(case.gold)
    return [{f"{label in gold:d} {label}": confidence for label, _, confidence in without_echoes(rows, case, options)}]


def curves(total: Tally, metrics: Mapping[str, Any]) -> Iterator[Curve]:
    """Each label's curve. That of `overall` pools every label that the gold has or the system rates."""
    cases, gold = total.counts["cases"], by_label(total.counts, "gold")
    steps: dict[str, list[tuple[float | None, int, int]]] = defaultdict(list, {label: [] for label in gold})
    for record in total.rows["curve"]:
        for key, confidence in record.items():
            steps[key[2:]].append((confidence, 1, int(key[0])))
    wanted = sum(gold.values())
    yield Curve(path=("overall",), gold=wanted, steps=chain(*steps.values()), negatives=cases * len(steps) - wanted)
    for label in metrics["by_label"]:
        count = gold.get(label, 0)
        yield Curve(path=("by_label", label), gold=count, steps=steps[label], negatives=cases - count)
