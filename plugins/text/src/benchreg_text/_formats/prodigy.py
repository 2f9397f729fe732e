"""Prodigy's `db-out`: each record is a question with the annotator's answer.

A text is often asked several times, such as once for each label, so the answers to it are joined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from benchreg_text._corpus.annotations import Label, Relation, Span
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import spelt
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import spelling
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
    span_of,
)
from benchreg_text._formats.side import Side

_TITLE = "Prodigy"
_OWN_KEYS = ("meta", "answer", "tokens", "spans", "relations", "label", "accept", "options", "config", "score")
_CONFLICT = ("a Prodigy text was answered more than once, and the answers conflict", "settle them with prodigy review")

_Answers = list[tuple[Record, Place]]


def read_export(file: DataFile, side: Side) -> Iterator[Document]:
    """A document for each text. One that was only ignored, or rejected as a whole, is not annotated."""
    records = list(file.records())
    imported = [_imported(record) for record, _ in records]
    keys = all_keys(imported)
    text_key = named_key(keys, side, "text") or "text"
    numbering = choose_numbering(imported, (), [own.get(text_key) for own in imported], side)
    answer_key = _imported_answers(keys, side)
    roles = {"id": numbering.keys[0], "text": text_key, side.task: answer_key}
    account_for_keys(keys, roles, side, file.place, _TITLE)
    if answer_key is not None:
        for index, (record, place) in enumerate(records):
            records[index] = _with_answers(record, imported[index].get(answer_key), side), place
    documents: dict[Any, tuple[Document, _Answers]] = {}
    for (record, place), own in zip(records, imported, strict=True):
        name, other_ids = numbering.ids(own, None, place)
        case = (_TITLE, name, str(own.get(text_key)))
        if case not in documents:
            documents[case] = Document(place, name, own.get(text_key), [], own, other_ids=other_ids), []
        if _counts(record, case, side, place):
            documents[case][1].append((record, place))
    asked = _labels_asked([record for record, _ in records])
    for document, answers in documents.values():
        document.is_annotated = bool(answers)
        if side.task == "labels":
            document.labels = _labels(answers, asked if side.is_gold else [])
        else:
            document.items = _spans(answers, side)
            document.relations = _relations(answers, document.items)
        yield document


def _imported(record: Record) -> Record:
    meta = record["meta"] if type(record.get("meta")) is dict else {}
    return meta | {key: value for key, value in record.items() if key not in _OWN_KEYS and not key.startswith("_")}


def _imported_answers(keys: Sequence[str], side: Side) -> str | None:
    """The imported key that the user named as the answers, or under which a system's stand beside the gold."""
    named = named_key(keys, side, *(("label", "labels") if side.task == "labels" else ("spans",)))
    if named is not None or side.is_gold:
        return named
    return next(iter(spelt(PREDICTED, keys)), None)


def _with_answers(record: Record, given: Any, side: Side) -> Record:
    """The record as if an annotator had given these answers."""
    if side.task != "labels":
        return record | {"spans": given, "relations": []}
    return record | {"accept": given, "options": [], "answer": "accept"}


def _is_binary(record: Record) -> bool:
    """Whether it asks yes or no of one label."""
    return "label" in record and "accept" not in record


def _counts(record: Record, case: Any, side: Side, place: Place) -> bool:
    """Whether a record is the chosen annotator's, and says something. Rejecting a label does, as a no."""
    author = str(record.get("_annotator_id") or record.get("_session_id") or "")
    if not side.annotators.is_chosen(author):
        return False
    answer = record.get("answer", "accept")
    if answer not in ("accept", "reject", "ignore"):
        place.invalid("a Prodigy answer is not accept, reject or ignore", "save the data set again with db-out")
        return False
    is_binary = side.task == "labels" and _is_binary(record)
    if answer != "accept" and not (is_binary and answer == "reject"):
        side.leave_out("ignored or rejected answer")
        return False
    return side.annotators.is_first(author, case, place, spelling(record["label"]) if is_binary else "")


