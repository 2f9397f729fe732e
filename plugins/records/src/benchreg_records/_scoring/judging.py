"""The verdicts on one record. Their counts name no value: a class of kappa is a number."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from benchreg import Tally, Verdict
from benchreg_records._form import INVALID, OTHER, Case, Field, Form, Values
from benchreg_records._scoring.comparing import EMPTY, ERRORS, INVENTED, MATCH, UNKNOWN, compare
from benchreg_records._scoring.scorecard import SCORECARD
from benchreg_records._values.equality import are_equal
from benchreg_records._values.text import fold

#: The class of a field that is unknown. The gold's values are numbered from 1.
_UNKNOWN_CLASS = 0
_RIGHT_FIELD, _FAULTY_FIELD = {"right_fields": 1}, {"faulty_fields": 1}
_MOST_REMEMBERED = 10_000


class _Judged(NamedTuple):
    """What one field adds to a record's tally. No two fields share a count."""

    counts: Mapping[str, int]
    is_right: bool


#: Each field of a form with its key, and the pairs of gold and predicted value that have been judged.
_judged: WeakKeyDictionary[Form, list[tuple[str, Field, dict[Any, _Judged]]]] = WeakKeyDictionary()


def judge(case: Case, prediction: Values) -> Iterator[Verdict]:
    """A verdict for each value, one for each field as a whole, and one for the record."""
    is_right = True
    for field in case.form.fields:
        for verdict in _judge_field(field, case.gold, prediction):
            is_right = is_right and verdict.kind not in ERRORS
            yield verdict
    yield from _judge_record(prediction.get(OTHER, ()), is_right)


def score(case: Case, prediction: Values) -> Tally:
    """The tally of `judge`. A field's pair of values that comes again is not judged again."""
    form, gold = case.form, case.gold
    if form not in _judged:
        _judged[form] = [(field.key, field, {}) for field in form.fields]
    counts: dict[str, int] = {}
    is_right = True
    for key, field, known in _judged[form]:
        expected, given = gold.get(key, ""), prediction.get(key, "")
        if field.is_list or type(given) is list:
            judged = _count_field(field, gold, prediction)
        else:
            pair = expected, given
            if field.classes is None and field.kind != "yes or no" and expected and given:
                # Such a field has many values, and its counts say only how a pair came out.
                pair = expected == given or are_equal(field, expected, given), given.startswith(INVALID)
            judged = known.get(pair) or _remember(known, pair, _count_field(field, gold, prediction))
        counts.update(judged.counts)
        is_right = is_right and judged.is_right
    counts.update(_count_record(len(prediction.get(OTHER, ())), is_right))
    return Tally(counts)


def _remember(known: dict[Any, _Judged], pair: tuple[Any, Any], judged: _Judged) -> _Judged:
    if len(known) < _MOST_REMEMBERED:
        known[pair] = judged
    return judged


@lru_cache(maxsize=100)
def _count_record(others: int, is_right: bool) -> Mapping[str, int]:
    return SCORECARD.tally(_judge_record([""] * others, is_right)).counts


def _count_field(field: Field, gold: Values, prediction: Values) -> _Judged:
    verdicts = list(_judge_field(field, gold, prediction))
    return _Judged(SCORECARD.tally(verdicts).counts, not any(verdict.kind in ERRORS for verdict in verdicts))


def _judge_field(whole: Field, record: Values, prediction: Values) -> Iterator[Verdict]:
    """The verdicts on one of a record's own fields, which may be a list of objects with fields of their own."""
    is_right: dict[str, bool] = {}
    previous = None
    for field, kind, gold, answer in compare([whole], record, prediction):
        is_right[field.name] = is_right.get(field.name, True) and kind not in ERRORS
        if kind == EMPTY:
            continue
        counts = {} if kind == UNKNOWN else {"matches" if kind == MATCH else kind: 1}
        if kind != MATCH and answer is not None and answer.startswith(INVALID):
            counts["invalid"] = 1
        if field.kind == "yes or no" and not field.is_list:
            _count_yes_or_no(counts, gold, answer)
        # Further answers for a record's own field are no further items.
        is_further = field is previous and field.key == field.name
        if field.classes is not None and not is_further:
            is_hedged = field.key == field.name and isinstance(prediction.get(field.key), list)
            _count_classes(counts, field, gold, INVALID if is_hedged else answer)
        previous = field
        yield Verdict("" if kind == UNKNOWN else kind, (field.name,), counts, None, None, None, gold, answer)
    for name, right in is_right.items():
        yield Verdict("", (name,), _RIGHT_FIELD if right else _FAULTY_FIELD)


def _judge_record(others: Sequence[str], is_right: bool) -> Iterator[Verdict]:
    """The verdicts on the record as a whole, and on the `others` that were predicted for fields that it lacks."""
    for answer in others:
        yield Verdict(INVENTED, (OTHER,), {INVENTED: 1}, predicted=answer)
    yield Verdict("", (), {"records": 1, "right_records": is_right and not others})


def _count_yes_or_no(counts: dict[str, int], gold: str | None, answer: str | None) -> None:
    if gold is not None:
        counts[f"gold_{gold}"] = 1
    if answer is not None and not answer.startswith(INVALID):
        counts[f"predicted_{answer}"] = 1
        counts[f"true_{answer}"] = answer == gold


def _count_classes(counts: dict[str, int], field: Field, gold: str | None, answer: str | None) -> None:
    assert field.classes is not None
    expected = _UNKNOWN_CLASS if gold is None else field.classes[fold(gold)]
    given = _UNKNOWN_CLASS if answer is None else field.classes.get(fold(answer))
    counts[f"gold_class:{expected}"] = 1
    if given is not None:
        counts[f"predicted_class:{given}"] = 1
    counts["disagreed"] = expected != given
