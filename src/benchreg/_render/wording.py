"""Counts and options' values, as messages and tables spell them."""

from __future__ import annotations

from typing import Any


def plural(noun: str) -> str:
    """The plural of a unit's name."""
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def format_count(count: int, noun: str) -> str:
    """A number with its noun, such as "1 window" or "1,200 windows"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def format_value(value: Any) -> str:
    """An option's value as `--set` takes it."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
