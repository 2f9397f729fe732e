"""What only resembles a misread file is scored: a poor system, a key named word, and more rows than texts."""

import json
import random
import re

import pytest
from test_spans_misread import GOLD, as_extractor, as_table, moved, overall, refusal, system

import benchreg

WORDS = ["the", "a", "of", "aspirin", "pain", "chest", "fever", "in", "patient", "denies", "heart", "hypertension"]


def corpus_of(chance, texts, spans, is_chinese=False):
    gold = []
    for number in range(texts):
        if is_chinese:
            text = "".join(chance.choices("患者头痛发热阿司匹林胸服用三天", k=12 * spans + 12))
        else:
            text = " ".join(chance.choices(WORDS, k=6 * spans + 6))
        places = [word.span() for word in re.finditer("[a-z]{4,}|[^ a-z]{2}", text)]
        chosen = chance.sample(places, min(spans, len(places)))
        gold.append({"id": number, "text": f"{text} {number}", "spans": [[*span, "A"] for span in chosen]})
    return gold


def random_spans(chance, record):
    starts = chance.choices(range(len(record["text"]) - 9), k=4 * len(record["spans"]))
    return [[start, start + chance.randint(3, 9), "A"] for start in starts]


def one_random_span(chance, record):
    return random_spans(chance, record)[:1]


def pieces(chance, record):
    found = []
    for start, end, label in record["spans"]:
        size = min(3, end - start - 1)
        found += [[first, min(end, first + size), label] for first in range(start, end, size)]
    return found


@pytest.mark.parametrize("guess", [random_spans, one_random_span, pieces])
@pytest.mark.parametrize("is_chinese", [False, True])
@pytest.mark.parametrize(("texts", "spans"), [(1, 10), (3, 2), (10, 1), (20, 3)])
def test_a_poor_system_is_scored_and_not_taken_for_a_shifted_one(guess, is_chinese, texts, spans):
    chance = random.Random(texts)
    gold = corpus_of(chance, texts, spans, is_chinese)
    found = {record["text"]: guess(chance, record) for record in gold}
    predictions = [{"id": record["id"], "spans": found[record["text"]]} for record in gold]
    expected = overall(gold, predictions, offsets="as-written")
    assert overall(gold, predictions) == expected
    assert overall(gold, extractor=lambda text: found[text]) == expected


@pytest.mark.parametrize("spans", [1, 2, 5])
def test_a_shifted_system_that_also_makes_mistakes_is_refused(spans):
    chance = random.Random(0)
    gold = corpus_of(chance, 30, spans)
    found = {}
    for record in gold:
        record["text"] += " and no more"
        kept = [[start + 7, end + 7, label] for start, end, label in record["spans"] if chance.random() < 0.8]
        found[record["text"]] = kept or one_random_span(chance, record)
    predictions = [{"id": record["id"], "spans": found[record["text"]]} for record in gold]
    assert "a fixed distance" in refusal(gold, predictions)
    assert "a fixed distance" in refusal(gold, extractor=lambda text: found[text])


@pytest.mark.parametrize("key", ["word", "token", "phrase", "surface"])
@pytest.mark.parametrize("value", ["telephoned", "nothing further was discussed", "t1", "in", "NOUN"])
def test_a_key_named_word_that_holds_something_else_changes_nothing(key, value, corpus):
    plain, marked = system(moved(0)), system(moved(0, key, lambda words: value))
    marked_gold = [record | own for record, own in zip(GOLD, marked, strict=True)]
    expected = benchreg.run("spans", data=GOLD, predictions=plain).to_json()
    assert benchreg.run("spans", data=marked_gold, predictions=marked).to_json() == expected
    assert overall(GOLD, as_table(marked, corpus))["exact_f1"] == 1
    assert overall(GOLD, extractor=as_extractor(marked))["exact_f1"] == 1


