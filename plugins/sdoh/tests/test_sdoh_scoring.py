import json
import random

import pytest
from hypothesis import given, strategies as st
from scipy.optimize import linear_sum_assignment

import benchreg
import benchreg_sdoh
from benchreg_sdoh import SDOHBenchmarkCase, SDOHFinding, SDOHGoldFinding, run_sdoh_extraction_benchmark
from benchreg_sdoh._vocabulary import STATUSES
from benchreg_text import in_context, match_overlapping

LABELS = [("drug", "past"), ("drug", "none"), ("drug", "current"), ("employment", "retired"), ("tobacco", "past")]
spans = st.builds(lambda start, width: (start, start + width), st.integers(0, 20), st.integers(1, 9))
rows = st.lists(st.builds(lambda label, span: (*label, *span), st.sampled_from(LABELS), spans), max_size=12)
windows = st.lists(st.tuples(rows, rows), min_size=1, max_size=4)


def evaluate(pairs, order=list, **arguments):
    texts = [f"{number} é🙂".ljust(90, ".") for number in range(len(pairs))]
    cases, found = [], {}
    for text, (gold, predicted) in zip(texts, pairs, strict=True):
        cases.append(SDOHBenchmarkCase(text, [SDOHGoldFinding(*row) for row in order(gold)]))
        found[text] = [SDOHFinding(row[0], row[1], row[2:]) for row in order(predicted)]
    return benchreg.evaluate("sdoh-extraction", data=order(cases), extractor=found.get, **arguments)


def overlap(one, other):
    return max(one[-2], other[-2]) < min(one[-1], other[-1])


def most_pairs(gold, predicted, fits):
    if not gold or not predicted:
        return 0
    table = [[int(fits(one, other)) for other in predicted] for one in gold]
    return sum(table[row][column] for row, column in zip(*linear_sum_assignment(table, maximize=True), strict=True))


def plain_counts(pairs, keep, same=1):
    """A slice's counts by the assignment solver. `same` is how many of category and status a match must share."""
    pairs = [[[row for row in side if keep(row)] for side in pair] for pair in pairs]
    rules = {
        "overlap_matches": lambda a, b: a[:same] == b[:same] and overlap(a, b),
        "status_matches": lambda a, b: a[:2] == b[:2] and overlap(a, b),
        "exact_matches": lambda a, b: a[:same] == b[:same] and a[2:] == b[2:],
    }
    counts = {key: sum(most_pairs(*pair, rule) for pair in pairs) for key, rule in rules.items()}
    return counts | {"gold_count": sum(len(g) for g, _ in pairs), "prediction_count": sum(len(p) for _, p in pairs)}


@given(st.lists(spans, max_size=25), st.lists(spans, max_size=25))
def test_the_matching_is_one_to_one_and_as_large_as_any(gold, predicted):
    pairs = match_overlapping(gold, predicted)
    assert all(overlap(gold[index], predicted[partner]) for index, partner in pairs)
    assert len(dict(pairs)) == len(set(dict(pairs).values())) == len(pairs) == most_pairs(gold, predicted, overlap)


@given(windows)
def test_every_slice_equals_the_assignment_solver(pairs):
    metrics = evaluate(pairs).report.metrics
    assert plain_counts(pairs, bool).items() <= metrics["overall"].items()
    for label in LABELS:
        expected = plain_counts(pairs, lambda row, label=label: row[0] == label[0])
        assert expected.items() <= metrics["by_determinant"][label[0]].items()
        expected = plain_counts(pairs, lambda row, label=label: row[:2] == label, same=2)
        assert expected.items() <= metrics["by_status"][label[0]][label[1]].items()


@given(windows, st.randoms(use_true_random=False))
def test_the_order_of_cases_and_findings_changes_no_byte(pairs, chance):
    shuffled = evaluate(pairs, order=lambda items: chance.sample(items, len(items)))
    assert shuffled.report.to_json() == evaluate(pairs).report.to_json()


@given(windows)
def test_headline_terms_add_up_to_the_reported_figures(pairs):
    run = evaluate(pairs)
    for metric in run.task.metrics:
        top, bottom = map(sum, zip(*(metric.terms(case.tally.counts) for case in run.cases), strict=True))
        assert run.report.figures()[metric.path] == (top / bottom if bottom else None)


@given(windows)
def test_details_list_exactly_the_false_negatives_and_false_positives(pairs):
    run = evaluate(pairs, details=True)
    kinds = [row[1] for row in run.details.tables[0].rows]
    overall = run.report.metrics["overall"]
    assert (kinds.count("miss"), kinds.count("extra")) == (overall["false_negatives"], overall["false_positives"])
    assert kinds.count("wrong status") >= overall["overlap_matches"] - overall["status_matches"]


