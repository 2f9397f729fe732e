"""The official counts, quirks included.

A row's counts are named like "TP Drug StatusTime past". Labels have no blanks, so the name splits again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

from benchreg import Options, Tally, import_extra
from benchreg_sdoh._n2c2.events import Argument, Event, EventCase, restored
from benchreg_sdoh._n2c2.names import COLUMNS, shown_rows, with_safe_names
from benchreg_sdoh._n2c2.totals import column_total
from benchreg_text import match_overlapping, offset_hints, ratio

Pairs: TypeAlias = list[tuple[int, int]]


def score(case: EventCase, prediction: Any, options: Options) -> Tally:
    """The tally of one note."""
    counts = count_note(case.counted_text, case.events, restored(prediction), options)
    return Tally(with_safe_names(counts, case, options))


def count_note(text: str, gold: Sequence[Event], predicted: Sequence[Event], options: Options) -> dict[str, int]:
    """The counts of one note."""
    counts: Counter[str] = Counter()
    for column, events in (("NT", gold), ("NP", predicted)):
        for event in events:
            counts[f"{column} {event.type} Trigger {event.value}"] += 1
            for argument in event.arguments:
                size = len(_tokens(text, argument)) if counts_tokens(argument, options) else 1
                counts[f"{column} {event.type} {argument.type} {argument.value}"] += size
    aligned = align_triggers(gold, predicted, options["score_trig"])
    for index, partner in aligned:
        event, found = gold[index], predicted[partner]
        counts[f"TP {event.type} Trigger {event.value}"] += 1
        for own, other in match_arguments(event, found, options):
            argument, size = event.arguments[own], 1
            if counts_tokens(argument, options):
                size = longest_common_run(_tokens(text, argument), _tokens(text, found.arguments[other]))
            counts[f"TP {event.type} {argument.type} {argument.value}"] += size
    alignable = len(aligned)
    # Only overlap can be aligned badly: under the other criteria, any free trigger that fits is as good as another.
    if options["score_trig"] == "overlap" and alignable < min(len(gold), len(predicted)):
        alignable = _most_overlaps(gold, predicted)
    counts.update(gold_triggers=len(gold), predicted_triggers=len(predicted), aligned=len(aligned), alignable=alignable)
    gold_spans = [(event.start, event.end) for event in gold]
    predicted_spans = [(event.start, event.end) for event in predicted]
    exact = len(set(gold_spans).intersection(predicted_spans))
    if exact or not gold:
        counts["exact_triggers"] = exact
    else:
        counts.update(offset_hints(text, gold_spans, predicted_spans))
    return dict(counts)


def counts_tokens(argument: Argument, options: Options) -> bool:
    """Whether an argument is counted in tokens, and not as one."""
    return options["score_span"] == "partial" and argument.type not in options["labeled_args"]


def align_triggers(gold: Sequence[Event], predicted: Sequence[Event], criterion: str) -> Pairs:
    """The (gold index, predicted index) of each aligned pair of events."""
    if criterion == "min_dist":
        return _one_to_one(_nearest_first(gold, predicted))
    candidates = []
    for index, own in enumerate(gold):
        for partner, other in enumerate(predicted):
            if own.type == other.type and _spans_fit(own, other, criterion):
                candidates.append((index, partner))
    return _one_to_one(candidates)


def _nearest_first(gold: Sequence[Event], predicted: Sequence[Event]) -> Pairs:
    """Every pair of events of one type, ordered by the distance between their triggers' midpoints."""
    candidates = []
    for index, own in enumerate(gold):
        for partner, other in enumerate(predicted):
            if own.type == other.type:
                twice_distance = abs(own.start + own.end - other.start - other.end)
                candidates.append((twice_distance, index, partner))
    candidates.sort()
    return [(index, partner) for _, index, partner in candidates]


