"""The records that a timeline is made of."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date
from types import MappingProxyType
from typing import Any, NamedTuple

from attrs import field, frozen


# A named tuple, because a replay makes millions and hands them to a policy: it is quick to make and cannot be changed.
class Revision(NamedTuple):
    """One state of a report, from the day on which it became available.

    `evidence` is "unverified", "corroborated" or "withdrawn"; a policy sees None under `evidence=hidden`. Text that the
    table lacks is "". `spans` are (start, end) character offsets into `text`.
    """

    report_id: str
    revision: int
    available_day: int
    evidence: str | None
    source: str = ""
    location: str = ""
    text: str = ""
    language: str = ""
    spans: tuple[tuple[int, int], ...] = ()
    ambiguous: bool = False

    @property
    def supporting_spans(self) -> tuple[tuple[int, int], ...]:
        """`spans`, under the other name that their column may have."""
        return self.spans

    @property
    def fields(self) -> Mapping[str, str]:
        """The feed's own columns that the option `fields` names, as text."""
        return MappingProxyType(getattr(self, "__dict__", {}))

    def __repr__(self) -> str:
        return (
            f"Revision(report_id={self.report_id!r}, revision={self.revision!r}, "
            f"available_day={self.available_day!r}, evidence={self.evidence!r})"
        )


class RevisionWithFields(Revision):
    """A revision whose attributes also hold the feed's own columns. As a tuple it is the same as one without."""


@frozen
class Link:
    """The reference's word on a report: an event of it, or none. False reports with one `episode_id` count once."""

    report_id: str
    event_id: str | None = None
    episode_id: str | None = None
    adjudication: str = field(default="", repr=False)


@frozen
class Event:
    """A reference event. `ready_day` is the first day on which it is actionable, and `deadline_day` the last."""

    event_id: str
    ready_day: int
    location: str = field(default="", kw_only=True)
    severity: str = field(default="", kw_only=True)
    owner: str = field(default="", kw_only=True)
    deadline_day: int | None = field(default=None, kw_only=True)
    time_window: str = field(default="", kw_only=True)
    inclusion_rule: str = field(default="", kw_only=True)


def _rows(rows: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(rows)


def _links(links: Iterable[Any] | Mapping[str, str | Iterable[str] | None]) -> tuple[Any, ...]:
    if isinstance(links, Mapping):
        listed: dict[str, Any] = {
            key: value if isinstance(value, list | tuple | set) else [value] for key, value in links.items()
        }
        return tuple(Link(report_id, event_id) for report_id, events in listed.items() for event_id in events or [None])
    return tuple(links)


@frozen(kw_only=True)
class Timeline:
    """One case, made in Python: `benchreg.run("event-review", data=[timeline])` checks it as it checks tables.

    A row is a record, or a mapping with its table's columns. `links` may also map each report's ID to its event's ID,
    to a list of them, or to None. Without `days`, the window ends on the last day in the data. `start` is the date of
    day 1.
    """

    revisions: tuple[Revision | Mapping[str, Any], ...] = field(converter=_rows, repr=False)
    links: tuple[Link | Mapping[str, Any], ...] = field(converter=_links, repr=False)
    events: tuple[Event | Mapping[str, Any], ...] = field(default=(), converter=_rows, repr=False)
    days: int | None = None
    start: date | None = None
    event_free: bool = False
    name: str = ""
    split: str = ""
    attributes: Mapping[str, Any] = field(factory=dict, repr=False, hash=False)
