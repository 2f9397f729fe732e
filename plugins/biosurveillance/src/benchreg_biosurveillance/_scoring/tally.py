"""One timeline's tally: counts, and rows for its events, days and slices. It holds no report's ID."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from operator import not_
from typing import Any

from benchreg import Options, Tally
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._collector import collector_paused
from benchreg_biosurveillance._columns import first_places, picked
from benchreg_biosurveillance._prediction import Prediction
from benchreg_biosurveillance._scoring.curve import curve_rows
from benchreg_biosurveillance._scoring.items import (
    Judgement,
    first_days,
    is_late,
    judge,
    longest_lead,
    miss_charge,
    retracted,
)
from benchreg_biosurveillance._scoring.linking import Linking, link
from benchreg_biosurveillance._scoring.queue import Reviews, least_capacity, review
from benchreg_biosurveillance._scoring.slices import overlap_rows, slice_rows, slice_unit
from benchreg_biosurveillance._scoring.stages import evidence_counts, retrieval_counts, routing_counts, span_counts
from benchreg_biosurveillance._scoring.stories import story_rows
from benchreg_biosurveillance._vocabulary import (
    DUPLICATE,
    EVENT_SLICES,
    FIRST_REPORT,
    NEEDS_VERIFICATION,
    OTHER_PERIOD,
    ROUTING,
    SPANS,
    TOO_LATE,
    UNVERIFIED,
)


@collector_paused()
def tally(case: Case, prediction: Prediction, options: Options) -> Tally:
    """Score one timeline."""
    judgement = judge(case, prediction, options)
    items, stages = judgement.all_items, options.get("stages") or ()
    reviews = review(case, items, options)
    watched = first_days(
        ((made.decision.report_id,), made.day)
        for made in judgement.all_decisions
        if made.decision.action == NEEDS_VERIFICATION
    )
    newly_watched = {report_id: day for report_id, day in watched.items() if case.first_day <= day <= case.days}
    linking = link(case, judgement.decisions)
    done = () if reviews is None else zip(items.days, reviews.days, strict=True)
    waits = [day - queued for queued, day in done if day and day <= case.days and queued >= case.first_day]
    day_rows = list(_day_rows(case, judgement, newly_watched, reviews))
    counts = {
        **_item_counts(case, judgement, day_rows),
        "watch_items": len(newly_watched),
        "watch_items_without_event": sum(not case.events_of(report_id) for report_id in newly_watched),
        "reviewed_items": len(waits),
        "wait_days": sum(waits),
        "keyed_reports": linking.reports,
        "keyed_event_reports": linking.event_reports,
        "wrong_merges": linking.wrong_merges,
        "wrong_splits": linking.wrong_splits,
        "event_reports": _event_reports(case, judgement),
        **(_unverified_counts(case, judgement) if options.get("detection") == FIRST_REPORT else {}),
        **retrieval_counts(case, judgement.decisions),
        **evidence_counts(case, judgement.decisions),
        **(routing_counts(case, judgement) if ROUTING in stages else {}),
        **(span_counts(case, judgement.decisions) if SPANS in stages else {}),
    }
    if options.get("working_days"):
        counts["working_days"] = sum(map(case.is_working_day, range(case.first_day, case.days + 1)))
    if options.get("max_delay") is not None:
        counts["late_events"] = len(judgement.late)
    whole = {
        "id": "timeline",
        "start": case.calendar.start and case.calendar.start.isoformat(),
        "last_day": case.days,
        "reports": linking.reports,
        "precision": linking.precision,
        "recall": linking.recall,
        "max_wait": max(waits, default=None),
        "peak_backlog": None if reviews is None else max(reviews.backlog[case.first_day - 1 : case.days]),
    }
    if case.last_day > case.days:
        whole["followed_until"] = case.last_day
    if options.get("max_wait") is not None:
        whole["least_capacity"] = least_capacity(case, items.between(1, case.days), options["max_wait"])
    slices = [name for name in options.get("slices") or () if name not in (*case.event_labels, *EVENT_SLICES)]
    rows = {
        "timeline": [whole],
        "event": list(_event_rows(case, judgement, reviews, linking, options)),
        "day": day_rows,
        "story": list(story_rows(case, judgement, reviews, options)),
        **{slice_unit(name): list(slice_rows(case, judgement, name)) for name in slices},
        **{f"overlap:{name}": list(overlap_rows(case, judgement, name)) for name in options.get("overlap") or ()},
        **(curve_rows(case, judgement, options) if options.get("curve") else {}),
    }
    return Tally(dict(sorted(counts.items())), rows)


def _unverified_counts(case: Case, judgement: Judgement) -> dict[str, int]:
    """How many unverified revisions came in the period, and how many were queued."""
    states = case.columns["evidence"]
    return {
        "unverified_revisions": states[case.first_row(case.first_day) : judgement.at_end.available].count(UNVERIFIED),
        "unverified_items": picked(states, judgement.items.rows).count(UNVERIFIED),
    }


def _event_reports(case: Case, judgement: Judgement) -> int:
    """How many reports have an event, of those that came or changed in the period or were given a key in it."""
    if case.first_day == 1:
        events = case.row_events
        return sum([1 for row in judgement.at_end.current_rows() if events[row]])
    first_row = case.first_row(case.first_day)
    keyed = {made.decision.report_id for made in judgement.decisions if made.decision.event_key is not None}
    rows = judgement.at_end.current().items()
    return sum(bool(case.row_events[row]) for report_id, row in rows if row >= first_row or report_id in keyed)


def _item_counts(case: Case, judgement: Judgement, day_rows: Sequence[Mapping[str, int]]) -> dict[str, int]:
    items = judgement.items
    counts = {
        "days": case.days - case.first_day + 1,
        "reference_events": len(case.scored_events()),
        "detected_events": len(judgement.detected),
        "raw_review_items": len(items),
        "duplicate_event_alerts": sum(row["duplicates"] for row in day_rows),
        "unsupported_items": sum(row["unsupported"] for row in day_rows),
        "unsupported_episodes": sum(row["episodes"] for row in day_rows),
        "retracted_items": len(retracted(case, judgement)),
        "revisions_shown": judgement.revisions_shown,
    }
    if case.window is not None:
        counts["events_before_period"] = sum(event.ready_day < case.first_day for event in case.events.values())
        counts["events_after_period"] = sum(event.ready_day > case.days for event in case.events.values())
        counts["other_period_items"] = items.outcomes.count(OTHER_PERIOD)
    return counts


def _event_rows(
    case: Case,
    judgement: Judgement,
    reviews: Reviews | None,
    linking: Linking,
    options: Options,
) -> Iterator[dict[str, Any]]:
    items, detected = judgement.all_items, judgement.detected
    first_queued, first_watched = _first_warnings(case, judgement, options)
    reviewed = detected | judgement.late
    if reviews is not None:
        reviewed = first_days((events, day) for events, day in zip(items.supports, reviews.days, strict=True) if day)
    for event_id, event in sorted(case.scored_events().items()):
        ready, deadline = event.ready_day, event.deadline_day
        delay = detected[event_id] - ready if event_id in detected else None
        review_delay = reviewed[event_id] - ready if event_id in reviewed else None
        if review_delay is not None and is_late(review_delay, options):
            review_delay = None
        charge = miss_charge(case, event_id, options)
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
            "severity": case.named("severity", event.severity),
            "owner": case.named("owner", event.owner),
            "bcubed_precision": precision,
            "bcubed_recall": recall,
            **{slice_unit(name): case.named(name, labels[event_id]) for name, labels in case.event_labels.items()},
            **{
                f"lag:{name}": detected[event_id] - days[event_id] if delay is not None and event_id in days else None
                for name, days in case.milestones.items()
            },
        }


def _first_warnings(case: Case, judgement: Judgement, options: Options) -> tuple[dict[str, int], dict[str, int]]:
    """The first day on which a report of each event was queued, and on which one was watched, within `max_lead`."""
    items, lead = judgement.all_items, longest_lead(options)
    places: Iterable[int] = range(len(items))
    if options.get("max_lead") is None:
        places = [place for _, place in first_places(items.events)]
    queued = ((items.events[place], items.days[place]) for place in places)
    watches = [made for made in judgement.all_decisions if made.decision.action == NEEDS_VERIFICATION]
    watched = ((case.events_of(made.decision.report_id), made.day) for made in watches)

    def within_lead(sightings: Iterable[tuple[tuple[str, ...], int]]) -> Iterator[tuple[tuple[str, ...], int]]:
        for events, day in sightings:
            yield tuple(name for name in events if case.events[name].ready_day - day <= lead), day

    return first_days(within_lead(queued)), first_days(within_lead(watched))


def _day_rows(
    case: Case, judgement: Judgement, watched: Mapping[str, int], reviews: Reviews | None
) -> Iterator[dict[str, int]]:
    """A row for each day on which anything was queued, watched or left waiting."""
    items, newly_watched = judgement.items, Counter(watched.values())
    begun: set[str] = set()
    end = 0
    for day in range(case.first_day, case.days + 1):
        start, end = end, bisect_right(items.days, day, end)
        outcomes = items.outcomes[start:end]
        duplicates = outcomes.count(DUPLICATE)
        unsupported = list(compress(items.report_ids[start:end], map(not_, items.supports[start:end])))
        episodes = list(filter(None, map(case.episode_of.get, unsupported)))
        new_episodes = set(episodes) - begun
        begun |= new_episodes
        row = {
            "detections": len(outcomes) - duplicates - len(unsupported),
            "duplicates": duplicates,
            "unsupported": len(unsupported),
            # A report is queued once, so each item that has no episode is one by itself.
            "episodes": len(new_episodes) + len(unsupported) - len(episodes),
            "watched": newly_watched[day],
            "backlog": 0 if reviews is None else reviews.backlog[day - 1],
        }
        # Among the `detections` are first items that detect nothing, since they come too late or are another period's.
        for name, outcome in (("too_late", TOO_LATE), ("other_period", OTHER_PERIOD)):
            if row["detections"] and outcome in outcomes:
                row[name] = outcomes.count(outcome)
        if any(row.values()):
            yield {"day": day, **row}
