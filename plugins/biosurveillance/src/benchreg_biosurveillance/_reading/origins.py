"""The two places that a timeline's three tables come from: files, and Python objects."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path

from attrs import evolve, frozen

from benchreg import TABLE_SUFFIXES, Column, Source, UsageError, fold_name, read_table
from benchreg_biosurveillance._reading.feed import Feed
from benchreg_biosurveillance._reading.log import LOG_COLUMNS, read_log
from benchreg_biosurveillance._reading.manifest import Entry
from benchreg_biosurveillance._reading.reference import LINK_COLUMNS, event_columns
from benchreg_biosurveillance._reading.request import with_columns
from benchreg_biosurveillance._reading.rows import ObjectRows, Rows
from benchreg_biosurveillance._reading.settings import Settings
from benchreg_biosurveillance._records import Timeline
from benchreg_biosurveillance._vocabulary import code


@frozen
class Files:
    """A timeline on disk. `place` is its manifest or its folder. After a fault, a table is None."""

    source: Source
    entry: Entry
    place: Path

    def feed(self, settings: Settings) -> Feed | None:
        """The reports' revisions."""
        reports = self.entry.reports
        mapped = self.entry.reference.link_columns
        if {fold_name(heading) for name, heading in mapped.items() if name != "report_id"} & {*settings.request.fields}:
            raise UsageError("A policy may not see a column of the links, which it is scored against.")
        if reports.snapshots is None:
            sheet = self._read("reports", reports.table, _log_columns(settings), reports.columns)
            return None if sheet is None else read_log(sheet, reports.evidence, settings)
        if reports.table is not None:
            cause = "the manifest gives the reports both a table and snapshots"
            self.source.fault(code("invalid_manifest"), cause, "keep one", file=self.place)

        from benchreg_biosurveillance._reading.snapshots import read_snapshots

        folder = self._folder / _portable(reports.snapshots)
        return read_snapshots(self.source, folder, reports.columns, reports.evidence, settings)

    def links(self, report_ids: Container[str]) -> Rows | None:
        """The links table."""
        reference = self.entry.reference
        return self._read("links", reference.links, LINK_COLUMNS, reference.link_columns, report_ids.__contains__)

    def events(self, settings: Settings) -> Rows | None:
        """The events table, which an event-free timeline may lack."""
        reference = self.entry.reference
        if settings.event_free and reference.events is None and not self._named("events"):
            return ObjectRows(self.source, "events", (), event_columns(settings.request))
        return self._read(
            "events", reference.events, event_columns(settings.request), reference.event_columns, self._is_linked
        )

    def _is_linked(self, event_id: str) -> bool:
        links = evolve(self, source=Source(validating=True)).links(())
        return links is not None and event_id in links["event_id"]

    @property
    def _folder(self) -> Path:
        return (self.place if self.place.is_dir() else self.place.parent) / _portable(self.entry.data)

    def _named(self, table: str) -> list[Path]:
        paths = sorted(self._folder.iterdir()) if os.path.isdir(self._folder) else []
        found = [path for path in paths if path.stem.lower() == table and path.suffix.lower() in TABLE_SUFFIXES]
        # A Parquet file beside another table is most likely its copy, and needs an extra.
        return [path for path in found if path.suffix.lower() != ".parquet"] or found

    def _read(
        self,
        table: str,
        file: str | None,
        columns: Sequence[Column],
        mapping: Mapping[str, str],
        is_id: Callable[[str], bool] | None = None,
    ) -> Rows | None:
        found = self._named(table) if file is None else [self._folder / _portable(file)]
        if len(found) > 1:
            cause, mend = f"the folder has more than one {table} table", "keep one, or name one in a replay.toml"
            self.source.fault(code("ambiguous_table"), cause, mend, file=self._folder)
        elif not found or not (os.path.exists(found[0]) or "#" in found[0].name):
            mend = f"save it as {table}.csv (or .tsv, .jsonl, .xlsx, .parquet), or give its path in a replay.toml"
            where = found[0] if found else self._folder
            self.source.fault(code("missing_table"), f"the {table} table is not there", mend, file=where)
        else:
            return read_table(self.source, found[0], columns, mapping=mapping, is_id=is_id)
        return None


def _log_columns(settings: Settings) -> Sequence[Column]:
    return with_columns(LOG_COLUMNS, [*settings.request.fields, *settings.request.report_labels])


def _portable(path: str) -> Path:
    """A manifest written on Windows works elsewhere too."""
    return Path(os.path.expanduser(path.replace("\\", "/").replace("\0", "")))


@frozen
class Objects:
    """A timeline made in Python. `place` names it in faults."""

    source: Source
    entry: Entry
    place: str
    timeline: Timeline

    def feed(self, settings: Settings) -> Feed | None:
        """The reports' revisions."""
        rows = ObjectRows(self.source, f"{self.place}: revisions", self.timeline.revisions, _log_columns(settings))
        return read_log(rows, {}, settings)

    def links(self, report_ids: Container[str]) -> Rows | None:
        """The links table."""
        return ObjectRows(self.source, f"{self.place}: links", self.timeline.links, LINK_COLUMNS)

    def events(self, settings: Settings) -> Rows | None:
        """The events table."""
        return ObjectRows(self.source, f"{self.place}: events", self.timeline.events, event_columns(settings.request))
