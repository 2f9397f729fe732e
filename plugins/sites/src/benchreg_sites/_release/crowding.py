"""Families of slices, such as "by_label", in which the classes together could pin a small count.

If eleven labels have up to 10 misses each, and all labels together at least 110, then each has 10. A family is left out
from well before that point, so that its absence pins nothing either.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchreg_sites._release.format import Figure
from benchreg_sites._release.measured import Measured
from benchreg_sites._release.weighted_cells import Band, bands


def family(figure: Figure) -> str:
    """The family of a figure's slice. The groups of one attribute are one."""
    return ".".join(figure.slice.split(".")[: 2 if figure.slice.startswith("groups.") else 1])


def crowded_families(measured: Sequence[Measured], step: int) -> set[str]:
    """The families to leave out, where a class holds `step` counts."""
    of_slices = [each for each in measured if not each.is_headline]
    plain = _crowded([each.figure for each in of_slices if not each.by_weight], step)
    return {*plain, *_crowded_with_weights([each for each in of_slices if each.by_weight], step)}


def _crowded(figures: Sequence[Figure], step: int) -> Iterator[str]:
    cells: defaultdict[tuple[str, str, int], list[float]] = defaultdict(list)
    for figure in figures:
        if figure.numerator is not None:
            name = figure.metric.rpartition(".")[2]
            cells[family(figure), name, 0].append(figure.numerator)
            if figure.denominator is not None and figure.is_proportion:
                cells[family(figure), name, 1].append(figure.denominator - figure.numerator)
    for (own, _, _), counts in cells.items():
        room = sum((count // step + 1) * step - 1 - count for count in counts)
        if len(counts) >= step and room <= step and min(counts) < step:
            yield own


def _crowded_with_weights(measured: Sequence[Measured], step: int) -> Iterator[str]:
    """A weighted class may also show that a band is not empty, so the low ends of the classes can pin a count too."""
    with_small: defaultdict[str, set[str]] = defaultdict(set)
    cells: defaultdict[tuple[str, str, int, int], list[Band]] = defaultdict(list)
    for each in measured:
        own, name = family(each.figure), each.figure.metric.rpartition(".")[2]
        terms = each.by_weight or {}
        hits = {weight: above for weight, (above, _) in terms.items()}
        rest = {weight: below - above for weight, (above, below) in terms.items()}
        for part, counts in enumerate((hits, rest)):
            if any(0 < count < step for count in counts.values()):
                with_small[own].add(each.figure.slice)
            for number, band in bands(counts).items():
                if band.amount:
                    cells[own, name, part, number].append(band)
    yield from (own for own, slices in with_small.items() if len(slices) >= step - 1)
    for (own, *_), filled in cells.items():
        counts_in_class = sum(amount / weight % step for amount, weight in filled)
        room = min(counts_in_class, step * len(filled) - counts_in_class)
        # Each count lies up to 1 from the end of its class, even if it is the last that the class holds.
        if len(filled) >= step - 1 and own in with_small and room <= step + len(filled):
            yield own
