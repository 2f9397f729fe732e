"""Predictions made elsewhere: finding them, pairing each with its case, and saving a run's own."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from attrs import define, frozen

from benchreg_sdoh._case import text_digest
from benchreg_sdoh._corpus.brat import read_brat
from benchreg_sdoh._corpus.export import read_export
from benchreg_sdoh._corpus.files import JSON_SUFFIXES, Files, find_files, read_text
from benchreg_sdoh._corpus.note import Note
from benchreg_sdoh._corpus.place import Place
from benchreg_sdoh._corpus.records import Record, read_records, record_id
from benchreg_sdoh._limits import MAX_TEXT_BYTES

SAVED_VERSION = 1

_DIGEST = re.compile(r"(?:sha256:)?([0-9a-f]{64})")


class Case(Protocol):
    """What pairing needs of either task's case."""

    @property
    def id(self) -> str | None: ...

    @property
    def text(self) -> str: ...


@frozen
class Dialect:
    """How a task reads one case's prediction, from a note or from the list under one of `keys` in a JSON record."""

    keys: Sequence[str]
    from_note: Callable[[Note, Any], list[Any]]
    from_list: Callable[[list[Any], Place, Any], list[Any]]
    as_written: bool = False


@define(repr=False)
class Entry:
    """One case's prediction, which can be checked only when `load` is given the case."""

    id: str | None
    text_digest: str | None
    place: Place
    load: Callable[[Any], list[Any]]
    is_used: bool = False


def read_entries(root: Place, dialect: Dialect) -> Iterator[Entry]:
    """The predictions in a folder, an .ann file or a JSON file."""
    if not os.path.exists(root.file):
        root.unreadable("the predictions' path does not exist", "check the path that --predictions names")
        return
    for files in find_files(root):
        if ".ann" in files.paths:
            yield _brat_entry(files, root, dialect)
        for suffix in JSON_SUFFIXES:
            if suffix in files.paths:
                yield from json_entries(root.in_file(files.paths[suffix]), dialect, is_pipe=files.is_pipe)


def json_entries(file: Place, dialect: Dialect, *, is_pipe: bool = False) -> Iterator[Entry]:
    """The predictions in one JSON or JSON Lines file, whatever its suffix."""
    for record, place in read_records(file, is_pipe=is_pipe):
        if entry := _json_entry(record, place, dialect):
            yield entry


def identify(name: object, text: object, digest: object, place: Place) -> tuple[str | None, str | None] | None:
    """The ID and the text digest that name a prediction's case, or None after a fault."""
    match = _DIGEST.fullmatch(digest.lower()) if type(digest) is str else None
    given = match[1] if match else None
    # A lone surrogate gives a digest that no case has, which is reported as such.
    computed = text_digest(text.encode(errors="backslashreplace").decode()) if type(text) is str else None
    if (digest is not None and not given) or (text is not None and not computed):
        place.invalid("a text or a text_digest is malformed", "a text_digest is the hex SHA-256 of the text's UTF-8")
    elif given and computed and given != computed:
        place.invalid("a text and its text_digest disagree", "give only one of them")
    elif name is None and not given and not computed:
        place.invalid("a prediction does not say which case it is for", "give it an id, a text or a text_digest")
    elif (known_as := record_id(name, place)) or name is None:
        return known_as, given or computed
    return None


def pair_with_cases(
    entries: Iterable[Entry], cases: Iterable[Case], root: Place, *, missing: str
) -> Iterator[tuple[Any, list[Any]]]:
    """Every case with its prediction. A prediction that no case takes is a fault, as its ID may be misspelt."""
    index = _Index(entries)
    source = root.source
    if missing == "empty":
        source.count("missing_predictions", 0)
    lacking = []
    for number, case in enumerate(cases, 1):
        entry = index.take(case)
        if entry is None and missing == "empty":
            source.count("missing_predictions")
        elif entry is None:
            lacking.append(f"case {number}" if case.id is None else f"id {case.id}")
        yield case, entry.load(case) if entry else []
    for entry in _strays(index.entries, root):
        entry.place.invalid(
            "a prediction is for no case, or is a second one for its case",
            "use the gold's id or its very text: a BRAT note's id is its path in the folder, with no suffix",
            detail=f"id {entry.id}" if entry.id else "",
        )
    for name in lacking:
        root.invalid(
            "a case has no prediction",
            "add one, even an empty one, or score such cases as empty with --set missing=empty",
            detail=name,
        )


