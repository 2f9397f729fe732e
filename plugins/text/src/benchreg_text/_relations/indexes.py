"""Ends that give a span's place in its list, and may count from 1 where they should count from 0."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve

from benchreg_text._checks import Problem
from benchreg_text._relations.ends import Linked
from benchreg_text._relations.making import RowMaker
from benchreg_text._relations.rows import Entities, Entity, Readings, Row, distinct
from benchreg_text._relations.scoring import pair_rows
from benchreg_text._task import Case

#: So many relations do not fit by chance, however many others a system has wrong.
_BEYOND_CHANCE = 10
_USES_ZERO = "hint.predictions_use_zero"
_FITS = ("by_place", "from_zero", "from_one")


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


def index_hints(linked: Linked, rows: Sequence[Row], case: Case, gold: Entities, maker: RowMaker) -> dict[str, int]:
    """What one case's predictions show of how either side counts. `linked` has their document, and `rows` their rows.

    The sums over all cases go to `index_problem`.
    """
    hints = {}
    if 0 in linked.indexes.values():
        hints[_USES_ZERO] = 1
    elif linked.indexes:
        hints |= _fit("predictions", both_readings(linked, gold, maker), case.gold, gold, maker)
    if gold.readings.from_zero:
        hints |= _fit("gold", gold.readings, [row[:-1] for row in rows], gold, maker)
    return hints


def _fit(side: str, own: Readings, others: Sequence[Row], gold: Entities, maker: RowMaker) -> dict[str, int]:
    """How many of a side's relations could have a partner among the `others`, and how many do in each reading."""
    return {
        f"hint.{side}_by_place": min(len(own.from_zero), len(others)),
        f"hint.{side}_from_zero": len(pair_rows(others, own.from_zero, maker.symmetric, gold.links_concepts)),
        f"hint.{side}_from_one": len(pair_rows(others, own.from_one, maker.symmetric, gold.links_concepts)),
    }


def index_problem(hints: Mapping[str, int]) -> Problem | None:
    """The problem, if one side's relations fit the other's far better when they are counted from 1."""
    for side in ("gold",) if hints.get(_USES_ZERO) else ("predictions", "gold"):
        count, from_zero, from_one = (hints.get(f"hint.{side}_{name}", 0) for name in _FITS)
        if from_one > 2 * from_zero and (2 * from_one >= count or from_one >= _BEYOND_CHANCE):
            mend = "count from 0, or give each span an id such as T1 and refer to that"
            return f"the relations of the {side} seem to count spans from 1", mend
    return None
