"""The error listing: each thing that went wrong in its context, the commonest misses, and passages for the page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from benchreg._contract.details import Details, Mark, Passage
from benchreg._contract.display import Table
from benchreg._contract.options import Options
from benchreg._io.wording import plural
from benchreg._scoring.context import excerpt, in_context, span_text
from benchreg._scoring.verdict import Verdict, case_id

if TYPE_CHECKING:
    from benchreg._scoring.task import ScorecardTask

_COMMONEST = 20
_UNFOUND = "(its quote is not in the text)"


class Outcome(NamedTuple):
    """How one span came out. `cells` follow its label in the listing, and `caption` labels its mark on the page.

    `kind` is "match", "miss", "extra" or the task's word for a partial match. `start` and `end` are None for an outcome
    of the whole text. A miss of a part, such as an event's argument, is not among the commonest misses.
    """

    kind: str
    label: str
    start: int | None
    end: int | None
    cells: Sequence[str]
    caption: str
    is_part: bool = False


def list_errors(
    cases: Iterable[tuple[str, str, Iterable[Outcome]]], columns: Sequence[str], noun: str, *others: Table
) -> Details:
    """The details for cases that each have a title, a text and outcomes.

    `columns` are the headings of the title, the label and the cells. `noun` is what the task calls a span. `others`
    are further tables, such as one of confusions.
    """
    errors = []
    passages = []
    missed: Counter[tuple[str, str]] = Counter()
    has_spans = False
    for title, text, outcomes in cases:
        marks = []
        for outcome in outcomes:
            marks.append(_mark(outcome))
            if outcome.kind != "match":
                errors.append([title, outcome.kind, outcome.label, *outcome.cells, _context(text, outcome)])
            if outcome.start is None or outcome.end is None:
                continue
            has_spans = True
            if outcome.kind == "miss" and text and not outcome.is_part:
                missed[outcome.label, span_text(text, outcome.start, outcome.end).casefold()] += 1
        passages.append(Passage(title, text, marks))
    tables = [Table("Errors", [columns[0], "Kind", *columns[1:], "Context"], errors)]
    if has_spans:
        commonest = sorted(missed.items(), key=lambda item: (-item[1], item[0]))[:_COMMONEST]
        rows: list[list[Any]] = [[label, words, count] for (label, words), count in commonest]
        tables.append(Table(f"Commonest missed {plural(noun)}", [columns[1], noun.title(), "Misses"], rows))
    return Details([*tables, *others], passages)


def _mark(outcome: Outcome) -> Mark:
    if outcome.start is None or outcome.end is None:
        return Mark(-1, -1, outcome.kind, outcome.caption, outcome.label)
    caption = outcome.caption if outcome.start >= 0 else f"{outcome.caption} {_UNFOUND}"
    return Mark(outcome.start, outcome.end, outcome.kind, caption, outcome.label)


def _context(text: str, outcome: Outcome) -> str:
    if outcome.start is None or outcome.end is None:
        return excerpt(text)
    if outcome.start < 0:
        return _UNFOUND
    if not text:
        return f"at {outcome.start}-{outcome.end}"
    return in_context(text, outcome.start, outcome.end)


def explain(task: ScorecardTask, pairs: Sequence[tuple[Any, Any]], options: Options) -> Details:
    """The details that follow from a task's verdicts alone."""
    cases = []
    for number, (case, prediction) in enumerate(pairs, 1):
        given = task.given(case)
        outcomes = [_outcome(verdict) for verdict in task.judge(case, prediction, options) if verdict.kind]
        title = case_id(case) or f"{task.case_noun} {number}"
        cases.append((title, given if isinstance(given, str) else "", outcomes))
    family = next(iter(task.scorecard.slices.values()), None)
    heading = family.headings[0] if family else "Slice"
    return list_errors(cases, [task.case_noun.capitalize(), heading, "Gold", "Predicted"], "span")


def _outcome(verdict: Verdict) -> Outcome:
    gold = "" if verdict.gold is None else str(verdict.gold)
    predicted = "" if verdict.predicted is None else str(verdict.predicted)
    label = verdict.slice[0] if verdict.slice else ""
    value = gold or predicted
    caption = f"{label}: {value}" if value and value != label else label
    if gold and predicted and gold != predicted:
        caption = f"{gold} read as {predicted}"
    return Outcome(verdict.kind, label, verdict.start, verdict.end, [gold, predicted], caption)
