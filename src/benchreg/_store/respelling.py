"""Telling a report that a JSON tool has respelt from one that was edited.

Many tools write 1.0 as 1, and some 1 as 1.0, which changes the digest. Figures of one name are all counts or all rates,
so the likeliest assignments are tried. Only a matching digest counts, so a bad guess can miss, but never mislead.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain, combinations, islice
from typing import Any

from benchreg._io.digest import report_digest

_LIKE_A_RATE = re.compile(
    r"precision|recall|f1|accuracy|specificity|npv|mean|median|rate|_per_|share|coverage|penalised|match$|threshold"
).search
#: How many numbers are hashed in all, which takes about a second.
_BUDGET = 500_000


def is_respelt(report: dict[str, Any]) -> bool:
    """Whether the report matches its digest once whole numbers are given back, or rid of, their ".0"."""
    numbers = [*_numbers(report, "")]
    fractional = {name for name, value in numbers if value % 1}
    doubtful = sorted({name for name, _ in numbers} - fractional)
    guess = {name for name in doubtful if _LIKE_A_RATE(name)}
    flips = chain.from_iterable(combinations(doubtful, size) for size in range(len(doubtful) + 1))
    for flipped in islice(flips, _BUDGET // (len(numbers) + 20)):
        rates = fractional | guess.symmetric_difference(flipped)
        if report_digest(_respelt(report, "", rates)) == report["metadata"]["report_digest"]:
            return True
    return False


def _numbers(node: Any, name: str) -> Iterator[tuple[str, float]]:
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else ((name, each) for each in node):
            yield from _numbers(child, key)
    elif type(node) in (int, float):
        yield name, node


def _respelt(node: Any, name: str, rates: Collection[str]) -> Any:
    if isinstance(node, dict):
        return {key: _respelt(child, key, rates) for key, child in node.items()}
    if isinstance(node, list):
        return [_respelt(child, name, rates) for child in node]
    kind: Callable[[Any], Any] = float if name in rates else int
    return kind(node) if type(node) in (int, float) and abs(node) < 2**53 else node
