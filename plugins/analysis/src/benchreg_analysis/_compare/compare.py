"""Paired comparison of later runs with the first, on the same cases."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Sequence

from attrs import evolve

from benchreg import Refusal, Run, UsageError, as_path
from benchreg_analysis._arguments import flattened
from benchreg_analysis._compare.columns import Figure, choose_figures
from benchreg_analysis._compare.comparison import Comparison, Difference
from benchreg_analysis._compare.costs import Prices, checked_prices, find_costs
from benchreg_analysis._compare.loading import LoadedRun, RunChoice, load_runs
from benchreg_analysis._compare.repeats import as_systems, summarise_repeats
from benchreg_analysis._compare.scores import Sampler
from benchreg_analysis._compare.tables import SIGNIFICANCE
from benchreg_analysis._stats.case_units import clustered_run
from benchreg_analysis._stats.estimates import estimate_difference, paired_test, units_needed
from benchreg_analysis._stats.figures import groups, headline_metrics, is_overall
from benchreg_analysis._stats.intervals import NO_VALUE
from benchreg_analysis._stats.resampling import CannotResample, Sample, holm


def compare(
    *runs: RunChoice | Iterable[RunChoice],
    detect: float | None = None,
    repeats: bool = False,
    slices: str | Sequence[str] = (),
    prices: Prices | None = None,
    pairs: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Compare each later run with the first, on the headline metrics that both report. They are `Run`s or run folders.

    If any run has clusters, they are the units of every test. Groups that both runs have are compared too. `detect`
    asks how many units would show a true difference of that size, with 80% power.

    With `repeats`, runs that share a label are one system. Its figures are their means, and its tests allow for the
    variation between them. `slices` name the figures to use in place of the headline metrics. `prices` are those of a
    million prompt tokens and of a million completion tokens, such as `(2.5, 10)`, or a mapping from systems to theirs.
    With `pairs`, the comparison is shown as a table for each later system, however many there are. `progress` is
    told how many differences are done, and of how many.

    Runs of different tasks, task versions, options, cases or clusters are the refusal `runs_not_comparable`. A run that
    failed or is unfinished stays in the comparison, as missing.
    """
    if detect is not None and not (isinstance(detect, int | float) and 1e-9 <= detect < math.inf):
        raise UsageError("--detect takes a difference above 0, in the metric's own terms: 0.02 is two points of F1.")
    if detect is not None and repeats:
        raise UsageError("--detect sizes a study of single runs. Leave out --repeats, and name one run of each system.")
    choices: list[RunChoice] = flattened(runs)
    if repeats:
        _require_each_once(choices)
    systems = load_runs(choices)
    if len(systems) < 2:
        raise UsageError("It takes two runs or more to compare. Name the run to beat first.")
    require_one_question(systems)
    systems = _with_shared_doubts(systems)
    if repeats:
        systems = as_systems(systems)

    names = [slices] if isinstance(slices, str) else list(slices)
    figures = choose_figures([run for system in systems for run in system.finished], names)
    prices = checked_prices(prices, systems)
    summaries = {system.name: summarise_repeats(system) for system in systems} if repeats else {}
    sampler = Sampler(systems, figures)
    tests = sum(system.run is not None for system in systems) - 1
    first, *others = systems
    wanted = [figures if names else _headlines(first, later, systems) for later in others]
    differences: list[Difference] = []
    for later, own_figures in zip(others, wanted, strict=True):
        varies = bool(summaries) and any(summaries[system.name].changed_cases != 0 for system in (first, later))
        for figure in own_figures:
            if progress:
                progress(len(differences), sum(map(len, wanted)))
            found = _difference(figure, sampler.unit_noun(figure), first, later)
            if found.difference is not None:
                found = _with_test(found, sampler, figure, [first, later], varies=varies, detect=detect, tests=tests)
            differences.append(found)
        sampler.forget()
    return Comparison(
        systems,
        _corrected(differences),
        detect,
        repeats=summaries,
        costs=find_costs(systems, prices),
        prices=prices,
        is_one_table=len(systems) == 1 or (not pairs and bool(repeats or names or len(systems) > 2)),
        sampler=sampler,
    )


def _require_each_once(choices: Sequence[RunChoice]) -> None:
    """A run that is counted twice would make its system look steadier than it is."""
    keys = [id(choice) if isinstance(choice, Run) else os.path.realpath(as_path(choice, "A run")) for choice in choices]
    if len(set(keys)) < len(keys):
        raise UsageError("One run is named twice, and would count as two repeats. Name each once.")


def _with_shared_doubts(loaded_runs: list[LoadedRun]) -> list[LoadedRun]:
    """One run's clusters serve them all, so only its doubts about them hold."""
    clustered = clustered_run([loaded.run for loaded in loaded_runs if loaded.run])
    if clustered is None:
        return loaded_runs
    return [evolve(each, run=each.run and evolve(each.run, doubts=clustered.doubts)) for each in loaded_runs]


