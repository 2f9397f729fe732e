"""Why a system's offsets miss, where nothing quotes the words. The evidence is counted, and moves no span."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from benchreg_text._matching import Offsets

_PREFIX = "hint."
#: The count of spans that are not whole words, in cases where no offsets are equal.
CUT_WORDS = "hint.cut"
_SHIFTS = {
    (-1, -1): "from_one",
    (-1, 0): "from_one_inclusive",
    (0, 1): "inclusive",
    (0, -1): "too_far",
    (1, 1): "early",
    (1, 0): "early_start",
}
_HINTS = {
    "from_one": "start and end one character after a gold span: do they count from 1?",
    "from_one_inclusive": "start one character after a gold span: do they count from 1, and include the end?",
    "inclusive": "end one character before a gold span: do they include the end?",
    "too_far": "end one character after a gold span: do the gold's offsets include the end?",
    "early": "start and end one character before a gold span: do the gold's offsets count from 1?",
    "early_start": "start one character before a gold span: do they take in a blank, or does the gold count from 1?",
    "tokens": "would equal a gold span as token offsets: count characters instead.",
    "bytes": "would equal a gold span as offsets in UTF-8 bytes: count characters instead.",
    "habits": "would equal a gold span if one side counts CRLF as one, skips a byte order mark or counts UTF-16 units. "
    "Give each span its quote, and such offsets are mapped.",
}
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
    if "\r\n" in text or not text.isascii():
        from benchreg_text._alignment.offsets import possible_conventions, to_stored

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
        from benchreg_text._alignment.offsets import is_whole_word

        counts["cut"] = sum(not is_whole_word(text, *span) for span in (*gold, *found))
    return {_PREFIX + name: count for name, count in counts.items() if count}


def _as_tokens(text: str, pattern: str, wanted: set[Offsets], found: Sequence[Offsets]) -> int:
    tokens = [match.span() for match in islice(re.finditer(pattern, text), max(end for _, end in found))]
    spans = [(tokens[start][0], tokens[end - 1][1]) for start, end in found if end <= len(tokens)]
    # Splitting at blanks leaves a full stop or a comma on the last word.
    return sum((start, end) in wanted or (start, end - 1) in wanted for start, end in spans)


def likeliest_hint(counts: Mapping[str, int], exact: int, possible: int) -> tuple[int, str] | None:
    """The count and words of the hint that explains most of the `possible` matches, if more than were `exact`."""
    name = max(_HINTS, key=lambda name: counts.get(_PREFIX + name, 0))
    count = counts.get(_PREFIX + name, 0)
    return None if count <= exact or 4 * count < possible else (count, _HINTS[name])


def offset_alarms(counts: Mapping[str, int], exact: int, possible: int) -> list[str]:
    """What the hints among a run's `counts` say, where it made `exact` of the `possible` exact matches."""
    hint = likeliest_hint(counts, exact, possible)
    return [f"Check the offsets. {hint[0]:,} of the predicted spans {hint[1]}"] if hint else []
