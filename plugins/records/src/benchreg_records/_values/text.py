"""Words: their tidy spelling, the form in which they are compared, and those that mean yes or no."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import Any

from benchreg_records._form import NO, YES

YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "checked"), YES),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "unchecked"), NO),
}

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\0"))
# NFKC would narrow these too, but would also turn a power into a further digit.
_FULL_WIDTH = {0xFF01 + place: 0x21 + place for place in range(94)}
_TYPESET = str.maketrans("\u2212\u2010\u2011\u2013\u2018\u2019\u201c\u201d", "----''\"\"")
# A blank between two digits parts two numbers, as in "1 2".
_IDLE_BLANK = re.compile(r" (?:(?<!\d )|(?!\d))")


def tidy(text: str) -> str:
    """Text on one line, with single blanks and composed accents."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE).translate(_FULL_WIDTH))
        text = text.encode(errors="replace").decode()
    return " ".join(text.split())


@lru_cache(maxsize=50_000)
def fold(text: str) -> str:
    """Tidy text without its capitals and spacing. Signs and other punctuation stay."""
    return _fold(text)


def _fold(text: str) -> str:
    text = text.casefold()
    if not text.isascii():
        text = text.translate(_TYPESET)
    return _IDLE_BLANK.sub("", text) if " " in text else text


def folded_values(values: Any) -> Any:
    """A record's values, or one of them, in a form that is the same for every spelling and order."""
    if isinstance(values, dict):
        if set(map(type, values.values())) == {str}:
            # Folding them as one text is several times quicker. Tidy text has no null character.
            parts = _fold("\0".join(values.values())).split("\0")
            if len(parts) == len(values):
                return dict(zip(values, parts, strict=True))
        return {key: fold(value) if type(value) is str else folded_values(value) for key, value in values.items()}
    if isinstance(values, list | tuple):
        return sorted(map(folded_values, values), key=sort_key)
    return values if values is None else fold(values)


def sort_key(folded: Any) -> str:
    """What orders the folded items of a list."""
    if isinstance(folded, dict):
        return repr([(key, sort_key(folded[key])) for key in sorted(folded)])
    if isinstance(folded, list):
        return repr(list(map(sort_key, folded)))
    return repr(folded)
