"""Offsets that are all off by one, corrected by the words that a file gives under a key such as word."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import Fields, as_offset, letters
from benchreg_text._corpus.offsets import is_whole_word, possible_conventions
from benchreg_text._corpus.span_keys import SpanKeys
from benchreg_text._formats.side import Side
from benchreg_text._spans.corrections import FEW, SHIFTS, Shift, is_as_written, warn_of_shift

#: A text, a span's start and end in it, and the span's words.
_Worded = tuple[str, int, int, str]


def shift_to_words(documents: Iterable[tuple[Document | None, str | None]], side: Side) -> None:
    """Correct the spans of these documents, each with its text, if nearly all stand at their words after one shift."""
    worded = []
    for document, text in documents:
        keys = document.span_keys if document else None
        if document and keys and keys.decoded and not keys.is_quoted and document.items and text:
            worded.append((document, keys, text))
    if not worded or is_as_written(side):
        return
    shift = _shift_of(worded)
    if shift is None:
        return
    warn_of_shift(shift, side)
    for document, keys, _ in worded:
        document.items = [_shifted(item, keys, shift) for item in document.items]


def _shift_of(documents: Sequence[tuple[Document, SpanKeys, str]]) -> Shift | None:
    total = sum(len(document.items) for document, _, _ in documents)
    spans: list[_Worded] = []
    as_written = 0
    for document, keys, text in documents:
        for item in document.items:
            fields = Fields(item)
            start, end = _offsets(fields, keys)
            if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(text):
                return None
            words = fields.get(*keys.decoded)
            if type(words) is str:
                spans.append((text, start, end, words))
                as_written += text[start:end].strip().casefold() == words.strip().casefold()
        if as_written > FEW * total:
            return None
    best = max([(0, 0), *SHIFTS], key=lambda shift: _fit(spans, shift))
    if best == (0, 0) or total - _fit(spans, best)[0] > FEW * total:
        return None
    # Offsets that skip a byte order mark, or half a line end, lie early too. They are mapped as they are read.
    if best == (1, 1) and all(len(possible_conventions(text)) > 1 for _, _, text in documents):
        return None
    return best


def _fit(spans: Sequence[_Worded], shift: Shift) -> tuple[int, int, int]:
    """After a shift, how many spans have the letters of their words, have the very words, and are whole words."""
    alike = equal = whole = 0
    for text, start, end, words in spans:
        start += shift[0]
        end += shift[1]
        if start >= 0 and end <= len(text):
            alike += letters(text[start:end]) == letters(words)
            equal += text[start:end].casefold() == words.casefold()
            whole += is_whole_word(text, start, end)
    return alike, equal, whole


def _offsets(fields: Fields, keys: SpanKeys) -> tuple[Any, Any]:
    start, end = fields.offset(*keys.start), fields.offset(*keys.end)
    length, pair = fields.offset(*keys.length), fields.get("span")
    if end is None and type(start) is int and type(length) is int:
        return start, start + length
    if start is None and end is None and isinstance(pair, list | tuple) and len(pair) == 2:
        return as_offset(pair[0]), as_offset(pair[1])
    return start, end


def _shifted(item: Any, keys: SpanKeys, shift: Shift) -> dict[str, Any]:
    """A copy of a span, since the span itself may be a caller's own."""
    fields = Fields(item)
    start, end = _offsets(fields, keys)
    start += shift[0]
    end += shift[1]
    changed = dict(item)
    for names, value in ((keys.start, start), (keys.end, end), (keys.length, end - start), (["span"], (start, end))):
        for name in names:
            if fields.get(name) is not None:
                changed[fields.key(name)] = value
    return changed
