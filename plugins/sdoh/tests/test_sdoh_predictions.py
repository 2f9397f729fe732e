"""Predictions made elsewhere, and saved ones."""

import hashlib
import itertools
import json
import re
from collections import Counter

import pytest
from hypothesis import given, strategies as st

import benchreg
from benchreg_sdoh import SDOH_GOLD_PATH, SDOHBenchmarkCase, SDOHBenchmarkError, SDOHGoldFinding
from benchreg_text._alignment.quotes import align_quotes

TEXT = "Smokes a pipe."
ANN = "T1\tTobacco 0 6\tSmokes\nT2\tStatusTime 0 6\tSmokes\nA1\tStatusTimeVal T2 current\nE1\tTobacco:T1 Status:T2\n"
GOLD = {"ward/a.txt": TEXT, "ward/a.ann": ANN, "007.txt": "Enjoys chess.", "007.ann": ""}
LABEL = {"category": "tobacco", "status": "current"}
FINDING = LABEL | {"start": 0, "end": 6}
NONE = {"id": "007", "findings": []}
DIGEST = hashlib.sha256(TEXT.encode()).hexdigest()


@pytest.fixture
def score(corpus):
    def run(files, **options):
        folder = corpus(files)
        path = folder if any(name.endswith(".ann") for name in files) else folder / next(iter(files))
        return benchreg.run("sdoh-extraction", data=corpus(GOLD), predictions=path, options=options)

    return run


@pytest.mark.parametrize(
    "files",
    [
        GOLD,
        {"ward/a.ann": ANN, "007.ann": ""},
        {"p.jsonl": [NONE, {"id": "ward/a", "findings": [FINDING | {"confidence": 0.5}]}]},
        {"p.jsonl": [NONE, {"text": TEXT, "findings": [LABEL | {"quote": "Smokes"}]}]},
        {"p.jsonl": [NONE, {"text_digest": DIGEST, "findings": [FINDING | {"quote": "Smokes"}]}]},
        {"p.json": json.dumps([NONE, {"id": "ward/a", "findings": [LABEL | {"span": [0, 6]}]}], indent=2)},
        {"p.jsonl": [{"id": "ward/a", **FINDING}, {"id": "007"}]},
        {"p.jsonl": [{"id": "007"}, {"id": "ward/a", **FINDING}]},
        {"p.csv": "id,category,status,start,end\nward/a,tobacco,current,0,6\n007,,,,\n"},
        {"p.csv": "\ufeffNote ID;Determinant;Status;Start;End\r\nward/a;Tobacco;CURRENT ;0.0;6.0\r\n007;;;;\r\n"},
        {"p.csv": "id,category,status,start,end,quote\nward/a,tobacco,current,NA,NA,Smokes\n007,NA,NA,NA,NA,NA\n"},
        {"p.jsonl": json.dumps([NONE, {"id": "ward/a", "findings": [FINDING]}], indent=2)},
        {"p.csv": "id,category,status,start,end,quote\nward/a,tobacco,current,0,6,NA\n007,NA,NA,NA,NA,NA\n"},
        {"p.csv": f"id,text,category,status,quote\nward/a,{TEXT},tobacco,current,Smokes\n007,Enjoys chess.,,,\n"},
        {"p.tsv": f"text\tcategory\tstatus\tquote\n{TEXT}\ttobacco\tcurrent\tSmokes\nEnjoys chess.\t\t\t\n"},
    ],
)
def test_every_form_of_the_same_predictions_gives_the_same_digest(files, score):
    report = score(files)
    assert report.metrics["overall"]["exact_f1"] == 1
    assert report.metadata["prediction_digest"] == score(GOLD).metadata["prediction_digest"]


