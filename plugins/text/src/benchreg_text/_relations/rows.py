"""The rows of the suite relations.

A row of mentions is a label, the head's start and end, and the tail's. A row of concepts is a label and two IDs. In a
prediction, either ends with a confidence or None.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from benchreg import Options
from benchreg_text._checks import UNFOUND
from benchreg_text._corpus.fields import spelling
from benchreg_text._schema import spelling_key

Row: TypeAlias = tuple[Any, ...]
#: The offsets of a span, or a concept's ID.
End: TypeAlias = Any

_CONCEPT_ROW = 4


class Entity(NamedTuple):
    """A span that a relation may link. Its label is "" if it has none."""

    start: int
    end: int
    label: str = ""
    concepts: tuple[str, ...] = ()


class Readings(NamedTuple):
    """The rows of the relations that give their spans by place in a list, as that is counted from 0 and from 1."""

    from_zero: Sequence[Row] = ()
    from_one: Sequence[Row] = ()


class Entities(NamedTuple):
    """A case's gold `spans`, in the order of the text. `by_name` has them under the IDs that the gold's file gave them.

    `are_given` says that the system gets them, and `links_concepts` that the gold's relations link concept IDs.
    """

    spans: tuple[Entity, ...] = ()
    by_name: Mapping[str, Entity] = {}
    are_given: bool = False
    links_concepts: bool = False
    #: They are kept only if the gold may count its spans from 1.
    readings: Readings = Readings()


def make_row(label: str, head: End, tail: End) -> Row:
    """The row of a relation, with no confidence."""
    return (label, head, tail) if type(head) is str else (label, *head[:2], *tail[:2])


def ends_of(row: Sequence[Any]) -> tuple[End, End]:
    """A row's head and tail."""
    if len(row) <= _CONCEPT_ROW:
        return row[1], row[2]
    return (row[1], row[2]), (row[3], row[4])


def symmetric_labels(options: Options) -> frozenset[str]:
    """The `spelling_key` of each label whose direction does not count."""
    return frozenset(spelling_key(spelling(label)) for label in options.get("symmetric") or ())


def distinct(rated: Iterable[tuple[Row, float | None]], symmetric: Collection[str]) -> list[Row]:
    """Each relation once, in order, with its highest confidence last. A symmetric one starts at its earlier end."""
    best: dict[Row, float | None] = {}
    unfound = []
    for row, confidence in rated:
        head, tail = ends_of(row)
        if symmetric and tail < head and spelling_key(row[0]) in symmetric:
            row = make_row(row[0], tail, head)
        if UNFOUND in (head, tail):
            # Different words that are not in the text all have these offsets.
            unfound.append((*row, confidence))
        elif row not in best or falling_confidence(confidence) < falling_confidence(best[row]):
            best[row] = confidence
    rows = [(*row, confidence) for row, confidence in best.items()]
    return sorted([*rows, *unfound], key=lambda row: (row[:-1], falling_confidence(row[-1])))


def falling_confidence(confidence: float | None) -> tuple[bool, float]:
    """A key to sort by. A prediction with no confidence passes every threshold, so it comes first."""
    return confidence is not None, -(confidence or 0)


def as_record(row: Sequence[Any]) -> dict[str, Any]:
    """A relation as JSON Lines has it, without its confidence."""
    record = {"label": row[0]}
    for name, end in zip(("head", "tail"), ends_of(row), strict=True):
        if type(end) is str:
            record[name] = {"concept": end}
        else:
            record[name] = {"unfound": True} if end == UNFOUND else {"start": end[0], "end": end[1]}
    return record


def span_records(text: str, spans: Sequence[Entity]) -> list[dict[str, Any]]:
    """The spans as an extractor is shown them. Each one's `id` is its place in the list, and so tells nothing more."""
    records = []
    for number, (start, end, label, concepts) in enumerate(spans):
        record = {"id": number, "label": label, "start": start, "end": end, "quote": text[start:end]}
        records.append({**record, "concepts": list(concepts)} if concepts else record)
    return records
