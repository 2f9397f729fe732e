"""Numbers as people write them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Context, Decimal

_LONGEST = 60
#: A double holds 15 digits. Any more are the noise of arithmetic, as in 0.30000000000000004.
_DOUBLE = Context(prec=15)
_EXACT = Context(prec=_LONGEST)

_EXPONENT = r"(?:[eE][+-]?\d{1,2})?"
_WITH_POINT = re.compile(rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}", re.ASCII)
_WITH_COMMA = re.compile(rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}", re.ASCII)
#: A number that is already in its plain spelling, if it has no more digits than a double.
_PLAIN = re.compile(r"(?=.{1,15}\Z)-?(?:[1-9]\d*|(?:0|[1-9]\d*)\.\d*[1-9])", re.ASCII)
_TYPESET = str.maketrans("\u2212\u2013\u2019", "--'")
_QUANTITY = re.compile(r"([+\u2212-]?[\d.,][\d., ]*?) ?([^\d\s.,+-].{0,24})")
_GROUP = re.compile(r"[.,\uff0c\uff0e]\d{3}")
_LEADING_ZERO = re.compile(r"0\d")


def read_number(text: str, decimal_marks: str = ".") -> str | None:
    """The plain spelling of the number in some tidy text, or None.

    `decimal_marks` settles 1,525 and 1.525: a mark that it has is a decimal mark, and the other groups thousands.
    """
    if "." in decimal_marks and _PLAIN.fullmatch(text):
        return text
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        text = text.translate(_TYPESET)
    fits_point = _WITH_POINT.fullmatch(text) is not None
    fits_comma = _WITH_COMMA.fullmatch(text) is not None
    if fits_point and fits_comma:
        fits_point = "," not in decimal_marks if "," in text else "." in decimal_marks
    if fits_point:
        return plain_number(Decimal(re.sub("[, ']", "", text)))
    if fits_comma:
        return plain_number(Decimal(re.sub("[. ']", "", text).replace(",", ".")))
    return None


def plain_number(number: Decimal) -> str:
    """A number with no exponent, grouping or idle zeros."""
    if not number:
        return "0"
    is_whole = number == number.to_integral_value()
    return format(number.normalize(_EXACT if is_whole else _DOUBLE), "f")


def split_unit(text: str) -> tuple[str, str]:
    """The number and the unit of a quantity such as "0.5 g". Any other text comes back whole, with no unit."""
    quantity = _QUANTITY.fullmatch(text)
    if quantity is None or read_number(text) is not None:
        return text, ""
    return quantity[1], quantity[2]


def decimal_marks_in(texts: Iterable[str]) -> Counter[str]:
    """How many numbers prove each decimal mark: 2,5 proves a comma, 1,234,567 a point, and 1,525 nothing."""
    marks: Counter[str] = Counter()
    for text in texts:
        if "," not in text and "." not in text:
            continue
        number = text if _PLAIN.fullmatch(text) else split_unit(text)[0].translate(_TYPESET)
        fits_point = _WITH_POINT.fullmatch(number) is not None
        fits_comma = _WITH_COMMA.fullmatch(number) is not None
        if fits_point != fits_comma:
            marks["." if fits_point else ","] += 1
    return marks


def may_be_grouped(text: str) -> bool:
    """Whether a text has a point or a comma that could stand between thousands."""
    return _GROUP.search(text) is not None


def is_ambiguous(text: str) -> bool:
    """Whether a number depends on the decimal mark, as 1,525 does."""
    return read_number(text, ".") != read_number(text, ",")


def is_code(text: str) -> bool:
    """Whether digits start with a zero that a number would not have, as in 007."""
    return _LEADING_ZERO.match(text) is not None and read_number(text) is not None
