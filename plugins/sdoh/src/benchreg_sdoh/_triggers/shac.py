"""From events in SHAC's schema to findings. Labels come from attributes, and are never guessed from text."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import lru_cache

from benchreg import is_missing
from benchreg_sdoh._case import Row
from benchreg_sdoh._limits import MAX_FINDINGS
from benchreg_sdoh._vocabulary import NATIVE_LIVING_TYPES, NATIVE_STATUSES, SHAC_EVENTS, TEAM_EVENTS, listed_name
from benchreg_text import Document, Entity, Event, Note, read_pairs, stale_fix, warn_of_cut_word, warn_of_repeats

_ENGLISH = re.compile(r"(?:en|eng|english)(?:[-_]\w+)*", re.IGNORECASE)


def note_rows(note: Note, document: Document, *, is_gold: bool = False, is_shac: bool = False) -> tuple[list[Row], int]:
    """A note's findings, and the number of its events that the option `categories` left out.

    SHAC itself is held to more than a team's corpus is: it has no food events, and no trigger outside an event.
    """
    place = note.place
    note.leave_out_relations(is_gold=is_gold)
    names = read_pairs(place.source.options, "map")
    schema = _determinants(note, names, is_shac)
    categories = place.source.options.get("categories")
    scored = [event for event in note.events if event.type in schema]
    if categories:
        scored = [event for event in scored if schema[event.type] in categories]
    if len(scored) > MAX_FINDINGS:
        place.too_large(f"a note has more than {MAX_FINDINGS} findings", "split it into smaller windows")
        return [], 0
    _check_quotes(note, {event.trigger.id for event in scored})
    for entity in _lone_triggers(note, [kind for kind in schema if not categories or schema[kind] in categories]):
        report = place.unsupported if is_shac else place.warn
        cause = "a span of a determinant's type belongs to no event, so it has no status and cannot be scored"
        report(cause, "add its event and its Status, or remove it", entity.line, entity.id)
    rows, lines = [], []
    for event in scored:
        category = schema[event.type]
        if event.trigger.quote is None and place.source.validating:
            warn_of_cut_word(note.text, event.trigger.end, place, event.trigger.id)
        has_trigger = _has_plain_trigger(note, event)
        status = _status(note, event, category, names)
        if status and has_trigger:
            rows.append((category, status, event.trigger.start, event.trigger.end))
            lines.append(event.line or place.line)
    if len(set(rows)) < len(rows):
        warn_of_repeats(rows, map(place.at, lines), is_gold=is_gold)
    _check_language(note, document)
    for event in note.events:
        if not categories and event.type not in schema:
            place.unsupported(
                "an event's type is not one of the determinants",
                "name those to score, as in --set categories=tobacco,alcohol,drug, and other events are skipped",
                event.line,
                event.id,
                detail=place.shown(event.type),
            )
    return rows, len(note.events) - len(scored)


def _check_language(note: Note, document: Document) -> None:
    language = (document.record or {}).get("language")
    if is_missing(language):
        return
    if type(language) is not str:
        note.place.invalid("a record's language is not a string", 'write it as "en", or leave it out')
    elif not _ENGLISH.fullmatch(language.strip()):
        note.place.unsupported("a record is marked as not English", "leave it out: the labels are defined for English")


def _determinants(note: Note, names: dict[str, str], is_shac: bool) -> dict[str, str]:
    """The determinant of each of the note's event and span types that has one."""
    kinds = {event.type for event in note.events} | {entity.type for entity in note.entities.values()}
    renaming = tuple(names.items())
    schema = {}
    for kind in kinds:
        category = _determinant(kind, renaming, is_shac)
        if category:
            schema[kind] = category
    return schema


@lru_cache(maxsize=1024)
def _determinant(kind: str, renaming: tuple[tuple[str, str], ...], is_shac: bool) -> str | None:
    """An event's type may be SHAC's, or the determinant's own name."""
    schema = SHAC_EVENTS if is_shac else TEAM_EVENTS
    name = listed_name(kind, schema, dict(renaming))
    if name:
        return schema[name]
    return listed_name(kind, list(schema.values()), dict(renaming))


