"""From a file's bytes to its text."""

from __future__ import annotations

import codecs
import re

from benchreg._tables import problems
from benchreg._tables.problems import Reporter, Unreadable

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE_BYTES = 4096
# What UTF-8 makes of accents, dashes and curly quotes, or any three of its longer characters in a row. In
# Windows-1252 these bytes would spell nonsense such as "Ã©".
_CERTAINLY_UTF8 = rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]|(?:[\xc4-\xf4][\x80-\xbf]{1,3}){3}"


def count_line_ends(text: str, start: int = 0, end: int | None = None) -> int:
    """How many lines end in a stretch of text, whichever system ended them."""
    return text.count("\n", start, end) + text.count("\r", start, end) - text.count("\r\n", start, end)


def count_lines(text: str) -> int:
    """Roughly how many lines a text has, for the limits."""
    return max(text.count("\n"), text.count("\r") if "\r" in text else 0)


def decode(content: bytes, report: Reporter) -> str:
    """Text from UTF-8, UTF-16 or UTF-32, or with a warning from Windows-1252."""
    declared = _evident_encoding(content)
    text, line = _attempt(content, declared or "utf-8")
    if line is None:
        return text.lstrip("\ufeff")
    if declared:
        raise Unreadable(problems.BAD_ENCODING, line)
    if b"\0" in content[:_SAMPLE_BYTES]:
        raise Unreadable(problems.NOT_A_TABLE)
    if re.search(_CERTAINLY_UTF8, content):
        raise Unreadable(problems.MIXED_ENCODINGS, line)

    text, undefined_at = _attempt(content, "cp1252")
    if undefined_at is not None:
        raise Unreadable(problems.BAD_ENCODING, undefined_at)
    report(problems.READ_AS_WINDOWS, line)
    return text


def _evident_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows itself by the zero beside each separator and Latin letter.
    sample = content[:_SAMPLE_BYTES]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) // 8 and min(even, odd) < max(even, odd) // 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _attempt(content: bytes, encoding: str) -> tuple[str, int | None]:
    """The text, or else the line of the first byte that does not decode."""
    try:
        return content.decode(encoding), None
    except UnicodeDecodeError as error:
        return "", count_line_ends(content[: error.start].decode(encoding, "replace")) + 1
