"""What a file holds under each key, and the types and the ways of writing that follow from it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse, islice
from typing import Any

from attrs import Factory, define

from benchreg import is_missing
from benchreg_records._form import NO, YES, Field, Fields, split_brackets
from benchreg_records._limits import MAX_CHARACTERS
from benchreg_records._reading.raw import Raw
from benchreg_records._values.dates import day_of_serial, looks_like_date, orders_in
from benchreg_records._values.numbers import decimal_marks_in, is_code, read_number, split_unit
from benchreg_records._values.spelling import is_unknown
from benchreg_records._values.text import YES_OR_NO, fold, tidy

#: Words are a category if there are no more of them than this, and none is longer.
MOST_CLASSES = 50
_LONGEST_CLASS = 60
#: Beside a code such as V45.1, 250.0 and 250.00 are two codes.
_LETTERED_CODE = re.compile(r"[A-Za-z]\d")
_UNIT = re.compile(r"°?[^\W\d]+(?:/[^\W\d]+\d?)*")
_CODES = re.compile(r"\d\d?(?:, ?\d\d?)*", re.ASCII)
_LARGEST_CODE = 20
_HALF = 5
_BATCH = 500


@define(eq=False, repr=False)
class Seen:
    """The distinct values under one key, and the keys of the objects in its lists."""

    values: set[str] = Factory(set)
    is_list: bool = False
    children: dict[str, Seen] = Factory(dict)
    _answers: dict[frozenset[str], set[str]] = Factory(dict)

    def answers(self, unknown: frozenset[str]) -> set[str]:
        """Its tidy values that say something. Ask only when the survey is over."""
        if unknown not in self._answers:
            tidied = {tidy(value) for value in self.values if len(value) <= MAX_CHARACTERS}
            filled = filterfalse(is_missing, tidied)
            self._answers[unknown] = {value for value in filled if not is_unknown(value, unknown)}
        return self._answers[unknown]


def survey(records: Iterable[Raw], found: dict[str, Seen]) -> dict[str, Seen]:
    """Add what some records hold to `found`, and return it."""
    remaining = iter(records)
    while batch := list(islice(remaining, _BATCH)):
        rows_by_keys = defaultdict(list)
        for record in batch:
            rows_by_keys[tuple(record)].append(record.values())
        for keys, rows in rows_by_keys.items():
            for key, column in zip(keys, zip(*rows, strict=True), strict=True):
                if key not in found:
                    found[key] = Seen()
                _survey_column(column, found[key])
    return found


def _survey_column(column: Sequence[Any], seen: Seen) -> None:
    if set(map(type, column)) == {str}:
        seen.values.update(column)
        return
    objects = []
    for value in column:
        seen.is_list = seen.is_list or isinstance(value, list | dict)
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str):
                seen.values.add(item)
            elif isinstance(item, dict):
                objects.append(item)
    survey(objects, seen.children)


def split_lists(seen: Seen, unknown: frozenset[str]) -> Seen:
    """A table's column as a list, if its cells are codes such as 1,2,3 or have values between semicolons or bars.

    Those must be short, and be single words or recur in other cells.
    """
    if not any(";" in cell or "|" in cell or "," in cell for cell in seen.values):
        return seen
    answers = seen.answers(unknown)
    if all(map(_CODES.fullmatch, answers)) and None in map(read_number, answers):
        return Seen({code for cell in answers for code in re.split(", ?", cell)}, True, seen.children)
    if not any(";" in cell or "|" in cell for cell in seen.values):
        return seen
    cells = [set(map(tidy, re.split("[;|]", cell))) - {""} for cell in seen.values]
    parts = [part for cell in cells for part in cell]
    is_shared = len(set(map(fold, parts))) < len(parts)
    of_several = [part for cell in cells if len(cell) > 1 for part in cell]
    are_words = bool(of_several) and not any(" " in part for part in of_several)
    if not seen.is_list and not ((is_shared or are_words) and max(map(len, parts)) <= _LONGEST_CLASS):
        return seen
    return Seen(set(parts), True, seen.children)


def may_be_codes(answers: Collection[str]) -> bool:
    """Whether numbers such as 1,2 and 3 could be lists of small codes: each rises, to about the greatest other code."""
    if not all(map(_CODES.fullmatch, answers)):
        return False
    lists = [list(map(int, answer.split(","))) for answer in answers]
    if {codes[-1] for codes in lists if len(codes) > 1} == {_HALF} and [_HALF] not in lists:
        return False
    greatest = max((codes[0] for codes in lists), default=0) + 1
    return greatest <= _LARGEST_CODE and all(codes == sorted(set(codes)) and codes[-1] <= greatest for codes in lists)


def infer_fields(found: Mapping[str, Seen], unknown: frozenset[str], prefix: str = "") -> Fields:
    """The fields of a gold that has no schema, in the order of their names."""
    fields = Fields()
    for key in sorted(found, key=lambda key: (key.casefold(), key)):
        seen = found[key]
        field = Field(prefix + key, key, "text", seen.is_list)
        answers = seen.answers(unknown)
        if seen.children:
            field.kind = "object"
            field.children = infer_fields(seen.children, unknown, f"{field.name}.")
        elif answers:
            _infer_type(field, answers)
        elif any(other.startswith(f"{key}.") for other in found):
            # It is a null in place of a nested object.
            continue
        fields.by_key[key] = field
    return fields


def _infer_type(field: Field, answers: Collection[str]) -> None:
    folded = set(map(fold, answers))
    # A column of F alone is more likely a sex.
    if folded.issubset(YES_OR_NO) and folded not in ({"f"}, {"t"}):
        field.kind = "yes or no"
        return
    numbers = [answer for answer in answers if read_number(answer) is not None]
    words = set(answers).difference(numbers)
    if not words and all(len(number) == 8 and looks_like_date(number) for number in numbers):
        field.kind = "date"
    elif any(map(is_code, numbers)):
        field.kind = "category"
    elif _has_dates(words):
        field.kind = "date"
        field.allows_words = not all(looks_like_date(each) or day_of_serial(each) for each in answers)
    elif _shared_unit(words):
        field.kind = "number"
        field.unit = _shared_unit(words)
        field.converts_units = False
    elif numbers and not any(map(_LETTERED_CODE.match, words)):
        field.kind = "number"
        field.allows_words = bool(words)
        field.may_be_days = all(map(day_of_serial, numbers))
        name, unit = split_brackets(field.key)
        if (unit == "%" or _UNIT.fullmatch(unit)) and not _abbreviates(unit, name):
            field.unit = unit
            field.converts_units = False
    elif len(folded) <= MOST_CLASSES and max(map(len, answers)) <= _LONGEST_CLASS:
        field.kind = "category"
    if field.kind == "category" or field.allows_words:
        field.labels = _other_spellings(folded, is_category=field.kind == "category")


def _abbreviates(letters: str, name: str) -> bool:
    """Whether these are capital initials of the name's words, as in "Body mass index (BMI)", and so are no unit."""
    initials = [word[0].upper() for word in re.findall(r"\w+", name)]
    # Words such as "of" may be passed over.
    return len(letters) > 1 and [initial for initial in initials if initial in letters] == list(letters)


