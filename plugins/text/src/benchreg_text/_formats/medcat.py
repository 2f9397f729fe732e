"""MedCATtrainer's export: projects of documents, with a model's suggestions and what the annotators made of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchreg_text._corpus.annotations import Relation, Span
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import spelling
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import Record
from benchreg_text._formats.parts import (
    account_for_keys,
    choose_numbering,
    follow_columns,
    listed_values,
    objects,
    relations_by_id,
    whole_json,
)
from benchreg_text._formats.side import Side

_TITLE = "MedCATtrainer"
_REJECTIONS = ("deleted", "killed", "irrelevant")
_APPROVALS = ("correct", "alternative", "manually_created")


def read_export(file: DataFile, side: Side) -> Iterator[Document]:
    """A document for each text and user. A span's label is its concept's ID."""
    projects = _projects(file)
    records = [record for project in projects for record, _ in project]
    # A document's name came with it, and its id is MedCATtrainer's own number.
    names = [{"name": record.get("name")} for record in records]
    numbers = [record.get("id") for record in records]
    numbering = choose_numbering(names, numbers, [record.get("text") for record in records], side, ["name"])
    account_for_keys((), {"id": numbering.keys[0] or "id"}, side, file.place, _TITLE)
    for project in projects:
        marked = [_by_user(record, place) for record, place in project]
        members = {user for by_user in marked for user in by_user}
        # A text with no annotation names no user, so it is the work of the project's only one, if there is only one.
        owner = members.pop() if len(members) == 1 else ""
        for (record, place), by_user in zip(project, marked, strict=True):
            name, other_ids = numbering.ids(record, record.get("id"), place)
            for user, items in (by_user or {owner: []}).items():
                spans = [_span(item) for item in items if _is_kept(item, side)]
                follow_columns(spans, side)
                yield Document(
                    place,
                    name,
                    record.get("text"),
                    spans,
                    record,
                    relations=_relations(record, user, spans, side, place),
                    annotator=user,
                    is_annotated=not (side.is_gold and items) or any(item.get("validated", True) for item in items),
                    other_ids=other_ids,
                )


def _projects(file: DataFile) -> list[list[tuple[Record, Place]]]:
    """The documents of each project, from a whole export, a list of projects or a list of documents."""
    projects = []
    loose = []
    number = 0
    for outer, place in whole_json(file):
        if "projects" not in outer and "documents" not in outer:
            loose.append((outer, place))
            continue
        for project in objects(outer, "projects", place, _TITLE) if "projects" in outer else [outer]:
            documents = []
            for record in objects(project, "documents", place, _TITLE):
                number += 1
                documents.append((record, place.at(place.line, f"document {number}")))
            projects.append(documents)
    return [*projects, loose]


def _by_user(record: Record, place: Place) -> dict[str, list[Record]]:
    by_user = defaultdict(list)
    for item in objects(record, "annotations", place, _TITLE):
        by_user[spelling(item.get("user"))].append(item)
    return by_user


def _is_kept(item: Record, side: Side) -> bool:
    """A suggestion that nobody has looked at is a prediction, and no gold."""
    rejection = next((flag for flag in _REJECTIONS if item.get(flag)), None)
    if rejection is not None:
        side.leave_out(f"{rejection} suggestion")
        return False
    is_approved = "correct" not in item or any(item.get(flag) for flag in _APPROVALS)
    if side.is_gold and not (item.get("validated", True) and is_approved):
        side.leave_out("unconfirmed suggestion")
        return False
    return True


def _span(item: Record) -> Span:
    """Its meta-annotations are its attributes. Older versions list them, and newer ones key them by name."""
    given = item.get("meta_anns")
    attributes = dict(item)
    for meta in given.values() if type(given) is dict else listed_values(given):
        if type(meta) is dict and meta.get("validated", True):
            attributes[spelling(meta.get("name"))] = meta.get("value")
    concept = spelling(item.get("cui"))
    return Span(
        item.get("cui"),
        item.get("start"),
        item.get("end"),
        item["value"] if type(item.get("value")) is str else None,
        confidence=item.get("acc"),
        attributes=attributes,
        concepts=[concept] if concept else [],
        id=spelling(item.get("id")),
    )


def _relations(record: Record, user: str, spans: Sequence[Span], side: Side, place: Place) -> list[Relation]:
    links = []
    for item in objects(record, "relations", place, _TITLE):
        if spelling(item.get("user", user)) == user:
            links.append((item.get("relation"), item.get("start_entity"), item.get("end_entity")))
    return relations_by_id(links, spans, side)
