"""Finds the vocabulary's phrases in a text, sentence by sentence."""

import itertools
import re
from collections.abc import Iterator

import attrs

from benchreg_sdoh._rules.layout import fold
from benchreg_sdoh._rules.vocabulary import MEANING, phrase_tree

_WORD = re.compile(r"(non(?=[a-z]{4})|[a-z\xdf-\xff]+(?:'[a-z]+|)|[.,;:?!)/&+=\n]|\d+(?:[./]\d+)*|\(-\)|\()")
_END = " "  # In no phrase, so that a search for the longest one stops here.


@attrs.define
class Term:
    """A phrase of the vocabulary in a text: `start` and `end` count code points, `first` and `after` count words."""

    category: str
    tags: frozenset[str]
    start: int
    end: int
    first: int
    after: int


def sentences(text: str) -> Iterator[list[Term]]:
    """Yield each sentence's terms, between the stop before it and the stop after it."""
    tree = phrase_tree()
    parts = _WORD.split(fold(text) + "\n")
    offsets = list(itertools.accumulate(map(len, parts)))
    words = [word if word.isalpha() or word in tree else _spelling(word) for word in parts[1::2]]
    words.append(_END)
    sentence = [Term("", frozenset({"stop"}), 0, 0, -1, 0)]
    after = 0
    for first, node in enumerate(map(tree.get, words)):
        if node is None or first < after:
            continue
        meaning = node.get(MEANING)
        after = position = first + 1
        while words[position] in node:
            node = node[words[position]]
            position += 1
            if MEANING in node:
                meaning, after = node[MEANING], position
        if meaning is None:
            continue
        category, tags = meaning
        term = Term(category, tags, offsets[2 * first], offsets[2 * after - 1], first, after)
        sentence.append(term)
        if category:
            if "head" in tags:
                term.end = offsets[2 * first + 1]
            elif "tail" in tags:
                term.start = offsets[2 * after - 2]
        elif "stop" in tags:
            if sentence[0].after < first:
                yield sentence
            sentence = [term]


def _spelling(word: str) -> str:
    """Return a number or a word with an apostrophe as the vocabulary writes it."""
    return "#" if word[0].isdigit() else word.replace("'", "")
