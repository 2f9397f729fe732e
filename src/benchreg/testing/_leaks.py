"""Looking for the cases' text in what a run keeps, without knowing the task.

A report rightly shares words with the text: a label such as "urgent" is in both. So a shared word is a leak only if
neither the code nor the cases' own labels account for it.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from enum import Enum
from types import ModuleType
from typing import Any

from benchreg._contract.results import Run
from benchreg.testing._contract import given_to_extractor

_WORD = re.compile(r"[^\W_]+")
_TEXT_FIELD = re.compile(r"(?:.*_)?texts?")
_ID_FIELD = re.compile(r"(?:.*_)?ids?")
#: A string of a case with this many words is source text, wherever it stands.
_PROSE_WORDS = 6
_PHRASE_WORDS = 3
_SHORTEST_WORD = 3
_SHORTEST_NUMBER = 5
#: The first code point of the scripts that may be written without blanks.
_UNSPACED = "\u0e00"


class Corpus:
    """The source text of some cases, with the number of the first case that has each word and phrase."""

    def __init__(self, run: Run, cases: Sequence[Any]) -> None:
        self.texts: dict[str, int] = {}
        self.labels: set[str] = set()
        for number, case in enumerate(cases, 1):
            strings = list(_strings(case, "", {}))
            texts = {text for _, text in _strings(given_to_extractor(run.task, case), "", {})}
            texts |= {text for name, text in strings if _TEXT_FIELD.fullmatch(name) or _is_prose(text)}
            for text in texts:
                self.texts.setdefault(text, number)
            # Gold that only ever quotes its own text is a finding's value, and not a label.
            quotable = _folded("\n".join(texts))
            for name, text in strings:
                if text not in texts and (_ID_FIELD.fullmatch(name) or _folded(text) not in quotable):
                    self.labels.add(text)

    def first_with(self, words: Set[str], phrases: Set[tuple[str, ...]]) -> dict[Any, int]:
        """Those of the words and phrases that the text has, each with its first case."""
        found: dict[Any, int] = {}
        unspaced = [word for word in words if word[0] >= _UNSPACED]
        for text, number in self.texts.items():
            its_words = _words(text)
            shared: list[Any] = [*(words & set(its_words)), *(phrases & _phrases(its_words))]
            shared += [word for word in unspaced if word in _folded(text)]
            for item in shared:
                found.setdefault(item, number)
        return found


def leak_problems(run: Run, corpus: Corpus, fixed: Iterable[str]) -> Iterator[str]:
    """Where the report or the run folder would repeat source text. `fixed` are the strings that may appear."""
    known = {*fixed, *corpus.labels}
    known_words: set[str] = set()
    known_phrases: set[tuple[str, ...]] = set()
    for text in known:
        its_words = _words(text)
        known_phrases |= _phrases(its_words)
        if not _is_prose(text):
            known_words.update(its_words)

    places: dict[str, str] = {}
    for place, text in _kept_strings(run):
        places.setdefault(text, place)
    words: dict[str, set[str]] = {}
    phrases: dict[str, set[tuple[str, ...]]] = {}
    for text in places.keys() - known:
        its_words = _words(text)
        words[text] = set(filter(_is_telling, its_words)) - known_words
        if len(text.split()) >= _PHRASE_WORDS:
            phrases[text] = _phrases(its_words) - known_phrases
    found = corpus.first_with(set().union(*words.values()), set().union(*phrases.values()))

    # Only the first is told: a later place's path may pass through a key that leaks.
    for text, place in places.items():
        items = (*words.get(text, ()), *phrases.get(text, ()))
        numbers = [found[item] for item in items if item in found]
        if numbers:
            yield (
                f"{place} repeats source text of the {run.task.case_noun} {min(numbers)}. Keep text and finding values "
                "out of tallies, counts and metrics. If it is a label that may appear, list it in allow=[...]."
            )
            return


def _kept_strings(run: Run) -> Iterator[tuple[str, str]]:
    metadata = run.report.metadata
    yield from _placed(run.report.metrics, "the report's metrics")
    for key in ("counts", "options"):
        yield from _placed(metadata.get(key, {}), f"the report's metadata.{key}")
    yield from _placed(run.total.counts, "a tally's counts")
    yield from _placed(run.total.rows, "a tally's rows")
    yield from _placed(run.usage, "the usage counts")


def _placed(node: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, str):
        yield f"A value in {path}", node
    elif isinstance(node, Mapping):
        for key, value in node.items():
            yield f"A key in {path}", str(key)
            yield from _placed(value, f"{path}.{key}")
    elif isinstance(node, list | tuple):
        for item in node:
            yield from _placed(item, path)


def _strings(node: Any, name: str, seen: dict[int, Any]) -> Iterator[tuple[str, str]]:
    """Every string within an object, with the name of the field that holds it."""
    if isinstance(node, str | bytes):
        yield name, node if isinstance(node, str) else node.decode(errors="ignore")
    elif id(node) not in seen and not isinstance(node, int | float | type | ModuleType | Enum) and not callable(node):
        seen[id(node)] = node
        for inner_name, inner in _parts(node, name):
            yield from _strings(inner, inner_name, seen)


def _parts(node: Any, name: str) -> Iterable[tuple[str, Any]]:
    if isinstance(node, Mapping):
        return [(str(key).lower(), value) for key, value in node.items()]
    if isinstance(node, tuple) and hasattr(node, "_fields"):
        return zip(node._fields, node, strict=True)
    if isinstance(node, Sequence | Set):
        return [(name, item) for item in node]
    fields = list(getattr(node, "__dict__", ()))
    for kind in type(node).__mro__:
        fields += getattr(kind, "__slots__", ())
    return [(field, getattr(node, field, None)) for field in fields if field != "__weakref__"]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _words(text: str) -> list[str]:
    return _WORD.findall(_folded(text))


def _phrases(words: Sequence[str]) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + _PHRASE_WORDS]) for start in range(len(words) - _PHRASE_WORDS + 1)}


def _is_prose(text: str) -> bool:
    return len(text.split()) >= _PROSE_WORDS


def _is_telling(word: str) -> bool:
    """Whether finding it in both places is unlikely to be chance."""
    if word.isdigit():
        return len(word) >= _SHORTEST_NUMBER
    return len(word) >= (2 if word[0] >= _UNSPACED else _SHORTEST_WORD)
