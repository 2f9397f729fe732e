"""Counts and options' values, as messages and tables spell them."""

from __future__ import annotations

from typing import Any

_SAME_IN_PLURAL = {"series", "species", "data", "metadata", "news", "staff", "personnel", "evidence", "information"}
_IRREGULAR = {
    "person": "people",
    "child": "children",
    "man": "men",
    "woman": "women",
    "corpus": "corpora",
    "criterion": "criteria",
    "phenomenon": "phenomena",
    "datum": "data",
    "stratum": "strata",
    "locus": "loci",
    "genus": "genera",
    "matrix": "matrices",
    "appendix": "appendices",
    "epoch": "epochs",
    "quiz": "quizzes",
    "half": "halves",
    "life": "lives",
    "tooth": "teeth",
    "foot": "feet",
    "mouse": "mice",
}


def plural(noun: str) -> str:
    """The plural of a unit's name, such as "time series", "analysis" or "pair of raters"."""
    name, of, rest = noun.partition(" of ")
    start = max(name.rfind(" "), name.rfind("-"), name.rfind("_")) + 1
    return name[:start] + _plural_word(name[start:]) + of + rest


def _plural_word(word: str) -> str:
    folded = word.lower()
    if folded in _SAME_IN_PLURAL:
        return word
    if folded in _IRREGULAR:
        return word[0] + _IRREGULAR[folded][1:]
    if word.endswith(("sis", "axis")):
        return word[:-2] + "es"
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return word + "es"
    return word + "s"


def format_count(count: int, noun: str) -> str:
    """A `count` with its `noun`, which is given in the singular, such as "1 window" or "1,200 windows"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def format_value(value: Any) -> str:
    """An option's value as `--set` takes it."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if value is None:
        return "unset"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
