"""Which characters of a note can still be read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from benchreg_text._deid.placing import every_place, outermost_starts
from benchreg_text._deid.words import TOKEN, WORD, fold
from benchreg_text._matching import Offsets

_HIDDEN = re.compile(b"\0+")
_WORDED = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)
# A word of this length gives itself away wherever it stands. A shorter one must stand where it stood.
_TELLING = 3
_TELLING_PART = 4
# New words are compared with this many characters at each end of what they replace.
_REACH = 200
_BESIDE = 20
_LONGEST_JOINED = 20


class Remains:
    """A note's `text`, of which nothing can be read until it is shown."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._shown = bytearray(len(text))
        self._new_words: set[str] = set()
        #: The words at either end of what was replaced, each with the new word at that end.
        self._surrogates: list[tuple[re.Match[str], str]] = []

    def show(self, start: int, end: int) -> None:
        """Note that these characters can be read."""
        start, end = max(start, 0), min(end, len(self.text))
        if start < end:
            self._shown[start:end] = b"\1" * (end - start)

    def hide(self, start: int, end: int) -> None:
        """Note that these characters cannot be read."""
        self._shown[start:end] = bytes(end - start)

    def show_traces(self, words: Sequence[str], start: int, end: int, *, in_tag: bool = False) -> None:
        """Show what some new, folded `words` give away of the stretch that they replace, and of the whole note.

        Words `in_tag` are the system's own, and not what a deletion has left.
        """
        self._new_words.update(word for word in words if len(word) >= _TELLING)
        middle = min(end, start + _REACH)
        olds = list(WORD.finditer(self.text, max(start, 0), end if end - start <= 2 * _REACH else middle))
        if end - start > 2 * _REACH:
            olds += WORD.finditer(self.text, end - _REACH, end)
        if not in_tag:
            self._show_cuttings(words, olds)
            self._show_swapped(words, start, end)
            if olds:
                self._surrogates += [(olds[0], words[0]), (olds[-1], words[-1])]
        for old in olds:
            folded = fold(old[0])
            for word in words:
                self._show_shared_part(word, folded, old)

    def _show_swapped(self, words: Sequence[str], start: int, end: int) -> None:
        """A short word may have changed places with its neighbour, as in Li, Al."""
        short = {word for word in words if len(word) == _TELLING - 1}
        for edge in (start, end) if short else ():
            for old in WORD.finditer(self.text, max(0, edge - _BESIDE), edge + _BESIDE):
                if fold(old[0]) in short:
                    self.show(*old.span())

    def _show_cuttings(self, words: Sequence[str], olds: Sequence[re.Match[str]]) -> None:
        """If deleting characters of the old words could leave just the new ones, those that are left can be read."""
        letters = ""
        places = []
        for old in olds:
            for place in range(*old.span()):
                folded = fold(self.text[place])
                letters += folded
                places += [place] * len(folded)
        for pieces in (words, "".join(words)):
            starts = outermost_starts(letters, pieces)
            if starts:
                for start, end in every_place(letters, list(zip(pieces, *starts, strict=True))):
                    self.show(places[start], places[end - 1] + 1)
                return

    def _show_shared_part(self, word: str, folded: str, old: re.Match[str]) -> None:
        if word == folded or (len(folded) >= _TELLING and folded in word):
            self.show(*old.span())
            return
        enough = _TELLING_PART if word.isdigit() else min(_TELLING_PART, len(word))
        head = _shared_length(word, folded)
        tail = _shared_length(reversed(word), reversed(folded))
        # An accent that was saved in the wrong encoding hides nothing.
        if head >= enough or (head >= _TELLING and not old[0].isascii()):
            self.show(old.start(), min(old.start() + head, old.end()))
        if tail >= enough and (word.isdigit() or tail == len(word) or tail == len(folded) - 1):
            self.show(max(old.end() - tail, old.start()), old.end())

    def _show_joined_letters(self) -> None:
        """Where Holt became Jones in one place, the t of Jonest in another can be seen to be left over."""
        replaced = set()
        for old, word in self._surrogates:
            if word.isalpha() and len(word) >= _TELLING:
                replaced.add((fold(old[0]), word))
        for old, word in self._surrogates:
            folded = fold(old[0])
            for size in range(1, min(len(folded), len(word), _LONGEST_JOINED + 1)):
                if word.startswith(folded[:size]) and (folded, word[size:]) in replaced:
                    self.show(old.start(), min(old.start() + size, old.end()))
                if word.endswith(folded[-size:]) and (folded, word[:-size]) in replaced:
                    self.show(max(old.end() - size, old.start()), old.end())

    def masked(self, *, joins: bool) -> list[Offsets]:
        """The stretches that cannot be read, and that have a letter or a digit.

        Where no tag says how far a span reached, `joins` makes one of the words that a single blank or sign parts.
        """
        self._show_joined_letters()
        if self._new_words and not self._new_words.isdisjoint(map(fold, WORD.findall(self.text))):
            for word in WORD.finditer(self.text):
                if fold(word[0]) in self._new_words:
                    self.show(*word.span())
        spans: list[Offsets] = []
        for stretch in _HIDDEN.finditer(self._shown):
            start, end = stretch.span()
            words = _WORDED.search(self.text, start, end)
            if words is None:
                continue
            if joins:
                start, end = words.span()
                between = self.text[spans[-1][1] : start] if spans else ""
                if len(between) == 1 and between != "\n" and not TOKEN.match(between):
                    start = spans.pop()[0]
            spans.append((start, end))
        return spans


def _shared_length(first: Iterable[str], second: Iterable[str]) -> int:
    length = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        length += 1
    return length
