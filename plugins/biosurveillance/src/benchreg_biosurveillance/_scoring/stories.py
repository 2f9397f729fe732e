"""A few events day by day, for the page. The rows hold counts, and no report's ID."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress, count
from typing import Any

from benchreg import Options
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._scoring.items import Judgement
from benchreg_biosurveillance._scoring.queue import Reviews


def story_rows(case: Case, judgement: Judgement, reviews: Reviews | None, options: Options) -> Iterator[dict[str, Any]]:
    """For each event to draw, how many things of each kind happened on each day."""
    chosen = _chosen(case, judgement, options)
    happened: Counter[tuple[str, str, int]] = Counter()
    report_ids, days, states = (case.columns[name] for name in ("report_id", "available_day", "evidence"))
    rows = set(compress(count(), map(chosen.__contains__, case.row_events)))
    if among_several := {
        report_id for report_id, events in case.several_events.items() if not chosen.isdisjoint(events)
    }:
        rows.update(compress(count(), map(among_several.__contains__, report_ids)))
    for row in rows:
        if days[row] <= case.last_day:
            happened.update((event_id, states[row], days[row]) for event_id in chosen.intersection(case.events_at(row)))
    items = judgement.all_items
    for place in compress(count(), map(rows.__contains__, items.rows)):
        for event_id in chosen.intersection(items.events[place]):
            kind = "supported" if event_id in items.supports[place] else "unsupported"
            happened[event_id, kind, items.days[place]] += 1
            if reviews is not None and (day := reviews.days[place]):
                happened[event_id, "reviewed", day] += 1
    for event_id in chosen:
        event = case.events[event_id]
        dates = {"ready": event.ready_day, "deadline": event.deadline_day}
        dates |= {name: by_event.get(event_id) for name, by_event in case.milestones.items()}
        happened.update((event_id, f"milestone:{name}", day) for name, day in dates.items() if day is not None)
    for (event_id, kind, day), number in sorted(happened.items()):
        yield {"event": event_id, "kind": kind, "day": day, "count": number}


def _chosen(case: Case, judgement: Judgement, options: Options) -> set[str]:
    """The events that `follow` names, or else the one found latest and the first missed that had reports."""
    if options.get("follow"):
        return set(case.events).intersection(options["follow"])
    events = case.scored_events()
    late = [(events[event_id].ready_day - day, event_id) for event_id, day in judgement.detected.items()]
    unfound = events.keys() - judgement.detected.keys()
    reported = unfound and unfound.intersection(chain(case.row_events, *case.several_events.values()))
    missed = [(events[event_id].ready_day, event_id) for event_id in reported]
    return {min(found)[1] for found in (late, missed) if found}
