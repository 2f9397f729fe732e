"""The two places that a timeline's three tables come from: files, and Python objects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import frozen

from benchreg import TABLE_SUFFIXES, Column, Source, read_table
from benchreg_biosurveillance._reading.calendar import Calendar
from benchreg_biosurveillance._reading.feed import Feed
from benchreg_biosurveillance._reading.log import LOG_COLUMNS, read_log
from benchreg_biosurveillance._reading.manifest import Entry
from benchreg_biosurveillance._reading.reference import EVENT_COLUMNS, LINK_COLUMNS
from benchreg_biosurveillance._reading.rows import ObjectRows, Rows
from benchreg_biosurveillance._records import Timeline
from benchreg_biosurveillance._vocabulary import code


@frozen
class Files:
    """A timeline on disk. `place` is its manifest or its folder. After a fault, a table is None."""

    source: Source
    entry: Entry
    place: Path

    def feed(self, calendar: Calendar) -> Feed | None:
        """The reports' revisions."""
        reports = self.entry.reports
        if reports.snapshots is None:
            sheet = self._read("reports", reports.table, LOG_COLUMNS, reports.columns)
            return None if sheet is None else read_log(sheet, reports.evidence, calendar)
        if reports.table is not None:
            cause = "the manifest gives the reports both a table and snapshots"
            self.source.fault(code("invalid_manifest"), cause, "keep one", file=self.place)

        from benchreg_biosurveillance._reading.snapshots import read_snapshots

        folder = self._folder / _portable(reports.snapshots)
        return read_snapshots(self.source, folder, reports.columns, reports.evidence, calendar)

    def links(self) -> Rows | None:
        """The links table."""
        return self._read("links", self.entry.reference.links, LINK_COLUMNS, self.entry.reference.link_columns)

    def events(self, *, is_needed: bool) -> Rows | None:
        """The events table, which an event-free timeline may lack."""
        reference = self.entry.reference
        if not is_needed and reference.events is None and not self._named("events"):
            return ObjectRows(self.source, "events", (), EVENT_COLUMNS)
        return self._read("events", reference.events, EVENT_COLUMNS, reference.event_columns)

    @property
    def _folder(self) -> Path:
        return (self.place if self.place.is_dir() else self.place.parent) / _portable(self.entry.data)

    def _named(self, table: str) -> list[Path]:
        paths = sorted(self._folder.iterdir()) if self._folder.is_dir() else []
        return [path for path in paths if path.stem.lower() == table and path.suffix.lower() in TABLE_SUFFIXES]

    def _read(self, table: str, file: str | None, columns: Sequence[Column], mapping: Mapping[str, str]) -> Rows | None:
        found = self._named(table) if file is None else [self._folder / _portable(file)]
        if len(found) > 1:
            cause, mend = f"the folder has more than one {table} table", "keep one, or name one in a replay.toml"
            self.source.fault(code("ambiguous_table"), cause, mend, file=self._folder)
        elif not found or not found[0].exists():
            mend = f"save it as {table}.csv (or .tsv, .jsonl, .xlsx), or give its path in a replay.toml"
            where = found[0] if found else self._folder
            self.source.fault(code("missing_table"), f"the {table} table is not there", mend, file=where)
        else:
            return read_table(self.source, found[0], columns, mapping=mapping)
        return None


def _portable(path: str) -> Path:
    """A manifest written on Windows works elsewhere too."""
    return Path(path.replace("\\", "/")).expanduser()


@frozen
class Objects:
    """A timeline made in Python. `place` names it in faults."""

    source: Source
    entry: Entry
    place: str
    timeline: Timeline

    def feed(self, calendar: Calendar) -> Feed | None:
        """The reports' revisions."""
        rows = ObjectRows(self.source, f"{self.place}: revisions", self.timeline.revisions, LOG_COLUMNS)
        return read_log(rows, {}, calendar)

    def links(self) -> Rows | None:
        """The links table."""
        return ObjectRows(self.source, f"{self.place}: links", self.timeline.links, LINK_COLUMNS)

    def events(self, *, is_needed: bool) -> Rows | None:
        """The events table."""
        return ObjectRows(self.source, f"{self.place}: events", self.timeline.events, EVENT_COLUMNS)
