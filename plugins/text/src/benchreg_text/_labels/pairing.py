"""Finding each case's entries among the predictions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from benchreg_text._checks import text_digest
from benchreg_text._corpus.document import Document
from benchreg_text._formats.side import Side
from benchreg_text._gold import pair_predictions
from benchreg_text._labels.entries import Entries
from benchreg_text._task import Case


def pair_entries(
    entries: Entries, cases: Sequence[Case], gold: Entries, side: Side, *, is_saved: bool
) -> list[Sequence[int]]:
    """For each case, the indexes of its entries: none, one, or under `per` one for each note."""
    source = side.root.source
    missing = source.prediction_options.get("missing", "refuse")
    if not source.options["per"]:
        indexes = _by_row(entries, cases, gold, side) or _by_id(entries, cases, side)
        if indexes:
            if missing == "empty":
                source.count("missing_predictions", 0)
            return list(zip(indexes, strict=True))
    documents = [_document(entries, index) for index in range(len(entries))]
    if source.options["per"] and _are_for_notes(documents, cases, is_saved):
        notes = [note for case in cases for note in case.notes]
        found = iter([document for _, document in pair_predictions(documents, notes, side, missing)])
        return [_indexes([next(found) for _ in case.notes]) for case in cases]
    if source.options["per"]:
        documents = _by_patient(documents, is_saved)
    return [_indexes([document]) for _, document in pair_predictions(documents, cases, side, missing)]


def _by_row(entries: Entries, cases: Sequence[Case], gold: Entries, side: Side) -> list[int]:
    """In a table of both sides, a prediction is for the case in its row, even where texts repeat."""
    if not side.is_shared or len(gold) != len(cases) or not _is_one_grid(entries) or not _is_one_grid(gold):
        return []
    indexes = {row: index for index, row in enumerate(entries.rows)}
    unannotated = side.root.source.shared.get("left_out", ())
    if len(entries) != len(gold) + len(unannotated) or not indexes.keys() >= set(gold.rows):
        return []
    if unannotated:
        side.root.source.count("predictions_for_unannotated_texts", len(unannotated))
    return [indexes[row] for row in gold.rows]


def _is_one_grid(entries: Entries) -> bool:
    return len(entries) > 1 and entries.origins[0] is entries.origins[-1]


def _by_id(entries: Entries, cases: Sequence[Case], side: Side) -> Sequence[int]:
    """The quick way, where both sides have the same IDs, once each, and nothing else could contradict them."""
    shared = side.root.source.shared
    if len(entries) != len(cases) or any(entries.digests) or shared.get("left_out") or "other_ids" in shared:
        return []
    indexes = _indexes_by_id([case.id for case in cases], entries.ids)
    if indexes and entries.texts.count(None) < len(entries):
        for case, index in zip(cases, indexes, strict=True):
            if case.text is not None and entries.texts[index] not in (None, case.text):
                return []
    return indexes


def _indexes_by_id(wanted: list[str | None], ids: list[str | None]) -> Sequence[int]:
    """The index of each wanted ID, or nothing if one is missing or repeated."""
    if None in ids:
        return []
    if wanted == ids:
        return range(len(ids)) if len(set(ids)) == len(ids) else []
    by_id = dict(zip(ids, range(len(ids)), strict=True))
    try:
        return [by_id.pop(name) for name in wanted]
    except KeyError:
        return []


def _document(entries: Entries, index: int) -> Document:
    """A document whose items are indexes of entries, and whose key is its value under `per`."""
    name, text, patient = entries.ids[index], entries.texts[index], entries.patients[index]
    return Document(entries.place(index), name, text, [index], text_digest=entries.digests[index], key=patient or "")


def _indexes(documents: Iterable[Document | None]) -> list[int]:
    return [index for document in documents if document for index in document.items]


def _are_for_notes(documents: Sequence[Document], patients: Sequence[Case], is_saved: bool) -> bool:
    """Under `per`, a file may answer for each note or for each patient."""
    names = {document.id for document in documents}
    are_patients = names <= {case.id for case in patients}
    if is_saved and are_patients:
        digests = {None if case.text is None else text_digest(case.text) for case in patients}
        if all(document.text_digest in digests for document in documents):
            return False
    notes = [note.id for case in patients for note in case.notes if note.id]
    if all(document.key for document in documents):
        have_own_ids = all(one.id != one.key and (one.id or not notes) for one in documents)
        return have_own_ids and len(set(notes)) == len(notes)
    return not are_patients or (names <= set(notes) and len(names) == len(notes))


def _by_patient(documents: Iterable[Document], is_saved: bool) -> list[Document]:
    merged: dict[str | None, Document] = {}
    for one in documents:
        name = one.key or one.id
        digest = one.text_digest if is_saved else None
        merged.setdefault(name, Document(one.place, name, None, [], text_digest=digest)).items.extend(one.items)
    return list(merged.values())
