"""The headline metrics. Recall and delay resample events; workload resamples timelines."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from benchreg import Metric

_Terms = Callable[[Mapping[str, Any]], tuple[float, float]]


def _ratio(numerator: str, *denominator: str) -> _Terms:
    return lambda unit: (unit[numerator], sum(unit[name] for name in denominator))


def _share_with(name: str) -> _Terms:
    return lambda event: (event[name] is not None, 1)


def _mean(name: str) -> _Terms:
    return lambda event: (0, 0) if event[name] is None else (event[name], 1)


HEADLINES = (
    Metric("overall.event_recall", "Event recall", "higher", _share_with("delay"), "event"),
    Metric("overall.mean_delay_days", "Mean delay of detected events", "lower", _mean("delay"), "event"),
    Metric("overall.penalised_delay_days", "Delay with misses charged", "lower", _mean("penalised_delay"), "event"),
    Metric(
        "overall.episode_precision",
        "Episode precision",
        "higher",
        _ratio("detected_events", "detected_events", "unsupported_episodes"),
    ),
    Metric(
        "overall.unsupported_per_day", "Unsupported episodes a day", "lower", _ratio("unsupported_episodes", "days")
    ),
    Metric("overall.items_per_day", "Items a day", "lower", _ratio("raw_review_items", "days")),
    Metric(
        "overall.items_per_detected_event",
        "Items a detected event",
        "lower",
        _ratio("raw_review_items", "detected_events"),
    ),
    Metric("overall.reviewed_recall", "Share of events reviewed", "higher", _share_with("review_delay"), "event"),
    Metric(
        "overall.penalised_review_delay_days",
        "Delay to review with misses charged",
        "lower",
        _mean("penalised_review_delay"),
        "event",
    ),
    Metric("overall.deadline_rate", "Share of deadlines met", "higher", _mean("deadline_met"), "event"),
    Metric("overall.wrong_merges", "Wrong merges", "lower", lambda counts: counts["wrong_merges"]),
    Metric("overall.bcubed_precision", "B-cubed precision", "higher", _ratio("precision", "reports"), "timeline"),
    Metric("overall.bcubed_recall", "B-cubed recall", "higher", _ratio("recall", "reports"), "timeline"),
    Metric("overall.retrieval_precision", "Retrieval precision", "higher", _ratio("relevant_citations", "citations")),
    Metric("overall.retrieval_recall", "Retrieval recall", "higher", _ratio("relevant_citations", "citable_reports")),
    Metric("overall.evidence_accuracy", "Evidence accuracy", "higher", _ratio("evidence_right", "evidence_assertions")),
    Metric("overall.routing_accuracy", "Routing accuracy", "higher", _ratio("routing_right", "routing_assertions")),
    Metric(
        "overall.span_f1",
        "Evidence span F1",
        "higher",
        lambda counts: (2 * counts["shared_characters"], counts["marked_characters"] + counts["gold_characters"]),
    ),
)
