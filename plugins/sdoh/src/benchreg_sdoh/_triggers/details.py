"""Error analysis: what was missed, added or given the wrong status, and where."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import benchreg_text
from benchreg import Details, Options, Table
from benchreg_sdoh._case import Row, SDOHBenchmarkCase
from benchreg_sdoh._vocabulary import STATUSES

_NOTHING = "(none found)"


def explain(pairs: Sequence[tuple[SDOHBenchmarkCase, Sequence[Row]]], options: Options) -> Details:
    """The errors of a run. Misses and extras are exactly the report's false negatives and false positives."""
    cases = []
    confusion: Counter[tuple[str, str, str]] = Counter()
    for number, (case, prediction) in enumerate(pairs, 1):
        outcomes = []
        for gold, predicted in benchreg_text.pair_spans(case.rows, prediction):
            category, _, start, end = (gold or predicted or ())[:4]
            wanted, found = (row[1] if row else "" for row in (gold, predicted))
            kind = "extra" if not gold else "miss" if not predicted else "match" if wanted == found else "wrong status"
            statuses = " read as ".join(dict.fromkeys(filter(None, (wanted, found))))
            outcomes.append(
                benchreg_text.Outcome(kind, category, start, end, [wanted, found], f"{category}: {statuses}")
            )
            if gold:
                confusion[category, wanted, found or _NOTHING] += 1
        cases.append((case.id or f"window {number}", case.text, outcomes))
    return benchreg_text.list_errors(
        cases, ["Window", "Determinant", "Gold", "Predicted"], "trigger", _confusion_table(confusion)
    )


def _confusion_table(confusion: Counter[tuple[str, str, str]]) -> Table:
    rows = [
        (category, gold, predicted, confusion[category, gold, predicted])
        for category, statuses in STATUSES.items()
        for gold in statuses
        for predicted in (*statuses, _NOTHING)
        if confusion[category, gold, predicted]
    ]
    return Table("Status confusion", ["Determinant", "Gold", "Predicted", "Count"], rows)
