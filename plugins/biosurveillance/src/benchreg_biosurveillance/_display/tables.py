"""A report as tables that fit 80 columns. The dimensions stand together, because each misleads alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from benchreg import BenchmarkReport, Options, Table
from benchreg_biosurveillance._display.assumptions import counting_rules, staffing_tables, working_week
from benchreg_biosurveillance._vocabulary import EVENT_SLICES, EVIDENCE_STATES, REPORT_SLICES, slice_key

_MOST_LISTED = 12

#: Each table's title and note, and its columns' headings by metric. A table shows if the report has its first metric.
_ONE_ROW_TABLES = (
    (
        "Finite queue",
        "Waits are of reviewed items. {week}",
        {
            "reviewed_events": "Events reviewed",
            "mean_review_delay_days": "Mean delay",
            "mean_wait_days": "Mean wait",
            "peak_backlog": "Peak backlog",
            "final_backlog": "Final backlog",
        },
    ),
    (
        "Deadlines",
        "",
        {"deadline_events": "Events with a deadline", "deadlines_met": "Met", "deadline_rate": "Share met"},
    ),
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
    (
        "Routing",
        "An event is routed once a supported item names its owner.",
        {
            "routing_assertions": "Owners named",
            "routing_accuracy": "Share right",
            "owned_events": "Events with an owner",
            "routed_events": "Routed",
        },
    ),
    (
        "Evidence spans, by character",
        "",
        {
            "span_assertions": "Revisions",
            "span_precision": "Precision",
            "span_recall": "Recall",
            "span_f1": "F1",
            "span_coverage": "Coverage",
        },
    ),
    (
        "Outside the period",
        "No other figure counts these events. An item that detects one is not a false alert.",
        {
            "events_before_period": "Earlier events",
            "events_after_period": "Later events",
            "other_period_items": "Items that detected them",
        },
    ),
)
_MILESTONE_COLUMNS = {
    "events": "Events",
    "detected_before": "Detected before",
    "mean_lag_days": "Mean lag",
    "median_lag_days": "Median lag",
}
_OVERLAP_COLUMNS = {
    "detected_events": "Detected",
    "sensitivity": "Sensitivity",
    "only_events": "Detected only here",
    "first_events": "Detected first",
}
_CURVE_COLUMNS = {
    "items_per_day": "Items/day",
    "unsupported_per_day": "False alerts/day",
    "detected_events": "Detected",
    "event_recall": "Recall",
    "mean_delay_days": "Mean delay",
}
_EVENT_COLUMNS = {
    "reference_events": "Events",
    "detected_events": "Detected",
    "detected_early": "Early",
    "mean_delay_days": "Mean delay",
    "reviewed_events": "Reviewed",
    "deadline_events": "Deadlines",
    "deadlines_met": "Met",
}
_REPORT_COLUMNS = {
    "reference_events": "Reported on",
    "detected_events": "Detected",
    "mean_delay_days": "Mean delay",
    "unsupported_episodes": "Unsupported",
    "raw_review_items": "Items",
}


def tables(report: BenchmarkReport) -> list[Table]:
    """The dimensions together, and then whatever else the run gives ground for."""
    metrics = report.metrics
    overall, options = metrics["overall"], report.metadata["options"]
    tables = [*_dimensions(overall, options), *_late_and_missed(metrics)]
    if "wrong_merges" in overall:
        tables.append(_linking(overall))
    for title, note, columns in _ONE_ROW_TABLES:
        if next(iter(columns)) in overall:
            row = [overall[name] for name in columns]
            tables.append(Table(title, list(columns.values()), [row], note.format(week=working_week(options))))
    if "evidence_confusion" in metrics:
        tables.append(_confusion(metrics))
    tables += staffing_tables(overall, options)
    if "by_milestone" in metrics:
        note = "Lag is days from the milestone to detection, where an event has both."
        tables.append(_slice("By", "milestone", metrics["by_milestone"], _MILESTONE_COLUMNS, note))
    columns_by_key = {slice_key(name): name.rpartition(".")[2] for name in report.metadata["options"].get("slices", ())}
    for field in dict.fromkeys(
        [*EVENT_SLICES, *REPORT_SLICES, *sorted(key[3:] for key in metrics if key[:3] == "by_")]
    ):
        if field != "milestone" and (slices := metrics.get(f"by_{field}")):
            is_of_reports = any("reports" in figures for figures in slices.values())
            column = columns_by_key.get(f"by_{field}")
            note = f"Recall counts only a row's own events. For all events: --set overlap={column}"
            tables.append(
                _slice("By", field, slices, *((_REPORT_COLUMNS, note) if is_of_reports else (_EVENT_COLUMNS, "")))
            )
    for field, slices in sorted(metrics.get("overlap", {}).items()):
        note = f"Sensitivity is over all {overall['reference_events']:,} events. In a tie, each counts as first."
        tables.append(_slice("Overlap by", field, slices, _OVERLAP_COLUMNS, note))
    if metrics.get("curve"):
        tables.append(_curve(metrics["curve"]))
    return tables


def csv_table(report: BenchmarkReport) -> Table | None:
    """The points of the curve, if one was asked for."""
    if "curve" not in report.metrics:
        return None
    points = report.metrics["curve"]
    names = ["threshold", *sorted({name for point in points for name in point} - {"threshold"})]
    return Table("", names, [[point[name] for name in names] for point in points])


def _curve(points: Sequence[Mapping[str, Any]]) -> Table:
    """The thresholds worth choosing: each finds more, or sooner, than the one above."""
    outcomes = [(point["detected_events"], point["penalised_delay_days"]) for point in points]
    gains = [point for point, now, above in zip(points, outcomes, [None, *outcomes], strict=False) if now != above]
    count = min(len(gains), _MOST_LISTED)
    shown = [gains[place * (len(gains) - 1) // max(1, count - 1)] for place in range(count)]
    # A threshold is there to be typed in again, so it is never rounded.
    rows = [[repr(point["threshold"]), *(point[name] for name in _CURVE_COLUMNS)] for point in shown]
    note = "Check your choice on other data: the figures here will be optimistic."
    if count < len(points):
        note += f" --json has all {len(points):,}."
    return Table("By threshold of confidence", ["Threshold", *_CURVE_COLUMNS.values()], rows, note)


def _dimensions(overall: Mapping[str, Any], options: Options) -> Iterator[Table]:
    """The answer, which must fit a screen, and then the lesser figures of the same dimensions."""
    first = {
        "Events": {"reference_events": "In the reference", "detected_events": "Detected", "event_recall": "Recall"},
        "Delay": {
            "missed_event_count": "Events missed",
            "mean_delay_days": "Mean days, of those detected",
            "penalised_delay_days": _charged_label(options),
        },
        "False alerts": {
            "unsupported_episodes": "Unsupported episodes",
            "unsupported_per_day": f"Episodes per day, over {overall['days']:,} days",
        },
        "Burden": {"raw_review_items": "Items queued", "duplicate_event_alerts": "Duplicates"},
    }
    further = {
        "Delay": {"max_delay_days": "Longest, of those detected"},
        "False alerts": {"episode_precision": "Episode precision", "retracted_items": "Items later retracted"},
        "Burden": {"items_per_detected_event": "Items per detected event"},
    }
    if "late_events" in overall:
        further["Delay"]["late_events"] = "Events missed by being late"
    if "detected_early" in overall:
        first["Events"]["detected_early"] = "Detected before they were ready"
        further["Delay"]["median_delay_days"] = "Median, of those detected"
    if (overall["early_flagged_events"] and "detected_early" not in overall) or overall["watch_items"]:
        further["Early warning"] = {
            "early_flagged_events": "Events queued early",
            "early_watched_events": "Events watched early",
            "mean_lead_days": "Mean days of early warning",
            "watch_items": "Reports on the watch list",
        }
    for title, groups in (("", first), ("Further figures", further)):
        rows = [
            ("" if place else group, label, overall[name])
            for group, labels in groups.items()
            for place, (name, label) in enumerate(labels.items())
        ]
        yield Table(title, ["Dimension", "Figure", "Value"], rows, "" if title else counting_rules(options))


def _charged_label(options: Options) -> str:
    if options.get("max_delay") is None:
        return f"Mean days, with misses as {options['miss_penalty']:,}+"
    return f"Mean days, with misses as {options['max_delay']:,}"


def _late_and_missed(metrics: Mapping[str, Any]) -> Iterator[Table]:
    delays = metrics["detection_delay_days"]
    late = sorted((-delay, event_id) for event_id, delay in delays.items() if delay > 0)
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


def _slice(
    title: str, field: str, slices: Mapping[str, Mapping[str, Any]], columns: Mapping[str, str], note: str
) -> Table:
    names = [name for name in columns if any(name in figures for figures in slices.values())]
    rows = [[label, *(figures.get(name, 0) for name in names)] for label, figures in sorted(slices.items())]
    return Table(f"{title} {field}", [field.capitalize(), *(columns[name] for name in names)], rows, note)
