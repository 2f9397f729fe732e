"""The stages before the queue, each on its own: finding supporting reports, and reading a report's state."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from benchreg_biosurveillance._case import Case, Cursor
from benchreg_biosurveillance._scoring.items import Made
from benchreg_biosurveillance._vocabulary import ACTIONS, WITHDRAWN


def retrieval_counts(case: Case, decisions: Iterable[Made]) -> Counter[str]:
    """Each list of supporting IDs against the same event's reports that were available and not withdrawn that day."""
    citing = defaultdict(list)
    for made in decisions:
        if made.decision.supporting_ids:
            citing[made.day].append(made.decision)
    counts: Counter[str] = Counter()
    if not citing:
        return counts
    states = case.columns["evidence"]
    standing: defaultdict[str, set[str]] = defaultdict(set)
    cursor = Cursor(case)
    for day in cursor.days():
        for report_id, row in cursor.today.items():
            if states[row] == WITHDRAWN:
                standing[case.event_of[report_id]].discard(report_id)
            else:
                standing[case.event_of[report_id]].add(report_id)
        for decision in citing.get(day, ()):
            event_id, cited = case.event_of[decision.report_id], decision.supporting_ids
            eligible = standing[event_id] if event_id else set()
            counts["citing_proposals"] += 1
            counts["citations"] += len(cited)
            counts["citable_reports"] += len(eligible)
            counts["relevant_citations"] += len(eligible.intersection(cited))
            counts["withdrawn_citations"] += sum(other not in standing[case.event_of[other]] for other in cited)
    return counts


def asserted_states(decisions: Iterable[Made]) -> dict[int, Made]:
    """The first assertion about each revision, by row. Saying it again on later days earns nothing."""
    asserting = [made for made in decisions if made.decision.evidence is not None]
    asserting.sort(key=lambda made: (made.day, -ACTIONS.index(made.decision.action)))
    first: dict[int, Made] = {}
    for made in asserting:
        first.setdefault(made.row, made)
    return first


def confusion_count(state: str, asserted: str | None) -> str:
    """The name in a tally of one cell of the confusion table."""
    return f"{state}_as_{asserted}"


def evidence_counts(case: Case, decisions: Iterable[Made]) -> Counter[str]:
    """The confusion of true and asserted states."""
    counts: Counter[str] = Counter()
    for row, made in asserted_states(decisions).items():
        state = case.columns["evidence"][row]
        counts[confusion_count(state, made.decision.evidence)] += 1
        counts["evidence_assertions"] += 1
        counts["evidence_right"] += state == made.decision.evidence
    return counts
