"""The official score."""

import itertools
import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import benchreg
from benchreg_sdoh import SDOHBenchmarkError
from benchreg_sdoh._n2c2.scoring import longest_common_run, tokenizer

PARITY = Path(__file__).parent / "data" / "n2c2-parity"
BOTH = {"data": PARITY / "gold", "predictions": PARITY / "predicted"}
CRITERIA = list(
    itertools.product(["exact", "overlap", "min_dist"], ["exact", "overlap", "partial"], ["exact", "overlap", "label"])
)
TEXT = "Smokes a pipe."
ANN = "T1\tTobacco 0 6\tSmokes\nT2\tStatusTime 0 6\tSmokes\nA1\tStatusTimeVal T2 current\nE1\tTobacco:T1 Status:T2\n"
EVENT = {"type": "Tobacco", "start": 0, "end": 6}


def counts(report):
    return [report.metrics["overall"][key] for key in ("NT", "NP", "TP")]


@pytest.mark.parametrize("criteria", CRITERIA, ids="-".join)
def test_the_csv_is_the_official_scorers_byte_for_byte(criteria, cli):
    if "partial" in criteria:
        pytest.importorskip("spacy")
    settings = [f"--set=score_{key}={value}" for key, value in zip(("trig", "span", "labeled"), criteria, strict=True)]
    result = cli("run", "n2c2-sdoh", *[f"--{key}={path}" for key, path in BOTH.items()], *settings, "--format=csv")
    assert result.stdout == (PARITY / "expected" / f"{'-'.join(criteria)}.csv").read_text()


def test_the_defaults_are_the_shared_tasks_and_the_terms_add_up():
    run = benchreg.evaluate("n2c2-sdoh", **BOTH)
    assert counts(run.report) == [505, 552, 278]
    for metric in run.task.metrics:
        top, bottom = map(sum, zip(*(metric.terms(case.tally.counts) for case in run.cases), strict=True))
        assert run.report.figures()[metric.path] == top / bottom


def test_the_real_notes_against_themselves(real_notes):
    assert counts(benchreg.run("n2c2-sdoh", data=real_notes["data"], predictions=real_notes["data"])) == [2806] * 3


def test_line_order_moves_the_score_and_the_digests_but_not_the_maximum(corpus, caplog):
    def note(*spans):
        lines = [f"T{n}\tDrug {a} {b}\t{TEXT[a:b]}\nE{n}\tDrug:T{n}\n" for n, (a, b) in enumerate(spans)]
        return corpus({"n.txt": TEXT, "n.ann": "".join(lines)})

    gold, found = [(0, 6), (4, 8)], [(0, 2), (4, 6)]
    good = benchreg.run("n2c2-sdoh", data=note(*gold), predictions=note(*found))
    assert not caplog.records
    bad = benchreg.run("n2c2-sdoh", data=note(*gold), predictions=note(*reversed(found)))
    keys = ("f1", "triggers_aligned", "triggers_alignable")
    assert [[report.metrics["overall"][key] for key in keys] for report in (good, bad)] == [[1, 2, 2], [0.5, 1, 2]]
    assert good.metadata["prediction_digest"] != bad.metadata["prediction_digest"] and "order" in caplog.text
    swapped = benchreg.run("n2c2-sdoh", data=note(*reversed(gold)), predictions=note(*found))
    assert swapped.metadata["fixture_digest"] != good.metadata["fixture_digest"]


def test_a_zero_denominator_is_null_in_the_report_and_zero_in_the_csv(corpus):
    run = benchreg.evaluate("n2c2-sdoh", data=corpus({"n.txt": TEXT, "n.ann": ANN}), extractor=lambda text: [])
    assert run.report.metrics["overall"]["precision"] is None
    assert run.task.csv_table(run.report).rows[0][3:] == [2, 0, 0, 0.0, 0.0, 0.0]


def test_any_schema_is_taken_with_fragments_stale_quotes_and_values_on_triggers(corpus, caplog):
    ann = "T1\tHabit 0 6;9 13\tSmokes pipe\nT2\tTool 9 13\tstale\nA1\tKind T1 daily\nE1\tHabit:T1 With:T2\n"
    found = [{"type": "Habit", "start": 0, "end": 13, "arguments": [{"type": "Tool", "start": 9, "end": 13}]}]
    data = corpus({"n.txt": TEXT, "n.ann": ann})
    report = benchreg.run("n2c2-sdoh", data=data, extractor=lambda text: found, options={"score_trig": "exact"})
    assert counts(report) == [2, 2, 2] and "stale" in caplog.text
    assert report.metrics["by_event"]["Habit"]["Trigger"]["daily"]["TP"] == 1


def test_offsets_count_as_written_and_the_extractor_gets_the_text_that_they_count(samples):
    ignoring, counting = (samples / "brat-cases" / f"crlf-offsets-{name}-cr" for name in ("ignore", "count"))
    exact = {"score_trig": "exact"}
    assert counts(benchreg.run("n2c2-sdoh", data=ignoring, predictions=counting, options=exact)) == [4, 4, 0]
    assert benchreg.run("n2c2-sdoh", data=ignoring, options=exact).metrics["overall"]["trigger_f1"] == 1


