"""Notes that occur twice, above all in two splits of a corpus, where they inflate a held-out score."""

from __future__ import annotations

import os
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from zlib import crc32

from benchreg import Source, Table
from benchreg_text._corpus.place import Place

#: Two notes are near duplicates when they share this much of their pairs of neighbouring words (Jaccard).
SIMILARITY = 0.7
# These bound the work for each note, however many notes come from one template.
_NOTES_PER_PAIR = 16
_CANDIDATES = 8

_WORD = re.compile(r"\w+")
_FIX = "keep it in one split only"


def report_duplicates(notes: Sequence[tuple[str, Place]], source: Source) -> None:
    """Warn of each note that repeats an earlier one, or nearly repeats one in another split, and show the counts."""
    kinds: Counter[str] = Counter()
    first: dict[str, int] = {}
    repeated_elsewhere = set()
    for index, (text, place) in enumerate(notes):
        earlier = first.setdefault(" ".join(text.removeprefix("\ufeff").split()), index)
        if earlier == index:
            continue
        if _split(notes[earlier][1]) == _split(place):
            kind, mend = "duplicate note", "both are scored: remove one, unless that is meant"
        else:
            kind, mend = "duplicate note in another split", _FIX
            repeated_elsewhere.add(index)
        kinds[kind] += 1
        place.warn(kind, mend, detail=f"same text as {_name(notes[earlier][1])}")
    for index, earlier, similarity in _near_duplicates(notes):
        if index not in repeated_elsewhere:
            kind = "near-duplicate note in another split"
            kinds[kind] += 1
            notes[index][1].warn(kind, _FIX, detail=f"{similarity:.0%} like {_name(notes[earlier][1])}")
    if kinds:
        source.show(Table("Repeated notes", ["Kind", "Notes"], sorted(kinds.items())))


def _split(place: Place) -> str:
    """A BRAT note's folder, or a record's file."""
    return os.path.dirname(place.file) if place.file.lower().endswith(".ann") else place.file


def _name(place: Place) -> str:
    return f"{place.file}:{place.line}" if place.line and not place.record else f"{place.file} {place.record}".strip()


def _near_duplicates(notes: Sequence[tuple[str, Place]]) -> Iterator[tuple[int, int, float]]:
    """Each note that is much like one of an earlier split, with that note and their similarity.

    Two sets that are similar enough must share one of their rarest members, so only those are indexed.
    """
    splits = [list(group) for _, group in groupby(range(len(notes)), key=lambda index: _split(notes[index][1]))]
    if len(splits) < 2:
        return
    pairs = [_word_pairs(text) for text, _ in notes]
    frequency = Counter(pair for own in pairs for pair in own)
    holders: dict[int, list[int]] = {}
    for split in splits:
        rarest = {}
        for index in split:
            ranked = sorted(pairs[index], key=frequency.__getitem__)
            rarest[index] = [pair for pair in ranked[: int(len(ranked) * (1 - SIMILARITY)) + 1] if frequency[pair] > 1]
            votes = Counter(other for pair in rarest[index] for other in holders.get(pair, ()))
            own = set(ranked)
            scored = [(_jaccard(own, pairs[other]), other) for other, _ in votes.most_common(_CANDIDATES)]
            similarity, other = max(scored, default=(0.0, 0))
            if similarity >= SIMILARITY:
                yield index, other, similarity
        for index in split:
            for pair in rarest[index]:
                if len(holders.setdefault(pair, [])) < _NOTES_PER_PAIR:
                    holders[pair].append(index)


def _word_pairs(text: str) -> Sequence[int]:
    words = _WORD.findall(text.casefold())
    padded = ["", *words, ""] if words else []
    return array("L", sorted({crc32(f"{left} {right}".encode()) for left, right in pairwise(padded)}))


def _jaccard(own: set[int], other: Sequence[int]) -> float:
    if len(other) * SIMILARITY > len(own):
        return 0.0
    shared = len(own.intersection(other))
    return shared / (len(own) + len(other) - shared)
