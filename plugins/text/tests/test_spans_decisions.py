"""The suite spans takes one candidate for each role or refuses, and corrects or refuses what it can tell is wrong."""

import json
import os
import random
import sys

import pytest
from span_writers import table

import benchreg
from benchreg_text import SpanReader

DRUGS = ["zorvatin", "pelmarol", "quentex", "dravolin"]
GOLD = [
    {
        "id": f"n{number}",
        "text": f"Takes {drug} at night.",
        "spans": [{"label": "drug", "start": 6, "end": 6 + len(drug)}],
    }
    for number, drug in enumerate(DRUGS)
]
ROWS = [{"id": record["id"], "text": record["text"], **record["spans"][0]} for record in GOLD]


@pytest.fixture
def csv(corpus):
    return lambda rows: corpus({"rows.csv": table(rows)}) / "rows.csv"


def overall(data, predictions, **options):
    return benchreg.run("spans", data=data, predictions=predictions, options=options).metrics["overall"]


def f1(data, predictions, **options):
    return overall(data, predictions, **options)["exact_f1"]


def refusal(data, predictions, **options):
    with pytest.raises(benchreg.Refusal, match="_invalid") as caught:
        overall(data, predictions, **options)
    return f"{caught.value.cause} | {caught.value.mend}"


def renamed(rows, **names):
    return [{names.get(key, key): value for key, value in row.items() if names.get(key, key)} for row in rows]


def shifted(start, end):
    return [row | {"start": row["start"] + start, "end": row["end"] + end} for row in ROWS]


def test_two_columns_that_could_be_the_label_are_refused_until_an_option_or_the_other_side_settles_it(csv):
    both = csv([row | {"category": "Nursing"} for row in renamed(ROWS, label="type")])
    assert "--set columns=label:category or --set columns=label:type" in refusal(both, GOLD)
    assert "--set prediction_columns=label:type" in refusal(GOLD, both)
    assert f1(both, GOLD, columns="label:type") == 1
    assert f1(both, renamed(ROWS, label="type")) == f1(renamed(ROWS, label="type"), both) == 1


def test_two_candidates_that_agree_need_no_choice(csv):
    assert f1(csv([row | {"type": "drug", "note_id": row["id"], "tag": ""} for row in ROWS]), GOLD) == 1


def test_a_column_of_the_spans_own_words_is_never_the_label(csv):
    rows = [row | {"entity": drug} for row, drug in zip(renamed(ROWS, label="tag"), DRUGS, strict=True)]
    report = benchreg.run("spans", data=csv(rows), predictions=csv(renamed(rows, text=None)))
    assert list(report.metrics["by_label"]) == ["drug"]
    assert "label:HEADING" in refusal(csv(renamed(rows, tag="kind")), GOLD)


def test_the_id_is_the_column_that_the_other_side_has_or_fits():
    numbered = [record | {"id": 3 - at, "note_id": at} for at, record in enumerate(GOLD)]
    found = [{"note_id": at, "spans": record["spans"]} for at, record in enumerate(GOLD)]
    assert f1(numbered, found) == 1
    assert "columns=id:note_id" in refusal(numbered, renamed(found, note_id="id"))
    assert f1(numbered, renamed(found, note_id="id"), columns="id:note_id") == 1
    named = [record | {"id": at, "note_id": record["id"]} for at, record in enumerate(GOLD)]
    assert f1(named, renamed(GOLD, text=None)) == f1(renamed(GOLD, text=None), named) == 1
    assert benchreg.run("spans", data=numbered, extractor=lambda _: []).fixture_count == len(GOLD)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"columns": "label:knid"}, "columns names knid"),
        ({"prediction_columns": "label:knid"}, "prediction_columns names knid"),
        ({"columns": "lable:label"}, "which nothing reads"),
        ({"attributes": "state"}, "attributes names state"),
        ({"threshold": 0.5}, "no prediction has a confidence"),
        ({"labels": "drug."}, "the gold has drug"),
    ],
)
def test_an_option_that_matches_nothing_is_refused(options, words, csv):
    assert words in refusal(csv(ROWS), csv(ROWS), **options)


def test_an_option_for_the_spans_of_a_system_that_found_none_is_no_slip():
    nothing = [{"id": record["id"], "spans": []} for record in GOLD]
    assert f1(GOLD, nothing, prediction_columns="label:kind", threshold=0.5) == 0


def test_columns_may_name_an_attribute_or_a_group(csv):
    path = csv([row | {"State": "now", "Unit": "a"} for row in ROWS])
    options = {"columns": "status:State,ward:Unit", "attributes": "status"}
    run = benchreg.evaluate("spans", data=path, predictions=path, options=options, cluster="ward")
    assert list(run.report.metrics["by_attribute"]["status"]) == ["now"]
    assert run.cluster == "ward"


