"""The spans of one document, and what each end of its relations stands for."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from attrs import evolve

from benchreg_text._concept_ids import concept_id
from benchreg_text._corpus.annotations import Span
from benchreg_text._corpus.fields import Fields, as_offset, plain, spelling
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import END, QUOTE, START, TEXT
from benchreg_text._relations.rows import Entities, Entity
from benchreg_text._spans.rows import LABEL

_SPAN_ID = ("id", "span_id", "entity_id", "ent_id", "mention_id")
_FORMS = "give it as start and end, a quote, a concept, or the id of one of the record's spans"
_PLAIN_KEYS = frozenset(("id", "label", "start", "end"))

# IDs such as T1, and labels, come again in every document.
_remembered_spelling = lru_cache(maxsize=4096)(spelling)


class Words(NamedTuple):
    """An end with no offsets. It has a `quote`, a `concept` or both. One that `is_bare` may be either."""

    quote: str = ""
    concept: str = ""
    is_bare: bool = False


class SpanTable:
    """Numbers the spans that a document lists, and then those that stand only in its relations."""

    def __init__(self, items: Sequence[Any], given: Entities | None) -> None:
        self.items: list[Any] = []
        self.places: dict[int, Place] = {}
        self.names: dict[str, int] = {}
        self.has_given = False
        self._given = given
        self._numbers: dict[object, int] = {}
        self._twins: set[str] = set()
        for item in items:
            number = self._add(item, id(item))
            name = _spelling(item.get("id") if _is_plain(item) else Fields(item).get(*_SPAN_ID))
            if name and self.names.setdefault(name, number) != number:
                self._twins.add(name)
        self.indexes: dict[int, int] = {}
        self._is_by_place = not self.names
        if self._is_by_place:
            self.names = {str(number): number for number in range(len(items))}

    def end(self, given: Any, place: Place) -> int | Words | None:
        """What one end of a relation stands for, or None after a fault."""
        if id(given) in self._numbers:
            return self._numbers[id(given)]
        given = plain(given) if not hasattr(given, "start_char") else given
        if type(given) in (str, int, float):
            return self._named(given, place)
        if type(given) in (list, tuple) and len(given) in (2, 3):
            return self._inline(_as_mapping(given), place)
        if _is_plain(given) and type(given.get("start")) in (int, str):
            return self._inline(given, place)
        fields = Fields(given)
        if fields.get(*START, *END, "span", "unfound") is not None:
            return self._inline(given, place)
        name = spelling(fields.get(*_SPAN_ID))
        quote = fields.get(*QUOTE, *TEXT)
        concept = concept_id(fields.get("concept", "concept_id", "cui"))
        if name and (self._knows(name) or not (quote or concept)):
            return self._referred(name, place)
        if quote or concept:
            return Words(spelling(quote) if type(quote) is not str else quote, concept or concept_id(name))
        place.invalid("a relation lacks its head or its tail", _FORMS)
        return None

    def plain_entities(self, text: str | None) -> dict[int, Entity] | None:
        """The spans by their numbers, if each is just sound offsets, as most are. Tests hold it to the full checks."""
        length = math.inf if text is None else len(text)
        entities = {}
        for number, item in enumerate(self.items):
            if not _is_plain(item):
                return None
            start, end, label = as_offset(item.get("start")), as_offset(item.get("end")), item.get("label", "")
            if type(start) is not int or type(end) is not int or type(label) is not str:
                return None
            if not 0 <= start < end <= length:
                return None
            entities[number] = Entity(start, end, _spelling(label))
        return entities

    def _named(self, given: str | float, place: Place) -> int | Words | None:
        name = _spelling(given)
        if not name:
            place.invalid("a relation lacks its head or its tail", _FORMS)
            return None
        if self._knows(name) or (type(given) is not str and (self.names or self._given)):
            return self._referred(name, place)
        return Words(given if isinstance(given, str) else "", concept_id(name), is_bare=True)

    def _knows(self, name: str) -> bool:
        return name in self.names or (self._given is not None and name in self._given.by_name)

    def _referred(self, name: str, place: Place) -> int | None:
        if name in self._twins:
            place.invalid("a relation refers to an ID that two spans have", "give each span its own", name=name)
        elif name in self.names:
            if self._is_by_place:
                self.indexes[self.names[name]] = self.names[name]
            return self.names[name]
        elif self._given and name in self._given.by_name:
            self.has_given = True
            number = self._inline(self._given.by_name[name]._asdict(), place)
            if name.isdecimal() and "0" in self._given.by_name:
                self.indexes[number] = int(name)
            return number
        else:
            mend = "spans with no id are numbered from 0; a system that links the gold's needs --set given_spans=true"
            place.invalid("a relation refers to a span that is not defined", mend, name=name)
        return None

    def _inline(self, item: Any, place: Place) -> int:
        key = repr(item) if type(item) is dict else id(item)
        if key not in self._numbers:
            self.places[self._add(item, key)] = place
        return self._numbers[key]

    def _add(self, item: Any, key: object) -> int:
        """Each span is an object of its own, by which it is known again once it is aligned."""
        if type(item) in (list, tuple):
            item = _as_mapping(item)
        elif type(item) is dict or isinstance(item, Mapping):
            item = dict(item)
        elif type(item) is Span and item.label is None:
            item = evolve(item, label="")
        elif Fields(item).get(*LABEL) is None:
            item = {key: Fields(item).get(key) for key in (*START, *END, *QUOTE, "text")}
        self._numbers[key] = len(self.items)
        self.items.append(item)
        return self._numbers[key]


def _as_mapping(parts: Sequence[Any]) -> dict[str, Any]:
    is_label_first = len(parts) == 3 and isinstance(parts[0], str) and not isinstance(parts[2], str)
    return dict(zip(("label", "start", "end") if is_label_first else ("start", "end", "label"), parts, strict=False))


def _is_plain(item: Any) -> bool:
    return type(item) is dict and item.keys() <= _PLAIN_KEYS


def _spelling(value: Any) -> str:
    return _remembered_spelling(value) if type(value) is str else spelling(value)
