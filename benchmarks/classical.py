"""Two trained classical models for the leaderboard. Their settings are the usual ones, and were tuned on nothing."""

import re
import tempfile
from pathlib import Path

from benchreg import Extractor

TOKEN = re.compile(r"\w+|[^\w\s]")


def load_logistic(options):
    """TF-IDF over words and their pairs, and over characters, with a logistic regression for each label."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_union

    examples = options["training"]
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    vectors = make_union(words, TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True))
    rows = vectors.fit_transform([example["text"] for example in examples])
    models = {
        label: LogisticRegression(class_weight="balanced").fit(rows, [label in one["labels"] for one in examples])
        for label in sorted({label for example in examples for label in example["labels"]})
    }

    def classify(text):
        row = vectors.transform([text])
        return {label: round(float(model.predict_proba(row)[0, 1]), 3) for label, model in models.items()}

    return classify


def features(tokens):
    words = [token[0] for token in tokens]
    shapes = [
        re.sub(r"(.)\1+", r"\1", re.sub(r"\d", "0", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", w)))) for w in words
    ]
    for place, word in enumerate(words):
        lower = word.lower()
        own = [f"suffix={lower[-size:]}" for size in (2, 3, 4, 5)] + [f"prefix={lower[:size]}" for size in (3, 4)]
        for near in range(max(0, place - 2), min(len(words), place + 3)):
            own += [f"word{near - place}={words[near].lower()}", f"shape{near - place}={shapes[near]}"]
        yield own


def load_crf(options):
    """A linear-chain conditional random field over words, their shapes and their affixes, two words to each side."""
    import pycrfsuite

    trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False)
    for example in options["training"]:
        tokens = list(TOKEN.finditer(example["text"]))
        tags = ["O"] * len(tokens)
        for span in example["spans"]:
            inside = [place for place, token in enumerate(tokens) if span["start"] <= token.start() < span["end"]]
            for place in inside:
                tags[place] = f"{'B' if place == inside[0] else 'I'}-{span['label']}"
        trainer.append(list(features(tokens)), tags)
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(model := str(Path(folder, "model")))
        tagger.open(model)

    def find(text):
        tokens, spans, last = list(TOKEN.finditer(text)), [], "O"
        for token, tag in zip(tokens, tagger.tag(list(features(tokens))), strict=True):
            if tag[0] == "I" and tag[2:] == last[2:]:
                spans[-1]["end"] = token.end()
            elif tag != "O":
                spans.append({"label": tag[2:], "start": token.start(), "end": token.end()})
            last = tag
        return spans

    return find


LOGISTIC = Extractor("logistic", "labels", load=load_logistic, needs=["training"], version="1")
CRF = Extractor("crf", "spans", load=load_crf, needs=["training"], version="1")
