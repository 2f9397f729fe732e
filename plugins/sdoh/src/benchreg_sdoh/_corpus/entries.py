"""Predictions made elsewhere: finding them in files, and saving a run's own."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from attrs import frozen

from benchreg_sdoh._case import text_digest
from benchreg_sdoh._corpus.brat import read_brat
from benchreg_sdoh._corpus.export import read_export
from benchreg_sdoh._corpus.files import JSON_SUFFIXES, Files, find_files, read_text
from benchreg_sdoh._corpus.note import Note
from benchreg_sdoh._corpus.pairing import Case, Entry
from benchreg_sdoh._corpus.place import Place
from benchreg_sdoh._corpus.records import Record, read_records, record_id
from benchreg_sdoh._limits import MAX_TEXT_BYTES

SAVED_VERSION = 1

_DIGEST = re.compile(r"(?:sha256:)?([0-9a-f]{64})")


@frozen
class Dialect:
    """How a task reads one case's prediction, from a note or from the list under one of `keys` in a JSON record."""

    keys: Sequence[str]
    from_note: Callable[[Note, Any], list[Any]]
    from_list: Callable[[list[Any], Place, Any], list[Any]]
    as_written: bool = False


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
