"""Scores at every threshold of confidence. A task says what each confidence adds, and the rest is worked out here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import fsum, inf
from typing import Any, NamedTuple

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


class _Step(NamedTuple):
    confidence: float
    predictions: int
    hits: int


def _merged(steps: Iterable[tuple[float | None, int, int]]) -> list[_Step]:
    predictions: Counter[float] = Counter()
    hits: Counter[float] = Counter()
    for confidence, more_predictions, more_hits in steps:
        key = inf if confidence is None else confidence + 0.0
        predictions[key] += more_predictions
        hits[key] += more_hits
    return [_Step(key, predictions[key], hits[key]) for key in sorted(predictions, reverse=True)]


@frozen(kw_only=True)
class Curve:
    """The curve of the slice of a report at the keys `path`, which has `gold` things to find.

    A step is a confidence, and how many predictions and hits are gained as the threshold falls to it. Predictions whose
    confidence is None count at every threshold. Where wrong answers can be counted, `negatives` is their number.
    A slice with several criteria has a curve for each: `prefix` starts its figures' keys, and `criterion` names it.
    """

    path: tuple[str, ...]
    gold: int
    steps: Sequence[_Step] = field(converter=_merged, repr=False)
    negatives: int | None = None
    prefix: str = ""
    criterion: str = ""

    @property
    def unrated(self) -> int:
        """The number of predictions without a confidence."""
        return sum(step.predictions for step in self.steps[:1] if step.confidence == inf)

    def points(self) -> list[Point]:
        """A point for each confidence, from the highest to the lowest."""
        return [
            Point(step.confidence, hits / kept, hits / self.gold if self.gold else None, 2 * hits / (kept + self.gold))
            for step, kept, hits in _running(self.steps)
            if kept and step.confidence != inf
        ]

    def figures(self) -> dict[str, float | None]:
        """What the slice gains. Of thresholds with the same F1, the best is the highest."""
        best = max(self.points(), key=lambda point: point.f1, default=None) if self.gold else None
        steps = self._with_the_rest()
        areas = [step.hits * hits / kept for step, kept, hits in _running(steps) if kept]
        found = {
            "average_precision": fsum(areas) / self.gold if self.gold else None,
            "best_threshold": best and best.threshold,
            "best_f1": best and best.f1,
        }
        if self.negatives is not None:
            found |= {"roc_auc": _roc_auc(steps, self.gold, self.negatives), "brier": _brier(steps)}
        is_unranked = self.unrated and len(self.steps) == 1
        return {self.prefix + name: None if is_unranked else value for name, value in found.items()}

    def _with_the_rest(self) -> Sequence[_Step]:
        """Where answers can be counted, those that were not given come last, at a confidence of 0 or the lowest."""
        if self.negatives is None:
            return self.steps
        rest = self.gold + self.negatives - sum(step.predictions for step in self.steps)
        last = -inf if self.steps and self.steps[-1].confidence < 0 else 0.0
        return _merged([*self.steps, (last, rest, self.gold - sum(step.hits for step in self.steps))])


def _running(steps: Iterable[_Step]) -> Iterator[tuple[_Step, int, int]]:
    kept = hits = 0
    for step in steps:
        kept, hits = kept + step.predictions, hits + step.hits
        yield step, kept, hits


def _roc_auc(steps: Iterable[_Step], positives: int, negatives: int) -> float | None:
    """The chance that a positive outranks a negative, where a tie counts as half."""
    doubled = sum((step.predictions - step.hits) * (2 * hits - step.hits) for step, _, hits in _running(steps))
    return doubled / (2 * positives * negatives) if positives and negatives else None


def _brier(steps: Sequence[_Step]) -> float | None:
    """The mean squared error, if the confidences are probabilities. A prediction without one is taken as certain."""
    shares = [(1.0 if step.confidence == inf else step.confidence, step) for step in steps if step.predictions]
    if not shares or not all(0 <= share <= 1 for share, _ in shares):
        return None
    errors = fsum(step.hits * (1 - p) * (1 - p) + (step.predictions - step.hits) * p * p for p, step in shares)
    return errors / sum(step.predictions for step in steps)


def with_ranks(task: Task, tally: Tally, case: Any, prediction: Any, options: Options) -> Tally:
    """A case's tally, with the rows for its task's curves if it has that part."""
    rank = part_member(task, "curves", "rank")
    return Tally(tally.counts, {**tally.rows, CURVE: list(rank(case, prediction, options))}) if rank else tally


def curves_of(task: Task, total: Tally, metrics: dict[str, Any]) -> list[Curve]:
    """The curves of those slices that `metrics` has. There are none unless the run asked for them."""
    own = CURVE in total.rows and part_member(task, "curves", "curves")
    return [curve for curve in own(total, metrics) if _slice(metrics, curve.path) is not None] if own else []


def add_curve_figures(task: Task, total: Tally, metrics: dict[str, Any]) -> dict[str, Any]:
    """Give each slice of `metrics` its curves' figures, and return it."""
    for curve in curves_of(task, total, metrics):
        _slice(metrics, curve.path).update(curve.figures())
    return metrics


def _slice(node: Any, path: Sequence[str]) -> Any:
    for key in path:
        node = node and node.get(key)
    return node
