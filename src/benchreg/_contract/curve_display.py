"""The tables and warnings for a run's curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from benchreg._contract.curve import Curve, slice_at
from benchreg._contract.display import Cell, Table

_HEADINGS = {
    "average_precision": "Average precision",
    "roc_auc": "ROC AUC",
    "brier": "Brier",
    "best_f1": "Best F1",
    "best_threshold": "At threshold",
}
_MAX_ROWS = 60


def curve_tables(curves: Sequence[Curve], metrics: Mapping[str, Any]) -> list[Table]:
    """The figures of the overall curves, and of each other slice's first."""
    shown = [curve for curve in curves if len(curve.path) == 1 or (curve.gold and not curve.prefix)]
    if not shown:
        return []
    keys = [key for key in _HEADINGS if shown[0].prefix + key in slice_at(metrics, shown[0].path)]
    rows: list[list[Cell]] = []
    for curve in shown[:_MAX_ROWS]:
        figures = slice_at(metrics, curve.path)
        *scores, threshold = (figures.get(curve.prefix + key) for key in keys)
        name = " ".join(curve.path[1:] or curve.path)
        if curve.criterion:
            name += f" ({curve.criterion})"
        # A threshold keeps its digits, since a rounded one would keep other predictions.
        rows.append([name, *scores, None if threshold is None else repr(threshold)])
    note = "A threshold that is chosen on a test set flatters the system. Choose it on other data."
    if len(shown) > _MAX_ROWS:
        note += f" These are the first {_MAX_ROWS} slices, and --json has all."
    return [Table("Over all thresholds", ["Slice", *(_HEADINGS[key] for key in keys)], rows, note)]


def curve_alarms(curves: Sequence[Curve]) -> list[str]:
    """Whether predictions lack the confidence that a curve needs."""
    is_given: set[bool] = set()
    for curve in curves:
        is_given.update(confidence is not None for confidence, _, _ in curve.steps)
    if False not in is_given:
        return []
    if True in is_given:
        return ["Some predictions have no confidence. The curves count them at every threshold."]
    return ["No prediction has a confidence, so there is no curve. Give each one a number under `confidence`."]
