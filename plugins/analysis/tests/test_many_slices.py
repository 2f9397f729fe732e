"""Figures that are resampled from few of their counts equal those that are resampled from all of them."""

import random
from collections import Counter

import numpy as np
import pytest
from attrs import evolve

import benchreg
from benchreg_analysis._stats.estimates import estimate_difference, estimate_gap, estimate_value
from benchreg_analysis._stats.figures import groups, slice_metrics
from benchreg_analysis._stats.formulas import Summariser
from benchreg_analysis._stats.gaps import Gaps
from benchreg_analysis._stats.intervals import interval_tables, shown_intervals
from benchreg_analysis._stats.piece_terms import PieceIndex
from benchreg_analysis._stats.resampling import distinct_rows
from benchreg_analysis._stats.units import Units
from benchreg_analysis._stats.weighted_terms import WeightedTermSample

CODES = [f"code{number}" for number in range(12)]


def coded_run(seed=0, notes=60, codes=CODES, **arguments):
    """The system also gives "fever", which is hidden where the text has it and shown elsewhere."""
    of_gold, of_system = random.Random(0), random.Random(seed + 1)
    gold, said = [], []
    for number in range(notes):
        labels = of_gold.sample(codes, of_gold.randint(0, 3))
        note = {"id": number, "text": f"Note {number}" + " fever" * (number % 2), "labels": labels}
        gold.append(note | {"unit": of_gold.randrange(25), "ward": "ABC"[number % 3], "w": 1 + number % 2 * 2.5})
        found = {label if of_system.random() < 0.6 else of_system.choice([*codes, "fever"]) for label in labels}
        said.append({"id": number, "labels": sorted(found)})
    return benchreg.evaluate("labels", data=gold, predictions=said, **arguments)


def summed(cases):
    return sum((Counter(case.tally.counts) for case in cases), Counter())


def macro_f1(run):
    return next(metric for metric in run.task.metrics if metric.path == "overall.macro_f1")


@pytest.mark.parametrize("cluster", ["none", "unit"])
def test_the_terms_of_slices_and_groups_equal_a_call_for_every_case(cluster):
    runs = [coded_run(seed, cluster=cluster, by="ward") for seed in (0, 1)]
    metrics = slice_metrics(runs[0])
    units = Units(*runs, slices=metrics)
    wanted = [(metric, None) for metric in metrics] + [(runs[0].task.metrics[0], group) for group in groups(runs[0])]
    assert len(wanted) > 60
    for metric, group in wanted:
        rows = {}
        for side, run in enumerate(runs):
            for case in run.cases:
                if not group or case.groups["ward"] == group.value:
                    row = rows.setdefault(case.cluster if run.cluster else case.paired_by, np.zeros(4))
                    row[2 * side : 2 * side + 2] += metric.terms(Counter(case.tally.counts))
        terms, times = distinct_rows(np.array([*rows.values()]), np.ones(len(rows), dtype=int))
        sample = units.sample(metric, group)
        assert (sample.terms.tolist(), sample.times.tolist()) == (terms.tolist(), times.tolist())


@pytest.mark.parametrize("arguments", [{}, {"cluster": "unit"}, {"weights": "w"}])
def test_a_macro_mean_has_the_resamples_that_summarise_gives(arguments):
    runs = [coded_run(seed, **arguments) for seed in (0, 1)]
    metric = macro_f1(runs[0])
    units = Units(*runs, draws=40)
    quick, plain = units.sample(metric), units.sample(evolve(metric, slice_terms=None))
    assert quick._summaries._source is metric and isinstance(plain._summaries._source, Summariser)
    assert quick.resampled() == pytest.approx(plain.resampled(), abs=1e-12)
    assert quick.swapped_at_random() == pytest.approx(plain.swapped_at_random(), abs=1e-12)
    assert (quick.effective(0), quick.informative(1)) == (plain.effective(0), plain.informative(1))
    if quick.is_weighted:
        assert quick.unseen(-1) == pytest.approx(plain.unseen(1))


@pytest.mark.parametrize("arguments", [{}, {"cluster": "unit"}, {"strata": "ward"}])
def test_weighted_slices_and_groups_have_the_intervals_that_all_their_units_give(arguments):
    codes = [f"code{number}" for number in range(40)]
    runs = [coded_run(seed, 150, codes, weights="w", by="ward", **arguments) for seed in (0, 1)]
    metrics = slice_metrics(runs[0])
    units = Units(*runs, slices=metrics)
    layout = units._cases
    wanted = [(metric, None) for metric in metrics] + [(runs[0].task.metrics[0], group) for group in groups(runs[0])]
    for metric, group in wanted:
        terms = [np.array([metric.terms(Counter(each.counts)) for each in layout.tallies(run)]) for run in (0, 1)]
        kept = [not group or units._combinations[own]["ward"] == group.value for own in layout.combination]
        plain = WeightedTermSample(metric, units._design, terms, [np.array(kept)] * 2)
        quick = units.sample(metric, group)
        for estimate in (estimate_value, estimate_difference):
            assert estimate(quick)[:3] == pytest.approx(estimate(plain)[:3], abs=1e-9)
        assert quick.counts_by_weight == plain.counts_by_weight