@pytest.mark.parametrize("shift", [(1, 1), (1, 0), (0, -1), (-1, -1)])
def test_offsets_that_are_whole_words_only_if_counted_otherwise_are_corrected_on_either_side(shift, csv, caplog):
    assert f1(GOLD, csv(shifted(*shift))) == f1(csv(shifted(*shift)), GOLD) == 1
    assert "were corrected" in caplog.text
    assert f1(GOLD, csv(shifted(*shift)), offsets="as-written") == 0


def test_shifted_offsets_with_no_text_to_tell_by_are_refused(csv):
    gold, found = (csv(renamed(rows, text=None)) for rows in (ROWS, shifted(1, 1)))
    assert "count from 1" in refusal(gold, found)
    assert f1(gold, found, offsets="as-written") == 0


def test_a_systems_own_errors_of_boundary_are_not_corrected():
    assert f1(GOLD, shifted(0, 3)) == 0
    assert f1(GOLD, [*shifted(1, 1)[:2], *ROWS[2:]]) == 0.5
    units = [{"text": f"Took 5{unit} now", "spans": [[6, 8, "unit"]]} for unit in ("mg", "ml", "iu")]
    assert benchreg.run("spans", data=units, extractor=lambda _: [(6, 8, "unit")]).metrics["overall"]["exact_f1"] == 1


def test_a_blank_at_the_edge_of_a_span_is_left_out_but_not_by_the_sdoh_suite():
    assert f1(shifted(-1, 1), GOLD) == f1(GOLD, shifted(-1, 0)) == 1
    finding = {"category": "drug", "status": "past", "start": 6, "end": 14}
    for suite, expected in (("spans", 1), ("sdoh-extraction", 0)):
        gold = [{"text": GOLD[0]["text"], "gold": [finding]}]
        report = benchreg.run(suite, data=gold, extractor=lambda _: [finding | {"end": 15}])
        assert report.metrics["overall"]["exact_f1"] == expected


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [("drug", "DRUG", 1), ("Drug name", "drug_name", 1), ("HER2+", "HER2-", 0), ("1-5 mg", "15 mg", 0)],
)
def test_a_predicted_label_is_spelt_as_the_golds_unless_a_sign_or_a_number_differs(gold, predicted, expected):
    assert f1([row | {"label": gold} for row in ROWS], [row | {"label": predicted} for row in ROWS]) == expected


def test_gold_with_one_label_in_two_spellings_has_the_commoner_unless_a_map_keeps_them_apart():
    mixed = [ROWS[0] | {"label": "Drug"}, *ROWS[1:]]
    assert list(benchreg.run("spans", data=mixed, predictions=ROWS).metrics["by_label"]) == ["drug"]
    assert (f1(mixed, ROWS), f1(mixed, ROWS, map="Drug:Drug")) == (1, 0.75)
    assert overall(mixed, ROWS, labels="DRUG")["exact_matches"] == len(ROWS)


def test_a_patients_id_beside_a_plain_id_does_not_name_the_text(csv):
    rows = [row | {"case_id": "p1"} for row in ROWS]
    assert f1(csv(rows), GOLD) == f1(GOLD, csv(renamed(rows, text=None))) == 1
    assert benchreg.run("spans", data=csv(rows), extractor=lambda _: []).fixture_count == len(ROWS)


def test_a_list_in_a_cell_may_be_written_as_pandas_writes_it(csv):
    assert f1(csv(GOLD), GOLD) == 1


def test_only_a_row_that_a_table_repeats_exactly_counts_once(csv):
    numbered = [row | {"comment": number} for number, row in enumerate([*ROWS, ROWS[0]])]
    listed = [record | {"spans": record["spans"] * 2} for record in GOLD]
    counts = [overall(GOLD, found)["prediction_count"] for found in (csv([*ROWS, ROWS[0]]), csv(numbered), listed)]
    assert counts == [4, 5, 8]


def test_a_gold_span_that_was_turned_down_is_no_gold(csv):
    rows = [*(row | {"accepted": "yes"} for row in ROWS), ROWS[0] | {"start": 0, "end": 5, "accepted": "no"}]
    listed = [record | {"spans": [*record["spans"], {"label": "x", "quote": "at", "deleted": True}]} for record in GOLD]
    assert f1(csv(rows), GOLD) == f1(listed, GOLD) == 1
    assert overall(GOLD, csv(rows))["prediction_count"] == 5


