"""The local diagnostic, for the SDOH suites."""

import random

import pytest

import benchreg

TEXT = "Zebulon, café owner.\nSmokes a pipe."
ANN = "T1\tTobacco 21 27\tSmokes\nT2\tStatusTime 0 7\tZebulon\nA1\tStatusTimeVal T2 current\nE1\tTobacco:T1 Status:T2\n"


@pytest.mark.parametrize("suite", ["sdoh-extraction", "shac-sdoh-extraction"])
def test_every_fault_is_listed_once_with_its_file_and_line_and_no_text(suite, corpus, cli):
    files = {
        "a.ann": ANN.replace("21 27", "21 26") + "Zebulon smokes\n",
        "b.ann": ANN.replace("Status:T2", "Status:T7"),
    }
    files |= {"c.ann": ANN.replace("0 7", "0 x"), "d.ann": ANN.replace("current", "Zebulon"), "f.ann": ""}
    folder = corpus(files | {f"{name}.txt": f"{TEXT} {name}" for name in "abcde"})
    faults = benchreg.validate(suite, data=folder).faults
    places = [(fault.file.removeprefix(f"{folder}/"), fault.line) for fault in faults]
    assert places == [
        ("a.ann", 5),
        ("a.ann", 1),
        ("b.ann", 4),
        ("c.ann", 2),
        ("d.ann", 2),
        ("e.txt", None),
        ("f.ann", None),
    ]
    assert all(fault.cause and fault.mend for fault in faults)
    result = cli("validate", suite, "--data", folder)
    assert result.exit_code == 3 and "a.ann:5" in result.output
    assert "Zebulon" not in result.output and "Smokes" not in result.output


@pytest.mark.parametrize(
    ("offsets", "mend"),
    [
        ("21 26", "the end is one short: are the offsets inclusive?"),
        ("22 27", "count from 1, and include the end"),
        ("22 28", "count from 1?"),
        ("2 8", "was the note edited"),
    ],
)
def test_the_mend_names_the_likely_mistake(offsets, mend, corpus):
    folder = corpus({"n.txt": TEXT, "n.ann": ANN.replace("21 27", offsets)})
    assert [mend in fault.mend for fault in benchreg.validate("sdoh-extraction", data=folder).faults] == [True]


@pytest.mark.parametrize(("start", "mend"), [("ééé", "UTF-8 bytes"), ("\n\n\n", "line ends changed")])
def test_offsets_in_bytes_or_for_other_line_ends_are_recognised_and_not_mapped(start, mend, corpus):
    ann = ANN.replace("21 27", "6 12").replace("0 7\tZebulon", "3 9\tSmokes")
    (fault,) = benchreg.validate(
        "sdoh-extraction", data=corpus({"n.txt": start + "Smokes a pipe.", "n.ann": ann})
    ).faults
    assert mend in fault.mend


def test_inclusive_ends_in_json_lines_are_noticed(corpus):
    gold = [{"category": "tobacco", "status": "current", "start": 21, "end": end} for end in (26, 27, 24)]
    (warning,) = benchreg.validate("sdoh-extraction", data=corpus({"n.jsonl": [{"text": TEXT, "gold": gold}]})).warnings
    assert "inclusive" in warning.mend and (warning.line, warning.detail) == (1, "gold[0]")


def test_a_clean_corpus_gets_its_counts(corpus):
    files = {"a.txt": TEXT, "a.ann": ANN, "b.txt": TEXT + " Not now.", "b.ann": ANN.replace("current", "past")}
    found = benchreg.validate("sdoh-extraction", data=corpus(files))
    assert (found.case_count, found.faults, found.warnings) == (2, [], [])
    expected = [("tobacco", "current", 1), ("tobacco", "past", 1), ("tobacco", "all", 2), ("all", "all", 2)]
    assert found.tables[0].rows == expected


def test_faults_in_gold_and_predictions_are_listed_together(corpus):
    gold = corpus({"a.txt": TEXT, "a.ann": ANN.replace("21 27", "21 26"), "b.txt": "Chess.", "b.ann": ""})
    table = "id,category,status,start,end\na,tobacco,daily,0,3\na,drug,none,0,99\nc,,,,\n"
    found = benchreg.validate("sdoh-extraction", data=gold, predictions=corpus({"p.csv": table}) / "p.csv")
    places = [(fault.file[-5:], fault.line) for fault in found.faults]
    assert places == [("a.ann", 1), ("p.csv", 2), ("p.csv", 3), ("p.csv", 4), ("p.csv", None)]


