"""The bundled detectors, against their formulas, a general GLM, and the output of R's surveillance package."""

import csv
import json
from statistics import mean, stdev

import numpy as np
import pytest
import statsmodels.api as sm
from counts_making import SUITE, evaluate, overall, refusal, rows, week
from hypothesis import given, strategies as st
from scipy import stats

import benchreg
from benchreg_biosurveillance import SeriesView
from benchreg_biosurveillance._counts.detectors import cusum
from benchreg_biosurveillance._counts.detectors.distributions import count_quantile
from benchreg_biosurveillance._counts.detectors.poisson import Panel, fit

COUNTS = [3, 5, 2, 6, 4, 7, 3, 4, 5, 9, 8, 7]


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def answers(tmp_path):
    def run(data, detector, options):
        evaluate(data, detector, options, save_predictions=tmp_path / "alarms.csv")
        return read(tmp_path / "alarms.csv")

    return run


@pytest.mark.parametrize(("method", "baseline"), [("C1", COUNTS[4:11]), ("C2", COUNTS[2:9])])
def test_ears_bounds_a_count_by_its_baselines_mean_and_spread(method, baseline, answers):
    [answer] = answers(rows(COUNTS), "ears", {"method": method, "from": "12"})
    assert float(answer["upper_bound"]) == pytest.approx(mean(baseline) + stats.norm.isf(0.001) * stdev(baseline))


@given(st.lists(st.integers(0, 12), min_size=12, max_size=12))
def test_c3_alarms_when_three_periods_excesses_pass_the_limit(counts):
    total = 0
    for period in (9, 10, 11):
        baseline = counts[period - 9 : period - 2]
        total += max(0, (counts[period] - mean(baseline)) / max(0.5, stdev(baseline)) - 1)
    figures = overall(rows(counts), "ears", {"method": "C3", "min_sigma": 0.5, "from": "12"})
    assert figures["alarms"] == (total > stats.norm.isf(0.025) and counts[-1] > 0)


def test_a_flat_baseline_alarms_only_on_a_higher_count():
    assert [overall(rows([4] * 7 + [last]), "ears", {"from": "8"})["alarms"] for last in (4, 5)] == [0, 1]


@given(st.lists(st.integers(0, 12), min_size=1, max_size=12))
def test_cusum_follows_its_recursion(counts):
    total, expected = 0, ""
    for count in counts:
        total = max(0, total + (count - 4) / 2 - 1.04)
        expected += str(int(total > 2.26 and count > 0))
    run = evaluate(rows([3, 5, *counts]), "cusum", {"from": "3"})
    assert run.total.rows["series"][0]["alarms"] == expected


@pytest.mark.parametrize("has_trend", [False, True])
def test_the_fits_agree_with_a_general_glm(has_trend):
    random = np.random.RandomState(1)
    times, weights = -random.permutation(60).astype(float), random.uniform(0.2, 1, 60)
    counts = random.poisson(np.repeat([3, 9, 400], 20) * np.exp(times / 90)).astype(float)
    ours = fit(Panel(counts, times, np.array([20, 20, 20]), np.array([2, 1])), weights, has_trend=has_trend)
    for place, own in enumerate((slice(0, 40), slice(40, 60))):
        columns = [np.ones(60), *[np.arange(60) >= 20] * (place == 0), *[times] * has_trend]
        model = sm.GLM(
            counts[own], np.column_stack(columns)[own], sm.families.Poisson(), var_weights=weights[own]
        ).fit()
        assert ours.means[own] == pytest.approx(model.mu, rel=1e-6)
        assert ours.prediction[place] == pytest.approx(np.exp(model.params[0]), rel=1e-6)
        assert ours.prediction_variance[place] == pytest.approx(model.bse[0] ** 2, rel=1e-3)


@given(st.floats(0.5, 0.9999), st.floats(1e-6, 1e6), st.just(1) | st.floats(1.001, 1e3))
def test_quantiles_are_scipys(probability, expected, dispersion):
    law = stats.poisson(expected) if dispersion == 1 else stats.nbinom(expected / (dispersion - 1), 1 / dispersion)
    assert count_quantile(probability, expected, dispersion) == law.ppf(probability)


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([0, 0, 0, 1, 4]), st.integers(1, 2)), max_size=12))
def test_cusum_answers_each_view_as_if_it_had_seen_no_other(steps):
    options = {"k": 0.3, "h": 2, "expected": None}
    kept, counts = cusum.load(options), [3, 5]
    for count, revision, start in steps:
        counts = [*counts[:-1], counts[-1] + revision, count]
        view = SeriesView(np.array(counts, np.int64), np.array([], np.int64), 0, start, "period", None)
        assert kept(view) == cusum.load(options)(view)


