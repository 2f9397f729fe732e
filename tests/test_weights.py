"""Sampling weights: rates are weighted, counts are the sample's, and every suite gets both."""

import json
import math
import os
import random
import statistics
from collections import Counter, namedtuple
from fractions import Fraction
from pathlib import Path

import pytest
from attrs import evolve
from made_runs import Made

import benchreg
from benchreg import Refusal, Tally, digest
from benchreg._contract.result_set import Labels, ResultSet
from benchreg._contract.summary import report_metrics
from benchreg._contract.weighting import weighted_metrics
from benchreg._runner.sampling import columns_in_file
from benchreg.tools import Request, run_request

TEXT = "He smokes daily and drinks wine at home."
SPANS = [(3, 9, "tobacco"), (20, 26, "alcohol"), (35, 39, "housing")]


def span_records(chance, seed, **more):
    generator = random.Random(seed)
    records = []
    for number in range(30):
        spans = [{"start": start, "end": end, "label": label} for start, end, label in SPANS]
        spans = [span | {key: generator.random() for key in more} for span in spans if generator.random() < chance]
        records.append({"id": f"n{number}", "text": f"{TEXT} {number}", "spans": spans})
    return records


def suite_data(suite):
    """Gold and predictions, and the options that ask for all the figures."""
    gold, predicted = span_records(0.6, 1), span_records(0.7, 2, confidence=True)
    for record in (*gold, *predicted):
        if suite == "labels":
            record["labels"] = {span["label"]: span.get("confidence", True) for span in record.pop("spans")}
        elif suite == "sdoh-extraction":
            spans = [span for span in record.pop("spans") if span["label"] != "housing"]
            key = "gold" if any(record is each for each in gold) else "findings"
            record[key] = [{"category": span.pop("label"), "status": "current", **span} for span in spans]
        elif suite == "relations":
            record["relations"] = record.pop("spans")
            for relation in record["relations"]:
                relation |= {"head": [0, 2], "tail": [relation.pop("start"), relation.pop("end")]}
        elif suite == "records":
            found = {span["label"] for span in record.pop("spans")}
            record |= {label: "current" if label in found else "never" for _, _, label in SPANS}
    return gold, predicted, {} if suite == "records" else {"curve": True}


