"""A large CoNLL file of real sentences, with gold tags and a system's, for benchmarks/speed.py."""

import random
from itertools import cycle
from pathlib import Path

SEQEVAL = """
import sys
from seqeval.metrics import classification_report
gold, predicted = [], []
for block in open(sys.argv[1], encoding="utf-8").read().strip().split("\\n\\n"):
    rows = [line.split() for line in block.splitlines()]
    gold.append([row[-2] for row in rows])
    predicted.append([row[-1] for row in rows])
print(classification_report(gold, predicted))
"""


def write_conll(folder: Path, count: int) -> Path:
    """The sentences of the folder's files, repeated, each with a last token of its own so that no two are equal.

    The prediction is the gold with one tag in fifty drawn afresh.
    """
    path = Path(f"sentences-{count}.conll")
    blocks = (block for file in sorted(folder.glob("*.tsv")) for block in file.read_text("utf-8").split("\n\n"))
    sentences = [[line.split() for line in block.splitlines()] for block in blocks if block.strip()]
    tags = sorted({tag for sentence in sentences for _, tag in sentence})
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number, sentence in zip(range(count), cycle(sentences)):
            for token, tag in sentence:
                file.write(f"{token} {tag} {chance.choice(tags) if chance.random() < 0.02 else tag}\n")
            file.write(f"{number} O O\n\n")
    return path
