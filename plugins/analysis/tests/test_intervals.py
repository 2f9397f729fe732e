import math
import tracemalloc

import numpy as np
import pytest
from attrs import evolve
from made_runs import MEAN_DELAY, MEDIAN_DELAY, MISSES, RECALL, RECALL_WITHOUT_TERMS, Made, counts, events, made_run
from scipy import stats

import benchreg
from benchreg import Metric, Tally
from benchreg_analysis._stats.estimates import estimate_value
from benchreg_analysis._stats.intervals import interval_tables
from benchreg_analysis._stats.resampling import percentiles, tail_share
from benchreg_analysis._stats.terms import TermSample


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
    assert (nine.low, nine.high) == (None, None)
    assert nine.note == "too few notes for an interval: this figure uses 9 of the 509, and needs 10"
    (four,) = benchreg.intervals(made_run(counts([1, 0] * 2)))
    assert four.note == "too few notes for an interval: it has 4, and needs 10"
    assert nine.note in next(interval_tables([nine])).rows[0]
    assert ten.low < 0.5 < ten.high


def test_a_null_metric_has_no_interval_and_an_unreported_one_is_left_out():
    task = Made(RECALL, Metric("overall.absent", "Absent"))
    (interval,) = benchreg.intervals(made_run(counts([0] * 20, [0] * 20), task))
    assert (interval.value, interval.low, interval.note) == (None, None, "no value")


@pytest.mark.parametrize(("hits", "size"), [(20, 20), (0, 20), (19, 20), (12, 20), (1, 10), (4997, 5000), (900, 900)])
def test_a_share_with_few_misses_or_few_hits_has_scipys_exact_interval(hits, size):
    (interval,) = benchreg.intervals(made_run(counts([1] * hits + [0] * (size - hits))))
    assert (interval.low, interval.high) == pytest.approx(tuple(stats.binomtest(hits, size).proportion_ci()), abs=1e-5)
    assert ("exact bound" in interval.note) == (hits in (0, size))


@pytest.mark.parametrize("metric", [RECALL, RECALL_WITHOUT_TERMS], ids=["terms", "summarise"])
def test_a_perfect_score_is_bounded_by_the_units_that_bear_on_it_and_not_by_their_findings(metric):
    gold = [7] * 20 + [0] * 30
    (interval,) = benchreg.intervals(made_run(counts(gold, gold), Made(metric)))
    assert (interval.low, interval.high) == (pytest.approx(0.025 ** (1 / 20)), 1)


def test_a_share_without_terms_is_as_wary_of_a_single_miss():
    (interval,) = benchreg.intervals(
        made_run([*counts([1] * 19 + [0]), *[Tally({"words": 9})] * 300], Made(RECALL_WITHOUT_TERMS))
    )
    assert (interval.low, interval.high) == pytest.approx(tuple(stats.binomtest(19, 20).proportion_ci()), abs=0.01)


def test_one_large_unit_weakens_the_bound_on_a_perfect_score():
    gold = [1] * 19 + [100]
    assert benchreg.intervals(made_run(counts(gold, gold)))[0].low < 0.1


@pytest.mark.parametrize(("delay", "is_share"), [(3, None), (0, False), (1, False)])
def test_a_constant_that_is_no_share_has_no_interval(delay, is_share):
    run = made_run([events(dict.fromkeys(range(20), delay))], Made(evolve(MEAN_DELAY, is_share=is_share)))
    (interval,) = benchreg.intervals(run)
    assert (interval.low, interval.note) == (None, "every event has this value, so resampling gives no interval")


def test_the_standard_error_is_that_of_a_mean_of_whole_units():
    delays = np.random.RandomState(2).exponential(3, 60)
    (interval,) = benchreg.intervals(made_run([events({"a": delay}) for delay in delays], Made(MEAN_DELAY)))
    assert (interval.unit, interval.standard_error) == ("note", pytest.approx(stats.sem(delays)))


def test_many_distinct_units_with_a_few_huge_ones_have_the_interval_that_scipy_gives():
    delays = np.r_[np.random.RandomState(4).exponential(3, 600), 400, 900]
    (interval,) = benchreg.intervals(made_run([events(dict(enumerate(delays.tolist())))], Made(MEAN_DELAY)))
    assert (interval.low, interval.high) == pytest.approx(scipy_interval((delays,), np.mean, 602), rel=0.03)


def test_frequent_resamples_without_a_value_leave_no_interval():
    run = made_run([*counts([1, 0]), *[Tally({"words": 9})] * 30], Made(RECALL_WITHOUT_TERMS))
    (interval,) = benchreg.intervals(run)
    assert interval.low is None
    assert "too many resamples have no value" in interval.note


def test_rare_resamples_without_a_value_widen_the_interval():
    def ends(undefined):
        values = np.arange(9_999.0)
        values[5_000 : 5_000 + undefined] = np.nan
        return percentiles(values, 10**6)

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
    tracemalloc.start()
    sample = TermSample(RECALL, np.array([[1.0, 1.0], [0.0, 1.0]]), np.array([800_000, 200_000]), is_ratio=True)
    ends = estimate_value(sample)[:2]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ends == pytest.approx(stats.norm.interval(0.95, 0.8, 0.0004), abs=0.00005)
    assert peak < 5_000_000


def test_a_run_folder_gives_the_intervals_of_its_run(toy):
    cases = [("even", "word " * size) for size in range(1, 30)]
    run = benchreg.evaluate("toy", data=cases, out="run")
    assert benchreg.intervals("run") == benchreg.intervals(run)
    assert benchreg.intervals(run)[0].low is not None
