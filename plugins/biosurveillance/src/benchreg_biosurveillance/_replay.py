"""Driving a policy through a timeline, one day at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice, repeat
from typing import Any

from benchreg import ContractBreach, Options, fold_name
from benchreg_biosurveillance._case import Case, own_column
from benchreg_biosurveillance._collector import collector_paused
from benchreg_biosurveillance._columns import picker
from benchreg_biosurveillance._prediction import Prediction, Register
from benchreg_biosurveillance._progress import slow_case_progress
from benchreg_biosurveillance._proposal import Decision, Proposal, decide
from benchreg_biosurveillance._records import Revision, RevisionWithFields
from benchreg_biosurveillance._scoring.follow_up import with_last_scored_day
from benchreg_biosurveillance._view import History, Queued, Reports, View
from benchreg_biosurveillance._vocabulary import ACTIONS, FIRST_REPORT, REVIEW, SPANS

# Spans and the ambiguity flag annotate the state, so they would give it away.
_HIDDEN_FIELDS = ("evidence", "spans", "ambiguous")


def replay(policy: Callable[..., Any], case: Case, options: Options) -> Prediction:
    """Call the policy once a day, and return what it decided. A broken rule raises `ContractBreach`.

    Each day's records are made on that day, and the checks keep their own state, so the policy holds nothing that a
    check or a score reads. The checks run after it has returned, where it cannot catch them.
    """
    if isinstance(policy.func if isinstance(policy, partial) else policy, type):
        policy = policy()
        if not callable(policy):
            raise ContractBreach("the policy's class has no __call__ method", "give it __call__(self, view)")
    register = Register(case, options)
    hidden = _HIDDEN_FIELDS if options.get("evidence") == "hidden" else ("spans",) * (SPANS in register.stages)
    own = {name: own_column(fold_name(name)) for name in options.get("fields") or ()}
    is_first_report = options.get("detection") == FIRST_REPORT
    reports: History[Revision] = History(None, (), ())
    queued: History[str] = History(None, (), ())
    changed: tuple[Revision, ...] = ()
    with slow_case_progress("Replaying a timeline, in days", case.last_day) as tell:
        for day in register.cursor.days():
            tell(day - 1)
            rows = register.cursor.today
            if rows:
                todays = _Revisions(case, day, rows, hidden, own)
                reports = History(reports, todays.report_ids, todays)
                # Yesterday's records are freed as today's are made, so the collector sees no growth and stays idle.
                with collector_paused():
                    changed = tuple(todays)
            else:
                changed = ()
            output = policy(
                View(day, Reports(reports), changed, Queued(queued), case.calendar.date_of(day), is_first_report)
            )
            try:
                items = _admit(register, day, output)
            except ContractBreach as breach:
                raise ContractBreach(f"on day {day}, {breach.cause}", breach.mend, code=breach.code) from None
            if items:
                queued = History(queued, items, items)
    return with_last_scored_day(case, register.prediction, options)


class _Revisions:
    """One day's revisions, kept by column. A million records that stayed alive would keep the cycle collector busy."""

    __slots__ = ("_fields", "_own", "report_ids")

    def __init__(
        self, case: Case, day: int, rows: Mapping[str, int], hidden: tuple[str, ...], own: Mapping[str, str]
    ) -> None:
        pick = picker(tuple(rows.values()))
        shown = case.columns.keys() - {*hidden, "report_id", "available_day"}
        self._fields = {name: pick(case.columns[name]) for name in Revision._fields if name in shown}
        self.report_ids = self._fields["report_id"] = tuple(rows)
        self._fields["available_day"] = (day,) * len(rows)
        self._own = {name: pick(case.columns[column]) for name, column in own.items()}

    def __iter__(self) -> Iterator[Revision]:
        fields = [self._fields.get(name) or repeat(Revision._field_defaults.get(name)) for name in Revision._fields]
        if not self._own:
            return map(tuple.__new__, repeat(Revision), zip(*fields, strict=False))
        return map(self._with_own, zip(*fields, strict=False), zip(*self._own.values(), strict=True))

    def _with_own(self, fields: tuple[Any, ...], own: tuple[str, ...]) -> Revision:
        revision = tuple.__new__(RevisionWithFields, fields)
        revision.__dict__.update(zip(self._own, own, strict=True))
        return revision


def _admit(register: Register, day: int, output: object) -> tuple[str, ...]:
    """Check one day's output, and return the IDs that it queues."""
    if output is None:
        raise ContractBreach("the policy returned None", "return [] on a day with nothing to propose")
    if isinstance(output, str | Mapping | Revision | Proposal):
        raise ContractBreach("the policy returned one thing, not a list", "put each ID or proposal in a list")
    if not isinstance(output, Iterable) or isinstance(output, bytes):
        raise ContractBreach("the policy did not return a list", "return a list of report IDs or proposals")
    # Any more than this must hold a repeat, so an endless generator is refused as well.
    returned = list(islice(output, register.cursor.available * len(ACTIONS) + 1))
    is_set = isinstance(output, set | frozenset)
    if not returned or (not is_set and register.admit_items(day, returned)):
        return tuple(returned)
    entries = list(map(decide, returned, repeat(register.stages)))
    if is_set:
        # A set's order changes from one process to the next, and a finite queue would show it.
        entries.sort(key=lambda entry: (Decision(entry) if isinstance(entry, str) else entry)[:2])
    for _, breach in register.admit(day, entries):
        raise breach
    return tuple(
        entry if isinstance(entry, str) else entry.report_id
        for entry in entries
        if isinstance(entry, str) or (entry.action == REVIEW and not register.is_held_back(entry))
    )