@pytest.mark.parametrize("arguments", [{}, {"weights": "w"}])
def test_groups_that_share_their_resamples_have_the_intervals_of_their_own(arguments, monkeypatch):
    run = coded_run(notes=300, by="ward", **arguments)
    monkeypatch.setattr("benchreg_analysis._stats.units._MANY_GROUPS", 0)
    shared = benchreg.intervals(run)
    monkeypatch.undo()
    units = Units(run, draws=300)
    for metric in (run.task.metrics[0], evolve(macro_f1(run), slice_terms=None)):
        for group in groups(run):
            sample = units.gap_sample(metric, group)
            [found] = [each for each in shared if each.metric == group.metric(metric).path]
            assert (found.low, found.high) == pytest.approx(estimate_value(sample)[:2], abs=0.02)
            assert (found.gap_low, found.gap_high) == pytest.approx(estimate_gap(sample)[:2], abs=0.02)


def test_the_tables_are_the_same_from_the_intervals_that_they_show():
    run = coded_run(notes=150, by="ward")
    assert [*interval_tables(shown_intervals(run))] == [*interval_tables(benchreg.intervals(run))]


def test_terms_that_read_a_count_only_in_some_cases_are_worked_out_for_each():
    def terms(counts):
        return (counts["found"], counts["gold"]) if counts["is_scored"] else (0, 0)

    tallies = [benchreg.Tally({"is_scored": 1, "found": found, "gold": 2}) for found in (0, 1, 2)]
    index = PieceIndex([(tally,) for tally in [*tallies, benchreg.Tally({"gold": 1})]])
    found = index.terms(benchreg.Metric("overall.recall", "Recall", terms=terms))
    assert found.of(np.arange(4))[:, 0].tolist() == [[0, 2], [1, 2], [2, 2], [0, 0]]


def test_a_mean_that_is_not_the_reported_figure_is_left_to_summarise():
    run = coded_run()
    metric = macro_f1(run)
    wrong = evolve(metric, slice_terms=lambda counts: {"all": (1, 2)})
    resampled = [Units(run, draws=20).sample(each).resampled() for each in (metric, wrong)]
    assert resampled[0] == pytest.approx(resampled[1], abs=1e-12)


def test_the_means_outside_and_inside_each_group_are_those_that_summarise_gives():
    run = coded_run(cluster="unit", by="ward")
    metric, units = macro_f1(run), Units(run)
    gaps = Gaps(metric, units._cases, units._grouping(units._cases, groups(run)[0]).groups)
    clusters = {}
    for case in run.cases:
        clusters.setdefault(case.cluster, []).append(case)

    def in_order(cases):
        wards = sorted({case.groups["ward"] for case in cases})
        sums = [summed(case for case in cases if case.groups["ward"] == ward) for ward in wards]
        return [(ward, sorted(counts.items())) for ward, counts in zip(wards, sums, strict=True)]

    ordered = sorted(clusters.values(), key=in_order)
    assert gaps.times.tolist() == [1] * len(ordered)
    weights = np.random.RandomState(0).poisson(0.5, (10, len(ordered)))
    summariser = Summariser([run], [metric.path], benchreg.Tally({}))
    for row, found in zip(weights, gaps.means.figures(weights), strict=True):
        drawn = [case for cases, copies in zip(ordered, row, strict=True) for case in cases * copies]
        for ward, both in zip("ABC", found, strict=True):
            for is_inside, mean in enumerate(both):
                counts = summed(case for case in drawn if (case.groups["ward"] == ward) == is_inside)
                assert mean == pytest.approx(summariser.figures(counts, {})[0], abs=1e-12, nan_ok=True)


def test_every_slice_gets_its_interval_and_progress_is_told(monkeypatch):
    monkeypatch.setattr("benchreg_analysis._stats.intervals._MOST_CALLS", 0)
    told = []
    run = coded_run(codes=[f"code{number}" for number in range(200)])
    found = benchreg.intervals(run, progress=lambda done, total: told.append((done, total)))
    assert len(found) > 300 and told == [(done, len(found)) for done in range(len(found))]
    assert all(each.low is not None for each in found if each.metric.endswith("specificity"))


def test_terms_that_list_their_counts_give_the_same_intervals_up_to_a_limit(monkeypatch):
    run = coded_run(codes=[f"code{number}" for number in range(200)])
    expected = benchreg.intervals(run)
    listing = [evolve(each, terms=lambda counts, own=each.terms: own(dict(counts))) for each in slice_metrics(run)]
    monkeypatch.setattr("benchreg_analysis._stats.intervals.slice_metrics", lambda run: listing)
    assert benchreg.intervals(run) == expected
    monkeypatch.setattr("benchreg_analysis._stats.intervals._MOST_CALLS", 0)
    assert "only the first 200 figures" in benchreg.intervals(run)[-1].note
