"""What a scorecard lists: figures, the slices that have them too, and means over those slices."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import ClassVar, Literal

from attrs import field, frozen

from benchreg._errors import UsageError

_TERM = r"\s*([+-]?)\s*(?:(\d+)\s*\*\s*)?([A-Za-z_]\w*)\s*"


@cache
def weights_of(formula: str) -> Mapping[str, int]:
    """The weight of each count in a sum such as "2 * matches" or "cases - gold"."""
    terms = re.findall(_TERM, formula)
    if not re.fullmatch(f"(?:{_TERM})+", formula) or not all(sign for sign, _, _ in terms[1:]):
        raise UsageError(f'{formula!r} is not a sum of counts. Write it like "2 * matches" or "gold + predicted".')
    weights: dict[str, int] = {}
    for sign, factor, name in terms:
        weights[name] = weights.get(name, 0) + int(sign + (factor or "1"))
    return weights


def weighted_sum(formula: str, counts: Mapping[str, int]) -> int:
    """A formula's value, in which a missing count is 0."""
    total = 0
    for name, weight in weights_of(formula).items():
        total += weight * counts.get(name, 0)
    return total


@frozen
class Figure:
    """A weighted sum of named counts, or one such sum over another.

    `key` is its name in a report, and `label` its heading. `formula` and `over` are sums such as "2 * matches" and
    "gold + predicted". A ratio is None where `over` is 0. `better` is its direction. A ratio is taken to lie from 0
    to 1, and a sum never to be negative, unless `is_bounded` is False. With `needs`, only the slices that have one of
    those counts have the figure.
    """

    key: str
    label: str
    formula: str
    over: str | None = None
    better: Literal["higher", "lower"] = field(default="higher", kw_only=True)
    is_bounded: bool = field(default=True, kw_only=True)
    needs: Sequence[str] = field(default=(), kw_only=True)

    def __attrs_post_init__(self) -> None:
        self.count_names()

    def count_names(self) -> set[str]:
        """The counts that it is made of."""
        names = set(weights_of(self.formula))
        if self.over is not None:
            names.update(weights_of(self.over))
        return names

    def value(self, counts: Mapping[str, int]) -> float | None:
        """Its value for these counts."""
        above = weighted_sum(self.formula, counts)
        if self.over is None:
            return above
        below = weighted_sum(self.over, counts)
        return above / below if below else None

    def applies_to(self, counts: Mapping[str, int]) -> bool:
        """Whether a slice with these counts has this figure."""
        return not self.needs or any(counts.get(name) for name in self.needs)


@frozen
class Kappa:
    """Cohen's kappa of a slice, from counts that add up and need not name a class.

    Each item adds 1 to the count `first` for its class in the gold, and to `second` for the predicted one. The class
    follows a colon, as in "gold_class:3". A predicted class that the gold never has needs no count. `disagreed` counts
    the items whose two classes differ. A slice with no count of `first` has no kappa.
    """

    key: str
    label: str
    first: str
    second: str
    disagreed: str
    better: ClassVar[Literal["higher"]] = "higher"

    def count_names(self) -> set[str]:
        """The counts that it is made of, without their classes."""
        return {self.first, self.second, self.disagreed}

    def value(self, counts: Mapping[str, int]) -> float | None:
        """Its value for these counts. It is None if chance alone would always agree."""
        items = by_chance = 0
        for name, amount in counts.items():
            count, _, of_class = name.partition(":")
            if count == self.first:
                items += amount
                by_chance += amount * counts.get(f"{self.second}:{of_class}", 0)
        if by_chance == items**2:
            return None
        agreed = items - counts.get(self.disagreed, 0)
        return (items * agreed - by_chance) / (items**2 - by_chance)

    def applies_to(self, counts: Mapping[str, int]) -> bool:
        """Whether a slice with these counts has this figure."""
        return any(name.partition(":")[0] == self.first for name in counts)


@frozen
class Mean:
    """An overall figure that gives each slice the same weight, as a macro F1 does.

    It is the mean of the figure `of` over the `Slices` whose key is `over`. Slices where that is None are left out.
    """

    key: str
    label: str
    of: str
    over: str


@frozen
class Slices:
    """A family of slices, such as one for each label. A verdict counts in the slice that its own `slice` starts with.

    `key` is the family's name in a report. `headings` names each level, as in ["Label"] or ["Attribute", "Value"].
    `figures` are those of each slice, by default the scorecard's own. A slice is reported if it has one of the counts
    in `needs`, by default any that its figures use, or if it is one of `always`, whose order the table keeps.

    The next three fields are keys of its figures: `columns` are those of its table, by default all; `headlines` get
    intervals, by default every ratio; and `chart` are drawn, by default the first three headlines. `note` explains
    the table and the chart.
    """

    key: str
    headings: Sequence[str]
    figures: Sequence[Figure | Kappa] = field(default=(), kw_only=True)
    columns: Sequence[str] = field(default=(), kw_only=True)
    headlines: Sequence[str] = field(default=(), kw_only=True)
    chart: Sequence[str] = field(default=(), kw_only=True)
    note: str = field(default="", kw_only=True)
    needs: Sequence[str] = field(default=(), kw_only=True)
    always: Sequence[tuple[str, ...]] = field(default=(), kw_only=True)


@frozen
class Section:
    """Overall figures that a report keeps under a `key` of their own, such as those that an option adds.

    `headlines` has a label for the key of each of its `figures` that gets an interval and a paired test.
    """

    key: str
    figures: Sequence[Figure]
    headlines: Mapping[str, str] = field(factory=dict, kw_only=True)


def is_share(figure: Figure | Kappa) -> bool:
    """Whether a figure lies from 0 to 1."""
    return isinstance(figure, Figure) and figure.over is not None and figure.is_bounded


def f1_figures(
    matches: str = "matches", *, gold: str = "gold", predicted: str = "predicted", prefix: str = "", label: str = "F1"
) -> list[Figure]:
    """F1, precision and recall, from the names of three counts. `prefix` starts their keys, and `label` is the F1's."""
    return [
        Figure(f"{prefix}f1", label, f"2 * {matches}", f"{gold} + {predicted}"),
        Figure(f"{prefix}precision", "Precision", matches, predicted),
        Figure(f"{prefix}recall", "Recall", matches, gold),
    ]
