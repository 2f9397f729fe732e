"""A queue of which only so many items are reviewed each day."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from heapq import heappop, heappush

from attrs import frozen

from benchreg_biosurveillance._scoring.items import Items


@frozen
class Reviews:
    """`days` has the day on which each item was reviewed, or None. `backlog` has what waited at the end of each day."""

    days: list[int | None]
    backlog: list[int]


def review(items: Items, days: int, capacity: int) -> Reviews:
    """Work the queue: the highest priority first, and among equals the earliest. An item can go on its own day."""
    reviews = Reviews([None] * len(items), [])
    waiting: list[tuple[float, int]] = []
    arrived = 0
    for day in range(1, days + 1):
        while arrived < len(items.days) and items.days[arrived] == day:
            heappush(waiting, (-items.priorities[arrived], arrived))
            arrived += 1
        for _ in range(min(capacity, len(waiting))):
            _, place = heappop(waiting)
            reviews.days[place] = day
        reviews.backlog.append(len(waiting))
    return reviews


def least_capacity(items: Items, first_day: int, max_wait: int) -> int:
    """The fewest reviews a day at which no item from `first_day` on waits longer. Work goes on past the last day."""
    arrivals = Counter(zip(items.days, items.priorities, strict=True))
    by_day: defaultdict[int, list[tuple[float, int, int]]] = defaultdict(list)
    for (day, priority), number in arrivals.items():
        by_day[day].append((-priority, day, number))

    def is_enough(capacity: int) -> bool:
        waiting: list[tuple[float, int, int]] = []
        for today in range(1, max(by_day) + max_wait + 1):
            for group in by_day.get(today, ()):
                heappush(waiting, group)
            spare = capacity
            while spare and waiting:
                rank, day, number = heappop(waiting)
                if day >= first_day and today - day > max_wait:
                    return False
                if number > spare:
                    heappush(waiting, (rank, day, number - spare))
                spare = max(0, spare - number)
        return all(day < first_day for _, day, _ in waiting)

    # More staff never make an item wait longer, and enough for the busiest day leave nothing waiting.
    busiest = max((sum(number for *_, number in groups) for groups in by_day.values()), default=1)
    return 1 + bisect_left(range(1, busiest), True, key=is_enough)
