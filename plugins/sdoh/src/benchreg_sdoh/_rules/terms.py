"""Finds the vocabulary's phrases in a text, sentence by sentence."""

import functools
import itertools
from collections.abc import Iterator

import attrs

from benchreg_sdoh._rules.context import READERS, word_classes
from benchreg_sdoh._rules.vocabulary import phrase_endings, written_out

_ABOUT_PEOPLE = frozenset(
    {"person", "subject", "possessive", "who", "apposed", "interview", "family_history", "own_history"}
)
_SUBSTANCES = frozenset({"tobacco", "alcohol", "drug"})
_NO_TAGS: frozenset[str] = frozenset()
_WORK_REACH_TERMS = 8
_END = " "  # In no phrase, so that a search for the longest one stops here.


@attrs.define(eq=False, repr=False)
class Term:
    """A phrase of the vocabulary, from word `first` up to word `after`. Its span is from word `start` up to `end`."""

    category: str
    tags: frozenset[str]
    start: int
    end: int
    first: int
    after: int


Sentence = tuple[list[Term], list[int], bool]
"""The terms from the stop before to the stop after, which of them are about people, and whether any is a topic."""


class _Node:
    """The phrase that ends at a word, if it has `tags`, and the `branches` of the words that may follow.

    `reader` is the tag by which it is read in context. A phrase `is_bare` if it is no topic, stop or word for a person.
    """

    __slots__ = ("branches", "category", "is_bare", "reader", "tags")

    def __init__(self) -> None:
        self.branches: dict[str, _Node] = {}
        self.category = self.reader = ""
        self.tags, self.is_bare = _NO_TAGS, False


_tree: dict[str, _Node] = {}


def _grow(word: str) -> _Node:
    """Add a first word's phrases to the tree. A short run meets few of the words, so each waits until it is met."""
    root = _Node()
    for ending, (category, tags) in phrase_endings()[word]:
        for phrase in written_out(ending):
            node = root
            for following in phrase.split():
                node = node.branches.get(following) or node.branches.setdefault(following, _Node())
            node.category, node.tags = category, node.tags | tags if node.tags else tags
            node.reader, node.is_bare = _handling(category, node.tags)
    _tree[word] = root
    return root


@functools.cache
def _handling(category: str, tags: frozenset[str]) -> tuple[str, bool]:
    reader = next((tag for tag in READERS if tag in tags), "")
    return reader, not (category or reader or "stop" in tags) and tags.isdisjoint(_ABOUT_PEOPLE)


_new = object.__new__
_START = Term("", frozenset({"stop"}), -1, 0, -1, 0)


def sentences(words: list[str]) -> Iterator[Sentence]:
    """Yield each sentence that has a word."""
    goods_of = word_classes().goods_of
    words.append(_END)
    people: list[int] = []
    terms, has_topic, after = [_START], False, 0
    for first in itertools.compress(itertools.count(), map(phrase_endings().__contains__, words)):
        if first < after:
            continue
        try:
            node = _tree[words[first]]
        except KeyError:
            node = _grow(words[first])
        after = first + 1
        if words[after] in node.branches:
            longer, position = node, after
            while words[position] in longer.branches:
                longer = longer.branches[words[position]]
                position += 1
                if longer.tags:
                    node, after = longer, position
        if not node.tags:
            continue
        # Calling the class is slower than filling its slots here, and a window has dozens of terms.
        term = _new(Term)
        term.category = category = node.category
        term.tags = tags = node.tags
        term.start = term.first = first
        term.end = term.after = after
        if node.is_bare:
            terms.append(term)
            continue
        if node.reader:
            term.category, term.tags = category, tags = READERS[node.reader](words, first, after, (category, tags))
            # A title that is someone else's matters only as the kind of work in "works as a cook".
            if not tags or (node.reader == "trade" and "held" not in tags and not _speaks_of_work(terms)):
                continue
        elif category and words[after] in goods_of and category in _SUBSTANCES and "finite" not in tags:
            continue
        if "stop" in tags:
            if terms[0].after < first:
                terms.append(term)
                yield terms, people, has_topic
            terms, people, has_topic = [term], [], False
            continue
        if not tags.isdisjoint(_ABOUT_PEOPLE):
            people.append(len(terms))
        terms.append(term)
        if category:
            has_topic = True
            if "head" in tags:
                term.end = first + 1
            elif "tail" in tags:
                term.start = after - 1


def _speaks_of_work(terms: list[Term]) -> bool:
    return any(term.category == "employment" for term in terms[-_WORK_REACH_TERMS:])
