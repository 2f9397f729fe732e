"""Which keys or columns hold the parts of a span."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

from benchreg_text._corpus.decision import Columns, Decision, Names, Role, flat, spelt
from benchreg_text._corpus.fields import CONFIDENCE, as_offset, may_be_words, plain
from benchreg_text._corpus.records import END, QUOTE, START, TEXT
from benchreg_text._corpus.verdicts import verdict_role

if TYPE_CHECKING:
    from benchreg_text._formats.side import Side


_OTHER_OFFSETS = (
    ("char_start", "char_end"),
    ("begin_offset", "end_offset"),
    ("start_index", "end_index"),
    ("start_pos", "end_pos"),
    ("span_start", "span_end"),
)
_MOST_NUMBER_COLUMNS = 20
_OTHER_QUOTES = ("surface", "surface_form", "entity_text", "mention_text", "matched_text", "covered_text", "phrase")
_DECODED = ("word", "token", *_OTHER_QUOTES)
#: Keys that may say where a quote starts, in characters.
POSITION = re.compile(
    r"(?i)^(?!.*(?:tok|word|sent|line|page|end|last)).*(?:offset|start|begin|from|first|pos|loc|range)"
)


@frozen(eq=False, repr=False)
class SpanKeys:
    """For each part of a span, the keys to look under in turn. A file's are decided, and an extractor may use any.

    `words` may hold the span's words, its whole text or a passage around it, and `decoded` its words as a tokeniser
    gives them back. `renamed` has the file's own key for an attribute. `is_quoted` says that the file gives words by
    which its offsets are checked. `in_file` has the keys of the file's spans, if all have the same.
    """

    label: Sequence[str]
    start: Sequence[str] = (*START, "offset")
    end: Sequence[str] = END
    length: Sequence[str] = ("length",)
    quote: Sequence[str] = QUOTE
    words: Sequence[str] = TEXT
    confidence: Sequence[str] = CONFIDENCE
    renamed: Mapping[str, str] = field(factory=dict)
    is_quoted: bool = True
    in_file: tuple[str, ...] = ()
    decoded: Sequence[str] = _DECODED
    is_decided: bool = False


def decided_keys(
    decision: Decision, in_file: Iterable[str], words: Sequence[str], side: Side, *, is_quoted: bool
) -> SpanKeys:
    """The keys that a `decision` gives the parts of a span."""
    start, end, quote = decision.keys("start"), decision.keys("end"), decision.keys("quote")
    return SpanKeys(
        decision.keys("label"),
        start,
        end,
        decision.keys("length"),
        quote,
        words,
        decision.keys("confidence"),
        side.columns,
        is_quoted,
        tuple(in_file),
        decision.keys("word"),
        is_decided=True,
    )


def shared_keys(spans: Sequence[Mapping[str, Any]], columns: Columns) -> Iterable[str]:
    """The headings of these `columns`, if each of the `spans` has them all."""
    return columns if min(map(len, spans)) == len(columns) else ()


def span_roles(columns: Columns, labels: Names, others: Sequence[str], texts: Sequence[Any], side: Side) -> list[Role]:
    """The roles among the `columns` of some spans. `texts` has each span's whole text, where that is known.

    `labels` are the usual names of the label, and `others` the further keys that the task reads.
    """
    roles = [*_offset_roles(columns), Role("quote", QUOTE, joins=True), Role("span", ["span"], _are_pairs)]
    if side.task == "spans" and not spelt((*QUOTE, *TEXT), columns):
        roles[-2] = Role("quote", (), fallbacks=_other_quotes(columns, roles))
    words = _columns_of_words(columns, flat(labels), roles, texts)
    tiers = [[name for name in flat([tier]) if not spelt([name], words)] for tier in labels]
    roles.append(Role("label", (), fallbacks=tiers, joins=True, prefers_own_name=side.task == "spans"))
    if side.task == "spans":
        roles.append(Role("word", (), fallbacks=_decoded_columns(columns, roles), joins=True))
    options = side.root.source.prediction_options
    if side.is_gold:
        # A task with a schema of its own has no such key.
        roles.append(verdict_role(others) if side.task else Role("verdict", ()))
    elif options.get("threshold") is not None or options.get("curve"):
        roles.append(Role("confidence", CONFIDENCE, joins=True))
    else:
        roles.append(Role("confidence", (), fallbacks=CONFIDENCE))
    roles += [Role(name, [name]) for name in (*others, "unfound")]
    return [*roles, Role("attributes", ["attributes"] if others else [])]


def _offset_roles(columns: Columns) -> list[Role]:
    # A spaCy span's start and end count tokens, so its characters come first.
    start = Role("start", START[:1], fallbacks=[START[1:]], joins=True)
    end = Role("end", END[:1], fallbacks=[END[1:]], joins=True)
    has_start, has_end = spelt(START, columns), spelt(END, columns)
    if has_start and has_end:
        return [start, end]
    if spelt(["length"], columns) and not has_end and (has_start or spelt(["offset"], columns)):
        return [start if has_start else Role("start", ["offset"]), Role("end", ()), Role("length", ["length"])]
    pairs = [pair for pair in _OTHER_OFFSETS if len(spelt(pair, columns)) == len(pair)]
    if not (pairs or has_start or has_end):
        pairs = _offsets_around_quotes(columns)
    if pairs:
        return [Role("start", [first for first, _ in pairs]), Role("end", [last for _, last in pairs])]
    return [start, end]


def _offsets_around_quotes(columns: Columns) -> list[tuple[str, str]]:
    """Two numbers that always lie as far apart as the span's words are long are its offsets, under any names."""
    for heading in spelt((*QUOTE, *TEXT), columns):
        rows = [row for row, words in enumerate(columns[heading]) if type(words) is str]
        sizes = [len(columns[heading][row]) for row in rows]
        names = [name for name in columns if rows and type(_offset(columns[name][rows[0]])) is int]
        numbers = {name: [_offset(columns[name][row]) for row in rows] for name in names[:_MOST_NUMBER_COLUMNS]}
        for first, last in permutations(numbers, 2):
            if list(map(_distance, numbers[first], numbers[last])) == sizes:
                return [(first, last)]
    return []