def test_farrington_gives_no_bound_with_fewer_than_five_recent_cases(answers):
    found = answers(rows([1] * 270 + [1, 2]), "farrington", {"from": "271"})
    assert [row["upper_bound"] for row in found] == ["", "3.0"]


def test_monitoring_starts_once_a_detector_has_its_history():
    dated = [{"date": week(number), "count": 3} for number in range(270)]
    monitored = [
        benchreg.run(SUITE, data=data, extractor=detector).metrics["overall"]["monitored_periods"]
        for data, detector in ((rows([3] * 270), "ears"), (rows([3] * 270), "farrington"), (dated, "farrington"))
    ]
    assert monitored == [270 - 11, 270 - 263, 270 - 264]


@pytest.mark.parametrize(("detector", "first"), [("ears", "7"), ("cusum", "1"), ("farrington", "263")])
def test_a_period_that_a_detector_cannot_judge_is_refused_and_not_scored_as_quiet(detector, first):
    assert refusal(rows([3] * 270), detector, {"from": first}) == "history_too_short"


def test_the_expected_figures_of_real_series_come_out(outside_data, cli, monkeypatch):
    monkeypatch.chdir(outside_data / "counts")
    for entry in json.loads((outside_data / "counts" / "expected.json").read_text()):
        figures = json.loads(cli("run", *entry["args"], "--json").stdout)["metrics"]["overall"]
        assert figures | entry["metrics"]["overall"] == figures


def assert_as_in_r(ours, theirs, *keys):
    found = {tuple(row[key] for key in keys): row for row in ours}
    for row in theirs:
        own = found[tuple(row[key] for key in keys)]
        assert own["alarm"] == row["alarm"]
        bound = float(row["upper_bound"].replace("NA", "nan"))
        assert float(own["upper_bound"] or "nan") == pytest.approx(bound, rel=1e-8, nan_ok=True)


@pytest.mark.parametrize("method", ["C1", "C2"])
def test_ears_has_rs_alarms_and_bounds(method, outside_data, answers):
    folder = outside_data / "counts" / "rki"
    ours = answers(folder / "series.csv", "ears", {"method": method, "min_sigma": 0.5, "from": "12"})
    assert_as_in_r(ours, read(folder / f"r-ears-{method}.csv"), "series", "period")


@pytest.mark.parametrize("variant", ["original", "noufaily"])
@pytest.mark.parametrize(
    ("name", "time", "options"),
    [("simulated", "period", {"alpha": 0.01, "from": "576"}), ("salmonella", "date", {"years": 4, "history": None})],
)
def test_farrington_has_rs_alarms_and_bounds(variant, name, time, options, outside_data, answers):
    folder = outside_data / "counts" / name
    ours = answers(folder / "series.csv", "farrington", {"variant": variant, **options})
    assert_as_in_r(ours, read(folder / f"r-{variant}.csv"), "series", time)


@pytest.mark.parametrize(
    ("method", "detector", "options"),
    [
        ("ears_C1", "ears", {"min_sigma": 0.5}),
        ("ears_C2", "ears", {"min_sigma": 0.5, "method": "C2"}),
        ("flexible_original", "farrington", {"years": 4, "variant": "original"}),
        ("flexible_noufaily", "farrington", {"years": 4}),
    ],
)
def test_newport_is_raised_on_31_october_as_in_r(method, detector, options, outside_data, answers):
    folder = outside_data / "counts" / "newport"
    ours = answers(
        folder / "versions.csv", detector, {"recheck": 4, "from": "2010-12-06", "to": "2012-06-25", **options}
    )
    assert_as_in_r(ours, [row for row in read(folder / "r-alarms.csv") if row["method"] == method], "date", "as_of")
    autumn = [row["as_of"] for row in ours if row["alarm"] == "1" and row["date"].startswith("2011-1")]
    assert min(autumn) == "2011-10-31"
