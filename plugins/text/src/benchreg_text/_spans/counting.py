"""Refusing a gold with too many texts from a look at its lines, which is far quicker than reading them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import spelt
from benchreg_text._formats.declaration import Format
from benchreg_text._formats.side import Side
from benchreg_text._limits import MAX_FILE_BYTES, MIB

_LISTS = ("spans", "entities", "ents", "findings", "tokens")
_SENTENCE = re.compile(rb"\n[ \t\r]*+\n(?:#.*\n)*+(?!-DOCSTART-|-X-)(?=[^\s#])")
_TITLE = re.compile(rb"\n([^|\s]++)\|t\|")
_NEAR = 1000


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
    count = 0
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
    for key in spelt(_LISTS, file.first):
        written = json.dumps(key)
        if type(file.first[key]) is list and json.dumps(file.first).count(f"{written}: ") == 1:
            return re.compile(re.escape(written.encode()) + rb"\s*:\s*\[")
    return None


def _blocks(file: DataFile) -> Iterator[bytes]:
    """The file's lines, many at a time, each after a line end. A block ends at an empty line if one is near."""
    with suppress(OSError), open(file.path, "rb") as content:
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
