"""Pairing each prediction that was made elsewhere with its case, by ID or by text."""

from __future__ import annotations

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

from benchreg import begins_with
from benchreg_text._checks import Problem, text_digest
from benchreg_text._corpus.document import SAVED_VERSION, Document
from benchreg_text._corpus.place import Place

#: The usual ways in which an ID gets changed, each as a function that undoes the difference, with its mend.
_SLIPS: dict[str, Callable[[str], str]] = {
    "the ids differ only in leading zeros or a decimal point: keep them as text in spreadsheets and pandas": (
        lambda name: name.removesuffix(".0").lstrip("0")
    ),
    "the ids differ only in the suffix: a BRAT note's id has none": (lambda name: re.sub(r"\.(?:txt|ann)$", "", name)),
    "the ids differ only in the folder: use the same sub-folders, or point --data at the one that you predict": (
        lambda name: re.split(r"[/\\]", name)[-1]
    ),
    "the ids differ only in capitals or blanks: spell them as the gold does": lambda name: name.strip().casefold(),
}

TEXT_DIFFERS = (
    "a prediction's text differs from the gold's",
    "predict on the exact text of the gold, line ends included; a span's own words go under quote",
)


class Case(Protocol):
    """What pairing needs of a task's case."""

    @property
    def id(self) -> str | None: ...

    @property
    def text(self) -> str | None: ...


C = TypeVar("C", bound=Case)


def pair_with_cases(
    documents: Iterable[Document], cases: Iterable[C], root: Place, *, missing: str
) -> Iterator[tuple[C, Document | None]]:
    """Every case with its prediction. A prediction that no case takes is a fault, as its ID may be misspelt."""
    if missing == "empty":
        root.source.count("missing_predictions", 0)
    if isinstance(documents, list) and isinstance(cases, list):
        in_order = _by_id_alone(documents, cases)
        if in_order:
            return zip(cases, in_order, strict=True)
    return _paired_in_turn(documents, cases, root, missing)


def _by_id_alone(documents: Sequence[Document], cases: Sequence[Case]) -> list[Document] | None:
    """The predictions in the order of the cases, where their IDs pair them one to one and no text says otherwise."""
    waiting = {document.id: document for document in documents}
    if None in waiting or not len(waiting) == len(documents) == len(cases):
        return None
    in_order = []
    for case in cases:
        document = waiting.pop(case.id, None)
        if document is None or document.text_digest or (document.text is not None and document.text != case.text):
            return None
        in_order.append(document)
    return in_order


def _paired_in_turn(
    documents: Iterable[Document], cases: Iterable[C], root: Place, missing: str
) -> Iterator[tuple[C, Document | None]]:
    index = _Index(documents)
    source = root.source
    if not index.unused and not source.has_faults:
        # A system may find nothing, but a folder that has files of no format is a slip.
        has_files = os.path.isdir(root.file) and any(name[0] != "." for name in os.listdir(root.file))
        report = root.invalid if has_files else root.warn
        report("the predictions' path holds no predictions", "name a table's own file, and not its folder")
    lacking = []
    for number, case in enumerate(cases, 1):
        entry = index.take(case)
        if entry is None:
            name = root.about(case.text or "").shown(case.id or "")
            lacking.append((case.id or "", f"id {name}" if name else f"case {number}"))
            if missing == "empty":
                source.count("missing_predictions")
        yield case, entry
    strays = _strays(index.unused, root)
    # A case without a prediction may be that of a stray whose ID is misspelt.
    if source.is_sample and not (missing == "empty" and _has_slips(strays, lacking)):
        unsampled = {entry for entry in strays if not index.is_second(entry) and index.can_pair(entry)}
        source.outside_sample(len(unsampled))
        strays = [entry for entry in strays if entry not in unsampled]
    if strays:
        _report_strays(strays, [name for name, _ in lacking if name], index)
    if missing != "empty":
        mend = (
            "add one, even an empty one (in a table, a row with its id alone), "
            "or score such cases as empty with --set missing=empty"
        )
        for _, detail in lacking:
            root.invalid("a case has no prediction", mend, detail=detail)


def saved_lines(pairs: Sequence[tuple[Case, dict[str, Any]]]) -> bytes:
    """JSON Lines that pair with these cases again, from each case and the other keys of its record."""
    names = Counter(case.id for case, _ in pairs)
    has_ids = None not in names and len(names) == len(pairs)
    lines = []
    for case, content in pairs:
        record = {"schema_version": SAVED_VERSION, **({"id": case.id} if has_ids else {})}
        record |= {"text_digest": None if case.text is None else text_digest(case.text), **content}
        lines.append(json.dumps(record) + "\n")
    return "".join(lines).encode()


def is_saved_predictions(path: Path) -> bool:
    """Whether a file begins as `saved_lines` begins one. Notes and gold have their text, and no digest of it."""
    start = rb'\{"schema_version": \d+, ("id": "([^"\\]|\\.)*", )?"text_digest": (null|"\w+"), "(?!text")'
    return begins_with(start)(path)


