"""The suite deid: its figures, the forms of a system's output, and that it shows no identifier."""

import json
import os
import random
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import tool_writers
from span_writers import table

import benchreg

TEXT = "Zorvatin Quillby, MRN 447192, was seen on 3 May."
SPANS = [("NAME", 0, 16), ("ID", 22, 28), ("DATE", 42, 47)]
CANARIES = re.compile("zorvatin|quillby|447192", re.IGNORECASE)
REDACTED = "[NAME] Quillby, MRN ******, was [X] on 3 May."


def note(spans=SPANS, text=TEXT, name="a"):
    return {"id": name, "text": text, "spans": [dict(zip(("label", "start", "end"), s, strict=True)) for s in spans]}


def overall(**arguments):
    return benchreg.run("deid", **{"data": [note()], **arguments}).metrics["overall"]


def test_the_figures_of_one_note():
    gold = [note(), note([], "Nothing here.", "b")]
    found = [note([("DATE", 0, 8), ("X", 0, 8), ("X", 22, 28), ("X", 34, 38), ("X", 42, 46)]), gold[1]]
    metrics = benchreg.run("deid", data=gold, predictions=found).metrics
    assert metrics["overall"] == pytest.approx(
        {
            "gold_count": 3,
            "leaked_spans": 2,
            "leak_rate": 2 / 3,
            "note_count": 2,
            "notes_with_leak": 1,
            "note_leak_rate": 1 / 2,
            "gold_tokens": 5,
            "predicted_tokens": 5,
            "token_matches": 3,
            "token_precision": 3 / 5,
            "token_recall": 3 / 5,
            "token_f1": 3 / 5,
            "exact_matches": 1,
            "exact_f1": 2 / 7,
            "over_redaction_rate": 4 / 23,
        }
    )
    assert {label: own["token_recall"] for label, own in metrics["by_label"].items()} == {
        "NAME": 0.5,
        "ID": 1,
        "DATE": 0.5,
    }


def test_the_counts_equal_those_of_a_plain_scorer():
    chance = random.Random(1)
    for _ in range(60):
        text = "".join(chance.choices("ab1é_ж -", k=30))
        gold, found = ([sorted(chance.sample(range(31), 2)) for _ in range(chance.randint(1, 4))] for _ in "ab")
        inside, masked = ({at for span in spans for at in range(*span)} for spans in (gold, found))
        tokens = [
            {m.span() for s in spans for m in re.compile(r"[^\W_]+").finditer(text, *s)} for spans in (gold, found)
        ]
        letters = {at for at in range(30) if text[at].isalnum()}
        got = overall(
            data=[note([("T", *span) for span in gold], text)],
            predictions=[{"id": "a", "spans": found}],
            options={"offsets": "as-written"},
        )
        assert got["leaked_spans"] == sum(bool(set(range(*span)) & letters - masked) for span in gold)
        assert (got["gold_tokens"], got["predicted_tokens"]) == tuple(map(len, tokens))
        assert got["token_matches"] == len(tokens[0] & tokens[1])
        others = letters - inside
        assert got["over_redaction_rate"] == (len(others & masked) / len(others) if others else None)


@pytest.mark.parametrize(
    "output",
    [
        REDACTED,
        {"redacted": REDACTED},
        [(0, 8), (22, 28), (34, 38)],
        [{"quote": "Zorvatin"}, {"quote": "447192"}, {"quote": "seen"}],
        [SimpleNamespace(start=start, end=end) for start, end in [(0, 8), (22, 28), (34, 38)]],
        {"spans": [(0, 8, "Zorvatin"), (22, 28, "ID"), (34, 38, 7), (42, 47, "O")]},
    ],
)
def test_an_extractor_may_answer_in_any_form(output):
    got = overall(extractor={TEXT: output}.get)
    assert (got["leaked_spans"], got["exact_matches"], got["predicted_tokens"]) == (2, 1, 3)


@pytest.mark.parametrize(
    "files",
    [
        {"p.csv": table([{"note_id": "a", "Redacted Text": REDACTED, "seconds": 3}])},
        {"p.jsonl": [{"text": TEXT, "redacted": REDACTED}]},
        {"p.csv": "id,start,end\na,0,8\na,22,28\na,34,38\n"},
        {"p.csv": "id,start,end,redacted\na,0,8,[NAME]\na,22,28,[ID]\na,34,38,[X]\n"},
        {"p.jsonl": [{"id": "a", "spans": [[0, 8], [22, 28], [34, 38]]}]},
        {"p.jsonl": [{"id": "a", "quote": quote} for quote in ("Zorvatin", "447192", "seen")]},
        {"a.txt": REDACTED, "run.log": "done"},
        {"a.ann": "T1\tPHI 0 8;22 28\tZorvatin 447192\nT2\tPHI 34 38\tseen\n", "a.txt": TEXT},
    ],
)
def test_predictions_may_be_saved_in_any_form(files, corpus):
    path = corpus(files) / (next(iter(files)) if len(files) == 1 else "")
    assert overall(predictions=path) == overall(predictions=[{"id": "a", "redacted": REDACTED}])


