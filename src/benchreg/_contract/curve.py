"""Scores at every threshold of confidence. A task says what each confidence adds, and the rest is worked out here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import fsum, inf
from typing import Any, NamedTuple, TypeAlias

from attrs import field, frozen

from benchreg._contract.options import Options
from benchreg._contract.tally import Tally
from benchreg._contract.task import Task, part_member

#: The option that asks for curves, and the unit of a tally's rows that holds what they are made from.
CURVE = "curve"


class Point(NamedTuple):
    """The score of the predictions whose confidence is at least `threshold`."""

    threshold: float
    precision: float
    recall: float | None
    f1: float


#: A confidence, with the predictions and the hits that it adds.
_Step: TypeAlias = tuple[float, int, int]


def _listed(steps: Iterable[tuple[float | None, int, int]]) -> list[tuple[float | None, int, int]]:
    return list(steps)


@frozen(kw_only=True)
class Curve:
    """The curve of the slice of a report at the keys `path`, which has `gold` things to find.

    A step is a confidence, and how many predictions and hits are gained as the threshold falls to it. Predictions whose
    confidence is None count at every threshold. Where wrong answers can be counted, `negatives` is their number.
    A slice with several criteria has a curve for each: `prefix` starts its figures' keys, and `criterion` names it.
    """

    path: tuple[str, ...]
    gold: int
    steps: Iterable[tuple[float | None, int, int]] = field(converter=_listed, repr=False)
    negatives: int | None = None
    prefix: str = ""
    criterion: str = ""

    def points(self) -> list[Point]:
        """A point for each confidence, from the highest to the lowest."""
        points = []
        for confidence, kept, hits in _running(_merged(self.steps)):
            if kept and confidence != inf:
                recall = hits / self.gold if self.gold else None
                points.append(Point(confidence, hits / kept, recall, 2 * hits / (kept + self.gold)))
        return points

    def figures(self) -> dict[str, float | None]:
        """What the slice gains. Of thresholds with the same F1, the best is the highest."""
        gold, steps = self.gold, _merged(self.steps)
        is_unranked = len(steps) == 1 and steps[0][0] == inf
        best_f1, best_threshold = _best_f1(steps, gold)
        if self.negatives is not None:
            _add_the_rest(steps, gold, self.negatives)
        found = {"average_precision": _average_precision(steps, gold)}
        found["best_threshold"] = best_threshold
        found["best_f1"] = best_f1
        if self.negatives is not None:
            found["roc_auc"] = _roc_auc(steps, gold, self.negatives)
            found["brier"] = _brier(steps)
        if is_unranked:
            found = dict.fromkeys(found)
        return {self.prefix + name: value for name, value in found.items()}


def _merged(steps: Iterable[tuple[float | None, int, int]]) -> list[_Step]:
    """One step for each confidence, falling. No confidence counts as an infinite one."""
    sums: dict[float, _Step] = {}
    for given, predictions, hits in steps:
        confidence = inf if given is None else given + 0.0
        earlier = sums.get(confidence)
        if earlier:
            predictions, hits = predictions + earlier[1], hits + earlier[2]
        sums[confidence] = confidence, predictions, hits
    return [sums[confidence] for confidence in sorted(sums, reverse=True)]


def _running(steps: Iterable[_Step]) -> Iterator[_Step]:
    """Each confidence, with all the predictions and hits down to it."""
    kept = hits = 0
    for confidence, more_predictions, more_hits in steps:
        kept, hits = kept + more_predictions, hits + more_hits
        yield confidence, kept, hits


def _best_f1(steps: Sequence[_Step], gold: int) -> tuple[float | None, float | None]:
    """The highest F1 at any threshold, and that threshold."""
    if not gold:
        return None, None
    scores = []
    for confidence, kept, hits in _running(steps):
        if confidence != inf:
            scores.append((2 * hits / (kept + gold), confidence))
    return max(scores, default=(None, None))


def _average_precision(steps: Sequence[_Step], gold: int) -> float | None:
    if not gold:
        return None
    areas = []
    for (_, _, new_hits), (_, kept, hits) in zip(steps, _running(steps), strict=True):
        if kept:
            areas.append(new_hits * hits / kept)
    return fsum(areas) / gold


def _add_the_rest(steps: list[_Step], positives: int, negatives: int) -> None:
    """The answers that were not given come last: at a confidence of 0, unless others are below that."""
    predictions_left = positives + negatives
    hits_left = positives
    for _, predictions, hits in steps:
        predictions_left -= predictions
        hits_left -= hits
    confidence = 0.0
    if steps and steps[-1][0] < 0:
        confidence = -inf
    steps[-1:] = _merged([*steps[-1:], (confidence, predictions_left, hits_left)])


def _roc_auc(steps: Sequence[_Step], positives: int, negatives: int) -> float | None:
    """The chance that a positive outranks a negative, where a tie counts as half."""
    if not positives or not negatives:
        return None
    doubled = hits_above = 0
    for _, predictions, hits in steps:
        doubled += (predictions - hits) * (2 * hits_above + hits)
        hits_above += hits
    return doubled / (2 * positives * negatives)


def _brier(steps: Sequence[_Step]) -> float | None:
    """The mean squared error, if the confidences are probabilities. A prediction without one is taken as certain."""
    errors = []
    total = 0
    for confidence, predictions, hits in steps:
        if not predictions:
            continue
        p = 1.0 if confidence == inf else confidence
        if not 0 <= p <= 1:
            return None
        errors.append(hits * (1 - p) * (1 - p) + (predictions - hits) * p * p)
        total += predictions
    if not errors:
        return None
    return fsum(errors) / total


def with_ranks(task: Task, tally: Tally, case: Any, prediction: Any, options: Options) -> Tally:
    """A case's tally, with the rows for its task's curves if it has that part."""
    rank = part_member(task, "curves", "rank")
    if not rank:
        return tally
    return Tally(tally.counts, {**tally.rows, CURVE: list(rank(case, prediction, options))})


def curves_of(task: Task, total: Tally, metrics: dict[str, Any]) -> list[Curve]:
    """The curves of those slices that `metrics` has. There are none unless the run asked for them."""
    if CURVE not in total.rows:
        return []
    make_curves = part_member(task, "curves", "curves")
    if not make_curves:
        return []
    return [curve for curve in make_curves(total, metrics) if slice_at(metrics, curve.path) is not None]


def add_curve_figures(task: Task, total: Tally, metrics: dict[str, Any]) -> dict[str, Any]:
    """Give each slice of `metrics` its curves' figures, and return it."""
    for curve in curves_of(task, total, metrics):
        slice_at(metrics, curve.path).update(curve.figures())
    return metrics


def slice_at(node: Any, path: Sequence[str]) -> Any:
    """The slice of a report's metrics at these keys, or None."""
    for key in path:
        node = node and node.get(key)
    return node
