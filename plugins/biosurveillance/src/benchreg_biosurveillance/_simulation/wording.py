"""The text of a report. It gives clues to its story, each of which may be missing, vague or wrong."""

from __future__ import annotations

import tomllib
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from attrs import frozen

from benchreg_biosurveillance._simulation.dice import Dice
from benchreg_biosurveillance._simulation.stories import Story
from benchreg_biosurveillance._simulation.world import LANGUAGES


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))


@frozen
class Account:
    """One telling of a story. `pattern` leaves the place and the count open, as a correction may change them."""

    language: str
    pattern: str
    place: str
    count: int

    @property
    def text(self) -> str:
        """The sentences, without a word on the report's state."""
        return self.pattern.format(place=self.place, count=self.count)


@frozen
class Writer:
    """Words the reports of one timeline, whose first day is `start`."""

    dice: Dice
    split: str
    start: date

    def account(self, story: Story, day: int) -> Account:
        """A fresh telling, as of the day on which it is written."""
        dice = self.dice
        language = story.place.language if dice.chance(70) else dice.pick(LANGUAGES)
        phrases = _phrases()[language]
        where = phrases["town"]
        if dice.chance(75):
            where = phrases["site"].replace("{site}", phrases["sites"][story.site.kind].format(name=story.site.name))
        syndrome = dice.pick(phrases["syndromes"][story.syndrome])
        sentences = [dice.pick(phrases[self.split]["leads"]).format(where=where, syndrome=syndrome, count="{count}")]
        if dice.chance(55):
            recalled = min(day, story.onset_day + dice.pick((-1, 0, 0, 0, 1)))
            sentences.append(dice.pick(phrases["onset"]).format(date=self.start + timedelta(recalled - 1)))
        if story.severity != "medium" and dice.chance(60):
            sentences.append(dice.pick(phrases["grave" if story.severity == "high" else "mild"]))
        count = story.cases + story.cases * (day - story.onset_day) // 10 + dice.between(-1, 1)
        return Account(language, " ".join(sentences), story.place.name, count)

    def state(self, language: str, evidence: str) -> str:
        """A sentence on a report's state. Some say nothing."""
        phrases = _phrases()[language]
        if self.dice.chance(12):
            return str(self.dice.pick(phrases["states"]["silent"]))
        return str(self.dice.pick(phrases["states"][evidence] + phrases[self.split][evidence]))

    def heading(self, language: str, kind: str) -> str:
        """The words that open a "copy" or a "correction"."""
        return str(self.dice.pick(_phrases()[language][kind]))