def saved(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def rates(report):
    return {path: value for path, value in report.figures().items() if type(value) is not int}


def whole_numbers(report):
    return {path: value for path, value in report.figures().items() if type(value) is int}


@pytest.mark.parametrize("suite", ["spans", "labels", "sdoh-extraction", "relations", "records"])
@pytest.mark.parametrize("scale", [1, 0.37])
def test_whole_weights_give_the_rates_of_repeated_rows_and_the_counts_of_the_sample(suite, scale, tmp_path):
    gold, predicted, options = suite_data(suite)
    times = [1 + number % 4 for number in range(len(gold))]
    sites = {record["id"]: {"site": "AB"[number % 3 == 0]} for number, record in enumerate(gold)}

    def report(name, gold, predicted):
        attributes = {record["id"]: sites[record["id"].partition("-")[0]] for record in gold}
        files = {"data": saved(tmp_path / f"{name}.jsonl", gold), "predictions": saved(tmp_path / "p.jsonl", predicted)}
        return benchreg.run(suite, **files, options=options, attributes=attributes, by="site")

    def repeated(records):
        return [r | {"id": f"{r['id']}-{copy}"} for r, own in zip(records, times, strict=True) for copy in range(own)]

    with_weights = [r | {"sampling_weight": own * scale} for r, own in zip(gold, times, strict=True)]
    weighted, plain = report("weighted", with_weights, predicted), report("plain", gold, predicted)
    assert rates(weighted) == pytest.approx(rates(report("repeated", repeated(gold), repeated(predicted))), abs=1e-12)
    assert rates(weighted) != pytest.approx(rates(plain))
    assert whole_numbers(weighted) == whole_numbers(plain)
    assert report("weighted", with_weights[::-1], predicted).to_json() == weighted.to_json()


def metrics_of(task, tallies, weights=()):
    results = ResultSet()
    for place, tally in enumerate(tallies):
        results.add(digest(place), digest(place), tally, {}, place)
    results.label(Labels(weights=weights))
    return report_metrics(task, results, results.totals()[0], {})["overall"]


def test_a_weight_for_each_case_gives_the_curves_of_repeated_rows():
    gold, predicted, options = suite_data("spans")
    weighted = [record | {"sampling_weight": 1 + number % 11} for number, record in enumerate(gold)]
    repeated = [[], []]
    for copies, records in zip(repeated, (gold, predicted), strict=True):
        for number, record in enumerate(records):
            copies += [record | {"id": f"{number}-{copy}"} for copy in range(1 + number % 11)]
    found = benchreg.run("spans", data=weighted, predictions=predicted, options=options)
    expected = benchreg.run("spans", data=repeated[0], predictions=repeated[1], options=options)
    assert rates(found) == pytest.approx(rates(expected))


def test_a_figure_that_is_zero_only_in_the_sample_is_still_a_count():
    def summarise(total):
        return {"net": total.counts["extra"] - total.counts["missed"], "share": 0.5}

    parts = [(1.0, benchreg.Tally({"extra": 2})), (3.0, benchreg.Tally({"missed": 2}))]
    total = benchreg.Tally(Counter(extra=2, missed=2))
    assert weighted_metrics(benchreg.find_task("labels"), summarise, total, parts) == {"net": 0, "share": 0.5}


def test_a_task_with_its_own_summarise_gets_weighted_rates_of_any_type():
    class Own(Made):
        def summarise(self, total, options):
            found, gold = total.counts["found"], total.counts["gold"]
            overall = {"exact": float(Fraction(found, gold)), "percent": round(100 * found / gold)}
            overall |= {"root": math.sqrt(found / gold), "found": found, "cost": 0.5 * gold, "net": 2 * found - gold}
            return {"overall": overall}

    tallies = [Tally({"found": 1, "gold": 1}), Tally({"gold": 1})]
    expected = {"exact": 0.25, "percent": 25, "root": 0.5, "found": 1, "cost": 1.0, "net": 0}
    assert metrics_of(Own(), tallies, [0.1, 0.3]) == expected


def test_a_task_that_needs_whole_counts_gets_them():
    class Listing(Made):
        def summarise(self, total, options):
            return {"overall": {"mean": statistics.fmean([1] * total.counts["found"] + [0] * total.counts["missed"])}}

    assert metrics_of(Listing(), [Tally({"found": 1}), Tally({"missed": 1})], [1.0, 4 / 3]) == {"mean": 3 / 7}


def test_rows_count_by_their_weights_or_are_refused():
    tallies = [Tally({}, {"event": [{"id": "e", "delay": delay}]}) for delay in (1, 2, 9)]
    found = metrics_of(Made(), tallies, [1.0, 1.0, 50 / 7])
    assert (found["median_delay"], found["mean_delay"]) == (9, pytest.approx((3 + 9 * 50 / 7) / (2 + 50 / 7)))
    with pytest.raises(Refusal, match="weights_too_fine"):
        metrics_of(Made(), tallies, [1.0, math.pi, math.e])


def test_a_weight_does_not_unhide_a_name_or_renumber_the_hidden_ones():
    gold = [
        {"id": n, "text": f"Ann met Bob {n}", "labels": ["flu"], "sampling_weight": 1 + 40 * (n == 3)} for n in range(6)
    ]
    names = [["flu", "Ann"], ["flu", "Ann"], ["flu"], ["flu", "Bob"], ["flu"], []]
    report = benchreg.run("labels", data=gold, predictions=[{"id": n, "labels": own} for n, own in enumerate(names)])
    hidden = [figures for name, figures in report.metrics["by_label"].items() if name != "flu"]
    assert {own["prediction_count"]: own["specificity"] for own in hidden} == {2: 44 / 46, 1: 5 / 46}


def test_a_reader_that_knows_nothing_of_weights_gets_them_by_the_cases_ids(toy, tmp_path):
    import toy_plugin

    def cases(source):
        for line in source.path.read_text().splitlines()[1:]:
            name, gold, text, _ = line.split(",")
            yield namedtuple("Line", "gold text id")(gold, text, name)

    suite = evolve(benchreg.show_suite("toy"), provide_cases=cases)
    (tmp_path / "lines.csv").write_text("id,gold,text,sampling_weight\na,odd,one,1\nb,odd,two words,3\n")
    run = run_request(suite, Request(data=tmp_path / "lines.csv", extractor=toy_plugin.count_words))
    assert run.report.metrics["overall"] == {"right": 1, "accuracy": 0.25}


def review(tmp_path, weights=("1", "1", "5.5", "5.5"), heading="sampling_weight"):
    rows = zip("abcd", "1010", weights, "xxyy", strict=True)
    lines = [f"id,label,{heading},sampling_stratum", *(",".join(row) for row in rows)]
    (tmp_path / "gold.csv").write_text("\n".join(lines) + "\n")
    (tmp_path / "p.csv").write_text("id,label\na,1\nb,1\nc,0\nd,0\n")
    return "labels", "--data", "gold.csv", "--predictions", "p.csv"


def recall(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["metrics"]["overall"]["micro_recall"]


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        *[("", "is missing"), ("NA", "is missing"), ("0", "is zero"), ("-2", "is negative")],
        *[("heavy", "is not a number"), ("inf", "is not a number"), ('"1,000"', "is not a number")],
        ("1e400", "is outside 1e-12 to 1e+12"),
    ],
)
def test_a_bad_weight_is_refused_with_its_line(cli, tmp_path, cell, problem):
    arguments = review(tmp_path, ("1", "1", cell, "5.5"))
    result = cli("run", *arguments)
    assert result.exit_code == 3
    assert f"sampling_weight {problem} (line 4)" in " ".join(result.stderr.split())
    assert f"gold.csv:4: weights_invalid: sampling_weight {problem}" in cli("validate", *arguments).stdout


