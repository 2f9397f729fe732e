"""Agreement beyond chance, on categories that have no order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from fractions import Fraction


def cohen_kappa(counts: Mapping[tuple[Hashable, ...], int]) -> float | None:
    """Cohen's kappa, from the number of items with each pair of answers. None if chance alone would always agree."""
    first: Counter[Hashable] = Counter()
    second: Counter[Hashable] = Counter()
    agreed = 0
    for (one, other), count in counts.items():
        first[one] += count
        second[other] += count
        if one == other:
            agreed += count
    items = first.total()
    by_chance = sum(count * second[answer] for answer, count in first.items())
    if by_chance == items**2:
        return None
    return (items * agreed - by_chance) / (items**2 - by_chance)


def krippendorff_alpha(counts: Mapping[tuple[Hashable, ...], int]) -> float | None:
    """Krippendorff's alpha, from the number of items with each tuple of answers. None if all answers are the same.

    An item has the answers of those who rated it, however many. One with a single answer is left out.
    """
    totals: Counter[Hashable] = Counter()
    observed = Fraction(0)
    for answers, count in counts.items():
        if len(answers) > 1:
            own = Counter(answers)
            for answer, times in own.items():
                totals[answer] += times * count
            observed += Fraction(count * _unequal_pairs(own), len(answers) - 1)
    expected = _unequal_pairs(totals)
    if not expected:
        return None
    return float(1 - (totals.total() - 1) * observed / expected)


def _unequal_pairs(answers: Counter[Hashable]) -> int:
    return answers.total() ** 2 - sum(count**2 for count in answers.values())
