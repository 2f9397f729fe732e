"""Annotators' events against each other, by the official rules. The earlier annotator stands as the gold."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from benchreg import Options, Table, Tally
from benchreg_sdoh._n2c2.display import event_outcomes
from benchreg_sdoh._n2c2.events import NO_VALUE, Argument, Event, EventCase
from benchreg_sdoh._n2c2.names import with_safe_names
from benchreg_sdoh._n2c2.scoring import count_note, summarise
from benchreg_text import annotator_pairs, in_context, pair_cases as pair_cases, ratio


def agreement(cases: Sequence[Mapping[str, EventCase]], names: Sequence[str], options: Options) -> tuple[Any, Table]:
    """The official F1, overall and by event type, and each trigger and argument that does not match."""
    counts: Counter[str] = Counter()
    disputes: list[list[str]] = []
    is_miscounted = False
    for title, _, versions in annotator_pairs(cases):
        first, second = versions.values()
        if first.habits != second.habits and first.events and second.events:
            is_miscounted = True
        of_note = count_note(first.counted_text, first.events, second.events, options)
        counts.update(with_safe_names(of_note, first, options))
        for event, one, other, kind in event_outcomes(first.events, second.events, options):
            if kind == "match":
                continue
            answers = dict(zip(versions, [_describe(one), _describe(other)], strict=True))
            item = one or other or event
            text = first.counted_text if one else second.counted_text
            context = in_context(text, item.start, item.end)
            how = "value" if one and other else "marked by one"
            disputes.append([title, how, event.type, *(answers.get(name, "") for name in names), context, ""])
    if is_miscounted:
        cause = "The annotators count CRLF, a byte order mark or UTF-16 units differently"
        logging.getLogger("benchreg").warning(f"{cause}, and offsets count as written.")
    scores = summarise(Tally(counts), options)
    overall = {key: scores["overall"].get(key) for key in ("f1", "trigger_f1")}
    by_event = {}
    for event_type, arguments in sorted(scores["by_event"].items()):
        rows = []
        for subtypes in arguments.values():
            rows.extend(subtypes.values())
        whole = _f1(rows) if "f1" in scores["overall"] else None
        by_event[event_type] = {"f1": whole, "trigger_f1": _f1([*arguments["Trigger"].values()])}
    table = Table("Disputes", ["Note", "Kind", "Event", *names, "Context", "Decision"], disputes)
    return {"overall": overall, "by_event": by_event}, table


def _f1(rows: Sequence[Mapping[str, int]]) -> float | None:
    matches = sum(row["TP"] for row in rows)
    marked = sum(row["NT"] + row["NP"] for row in rows)
    return ratio(2 * matches, marked)


def _describe(item: Event | Argument | None) -> str:
    if item is None:
        return "(nothing)"
    name = item.type if item.value == NO_VALUE else f"{item.type}={item.value}"
    return f"{name} {item.start}-{item.end}"