def test_a_workbook_is_a_table_too(score, tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    for row in (["id", *FINDING], ["ward/a", *FINDING.values()], ["007"]):
        book.active.append(row)
    book.save(tmp_path / "p.xlsx")
    assert score({"p.xlsx": (tmp_path / "p.xlsx").read_bytes()}).metrics["overall"]["exact_f1"] == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (GOLD | {"ward/a.txt": TEXT + "\n"}, "text differs"),
        (GOLD | {"ward/b.ann": ""}, "matches no case"),
        (GOLD | {"ward/a.ann": ANN.replace("Tobacco 0 6", "Tobacco 1 7")}, "not at its offsets"),
        ({"ward/a.ann": ANN}, "has no prediction"),
        ({"p.jsonl": [NONE, NONE]}, "same id"),
        ({"p.jsonl": [NONE, {"id": "ward/a", "findings": []}, {"text": TEXT, "findings": []}]}, "second one"),
        ({"p.jsonl": [NONE, {"findings": []}]}, "which case"),
        ({"p.jsonl": [NONE, {"id": "ward/a"}]}, "lacks its list"),
        ({"p.jsonl": [NONE, {"id": "ward/a", "findings": [LABEL]}]}, "neither offsets nor a quote"),
        ({"p.jsonl": [NONE, {"id": "ward/a", "findings": [LABEL | {"start": -1, "end": -1}]}]}, "negative"),
        ({"p.jsonl": [NONE, {"id": "ward/a", "findings": [FINDING | {"quote": "pipe"}]}]}, "not at its offsets"),
        ({"p.jsonl": [NONE, {"id": "ward/a", "findings": [FINDING] * 257}]}, "more than 256"),
        ({"p.csv": "id,category,status,start,end\nward/a,tobacco,current,0,6.5\n"}, "whole number (line 2)"),
        ({"p.csv": "id,category,status,start,end\nward/a,,current,0,6\n"}, "category"),
        ({"p.csv": "id,text,category,status,start,end\nward/a,pipe,tobacco,current,0,6\n"}, "text differs"),
        ({"p.csv": "id,text,category,status,quote\n007,Enjoys go.,,,\n"}, "text differs"),
        ({"p.csv": "id,category,status\nward/a,tobacco,current\n"}, "neither start and end nor quote"),
        ({"p.csv": "category,status,quote\ntobacco,current,Smokes\n"}, "no column id"),
    ],
)
def test_doubtful_predictions_are_refused_with_a_cause(files, cause, score):
    with pytest.raises(SDOHBenchmarkError) as caught:
        score(files)
    assert cause in caught.value.cause


def test_on_request_a_missing_prediction_is_empty_and_counted(score):
    report = score({"p.jsonl": [NONE]}, missing="empty")
    assert (report.fixture_count, report.metrics["overall"]["recall"]) == (2, 0)
    assert report.metadata["counts"] == {"missing_predictions": 1}


def test_gold_in_a_manifest_scores_one_as_its_own_prediction():
    assert benchreg.run("sdoh-extraction", predictions=SDOH_GOLD_PATH).metrics["overall"]["exact_f1"] == 1


@pytest.mark.parametrize(
    ("text", "quotes", "spans", "counts"),
    [
        ("gin, then gin", ["gin", "gin", "gin"], [(0, 3), (10, 13), (10, 13)], ["ambiguous_quotes"] * 3),
        ("nonsmoker, smoker", ["smoker"], [(11, 17)], []),
        ("nonsmoker", ["smoker"], [(3, 9)], []),
        ("1.5(ppd) 105", ["(ppd)", "1.5"], [(3, 8), (0, 3)], []),
        ("street\r\n drugs", [" street drugs "], [(0, 14)], []),
        ("a  rose\u0301  b", ["rosé"], [(3, 8)], []),
        ("Gin", ["gin", " "], [(-1, -1), (-1, -1)], ["unfound_quotes"] * 2),
    ],
)
def test_quotes_align_to_successive_occurrences_and_prefer_whole_words(text, quotes, spans, counts):
    findings = [{"category": "drug", "status": "none", "quote": quote} for quote in quotes]
    report = benchreg.run("sdoh-extraction", data=[SDOHBenchmarkCase(text, [])], extractor=lambda _: findings)
    assert [span for span, _ in align_quotes(text, quotes)] == spans
    assert report.metadata.get("counts", {}) == Counter(counts)


