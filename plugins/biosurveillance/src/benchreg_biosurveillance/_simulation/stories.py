"""What happens in one timeline, before anybody reports it: events, rumours and outages."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve, frozen

from benchreg_biosurveillance._simulation.dice import Dice
from benchreg_biosurveillance._simulation.world import INFORMAL, OFFICIAL, OWNERS, Place, Site

#: The window for which the numbers of stories and outages below are given. Longer ones have more in proportion.
USUAL_DAYS = 42
_LONGEST_CONFIRMATION = 6
_SYNDROMES = tuple(OWNERS)
_SEVERITIES = ("high", "medium", "medium", "low", "low")


@frozen(kw_only=True)
class Story:
    """An event or a rumour. Both have the same parts, so that no report can be told from the other kind by its form.

    From `confirmed_day` sources call it corroborated: that is an event's ready day, and for a rumour it is a mistake.
    From `denied_day` they withdraw it. Reports that get the place wrong name `neighbour`.
    """

    is_event: bool
    place: Place
    neighbour: Place
    site: Site
    syndrome: str
    severity: str
    cases: int
    onset_day: int
    confirmed_day: int | None
    denied_day: int | None = None


@frozen
class Outage:
    """Days on which nothing arrives from a source."""

    source: str
    first_day: int
    last_day: int


def draw_events(dice: Dice, places: Sequence[Place], days: int, scale: int) -> list[Story]:
    """At least one event, in the order of their ready days. None begins in a lull of a quarter of the window."""
    lull_start = dice.between(1, days - days // 4)
    lull = range(lull_start, lull_start + days // 4)
    onset_days = [day for day in range(1, days - _LONGEST_CONFIRMATION + 1) if day not in lull]
    events = []
    for _ in range(_in_proportion(dice.between(3, 6), days, scale)):
        onset = dice.below(len(onset_days))
        events.append(_draw_story(dice, places, onset_days[onset]))
        if dice.chance(25):
            soon_after = dice.pick([day for day in onset_days[onset : onset + 4] if day < onset_days[onset] + 4])
            events.append(_lookalike(dice, events[-1], soon_after))
    return sorted(events, key=lambda event: event.confirmed_day or 0)


def draw_rumours(dice: Dice, places: Sequence[Place], days: int, scale: int) -> list[Story]:
    """Stories with no event behind them. Some are confirmed by mistake, and not all are ever denied."""
    rumours = []
    for _ in range(_in_proportion(dice.between(3, 7), days, scale)):
        story = _draw_story(dice, places, dice.between(1, days - _LONGEST_CONFIRMATION))
        confirmed_day = story.confirmed_day if dice.chance(25) else None
        denied_day = (confirmed_day or story.onset_day) + dice.between(3, 9) if dice.chance(70) else None
        rumours.append(evolve(story, is_event=False, confirmed_day=confirmed_day, denied_day=denied_day))
    return rumours


def draw_outages(dice: Dice, days: int) -> list[Outage]:
    """Outages within the window, in order."""
    outages = []
    for _ in range(dice.between(0, 2) * max(1, days // USUAL_DAYS)):
        length = dice.between(4, 9)
        first_day = dice.between(1, days - length + 1)
        outages.append(Outage(dice.pick(OFFICIAL + INFORMAL).name, first_day, first_day + length - 1))
    return sorted(outages, key=lambda outage: outage.first_day)


def _in_proportion(usual: int, days: int, scale: int) -> int:
    return max(1, usual * days * scale // USUAL_DAYS)


def _draw_story(dice: Dice, places: Sequence[Place], onset_day: int) -> Story:
    number = dice.below(len(places))
    return Story(
        is_event=True,
        place=places[number],
        neighbour=places[number - 1],
        site=dice.pick(places[number].sites),
        syndrome=dice.pick(_SYNDROMES),
        severity=dice.pick(_SEVERITIES),
        cases=dice.mostly_low(4, 60),
        onset_day=onset_day,
        confirmed_day=onset_day + dice.between(2, _LONGEST_CONFIRMATION),
    )


def _lookalike(dice: Dice, event: Story, onset_day: int) -> Story:
    """A distinct event in the same place, with either the same syndrome or the same site."""
    other = evolve(_draw_story(dice, [event.place], onset_day), neighbour=event.neighbour)
    if dice.chance(70):
        sites = [site for site in event.place.sites if site != event.site]
        return evolve(other, syndrome=event.syndrome, site=dice.pick(sites))
    syndromes = [syndrome for syndrome in _SYNDROMES if syndrome != event.syndrome]
    return evolve(other, syndrome=dice.pick(syndromes), site=event.site)
