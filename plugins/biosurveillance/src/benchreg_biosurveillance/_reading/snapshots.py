"""Dated full copies of a line list, turned into the revisions that they imply."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias

from attrs import evolve, frozen

from benchreg import TABLE_SUFFIXES, DateProblem, Sheet, Source, date_in_file_name, read_table, shown_id
from benchreg_biosurveillance._calendar import Calendar
from benchreg_biosurveillance._case import own_column
from benchreg_biosurveillance._reading.feed import Feed, sort_rows
from benchreg_biosurveillance._reading.fields import OTHER_STATE, field_columns, has_columns, read_fields
from benchreg_biosurveillance._reading.log import BEFORE_START
from benchreg_biosurveillance._reading.settings import Settings
from benchreg_biosurveillance._records import Revision
from benchreg_biosurveillance._vocabulary import WITHDRAWN, code

#: A row's evidence state, and then the fields that describe the report. None stands for a row with a fault.
Content: TypeAlias = tuple[Any, ...] | None
_CONTENT_START = Revision._fields.index("evidence")
_CONTENT = Revision._fields[_CONTENT_START:]

# Corrections hardly ever trade descriptions among this many IDs. Row numbers used as IDs do, once a row is inserted.
_MOST_TRADED = 10


@frozen
class Snapshots:
    """A folder of copies. `headings` gives their own heading for a column."""

    source: Source
    folder: Path
    headings: Mapping[str, str]

    def paths(self) -> list[Path]:
        """What the folder holds, but for the hidden files and lock files that systems and spreadsheets leave."""
        paths = sorted(self.folder.iterdir()) if os.path.isdir(self.folder) else []
        return [path for path in paths if not path.name.startswith((".", "~$"))]

    def times(self, order: str | None) -> list[str]:
        """The times in the copies' names, in ISO 8601."""
        found = [date_in_file_name(path.name, order) for path in self.paths()]
        return [time.isoformat() for time in found if isinstance(time, datetime)]


def read_snapshots(snapshots: Snapshots, states: Mapping[str, str], settings: Settings) -> Feed | None:
    """Read the copies in order of time. A changed row is a revision, and a vanished one is withdrawn."""
    source, folder, calendar = snapshots.source, snapshots.folder, settings.calendar
    files = _dated_files(snapshots, calendar)
    if not files:
        return None
    if calendar.start is None:
        source.warn(*calendar.begin(files[0][0]), file=folder)
    request = settings.request
    wanted = field_columns(request)
    log = _Log([*_CONTENT, *map(own_column, request.fields)])
    # A column that no policy sees must not make a revision, so a report just keeps its last label in the window.
    unseen = [own_column(name) for name in request.report_labels if name not in request.fields]
    last_labels: dict[str, dict[str, str]] = {}
    days = calendar.days([moment for moment, _ in files])
    for day, (_, path) in zip(days, files, strict=True):
        if day < 1:
            source.fault(*BEFORE_START, file=path)
        sheet = read_table(source, path, wanted, mapping=snapshots.headings, account=None)
        if sheet is not None and has_columns(sheet, request):
            sheet.account("reports", unused=[OTHER_STATE])
            fields, faulty = read_fields(sheet, states, settings)
            log.add(max(day, 1), sheet, fields, faulty)
            for name in fields.keys() & unseen if day <= (settings.days or day) else ():
                last_labels.setdefault(name, {}).update(zip(fields["report_id"], fields[name], strict=True))
    names = [*Revision._fields[:_CONTENT_START], *log.content]
    columns = {name: [row[place] for row in log.revisions] for place, name in enumerate(names)}
    columns |= {name: [of.get(report_id, "") for report_id in columns["report_id"]] for name, of in last_labels.items()}
    feed = sort_rows(columns, range(len(log.revisions)))
    return evolve(feed, spoilt=log.seen.difference(feed.last_row_of), last_copy_day=days[-1])


def _dated_files(snapshots: Snapshots, calendar: Calendar) -> list[tuple[float, Path]]:
    source, folder = snapshots.source, snapshots.folder
    invalid = code("invalid_snapshot")
    mend = "name each copy with one date, as in feed-2026-03-04.csv or 2026-03-04T093000Z.csv"
    files: dict[float, Path] = {}
    for path in snapshots.paths():
        date = date_in_file_name(path.name, calendar.date_order)
        if date is None and (path.suffix.lower() not in TABLE_SUFFIXES or path.stem.lower() == "readme"):
            source.account("reports", left_out={"file": [str(path)]})
        elif date is None:
            source.fault(invalid, "a snapshot's name has no date, or has two", mend, file=path)
        elif isinstance(moment := calendar.placed(date), DateProblem):
            source.fault(code(moment.code), f"in a snapshot's name, {moment.cause}", moment.mend, file=path)
        elif files.setdefault(moment, path) != path:
            source.fault(invalid, "two snapshots have one time", "remove one, or add times to the names", file=path)
    if not files:
        source.fault(invalid, "the snapshots folder is missing, or has no dated table", mend, file=folder)
    return sorted(files.items())


