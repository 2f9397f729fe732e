"""A checked timeline, stored by column so that millions of revisions stay cheap to hold, hash and send."""

from __future__ import annotations

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import repeat
from typing import Any

from attrs import asdict, evolve, field, frozen

from benchreg import digest
from benchreg_biosurveillance._calendar import Calendar
from benchreg_biosurveillance._columns import picked, runs
from benchreg_biosurveillance._last_rows import LastRowOf
from benchreg_biosurveillance._records import Event, Revision
from benchreg_biosurveillance._vocabulary import REPORT_SLICES

_ROWS_PER_DIGEST = 65_536
_AS_DIGITS = bytes.maketrans(bytes(range(10)), b"0123456789")
_UNESCAPED = bytes(mark for mark in range(32, 127) if mark not in b'"\\|')


@frozen(kw_only=True)
class Case:
    """A timeline that has passed every check.

    `columns` has the fields of `Revision`, but for optional ones that no row fills. Its rows are sorted by day, report
    and revision. `last_row_of` has every report's last row. `last_rows` has the same for each row, as a number for its
    report that is quicker to follow than an ID. `row_events` has each row's event, or "" for none. The other two maps
    have only filled entries.

    A report of several events has the first of them there, and all in `several_events`. The feed's own columns are
    under `own_column(name)`. `milestones` and `event_labels` go from a name to each event's day or label.

    Days `first_day` to `days` are scored. Where that is a part of the data's days, `window` has their number, and
    the days after `days` are replayed only to follow up the events. It `has_own_window` if the options do not say it.
    `label_names` has, for a slice, the name in the report of each label that does not stand as it is written.
    `left_out_until` has the day on which a report enters, if the choice of sources keeps it out before then.
    `whole_digest` is then the comparison digest of the timeline with all its sources. `days_off` are the days of the
    first week, from 0 for day 1, on which staff do not work. `event_attributes` has columns of the events that bear on
    no score, by name and event.
    """

    days: int
    columns: Mapping[str, Sequence[Any]] = field(repr=False)
    last_row_of: LastRowOf = field(repr=False)
    last_rows: Sequence[int] = field(repr=False)
    row_events: Sequence[str] = field(repr=False)
    episode_of: Mapping[str, str] = field(repr=False)
    adjudication_of: Mapping[str, str] = field(repr=False)
    events: Mapping[str, Event] = field(repr=False)
    name: str = ""
    split: str = ""
    calendar: Calendar = field(factory=Calendar, repr=False)
    several_events: Mapping[str, tuple[str, ...]] = field(factory=dict, repr=False)
    milestones: Mapping[str, Mapping[str, int]] = field(factory=dict, repr=False)
    event_labels: Mapping[str, Mapping[str, str]] = field(factory=dict, repr=False)
    first_day: int = 1
    window: int | None = None
    has_own_window: bool = False
    label_names: Mapping[str, Mapping[str, str]] = field(factory=dict, repr=False)
    left_out_until: Mapping[str, float] = field(factory=dict, repr=False)
    attributes: Mapping[str, Any] = field(factory=dict, repr=False)
    whole_digest: str | None = field(default=None, repr=False)
    days_off: tuple[int, ...] = ()
    event_attributes: Mapping[str, Mapping[str, str]] = field(factory=dict, repr=False)

    @property
    def id(self) -> str:
        """The name, by which `--attributes` finds the timeline."""
        return self.name

    @property
    def last_day(self) -> int:
        """The last day that is replayed."""
        return self.window or self.days

    def is_working_day(self, day: int) -> bool:
        """Whether staff review items on a day."""
        return (day - 1) % 7 not in self.days_off

    def events_of(self, report_id: str) -> tuple[str, ...]:
        """A report's events, in the order of their IDs."""
        return self.events_at(self.last_row_of.by_id[report_id])

    def events_at(self, row: int) -> tuple[str, ...]:
        """The events of a row's report."""
        event_id = self.row_events[row]
        own = (event_id,) if event_id else ()
        return self.several_events.get(self.columns["report_id"][row], own) if self.several_events else own

    def scored_events(self) -> Mapping[str, Event]:
        """The events that are ready within the scored period."""
        return {name: event for name, event in self.events.items() if self.first_day <= event.ready_day <= self.days}

    def first_row(self, day: int) -> int:
        """Where a day's revisions start."""
        return bisect_left(self.columns["available_day"], day)

    def labels(self, name: str) -> Sequence[str]:
        """A column of the reports to slice by, with each label as a report names it."""
        column = name.removeprefix("reports.")
        labels = self.columns.get(column if column in REPORT_SLICES else own_column(column))
        if not labels:
            return [""] * len(self.row_events)
        names = self.label_names.get(name)
        return list(map(names.get, labels, labels)) if names else labels

    def named(self, name: str, label: str) -> str:
        """An event's label as a report names it."""
        return self.label_names.get(name, {}).get(label, label)

    def cell(self, name: str, row: int) -> Any:
        """One field of one revision."""
        return self.columns[name][row] if name in self.columns else Revision._field_defaults[name]

    def comparison_digest(self) -> str | None:
        """The digest with all sources, and without what options for staff, policies or slices added. None if equal."""
        if self.whole_digest:
            return self.whole_digest
        columns = {name: cells for name, cells in self.columns.items() if not name.startswith(own_column(""))}
        if len(columns) == len(self.columns) and not (self.event_labels or self.label_names or self.days_off):
            return None
        return evolve(self, columns=columns, event_labels={}, label_names={}, days_off=()).digest()

    def episode(self, report_id: str) -> tuple[str, str]:
        """The episode that an unsupported item counts in. A report's ID never clashes with an episode's."""
        return ("episode", self.episode_of[report_id]) if report_id in self.episode_of else ("report", report_id)

    def digest(self) -> str:
        """The digest of the window, the revisions, the links and the events. The name and the split are left out."""
        # Every report has a revision, so links written beside the revisions are in a fixed order without a sort.
        columns = {**self.columns, "event_id": self.row_events}
        for name, link in (("episode_id", self.episode_of), ("adjudication", self.adjudication_of)):
            if link:
                columns[name] = list(map(link.get, self.columns["report_id"], repeat("")))
        if self.several_events:
            columns["event_ids"] = list(map(self.several_events.get, self.columns["report_id"], repeat(())))
        blocks = [
            _block_digest({name: column[start : start + _ROWS_PER_DIGEST] for name, column in columns.items()})
            for start in range(0, len(self.row_events), _ROWS_PER_DIGEST)
        ]
        events = [asdict(self.events[event_id]) for event_id in sorted(self.events)]
        asked = {"milestones": self.milestones, "labels": self.event_labels, "history": self.first_day - 1}
        asked["names"] = self.label_names
        asked["days_off"] = self.days_off
        asked["follow_up"] = self.last_day - self.days if self.has_own_window else 0
        return digest(
            {
                "days": self.days,
                "revisions": blocks,
                "events": events,
                **{key: value for key, value in asked.items() if value},
            }
        )


