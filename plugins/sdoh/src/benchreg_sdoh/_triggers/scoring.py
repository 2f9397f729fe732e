"""From a window's gold and predicted rows to a verdict on each trigger."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

from benchreg import Options, Tally, Verdict
from benchreg_sdoh._case import Row, SDOHBenchmarkCase
from benchreg_sdoh._triggers.scorecard import SCORECARD
from benchreg_text import match_spans, offset_hints, outline_of, rows_of

#: A matched prediction counts as "wide" when it is at least this many times as long as its gold.
WIDE_FACTOR = 3

_offsets = itemgetter(2, 3)

#: All that decides how a pair counts: the gold's slice and the prediction's, of which one may be None, and whether the
#: prediction is exact, has the status, has both, and is wide.
_Outcome: TypeAlias = tuple[tuple[str, ...] | None, tuple[str, ...] | None, bool, bool, bool, bool]


def judge(case: SDOHBenchmarkCase, prediction: Sequence[Any], options: Options) -> list[Verdict]:
    """A verdict on each gold trigger and each finding without one. `gold` and `predicted` are their statuses."""
    gold = _scored_gold(case, options)
    matches = match_spans(gold, prediction)
    verdicts = []
    for match, outcome in zip(matches, _outcomes(matches), strict=True):
        first, *others = _verdicts_of(outcome)
        verdicts += [first._replace(start=match.row[2], end=match.row[3]), *others]
    return [*verdicts, Verdict("", (), _hints(case.text, gold, prediction))]


def score(case: SDOHBenchmarkCase, prediction: Sequence[Any], options: Options) -> Tally:
    """The tally of a window's verdicts. Windows with one outline share it."""
    gold = _scored_gold(case, options)
    outline = outline_of(gold, prediction)
    if outline is None:
        return _tally(case.text, gold, prediction)
    return _tally_of(outline)


@lru_cache(maxsize=16_384)
def _tally_of(outline: Any) -> Tally:
    return _tally("", *rows_of(outline))


def _tally(text: str, gold: Sequence[Row], prediction: Sequence[Any]) -> Tally:
    counts: dict[str, int] = {}
    for outcome in _outcomes(match_spans(gold, prediction)):
        for name in _count_names(outcome):
            counts[name] = counts.get(name, 0) + 1
    return Tally(counts | _hints(text, gold, prediction))


def _scored_gold(case: SDOHBenchmarkCase, options: Options) -> Sequence[Row]:
    """This plugin's readers have narrowed the gold already, but another plugin's suite may not have."""
    categories = options.get("categories")
    return [row for row in case.rows if row[0] in categories] if categories else case.rows


def _outcomes(matches: Iterable[Sequence[Any]]) -> Iterator[_Outcome]:
    for gold, found, is_exact, has_status, is_equal in matches:
        gold_slice = None if gold is None else (gold[0], gold[1])
        own_slice = None if found is None else (found[0], found[1])
        is_wide = gold is not None and found is not None and found[3] - found[2] >= WIDE_FACTOR * (gold[3] - gold[2])
        yield gold_slice, own_slice, is_exact, has_status, is_equal, is_wide


def _verdicts_of(outcome: _Outcome) -> list[Verdict]:
    """The verdicts on one pair, without its offsets."""
    gold, found, is_exact, has_status, is_equal, is_wide = outcome
    if found is None:
        assert gold is not None
        return [Verdict("miss", gold, {"gold": 1}, gold=gold[1])]
    counts = {"predicted": 1, "exact": is_exact, "status": has_status, "exact_status": is_equal}
    if gold is None:
        return [Verdict("extra", found, counts, predicted=found[1])]
    of_gold = {"gold": 1, "overlap": 1, "wide": is_wide}
    if gold == found:
        return [Verdict("match", gold, counts | of_gold, gold=gold[1], predicted=found[1])]
    return [Verdict("wrong status", gold, of_gold, gold=gold[1], predicted=found[1]), Verdict("", found, counts)]


@lru_cache(maxsize=16_384)
def _count_names(outcome: _Outcome) -> tuple[str, ...]:
    """The counts to which a pair adds 1."""
    return tuple(SCORECARD.tally(_verdicts_of(outcome)).counts)


def _hints(text: str, gold: Sequence[Row], prediction: Sequence[Any]) -> dict[str, int]:
    """Where both sides have spans and none are equal, how the offsets may have been miscounted."""
    if not gold or not prediction:
        return {}
    wanted, given = list(map(_offsets, gold)), list(map(_offsets, prediction))
    return offset_hints(text, wanted, given) if set(wanted).isdisjoint(given) else {}