class _Log:
    """The revisions so far, and what the last copy held."""

    def __init__(self, content: list[str]) -> None:
        self.content = content
        self.revisions: list[tuple[Any, ...]] = []
        self.seen: set[str] = set()
        self._latest: dict[str, tuple[Any, ...]] = {}
        self._listed: dict[str, Content] = {}
        self._empty_copy: Sheet | None = None

    def add(self, day: int, sheet: Sheet, fields: dict[str, Sequence[Any]], faulty: set[int]) -> None:
        listed, rows = _contents(sheet, fields, faulty, self.content)
        before, self._listed = self._listed, listed
        if self._empty_copy is not None and not self.seen.isdisjoint(listed):
            cause = "a snapshot has no rows, and the next has them back, so its export probably failed"
            self._empty_copy.fault(None, code("invalid_snapshot"), cause, "remove that copy")
        if before or listed:
            self._empty_copy = None if listed else sheet
        if _is_renumbered(before, listed):
            cause = "a snapshot has renumbered its rows, so an ID no longer means the same report"
            sheet.fault(None, code("renumbered_snapshot"), cause, "map report_id to a column that is stable")
        else:
            for report_id in sorted(before.keys() - listed.keys()):
                sheet.warn(
                    None,
                    "an ID vanished from a snapshot, and counts as withdrawn",
                    "",
                    shown_id(report_id) and f"ID {report_id}",
                )
                if report_id in self._latest:
                    self._revise(report_id, day, (WITHDRAWN, *self._latest[report_id][_CONTENT_START + 1 :]))
        for report_id, content in listed.items():
            if report_id not in before and report_id in self.seen:
                mend = "check that it is the same report"
                sheet.warn(rows[report_id], "an ID that had vanished returned in a snapshot", mend, f"ID {report_id}")
            if content is not None and content != before.get(report_id):
                self._revise(report_id, day, content)
        self.seen.update(listed)

    def _revise(self, report_id: str, day: int, content: tuple[Any, ...]) -> None:
        latest = self._latest.get(report_id)
        if latest is None or latest[_CONTENT_START:] != content:
            self._latest[report_id] = (report_id, 1 if latest is None else latest[1] + 1, day, *content)
            self.revisions.append(self._latest[report_id])


def _contents(
    sheet: Sheet, fields: dict[str, Sequence[Any]], faulty: set[int], names: list[str]
) -> tuple[dict[str, Content], dict[str, int]]:
    """Each ID's content, and its row."""
    columns = [fields.get(name) or [Revision._field_defaults.get(name)] * len(sheet) for name in names]
    listed: dict[str, Content] = {}
    rows: dict[str, int] = {}
    for row, (report_id, content) in enumerate(zip(fields["report_id"], zip(*columns, strict=True), strict=True)):
        if report_id and report_id not in listed:
            listed[report_id], rows[report_id] = None if row in faulty else content, row
        elif row in faulty or listed[report_id] is None:
            continue
        elif content == listed[report_id]:
            sheet.warn(row, "an ID is duplicated in a snapshot, and counts once", "", f"ID {report_id}")
        else:
            cause = "a snapshot has two different rows with one ID"
            sheet.fault(row, code("conflicting_rows"), cause, "keep the right one, or give each its ID", report_id)
    return listed, rows


def _is_renumbered(before: Mapping[str, Content], after: Mapping[str, Content]) -> bool:
    """Whether most IDs were replaced by new ones, or the same rows now stand under other IDs."""
    gone, new = before.keys() - after.keys(), after.keys() - before.keys()
    if min(len(gone), len(new)) > max(2, len(before) / 2):
        return True
    redescribed = [
        report_id
        for report_id, old in before.items()
        if (now := after.get(report_id)) != old and now and old and now[1:] != old[1:]
    ]

    def moved(origins: list[str], destinations: list[str]) -> int:
        return (Counter(map(before.get, origins)) & Counter(map(after.get, destinations))).total()

    if moved(redescribed, redescribed) > _MOST_TRADED:
        return True
    return moved([*gone, *redescribed], [*new, *redescribed]) > max(1, len(before) / 2)
