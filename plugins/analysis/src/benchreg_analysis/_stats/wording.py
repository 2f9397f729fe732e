"""Differences, their intervals and p-values, as people read them."""

from __future__ import annotations

from benchreg import format_cell


def signed(value: float | None) -> str | None:
    """A difference with its sign."""
    if value is None:
        return None
    sign = "+" if value > 0 else ""
    return sign + format_cell(value)


def signed_range(low: float | None, high: float | None) -> str | None:
    """The interval of a difference."""
    return None if low is None else f"{signed(low)} to {signed(high)}"


def p_text(p_value: float | None) -> str | None:
    """A p-value to three places, which never reads as 0."""
    if p_value is None:
        return None
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def short_digest(whole: str) -> str:
    """The first eight digits of a digest, as in a report's signature."""
    return whole.rpartition(":")[2][:8]
