"""Holding a span to its words as a tokeniser gives them back, with other capitals, accents and blanks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from benchreg_text._alignment.mention import Mention
from benchreg_text._corpus.fields import letters, may_be_words
from benchreg_text._corpus.offsets import is_whole_word

_UNKNOWN_TOKEN = re.compile(r"(?i)[\[<]unk[\]>]|\ufffd")
_MOST_LETTERS = 200


def is_decoding_of(decoded: Any, covered: str) -> bool:
    """Whether what a span gives as its `decoded` words needs no closer look beside the text that it has `covered`."""
    if type(decoded) is not str:
        return decoded is None
    return decoded == covered or letters(decoded) == letters(covered)


def give_own_words(mentions: Sequence[Mention], text: str) -> bool:
    """Whether one output's spans have their own words under a key such as word, which may also hold a cue or a code."""
    for mention in mentions:
        words, start, end = mention.fields.get(*mention.keys.decoded), mention.start, mention.end
        if type(words) is not str or type(start) is not int or type(end) is not int:
            continue
        if is_decoding_of(words, text[start:end]):
            return True
        if may_be_words(words, end - start) and not is_whole_word(text, start, end):
            return True
    return False


def misplaced_words(decoded: str, text: str, start: int, end: int) -> str | None:
    """The `decoded` words of a span, if they are not those at its offsets. They are spelt as in the text, if there.

    It is None where they fit, and where a tokeniser may have changed them too much to tell.
    """
    own, covered = letters(decoded), letters(text[start:end])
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
