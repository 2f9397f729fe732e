"""Scores by a report's source, language or location."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._scoring.items import Judgement
from benchreg_biosurveillance._vocabulary import NO_LABEL, SUPPORTED_OUTCOMES


def slice_rows(case: Case, judgement: Judgement, field: str) -> Iterator[dict[str, Any]]:
    """A row for each label, scored as if its reports were the whole feed. A report has its last revision's label."""
    last_rows = judgement.at_end.current()
    label_of = {report_id: case.cell(field, row) or NO_LABEL for report_id, row in last_rows.items()}
    events = defaultdict(set)
    for report_id, label in label_of.items():
        if case.event_of[report_id]:
            events[label].add(case.event_of[report_id])
    items: Counter[str] = Counter()
    episodes = defaultdict(set)
    delays: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for item in judgement.items:
        label = label_of[item.report_id]
        items[label] += 1
        if item.outcome in SUPPORTED_OUTCOMES:
            delays[label].setdefault(item.event_id, item.day - case.events[item.event_id].ready_day)
        else:
            episodes[label].add(case.episode(item.report_id))
    for label, reports in sorted(Counter(label_of.values()).items()):
        yield {
            "label": label,
            "reports": reports,
            "reference_events": len(events[label]),
            "detected_events": len(delays[label]),
            "delay_days": sum(delays[label].values()),
            "raw_review_items": items[label],
            "unsupported_episodes": len(episodes[label]),
        }
