"""Events from files and extractors. Any event schema is taken, and offsets count as they are written."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import benchreg_text
from benchreg import Options, Source, Table, Unavailable, UsageError, is_missing, match_name
from benchreg_sdoh._limits import MAX_ARGUMENTS, MAX_FINDINGS, MAX_LABEL_LENGTH
from benchreg_sdoh._n2c2.events import NO_VALUE, Argument, Event, EventCase, RatedEvent, is_label, restored
from benchreg_sdoh._n2c2.scoring import tokenizer
from benchreg_text import (
    Codes,
    Entity,
    Fields,
    Layout,
    Note,
    Place,
    is_saved_predictions as is_saved_predictions,
    listed,
    pair_with_cases,
    quote_fits,
    rated,
    read_documents,
    saved_lines,
    span_problem,
    stale_fix,
)

_SHAPE = "give a list of events with type, start, end and arguments, each with type, start, end and perhaps value"
_STALE = "stale quoted text on a span, whose offsets count as written"
_RENAME = "if it is a label, name the attribute after the span's type, as in StatusTimeVal"
# Free text, as opposed to a label: by its attribute's name, or by a value like a record number or an address.
_COMMENT = re.compile(r"(?i)comment|note|remark|memo|reason|descr|annotator|reviewer|author|text|todo|name$")
_IDENTIFIER = re.compile(r"\d{3}|\d[-/.]\d+[-/.]\d|@")

_TOO_LARGE = "n2c2_sdoh_limit_exceeded"
_GOLD = Codes("n2c2_sdoh_gold_invalid", "n2c2_sdoh_gold_invalid", _TOO_LARGE, "n2c2_sdoh_data_unreadable")
_PREDICTIONS = Codes(
    "n2c2_sdoh_predictions_invalid", "n2c2_sdoh_predictions_invalid", _TOO_LARGE, "n2c2_sdoh_predictions_unreadable"
)


def load_notes(source: Source) -> Iterator[EventCase]:
    """The cases of the suite n2c2-sdoh."""
    if source.cases is not None:
        raise UsageError("The suite n2c2-sdoh reads only a path: a BRAT folder, or JSON exports.")
    if source.path is None:
        raise Unavailable("n2c2_sdoh_not_configured", "this suite has no notes of its own", "name yours with --data")
    if source.options["score_span"] == "partial" and not source.validating:
        tokenizer()
    root = Place(source, _GOLD, os.fspath(source.path))
    kinds: Counter[str] = Counter()
    all_kinds: set[str] = set()
    texts = []
    seen: Counter[str] = Counter()
    for document in read_documents(root, Layout(lists=["entities"], ids=["id"], needs_text=True), is_gold=True):
        note = document.note(document.text or "", as_written=True)
        if note is None:
            continue
        seen.update(spans=len(note.entities), events=len(note.events))
        note.leave_out_relations(is_gold=True)
        events = _note_events(note, note.counted_text)
        all_kinds.update([event.type for event in events])
        events = _chosen(events, source, "skipped_events")
        kinds.update([event.type for event in events])
        if source.validating:
            texts.append((note.text, document.place))
        yield EventCase(document.id, note.text, note.counted_text, tuple(events), note.habits, document.attributes)
    if seen["spans"] and not seen["events"] and not source.has_faults:
        root.invalid("the notes have spans and no event", "give each trigger its event, or use the suite spans")
    for kind in source.options["event_types"] or ():
        near = match_name(kind, all_kinds)
        if near and near not in source.options["event_types"]:
            root.invalid(f"event_types names {kind}, and the gold has {near}", "spell it as the gold does")
        elif kind not in kinds:
            root.warn(f"event_types names {kind}, which no gold event has", "check its spelling")
    if source.validating:
        source.show(Table("Gold events", ["Event", "Count"], [*sorted(kinds.items()), ("all", kinds.total())]))
        benchreg_text.report_duplicates(texts, source)


def read_predictions(
    path: Path, cases: Iterable[EventCase], source: Source, options: Options
) -> Iterator[tuple[EventCase, list[Event]]]:
    """Every case with its predicted events."""
    root = Place(source, _PREDICTIONS, os.fspath(path))
    documents = read_documents(root, Layout(lists=["events"]), is_gold=False)
    seen: Counter[str] = Counter()
    for case, document in pair_with_cases(documents, cases, root, missing=options["missing"]):
        if document is None:
            yield case, []
            continue
        events = []
        if document.items is not None:
            seen["given"] += len(document.items)
            events = read_events(document.items, case.counted_text, options, document.place, is_saved=document.is_saved)
        else:
            note = document.note(case.text, as_written=True)
            if note:
                seen.update(spans=len(note.entities), events=len(note.events), given=len(note.events))
                events = _predicted_events(note, case, source, options)
        yield case, _chosen(events, source, "skipped_predictions")
    if seen["spans"] and not seen["events"] and not source.has_faults:
        root.invalid("the predictions have spans and no event", "give each trigger its event")
    if options["threshold"] is not None and 0 < seen["given"] == source.counts[benchreg_text.UNRATED]:
        benchreg_text.refuse_idle_threshold(root)


def _predicted_events(note: Note, case: EventCase, source: Source, options: Options) -> list[Any]:
    """The events of an annotated note that is given as a prediction. They have no confidence."""
    note.leave_out_relations(is_gold=False)
    events = _note_events(note, case.counted_text)
    if events and options["threshold"] is not None:
        source.count(benchreg_text.UNRATED, len(events))
    if note.habits != case.habits and events and case.events:
        cause = "gold and predictions count CRLF, a byte order mark or UTF-16 units differently"
        note.place.warn(f"{cause}, and offsets count as written", "count both as the gold does")
    if options["curve"]:
        return [RatedEvent(*event) for event in events]
    return events


def write_predictions(path: Path, pairs: Sequence[tuple[EventCase, Any]]) -> bytes:
    """JSON Lines of events in the form that an extractor returns them."""
    records = []
    for case, events in pairs:
        records.append((case, {"events": [_format_event(event) for event in events]}))
    return saved_lines(records)


def _format_event(event: Sequence[Any]) -> dict[str, Any]:
    record = _format(restored([event])[0])
    if len(event) > len(Event._fields) and event[-1] is not None:
        record["confidence"] = event[-1]
    return record


def _format(item: Event | Argument) -> dict[str, Any]:
    record = {name: value for name, value in item._asdict().items() if value is not None}
    if item.value == NO_VALUE:
        del record["value"]
    if isinstance(item, Event):
        record["arguments"] = [_format(argument) for argument in item.arguments]
    return record


def read_events(
    given: Any, text: str, options: Options, file: Place | None = None, *, is_saved: bool = False
) -> list[Any]:
    """The events that an extractor returned or a `file` lists, as mappings or as objects with the same fields."""
    place = file or Place.of_output()
    # A file's offsets are as a BRAT file had them, so they may count UTF-16 units or run over the end.
    length = len(text)
    if file and not text.isascii():
        length = len(text.encode("utf-16-le")) // 2 + 1

    def items(things: Any, limit: int, noun: str) -> list[Fields]:
        found = listed(things, limit)
        if found is None:
            place.invalid(f"the {noun} are not a list", _SHAPE)
            return []
        if len(found) > limit:
            place.too_large(f"a list has more than {limit} {noun}", "give each only once")
            return []
        return [Fields(one) for one in found]

    def typed_span(fields: Fields, detail: str) -> Argument:
        kind, value = fields.get("type"), fields.get("value")
        start, end = fields.offset("start"), fields.offset("end")
        if value is None or value == "":
            value = NO_VALUE
        if not is_label(kind) or not is_label(value):
            mend = f"{_SHAPE}; a name is a string of up to {MAX_LABEL_LENGTH} characters, with no blanks"
            place.invalid("a type is missing, or a type or a value is not a name", mend, detail=detail)
        problem = span_problem(start, end, length)
        runs_over = problem and file and not span_problem(start, end) and start < length < end
        quote, words = fields.get("quote"), fields.get("quote", "text")
        if runs_over:
            place.warn("a span runs past the end of the note, and counts as written", detail=detail)
        elif problem:
            place.invalid(*problem, detail=detail)
        elif type(words) is str and not (is_saved or is_missing(words) or quote_fits(text, (start, end), words)):
            place.warn(_STALE, stale_fix(text, (start, end), words, search=False), detail=detail)
            if not file:
                place.source.count("stale_quotes")
        return Argument(kind, value, start, end, quote if type(quote) is str else None)

    events: list[Event | RatedEvent] = []
    threshold, with_confidence = options.get("threshold"), options.get("curve")
    for number, event in enumerate(items(given, MAX_FINDINGS, "events"), 1):
        detail = f"event {number}"
        trigger = typed_span(event, detail)
        given_arguments = event.get("arguments")
        arguments = []
        if given_arguments is not None:
            arguments = [typed_span(one, detail) for one in items(given_arguments, MAX_ARGUMENTS, "arguments")]
        whole = Event(trigger.type, trigger.value, trigger.start, trigger.end, tuple(arguments))
        is_kept, confidence = True, None
        if with_confidence or threshold is not None:
            is_kept, confidence = rated(event, place, threshold)
        if is_kept:
            events.append(RatedEvent(*whole, confidence) if with_confidence else whole)
    return events


def _chosen(events: list[Event], source: Source, count: str) -> list[Event]:
    kinds = source.options["event_types"]
    if not kinds:
        return events
    kept = [event for event in events if event.type in kinds]
    source.count(count, len(events) - len(kept))
    return kept


def _note_events(note: Note, text: str) -> list[Event]:
    """The note's events in the order of its file. `text` is what their offsets will be applied to."""
    place = note.place
    if len(note.events) > MAX_FINDINGS or any(len(event.arguments) > MAX_ARGUMENTS for event in note.events):
        cause = f"a note has more than {MAX_FINDINGS} events, or an event more than {MAX_ARGUMENTS} arguments"
        place.too_large(cause, "split it into smaller notes")
        return []
    if note.stale:
        _warn_of_stale_quotes(note)
    used = {event.trigger.id: event.trigger for event in note.events}
    for event in note.events:
        for _, entity in event.arguments:
            used[entity.id] = entity
    spans = {}
    for name, entity in used.items():
        spans[name] = Argument(entity.type, _value(entity, place), entity.start, entity.end, _other_words(entity, text))
    events = []
    for event in note.events:
        trigger = spans[event.trigger.id]
        if trigger.type != event.type:
            place.warn("an event and its trigger differ in type, and the trigger's counts", "", event.line, event.id)
        arguments = tuple(spans[entity.id] for _, entity in event.arguments)
        events.append(Event(trigger.type, trigger.value, trigger.start, trigger.end, arguments))
    return events


