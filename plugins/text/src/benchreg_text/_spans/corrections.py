"""Recognisable mistakes in a file's offsets and labels, which are corrected or refused."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

from benchreg import Options, Refusal, count_outcome
from benchreg_text._alignment.hints import (
    ALL_MOVED,
    CUT_WORDS,
    are_whole_words,
    count_beyond_chance,
    distances,
    likeliest_hint,
    offset_hints,
)
from benchreg_text._alignment.reader import Rows, sort_rows
from benchreg_text._checks import Problem
from benchreg_text._corpus.offsets import is_whole_word
from benchreg_text._corpus.place import Place
from benchreg_text._formats.side import Side
from benchreg_text._matching import Offsets, count_equal
from benchreg_text._schema import spelling_key
from benchreg_text._task import Case

Shift: TypeAlias = tuple[int, int]

SHIFTS = {
    (-1, -1): "count from 1",
    (-1, 0): "count from 1 and include the end",
    (0, 1): "include the end",
    (1, 1): "lie one character early",
}
# A side is corrected if at most this share of its spans is whole words as written, and at most this share is not after.
FEW = 0.1
# One word that is always marked without its ending is no evidence.
_LEAST_WORDS = 3
_FIRST_ROWS = 8
_EQUAL, _POSSIBLE = "hint.equal", "hint.possible"
_IF_MEANT = "if they are right as they are, add --set offsets=as-written"


def shift_of(sides: Sequence[tuple[str | None, Rows]], side: Side) -> Shift | None:
    """What to add to every start and end, where the spans of these texts and rows are whole words only then.

    The gold has no say in this, so a correction cannot flatter a system.
    """
    if is_as_written(side):
        return None
    allowed = FEW * sum([len(rows) for text, rows in sides if text])
    spans = []
    whole = 0
    for text, rows in sides:
        if not text:
            continue
        for row in rows:
            start, end = row[2], row[3]
            spans.append((text, start, end))
            whole += is_whole_word(text, start, end) or _is_nearly_whole(text, start, end)
        if whole > allowed:
            return None
    for start_by, end_by in SHIFTS:
        moved = [(text, start + start_by, end + end_by) for text, start, end in spans]
        words = [text[start:end] for text, start, end in moved if is_whole_word(text, start, end)]
        is_inside = all(start >= 0 and end <= len(text) for text, start, end in moved)
        if is_inside and len(spans) - len(words) <= allowed and len(set(words)) >= _LEAST_WORDS:
            warn_of_shift((start_by, end_by), side)
            return start_by, end_by
    return None


def warn_of_shift(shift: Shift, side: Side) -> None:
    """Say that a side's offsets were corrected."""
    side.root.warn(f"the offsets of the {side.name} {SHIFTS[shift]}, and were corrected", _IF_MEANT)


def _is_nearly_whole(text: str, start: int, end: int) -> bool:
    """A blank at the edge of a selection is ordinary. A unit after its number, as in 5mg, is a word of its own."""
    follows_number = start > 0 and text[start - 1].isdigit() and text[start].isalpha()
    return follows_number or is_whole_word(text, *_trimmed(text, start, end))


def is_as_written(side: Side) -> bool:
    """Whether the user has said that offsets are right as they are."""
    return bool(side.root.source.options.get("offsets") == "as-written")


def shifted(rows: Rows, shift: Shift | None) -> Rows:
    """The rows after a `shift`, if there is one."""
    if not shift:
        return rows
    return [(*row[:2], row[2] + shift[0], row[3] + shift[1], *row[4:]) if row[2] >= 0 else row for row in rows]


def settled(rows: Rows, text: str | None, shift: Shift | None = None) -> Rows:
    """The rows after a `shift`, and without the blanks that a selection took in at its edges."""
    if not text:
        return rows
    if shift:
        rows = shifted(rows, shift)
    for row in rows:
        if row[2] >= 0 and (text[row[2]].isspace() or text[row[3] - 1].isspace()):
            return sort_rows([(*row[:2], *_trimmed(text, row[2], row[3]), *row[4:]) for row in rows])
    return rows


def _trimmed(text: str, start: int, end: int) -> Offsets:
    words = text[start:end] if start >= 0 else ""
    if not words.strip():
        return start, end
    return end - len(words.lstrip()), start + len(words.rstrip())