def _headlines(first: LoadedRun, later: LoadedRun, systems: Sequence[LoadedRun]) -> list[Figure]:
    """The headline metrics, overall and in each group that the two systems share."""
    finished = [system.run for system in systems if system.run]
    if not (first.run and later.run):
        return [Figure(metric) for metric in headline_metrics(finished)] if finished else []
    runs = [*first.finished, *later.finished]
    metrics = headline_metrics(runs, in_all=True)
    figures = [Figure(metric) for metric in metrics]
    of_runs = [set(groups(run)) for run in runs]
    for group in groups(first.run):
        if all(group in own for own in of_runs):
            figures += [Figure(metric, group) for metric in metrics if is_overall(metric)]
    return figures


def require_one_question(loaded_runs: Sequence[LoadedRun]) -> None:
    """Refuse runs that differ in their task, options or cases."""
    anchor = next((loaded for loaded in loaded_runs if loaded.run), loaded_runs[0])
    for loaded in loaded_runs:
        changes = anchor.question.changes(loaded.question)
        if changes:
            raise Refusal(
                "runs_not_comparable",
                f"{loaded.name} cannot be compared with {anchor.name}: {'; '.join(changes.values())}",
                "run both on the same data with the same suite options; `benchreg view` shows such runs side by side",
            )
    finished = {loaded.name: loaded.run for loaded in loaded_runs if loaded.run}
    clustered = clustered_run(list(finished.values()))
    known: dict[str, tuple[str, object]] = {}
    for name, run in finished.items():
        memberships = _group_members(run)
        # Clusters that a task found give way to those that the user named for another run.
        if clustered and run.cluster and run.cluster_is_default == clustered.cluster_is_default:
            memberships["clusters"] = run.cluster_members()
        if run.row_clusters:
            memberships["clusters"] = run.row_clusters.numbers
        # In the order in which cases pair, since equal cases may have different weights.
        ordered = sorted(run.cases, key=lambda case: case.paired_by) if run.weights or run.strata else []
        memberships["strata, or have other weights"] = [(case.weight, case.stratum) for case in ordered]
        for what, members in memberships.items():
            first_name, expected = known.setdefault(what, (name, members))
            if members != expected:
                cause = f"{name} cannot be compared with {first_name}: their cases are in different {what}"
                fix = "give both the same --cluster, --by, --weights and --strata; a finished folder is only regrouped"
                raise Refusal("runs_not_comparable", cause, fix)


def _group_members(run: Run) -> dict[str, object]:
    """Which case is in which group, for each attribute."""
    members: dict[str, object] = {}
    for name in run.cases[0].groups:
        members[f"groups of {name}"] = sorted((case.paired_by, case.groups[name]) for case in run.cases)
    return members


def _difference(figure: Figure, noun: str, first: LoadedRun, later: LoadedRun) -> Difference:
    metric = figure.shown
    before, after = first.value(metric.path), later.value(metric.path)
    is_missing = not (first.run and later.run)
    return Difference(
        metric=metric.path,
        label=metric.label,
        slice=figure.slice,
        better=metric.better,
        reference=first.name,
        system=later.name,
        reference_value=before,
        value=after,
        difference=None if before is None or after is None else after - before,
        unit=noun,
        missing=is_missing,
        note=NO_VALUE if None in (before, after) and not is_missing else "",
    )


def _with_test(
    found: Difference,
    sampler: Sampler,
    figure: Figure,
    pair: Sequence[LoadedRun],
    *,
    varies: bool,
    detect: float | None,
    tests: int,
) -> Difference:
    """Repeats that never vary say no more than one run does, and get its test."""
    try:
        if varies:
            noun, units, differing, estimate, p_value = sampler.test_repeats(pair[0], pair[1], figure)
            found = evolve(found, **estimate._asdict(), unit=noun, units=units, differing_units=differing)
            return evolve(found, p_value=p_value, exact=None if p_value is None else False)
        sample = sampler.sample([system.finished[0] for system in pair], figure)
        found = _tested(found, sample)
        return found if detect is None else _sized(found, sample, detect, tests)
    except CannotResample as error:
        return evolve(found, note=str(error))


def _tested(found: Difference, sample: Sample) -> Difference:
    estimate = estimate_difference(sample).like(found.difference)
    found = evolve(found, **estimate._asdict(), unit=sample.noun, units=sample.units, differing_units=sample.differing)
    # Swapping the only unit gives the same difference whatever it is, so that tests nothing.
    if sample.differing and sample.times.sum() == 1:
        return found
    p_value, is_exact = paired_test(sample)
    return evolve(found, p_value=p_value, exact=is_exact)


def _sized(found: Difference, sample: Sample, detect: float, tests: int) -> Difference:
    needed = units_needed(sample, detect, level=SIGNIFICANCE / tests)
    cases = needed and sample.cases and math.ceil(needed * sample.cases / int(sample.times.sum()))
    return evolve(found, units_needed=needed, cases_needed=cases or None)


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