def own_column(name: str) -> str:
    """The key in `Case.columns` of one of the feed's own columns, which cannot clash with ours."""
    return f"own:{name}"


def _block_digest(columns: Mapping[str, Sequence[Any]]) -> str:
    """`digest` of these columns, with text cells as one string unless a cell holds its separator, which is a bar."""
    hasher = sha256(b"{")
    for place, name in enumerate(sorted(columns)):
        hasher.update(f"{',' * bool(place)}{json.dumps(name)}:".encode())
        hasher.update(_days_json(columns[name]) if name == "available_day" else _cells_json(columns[name]))
    hasher.update(b"}")
    return f"sha256:{hasher.hexdigest()}"


def _days_json(days: Sequence[int]) -> bytes:
    """Sorted days, of which each is formatted once."""
    return b"[%b]" % b"".join([b"%d," % day * rows for day, rows in runs(days)])[:-1]


def _cells_json(cells: Sequence[Any]) -> bytes:
    if type(cells[0]) is int:
        # Revisions repeat, so each is formatted once.
        distinct = set(cells)
        if max(distinct) < 10:
            listed = bytearray(b"," * (2 * len(cells) - 1))
            listed[::2] = bytes(cells).translate(_AS_DIGITS)
            return b"[%b]" % bytes(listed)
        return f"[{','.join(picked({number: str(number) for number in distinct}, cells))}]".encode()
    if isinstance(cells[0], str):
        joined = "|".join(cells)
        if joined.isascii() and len((plain := joined.encode()).translate(None, _UNESCAPED)) == len(cells) - 1:
            return b'"%b"' % plain
        if joined.count("|") == len(cells) - 1:
            return json.dumps(joined).encode()
    return json.dumps(cells, separators=(",", ":"), check_circular=False).encode()


class Cursor:
    """Walks a case's days, and finds the row that is current for a report.

    Most policies act on what changed today, so the index of earlier days is brought up to date only when it is needed.
    """

    def __init__(self, case: Case, last_day: int | None = None) -> None:
        self._case = case
        self._last_day = last_day or case.days
        self._index: dict[str, int] = {}
        self._indexed = 0
        self._today: dict[str, int] | None = {}
        self._todays_start = 0
        #: How many rows are available by today.
        self.available = 0

    def days(self) -> Iterator[int]:
        """Move to each day in turn, up to the `last_day` that was given, or else to the last that is scored."""
        for day in range(1, self._last_day + 1):
            self._todays_start = self.available
            self.available = bisect_right(self._case.columns["available_day"], day)
            self._today = None
            yield day

    @property
    def today(self) -> dict[str, int]:
        """The rows that became current today, by report and in the order of their IDs."""
        if self._today is None:
            self._today = dict(self._rows_from(self._todays_start))
        return self._today

    def count_today(self) -> int:
        """The length of `today`, which is quicker to find."""
        return len(set(self._case.last_rows[self._todays_start : self.available]))

    def at_end(self) -> Cursor:
        """Move straight to the last day, to ask which rows are current there."""
        self.available = self._case.first_row(self._last_day + 1)
        return self

    def row(self, report_id: str) -> int | None:
        """A report's current row, or None if it has none yet."""
        row = self.today.get(report_id)
        return self.current().get(report_id) if row is None else row

    def rows(self, report_ids: Sequence[str]) -> Sequence[int]:
        """The current rows of these reports. One that has none yet raises `KeyError`."""
        try:
            return picked(self.today, report_ids)
        except KeyError:
            return picked(self.current(), report_ids)

    def current(self) -> Mapping[str, int]:
        """The current row of every report that has one."""
        if self.available == len(self._case.last_rows):
            return self._case.last_row_of.by_id
        if self._indexed < self.available:
            self._index.update(self._rows_from(self._indexed))
            self._indexed = self.available
        return self._index

    def current_rows(self) -> Sequence[int]:
        """The values of `current`."""
        if self.available == len(self._case.last_rows):
            return self._case.last_row_of.rows
        return tuple(self.current().values())

    def _rows_from(self, start: int) -> Iterator[tuple[str, int]]:
        report_ids = self._case.columns["report_id"][start : self.available]
        return zip(report_ids, range(start, self.available), strict=True)
