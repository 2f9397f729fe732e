"""A slice's precision, recall or F1 as a metric with terms, which is what its interval is made from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from benchreg import Metric


def slice_metric(path: str, label: str, matches: Sequence[str], *sides: Sequence[str]) -> Metric:
    """The counts named in `matches` over those of one side or, for an F1, over the mean of two sides."""
    below = [name for side in sides for name in side]

    def terms(counts: Mapping[str, int]) -> tuple[int, int]:
        return len(sides) * sum([counts.get(name, 0) for name in matches]), sum([counts.get(name, 0) for name in below])

    return Metric(path, label, terms=terms)
