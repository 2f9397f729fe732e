"""Holding figures to the bounds that their task declares."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from benchreg._contract.task import Task
from benchreg._discovery.plugins import installed

#: A mean of shares can pass 1 in its last digit.
_SLACK = 1e-9


def scoring_task(name: Any, version: Any) -> Task | None:
    """The installed task of this name, if it is of this version, and so knows what such figures mean."""
    found = installed().tasks.get(name) if isinstance(name, str) else None
    return found[0] if found and found[0].version == version else None


def out_of_bounds(task: Task | None, figures: Iterable[tuple[str, Any]]) -> Iterator[str]:
    """A sentence for each figure that its task cannot give."""
    declared = task.figure_bounds.items() if task else ()
    for path, value in figures:
        bounds = [pair for pattern, pair in declared if value is not None and fnmatchcase(path, pattern)]
        low = max((low for low, _ in bounds if low is not None), default=-math.inf)
        high = min((high for _, high in bounds if high is not None), default=math.inf)
        if bounds and type(value) not in (int, float):
            yield f"{path} is not a number"
        elif bounds and not low - _SLACK <= value <= high + _SLACK:
            yield f"{path} is {value}, and cannot be {f'below {low}' if value < low else f'above {high}'}"
