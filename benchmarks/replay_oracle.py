"""The replay, written to be obviously right and not to be quick. It shares no code with the plugin.

The tests hold the plugin to it, and the speed benchmark uses it as a baseline. It searches every revision on every day.
"""

from __future__ import annotations

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

Row = dict[str, Any]
#: A day and a report's ID.
Item = tuple[int, str]

POLICIES: dict[str, Callable[[Row], bool]] = {
    "corroboration_baseline": lambda report: report["evidence"] == "corroborated",
    "premature_candidate": lambda report: report["evidence"] != "withdrawn",
}


def known_on(day: int, revisions: list[Row]) -> dict[str, Row]:
    """Each report's highest revision among those available by a day."""
    known: dict[str, Row] = {}
    for row in revisions:
        latest = known.get(row["report_id"])
        if row["available_day"] <= day and (latest is None or row["revision"] > latest["revision"]):
            known[row["report_id"]] = row
    return known


def queue(policy: str, revisions: list[Row], days: int) -> list[Item]:
    """The items of one of `POLICIES`."""
    items = []
    queued = set()
    for day in range(1, days + 1):
        for report_id, report in sorted(known_on(day, revisions).items()):
            if report_id not in queued and POLICIES[policy](report):
                queued.add(report_id)
                items.append((day, report_id))
    return items


def score(items: list[Item], revisions: list[Row], links: list[Row], events: list[Row], days: int) -> dict[str, Any]:
    """The core metrics, in a report's layout, and under "supported" the items that are."""
    link_of = {link["report_id"]: link for link in links}
    ready = {event["event_id"]: event["ready_day"] for event in events}
    at_end = known_on(days, revisions)
    delays: dict[str, int] = {}
    episodes, early, supported = set(), set(), []
    retracted = 0
    for day in range(1, days + 1):
        known = known_on(day, revisions)
        for report_id in [report_id for queued_on, report_id in items if queued_on == day]:
            event, episode = link_of[report_id]["event_id"], link_of[report_id].get("episode_id")
            is_corroborated = known[report_id]["evidence"] == "corroborated"
            if is_corroborated and at_end[report_id]["evidence"] == "withdrawn":
                retracted += 1
            if event and day < ready[event]:
                early.add(event)
            if is_corroborated and event and day >= ready[event]:
                supported.append((day, report_id))
                delays.setdefault(event, day - ready[event])
            else:
                episodes.add(("episode", episode) if episode else ("report", report_id))

    def over(numerator: int, denominator: int) -> float | None:
        return numerator / denominator if denominator else None

    overall = {
        "days": days,
        "reference_events": len(ready),
        "detected_events": len(delays),
        "raw_review_items": len(items),
        "duplicate_event_alerts": len(supported) - len(delays),
        "event_recall": over(len(delays), len(ready)),
        "unsupported_episodes": len(episodes),
        "episode_precision": over(len(delays), len(delays) + len(episodes)),
        "unsupported_per_day": over(len(episodes), days),
        "items_per_detected_event": over(len(items), len(delays)),
        "early_flagged_events": len(early),
        "retracted_items": retracted,
    }
    missed = sorted(set(ready) - set(delays))
    return {"overall": overall, "detection_delay_days": delays, "missed_events": missed, "supported": supported}


def score_folder(folder: Path, days: int, policy: str = "corroboration_baseline") -> dict[str, Any]:
    """Replay and score a folder of three clean CSV tables."""
    revisions, links, events = (_read(folder / f"{name}.csv") for name in ("reports", "links", "events"))
    return score(queue(policy, revisions, days), revisions, links, events, days)


def _read(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        rows: list[Row] = list(csv.DictReader(file))
    for row in rows:
        for name in row.keys() & {"revision", "available_day", "ready_day"}:
            row[name] = int(row[name])
    return rows
