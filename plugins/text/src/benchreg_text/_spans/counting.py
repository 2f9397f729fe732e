"""Refusing a gold with too many texts from a look at its lines, which is far quicker than reading them."""

from __future__ import annotations

import codecs
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import spelt
from benchreg_text._corpus.records import QUOTE, START
from benchreg_text._formats.declaration import Format
from benchreg_text._formats.marks import CONLL_HEADER
from benchreg_text._formats.side import Side
from benchreg_text._limits import MAX_FILE_BYTES, MIB

_LISTS = ("spans", "entities", "ents", "findings", "tokens")
_SENTENCE = re.compile(rb"\n[ \t\r]*+\n(?:#.*\n)*+(?!-DOCSTART-|-X-)(?=[^\s#])")
_TITLE = re.compile(rb"\n([^|\s]++)\|t\|")
_NEAR = 1000
_FIRST_RECORDS = 200


def expect_texts(file: DataFile, tool: Format | None, side: Side) -> None:
    """Refuse a `file` of gold that surely has too many texts. Any other is counted as it is read."""
    source = side.root.source
    # A file may have the same text once for each annotator, and only a run that chooses one can take it.
    if source.case_limit is None or side.annotators.chosen or "annotators" in source.shared:
        return
    limit, _ = source.case_limit
    if not file.head or os.path.getsize(file.path) < limit:
        return
    if tool is not None and tool.name == "pubtator":
        # An article that is repeated counts once.
        names: set[bytes] = set()
        for found in _openings(_TITLE, file, limit):
            names.update(found)
            source.expect_cases(len(names))
        return
    opening = _SENTENCE if tool is not None and tool.name == "conll" else None
    if tool is None and file.has_json_objects:
        opening = _list_key(file)
    if opening is None:
        return
    # A header looks like a sentence.
    count = -1 if opening is _SENTENCE and CONLL_HEADER.match(file.head) else 0
    for found in _openings(opening, file, limit):
        count += len(found)
        source.expect_cases(count)


def _openings(opening: re.Pattern[bytes], file: DataFile, limit: int) -> Iterator[list[bytes]]:
    """The matches in each block of a file. It gives up once the rate so far is well short of the `limit`."""
    count = size = 0
    for block in _blocks(file):
        found = opening.findall(block)
        yield found
        count += len(found)
        size += len(block)
        if 2 * count * os.path.getsize(file.path) < limit * size:
            return


def _list_key(file: DataFile) -> re.Pattern[bytes] | None:
    """Where each record is a text, the key of its list, which it has once. Inside a string its quotes would differ."""
    if spelt((*START, *QUOTE, "span", "offset"), file.first):
        # Each record may be a span.
        return None
    records = [json.dumps(record) for record in _first_records(file)]
    for key in spelt(_LISTS, file.first):
        written = json.dumps(key)
        if type(file.first[key]) is list and all(record.count(f"{written}: ") == 1 for record in records):
            return re.compile(re.escape(written.encode()) + rb"\s*:\s*\[")
    return None


def _first_records(file: DataFile) -> Iterator[object]:
    """Enough records to show whether their spans, or other parts, have lists under the same key."""
    yield file.first
    with suppress(OSError, ValueError, RecursionError), open(file.path, "rb") as stored:
        content = stored.read(MIB).decode(errors="replace")
        end = 0
        for _ in range(_FIRST_RECORDS):
            record, end = json.JSONDecoder().raw_decode(content, content.index("{", end))
            yield record


def _blocks(file: DataFile) -> Iterator[bytes]:
    """The file's lines, many at a time, each after a line end. A block ends at an empty line if one is near."""
    with suppress(OSError), open(file.path, "rb") as content:
        if content.peek(3).startswith(codecs.BOM_UTF8):
            content.read(3)
        opening = b"\n\n"
        while content.peek(1):
            lines = [opening, content.read(MIB), content.readline(MAX_FILE_BYTES)]
            opening = b"\n"
            for line in islice(content, _NEAR):
                lines.append(line)
                if line.isspace():
                    opening = b"\n\n"
                    break
            yield b"".join(lines)
