"""A record of a JSON export: a note with entities and events, and labels in any of three places."""

from __future__ import annotations

from collections.abc import Iterator

from benchreg import whole_number
from benchreg_text._checks import span_problem
from benchreg_text._corpus.fields import Fields
from benchreg_text._corpus.note import Attribute, Entity, EventReferences, Note, assemble
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import Record

_FORMS = {
    "entities": "give entities as a list of objects with id, label, start and end",
    "events": "give events as a list of objects with id, type, trigger and arguments",
    "arguments": "give arguments as a list of objects with role and target",
    "attributes": "give attributes as a list of objects with name, target and value",
}


def read_export(record: Record, text: str, place: Place, as_written: bool) -> Note:
    """The note in a record."""
    if Fields(record).get("id") is None:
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
        if is_new(name, entity_ids) and (entity := _entity(item, name, label, place)):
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
        if item.get("value") is not False
    ]
    defined, faulty = entity_ids | event_ids, entity_ids - entities.keys()
    is_whole = len(place.source.faults) == faults_before
    return assemble(text, entities, events, attributes, defined, faulty, place, as_written, is_whole)


def _items(
    owner: Record | Fields, key: str, names: tuple[str, ...], place: Place, *, optional: bool = False
) -> Iterator[tuple[Fields, list[str]]]:
    """Each object in the list at `key`, with the values of the `names` that it must have."""
    items = owner.get(key)
    if items is None and optional:
        return
    if type(items) is not list:
        place.invalid(f"the {key} are missing or are not a list", _FORMS[key])
        return
    for index, item in enumerate(items):
        fields = Fields(item if type(item) is dict else {})
        values = [value if type(value) is str else whole_number(value) for value in map(fields.get, names)]
        if None not in values and "" not in values:
            yield fields, [str(value) for value in values]
        else:
            place.invalid(f"one of the {key} is malformed", _FORMS[key], detail=f"{key}[{index}]")


def _entity(item: Fields, name: str, label: str, place: Place) -> Entity | None:
    start, end = item.offset("start"), item.offset("end")
    if problem := span_problem(start, end):
        place.invalid(*problem, name=name)
        return None
    subtype, given, quote = item.get("subtype"), item.get("attributes") or {}, item.get("text", "quote")
    if type(given) is not dict or not (subtype is None or type(subtype) is str):
        mend = "give subtype as a string, and attributes as an object of names and values"
        place.invalid("an entity's subtype or attributes are malformed", mend, name=name)
        return None
    pairs = [(f"{label}Val", subtype), *given.items()]
    attributes = [(key, _label(value)) for key, value in pairs if value is True or _label(value)]
    return Entity(name, label, start, end, [(start, end)], quote if type(quote) is str else None, None, attributes)


def _label(value: object) -> str | None:
    """Only a string is a label. Any other value is an extra attribute, like a binary one in BRAT."""
    return value if type(value) is str and value else None
