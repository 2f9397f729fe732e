"""Output besides the scorecard's tables: the alarms and the error analysis."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from benchreg import (
    BenchmarkReport,
    Details,
    Mark,
    Options,
    Passage,
    Table,
    Tally,
    Verdict,
    excerpt,
    in_context,
    span_text,
)
from benchreg_text._checks import UNFOUND
from benchreg_text._display.labels import label_alarms
from benchreg_text._matching import Offsets
from benchreg_text._relations.keys import UNRELATED
from benchreg_text._relations.making import UNRATED
from benchreg_text._relations.rows import End, Row, ends_of
from benchreg_text._relations.scoring import judge
from benchreg_text._task import Case

_NOTHING = "(none)"
_NEAR = 120
_TOO_MANY_FOR_CHANCE = 5


def alarms(report: BenchmarkReport, total: Tally) -> list[str]:
    """What a reader must know before trusting the figures."""
    overall = report.metrics["overall"]
    found = label_alarms(report.metrics["by_label"])
    turned = total.counts.get("reversed", 0)
    is_all_turned = turned and not overall["exact_matches"] and 2 * turned >= overall["prediction_count"]
    if is_all_turned or (turned >= _TOO_MANY_FOR_CHANCE and turned > overall["exact_matches"] / 2):
        found.append(
            f"{turned:,} of the relations would be right but for their direction. Check which end is the head. If a "
            "label has no direction, add --set symmetric=LABEL."
        )
    for label in filter(UNRELATED.fullmatch, report.metrics["by_label"]):
        found.append(f"{label} is scored as a relation. If it marks unrelated pairs, add --set skip_labels={label}.")
    unrated = report.metadata.get("counts", {}).get(UNRATED)
    if unrated:
        found.append(f"{unrated:,} of the predicted relations have no confidence, so no threshold applies to them.")
    return found


class Describer:
    """Puts the relations of one case into words. A concept is shown at its first mention in the gold."""

    def __init__(self, case: Case) -> None:
        self.text = case.text or ""
        self._mentions: dict[str, Offsets] = {}
        for span in case.entities.spans if case.entities else ():
            for concept in span.concepts:
                self._mentions.setdefault(concept, (span.start, span.end))

    def place(self, end: End) -> Offsets:
        """Where an end is in the text, or `UNFOUND`."""
        if not self.text:
            return UNFOUND
        return self._mentions.get(end, UNFOUND) if isinstance(end, str) else end

    def relation(self, row: Row | None) -> str:
        """Its label, and both of its ends."""
        if row is None:
            return ""
        head, tail = map(self._end, ends_of(row))
        return f"{row[0]}: {head} → {tail}"

    def context(self, row: Row) -> str:
        """The words around both ends."""
        places = sorted({self.place(end) for end in ends_of(row)} - {UNFOUND})
        if len(places) == 2 and 0 <= places[1][0] - places[0][1] <= _NEAR:
            first, second = places
            origin = max(0, first[0] - _NEAR)
            before = in_context(self.text[origin : first[1]], first[0] - origin, first[1] - origin)
            after = in_context(self.text[second[0] : second[1] + _NEAR], 0, second[1] - second[0])
            return " ".join(f"{before}{self.text[first[1] : second[0]]}{after}".split())
        return " ".join(in_context(self.text, *place) for place in places) or excerpt(self.text)

    def _end(self, end: End) -> str:
        place = self.place(end)
        words = "" if place == UNFOUND else f"«{span_text(self.text, *place)}»"
        if isinstance(end, str):
            return f"{end} {words}".strip()
        if end == UNFOUND:
            return "(its quote is not in the text)"
        return f"{words} {end[0]}-{end[1]}".strip()


def explain(pairs: Sequence[tuple[Case, Sequence[Any]]], options: Options) -> Details:
    """Each wrong relation with both of its ends, and how often each gold label was given each label."""
    errors = []
    passages = []
    confusion: Counter[tuple[str, str]] = Counter()
    for number, (case, prediction) in enumerate(pairs, 1):
        title = case.id or f"text {number}"
        describer = Describer(case)
        verdicts = [verdict for verdict in judge(case, prediction, options) if verdict.kind]
        verdicts.sort(key=lambda verdict: ends_of(verdict.gold or verdict.predicted))
        marks = []
        for verdict in verdicts:
            confusion[_label(verdict.gold), _label(verdict.predicted)] += 1
            marks.append(_mark(verdict, describer))
            if verdict.kind != "match":
                row = verdict.gold or verdict.predicted
                answers = describer.relation(verdict.gold), describer.relation(verdict.predicted)
                errors.append([title, verdict.kind, row[0], *answers, describer.context(row)])
        passages.append(Passage(title, describer.text, marks))
    return Details([_errors_table(errors), _confusion_table(confusion)], passages)


def _errors_table(rows: Sequence[Sequence[str]]) -> Table:
    return Table("Errors", ["Text", "Kind", "Label", "Gold", "Predicted", "Context"], rows)


def _confusion_table(confusion: Mapping[tuple[str, str], int]) -> Table:
    rows = [(*labels, count) for labels, count in sorted(confusion.items())]
    return Table("Label confusion", ["Gold", "Predicted", "Count"], rows)


def _label(row: Row | None) -> str:
    return row[0] if row else _NOTHING


def _mark(verdict: Verdict, describer: Describer) -> Mark:
    """One mark from the first end to the last, so that the page counts a relation once. Its caption names the ends."""
    row = verdict.gold or verdict.predicted
    caption = describer.relation(row)
    if verdict.gold and verdict.predicted and verdict.kind != "match":
        caption += f" read as {describer.relation(verdict.predicted)}"
    places = [place for place in map(describer.place, ends_of(row)) if place != UNFOUND] or [UNFOUND]
    start = min(start for start, _ in places)
    end = max(end for _, end in places)
    return Mark(start, end, verdict.kind, caption, row[0])
