"""A record of a JSON export: a note with entities and events, and labels in any of three places."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from benchreg_sdoh._case import SDOHBenchmarkError, check_span, check_text
from benchreg_sdoh._corpus.note import Attribute, Entity, EventReferences, Note, link_events
from benchreg_sdoh._corpus.offsets import quote_fits
from benchreg_sdoh._corpus.place import Place
from benchreg_sdoh._corpus.records import Record, record_id

_FORMS = {
    "entities": "give entities as a list of objects with id, label, start and end",
    "events": "give events as a list of objects with id, type, trigger and arguments",
    "arguments": "give arguments as a list of objects with role and target",
    "attributes": "give attributes as a list of objects with name, target and value",
}


def read_export(record: Record, place: Place) -> Note | None:
    """The note in a record, or None if it has no usable text."""
    text: Any = record.get("text")
    language = record.get("language")
    if text is None:
        mend = "give it id, text, entities and events, or move JSON that is not notes out of the folder"
        place.invalid("a JSON record has no text", mend)
        return None
    try:
        check_text(text)
    except SDOHBenchmarkError as error:
        place.refuse(error)
        return None
    place = place.about(text)
    if language is not None and type(language) is not str:
        place.invalid("a record's language is not a string", 'write it as "en", or leave it out')
        language = None
    if record.get("id") is None:
        place.invalid("a record has no id", "give each record an id")
    faults_before = len(place.source.faults)
    # Entities and events are separate lists, so each may be numbered from 1.
    entity_ids: set[str] = set()
    event_ids: set[str] = set()

    def is_new(name: str, defined: set[str]) -> bool:
        if name in defined:
            place.invalid("an ID is defined twice", "give each entity and event an ID of its own", name=name)
            return False
        defined.add(name)
        return True

    entities = {}
    for item, (name, label) in _items(record, "entities", ("id", "label"), place):
        if is_new(name, entity_ids) and (entity := _entity(item, name, label, text, place)):
            entities[name] = entity
    events: list[EventReferences] = []
    for item, (name, kind, trigger) in _items(record, "events", ("id", "type", "trigger"), place):
        arguments = _items(item, "arguments", ("role", "target"), place, optional=True)
        references = [(role, target) for _, (role, target) in arguments]
        if is_new(name, event_ids):
            events.append((name, kind, trigger, references, None))
    attributes: list[Attribute] = [
        (name, target, _label(item.get("value")), None)
        for item, (name, target) in _items(record, "attributes", ("name", "target"), place, optional=True)
    ]
    stale = {e.id for e in entities.values() if e.quote is not None and not quote_fits(text, (e.start, e.end), e.quote)}
    linked = link_events(entities, events, attributes, entity_ids | event_ids, entity_ids - entities.keys(), place)
    is_whole = len(place.source.faults) == faults_before
    return Note(record_id(record.get("id"), place), text, text, entities, linked, stale, place, is_whole, language)


def _items(
    owner: Record, key: str, names: tuple[str, ...], place: Place, *, optional: bool = False
) -> Iterator[tuple[Record, list[str]]]:
    """Each object in the list at `key`, with the values of the `names` that it must have."""
    items = owner.get(key)
    if items is None and optional:
        return
    if type(items) is not list:
        place.invalid(f"the {key} are missing or are not a list", _FORMS[key])
        return
    for index, item in enumerate(items):
        if type(item) is dict and all(type(item.get(name)) in (str, int) and item[name] != "" for name in names):
            yield item, [str(item[name]) for name in names]
        else:
            place.invalid(f"one of the {key} is malformed", _FORMS[key], detail=f"{key}[{index}]")


def _entity(item: Record, name: str, label: str, text: str, place: Place) -> Entity | None:
    start: Any = item.get("start")
    end: Any = item.get("end")
    try:
        check_span(start, end, len(text))
    except SDOHBenchmarkError as error:
        place.refuse(error, name)
        return None
    subtype, given, quote = item.get("subtype"), item.get("attributes") or {}, item.get("text")
    if type(given) is not dict or not (subtype is None or type(subtype) is str):
        mend = "give subtype as a string, and attributes as an object of names and values"
        place.invalid("an entity's subtype or attributes are malformed", mend, name=name)
        return None
    pairs = [(f"{label}Val", subtype or None), *((key, _label(value)) for key, value in given.items())]
    attributes = [(key, value) for key, value in pairs if value is not None]
    return Entity(name, label, start, end, [(start, end)], quote if type(quote) is str else None, None, attributes)


def _label(value: object) -> str | None:
    """Only a string is a label. Any other value is an extra attribute, like a binary one in BRAT."""
    return value if type(value) is str and value else None