@pytest.mark.parametrize("suite", ["sdoh-extraction", "n2c2-sdoh"])
def test_duplicates_and_near_duplicates_across_splits_are_reported(suite, corpus):
    note = "Lives with her sister above the bakery, walks to work, and has not had a drink since the spring of 2019."
    texts = {"test/a": note, "test/b": "Enjoys chess.", "test/c": "Enjoys  chess.\n", "train/d": "Enjoys chess."}
    texts |= {"train/e": note.replace("sister", "cousin"), "train/f": "Lives with her sister, and smokes."}
    files = {f"{name}.txt": text for name, text in texts.items()} | {f"{name}.ann": "" for name in texts}
    found = benchreg.validate(suite, data=corpus(files))
    assert not found.faults
    assert [(warning.file[-5:], warning.cause, warning.detail[-5:]) for warning in found.warnings] == [
        ("c.ann", "duplicate note", "b.ann"),
        ("d.ann", "duplicate note in another split", "b.ann"),
        ("e.ann", "near-duplicate note in another split", "a.ann"),
    ]


def test_near_duplicates_are_found_among_many_notes_from_one_template(corpus):
    chance = random.Random(3)
    words = [f"w{number}" for number in range(60)]
    texts = ["Social history as follows: " + " ".join(chance.choices(words, k=30)) for _ in range(1000)]
    copies = [text.rsplit(" ", 1)[0] + " changed" for text in texts[:500:20]]
    splits = {"a.jsonl": texts[:500], "b.jsonl": copies + texts[500:]}
    folder = corpus({name: [{"text": text, "gold": []} for text in own] for name, own in splits.items()})
    warnings = benchreg.validate("sdoh-extraction", data=folder).warnings
    assert [(w.line, int(w.detail.rpartition(":")[2])) for w in warnings] == [(n + 1, 20 * n + 1) for n in range(25)]


@pytest.mark.parametrize("suite", ["sdoh-extraction", "shac-sdoh-extraction", "n2c2-sdoh"])
def test_note_text_in_the_place_of_an_id_or_a_type_is_not_shown(suite, corpus, cli):
    entity = {"id": "Zebulon", "label": "Tobacco", "start": 21, "end": 27}
    entities = [entity, entity, entity | {"id": "café owner", "end": 99}]
    events = [
        {"id": "Smokes a pipe", "type": "Tobacco", "trigger": "Zebulon"},
        {"id": "E2", "type": "Tobacco", "trigger": "Smokes"},
        {"id": "E3", "type": "owner.\nSmokes", "trigger": "Zebulon"},
    ]
    gold = corpus({"n.jsonl": [{"id": "Zebulon, café", "text": TEXT, "entities": entities, "events": events}]})
    strays = [{"id": name, "findings": [], "events": []} for name in (TEXT, "Zebulon", "Zebulon")]
    result = cli("validate", suite, "--data", gold, "--predictions", corpus({"p.jsonl": strays}))
    assert "has no prediction (case 1)" in result.output and "the same id" in result.output
    assert not any(word in result.output for word in ("Zebulon", "café", "owner", "Smokes", "pipe"))


def test_ordinary_ids_and_types_are_shown(corpus):
    gold = corpus({"ward 1/a.txt": TEXT, "ward 1/a.ann": "T12345\tInsurance 0 7\tZebulon\nE1\tInsurance:T12345\n"})
    found = benchreg.validate("sdoh-extraction", data=gold, predictions=corpus({"note-12.ann": ""}))
    assert [fault.detail for fault in found.faults] == ["E1, Insurance", "note-12", "id ward 1/a"]


def test_a_finding_with_a_bad_label_and_a_bad_span_has_both_listed(corpus):
    finding = {"category": "drug", "status": "daily", "start": 0, "end": 99}
    path = corpus({"n.jsonl": [{"id": "a", "text": TEXT, "gold": [finding]}]}) / "n.jsonl"
    causes = [fault.cause for fault in benchreg.validate("sdoh-extraction", data=path, predictions=path).faults]
    assert ["status" in cause for cause in causes] == [True, False] * 2 and "past the end" in causes[1]


def test_inclusive_ends_are_noticed_in_exports_and_in_predictions(corpus):
    span = {"start": 21, "end": 26}
    entities = [{"id": "T1", "label": "Drug", **span}, {"id": "T2", "label": "StatusTime", "subtype": "past", **span}]
    event = {"id": "E1", "type": "Drug", "trigger": "T1", "arguments": [{"role": "Status", "target": "T2"}]}
    gold = corpus({"n.json": {"id": "a", "text": TEXT, "entities": entities, "events": [event]}})
    table = corpus({"p.csv": "id,category,status,start,end\na,drug,past,21,26\na,drug,past,21,27\n"}) / "p.csv"
    warnings = benchreg.validate("sdoh-extraction", data=gold, predictions=table).warnings
    assert [(warning.detail, warning.line, "inclusive" in warning.mend) for warning in warnings] == [
        ("T1", 1, True),
        ("", 2, True),
    ]
