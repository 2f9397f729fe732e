"""Work on a whole column at once, in the interpreter's own loops. A replay has millions of rows."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, TypeVar

K = TypeVar("K")
T = TypeVar("T")

_LONG = 300_000


def picker(keys: Sequence[Any]) -> Callable[[Any], tuple[Any, ...]]:
    """A function that picks these rows from any column, or these keys from any mapping."""
    return itemgetter(*keys) if len(keys) > 1 else lambda column: tuple([column[key] for key in keys])


def picked(column: Sequence[T] | Mapping[Any, T], keys: Sequence[Any]) -> tuple[T, ...]:
    """A column's cells at these rows. The cycle collector learns to pass over a tuple of text, and never a list."""
    return picker(keys)(column)


def blocks(cells: Any, size: int) -> Iterator[Any]:
    """A column in stretches, so that what one pass over a stretch fetches is still in the cache for the next."""
    return (cells[start : start + size] for start in range(0, len(cells), size))


def converted(cells: Sequence[K], convert: Callable[[Sequence[K]], Iterable[T]]) -> list[T]:
    """Convert a column whose cells may repeat, as dates do, or may not, as timestamps: each block's distinct ones."""
    values: list[T] = []
    for block in blocks(cells, 8192):
        sample = block[::8]
        if len(set(sample)) > 0.9 * len(sample):
            values += convert(block)
        else:
            distinct = list(set(block))
            values += picked(dict(zip(distinct, convert(distinct), strict=True)), block)
    return values


def runs(cells: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Each distinct number of a sorted column, and how many rows have it."""
    start = 0
    while start < len(cells):
        end = bisect_right(cells, cells[start], start)
        yield cells[start], end - start
        start = end


def first_places(cells: Sequence[K]) -> list[tuple[K, int]]:
    """Each distinct cell with the place where it first stands, in that order."""
    found = []
    place = 0
    for cell in dict.fromkeys(cells):
        place = cells.index(cell, place)
        found.append((cell, place))
    return found


def is_long(rows: int) -> bool:
    """Whether numpy saves more on so many rows than its import costs."""
    return rows >= _LONG


def large_dict() -> dict[str, Any]:
    """An empty dict for a million IDs.

    CPython stores no hashes in a dict that has only ever had text for keys, and fetches them from the keys instead,
    which at this size is a third of the time. One key of another type ends that for good.
    """
    made: dict[Any, Any] = {None: None}
    del made[None]
    return made
