"""Input that could give a wrong figure in silence, through every reader that could meet it."""

import csv
import enum
import io
import json
import random
import shutil

import numpy as np
import pytest

import benchreg
from benchreg_sdoh import SDOHBenchmarkCase, SDOHBenchmarkError, SDOHGoldFinding

TEXT = "Works nights as a baker in town. Smokes cigars. Drinks gin."
SMOKES = {"category": "tobacco", "status": "current", "start": 33, "end": 39}
DRINKS = {"category": "alcohol", "status": "current", "start": 48, "end": 54}
LINES = "Intake\r\n\r\nHome\r\n\r\nWork\r\n\r\nHabits\r\n\r\nTobacco: none\r\n"
READERS = ["gold", "json", "rows", "table", "extractor"]


def ann(kind, start, end, quote, value="current", number=1):
    spans = f"T{number}\t{kind} {start} {end}\t{quote}\nT{number}0\tStatusTime {start} {end}\t{quote}\n"
    return f"{spans}A{number}\tStatusTimeVal T{number}0 {value}\nE{number}\t{kind}:T{number} Status:T{number}0\n"


ANN = ann("Tobacco", 33, 39, "Smokes")


@pytest.fixture
def through(corpus):
    """Score findings against sound ones, with the findings coming in through one of the readers."""

    def run(reader, findings, text=TEXT, sound=(SMOKES,), **options):
        gold, given = findings if reader == "gold" else list(sound), {}
        rows = [{"id": "a", **finding} for finding in findings]
        if reader == "table":
            table = csv.DictWriter(content := io.StringIO(), list({key: 0 for row in rows for key in row}))
            table.writeheader()
            table.writerows(rows)
            given["predictions"] = corpus({"p.csv": content.getvalue()}) / "p.csv"
        elif reader in ("json", "rows"):
            given["predictions"] = corpus(
                {"p.jsonl": rows if reader == "rows" else [{"id": "a", "findings": findings}]}
            )
        else:
            given["extractor"] = lambda _: list(sound) if reader == "gold" else findings
        data = corpus({"n.jsonl": [{"id": "a", "text": text, "gold": gold}]})
        return benchreg.run("sdoh-extraction", data=data, options=options, **given)

    return run


def right(report):
    return [
        report.metrics["overall"][key] for key in ("gold_count", "prediction_count", "exact_matches", "status_matches")
    ]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    "finding",
    [
        SMOKES | {"category": "Tobacco", "status": " CURRENT"},
        SMOKES | {"start": 33.0, "end": "39"},
        SMOKES | {"age": float("nan"), "quote": float("nan")},
        SMOKES | {"start": float("nan"), "end": "NA", "quote": "Smokes"},
        SMOKES | {"text": "smokes"},
        SMOKES | {"text": "in town. Smokes cigars."},
        {key.title(): value for key, value in SMOKES.items()},
    ],
)
def test_every_reader_has_the_same_normalisation(reader, finding, through):
    assert right(through(reader, [finding])) == [1, 1, 1, 1]


def test_numpy_numbers_and_enums_are_taken(through):
    status = enum.Enum("Status", {"NOW": "current"}).NOW
    finding = {"category": np.str_("tobacco"), "status": status, "span": np.array([33, 39])}
    assert right(through("extractor", [finding])) == [1, 1, 1, 1]
    case = SDOHBenchmarkCase(TEXT, [SDOHGoldFinding("tobacco", "current", np.int64(33), np.int32(39))])
    assert json.dumps(case.rows) == '[["tobacco", "current", 33, 39]]'


def test_brat_labels_may_be_in_another_case(corpus):
    data = corpus({"n.txt": TEXT, "n.ann": ann("tobacco", 33, 39, "Smokes", "Current")})
    assert right(benchreg.run("sdoh-extraction", data=data, extractor=lambda _: [SMOKES])) == [1, 1, 1, 1]


@pytest.mark.parametrize("reader", READERS)
def test_categories_skips_any_other_finding_and_counts_it(reader, through):
    others = [DRINKS | {"status": "daily"}, DRINKS | {"category": "transportation"}]
    report = through(reader, [SMOKES, *others], categories="tobacco")
    assert right(report) == [1, 1, 1, 1] and max(report.metadata["counts"].values()) == 2 - (reader == "extractor")


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("key", ["text", "quote"])
@pytest.mark.parametrize(
    ("start", "end", "hint"), [(34, 40, "count from 1"), (33, 38, "inclusive"), (8, 9, "tokens"), (0, 6, "elsewhere")]
)
def test_a_spans_own_words_are_held_to_its_offsets(reader, key, start, end, hint, through):
    with pytest.raises(SDOHBenchmarkError) as caught:
        through(reader, [SMOKES | {"start": start, "end": end, key: "Smokes"}])
    assert "offsets" in caught.value.cause and hint in caught.value.mend


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("text", "start"), [(LINES, 28), ("\ufeffTobacco", 0), ("🙂🙂 Tobacco: none", 5)])
def test_quotes_show_how_offsets_were_counted(reader, text, start, through):
    stored = SMOKES | {"start": text.index("Tobacco"), "end": text.index("Tobacco") + 7}
    counted = SMOKES | {"start": start, "end": start + 7, "quote": "Tobacco"}
    assert right(through(reader, [counted], text, [stored])) == [1, 1, 1, 1]


