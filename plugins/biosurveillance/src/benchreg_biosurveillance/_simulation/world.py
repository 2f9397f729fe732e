"""The fixed parts of the simulated world, and its map of invented places."""

from __future__ import annotations

from attrs import frozen

from benchreg_biosurveillance._simulation.declaration import SPLITS
from benchreg_biosurveillance._simulation.dice import Dice

LANGUAGES = ("en", "es", "fr", "de")
SITE_KINDS = ("camp", "factory", "harbour", "market", "school")

#: The desk that owns the events of each syndrome.
OWNERS = {
    "cough": "respiratory desk",
    "fever": "respiratory desk",
    "diarrhoea": "food and water desk",
    "vomiting": "food and water desk",
    "jaundice": "environment desk",
    "rash": "environment desk",
}

#: The days from an event's ready day to its deadline.
DAYS_ALLOWED = {"high": 2, "medium": 4, "low": 7}


@frozen
class Outlet:
    """A source of reports. `diligence` is the chance in a hundred that it passes a confirmation on at once."""

    name: str
    diligence: int


OFFICIAL = (Outlet("health office", 90), Outlet("laboratory", 95), Outlet("clinic network", 70))
INFORMAL = (
    Outlet("newswire", 55),
    Outlet("local paper", 45),
    Outlet("radio", 40),
    Outlet("hotline", 25),
    Outlet("community forum", 15),
)


@frozen
class Site:
    """Somewhere within a place that cases gather around."""

    kind: str
    name: str


@frozen
class Place:
    """A town, with the language that most of its reports are in."""

    name: str
    language: str
    sites: tuple[Site, ...]


_STARTS = ("Br", "Dr", "Dv", "Gl", "Gr", "Kl", "Kv", "Mr", "Pl", "Skr", "Sv", "Thr", "Tv", "Vl", "Vr", "Zb", "Zh", "Zv")
_VOWELS = ("a", "e", "i", "o", "u")
_MIDDLES = (
    "lb",
    "lk",
    "lm",
    "lth",
    "lv",
    "mb",
    "ml",
    "ndr",
    "nk",
    "nv",
    "rb",
    "rm",
    "rv",
    "sk",
    "sv",
    "thm",
    "vr",
    "zm",
)
_ENDS = ("dek", "dun", "keth", "lun", "mek", "mosh", "neth", "pek", "quen", "reth", "shul", "thun", "veth", "zul")
_SITES_A_PLACE = 3


def draw_map(seed: int, split: str, size: int) -> list[Place]:
    """The places of a split. No name is on the maps of two splits."""
    dice = Dice(seed, "map")
    places: dict[str, Place] = {}
    while len(places) < size * len(SPLITS):
        name = _stem(dice) + dice.pick(_ENDS)
        sites = tuple(Site(kind, _stem(dice) + "x") for kind in dice.sample(SITE_KINDS, _SITES_A_PLACE))
        places.setdefault(name, Place(name, dice.pick(LANGUAGES), sites))
    return list(places.values())[SPLITS.index(split) :: len(SPLITS)]


def _stem(dice: Dice) -> str:
    return "".join(map(dice.pick, (_STARTS, _VOWELS, _MIDDLES, _VOWELS)))
