"""Each system's figures with their intervals, and the test between two systems that have repeats."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import cycle

from attrs import evolve, frozen

from benchreg import Run
from benchreg_analysis._compare.columns import Figure
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._stats.case_units import clustered_run, unit_noun
from benchreg_analysis._stats.estimates import Estimate, estimate_value
from benchreg_analysis._stats.intervals import NO_VALUE
from benchreg_analysis._stats.repeats import estimate_mean, estimate_mean_difference
from benchreg_analysis._stats.resampling import CannotResample, Sample
from benchreg_analysis._stats.units import Units

#: A figure without terms costs a call of the task for each run and resample. Repeats need mostly its variance.
_DRAWS_OF_REPEATS = 499


@frozen(kw_only=True)
class Score:
    """A system's figure, or the mean of its repeats, with its 95% interval. Where that is None, `note` says why."""

    system: str
    metric: str
    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""


class Sampler:
    """Makes the samples of these `systems`' runs, for these `figures` and the headline metrics, each once."""

    def __init__(self, systems: Sequence[LoadedRun], figures: Sequence[Figure]) -> None:
        self._systems = systems
        self._figures = figures
        self._slices = [figure.metric for figure in figures if figure.is_slice]
        self._clustered = clustered_run([run for system in systems for run in system.finished])
        # The first run's groups serve them all.
        runs = [run for system in systems for run in _in_order(system)]
        self._all_runs = sorted(runs, key=lambda run: -len(run.cases[0].groups))
        self._joint_samples: dict[str, Sample] = {}
        self._units: dict[tuple[int, ...], Units] = {}

    def sample(self, runs: Sequence[Run], figure: Figure) -> Sample:
        """A figure with a side for each of the `runs`. It may raise `CannotResample` at any time."""
        key = tuple(map(id, runs))
        if key not in self._units:
            self._units[key] = Units(*runs, clustered=self._clustered, slices=self._slices)
        return self._units[key].sample(figure.metric, figure.group)

    def unit_noun(self, figure: Figure) -> str:
        """What people would call a figure's unit, where no sample says."""
        any_run = next(system.run for system in self._systems if system.run)
        return unit_noun(self._clustered or any_run, figure.metric)

    def forget(self) -> None:
        """Free the samples made so far."""
        self._units.clear()

    def test_repeats(
        self, first: LoadedRun, later: LoadedRun, figure: Figure
    ) -> tuple[str, int, int, Estimate, float | None]:
        """The units' noun and number, how many differ, the interval of the means' difference, and its p-value."""
        own, others = _in_order(first), _in_order(later)
        fewer, more = sorted([own, others], key=len)
        differing = max(self.sample(pair, figure).differing for pair in zip(more, cycle(fewer)))
        sample = self._joint_sample(figure)
        units = min(map(sample.informative, self._sides([*own, *others])))
        estimate, p_value = estimate_mean_difference(sample, self._sides(own), self._sides(others), differing)
        return sample.noun, units, differing, estimate, p_value

    def _joint_sample(self, figure: Figure) -> Sample:
        """With a side for every run of every system, so that each is resampled once."""
        if figure.shown.path not in self._joint_samples:
            self._joint_samples[figure.shown.path] = self._joint_units.sample(figure.metric, figure.group)
        return self._joint_samples[figure.shown.path]

    @cached_property
    def _joint_units(self) -> Units:
        return Units(*self._all_runs, clustered=self._clustered, slices=self._slices, draws=_DRAWS_OF_REPEATS)

    def _sides(self, runs: Sequence[Run]) -> list[int]:
        return [side for side, run in enumerate(self._all_runs) if any(run is own for own in runs)]

    @cached_property
    def scores(self) -> list[Score]:
        """A score for each system and figure."""
        found = []
        for system in self._systems:
            found += [self._score(system, figure) for figure in self._figures]
            self.forget()
        return found

    def _score(self, system: LoadedRun, figure: Figure) -> Score:
        shown, runs = figure.shown, _in_order(system)
        score = Score(system=system.name, metric=shown.path, label=shown.label, value=system.value(shown.path))
        if score.value is None:
            return evolve(score, note=NO_VALUE if runs else "")
        try:
            if len(runs) == 1:
                estimate = estimate_value(self.sample(runs, figure)).like(score.value)
            else:
                estimate = estimate_mean(self._joint_sample(figure), self._sides(runs))
        except CannotResample as error:
            return evolve(score, note=str(error))
        return evolve(score, low=estimate.low, high=estimate.high, note=estimate.note)


def _in_order(system: LoadedRun) -> list[Run]:
    """So that no figure depends on the order in which repeats were named."""
    return sorted(system.finished, key=lambda run: run.report.metadata.get("prediction_digest", ""))
