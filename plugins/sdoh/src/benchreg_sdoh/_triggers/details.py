"""Error analysis: what was missed, added or given the wrong status, and where."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import product

from benchreg import Details, Options, Outcome, Table, list_errors
from benchreg_sdoh._case import Row, SDOHBenchmarkCase
from benchreg_sdoh._triggers.scoring import judge
from benchreg_sdoh._vocabulary import STATUSES

_NOTHING = "(none found)"


def explain(pairs: Sequence[tuple[SDOHBenchmarkCase, Sequence[Row]]], options: Options) -> Details:
    """The errors of a run. Misses and extras are exactly the report's false negatives and false positives."""
    cases = []
    confusion: Counter[tuple[str, str, str]] = Counter()
    for number, (case, prediction) in enumerate(pairs, 1):
        outcomes = []
        verdicts = [verdict for verdict in judge(case, prediction, options) if verdict.kind]
        for verdict in sorted(verdicts, key=lambda verdict: verdict.start or 0):
            category = verdict.slice[0]
            wanted, found = verdict.gold or "", verdict.predicted or ""
            statuses = f"{wanted} read as {found}" if verdict.kind == "wrong status" else wanted or found
            caption = f"{category}: status {statuses}"
            outcomes.append(Outcome(verdict.kind, category, verdict.start, verdict.end, [wanted, found], caption))
            if wanted:
                confusion[category, wanted, found or _NOTHING] += 1
        cases.append((case.id or f"window {number}", case.text, outcomes))
    return list_errors(cases, ["Window", "Determinant", "Gold", "Predicted"], "trigger", _confusion_table(confusion))


def _confusion_table(confusion: Counter[tuple[str, str, str]]) -> Table:
    rows = []
    for category, statuses in STATUSES.items():
        for gold, predicted in product(statuses, [*statuses, _NOTHING]):
            count = confusion[category, gold, predicted]
            if count:
                rows.append((category, gold, predicted, count))
    return Table("Status confusion", ["Determinant", "Gold", "Predicted", "Count"], rows)
