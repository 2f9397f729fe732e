"""A report as people read it, and the listing that sets the gold beside the answers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from benchreg import (
    BenchmarkReport,
    Details,
    Figure,
    Kappa,
    Mark,
    Options,
    Passage,
    Table,
    Tally,
    Verdict,
    scorecard_tables,
)
from benchreg_records._form import OTHER, Case, Values, named
from benchreg_records._scoring.comparing import INVENTED, MATCH
from benchreg_records._scoring.judging import judge
from benchreg_records._scoring.scorecard import KAPPA, SCORECARD, YES_OR_NO_FIGURES

_NO_VALUE = "(unknown)"
_MOST_ROWS = 60
_MANY_WRONG = 5
_LONGEST_CAPTION = 500


def tables(report: BenchmarkReport) -> list[Table]:
    """The scorecard's tables, and one for the figures that only some types have."""
    figures: list[Figure | Kappa] = [*YES_OR_NO_FIGURES, KAPPA]
    by_field = report.metrics["by_field"]
    names = [name for name in by_field if "kappa" in by_field[name]]
    names.sort(key=lambda name: (-by_field[name]["gold_count"], name))
    shown = sorted(names[:_MOST_ROWS])
    if not shown:
        return scorecard_tables(SCORECARD, report.metrics)
    rows = [[name, *(by_field[name].get(figure.key, "") for figure in figures)] for name in shown]
    notes = []
    if any("sensitivity" in by_field[name] and by_field[name]["missed"] for name in shown):
        notes.append("An unknown answer is neither yes nor no, so it lowers sensitivity or specificity.")
    if len(shown) < len(names):
        notes.append(f"The {len(shown)} commonest of {len(names):,} are shown, and --json has all.")
    note = " ".join(notes)
    own = Table("Yes-or-no and category fields", ["Field", *(figure.label for figure in figures)], rows, note)
    return [*scorecard_tables(SCORECARD, report.metrics), own]


def alarms(report: BenchmarkReport, total: Tally) -> list[str]:
    """Signs that the figures measure a mismatch of formats, and not the system."""
    overall = report.metrics["overall"]
    if overall["gold_count"] and not overall["prediction_count"]:
        return ["The system gave no value for any field. Check that it uses the gold's names for the fields."]
    mistyped = []
    never_right = []
    for name, figures in report.metrics["by_field"].items():
        invalid = total.counts.get(SCORECARD.count_name("invalid", (name,)), 0)
        if invalid > 1 and 2 * invalid > figures["prediction_count"]:
            mistyped.append(name)
        elif figures["wrong"] >= _MANY_WRONG and not figures["matches"]:
            never_right.append(name)
    found = []
    if mistyped:
        found.append(
            f"In {named(mistyped)}, most predicted values are not of the field's type, and count as wrong. "
            "See them with --details. A schema can give a field a unit, or make it a list."
        )
    if never_right:
        found.append(
            f"In {named(never_right)}, no predicted value is right. Check with --details that both sides write it in "
            "one way. A REDCap dictionary makes codes equal their labels, and the option similar lets text differ."
        )
    others = report.metrics["by_field"].get(OTHER, {}).get("invented", 0)
    if 2 * others > overall["prediction_count"]:
        found.append("Most predicted values are for fields that the gold never has. Check the fields' names.")
    return found


def explain(pairs: Sequence[tuple[Case, Values]], options: Options) -> Details:
    """A row for each value that is not right, and for the page each record with a mark for each field."""
    errors = []
    passages = []
    for case, prediction in pairs:
        by_field = defaultdict(list)
        for verdict in judge(case, prediction):
            if verdict.kind:
                by_field[verdict.slice[0]].append(verdict)
            if verdict.kind and verdict.kind != MATCH:
                gold, answer = verdict.gold or _NO_VALUE, verdict.predicted or _NO_VALUE
                errors.append([case.id, verdict.kind, verdict.slice[0], gold, answer])
        marks = []
        for name, verdicts in by_field.items():
            marks += _marks(name, verdicts)
        passages.append(Passage(case.id, case.text or "", marks))
    return Details([Table("Errors", ["Record", "Kind", "Field", "Gold", "Predicted"], errors)], passages)


def _marks(name: str, verdicts: Sequence[Verdict]) -> list[Mark]:
    """The page pairs runs' marks by their captions and then in order, so the gold's values come in a fixed one."""
    marks = []
    for verdict in sorted(verdicts, key=lambda verdict: verdict.gold or ""):
        gold = (verdict.gold or _NO_VALUE)[:_LONGEST_CAPTION]
        answer = (verdict.predicted or _NO_VALUE)[:_LONGEST_CAPTION]
        kind = "extra" if verdict.kind == INVENTED else verdict.kind
        marks.append(Mark(-1, -1, kind, f"gold: {gold} | answer: {answer}", name))
    return marks
