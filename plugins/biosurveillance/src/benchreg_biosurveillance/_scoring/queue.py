"""A queue of which only so many items are reviewed each day."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop, heappush

from attrs import frozen

from benchreg_biosurveillance._scoring.items import Item


@frozen
class Reviews:
    """`days` has the day on which each item was reviewed, or None. `backlog` has what waited at the end of each day."""

    days: list[int | None]
    backlog: list[int]


def review(items: Sequence[Item], days: int, capacity: int) -> Reviews:
    """Work the queue: the highest priority first, and among equals the earliest. An item can go on its own day."""
    reviews = Reviews([None] * len(items), [])
    waiting: list[tuple[float, int]] = []
    arrived = 0
    for day in range(1, days + 1):
        while arrived < len(items) and items[arrived].day == day:
            heappush(waiting, (-items[arrived].priority, arrived))
            arrived += 1
        for _ in range(min(capacity, len(waiting))):
            _, place = heappop(waiting)
            reviews.days[place] = day
        reviews.backlog.append(len(waiting))
    return reviews
