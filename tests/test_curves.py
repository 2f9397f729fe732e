import csv
import io
import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import benchreg
from benchreg import Extractor, Option
from benchreg_sdoh import SDOHBenchmarkCase, SDOHGoldFinding
from benchreg_text import match_overlapping
from benchreg_text._ranking import overlap_gains

CURVE = {"curve": True}
TEXT = "x" * 14
offsets = st.builds(lambda start, size: (start, start + size), st.integers(0, 9), st.integers(1, 5))


@given(st.lists(offsets, max_size=9), st.lists(offsets, max_size=9))
@settings(max_examples=500)
def test_one_pass_gives_the_maximum_matching_after_every_prediction(gold, predicted):
    gains = list(overlap_gains(gold, predicted))
    for kept in range(len(predicted) + 1):
        assert sum(gains[:kept]) == len(match_overlapping(gold, predicted[:kept]))


def some_spans(rng, *, rated):
    spans = {}
    for _ in range(rng.randrange(6)):
        start = rng.randrange(10)
        span = {"category": rng.choice(["drug", "tobacco"]), "status": rng.choice(["past", "none"])}
        span |= {"start": start, "end": start + rng.randint(1, 4)}
        spans[str(span)] = span | ({"confidence": rng.choice([0.2, 0.4, 0.5, 0.9, 0.9, None])} if rated else {})
    return list(spans.values())


def as_events(spans):
    return [
        {
            **span,
            "type": span["category"],
            "arguments": [{"type": "Status", "value": span["status"], "start": 0, "end": 1}],
        }
        for span in spans
    ]


def span_suite(suite, rng, folder):
    """The arguments of a run on random gold, with random predictions that have confidences."""
    gold = {f"{TEXT} {number}": some_spans(rng, rated=False) for number in range(25)}
    found = {text: some_spans(rng, rated=True) for text in gold}
    if suite == "spans":
        data = [{"text": text, "spans": spans} for text, spans in gold.items()]
        return {"data": data, "extractor": found.get}, {"attributes": "status"}
    if suite == "sdoh-extraction":
        data = [SDOHBenchmarkCase(text, [SDOHGoldFinding(**one) for one in own]) for text, own in gold.items()]
        return {"data": data, "extractor": found.get}, {}
    for number, (text, spans) in enumerate(gold.items()):
        lines = [
            f"T{n}\t{s['category']} {s['start']} {s['end']}\t{text[s['start'] : s['end']]}\nT{n}0\tStatus 0 1\tx\n"
            f"A{n}\tStatusVal T{n}0 {s['status']}\nE{n}\t{s['category']}:T{n} Status:T{n}0\n"
            for n, s in enumerate(spans, 1)
        ]
        (folder / f"{number}.txt").write_text(text)
        (folder / f"{number}.ann").write_text("".join(lines))
    return {"data": folder, "extractor": lambda text: as_events(found[text])}, {"labeled_args": "Status"}


@pytest.mark.parametrize("suite", ["spans", "sdoh-extraction", "n2c2-sdoh"])
def test_every_point_of_every_curve_is_what_a_fresh_run_at_that_threshold_gives(suite, tmp_path):
    arguments, options = span_suite(suite, random.Random(4), tmp_path)
    run = benchreg.evaluate(suite, **arguments, options=options | CURVE)
    fresh = {
        threshold: benchreg.evaluate(suite, **arguments, options=options | {"threshold": threshold}).report.figures()
        for threshold in (0.2, 0.4, 0.5, 0.9)
    }
    figures, checked = run.report.figures(), 0
    for curve in run.curves():
        place = ".".join(curve.path)
        key = next(key for key in (f"{place}.{curve.criterion}_f1", f"{place}.f1") if key in figures)
        for point in curve.points():
            assert point.f1 == pytest.approx(fresh[point.threshold][key])
            checked += 1
        if curve.gold and curve.points():
            best = figures[f"{place}.{curve.prefix}best_threshold"]
            assert fresh[best][key] == pytest.approx(max(fresh[point.threshold][key] for point in curve.points()))
    assert checked > 20
    plain = benchreg.run(suite, **arguments, options=options).figures()
    assert {key: figures[key] for key in plain} == plain
    assert any("no confidence" in alarm for alarm in run.alarms())


@pytest.mark.parametrize("suite", ["spans", "sdoh-extraction", "n2c2-sdoh"])
def test_saved_predictions_and_a_run_folder_give_the_same_curves(suite, tmp_path):
    (tmp_path / "gold").mkdir()
    arguments, options = span_suite(suite, random.Random(5), tmp_path / "gold")
    kept = {"out": tmp_path / "run", "save_predictions": tmp_path / "saved.jsonl", "details": True}
    run = benchreg.evaluate(suite, **arguments, options=options | CURVE, **kept)
    again = benchreg.evaluate(
        suite, data=arguments["data"], predictions=kept["save_predictions"], options=options | CURVE
    )
    assert again.report.metrics == run.report.metrics
    assert benchreg.open_run(kept["out"]).curves() == run.curves()
    assert "Precision against recall" in benchreg.view(kept["out"])


