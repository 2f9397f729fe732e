"""Which events a report may be about, by disease, place and time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from attrs import Factory, define

from benchreg_biosurveillance._case import Case, own_column
from benchreg_biosurveillance._suggestions.names import Name, Names, split_words


@define
class Subject:
    """A report or an event: its first or ready day, its cells by column, and the names that it has."""

    id: str
    day: int
    cells: dict[str, list[str]] = Factory(dict)
    places: set[Name] = Factory(set)
    countries: set[Name] = Factory(set)
    diseases: set[Name] = Factory(set)

    def values(self, columns: Sequence[str]) -> list[str]:
        """Its different cells in some columns."""
        found: list[str] = []
        for column in columns:
            if column in self.cells:
                found += self.cells[column]
        return list(dict.fromkeys(found)) if len(found) > 1 else found

    def note(self, column: str, cell: str) -> None:
        """Keep a cell, unless it is blank."""
        if cell:
            self.cells.setdefault(column, []).append(cell)


def subjects(case: Case, places: Sequence[str], diseases: Sequence[str]) -> tuple[list[Subject], list[Subject]]:
    """The reports and the events, each in order of time. `places` and `diseases` name columns."""
    reports: dict[str, Subject] = {}
    for report_id, day in zip(case.columns["report_id"], case.columns["available_day"], strict=True):
        if report_id not in reports:
            reports[report_id] = Subject(report_id, day)
    for column in dict.fromkeys((*places, *diseases, "source", "text")):
        cells = case.columns.get(own_column(column)) or case.columns.get(column, ())
        for report_id, cell in zip(case.columns["report_id"], cells, strict=False):
            reports[report_id].note(column, cell)
    events = [Subject(event_id, event.ready_day) for event_id, event in case.events.items()]
    events.sort(key=lambda event: (event.day, event.id))
    for column, by_event in case.event_attributes.items():
        for event in events:
            event.note(column, by_event[event.id])

    everything = [*reports.values(), *events]
    place_names = Names(sorted({cell for each in everything for cell in each.values(places)}), of_places=True)
    disease_names = Names(sorted({cell for each in everything for cell in each.values(diseases)}), of_places=False)
    places_in, diseases_in = cache(place_names.in_cell), cache(disease_names.in_cell)
    for each in everything:
        each.places.update(*map(places_in, each.values(places)))
        each.countries.update(*map(places_in, each.cells.get("country", ())))
        each.diseases.update(*map(diseases_in, each.values(diseases)))
        for text in each.values(["text"]):
            words = split_words(text)
            each.places |= place_names.in_text(words)
            each.diseases |= disease_names.in_text(words)
    return list(reports.values()), events


class EventIndex:
    """The events by each of their names, in order of time, so that a report is set against few of them."""

    def __init__(self, events: Sequence[Subject]) -> None:
        self._by_place: defaultdict[Name, list[Subject]] = defaultdict(list)
        self._by_disease: defaultdict[Name, list[Subject]] = defaultdict(list)
        self._placeless_by_disease: defaultdict[Name, list[Subject]] = defaultdict(list)
        for event in events:
            for name in event.places:
                self._by_place[name].append(event)
            for name in event.diseases:
                self._by_disease[name].append(event)
                if not event.places:
                    self._placeless_by_disease[name].append(event)

    def candidates(self, report: Subject, before: int, after: int) -> list[Subject]:
        """The events that share a place or a disease with a report and differ in neither, the likeliest first."""
        days = report.day - after, report.day + before
        by_disease = self._placeless_by_disease if report.places else self._by_disease
        near = [*_between(self._by_place, report.places, *days), *_between(by_disease, report.diseases, *days)]
        found = {event.id: event for event in near if not _conflict(report, event)}

        def rank(event: Subject) -> tuple[int, bool, int, str]:
            shared_places = len(report.places & event.places)
            return -shared_places, report.diseases.isdisjoint(event.diseases), abs(event.day - report.day), event.id

        return sorted(found.values(), key=rank)


def _between(index: Mapping[Name, Sequence[Subject]], names: set[Name], first: int, last: int) -> Iterator[Subject]:
    for name in names:
        events = index.get(name, ())
        start = bisect_left(events, first, key=lambda event: event.day)
        yield from events[start : bisect_right(events, last, key=lambda event: event.day)]


def _conflict(report: Subject, event: Subject) -> bool:
    if report.diseases and event.diseases and report.diseases.isdisjoint(event.diseases):
        return True
    # Two places of one name may be in different countries.
    return bool(report.countries and event.countries) and report.places.isdisjoint(event.countries)