def test_event_types_filter_both_sides_and_a_misspelt_one_is_pointed_out(caplog):
    whole = benchreg.run("n2c2-sdoh", **BOTH)
    report = benchreg.run("n2c2-sdoh", **BOTH, options={"event_types": "Drug,Tobaco_use"})
    assert report.metrics["by_event"] == {"Drug": whole.metrics["by_event"]["Drug"]}
    assert report.metadata["counts"]["skipped_events"] == 104 and "names Tobaco_use" in caplog.text
    with pytest.raises(SDOHBenchmarkError, match="the gold has Tobacco"):
        benchreg.run("n2c2-sdoh", **BOTH, options={"event_types": "Drug,tobacco"})


@pytest.mark.parametrize(
    "output",
    [
        None,
        [TEXT],
        itertools.repeat(EVENT),
        [EVENT | {"type": TEXT}],
        [EVENT | {"end": 15}],
        [EVENT | {"start": False}],
        [EVENT | {"arguments": itertools.repeat(EVENT)}],
        [EVENT | {"arguments": [EVENT | {"value": TEXT}]}],
    ],
)
def test_a_broken_event_extractor_is_refused_with_no_text(output, corpus):
    with pytest.raises(SDOHBenchmarkError, match="n2c2_sdoh_extractor_contract_failed") as caught:
        benchreg.run("n2c2-sdoh", data=corpus({"n.txt": TEXT, "n.ann": ANN}), extractor=lambda text: output)
    assert "Smokes" not in repr(vars(caught.value)) and caught.value.__context__ is None


@pytest.mark.parametrize(
    "case", ["stale-text-column-on-argument", "crlf-offsets-ignore-cr", "discontinuous-status", ""]
)
@pytest.mark.parametrize("is_live", [False, True])
def test_saved_events_read_back(case, is_live, samples, tmp_path):
    data = samples / "brat-cases" / case if case else BOTH["data"]
    given_predictions = None if is_live else data if case else BOTH["predictions"]
    first = benchreg.run("n2c2-sdoh", data=data, predictions=given_predictions, save_predictions=tmp_path / "p.jsonl")
    again = benchreg.run("n2c2-sdoh", data=data, predictions=tmp_path / "p.jsonl")
    assert (again.metrics, again.metadata["prediction_digest"]) == (first.metrics, first.metadata["prediction_digest"])


def test_without_data_or_without_spacy_there_is_no_score(cli, monkeypatch):
    result = cli("run", "n2c2-sdoh", "--json")
    assert result.exit_code == 4 and json.loads(result.stdout)["availability"] == "unavailable"
    tokenizer.cache_clear()
    monkeypatch.setitem(sys.modules, "spacy", None)
    command = ("run", "n2c2-sdoh", "--data", BOTH["data"], "--predictions", BOTH["predictions"])
    assert cli(*command).exit_code == 0
    result = cli(*command, "--set", "score_span=partial")
    assert result.exit_code == 4 and 'pip install "spacy<' in result.output


def test_details_and_the_chart_agree_with_the_counts():
    from matplotlib.figure import Figure

    run = benchreg.evaluate("n2c2-sdoh", **BOTH, details=True)
    errors = [row[1] for row in run.details.tables[0].rows if row[3] == "Trigger"]
    rows = [own["Trigger"]["N/A"] for _, own in sorted(run.report.metrics["by_event"].items())]
    assert errors.count("miss") == sum(row["NT"] - row["TP"] for row in rows)
    assert errors.count("extra") == sum(row["NP"] - row["TP"] for row in rows)
    figure = Figure(layout="constrained")
    run.task.pictures([run])[0].draw(figure)
    assert list(figure.axes[1].lines[0].get_xdata()) == [row["f1"] for row in rows]


@given(*[st.lists(st.sampled_from(["a", "b", "ab"]), max_size=10)] * 2)
def test_the_longest_common_run_equals_difflibs(left, right):
    from difflib import SequenceMatcher

    assert longest_common_run(left, right) == SequenceMatcher(None, left, right, False).find_longest_match().size


def test_a_span_that_runs_over_the_end_counts_as_written_but_one_beyond_it_is_refused(corpus, tmp_path, caplog):
    gold = corpus({"n.txt": TEXT, "n.ann": "T1\tTobacco 9 14\tpipe.\nE1\tTobacco:T1\n"})
    over, beyond = (corpus({"n.ann": f"T1\tTobacco {start} 16\tpipe.\nE1\tTobacco:T1\n"}) for start in (9, 14))
    saved = tmp_path / "saved.jsonl"
    first = benchreg.run("n2c2-sdoh", data=gold, predictions=over, save_predictions=saved)
    assert counts(first) == [1, 1, 1] and "runs past the end" in caplog.text
    again = benchreg.run("n2c2-sdoh", data=gold, predictions=saved)
    assert again.metadata["prediction_digest"] == first.metadata["prediction_digest"]
    assert counts(benchreg.run("n2c2-sdoh", data=gold, predictions=over, options={"score_trig": "exact"})) == [1, 1, 0]
    for faulty in (beyond, corpus({"p.jsonl": [{"id": "n", "events": [EVENT | {"start": 14, "end": 16}]}]})):
        with pytest.raises(SDOHBenchmarkError, match="predictions_invalid"):
            benchreg.run("n2c2-sdoh", data=gold, predictions=faulty)