def with_one_spelling(cases: list[tuple[Case, Place]], labels: Counter[str], named: Collection[str]) -> None:
    """Where the gold spells a label in several ways, give its `cases` and `labels` the commonest.

    A spelling that an option has `named` is meant.
    """
    usual: dict[str, str] = {}
    renaming = {}
    for label in sorted(labels.keys() - named, key=lambda label: (labels[label], label), reverse=True):
        if usual.setdefault(spelling_key(label), label) != label:
            renaming[label] = usual[spelling_key(label)]
    if not renaming:
        return
    for index, (case, place) in enumerate(cases):
        others = renaming.keys() & {row[0] for row in case.gold}
        for old in sorted(others):
            mend = f"if they are two labels, add --set map={old}:{old}"
            place.warn(f"the gold has both {renaming[old]} and {old}, which were read as one label", mend)
        if others:
            rows = sorted((renaming.get(row[0], row[0]), *row[1:]) for row in case.gold)
            cases[index] = case._replace(gold=tuple(rows)), place
    for old, new in renaming.items():
        labels[new] += labels.pop(old)


def refuse_misread_offsets(pairs: Sequence[tuple[Case, Rows]], side: Side) -> None:
    """Refuse predictions that would mostly be right if one side counted otherwise, unless the texts bear both out."""
    if is_as_written(side) or side.root.source.has_faults:
        return
    problem = misread_offsets(pairs)
    if problem:
        side.root.invalid(*problem)


def misread_offsets(pairs: Sequence[tuple[Case, Sequence[Any]]]) -> Problem | None:
    """The problem, if the rows of these cases would mostly equal their gold when counted otherwise."""
    if _are_mostly_right(pairs):
        return None
    hints: Counter[str] = Counter()
    apart: Counter[int] = Counter()
    lengths: set[int] = set()
    text_lengths = []
    exact = possible = 0
    for case, rows in pairs:
        if not (case.gold and rows):
            continue
        gold = [row[2:4] for row in case.gold]
        predicted = [row[2:4] for row in rows]
        equal = len(gold) if gold == predicted else count_equal(gold, predicted)
        exact += equal
        possible += min(len(gold), len(predicted))
        if equal:
            continue
        text = case.text or ""
        hints.update(offset_hints(text, gold, predicted))
        if not are_whole_words(text, [*gold, *predicted]):
            apart.update(distances(text, gold, predicted))
            lengths.update(end - start for start, end in gold)
            text_lengths.append(len(text) or max(end for _, end in (*gold, *predicted)))
    # One distance for all the texts, and for spans of several lengths, is a sign even where words have no edges.
    if apart and len(lengths) >= _LEAST_WORDS:
        hints[ALL_MOVED] = count_beyond_chance(apart, sum(text_lengths) / len(text_lengths))
        hints[CUT_WORDS] = max(hints[CUT_WORDS], hints[ALL_MOVED])
    return offsets_problem(hints, exact, possible)


def _are_mostly_right(pairs: Sequence[tuple[Case, Sequence[Any]]]) -> bool:
    """Whether the cases with a right span outnumber the spans of all others, which alone could be miscounted."""
    margin = 0
    for case, rows in pairs:
        for row in rows[:_FIRST_ROWS]:
            if row[:4] in case.gold:
                margin += 1
                break
        else:
            margin -= len(rows)
    return margin >= 0


def offsets_problem(hints: Mapping[str, int], exact: int, possible: int) -> Problem | None:
    """The same from the counts of `offset_hints`, where `exact` of the `possible` matches were made."""
    hint = likeliest_hint(hints, exact, possible, allows_pieces=True)
    if hint and hint[0] >= _LEAST_WORDS and hints.get(CUT_WORDS, 0) >= hint[0]:
        return f"the offsets are counted differently: most predicted spans {hint[1]}", _IF_MEANT
    return None


def count_offset_hints(text: str, gold: Sequence[Offsets], predicted: Sequence[Offsets]) -> None:
    """Leave what one output of an extractor shows of its way of counting, for `check_offset_hints`."""
    if not (gold and predicted):
        return
    equal = count_equal(gold, predicted)
    hints = {_EQUAL: equal} if equal else offset_hints(text, gold, predicted)
    hints[_POSSIBLE] = min(len(gold), len(predicted))
    for name, count in hints.items():
        count_outcome(name, count)


def check_offset_hints(counts: Mapping[str, int], options: Options, code: str) -> None:
    """Refuse, with this `code`, an extractor whose spans would mostly be right if one side counted otherwise."""
    problem = offsets_problem(counts, counts.get(_EQUAL, 0), counts.get(_POSSIBLE, 0))
    if problem and options.get("offsets") != "as-written":
        raise Refusal(code, *problem)


def check_open_quotes(case: Case, rows: Rows, place: Place) -> None:
    """Refuse a prediction that is right or wrong by which occurrence of its words the gold's quote means."""
    if not case.open_quotes:
        return
    predicted = {row[2:4] for row in rows}
    for given, *others in case.open_quotes:
        if given not in predicted and not predicted.isdisjoint(others):
            cause = "a gold quote occurs more than once, and a prediction is at a later occurrence"
            place.invalid(cause, "give that gold span its start and end")
            return
