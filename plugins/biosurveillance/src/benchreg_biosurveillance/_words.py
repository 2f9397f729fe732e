"""Text as words that can be compared, whatever their case, accents and punctuation."""

from __future__ import annotations

import re
import unicodedata

# Thai, Lao, Burmese, Khmer, kana and Chinese characters: scripts that put no blank between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# `\w` leaves out the vowel signs of Indic scripts, and would cut their words into letters.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"\d+(?:[-/.]\d+)+|{_LETTER}+")
_CHARACTER_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_ACCENTS = re.compile("[\u0300-\u036f]")


def folded(text: str) -> str:
    """The text in lower case, without accents."""
    return text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def words(text: str) -> list[str]:
    """The words, as they are spelt. A date is one word. In a script without blanks, each pair of characters is one."""
    found = _WORD.findall(text)
    return found if text.isascii() else found + _CHARACTER_PAIR.findall(text)
