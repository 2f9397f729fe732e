"""Everything in a corpus, item by item: BRAT pairs as notes, and JSON as records."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterator

from benchreg_sdoh._corpus.files import JSON_SUFFIXES, Fence, Files, find_files, read_text
from benchreg_sdoh._corpus.note import Note
from benchreg_sdoh._corpus.place import Place
from benchreg_sdoh._corpus.records import Record, read_records
from benchreg_sdoh._limits import MAX_TEXT_BYTES


def read_corpus(
    root: Place, fence: Fence | None = None, *, as_written: bool = False
) -> Iterator[tuple[Note | Record, Place]]:
    """The notes and records under `root`, with their places. Within one JSON file, no two records share an ID."""
    if not os.path.exists(root.file):
        root.unreadable("the data's path does not exist", "check the path that --data names")
        return
    for files in find_files(root, fence):
        if (".txt" in files.paths or ".ann" in files.paths) and (note := _read_pair(files, root, as_written)):
            yield note, note.place
        for suffix in JSON_SUFFIXES:
            if suffix in files.paths:
                yield from _with_unique_ids(read_records(root.in_file(files.paths[suffix]), is_pipe=files.is_pipe))


def _read_pair(files: Files, root: Place, as_written: bool) -> Note | None:
    from benchreg_sdoh._corpus.brat import read_brat

    if ".ann" not in files.paths:
        root.in_file(files.paths[".txt"]).invalid(
            "a .txt has no .ann, so it may be unannotated and not negative",
            "add an empty .ann if the note has no findings, or else move the file out of the folder",
        )
        return None
    annotations = root.in_file(files.paths[".ann"])
    if ".txt" not in files.paths:
        annotations.invalid("an .ann has no .txt", "put the note beside it, under the same name")
        return None
    text = read_text(root.in_file(files.paths[".txt"]), MAX_TEXT_BYTES, "a note")
    if text is None:
        return None
    return read_brat(unicodedata.normalize("NFC", files.name), text, annotations, as_written=as_written)


def _with_unique_ids(records: Iterator[tuple[Record, Place]]) -> Iterator[tuple[Record, Place]]:
    seen = set()
    for record, place in records:
        if type(record.get("id")) in (str, int):
            name = str(record["id"])
            if name in seen:
                place.invalid("two records of one file have the same id", "give each record an id of its own")
            seen.add(name)
        yield record, place
