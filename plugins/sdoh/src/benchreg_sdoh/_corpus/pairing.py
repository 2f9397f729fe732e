"""Pairing each prediction that was made elsewhere with its case, by ID or by text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from attrs import define

from benchreg_sdoh._case import text_digest
from benchreg_sdoh._corpus.place import Place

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
    "predict on the very text of the gold, line ends included; a trigger's own words go under quote",
)


class Case(Protocol):
    """What pairing needs of either task's case."""

    @property
    def id(self) -> str | None: ...

    @property
    def text(self) -> str: ...


@define(repr=False)
class Entry:
    """One case's prediction, which can be checked only when `load` is given the case."""

    id: str | None
    text_digest: str | None
    place: Place
    load: Callable[[Any], list[Any]]
    is_used: bool = False


def pair_with_cases(
    entries: Iterable[Entry], cases: Iterable[Case], root: Place, *, missing: str
) -> Iterator[tuple[Any, list[Any]]]:
    """Every case with its prediction. A prediction that no case takes is a fault, as its ID may be misspelt."""
    index = _Index(entries)
    source = root.source
    if missing == "empty":
        source.count("missing_predictions", 0)
    if not index.entries and not source.has_faults:
        root.warn("the predictions' path holds no predictions", "name a table's own file, and not its folder")
    lacking = []
    for number, case in enumerate(cases, 1):
        entry = index.take(case)
        if entry is None:
            name = root.about(case.text).shown(case.id or "")
            lacking.append((case.id or "", f"id {name}" if name else f"case {number}"))
            if missing == "empty":
                source.count("missing_predictions")
        yield case, entry.load(case) if entry else []
    if strays := _strays(index.entries, root):
        _report_strays(strays, [name for name, _ in lacking if name])
    if missing != "empty":
        mend = (
            "add one, even an empty one (in a table, a row with its id alone), "
            "or score such cases as empty with --set missing=empty"
        )
        for _, detail in lacking:
            root.invalid("a case has no prediction", mend, detail=detail)


def _strays(entries: Iterable[Entry], root: Place) -> list[Entry]:
    """The entries that no case took, but for those whose case `validate` may have had to leave out."""
    faulty = {Path(fault.file) for fault in root.source.faults if fault.code not in root.codes.all()}
    if any(file.suffix.lower() not in (".txt", ".ann") for file in faulty):
        return []
    excused = {file.stem for file in faulty}
    return [entry for entry in entries if not entry.is_used and (entry.id or "").rpartition("/")[2] not in excused]


def _report_strays(strays: Iterable[Entry], lacking: Sequence[str]) -> None:
    alike = {mend: set(map(undo, lacking)) for mend, undo in _SLIPS.items()}
    for entry in strays:
        name = entry.id or ""
        mends = [mend for mend, undo in _SLIPS.items() if name and undo(name) in alike[mend]]
        cause = "a prediction is for no case, or is a second one for its case"
        entry.place.invalid(cause, mends[0] if mends else _STRAY_FIX, name=name)


class _Index:
    """Predictions by ID and by text. Cases with one text take that text's predictions in turn, or share a lone one.

    Like the gold's, the IDs of several JSON files may each start again at 1, if the texts tell the records apart.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self._by_id: defaultdict[str | None, dict[str | None, Entry]] = defaultdict(dict)
        self._by_text: defaultdict[tuple[str | None, bool], list[Entry]] = defaultdict(list)
        self._turns: Counter[tuple[str | None, bool]] = Counter()
        for entry in self.entries:
            if entry.id is not None:
                namesakes = self._by_id[entry.id]
                if namesakes and (entry.text_digest is None or None in namesakes or entry.text_digest in namesakes):
                    entry.is_used = True
                    entry.place.invalid("two predictions have the same id", "give each case one", name=entry.id)
                    continue
                namesakes[entry.text_digest] = entry
            if entry.text_digest:
                self._by_text[entry.text_digest, entry.id is not None].append(entry)

    def take(self, case: Case) -> Entry | None:
        digest = text_digest(case.text)
        entry: Entry | None
        if namesakes := self._by_id.get(case.id):
            entry = namesakes.get(digest) or next(iter(namesakes.values()))
            if entry.is_used:
                mend = "give each case an id of its own, or give each prediction its text_digest"
                entry.place.invalid("a prediction's id fits more than one case", mend, name=case.id or "")
            elif entry.text_digest not in (None, digest):
                entry.place.invalid(*TEXT_DIFFERS, name=case.id or "")
        else:
            # Only a case that has no ID, as in a manifest, may take a prediction that has one.
            entry = self._next((digest, False)) or (self._next((digest, True)) if case.id is None else None)
        if entry:
            entry.is_used = True
        return entry

    def _next(self, key: tuple[str, bool]) -> Entry | None:
        candidates = self._by_text.get(key, [])
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        turn = self._turns[key]
        self._turns[key] += 1
        return candidates[turn] if turn < len(candidates) else None
