"""Reading one file of text, within a limit."""

from __future__ import annotations

import os
from hashlib import sha256

from benchreg import ShapeError, decode_text
from benchreg_text._corpus.place import Place
from benchreg_text._limits import MIB


def read_text(place: Place, limit: int, kind: str) -> str | None:
    """A file as it is stored, with its byte order mark and its line ends, or None after a fault."""
    too_large = (f"{kind} is larger than {limit // MIB} MiB", "give the section that is scored alone, or split it")
    try:
        # A read of a pipe or a device might never end.
        if not os.path.isfile(place.file):
            raise OSError
        # Other encodings take up to four times the bytes of UTF-8, in which the limits are stated.
        is_too_large = os.path.getsize(place.file) > 4 * limit
        with open(place.file, "rb", buffering=0) as file:
            text = "" if is_too_large else _decoded(file.readall(), place)
    except OSError:
        place.unreadable("a file cannot be read, or is not a regular file")
        return None
    except ShapeError:
        text = "\0"
    if is_too_large or len(text.encode()) > limit:
        place.too_large(*too_large)
    elif "\0" in text:
        place.invalid(f"{kind} is not text in UTF-8, UTF-16 or Windows-1252", "save it as UTF-8")
    else:
        return text
    return None


def _decoded(content: bytes, place: Place) -> str:
    """A folder of predictions usually has a copy of each note, so a run looks at the same bytes only once."""
    found_in_utf8: set[bytes] = place.source.shared.setdefault("utf8_files", set())
    fingerprint = sha256(content).digest()
    if fingerprint in found_in_utf8:
        return content.decode()
    text = decode_text(content, keep_mark=True, warn=place.warn)
    if text.encode() == content:
        found_in_utf8.add(fingerprint)
    return text
