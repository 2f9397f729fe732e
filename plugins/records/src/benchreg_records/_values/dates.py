"""Days, through the toolkit's date reader."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

from benchreg import AMBIGUOUS_DATE, INVALID_DATE, DateProblem, parse_date

_SHORT_YEAR = re.compile(r"\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d|\d\d?[- ][A-Za-z]{3}[- ]\d\d")
# A spreadsheet's cell that has lost its format shows a count of days. These are of the years 1927 to 2091.
_SERIAL = re.compile(r"([1-6][0-9]{4})(?:[.,][0-9]+)?")
_DAY_ZERO = date(1899, 12, 30)

# A date is read for its field's type, for its file's order of day and month, and for its value, on both sides.
_parse_date = lru_cache(maxsize=1 << 16)(parse_date)


def day_of_serial(text: str) -> str | None:
    """The day, as YYYY-MM-DD, that a spreadsheet's number such as 45355 stands for, or None."""
    serial = _SERIAL.fullmatch(text)
    return None if serial is None else (_DAY_ZERO + timedelta(int(serial[1]))).isoformat()


def serial_of_day(day: str) -> str:
    """A spreadsheet's number for a day that is given as YYYY-MM-DD."""
    return str((date.fromisoformat(day) - _DAY_ZERO).days)


def possible_days(text: str) -> set[str]:
    """The days that a date may name, in either order of day and month and, with a short year, in either century."""
    spellings = [text]
    if _SHORT_YEAR.fullmatch(text):
        spellings = [text[:-2] + century + text[-2:] for century in ("19", "20")]
    days = [read_day(spelling, order) for spelling in spellings for order in ("dmy", "mdy")]
    return {day for day in days if isinstance(day, str)}


def read_day(text: str, order: str | None) -> str | DateProblem:
    """The day that some tidy text names, as YYYY-MM-DD. `order` is used only where the text leaves it open."""
    if text.isdecimal() and len(text) != 8:
        return INVALID_DATE
    moment = _parse_date(text, None)
    if moment is AMBIGUOUS_DATE and order:
        moment = _parse_date(text, order)
    return moment if isinstance(moment, DateProblem) else moment.date().isoformat()


def looks_like_date(text: str) -> bool:
    """Whether a text is a date, though perhaps one that cannot be read for sure."""
    return isinstance(read_day(text, "dmy"), str) or _SHORT_YEAR.fullmatch(text) is not None


def orders_in(texts: Iterable[str]) -> Counter[str]:
    """How many dates prove each order: 23/05/2024 proves dmy."""
    orders: Counter[str] = Counter()
    for text in texts:
        if text[:4].isdecimal():
            continue
        fitting = [order for order in ("dmy", "mdy") if not isinstance(_parse_date(text, order), DateProblem)]
        if len(fitting) == 1:
            orders[fitting[0]] += 1
    return orders