def _check_quotes(note: Note, triggers: Collection[str]) -> None:
    if not note.stale:
        return
    for entity in note.entities.values():
        if entity.id not in note.stale:
            continue
        is_scored = entity.id in triggers
        search = is_scored or len(note.stale) < 100
        mend = stale_fix(note.text, (entity.start, entity.end), entity.quote, search=search)
        if is_scored:
            report, cause = note.place.invalid, "a trigger's quoted text is not at its offsets"
        else:
            report, cause = note.place.warn, "stale quoted text on a span that is not scored"
        report(cause, mend, entity.line, entity.id, detail=f"at {entity.start}-{entity.end}")


def _lone_triggers(note: Note, kinds: Collection[str]) -> list[Entity]:
    if not note.is_whole:
        return []
    used = set()
    for event in note.events:
        used.add(event.trigger.id)
        for _, entity in event.arguments:
            used.add(entity.id)
    return [entity for entity in note.entities.values() if entity.type in kinds and entity.id not in used]


def _has_plain_trigger(note: Note, event: Event) -> bool:
    trigger = event.trigger
    if trigger.type != event.type:
        note.place.invalid("an event and its trigger differ in type", "give both one type", event.line, event.id)
        return False
    covered = trigger.start
    for start, end in sorted(trigger.fragments):
        if note.text[covered:start].strip():
            note.place.unsupported(
                "a trigger is discontinuous: there are words between its fragments",
                "mark one unbroken span",
                trigger.line,
                trigger.id,
            )
            return False
        covered = max(covered, end)
    return True


def _status(note: Note, event: Event, category: str, names: dict[str, str]) -> str | None:
    kind, statuses = NATIVE_STATUSES[category]
    given = [entity for role, entity in event.arguments if role.lower() == "status"]
    label = _label(note, event, "Status", given, kind, statuses, names)
    if category != "living_status":
        return statuses[label] if label else None
    given = []
    for role, entity in event.arguments:
        if role.lower() == "type" and _is(entity.type, "TypeLiving", names):
            given.append(entity)
    living = _label(note, event, "Type", given, "TypeLiving", NATIVE_LIVING_TYPES, names)
    if not label or not living:
        return None
    return statuses[label] or NATIVE_LIVING_TYPES[living]


def _is(given: str, name: str, names: dict[str, str]) -> bool:
    return given == name or listed_name(given, [name], names) is not None


def _label(
    note: Note, event: Event, role: str, given: list[Entity], kind: str, allowed: Collection[str], names: dict[str, str]
) -> str | None:
    """The label of an event's one argument in a role, or None after a fault."""
    place = note.place
    wanted = f"give the event one {role}, a {kind} span whose {kind}Val is one of: {', '.join(allowed)}"
    if len(given) != 1:
        amount = "more than one" if given else "no"
        place.unsupported(f"an event has {amount} {role} argument", wanted, event.line, event.id)
        return None
    entity = given[0]
    labels = set()
    for name, value in entity.attributes:
        if not value or not _is(name, f"{kind}Val", names):
            continue
        if names or value not in allowed:
            value = listed_name(value, allowed, names) or value
        labels.add(value)
    if not _is(entity.type, kind, names):
        place.unsupported(f"an event's {role} is not a {kind} span", wanted, event.line, event.id)
    elif len(labels) > 1:
        place.invalid("a span has labels that disagree", f"keep one {kind}Val", entity.line, entity.id)
    elif not labels:
        place.unsupported(f"an event's {role} has no label", wanted, entity.line, entity.id)
    elif labels.isdisjoint(allowed):
        place.unsupported(f"an event's {role} has a label that its type does not take", wanted, entity.line, entity.id)
    else:
        return labels.pop()
    return None