def test_one_file_may_hold_the_gold_and_the_redacted_text(corpus):
    rows = [{"id": "a", "text": TEXT, **span, "redacted": REDACTED} for span in note()["spans"]]
    folder = corpus({"both.jsonl": [note() | {"redacted": REDACTED}], "both.csv": table(rows)})
    for path in folder.iterdir():
        assert overall(data=path, predictions=path)["leaked_spans"] == 2


@pytest.mark.parametrize("writer", tool_writers.SPAN_WRITERS, ids=lambda writer: writer.__name__)
def test_every_tool_gives_the_same_figures(writer, corpus):
    notes = tool_writers.random_notes(0)
    files, records = writer(notes), tool_writers.plain(notes)
    path = corpus(files) / (next(iter(files)) if len(files) == 1 else "")
    expected = overall(data=records, predictions=records)
    assert (expected["leak_rate"], expected["exact_f1"]) == (0, 1)
    assert overall(data=path, predictions=records) == overall(data=records, predictions=path) == expected


def test_no_span_is_trimmed():
    got = overall(data=[note([("NAME", 0, 9)])], predictions=[note([("NAME", 0, 8)])])
    assert (got["leaked_spans"], got["exact_matches"]) == (0, 0)


def test_the_gap_in_a_gold_span_is_no_identifier(corpus):
    gold = corpus({"a.txt": TEXT, "a.ann": "T1\tNAME 0 8;22 28\tZorvatin 447192\n"})
    assert overall(data=gold, extractor={TEXT: [(0, 8), (22, 28)]}.get)["leaked_spans"] == 0


def test_masking_a_skipped_type_is_neither_right_nor_wrong():
    found = [note([("DATE", start, end) for _, start, end in SPANS])]
    got = overall(predictions=found, options={"skip_labels": "DATE"})
    assert (got["gold_count"], got["leak_rate"], got["over_redaction_rate"]) == (2, 0, 0)
    assert got["token_f1"] == got["exact_f1"] == 1


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [
        ([{"id": "a", "redacted": "Quite another story, of somebody else who had a fall at home today."}], "in common"),
        ([{"id": "a", "redacted": "ERROR"}], "the system failed"),
        ([{"id": "a", "redacted": "失敗"}], "in common"),
        ([{"id": "a", "start": 0, "end": 16, "is_phi": 0}], "not masked"),
        ([{"id": "a", "spans": [{"start": 0, "end": 16, "masked": False}]}], "not masked"),
        ([{"id": "a", "redacted": None}], "neither spans nor"),
        ([{"id": "a", "text": REDACTED}], "prediction_columns=redacted"),
        ([{"id": "a", "redacted": REDACTED, "masked": TEXT}], "which differ"),
        ([note([("X", start, end - 1) for _, start, end in SPANS])], "off by one"),
        ([note([(0, 0, 16)])], "the type 0"),
    ],
)
def test_what_could_hide_a_leak_is_refused(predictions, cause):
    with pytest.raises(benchreg.Refusal, match=cause) as refusal:
        overall(predictions=predictions)
    assert refusal.value.code == "deid_predictions_invalid"


def test_an_extractor_whose_offsets_are_off_by_one_is_refused():
    def extract(text):
        return [(start, end - 1) for _, start, end in SPANS]

    with pytest.raises(benchreg.Refusal, match="include the end"):
        overall(extractor=extract)
    assert overall(extractor=extract, options={"offsets": "as-written"})["leaked_spans"] == 3


def test_a_note_without_a_prediction_leaks_if_it_is_allowed():
    gold = [note(), note(text=f"{TEXT} ", name="b")]
    assert overall(data=gold, predictions=gold[:1], options={"missing": "empty"})["leaked_spans"] == 3


def test_types_keep_their_names_though_an_identifier_has_them():
    gold = [note([("HOSPITAL", 0, 14), ("KLINIK", 18, 24)], "Hospital Orrin or Klinik")]
    assert list(benchreg.run("deid", data=gold).metrics["by_label"]) == [benchreg.HIDDEN_NAME, "HOSPITAL"]
    gold += [note([("KLINIK", 0, 6)], f"Haus {number}", str(number)) for number in range(5)]
    assert list(benchreg.run("deid", data=gold).metrics["by_label"]) == ["HOSPITAL", "KLINIK"]


