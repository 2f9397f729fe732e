"""Cutting a passage's text for display."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchreg import Mark, Passage

_REACH = 60
_LONGEST_SPAN = 160


class Piece(NamedTuple):
    """A stretch of text, the kinds of the marks that cover it, and the marks that end where it ends."""

    text: str
    kinds: Sequence[str]
    ending: Sequence[Mark]


def pieces(passage: Passage) -> Iterator[Piece]:
    """The passage, cut at its marks' edges, since marks may overlap and elements may not.

    Marks that have no place in the text follow in a piece of no text.
    """
    starting: defaultdict[int, list[Mark]] = defaultdict(list)
    ending: defaultdict[int, list[Mark]] = defaultdict(list)
    unplaced = []
    for mark in passage.marks:
        if is_placed(mark, passage.text):
            starting[mark.start].append(mark)
            ending[mark.end].append(mark)
        else:
            unplaced.append(mark)

    # How many marks of each kind cover the position.
    covering: dict[str, int] = {}
    position = 0
    for edge in sorted({*starting, *ending, len(passage.text)}):
        if edge > position:
            yield Piece(passage.text[position:edge], sorted(covering), ending[edge])
        for mark in ending[edge]:
            covering[mark.kind] -= 1
            if not covering[mark.kind]:
                del covering[mark.kind]
        for mark in starting[edge]:
            covering[mark.kind] = covering.get(mark.kind, 0) + 1
        position = edge
    if unplaced:
        yield Piece("", [], unplaced)


def is_placed(mark: Mark, text: str) -> bool:
    """Whether a mark covers some of the text. One that does not is about the passage as a whole."""
    return 0 <= mark.start < mark.end <= len(text)


def excerpt(mark: Mark, text: str) -> tuple[str, str, str]:
    """The words before a mark, its own, and those after it."""
    before = text[max(0, mark.start - _REACH) : mark.start]
    after = text[mark.end : mark.end + _REACH]
    if mark.start > _REACH:
        before = "…" + before.split(" ", 1)[-1]
    if mark.end + _REACH < len(text):
        after = after.rsplit(" ", 1)[0] + "…"
    if mark.end - mark.start > _LONGEST_SPAN:
        return before, text[mark.start : mark.start + _LONGEST_SPAN] + "…", after
    return before, text[mark.start : mark.end], after
