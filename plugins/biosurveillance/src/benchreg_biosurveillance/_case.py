"""A checked timeline, stored by column so that millions of revisions stay cheap to hold, hash and send."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import asdict, field, frozen

from benchreg import digest
from benchreg_biosurveillance._records import Event, Revision

_ROWS_PER_DIGEST = 65_536


@frozen(kw_only=True)
class Case:
    """A timeline that has passed every check.

    `columns` has the fields of `Revision`, but for optional ones that no row fills. Its rows are sorted by day, report
    and revision. `event_of` has every report, with "" for no event. The other two maps have only filled entries.
    """

    days: int
    columns: Mapping[str, Sequence[Any]] = field(repr=False)
    event_of: Mapping[str, str] = field(repr=False)
    episode_of: Mapping[str, str] = field(repr=False)
    adjudication_of: Mapping[str, str] = field(repr=False)
    events: Mapping[str, Event] = field(repr=False)
    name: str = ""
    split: str = ""

    def daily_rows(self) -> Iterator[tuple[int, dict[str, int]]]:
        """Each day of the window, with the row that became current for each report, in the order of their IDs."""
        report_ids, available_days = self.columns["report_id"], self.columns["available_day"]
        start = 0
        for day in range(1, self.days + 1):
            stop = bisect_right(available_days, day, start)
            yield day, dict(zip(report_ids[start:stop], range(start, stop), strict=True))
            start = stop

    def cell(self, name: str, row: int) -> Any:
        """One field of one revision."""
        return self.columns[name][row] if name in self.columns else Revision._field_defaults[name]

    def episode(self, report_id: str) -> tuple[str, str]:
        """The episode that an unsupported item counts in. A report's ID never clashes with an episode's."""
        return ("episode", self.episode_of[report_id]) if report_id in self.episode_of else ("report", report_id)

    def digest(self) -> str:
        """The digest of the window, the revisions, the links and the events. The name and the split are left out."""
        # Every report has a revision, so links written beside the revisions are in a fixed order without a sort.
        links = {"event_id": self.event_of, "episode_id": self.episode_of, "adjudication": self.adjudication_of}
        report_ids = self.columns["report_id"]
        blocks = []
        for start in range(0, len(report_ids), _ROWS_PER_DIGEST):
            rows = slice(start, start + _ROWS_PER_DIGEST)
            block = {name: column[rows] for name, column in self.columns.items()}
            block |= {name: list(map(link.get, report_ids[rows])) for name, link in links.items() if link}
            blocks.append(digest(block))
        events = [asdict(self.events[event_id]) for event_id in sorted(self.events)]
        return digest({"days": self.days, "revisions": blocks, "events": events})
