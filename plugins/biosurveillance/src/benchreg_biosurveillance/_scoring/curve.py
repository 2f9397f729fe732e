"""False alerts against recall and delay at every threshold: an AMOC curve (Fawcett and Provost, 1999).

A threshold keeps the items whose confidence is at least that high. Whether an item is supported does not depend on the
others, so a tally need only say what each confidence adds as the threshold falls past it.
"""

from __future__ import annotations

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, groupby, islice
from operator import itemgetter, not_
from typing import Any

from benchreg import Options, Tally
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._scoring.items import Judgement, miss_charge

#: Past this many thresholds, those that add only work to the one above are left out.
MOST_THRESHOLDS = 1000


def curve_rows(case: Case, judgement: Judgement, options: Options) -> dict[str, list[dict[str, Any]]]:
    """One timeline's share of the curve."""
    episodes: dict[str, float] = {}
    lone = []
    items = judgement.items
    confidences = [confidence or 0.0 for confidence in items.confidences]
    for report_id, confidence in compress(zip(items.report_ids, confidences, strict=True), map(not_, items.supports)):
        if episode := case.episode_of.get(report_id):
            episodes[episode] = max(episodes.get(episode, 0.0), confidence)
        else:
            lone.append(confidence)
    # A row for each item would take several times the memory of the rest of the tally.
    packed = {
        "items": _packed(confidences),
        "episodes": _packed([*lone, *episodes.values()]),
        "all_missed": sum(miss_charge(case, event_id, options) for event_id in case.scored_events()),
    }
    return {"confidences": [packed], "threshold": list(_steps(case, judgement, options))}


def _packed(confidences: Iterable[float]) -> str:
    ordered = sorted(confidences)
    return " ".join(" ".join(map(repr, ordered[start : start + 10_000])) for start in range(0, len(ordered), 10_000))


def _steps(case: Case, judgement: Judgement, options: Options) -> Iterator[dict[str, Any]]:
    """How recall and delay change at each confidence at which an event is found, or is found sooner."""
    # An item matters only if it is more confident than all earlier ones of its event.
    records: defaultdict[str, dict[int, float]] = defaultdict(dict)
    highest = dict.fromkeys(judgement.detected, -1.0)
    items = judgement.all_items
    for day, given, in_time in zip(items.days, items.confidences, items.in_time, strict=True):
        confidence = given or 0.0
        for event_id in in_time:
            if confidence > highest.get(event_id, 1.0):
                highest[event_id] = records[event_id][day] = confidence
    for event_id, by_day in sorted(records.items()):
        before = None
        for day, confidence in reversed(by_day.items()):
            delay = day - case.events[event_id].ready_day
            yield {
                "confidence": confidence,
                "detected": int(before is None),
                "delay": delay - (before or 0),
                "penalised": delay - (miss_charge(case, event_id, options) if before is None else before),
            }
            before = delay


def curve(total: Tally) -> list[dict[str, float | None]]:
    """The points, from the highest threshold to the lowest."""
    timelines = total.rows.get("confidences", ())
    items, episodes = _unpacked(timelines, "items"), _unpacked(timelines, "episodes")
    steps = sorted(total.rows.get("threshold", ()), key=lambda step: step["confidence"])
    changing = {step["confidence"] for step in steps}
    distinct_items = islice(map(itemgetter(0), groupby(items)), MOST_THRESHOLDS + 1)
    thresholds = changing.union(distinct_items)
    if len(thresholds) > MOST_THRESHOLDS:
        thresholds = changing.union(items[:1], items[-1:])
    days, events = total.counts["days"], total.counts.get("reference_events", 0)
    detected, delay, penalised = 0, 0, sum(timeline["all_missed"] for timeline in timelines)
    points: list[dict[str, float | None]] = []
    for threshold in sorted(thresholds, reverse=True):
        while steps and steps[-1]["confidence"] >= threshold:
            step = steps.pop()
            detected, delay, penalised = (
                detected + step["detected"],
                delay + step["delay"],
                penalised + step["penalised"],
            )
        queued, false = (len(kept) - bisect_left(kept, threshold) for kept in (items, episodes))
        points.append(
            {
                "threshold": threshold,
                "raw_review_items": queued,
                "items_per_day": queued / days,
                "unsupported_episodes": false,
                "unsupported_per_day": false / days,
                "detected_events": detected,
                "event_recall": detected / events if events else None,
                "mean_delay_days": delay / detected if detected else None,
                "penalised_delay_days": penalised / events if events else None,
            }
        )
    return points


def _unpacked(timelines: Sequence[Mapping[str, Any]], name: str) -> list[float]:
    confidences: list[float] = []
    for timeline in timelines:
        confidences += json.loads(f"[{timeline[name].replace(' ', ',')}]")
    return sorted(confidences)
