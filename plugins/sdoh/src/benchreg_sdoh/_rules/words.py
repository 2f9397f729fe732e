"""Cuts a text into words, and says where each one lies."""

import re
from bisect import bisect
from itertools import accumulate
from operator import iadd

from benchreg_sdoh._rules.layout import fold
from benchreg_sdoh._rules.vocabulary import phrase_endings

_WORD = re.compile(r"non(?=[a-z]{4})|[a-z\xdf-\xff]+(?:'[a-z]+|)|[.,;:?!)/&+=\n]|\d+(?:[./]\d+)*|\(-\)|\(")
_MOST_KEPT = 20_000
_LONGEST_KEPT = 40


class _Spellings(dict[str, tuple[str, ...]]):
    """The words of each chunk between two blanks, such as "non", "smoker" and "," of "non-smoker,".

    Most chunks are common words, and looking one up is quicker than matching it.
    """

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        words = tuple(map(_spelling, _WORD.findall(chunk)))
        if len(self) >= _MOST_KEPT:
            self.clear()
        if len(chunk) <= _LONGEST_KEPT:
            self[chunk] = words
        return words


def _spelling(word: str) -> str:
    """Return a number or a word with an apostrophe as the vocabulary writes it."""
    return "#" if word[0].isdigit() and word not in phrase_endings() else word.replace("'", "")


_words_of = _Spellings().__getitem__


class Words:
    """A text's `folded` form, and its words and marks as the vocabulary spells them, with a line end after the last."""

    __slots__ = ("_chunks", "_firsts", "_matches", "_number", "_offset", "folded", "spelled")

    def __init__(self, text: str) -> None:
        self.folded = fold(text)
        self._chunks = (self.folded.rstrip() + "\n").split(" ")
        self.spelled: list[str] = []
        # One pass fills the list of words, and notes its length before each chunk.
        self._firsts = list(map(len, accumulate(map(_words_of, self._chunks), iadd, initial=self.spelled)))
        self._number = self._offset = 0
        self._matches: dict[int, list[re.Match[str]]] = {}

    def span(self, first: int, after: int) -> tuple[int, int]:
        """Return the code points that these words cover. The characters are counted from the chunk last asked for."""
        number = bisect(self._firsts, first) - 1
        if number >= self._number:
            self._offset += len("".join(self._chunks[self._number : number]))
        else:
            self._offset -= len("".join(self._chunks[number : self._number]))
        self._number, offset = number, self._offset + number
        chunk, word = self._chunks[number], self.spelled[first]
        if first == self._firsts[number] and word.isalpha() and chunk.startswith(word) and "'" not in chunk:
            start, end = 0, len(word)
        else:
            if number not in self._matches:
                self._matches[number] = list(_WORD.finditer(chunk))
            start, end = self._matches[number][first - self._firsts[number]].span()
        return offset + start, offset + end if after <= first + 1 else self.span(after - 1, after)[1]

    def start(self, word: int) -> int:
        """Return where a word starts. The stop before the first, which is word -1, starts with the text."""
        return self.span(word, word + 1)[0] if word >= 0 else 0