def labelled(seed, *, leaves_out=0.0, scale=1):
    rng, names = random.Random(seed), ["a", "b", "c"]
    truth = [[int(rng.random() < 0.3) for _ in names] for _ in range(60)]
    shares = [[round(0.3 * t + 0.7 * rng.random(), 1) * (rng.random() >= leaves_out) for t in row] for row in truth]
    data = [
        {"text": str(n), "labels": [x for x, t in zip(names, row, strict=True) if t]} for n, row in enumerate(truth)
    ]

    def extractor(text):
        return {x: scale * share for x, share in zip(names, shares[int(text)], strict=True) if share or not leaves_out}

    return truth, shares, {"data": data, "extractor": extractor}


@pytest.mark.parametrize(("seed", "leaves_out"), [(0, 0), (1, 0), (2, 0.3), (3, 0.7)])
def test_the_figures_of_labels_are_scikit_learns(seed, leaves_out):
    oracle = pytest.importorskip("sklearn.metrics")
    truth, shares, arguments = labelled(seed, leaves_out=leaves_out)
    metrics = benchreg.run("labels", **arguments, options=CURVE).metrics
    slices = [(metrics["overall"], [t for row in truth for t in row], [s for row in shares for s in row])]
    slices += [(metrics["by_label"][x], [r[n] for r in truth], [r[n] for r in shares]) for n, x in enumerate("abc")]
    for own, wanted, found in slices:
        assert own["average_precision"] == pytest.approx(oracle.average_precision_score(wanted, found))
        assert own["roc_auc"] == pytest.approx(oracle.roc_auc_score(wanted, found))
        assert own["brier"] == pytest.approx(oracle.brier_score_loss(wanted, found))
        at_best = [int(share >= own["best_threshold"]) for share in found]
        assert own["best_f1"] == pytest.approx(oracle.f1_score(wanted, at_best))


def test_scores_that_are_no_probabilities_rank_alike_and_have_no_brier_score():
    plain, scaled = (
        benchreg.run("labels", **labelled(0, scale=scale)[2], options=CURVE | {"threshold": 0.5}).metrics["overall"]
        for scale in (1, 7)
    )
    assert (scaled["roc_auc"], scaled["brier"]) == (plain["roc_auc"], None)


def test_the_average_precision_of_spans_counts_gold_that_was_never_found():
    spans = [{"label": "a", "start": n, "end": n + 1} for n in range(5)]
    found = [spans[0] | {"confidence": 0.9}, spans[4] | {"confidence": 0.8}, spans[1] | {"confidence": 0.7}]
    report = benchreg.run("spans", data=[{"text": TEXT, "spans": spans[:4]}], extractor=lambda _: found, options=CURVE)
    assert report.metrics["overall"]["average_precision"] == pytest.approx((1 + 2 / 3) / 4)


def test_without_confidences_there_is_a_warning_and_no_figure():
    run = benchreg.evaluate("sdoh-extraction", options=CURVE)
    assert run.report.metrics["overall"]["average_precision"] is None
    assert any("No prediction has a confidence" in alarm for alarm in run.alarms())


def test_curves_block_no_comparison_and_leave_equal_systems_the_same():
    arguments = labelled(0)[2]
    runs = [benchreg.evaluate("labels", **arguments, options=options) for options in ({}, CURVE)]
    assert {found.reading for found in benchreg.compare(runs).comparisons} == {"same"}


@pytest.mark.parametrize("suite", ["spans", "sdoh-extraction"])
def test_a_threshold_that_an_extractor_declares_is_its_own(suite, tmp_path):
    arguments, _ = span_suite(suite, random.Random(6), tmp_path)
    seen = []

    def load(options):
        seen.append(options["threshold"])
        return arguments["extractor"]

    task = benchreg.show_suite(suite).task.name
    own = Extractor("own", task, load=load, options=[Option("threshold", "Its own.", "number")])
    report = benchreg.run(suite, data=arguments["data"], extractor=own, options={"threshold": 0.95})
    assert (seen, report.metrics) == ([0.95], benchreg.run(suite, **arguments).metrics)


def test_the_points_go_to_csv_and_not_into_the_report(cli):
    Path("gold.csv").write_text("id,text,label\n1,one,a\n2,two,b\n")
    Path("found.csv").write_text("id,a,b\n1,0.8,0.3\n2,0.6,0.7\n")
    command = ["run", "labels", "--data", "gold.csv", "--predictions", "found.csv", "--set", "curve=true"]
    rows = list(csv.DictReader(io.StringIO(cli(*command, "--format", "csv").stdout)))
    points = [(r["threshold"], r["value"]) for r in rows if (r["slice"], r["metric"]) == ("curve.overall", "precision")]
    assert points == [("0.8", "1.0"), ("0.7", "1.0"), ("0.6", str(2 / 3)), ("0.3", "0.5")]
    assert set(json.loads(cli(*command, "--json").stdout)["metrics"]) == {"overall", "by_label"}
    assert "flatters" in cli(*command).stdout
