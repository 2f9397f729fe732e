"""How a story reaches the feed: reports and their copies, which come late, get corrected, or are lost in an outage."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from attrs import evolve

from benchreg_biosurveillance._records import Revision
from benchreg_biosurveillance._simulation.dice import Dice
from benchreg_biosurveillance._simulation.stories import Outage, Story
from benchreg_biosurveillance._simulation.wording import Account, Writer
from benchreg_biosurveillance._simulation.world import INFORMAL, OFFICIAL, Outlet
from benchreg_biosurveillance._vocabulary import CORROBORATED, UNVERIFIED, WITHDRAWN

#: A report's revisions in order. They have no ID yet.
Report: TypeAlias = list[Revision]

#: The days after its onset on which a story may still be written about.
NEWS_DAYS = 12


class Coverage:
    """The sources of one timeline. `intensity` multiplies how much they write."""

    def __init__(self, dice: Dice, writer: Writer, days: int, intensity: int, outages: Sequence[Outage]) -> None:
        self._dice = dice
        self._writer = writer
        self._days = days
        self._intensity = intensity
        self._silent = {(gap.source, day) for gap in outages for day in range(gap.first_day, gap.last_day + 1)}

    def reports(self, story: Story) -> list[Report]:
        """The reports of a story that arrive within the window, of which there is at least one."""
        arrived: list[Report] = []
        while not arrived:
            tellings = self._dice.mostly_low(1, (6 if story.is_event else 3) * self._intensity)
            arrived = [report for _ in range(tellings) for report in self._telling(story) if report]
        return arrived

    def _telling(self, story: Story) -> Iterator[Report]:
        """One source's report, and the copies that others make of it. A copy repeats its mistakes."""
        dice = self._dice
        day = story.onset_day + dice.mostly_low(0, NEWS_DAYS)
        if story.denied_day is not None:
            day = min(day, story.denied_day - 1)
        right = told = self._writer.account(story, day)
        if dice.chance(7):
            told = evolve(right, place=story.neighbour.name)
        elif dice.chance(7):
            told = evolve(right, count=right.count * 10)
        outlet = dice.pick(OFFICIAL if dice.chance(40 if story.is_event else 15) else INFORMAL)
        yield self._report(story, outlet, day, told, right, "")
        if dice.chance(20 if story.is_event else 45):
            others = [other for other in INFORMAL if other != outlet]
            for other in dice.sample(others, dice.between(1, len(others))):
                heading = self._writer.heading(told.language, "copy") if dice.chance(60) else ""
                yield self._report(story, other, day + dice.mostly_low(0, 3), told, right, heading)

    def _report(self, story: Story, outlet: Outlet, day: int, told: Account, right: Account, heading: str) -> Report:
        dice = self._dice
        day += dice.between(5, 14) if dice.chance(10) else dice.mostly_low(0, 1)
        if (outlet.name, day) in self._silent and dice.chance(50):
            return []
        first_day = self._arrival(outlet, day)
        states = {self._arrival(outlet, when): state for when, state in self._states(story, outlet, first_day)}
        corrected_day = None
        if told != right and dice.chance(75):
            corrected_day = self._arrival(outlet, first_day + dice.between(1, 4))
        has_location = dice.chance(90)

        report: Report = []
        evidence = UNVERIFIED
        for day in sorted({*states, corrected_day or first_day}):
            if day > self._days or evidence == WITHDRAWN:
                break
            if day == corrected_day:
                told, heading = right, self._writer.heading(told.language, "correction")
            evidence = states.get(day, evidence)
            text = f"{heading} {told.text} {self._writer.state(told.language, evidence)}".lstrip()
            location = told.place if has_location else ""
            report.append(Revision("", len(report) + 1, day, evidence, outlet.name, location, text, told.language))
        return report

    def _states(self, story: Story, outlet: Outlet, first_day: int) -> Iterator[tuple[int, str]]:
        """The days on which a report's state is set, in order."""
        dice, day = self._dice, first_day
        confirmed_day, denied_day = story.confirmed_day, story.denied_day
        is_confirmed = confirmed_day is not None and confirmed_day <= day
        # A few reports are marked corroborated before anybody has confirmed their story.
        if dice.chance(outlet.diligence if is_confirmed else 3):
            yield day, CORROBORATED
        else:
            yield day, UNVERIFIED
            if confirmed_day is not None and dice.chance(25 + outlet.diligence // 2):
                day = max(day + 1, confirmed_day) + dice.mostly_low(0, 5)
                yield day, CORROBORATED
        if denied_day is not None and dice.chance(75):
            yield max(day + 1, denied_day) + dice.mostly_low(0, 3), WITHDRAWN
        elif dice.chance(4):
            yield day + dice.between(1, 8), WITHDRAWN

    def _arrival(self, outlet: Outlet, day: int) -> int:
        """The day itself, or the first after the source's outage."""
        while (outlet.name, day) in self._silent:
            day += 1
        return day
