"""Concept linking: the figures that the option `concepts` adds to `spans`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from benchreg import Figure, Options, Section, Table, Verdict, f1_figures
from benchreg_text._matching import Row, count_equal
from benchreg_text._schema import CONCEPT

_PREFIX = f"{CONCEPT}\t"
_TITLES = {"concepts": "Concepts", "linked_mentions": "Linked mentions"}
_NOTE = "A concept counts once in a text. A linked mention needs equal offsets and the same concept IDs."


def _section(key: str, headline: str) -> Section:
    gold, predicted, matches = (f"{key}_{count}" for count in ("gold", "predicted", "matches"))
    f1, precision, recall = f1_figures(matches, gold=gold, predicted=predicted)
    counts = [Figure("gold_count", "Gold", gold), Figure("prediction_count", "Pred", predicted)]
    figures = [*counts, Figure("matches", "Right", matches), precision, recall, f1]
    return Section(key, figures, headlines={"f1": headline})


CONCEPT_SECTIONS = (_section("concepts", "Concept F1"), _section("linked_mentions", "Linked mention F1"))


def concepts_of(row: Row) -> str:
    """A row's concept IDs, joined by bars, or ""."""
    for line in row[1].split("\n"):
        if line.startswith(_PREFIX):
            return str(line.removeprefix(_PREFIX))
    return ""


def without_concepts(rows: Sequence[Row], options: Options) -> Sequence[Row]:
    """The rows as they would be without the option, which changes no other figure."""
    if not options.get("concepts") or CONCEPT in (options.get("attributes") or ()):
        return rows
    bare = []
    for label, attributes, *rest in rows:
        lines = [line for line in attributes.split("\n") if not line.startswith(_PREFIX)]
        bare.append((label, "\n".join(lines), *rest))
    return bare


def linked_mentions(rows: Sequence[Row]) -> list[tuple[int, int, str]]:
    """The offsets and the IDs of each span that has any."""
    mentions = [(row[2], row[3], concepts_of(row)) for row in rows]
    return [mention for mention in mentions if mention[2]]


def judge_concepts(gold: Sequence[Row], predicted: Sequence[Row]) -> Verdict:
    """One case's counts of distinct concepts, and of linked mentions."""
    mentions: list[list[Any]] = [linked_mentions(gold), linked_mentions(predicted)]
    concepts = [list({one for _, _, ids in own for one in ids.split("|")}) for own in mentions]
    counts = {}
    for key, (wanted, found) in zip(_TITLES, (concepts, mentions), strict=True):
        counts[f"{key}_gold"] = len(wanted)
        counts[f"{key}_predicted"] = len(found)
        counts[f"{key}_matches"] = count_equal(wanted, found)
    return Verdict("", (), counts)


def concept_table(metrics: Mapping[str, Any]) -> Table:
    """The figures as people read them."""
    figures = CONCEPT_SECTIONS[0].figures
    rows = [[title, *(metrics[key][figure.key] for figure in figures)] for key, title in _TITLES.items()]
    return Table("Concept linking", ["Level", *(figure.label for figure in figures)], rows, _NOTE)
