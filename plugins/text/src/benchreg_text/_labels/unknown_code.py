"""In a gold of -1, 0 and 1, the -1 is a class only if the system answers that question too."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchreg_text._classes import Classes
    from benchreg_text._schema import Schema

UNPREDICTED_CODE = (
    "the gold has -1 beside 0 and 1, and no prediction has, so it may mean that nobody knows",
    "leave those cells blank, and their cases are not scored; if it is a class, add --set map=-1:-1",
)

_HINTS = {"0": "hint.answered_0", "1": "hint.answered_1"}
_OTHER = "hint.answered_other"


def may_code_unknown(classes: Classes, schema: Schema) -> bool:
    """Whether the gold has just these three labels, and no option says what -1 is."""
    return classes.names == {"-1", "0", "1"} and not schema.only and "-1" not in {*schema.named, *schema.skipped}


def answer_hints(predictions: Iterable[Sequence[Any]]) -> set[str]:
    """A fixed name for each kind of label among the rows of some `predictions`."""
    return {_HINTS.get(row[0], _OTHER) for rows in predictions for row in rows}


def lacks_minus_one(hints: Collection[str]) -> bool:
    """Whether the `answer_hints` of all cases have 0 and 1, and nothing else."""
    return _OTHER not in hints and all(hint in hints for hint in _HINTS.values())