def test_rates_follow_from_the_counts_and_touching_spans_do_not_match():
    gold = [("drug", "past", 0, 4), ("drug", "none", 10, 14), ("drug", "none", 20, 24), ("drug", "none", 30, 34)]
    found = [("drug", "past", 0, 4), ("drug", "past", 0, 4), ("drug", "none", 11, 15), ("drug", "past", 21, 22)]
    metrics = evaluate([(gold, [*found, ("drug", "none", 34, 38)])]).report.metrics
    assert metrics["overall"] == {
        "gold_count": 4,
        "prediction_count": 5,
        "overlap_matches": 3,
        "status_matches": 2,
        "exact_matches": 1,
        "false_negatives": 1,
        "false_positives": 2,
        "precision": 3 / 5,
        "recall": 3 / 4,
        "status_accuracy": 2 / 4,
        "exact_offset_match": 1 / 4,
        "f1": 6 / 9,
        "status_f1": 4 / 9,
        "exact_f1": 2 / 9,
    }
    assert {name: set(own) for name, own in metrics["by_status"].items()} == {k: set(v) for k, v in STATUSES.items()}
    assert metrics["by_determinant"]["food_insecurity"]["recall"] is None


def test_digests_are_those_of_the_documented_json():
    import hashlib

    text = "Café 🙂 smokes"
    case = SDOHBenchmarkCase(text, [SDOHGoldFinding("tobacco", "past", 7, 13), SDOHGoldFinding("drug", "none", 0, 4)])
    report = run_sdoh_extraction_benchmark(
        [case, case], extractor=lambda _: [{"category": "drug", "status": "past", "quote": "absent"}]
    )
    gold = [["drug", "none", 0, 4], ["tobacco", "past", 7, 13]]
    window = benchreg.digest({"text_digest": hashlib.sha256(text.encode()).hexdigest(), "gold": gold})
    prediction = benchreg.digest({"fixture_digest": window, "prediction": [["drug", "past", -1, -1]]})
    assert report.metadata["fixture_digest"] == benchreg.digest([window, window])
    assert report.metadata["prediction_digest"] == benchreg.digest([prediction, prediction])


def test_the_committed_report_is_what_the_bundled_suite_gives(cli):
    report = run_sdoh_extraction_benchmark()
    assert benchreg_sdoh.SDOH_REPORT_PATH.read_bytes() == (report.to_json() + "\n").encode()
    assert cli("run", "sdoh-extraction", "--json").stdout == report.to_json() + "\n"
    assert (report.fixture_count, report.metrics["overall"]["gold_count"]) == (33, 26)
    assert benchreg_sdoh.sdoh_report_digest(report) == report.metadata["report_digest"]


def test_only_the_bundled_callable_keeps_its_name():
    assert run_sdoh_extraction_benchmark(extractor=benchreg_sdoh.extract_sdoh).model_name == "extract_sdoh"
    assert run_sdoh_extraction_benchmark(extractor=lambda text: []).model_name == "injected-sdoh-extractor"


def test_categories_narrow_gold_and_predictions_and_the_report_counts_what_was_skipped():
    both = [("drug", "past", 0, 4), ("tobacco", "past", 5, 9)]
    narrowed = evaluate([(both, both)], options={"categories": "drug"}).report
    plain = evaluate([(both[:1], both[:1])]).report
    assert narrowed.metrics == plain.metrics
    assert narrowed.metadata["prediction_digest"] == plain.metadata["prediction_digest"]
    assert narrowed.metadata["counts"] == {"skipped_events": 1}


def test_spans_stretched_to_the_whole_note_raise_the_alarm(caplog):
    run_sdoh_extraction_benchmark()
    assert not caplog.text
    run_sdoh_extraction_benchmark(
        extractor=lambda text: [
            SDOHFinding(f.category, f.status, (0, len(text))) for f in benchreg_sdoh.extract_sdoh(text)
        ]
    )
    assert "far wider than gold" in caplog.text


def test_the_tables_fit_in_eighty_columns(cli):
    *lines, _signature = cli("run", "sdoh-extraction").stdout.splitlines()
    assert any("Exact F1" in line for line in lines) and max(map(len, lines)) <= 80


