"""Predicted labels and values that are really words of the text. A report names every label, and must hold no text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from benchreg import match_name
from benchreg_text._schema import Schema
from benchreg_text._task import Case

#: What a report calls them. No gold has them, so they are wrong under any name.
ECHO = "(words of the text)"

_PHRASE_WORDS = 5


def echoes(names: Iterable[str], case: Case, schema: Schema) -> set[str]:
    """Those of a prediction's names that repeat its text, and that neither the gold nor an option has."""
    for known in (*case.gold_names, schema.named):
        if not (names := [name for name in names if name not in known]) or not case.text:
            return set()
    text = " ".join(unicodedata.normalize("NFC", case.text or "").split())
    folded = text.casefold()
    return {
        name
        for name in set(names)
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
    return any(match_name(name, known) for known in case.gold_names)


def echo_alarms(count: int, kind: str) -> list[str]:
    """What became of so many predicted labels or values."""
    alarm = (
        f"{count:,} of the predicted {kind} are in no gold and repeat words of their text, so the report calls them "
        f"{ECHO}. If one is a real name, keep it with --set prediction_map=NAME:NAME."
    )
    return [alarm] if count else []