def _warn_of_stale_quotes(note: Note) -> None:
    for entity in note.entities.values():
        if entity.id in note.stale:
            mend = stale_fix(note.counted_text, (entity.start, entity.end), entity.quote, search=False)
            note.place.warn(_STALE, mend, entity.line, entity.id)


def _value(entity: Entity, place: Place) -> str:
    """The value of the attribute named after the entity's type, or else of whichever attribute it has."""
    value = NO_VALUE
    if entity.attributes:
        own = {value for name, value in entity.attributes if value and name == f"{entity.type}Val"}
        if len(own) > 1:
            place.invalid("a span has labels that disagree", "keep one", entity.line, entity.id)
        value = own.pop() if own else _other_value(entity, place)
    if not is_label(entity.type) or not is_label(value):
        mend = f"use up to {MAX_LABEL_LENGTH} characters, with no blanks"
        place.invalid("a type or a value is not a name", mend, entity.line, entity.id)
    return value


def _other_value(entity: Entity, place: Place) -> str:
    """The value of the last attribute that is not a comment, which must not enter the report as the name of a row."""
    attributes = [(name, value) for name, value in entity.attributes if value]
    labels = [value for name, value in attributes if is_label(value) and not _is_comment(name, value, place.text or "")]
    if len(labels) < len(attributes):
        place.warn("an attribute looks like a comment, and is not its span's value", _RENAME, entity.line, entity.id)
    if len(set(labels)) > 1:
        place.warn("a span has several attributes, and the last is its value", "keep one", entity.line, entity.id)
    return labels[-1] if labels else NO_VALUE


def _is_comment(name: str, value: str, text: str) -> bool:
    if _COMMENT.search(name) or _IDENTIFIER.search(value):
        return True
    is_a_name_from_the_note = value[0].isupper() and len(value) > 3 and value in text
    return is_a_name_from_the_note and not name.endswith("Val")


def _other_words(entity: Entity, text: str) -> str | None:
    quote = entity.quote
    if quote is None or quote == text[entity.start : entity.end] or quote_fits(text, (entity.start, entity.end), quote):
        return None
    return " ".join(quote.split())
