"""Random draws that are the same on every platform and in every version of Python."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")

_BITS = 53


class Dice:
    """A stream of draws, named by its labels. Streams with different labels are independent.

    Python promises to keep only `Random.random()` as it is, and not `randrange`, `choice` or `shuffle`. So each draw
    takes the 53 bits of one such number, and all the rest is integer arithmetic.
    """

    def __init__(self, *labels: str | int) -> None:
        name = "/".join(map(str, labels)).encode()
        self._random = Random(int.from_bytes(hashlib.sha256(name).digest(), "big")).random

    def below(self, limit: int) -> int:
        """A whole number from 0 up to the limit, which is left out."""
        return int(self._random() * (1 << _BITS)) * limit >> _BITS

    def between(self, low: int, high: int) -> int:
        """A whole number in a range that includes both ends."""
        return low + self.below(high - low + 1)

    def mostly_low(self, low: int, high: int) -> int:
        """The same, with a chance that falls steadily from the low end to the high one."""
        return min(self.between(low, high), self.between(low, high))

    def chance(self, percent: int) -> bool:
        """True, so many times in a hundred."""
        return self.below(100) < percent

    def pick(self, choices: Sequence[T]) -> T:
        """One of the choices."""
        return choices[self.below(len(choices))]

    def sample(self, choices: Sequence[T], count: int) -> list[T]:
        """So many of the choices, none twice, in a random order."""
        pool = list(choices)
        for place in range(count):
            other = self.between(place, len(pool) - 1)
            pool[place], pool[other] = pool[other], pool[place]
        return pool[:count]
