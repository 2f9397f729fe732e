"""How one scored thing came out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from benchreg._tables.cells import format_typed


class Verdict(NamedTuple):
    """One thing that a task has scored, such as a span, a label or a field.

    `kind` is "match", "miss", "extra" or the task's own word for an error. A verdict whose kind is "" is counted, and
    is not listed among the errors. `slice` has its name at each level, such as ("colour", "green"). `counts` is what
    it adds to the scorecard's counts.

    The other fields serve the errors page and the curves, and are not stored in the tally. `start` and `end` are
    offsets into the case's text, or None for a verdict on the whole case. `gold` and `predicted` are the two answers.
    """

    kind: str
    slice: tuple[str, ...]
    counts: Mapping[str, int]
    confidence: float | None = None
    start: int | None = None
    end: int | None = None
    gold: Any = None
    predicted: Any = None


def case_id(case: Any) -> str | None:
    """A case's ID as text, from its key or field `id`."""
    found = case.get("id") if isinstance(case, Mapping) else getattr(case, "id", None)
    return format_typed(found).strip() or None
