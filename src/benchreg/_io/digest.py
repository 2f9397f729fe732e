"""The digests that bind a report to its cases and predictions, and the hash of a file."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Mapping
from typing import Any

PREFIX = "sha256:"
HASH_BYTES = 32
_CHUNK_BYTES = 1024 * HASH_BYTES
#: From this many hashes, numpy's sort saves more time than its import takes.
_WORTH_NUMPY = 80_000

is_digest = re.compile(PREFIX + "[0-9a-f]{64}").fullmatch
canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def digest(value: Any) -> str:
    """`sha256:` and the hex SHA-256 of `value` as JSON with sorted keys, no blanks and ASCII escapes."""
    return PREFIX + hashlib.sha256(canonical_json(value).encode("ascii")).hexdigest()


def digest_of_digests(hashes: bytes | bytearray) -> str:
    """`digest` of the sorted list of these digests, which are given as raw hashes end to end."""
    ordered = _sorted_hashes(hashes)
    hasher = hashlib.sha256(b"[")
    for start in range(0, len(ordered), _CHUNK_BYTES):
        spelt = ordered[start : start + _CHUNK_BYTES].hex(" ", HASH_BYTES)
        listed = spelt.replace(" ", f'","{PREFIX}')
        separator = "," if start else ""
        hasher.update(f'{separator}"{PREFIX}{listed}"'.encode("ascii"))
    hasher.update(b"]")
    return PREFIX + hasher.hexdigest()


def _sorted_hashes(hashes: bytes | bytearray) -> bytes:
    if len(hashes) < _WORTH_NUMPY * HASH_BYTES:
        # Text sorts twice as fast as bytes.
        spelt = hashes.hex(" ", HASH_BYTES).split()
        return bytes.fromhex("".join(sorted(spelt)))

    import numpy

    return numpy.sort(numpy.frombuffer(hashes, f"S{HASH_BYTES}")).tobytes()


def report_digest(report: Mapping[str, Any]) -> str:
    """The digest of a report, given as a mapping, without its own `metadata.report_digest`."""
    metadata = {key: value for key, value in report["metadata"].items() if key != "report_digest"}
    return digest({**report, "metadata": metadata})


def short_digest(whole: str) -> str:
    """The first eight digits of a digest, as in a signature."""
    return whole.rpartition(":")[2][:8]


def file_hash(path: str | os.PathLike[str]) -> str:
    """The hex SHA-256 of a file, or "" if it cannot be read."""
    try:
        with open(path, "rb", 0) as content:
            # `hashlib.file_digest` would clear a large buffer for each of the many small files of code.
            hasher = hashlib.sha256()
            while block := content.read(1 << 16):
                hasher.update(block)
            return hasher.hexdigest()
    except OSError:
        return ""
