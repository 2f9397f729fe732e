"""The form that is filled in, and one record of it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any, Literal, NamedTuple, TypeAlias

from attrs import Factory, define, field

from benchreg import fold_name, looks_like_heading, match_name

Kind: TypeAlias = Literal["yes or no", "category", "text", "number", "date", "object", "unsupported"]

#: Values by their field's key. Each is text in its one spelling, a list of such, or a list of further `Values`.
#: A field that is unknown is absent, and one that nobody abstracted is None.
Values: TypeAlias = dict[str, Any]

YES, NO = "yes", "no"
#: The field of the predicted rows whose own field the gold never has.
OTHER = "(other)"
#: How a predicted value starts if it is not of its field's type. It then equals nothing.
INVALID = "(invalid) "
_MOST_REMEMBERED = 10_000
_BRACKETED_END = re.compile(r"(.{0,200}\w) ?[(\[\uff08]([^()\[\]]{1,24})[)\]\uff09]")


class Tolerance(NamedTuple):
    """How far a value may lie from the gold: in its own unit or in days, or as a share of the gold."""

    amount: Decimal
    is_relative: bool = False


@define(eq=False, repr=False)
class Field:
    """One field. `name` is its dotted name in a report, and `key` the part of it below the list that holds it.

    `choices` are a schema's labels by their codes. `labels` and `codes` give the value for a folded spelling, and
    `unknown` has the folded spellings that mean no value. `classes` numbers the gold's folded values, for kappa.
    """

    name: str
    key: str
    kind: Kind
    is_list: bool = False
    children: Fields = Factory(lambda: Fields())
    description: str = ""
    unit: str = ""
    #: Whether other units are converted, which only a schema asks for.
    converts_units: bool = True
    choices: dict[str, str] = Factory(dict)
    #: Whether a number or a date may also be a word, such as "trace".
    allows_words: bool = False
    #: Whether the gold's layout leaves it open that there are several values, though it never has more than one.
    allows_several: bool = False
    #: Whether all the gold's numbers could be a spreadsheet's days.
    may_be_days: bool = False
    #: The least and the greatest number that a schema expects.
    minimum: Decimal | None = None
    maximum: Decimal | None = None
    #: A REDCap field's label, and the instrument that it is on.
    title: str = ""
    instrument: str = ""

    labels: dict[str, str] = Factory(dict)
    codes: dict[str, str] = Factory(dict)
    unknown: frozenset[str] = frozenset()
    classes: dict[str, int] | None = None

    tolerance: Tolerance | None = None
    similarity: float | None = None
    #: Whether objects must agree in it to pair. Such a field is kept for pairing even if it is not scored.
    is_key: bool = False
    is_scored: bool = True

    @property
    def type_name(self) -> str:
        """Its type, as people are shown it."""
        name = f"{self.kind} or word" if self.allows_words else self.kind
        return f"{name} list" if self.is_list else name


class Fields:
    """The fields of a record, or of the objects of one list, in the order of their declaration."""

    def __init__(self, fields: Iterable[Field] = ()) -> None:
        self.by_key = {each.key: each for each in fields}
        #: The keys of fields such as "Weight (kg)" by their names without the brackets, where those are unique.
        self.short_names: dict[str, str] = {}
        self._found: dict[str, Field | None] = {}
        self._by_folded_name: dict[str, list[str]] = {}
        self._indexed = 0

    def __iter__(self) -> Iterator[Field]:
        return iter(self.by_key.values())

    def __len__(self) -> int:
        return len(self.by_key)

    def find(self, spelling: str) -> Field | None:
        """The field that a heading or a key names, whatever its capitals and punctuation."""
        if spelling in self.by_key:
            return self.by_key[spelling]
        if spelling in self._found:
            return self._found[spelling]
        key = match_name(spelling, self._alike(spelling))
        if key is None and self.short_names:
            key = self.short_names.get(match_name(spelling, self.short_names) or "")
        found = None if key is None else self.by_key[key]
        if len(self._found) < _MOST_REMEMBERED:
            self._found[spelling] = found
        return found

    def outranked(self, spellings: Iterable[str]) -> set[str]:
        """The short names among some `spellings` that stand beside the full name of their field, and so are not it."""
        by_field = defaultdict(list)
        for spelling in spellings if self.short_names else ():
            by_field[self.find(spelling)].append(spelling)
        outranked = set()
        for found, rivals in by_field.items():
            if found is None or len(rivals) == 1:
                continue
            short = [spelling for spelling in rivals if match_name(spelling, [found.key]) is None]
            if len(short) < len(rivals):
                outranked.update(short)
        return outranked

    def _alike(self, spelling: str) -> list[str]:
        """The keys that a spelling could match. Trying each key for each heading takes seconds in a wide form."""
        if self._indexed != len(self.by_key):
            self._indexed = len(self.by_key)
            self._by_folded_name = {}
            for key in self.by_key:
                self._by_folded_name.setdefault(fold_name(key), []).append(key)
        return self._by_folded_name.get(fold_name(spelling), [])

    def walk(self) -> Iterator[Field]:
        """Every field, with those inside lists of objects."""
        for each in self:
            yield each
            yield from each.children.walk()

    def leaves(self) -> list[Field]:
        """The fields that hold values and are scored."""
        return [each for each in self.walk() if each.kind != "object" and each.is_scored]


@define(eq=False, repr=False)
class Form:
    """The fields that are scored. `left_out` are the gold's others, and `digest` covers what decides a score."""

    fields: Fields
    left_out: Fields
    #: Whether predicted rows of a field that the gold never has are scored.
    counts_others: bool
    digest: str = ""
    #: The order of day and month in the gold's dates, if it is known.
    date_order: str | None = None


@define(eq=False, repr=False)
class Case:
    """One record: the gold, and the text that a system reads. `id_names` are where `--attributes` may have its ID."""

    id: str
    gold: Values
    form: Form
    text: str | None = None
    attributes: Mapping[str, Any] = field(factory=dict)
    id_names: tuple[str, ...] = ()


def split_brackets(key: str) -> tuple[str, str]:
    """The name and the unit of a heading such as "Weight (kg)". Any other comes back whole, with no unit."""
    parts = _BRACKETED_END.fullmatch(key)
    return (parts[1], parts[2]) if parts else (key, "")


def named(names: Iterable[str], noun: str = "field") -> str:
    """Fields for a message, as in "the field dose". A name that may be data is counted and not shown."""
    every = list(names)
    shown = [name for name in every if looks_like_heading(name)][:6]
    if not shown:
        return f"a {noun}" if len(every) == 1 else f"{len(every):,} {noun}s"
    listed = ", ".join(shown)
    if len(every) > len(shown):
        listed += f" and {len(every) - len(shown):,} more"
    return f"the {noun} {listed}" if len(every) == 1 else f"the {noun}s {listed}"
