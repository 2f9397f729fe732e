"""Confidences that share 1 among the classes, of which the highest counts even if it is under a half."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from zlib import crc32

from benchreg import count_outcome
from benchreg_text._checks import Problem
from benchreg_text._classes import Classes
from benchreg_text._labels.answers import THRESHOLD, Answer

#: How far confidences that were rounded to two places may each be from a share of 1.
_ROUNDING = 0.005
_LISTED, _LIFTED, _MISFIT = "hint.listed:", "hint.lifted", "hint.misfit"


def all_share_one(cases: Sequence[Sequence[Answer]], classes: Classes) -> bool:
    """Whether each of the `cases` has shares of 1: all of them, or the same number of the highest."""
    if cases and all(map(adds_up, cases)):
        return True
    if len(set(map(len, cases))) != 1 or not all(are_best_few(own, classes) for own in cases):
        return False
    # A system that always rates the same few labels may rate each on its own.
    first = _names(cases[0])
    return any(_names(own) != first for own in cases) or all(_leave_little(own, classes) for own in cases)


def chosen_from_output(answers: Sequence[Answer], classes: Classes, *, is_list: bool) -> Sequence[Answer]:
    """One output of an extractor, with its most likely class chosen if it seems to have shares of 1.

    A mapping may name only the labels that were found, but a pipeline lists its best few. Whether a list is of that
    kind shows only in the whole run, so it leaves hints for `ranking_problem`.
    """
    if adds_up(answers):
        return most_likely(answers)
    if not is_list or not 1 < len(answers) < len(classes.names) or _total(answers) == math.inf:
        return answers
    count_outcome(f"{_LISTED}{crc32(ascii(_names(answers)).encode()) & 0xFFFF}")
    is_ranking = are_best_few(answers, classes)
    if not (is_ranking and _leave_little(answers, classes)):
        count_outcome(_MISFIT)
    chosen = most_likely(answers) if is_ranking else answers
    if chosen is not answers:
        count_outcome(_LIFTED)
    return chosen


def ranking_problem(hints: Mapping[str, int]) -> Problem | None:
    """The problem, if a class was chosen from lists that always rate the same labels and are no shares of 1."""
    if hints.get(_LIFTED) and hints.get(_MISFIT) and sum(name.startswith(_LISTED) for name in hints) == 1:
        cause = "the extractor always rates the same few classes, so the highest may not be its answer"
        return cause, "add --set threshold=0.5 if each is rated on its own, or else return the chosen label"
    return None


def _names(answers: Sequence[Answer]) -> list[str]:
    return sorted(str(answer[0]) for answer in answers)


def _leave_little(answers: Sequence[Answer], classes: Classes) -> bool:
    """Whether the classes that are not listed could share the rest of 1, with none above those that are."""
    lowest = min(answer.confidence or 0 for answer in answers)
    unlisted = len(classes.names) - len(answers)
    return 1 - _total(answers) <= unlisted * lowest + _tolerance(answers)


def adds_up(answers: Sequence[Answer]) -> bool:
    """Whether the answers are bare confidences that share 1 among three classes or more."""
    return len(answers) > 2 and abs(_total(answers) - 1) <= _tolerance(answers)


def are_best_few(answers: Sequence[Answer], classes: Classes) -> bool:
    """Whether the answers could be the highest few of confidences that share 1 among the `classes`."""
    return 1 < len(answers) < len(classes.names) and 0 < _total(answers) <= 1 + _tolerance(answers)


def _total(answers: Sequence[Answer]) -> float:
    """The sum of bare confidences from 0 to 1. With any other answer it is infinite."""
    total = 0.0
    for _, holds, confidence in answers:
        if holds is not None or confidence is None or confidence < 0:
            return math.inf
        total += confidence
    return total


def _tolerance(answers: Sequence[Answer]) -> float:
    return min(_ROUNDING * len(answers), 0.03)


def most_likely(answers: Sequence[Answer]) -> Sequence[Answer]:
    """Shares of 1 with the highest chosen, even if it is under a half. A tie chooses none."""
    confidences = [answer.confidence or 0 for answer in answers]
    highest = max(confidences, default=THRESHOLD)
    if highest >= THRESHOLD or confidences.count(highest) > 1:
        return answers
    return tuple(answer._replace(holds=answer.confidence == highest) for answer in answers)