@pytest.mark.parametrize(
    ("quote", "found", "count"),
    [("quentex", 29, "moved_spans"), ("QUENTEX", 29, "moved_spans"), ("tar", 26, "stale_quotes")],
)
def test_a_stale_span_moves_to_its_words_if_they_are_nearby_and_is_counted(quote, found, count, corpus):
    text = "Takes zorvatin, pelmarol and quentex daily."
    spans = [(6, 14, "zorvatin"), (16, 24, "pelmarol"), (26, 33, quote)]
    brat = "".join(f"T{start}\tdrug {start} {end}\t{words}\n" for start, end, words in spans)
    pubtator = "".join(f"a\t{start}\t{end}\t{words}\tdrug\tD1\n" for start, end, words in spans)
    right = [(6, 14, "drug"), (16, 24, "drug"), (found, found + 7, "drug")]
    for files in ({"a.txt": text, "a.ann": brat}, {"a.pubtator": f"a|t|{text}\n{pubtator}"}):
        report = benchreg.run("spans", data=corpus(files), extractor=lambda _: right)
        assert (report.metrics["overall"]["exact_f1"], report.metadata["counts"]) == (1, {count: 1})


@pytest.mark.parametrize(
    "place", [{"offset": 16, "length": 5}, {"from": 16, "to": 21}, {"char_start": 16, "char_end": 21}]
)
def test_offsets_under_other_names_are_not_passed_over_for_the_quote(place):
    gold = [{"id": 1, "text": "No cough, but a cough.", "spans": [[16, 21, "sign"]]}]
    assert f1(gold, [{"id": 1, "entities": [{"text": "cough", "category": "sign", **place}]}]) == 1


TOKENS = {"id": 1, "tokens": ["Cough", ",", "then", "dry", "eyes"]}


@pytest.mark.parametrize(
    ("record", "spans"),
    [
        ({"text": "Cough, then dry eyes", "labels": ["B-x", "O", "O", "B-x", "I-x"]}, [[0, 5, "x"], [12, 20, "x"]]),
        ({"entities": [[3, 5, "x"]]}, [[13, 21, "x"]]),
        ({"entities": [[0, 0, "x"], [3, 4, "x"]]}, [[0, 5, "x"], [13, 21, "x"]]),
        ({"text": "Cough, then dry eyes", "spans": [[0, 5, "x"]]}, [[0, 5, "x"]]),
    ],
)
def test_tags_and_offsets_that_count_tokens_become_characters_of_the_text(record, spans):
    assert f1([TOKENS | record], [{"id": 1, "spans": spans}]) == 1


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"ner_tags": [1, 0, 0, 1, 2]}, "class numbers"),
        ({"entities": [[2, 3, "x"]]}, "whether they include the last"),
        ({"text": "Other words", "tags": ["O"] * 5}, "not the words of its text"),
    ],
)
def test_tokens_that_leave_their_spans_open_are_refused(record, words):
    assert words in refusal([TOKENS | record], [{"id": 1, "spans": []}])


def test_a_copy_of_the_gold_beside_a_systems_own_spans_is_not_scored(csv):
    assert f1(GOLD, csv([row | {"predicted_label": "dose"} for row in ROWS])) == 0
    both = csv([row | {"gold_label": "dose"} for row in ROWS])
    assert f1(both, both) == 0
    assert "prediction_columns=label:HEADING" in refusal(GOLD, csv([row | {"prediction": "dose"} for row in ROWS]))
    beside = [record | {"model": [[0, 5, "drug"]]} for record in GOLD]
    assert "prediction_columns=spans:KEY" in refusal(GOLD, beside)
    assert f1(GOLD, beside, prediction_columns="spans:model") == 0


def test_spans_of_two_annotators_in_one_list_need_a_choice():
    gold = [GOLD[0] | {"spans": [GOLD[0]["spans"][0] | {"annotator": name} for name in ("al", "bo")]}]
    assert "annotator=ID" in refusal(gold, GOLD[:1])
    assert f1(gold, GOLD[:1], annotator="bo") == 1


@pytest.mark.parametrize("suite", ["spans", "labels", "sdoh-extraction", "n2c2-sdoh"])
def test_saved_predictions_are_never_gold(suite, corpus):
    event = "T1\tDrug 0 5\tTakes\nT2\tStatusTime 6 9\tnow\nA1\tStatusTimeVal T2 current\nE1\tDrug:T1 Status:T2\n"
    labelled = {"a.jsonl": [{"id": "a", "text": "Takes now", "label": "x"}]}
    folder = corpus(labelled if suite == "labels" else {"a.txt": "Takes now", "a.ann": event})
    saved = corpus({}) / "found.jsonl"
    benchreg.evaluate(suite, data=folder, extractor=lambda _: [], save_predictions=saved)
    assert "saved predictions" in benchreg.validate(suite, data=saved).faults[0].cause
    os.replace(saved, folder / saved.name)
    assert benchreg.run(suite, data=folder, extractor=lambda _: []).fixture_count == 1