def plain_occurrences(text, quote):
    anywhere = r"\s+".join(map(re.escape, quote.split()))
    quote = quote.strip()
    whole = (r"(?<!\w)" if quote[0].isalpha() else "") + anywhere + (r"(?!\w)" if quote[-1].isalpha() else "")
    return [match.span() for match in list(re.finditer(whole, text)) or re.finditer(anywhere, text)]


@given(st.text("ab. \r\n", max_size=30), st.text("ab. \n", min_size=1, max_size=4).filter(str.strip))
def test_quotes_align_where_a_plain_search_finds_them(text, quote):
    found = plain_occurrences(text, quote) or [(-1, -1)]
    assert align_quotes(text, [quote] * len(found)) == [(span, len(found) > 1) for span in found]


def test_unfound_quotes_are_pointed_out_and_only_those_that_are_scored_are_counted(corpus):
    rows = ["tobacco,current,smokes", "tobacco,past,cigar", "drug,none,absent", "drug,none,e"]
    table = "id,category,status,quote\n" + "".join(f"ward/a,{row}\n" for row in rows) + "007,,,\n"
    given = {"data": corpus(GOLD), "predictions": corpus({"p.csv": table}) / "p.csv"}
    given["options"] = {"categories": "tobacco"}
    assert [(warning.line, warning.cause) for warning in benchreg.validate("sdoh-extraction", **given).warnings] == [
        (2, "a quote differs from its note in capitals, so it is a false positive"),
        (3, "a quote is not in its note, so it is a false positive"),
    ]
    counts = benchreg.run("sdoh-extraction", **given).metadata["counts"]
    assert counts == {"ambiguous_quotes": 0, "unfound_quotes": 2, "skipped_events": 0, "skipped_predictions": 2}


def test_a_tables_text_may_hold_the_words_of_each_span(score):
    table = "id,category,status,start,end,text\nward/a,tobacco,current,0,6,Smokes\nward/a,tobacco,past,9,13,pipe\n"
    overall = score({"p.csv": table + "007,,,,,\n"}).metrics["overall"]
    assert (overall["prediction_count"], overall["exact_matches"]) == (2, 1)


def test_the_real_golds_quotes_align_to_nearly_all_of_its_offsets(real_notes, corpus):
    from benchreg_sdoh._triggers.cases import load_windows

    source = benchreg.Source(real_notes["data"], options={"categories": ["tobacco", "alcohol", "drug"]})
    lines = []
    for case in load_windows(source):
        quoted = [{"category": f.category, "status": f.status, "quote": case.text[f.start : f.end]} for f in case.gold]
        lines.append({"id": case.id, "findings": quoted})
    report = benchreg.run("sdoh-extraction", predictions=corpus({"p.jsonl": lines}), **real_notes)
    assert report.metrics["overall"]["exact_matches"] == 465
    assert report.metadata["counts"] == {"ambiguous_quotes": 18, "unfound_quotes": 0, "skipped_events": 480}


@pytest.mark.parametrize("ids", ["abc", "aab", [None] * 3, ["a", None, "c"]])
@pytest.mark.parametrize("name", ["saved.jsonl", "saved.csv"])
def test_saved_predictions_read_back_with_unfound_quotes_and_repeated_texts(ids, name, tmp_path):
    golds = [[SDOHGoldFinding("tobacco", status, 0, 6)] for status in ("current", "past", "none")]
    cases = [SDOHBenchmarkCase(TEXT, gold, id=one) for gold, one in zip(golds, ids, strict=True)]
    quotes = itertools.cycle(["Smokes", "absent", "pipe"])
    path = tmp_path / name
    first = benchreg.run(
        "sdoh-extraction", data=cases, extractor=lambda _: [LABEL | {"quote": next(quotes)}], save_predictions=path
    )
    again = benchreg.run("sdoh-extraction", data=cases, predictions=path)
    assert again.metrics == first.metrics and "pipe" not in path.read_text()
    assert all(again.metadata[key] == first.metadata[key] for key in ("fixture_digest", "prediction_digest"))


values = st.sampled_from(
    [None, True, 0, 6, -1, 2.0, "", "tobacco", "current", "Smokes", "\ud800", [], [0, 6], {}, [{}]]
)
fields = st.dictionaries(st.sampled_from([*FINDING, "quote", "span", "unfound", "type", "arguments"]), values)
names = st.dictionaries(st.sampled_from(["id", "text", "text_digest", "schema_version", "findings", "events"]), values)