def test_an_exports_offsets_are_mapped_as_brats_are(corpus):
    span = {"start": 28.0, "end": 35, "text": "Tobacco"}
    entities = [{"id": 1, "label": "Tobacco", **span}, {"id": 2, "label": "StatusTime", "subtype": "none", **span}]
    events = [{"id": 1, "type": "Tobacco", "trigger": 1.0, "arguments": [{"role": "Status", "target": 2}]}]
    data = corpus({"n.json": {"id": 1, "text": LINES, "entities": entities, "events": events, "age": float("nan")}})
    found = [SMOKES | {"status": "none", "start": 36, "end": 43}]
    assert right(benchreg.run("sdoh-extraction", data=data, extractor=lambda _: found)) == [1, 1, 1, 1]


@pytest.mark.parametrize("start", [28, 36])
def test_predictions_with_no_quotes_may_count_as_the_golds_file_or_as_the_stored_text(start, corpus):
    data = corpus({"n.txt": LINES, "n.ann": ann("Tobacco", 28, 35, "Tobacco")})
    found = corpus({"p.jsonl": [{"id": "n", "findings": [SMOKES | {"start": start, "end": start + 7}]}]})
    assert right(benchreg.run("sdoh-extraction", data=data, predictions=found)) == [1, 1, 1, 1]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("offsets", [{}, {"start": 3, "end": 20}])
@pytest.mark.parametrize("swap", [False, True])
def test_typography_loses_no_quote(reader, offsets, swap, through):
    words, quote = ["doesn\u2019t \u201cre\u2011use\u201d.", 'doesn\'t "re-use".'][:: -1 if swap else 1]
    finding = {"category": "tobacco", "status": "current", "quote": quote, **offsets}
    assert right(through(reader, [finding], f"He {words}", [SMOKES | {"start": 3, "end": 20}])) == [1, 1, 1, 1]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("start", "end", "hint"), [(34, 40, "from 1"), (34, 39, "from 1"), (33, 38, "include the end")]
)
def test_offsets_that_miss_in_one_way_get_a_hint(reader, start, end, hint, through, caplog):
    through(reader, [SMOKES | {"start": start, "end": end}])
    assert hint in caplog.text


@pytest.mark.parametrize("suite", ["sdoh-extraction", "n2c2-sdoh"])
@pytest.mark.parametrize(("start", "is_hinted"), [(7, True), (8, True), (2, False)])
def test_token_offsets_get_a_hint_and_a_plain_miss_none(suite, start, is_hinted, corpus, caplog):
    found = [SMOKES | {"type": "Tobacco", "start": start, "end": start + 1}]
    benchreg.run(suite, data=corpus({"n.txt": TEXT, "n.ann": ANN}), extractor=lambda _: found)
    assert ("token offsets" in caplog.text) == is_hinted


@pytest.mark.parametrize("suite", ["sdoh-extraction", "n2c2-sdoh"])
@pytest.mark.parametrize("side", ["data", "predictions"])
def test_spans_with_no_events_are_refused(suite, side, corpus):
    paths = dict.fromkeys(["data", "predictions"], corpus({"n.txt": TEXT, "n.ann": ANN}))
    paths[side] = corpus({"n.txt": TEXT, "n.ann": "T1\ttobacco 33 39\tSmokes\nA1\tstatus T1 current\n"})
    with pytest.raises(SDOHBenchmarkError) as caught:
        benchreg.run(suite, **paths)
    assert "no event" in caught.value.cause


def test_a_category_that_has_no_gold_is_pointed_out(through, caplog):
    through("json", [SMOKES], categories="tobacco,employment")
    assert "names employment" in caplog.text and "names tobacco" not in caplog.text


def test_a_label_that_the_official_rules_do_not_score_is_pointed_out(corpus, caplog):
    gold, found = (corpus({"n.txt": TEXT, "n.ann": ANN.replace("current", v)}) for v in ("past", "none"))
    report = benchreg.run("n2c2-sdoh", data=gold, predictions=found, options={"labeled_args": "TypeLiving"})
    row = report.metrics["by_event"]["Tobacco"]["StatusTime"]["past"]
    assert (row["NT"], row["NP"], row["TP"], row["f1"]) == (1, 0, 1, None) and "labeled_args" in caplog.text


def test_a_label_in_another_case_stays_wrong_by_the_official_rules_and_is_pointed_out(corpus, caplog):
    gold, found = (corpus({"n.txt": TEXT, "n.ann": ANN.replace("current", v)}) for v in ("current", "Current"))
    assert benchreg.run("n2c2-sdoh", data=gold, predictions=found).metrics["overall"]["TP"] == 1
    assert "Current for current" in caplog.text


