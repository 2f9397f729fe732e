"""One input, as a format's mark and its reader see it: a file, a pipe or a Python caller's records."""

from __future__ import annotations

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any, BinaryIO

from benchreg import Refusal, ShapeError, Source, decode_blocks, split_sheet
from benchreg_text._corpus.files import JSON_SUFFIXES
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import (
    ID,
    TEXT,
    Record,
    Records,
    given_records,
    json_records,
    pair_records,
    table_records,
)
from benchreg_text._limits import MAX_FILE_BYTES, MIB

_HEAD_BYTES = 4096
_PAIRS = re.compile(r'\[\s*(?:\[\s*)?"')
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet")


class DataFile:
    """`place` takes its faults, and `path` is its path, which is "" for a caller's records.

    `name` is its path within the folder that the user named, without the suffix and with slashes. `siblings` has the
    paths of the files of that name, by suffix. `suffix` is in lower case, and is the one before any ".gz".
    """

    def __init__(
        self,
        place: Place,
        *,
        name: str = "",
        siblings: Mapping[str, str] | None = None,
        given: Iterable[Any] | None = None,
    ) -> None:
        self.place = place
        self.path = place.file
        self.name = name
        self.siblings = siblings or {}
        stored = split_sheet(self.path)[0]
        self.suffix = os.path.splitext(stored.name.lower().removesuffix(".gz"))[1]
        self.given = given
        # A pipe and a caller's records can be read only once.
        self._stream: Records | None = None
        if given is not None:
            self._stream = given_records(given, place)
        elif not siblings and not stored.is_file():
            self._stream = json_records(place, is_pipe=True)

    @property
    def is_stream(self) -> bool:
        """Whether it is a pipe or a caller's records, which have no `head` and no `text`."""
        return self._stream is not None

    @cached_property
    def head(self) -> str:
        """Its first 4,096 bytes, unpacked and without leading blanks. Only the ASCII in them reads right."""
        if self.is_stream or not os.path.isfile(self.path):
            return ""
        try:
            with open(self.path, "rb") as file:
                head = file.read(_HEAD_BYTES)
            if head.startswith(b"\x1f\x8b"):
                with gzip.open(self.path) as unpacked:
                    head = unpacked.read(_HEAD_BYTES)
        except (OSError, EOFError, zlib.error):
            return ""
        return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").decode("latin-1")

    @cached_property
    def is_json(self) -> bool:
        """Whether it holds JSON records, by its name or else by how it begins."""
        return self.is_stream or self.suffix in JSON_SUFFIXES or re.match(r'\[?\s*\{\s*"', self.head) is not None

    @property
    def has_json_objects(self) -> bool:
        """Whether it is a stored file of JSON objects, as spaCy's pairs are not."""
        return self.is_json and not self.is_stream and not _PAIRS.match(self.head)

    @cached_property
    def first(self) -> Record:
        """Its first JSON record or, if its name is a table's, its first row. It is empty if there is none."""
        if self._stream is not None:
            for found in self._stream:
                self._stream = chain([found], self._stream)
                return found[0]
        elif self.is_json or self.suffix in _TABLE_SUFFIXES:
            # Faults wait for the reader.
            quiet = Place(Source(), self.place.codes, self.path)
            with suppress(Refusal):
                for record, _ in self._records(quiet, ()):
                    return record
        return {}

    def records(self, headings: Iterable[str] = ()) -> Iterator[tuple[Record, Place]]:
        """Each JSON record or each whole row, with its place. `headings` help to find the header of a table."""
        return self._records(self.place, headings) if self._stream is None else self._stream

    def _records(self, place: Place, headings: Iterable[str]) -> Records:
        if self.is_json and _PAIRS.match(self.head):
            return pair_records(read_whole(place) or "", place)
        if self.is_json:
            return json_records(place)
        return table_records(place, [*ID, *TEXT, "annotation_id", *headings])

    def text(self) -> str | None:
        """Its whole text, unpacked and with plain line ends, or None after a fault."""
        return read_whole(self.place)


def read_whole(file: Place) -> str | None:
    """The text of a file that may be gzipped, with plain line ends, or None after a fault."""
    faults_before = len(file.source.faults)
    text = "".join(read_blocks(file))
    return text if len(file.source.faults) == faults_before else None


def read_blocks(file: Place) -> Iterator[str]:
    """The same a block at a time. A fault ends it."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        with open(file.file, "rb") as stored:
            is_packed = stored.peek(2).startswith(b"\x1f\x8b")
            if _size(stored, is_packed) > MAX_FILE_BYTES:
                cause = f"a file holds more than {MAX_FILE_BYTES // MIB} MiB"
                file.too_large(cause, "split it into several in a folder")
                return
            read = gzip.GzipFile(fileobj=stored).read if is_packed else stored.read
            for block in decode_blocks(read, warn=file.warn):
                yield line_ends.decode(block)
        yield line_ends.decode("", final=True)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        file.invalid("a gzipped file is damaged", "fetch or pack it again")
    except OSError:
        file.unreadable("a file cannot be read")
    except ShapeError as error:
        file.invalid(str(error), "save it as UTF-8", error.line)


def _size(stored: BinaryIO, is_packed: bool) -> int:
    """A file's size when it is unpacked, or as much of that as shows it to be too large."""
    if not is_packed:
        return os.fstat(stored.fileno()).st_size
    size = gzip.GzipFile(fileobj=stored).seek(MAX_FILE_BYTES + 1)
    stored.seek(0)
    return size
