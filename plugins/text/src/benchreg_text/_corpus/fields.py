"""One way to look into a record, whether it came from JSON, a table, a data frame or an extractor."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from itertools import islice
from typing import Any

from benchreg import fold_name, is_missing, whole_number

#: The keys that may hold a prediction's confidence.
CONFIDENCE = ("confidence", "score", "probability", "prob")

_PLAIN = frozenset({str, int, float, bool, list, dict, tuple, type(None)})
_ALWAYS_PLAIN = _PLAIN - {float}
_NOT_A_LETTER = re.compile(r"[\W_]+")
# Byte-level tokenisers write a blank and a line end as these letters.
_BLANKS = str.maketrans("", "", "\u0120\u010a")


@lru_cache(maxsize=4096, typed=True)
def fold_key(key: Hashable) -> str:
    """A key as it is compared, which is how a table's headings are."""
    return fold_name(str(key)[:1000]).replace("_", "") or str(key)


class _Keys(dict[str, Any]):
    """For each name that is asked for, the record's key that spells it, or None."""

    def __init__(self, keys: tuple[Any, ...]) -> None:
        super().__init__({key: key for key in keys})
        self._folded = {fold_key(key): key for key in reversed(keys)}

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, self._folded.get(fold_key(name)))


_keys_of = lru_cache(maxsize=256)(_Keys)


class Fields:
    """The fields of a mapping, by keys in any case and punctuation, or those of an object."""

    __slots__ = ("_keys", "item")

    def __init__(self, item: Any) -> None:
        self.item = item
        self._keys = _keys_of(tuple(item)) if type(item) is dict or isinstance(item, Mapping) else None

    def key(self, *names: str) -> Any:
        """A mapping's own key for the first of these names that it has, or None."""
        if self._keys is not None:
            for name in names:
                if (key := self._keys[name]) is not None:
                    return key
        return None

    def get(self, *names: str) -> Any:
        """The value under the first of these names that has one, as a built-in value. NaN is no value."""
        item, keys = self.item, self._keys
        for name in names:
            if keys is None:
                value = getattr(item, name, None)
            elif (key := keys[name]) is None:
                continue
            else:
                value = item[key]
            if value is not None and (value := plain(value)) is not None:
                return value
        return None

    def offset(self, *names: str) -> Any:
        """A whole number however it is spelt, None if it is missing, or else the value, which no check will pass."""
        return as_offset(self.get(*names))


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays, and enums, as the built-in values that they stand for. NaN is None."""
    if type(value) not in _PLAIN:
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, Enum):
            return plain(value.value)
        if hasattr(value, "tolist"):
            value = value.tolist()
    return None if type(value) is float and value != value else value


def plain_values(values: Sequence[Any]) -> list[Any]:
    """`plain` for a column, most of which need nothing done to them."""
    if _ALWAYS_PLAIN.issuperset(map(type, values)):
        return list(values)
    return list(map(plain, values))


def spelling(value: Any) -> str:
    """A label as text, the same from JSON, a table or Python. It is "" for what cannot be one."""
    value = plain(value)
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) not in (str, int, float, bool):
        return ""
    text = unicodedata.normalize("NFC", str(value)).replace("\xa0", " ").strip()
    if len(text) == 3 and text[0].isdecimal() and text.endswith(".0"):
        # pandas writes a column of classes so once it has a blank. A longer number may be a code, such as 250.0.
        return text[0]
    return text.lower() if text.lower() in ("true", "false") else text


def letters(words: str) -> str:
    """What every tokeniser keeps of some words."""
    if not words.isascii():
        words = unicodedata.normalize("NFKD", words.translate(_BLANKS))
    return _NOT_A_LETTER.sub("", words).casefold()


def may_be_words(words: str, length: int) -> bool:
    """Whether a tokeniser may give these `words` for a span of this `length`, even one whose end is one short."""
    return length <= len(words) and len(letters(words)) <= length + 1


def as_offset(value: Any) -> Any:
    """See `Fields.offset`."""
    if type(value) is not str and type(value) is not float:
        return value
    number = whole_number(value)
    return number if number is not None or is_missing(value) else value


def listed(items: Any, limit: int) -> list[Any] | None:
    """Up to one more than `limit` of the items of an iterable that may never end. None if it is no list of things."""
    if type(items) is list:
        return items[: limit + 1]
    if isinstance(items, str | bytes | Mapping) or not (isinstance(items, Iterable) or hasattr(items, "__getitem__")):
        return None
    return list(islice(items, limit + 1))
