"""The part of a timeline that is asked about: some of its sources, and some of its days."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, time
from itertools import chain
from math import inf

from attrs import evolve

from benchreg import Source, UsageError, match_name, parse_date, shown_id, whole_number
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._columns import picked
from benchreg_biosurveillance._last_rows import find_last_rows
from benchreg_biosurveillance._reading.naming import FEWEST_SHARING
from benchreg_biosurveillance._spelling import spelling_key
from benchreg_biosurveillance._vocabulary import MAX_DAYS
from benchreg_biosurveillance._working_week import WEEKDAYS


def select(source: Source, cases: list[Case]) -> list[Case]:
    """The timelines as `sources`, `from` and `to` cut them. One with no day in the period is counted, and left out."""
    options = source.options
    if not cases or source.faults:
        return cases
    if options.get("from") is not None or options.get("to") is not None:
        periods = [(case, _day(source, "from", case) or 1, _day(source, "to", case)) for case in cases]
        cut = [
            evolve(
                case,
                first_day=max(first, 1),
                days=case.days if last is None else min(last, case.days),
                window=case.days,
                has_own_window=options.get("days") is None,
            )
            for case, first, last in periods
        ]
        cases = [case for case in cut if case.first_day <= case.days]
        if not cases:
            raise UsageError("No day of the window lies between the options from and to.")
        if len(cases) < len(cut):
            source.count("timelines_outside_period", len(cut) - len(cases))
    if options.get("sources"):
        reports = Counter(chain.from_iterable(case.columns.get("source", ()) for case in cases))
        del reports[""]
        chosen = {label for name in options["sources"] for label in _spellings(name, reports)}
        source.settle(sources=sorted(chosen))
        cases = [_of_sources(case, chosen) for case in cases]
    if options.get("working_days"):
        cases = [_with_days_off(case, options["working_days"]) for case in cases]
    if options.get("follow"):
        known = {event_id for case in cases for event_id in case.events}
        source.settle(follow=sorted({_named("event", name, known, known) for name in options["follow"]}))
    return cases


def _with_days_off(case: Case, working_days: Sequence[str]) -> Case:
    if len(working_days) == len(WEEKDAYS):
        return case
    if case.calendar.start is None:
        raise UsageError("The option working_days needs dates, and the data has only days. Give start too.")
    first = case.calendar.start.weekday()
    days_off = [day for day in range(7) if WEEKDAYS[(first + day) % 7] not in working_days]
    return evolve(case, days_off=tuple(days_off))


def _spellings(name: str, reports: Counter[str]) -> list[str]:
    """Every spelling of a source. A wrong name is answered only with sources that several rows share."""
    found = [label for label in reports if spelling_key(label) == spelling_key(name)]
    if found:
        return found
    shared = [label for label, number in reports.items() if number >= FEWEST_SHARING]
    return _spellings(_named("source", name, reports, shared), reports)


def _named(noun: str, name: str, known: Collection[str], examples: Iterable[str]) -> str:
    found = match_name(name, known)
    if found is None:
        choices = ", ".join(sorted(filter(shown_id, examples))[:12])
        raise UsageError(
            f"The data has no {noun} {name!r}." + (f" It has, for instance: {choices}." if choices else "")
        )
    return found


def _day(source: Source, option: str, case: Case) -> int | None:
    given = source.options.get(option)
    if given is None:
        return None
    number = whole_number(given)
    if number is not None and 1 <= number <= MAX_DAYS:
        source.settle(**{option: str(number)})
        return number
    date = parse_date(given.strip(), case.calendar.date_order)
    if not isinstance(date, datetime) or date.time() != time.min:
        raise UsageError(f"The option {option} takes a day's number from 1, or a date as YYYY-MM-DD.")
    if case.calendar.start is None:
        raise UsageError(f"The option {option} is a date, but the data has only days. Give start too.")
    source.settle(**{option: date.date().isoformat()})
    return (date.date() - case.calendar.start).days + 1


def _of_sources(case: Case, chosen: set[str]) -> Case:
    """A report enters with its first revision from a chosen source, and then stays: a withdrawal is never lost."""
    report_ids, days = case.columns["report_id"], case.columns["available_day"]
    labels: Sequence[str] = case.columns.get("source") or [""] * len(report_ids)
    entered: set[str] = set()
    left_out: dict[str, float] = {}
    rows = []
    for row, (report_id, label) in enumerate(zip(report_ids, labels, strict=True)):
        if report_id not in entered:
            if label not in chosen:
                left_out[report_id] = inf
                continue
            entered.add(report_id)
            if report_id in left_out:
                left_out[report_id] = days[row]
        rows.append(row)
    last_row_of, last_rows = find_last_rows(picked(report_ids, rows))
    return evolve(
        case,
        columns={name: picked(column, rows) for name, column in case.columns.items()},
        last_row_of=last_row_of,
        last_rows=last_rows,
        row_events=picked(case.row_events, rows),
        left_out_until=left_out,
        whole_digest=case.comparison_digest() or case.digest(),
    )
