"""Lining up a note, word by word, with a text that has deletions, surrogates or another layout."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping, Sequence

from benchreg import ShapeError
from benchreg_text._deid.placing import every_place, outermost_starts
from benchreg_text._deid.remains import Remains
from benchreg_text._deid.words import WORD, fold, split_at_capitals

NOT_OF_ITS_NOTE = "a redacted text has too little in common with its note"

_UNIT = re.compile(rf"{WORD.pattern}|\S")
_SHOWN = re.compile(b"\1+")
# The longest common subsequence costs the product of two lengths, so long notes are compared a window at a time.
_WINDOW = 4000
# A text of at least so many words is not its note's if it has less than this share of them from there.
_LEAST_KEPT = ((12, 0.25), (50, 0.5))


def compare_words(remains: Remains, redacted: str, placeholders: Sequence[tuple[int, int, list[str]]]) -> None:
    """Show in `remains` what the `redacted` text keeps. `placeholders` are its tags and masks, with their words."""
    units = list(_UNIT.finditer(remains.text))
    written = list(map(re.Match.group, units))
    # With one character for each distinct word or sign, the methods of strings do the searching.
    codes: dict[str, str] = {}
    code_of = {unit: codes.setdefault(fold(unit), chr(len(codes))) for unit in dict.fromkeys(written)}
    note = "".join(map(code_of.__getitem__, written))
    words = _words(redacted, placeholders, codes)
    known = [index for index, word in enumerate(words) if word in codes]
    given = "".join([codes[words[index]] for index in known])
    starts = outermost_starts(note, given)
    kept = known
    if starts is None:
        kept = [known[index] for index in _kept(note, given)]
        given = "".join([codes[words[index]] for index in kept])
        starts = outermost_starts(note, given) or ([], [])
    _check_is_of_note(words, kept)
    is_shown = bytearray(len(units))
    ranges = {}
    for index, piece, first, last in zip(kept, given, *starts, strict=True):
        is_shown[first] = True
        if words[index][:1].isalnum():
            ranges[index] = piece, first, last
    for run in _SHOWN.finditer(is_shown):
        remains.show(units[run.start()].start(), units[run.end() - 1].end())
    movable = [(piece, first, last) for piece, first, last in ranges.values() if first < last]
    for first, end in every_place(note, movable):
        if first < end:
            remains.show(units[first].start(), units[end - 1].end())
    _show_new_words(remains, words, units, ranges)


def _show_new_words(
    remains: Remains, words: Sequence[str], units: Sequence[re.Match[str]], ranges: Mapping[int, tuple[str, int, int]]
) -> None:
    """Hold each run of new `words` against the `units` that it may replace. `ranges` places the kept words."""
    new_words: list[str] = []
    before = None
    for index, word in enumerate(words):
        if index in ranges:
            if new_words:
                start = 0 if before is None else units[ranges[before][1]].end()
                remains.show_traces(new_words, start, units[ranges[index][2]].start())
                new_words = []
            before = index
        elif word[:1].isalnum():
            new_words.append(word)
    if new_words:
        remains.show_traces(new_words, 0 if before is None else units[ranges[before][1]].end(), len(remains.text))


def _words(redacted: str, placeholders: Sequence[tuple[int, int, list[str]]], known: Container[str]) -> list[str]:
    found: list[str] = []
    position = 0
    for start, end, words in placeholders:
        found += _parted(_UNIT.findall(redacted, position, start), known)
        found += words
        position = end
    return found + _parted(_UNIT.findall(redacted, position), known)


def _parted(units: Sequence[str], known: Container[str]) -> list[str]:
    """Each word, folded. One that the note lacks may be a surrogate with letters of the identifier joined to it."""
    words = []
    for unit in units:
        folded = fold(unit)
        words.append(folded)
        if folded not in known:
            parts = split_at_capitals(unit)
            words += map(fold, parts) if len(parts) > 1 else ()
    return words


def _kept(note: str, given: str) -> Sequence[int]:
    """The places in `given` of a long subsequence that it shares with the `note`."""
    from rapidfuzz.distance import LCSseq

    kept: list[int] = []
    old = new = 0
    while old < len(note) and new < len(given):
        old_size, new_size = len(note) - old, len(given) - new
        is_last = old_size * new_size <= _WINDOW * _WINDOW
        if not is_last:
            longer = max(old_size, new_size)
            old_size, new_size = max(2, old_size * _WINDOW // longer), max(2, new_size * _WINDOW // longer)
        # The end of a window is cut blindly, so only its first half is trusted.
        trusted = new_size if is_last else new_size // 2
        old_end = 0
        for block in LCSseq.editops(note[old : old + old_size], given[new : new + new_size]).as_matching_blocks():
            size = min(block.size, trusted - block.b)
            if size > 0:
                kept += range(new + block.b, new + block.b + size)
                old_end = block.a + size
        old += old_end
        new += trusted
    return kept


def _check_is_of_note(words: Sequence[str], kept: Sequence[int]) -> None:
    """Another note's text would hide every identifier of this one, and so score as perfect."""
    count = sum(word.isalpha() for word in words)
    kept_count = sum(words[index].isalpha() for index in kept)
    if any(count >= least and kept_count < share * count for least, share in _LEAST_KEPT):
        raise ShapeError(NOT_OF_ITS_NOTE)
