"""Cuts a text into words, and says where each one lies."""

import re
from bisect import bisect
from functools import reduce
from itertools import accumulate
from operator import iadd

from benchreg_sdoh._rules.layout import fold
from benchreg_sdoh._rules.vocabulary import phrase_endings

_WORD = re.compile(r"non(?=[a-z]{4})|[a-z\xdf-\xff]+(?:'[a-z]+|)|[.,;:?!)/&+=\n]|\d+(?:[./]\d+)*|\(-\)|\(")
_MOST_KEPT = 20_000
_LONGEST_KEPT = 40


class _Chunk(list[str]):
    """The words between two blanks, such as "non", "smoker" and "," of "non-smoker,", and their spans in it."""

    __slots__ = ("spans",)

    def __init__(self, text: str) -> None:
        self.spans = []
        for match in _WORD.finditer(text):
            word = match[0]
            self.append("#" if word[0].isdigit() and word not in phrase_endings() else word.replace("'", ""))
            self.spans.append(match.span())


class _Chunks(dict[str, _Chunk]):
    """Most chunks are common words, and looking one up is three times quicker than matching it."""

    def __missing__(self, text: str) -> _Chunk:
        chunk = _Chunk(text)
        if len(self) >= _MOST_KEPT:
            self.clear()
        if len(text) <= _LONGEST_KEPT:
            self[text] = chunk
        return chunk


_chunk = _Chunks().__getitem__


class Words:
    """A text's `folded` form, and its words and marks as the vocabulary spells them, with a line end after the last."""

    __slots__ = ("_chunks", "_firsts", "_lengths", "folded", "spelled")

    def __init__(self, text: str) -> None:
        self.folded = fold(text)
        pieces = (self.folded.rstrip() + "\n").split(" ")
        self._chunks = list(map(_chunk, pieces))
        self._firsts = list(accumulate(map(len, self._chunks), initial=0))
        self._lengths = list(accumulate(map(len, pieces), initial=0))
        self.spelled: list[str] = reduce(iadd, self._chunks, [])

    def span(self, first: int, after: int) -> tuple[int, int]:
        """Return the code points that these words cover."""
        number = bisect(self._firsts, first) - 1
        start, end = self._chunks[number].spans[first - self._firsts[number]]
        offset = self._lengths[number] + number
        return offset + start, offset + end if after <= first + 1 else self.span(after - 1, after)[1]

    def start(self, word: int) -> int:
        """Return where a word starts. The stop before the first, which is word -1, starts with the text."""
        return self.span(word, word + 1)[0] if word >= 0 else 0
