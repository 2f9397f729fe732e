"""Invented notes with many labels, and two systems' predictions, for the rows on statistics in benchmarks/speed.py."""

import json
import random
from pathlib import Path

_WORDS = 12
_WORD_LENGTH = 8
_WEIGHTS = (1, 3.5, 12.25)


def write_study(suite: str, notes: int, labels: int, sites: int = 100) -> tuple[Path, Path, Path]:
    """The gold of `labels` or `spans`, and the predictions of a weaker and of a stronger system.

    Half of the labels in a note are drawn evenly, and half with a long tail, as diagnosis codes have.
    """
    chance = random.Random(0)
    names = [f"code{number}" for number in range(labels)]

    def draw() -> str:
        if chance.random() < 0.5:
            return chance.choice(names)
        return names[int(labels ** chance.random()) - 1]

    lines: list[list[str]] = [[], [], []]
    for number in range(notes):
        text = "".join(f"w{chance.randrange(10**6):06} " for _ in range(_WORDS))
        gold = {word: draw() for word in range(chance.randint(1, _WORDS))}
        stratum = number % len(_WEIGHTS)
        attributes = {"site": f"s{number % sites}", "stratum": stratum, "weight": _WEIGHTS[stratum]}
        lines[0].append(json.dumps({"id": number, "text": text, **attributes, suite: _items(suite, gold)}))
        for own, accuracy in zip(lines[1:], (0.75, 0.8), strict=True):
            found = {word: label if chance.random() < accuracy else draw() for word, label in gold.items()}
            own.append(json.dumps({"id": number, suite: _items(suite, found)}))
    gold_path, weaker, stronger = (Path(f"{suite}-{notes}-{labels}-{name}.jsonl") for name in ("gold", "a", "b"))
    for path, own in zip((gold_path, weaker, stronger), lines, strict=True):
        path.write_text("\n".join(own) + "\n", encoding="utf-8")
    return gold_path, weaker, stronger


def _items(suite: str, labelled_words: dict[int, str]) -> list[object]:
    if suite == "labels":
        return sorted(set(labelled_words.values()))
    spans = []
    for word, label in labelled_words.items():
        start = word * _WORD_LENGTH
        spans.append({"label": label, "start": start, "end": start + _WORD_LENGTH - 1})
    return spans
