import math
import tracemalloc

import numpy as np
import pytest
from made_runs import MEAN_DELAY, MEDIAN_DELAY, MISSES, RECALL, RECALL_WITHOUT_TERMS, Made, counts, events, made_run
from scipy import stats

import benchreg
from benchreg import Metric
from benchreg._stats.intervals import interval_table
from benchreg._stats.resampling import Sample, bootstrap_value, tail_share


def clustered(size, seed=0):
    random = np.random.RandomState(seed)
    gold = random.poisson(2, size)
    return random.binomial(gold, random.beta(3, 1, size)), gold


def scipy_interval(data, statistic, units):
    level = 1 - 2 * tail_share(units)
    found = stats.bootstrap(data, statistic, paired=True, method="percentile", confidence_level=level, random_state=1)
    return tuple(found.confidence_interval)


@pytest.mark.parametrize("metric", [RECALL, RECALL_WITHOUT_TERMS], ids=["terms", "summarise"])
def test_a_ratio_has_the_interval_that_scipy_gives(metric):
    found, gold = clustered(200)
    (interval,) = benchreg.intervals(made_run(counts(found, gold), Made(metric)))
    expected = scipy_interval((found, gold), lambda f, g, axis: f.sum(axis) / g.sum(axis), interval.units)
    assert interval.value == found.sum() / gold.sum()
    assert (interval.low, interval.high) == pytest.approx(expected, abs=0.005)


def test_a_sum_has_the_interval_that_scipy_gives():
    found, gold = clustered(300)
    (interval,) = benchreg.intervals(made_run(counts(found, gold), Made(MISSES)))
    assert (interval.low, interval.high) == pytest.approx(scipy_interval((1.0 * gold - found,), np.sum, 300), abs=2)
    assert type(interval.low) is int


@pytest.mark.parametrize(("metric", "statistic"), [(MEAN_DELAY, np.mean), (MEDIAN_DELAY, np.median)])
def test_rows_are_resampled_even_within_a_single_case(metric, statistic):
    delays = np.random.RandomState(2).exponential(3, 60)
    (interval,) = benchreg.intervals(made_run([events(dict(enumerate(delays.tolist())))], Made(metric)))
    assert (interval.unit, interval.units) == ("event", 60)
    assert (interval.low, interval.high) == pytest.approx(scipy_interval((delays,), statistic, 60), rel=0.06)


@pytest.mark.parametrize("units", [10, 30, 200, 100_000])
def test_the_tails_shrink_as_students_distribution_widens(units):
    expected = stats.norm.cdf(-stats.t.ppf(0.975, units - 1) * math.sqrt(units / (units - 1)))
    assert tail_share(units) == pytest.approx(expected, rel=0.002)


def test_whole_cases_are_resampled_and_not_their_findings():
    (interval,) = benchreg.intervals(made_run(counts([50, 0] * 10, [50] * 20)))
    assert interval.high - interval.low > 0.4


@pytest.mark.parametrize("metric", [RECALL, RECALL_WITHOUT_TERMS], ids=["terms", "summarise"])
def test_the_order_and_the_names_of_cases_change_nothing(metric):
    tallies = counts(*clustered(40))
    assert benchreg.intervals(made_run(tallies, Made(metric))) == benchreg.intervals(
        made_run(tallies[::-1], Made(metric))
    )


def test_there_is_no_interval_below_ten_units_that_bear_on_the_figure():
    (nine,) = benchreg.intervals(made_run(counts([1, 0, 1] * 3 + [0] * 500, [1] * 9 + [0] * 500)))
    (ten,) = benchreg.intervals(made_run(counts([1, 0] * 5)))
    assert (nine.low, nine.high, nine.note) == (None, None, "too few notes for an interval: 9, and it takes 10")
    assert nine.note in interval_table([nine]).rows[0]
    assert ten.low < 0.5 < ten.high


def test_a_null_metric_has_no_interval_and_an_unreported_one_is_left_out():
    task = Made(RECALL, Metric("overall.absent", "Absent"))
    (interval,) = benchreg.intervals(made_run(counts([0] * 20, [0] * 20), task))
    assert (interval.value, interval.low, interval.note) == (None, None, "no value")


def test_a_perfect_score_is_not_passed_off_as_certain():
    (interval,) = benchreg.intervals(made_run(counts([1] * 20)))
    assert "understates" in interval.note


def test_frequent_resamples_without_a_value_leave_no_interval():
    run = made_run(counts([1, 0] + [0] * 30, [1, 1] + [0] * 30), Made(RECALL_WITHOUT_TERMS))
    (interval,) = benchreg.intervals(run)
    assert interval.low is None
    assert "too many resamples have no value" in interval.note


def test_rare_resamples_without_a_value_widen_the_interval():
    def ends(undefined):
        values = np.arange(9_999.0)
        values[5_000 : 5_000 + undefined] = np.nan
        return bootstrap_value(Sample(np.array([10**6]), lambda weights: values, np.array([False]), 10**6, True))

    assert ends(0) == (249, 9_749)
    assert ends(100) == (149, 9_849)


@pytest.mark.parametrize(
    ("terms", "note"),
    [(lambda counts: (counts["found"], 2), "do not add up"), (lambda counts: {}["private"], "raised KeyError")],
)
def test_a_tasks_faulty_terms_give_a_reason_and_no_interval(terms, note):
    run = made_run(counts([1, 0] * 10), Made(Metric("overall.recall", "Recall", terms=terms)))
    (interval,) = benchreg.intervals(run)
    assert interval.low is None
    assert note in interval.note
    assert "private" not in interval.note


def test_a_million_units_are_resampled_in_little_memory():
    def share(weights):
        return weights[0][:, 0] / weights[0].sum(axis=1)

    tracemalloc.start()
    ends = bootstrap_value(Sample(np.array([800_000, 200_000]), share, np.array([False, False]), 10**6, True))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ends == pytest.approx(stats.norm.interval(0.95, 0.8, 0.0004), abs=0.00005)
    assert peak < 5_000_000


def test_a_run_folder_gives_the_intervals_of_its_run(toy):
    cases = [("even", "word " * size) for size in range(1, 30)]
    run = benchreg.evaluate("toy", data=cases, out="run")
    assert benchreg.intervals("run") == benchreg.intervals(run)
    assert benchreg.intervals(run)[0].low is not None
