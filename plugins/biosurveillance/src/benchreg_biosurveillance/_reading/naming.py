"""The names that slices have in a report: one for all spellings of a label, and none for what may be a record's own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve

from benchreg import Source, has_contact_details
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._columns import picked
from benchreg_biosurveillance._spelling import spelling_key
from benchreg_biosurveillance._vocabulary import EVENT_SLICES, HIDDEN_LABEL, REPORT_SLICES, code

#: A label that fewer reports or events have than this may be one's own.
FEWEST_SHARING = 3
# Among fewer records than this, labels differ by chance.
_FEWEST_TO_JUDGE = 5
_MOST_WORDS = 8
_LONGEST_LABEL = 100
_OF_A_PERSON = re.compile(
    r"patient|person|reporter|author(?!it)|contact|index_?case|(case|first|last|full|sur)_?name|^(name|dob|mrn)$"
)
_LINK_OR_POSTCODE = re.compile(r"://|\d{5}|[\x00-\x1f]")


def name_slices(source: Source, cases: list[Case]) -> list[Case]:
    """The timelines, each with the `label_names` that all of them share."""
    asked = [*(source.options.get("slices") or ())]
    asked += [f"reports.{name}" for name in source.options.get("overlap") or ()]
    names = {}
    for name in dict.fromkeys([*EVENT_SLICES, *asked]):
        column = name.rpartition(".")[2]
        counts, own = _count_labels(cases, name)
        blanks = counts.pop("", 0)
        merged = _merge_spellings(counts)
        sizes: Counter[str] = Counter()
        for label, number in counts.items():
            sizes[merged[label]] += number
        if name not in EVENT_SLICES and _is_one_a_slice(sizes):
            cause = f"nearly every report or event has its own {column}, and each would be named in the report"
            source.fault(code("slice_too_fine"), cause, "slice by a column whose values they share")
        hidden = _unsafe(sizes, own, column, is_large=sizes.total() + blanks >= 2 * _FEWEST_TO_JUDGE)
        if hidden:
            source.warn(f"values of {column} that may be text or one record's own are not named: see {HIDDEN_LABEL}")
        if any(label != one for label, one in merged.items()):
            source.warn(f"values of {column} that differ only in capitals or spacing count as one")
        shown = {label: HIDDEN_LABEL if one in hidden else one for label, one in merged.items()}
        changed = {label: one for label, one in shown.items() if one != label}
        if changed:
            names[name] = changed
    if not names:
        return cases
    return [evolve(case, label_names=names) for case in cases]


def _count_labels(cases: Iterable[Case], name: str) -> tuple[Counter[str], set[str]]:
    """How many reports or events have each label, and the labels that are also a report's ID or text."""
    counts: Counter[str] = Counter()
    own: set[str] = set()
    for case in cases:
        if name in EVENT_SLICES:
            counts.update(getattr(event, name) for event in case.events.values())
        elif name in case.event_labels:
            counts.update(case.event_labels[name].values())
        else:
            labels = case.labels(name)
            distinct = set(labels)
            # A label that only an earlier revision has is still named under overlap.
            counts.update(dict.fromkeys(distinct, 0))
            counts.update(picked(labels, case.last_row_of.rows))
            own |= distinct.intersection(case.columns.get("text", ()))
            own |= {label for label in distinct if label in case.last_row_of and not label.isdecimal()}
    return counts, own


def _merge_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Each label's commonest spelling."""
    commonest: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        commonest.setdefault(spelling_key(label), label)
    return {label: commonest[spelling_key(label)] for label in counts}


def _is_one_a_slice(sizes: Counter[str]) -> bool:
    alone = sum(size == 1 for size in sizes.values())
    return sizes.total() >= _FEWEST_TO_JUDGE and alone >= 0.9 * sizes.total()


def _unsafe(sizes: Counter[str], own: set[str], column: str, *, is_large: bool) -> set[str]:
    """The labels that are not named. Less is trusted of a column that is the feed's own, since it may hold anything."""
    rare: Sequence[str] = [label for label, size in sizes.items() if size < FEWEST_SHARING]
    hidden = {label for label in sizes if len(label.split()) > _MOST_WORDS or len(label) > _LONGEST_LABEL}
    hidden.update(label for label in rare if has_contact_details(label) or _LINK_OR_POSTCODE.search(label))
    if column in (*REPORT_SLICES, *EVENT_SLICES):
        return hidden
    if _OF_A_PERSON.search(column):
        hidden.update(rare)
    hidden.update(own.intersection(rare))
    if sum(sizes[label] for label in rare) * 2 > sizes.total():
        hidden.update(label for label in rare if is_large or len(label.split()) > 2)
    return hidden
