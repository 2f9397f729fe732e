"""Paired comparison of later runs with the first, on the same cases."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attrs import evolve

from benchreg._compare.comparison import Comparison, Difference
from benchreg._compare.loading import LoadedRun, RunChoice, load_runs
from benchreg._contract.tally import Metric
from benchreg._errors import Refusal, UsageError
from benchreg._render.wording import plural
from benchreg._stats.figures import headline_metrics
from benchreg._stats.intervals import NO_VALUE, bounds
from benchreg._stats.resampling import bootstrap_difference, holm, permutation_test
from benchreg._stats.units import CannotResample, Units, unit_noun

#: With fewer units that differ, even the most lopsided result has p above 0.05.
_MIN_DIFFERING = 6


def compare(*runs: RunChoice | Iterable[RunChoice]) -> Comparison:
    """Compare each later run with the first, on the headline metrics that both report. They are `Run`s or run folders.

    Runs of different tasks, task versions, options or cases are the refusal `runs_not_comparable`. A run that failed
    or is unfinished stays in the comparison, as missing.
    """
    loaded_runs = load_runs(*runs)
    if len(loaded_runs) < 2:
        raise UsageError("It takes two runs or more to compare. The first is the one that the others are set against.")
    _require_one_question(loaded_runs)
    first, *others = loaded_runs
    finished = [loaded.run for loaded in loaded_runs if loaded.run]

    differences = []
    for later in others if finished else ():
        pair = [first.run, later.run] if first.run and later.run else None
        units = Units(*pair) if pair else None
        for metric in headline_metrics(pair, in_all=True) if pair else headline_metrics(finished):
            differences.append(_difference(metric, unit_noun(finished[0], metric), first, later, units))
    return Comparison(loaded_runs, _corrected(differences))


def _require_one_question(loaded_runs: Sequence[LoadedRun]) -> None:
    anchor = next((loaded for loaded in loaded_runs if loaded.run), loaded_runs[0])
    for loaded in loaded_runs:
        if changes := anchor.question.changes(loaded.question):
            raise Refusal(
                "runs_not_comparable",
                f"{loaded.name} cannot be compared with {anchor.name}: {'; '.join(changes.values())}",
                "run both on the same data with the same suite options; `benchreg view` shows unlike runs side by side",
            )


def _difference(metric: Metric, noun: str, first: LoadedRun, later: LoadedRun, units: Units | None) -> Difference:
    before, after = first.value(metric.path), later.value(metric.path)
    found = Difference(
        metric=metric.path,
        label=metric.label,
        better=metric.better,
        reference=first.name,
        system=later.name,
        reference_value=before,
        value=after,
        difference=None if before is None or after is None else after - before,
        unit=noun,
        missing=units is None,
    )
    if units is None:
        return found
    try:
        sample = units.sample(metric)
        found = evolve(found, units=sample.informative, differing_units=int(sample.times[sample.differs].sum()))
        if found.difference is None:
            # Runs that agree on every unit cannot be told apart, even by a metric that has no value.
            is_same = before is None and after is None and not found.differing_units
            return evolve(found, note=NO_VALUE, p_value=1.0 if is_same else None)
        low, high, note = bounds(sample, noun, bootstrap_difference, like=found.difference)
        p_value, is_exact = permutation_test(sample)
    except CannotResample as error:
        return evolve(found, note=str(error))
    if not note and 0 < (found.differing_units or 0) < _MIN_DIFFERING:
        note = f"fewer than {_MIN_DIFFERING} {plural(noun)} differ, too few to settle it whatever the interval says"
    return evolve(found, low=low, high=high, note=note, p_value=p_value, exact=is_exact)


def _corrected(differences: Sequence[Difference]) -> list[Difference]:
    """With Holm's correction, for each metric, over the systems that were tested on it."""
    families: dict[str, list[float]] = {}
    for found in differences:
        if found.p_value is not None:
            families.setdefault(found.metric, []).append(found.p_value)
    corrected = {metric: iter(holm(family)) for metric, family in families.items()}
    return [
        evolve(found, p_value=next(corrected[found.metric]), uncorrected_p_value=found.p_value)
        if found.p_value is not None
        else found
        for found in differences
    ]
