"""Gold and predicted events from files. Any event schema is taken, and offsets count as they are written."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchreg import Options, Source, Table, Unavailable, UsageError
from benchreg_sdoh._case import SDOHBenchmarkError, check_span
from benchreg_sdoh._corpus.entries import Dialect, read_entries, saved_lines
from benchreg_sdoh._corpus.export import read_export
from benchreg_sdoh._corpus.gold import read_corpus
from benchreg_sdoh._corpus.note import Entity, Note
from benchreg_sdoh._corpus.offsets import RUNS_OVER, quote_fits, stale_fix
from benchreg_sdoh._corpus.pairing import pair_with_cases
from benchreg_sdoh._corpus.place import Codes, Place
from benchreg_sdoh._corpus.records import Record
from benchreg_sdoh._limits import MAX_ARGUMENTS, MAX_FINDINGS, MAX_LABEL_LENGTH
from benchreg_sdoh._n2c2.events import NO_VALUE, Argument, Event, EventCase, checked_event, is_label, restored
from benchreg_sdoh._n2c2.scoring import tokenizer

_GOLD, _PREDICTIONS = (
    Codes(f"n2c2_sdoh_{side}_invalid", f"n2c2_sdoh_{side}_invalid", "n2c2_sdoh_limit_exceeded", unreadable)
    for side, unreadable in (("gold", "n2c2_sdoh_data_unreadable"), ("predictions", "n2c2_sdoh_predictions_unreadable"))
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
    texts = []
    for item, place in read_corpus(root, as_written=True):
        note = item if isinstance(item, Note) else read_export(item, place)
        if note is None:
            continue
        events = _chosen(_note_events(note, note.counted_text), source, "skipped_events")
        kinds.update([event.type for event in events])
        if source.validating:
            texts.append((note.text, place))
        yield EventCase(note.id, note.text, note.counted_text, tuple(events))
    for kind in source.options["event_types"] or ():
        if kind not in kinds:
            root.warn(f"event_types names {kind}, which no gold event has", "check its spelling and its capitals")
    if source.validating:
        from benchreg_sdoh._corpus.duplicates import report_duplicates

        source.show(Table("Gold events", ["Event", "Count"], [*sorted(kinds.items()), ("all", kinds.total())]))
        report_duplicates(texts, source)


def read_predictions(
    path: Path, cases: Iterable[EventCase], source: Source, options: Options
) -> Iterator[tuple[EventCase, list[Event]]]:
    """Every case with its predicted events."""
    root = Place(source, _PREDICTIONS, os.fspath(path))
    dialect = Dialect(("events",), _from_note, _from_list, as_written=True)
    return pair_with_cases(read_entries(root, dialect), cases, root, missing=options["missing"])


def write_predictions(path: Path, pairs: Sequence[tuple[EventCase, Any]]) -> bytes:
    """JSON Lines of events in the form that an extractor returns them."""
    return saved_lines([(case, restored(events)) for case, events in pairs], "events", _format)


def _format(item: Event | Argument) -> Record:
    record = {name: value for name, value in item._asdict().items() if value is not None}
    if item.value == NO_VALUE:
        del record["value"]
    if isinstance(item, Event):
        record["arguments"] = [_format(argument) for argument in item.arguments]
    return record


def _from_note(note: Note, case: EventCase) -> list[Event]:
    return _chosen(_note_events(note, case.counted_text), note.place.source, "skipped_predictions")


def _from_list(items: list[Any], place: Place, case: EventCase) -> list[Event]:
    if len(items) > MAX_FINDINGS:
        place.too_large(f"a note has more than {MAX_FINDINGS} predicted events", "give each event once")
        return []
    # Saved offsets are as a BRAT file had them, so they may count UTF-16 units or run over the end.
    length = len(case.text.encode("utf-16-le")) // 2
    events = []
    for number, item in enumerate(items, 1):
        try:
            event = checked_event(item, None)
            for start, end in [(event.start, event.end), *((one.start, one.end) for one in event.arguments)]:
                if start >= length:
                    check_span(start, end, length)
                elif end > length:
                    place.warn(RUNS_OVER, detail=f"event {number}")
        except SDOHBenchmarkError as error:
            place.refuse(error, detail=f"event {number}")
        else:
            events.append(event)
    return _chosen(events, place.source, "skipped_predictions")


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
    for entity in note.entities.values() if note.stale else ():
        if entity.id in note.stale:
            mend = stale_fix(note.counted_text, (entity.start, entity.end), entity.quote, search=False)
            place.warn("stale quoted text on a span, whose offsets count as written", mend, entity.line, entity.id)
    used = {event.trigger.id: event.trigger for event in note.events}
    used |= {entity.id: entity for event in note.events for _, entity in event.arguments}
    spans = {
        name: Argument(entity.type, _value(entity, place), entity.start, entity.end, _other_words(entity, text))
        for name, entity in used.items()
    }
    events = []
    for event in note.events:
        trigger = spans[event.trigger.id]
        if trigger.type != event.type:
            place.warn("an event and its trigger differ in type, and the trigger's counts", "", event.line, event.id)
        arguments = tuple(spans[entity.id] for _, entity in event.arguments)
        events.append(Event(trigger.type, trigger.value, trigger.start, trigger.end, arguments))
    return events


def _value(entity: Entity, place: Place) -> str:
    """The value of the attribute named after the entity's type, or else of whichever attribute it has."""
    value = NO_VALUE
    if entity.attributes:
        own = {value for name, value in entity.attributes if name == f"{entity.type}Val"}
        # An extra attribute that holds a sentence is a comment, and must not enter the report as a label.
        values = list(own) or [value for _, value in entity.attributes if is_label(value)] or [NO_VALUE]
        if len(own) > 1:
            place.invalid("a span has labels that disagree", "keep one", entity.line, entity.id)
        elif len(set(values)) > 1:
            place.warn("a span has several attributes, and the last is its value", "keep one", entity.line, entity.id)
        value = values[-1]
    if not is_label(entity.type) or not is_label(value):
        mend = f"use up to {MAX_LABEL_LENGTH} characters, with no blanks"
        place.invalid("a type or a value is not a name", mend, entity.line, entity.id)
    return value


def _other_words(entity: Entity, text: str) -> str | None:
    if entity.quote is None or quote_fits(text, (entity.start, entity.end), entity.quote):
        return None
    return " ".join(entity.quote.split())