PLACES = [
    lambda start, end: {"start": start, "end": end},
    lambda start, end: {"offset": start, "length": end - start},
    lambda start, end: {"span": [start, end]},
]


@pytest.mark.parametrize(("start_by", "end_by"), [(1, 1), (1, 0), (0, -1), (-1, -1)])
@pytest.mark.parametrize("place", PLACES)
def test_a_file_with_words_that_is_off_by_one_is_corrected(start_by, end_by, place):
    def change(span, text):
        word = text[span["start"] : span["end"]].lower()
        return [{"label": span["label"], "word": word} | place(span["start"] + start_by, span["end"] + end_by)]

    predictions = system(change)
    before = json.dumps(predictions)
    assert overall(GOLD, predictions)["exact_matches"] == 10
    assert overall(GOLD[:1], predictions[:1])["exact_matches"] == 2
    shifted_gold = [record | own for record, own in zip(GOLD, predictions, strict=True)]
    assert overall(shifted_gold, system(moved(0)))["exact_matches"] == 10
    assert overall(GOLD, predictions, offsets="as-written")["exact_matches"] == 0
    assert json.dumps(predictions) == before


def test_words_correct_a_table_and_a_text_with_no_blanks(corpus):
    gold = [{"id": "a", "text": "患者头痛发热三天", "spans": [[2, 4, "A"], [4, 6, "A"]]}]
    spans = [
        {"label": "A", "start": 3, "end": 5, "word": "头 痛"},
        {"label": "A", "start": 5, "end": 7, "word": "发 热"},
    ]
    assert overall(gold, as_table([{"id": "a", "spans": spans}], corpus))["exact_matches"] == 2


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


ROWS = [{"id": n, "text": f"aa bb {n}", "label": "A", "start": at, "end": at + 2} for n in range(3) for at in (0, 3)]
NESTED = [{"id": n, "text": f"aa {n}", "spans": [[0, 2, "A"]], "runs": [{"spans": []}] * n} for n in range(3)]
SENTENCES = "".join(f"w{n} B-A\nx O\n\n" for n in range(3))
THREE_TEXTS = {
    "tokens.jsonl": lines(row | {"tokens": ["aa"]} for row in ROWS),
    "ids.jsonl": lines(row | {"id": str(row["id"])} if row["start"] else row for row in ROWS),
    "nested.jsonl": lines(NESTED),
    "nested.json": json.dumps(NESTED),
    "header.conll": f"token tag\n\n{SENTENCES}",
    "mark.conll": f"\ufeff-DOCSTART- O\n\n{SENTENCES}",
}


@pytest.mark.parametrize("name", THREE_TEXTS)
def test_only_texts_count_towards_the_limit(name, corpus):
    path = corpus({name: THREE_TEXTS[name]}) / name
    assert benchreg.run("spans", data=path, extractor=lambda text: [], max_cases=3).fixture_count == 3


def test_an_extractor_is_not_held_to_its_words_if_its_offsets_count_as_written():
    extractor = as_extractor(system(moved(1, "word")))
    assert "its offsets" in refusal(GOLD, extractor=extractor)
    assert overall(GOLD, extractor=extractor, offsets="as-written")["exact_matches"] == 0


def test_words_that_show_a_line_end_counted_as_one_tell_how_the_predictions_may_count():
    span = {"label": "A", "start": 8, "end": 16}
    gold = [{"id": "a", "text": "Dose\r\nof zorvatin today", "spans": [span | {"word": "zorvatin"}]}]
    assert overall(gold, [{"id": "a", "spans": [span]}])["exact_matches"] == 1


def test_pieces_that_may_be_offsets_one_short_are_scored_with_a_warning(caplog):
    def in_two(span, text):
        return [span | {"end": span["end"] - 1}, span | {"start": span["end"] - 1}]

    assert overall(GOLD, system(in_two))["prediction_count"] == 20
    assert "Check the offsets" in caplog.text
