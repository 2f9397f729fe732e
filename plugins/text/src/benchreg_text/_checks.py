"""What every text and every span must satisfy. A problem is a cause and a fix, in fixed words."""

from __future__ import annotations

from hashlib import sha256
from typing import TypeAlias

from benchreg_text._limits import MAX_TEXT_BYTES

Problem: TypeAlias = tuple[str, str]

#: The offsets of a quote that is not in the text. They overlap nothing, so the span is a false positive.
UNFOUND = (-1, -1)

TEXT_TOO_LARGE = ("a text has more than 1 MiB", "give the section that is scored alone, or split the text")


def text_digest(text: str) -> str:
    """The hex SHA-256 of a text's UTF-8, with no prefix."""
    return sha256(text.encode()).hexdigest()


def is_sentence(label: str) -> bool:
    """Whether a label has so many words that it may be source text."""
    return len(label.split()) >= 5


def text_problem(text: object) -> tuple[bool, Problem] | None:
    """Unless it is a built-in string of at most 1 MiB of UTF-8: whether it is too large, and the problem."""
    if type(text) is not str:
        return False, ("a text is not a string", "give it as a plain string")
    size = len(text)
    if size <= MAX_TEXT_BYTES and not text.isascii():
        size = len(text.encode(errors="surrogatepass"))
        if size != len(text.encode(errors="ignore")):
            return False, ("a text is not valid Unicode", "save the data as UTF-8, with no half of a surrogate pair")
    return (True, TEXT_TOO_LARGE) if size > MAX_TEXT_BYTES else None


def span_problem(start: object, end: object, length: int | None = None) -> Problem | None:
    """Why offsets are not a span of at least one character, in a text of `length` code points if that is given."""
    if type(start) is not int or type(end) is not int:
        return "an offset is missing or is not a plain whole number", "give start and end as integers"
    if start < 0:
        return "an offset is negative", "count from 0 at the start of the text"
    if start == end:
        return "a span is empty", "the end is the first offset after the span: are the offsets inclusive?"
    if start > end:
        return "a span ends before it starts", "are start and end swapped, or is the end a length?"
    if length is not None and end > length:
        mend = "count code points from 0: do the offsets count from 1, or count bytes or UTF-16 units?"
        return "a span ends past the end of the text", mend
    return None