def test_weights_come_from_a_flag_the_registry_or_the_usual_column(cli, tmp_path):
    arguments = review(tmp_path, heading="Sampling Weight")
    assert recall(cli("run", *arguments, "--json")) == 1 / 6.5
    assert recall(cli("run", *arguments, "--json", "--weights", "none")) == 0.5
    arguments = review(tmp_path, ("1", "1", '"5,5"', "5.5"), heading="w")
    assert recall(cli("run", *arguments, "--json", "--weights", "w")) == 1 / 6.5
    assert cli("run", *arguments, "--weights", "absent").exit_code == 2
    suite = '[suites.ours]\nextends = "labels"\ndata = "gold.csv"\npredictions = "p.csv"\nweights = "w"\n'
    (tmp_path / "registry.toml").write_text(suite + 'baseline = "baseline.json"\n')
    assert recall(cli("run", "ours", "--json")) == 1 / 6.5
    assert cli("check", "--update").exit_code == cli("check").exit_code == 0
    review(tmp_path, ("1", "1", "2", "2"), heading="w")
    assert "other sampling weights" in " ".join(cli("check").stdout.split())


def test_weights_that_only_the_predictions_have_are_not_passed_over(cli, tmp_path):
    review(tmp_path)
    swapped = ["run", "labels", "--data", "p.csv", "--predictions", "gold.csv", "--json"]
    assert "--attributes" in cli(*swapped).stderr
    assert recall(cli(*swapped, "--attributes", "gold.csv")) == 0.5


def test_a_drawn_case_without_gold_is_refused(cli, tmp_path):
    arguments = review(tmp_path)
    with (tmp_path / "gold.csv").open("a") as file:
        file.write("e,,5.5,y\n")
    assert "a case has a sampling weight, and no gold (line 6)" in " ".join(cli("run", *arguments).stderr.split())


def test_a_second_reviewer_may_leave_some_of_a_sample_blank(cli, tmp_path):
    review(tmp_path)
    (tmp_path / "second.csv").write_text((tmp_path / "gold.csv").read_text().replace("d,0", "d,"))
    assert cli("agree", "labels", "--data", "gold.csv", "--data", "second.csv").exit_code == 0


