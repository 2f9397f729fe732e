"""doccano's JSON and JSON Lines, which have a text's imported keys beside its annotations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchreg_text._corpus.annotations import Label, Relation, Span
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import Fields, spelling
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import Record
from benchreg_text._formats.parts import (
    PREDICTED,
    account_for_keys,
    all_keys,
    choose_numbering,
    follow_columns,
    listed_values,
    named_key,
    objects,
    relations_by_id,
    span_of,
)
from benchreg_text._formats.side import Side

_TITLE = "doccano"
_LISTS = ("label", "entities", "annotations", "labels")
_BOOKKEEPING = ("id", "Comments", "relations", "meta", "annotation_approver")


def read_export(file: DataFile, side: Side) -> Iterator[Document]:
    """A document for each text and member."""
    records = list(file.records())
    if not records:
        return
    keys = all_keys(record for record, _ in records)
    text_key = named_key(keys, side, "text") or Fields(records[0][0]).key("text", "data")
    answer_key = _answer_key(records[0][0], keys, side)
    if text_key is None or answer_key is None:
        mend = file.place.naming("text", side.task, otherwise="export the project as JSON Lines")
        file.place.invalid(f"the doccano export lacks its texts or its {side.task}", mend)
        return
    imported = [_imported(record, (text_key, answer_key)) for record, _ in records]
    numbers = [record.get("id") for record, _ in records]
    numbering = choose_numbering(imported, numbers, [record.get(text_key) for record, _ in records], side)
    roles = {"id": numbering.keys[0] or "id", "text": text_key, side.task: answer_key}
    account_for_keys(all_keys(imported), roles, side, file.place, _TITLE)
    # Some versions put the texts that no member has annotated in a file of this name.
    is_unread = Path(file.path).stem == "unknown"
    for (record, place), own in zip(records, imported, strict=True):
        if type(record.get(answer_key)) is not list and (side.task != "labels" or answer_key not in record):
            place.invalid(f"a record lacks its list of {side.task}", "give it [] if it has none")
            continue
        name, other_ids = numbering.ids(own, record.get("id"), place)
        for member, items in _by_member(listed_values(record[answer_key]), file.name).items():
            document = Document(place, name, record.get(text_key), [], own, other_ids=other_ids, counts_utf16=True)
            document.is_annotated = bool(items) or not is_unread
            document.annotator = member if document.is_annotated else ""
            if side.task == "labels":
                document.labels = _labels(items, place)
            else:
                document.items = _spans(items, side, place)
                document.relations = _relations(record, document.items, side, place)
            yield document


def _answer_key(first: Record, keys: Sequence[str], side: Side) -> str | None:
    """doccano writes its own lists last, just before the comments. Others of the usual names were imported."""
    roles = ("label", "labels") if side.task == "labels" else ("spans",)
    named = named_key(keys, side, *roles)
    if named is not None:
        return named
    if not side.is_gold and (predicted := Fields(first).key(*PREDICTED)) is not None:
        return str(predicted)
    own = [key for key in first if key != "relations"]
    last = own[own.index("Comments") - 1] if "Comments" in own[1:] else None
    key = last if last in _LISTS else Fields(first).key(*_LISTS)
    # A project of intents and slots has both, and so other names for them.
    if side.task == "labels" and key == "entities":
        return "cats" if "cats" in first else None
    return key


def _imported(record: Record, used: Sequence[str]) -> Record:
    """Older versions keep the imported keys under meta."""
    meta = record["meta"] if type(record.get("meta")) is dict else {}
    return meta | {key: value for key, value in record.items() if key not in _BOOKKEEPING and key not in used}


def _by_member(items: list[Any], file_name: str) -> dict[str, list[Any]]:
    """Older versions name a user in each annotation. Newer ones write a file for each member."""
    members = defaultdict(list)
    for item in items:
        user = spelling(item.get("user")) if type(item) is dict else ""
        members[user or file_name].append(item)
    return members or {file_name: []}


def _labels(items: list[Any], place: Place) -> list[Label]:
    if any(type(item) is list or (type(item) is dict and "start_offset" in item) for item in items):
        place.invalid("the doccano export has spans, and no labels of a whole text", "score it with the suite spans")
        return []
    return [Label(item.get("label") if type(item) is dict else item) for item in items]


def _spans(items: list[Any], side: Side, place: Place) -> list[Span]:
    spans = []
    for item in items:
        span = span_of(item, place)
        if span is not None:
            span.id = spelling(item.get("id")) if type(item) is dict else ""
            spans.append(span)
    follow_columns(spans, side)
    return spans


def _relations(record: Record, spans: Sequence[Span], side: Side, place: Place) -> list[Relation]:
    items = objects(record, "relations", place, _TITLE)
    return relations_by_id([(item.get("type"), item.get("from_id"), item.get("to_id")) for item in items], spans, side)
