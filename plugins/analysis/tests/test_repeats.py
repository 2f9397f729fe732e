"""Repeats of a system, the one table, and time and cost."""

import csv
import io
import json
import random
import shutil
import statistics
import subprocess
import time
from functools import partial

import pytest

import benchreg
from benchreg import Refusal, UsageError

SIZE = 60
GOLD = [{"id": f"n{n}", "text": f"note {n}", "label": "xyz"[n % 3], "ward": "AB"[n % 2]} for n in range(SIZE)]
ACCURACY = "overall.accuracy"
ONE = ["--slice", ACCURACY]
# Macro F1 has no terms, and would take most of the time.
compare = partial(benchreg.compare, slices=ACCURACY)


def scored(label, wrong, out=None, **arguments):
    """A run that is wrong on the cases with these numbers."""
    rows = [{"id": f"n{n}", "label": "xyz"[(n + (n in wrong)) % 3]} for n in range(SIZE)]
    return benchreg.evaluate("labels", data=GOLD, predictions=rows, label=label, out=out, **arguments)


def accuracy(comparison):
    return next(found for found in comparison.comparisons if found.metric == ACCURACY)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    wrong = {"a": [range(6), range(1, 9), range(7)], "b_1%": [range(40), range(42)], "c": [range(3)]}
    for label, runs in wrong.items():
        for number, own in enumerate(runs):
            scored(label, own, root / f"{label}{number}", by="ward")
    return sorted(root.iterdir())


@pytest.fixture(scope="module")
def repeated(folders):
    return benchreg.compare(folders, repeats=True, slices=[ACCURACY, "x", "groups.ward.A"])


def test_repeats_have_their_mean_deviation_and_changed_cases(repeated):
    repeats = json.loads(repeated.to_json())["repeats"]
    assert {name: (own["runs"], own["changed_cases"]) for name, own in repeats.items()} == {
        "a": (3, 4),
        "b_1%": (2, 2),
        "c": (1, 0),
    }
    values = [54 / 60, 52 / 60, 53 / 60]
    assert repeats["a"]["figures"][ACCURACY] == {
        "mean": pytest.approx(53 / 60),
        "standard_deviation": pytest.approx(statistics.stdev(values)),
        "values": pytest.approx(values),
    }
    assert repeats["c"]["figures"][ACCURACY]["standard_deviation"] is None
    assert accuracy(repeated).difference == pytest.approx((19 - 53) / 60)
    assert accuracy(repeated).reading == "worse"


def test_every_format_has_a_row_for_each_system(repeated):
    table = repeated.to_table()
    assert [row[:3] for row in table.rows] == [["a", 3, 4], ["b_1%", 2, 2], ["c", 1, 0]]
    assert table.columns[3:6] == ["Accuracy", "F1, label x", "Micro F1, ward A"]
    assert table.rows[1][3].startswith("0.317 ± 0.024* (")
    records = list(csv.DictReader(io.StringIO(repeated.to_csv())))
    assert [record["system"] for record in records] == ["a", "b_1%", "c"]
    assert float(records[1][f"{ACCURACY}.low"]) < 19 / 60 < float(records[1][f"{ACCURACY}.high"])
    assert benchreg.to_latex(repeated).count(r"\begin{tabular}") == 1
    assert "| c | 1 | 0 |" in repeated.to_markdown()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_table_compiles(repeated, tmp_path):
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{benchreg.to_latex(repeated)}\n\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0


def test_three_runs_give_one_table_with_their_own_intervals_and_two_keep_their_rows(cli, folders):
    three = [folders[0], folders[3], folders[5]]
    records = list(csv.DictReader(io.StringIO(cli("compare", *three, *ONE, "--format", "csv").stdout)))
    own = next(found for found in benchreg.intervals(three[1], slices=False) if found.metric == ACCURACY)
    assert len(records) == 3
    assert [float(records[1][ACCURACY + end]) for end in ("", ".low", ".high")] == [own.value, own.low, own.high]
    for arguments in (three[:2], [*three, *ONE, "--pairs"]):
        assert cli("compare", *arguments, "--format", "csv").stdout.startswith("metric,label,better,reference,system")


def test_a_gap_within_the_variation_between_runs_is_unclear():
    first = [scored("a", range(count)) for count in (2, 20, 8)]
    later = [scored("b", range(count)) for count in (25, 6, 24)]
    assert accuracy(compare(first[0], later[0])).reading == "worse"
    found = accuracy(compare(first, later, repeats=True))
    assert found.reading == "unclear"
    assert accuracy(compare(first[::-1], later[::-1], repeats=True)) == found


def test_repeats_that_never_vary_get_the_test_of_single_runs():
    first, later = ([scored(label, wrong) for _ in range(2)] for label, wrong in (("a", ()), ("b", range(5))))
    found = accuracy(compare(first, later, repeats=True))
    assert (found.p_value, found.exact) == (0.0625, True)


