"""How both tasks divide."""


def ratio(numerator: int, denominator: int) -> float | None:
    """The quotient, or None where there is nothing to divide by."""
    return numerator / denominator if denominator else None
