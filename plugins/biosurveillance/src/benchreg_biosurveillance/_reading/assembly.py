"""One timeline's tables, checked against each other and made into a case."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Mapping
from itertools import pairwise

from benchreg import Sheet, Source, shown_id
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._collector import collector_paused
from benchreg_biosurveillance._columns import runs
from benchreg_biosurveillance._reading.feed import Feed
from benchreg_biosurveillance._reading.fields import read_ids
from benchreg_biosurveillance._reading.log import TIMES, read_log
from benchreg_biosurveillance._reading.origins import Files, Objects
from benchreg_biosurveillance._reading.reference import (
    dated_columns,
    first_ready_moment,
    read_attributes,
    read_events,
    read_links,
    read_milestone,
)
from benchreg_biosurveillance._reading.settings import Settings
from benchreg_biosurveillance._reading.slicing import read_labels
from benchreg_biosurveillance._reading.snapshots import Snapshots, read_snapshots
from benchreg_biosurveillance._reading.zones import settle_zone
from benchreg_biosurveillance._records import Event, Revision
from benchreg_biosurveillance._vocabulary import (
    FAR_DAYS,
    MAX_DAYS,
    code,
)


@collector_paused()
def assemble(source: Source, origin: Files | Objects, settings: Settings, taken: set[str]) -> Case | None:
    """The case, or None if a table is unusable. `taken` holds the event IDs of other timelines, and gains these."""
    has_start = settings.calendar.start is not None
    event_rows = origin.events(settings)
    reports = origin.reports(settings)
    if not settings.calendar.is_zone_known:
        _choose_zone(source, origin, reports, event_rows, settings)
    if event_rows is not None and settings.calendar.start is None:
        settings.calendar.first_ready = first_ready_moment(event_rows, settings.calendar)
    feed = None
    if isinstance(reports, Snapshots):
        feed = read_snapshots(reports, origin.entry.reports.evidence, settings)
    elif reports is not None:
        feed = read_log(reports, origin.entry.reports.evidence, settings)
    events = None
    if event_rows is not None:
        events = read_events(event_rows, settings)
        _check_reference(event_rows, settings.event_free, taken)
        taken.update(events)
    milestones = (
        {}
        if event_rows is None
        else {name: read_milestone(event_rows, name, settings.calendar) for name in settings.request.milestones}
    )
    days = settings.days or _inferred_window(source, origin, feed, events or {})
    link_rows = origin.links(() if feed is None else feed, settings)
    if link_rows is None:
        return None
    links = read_links(link_rows, feed, events, settings)
    if event_rows is None or events is None:
        return None
    if settings.request.has_links:
        _warn_of_unlinked(event_rows, events, links.linked_events)
    if feed is None or days is None:
        return None
    is_inferred = settings.days is None or (not has_start and settings.calendar.start is not None)
    _check_far_rows(source, origin, feed, days, is_inferred=is_inferred)
    event_labels = read_labels(source, origin.place, feed, event_rows, settings)
    optional = Revision._field_defaults
    return Case(
        days=days,
        columns={name: column for name, column in feed.columns.items() if name not in optional or any(column)},
        last_row_of=feed.last_row_of,
        last_rows=feed.last_rows,
        row_events=links.row_events,
        episode_of=links.episode_of,
        adjudication_of=links.adjudication_of,
        events=events,
        name=origin.entry.name,
        split=origin.entry.split,
        attributes={"split": origin.entry.split, **origin.entry.attributes},
        calendar=settings.calendar,
        several_events=links.several_events,
        milestones=milestones,
        event_labels=event_labels,
        event_attributes=read_attributes(event_rows, settings),
    )


def _choose_zone(
    source: Source, origin: Files | Objects, reports: Sheet | Snapshots | None, events: Sheet | None, settings: Settings
) -> None:
    order = settings.calendar.date_order
    columns = [] if events is None else dated_columns(events, settings.request)
    if isinstance(reports, Snapshots):
        columns.append(reports.times(order))
    elif reports is not None and "available_day" not in reports:
        columns += [reports[name] for name in TIMES if name in reports]
    problem = settle_zone(settings.calendar, columns)
    if problem is not None:
        source.fault(code(problem.code), problem.cause, problem.mend, file=origin.place)
    elif settings.calendar.zone_name != "UTC":
        cause = f"no timezone is given, so days are cut in {settings.calendar.zone_name}, as the times are written"
        source.warn(cause, "give timezone in the manifest or with --set", file=origin.place)


def _inferred_window(
    source: Source, origin: Files | Objects, feed: Feed | None, events: Mapping[str, Event]
) -> int | None:
    """The last day in the data: that of a report, of a snapshot, or on which an event is ready."""
    if feed is None:
        return None
    mend = "give days in the manifest, or with --set days=N"
    if not len(feed):
        source.fault(code("missing_window"), "there are no reports, so the window is unknown", mend, file=origin.place)
    if not feed.columns["available_day"]:
        return None
    days: int = max(feed.columns["available_day"][-1], feed.last_copy_day)
    if days > MAX_DAYS:
        cause = f"the reports span more than {MAX_DAYS:,} days"
        source.fault(code("window_too_long"), cause, f"correct the latest day, or {mend}", file=origin.place)
        return None
    last_ready = max((event.ready_day for event in events.values()), default=0)
    if last_ready > days:
        cause = f"no window is given, so it ends on day {last_ready}, when an event is ready, after the last report"
    else:
        cause = f"no window is given, so it ends on day {days}, the last in the reports"
    source.warn(cause, mend, file=origin.place)
    return max(days, last_ready)


def _check_far_rows(source: Source, origin: Files | Objects, feed: Feed, days: int, *, is_inferred: bool) -> None:
    """A wrong year drops a row from a window that is given, and stretches one that is not."""
    column = feed.columns["available_day"]
    filled = [day for day, _ in runs(column)]
    gaps = [(before, day) for before, day in pairwise(filled) if day - before > FAR_DAYS]
    beyond = min([days + FAR_DAYS, *(day - 1 for _, day in gaps if day > days)])
    first = bisect_right(column, beyond)
    if first < len(column):
        cause = f"reports lie far after the window, and are not replayed: {len(column) - first:,}"
        _report_row(source, origin, feed, first, "", cause, "check the years of the dates")
    for before, day in gaps if is_inferred else ():
        if day <= days:
            later = bisect_right(column, before)
            row = later if later > len(column) / 2 else later - 1
            cause = f"no window is given, and the reports have a gap of over {FAR_DAYS} days, which would stretch it"
            mend = "check the years of the dates and, if they are right, give days, and start if they are dated"
            _report_row(source, origin, feed, row, code("missing_window"), cause, mend)


def _report_row(
    source: Source, origin: Files | Objects, feed: Feed, row: int, failure: str, cause: str, mend: str
) -> None:
    """A fault at a revision, or a warning where there is no `failure` code."""
    file, line = origin.place, None
    if feed.log is not None:
        file, line = feed.log.path_of(feed.log_rows[row]), feed.log.lines[feed.log_rows[row]]
    detail = shown_id(feed.columns["report_id"][row])
    if failure:
        source.fault(failure, cause, mend, file=file, line=line, detail=detail)
    else:
        source.warn(cause, mend, file=file, line=line, detail=detail)


def _check_reference(rows: Sheet, event_free: bool, taken: set[str]) -> None:
    if not len(rows) and not event_free:
        mend = "add the events or, if there truly are none, declare event_free = true"
        rows.fault(None, code("empty_reference"), "the reference has no events", mend)
    if len(rows) and event_free:
        cause = "a timeline that is declared event-free has events"
        rows.fault(None, code("not_event_free"), cause, "remove event_free, or the events")
    for row, event_id in enumerate(read_ids(rows["event_id"])):
        if event_id in taken:
            mend = "keep all of an event in one timeline, or give distinct events distinct IDs"
            rows.fault(row, code("event_in_two_timelines"), "an event ID is in two timelines", mend, event_id)


def _warn_of_unlinked(rows: Sheet, events: Mapping[str, Event], linked: Collection[str]) -> None:
    unlinked = events.keys() - set(linked)
    for row, event_id in enumerate(read_ids(rows["event_id"])):
        if event_id in unlinked:
            cause = "one of the events has no linked report, so every policy misses it; --details names it"
            rows.warn(row, cause, "keep it if the feed truly never reported it", event_id)