def _other_quotes(columns: Columns, roles: Sequence[Role]) -> list[str]:
    """The rarer names of a span's words count where every value is as long as its span."""
    starts, ends = (spelt([*role.headings, *flat(role.fallbacks)], columns) for role in roles[:2])
    found = []
    for heading in spelt(_OTHER_QUOTES, columns) if starts and ends else ():
        rows = zip(columns[heading], map(_offset, columns[starts[0]]), map(_offset, columns[ends[0]]), strict=True)
        if all(words is None or len(str(words)) == _distance(start, end) for words, start, end in rows):
            found.append(heading)
    return found


def _columns_of_words(
    columns: Columns, labels: Sequence[str], roles: Sequence[Role], texts: Sequence[Any]
) -> list[str]:
    """The candidates for the label that hold each span's own words, as a column named entity often does."""
    candidates = spelt(labels, columns)
    starts, ends = (spelt([*role.headings, *flat(role.fallbacks)], columns) for role in roles[:2])
    found = []
    for heading in candidates if starts and ends else ():
        if len(candidates) == 1 and not spelt(["entity"], [heading]):
            break
        rows = zip(columns[heading], columns[starts[0]], columns[ends[0]], texts, strict=True)
        spans = ((value, _offset(start), _offset(end), text) for value, start, end, text in rows if value is not None)
        if any(columns[heading]) and all(_are_words(*span, len(candidates) > 1) for span in spans):
            found.append(heading)
    # Labels that equal their words in every column are labels after all.
    return [] if len(found) == len(candidates) > 1 else found


def _are_words(value: Any, start: Any, end: Any, text: Any, is_length_enough: bool) -> bool:
    if type(value) is not str or _distance(start, end) != len(value):
        return False
    if type(text) is str and len(text) >= end:
        return bool(text[start:end] == value)
    return is_length_enough and not value.isupper()


def _offset(value: Any) -> Any:
    return as_offset(plain(value))


def _distance(start: Any, end: Any) -> int | None:
    return end - start if type(start) is int and type(end) is int else None


def _decoded_columns(columns: Columns, roles: Sequence[Role]) -> list[str]:
    """Those such as word that are mostly as long as their spans. Any other holds a cue, a code or a number."""
    headings = spelt(_DECODED, columns)
    lengths = _lengths(columns, roles) if headings else []
    found = []
    for heading in headings:
        fitting = total = 0
        for words, length in zip(columns[heading], lengths, strict=False):
            if length is not None and isinstance(words, str) and not words.isdecimal():
                total += 1
                fitting += len(words) == length or (type(length) is int and may_be_words(words, length))
        if 2 * fitting > total:
            found.append(heading)
    return found


def _lengths(columns: Columns, roles: Sequence[Role]) -> list[Any]:
    """The length of each span, however the file gives its place."""
    first = {}
    for role in roles:
        headings = spelt(flat([*role.headings, *role.fallbacks]), columns)
        if headings and role.name in ("start", "end", "length", "span"):
            first[role.name] = columns[headings[0]]
    if "length" in first:
        return list(map(_offset, first["length"]))
    if "start" in first and "end" in first:
        return list(map(_distance, map(_offset, first["start"]), map(_offset, first["end"])))
    lengths = []
    for pair in map(plain, first.get("span", ())):
        is_pair = isinstance(pair, list | tuple) and len(pair) == 2
        lengths.append(_distance(_offset(pair[0]), _offset(pair[1])) if is_pair else None)
    return lengths


def _are_pairs(values: Sequence[Any]) -> bool:
    return any(isinstance(plain(value), list | tuple) for value in values)
