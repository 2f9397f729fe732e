"""The journal of finished cases, from which a broken run resumes."""

from __future__ import annotations

import json
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchreg._contract.results import Scored
from benchreg._discovery.code import Sources
from benchreg._io.digest import canonical_json
from benchreg._io.files import not_writable, open_private
from benchreg._store.format import case_fields, case_record

_SYNC_SECONDS = 1.0


class Journal:
    """An append-only file with a line for each case: a checksum, a blank and a JSON record.

    Each line is handed to the system as its case finishes, so killing the process loses none. A line that is torn or
    garbled fails its checksum, and its case is done again. A line of `sources` precedes the cases that rest on them.
    """

    def __init__(self, path: Path, *, with_predictions: bool) -> None:
        self._path = path
        self._with_predictions = with_predictions
        self._synced = time.monotonic()
        self._file = open(path, "a+b", 0, opener=open_private)  # noqa: SIM115
        #: The place and length of each case's records. Equal cases have one each.
        self.cases: dict[str, list[tuple[int, int]]] = {}
        self.sources: Sources = {}
        offset, line = 0, b"\n"
        with path.open("rb") as lines:
            for line in lines:
                content = line[9:].rstrip(b"\n")
                record = {}
                if content and line[:9] == b"%08x " % zlib.crc32(content):
                    record = json.loads(content)
                self.sources.update(record.get("sources", {}))
                if "case_digest" in record and ("prediction" in record or not with_predictions):
                    self.cases.setdefault(record["case_digest"], []).append((offset + 9, len(content)))
                offset += len(line)
        if not line.endswith(b"\n"):
            self._file.write(b"\n")

    def take(self, place: int, case_digest: str) -> Scored | None:
        """The earlier result for this case, if one is left."""
        if not self.cases.get(case_digest):
            return None
        offset, length = self.cases[case_digest].pop()
        self._file.seek(offset)
        record = json.loads(self._file.read(length))
        usage, seconds = record.get("usage", {}), record.get("seconds")
        return Scored(place, *case_fields(record), usage, record.get("prediction"), seconds=seconds)

    def append(self, scored: Scored) -> None:
        """Record a finished case."""
        record = case_record(scored)
        if scored.sources:
            self.write({"sources": scored.sources})
        if scored.usage:
            record["usage"] = scored.usage
        if scored.seconds is not None:
            record["seconds"] = round(scored.seconds, 9)
        if self._with_predictions:
            record["prediction"] = scored.prediction
        self.write(record)

    def write(self, record: dict[str, Any]) -> None:
        """Add a line."""
        content = canonical_json(record).encode("ascii")
        content = b"%08x %s\n" % (zlib.crc32(content), content)
        try:
            while content:
                content = content[self._file.write(content) :]
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            raise not_writable(self._path, error) from None

    def clear(self) -> None:
        """Forget every case."""
        self._file.truncate(0)
        self.cases.clear()

    def close(self) -> None:
        """Close the file, and remove it if it holds nothing."""
        with suppress(OSError, ValueError), self._file:
            os.fsync(self._file.fileno())
        with suppress(OSError):
            if not self._path.stat().st_size:
                self._path.unlink()
