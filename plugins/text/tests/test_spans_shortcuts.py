"""The quick ways of reading, pairing and scoring spans give what the plain ones give."""

import random

import pytest

import benchreg
from benchreg_text import SpanReader, outline_of
from benchreg_text._spans.task import SpansTask
from benchreg_text._task import Case

WORDS = ["Ann", "takes", "zorvatin", "at", "night", "Zoë"]


def random_rows(chance, count):
    rows = []
    for _ in range(count):
        start = chance.randrange(0, 40, 2)
        rows.append((chance.choice("ab"), "", start, start + chance.choice([2, 2, 3, 6])))
    return rows


def test_the_tally_of_an_outline_is_that_of_the_verdicts():
    chance, task = random.Random(0), SpansTask()
    with_overlaps = 0
    for _ in range(4000):
        gold = sorted(random_rows(chance, chance.randrange(7)))
        found = [row for row in gold if chance.random() < 0.6] + random_rows(chance, chance.randrange(4))
        rows = sorted((*row, chance.choice([0.5, 0.9])) for row in found)
        case = Case(None, "x" * 50, tuple(gold), ({"a", "b"},))
        assert task.score(case, rows, {}) == task.scorecard.tally(task.judge(case, rows, {}))
        with_overlaps += any(part[4] for part in outline_of(gold, rows, with_overlaps=True) or ())
    assert with_overlaps > 100


def random_span(chance, text, extras):
    word = chance.choice(WORDS)
    start = text.index(word)
    span = {"label": chance.choice(["A", "B"]), "start": start, "end": start + len(word)}
    choices = {"text": [word, word.lower(), None], "word": [word, word.upper()], "score": [0.2, 0.7, 1, None]}
    for key in extras:
        if chance.random() < 0.8:
            span[key] = chance.choice(choices[key])
    if chance.random() < 0.03:
        span |= chance.choice([{"start": start + 1}, {"end": str(span["end"])}, {"label": "a"}, {"end": 999}])
    return span


def outcome(gold, predictions, options):
    try:
        return benchreg.run("spans", data=gold, predictions=predictions, options=options).to_json()
    except benchreg.Refusal as refusal:
        return refusal.cause


@pytest.mark.parametrize("seed", range(40))
def test_a_file_reads_the_same_without_the_shortcuts(seed, monkeypatch):
    chance = random.Random(seed)
    extras = chance.sample(["text", "word", "score"], chance.randrange(4))
    gold, predictions = [], []
    for number in range(8):
        text = " ".join(chance.sample(WORDS, len(WORDS)))
        spans = [random_span(chance, text, extras) for _ in range(3)]
        gold.append({"id": number, "text": text, "spans": spans[:2]})
        predictions.append({"id": str(number), "spans": spans[1:]} | ({"text": text} if seed % 2 else {}))
    chance.shuffle(predictions)
    options = {"threshold": 0.5} if "score" in extras and seed % 3 else {}
    quick = outcome(gold, predictions, options)
    monkeypatch.setattr(SpanReader, "_plain_rows", lambda *arguments, **keywords: None)
    monkeypatch.setattr("benchreg_text._corpus.pairing._by_id_alone", lambda documents, cases: None)
    monkeypatch.setattr("benchreg_text._spans.corrections._are_mostly_right", lambda pairs: False)
    assert outcome(gold, predictions, options) == quick
