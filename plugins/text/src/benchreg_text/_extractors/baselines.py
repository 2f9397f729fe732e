"""Two systems with no model, learnt from a training split. A system that is worth having beats them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from benchreg import Options

_TOKEN = re.compile(r"\w+|[^\w\s]")
_WORD = re.compile(r"[^\W\d_]{3,}")
_LONGEST_PHRASE = 12
_SHORTEST_FOLDED = 5
_STEM = 6

_Phrase = tuple[str, ...]


def load_dictionary(options: Options) -> Callable[[str], list[dict[str, Any]]]:
    """The longest known phrases, from left to right, each with its commonest label and attributes.

    A phrase is known if at least half of its occurrences in the training split are spans. That share is its confidence.
    """
    readings: defaultdict[_Phrase, Counter[tuple[Any, ...]]] = defaultdict(Counter)
    for example in options["training"]:
        for span in example["spans"]:
            phrase = _tokens(example["text"][span["start"] : span["end"]])[0]
            if 0 < len(phrase) <= _LONGEST_PHRASE:
                readings[phrase][span["label"], *sorted(span.get("attributes", {}).items())] += 1
    longest = _longest(readings)
    occurrences = Counter(
        phrase for example in options["training"] for phrase, _, _ in _find(example["text"], readings, longest)
    )
    known = {}
    for phrase, counts in readings.items():
        if (confidence := min(1.0, counts.total() / max(1, occurrences[phrase]))) >= 0.5:
            label, *attributes = min(counts, key=lambda reading: (-counts[reading], reading))
            known[phrase] = {"label": label, "attributes": dict(attributes), "confidence": confidence}
    longest = _longest(known)
    return lambda text: [
        {**known[phrase], "start": start, "end": end} for phrase, start, end in _find(text, known, longest)
    ]


def _tokens(text: str) -> tuple[_Phrase, Sequence[re.Match[str]]]:
    """Capitals are ignored, but for a short word in capitals alone: AS is a disease, and "as" is not."""
    matches = list(_TOKEN.finditer(text))
    words = (match[0] for match in matches)
    return tuple(
        word if word.isupper() and 1 < len(word) < _SHORTEST_FOLDED else word.casefold() for word in words
    ), matches


def _longest(phrases: Any) -> dict[str, int]:
    lengths: dict[str, int] = {}
    for phrase in phrases:
        lengths[phrase[0]] = max(lengths.get(phrase[0], 0), len(phrase))
    return lengths


def _find(text: str, phrases: Any, longest: dict[str, int]) -> Iterator[tuple[_Phrase, int, int]]:
    words, matches = _tokens(text)
    at = 0
    while at < len(words):
        sizes = range(min(longest.get(words[at], 0), len(words) - at), 0, -1)
        size = next((size for size in sizes if words[at : at + size] in phrases), 0)
        if size:
            yield words[at : at + size], matches[at].start(), matches[at + size - 1].end()
        at += size or 1


def load_keywords(options: Options) -> Callable[[str], dict[str, float]]:
    """A label's confidence is that of the text's most telling word: the share of its training texts with the label.

    Two more texts are added to each denominator, so a word needs to have been seen twice to reach one half.
    """
    texts: Counter[str] = Counter()
    labelled: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in options["training"]:
        for stem in _stems(example["text"]):
            texts[stem] += 1
            labelled[stem].update(example["labels"])

    def classify(text: str) -> dict[str, float]:
        shares: dict[str, float] = {}
        for stem in _stems(text):
            for label, count in labelled.get(stem, {}).items():
                shares[label] = max(shares.get(label, 0), count / (texts[stem] + 2))
        return shares

    return classify


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in _WORD.findall(text.casefold())}
