"""Ends that give a span's place in its list, and may count from 1 where they should count from 0."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from attrs import evolve

from benchreg_text._corpus.place import Place
from benchreg_text._relations.ends import Linked
from benchreg_text._relations.making import RowMaker
from benchreg_text._relations.rows import Entities, Entity, Readings, Row, distinct
from benchreg_text._relations.scoring import pair_rows

#: So many relations do not fit by chance, however many others a system has wrong.
_BEYOND_CHANCE = 10


def may_count_from_one(documents: Iterable[Linked]) -> bool:
    """Whether a side refers to spans by their places, and never to the place 0."""
    used: set[int] = set()
    for linked in documents:
        used.update(linked.indexes.values())
    return bool(used) and 0 not in used


def both_readings(linked: Linked, gold: Entities, maker: RowMaker) -> Readings:
    """The rows of a document's relations that give both ends by place, counted from 0 and from 1."""
    earlier = {}
    for number, index in linked.indexes.items():
        span = linked.spans.get(index - 1) if linked.listed else gold.by_name.get(str(index - 1))
        if span is not None and (span.concepts or not gold.links_concepts):
            earlier[number] = span
    links = [link for link in linked.links if link.head in linked.indexes and link.tail in linked.indexes]

    def rows(spans: dict[int, Entity]) -> list[Row]:
        rated = maker.rated_rows(evolve(linked, spans=spans, links=links), None, gold)
        return [row[:-1] for row in distinct(rated, maker.symmetric)]

    return Readings(rows(linked.spans), rows(earlier))


def refuse_counting_from_one(
    cases: Iterable[tuple[Readings, Sequence[Row], bool]], symmetric: Collection[str], name: str, place: Place
) -> None:
    """Refuse the side `name` if its relations fit the other's far better when they are counted from 1.

    Each of the `cases` has that side's readings, the other side's rows, and whether they link concepts.
    """
    count = from_zero = from_one = 0
    for own, others, links_concepts in cases:
        count += min(len(own.from_zero), len(others))
        from_zero += len(pair_rows(others, own.from_zero, symmetric, links_concepts))
        from_one += len(pair_rows(others, own.from_one, symmetric, links_concepts))
    if from_one > 2 * from_zero and (2 * from_one >= count or from_one >= _BEYOND_CHANCE):
        mend = "count from 0, or give each span an id such as T1 and refer to that"
        place.invalid(f"the relations of the {name} seem to count spans from 1", mend)