@given(names, fields)
def test_any_values_in_a_prediction_give_a_result_or_a_fault(corpus, record, finding):
    item = FINDING | {"type": "Tobacco"} | finding
    path = corpus({"p.jsonl": [{"id": "ward/a", "findings": [item], "events": [item]} | record]}) / "p.jsonl"
    for suite in ("sdoh-extraction", "n2c2-sdoh"):
        found = benchreg.validate(suite, data=corpus(GOLD), predictions=path)
        assert found.case_count == 2 and all(fault.code.endswith("_predictions_invalid") for fault in found.faults)


@pytest.mark.parametrize(
    ("names", "mend"),
    [
        (["ward/a", 7], "leading zeros"),
        (["ward/a", "7.0"], "leading zeros"),
        (["ward/a.txt", "007"], "only in the suffix"),
        (["a", "007"], "only in the folder"),
        (["ward\\a", "007"], "only in the folder"),
        (["Ward/A", "007"], "only in capitals"),
        (["ward/a", "007", "7"], "remove it"),
    ],
)
def test_an_id_that_nearly_fits_is_refused_with_the_difference(names, mend, score):
    with pytest.raises(SDOHBenchmarkError) as caught:
        score({"p.jsonl": [{"id": name, "findings": []} for name in names]}, missing="empty")
    assert mend in caught.value.mend


def test_gold_whose_files_each_number_their_records_scores_one_as_its_own_prediction(corpus):
    later = LABEL | {"start": 4, "end": 10}
    train, test = {"id": 1, "text": TEXT, "gold": [FINDING]}, {"id": 1, "text": "She smokes.", "gold": [later]}
    gold = corpus({"train.jsonl": [train], "test.jsonl": [test]})
    assert benchreg.run("sdoh-extraction", data=gold, predictions=gold).metrics["overall"]["exact_matches"] == 2
    found = benchreg.validate("sdoh-extraction", data=gold, predictions=corpus({"p.jsonl": [NONE | {"id": 1}]}))
    assert [fault.cause for fault in found.faults] == ["a prediction's id fits more than one case"]


def test_a_folder_with_no_predictions_in_it_is_refused(corpus):
    folder = corpus({"p.csv": "id,category,status,quote\n"})
    found = benchreg.validate("sdoh-extraction", data=corpus(GOLD), predictions=folder, options={"missing": "empty"})
    assert [fault.cause for fault in found.faults] == ["the predictions' path holds no predictions"]


def test_a_table_where_none_is_read_is_named_as_the_cause(corpus):
    table = corpus({"p.csv": "id,text\n1,Enjoys chess.\n"}) / "p.csv"
    as_gold = benchreg.validate("sdoh-extraction", data=table)
    as_events = benchreg.validate("n2c2-sdoh", data=corpus(GOLD), predictions=table)
    assert as_gold.faults[0].cause == as_events.faults[0].cause == "a table is not read here"


@pytest.mark.parametrize("key", ["findings", "predictions", "Predicted"])
def test_a_copy_of_the_gold_beside_the_predictions_is_not_scored(score, key):
    report = score({"p.jsonl": [NONE, {"id": "ward/a", "gold": [FINDING], key: []}]})
    assert report.metrics["overall"]["recall"] == 0


def test_the_page_says_why_a_quote_has_no_place_and_the_table_what_was_skipped():
    gold = [SDOHGoldFinding("tobacco", "current", 0, 6), SDOHGoldFinding("drug", "current", 9, 13)]
    run = benchreg.evaluate(
        "sdoh-extraction",
        data=[SDOHBenchmarkCase(TEXT, gold)],
        extractor=lambda text: [LABEL | {"quote": "cigars"}],
        options={"categories": "tobacco"},
        details=True,
    )
    (extra,) = (mark for mark in run.details.passages[0].marks if mark.kind == "extra")
    assert extra.label == "tobacco: status current (its quote is not in the text)"
    assert run.tables()[0].note.endswith("The option categories leaves out 1 of the gold (skipped_events).")
