"""An annotated note in any event schema, as BRAT and JSON exports both give it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

from attrs import Factory, frozen

from benchreg_sdoh._corpus.place import Place
from benchreg_sdoh._matching import Span


@frozen(repr=False)
class Entity:
    """A typed span, from the first start of its fragments to their last end.

    `quote` is the text that the file gives for it, if any. `attributes` are the (name, value) pairs that have a value.
    """

    id: str
    type: str
    start: int
    end: int
    fragments: Sequence[Span]
    quote: str | None
    line: int | None
    attributes: list[tuple[str, str]] = Factory(list)


@frozen(repr=False)
class Event:
    """A trigger and its (role, entity) arguments, in the order of the file. Roles have lost their numbers."""

    id: str
    type: str
    trigger: Entity
    arguments: Sequence[tuple[str, Entity]]
    line: int | None


@frozen(repr=False)
class Note:
    """A text with its annotations. `stale` has the IDs of the entities whose quote is not at their offsets.

    `counted_text` is the text as the offsets count it. It differs from `text` only when offsets are kept as written.
    `is_whole` is false when `validate` has left a faulty part out, so that what is missing is no news.
    """

    id: str | None
    text: str
    counted_text: str
    entities: dict[str, Entity]
    events: Sequence[Event]
    stale: Collection[str]
    place: Place
    is_whole: bool
    language: str | None = None


#: An event before its references are followed: ID, type, trigger ID, (role, target ID) pairs and line.
EventReferences: TypeAlias = tuple[str, str, str, Sequence[tuple[str, str]], int | None]
#: An attribute: name, target ID, value (None for a binary one) and line.
Attribute: TypeAlias = tuple[str, str, str | None, int | None]


def link_events(
    entities: dict[str, Entity],
    events: Sequence[EventReferences],
    attributes: Iterable[Attribute],
    defined: Collection[str],
    faulty: Collection[str],
    place: Place,
) -> list[Event]:
    """Follow every reference, and attach the attributes. An event that is an argument stands for its trigger.

    `defined` has every ID in the note, and `faulty` those that have been reported already.
    """

    def is_defined(target: str, line: int | None, owner: str) -> bool:
        if target not in defined:
            place.invalid(
                f"{owner} refers to an ID that is not defined", "define it, or remove the reference", line, target
            )
        return target in defined

    for name, target, value, line in attributes:
        if is_defined(target, line, "an attribute") and value is not None and target in entities:
            entities[target].attributes.append((name, value))
    triggers = {event_id: trigger for event_id, _, trigger, _, _ in events}
    linked = []
    for event_id, kind, trigger, references, line in events:
        arguments = []
        for role, target in references:
            entity = entities.get(target) or entities.get(triggers.get(target, ""))
            if entity:
                arguments.append((role.rstrip("0123456789"), entity))
            elif is_defined(target, line, "an event") and triggers.get(target, target) not in faulty:
                place.invalid("an event's argument is not a span or an event", "refer to a span", line, target)
        if trigger in entities:
            if len(arguments) == len(references):
                linked.append(Event(event_id, kind, entities[trigger], arguments, line))
        elif is_defined(trigger, line, "an event") and trigger not in faulty:
            place.invalid("an event's trigger is not a span", "refer to a span", line, trigger)
    return linked
