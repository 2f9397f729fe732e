"""The labels in the annotation tools' documents, as entries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from benchreg import is_missing
from benchreg_text._classes import polarity
from benchreg_text._corpus.document import Document, identified
from benchreg_text._corpus.fields import Fields, plain, spelling
from benchreg_text._corpus.records import record_id
from benchreg_text._formats.side import Side
from benchreg_text._labels.answers import Answer
from benchreg_text._labels.entries import Entries
from benchreg_text._labels.inputs import Others
from benchreg_text._schema import confidence


def document_entries(documents: Sequence[Document], side: Side) -> Entries:
    """An entry for each document."""
    entries = Entries()
    if not documents:
        return entries
    source = side.root.source
    if any(document.items for document in documents) and not any(document.labels for document in documents):
        side.root.invalid("the export has spans, and no labels of whole texts", "score it with the suite spans")
        return entries
    is_qualified = _names_questions(documents, side)
    required = _one_class_questions(documents) if side.is_gold else {}
    for document in documents:
        if not identified(document, document.text_digest):
            continue
        said = [(label.question, spelling(label.name), label.holds, label.confidence) for label in document.labels]
        for question in required.keys() - {label.question for label in document.labels}:
            said += [(question, choice, None, None) for choice in required[question]]
        answers = []
        for question, choice, holds, rating in said:
            name = f"{question}={choice}" if is_qualified and question else choice
            answers.append(Answer(name, holds, None if side.is_gold else confidence(plain(rating), document.place)))
        patient = Fields(document.record or {}).get(source.options["per"]) if source.options["per"] else None
        patient = None if is_missing(patient) else record_id(patient, document.place)
        own = (document.id, document.text, document.text_digest, patient, document.attributes, tuple(answers))
        for column, value in zip(entries.columns(), (*own, document.place, 0), strict=True):
            column.append(value)
    return entries


def _names_questions(documents: Sequence[Document], side: Side) -> bool:
    """Two questions that share an answer, such as Yes, must stay apart, and in the same way on every side."""
    if not any(label.question for document in documents for label in document.labels):
        return False
    return _share_an_answer(documents) or any(_share_an_answer(other.documents) for other in Others(side).inputs)


def _share_an_answer(documents: Sequence[Document]) -> bool:
    pairs = {(label.question, spelling(label.name)) for document in documents for label in document.labels}
    return len({choice for _, choice in pairs}) < len(pairs)


def _one_class_questions(documents: Sequence[Document]) -> dict[str, list[str]]:
    """The choices of each question at which no choice is no answer: it has a no, or its choices exclude each other."""
    choices: defaultdict[str, set[str]] = defaultdict(set)
    has_lists = {""}
    for document in documents:
        answered = set()
        for label in document.labels:
            choices[label.question].add(spelling(label.name))
            if label.question in answered:
                has_lists.add(label.question)
            answered.add(label.question)
    found = {}
    for question, own in choices.items():
        if question not in has_lists and (len(own) > 1 or polarity(*own) is False):
            found[question] = sorted(own)
    return found
