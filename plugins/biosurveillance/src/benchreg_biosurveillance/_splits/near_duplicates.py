"""Finding texts that nearly repeat one of another split, without comparing every pair."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from attrs import frozen

#: Two texts are near duplicates if they share this many in a hundred of the words that either has.
LEAST_SHARED = 75
MOST_COMPARISONS = 200


@frozen
class Search:
    """`pairs` has the places of a text and of one like it. For `cut_short` texts, some candidates went uncompared."""

    pairs: list[tuple[int, int]]
    cut_short: int


def near_duplicates(texts: Sequence[frozenset[str]], splits: Sequence[str]) -> Search:
    """For each text, as a set of words, one near duplicate in a split whose name sorts earlier, if there is any.

    Two near duplicates must have a word in common among the rarest quarter of each one's words, so only those are
    indexed. Candidates are taken rarest word first, up to a limit that keeps the cost linear on formulaic text.
    """
    members = defaultdict(list)
    for place, split in enumerate(splits):
        members[split].append(place)
    rank = _ranks([texts[place] for place in places] for places in members.values())

    with_word: defaultdict[str, list[int]] = defaultdict(list)
    with_words: dict[frozenset[str], int] = {}
    pairs, cut_short = [], 0
    for split in sorted(members):
        rarest = {place: _rarest(texts[place], rank) for place in members[split]}
        for place, rare_words in rarest.items():
            text = texts[place]
            candidates = chain.from_iterable(with_word.get(word, ()) for word in rare_words)
            alike = (other for other in islice(candidates, MOST_COMPARISONS) if _are_alike(text, texts[other]))
            match = with_words[text] if text in with_words else next(alike, None)
            if match is not None:
                pairs.append((place, match))
            elif next(candidates, None) is not None:
                cut_short += 1
        for place, rare_words in rarest.items():
            if with_words.setdefault(texts[place], place) == place:
                for word in rare_words:
                    with_word[word].append(place)
    return Search(pairs, cut_short)


def _ranks(splits: Iterable[Iterable[frozenset[str]]]) -> dict[str, int]:
    """The words in order of rarity: by how many pairs of texts from different splits have each in common."""
    so_far: Counter[str] = Counter()
    pairs: Counter[str] = Counter()
    for texts in splits:
        for word, count in Counter(chain.from_iterable(texts)).items():
            pairs[word] += count * so_far[word]
            so_far[word] += count
    return {word: place for place, word in enumerate(sorted(pairs, key=lambda word: (pairs[word], word)))}


def _rarest(text: frozenset[str], rank: dict[str, int]) -> list[str]:
    """One word more than a near duplicate can lack."""
    return sorted(text, key=rank.__getitem__)[: len(text) * (100 - LEAST_SHARED) // 100 + 1]


def _are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    shared = len(one & other)
    return 100 * shared >= LEAST_SHARED * (len(one) + len(other) - shared)
