"""Reviewers' references against each other: their events, the events' dates, and their links from reports."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from attrs import Factory, define

from benchreg import Options, Table, cohen_kappa
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._scoring.summary import ratio

_NOTHING = "(nothing)"


def pair_cases(references: Mapping[str, Sequence[Case]]) -> list[dict[str, Case]]:
    """Timelines pair by their names, which do not matter where each reviewer has one."""
    if any(case.window is not None for cases in references.values() for case in cases):
        logging.getLogger("benchreg").warning("Agreement covers each timeline whole, and not only from `from` to `to`.")
    is_single = all(len(cases) == 1 for cases in references.values())
    found: defaultdict[str, dict[str, Case]] = defaultdict(dict)
    for reviewer, cases in references.items():
        for case in cases:
            found["" if is_single else case.name][reviewer] = case
    return list(found.values())


def agreement(cases: Sequence[Mapping[str, Case]], names: Sequence[str], options: Options) -> tuple[Any, Table]:
    """The figures over every two reviewers of every timeline, and the disputes."""
    total, disputes = _Total(), []
    for number, versions in enumerate(cases):
        for reviewers in combinations(versions, 2):
            first, second = (versions[name] for name in reviewers)
            for kind, subject, *said in total.add(first, second, number):
                cells = (dict(zip(reviewers, said, strict=True)).get(name, "") for name in names)
                disputes.append([*([first.name] if len(cases) > 1 else []), kind, subject, *cells, ""])
    columns = [*(["Timeline"] if len(cases) > 1 else []), "Kind", "Event or report", *names, "Decision"]
    return {"overall": total.figures(len(names))}, Table("Disputes", columns, disputes)


@define
class _Total:
    counts: Counter[str] = Factory(Counter)
    #: The number of reports with each pair of answers. An answer is the report's events, under the first's names.
    answers: Counter[tuple[Hashable, ...]] = Factory(Counter)

    def add(self, first: Case, second: Case, timeline: int) -> Iterator[tuple[str, str, str, str]]:
        """Count one timeline. Each dispute is its kind, its subject, and what each of the two says."""
        reports = sorted(first.last_row_of.keys() & second.last_row_of.keys())
        partners = _partners(first, second, reports)
        self.counts.update(
            events=len(partners),
            renamed=sum(own != other for own, other in partners.items()),
            reports=len(reports),
            unshared_reports=len(first.last_row_of) + len(second.last_row_of) - 2 * len(reports),
        )
        for event_id in sorted(first.events.keys() - partners.values()):
            self.counts["only_first"] += 1
            yield "event in one only", event_id, f"ready {_day(first, first.events[event_id].ready_day)}", _NOTHING
        for event_id in sorted(second.events.keys() - partners.keys()):
            self.counts["only_second"] += 1
            yield "event in one only", event_id, _NOTHING, f"ready {_day(second, second.events[event_id].ready_day)}"
        for other, own in sorted(partners.items()):
            yield from self._add_dates(first, own, second, other)
        for report_id in reports:
            own_events, other_events = first.events_of(report_id), second.events_of(report_id)
            left = frozenset((timeline, event_id) for event_id in own_events)
            right = frozenset((timeline, partners.get(event_id, (event_id,))) for event_id in other_events)
            self.answers[left, right] += 1
            self.counts.update(links=len(left) + len(right), same_links=len(left & right), same_reports=left == right)
            if left != right:
                yield "link", report_id, ", ".join(own_events) or "no event", ", ".join(other_events) or "no event"

    def _add_dates(self, first: Case, own: str, second: Case, other: str) -> Iterator[tuple[str, str, str, str]]:
        starts = first.calendar.start, second.calendar.start
        shift = (starts[1] - starts[0]).days if starts[0] and starts[1] else 0
        left, right = _dates(first, own), _dates(second, other)
        differing = [name for name in {**left, **right} if left.get(name) != _moved(right.get(name), shift)]
        self.counts.update(dates_differ=bool(differing), ready_gap=abs(right["ready"] + shift - left["ready"]))
        for name in differing:
            subject = own if own == other else f"{own} / {other}"
            yield f"{name} date", subject, _day(first, left.get(name)), _day(second, right.get(name))

    def figures(self, reviewers: int) -> dict[str, Any]:
        """The overall figures. Which of two has an event, and kappa, mean nothing for more than two."""
        counts = self.counts
        lone = counts["only_first"] + counts["only_second"]
        return {
            "events_in_both": counts["events"],
            "events_in_one_only": lone,
            "events_only_in_first": counts["only_first"] if reviewers == 2 else None,
            "events_only_in_second": counts["only_second"] if reviewers == 2 else None,
            "events_under_other_ids": counts["renamed"],
            "f1": ratio(2 * counts["events"], 2 * counts["events"] + lone),
            "events_with_different_dates": counts["dates_differ"],
            "mean_ready_gap_days": ratio(counts["ready_gap"], counts["events"]),
            "reports_in_both": counts["reports"],
            "reports_in_one_only": counts["unshared_reports"],
            "link_agreement": ratio(counts["same_reports"], counts["reports"]),
            "link_f1": ratio(2 * counts["same_links"], counts["links"]),
            "link_kappa": cohen_kappa(self.answers) if reviewers == 2 else None,
        }


def _partners(first: Case, second: Case, reports: Sequence[str]) -> dict[str, str]:
    """The first's event for each of the second's that has one.

    Equal IDs decide, unless the reviewers named their events apart: then those that share the most reports pair.
    """
    shared = Counter((own, other) for id_ in reports for own in first.events_of(id_) for other in second.events_of(id_))
    by_reports: dict[str, str] = {}
    taken = set()
    for own, other in sorted(shared, key=lambda pair: (-shared[pair], pair[0] != pair[1], pair)):
        if own not in taken and other not in by_reports:
            by_reports[other] = own
            taken.add(own)
    same_ids = first.events.keys() & second.events.keys()
    if 2 * sum(shared[name, name] for name in same_ids) >= sum(shared[own, other] for other, own in by_reports.items()):
        return {name: name for name in same_ids}
    return by_reports


def _dates(case: Case, event_id: str) -> dict[str, int]:
    event = case.events[event_id]
    days = {name: own.get(event_id) for name, own in case.milestones.items()}
    days |= {"ready": event.ready_day, "deadline": event.deadline_day}
    return {name: day for name, day in days.items() if day is not None}


def _moved(day: int | None, shift: int) -> int | None:
    return None if day is None else day + shift


def _day(case: Case, day: int | None) -> str:
    return _NOTHING if day is None else str(case.calendar.date_of(day) or f"day {day}")
