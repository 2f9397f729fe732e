"""Driving a detector through a series, one period at a time, on the counts as they were known."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from benchreg import ContractBreach, Options
from benchreg_biosurveillance._counts.series import UNTOUCHED, Answers, Change, Prediction, Series
from benchreg_biosurveillance._counts.view import Assessment, Integers, Postponed, SeriesView
from benchreg_biosurveillance._progress import slow_case_progress

#: More postponed answers than this no longer fit the processor's cache.
_SOLVED_AT_ONCE = 64
_RETURN = "return True or False, or an Assessment with an upper_bound"


def replay(detector: Callable[..., Any], series: Series, options: Options) -> Prediction:
    """The detector's answers on the series, and on a copy of it for each injected outbreak."""
    recheck = options.get("recheck") or 0
    outputs = {UNTOUCHED: _ask(detector, series, series.monitored, recheck, ())}
    for injection in series.injections:
        # A class may remember earlier periods, so it has to see them. A function has them all in each view.
        start = series.monitored.start if _is_class(detector) else injection.start
        asked = _ask(detector, series, range(start, injection.end + 1), recheck, injection.changes)
        outputs[injection.id] = [row for row in asked if row[0] >= injection.start]
    _solve_postponed([row for rows in outputs.values() for row in rows])
    needs_scores = bool(options.get("curve"))
    return {name: _answers(rows, needs_scores) for name, rows in outputs.items()}


def _is_class(detector: Callable[..., Any]) -> bool:
    if isinstance(detector, partial):
        return isinstance(detector.func, type)
    return isinstance(detector, type)


def _ask(
    detector: Callable[..., Any], series: Series, periods: range, recheck: int, added: Sequence[Change]
) -> list[list[Any]]:
    """For each call: the period, the time, the count as then known, and what the detector returned."""
    if _is_class(detector):
        detector = detector()
        if not callable(detector):
            raise ContractBreach("the detector's class has no __call__ method", "give it __call__(self, view)")
    rows = []
    with slow_case_progress("Replaying a series, in periods", len(periods)) as tell:
        for period, as_of, view in _views(series, periods, recheck, added):
            tell(period - periods.start)
            count = view.counts.item(-1)
            output = detector(view)
            if not isinstance(output, Postponed):
                output = _assessment(output)
            rows.append([period, as_of, count, output])
    return rows


def _views(
    series: Series, periods: range, recheck: int, added: Sequence[Change]
) -> Iterator[tuple[int, int, SeriesView]]:
    schedule = []
    for period in periods:
        first = series.known_from[period]
        for as_of in range(first, min(first + recheck, series.last_known) + 1):
            schedule.append((as_of, period))
    schedule.sort()

    if series.changes is None:
        known = np.array(series.counts, dtype=np.int64)
    else:
        known = np.zeros(len(series.counts), dtype=np.int64)
    pending = sorted([*(series.changes or ()), *added], reverse=True)
    calendar = series.calendar
    visible = 0
    none_later = _frozen_copy(known[:0])
    for as_of, period in schedule:
        while pending and pending[-1].as_of <= as_of:
            change = pending.pop()
            known[change.period] += change.amount
        while visible < len(known) and series.known_from[visible] <= as_of:
            visible += 1
        counts = _frozen_copy(known[: period + 1])
        later = _frozen_copy(known[period + 1 : visible]) if visible > period + 1 else none_later
        date = calendar.date_of(series.first + period)
        yield period, as_of, SeriesView(counts, later, as_of - period, series.monitored.start, calendar.unit, date)


def _frozen_copy(counts: Integers) -> Integers:
    # A slice would lead back to the whole array, and so to the future.
    return np.frombuffer(counts.tobytes(), np.int64)


def _assessment(output: object) -> Assessment:
    if type(output) is not Assessment and isinstance(output, Mapping):
        if not output or not set(output) <= set(Assessment._fields):
            raise ContractBreach("the detector's mapping has other keys than alarm, upper_bound and score", _RETURN)
        output = Assessment(**output)
    if isinstance(output, Assessment):
        alarm = None if output.alarm is None else _flag(output.alarm)
        assessment = Assessment(_number(output.upper_bound), _number(output.score), alarm)
        if alarm is None and output.upper_bound is None and assessment.score is not None:
            raise ContractBreach("the detector gave a score, with no alarm and no upper_bound", "give one of them too")
        return assessment
    return Assessment(alarm=_flag(output))


def _flag(value: object) -> bool:
    if isinstance(value, int | np.bool_ | np.integer) and value in (0, 1):
        return bool(value)
    raise ContractBreach("the detector's answer is not True or False", _RETURN)


def _number(value: Any) -> float | None:
    if value is None:
        return None
    # Asking whether something is `Real` takes longer than a simple detector does.
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise ContractBreach("a bound or a score is not a number", "name each, as in Assessment(alarm=True, score=2.5)")
    if not math.isfinite(value):
        raise ContractBreach(
            "a bound or a score is NaN or infinite",
            "give None where there is none; if the history is too short, set a later from, or a longer history",
        )
    return float(value)


def _solve_postponed(rows: Sequence[list[Any]]) -> None:
    waiting = [row for row in rows if isinstance(row[3], Postponed)]
    with slow_case_progress("Fitting a series' models", len(waiting)) as tell:
        for start in range(0, len(waiting), _SOLVED_AT_ONCE):
            tell(start)
            batch = waiting[start : start + _SOLVED_AT_ONCE]
            solved = batch[0][3].solve([row[3].problem for row in batch])
            for row, assessment in zip(batch, solved, strict=True):
                row[3] = assessment


def _answers(rows: Sequence[list[Any]], needs_scores: bool) -> Answers:
    answers: Answers = {"period": [], "as_of": [], "alarm": [], "upper_bound": [], "score": []}
    for period, as_of, count, (bound, score, alarm) in rows:
        if alarm is None:
            alarm = bound is not None and count > bound and count > 0
        if alarm and needs_scores and score is None:
            raise ContractBreach("an alarm has no score, which curve=true needs", "return an Assessment with a score")
        answers["period"].append(period)
        answers["as_of"].append(as_of)
        answers["alarm"].append(int(alarm))
        answers["upper_bound"].append(bound)
        answers["score"].append(score)
    return answers
