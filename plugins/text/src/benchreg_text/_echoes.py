"""Predicted labels and values that are really words of the text. A report names every label, and must hold no text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from benchreg import Options, fold_name
from benchreg_text._schema import schema_of
from benchreg_text._task import Case

#: What a report calls them. No gold has them, so they are wrong under any name.
ECHO = "(words of the text)"

_PHRASE_WORDS = 5


def echoes(names: Iterable[str], case: Case, options: Options) -> set[str]:
    """Those of a prediction's names that repeat its text, and that neither the gold nor an option has.

    They are renamed only to be scored. Saved predictions keep them, so that a later map can still find them.
    """
    for known in case.gold_names:
        if not (names := [name for name in names if name not in known]) or not case.text:
            return set()
    names = set(names) - schema_of(options, is_gold=False).named
    text = " ".join(unicodedata.normalize("NFC", case.text or "").split())
    folded = text.casefold()
    return {
        name
        for name in names
        if any(_is_in(part, text, folded) and not _is_of_gold(part, case) for part in name.split("|"))
    }


def _is_in(name: str, text: str, folded: str) -> bool:
    words = name.casefold().split()
    if len(words) > 1:
        starts = range(max(1, len(words) + 1 - _PHRASE_WORDS))
        return any(" ".join(words[start : start + _PHRASE_WORDS]) in folded for start in starts)
    # A system's own label is often a plain word that the text has too, such as tobacco. That names nobody.
    if (len(name) < 3 and name.isascii()) or (name.isalpha() and name.islower()) or name not in text:
        return False
    return re.search(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", text) is not None


def _is_of_gold(name: str, case: Case) -> bool:
    return any(fold_name(name) in _folded(frozenset(known)) for known in case.gold_names)


@lru_cache(maxsize=16)
def _folded(names: frozenset[str]) -> frozenset[str]:
    return frozenset(map(fold_name, names))


def echo_alarms(count: int, kind: str) -> list[str]:
    """What became of so many predicted labels or values."""
    alarm = (
        f"{count:,} of the predicted {kind} are in no gold and repeat words of their text, so the report calls them "
        f"{ECHO}. If one is a real name, keep it with --set prediction_map=NAME:NAME."
    )
    return [alarm] if count else []