def test_predictions_may_cover_the_cohort_and_weights_that_do_not_fit_it_are_refused(cli, tmp_path):
    arguments = review(tmp_path)
    with (tmp_path / "p.csv").open("a") as file:
        file.writelines(f"other{number},0\n" for number in range(9))
    result = cli("run", *arguments, "--json")
    assert (recall(result), "add up" in result.stderr) == (1 / 6.5, False)
    review_lines = (tmp_path / "gold.csv").read_text().splitlines()
    (tmp_path / "gold.csv").write_text("\n".join(review_lines[:-1]))
    result = cli("run", *arguments)
    assert result.exit_code == 3 and "the predictions are for 13 cases" in " ".join(result.stderr.split())
    assert cli("run", *arguments, "--weights", "none").exit_code == 3


@pytest.mark.parametrize(
    ("weights", "others"), [(("0.4", "0.4", "1.6", "1.6"), 6), (("1", "1", "4.3", "4.3"), 4), (("2",) * 4, 9)]
)
def test_weights_that_are_relative_or_equal_or_for_a_larger_cohort_are_taken_as_given(cli, tmp_path, weights, others):
    arguments = review(tmp_path, weights)
    with (tmp_path / "p.csv").open("a") as file:
        file.writelines(f"other{number},0\n" for number in range(others))
    light, heavy = float(weights[0]), float(weights[2])
    assert recall(cli("run", *arguments, "--json")) == pytest.approx(light / (light + heavy))


def reviewed(dropped, **changes):
    """The recall from a sample of 30 of 30 flagged notes and 30 of 300 others, without its first rows of each kind."""
    cohort = [{"id": f"n{number}", "label": int(number < 30)} for number in range(330)]
    rows = benchreg.sample(cohort, size=60).rows
    gold = []
    for weight, lost, positive in zip((1, 10), dropped, (20, 3), strict=True):
        own = [row for row in rows if row["sampling_weight"] == weight][lost:]
        gold += [row | {"label": int(place < positive)} | changes for place, row in enumerate(own)]
    # Only the sample has predictions, so nothing else shows the size of the cohort.
    said = [record for record in cohort if record["id"] in {row["id"] for row in gold}]
    return benchreg.run("labels", data=gold, predictions=said).metrics["overall"]["micro_recall"]


def test_rows_that_were_dropped_from_a_drawn_sample_leave_their_weight_to_their_stratum(caplog):
    assert (reviewed((0, 0)), caplog.text.count("raised")) == (20 / 50, 0)
    assert reviewed((5, 10)) == pytest.approx(24 / (24 + 3 * 15))
    assert "raised from 225 to 330" in caplog.text
    assert reviewed((5, 10), sampling_weight=7) == pytest.approx(20 / 23)
    for dropped in ((0, 16), (0, 30), (30, 0)):
        with pytest.raises(benchreg.Refusal, match="over half"):
            reviewed(dropped)


@pytest.mark.parametrize("strata", [None, "none"])
def test_a_table_of_weights_shows_which_cases_were_dropped(strata):
    design = [(1, "x")] * 4 + [(6, "y")] * 4
    table = {f"n{n}": {"sampling_weight": weight, "sampling_stratum": own} for n, (weight, own) in enumerate(design)}

    def scored(numbers, table=table):
        gold = [{"id": f"n{n}", "label": int(n in (0, 1, 4))} for n in numbers]
        said = [{"id": f"n{n}", "label": int(n < 4)} for n in numbers]
        report = benchreg.run("labels", data=gold, predictions=said, attributes=table, strata=strata)
        return report.metrics["overall"]["micro_recall"]

    assert scored(range(8)) == 2 / 8
    assert scored(range(7)) == pytest.approx(2 / 10)
    assert scored(range(8), table | {f"undrawn{n}": table["n7"] for n in range(20)}) == 2 / 8
    with pytest.raises(benchreg.Refusal, match="over half"):
        scored(range(4))