def _shared_unit(words: Collection[str]) -> str:
    """The unit that follows a number in all of these, or "". The letter of a class such as 3a is none."""
    units = {split_unit(word)[1] for word in words}
    if len(set(map(fold, units))) != 1 or any(read_number(split_unit(word)[0]) is None for word in words):
        return ""
    unit = min(units)
    stands_apart = any(word.endswith(f" {unit}") for word in words)
    return unit if unit == "%" or (stands_apart and _UNIT.fullmatch(unit)) else ""


def _has_dates(words: Collection[str]) -> bool:
    with_digits = [word for word in words if any(map(str.isdecimal, word))]
    dates = sum(map(looks_like_date, with_digits))
    return dates > 0 and 2 * dates >= len(with_digits)


def _other_spellings(folded: Collection[str], *, is_category: bool) -> dict[str, str]:
    """Beside a third answer such as "unclear", true is still yes. A data frame may write the class 1 as 1.0."""
    spellings = {}
    if any(word in folded for word in (YES, NO, "true", "false")):
        spellings = {word: YES_OR_NO[word] for word in (YES, NO, "true", "false")}
    if is_category:
        spellings |= {word: word for word in folded if word.isdecimal() and f"{word}.0" not in folded}
    return spellings


def seen_by_field(fields: Fields, found: Mapping[str, Seen]) -> Iterator[tuple[Field, Seen]]:
    """Each field that a file has and whose reading depends on the file, with what it holds there."""
    for key, seen in found.items():
        field = fields.find(key)
        if field is None:
            continue
        if field.kind == "object":
            yield from seen_by_field(field.children, seen.children)
        elif field.kind in ("number", "date") or field.codes:
            yield field, seen


def answers_by_field(fields: Fields, found: Mapping[str, Seen]) -> Iterator[tuple[Field, set[str]]]:
    """The fields of `seen_by_field`, each with its tidy values that say something."""
    for field, seen in seen_by_field(fields, found):
        yield field, seen.answers(field.unknown)


def proofs(field: Field, answers: Collection[str], *, is_gold: bool) -> Counter[str]:
    """How many of a field's values prove each decimal mark, or each order of day and month."""
    if field.kind == "date":
        return orders_in(answers)
    if field.kind != "number" or field.is_list:
        return Counter()
    # Among "1,2" and "1,2,3" a comma is no decimal mark. In an answer, the second is merely wrong.
    if is_gold and any(map(_is_run_of_numbers, answers)):
        return Counter()
    return decimal_marks_in(answers)


def _is_run_of_numbers(answer: str) -> bool:
    if not answer[0].isdecimal() or read_number(answer) is not None:
        return False
    digits = split_unit(answer)[0]
    return re.fullmatch(r"[\d, ]+", digits) is not None and read_number(digits) is None