@pytest.mark.parametrize("is_live", [False, True])
def test_an_events_own_words_are_held_to_its_offsets(is_live, corpus, caplog):
    found = [{"type": "Tobacco", "start": 0, "end": 6, "text": "Smokes"}]
    given = (
        {"extractor": lambda _: found}
        if is_live
        else {"predictions": corpus({"p.jsonl": [{"id": "n", "events": found}]})}
    )
    benchreg.run("n2c2-sdoh", data=corpus({"n.txt": TEXT, "n.ann": ANN}), **given)
    assert "offsets" in caplog.text


@pytest.mark.parametrize("attribute", ["Comment T1 zebulon", "Check T1 MRN4471902", "Who T1 Zebulon", "Seen T1 4/7/19"])
def test_a_comment_names_no_row_of_a_report(attribute, corpus):
    data = corpus({"n.txt": f"{TEXT} Zebulon", "n.ann": f"{ANN}A9\t{attribute}\n"})
    report = benchreg.run("n2c2-sdoh", data=data, predictions=data)
    assert list(report.metrics["by_event"]["Tobacco"]["Trigger"]) == ["N/A"]


def test_paperwork_in_a_brat_folder_is_no_note(corpus):
    data = corpus({"n.txt": TEXT, "n.ann": ANN, "README.txt": "About.", "more/LICENSE.TXT": "MIT"})
    assert benchreg.run("sdoh-extraction", data=data).fixture_count == 1


def test_a_file_that_is_not_utf8_is_read_with_a_warning(corpus, caplog):
    data = corpus({"n.txt": "Drinks rosé.".encode("cp1252"), "n.ann": ann("Alcohol", 7, 11, "rosé")})
    line = '{"id": "n", "findings": [{"category": "alcohol", "status": "current", "quote": "rosé"}]}'
    report = benchreg.run("sdoh-extraction", data=data, predictions=corpus({"p.jsonl": line.encode("cp1252")}))
    assert right(report) == [1, 1, 1, 1] and "Windows-1252 (2 times" in caplog.text


def test_the_columns_of_a_table_that_are_not_read_are_named(corpus, cli):
    table = corpus({"p.csv": "id,category,status,quote,keep\nn,tobacco,current,Smokes,FALSE\n"}) / "p.csv"
    done = cli("run", "sdoh-extraction", "--data", corpus({"n.txt": TEXT, "n.ann": ANN}), "--predictions", table)
    assert 'leaving out column "keep"' in " ".join(done.stderr.split())


PLANTED = ["Zebulon", "Quixley", "Orrowvale"]


def damaged(chance, content):
    """A few edits that cut, repeat, and put the note's words where IDs, types, values and offsets should be."""
    parts = (
        content.replace("\t", "\0\t\0").replace("\n", "\0\n\0").replace(" ", "\0 \0").replace(":", "\0:\0").split("\0")
    )
    pieces = [
        *PLANTED,
        " ".join(PLANTED),
        "T1Zebulon",
        "T1",
        "E1",
        "A1",
        "",
        "\t",
        "\n",
        "\r",
        ";",
        ":",
        "-1",
        "0",
        "999",
    ]
    for _ in range(chance.randint(1, 3)):
        parts[chance.randrange(len(parts))] = chance.choice(pieces + parts[:9])
    return "".join(parts)


@pytest.mark.parametrize("suite", ["sdoh-extraction", "n2c2-sdoh"])
def test_damaged_brat_gives_a_result_or_a_refusal_and_shows_no_text(suite, corpus, cli):
    chance = random.Random(12)
    text = f"{' '.join(PLANTED)}. Smokes."
    content = (
        ann("Tobacco", 27, 33, "Smokes") + ann("Drug", 0, 7, "Zebulon", "none", 2) + "#1\tAnnotatorNotes T1\tQuixley\n"
    )
    sound = corpus({"n.txt": text, "n.ann": content})
    exits = set()
    for _ in range(60):
        folder = corpus({"n.txt": text, "n.ann": damaged(chance, content)})
        paths = chance.choice([("--data", folder), ("--data", sound, "--predictions", folder)])
        results = [cli("validate", suite, *paths), cli("run", suite, *paths, "--json")]
        printed = "".join(result.output for result in results)
        assert results[0].exit_code == results[1].exit_code and "_failed" not in printed
        assert not [word for word in PLANTED if word in printed], (folder / "n.ann").read_text()
        exits.add(results[0].exit_code)
        shutil.rmtree(folder)
    assert exits == {0, 3}


def test_a_key_that_clusters_the_notes_is_not_said_to_be_left_out(corpus, cli):
    line = '{"id": "n", "patient_id": "p", "ward": "w", "text": "Smokes.", "gold": []}'
    said = " ".join(cli("run", "sdoh-extraction", "--data", corpus({"g.jsonl": line}) / "g.jsonl").stderr.split())
    assert 'attributes from "patient_id"), leaving out key "ward".' in said


def test_a_run_on_the_bundled_notes_does_not_say_how_it_read_them(cli):
    assert cli("run", "sdoh-extraction").stderr == ""
