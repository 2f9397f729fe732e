"""A report as tables that fit 80 columns. The dimensions stand together, because each misleads alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from benchreg import BenchmarkReport, Table
from benchreg_biosurveillance._vocabulary import EVENT_SLICES, EVIDENCE_STATES, REPORT_SLICES

_MOST_LISTED = 12

#: Each table's title and note, and its columns' headings by metric. A table shows if the report has its first metric.
_ONE_ROW_TABLES = (
    (
        "Finite queue",
        "Waits are those of reviewed items. The final backlog was never reviewed.",
        {
            "reviewed_events": "Events reviewed",
            "mean_review_delay_days": "Mean delay",
            "mean_wait_days": "Mean wait",
            "peak_backlog": "Peak backlog",
            "final_backlog": "Final backlog",
        },
    ),
    ("Deadlines", "", {"deadline_events": "Events with one", "deadlines_met": "Met", "deadline_rate": "Share met"}),
    (
        "Retrieval of supporting reports",
        "",
        {
            "citing_proposals": "Proposals",
            "citations": "Citations",
            "retrieval_precision": "Precision",
            "retrieval_recall": "Recall",
            "withdrawn_citations": "Withdrawn",
        },
    ),
)
_EVENT_COLUMNS = {
    "reference_events": "Events",
    "detected_events": "Detected",
    "mean_delay_days": "Mean delay",
    "reviewed_events": "Reviewed",
    "deadline_events": "Deadlines",
    "deadlines_met": "Met",
}
_REPORT_COLUMNS = {
    "reference_events": "Events",
    "detected_events": "Detected",
    "mean_delay_days": "Mean delay",
    "unsupported_episodes": "Unsupported",
    "raw_review_items": "Items",
}


def tables(report: BenchmarkReport) -> list[Table]:
    """The dimensions together, and then whatever else the run gives ground for."""
    metrics = report.metrics
    overall = metrics["overall"]
    tables = [_dimensions(overall), *_late_and_missed(metrics)]
    if "wrong_merges" in overall:
        tables.append(_linking(overall))
    for title, note, columns in _ONE_ROW_TABLES:
        if next(iter(columns)) in overall:
            tables.append(Table(title, list(columns.values()), [[overall[name] for name in columns]], note))
    if "evidence_confusion" in metrics:
        tables.append(_confusion(metrics))
    for fields, columns in ((EVENT_SLICES, _EVENT_COLUMNS), (REPORT_SLICES, _REPORT_COLUMNS)):
        tables += [_slice(field, metrics[f"by_{field}"], columns) for field in fields if f"by_{field}" in metrics]
    return tables


def _dimensions(overall: Mapping[str, Any]) -> Table:
    groups = {
        "Events": {
            "reference_events": "In the reference",
            "detected_events": "Detected",
            "event_recall": "Recall",
        },
        "Delay": {
            "missed_event_count": "Events missed",
            "mean_delay_days": "Mean days, of those detected",
            "max_delay_days": "Longest, of those detected",
            "penalised_delay_days": "Mean days, with misses charged",
        },
        "False alerts": {
            "unsupported_episodes": "Unsupported episodes",
            "unsupported_per_day": f"A day, over {overall['days']:,} days",
            "episode_precision": "Episode precision",
            "retracted_items": "Items later retracted",
        },
        "Burden": {
            "raw_review_items": "Items queued",
            "duplicate_event_alerts": "Duplicates",
            "items_per_detected_event": "Items a detected event",
        },
    }
    if overall["early_flagged_events"] or overall["watch_items"]:
        groups["Early warning"] = {
            "early_flagged_events": "Events queued early",
            "early_watched_events": "Events watched early",
            "mean_lead_days": "Mean lead in days, of those",
            "watch_items": "Reports on the watch list",
        }
    rows = [
        ("" if place else group, label, overall[name])
        for group, labels in groups.items()
        for place, (name, label) in enumerate(labels.items())
    ]
    return Table("", ["Dimension", "Figure", "Value"], rows)


def _late_and_missed(metrics: Mapping[str, Any]) -> Iterator[Table]:
    delays = metrics["detection_delay_days"]
    late = sorted((-delay, event_id) for event_id, delay in delays.items() if delay)
    rows = [(event_id, "missed") for event_id in metrics["missed_events"]]
    rows += [(event_id, f"{-delay:,} {'day' if delay == -1 else 'days'} late") for delay, event_id in late]
    if rows:
        note = f"And {len(rows) - _MOST_LISTED:,} more; --json has them all." if len(rows) > _MOST_LISTED else ""
        yield Table("Missed and late events", ["Event", "Detection"], rows[:_MOST_LISTED], note)


def _linking(overall: Mapping[str, Any]) -> Table:
    rows = [
        ("Wrong merges", overall["wrong_merges"]),
        ("Wrong splits", overall["wrong_splits"]),
        ("B-cubed precision, per report", overall["bcubed_precision"]),
        ("B-cubed recall, per report", overall["bcubed_recall"]),
        ("B-cubed precision, per event", overall["bcubed_precision_per_event"]),
        ("B-cubed recall, per event", overall["bcubed_recall_per_event"]),
        ("Share of events' reports with a key", overall["linking_coverage"]),
    ]
    return Table("Linking", ["Figure", "Value"], rows)


def _confusion(metrics: Mapping[str, Any]) -> Table:
    overall, confusion = metrics["overall"], metrics["evidence_confusion"]
    right = sum(confusion[state][state] for state in EVIDENCE_STATES)
    return Table(
        "Evidence: true states down, asserted states across",
        ["State", *EVIDENCE_STATES],
        [[state, *(confusion[state][asserted] for asserted in EVIDENCE_STATES)] for state in EVIDENCE_STATES],
        f"{right:,} of {overall['evidence_assertions']:,} assertions are right. "
        f"They cover {overall['evidence_coverage'] or 0:.0%} of the revisions shown.",
    )


def _slice(field: str, slices: Mapping[str, Mapping[str, Any]], columns: Mapping[str, str]) -> Table:
    names = [name for name in columns if any(name in figures for figures in slices.values())]
    rows = [[label, *(figures.get(name, 0) for name in names)] for label, figures in sorted(slices.items())]
    return Table(f"By {field}", [field.capitalize(), *(columns[name] for name in names)], rows)