def _strays(entries: Iterable[Document], root: Place) -> list[Document]:
    """The entries that no case took, but for those whose case `validate` may have had to leave out."""
    faulty = {Path(fault.file) for fault in root.source.faults if fault.code not in root.codes.all()}
    if any(file.suffix.lower() not in (".txt", ".ann") for file in faulty):
        return []
    excused = {file.stem for file in faulty}
    return [entry for entry in entries if (entry.id or "").rpartition("/")[2] not in excused]


def _has_slips(strays: Sequence[Document], lacking: Sequence[tuple[str, str]]) -> bool:
    for undo in _SLIPS.values():
        if {undo(name) for name, _ in lacking if name} & {undo(entry.id) for entry in strays if entry.id}:
            return True
    return False


def _report_strays(strays: Iterable[Document], lacking: Sequence[str], index: _Index) -> None:
    alike = {mend: set(map(undo, lacking)) for mend, undo in _SLIPS.items()}
    for entry in strays:
        name = entry.id or ""
        mends = [mend for mend, undo in _SLIPS.items() if name and undo(name) in alike[mend]]
        cause, mend = _stray_problem(entry, index)
        entry.place.invalid(cause, mends[0] if mends else mend, name=name)


def _stray_problem(entry: Document, index: _Index) -> Problem:
    """Why no case took a prediction."""
    place = entry.place
    if index.is_second(entry):
        return "a prediction is a second one for its case", "keep one, with all that is predicted for the case"
    if entry.key == "conll":
        return "a predicted sentence is not in the gold", "give it the gold's exact tokens and breaks"
    if entry.id is not None and index.has_ids:
        brat = ": a BRAT note's id is its path without the suffix" * place.file.lower().endswith(".ann")
        return "a prediction matches no case: its id is not in the gold", f"correct the id, or remove it{brat}"
    if entry.text_digest and index.texts:
        mend = "give the gold's exact text, line ends included, or remove the prediction"
        return "a prediction matches no case: its text is not in the gold", mend
    key, other = ("text", "id") if entry.id is None else ("id", "text")
    mend = f"name each prediction's case by its {other}"
    if place.source.shared.get("is_conll"):
        mend += ": in CoNLL, that is a sentence's tokens joined by spaces"
    elif place.codes.columns_option:
        mend = f"name the gold's own column with --set columns={key}:HEADING, or {mend}"
    return f"a prediction names its case by {key}, and the gold has no {key}s", mend


class _Index:
    """Predictions by ID and by text. Cases with one text take that text's predictions in turn, or share a lone one.

    Like the gold's, the IDs of several JSON files may each start again at 1, if the texts tell the records apart.
    """

    def __init__(self, documents: Iterable[Document]) -> None:
        self.unused: dict[Document, None] = {}
        # What the cases have to be named by. Their texts are noted only if some prediction gives one.
        self.has_ids = False
        self.texts: set[str] = set()
        self._by_id: defaultdict[str | None, dict[str | None, Document]] = defaultdict(dict)
        self._by_text: defaultdict[tuple[str | None, bool], list[Document]] = defaultdict(list)
        self._turns: Counter[tuple[str | None, bool]] = Counter()
        for document in documents:
            if document.text is not None:
                document.text_digest, document.text = text_digest(document.text), None
            digest = document.text_digest
            if document.id is not None:
                namesakes = self._by_id[document.id]
                if namesakes and (digest is None or None in namesakes or digest in namesakes):
                    document.place.invalid("two predictions have the same id", "give each case one", name=document.id)
                    continue
                namesakes[digest] = document
            if digest:
                self._by_text[digest, document.id is not None].append(document)
            self.unused[document] = None
        self._count = len(self.unused)
        self._has_digests = bool(self._by_text)

    def take(self, case: Case) -> Document | None:
        digest = text_digest(case.text) if self._has_digests and case.text is not None else None
        self.has_ids = self.has_ids or case.id is not None
        if digest:
            self.texts.add(digest)
        document: Document | None
        if namesakes := self._by_id.get(case.id):
            document = namesakes.get(digest) or next(iter(namesakes.values()))
            if document not in self.unused:
                mend = "give each case an id of its own, or give each prediction its text_digest"
                document.place.invalid("a prediction's id fits more than one case", mend, name=case.id or "")
            elif digest and document.text_digest not in (None, digest):
                document.place.invalid(*TEXT_DIFFERS, name=case.id or "")
        else:
            # Only a case that has no ID, as in a manifest, may take a prediction that has one.
            document = self._next((digest, False)) or (self._next((digest, True)) if case.id is None else None)
        if document:
            self.unused.pop(document, None)
        return document

    def can_pair(self, document: Document) -> bool:
        """Whether any case has taken a prediction, and this one names its case in a way that the cases have."""
        is_named = (document.id is not None and self.has_ids) or bool(document.text_digest and self.texts)
        return is_named and len(self.unused) < self._count

    def is_second(self, document: Document) -> bool:
        """Whether the case of a prediction that is left over has taken another."""
        if document.id is not None and self.has_ids:
            return any(other not in self.unused for other in self._by_id[document.id].values())
        return document.text_digest in self.texts

    def _next(self, key: tuple[str | None, bool]) -> Document | None:
        candidates = self._by_text.get(key, [])
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        turn = self._turns[key]
        self._turns[key] += 1
        return candidates[turn] if turn < len(candidates) else None
