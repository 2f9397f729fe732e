"""The options that the text tasks share."""

from __future__ import annotations

from benchreg import Option, Options, UsageError

MISSING_OPTION = Option(
    "missing",
    "With --predictions: refuse a case that has no prediction, or score it as empty and count it.",
    default="refuse",
    choices=("refuse", "empty"),
)


def read_pairs(options: Options, name: str) -> dict[str, str]:
    """The value of an option such as `map`, whose items are FROM:TO. The last colon divides them."""
    pairs: dict[str, str] = {}
    for item in options.get(name) or ():
        old, _, new = (part.strip() for part in item.rpartition(":"))
        if not old or not new or not new.isprintable():
            raise UsageError(f"The option {name} takes pairs with a colon, separated by commas, such as a:b,c:d.")
        if pairs.setdefault(old, new) != new:
            raise UsageError(f"The option {name} has {old!r} twice. Keep one.")
    return pairs