_ANN = "T1\tNAME 0 16\tZorvatin Quillby\nT2\tID 22 28\t447192\n"
_BY_WORDS = [("Zorvatin Quillby", 0, 16), ("447192", 22, 28), ("NAME_QUILLBY", 42, 47), ("zorvatin quillby", 0, 8)]


@pytest.mark.parametrize(
    "files",
    [
        {"gold.jsonl": [note(_BY_WORDS)], "found.jsonl": [note(_BY_WORDS)]},
        {"gold.jsonl": [note() | {"Quillby": 1}], "found.jsonl": [{"id": "a", "redacted": TEXT, "Zorvatin": "[NAME]"}]},
        {"gold.jsonl": [note(name="447192")], "found.jsonl": [note(name="Quillby_1"), note(name="Quillby_1")]},
        {"gold.jsonl": [note()], "found.csv": f'Zorvatin,Quillby\n447192,"{TEXT}"\n'},
        {"gold.csv": f'Zorvatin,"{TEXT}",NAME,0,16\n', "found.jsonl": [note()]},
        {
            "gold.jsonl": [note()],
            "found.jsonl": [{"id": "a", "spans": [{"quote": "Quillby Zorvatin"}, {"start": "Quillby"}]}],
        },
        {"gold/Quillby.txt": TEXT, "gold/Quillby.ann": _ANN, "gold/447192.pdf": "", "found/447192.ann": "Zorvatin\n"},
        {"gold/Quillby.txt": TEXT, "gold/Quillby.ann": "T447192\tZorvatin 0 99\tQuillby\n", "found.jsonl": [note()]},
    ],
)
def test_no_identifier_is_shown_or_stored(files, corpus, cli, tmp_path, caplog):
    folder = corpus(files)
    gold, found = (next(folder.glob(f"{side}*")) for side in ("gold", "found"))
    inputs = ["deid", "--data", gold, "--predictions", found]
    (tmp_path / "out").mkdir()
    results = [cli("validate", *inputs), cli("validate", *inputs, "--json"), cli("run", *inputs)]
    results += [
        cli("run", *inputs, "--json", "--out", "out/run"),
        cli("release", "out/run", "--out", "out/r.json"),
    ]
    results.append(cli("agree", "deid", "--data", gold, "--data", gold))
    shown = [result.stdout + result.stderr for result in results]
    stored = [path.read_text("latin-1") for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert results[2].exit_code in (0, 3)
    assert results[2].exit_code == results[3].exit_code
    assert (tmp_path / "out/r.json").exists() == (results[2].exit_code == 0)
    assert not CANARIES.findall("".join([*shown, *stored, caplog.text]))


def test_saved_predictions_hold_offsets_alone_and_score_the_same(corpus, cli):
    folder = corpus({"gold.jsonl": [note()], "found.jsonl": [{"id": "a", "redacted": REDACTED}]})
    inputs = ["run", "deid", "--data", folder / "gold.jsonl", "--json", "--predictions"]
    first = cli(*inputs, folder / "found.jsonl", "--save-predictions", "saved.jsonl")
    assert not CANARIES.search(Path("saved.jsonl").read_text())
    assert json.loads(cli(*inputs, "saved.jsonl").stdout)["metrics"] == json.loads(first.stdout)["metrics"]


def test_details_show_each_leak_in_its_sentence(cli):
    shown = cli("run", "deid", "--details").stdout
    assert re.search(r"\*{5} van Drummelen +Mr. «Ansel van Drummelen» declined the vaccine.\n", shown)


def test_annotators_are_compared(corpus, cli):
    folder = corpus({"first.jsonl": [note()], "second.jsonl": [note(SPANS[:1])]})
    result = cli("agree", "deid", "--data", folder / "first.jsonl", "--data", folder / "second.jsonl", "--json")
    assert json.loads(result.stdout)["overall"]["exact_f1"] == 0.5


def test_fewer_leaks_are_better():
    directions = {metric.path: metric.better for metric in benchreg.find_task("deid").metrics}
    assert next(iter(directions)) == "overall.leak_rate"
    assert {path for path, better in directions.items() if better == "lower"} == {
        f"overall.{key}" for key in ("leak_rate", "note_leak_rate", "over_redaction_rate")
    }


@pytest.mark.skipif(not os.environ.get("BENCHREG_TEST_DATA"), reason="BENCHREG_TEST_DATA is not set")
def test_meddocan_gives_the_figures_of_the_official_scorers():
    folder = Path(os.environ["BENCHREG_TEST_DATA"]) / "deid"
    for entry in json.loads((folder / "expected.json").read_text()):
        got = overall(data=folder / entry["args"][2], predictions=folder / entry["args"][4])
        assert entry["metrics"]["overall"].items() <= got.items()
    got = overall(data=folder / "gold", predictions=folder / "redacted.csv")
    assert got["leaked_spans"] == pytest.approx(363, rel=0.05)