def match_arguments(gold: Event, predicted: Event, options: Options) -> Pairs:
    """The matched arguments of two aligned events. Those that count tokens are not paired one to one."""
    whole: Pairs = []
    by_tokens: Pairs = []
    for index, own in enumerate(gold.arguments):
        for partner, other in enumerate(predicted.arguments):
            if own.type != other.type:
                continue
            if own.type in options["labeled_args"]:
                if own.value == other.value and _spans_fit(own, other, options["score_labeled"]):
                    whole.append((index, partner))
            elif _spans_fit(own, other, options["score_span"]):
                if counts_tokens(own, options):
                    by_tokens.append((index, partner))
                else:
                    whole.append((index, partner))
    return _one_to_one(whole) + by_tokens


def _spans_fit(own: Event | Argument, other: Event | Argument, criterion: str) -> bool:
    if criterion == "exact":
        return own.start == other.start and own.end == other.end
    return criterion == "label" or (own.start < other.end and other.start < own.end)


def _one_to_one(candidates: Pairs) -> Pairs:
    """Greedily, each candidate in turn whose two members are both still free."""
    pairs: dict[int, int] = {}
    taken = set()
    for index, partner in candidates:
        if index not in pairs and partner not in taken:
            pairs[index] = partner
            taken.add(partner)
    return list(pairs.items())


def _most_overlaps(gold: Sequence[Event], predicted: Sequence[Event]) -> int:
    def spans(events: Sequence[Event], kind: str) -> list[tuple[int, int]]:
        return [(event.start, event.end) for event in events if event.type == kind]

    kinds = {event.type for event in gold}
    return sum(len(match_overlapping(spans(gold, kind), spans(predicted, kind))) for kind in kinds)


def longest_common_run(left: Sequence[str], right: Sequence[str]) -> int:
    """The length of the longest run of tokens that both hold."""
    # With a character for each token, the search is the interpreter's own for substrings.
    letters: dict[str, str] = {}
    spelt = []
    for tokens in (left, right):
        spelt.append("".join([letters.setdefault(token, chr(len(letters))) for token in tokens]))
    shorter, longer = sorted(spelt, key=len)
    if shorter in longer:
        return len(shorter)
    best = 0
    for start in range(len(shorter)):
        while start + best < len(shorter) and shorter[start : start + best + 1] in longer:
            best += 1
    return best


@cache
def tokenizer() -> Callable[[str], Any]:
    """spaCy's blank English tokenizer, or `Unavailable` without the extra."""
    tokenize: Callable[[str], Any] = import_extra("spacy", "spacy").blank("en").tokenizer
    return tokenize


def _tokens(text: str, argument: Argument) -> list[str]:
    words = text[argument.start : argument.end] if argument.quote is None else argument.quote
    return [token.text for token in tokenizer()(" ".join(words.split()))]


def summarise(total: Tally, options: Options) -> dict[str, Any]:
    """A report's metrics. Under `partial`, tokens and events do not add up, so `overall` has only the triggers."""
    counts = total.counts
    sums: dict[tuple[str, ...], Counter[str]] = {}
    for row, names in shown_rows(counts).items():
        sums.setdefault(names, Counter()).update({column: counts.get(f"{column} {row}", 0) for column in COLUMNS})
    by_event: dict[str, Any] = {}
    for (event, argument, subtype), own in sums.items():
        by_event.setdefault(event, {}).setdefault(argument, {})[subtype] = rates(own["NT"], own["NP"], own["TP"])
    aligned = counts.get("aligned", 0)
    overall = {
        "triggers_aligned": aligned,
        "triggers_alignable": counts.get("alignable", 0),
        "trigger_f1": ratio(2 * aligned, counts.get("gold_triggers", 0) + counts.get("predicted_triggers", 0)),
    }
    if options["score_span"] != "partial":
        overall |= rates(column_total(counts, "NT"), column_total(counts, "NP"), column_total(counts, "TP"))
    return {"overall": overall, "by_event": by_event}


def rates(gold: int, predicted: int, matches: int) -> dict[str, Any]:
    """A row's counts, with their precision, recall and F1. Matches with no prediction in their row give no F1."""
    return {
        "NT": gold,
        "NP": predicted,
        "TP": matches,
        "precision": ratio(matches, predicted),
        "recall": ratio(matches, gold),
        "f1": ratio(2 * matches, gold + predicted) if predicted or not matches else None,
    }
