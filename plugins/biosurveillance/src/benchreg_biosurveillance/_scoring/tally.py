"""One timeline's tally: counts, and rows for its events, days and slices. It holds no report's ID."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from benchreg import Options, Tally
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._collector import collector_paused
from benchreg_biosurveillance._prediction import Prediction
from benchreg_biosurveillance._scoring.items import Item, Judgement, judge, retracted
from benchreg_biosurveillance._scoring.linking import Linking, link
from benchreg_biosurveillance._scoring.queue import Reviews, review
from benchreg_biosurveillance._scoring.slices import slice_rows
from benchreg_biosurveillance._scoring.stages import evidence_counts, retrieval_counts
from benchreg_biosurveillance._vocabulary import DETECTION, DUPLICATE, NEEDS_VERIFICATION, SUPPORTED_OUTCOMES


@collector_paused()
def tally(case: Case, prediction: Prediction, options: Options) -> Tally:
    """Score one timeline."""
    judgement = judge(case, prediction)
    items = judgement.items
    reviews = None if options.get("capacity") is None else review(items, case.days, options["capacity"])
    watched = _first_days(
        (made.decision.report_id, made.day)
        for made in judgement.decisions
        if made.decision.action == NEEDS_VERIFICATION
    )
    linking = link(case, judgement.decisions)
    waits = [] if reviews is None else [day - item.day for item, day in zip(items, reviews.days, strict=True) if day]
    counts = {
        **_item_counts(case, judgement),
        "watch_items": len(watched),
        "watch_items_without_event": sum(not case.event_of[report_id] for report_id in watched),
        "reviewed_items": len(waits),
        "wait_days": sum(waits),
        "keyed_reports": linking.reports,
        "keyed_event_reports": linking.event_reports,
        "wrong_merges": linking.wrong_merges,
        "wrong_splits": linking.wrong_splits,
        "event_reports": _event_reports(case, judgement),
        **retrieval_counts(case, judgement.decisions),
        **evidence_counts(case, judgement.decisions),
    }
    whole = {
        "id": "timeline",
        "reports": linking.reports,
        "precision": linking.precision,
        "recall": linking.recall,
        "max_wait": max(waits, default=None),
        "peak_backlog": None if reviews is None else max(reviews.backlog),
    }
    rows = {
        "timeline": [whole],
        "event": list(_event_rows(case, items, watched, reviews, linking, options["miss_penalty"])),
        "day": list(_day_rows(case, items, watched, reviews)),
        **{field: list(slice_rows(case, judgement, field)) for field in options.get("slices") or ()},
    }
    return Tally(dict(sorted(counts.items())), rows)


def _first_days(sightings: Iterable[tuple[str, int]]) -> dict[str, int]:
    first: dict[str, int] = {}
    for name, day in sightings:
        if name not in first or day < first[name]:
            first[name] = day
    return first


def _event_reports(case: Case, judgement: Judgement) -> int:
    """How many of the reports in the window have an event."""
    if judgement.at_end.available == len(case.row_events):
        return sum(map(bool, case.event_of.values()))
    return sum(bool(case.row_events[row]) for row in judgement.at_end.current().values())


def _item_counts(case: Case, judgement: Judgement) -> dict[str, int]:
    items = judgement.items
    outcomes = Counter(map(attrgetter("outcome"), items))
    unsupported = [item.report_id for item in items if item.outcome not in SUPPORTED_OUTCOMES]
    return {
        "days": case.days,
        "reference_events": len(case.events),
        "detected_events": outcomes[DETECTION],
        "raw_review_items": len(items),
        "duplicate_event_alerts": outcomes[DUPLICATE],
        "unsupported_items": len(unsupported),
        "unsupported_episodes": len(set(map(case.episode, unsupported))),
        "retracted_items": len(retracted(case, judgement)),
        "revisions_shown": judgement.revisions_shown,
    }


def _event_rows(
    case: Case,
    items: Sequence[Item],
    watched: Mapping[str, int],
    reviews: Reviews | None,
    linking: Linking,
    miss_penalty: int,
) -> Iterator[dict[str, Any]]:
    detected = {item.event_id: item.day for item in items if item.outcome == DETECTION}
    first_queued = _first_days(map(attrgetter("event_id", "day"), items))
    first_watched = _first_days((case.event_of[report_id], day) for report_id, day in watched.items())
    reviewed = detected
    if reviews is not None:
        done = zip(items, reviews.days, strict=True)
        reviewed = _first_days((item.event_id, day) for item, day in done if day and item.outcome in SUPPORTED_OUTCOMES)
    for event_id, event in sorted(case.events.items()):
        ready, deadline = event.ready_day, event.deadline_day
        delay = detected[event_id] - ready if event_id in detected else None
        review_delay = reviewed[event_id] - ready if event_id in reviewed else None
        # A miss never costs less than the latest detection that the window allows.
        charge = max(miss_penalty, case.days - ready)
        precision, recall = linking.of_event.get(event_id, (None, None))
        yield {
            "id": event_id,
            "ready_day": ready,
            "delay": delay,
            "penalised_delay": charge if delay is None else delay,
            "review_delay": review_delay,
            "penalised_review_delay": charge if review_delay is None else review_delay,
            "queue_lead": max(0, ready - first_queued.get(event_id, ready)),
            "watch_lead": max(0, ready - first_watched.get(event_id, ready)),
            "deadline_met": None if deadline is None else int(event_id in reviewed and reviewed[event_id] <= deadline),
            "severity": event.severity,
            "owner": event.owner,
            "bcubed_precision": precision,
            "bcubed_recall": recall,
        }


def _day_rows(
    case: Case, items: Sequence[Item], watched: Mapping[str, int], reviews: Reviews | None
) -> Iterator[dict[str, int]]:
    """A row for each day on which anything was queued, watched or left waiting."""
    queued = Counter(map(attrgetter("day"), items))
    outcomes = Counter(map(attrgetter("day", "outcome"), items))
    newly_watched = Counter(watched.values())
    for day in range(1, case.days + 1):
        detections, duplicates = outcomes[day, DETECTION], outcomes[day, DUPLICATE]
        row = {
            "detections": detections,
            "duplicates": duplicates,
            "unsupported": queued[day] - detections - duplicates,
            "watched": newly_watched[day],
            "backlog": 0 if reviews is None else reviews.backlog[day - 1],
        }
        if any(row.values()):
            yield {"day": day, **row}
