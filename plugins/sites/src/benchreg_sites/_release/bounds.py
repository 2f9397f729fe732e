"""Holding figures to the bounds that their task declares."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import lru_cache
from typing import Any

from benchreg import Task, UsageError, find_task

#: A mean of shares can pass 1 in its last digit.
_SLACK = 1e-9
_Bounds = tuple[float | None, float | None]


def scoring_task(name: Any, version: Any) -> Task | None:
    """The installed task of this name, if it is of this version, and so knows what such figures mean."""
    if not isinstance(name, str):
        return None
    try:
        task = find_task(name)
    except UsageError:
        return None
    return task if task.version == version else None


def declared_bounds(task: Task | None, path: str) -> tuple[float, float]:
    """The lowest and the highest value that a task allows a figure. They are infinite where it does not say."""
    least, most = -math.inf, math.inf
    declared = [(pattern, low, high) for pattern, (low, high) in task.figure_bounds.items()] if task else []
    for (low, high), paths in _paths_by_bounds(*declared):
        if paths.match(path):
            least = least if low is None else max(least, low)
            most = most if high is None else min(most, high)
    return least, most


@lru_cache(maxsize=8)
def _paths_by_bounds(*declared: tuple[str, float | None, float | None]) -> list[tuple[_Bounds, re.Pattern[str]]]:
    patterns: dict[_Bounds, list[str]] = {}
    for pattern, low, high in declared:
        patterns.setdefault((low, high), []).append(translate(pattern))
    return [(bounds, re.compile("|".join(own))) for bounds, own in patterns.items()]


def out_of_bounds(task: Task | None, figures: Iterable[tuple[str, Any]]) -> Iterator[str]:
    """A sentence for each figure that its task cannot give."""
    pairs = task.figure_bounds.values() if task else ()
    safe_low = max((low for low, _ in pairs if low is not None), default=-math.inf)
    safe_high = min((high for _, high in pairs if high is not None), default=math.inf)
    for path, value in figures:
        # Matching a path to the patterns is slow, and most values keep to every bound.
        if value is None or (type(value) in (int, float) and safe_low <= value <= safe_high):
            continue
        low, high = declared_bounds(task, path)
        if (low, high) == (-math.inf, math.inf):
            continue
        if type(value) not in (int, float):
            yield f"{path} is not a number"
        elif not low - _SLACK <= value <= high + _SLACK:
            yield f"{path} is {value}, and cannot be {f'below {low}' if value < low else f'above {high}'}"
