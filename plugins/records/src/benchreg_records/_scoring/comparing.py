"""Two records, value by value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from benchreg_records._form import Field, Fields, Values
from benchreg_records._scoring.assignment import best_pairs
from benchreg_records._values.equality import are_equal, is_exact
from benchreg_records._values.text import fold, folded_values, sort_key

MATCH, WRONG, MISSED, INVENTED = "match", "wrong", "missed", "invented"
#: Neither side has a value: for a field that takes one, and for a list or a field of its objects.
UNKNOWN, EMPTY = "unknown", "empty"
ERRORS = (WRONG, MISSED, INVENTED)

#: A field, how it came out, the gold's value and the answer.
Outcome: TypeAlias = tuple[Field, str, str | None, str | None]
_Weights: TypeAlias = list[list[int]]

#: More than the matches that one field can have in one list of objects.
_BASE = 2**20


def compare(fields: Iterable[Field], gold: Values, answer: Values) -> Iterator[Outcome]:
    """An outcome for each value of either side, and at least one for each field. What a side skipped is left out."""
    for field in fields:
        expected = gold.get(field.key, ())
        given = answer.get(field.key, ())
        if expected is None or given is None or not field.is_scored:
            continue
        if field.is_list:
            yield from _compare_lists(field, expected, given)
        elif isinstance(given, str) or not given:
            yield _compare_values(field, expected or None, given or None)
        else:
            yield from _compare_with_several(field, expected or None, given)


def _compare_values(field: Field, expected: str | None, given: str | None) -> Outcome:
    if expected is None:
        return field, UNKNOWN if given is None else INVENTED, None, given
    if given is None:
        return field, MISSED, expected, None
    return field, MATCH if are_equal(field, expected, given) else WRONG, expected, given


def _compare_with_several(field: Field, expected: str | None, given: Sequence[str]) -> Iterator[Outcome]:
    """One of the answers stands against the gold, and the others are invented."""
    answers = sorted(given, key=fold)
    if expected is not None:
        answers.sort(key=lambda answer: not are_equal(field, expected, answer))
    yield _compare_values(field, expected, answers[0])
    for answer in answers[1:]:
        yield field, INVENTED, None, answer


def _compare_lists(field: Field, expected: Sequence[Any], given: Sequence[Any]) -> Iterator[Outcome]:
    if not expected and not given:
        for leaf in field.children.leaves() or [field]:
            yield leaf, EMPTY, None, None
    elif field.kind == "object":
        for one, other in pair_objects(field.children, expected, given):
            yield from compare(field.children, one or {}, other or {})
    else:
        for one, other in _with_unpaired(expected, given, _equal_values(field, expected, given)):
            yield _compare_values(field, one, other)


def _equal_values(field: Field, expected: Sequence[str], given: Sequence[str]) -> list[tuple[int, int]]:
    if not is_exact(field):
        return best_pairs([[int(are_equal(field, one, other)) for other in given] for one in expected])
    places = defaultdict(list)
    for place, value in enumerate(given):
        places[fold(value)].append(place)
    pairs = []
    for place, value in enumerate(expected):
        if places[fold(value)]:
            pairs.append((place, places[fold(value)].pop()))
    return pairs


def _with_unpaired(
    expected: Sequence[Any], given: Sequence[Any], pairs: Sequence[tuple[int, int]]
) -> Iterator[tuple[Any, Any]]:
    partners = dict(pairs)
    for place, item in enumerate(expected):
        yield item, given[partners[place]] if place in partners else None
    taken = set(partners.values())
    for place, item in enumerate(given):
        if place not in taken:
            yield None, item


def pair_objects(
    fields: Fields, expected: Sequence[Values], given: Sequence[Values]
) -> Iterator[tuple[Values | None, Values | None]]:
    """Objects one to one, so that the most values match. One that shares no value with any other stands alone.

    A tie goes to the pairing with more matches in the field whose name comes first, so no order of items matters.
    """
    expected = sorted(expected, key=_content)
    given = sorted(given, key=_content)
    names = sorted((leaf.name for leaf in fields.leaves()), reverse=True)
    whole = _BASE ** len(names)
    worth = {name: whole + _BASE**rank for rank, name in enumerate(names)}
    weights = [[0] * len(given) for _ in expected]
    for field in fields:
        if field.is_list or any(isinstance(each.get(field.key), list) for each in given):
            _add_list_matches(weights, field, expected, given, worth)
        else:
            # A key that is not scored still pairs its objects.
            _add_matches(weights, field, expected, given, worth.get(field.name, whole))
    for field in fields:
        if field.is_key:
            _forbid_other_keys(weights, field, expected, given)
    return _with_unpaired(expected, given, best_pairs(weights))


def _content(values: Values) -> str:
    return sort_key(folded_values(values))


def _places_by_value(field: Field, objects: Sequence[Values]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, values in enumerate(objects):
        value = values.get(field.key)
        if isinstance(value, str):
            places[fold(value) if is_exact(field) else value].append(place)
    return places


def _equal_places(field: Field, expected: Sequence[Values], given: Sequence[Values]) -> Iterator[tuple[int, list[int]]]:
    """The place of each gold object that has a value in this field, with those of the answers that equal it."""
    answers = _places_by_value(field, given)
    for value, rows in _places_by_value(field, expected).items():
        if is_exact(field):
            columns = answers.get(value, [])
        else:
            columns = []
            for answer, places in answers.items():
                if are_equal(field, value, answer):
                    columns += places
        for row in rows:
            yield row, columns


def _add_matches(
    weights: _Weights, field: Field, expected: Sequence[Values], given: Sequence[Values], worth: int
) -> None:
    for row, columns in _equal_places(field, expected, given):
        own = weights[row]
        for column in columns:
            own[column] += worth


def _add_list_matches(
    weights: _Weights, field: Field, expected: Sequence[Values], given: Sequence[Values], worth: dict[str, int]
) -> None:
    filled = [(column, other) for column, other in enumerate(given) if other.get(field.key)]
    for row, one in enumerate(expected):
        if not one.get(field.key):
            continue
        for column, other in filled:
            for leaf, kind, _, _ in compare([field], one, other):
                if kind == MATCH:
                    weights[row][column] += worth[leaf.name]


def _forbid_other_keys(weights: _Weights, field: Field, expected: Sequence[Values], given: Sequence[Values]) -> None:
    """An unknown key agrees with an unknown one, and a key that was not abstracted with any."""
    equal = dict(_equal_places(field, expected, given))
    unknown = [column for column, other in enumerate(given) if field.key not in other]
    skipped = [column for column, other in enumerate(given) if other.get(field.key, "") is None]
    for row, one in enumerate(expected):
        if one.get(field.key, "") is None:
            continue
        allowed = {*equal.get(row, unknown), *skipped}
        weights[row] = [weight if column in allowed else 0 for column, weight in enumerate(weights[row])]
