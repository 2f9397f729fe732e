"""One spelling for each value, whatever wrote the file."""

from __future__ import annotations

import datetime
import json
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

# Copying from a web page, joining files and fixed-width exports leave these at the edges of a cell.
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060\0"
_ASCII_PADDING = [mark for mark in map(chr, range(128)) if mark.isspace() or mark in _INVISIBLE]
_EXACT_FLOATS = 2**53

_WHOLE = r"([+-]?(?:\d{1,18}|\d{1,3}(?:\s\d{3}){1,5}))(?:[.,]0*)?"
_THOUSANDS_OR_DECIMAL = r"[+-]?[1-9]\d{0,2}[.,]000"
# A spreadsheet rounds what it shows with a larger exponent, so the last digits would be a guess.
_EXPONENT = r"[+-]?\d(?:[.,]\d{1,20})?[eE]\+?0{0,2}[0-5]"
# A hyphen is a sign before a number or after a word, and punctuation between two words.
_SIGNS = re.compile(r"[+±<>≤≥?]|(?<![^\W_])-(?=\.?\d)|-(?=\W*$)|(?<![^\W_])-(?=ve\b)")


def fold_name(text: str) -> str:
    """A heading or a label without its case, padding and punctuation: " Report-ID" becomes "report_id"."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", text).casefold()).strip("_")


def match_name(text: str, names: Collection[str]) -> str | None:
    """The one of `names` that a text spells, or None.

    An exact match comes first, then one in any case. Padding and punctuation are ignored only where that leaves one
    name and drops no sign, so "A+" is never "A-", and "-1" is never "1".
    """
    if text in names:
        return text
    if not names:
        return None
    for spell in (_caseless_name, _signed_name):
        wanted = spell(text)
        found = [name for name in names if spell(name) == wanted]
        if len(found) == 1:
            return found[0]
        if found:
            return None
    return None


def _caseless_name(text: str) -> str:
    return text.strip().casefold()


# Each of many texts may be held against the same thousands of names.
@lru_cache(maxsize=1 << 14)
def _signed_name(text: str) -> tuple[str, list[str]]:
    """A folded name, with the signs that folding drops."""
    with_hyphens = re.sub("[\u2212\u2013]", "-", unicodedata.normalize("NFKC", text))
    return fold_name(text) or text.strip(), _SIGNS.findall(with_hyphens)


def is_bare(text: str, separators: str = "") -> bool:
    """Whether `tidy` has nothing to do for any cell of this text: it is ASCII, with no blank but its separators."""
    return text.isascii() and not any(mark in text for mark in _ASCII_PADDING if mark not in separators)


def tidy(cells: list[str]) -> list[str]:
    """Cells without padding, with composed accents, plain spaces and plain line ends."""
    if is_bare("".join(cells)):
        return cells
    cells = list(map(str.strip, cells))
    joined = "".join(cells)
    if "\r" in joined:
        cells = [cell.replace("\r\n", "\n").replace("\r", "\n") for cell in cells]
    if "\xa0" in joined:
        cells = [cell.replace("\xa0", " ") for cell in cells]
    if any(mark in joined for mark in _INVISIBLE):
        cells = [cell.strip(_INVISIBLE).strip() for cell in cells]
    if not joined.isascii() and not unicodedata.is_normalized("NFC", joined):
        cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    return cells


def format_typed(value: object) -> str:
    """A typed cell, from JSON or a workbook, as text that can be read only one way."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if type(value) is int:
        return str(value)
    if isinstance(value, float):
        if value.is_integer() and abs(value) < _EXACT_FLOATS:
            return str(int(value))
        return repr(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def format_object(value: object) -> str:
    """A value that a Python caller gave, which may be one of numpy's or pandas', as a table would spell it."""
    if value is None:
        return ""
    if isinstance(value, str):
        return str.__str__(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if hasattr(value, "dtype") and value.dtype.kind == "M":
        # numpy gives a time in nanoseconds as an integer.
        value = value.astype("datetime64[us]")  # type: ignore[attr-defined]
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return format_typed(list(value)) if value else ""
    return format_typed(value)


def whole_number(value: object) -> int | None:
    """The whole number in a cell or a JSON value, or None. "1.000" and "1,000" are None: each is one or a thousand."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        cell = value
    elif isinstance(value, float):
        cell = format_typed(value)
    else:
        return None
    if cell.isdecimal() and len(cell) <= 18:
        return int(cell)
    cell = cell.strip().replace("\u2212", "-")
    whole = re.fullmatch(_WHOLE, cell)
    if whole and not re.fullmatch(_THOUSANDS_OR_DECIMAL, cell):
        return int("".join(whole[1].split()))
    if re.fullmatch(_EXPONENT, cell):
        number = float(cell.replace(",", "."))
        if number.is_integer():
            return int(number)
    return None