def _options(record: Record) -> list[str]:
    """The labels that a record asks about, where it says."""
    if _is_binary(record):
        return [spelling(record["label"])]
    options = [one.get("id") if type(one) is dict else one for one in listed_values(record.get("options"))]
    return [spelling(option) for option in options]


def _labels_asked(records: Sequence[Record]) -> list[str]:
    """The labels that were asked in binary questions, or that somebody chose."""
    asked: dict[str, None] = {}
    for record in records:
        names = [record["label"]] if _is_binary(record) else listed_values(record.get("accept"))
        asked.update(dict.fromkeys(map(spelling, names)))
    return [name for name in asked if name]


def _labels(answers: _Answers, asked: Sequence[str]) -> list[Label]:
    """A label that was ignored for this text, or was never asked of it, is unanswered."""
    said: dict[str, bool] = {}
    labels = []
    for record, place in answers:
        if _is_binary(record):
            own = {spelling(record["label"]): record.get("answer", "accept") == "accept"}
        elif "accept" in record:
            own = dict.fromkeys(_options(record) or asked, False)
            own |= dict.fromkeys(map(spelling, listed_values(record["accept"])), True)
        else:
            place.invalid("a Prodigy record has no label and no choices", "score its spans with the suite spans")
            continue
        for name, holds in own.items():
            if name not in said and (holds or _is_binary(record)):
                labels.append(Label(name, holds))
            if said.setdefault(name, holds) != holds:
                place.invalid(*_CONFLICT)
    return labels + [Label(name, None) for name in asked if name not in said]


def _spans(answers: _Answers, side: Side) -> list[Span]:
    if side.is_gold and answers and all(record.get("_view_id") == "ner" for record, _ in answers):
        cause = "a Prodigy text has only yes-or-no answers about suggested spans, so its gold may lack others"
        answers[0][1].invalid(cause, "complete the texts with ner.manual or ner.silver-to-gold")
    spans: list[Span] = []
    for record, place in answers:
        own = []
        for item in listed_values(record.get("spans")):
            if type(item) is dict and item.get("answer") in ("reject", "ignore"):
                side.leave_out("rejected span")
            elif span := span_of(item, place):
                own.append(span)
        follow_columns(own, side)
        known = set(map(_identity, spans))
        added = [span for span in own if _identity(span) not in known]
        if spans and _corrects(record, spans, own, added):
            place.invalid(*_CONFLICT)
        spans += added
    return spans


def _identity(span: Span) -> str:
    return repr((span.label, span.start, span.end))


def _corrects(record: Record, earlier: Sequence[Span], own: Sequence[Span], added: Sequence[Span]) -> bool:
    """Whether a later answer takes back an earlier span, where one for another label would only add to them."""
    if record.get("_view_id") == "ner":
        return False
    labels = {spelling(span.label) for span in own}
    kept = set(map(_identity, own))
    if any(spelling(span.label) in labels and _identity(span) not in kept for span in earlier):
        return True
    if record.get("_view_id") != "ner_manual":
        return False
    # Named entities cannot overlap, so one that lies on an earlier one replaces it.
    with_offsets = [(span.start, span.end) for span in (*earlier, *added) if type(span.start) is type(span.end) is int]
    return any(second[0] < first[1] for first, second in pairwise(sorted(with_offsets)))


def _relations(answers: _Answers, spans: Sequence[Span]) -> list[Relation]:
    """A relation may also end at a bare token, which is a span with no label."""
    at: defaultdict[str, list[Span]] = defaultdict(list)
    for span in spans:
        at[repr((span.start, span.end))].append(span)

    def end_of(given: Any) -> Span:
        given = given if type(given) is dict else {}
        there = at[repr((given.get("start"), given.get("end")))]
        if not there:
            there.append(Span(given.get("label"), given.get("start"), given.get("end")))
        return next((span for span in there if span.label == given.get("label")), there[0])

    relations = []
    for record, place in answers:
        for item in objects(record, "relations", place, _TITLE):
            relations.append(Relation(item.get("label"), end_of(item.get("head_span")), end_of(item.get("child_span"))))
    return relations