def test_details_show_errors_in_context_with_missed_triggers_and_confusion():
    text = "Quit cigars. Denies gin. Mother vapes."
    gold = [SDOHGoldFinding("tobacco", "past", 5, 11), SDOHGoldFinding("alcohol", "none", 20, 23)]
    found = [SDOHFinding("tobacco", "current", (5, 11)), SDOHFinding("tobacco", "current", (32, 37))]
    case = SDOHBenchmarkCase(text, gold, id="n1")
    details = benchreg.evaluate("sdoh-extraction", data=[case], extractor=lambda _: found, details=True).details
    errors, missed, confusion = ([list(row) for row in table.rows] for table in details.tables)
    assert errors[0] == ["n1", "wrong status", "tobacco", "past", "current", text.replace("cigars", "«cigars»")]
    assert [row[1] for row in errors[1:]] == ["miss", "extra"]
    assert missed == [["alcohol", "gin", 1]]
    assert confusion == [["tobacco", "past", "current", 1], ["alcohol", "none", "(none found)", 1]]
    assert [text[mark.start : mark.end] for mark in details.passages[0].marks] == ["cigars", "gin", "vapes"]


def test_context_is_cut_between_words():
    text = "afternoons " * 9 + "gin" + " afternoons" * 9
    assert in_context(text, 99, 102) == "…afternoons afternoons afternoons «gin» afternoons afternoons afternoons…"


def test_the_chart_has_a_point_for_each_scored_determinant():
    from matplotlib.figure import Figure

    run = evaluate([([("drug", "past", 0, 4), ("tobacco", "past", 0, 4)], [("drug", "past", 0, 5)])])
    figure = Figure(layout="constrained")
    run.task.pictures([run])[0].draw(figure)
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["tobacco", "drug"]
    assert [list(axes.lines[0].get_xdata()) for axes in figure.axes] == [[0, 1], [0, 1], [0, 0]]


class TestAgainstOpenmed:
    @pytest.fixture
    def peer(self):
        return pytest.importorskip("openmed.eval.suites.sdoh_extraction")

    def assert_same(self, ours, theirs):
        figures = benchreg.BenchmarkReport(**theirs.to_dict()).figures()
        assert len(figures) > 400 and figures.items() <= ours.figures().items()
        for key in ("fixture_digest", "prediction_digest"):
            assert ours.metadata[key] == theirs.metadata[key]

    def test_crowded_random_windows_give_its_metrics_and_digests(self, peer):
        from openmed.clinical.sdoh import SDOHFinding as Finding

        chance = random.Random(7)
        labels = LABELS * 10 + [(category, status) for category in STATUSES for status in STATUSES[category]]

        def crowd():
            starts = [chance.randrange(40) for _ in range(chance.choice([0, 1, 2, 9, 60]))]
            return [(*chance.choice(labels), start, start + chance.randint(1, 9)) for start in starts]

        texts = [f"{number % 70} é🙂".ljust(50, ".") for number in range(80)]
        cases = [peer.SDOHBenchmarkCase(text, tuple(peer.SDOHGoldFinding(*row) for row in crowd())) for text in texts]
        found = {text: [Finding(row[0], "x", row[1], None, None, row[2:], 1.0) for row in crowd()] for text in texts}
        ours = run_sdoh_extraction_benchmark(cases, extractor=found.get)
        self.assert_same(ours, peer.run_sdoh_extraction_benchmark(cases, extractor=found.get))

    def test_its_own_fixture_and_rules_give_its_report(self, peer):
        ours = benchreg.run("sdoh-extraction", data=peer.SDOH_GOLD_PATH, extractor="openmed")
        theirs = peer.run_sdoh_extraction_benchmark()
        self.assert_same(ours, theirs)
        assert benchreg_sdoh.sdoh_report_digest(theirs) == peer.sdoh_report_digest(theirs)

    def test_verify_accepts_its_report_and_not_an_edited_one(self, peer, cli, tmp_path):
        assert cli("verify", peer.SDOH_REPORT_PATH).exit_code == 0
        edited = json.loads(peer.SDOH_REPORT_PATH.read_text())
        edited["metrics"]["overall"]["recall"] = 1.0
        (tmp_path / "edited.json").write_text(json.dumps(edited))
        assert cli("verify", "edited.json").exit_code == 1

    def test_its_rules_get_the_known_counts_on_the_real_notes(self, peer, real_notes):
        report = benchreg.run("sdoh-extraction", extractor="openmed", **real_notes)
        keys = ("gold_count", "prediction_count", "overlap_matches", "status_matches")
        assert [report.metrics["overall"][key] for key in keys] == [467, 338, 294, 229]
        assert (report.model_name, report.metadata["extractor_version"]) == ("openmed", "3.1.0")


def test_without_the_extra_the_openmed_extractor_gives_the_install_command(cli, monkeypatch):
    import sys

    monkeypatch.setitem(sys.modules, "openmed", None)
    result = cli("run", "sdoh-extraction", "--extractor", "openmed")
    assert result.exit_code == 4 and 'pip install "openmed<' in result.output
