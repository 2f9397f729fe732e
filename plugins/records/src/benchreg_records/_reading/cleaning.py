"""From a record as it is written to its values. What does not fit is a fault in the gold, and wrong in an answer."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from benchreg import is_missing
from benchreg_records._form import Field, Fields, Values
from benchreg_records._limits import MAX_CHARACTERS, MAX_DEPTH, MAX_LIST
from benchreg_records._reading.raw import TOO_DEEP, Raw, Several
from benchreg_records._values.numbers import is_ambiguous
from benchreg_records._values.spelling import BLANK, Problem, Speller, Style, is_unknown
from benchreg_records._values.text import fold, tidy

_SHAPE = "give the field one shape in every record, and the same in the schema"
_NOT_ONE_VALUE = Problem("a list or an object stands where one value belongs", _SHAPE)
_NOT_AN_OBJECT = Problem("a plain value stands where an object belongs", _SHAPE)
_TWICE = Problem("two keys name the field, and their values differ", "remove one")
_TOO_MANY = Problem(f"a record has more than {MAX_LIST} items", "split the record, or skip the field")
_TOO_DEEP = Problem(f"objects and lists nest more than {MAX_DEPTH} deep", "flatten them, or skip the field")
_SEPARATORS = re.compile(r"[;|\n]")

#: What a method returns for a value that nobody abstracted. None is a value that is unknown.
SKIPPED = object()


class Cleaner:
    """Reads the records of one input. A subclass says what becomes of a blank, and of a value that does not fit.

    `unread` counts the keys that are no field.
    """

    def __init__(self, styles: Mapping[str, Style], default: Style, *, is_table: bool) -> None:
        self._styles = styles
        self._default = default
        self._is_table = is_table
        self._spellers: dict[Field, Speller] = {}
        self._known: dict[Fields, dict[str, Mapping[str, str]]] = {}
        self._items: Counter[Field] = Counter()
        self.unread: Counter[str] = Counter()
        #: The lists whose cells are not split at commas, as a value may have one.
        self.keeps_commas: set[str] = set()

    def blank(self, field: Field) -> Any:
        """The value of a blank cell."""
        raise NotImplementedError

    def misfit(self, field: Field, problem: Problem, written: Any) -> Any:
        """The value of what is not of its field's type."""
        raise NotImplementedError

    def clean(self, fields: Fields, record: Raw) -> Values:
        """The values of one record."""
        self._items.clear()
        return self._object(fields, record, "")

    def _object(self, fields: Fields, record: Raw, prefix: str) -> Values:
        values: Values = {}
        if not record.keys() <= fields.by_key.keys():
            record = self._under_own_keys(fields, record, prefix, values)
        known = self._known.get(fields) or self._known_in(fields)
        for key, written in record.items():
            if type(written) is str and written in known[key]:
                values[key] = known[key][written]
                continue
            if written is None:
                continue
            field = fields.by_key[key]
            value = self._list(field, written) if field.is_list else self._single(field, written)
            if value is not None:
                values[key] = None if value is SKIPPED else value
        return values

    def _known_in(self, fields: Fields) -> dict[str, Mapping[str, str]]:
        """For each field that takes one value, the spellings of those that it has had. Most values come many times."""
        known = self._known[fields] = {}
        for field in fields:
            known[field.key] = {} if field.is_list else self._speller(field).known
        return known

    def _speller(self, field: Field) -> Speller:
        if field not in self._spellers:
            self._spellers[field] = Speller(field, self._styles.get(field.name, self._default))
        return self._spellers[field]

    def _under_own_keys(self, fields: Fields, record: Raw, prefix: str, values: Values) -> Raw:
        """The record with its fields' own keys. A value in the place of a nested object goes into `values`."""
        own = {key: written for key, written in record.items() if key in fields.by_key}
        strays = []
        outranked = fields.outranked(record)
        for key, written in record.items():
            field = fields.find(key)
            if field is None:
                strays.append(key)
            elif key in outranked or (self._is_table and field.key in record and key != field.key):
                self.unread[prefix + key] += 1
            elif own.get(field.key) in (None, ""):
                own[field.key] = written
            elif written not in (None, "") and own[field.key] != written:
                values[field.key] = self._shaped(field, self.misfit(field, _TWICE, written))
        given = set(own)
        for key in strays:
            holder = _holder(fields, key)
            member = _first_member(fields, key)
            if holder is not None and holder[0].key not in given:
                own.setdefault(holder[0].key, {})[holder[1]] = record[key]
            elif member is None:
                self.unread[prefix + key] += 1
            elif member.key not in given and not _says_nothing(record[key], member):
                problem = _TOO_DEEP if record[key] is TOO_DEEP else _NOT_AN_OBJECT
                values[member.key] = self._shaped(member, self.misfit(member, problem, record[key]))
        return {key: written for key, written in own.items() if key not in values}

    def _shaped(self, field: Field, value: Any) -> Any:
        """A misfit in the shape of its field. In a list of objects it stands under the first of their fields."""
        if field.kind == "object":
            first = min((child for child in field.children if child.is_scored), key=lambda child: child.key)
            return [{first.key: self._shaped(first, value)}]
        return [value] if field.is_list else value

    def _value(self, field: Field, written: Any) -> Any:
        if not isinstance(written, str):
            if written is None:
                return None
            return self.misfit(field, _TOO_DEEP if written is TOO_DEEP else _NOT_ONE_VALUE, written)
        spelled = self._speller(field).spell(written)
        if not isinstance(spelled, Problem):
            return spelled
        return self.blank(field) if spelled is BLANK else self.misfit(field, spelled, written)

    def _single(self, field: Field, written: Any) -> Any:
        if type(written) is str:
            return self._value(field, written)
        if not written:
            return None
        if isinstance(written, list) and self.takes_several(field, written):
            values = self._list(field, written)
            return values[0] if isinstance(values, list) and len(values) == 1 else values
        return self._value(field, written)

    def takes_several(self, field: Field, written: list[Any]) -> bool:
        """Whether a list is several answers for a field that has one value, and not a value of the wrong type."""
        return isinstance(written, Several) or field.allows_several

    def _list(self, field: Field, written: Any) -> Any:
        if isinstance(written, str) and is_missing(written) and fold(tidy(written)) not in field.labels:
            return self._value(field, written)
        items = written if isinstance(written, list) else self._split(field, written)
        self._items[field] += len(items)
        if self._items[field] > MAX_LIST:
            return self._shaped(field, self.misfit(field, _TOO_MANY, f"{len(items):,} items"))
        values = []
        for item in items:
            if field.kind != "object":
                is_blank = isinstance(item, str) and not item.strip()
                value = None if is_blank else self._value(field, item)
            elif isinstance(item, dict):
                value = self._object(field.children, item, f"{field.name}.")
                value = value if any(value.values()) else None
            elif _says_nothing(item, field):
                value = None
            else:
                problem = _TOO_DEEP if item is TOO_DEEP else _NOT_AN_OBJECT
                value = self._shaped(field, self.misfit(field, problem, item))[0]
            if value is not None and value is not SKIPPED:
                values.append(value)
        return values or None

    def _split(self, field: Field, written: Any) -> list[Any]:
        """A table's cell may hold several values of a list."""
        if not isinstance(written, str) or not self._is_table or field.kind == "object":
            return [written]
        if len(written) > MAX_CHARACTERS or fold(tidy(written)) in field.labels:
            return [written]
        if _SEPARATORS.search(written):
            return _SEPARATORS.split(written)
        has_decimal_commas = "," in self._styles.get(field.name, self._default).decimal_marks
        is_one_number = field.kind == "number" and (has_decimal_commas or is_ambiguous(tidy(written)))
        if field.name in self.keeps_commas or field.kind == "date" or is_one_number:
            return [written]
        return written.split(",")


def _says_nothing(written: Any, field: Field) -> bool:
    if not isinstance(written, str):
        return not written
    return is_missing(written) or is_unknown(tidy(written[:MAX_CHARACTERS]), field.unknown)


def _holder(fields: Fields, key: str) -> tuple[Field, str] | None:
    """The field that a dotted key lies inside, and the rest of the key."""
    for dot in re.finditer(r"\.", key[:1000]):
        field = fields.find(key[: dot.start()])
        if field is not None:
            return field, key[dot.end() :]
    return None


def _first_member(fields: Fields, key: str) -> Field | None:
    """The first field of the nested object that a key names."""
    members = [field for field in fields if field.key.startswith(f"{key}.")]
    return min(members, key=lambda field: field.key, default=None)


def as_text(written: Any) -> str:
    """A value of any shape, for the listing of errors."""
    return written if isinstance(written, str) else json.dumps(written, ensure_ascii=False, default=lambda _: "...")
