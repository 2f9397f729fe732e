"""Loads vocabulary.toml, and writes out its phrases."""

import functools
import itertools
import os
import re
import sys
import tomllib
from collections.abc import Iterable
from typing import Any

Meaning = tuple[str, frozenset[str]]
"""A phrase's category, which is empty for a cue, and its tags."""

_CHOICE = re.compile(r"\{(.*?)\}")
_SPELLED = {"comma": ",", "newline": "\n"}


@functools.cache
def vocabulary() -> dict[str, Any]:
    """Return the data file as it is written."""
    # importlib.resources alone takes longer to import than the rules take to load.
    with open(os.path.join(os.path.dirname(__file__), "vocabulary.toml"), "rb") as file:
        return tomllib.load(file)


@functools.cache
def phrase_endings() -> dict[str, list[tuple[str, Meaning]]]:
    """Return the rest of every cue and topic, by its first word. Choices in the rest are not yet written out."""
    endings: dict[str, list[tuple[str, Meaning]]] = {}
    for category, lists in {"": vocabulary()["cues"], **vocabulary()["topics"]}.items():
        for key, listed in lists.items():
            # Interned, they equal the literals in the rules at a glance.
            meaning = (sys.intern(category), frozenset(map(sys.intern, key.split())))
            entries = _entries(listed)
            while entries:
                entry = entries.pop()
                first, _, rest = entry.partition(" ")
                if "{" in first:
                    before, options, behind = _CHOICE.split(entry, maxsplit=1)
                    entries += [before + option + behind for option in options.split("|")]
                else:
                    endings.setdefault(first, []).append((rest, meaning))
    for name, mark in _SPELLED.items():
        endings[mark] = endings.pop(name)
    return endings


def phrases(listed: str) -> list[str]:
    """Return the phrases of one list, with every choice written out."""
    if "{" not in listed:
        return _entries(listed)
    return [phrase for entry in _entries(listed) for phrase in written_out(entry)]


def _entries(listed: str) -> list[str]:
    return listed.strip().replace("\n", ", ").split(", ")


def written_out(entry: str) -> Iterable[str]:
    """Return the phrases that an entry stands for."""
    if "{" not in entry:
        return (entry,)
    return map("".join, itertools.product(*[part.split("|") for part in _CHOICE.split(entry)]))
