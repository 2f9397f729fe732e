"""Offsets, words and tags that could be misread give the right figure or a refusal, and too many texts are refused."""

import json
import random

import pytest
from span_writers import table

import benchreg

NAMES = ["Ann Lee", "Bartholomew Quist", "Carla de Vries", "Dmitri Ho", "Eleonora Marchetti"]


def note(number, name):
    text = f"Yesterday evening {name} telephoned regarding {'x' * number}zorvatin, and nothing further was discussed."
    drug = text.index("x" * number + "zorvatin")
    spans = [
        {"label": "PER", "start": 18, "end": 18 + len(name)},
        {"label": "DRUG", "start": drug, "end": drug + number + 8},
    ]
    return {"id": f"n{number}", "text": text, "spans": spans}


GOLD = [note(number, name) for number, name in enumerate(NAMES)]
TEXTLESS = [{"id": record["id"], "spans": record["spans"]} for record in GOLD]


def overall(data, predictions=None, suite="spans", extractor=None, **options):
    report = benchreg.run(suite, data=data, predictions=predictions, extractor=extractor, options=options)
    return report.metrics["overall"]


def refusal(data, predictions=None, **options):
    with pytest.raises(benchreg.Refusal) as caught:
        overall(data, predictions, **options)
    return caught.value.cause


def system(change, gold=GOLD):
    """Predictions with a list of spans for each gold span, which `change` makes from it and its text."""
    found = []
    for record in gold:
        spans = [new for span in record["spans"] for new in change(span, record["text"])]
        found.append({"id": record["id"], "spans": spans})
    return found


def moved(distance, key=None, spell=str):
    def change(span, text):
        words = {key: spell(text[span["start"] : span["end"]])} if key else {}
        return [span | {"start": span["start"] + distance, "end": span["end"] + distance} | words]

    return change


def as_extractor(predictions):
    by_text = {record["text"]: own["spans"] for record, own in zip(GOLD, predictions, strict=True)}
    return lambda text: by_text[text]


def as_table(predictions, corpus):
    rows = [{"id": record["id"], **span} for record in predictions for span in record["spans"]]
    return corpus({"rows.csv": table(rows)}) / "rows.csv"


@pytest.mark.parametrize("distance", [-17, -3, -2, 2, 3, 5, 12, 25])
def test_offsets_that_all_lie_one_distance_away_are_refused(distance):
    predictions = system(moved(distance))
    assert "a fixed distance" in refusal(GOLD, predictions)
    assert "a fixed distance" in refusal(TEXTLESS, predictions)
    assert "a fixed distance" in refusal(GOLD, extractor=as_extractor(predictions))
    shifted_gold = [record | own for record, own in zip(GOLD, predictions, strict=True)]
    assert "a fixed distance" in refusal(shifted_gold, TEXTLESS)
    assert overall(GOLD, predictions, offsets="as-written")["exact_f1"] == 0


def test_offsets_that_lie_another_distance_away_in_each_text_are_refused():
    predictions = [system(moved(2 + number), [record])[0] for number, record in enumerate(GOLD)]
    assert "a fixed distance" in refusal(GOLD, predictions)


def test_a_long_text_whose_offsets_all_lie_one_distance_away_is_refused():
    chance = random.Random(0)
    text, spans = "A heading. ", []
    for _ in range(1500):
        word = "w" * chance.randint(3, 12)
        spans.append({"label": chance.choice("AB"), "start": len(text), "end": len(text) + len(word)})
        text += word + " " + "y" * 14 + " "
    gold = [{"id": "a", "text": text, "spans": spans}]
    assert "a fixed distance" in refusal(gold, system(moved(2), gold))


def test_a_system_that_marks_other_words_of_the_same_length_is_scored():
    gold = [
        {"id": n, "text": f"{'a' * n} or {'b' * n}", "spans": [{"label": "A", "start": 0, "end": n}]}
        for n in range(3, 9)
    ]
    wrong = [{"id": n, "spans": [{"label": "A", "start": n + 4, "end": 2 * n + 4}]} for n in range(3, 9)]
    assert overall(gold, wrong)["exact_f1"] == 0


