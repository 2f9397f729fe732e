"""Loads vocabulary.toml into a tree of phrases."""

import functools
import itertools
import os
import re
import tomllib
from typing import Any

Tree = dict[str, Any]
"""Maps a word to the tree of what may follow it, and `MEANING` to the meaning of the phrase that ends there.

A meaning is the phrase's category (empty for a cue) and its tags.
"""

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
    """Return every cue and topic, arranged for longest-match look-up."""
    tree: Tree = {}
    for category, lists in {"": vocabulary()["cues"], **vocabulary()["topics"]}.items():
        for key, listed in lists.items():
            meaning = (category, frozenset(key.split()))
            for phrase in phrases(listed):
                node = tree
                for word in phrase.split(" "):
                    node = node.setdefault(_SPELLED.get(word, word), {})
                earlier = node.get(MEANING)
                node[MEANING] = (category, earlier[1] | meaning[1]) if earlier else meaning
    return tree


def phrases(listed: str) -> list[str]:
    """Return the phrases of one list, with every choice written out."""
    found: list[str] = []
    for entry in listed.strip().replace("\n", ", ").split(", "):
        if "{" in entry:
            choices = [part.split("|") for part in _CHOICE.split(entry)]
            found.extend(map("".join, itertools.product(*choices)))
        else:
            found.append(entry)
    return found
