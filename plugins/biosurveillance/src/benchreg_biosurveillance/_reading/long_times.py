"""A long column of ISO timestamps that all have one layout, as a program writes them, read with numpy."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

from benchreg_biosurveillance._calendar import Calendar
from benchreg_biosurveillance._columns import blocks
from benchreg_biosurveillance._long_columns import Numbers, Unsuitable, taken

_LAYOUT = re.compile(rb"(0000-00-00(?:[T ]00:00(?::00(?:\.0{1,6})?)?)?)(Z|[+-]00:00)?\n")
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_SECOND = 1_000_000
_DAY = 86_400 * _SECOND
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
# Within these years, a float holds every microsecond.
_FIRST, _LAST = ((datetime(year, 1, 1) - _EPOCH) // _MICROSECOND for year in (1800, 2200))


class _Times(NamedTuple):
    """Microseconds since 1970 on the clock as it is written, and by how many each clock is ahead of UTC, if it says."""

    clocks: Numbers
    offsets: Numbers | None


def read_moments(cells: Sequence[str], calendar: Calendar) -> Sequence[float]:
    """`Calendar.moments`, or raise `Unsuitable`."""
    clocks, offsets = _parse(cells)
    if offsets is None:
        offsets = _zone_offsets(clocks, lambda time: time.replace(tzinfo=calendar.zone))
    return array("d", ((clocks - offsets) / _SECOND).tobytes())


def days_of(moments: Sequence[float], calendar: Calendar) -> Sequence[int]:
    """`Calendar.days`."""
    assert calendar.start is not None
    times = np.floor(moments).astype(np.int64) * _SECOND
    times += _zone_offsets(times, lambda time: time.replace(tzinfo=UTC).astimezone(calendar.zone))
    days = times // _DAY - (calendar.start - _EPOCH.date()).days + 1
    return taken(range(days.min(), days.max() + 1), days - days.min())


def written_offsets(cells: Sequence[str]) -> tuple[Counter[timedelta], bool]:
    """How many cells have each offset, and whether any has another date in UTC. May raise `Unsuitable`."""
    clocks, offsets = _parse(cells)
    if offsets is None:
        return Counter(), False
    distinct, counts = np.unique(offsets, return_counts=True)
    found = Counter(dict(zip(map(_MICROSECOND.__mul__, distinct.tolist()), counts.tolist(), strict=True)))
    return found, bool((clocks // _DAY != (clocks - offsets) // _DAY).any())


def _parse(cells: Sequence[str]) -> _Times:
    first = f"{cells[0]}\n".encode(errors="replace").translate(_DIGITS_AS_ZEROS)
    layout = _LAYOUT.fullmatch(first)
    if layout is None or (layout[2] and b":" not in layout[1]):
        raise Unsuitable
    width = len(layout[1])
    clocks, offsets = [], []
    for block in blocks(cells, 8192):
        content = "\n".join([*block, ""]).encode(errors="replace")
        if content.translate(_DIGITS_AS_ZEROS) != first * len(block):
            raise Unsuitable
        try:
            clocks.append(np.ndarray(len(block), f"S{width}", content, strides=len(first)).astype("datetime64[us]"))
        except ValueError:
            raise Unsuitable from None
        if layout[2]:
            offsets.append(_offsets(np.frombuffer(content, np.uint8).reshape(len(block), -1)[:, width:-1]))
    times = _Times(np.concatenate(clocks).view(np.int64), np.concatenate(offsets) if offsets else None)
    if times.clocks.min() < _FIRST or times.clocks.max() >= _LAST:
        raise Unsuitable
    return times


def _offsets(endings: Numbers) -> Numbers:
    """The offsets of rows of bytes that are all Z, or all such as +09:30."""
    if endings.shape[1] == 1:
        return np.zeros(len(endings), np.int64)
    digits = endings.astype(np.int64) - ord("0")
    hours, minutes = digits[:, 1] * 10 + digits[:, 2], digits[:, 4] * 10 + digits[:, 5]
    if hours.max() > 23 or minutes.max() > 59:
        raise Unsuitable
    sign = -1 if endings[0, 0] == ord("-") else 1
    offsets: Numbers = (hours * 60 + minutes) * (sign * 60 * _SECOND)
    return offsets


def _zone_offsets(times: Numbers, in_zone: Callable[[datetime], datetime]) -> Numbers:
    """The zone's offset at each time. It is asked for each day's two ends, and for each time only where they differ."""

    def offset_at(time: int) -> int:
        return (in_zone(_EPOCH + time * _MICROSECOND).utcoffset() or timedelta()) // _MICROSECOND

    first_day = int(times.min()) // _DAY
    days = times // _DAY - first_day
    of_day = np.zeros(days.max() + 1, np.int64)
    is_changing = np.zeros(len(of_day), bool)
    for day in np.flatnonzero(np.bincount(days)).tolist():
        start = (first_day + day) * _DAY
        of_day[day] = offset_at(start)
        is_changing[day] = of_day[day] != offset_at(start + _DAY - 1)
    offsets: Numbers = of_day.take(days)
    changing = np.flatnonzero(is_changing.take(days))
    offsets[changing] = list(map(offset_at, times[changing].tolist()))
    return offsets
