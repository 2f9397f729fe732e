"""The figures of `deid`, and a verdict on each identifier."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from benchreg import Figure, Scorecard, Slices, Verdict
from benchreg_text._checks import UNFOUND
from benchreg_text._deid.words import TOKEN
from benchreg_text._matching import Offsets, Row
from benchreg_text._task import Case

#: The label of a gold span that the options leave out. Masking it is neither right nor wrong.
SKIPPED = ""

_ASCII = bytes(range(128))
_NO_ASCII_TOKEN = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())

_LEAKS = [
    Figure("gold_count", "Gold", "gold"),
    Figure("leaked_spans", "Leaked", "leaked", better="lower"),
    Figure("leak_rate", "Leak rate", "leaked", "gold", better="lower"),
]
_BY_LABEL = Slices(
    "by_label",
    ["Type"],
    figures=[
        *_LEAKS,
        Figure("gold_tokens", "Tokens", "type_tokens"),
        Figure("token_matches", "Matched", "type_matches"),
        Figure("token_recall", "Token recall", "type_matches", "type_tokens"),
    ],
    columns=["gold_count", "leaked_spans", "leak_rate", "token_recall"],
    note="An identifier has leaked if any of its letters or digits can still be read.",
)
SCORECARD = Scorecard(
    [
        *_LEAKS,
        Figure("note_count", "Notes", "notes"),
        Figure("notes_with_leak", "Notes with a leak", "leaking_notes", better="lower"),
        Figure("note_leak_rate", "Note leak rate", "leaking_notes", "notes", better="lower"),
        Figure("gold_tokens", "Gold tokens", "gold_tokens"),
        Figure("predicted_tokens", "Predicted tokens", "predicted_tokens"),
        Figure("token_matches", "Matched tokens", "token_matches"),
        Figure("token_precision", "Token precision", "token_matches", "predicted_tokens"),
        Figure("token_recall", "Token recall", "token_matches", "gold_tokens"),
        Figure("token_f1", "Token F1", "2 * token_matches", "gold_tokens + predicted_tokens"),
        Figure("exact_matches", "Exact matches", "exact"),
        Figure("exact_f1", "Exact F1", "2 * exact", "gold_offsets + predicted_offsets"),
        Figure("over_redaction_rate", "Over-redaction", "other_masked", "other_characters", better="lower"),
    ],
    columns=["leak_rate", "notes_with_leak", "note_leak_rate", "token_f1", "exact_f1", "over_redaction_rate"],
    slices=[_BY_LABEL],
)


def parts_of(row: Row) -> list[Offsets]:
    """The stretches that a row covers. One with gaps lists their offsets in its second field."""
    if not row[1]:
        return [(row[2], row[3])]
    offsets = list(map(int, row[1].split()))
    return list(zip(offsets[::2], offsets[1::2], strict=True))


def blanked(text: str, spans: Iterable[Offsets], mask: str = " ") -> str:
    """The `text` with a `mask` for each character of the `spans`."""
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if end > position:
            start = max(start, position)
            pieces += [text[position:start], mask * (end - start)]
            position = end
    return "".join(pieces) + text[position:]


def judge(case: Case, predicted: Sequence[Row]) -> Iterator[Verdict]:
    """A verdict on each gold span and on each prediction that masks only other words, and the note's own counts."""
    text = case.text or ""
    masks = {(row[2], row[3]) for row in predicted} - {UNFOUND}
    readable = blanked(text, masks)
    by_label: defaultdict[str, set[Offsets]] = defaultdict(set)
    has_leak = False
    for row in case.gold:
        label, _, start, end = row
        parts = parts_of(row)
        by_label[label].update(parts)
        if label == SKIPPED:
            continue
        is_leaked = any(TOKEN.search(readable, *part) for part in parts)
        has_leak = has_leak or is_leaked
        yield Verdict("leak" if is_leaked else "match", (label,), {"gold": 1, "leaked": is_leaked}, None, start, end)
    skipped = by_label.pop(SKIPPED, set())
    gold: set[Offsets] = set().union(*by_label.values())
    others = blanked(text, gold | skipped)
    for start, end in sorted(masks):
        if others[start:end] == text[start:end] and TOKEN.search(text, start, end):
            yield Verdict("extra", (), {}, None, start, end)

    tokens = _Tokens(text)
    gold_tokens, predicted_tokens = tokens.inside(gold), tokens.inside(masks)
    if skipped:
        outside_gold = blanked(text, gold)
        predicted_tokens = {span for span in predicted_tokens if not _is_skipped(span, outside_gold, others, text)}
        masks = {span for span in masks if not _is_skipped(span, outside_gold, others, text)}
    for label, spans in by_label.items():
        own = tokens.inside(spans)
        yield Verdict("", (label,), {"type_tokens": len(own), "type_matches": len(own & predicted_tokens)})
    other_characters = count_characters(others)
    counts = {
        "notes": 1,
        "leaking_notes": has_leak,
        "gold_tokens": len(gold_tokens),
        "predicted_tokens": len(predicted_tokens),
        "token_matches": len(gold_tokens & predicted_tokens),
        "gold_offsets": len(gold),
        "predicted_offsets": len(masks) + sum((row[2], row[3]) == UNFOUND for row in predicted),
        "exact": len(gold & masks),
        "other_characters": other_characters,
        "other_masked": other_characters - count_characters(blanked(others, masks)),
    }
    yield Verdict("", (), counts)


def _is_skipped(span: Offsets, outside_gold: str, others: str, text: str) -> bool:
    """Whether a span's letters and digits all belong to skipped gold, and to no other."""
    start, end = span
    return outside_gold[start:end] == text[start:end] and not TOKEN.search(others, start, end)


def count_characters(text: str) -> int:
    """How many letters and digits a text has."""
    encoded = text.encode(errors="ignore")
    beyond_ascii = encoded.translate(None, _ASCII).decode()
    return len(encoded.translate(None, _NO_ASCII_TOKEN)) + sum(map(str.isalnum, beyond_ascii))


class _Tokens:
    """A note's tokens. However its spans overlap, each token is visited once."""

    def __init__(self, text: str) -> None:
        self._text = text

    def inside(self, spans: Iterable[Offsets]) -> set[Offsets]:
        """The tokens of these spans. One that a span cuts ends where the span does."""
        found: set[Offsets] = set()
        reach = 0
        for start, end in sorted(spans):
            if start < reach:
                found.update(self._at_edges(start, end, reach))
            else:
                found.update(map(re.Match.span, TOKEN.finditer(self._text, start, end)))
            reach = max(reach, end)
        return found

    def _at_edges(self, start: int, end: int, reach: int) -> list[Offsets]:
        """A span's first and last token, and those between them that lie past the `reach` of the earlier spans."""
        starts, ends = self._edges
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        if first > last:
            return []
        unvisited = max(first + 1, bisect_left(ends, reach))
        tokens = [(max(start, starts[edge]), min(end, ends[edge])) for edge in (first, last)]
        return [*tokens, *zip(starts[unvisited:last], ends[unvisited:last], strict=True)]

    @cached_property
    def _edges(self) -> tuple[list[int], list[int]]:
        """The start and the end of every token, which only overlapping spans need."""
        tokens = list(TOKEN.finditer(self._text))
        return list(map(re.Match.start, tokens)), list(map(re.Match.end, tokens))
