"""Pairing each prediction that was made elsewhere with its case, by ID or by text."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

from benchreg_text._checks import text_digest
from benchreg_text._corpus.document import SAVED_VERSION, Document
from benchreg_text._corpus.place import Place

#: The usual ways in which an ID gets changed, each as a function that undoes the difference, with its mend.
_SLIPS: dict[str, Callable[[str], str]] = {
    "its id lacks the gold's leading zeros, or has a decimal point: keep the ids as text in spreadsheets and pandas": (
        lambda name: name.removesuffix(".0").lstrip("0")
    ),
    "its id is the gold's but for the suffix: a BRAT note's id has none": (
        lambda name: re.sub(r"\.(?:txt|ann)$", "", name)
    ),
    "its id is the gold's but for the folder: use the same sub-folders, or point --data at the one that you predict": (
        lambda name: re.split(r"[/\\]", name)[-1]
    ),
    "its id is the gold's but for capitals or blanks: spell it as the gold does": lambda name: name.strip().casefold(),
}
_STRAY_FIX = "remove it, or use the gold's id or its very text: a BRAT note's id is its path without the suffix"

TEXT_DIFFERS = (
    "a prediction's text differs from the gold's",
    "predict on the very text of the gold, line ends included; a span's own words go under quote",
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
    index = _Index(documents)
    source = root.source
    if missing == "empty":
        source.count("missing_predictions", 0)
    if not index.unused and not source.has_faults:
        root.warn("the predictions' path holds no predictions", "name a table's own file, and not its folder")
    lacking = []
    for number, case in enumerate(cases, 1):
        entry = index.take(case)
        if entry is None:
            name = root.about(case.text or "").shown(case.id or "")
            lacking.append((case.id or "", f"id {name}" if name else f"case {number}"))
            if missing == "empty":
                source.count("missing_predictions")
        yield case, entry
    if strays := _strays(index.unused, root):
        _report_strays(strays, [name for name, _ in lacking if name])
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


def _strays(entries: Iterable[Document], root: Place) -> list[Document]:
    """The entries that no case took, but for those whose case `validate` may have had to leave out."""
    faulty = {Path(fault.file) for fault in root.source.faults if fault.code not in root.codes.all()}
    if any(file.suffix.lower() not in (".txt", ".ann") for file in faulty):
        return []
    excused = {file.stem for file in faulty}
    return [entry for entry in entries if (entry.id or "").rpartition("/")[2] not in excused]


def _report_strays(strays: Iterable[Document], lacking: Sequence[str]) -> None:
    alike = {mend: set(map(undo, lacking)) for mend, undo in _SLIPS.items()}
    for entry in strays:
        name = entry.id or ""
        mends = [mend for mend, undo in _SLIPS.items() if name and undo(name) in alike[mend]]
        cause = "a prediction is for no case, or is a second one for its case"
        if entry.key == "conll":
            cause, mends = "a predicted sentence is not in the gold", ["give it the gold's very tokens and breaks"]
        elif name and not lacking:
            mends = ["remove it or, if the gold has no IDs, as CoNLL has none, name its case by its text"]
        entry.place.invalid(cause, mends[0] if mends else _STRAY_FIX, name=name)


class _Index:
    """Predictions by ID and by text. Cases with one text take that text's predictions in turn, or share a lone one.

    Like the gold's, the IDs of several JSON files may each start again at 1, if the texts tell the records apart.
    """

    def __init__(self, documents: Iterable[Document]) -> None:
        self.unused: dict[Document, None] = {}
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

    def take(self, case: Case) -> Document | None:
        digest = None if case.text is None else text_digest(case.text)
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

    def _next(self, key: tuple[str | None, bool]) -> Document | None:
        candidates = self._by_text.get(key, [])
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        turn = self._turns[key]
        self._turns[key] += 1
        return candidates[turn] if turn < len(candidates) else None
