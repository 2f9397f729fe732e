"""What a text says that can tie it to another: names, dates and wording."""

from __future__ import annotations

import re
from collections.abc import Set
from contextlib import suppress
from datetime import date
from itertools import pairwise
from math import fsum

from attrs import Factory, define

from benchreg_biosurveillance._words import folded, words

_SENTENCE_END = re.compile(r"[.!?:]\s|\n")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
# The first letters of a word are often the same in its other forms. Shorter words are mostly grammar.
_STEM_LETTERS = 5
_DAYS_APART = 2
_NAME_WEIGHT, _DATE_WEIGHT, _WORDING_WEIGHT = 3, 2, 1
# Where every noun has a capital, a name is known only by following one, as in "Schule Dvorax".
_CAPITALISING_NOUNS = ("de", "deu", "ger", "german", "deutsch")


@define
class Clues:
    """The clues of one text, or of all those in a group. Names and dates hold across languages; stems do not."""

    names: set[str] = Factory(set)
    dates: set[int] = Factory(set)
    stems: dict[str, set[str]] = Factory(dict)

    def absorb(self, other: Clues) -> None:
        """Add another text's clues to these."""
        self.names |= other.names
        self.dates |= other.dates
        for language, stems in other.stems.items():
            self.stems.setdefault(language, set()).update(stems)


def read_clues(text: str, language: str, place: Set[str]) -> Clues:
    """The clues of a text. The words of its place are left out, as every candidate shares them."""
    clues = Clues()
    language = folded(language).replace("_", "-").partition("-")[0]
    for sentence in _SENTENCE_END.split(text):
        for number, (before, word) in enumerate(pairwise(words(sentence))):
            follows_noun = number > 0 and before[0].isupper()
            if word[0].isupper() and (follows_noun or language not in _CAPITALISING_NOUNS):
                clues.names.add(folded(word))
    clues.names -= place
    for written in _DATE.findall(text):
        with suppress(ValueError):
            clues.dates.add(date.fromisoformat(written).toordinal())
    # A script without capitals may have no long words either.
    telling = (word for word in words(folded(text)) if len(word) >= _STEM_LETTERS or not word.isascii())
    if stems := {word[:_STEM_LETTERS] for word in telling if word not in place and not word[0].isdigit()}:
        clues.stems[language] = stems
    return clues


def similarity(report: Clues, group: Clues) -> float | None:
    """From 0 to 1: how far the group bears out the report, on the kinds of clue that both have. None without any."""
    shares: list[tuple[int, float]] = []
    if report.names and group.names:
        shares.append((_NAME_WEIGHT, len(report.names & group.names) / len(report.names)))
    if report.dates and group.dates:
        near = (day + shift in group.dates for day in report.dates for shift in range(-_DAYS_APART, _DAYS_APART + 1))
        shares.append((_DATE_WEIGHT, any(near)))
    for language, stems in report.stems.items():
        if language in group.stems:
            shares.append((_WORDING_WEIGHT, len(stems & group.stems[language]) / len(stems)))
    if not shares:
        return None
    # `sum` rounds floats differently from Python 3.12 on, and `fsum` is the same everywhere.
    return fsum(weight * share for weight, share in shares) / sum(weight for weight, _ in shares)