@pytest.mark.parametrize("key", ["quote", "text", "word", "token", "surface", "phrase"])
@pytest.mark.parametrize("spell", [str, str.lower])
def test_one_span_whose_words_are_elsewhere_is_refused_under_any_key(key, spell, corpus):
    predictions = system(moved(0, key, spell))
    assert overall(GOLD, predictions)["exact_f1"] == 1
    predictions[2]["spans"][0] |= {"start": 0, "end": 9}
    assert "its offsets" in refusal(GOLD, predictions)
    assert "its offsets" in refusal(GOLD, as_table(predictions, corpus))
    assert "its offsets" in refusal(GOLD, extractor=as_extractor(predictions))


@pytest.mark.parametrize("word", ["zoe o ' neil", " Zoë O'Neil", "##Zoë O'Neil", "[UNK] O'Neil", "\u0120Zoë", "Neil"])
def test_words_that_a_tokeniser_has_respelt_still_fit(word):
    span = {"label": "PER", "start": 4, "end": 14}
    gold = [{"id": "a", "text": "Saw Zoë O'Neil, and Neil.", "spans": [span]}]
    report = benchreg.run("spans", data=gold, predictions=[{"id": "a", "spans": [span | {"word": word}]}])
    assert report.metrics["overall"]["exact_f1"] == 1
    assert "stale_quotes" not in report.metadata.get("counts", {})


def test_words_that_are_nowhere_in_the_text_are_counted():
    report = benchreg.run("spans", data=GOLD, predictions=system(moved(0, "word", lambda words: "q" * len(words))))
    assert report.metadata["counts"]["stale_quotes"] == 10


def tokens(key, with_outside=False, **extra):
    def change(span, text):
        start, rows = span["start"], []
        for word in text[span["start"] : span["end"]].split():
            tag = f"{'I' if rows else 'B'}-{span['label']}"
            rows.append({key: tag, "start": start, "end": start + len(word)} | dict.fromkeys(extra, word))
            start += len(word) + 1
        return rows + [{key: "O", "start": 0, "end": 9}] * (with_outside and span["label"] == "PER")

    return change


@pytest.mark.parametrize(
    "change", [tokens("entity", word=1), tokens("label"), tokens("tag", True), tokens("type", text=1)]
)
def test_tokens_with_tags_and_no_index_are_joined_on_either_side(change, corpus):
    tagged = system(change)
    tagged_gold = [record | own for record, own in zip(GOLD, tagged, strict=True)]
    runs = [
        overall(GOLD, tagged),
        overall(TEXTLESS, tagged),
        overall(GOLD, as_table(tagged, corpus)),
        overall(GOLD, extractor=as_extractor(tagged)),
        overall(tagged_gold, TEXTLESS),
        overall(tagged_gold, tagged),
    ]
    for figures in runs:
        assert (figures["gold_count"], figures["prediction_count"], figures["exact_matches"]) == (10, 10, 10)


def test_labels_that_only_look_like_tags_stay_as_they_are():
    gold = [record | {"spans": [span | {"label": "B-cell"} for span in record["spans"]]} for record in GOLD]
    report = benchreg.run("spans", data=gold, predictions=system(moved(0), gold))
    assert report.metrics["by_label"]["B-cell"]["exact_matches"] == 10
    tagged = [record | own for record, own in zip(GOLD, system(tokens("label")), strict=True)]
    assert overall(tagged, system(tokens("label")), labels="B-PER,I-PER")["exact_matches"] == 11


def crlf_case(name, text, words):
    """Gold whose quote shows that it counts CRLF as one, and a prediction that counts so and has no quote."""
    start = text.replace("\r\n", "\n").index(words)
    span = {"label": "A", "start": start, "end": start + len(words)}
    return {"id": name, "text": text, "spans": [span | {"quote": words}]}, {"id": name, "spans": [span]}


TIED = crlf_case("tied", "a\r\nb\r\nc\r\nd\r\ncat dog", "dog")
TELLING = crlf_case("telling", "a\r\nb\r\nthe zorvatin", "zorvatin")


