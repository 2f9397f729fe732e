"""Gold that keeps the suggestions which its annotators turned down, with a key that says which they are."""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, Any

from benchreg_text._corpus.decision import Columns, Decision, Role, spelt
from benchreg_text._corpus.fields import fold_key, spelling
from benchreg_text._corpus.place import Place

if TYPE_CHECKING:
    from benchreg_text._formats.side import Side


def _with_prefix(*names: str) -> tuple[str, ...]:
    return (*names, *(f"is_{name}" for name in names))


_KEPT = _with_prefix("accepted", "accept", "correct", "keep")
_DROPPED = _with_prefix("rejected", "reject", "deleted", "discarded", "false_positive")
# These may as well describe what a span names: a drug is approved, and a diagnosis is excluded.
_MAYBE_KEPT = _with_prefix("approved", "valid", "include", "included")
_MAYBE_DROPPED = _with_prefix("exclude", "excluded", "removed", "ignore", "ignored", "invalid")
#: These hold a verdict only if all their values are words for one.
DECISIONS = ("status", "decision", "verdict", "answer", "review", "review_status", "adjudication", "action")
_ACCEPTANCES = frozenset({"accept", "accepted", "approved", "correct", "keep", "kept", "confirmed", "tp", "added"})
_REJECTIONS = frozenset({"reject", "rejected", "incorrect", "delete", "deleted", "discard", "discarded", "fp"})
_YES = frozenset({"1", "true", "yes", "y", "t", "x"})
_NO = frozenset({"0", "false", "no", "n", "f"})


def verdict_role(others: Sequence[str]) -> Role:
    """The role of the key that says which spans were turned down. `others` are the keys that the task scores."""
    names = [name for name in (*_KEPT, *_DROPPED) if name not in others]
    return Role("verdict", names)


def is_turned_down(key: str, value: Any, side: Side, noun: str = "span") -> bool:
    """Whether the gold says of a `noun`, by the `value` under `key`, that it was turned down. That is noted."""
    is_out = _says_no(key, value)
    if is_out:
        side.leave_out(f"rejected {noun}")
    return is_out


def _says_no(key: str, value: Any) -> bool:
    word = spelling(value).lower()
    return word in _REJECTIONS or word in (_YES if spelt((*_DROPPED, *_MAYBE_DROPPED), [key]) else _NO)


def are_decisions(words: Set[str]) -> bool:
    """Whether the different values of a column, in lower case, mostly accept or reject, and some reject."""
    return bool(words & _REJECTIONS) and 2 * len(words & (_REJECTIONS | _ACCEPTANCES)) > len(words)


def check_unread_verdicts(columns: Columns, decision: Decision, side: Side, file: Place) -> None:
    """Refuse gold in which a key that is left out may say that some spans were turned down."""
    if not side.is_gold or "verdict" in decision.roles:
        return
    # A task with a schema of its own reads no verdict.
    flags = (*_MAYBE_KEPT, *_MAYBE_DROPPED, *(() if side.task else (*_KEPT, *_DROPPED)))
    for heading in spelt((*flags, *DECISIONS), decision.left_out):
        words = {spelling(value).lower() for value in columns[heading]} - {""}
        if spelt(flags, [heading]):
            is_verdict = any(_says_no(heading, word) for word in words) and fold_key(heading) not in side.other_keys
        else:
            is_verdict = are_decisions(words)
        if is_verdict:
            mend = f"add --set columns=verdict:{heading}" if file.codes.columns_option else "remove those spans"
            file.invalid(f"{heading} may say that some spans were turned down", f"if so, {mend}; if not, rename it")
