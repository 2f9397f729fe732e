"""Reporting the events and texts that cross splits. A finding names timelines and IDs, and never quotes a text."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from benchreg import Source, Table, shown_id
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._records import Event
from benchreg_biosurveillance._splits.near_duplicates import MOST_COMPARISONS, near_duplicates
from benchreg_biosurveillance._vocabulary import code
from benchreg_biosurveillance._words import folded, words

# Anything shorter, such as "no change", is a stock phrase and no sign of a copy.
_FEWEST_WORDS = 4


class Placed(NamedTuple):
    """A timeline, the date of its first day where that is known, and the file or name by which findings cite it."""

    case: Case
    start: date | None
    place: str | Path


def check_splits(source: Source, timelines: Sequence[tuple[Case, date | None, str | Path]]) -> None:
    """Tell `source` what crosses splits, if there are several. Timelines with no split are not compared."""
    placed = [Placed(*timeline) for timeline in timelines if timeline[0].split]
    if len({timeline.case.split for timeline in placed}) < 2:
        return
    events = _check_events(source, placed)
    texts, cut_short = _check_texts(source, placed)
    note = f"Across splits: {events:,} events, and {texts:,} reports with near-duplicate text."
    if cut_short:
        note += f" {cut_short:,} formulaic texts were compared only with their {MOST_COMPARISONS} likeliest matches."
    source.show(Table("Splits", ["Split", "Timelines", "Events", "Reports", "From", "To"], _extents(placed), note))


def _check_events(source: Source, placed: Sequence[Placed]) -> int:
    first: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    crossings = 0
    for case, start, place in placed:
        for event in case.events.values():
            cited = _cited(event.event_id, case)
            marks = list(_marks(event, start))
            seen = [(mark, other) for mark in marks for split, other in first[mark].items() if split != case.split]
            for mark in marks:
                first[mark].setdefault(case.split, cited)
            if not seen:
                continue
            crossings += 1
            mark, other = seen[0]
            detail = f"{other} and {cited}"
            if mark[0] == "id":
                mend = "keep each event, with all of its reports, in one split"
                source.fault(code("event_crosses_splits"), "an event is in two splits", mend, file=place, detail=detail)
            else:
                cause = "events in two splits have the same location and time"
                source.warn(cause, "if they are one event, keep it in one split", file=place, detail=detail)
    return crossings


def _marks(event: Event, start: date | None) -> Iterator[tuple[str, ...]]:
    """What an event can be recognised by, the surest first."""
    yield "id", event.event_id
    if event.location and event.time_window:
        yield "window", folded(event.location), event.time_window
    if event.location and start:
        yield "ready", folded(event.location), str(start.toordinal() + event.ready_day)


def _check_texts(source: Source, placed: Sequence[Placed]) -> tuple[int, int]:
    texts, owners = [], []
    for number, (case, _, _) in enumerate(placed):
        if "text" in case.columns:
            for report_id, text in dict.fromkeys(zip(case.columns["report_id"], case.columns["text"], strict=True)):
                distinct = frozenset(map(sys.intern, words(folded(text))))
                if len(distinct) >= _FEWEST_WORDS:
                    texts.append(distinct)
                    owners.append((number, report_id))
    search = near_duplicates(texts, [placed[number].case.split for number, _ in owners])
    originals = {owners[copy]: owners[original] for copy, original in search.pairs}
    for (number, report_id), (other_number, other_id) in originals.items():
        source.warn(
            "reports in two splits have near-duplicate texts",
            "keep copies of a story in one split, or a policy tuned on one has seen the other",
            file=placed[number].place,
            detail=f"{_cited(other_id, placed[other_number].case)} and {_cited(report_id, placed[number].case)}",
        )
    return len(originals), search.cut_short


def _cited(name: str, case: Case) -> str:
    return f"{shown_id(name) or 'an ID'} in {case.name} [{case.split}]"


def _extents(placed: Sequence[Placed]) -> list[list[str | int | None]]:
    members = defaultdict(list)
    for timeline in placed:
        members[timeline.case.split].append(timeline)
    rows: list[list[str | int | None]] = []
    for split, timelines in members.items():
        events = sum(len(case.events) for case, _, _ in timelines)
        reports = sum(len(case.last_row_of) for case, _, _ in timelines)
        starts = [start for _, start, _ in timelines if start]
        ends = [start + min(timedelta(case.days - 1), date.max - start) for case, start, _ in timelines if start]
        period = [str(min(starts)), str(max(ends))] if starts else [None, None]
        rows.append([split, len(timelines), events, reports, *period])
    return rows
