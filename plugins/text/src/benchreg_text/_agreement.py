"""What the text tasks share when they set annotators against each other."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, TypeVar

from benchreg import Table, format_count, in_context, span_text
from benchreg_text._classes import one_spelling_each
from benchreg_text._corpus.pairing import Case
from benchreg_text._matching import Row, count_equal, grouped, match_rows, pair_spans, ratio

C = TypeVar("C", bound=Case)
_log = logging.getLogger("benchreg")


def pair_cases(references: Mapping[str, Sequence[C]]) -> list[dict[str, C]]:
    """Each case as its annotators have it, by ID or by text, whichever pairs more.

    Under one ID, two different texts are two cases: an annotation tool numbers the tasks of each project afresh.
    """
    texts: defaultdict[str | None, set[str]] = defaultdict(set)
    for cases in references.values():
        for case in cases:
            texts[case.id].update([] if case.text is None else [case.text])
    clashes = {name for name, own in texts.items() if name is None or len(own) > 1}
    by_id = _grouped(references, lambda case: (case.id, case.text if case.id in clashes else None))
    by_text = _grouped(references, lambda case: case.text or (case.id,))
    if len(by_text) < len(by_id):
        return by_text
    lone_ids: set[str | None] = set()
    for versions in by_id:
        if len(versions) == 1:
            lone_ids.update(case.id for case in versions.values())
    unpaired = lone_ids & (clashes - {None})
    if unpaired:
        _log.warning(f"The annotators have different texts under {format_count(len(unpaired), 'ID')}.")
    return by_id


def shared_spellings(references: Sequence[Counter[str]]) -> dict[str, str]:
    """The labels that annotators spell in different ways, each with the spelling to use, from each one's counts."""
    counts: Counter[str] = Counter()
    kept_apart: set[str] = set()
    for own in references:
        counts.update(own)
        # Two spellings are left in one reference only where an option has named them.
        for pair in one_spelling_each(own, ()).items():
            kept_apart.update(pair)
    return one_spelling_each(counts, kept_apart)


def _grouped(references: Mapping[str, Sequence[C]], key: Callable[[C], Hashable]) -> list[dict[str, C]]:
    """Cases with one key pair in the order in which they come."""
    found: defaultdict[tuple[Hashable, int], dict[str, C]] = defaultdict(dict)
    for name, cases in references.items():
        turns: Counter[Hashable] = Counter()
        for case in cases:
            own = key(case)
            turns[own] += 1
            found[own, turns[own]][name] = case
    return list(found.values())


def title_and_text(versions: Mapping[str, Case], number: int) -> tuple[str, str]:
    """What to call a case, and its text if any annotator's file has it."""
    title = next((case.id for case in versions.values() if case.id), f"case {number}")
    return title, next((case.text for case in versions.values() if case.text), "")


def annotator_pairs(cases: Iterable[Mapping[str, C]]) -> Iterator[tuple[str, str, dict[str, C]]]:
    """The title and the text of each case, with the versions of each two annotators who have it."""
    for number, versions in enumerate(cases, 1):
        for names in combinations(versions, 2):
            yield *title_and_text(versions, number), {name: versions[name] for name in names}


def span_agreement(
    cases: Sequence[Mapping[str, C]], names: Sequence[str], rows_of: Callable[[C], Sequence[Row]], attribute: str | None
) -> tuple[dict[str, Any], Table]:
    """F1 between annotators, over all their pairs, and the disputes. `attribute` names the rows' second field."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    disputes: list[list[str]] = []
    for title, text, versions in annotator_pairs(cases):
        first, second = map(rows_of, versions.values())
        for own, other in grouped(first, second, 0):
            counts[(own or other)[0][0]].update(
                spans=len(own) + len(other),
                overlap=len(match_rows(own, other)),
                exact=count_equal([row[2:4] for row in own], [row[2:4] for row in other]),
                same=sum(len(match_rows(*sides)) for sides in grouped(own, other, 1)),
            )
        for kind, rows in _disputes(first, second):
            said = {name: _describe(row, text) for name, row in zip(versions, rows, strict=True)}
            label, _, start, end = next(filter(None, rows))[:4]
            context = in_context(text, start, end) if text else ""
            disputes.append([title, kind, label, *(said.get(name, "") for name in names), context, ""])

    def figures(own: Counter[str]) -> dict[str, Any]:
        criteria = {"f1": "overlap", "exact_f1": "exact"}
        if attribute:
            criteria[f"{attribute}_f1"] = "same"
        return {"spans": own["spans"], **{key: ratio(2 * own[kind], own["spans"]) for key, kind in criteria.items()}}

    total: Counter[str] = Counter()
    for own_counts in counts.values():
        total.update(own_counts)
    metrics = {"overall": figures(total), "by_label": {label: figures(counts[label]) for label in sorted(counts)}}
    return metrics, Table("Disputes", ["Case", "Kind", "Label", *names, "Context", "Decision"], disputes)


def _disputes(first: Sequence[Row], second: Sequence[Row]) -> Iterator[tuple[str, tuple[Row | None, Row | None]]]:
    """What is left once equal spans are set aside. Spans that overlap are one dispute, whatever their labels."""
    left, right = Counter(map(tuple, first)), Counter(map(tuple, second))
    pairs = pair_spans(list((left - right).elements()), list((right - left).elements()))
    only_first = [one for one, other in pairs if one and not other]
    only_second = [other for one, other in pairs if other and not one]
    partners = dict(match_rows(only_first, only_second))
    taken = set(partners.values())
    found = [pair for pair in pairs if None not in pair]
    for index, row in enumerate(only_first):
        found.append((row, only_second[partners[index]] if index in partners else None))
    found += [(None, row) for index, row in enumerate(only_second) if index not in taken]
    for one, other in sorted(found, key=lambda pair: tuple(pair[0] or pair[1] or ())[2:4]):
        yield _kind_of_dispute(one, other), (one, other)


def _kind_of_dispute(one: Row | None, other: Row | None) -> str:
    if one is None or other is None:
        return "marked by one"
    if one[0] != other[0]:
        return "label"
    return "attribute" if one[1] != other[1] else "offsets"


def _describe(row: Row | None, text: str) -> str:
    if row is None:
        return "(nothing)"
    attributes = row[1].replace("\t", "=").replace("\n", " ")
    words = f"«{span_text(text, row[2], row[3])}»" if text else ""
    return " ".join(filter(None, [row[0], attributes, words, f"{row[2]}-{row[3]}"]))
