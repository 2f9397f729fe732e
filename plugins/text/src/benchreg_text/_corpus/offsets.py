"""Checking quoted text against offsets, and finding out how a note's offsets were counted."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from itertools import combinations

from benchreg_text._corpus.place import Place
from benchreg_text._matching import Offsets

CRLF = "count CRLF as one character"
MARK = "do not count the byte order mark"
UTF16 = "count UTF-16 units"
RUNS_OVER = "a span runs past the end of the note, and counts as written"

# For each convention of counting: the stored characters that it counts differently, and how many units it gives them.
_CONVENTIONS = {CRLF: ("\r\n", 1), MARK: (r"\A\ufeff", 0), UTF16: ("[\U00010000-\U0010ffff]", 2)}

#: Marks that word processors and language models exchange for their plain forms. Each stays one character.
TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u02bc\u2032\u201c\u201d\u201e\u2010\u2011\u2012\u2013\u2014\u2212", "''''\"\"\"------"
)

TOKEN = re.compile(r"\w+|[^\w\s]")

_NEAR_MISSES = {
    (0, 1): "the end is one short: are the offsets inclusive?",
    (0, -1): "the end is one too far: it should be the first offset after the span",
    (-1, -1): "both offsets are one too far: do they count from 1?",
    (-1, 0): "the start is one too far: do the offsets count from 1, and include the end?",
    (1, 1): "both offsets are one short: has a character been added before them?",
}


def fit_offsets(
    text: str, spans: Sequence[tuple[Sequence[Offsets], str | None]]
) -> tuple[Callable[[int], int], tuple[str, ...], set[int]]:
    """How offsets map to the stored text, the conventions of counting that this undoes, and which spans are stale.

    Each span is its fragments and its quote. The reading under which most quotes fit wins. On a tie, the one that
    assumes least does.
    """
    if all(quote is None or (len(parts) == 1 and _is_at(text, *parts[0], quote)) for parts, quote in spans):
        return int, (), set()
    readings = []
    for conventions in possible_conventions(text):
        move = to_stored(text, conventions)
        fits = {
            index: _fit(text, [(move(start), move(end)) for start, end in parts], quote)
            for index, (parts, quote) in enumerate(spans)
            if quote is not None
        }
        stale = {index for index, fit in fits.items() if not fit}
        readings.append(((-len(stale), sum(fits.values())), (move, conventions, stale)))
    return max(readings, key=lambda reading: reading[0])[1]


def possible_conventions(text: str) -> list[tuple[str, ...]]:
    """Each mix of conventions that would change offsets into this text. The first is the empty one."""
    possible = [convention for convention, (pattern, _) in _CONVENTIONS.items() if re.search(pattern, text)]
    return [conventions for size in range(len(possible) + 1) for conventions in combinations(possible, size)]


def warn_of_conventions(conventions: Sequence[str], place: Place, *, as_written: bool = False) -> None:
    """Say how a note's offsets were counted, unless they count the stored text."""
    if conventions:
        outcome = "they count as written" if as_written else "they were mapped to the stored text"
        place.warn(f"a note's offsets fit only if they {' and '.join(conventions)}, and {outcome}")


def as_counted(text: str, conventions: Collection[str]) -> str:
    """The text into which offsets with these conventions point. No string has UTF-16 offsets, so those stay."""
    text = text.removeprefix("\ufeff") if MARK in conventions else text
    return text.replace("\r\n", "\n") if CRLF in conventions else text


def quote_fits(text: str, span: Offsets, quote: str) -> bool:
    """Whether a span holds the quote, but for white space, typography and the composition of accents."""
    return _fit(text, [span], quote) > 0


def stale_fix(text: str, span: Offsets, quote: str | None, *, search: bool = True) -> str:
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
            if " ".join(text.split())[start:end] == quote:
                return "the offsets count a text whose white space was collapsed: count in the text as it is stored"
            if any(" ".join(words[start:end]) == quote for words in (text.split(), TOKEN.findall(text))):
                return "the offsets count tokens: count characters instead"
            if quote in text:
                return "the quoted text is elsewhere in the note: was the note edited after annotation?"
    return "correct the offsets or the quoted text"


def is_whole_word(text: str, start: int, end: int) -> bool:
    """Whether a span lies in the text, and neither cuts a word or a number nor has a blank at an edge."""
    if not 0 <= start < end <= len(text) or text[start].isspace() or text[end - 1].isspace():
        return False
    return not (start and text[start - 1 : start + 1].isalnum()) and not (
        end < len(text) and text[end - 1 : end + 1].isalnum()
    )


def _is_at(text: str, start: int, end: int, quote: str) -> bool:
    return end - start == len(quote) and text.startswith(quote, start)


def _fit(text: str, fragments: Sequence[Offsets], quote: str) -> int:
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
    return (
        unicodedata.normalize("NFC", text).replace("\ufeff", "").translate(TYPOGRAPHY).replace("\u2026", "...").split()
    )


def to_stored(text: str, conventions: Sequence[str]) -> Callable[[int], int]:
    """The function from an offset that was counted with these conventions to an offset in the stored text."""
    if not conventions:
        return int
    units = [_CONVENTIONS[convention][1] for convention in conventions]
    thresholds, shifts = [], [0]
    for match in re.finditer("|".join(f"({_CONVENTIONS[convention][0]})" for convention in conventions), text):
        shifts.append(shifts[-1] + len(match[0]) - units[(match.lastindex or 1) - 1])
        thresholds.append(match.end() - shifts[-1])
    return lambda offset: offset + shifts[bisect_right(thresholds, offset)]
