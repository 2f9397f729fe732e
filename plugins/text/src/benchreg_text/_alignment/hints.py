"""Why a system's offsets miss, where nothing quotes the words. The evidence is counted, and moves no span."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, islice, product

from benchreg_text._corpus.offsets import is_whole_word, possible_conventions, to_stored
from benchreg_text._matching import Offsets

_PREFIX = "hint."
#: The count of spans that are not whole words, in cases where no offsets are equal.
CUT_WORDS = "hint.cut"
#: The count of spans that lie at one distance from a gold span in all the texts.
ALL_MOVED = "hint.all_moved"
_SHIFTS = {
    (-1, -1): "from_one",
    (-1, 0): "from_one_inclusive",
    (0, 1): "inclusive",
    (0, -1): "too_far",
    (1, 1): "early",
    (1, 0): "early_start",
}
_MOVED = (
    "lie a fixed distance from a gold span: do the offsets count another text, such as one with a heading or "
    "a prompt before it, or a part of it?"
)
_HINTS = {
    "from_one": "start and end one character after a gold span: do they count from 1?",
    "from_one_inclusive": "start one character after a gold span: do they count from 1, and include the end?",
    "inclusive": "end one character before a gold span: do they include the end?",
    "too_far": "end one character after a gold span: do the gold's offsets include the end?",
    "early": "start and end one character before a gold span: do the gold's offsets count from 1?",
    "early_start": "start one character before a gold span: do they take in a blank, or does the gold count from 1?",
    "moved": _MOVED,
    "all_moved": _MOVED,
    "tokens": "would equal a gold span as token offsets: count characters instead.",
    "bytes": "would equal a gold span as offsets in UTF-8 bytes: count characters instead.",
    "habits": "would equal a gold span if one side counts CRLF as one, skips a byte order mark or counts UTF-16 units. "
    "Give each span its quote, and such offsets are mapped.",
}
# Under these readings, a span that is right may lie inside its gold span, once a blank at its edge is left out.
_NARROWED_TO = {
    "inclusive": "inclusive",
    "early": "inclusive",
    "from_one": "from_one_inclusive",
    "from_one_inclusive": "from_one_inclusive",
}
_MOST_COMPARED = 200
_LEAST_LONE_SPANS = 5
_TOKENISERS = (r"\S+", r"\w+|[^\w\s]")


def offset_hints(text: str, gold: Sequence[Offsets], predicted: Sequence[Offsets]) -> dict[str, int]:
    """Counts for the tally of a case in which no offsets are equal: how many would be, under each other reading."""
    wanted = set(gold)
    # A span that is repeated is no further evidence.
    found = sorted({span for span in predicted if span[0] >= 0})
    counts: dict[str, int] = {}
    for start, end in found:
        for (start_by, end_by), name in _SHIFTS.items():
            if (start + start_by, end + end_by) in wanted:
                counts[name] = counts.get(name, 0) + 1
    # Token offsets are several times smaller than the gold's, which spares most cases the tokenising.
    if found and not counts and 2 * max(found)[0] <= max(gold)[0] and len(found) < len(text):
        counts["tokens"] = max(_as_tokens(text, pattern, wanted, found) for pattern in _TOKENISERS)
    if not any(counts.values()) and _has_one_side_cut(text, gold, found):
        counts |= _moved_counts(text, gold, found)
    if "\r\n" in text or not text.isascii():
        moves = [to_stored(text, conventions) for conventions in possible_conventions(text)[1:]]
        counts["habits"] = max(
            (
                len({(move(start), move(end)) for start, end in moved}.intersection(other))
                for move in moves
                for moved, other in ((found, gold), (gold, found))
            ),
            default=0,
        )
        sizes = [(len(text[:start].encode()), len(text[:end].encode())) for start, end in gold[:20]]
        counts["bytes"] = len(set(sizes).intersection(found))
    if any(counts.values()):
        counts["cut"] = sum(not is_whole_word(text, *span) for span in (*gold, *found))
        # A span that was moved may fall on other words by chance.
        counts["moved"] = min(counts.get("moved", 0), counts["cut"])
    counts["subspans"] = _count_inside(gold, found)
    return {_PREFIX + name: count for name, count in counts.items() if count}


def _count_inside(gold: Sequence[Offsets], predicted: Sequence[Offsets]) -> int:
    """How many `predicted` spans are a part of a `gold` span."""
    ordered = sorted(gold)
    starts = [start for start, _ in ordered]
    reaches = [0, *accumulate((end for _, end in ordered), max)]
    return sum(end <= reaches[bisect_right(starts, start)] for start, end in predicted)


def _moved_counts(text: str, gold: Sequence[Offsets], predicted: Sequence[Offsets]) -> dict[str, int]:
    """One span on each side is at some distance whenever their lengths are equal, so such texts are counted apart."""
    apart = distances(text, gold, predicted)
    if len(gold) == len(predicted) == 1:
        return {"lone": 1, "lone_moved": int(bool(apart))}
    return {"moved": count_beyond_chance(apart, len(text))}


def count_beyond_chance(apart: Counter[int], text_length: float) -> int:
    """The highest count among the `distances` in texts of this length, or 0 if spans placed at random may reach it."""
    most, pairs = max(apart.values(), default=0), apart.total()
    if most < 2:
        return 0
    # The chance is at most that of each choice of so many pairs, in which all must fall at the first one's distance.
    log_choices = math.lgamma(pairs + 1) - math.lgamma(most + 1) - math.lgamma(pairs - most + 1)
    log_chance = log_choices - (most - 1) * math.log(text_length)
    if log_chance < math.log(0.001):
        return most
    # Two spans never decide a run alone, so they need less.
    return 2 if log_chance < math.log(0.1) else 0


def _has_one_side_cut(text: str, gold: Sequence[Offsets], predicted: Sequence[Offsets]) -> bool:
    """Two whole words may be as long as each other by chance, and so may any two in a script with no blanks."""
    return are_whole_words(text, gold) != are_whole_words(text, predicted)


def are_whole_words(text: str, spans: Sequence[Offsets]) -> bool:
    """Whether none of the spans cuts a word."""
    return all(is_whole_word(text, start, end) for start, end in spans)


def distances(text: str, gold: Sequence[Offsets], predicted: Sequence[Offsets]) -> Counter[int]:
    """For each distance above 1, how many `predicted` spans lie so far after a `gold` span that is as long."""
    wanted = sorted({whole for span in gold for whole in _with_blanks(text, *span)})
    found = [_with_blanks(text, *span) for span in sorted(set(predicted))]
    starts_by_length: dict[int, list[int]] = {}
    for start, end in wanted[:_MOST_COMPARED]:
        starts_by_length.setdefault(end - start, []).append(start)
    counts: Counter[int] = Counter()
    for readings in found[:_MOST_COMPARED]:
        own: set[int] = set()
        for start, end in readings:
            own.update(start - other for other in starts_by_length.get(end - start, ()))
        counts.update(sorted(own - {-1, 0, 1}))
    if counts and max(len(wanted), len(found)) > _MOST_COMPARED:
        # Of a long text, only the first spans were compared.
        ((distance, _),) = counts.most_common(1)
        moved = {(start + distance, end + distance) for start, end in wanted}
        counts[distance] = sum(not moved.isdisjoint(readings) for readings in found)
    return counts


def _with_blanks(text: str, start: int, end: int) -> list[Offsets]:
    """What a span that cuts a word may have been, before the blanks at its edges were left out."""
    if start < 0:
        return []
    if is_whole_word(text, start, end):
        return [(start, end)]
    starts = [start, start - 1] if text[start - 1 : start].isspace() else [start]
    ends = [end, end + 1] if text[end : end + 1].isspace() else [end]
    return list(product(starts, ends))


def _as_tokens(text: str, pattern: str, wanted: set[Offsets], found: Sequence[Offsets]) -> int:
    tokens = [match.span() for match in islice(re.finditer(pattern, text), max(end for _, end in found))]
    spans = [(tokens[start][0], tokens[end - 1][1]) for start, end in found if end <= len(tokens)]
    # Splitting at blanks leaves a full stop or a comma on the last word.
    return sum((start, end) in wanted or (start, end - 1) in wanted for start, end in spans)


def likeliest_hint(
    counts: Mapping[str, int], exact: int, possible: int, *, allows_pieces: bool = False
) -> tuple[int, str] | None:
    """The count and words of the hint that explains most of the `possible` matches, if more than were `exact`.

    If it `allows_pieces`, there is none where a system that marks pieces of words would give the same counts.
    """
    explained = {name: counts.get(_PREFIX + name, 0) for name in _HINTS}
    lone_moved = counts.get(_PREFIX + "lone_moved", 0)
    if lone_moved >= _LEAST_LONE_SPANS and 3 * lone_moved > 2 * counts.get(_PREFIX + "lone", 0):
        explained["moved"] += lone_moved
    name = max(explained, key=explained.__getitem__)
    count = explained[name]
    if count <= exact or 4 * count < possible:
        return None
    # A system that marks pieces of words is often off by one character, but as often by more.
    other_pieces = counts.get(_PREFIX + "subspans", 0)
    if name in _NARROWED_TO:
        other_pieces -= explained[_NARROWED_TO[name]]
    if allows_pieces and name in _SHIFTS.values() and other_pieces >= count:
        return None
    return count, _HINTS[name]


def offset_alarms(counts: Mapping[str, int], exact: int, possible: int) -> list[str]:
    """What the hints among a run's `counts` say, where it made `exact` of the `possible` exact matches."""
    hint = likeliest_hint(counts, exact, possible)
    return [f"Check the offsets. {hint[0]:,} of the predicted spans {hint[1]}"] if hint else []
