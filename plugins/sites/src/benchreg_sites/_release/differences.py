"""The paired differences of a release: each later system's figures, less the first one's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from attrs import evolve

from benchreg import Run
from benchreg_analysis import CannotResample, Units, estimate_difference
from benchreg_sites._release.format import Figure, PairedDifference, range_fields
from benchreg_sites._release.measured import Measured, sample_error
from benchreg_sites._release.small_cells import SmallCells


def paired_differences(
    first: Run,
    later: Run,
    measured: Sequence[Measured],
    before: Mapping[str, Figure],
    after: Mapping[str, Figure],
    cells: SmallCells | None,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[PairedDifference]:
    """They are taken between the figures as released, and so tell nothing more. `measured` is of the later run."""
    slices = [each.metric for each in measured if each.metric and not each.group and not each.is_headline]
    units = Units(first, later, slices=slices)
    for done, each in enumerate(measured):
        if progress:
            progress(done, len(measured))
        path = each.figure.metric
        one, other = before.get(path), after.get(path)
        if not (each.metric and one and other and one.range and other.range):
            continue
        fields = range_fields(other.range.minus(one.range))
        found = PairedDifference(system=other.system, reference=one.system, metric=path, standard_error=None, **fields)
        with suppress(CannotResample):
            if cells and _has_many_units(one) and _has_many_units(other):
                error = sample_error(units.sample(each.metric, each.group), (-1, 1))
                found = evolve(found, standard_error=cells.difference_error(error, each, [before, after]))
            elif not cells:
                sample = units.sample(each.metric, each.group)
                found = evolve(found, standard_error=sample_error(sample, (-1, 1)))
                if found.standard_error is not None:
                    estimate = estimate_difference(sample)
                    found = evolve(found, confidence_low=estimate.low, confidence_high=estimate.high)
        yield found


def _has_many_units(figure: Figure) -> bool:
    """Whether its classes show as much. Else having a standard error would bound its counts."""
    return figure.counts is not None and not figure.counts.is_lowest
