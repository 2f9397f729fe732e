"""Checking quoted text against offsets, and finding out how a note's offsets were counted."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from itertools import combinations

from attrs import evolve

from benchreg_sdoh._corpus.note import Entity
from benchreg_sdoh._matching import Span

CRLF = "count CRLF as one character"
MARK = "do not count the byte order mark"
UTF16 = "count UTF-16 units"
RUNS_OVER = "a span runs past the end of the note, and counts as written"

# For each habit of counting: the stored characters that it counts differently, and how many units it gives them.
_HABITS = {CRLF: ("\r\n", 1), MARK: (r"\A\ufeff", 0), UTF16: ("[\U00010000-\U0010ffff]", 2)}

_NEAR_MISSES = {
    (0, 1): "the end is one short: are the offsets inclusive?",
    (0, -1): "the end is one too far: it should be the first offset after the span",
    (-1, -1): "both offsets are one too far: do they count from 1?",
    (-1, 0): "the start is one too far: do the offsets count from 1, and include the end?",
    (1, 1): "both offsets are one short: has a character been added before them?",
}


def fit_offsets(text: str, entities: dict[str, Entity]) -> tuple[dict[str, Entity], tuple[str, ...], set[str]]:
    """The entities with offsets into the stored text, the habits of counting that this undid, and the stale IDs.

    The reading under which most quotes fit wins. On a tie, the one that assumes least does.
    """
    if all(e.quote is None or _is_at(text, e.start, e.end, e.quote) for e in entities.values()):
        return entities, (), set()
    possible = [habit for habit, (pattern, _) in _HABITS.items() if re.search(pattern, text)]
    readings = []
    for size in range(len(possible) + 1):
        for habits in combinations(possible, size):
            moved = _move(entities, _to_stored(text, habits)) if habits else entities
            fits = {key: _fit(text, e.fragments, e.quote) for key, e in moved.items() if e.quote is not None}
            stale = {key for key, fit in fits.items() if not fit}
            readings.append(((-len(stale), sum(fits.values())), (moved, habits, stale)))
    return max(readings, key=lambda reading: reading[0])[1]


def as_counted(text: str, habits: Collection[str]) -> str:
    """The text into which offsets with these habits point. No string has UTF-16 offsets, so that habit is left."""
    text = text.removeprefix("\ufeff") if MARK in habits else text
    return text.replace("\r\n", "\n") if CRLF in habits else text


def quote_fits(text: str, span: Span, quote: str) -> bool:
    """Whether a span holds the quote, but for white space and the composition of accents."""
    return _fit(text, [span], quote) > 0


def stale_fix(text: str, span: Span, quote: str | None, *, search: bool = True) -> str:
    """The likeliest reason why a quote is not at its offsets. Without `search` the rest of the text is not read."""
    start, end = span
    if quote := (quote or "").strip():
        for (start_by, end_by), mend in _NEAR_MISSES.items():
            if start + start_by >= 0 and _is_at(text, start + start_by, end + end_by, quote):
                return mend
        if search:
            if not text.isascii() and text.encode()[start:end] == quote.encode(errors="replace"):
                return "the offsets count UTF-8 bytes: count code points instead"
            if "\r" not in text and _is_at(text.replace("\n", "\r\n"), start, end, quote):
                return "the offsets fit CRLF line ends: were the note's line ends changed after annotation?"
            if quote in text:
                return "the quoted text is elsewhere in the note: was the note edited after annotation?"
    return "correct the offsets or the quoted text"


def _is_at(text: str, start: int, end: int, quote: str) -> bool:
    return end - start == len(quote) and text.startswith(quote, start)


def _fit(text: str, fragments: Sequence[Span], quote: str) -> int:
    """2 for the very text, 1 for the same words, else 0."""
    # A span far longer than its quote is not cut out, so that the cost stays in proportion to the .ann file.
    if (
        max(end for _, end in fragments) > len(text)
        or sum(end - start for start, end in fragments) > 4 * len(quote) + 999
    ):
        return 0
    pieces = [text[start:end] for start, end in fragments]
    found = " ".join(pieces)
    if found == quote:
        return 2
    words = _words(quote)
    return int(bool(words or quote) and words in (_words(found), _words("".join(pieces))))


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).replace("\ufeff", "").split()


def _to_stored(text: str, habits: Sequence[str]) -> Callable[[int], int]:
    """The function from an offset that was counted with these habits to an offset in the stored text."""
    units = [_HABITS[habit][1] for habit in habits]
    thresholds, shifts = [], [0]
    for match in re.finditer("|".join(f"({_HABITS[habit][0]})" for habit in habits), text):
        shifts.append(shifts[-1] + len(match[0]) - units[(match.lastindex or 1) - 1])
        thresholds.append(match.end() - shifts[-1])
    return lambda offset: offset + shifts[bisect_right(thresholds, offset)]


def _move(entities: dict[str, Entity], to_stored: Callable[[int], int]) -> dict[str, Entity]:
    return {
        key: evolve(
            entity,
            start=to_stored(entity.start),
            end=to_stored(entity.end),
            fragments=[(to_stored(start), to_stored(end)) for start, end in entity.fragments],
        )
        for key, entity in entities.items()
    }
