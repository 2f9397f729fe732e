"""Dates and timestamps as people write them. Nothing is guessed: what could be read two ways is a problem."""

from __future__ import annotations

import re
from datetime import datetime

from attrs import frozen

from benchreg_biosurveillance._vocabulary import code


@frozen
class DateProblem:
    """Why a cell is not a date, as a fault gives it."""

    code: str
    cause: str
    mend: str


INVALID = DateProblem(
    code("invalid_date"),
    "a date is blank or cannot be read",
    "write it as 2026-03-04 or 2026-03-04T09:30:00+01:00; a zone must be UTC or an offset",
)
AMBIGUOUS = DateProblem(
    code("ambiguous_date"),
    "a date could be read as day/month or as month/day",
    "write it as YYYY-MM-DD, or give date_order (dmy or mdy) in the manifest or with --set",
)
SHORT_YEAR = DateProblem(
    code("ambiguous_date"), "a date has a two-digit year, which could be its day", "write the year in full"
)

_YEARS = range(1800, 3000)
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3], name[:4])
}
_LONGEST = 80

_CLOCK = re.compile(
    r"(?P<date>.+?)(?:T|,?\s+(?:at\s)?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<utc>z|utc|gmt)?\s*(?P<offset>[+-]\d\d(?::?\d\d)?)?",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", re.IGNORECASE)
_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_THREE_PARTS = re.compile(rf"{_PART}[-/.,\s]+{_PART}[-/.,\s]+{_PART}\.?", re.IGNORECASE)

_MONTH = f"(?:{'|'.join(_MONTHS)})"
_IN_FILE_NAME = re.compile(
    r"(?<!\d)(?P<date>\d{4}[-_. ]\d\d?[-_. ]\d\d?|\d\d?[-_.]\d\d?[-_.]\d{4}|\d{8}"
    rf"|\d\d?[-_. ]?{_MONTH}[-_. ]?\d{{4}}|(?<![a-z]){_MONTH}[-_. ]\d\d?,?[-_. ]\d{{4}}"
    rf"|\d{{4}}[-_. ]{_MONTH}[-_. ]\d\d?)"
    r"(?:[T _-]?(?P<hour>\d\d)(?:[-_.:]?(?P<minute>\d\d)|(?=Z\b))(?:[-_.:]?(?P<second>\d\d(?:\.\d{1,9})?))?"
    r"(?:(?P<utc>Z|[ _-]?UTC)(?![a-z]))?(?P<offset>[+-]\d\d:?\d\d)?)?(?!\d)",
    re.IGNORECASE,
)


def parse_date(text: str, order: str | None) -> datetime | DateProblem:
    """The moment that a cell spells, with no zone unless it gives one. `order` is "dmy", "mdy" or None."""
    try:
        moment: datetime | DateProblem = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_free_form(text, order) if len(text) <= _LONGEST else INVALID
    return INVALID if isinstance(moment, datetime) and moment.year not in _YEARS else moment


def date_in_file_name(name: str) -> str | None:
    """The one date in a file's name, with its time if it has one, spelt for `parse_date`."""
    found = list(_IN_FILE_NAME.finditer(name))
    if len(found) != 1:
        return None
    match = found[0]
    date = "-".join(re.findall(r"\d+|[A-Za-z]+", match["date"]))
    if match["hour"] is None:
        return date
    zone = match["offset"] or ("Z" if match["utc"] else "")
    return f"{date}T{match['hour']}:{match['minute'] or '00'}:{match['second'] or '00'}{zone}"


def _parse_free_form(text: str, order: str | None) -> datetime | DateProblem:
    clock = _CLOCK.fullmatch(text)
    parts = _THREE_PARTS.fullmatch(_WEEKDAY.sub("", clock["date"] if clock else text))
    if parts is None:
        return INVALID
    date = _year_month_day([part.lower() for part in parts.groups()], order)
    if isinstance(date, DateProblem):
        return date
    try:
        return datetime.fromisoformat("{:04}-{:02}-{:02}".format(*date) + (_iso_time(clock) if clock else ""))
    except ValueError:
        return INVALID


def _year_month_day(parts: list[str], order: str | None) -> tuple[int, int, int] | DateProblem:
    named = [place for place, part in enumerate(parts) if not part.isdecimal()]
    if named not in ([], [0], [1]) or any(parts[place] not in _MONTHS for place in named):
        return INVALID
    first, second, third = (int(part) if part.isdecimal() else _MONTHS[part] for part in parts)
    if parts[0].isdecimal() and len(parts[0]) == 4:
        return first, second, third
    if len(parts[2]) != 4:
        return SHORT_YEAR
    if named:
        order = "mdy" if named == [0] else "dmy"
    elif order is None:
        if first != second and max(first, second) <= 12:
            return AMBIGUOUS
        order = "dmy" if first > second else "mdy"
    return (third, second, first) if order == "dmy" else (third, first, second)


def _iso_time(clock: re.Match[str]) -> str:
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("A twelve-hour clock has no such hour.")
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    zone = clock["offset"] or ("Z" if clock["utc"] else "")
    return f"T{hour:02}:{clock['minute']}:{clock['second'] or '00'}{zone}"
