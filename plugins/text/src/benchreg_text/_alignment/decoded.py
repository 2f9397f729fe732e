"""Holding a span to its words as a tokeniser gives them back, with other capitals, accents and blanks."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from benchreg_text._corpus.offsets import is_whole_word

_NOT_A_LETTER = re.compile(r"[\W_]+")
_UNKNOWN_TOKEN = re.compile(r"(?i)[\[<]unk[\]>]|\ufffd")
# Byte-level tokenisers write a blank and a line end as these letters.
_BLANKS = str.maketrans("", "", "\u0120\u010a")
_MOST_LETTERS = 200


def _letters(words: str) -> str:
    """What every tokeniser keeps of some words."""
    if not words.isascii():
        words = unicodedata.normalize("NFKD", words.translate(_BLANKS))
    return _NOT_A_LETTER.sub("", words).casefold()


def is_decoding_of(decoded: Any, covered: str) -> bool:
    """Whether what a span gives as its `decoded` words needs no closer look beside the text that it has `covered`."""
    if type(decoded) is not str:
        return decoded is None
    return decoded == covered or _letters(decoded) == _letters(covered)


def misplaced_words(decoded: str, text: str, start: int, end: int) -> str | None:
    """The `decoded` words of a span, if they are not those at its offsets. They are spelt as in the text, if there.

    It is None where they fit, and where a tokeniser may have changed them too much to tell.
    """
    own, covered = _letters(decoded), _letters(text[start:end])
    if not own or own == covered or _UNKNOWN_TOKEN.search(decoded):
        return None
    # They may be the span's head word, or a phrase around it.
    if covered and (own in covered or covered in own) and is_whole_word(text, start, end):
        return None
    decoded = decoded.strip()
    is_passage = len(decoded.split()) > len(text[start:end].split()) + 1
    if is_passage and decoded in text[max(0, end - len(decoded)) : start + len(decoded)]:
        return None
    if decoded in text:
        return decoded
    if len(own) <= _MOST_LETTERS:
        found = re.search(r"[\W_]{0,3}".join(map(re.escape, own)), text, re.IGNORECASE)
        if found:
            return found[0]
    return decoded if own.isascii() and text[start:end].isascii() else None
