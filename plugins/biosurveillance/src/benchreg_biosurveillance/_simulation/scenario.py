"""A scenario: the settings of a simulation, and the timelines that follow from them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from attrs import Attribute, field, frozen

from benchreg import UsageError
from benchreg_biosurveillance._records import Event, Link, Revision, Timeline
from benchreg_biosurveillance._simulation.coverage import NEWS_DAYS, Coverage, Report
from benchreg_biosurveillance._simulation.declaration import DEVELOPMENT, SPLITS
from benchreg_biosurveillance._simulation.dice import Dice
from benchreg_biosurveillance._simulation.stories import (
    USUAL_DAYS,
    Outage,
    Story,
    draw_events,
    draw_outages,
    draw_rumours,
)
from benchreg_biosurveillance._simulation.wording import Writer
from benchreg_biosurveillance._simulation.world import DAYS_ALLOWED, OWNERS, Place, draw_map
from benchreg_biosurveillance._vocabulary import MAX_DAYS

#: Raised whenever the same settings would give other timelines.
VERSION = 1

BOTH = "both"
_RANGES = {"seed": (0, 2**63 - 1), "timelines": (1, 20_000), "days": (14, MAX_DAYS), "scale": (1, 1_000)}
# Past these, a timeline's reports or the manifest could be larger than the readers accept.
_MOST_DAYS_TIMES = {"scale": 200_000, "timelines": 2_000_000}

_FIRST_DATE = date(2041, 1, 7)
_STARTING_WEEKS = 40
_DAYS_BETWEEN_SPLITS = 60
_PLACES_ON_THE_MAP, _PLACES_IN_A_TIMELINE = 24, 10
_INTENSITIES = (1, 2, 2, 3, 3, 6)
_EVENT_FREE_EVERY = 10


def _check_number(_: object, attribute: Attribute[int], value: int) -> None:
    low, high = _RANGES[attribute.name]
    if type(value) is not int or not low <= value <= high:
        raise UsageError(f"A scenario's {attribute.name} must be a whole number from {low:,} to {high:,}.")


@frozen
class Simulated:
    """A timeline, with the outages that a manifest records."""

    timeline: Timeline
    outages: Sequence[Outage]


@frozen(kw_only=True)
class Scenario:
    """Simulated timelines, made one at a time: `benchreg.run("event-review-simulated", data=Scenario(seed=7))`.

    The defaults give the bundled development split. `split` may also be "acceptance" or "both", and `timelines` counts
    those of each. `scale` multiplies the places, events and rumours of a timeline. The same settings give the same
    timelines everywhere, and asking for more leaves the earlier ones as they were. Wrong settings raise `UsageError`.
    """

    seed: int = field(default=1, validator=_check_number)
    timelines: int = field(default=40, validator=_check_number)
    days: int = field(default=USUAL_DAYS, validator=_check_number)
    scale: int = field(default=1, validator=_check_number)
    split: str = DEVELOPMENT

    def __attrs_post_init__(self) -> None:
        if self.split not in (*SPLITS, BOTH):
            raise UsageError(f"A scenario's split must be {', '.join(SPLITS)} or {BOTH}.")
        for name, limit in _MOST_DAYS_TIMES.items():
            if self.days * getattr(self, name) > limit:
                raise UsageError(f"A scenario's days times its {name} must be at most {limit:,}.")

    def __iter__(self) -> Iterator[Timeline]:
        return (simulated.timeline for simulated in simulate(self))


def simulate(scenario: Scenario) -> Iterator[Simulated]:
    """Each timeline of a scenario. They share their split's map, and every other draw is their own."""
    for split in SPLITS if scenario.split == BOTH else [scenario.split]:
        places = draw_map(scenario.seed, split, _PLACES_ON_THE_MAP * scenario.scale)
        for number in range(1, scenario.timelines + 1):
            yield _simulate_one(scenario, split, number, places)


def _simulate_one(scenario: Scenario, split: str, number: int, whole_map: Sequence[Place]) -> Simulated:
    days, scale = scenario.days, scenario.scale
    dice = Dice(scenario.seed, split, number)
    name = f"{split[:3]}-{number:02}"
    start = _start(split, number, days)
    places = dice.sample(whole_map, _PLACES_IN_A_TIMELINE * scale)
    is_event_free = number % _EVENT_FREE_EVERY == 0
    events = [] if is_event_free else draw_events(dice, places, days, scale)
    rumours = draw_rumours(dice, places, days, scale)
    outages = draw_outages(dice, days)
    coverage = Coverage(dice, Writer(dice, split, start), days, dice.pick(_INTENSITIES), outages)

    stories = {f"{name}-e{place}": event for place, event in enumerate(events, 1)}
    stories |= {f"{name}-rumour{place}": rumour for place, rumour in enumerate(rumours, 1)}
    told = [(story_id, report) for story_id, story in stories.items() for report in coverage.reports(story)]
    # IDs have dice of their own, and rows are sorted by day and ID, so neither keeps a trace of the order of making.
    report_ids = _report_ids(Dice(scenario.seed, split, number, "ids"), len(told))
    revisions: list[Revision] = []
    links = []
    for report_id, (story_id, report) in sorted(zip(report_ids, told, strict=True)):
        revisions += _named(report, report_id)
        links.append(Link(report_id, story_id) if stories[story_id].is_event else Link(report_id, None, story_id))
    timeline = Timeline(
        revisions=sorted(revisions, key=lambda revision: revision.available_day),
        links=links,
        events=[_event(story_id, story, start) for story_id, story in stories.items() if story.is_event],
        days=days,
        event_free=is_event_free,
        name=name,
        split=split,
        start=start,
    )
    return Simulated(timeline, outages)


def _start(split: str, number: int, days: int) -> date:
    """A timeline's first date. All of a split's windows end before any of the next split's begins."""
    period = 7 * _STARTING_WEEKS + days + _DAYS_BETWEEN_SPLITS
    return _FIRST_DATE + timedelta(days=SPLITS.index(split) * period, weeks=(number - 1) % _STARTING_WEEKS)


def _report_ids(dice: Dice, count: int) -> list[str]:
    drawn: dict[str, None] = {}
    while len(drawn) < count:
        drawn[f"r{dice.below(16**10):010x}"] = None
    return list(drawn)


def _named(report: Report, report_id: str) -> Report:
    return [Revision(report_id, *revision[1:]) for revision in report]


def _event(event_id: str, story: Story, start: date) -> Event:
    assert story.confirmed_day is not None
    onset = start + timedelta(story.onset_day - 1)
    return Event(
        event_id,
        story.confirmed_day,
        location=story.place.name,
        severity=story.severity,
        owner=OWNERS[story.syndrome],
        deadline_day=story.confirmed_day + DAYS_ALLOWED[story.severity],
        time_window=f"{onset}/{onset + timedelta(NEWS_DAYS)}",
        inclusion_rule=f"cluster of {story.syndrome} at {story.site.name} {story.site.kind}",
    )
