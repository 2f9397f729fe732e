"""Dates and timestamps as people write them. Nothing is guessed: what could be read two ways is a problem."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import repeat

from attrs import frozen


@frozen
class DateProblem:
    """Why a cell is not a date, as a fault gives it. A plugin puts its own prefix before the `code`."""

    code: str
    cause: str
    mend: str


INVALID_DATE = DateProblem(
    "invalid_date",
    "a date is blank or cannot be read",
    "write it as 2026-03-04 or 2026-03-04T09:30:00+01:00; a zone must be UTC or an offset",
)
AMBIGUOUS_DATE = DateProblem(
    "ambiguous_date",
    "a date could be read as day/month or as month/day",
    "write it as YYYY-MM-DD, or give the option date_order (dmy or mdy)",
)
SHORT_YEAR = DateProblem(
    "ambiguous_date", "a date has a two-digit year, which could be its day", "write the year in full"
)
WEEK_WITHOUT_DAY = DateProblem(
    "ambiguous_date", "a date names a week, and no day of it", "write the day, such as 2026-W10-7 for its Sunday"
)
UNKNOWN_TIME = DateProblem(
    "ambiguous_date",
    "a zone is an abbreviation, or a time stands apart from its date",
    "put the time after the date, and write the zone as UTC or an offset, as in 2026-03-04T1730+0900",
)
ORDER_CLASH = DateProblem(
    "invalid_date",
    "a date has its day and month in the other order than date_order says",
    "correct date_order or the date, and check the dates that could be read either way",
)

_YEARS = range(1800, 3000)
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3], name[:4])
}
_LONGEST = 80

_MONTH = f"(?:{'|'.join(_MONTHS)})"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_GAP = r"[-/.,_\s年月년월]"
_HALF = r"[\s_-]?(?P<half>[ap])\.?m(?![a-z])\.?"
# One grammar serves cells and file names. A name cannot hold a colon, so a time may have any mark in it, or none.
_MOMENT = re.compile(
    rf"""(?<!\d)(?P<date>
        \d{{4}} {_GAP}+ (?:\d\d?|{_MONTH}) {_GAP}+ {_DAY} [日일]?
      | \d{{8}}
      | (?:{_DAY} {_GAP}* (?:of\s)? {_MONTH} {_GAP}*
          | (?<![a-z]) {_MONTH} {_GAP}* {_DAY} {_GAP}+ | (?:\d\d?[-/._]){{2}}) \d{{4}}
      | (?:{_DAY} {_GAP}+){{2}} \d{{4}} (?![-_.]\d\d[-_.]\d)
    )(?:
        (?:T | [-,.:_\s]* (?:at[\s_])?)
        (?P<hour> \d\d(?=[-_.:h]?\d\d|[zh](?![a-z])) | \d(?=[.:h]\d\d)
          | \d\d?(?=(?:[-_.:]?\d\d){{0,2}}[\s_-]?[ap]\.?m(?![a-z])))
        (?: [-_.:h]? (?P<minute>\d\d) (?: (?:(?<!:\d\d)[-_.m]?|:) (?P<second>\d\d(?:[.,]\d+)?) s?)? | h)?
        (?:\s*{_HALF})?
        (?: [\s_(-]* (?P<utc>z|utc|gmt) (?![a-z]) \)?)?
        (?: [\s_]* (?P<offset> [+-]\d\d[-_.:]?\d\d | \+\d\d? | -\d\d$ | (?:(?<=utc)|(?<=gmt))[+-]\d\d?(?:[.:]\d\d)?))?
    )?(?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", re.IGNORECASE)
_WEEK = re.compile(r"\d{4}-?W\d\d(?!-?\d)", re.IGNORECASE)
_SHORT_YEAR = re.compile(
    rf"(?:{_DAY}{_GAP}*{_MONTH}{_GAP}*|(?:(?:{_DAY}|{_MONTH}){_GAP}+){{2}})\d\d?(?!\d)", re.IGNORECASE
)
_ZONE = re.compile(
    r"[\s_(-]*(?:(?:A[CEKW]?|[BCEHIJKMNP]|NZ|SA)[SD]T|[CEW](?:ES?|A)T|[CEMP]T|HKT|SGT|P[HK]T|ICT|BRT|MSK|MES?Z|WIB)(?![a-z])",
    re.IGNORECASE,
)


def parse_date(text: str, order: str | None) -> datetime | DateProblem:
    """The moment that a cell spells, with no zone unless it gives one. `order` is "dmy", "mdy" or None."""
    # Python would read a week as its Monday, which is up to six days of hindsight.
    if ("W" in text or "w" in text) and _WEEK.match(text):
        return WEEK_WITHOUT_DAY
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        if len(text) > _LONGEST:
            return INVALID_DATE
        text = _WEEKDAY.sub("", text)
        match = _MOMENT.fullmatch(text.removesuffix("."))
        if match:
            return _read(match, order)
        return SHORT_YEAR if _SHORT_YEAR.match(text) else INVALID_DATE
    return moment if moment.year in _YEARS else INVALID_DATE


def parse_dates(texts: Sequence[str], order: str | None) -> Iterable[datetime | DateProblem]:
    """`parse_date` for each of many cells, which is quick where all are ISO dates or timestamps."""
    with suppress(ValueError):
        moments = list(map(datetime.fromisoformat, texts))
        years = {moment.year for moment in moments}
        if "W" not in "".join(texts) and all(year in _YEARS for year in years):
            return moments
    return map(parse_date, texts, repeat(order))


def date_in_file_name(name: str, order: str | None) -> datetime | DateProblem | None:
    """The one moment in a file's name. None if it has no date, or two."""
    found = list(_MOMENT.finditer(name))
    if len(found) != 1:
        return None
    match = found[0]
    before, after = name[: match.start()], name[match.end() :]
    if (match["hour"] and _ZONE.match(after)) or re.search(rf"\d{_HALF}", f"{before}|{after}", re.IGNORECASE):
        return UNKNOWN_TIME
    return _read(match, order)


def _read(match: re.Match[str], order: str | None) -> datetime | DateProblem:
    digits = match["date"].lower()
    if digits.isdecimal():
        parts = [digits[:4], digits[4:6], digits[6:]]
    else:
        parts = re.findall(rf"\d+|{_MONTH}", digits)
    if len(parts) != 3:
        return INVALID_DATE
    first, second, third = map(_part_number, parts)
    if parts[0].isdecimal() and len(parts[0]) == 4:
        year, month, day = first, second, third
    else:
        if not (parts[0] + parts[1]).isdecimal():
            order = "dmy" if parts[0].isdecimal() else "mdy"
        elif order is None:
            if first != second and max(first, second) <= 12:
                return AMBIGUOUS_DATE
            order = "dmy" if first > second else "mdy"
        year, month, day = third, first, second
        if order == "dmy":
            month, day = day, month
        if 1 <= day <= 12 < month <= 31:
            return ORDER_CLASH
    if year not in _YEARS:
        return INVALID_DATE
    try:
        return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}{_iso_time(match)}")
    except ValueError:
        return INVALID_DATE


def _part_number(part: str) -> int:
    return int(part) if part.isdecimal() else _MONTHS[part]


def _iso_time(match: re.Match[str]) -> str:
    hour, half = int(match["hour"] or 0), (match["half"] or "").lower()
    if half and (hour > 23 or (hour > 12 and half == "a") or (hour == 0 and half == "p")):
        raise ValueError("The hour contradicts am or pm.")
    if half:
        hour %= 12
    if half == "p":
        hour += 12
    zone = "Z" if match["utc"] else ""
    offset = re.fullmatch(r"(.)(\d\d?)\D?(\d\d)?", match["offset"] or "")
    if offset:
        zone = f"{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}"
    return f"T{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}{zone}"
