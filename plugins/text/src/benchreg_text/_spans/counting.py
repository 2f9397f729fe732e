"""Refusing a gold with too many texts from a look at its lines, which is far quicker than reading them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import spelt
from benchreg_text._formats.declaration import Format
from benchreg_text._formats.side import Side
from benchreg_text._limits import MAX_FILE_BYTES, MIB

_LISTS = ("spans", "entities", "ents", "findings", "tokens")
_ONE_RECORD_A_LINE = re.compile(r'\{\s*".*(?:\}[ \t\r]*\n\{|\Z)')
_TITLE = re.compile(rb"\n([^|\s]++)\|t\|")
# No text takes fewer bytes than this, with its ID.
_LEAST_BYTES = 10


def expect_texts(file: DataFile, tool: Format | None, side: Side) -> None:
    """Refuse a `file` of gold that surely has too many texts. Any other is counted as it is read."""
    source = side.root.source
    # A file may have the same text once for each annotator, and only a run that chooses one can take it.
    if source.case_limit is None or side.annotators.chosen or "annotators" in source.shared or not file.head:
        return
    limit, _ = source.case_limit
    if os.path.getsize(file.path) < _LEAST_BYTES * limit:
        return
    if tool is not None and tool.name == "pubtator":
        names: set[bytes] = set()
        for block in _blocks(file):
            names.update(_TITLE.findall(block))
            source.expect_cases(len(names))
    elif tool is None and _ONE_RECORD_A_LINE.match(file.head) and _has_list(file):
        count = 0
        for block in _blocks(file):
            count += block.count(b"\n{")
            source.expect_cases(count)


def _has_list(file: DataFile) -> bool:
    """Whether a record is a text, and not one span."""
    return any(type(file.first[key]) is list for key in spelt(_LISTS, file.first))


def _blocks(file: DataFile) -> Iterator[bytes]:
    """The file's lines, many at a time, each after a line end."""
    with suppress(OSError), open(file.path, "rb") as content:
        while content.peek(1):
            yield b"\n" + content.read(MIB) + content.readline(MAX_FILE_BYTES)
