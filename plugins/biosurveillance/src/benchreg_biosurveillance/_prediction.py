"""A timeline's stamped decisions: the rules that admit them, and the plain data that they are kept as."""

from __future__ import annotations

import hashlib
import json
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, NotRequired, TypedDict

from benchreg import ContractBreach, Options
from benchreg_biosurveillance._case import Case, Cursor
from benchreg_biosurveillance._columns import picked
from benchreg_biosurveillance._proposal import Decision, ItemNumbers, stored_items
from benchreg_biosurveillance._vocabulary import NO_ACTION, REVIEW, WITHDRAWN, code


class Prediction(TypedDict):
    """`days` pairs each day that has decisions with them, in the policy's order: an ID, or the fields of a `Decision`.

    `ordered` says whether the order within a day bears on the score, as it does for a finite queue. Decisions after
    `last_scored_day` bear on no score.
    """

    ordered: bool
    days: list[tuple[int, list[str | Sequence[Any]]]]
    last_scored_day: NotRequired[int]


class AdmittedItems(list[Any]):
    """A day's entries that are all items, with the `rows` of `case` that they were checked against.

    That spares scoring from finding a million rows again. A copy, whether stored or sent, is a plain list.
    """

    def __init__(self, entries: Iterable[Any], case: Case, rows: Sequence[int]) -> None:
        super().__init__(entries)
        self.case = weakref.ref(case)
        self.rows = array("I", rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class Register:
    """Admits one timeline's decisions, day by day, whether a policy makes them now or they were recorded.

    Its user moves `cursor` through the days.
    """

    def __init__(self, case: Case, options: Options) -> None:
        self.prediction = Prediction(ordered=options.get("capacity") is not None, days=[])
        self.cursor = Cursor(case, case.last_day)
        self.stages: Sequence[str] = options.get("stages") or ()
        self._case = case
        self._threshold: float | None = options.get("threshold")
        self._needs_confidence = bool(options.get("curve")) or self._threshold is not None
        self._is_queued = bytearray(len(case.last_rows))
        # A policy that cannot see states cannot be refused for citing a withdrawn report.
        self._refuses_withdrawn = options.get("evidence") != "hidden" and options.get("withdrawn_support") != "count"

    def admit_items(self, day: int, report_ids: Sequence[Any], numbers: ItemNumbers | None = None) -> bool:
        """Admit a day of items at once, if all are in order. Otherwise change nothing, and return False.

        They are plain IDs, unless `numbers` has their confidences and priorities.
        """
        if set(map(type, report_ids)) != {str}:
            return False
        if self._needs_confidence and not self._are_confident(numbers):
            return False
        try:
            rows = self.cursor.rows(report_ids)
        except KeyError:
            return False
        reports = picked(self._case.last_rows, rows)
        is_queued = self._is_queued
        if len(set(reports)) < len(reports) or any(picked(is_queued, reports)):
            return False
        for report in reports:
            is_queued[report] = True
        entries = report_ids
        if numbers is not None:
            # The case's own copy of an ID lets that of a large table be freed.
            entries = stored_items(picked(self._case.columns["report_id"], rows), numbers)
        self.prediction["days"].append((day, AdmittedItems(entries, self._case, rows)))
        return True

    def _are_confident(self, numbers: ItemNumbers | None) -> bool:
        """Whether every item has a confidence, and none is held back."""
        if numbers is None or None in numbers.confidences:
            return False
        return bool(min(numbers.confidences) >= (self._threshold or 0.0))

    def is_held_back(self, decision: Decision) -> bool:
        """Whether it is an item whose confidence is below the option `threshold`."""
        if self._threshold is None or decision.action != REVIEW:
            return False
        return (decision.confidence or 0.0) < self._threshold

    def admit(self, day: int, entries: Iterable[str | Decision]) -> Iterator[tuple[int, ContractBreach]]:
        """Admit a day's decisions one by one, and yield the place and the breach of each that breaks a rule."""
        admitted: list[str | Sequence[Any]] = []
        today: set[tuple[str, str]] = set()
        for place, entry in enumerate(entries):
            decision = Decision(entry) if isinstance(entry, str) else entry
            row = self.cursor.row(decision.report_id)
            if row is None:
                yield place, self._unavailable(decision.report_id)
                continue
            breach = self._breach(decision, row, today)
            if breach is not None:
                yield place, breach
                continue
            if self.is_held_back(decision):
                continue
            if decision.action == REVIEW:
                self._is_queued[self._case.last_rows[row]] = True
            else:
                today.add((decision.report_id, decision.action))
            if isinstance(entry, str):
                admitted.append(entry)
            else:
                # The case's own copy of the ID lets that of a large table be freed.
                admitted.append((self._case.columns["report_id"][row], *entry.stored()[1:]))
        if admitted:
            self.prediction["days"].append((day, admitted))

    def _unavailable(self, report_id: str) -> ContractBreach:
        return _breach("future_citation" if report_id in self._case.last_row_of else "unknown_report")

    def _breach(self, decision: Decision, row: int, today: set[tuple[str, str]]) -> ContractBreach | None:
        for report_id in decision.supporting_ids:
            if self.cursor.row(report_id) is None:
                return self._unavailable(report_id)
        if decision.action == REVIEW and self._is_queued[self._case.last_rows[row]]:
            return _breach("repeated_alert")
        if (decision.report_id, decision.action) in today:
            return _breach("repeated_proposal")
        if self._needs_confidence and decision.action == REVIEW and decision.confidence is None:
            return _breach("missing_confidence")
        if (
            decision.spans
            and (text := self._case.cell("text", row))
            and max(end for _, end in decision.spans) > len(text)
        ):
            return _breach("span_outside_text")
        if decision.supporting_ids and decision.action != NO_ACTION and self._refuses_withdrawn:
            evidence, current = self._case.columns["evidence"], self.cursor.current()
            if any(evidence[current[report_id]] == WITHDRAWN for report_id in decision.supporting_ids):
                return _breach("withdrawn_support")
        return None


BREACHES = {
    "future_citation": ("a report was cited before it was available", "cite only reports known by that day"),
    "unknown_report": ("a cited report is not in the timeline", "cite IDs exactly as the reports table has them"),
    "repeated_alert": ("a report was queued twice", "queue each report once; a policy finds its own in view.queued"),
    "repeated_proposal": (
        "a report got the same action twice on one day",
        "give a report each action at most once a day",
    ),
    "missing_confidence": (
        "an item has no confidence, which the options curve and threshold need",
        "give every item a confidence from 0 to 1",
    ),
    "span_outside_text": (
        "a proposal's span ends past its report's text",
        "count characters from 0, in that day's text",
    ),
    "withdrawn_support": (
        "a supporting report was withdrawn when it was cited",
        "leave withdrawn reports out of supporting_ids, or have them counted with --set withdrawn_support=count",
    ),
}


def _breach(failure: str) -> ContractBreach:
    return ContractBreach(*BREACHES[failure], code=code(failure))


def stamped(prediction: Prediction) -> Iterator[tuple[int, Decision]]:
    """Every decision with its day, in the order in which they were made."""
    for day, entries in prediction["days"]:
        for entry in entries:
            yield day, Decision(entry) if isinstance(entry, str) else Decision(*entry)


def prediction_digest(case_digest: str, prediction: Prediction) -> str:
    """Bind the stamped decisions to their timeline. The order within a day counts only where it can change a score."""
    # This is `digest({"days": days, "fixture_digest": case_digest})`, without a million decisions' JSON in memory.
    hasher = hashlib.sha256(b'{"days":[')
    for place, (day, entries) in enumerate(prediction["days"]):
        if day > prediction.get("last_scored_day", day):
            break
        text = json.dumps([day, entries if prediction["ordered"] else _sorted(entries)], separators=(",", ":"))
        hasher.update(f"{',' * bool(place)}{text}".encode())
    hasher.update(f'],"fixture_digest":{json.dumps(case_digest)}}}'.encode())
    return f"sha256:{hasher.hexdigest()}"


def _sorted(entries: list[Any]) -> list[str | Sequence[Any]]:
    if set(map(type, entries)) == {str}:
        return sorted(entries)
    items = sorted([entry for entry in entries if isinstance(entry, str)])
    others = [entry for entry in entries if not isinstance(entry, str)]
    # Two sorts by text are quicker than one by pairs.
    others.sort(key=itemgetter(1))
    others.sort(key=itemgetter(0))
    return [*items, *others]
