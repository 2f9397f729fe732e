"""A system with no model, which links the spans of a sentence as a training split links those like them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, TypeAlias

from benchreg import Options, UsageError
from benchreg_text._extractors.baselines import load_dictionary

Span: TypeAlias = dict[str, Any]
#: What is known of a pair, such as the labels of its ends. Pairs of one kind are treated alike.
Kind: TypeAlias = tuple[Any, ...]

_SENTENCE_END = re.compile(r"[.!?]\s+(?=[^a-z])|\n")
# A span is paired with this many of those that follow it, so the work grows only with the length of the text.
_REACH = 10
_OFTEN = 3


def load(options: Options) -> Callable[[Any], list[dict[str, Any]]]:
    """Each kind of pair gets its commonest label, and as its confidence the share of such pairs with that label.

    The kinds that are linked are the surest ones, down to where F1 on the training split is highest. Unless the spans
    are given, those of the dictionary are used.
    """
    links_concepts = options["ends"] == "concepts"
    candidates = _concept_pairs if links_concepts else _mention_pairs
    pairs: Counter[Kind] = Counter()
    labels: defaultdict[Kind, Counter[str]] = defaultdict(Counter)
    gold_count = 0
    for example in options["training"]:
        gold: defaultdict[tuple[Any, Any], list[str]] = defaultdict(list)
        for relation in example["relations"]:
            if ("concept" in relation["head"]) != links_concepts:
                raise UsageError("One of the gold and the training split links concepts, and the other mentions.")
            gold[_identity(relation["head"]), _identity(relation["tail"])].append(relation["label"])
            gold_count += 1
        for kind, head, tail in candidates(example["text"], example["spans"]):
            pairs[kind] += 1
            labels[kind].update(gold.get((_identity(head), _identity(tail)), ()))
    rules = _best_rules(pairs, labels, gold_count)
    find_spans = _span_finder(options["training"])

    def link(given: Any) -> list[dict[str, Any]]:
        text, spans = (given, find_spans(given)) if isinstance(given, str) else (given["text"], given["spans"])
        found = candidates(text, spans)
        return [{**rules[kind], "head": head, "tail": tail} for kind, head, tail in found if kind in rules]

    return link


def _identity(end: Span) -> Any:
    return end["concept"] if "concept" in end else (end["start"], end["end"])


def _best_rules(pairs: Counter[Kind], labels: dict[Kind, Counter[str]], gold_count: int) -> dict[Kind, dict[str, Any]]:
    ranked = []
    for kind, counts in labels.items():
        if counts:
            label = min(counts, key=lambda name: (-counts[name], name))
            ranked.append((counts[label] / pairs[kind], kind, label))
    ranked.sort(reverse=True)
    matches = predicted = best_size = 0
    best_f1 = 0.0
    for size, (_, kind, label) in enumerate(ranked, 1):
        matches += labels[kind][label]
        predicted += pairs[kind]
        f1 = 2 * matches / (gold_count + predicted)
        if f1 > best_f1:
            best_f1, best_size = f1, size
    return {kind: {"label": label, "confidence": confidence} for confidence, kind, label in ranked[:best_size]}


def _span_finder(training: Sequence[dict[str, Any]]) -> Callable[[str], list[Span]]:
    examples = []
    for example in training:
        spans = [{**span, "attributes": {"concepts": tuple(span.get("concepts", ()))}} for span in example["spans"]]
        examples.append({"text": example["text"], "spans": spans})
    find = load_dictionary({"training": examples})
    return lambda text: [{**span, **span["attributes"]} for span in find(text)]


def _sentences(text: str, spans: Sequence[Span]) -> dict[int, list[Span]]:
    """The spans of each sentence that has any, by the sentence's number."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    sentences = defaultdict(list)
    for span in spans:
        sentences[bisect_right(ends, span["start"])].append(span)
    return sentences


def _neighbours(spans: Sequence[Span]) -> Iterator[tuple[Span, Span, Sequence[Span]]]:
    """Each two spans within reach, both ways round, with those between them."""
    for first, span in enumerate(spans):
        for second in range(first + 1, min(len(spans), first + 1 + _REACH)):
            between = spans[first + 1 : second]
            yield span, spans[second], between
            yield spans[second], span, between


def _mention_pairs(text: str, spans: Sequence[Span]) -> Iterator[tuple[Kind, Span, Span]]:
    """A pair's kind has its labels, its order, and whether a span like either end lies between them."""
    for own in _sentences(text, spans).values():
        for head, tail, between in _neighbours(own):
            labels = head["label"], tail["label"]
            passed = {span["label"] for span in between}
            kind = (*labels, head["start"] < tail["start"], *(label in passed for label in labels))
            yield kind, {"start": head["start"], "end": head["end"]}, {"start": tail["start"], "end": tail["end"]}


def _concept_pairs(text: str, spans: Sequence[Span]) -> Iterator[tuple[Kind, Span, Span]]:
    """A pair's kind has its labels, how many sentences have both concepts, and whether the first sentence has each."""
    sentences = _sentences(text, spans)
    in_title = {concept for span in sentences.get(0, ()) for concept in span.get("concepts", ())}
    shared: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
    for number, own in sentences.items():
        for head, tail, _ in _neighbours(own):
            for concepts in product(head.get("concepts", ()), tail.get("concepts", ())):
                shared[head["label"], tail["label"], *concepts].add(number)
    for (head_label, tail_label, head_id, tail_id), numbers in shared.items():
        kind = head_label, tail_label, min(len(numbers), _OFTEN), head_id in in_title, tail_id in in_title
        yield kind, {"concept": head_id}, {"concept": tail_id}
