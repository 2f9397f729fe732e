"""From a window's gold and predicted rows to counts, and from summed counts to metrics.

Counts are sparse. `gold`, `predicted`, `status` and `exact_status` are kept by determinant and status, as in
"gold.drug.past". `overlap` and `exact` ignore the status, so they are kept by determinant alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from benchreg_sdoh._case import Row
from benchreg_sdoh._vocabulary import LABELS, STATUSES
from benchreg_text import count_equal, match_overlapping, ratio

#: A matched prediction counts as "wide" when it is at least this many times as long as its gold.
WIDE_FACTOR = 3

# The names are spelt once, as building them would take longer than the scoring.
_GOLD, _PREDICTED, _STATUS, _EXACT_STATUS = (
    {
        category: {status: f"{kind}.{category}.{status}" for status in statuses}
        for category, statuses in STATUSES.items()
    }
    for kind in ("gold", "predicted", "status", "exact_status")
)
_OVERLAP, _EXACT = ({category: f"{kind}.{category}" for category in STATUSES} for kind in ("overlap", "exact"))
EXACT_NAMES = frozenset(_EXACT.values())


def count_window(gold: Sequence[Row], predicted: Sequence[Row]) -> dict[str, int]:
    """The counts of one window, from its sorted rows."""
    counts: dict[str, int] = {}
    groups: dict[str, tuple[list[Row], list[Row]]] = {}
    for row in gold:
        name = _GOLD[row[0]][row[1]]
        counts[name] = counts.get(name, 0) + 1
        if row[0] in groups:
            groups[row[0]][0].append(row)
        else:
            groups[row[0]] = ([row], [])
    for row in predicted:
        name = _PREDICTED[row[0]][row[1]]
        counts[name] = counts.get(name, 0) + 1
        if row[0] in groups:
            groups[row[0]][1].append(row)
    for category, (wanted, found) in groups.items():
        if len(wanted) == 1 == len(found):
            _count_pair(counts, category, wanted[0], found[0])
        elif found:
            _count_crowd(counts, category, wanted, found)
    return counts


def _count_pair(counts: dict[str, int], category: str, gold: Row, predicted: Row) -> None:
    """Most determinants have one finding on each side, which needs no matching."""
    _, status, start, end = gold
    _, found_status, found_start, found_end = predicted
    if found_start >= end or start >= found_end:
        return
    counts[_OVERLAP[category]] = 1
    is_exact = start == found_start and end == found_end
    if is_exact:
        counts[_EXACT[category]] = 1
    elif found_end - found_start >= WIDE_FACTOR * (end - start):
        counts["wide"] = counts.get("wide", 0) + 1
    if status == found_status:
        counts[_STATUS[category][status]] = 1
        if is_exact:
            counts[_EXACT_STATUS[category][status]] = 1


def _count_crowd(counts: dict[str, int], category: str, gold: list[Row], predicted: list[Row]) -> None:
    wanted = [(row[2], row[3]) for row in gold]
    found = [(row[2], row[3]) for row in predicted]
    pairs = match_overlapping(wanted, found)
    if not pairs:
        return
    overlap, exact = len(pairs), count_equal(wanted, found)
    counts[_OVERLAP[category]] = overlap
    if exact:
        counts[_EXACT[category]] = exact
    for index, partner in pairs:
        if found[partner][1] - found[partner][0] >= WIDE_FACTOR * (wanted[index][1] - wanted[index][0]):
            counts["wide"] = counts.get("wide", 0) + 1
    for status in dict.fromkeys([row[1] for row in gold]):
        same_wanted = [(row[2], row[3]) for row in gold if row[1] == status]
        same_found = [(row[2], row[3]) for row in predicted if row[1] == status]
        if len(same_wanted) == len(wanted) and len(same_found) == len(found):
            same_overlap, same_exact = overlap, exact
        elif same_found:
            same_overlap = len(match_overlapping(same_wanted, same_found))
            same_exact = count_equal(same_wanted, same_found)
        else:
            continue
        if same_overlap:
            counts[_STATUS[category][status]] = same_overlap
        if same_exact:
            counts[_EXACT_STATUS[category][status]] = same_exact


def total_of(counts: Mapping[str, int], kind: str) -> int:
    """The sum of one kind of count, such as "gold", over all determinants and statuses."""
    prefix = f"{kind}."
    return sum([count for name, count in counts.items() if name.startswith(prefix)])


def summarise(counts: Mapping[str, int]) -> dict[str, Any]:
    """A report's metrics. Every determinant and status has its slice, even an empty one."""

    def add(names: Iterable[str]) -> int:
        return sum(counts.get(name, 0) for name in names)

    def determinants(categories: Sequence[str]) -> dict[str, Any]:
        labels = [(category, status) for category, status in LABELS if category in categories]
        gold, predicted, same_status = (
            add(names[category][status] for category, status in labels) for names in (_GOLD, _PREDICTED, _STATUS)
        )
        overlap, exact = (add(names[category] for category in categories) for names in (_OVERLAP, _EXACT))
        return _slice(gold, predicted, overlap, same_status, exact)

    def one_status(category: str, status: str) -> dict[str, Any]:
        kinds = (_GOLD, _PREDICTED, _STATUS, _STATUS, _EXACT_STATUS)
        return _slice(*(counts.get(names[category][status], 0) for names in kinds))

    return {
        "overall": determinants(list(STATUSES)),
        "by_determinant": {category: determinants([category]) for category in STATUSES},
        "by_status": {
            category: {status: one_status(category, status) for status in statuses}
            for category, statuses in STATUSES.items()
        },
    }


def _slice(gold: int, predicted: int, overlap: int, status: int, exact: int) -> dict[str, Any]:
    return {
        "gold_count": gold,
        "prediction_count": predicted,
        "overlap_matches": overlap,
        "status_matches": status,
        "exact_matches": exact,
        "false_negatives": gold - overlap,
        "false_positives": predicted - overlap,
        "precision": ratio(overlap, predicted),
        "recall": ratio(overlap, gold),
        "status_accuracy": ratio(status, gold),
        "exact_offset_match": ratio(exact, gold),
        "f1": ratio(2 * overlap, gold + predicted),
        "status_f1": ratio(2 * status, gold + predicted),
        "exact_f1": ratio(2 * exact, gold + predicted),
    }
