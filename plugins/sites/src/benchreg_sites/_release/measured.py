"""An exact figure, with its counts and standard error, and the units that it rests on."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from benchreg import Metric
from benchreg_analysis import (
    MIN_UNITS,
    OVERALL,
    CannotResample,
    Floats,
    Group,
    Sample,
    TermSample,
    WeightedTermSample,
    Weights,
    estimate_value,
    standard_error,
)
from benchreg_sites._release.format import Figure, with_counts
from benchreg_sites._release.ranges import Counts

#: How far the sum of the units may be from the reported figure, which a task is free to round.
_ROUNDING = 1e-3


@frozen
class Measured:
    """An exact figure. `metric` and `group` say how it is resampled, if it is.

    `units` is how many bear on it, and `bunching` is how many of its hits, and of its misses, typically share one.
    Where cases have weights, `by_weight` has the numerator and denominator that those of each weight would give alone.
    """

    figure: Figure
    metric: Metric | None = None
    group: Group | None = None
    units: float = 0
    bunching: tuple[float, float] = (1, 1)
    by_weight: Mapping[float, tuple[float, float]] | None = None

    @property
    def is_headline(self) -> bool:
        """Whether the task names it whatever the data, so that its name gives nothing away."""
        return self.metric is not None and self.figure.slice == OVERALL


def sample_error(sample: Sample, contrast: Sequence[int]) -> float | None:
    """The standard error of a contrast, if there are units enough for one."""
    return standard_error(sample, contrast, sample.units) if sample.units >= MIN_UNITS else None


def with_sample_counts(measured: Measured, sample: Sample, most_units: float) -> Measured:
    """The figure with its counts. `most_units` counts people, who are fewer than the units where those are rows."""
    figure = measured.figure
    if not isinstance(sample, TermSample) or (sample.is_total and figure.value is None):
        return measured
    above, below = (whole_if_possible(math.fsum(sample.times * sample.terms[:, column])) for column in (0, 1))
    counts = Counts.exact(above, None if sample.is_total else below, is_proportion=sample.is_share)
    counted = with_counts(figure, counts)
    if figure.value is not None:
        if counted.value is None or not math.isclose(counted.value, figure.value, rel_tol=_ROUNDING, abs_tol=_ROUNDING):
            raise CannotResample("the task's tallies do not add up to this figure")
        counted = evolve(counted, standard_error=sample_error(sample, (1,)))
    bunching = measured.bunching
    if sample.is_share and below > 0:
        hits, sizes = sample.terms.T
        bunching = _typical(hits, sample.times), _typical(sizes - hits, sample.times)
        size = _typical(sizes, sample.times)
        least = 1.0
        if isinstance(sample, WeightedTermSample):
            bunching = sample.bunching
            size = max(size, sample.unseen(0).miss * below)
            least = sample.least_weight
        effect = _design_effect(above / below, below / least, sample.variance((1,)), size / least)
        counted = evolve(counted, design_effect=effect * least)
    if math.isinf(most_units):
        units = math.inf if sample.is_total else below
    else:
        units = min(most_units, sample.informative(0))
    by_weight = None
    if isinstance(sample, WeightedTermSample) and set(sample.counts_by_weight) != {1}:
        by_weight = sample.counts_by_weight
        units = sample.informative(0)
    return evolve(measured, figure=counted, units=units, bunching=bunching, by_weight=by_weight)


def _typical(counts: Floats, times: Weights) -> float:
    """The count of the unit that a thing drawn at random belongs to."""
    total = float((times * counts).sum())
    return float((times * counts**2).sum()) / total if total else 1.0


def _design_effect(share: float, denominator: float, variance: float, unit_size: float) -> float:
    """How many times a proportion's variance exceeds the binomial one.

    Few misses say little of how misses cluster, so it moves from that of whole units only as they add up.
    """
    rarer = min(share, 1 - share)
    if not rarer:
        return max(1.0, unit_size)
    observed = variance * denominator / (share * (1 - share))
    misses = rarer * denominator / max(1.0, observed)
    return max(1.0, (unit_size + misses * observed) / (1 + misses))


def with_interval(measured: Measured, sample: Sample) -> Measured:
    """The figure with the interval that its run gives."""
    estimate = estimate_value(sample)
    figure = evolve(measured.figure, confidence_low=estimate.low, confidence_high=estimate.high)
    return evolve(measured, figure=evolve(figure, standard_error=sample_error(sample, (1,))))


def whole_if_possible(number: float) -> float:
    """An int, if the number is whole."""
    return int(number) if number == int(number) else number
