"""Loads vocabulary.toml into a tree of phrases."""

import functools
import itertools
import os
import re
import tomllib
from collections.abc import Iterable
from typing import Any

Tree = dict[str, Any]
"""Maps a word to the tree of what may follow it, and `MEANING` to the meaning of the phrase that ends there.

A meaning is the phrase's category (empty for a cue) and its tags.
"""

Meaning = tuple[str, frozenset[str]]

MEANING = ""

_CHOICE = re.compile(r"\{(.*?)\}")
_SPELLED = {"comma": ",", "newline": "\n"}


@functools.cache
def vocabulary() -> dict[str, Any]:
    """Return the data file as it is written."""
    # importlib.resources alone takes longer to import than the rules take to load.
    with open(os.path.join(os.path.dirname(__file__), "vocabulary.toml"), "rb") as file:
        return tomllib.load(file)


@functools.cache
def phrase_tree() -> Tree:
    """Return every cue and topic, arranged for longest-match look-up.

    A short run meets few of the words, so each first word holds only a list of its phrases until `grow` is called.
    """
    tree: Tree = {}
    for category, lists in {"": vocabulary()["cues"], **vocabulary()["topics"]}.items():
        for key, listed in lists.items():
            meaning = (category, frozenset(key.split()))
            entries = _entries(listed)
            while entries:
                entry = entries.pop()
                first, _, rest = entry.partition(" ")
                if "{" in first:
                    before, options, behind = _CHOICE.split(entry, maxsplit=1)
                    entries += [before + option + behind for option in options.split("|")]
                else:
                    tree.setdefault(first, []).append((rest, meaning))
    for name, mark in _SPELLED.items():
        tree[mark] = tree.pop(name)
    return tree


def grow(word: str, endings: list[tuple[str, Meaning]]) -> Tree:
    """Replace a first word's list in the tree by its branch, and return that."""
    branch: Tree = {}
    for ending, meaning in endings:
        for phrase in _written_out(ending):
            node = branch
            for following in phrase.split():
                node = node.setdefault(following, {})
            earlier = node.get(MEANING)
            node[MEANING] = (meaning[0], earlier[1] | meaning[1]) if earlier else meaning
    phrase_tree()[word] = branch
    return branch


def phrases(listed: str) -> list[str]:
    """Return the phrases of one list, with every choice written out."""
    if "{" not in listed:
        return _entries(listed)
    return [phrase for entry in _entries(listed) for phrase in _written_out(entry)]


def _entries(listed: str) -> list[str]:
    return listed.strip().replace("\n", ", ").split(", ")


def _written_out(entry: str) -> Iterable[str]:
    if "{" not in entry:
        return (entry,)
    return map("".join, itertools.product(*[part.split("|") for part in _CHOICE.split(entry)]))
