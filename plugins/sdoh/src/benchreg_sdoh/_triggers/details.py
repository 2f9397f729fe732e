"""Error analysis: what was missed, added or given the wrong status, and where."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from benchreg import Details, Mark, Options, Passage, Table
from benchreg_sdoh._case import Row, SDOHBenchmarkCase
from benchreg_sdoh._context import in_context, span_text
from benchreg_sdoh._matching import match_overlapping
from benchreg_sdoh._vocabulary import STATUSES

_COMMONEST = 20
_NOTHING = "(none found)"


def explain(pairs: Sequence[tuple[SDOHBenchmarkCase, Sequence[Row]]], options: Options) -> Details:
    """The errors of a run. Misses and extras are exactly the report's false negatives and false positives."""
    errors = []
    passages = []
    missed: Counter[tuple[str, str]] = Counter()
    confusion: Counter[tuple[str, str, str]] = Counter()
    for number, (case, prediction) in enumerate(pairs, 1):
        title = case.id or f"window {number}"
        marks = []
        for gold, predicted in _outcomes(case.rows, prediction):
            kind = _kind(gold, predicted)
            category, _, start, end = gold or predicted or ("", "", 0, 0)
            statuses = [row[1] for row in (gold, predicted) if row]
            if start >= 0:
                label = " read as ".join(dict.fromkeys(statuses))
                marks.append(Mark(start, end, kind, f"{category}: {label}"))
            if gold:
                confusion[category, gold[1], predicted[1] if predicted else _NOTHING] += 1
            if kind == "miss":
                missed[category, span_text(case.text, start, end).casefold()] += 1
            if kind != "match":
                context = in_context(case.text, start, end) if start >= 0 else "(its quote is not in the text)"
                errors.append(
                    [title, kind, category, gold[1] if gold else "", predicted[1] if predicted else "", context]
                )
        if marks:
            passages.append(Passage(title, case.text, marks))
    commonest = sorted(missed.items(), key=lambda item: (-item[1], item[0]))[:_COMMONEST]
    tables = [
        Table("Errors", ["Window", "Kind", "Determinant", "Gold", "Predicted", "Context"], errors),
        Table("Commonest missed triggers", ["Determinant", "Trigger", "Misses"], [[*key, n] for key, n in commonest]),
        _confusion_table(confusion),
    ]
    return Details(tables, passages)


def _kind(gold: Row | None, predicted: Row | None) -> str:
    if gold and predicted:
        return "match" if gold[1] == predicted[1] else "wrong status"
    return "miss" if gold else "extra"


def _confusion_table(confusion: Counter[tuple[str, str, str]]) -> Table:
    rows = [
        (category, gold, predicted, confusion[category, gold, predicted])
        for category, statuses in STATUSES.items()
        for gold in statuses
        for predicted in (*statuses, _NOTHING)
        if confusion[category, gold, predicted]
    ]
    return Table("Status confusion", ["Determinant", "Gold", "Predicted", "Count"], rows)


def _outcomes(gold: Sequence[Row], predicted: Sequence[Row]) -> Iterator[tuple[Row | None, Row | None]]:
    """Every finding with its partner or None, in the order of the text."""
    partners = _pair(gold, predicted)
    taken = set(partners.values())
    outcomes: list[tuple[int, Row | None, Row | None]] = [
        (row[2], gold[partners[index]] if index in partners else None, row) for index, row in enumerate(predicted)
    ]
    outcomes += [(row[2], row, None) for index, row in enumerate(gold) if index not in taken]
    for _, wanted, found in sorted(outcomes, key=lambda outcome: outcome[0]):
        yield wanted, found


def _pair(gold: Sequence[Row], predicted: Sequence[Row]) -> dict[int, int]:
    """The gold index for each matched prediction: a maximum matching by overlap, grown from the one by status."""
    partners: dict[int, int] = {}
    for label in sorted({(row[0], row[1]) for row in gold}):
        own, found = ([i for i, row in enumerate(rows) if (row[0], row[1]) == label] for rows in (gold, predicted))
        spans = [(gold[i][2], gold[i][3]) for i in own], [(predicted[i][2], predicted[i][3]) for i in found]
        partners |= {found[partner]: own[index] for index, partner in match_overlapping(*spans)}

    def augment(index: int, tried: set[int]) -> bool:
        category, _, start, end = gold[index]
        overlapping = [i for i, row in enumerate(predicted) if row[0] == category and row[2] < end and start < row[3]]
        for candidate in sorted(overlapping, key=partners.__contains__):
            if candidate not in tried:
                tried.add(candidate)
                if candidate not in partners or augment(partners[candidate], tried):
                    partners[candidate] = index
                    return True
        return False

    tried: set[int] = set()
    for index in sorted(set(range(len(gold))) - set(partners.values())):
        # A failed search changes nothing, so what it tried need not be tried again until one succeeds.
        if augment(index, tried):
            tried.clear()
    return partners