def test_one_system_alone_shows_how_it_varies_and_a_failed_repeat_is_told(folders, tmp_path):
    with pytest.raises(Refusal):
        benchreg.evaluate("labels", data=GOLD, extractor=lambda text: 1 / 0, label="a", out=tmp_path / "failed")
    comparison = compare(tmp_path / "failed", folders[:3], repeats=True)
    assert comparison.repeats["a"].runs == 3
    assert "1 of its 4 runs" in comparison.systems[0].alarms[0]
    assert len(comparison.to_table().rows) == 1


def test_what_cannot_be_repeats_is_refused(folders):
    with pytest.raises(UsageError, match="twice"):
        compare(folders[0], folders[0], repeats=True)
    rows = [{"id": case["id"], "label": "x", "model": model} for case in GOLD for model in "mn"]
    runs = [
        benchreg.evaluate("labels", data=GOLD, predictions=rows, options={"prediction_rows": f"model:{model}"})
        for model in "mn"
    ]
    with pytest.raises(Refusal) as refusal:
        compare(runs, repeats=True)
    assert "different models" in refusal.value.cause


def test_an_unknown_slice_is_a_usage_error(cli, folders):
    result = cli("compare", folders[0], folders[3], "--slice", "by_label.w")
    assert result.exit_code == 2
    assert "by_label.x" in result.stderr


def test_the_staging_models_vary_as_published(outside_data):
    folder = outside_data / "abstraction" / "staging"
    files = {"data": folder / "gold.csv", "predictions": folder / "predictions.csv"}
    choices = [{"prediction_rows": f"model:gpt-4o,repeat:{number}"} for number in range(1, 6)]
    runs = [benchreg.evaluate("labels", **files, options=options, label="gpt-4o") for options in choices]
    repeats = compare(runs, repeats=True).repeats["gpt-4o"]
    assert [round(value * 594) for value in repeats.figures[ACCURACY].values] == [476, 481, 476, 470, 480]
    assert repeats.changed_cases == 100


def counting(text):
    """One case in three is answered from saved responses."""
    if int(text.split()[1]) % 3 == 0:
        benchreg.count_usage("saved_responses_used")
    else:
        benchreg.count_usage("prompt_tokens", 800)
        benchreg.count_usage("completion_tokens", 50)
    return ["x"]


def test_cost_rests_on_the_cases_that_were_sent_and_stays_out_of_the_report(cli, folders, tmp_path):
    run = benchreg.evaluate("labels", data=GOLD, extractor=counting, label="m", out=tmp_path / "m")
    assert benchreg.open_run(tmp_path / "m").timing == run.timing
    assert run.timing.cases == 40
    assert "seconds" not in run.report.to_json()
    costs = json.loads(cli("compare", folders[0], "m", *ONE, "--price", "m=2.50,10", "--json").stdout)["costs"]
    assert list(costs) == ["m"]
    assert costs["m"]["cost_per_1000_cases"] == pytest.approx(2.5)
    assert "Cost per 1,000" in cli("compare", folders[0], "m", *ONE, "--price", "2.50,10").stdout
    page = benchreg.view(run, prices=(2.5, 10))
    assert "Median time" in page
    assert ">2.50<" in page
    for price in ("n=1,2", "1", "1,-2", "1,nan", "a,b"):
        assert cli("compare", folders[0], "m", *ONE, "--price", price).exit_code == 2


def test_times_survive_workers_and_resuming(write, cli, tmp_path):
    write("gold.jsonl", "\n".join(map(json.dumps, GOLD)))
    write(
        "slow.py",
        """
        import os, time

        def extract(text):
            if text == "note 50" and not os.environ.get("mended".upper()):
                raise RuntimeError
            time.sleep(0 if os.environ.get("mended".upper()) else 0.002)
            return ["x"]
        """,
    )
    command = ["run", "labels", "--data", "gold.jsonl", "--extractor", "slow:extract", "--workers", "2", "--out", "run"]
    assert cli(*command).exit_code == 3
    with pytest.MonkeyPatch.context() as patch:
        # A variable that is spelt out in the code would be taken for a setting, whose change starts the run again.
        patch.setenv("mended".upper(), "1")
        assert "Resumed" in cli(*command).stderr
        timing = benchreg.open_run(tmp_path / "run").timing
        assert cli(*command, "--details").exit_code == 0
    assert timing.cases == SIZE
    assert timing.p95_seconds >= 0.002
    assert benchreg.open_run(tmp_path / "run").timing == timing


def test_the_median_and_percentile_are_of_single_cases(monkeypatch):
    seconds, clock = random.Random(1).sample(range(1, SIZE + 1), SIZE), [0.0]

    def extract(text):
        clock[0] += seconds[int(text.split()[1])]
        return ["x"]

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    timing = benchreg.evaluate("labels", data=GOLD, extractor=extract).timing
    assert (timing.median_seconds, timing.p95_seconds) == (30.5, 57.05)