def test_a_text_that_does_not_show_how_its_offsets_count_follows_the_others():
    for cases in ([TIED, TELLING], [TELLING, TIED]):
        gold, predictions = map(list, zip(*cases, strict=True))
        assert overall(gold, predictions)["exact_matches"] == 2
    stored = [{"id": "tied", "spans": [[16, 19, "A"]]}, {"id": "telling", "spans": [[10, 18, "A"]]}]
    assert overall([TIED[0], TELLING[0]], stored)["exact_matches"] == 2


@pytest.mark.parametrize("suite", ["spans", "deid"])
def test_offsets_that_no_text_shows_how_to_count_are_refused(suite):
    assert "do not show whether" in refusal([TIED[0]], [TIED[1]], suite=suite)


def test_offsets_that_no_text_shows_how_to_count_can_be_taken_as_written():
    assert overall([TIED[0]], [TIED[1]], offsets="as-written")["exact_matches"] == 0


# The second text of each is faulty, which shows that the texts were counted before they were checked.
FAULTY = [GOLD[0], GOLD[1] | {"spans": [{"label": "PER", "start": 9, "end": 3}]}, *GOLD[2:]]
LARGE = {
    "g.jsonl": "".join(f"{json.dumps(record)}\n" for record in FAULTY[:4]) + '{"spans": [broken\n',
    "g.json": json.dumps(FAULTY),
    "g.csv": table([{"id": one["id"], "text": one["text"], **span} for one in FAULTY for span in one["spans"]]),
    "g.conll": "-DOCSTART- O\n\n# one\nAnn B-PER\nLee I-PER\n\nsaw O\nBo X-Y-Z\n\n" + "Al B-PER\nran O\n\n" * 3,
    "g.pubtator": "".join(f"{n}|t|Title\n{n}|a|Text\n{n}\t{n}\t0\tTitle\tA\tD1\n\n" for n in range(5)),
}


@pytest.mark.parametrize("name", LARGE)
def test_too_many_texts_are_refused_before_they_are_checked(name, corpus):
    path = corpus({name: LARGE[name]}) / name
    for limit, code in ((4, "case_limit_exceeded"), (5, "gold_invalid")):
        with pytest.raises(benchreg.Refusal) as caught:
            benchreg.run("spans", data=path, extractor=lambda text: [], max_cases=limit)
        assert caught.value.code == f"spans_{code}"


def test_the_texts_of_other_annotators_do_not_count_towards_the_limit(corpus):
    lines = [json.dumps(record | {"annotator": name}) for record in GOLD for name in "ab"]
    path = corpus({"g.jsonl": "\n".join(lines)}) / "g.jsonl"
    report = benchreg.run("spans", data=path, predictions=TEXTLESS, max_cases=5, options={"annotator": "a"})
    assert report.metrics["overall"]["exact_f1"] == 1


@pytest.mark.parametrize("heading", ["Task ID", "task", "File", "filename"])
def test_predictions_with_nothing_else_name_their_case_by_its_task_or_file(heading, corpus):
    rows = [{heading: record["id"], **span} for record in GOLD for span in record["spans"]]
    assert overall(GOLD, corpus({"rows.csv": table(rows)}) / "rows.csv")["exact_f1"] == 1
    assert overall(GOLD, [{heading: record["id"], "spans": record["spans"]} for record in GOLD])["exact_f1"] == 1


def test_a_phrase_around_part_of_a_word_and_the_number_of_a_token_are_no_misplaced_words(corpus):
    span = {"label": "UNIT", "start": 7, "end": 9}
    gold = [{"id": "a", "text": "Takes 5mg at night, 2 times", "spans": [span]}]
    assert overall(gold, [{"id": "a", "spans": [span | {"phrase": "Takes 5mg at night"}]}])["exact_f1"] == 1
    assert overall(gold, as_table([{"id": "a", "spans": [span | {"token": 2}]}], corpus))["exact_f1"] == 1


@pytest.mark.parametrize("key", ["quote", "text", "word"])
@pytest.mark.parametrize("gold", [GOLD, TEXTLESS])
def test_quoted_spans_that_all_lie_one_distance_away_are_refused(key, gold):
    assert "offsets" in refusal(gold, system(moved(3, key)))


def test_tags_beside_plain_labels_are_refused():
    mixed = system(lambda span, text: tokens("label")(span, text) if span["label"] == "PER" else [span])
    assert "others are not" in refusal(GOLD, mixed)
