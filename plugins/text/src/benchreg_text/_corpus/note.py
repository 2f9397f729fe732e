"""An annotated note in any event schema, as BRAT and JSON exports both give it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

from attrs import Factory, evolve, frozen

from benchreg_text._corpus.annotations import Relation
from benchreg_text._corpus.offsets import RUNS_OVER, as_counted, fit_offsets, stale_fix, warn_of_conventions
from benchreg_text._corpus.place import Place
from benchreg_text._matching import Offsets


@frozen(repr=False)
class Entity:
    """A typed span, from the first start of its fragments to their last end.

    `quote` is the text that the file gives for it, if any. `attributes` are (name, value) pairs, in which a binary one
    has the value None. `concepts` are the IDs that BRAT's normalisations give it.
    """

    id: str
    type: str
    start: int
    end: int
    fragments: Sequence[Offsets]
    quote: str | None
    line: int | None
    attributes: list[tuple[str, str | None]] = Factory(list)
    concepts: Sequence[str] = ()


@frozen(repr=False)
class Event:
    """A trigger and its (role, entity) arguments, in the order of the file. Roles have lost their numbers."""

    id: str
    type: str
    trigger: Entity
    arguments: Sequence[tuple[str, Entity]]
    line: int | None
    attributes: Sequence[tuple[str, str | None]] = ()


@frozen(repr=False)
class Note:
    """A text with its annotations. `stale` has the IDs of the entities whose quote is not at their offsets.

    `counted_text` is the text as the offsets count it. It differs from `text` only when offsets are kept as written.
    `habits` says how the file's offsets were counted, if not as code points of the stored text.
    `is_whole` is false when `validate` has left a faulty part out, so that what is missing is no news.
    `relations` link two entities, each as a `Span` with its ID.
    """

    text: str
    counted_text: str
    entities: dict[str, Entity]
    events: Sequence[Event]
    stale: Collection[str]
    place: Place
    is_whole: bool
    habits: tuple[str, ...]
    relations: Sequence[Relation] = ()

    def leave_out_relations(self, *, is_gold: bool) -> None:
        """Tell the user that its relations are not scored, on the side that `is_gold` or else the other."""
        if self.relations:
            self.place.source.account("gold" if is_gold else "predictions", left_out={"relation": len(self.relations)})


#: An event before its references are followed: ID, type, trigger ID, (role, target ID) pairs and line.
EventReferences: TypeAlias = tuple[str, str, str, Sequence[tuple[str, str]], int | None]
#: An attribute: name, target ID, value (None for a binary one) and line.
Attribute: TypeAlias = tuple[str, str, str | None, int | None]


def assemble(
    text: str,
    written: dict[str, Entity],
    events: Sequence[EventReferences],
    attributes: Iterable[Attribute],
    defined: set[str],
    faulty: set[str],
    place: Place,
    as_written: bool,
    is_whole: bool,
) -> Note:
    """A note from what a file holds. `defined` has every ID in it, and `faulty` those that have been reported."""
    faults_before = len(place.source.faults)
    move, conventions, unfit = fit_offsets(text, [(entity.fragments, entity.quote) for entity in written.values()])
    warn_of_conventions(conventions, place, as_written=as_written)
    stale = {name for index, name in enumerate(written) if index in unfit}
    entities = {}
    for name, entity in written.items():
        start, end = move(entity.start), move(entity.end)
        if as_written and start < len(text) < end:
            place.warn(RUNS_OVER, "", entity.line, name)
            stale.discard(name)
        elif end > len(text):
            mend = stale_fix(text, (start, end), entity.quote, search=len(stale) < 100)
            detail = f"the span ends at {end}, the note at {len(text)}"
            place.invalid("a span ends past the end of the note", mend, entity.line, name, detail=detail)
            faulty.add(name)
            continue
        elif conventions and not as_written:
            fragments = [(move(first), move(last)) for first, last in entity.fragments]
            entity = evolve(entity, start=start, end=end, fragments=fragments)
        entities[name] = entity
    linked = _link_events(entities, events, attributes, defined, faulty, place)
    is_whole = is_whole and len(place.source.faults) == faults_before
    counted_text = as_counted(text, conventions) if as_written else text
    return Note(text, counted_text, entities, linked, stale & entities.keys(), place, is_whole, conventions)


def _link_events(
    entities: dict[str, Entity],
    events: Sequence[EventReferences],
    attributes: Iterable[Attribute],
    defined: Collection[str],
    faulty: Collection[str],
    place: Place,
) -> list[Event]:
    """Follow every reference, and attach the attributes. An event that is an argument stands for its trigger."""

    def is_defined(target: str, line: int | None, owner: str) -> bool:
        if target not in defined:
            place.invalid(
                f"{owner} refers to an ID that is not defined", "define it, or remove the reference", line, target
            )
        return target in defined

    of_events: dict[str, list[tuple[str, str | None]]] = {}
    for name, target, value, line in attributes:
        if is_defined(target, line, "an attribute"):
            (entities[target].attributes if target in entities else of_events.setdefault(target, [])).append(
                (name, value)
            )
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
                linked.append(Event(event_id, kind, entities[trigger], arguments, line, of_events.get(event_id, ())))
        elif is_defined(trigger, line, "an event") and trigger not in faulty:
            place.invalid("an event's trigger is not a span", "refer to a span", line, trigger)
    return linked
