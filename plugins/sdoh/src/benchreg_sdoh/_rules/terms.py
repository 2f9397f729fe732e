"""Finds the vocabulary's phrases in a text, sentence by sentence."""

import functools
import itertools
import re
from collections.abc import Iterator

import attrs

from benchreg_sdoh._rules.context import READERS, word_classes
from benchreg_sdoh._rules.layout import fold
from benchreg_sdoh._rules.vocabulary import MEANING, grow, phrase_tree

_WORD = re.compile(r"(non(?=[a-z]{4})|[a-z\xdf-\xff]+(?:'[a-z]+|)|[.,;:?!)/&+=\n]|\d+(?:[./]\d+)*|\(-\)|\()")
_SUBSTANCES = frozenset({"tobacco", "alcohol", "drug"})
_READ_IN_CONTEXT = frozenset(READERS)
_WORK_REACH_TERMS = 8
_END = " "  # In no phrase, so that a search for the longest one stops here.


@attrs.define(eq=False, repr=False)
class Term:
    """A phrase of the vocabulary in a text: `start` and `end` count code points, `first` and `after` count words."""

    category: str
    tags: frozenset[str]
    start: int
    end: int
    first: int
    after: int


@functools.cache
def _reader_tag(tags: frozenset[str]) -> str:
    """The tag by which a phrase is read in context."""
    return next(tag for tag in READERS if tag in tags)


_new = object.__new__
_START = Term("", frozenset({"stop"}), 0, 0, -1, 0)


def sentences(text: str) -> Iterator[list[Term]]:
    """Yield each sentence's terms, between the stop before it and the stop after it."""
    tree = phrase_tree()
    goods_of = word_classes().goods_of
    folded = fold(text).rstrip()
    parts = _WORD.split(folded + "\n")
    offsets = list(itertools.accumulate(map(len, parts)))
    words = [word if word.isalpha() or word in tree else _spelling(word) for word in parts[1::2]]
    words.append(_END)
    sentence = [_START]
    after = 0
    for first in itertools.compress(itertools.count(), map(tree.__contains__, words)):
        if first < after:
            continue
        node = tree[words[first]]
        if type(node) is list:
            node = grow(words[first], node)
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
        if not _READ_IN_CONTEXT.isdisjoint(tags):
            tag = _reader_tag(tags)
            category, tags = READERS[tag](words, first, after, meaning)
            # A title that is someone else's matters only as the kind of work in "works as a cook".
            if not tags or (tag == "trade" and "held" not in tags and not _speaks_of_work(sentence)):
                continue
        elif category and category in _SUBSTANCES and words[after] in goods_of and "finite" not in tags:
            continue
        # Calling the class is slower than filling its slots here, and a window has dozens of terms.
        term = _new(Term)
        term.category, term.tags = category, tags
        term.start, term.end = offsets[2 * first], offsets[2 * after - 1]
        term.first, term.after = first, after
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


def _speaks_of_work(sentence: list[Term]) -> bool:
    return any(term.category == "employment" for term in sentence[-_WORK_REACH_TERMS:])


def _spelling(word: str) -> str:
    """Return a number or a word with an apostrophe as the vocabulary writes it."""
    return "#" if word[0].isdigit() else word.replace("'", "")