def _strays(entries: Iterable[Entry], root: Place) -> list[Entry]:
    """The entries that no case took, but for those whose case `validate` may have had to leave out."""
    faulty = {Path(fault.file) for fault in root.source.faults if fault.code not in root.codes.all()}
    if any(file.suffix.lower() not in (".txt", ".ann") for file in faulty):
        return []
    excused = {file.stem for file in faulty}
    return [entry for entry in entries if not entry.is_used and (entry.id or "").rpartition("/")[2] not in excused]


def saved_lines(pairs: Sequence[tuple[Case, Any]], key: str, spell: Callable[[Any], Record]) -> bytes:
    """JSON Lines that `read_entries` reads back. `spell` turns an item of a prediction into JSON data."""
    names = Counter(case.id for case, _ in pairs)
    has_ids = None not in names and len(names) == len(pairs)
    lines = []
    for case, prediction in pairs:
        record: Record = {"schema_version": SAVED_VERSION, **({"id": case.id} if has_ids else {})}
        record |= {"text_digest": text_digest(case.text), key: [spell(item) for item in prediction]}
        lines.append(json.dumps(record) + "\n")
    return "".join(lines).encode()


class _Index:
    """Predictions by ID and by text. Cases with one text take that text's predictions in turn, or share a lone one."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self._by_id: dict[str | None, Entry] = {}
        self._by_text: defaultdict[tuple[str | None, bool], list[Entry]] = defaultdict(list)
        self._turns: Counter[tuple[str | None, bool]] = Counter()
        for entry in self.entries:
            if entry.id is not None and self._by_id.setdefault(entry.id, entry) is not entry:
                entry.is_used = True
                entry.place.invalid("two predictions have the same id", "give each case one", detail=f"id {entry.id}")
            elif entry.text_digest:
                self._by_text[entry.text_digest, entry.id is not None].append(entry)

    def take(self, case: Case) -> Entry | None:
        digest = text_digest(case.text)
        entry = self._by_id.get(case.id)
        if entry is None:
            # Only a case that has no ID, as in a manifest, may take a prediction that has one.
            entry = self._next((digest, False)) or (self._next((digest, True)) if case.id is None else None)
        elif entry.is_used:
            mend = "give each case an id of its own, or name the cases by text_digest"
            entry.place.invalid("a prediction's id fits more than one case", mend, detail=f"id {entry.id}")
        elif entry.text_digest not in (None, digest):
            entry.place.invalid(
                "a prediction's text differs from the gold's",
                "predict on the very text of the gold, line ends included; a trigger's own words go under quote",
                detail=f"id {entry.id}",
            )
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


def _brat_entry(files: Files, root: Place, dialect: Dialect) -> Entry:
    place = root.in_file(files.paths[".ann"])
    text = read_text(root.in_file(files.paths[".txt"]), MAX_TEXT_BYTES, "a note") if ".txt" in files.paths else None

    def load(case: Case) -> list[Any]:
        note = read_brat(case.id, case.text, place, as_written=dialect.as_written)
        return dialect.from_note(note, case) if note else []

    return Entry(unicodedata.normalize("NFC", files.name), None if text is None else text_digest(text), place, load)


def _json_entry(record: Record, place: Place, dialect: Dialect) -> Entry | None:
    if "entities" in record and "findings" not in record:
        note = read_export(record, place)
        return Entry(note.id, text_digest(note.text), place, partial(dialect.from_note, note)) if note else None
    if record.get("schema_version", SAVED_VERSION) != SAVED_VERSION:
        place.invalid(f"saved predictions are not of version {SAVED_VERSION}", "read them with a newer benchreg")
    names = identify(record.get("id"), record.get("text"), record.get("text_digest"), place)
    items = next((record[key] for key in dialect.keys if key in record), None)
    if type(items) is not list:
        key = dialect.keys[0]
        place.invalid(f"a prediction lacks its list of {key}", f'write it as {{"id": ..., "{key}": [...]}}')
        items = []
    return names and Entry(*names, place, partial(dialect.from_list, items, place))
