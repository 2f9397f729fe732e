"""Keeping words of the notes out of the official table, whose rows are named by types and values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from benchreg import HIDDEN_NAME, Options, safe_name, shown_names, stand_in
from benchreg_sdoh._n2c2.events import NO_VALUE, EventCase
from benchreg_sdoh._vocabulary import LABELLED_TYPES, NATIVE_LIVING_TYPES, NATIVE_STATUSES, TEAM_EVENTS

#: The columns that are counted for each row, as in "TP Drug StatusTime past".
COLUMNS = ("NT", "NP", "TP")

_SPAN_ONLY_TYPES = ("Amount", "Duration", "Frequency", "History", "Method", "Type")
_TYPES = frozenset({"Trigger", *TEAM_EVENTS, *LABELLED_TYPES, *_SPAN_ONLY_TYPES})
_SCHEMA = _TYPES.union([NO_VALUE], NATIVE_LIVING_TYPES, *(values for _, values in NATIVE_STATUSES.values()))


def with_safe_names(counts: dict[str, int], case: EventCase, options: Options) -> dict[str, int]:
    """One note's counts, with a stand-in for each name that may repeat its text.

    The gold's types and the values of its labelled arguments are safe. Other values may be free text, on either side.
    """
    if not any(map(_is_outside_schema, counts)):
        return counts
    known = _SCHEMA | _gold_names(case, options)
    renamed: dict[str, int] = {}
    for name, count in counts.items():
        if _is_outside_schema(name):
            column, *row = name.split(" ")
            if not known.issuperset(row):
                name = " ".join([column, *(safe_name(part, case.text, known) for part in row)])
        renamed[name] = renamed.get(name, 0) + count
    return renamed


@lru_cache(maxsize=4096)
def _is_outside_schema(name: str) -> bool:
    """Whether this is the count of a row that has a name which is not SHAC's."""
    column, *row = name.split(" ")
    return column in COLUMNS and not _SCHEMA.issuperset(row)


def _gold_names(case: EventCase, options: Options) -> set[str]:
    names = {*options["labeled_args"], *(options.get("event_types") or ())}
    for event in case.events:
        names.add(event.type)
        for argument in event.arguments:
            names.add(argument.type)
            if argument.type in options["labeled_args"]:
                names.add(argument.value)
    return names


def shown_rows(counts: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    """For each row of a run's counts, such as "Drug StatusTime past", the three names that its report has."""
    rows = set()
    gold: set[str] = set()
    uses: Counter[str] = Counter()
    # A sampling weight does not make a name any safer to show.
    for name, count in getattr(counts, "sample", counts).items():
        column, _, row = name.partition(" ")
        if column in ("NT", "NP"):
            rows.add(row)
            uses.update(dict.fromkeys(row.split(" "), count))
        if column == "NT":
            gold.update(row.split(" "))
    shown = shown_names(uses, trusted={name for name in gold if stand_in(name) not in gold})
    names = {}
    for row in sorted(rows):
        names[row] = tuple([shown.get(part, part) for part in row.split(" ")])
    return names


def has_hidden_name(names: Iterable[str]) -> bool:
    """Whether any of a row's names in a report stands in for one that is hidden."""
    return any(name.startswith(HIDDEN_NAME) for name in names)