def test_weights_in_a_table_and_strata_in_the_gold_still_show_the_dropped_cases():
    table = {f"n{n}": {"sampling_weight": 1 if n < 4 else 6} for n in range(8)}
    gold = [{"id": f"n{n}", "label": int(n in (0, 1, 4)), "sampling_stratum": "xy"[n // 4]} for n in range(7)]
    said = [{"id": f"n{n}", "label": int(n < 4)} for n in range(7)]
    report = benchreg.run("labels", data=gold, predictions=said, attributes=table)
    assert report.metrics["overall"]["micro_recall"] == pytest.approx(2 / 10)


@pytest.mark.parametrize("own_weight", [1, 5])
def test_a_case_that_the_table_lacks_keeps_its_own_weight(own_weight):
    table = {f"n{n}": {"sampling_weight": 1} for n in range(5)}
    gold = [{"id": f"n{n}", "label": 1} for n in range(3)] + [{"id": "own", "label": 1, "sampling_weight": own_weight}]
    said = [{"id": row["id"], "label": int(row["id"] == "own")} for row in gold]
    report = benchreg.run("labels", data=gold, predictions=said, attributes=table)
    assert report.metrics["overall"]["micro_recall"] == pytest.approx({1: 1 / 4, 5: 5 / 10}[own_weight])


@pytest.mark.parametrize("cell", ["", "0", "heavy"])
def test_validate_lists_a_bad_weight_of_a_drawn_sample(cell):
    cohort = [{"id": f"n{number}", "label": int(number < 30)} for number in range(330)]
    gold = [row | {"label": 1} for row in benchreg.sample(cohort, size=60).rows]
    gold[0]["sampling_weight"] = cell
    assert [fault.code for fault in benchreg.validate("labels", data=gold).faults] == ["weights_invalid"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_files_columns_are_found_as_the_table_reader_finds_them(tmp_path, encoding):
    path = tmp_path / "review.csv"
    path.write_text("id;text;Sampling Weight\n1;the sampling stratum;2\n", encoding=encoding)
    assert columns_in_file(path, ["sampling_weight", "sampling_stratum"]) == ["sampling_weight"]


def test_a_folder_keeps_its_weights_verifies_and_is_weighted_anew(cli, tmp_path):
    arguments = review(tmp_path, heading="w")
    assert recall(cli("run", *arguments, "--json", "--out", "one", "--weights", "w")) == 1 / 6.5
    stored = benchreg.open_run(tmp_path / "one")
    assert (stored.weights, stored.strata) == ("w", "sampling_stratum")
    assert sorted(case.weight for case in stored.cases) == [1, 1, 5.5, 5.5]
    for target in ("one", "one/report.json"):
        assert cli("verify", target, *arguments[1:]).exit_code == 0
    assert recall(cli("run", *arguments, "--json", "--out", "other")) == 0.5
    assert "other sampling weights" in " ".join(cli("compare", "one", "other").stderr.split())
    assert recall(cli("run", *arguments, "--json", "--out", "other", "--weights", "w", "--strata", "none")) == 1 / 6.5
    assert "different strata" in " ".join(cli("compare", "one", "other").stderr.split())
    assert recall(cli("run", *arguments, "--json", "--out", "other", "--weights", "w")) == 1 / 6.5
    assert cli("compare", "one", "other").exit_code == 0
    cases = tmp_path / "one" / "cases.jsonl"
    cases.write_text(cases.read_text().replace("5.5", "2.5"))
    assert cli("verify", "one").exit_code == 1


@pytest.mark.skipif("BENCHREG_TEST_DATA" not in os.environ, reason="BENCHREG_TEST_DATA is not set")
def test_a_real_enriched_sample_gives_its_weighted_sensitivity():
    file = Path(os.environ["BENCHREG_TEST_DATA"], "abstraction", "staging", "sample.csv")
    how = {"options": {"prediction_columns": "label:predicted"}, "weights": "weight", "strata": "stratum"}
    figures = benchreg.run("labels", data=file, predictions=file, **how).metrics["by_label"]["1"]
    assert (round(figures["recall"], 4), figures["gold_count"]) == (0.6006, 45)
