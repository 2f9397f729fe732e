"""From a value as it is written to its one spelling. The gold and the predictions are read by the same rules."""

from __future__ import annotations

import re
from typing import NamedTuple
from weakref import WeakKeyDictionary

from attrs import frozen

from benchreg import INVALID_DATE, is_missing
from benchreg_records._form import Field
from benchreg_records._limits import MAX_CHARACTERS
from benchreg_records._values.dates import day_of_serial, looks_like_date, read_day, serial_of_day
from benchreg_records._values.numbers import is_ambiguous, read_number, split_unit
from benchreg_records._values.text import YES_OR_NO, fold, tidy
from benchreg_records._values.units import convert

_MOST_REMEMBERED = 100_000
_LONGEST_REMEMBERED = 200
_POINT_ZERO = re.compile(r"(?<=\d)[.,]0{1,2}$")
_LABELLED_CODE = re.compile(r".+\(([\w.-]+)\)")
_OR_UNKNOWN = "correct it or, if it means that the note does not say, list it in --set unknown=VALUE"


class Problem(NamedTuple):
    """Why a value is not one of its field's."""

    cause: str
    mend: str


#: A cell that is empty or NA. Whether that is unknown depends on the file and on the option `blank`.
BLANK = Problem("a cell is blank or NA", "")
TOO_LONG = Problem(
    f"a value is longer than {MAX_CHARACTERS:,} characters",
    "if it is the note, add --set columns=text:HEADING; else list the field in --set skip_fields=NAME",
)
_NOT_YES_OR_NO = Problem("a value is neither yes nor no", _OR_UNKNOWN)
_NOT_A_CHOICE = Problem("a value is none of the schema's choices", _OR_UNKNOWN)
_NOT_A_NUMBER = Problem("a value is not a number, or is not in a unit that the schema allows", _OR_UNKNOWN)
_NOT_A_DATE = Problem("a value is not a date", _OR_UNKNOWN)
_TWO_MARKS = Problem(
    "a number could have a decimal mark or a thousands separator, as the file has decimal points and decimal commas",
    "write every number with one decimal mark",
)


@frozen
class Style:
    """How one file writes one field. `decimal_marks` is as `read_number` takes it, or empty if it cannot be known."""

    decimal_marks: str = "."
    date_order: str | None = None
    #: Whether a value that is one choice's code and another's label is the code.
    prefers_codes: bool = False


# The gold, the predictions and each answer of an extractor share what has been spelled. It lasts as long as the form.
_spellings: WeakKeyDictionary[Field, dict[Style, dict[str, str]]] = WeakKeyDictionary()


class Speller:
    """Spells the values of one field in one style, each distinct one once. `known` has those that it has spelled."""

    def __init__(self, field: Field, style: Style) -> None:
        self._field = field
        self._style = style
        self.known = _spellings.setdefault(field, {}).setdefault(style, {})
        self._others: dict[str, Problem | None] = {}

    def spell(self, written: str) -> str | Problem | None:
        """The value's one spelling, None if it is unknown, or its problem."""
        if written in self.known:
            return self.known[written]
        if written in self._others:
            return self._others[written]
        if len(written) > MAX_CHARACTERS:
            return TOO_LONG
        spelled = self._spell(tidy(written))
        if len(written) <= _LONGEST_REMEMBERED and len(self.known) + len(self._others) < _MOST_REMEMBERED:
            if isinstance(spelled, str):
                self.known[written] = spelled
            else:
                self._others[written] = spelled
        return spelled

    def _spell(self, text: str) -> str | Problem | None:
        field = self._field
        if is_unknown(text, field.unknown):
            return None
        choice = self._choice(text)
        if choice is not None:
            return choice
        if is_missing(text):
            return BLANK
        if field.kind == "yes or no":
            return YES_OR_NO.get(fold(_POINT_ZERO.sub("", text)), _NOT_YES_OR_NO)
        if field.kind == "number":
            return self._number(text)
        if field.kind == "date":
            return self._date(text)
        return _NOT_A_CHOICE if field.choices else text

    def _choice(self, text: str) -> str | None:
        field = self._field
        if not field.labels:
            return None
        order = (field.codes, field.labels) if self._style.prefers_codes else (field.labels, field.codes)
        # A column of codes with a blank in it comes out of a data frame as decimals.
        for spelling in (fold(text), _POINT_ZERO.sub("", text)):
            for values in order:
                if spelling in values:
                    return values[spelling]
        return None

    def _number(self, text: str) -> str | Problem:
        field = self._field
        digits, unit = split_unit(text) if field.unit else (text, "")
        if not self._style.decimal_marks and is_ambiguous(digits):
            return _TWO_MARKS
        number = read_number(digits, self._style.decimal_marks)
        if number is not None and unit and fold(unit) != fold(field.unit):
            number = convert(number, unit, field.unit) if field.converts_units else None
        if number is not None:
            return number
        day = read_day(text, self._style.date_order) if field.may_be_days else None
        if isinstance(day, str):
            return serial_of_day(day)
        return text if field.allows_words else _NOT_A_NUMBER

    def _date(self, text: str) -> str | Problem:
        day = day_of_serial(text) or read_day(text, self._style.date_order)
        if isinstance(day, str):
            return day
        if day is not INVALID_DATE and looks_like_date(text):
            return Problem(day.cause, day.mend)
        return text if self._field.allows_words else _NOT_A_DATE


def is_unknown(text: str, unknown: frozenset[str]) -> bool:
    """Whether tidy text is one of the folded values `unknown`. A labelled REDCap export writes "Not asked (NASK)"."""
    if not unknown:
        return False
    if fold(text) in unknown or _POINT_ZERO.sub("", text) in unknown:
        return True
    labelled = _LABELLED_CODE.fullmatch(text)
    return labelled is not None and f"({fold(labelled[1])})" in unknown
