"""The journal of finished cases, from which a broken run resumes."""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from benchreg._execution.loop import Item, Scored
from benchreg._io.digest import canonical_json
from benchreg._io.files import not_writable
from benchreg._store.read import case_fields, case_record

_SYNC_SECONDS = 1.0


class Journal:
    """An append-only file with a line for each case: a checksum, a blank and a JSON record.

    Each line is handed to the system as its case finishes, so killing the process loses none. A line that is torn or
    garbled fails its checksum, and its case is done again. Equal cases have a line each.
    """

    def __init__(self, path: Path, *, with_predictions: bool) -> None:
        self._path = path
        self._with_predictions = with_predictions
        self._offsets: dict[str, list[int]] = {}
        self._synced = time.monotonic()
        self._writer = open(path, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        self._reader = path.open("rb")
        offset, line = 0, b"\n"
        for line in self._reader:
            checksum, _, content = line.rstrip(b"\n").partition(b" ")
            if content and checksum == _checksum(content):
                record = json.loads(content)
                if "prediction" in record or not with_predictions:
                    self._offsets.setdefault(record["case_digest"], []).append(offset)
            offset += len(line)
        if not line.endswith(b"\n"):
            self._write(b"\n")
        self.resumed = 0

    def is_of_other_data(self, items: Iterable[Item]) -> bool:
        """Whether most of the journal's cases are not among these."""
        return 2 * len(self._offsets.keys() & {digest for _, _, digest in items}) < len(self._offsets)

    def take(self, item: Item) -> Scored | None:
        """The earlier result for this case, if one is left."""
        place, _, digest = item
        offsets = self._offsets.get(digest)
        if offsets is None:
            return None
        self._reader.seek(offsets.pop())
        if not offsets:
            del self._offsets[digest]
        record = json.loads(self._reader.readline().partition(b" ")[2])
        self.resumed += 1
        return Scored(place, *case_fields(record), record.get("usage", {}), record.get("prediction"))

    def append(self, scored: Scored) -> None:
        """Record a finished case."""
        record = case_record(scored.case_digest, scored.prediction_digest, scored.tally, scored.outcomes)
        if scored.usage:
            record["usage"] = scored.usage
        if self._with_predictions:
            record["prediction"] = scored.prediction
        self._write(journal_line(canonical_json(record).encode("ascii")))

    def close(self) -> None:
        """Close the file, and keep it."""
        self._reader.close()
        with suppress(OSError), self._writer:
            os.fsync(self._writer.fileno())

    def _write(self, content: bytes) -> None:
        try:
            while content:
                content = content[self._writer.write(content) :]
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._writer.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            raise not_writable(self._path, error) from None


def journal_line(record: bytes) -> bytes:
    """The line for a case's JSON record."""
    return b"%s %s\n" % (_checksum(record), record)


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)
