"""The error listing: each span that went wrong in its context, the commonest misses, and passages for the page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from benchreg import Details, Mark, Passage, Table
from benchreg_text._display.context import in_context, span_text

_COMMONEST = 20
_UNFOUND = "(its quote is not in the text)"


class Outcome(NamedTuple):
    """How one span came out. `cells` follow its label in the listing, and `caption` labels its mark on the page.

    `kind` is "match", "miss", "extra" or the task's word for a partial match. A miss of a part, such as an event's
    argument, is not among the commonest misses.
    """

    kind: str
    label: str
    start: int
    end: int
    cells: Sequence[str]
    caption: str
    is_part: bool = False


def list_errors(
    cases: Iterable[tuple[str, str, Iterable[Outcome]]], columns: Sequence[str], noun: str, *others: Table
) -> Details:
    """The details for cases that each have a title, a text and outcomes.

    `columns` are the headings of the title, the label and the cells. `noun` is what the task calls a span.
    """
    errors = []
    passages = []
    missed: Counter[tuple[str, str]] = Counter()
    for title, text, outcomes in cases:
        marks = []
        for kind, label, start, end, cells, caption, is_part in outcomes:
            marks.append(Mark(start, end, kind, caption if start >= 0 else f"{caption} {_UNFOUND}", label))
            if kind == "miss" and text and not is_part:
                missed[label, span_text(text, start, end).casefold()] += 1
            if kind != "match":
                context = in_context(text, start, end) if text else f"at {start}-{end}"
                errors.append([title, kind, label, *cells, context if start >= 0 else _UNFOUND])
        if marks:
            passages.append(Passage(title, text, marks))
    commonest = sorted(missed.items(), key=lambda item: (-item[1], item[0]))[:_COMMONEST]
    tables = [
        Table("Errors", [columns[0], "Kind", *columns[1:], "Context"], errors),
        Table(f"Commonest missed {noun}s", [columns[1], noun.title(), "Misses"], [[*key, n] for key, n in commonest]),
    ]
    return Details([*tables, *others], passages)
