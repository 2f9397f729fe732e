"""The one-sided CUSUM of Poisson counts."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchreg import Options
from benchreg_biosurveillance._counts.detectors.history import require_history
from benchreg_biosurveillance._counts.view import Assessment, SeriesView


def load(options: Options) -> Callable[[SeriesView], Assessment]:
    """The detector for these options."""
    return _Cusum(options["k"], options["h"], options["expected"])


class _Walk(NamedTuple):
    """The running total of the excesses, from the period `start` to the end of `counts`, and the least it has been."""

    counts: bytes
    start: int
    sigma: float
    reference: float
    total: float
    lowest: float


class _Cusum:
    """The sum S = max(0, S + count - reference) starts at the first monitored period, and an alarm does not reset it.

    The sum goes on from the last call's if the counts so far are the same. If any was revised, it is worked out afresh.
    """

    def __init__(self, k: float, h: float, expected: float | None) -> None:
        self._k = k
        self._h = h
        self._expected = expected
        self._last: _Walk | None = None

    def __call__(self, view: SeriesView) -> Assessment:
        counts = view.counts.tobytes()
        walk = self._last
        if walk is None or not _leads_to(walk, view, counts):
            walk = self._walk_before(view)
        _, start, sigma, reference, total, lowest = walk
        count = view.counts.item(-1)
        before = total - lowest
        total += count - reference
        self._last = _Walk(counts, start, sigma, reference, total, min(lowest, total))
        score = max(0, before + count - reference) / sigma
        return Assessment(max(0, self._h * sigma + reference - before), score if count else None)

    def _walk_before(self, view: SeriesView) -> _Walk:
        start, expected = view.first_monitored, self._expected
        if expected is None:
            require_history(view, 1)
            # A mean of 0 would have no spread, so a history with no case counts as having one.
            expected = max(1, int(view.counts[:start].sum())) / start
        sigma = math.sqrt(expected)
        reference = expected + self._k * sigma
        totals = np.cumsum(view.counts[start:-1] - reference)
        total = float(totals[-1]) if len(totals) else 0.0
        return _Walk(b"", start, sigma, reference, total, float(totals.min(initial=0)))


def _leads_to(walk: _Walk, view: SeriesView, counts: bytes) -> bool:
    """Whether a walk covers exactly the monitored periods before the view's own."""
    if walk.start != view.first_monitored or len(view.counts) <= walk.start + 1:
        return False
    return len(counts) == len(walk.counts) + view.counts.itemsize and counts.startswith(walk.counts)
