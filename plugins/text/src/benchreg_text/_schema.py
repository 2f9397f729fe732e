"""The labels of a run: how they are spelt, renamed and chosen."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from attrs import field, frozen

from benchreg import Options, is_missing
from benchreg_text._corpus.fields import CONFIDENCE, Fields, plain, spelling
from benchreg_text._corpus.place import Place
from benchreg_text._limits import MAX_LABEL_LENGTH
from benchreg_text._options import UNRATED, read_pairs

#: The attribute that holds a span's concept IDs, and the keys that may give it where concepts are scored.
CONCEPT = "concept"
CONCEPT_KEYS = (CONCEPT, "concept_id", "cui", "kb_id", "identifier", "mesh", "concepts", "concept_ids", "mesh_id")

_FULL_WIDTH = {0xFF01 + place: 0x21 + place for place in range(94)}
_JOINT = re.compile(r"(?<=[^\W\d_])[ _-](?=[^\W\d_])")


@frozen(eq=False)
class Schema:
    """What the options say of labels, for gold or for one system's predictions. `named` has the names in them.

    If it `links_concepts`, its `attributes` include `CONCEPT`.
    """

    renamings: tuple[dict[str, str], ...]
    only: frozenset[str]
    skipped: frozenset[str]
    attributes: tuple[str, ...]
    named: frozenset[str]
    links_concepts: bool = False
    _known: dict[str, str] = field(factory=dict, init=False)

    def rename(self, name: str) -> str:
        """A label, an attribute's name or a value under each map in turn. One map renames it only once."""
        for names in self.renamings:
            name = names.get(name, name)
        return name

    def keeps(self, label: str) -> bool:
        """Whether a renamed label is scored."""
        return label not in self.skipped and (not self.only or label in self.only)

    def names_for(self, attribute: str) -> list[str]:
        """The names under which a file may give an attribute."""
        given = dict.fromkeys([*(old for names in self.renamings for old in names), attribute])
        names = [name for name in given if self.rename(name) == attribute]
        if attribute == CONCEPT and self.links_concepts:
            names += [name for name in CONCEPT_KEYS if name not in names]
        return names

    def name(self, given: Any, place: Place, noun: str = "label") -> str | None:
        """A label or a value, renamed, or None after a fault. It will stand in the report, so it must not be a note."""
        if type(given) is str and given in self._known:
            return self._known[given]
        name = spelling(given)
        if not name:
            mend = f"give each {noun} as a string"
            mend = place.naming("label", otherwise=mend) if given is None and noun == "label" else mend
            place.invalid(f"a {noun} is missing, or is neither text nor a number", mend)
            return None
        name = self.rename(name)
        if len(name) > MAX_LABEL_LENGTH or not name.isprintable():
            mend = f"is a text in the wrong column? A {noun} is one line of up to {MAX_LABEL_LENGTH} characters"
            place.invalid(f"a {noun} is not a name", mend)
            return None
        if type(given) is str and len(self._known) < 100_000:
            self._known[given] = name
        return name


def schema_of(options: Options, *, is_gold: bool, is_saved: bool = False) -> Schema:
    """The schema for one side. A system's own map comes before the one that both sides share."""
    keys = ("labels", "skip_labels", "attributes", "map", *([] if is_gold else ["prediction_map"]))
    values = tuple((key, tuple(options.get(key) or ())) for key in keys)
    return _schema(values, is_saved, bool(options.get("concepts")))


@lru_cache(maxsize=16)
def _schema(values: tuple[tuple[str, tuple[str, ...]], ...], is_saved: bool, links_concepts: bool) -> Schema:
    options = dict(values)
    renamings = tuple(read_pairs(options, key, is_saved=is_saved) for key in ("prediction_map", "map"))
    only, skipped = (frozenset(map(spelling, options[key])) for key in ("labels", "skip_labels"))
    named = only.union(*(read_pairs(options, key).values() for key in ("prediction_map", "map")))
    attributes = options["attributes"]
    if links_concepts and CONCEPT not in attributes:
        attributes += (CONCEPT,)
    return Schema(renamings, only, skipped, attributes, named, links_concepts)


class Spellings:
    """Spells a predicted name as the gold does, where they differ only in capitals or in what joins their words.

    `known` are the gold's names. Those that an option has `named` stay as they are.
    """

    def __init__(self, known: Collection[str], named: Collection[str]) -> None:
        self._known = known
        self._named = named
        self._alike: dict[str, list[str]] = {}
        for name in known:
            self._alike.setdefault(spelling_key(name), []).append(name)

    def of(self, name: str) -> str:
        """The gold's spelling of a `name`, or else the name."""
        if name in self._known or name in self._named:
            return name
        alike = self._alike.get(spelling_key(name), [])
        return alike[0] if len(alike) == 1 else name


def spelling_key(name: str) -> str:
    """What two spellings of one name share. Signs and numbers count, so HER2- is not HER2+, and 1-5 is not 15."""
    if not name.isascii():
        name = name.translate(_FULL_WIDTH)
    return _JOINT.sub("_", name).casefold()


def attribute_value(given: Any, name: str, schema: Schema, place: Place) -> str | None:
    """An attribute's value, with several joined by bars. One that is missing or false is None, as in BRAT."""
    parts = [one for one in (given if type(given) in (list, tuple) else [given]) if not is_missing(plain(one))]
    values: Iterable[str | None] = {schema.name(one, place, "value of an attribute") for one in parts}
    joined = "|".join(sorted(value for value in values if value and value != "false"))
    return (joined.replace("MESH:", "") if name == "concept" else joined) or None


def number(value: Any) -> float | None:
    """The finite number in a cell or a value, or None."""
    try:
        found = float(value.replace(",", ".") if type(value) is str else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if math.isfinite(found) else None


def confidence(value: Any, place: Place) -> float | None:
    """A prediction's confidence, or None if it has none."""
    if is_missing(value):
        return None
    if (found := number(value)) is None:
        place.invalid("a confidence is not a number", "write it as 0.85, or leave it out")
    return found


def refuse_idle_threshold(root: Place) -> None:
    """Refuse, at the `root` of some predictions, a threshold that could judge none of them."""
    if not root.source.has_faults:
        mend = root.naming("confidence", otherwise="give each a confidence, or leave the threshold out")
        root.invalid("a threshold is set, and no prediction has a confidence", mend)


def rated(fields: Fields, place: Place, threshold: float | None) -> tuple[bool, float | None]:
    """Whether a predicted span passes the threshold, and its confidence. One that has none passes, and is counted."""
    share = confidence(fields.get(*CONFIDENCE), place)
    if share is None and threshold is not None:
        place.source.count(UNRATED)
    return share is None or threshold is None or share >= threshold, share