def test_a_run_says_what_it_read_and_what_it_left_out(cli, corpus, csv):
    brat = "T1\tdrug 6 14\tzorvatin\nT2\ttime 18 23\tnight\nR1\twhen Arg1:T1 Arg2:T2\n"
    gold = corpus({"n0.txt": GOLD[0]["text"], "n0.ann": brat, "list.csv": "id\nn0\n"})
    found = csv([{"note_id": "n0", "type": "drug", "start": 6, "end": 14, "ward": "3a"}])
    said = " ".join(cli("run", "spans", "--data", gold, "--predictions", found).stderr.split())
    assert all(
        words in said for words in ("1 relation", "1 file", 'id from "note_id"', 'label from "type"', 'column "ward"')
    )


def test_another_plugin_may_add_a_tool_as_the_readme_shows(cli, tmp_path):
    readme = os.path.join(os.path.dirname(__file__), "..", "README.md")
    with open(readme, encoding="utf-8") as file:
        (tmp_path / "slate.py").write_text(file.read().split("```python\n")[1].split("```")[0])
    (tmp_path / "slate-1.dist-info").mkdir()
    (tmp_path / "slate-1.dist-info/METADATA").write_text("Name: slate\nVersion: 1\n")
    (tmp_path / "slate-1.dist-info/entry_points.txt").write_text("[benchreg]\nslate = slate\n")
    (tmp_path / "a.slate").write_text("#SLATE\nn0|Takes zorvatin at night.|drug|6|14\n")
    (tmp_path / "p.jsonl").write_text(json.dumps(GOLD[0]))
    sys.path.append(str(tmp_path))
    done = cli("run", "spans", "--data", "a.slate", "--predictions", "p.jsonl", "--json")
    assert json.loads(done.stdout)["metrics"]["overall"]["exact_f1"] == 1
    assert "gold as Slate" in done.stderr


class Lower(SpanReader):
    def names(self, mention):
        return str(mention.label).lower(), str(mention.fields.get("status") or "") if self._values else ""


@pytest.mark.parametrize("values", [(), ("status",)])
@pytest.mark.parametrize("options", [{}, {"keeps_confidence": True}, {"threshold": 0.5}])
def test_the_fast_reading_of_plain_spans_equals_the_checked_one(values, options):
    chance, text = random.Random(0), "Takes zorvatin at night."
    odd = {
        "start": [-1, 6.0, "6", True],
        "end": [3, 99, None],
        "quote": ["zorvatin", "Zorvatin", "at", 7],
        "label": ["B"],
    }
    odd |= {"score": [0.2, 0.7, 1, "x", None, float("nan")], "text": [text, "at"], "span": [(0, 5)], "unfound": [True]}
    reader = Lower(["label", "type"], values, **options)
    taken = 0
    for _ in range(600):
        spans = [
            {"label": "A", "status": "now", "start": 6, "end": 14, "score": 0.6} for _ in range(chance.randrange(3))
        ]
        for span in spans:
            key = chance.choice(list(odd))
            span.update({key: chance.choice(odd[key])} if chance.random() < 0.6 else {})
        fast = reader._plain_rows(spans, text, reader._usual_keys)
        try:
            checked = reader._checked_rows(spans, text, ())[0]
        except benchreg.ContractBreach:
            checked = None
        assert fast is None or fast == checked
        taken += bool(fast)
    assert taken > 50


def test_a_folder_with_no_file_of_predictions_is_refused_even_if_cases_may_be_missing(csv):
    assert "name a table's own file" in refusal(GOLD, csv(ROWS).parent, missing="empty")


def test_a_quote_in_other_capitals_is_found():
    assert f1(GOLD, [{"id": row["id"], "label": "drug", "quote": row["text"].split()[1].upper()} for row in ROWS]) == 1


@pytest.mark.parametrize(
    ("suite", "options", "words"),
    [
        ("sdoh-extraction", {"threshold": 0.5}, "no prediction has a confidence"),
        ("n2c2-sdoh", {"threshold": 0.5}, "no prediction has a confidence"),
        ("n2c2-sdoh", {"event_types": "drug"}, "the gold has Drug"),
    ],
)
def test_the_sdoh_suites_refuse_an_option_that_matches_nothing(suite, options, words, corpus):
    event = "T1\tDrug 0 5\tTakes\nT2\tStatusTime 6 9\tnow\nA1\tStatusTimeVal T2 current\nE1\tDrug:T1 Status:T2\n"
    folder = corpus({"a.txt": "Takes now", "a.ann": event})
    (fault,) = benchreg.validate(suite, data=folder, predictions=folder, options=options).faults
    assert words in fault.cause
