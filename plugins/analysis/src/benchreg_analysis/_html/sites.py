"""Lining up several runs' marks on the same passages, to tell what a later run fixed and broke."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from attrs import define, field

from benchreg import Details, Mark, Passage

T = TypeVar("T")

#: Any kind of mark but the first two is an error at a piece of gold.
MATCH, EXTRA, MISS, WRONG_LABEL = "match", "extra", "miss", "wrong label"


@define
class Site:
    """One piece of gold, or one prediction without gold. `marks` has each run's mark of it, by the run's place."""

    first: Mark = field(repr=False)
    marks: dict[int, Mark] = field(repr=False)

    def error(self, run: int) -> str | None:
        """The kind of a run's error here, if it made one."""
        mark = self.marks.get(run)
        if mark is None or mark.kind == MATCH:
            return None
        return mark.kind

    def is_right(self, run: int, *, lists_matches: bool) -> bool:
        """Where matches are listed, gold that a run does not mention was not judged, like a part of a missed whole."""
        if run in self.marks:
            return self.marks[run].kind == MATCH
        return self.first.kind == EXTRA or not lists_matches


def category(mark: Mark) -> str:
    """The label that a mark is filed under. A mark with no category has it at the head of its caption."""
    return mark.category or mark.label.partition(": ")[0]


def same_passages(runs: Sequence[Details]) -> list[dict[int, Passage]]:
    """Each passage as the runs have it, by their places. Titles may differ, as they can come from the cases' order."""
    found: list[dict[int, Passage]] = []
    for run, details in enumerate(runs):
        earlier = [next(iter(versions.values())) for versions in found]
        keys = [lambda passage: (passage.title, passage.text), lambda passage: passage.text or None]
        partners = _paired(earlier, details.passages, keys)
        for place, passage in enumerate(details.passages):
            if place in partners:
                found[partners[place]][run] = passage
            else:
                found.append({run: passage})
    return found


def sites(versions: dict[int, Passage]) -> list[Site]:
    """The sites of one passage, in the order of its text."""
    found: list[Site] = []
    for run, marks in _with_swaps_joined(versions).items():
        partners: dict[int, int] = {}
        if found:
            earlier = [site.first for site in found]
            partners = _paired(earlier, marks, [lambda mark: mark, lambda mark: (_place(mark), mark.label), _place])
            partners |= _overlapping_extras(earlier, marks, partners)
        for place, mark in enumerate(marks):
            if place in partners:
                found[partners[place]].marks[run] = mark
            else:
                found.append(Site(mark, {run: mark}))
    return sorted(found, key=lambda site: site.first.start)


def _with_swaps_joined(versions: dict[int, Passage]) -> dict[int, Sequence[Mark]]:
    """Each run's marks. Where a text has one label and no run gives it two, a swapped label is one error, not two."""
    separate = {run: passage.marks for run, passage in versions.items()}
    joined = dict(separate)
    for run, marks in separate.items():
        if any(mark.start >= 0 or mark.label != mark.category for mark in marks):
            return separate
        by_kind = {mark.kind: mark for mark in marks}
        if len(marks) == 2 and by_kind.keys() == {MISS, EXTRA}:
            gold, given = by_kind[MISS].label, by_kind[EXTRA].label
            joined[run] = [Mark(-1, -1, WRONG_LABEL, f"{gold} read as {given}", gold)]
        elif len(marks) > 1:
            return separate
    return joined


def _place(mark: Mark) -> Hashable:
    return mark.start, mark.end, category(mark), mark.kind == EXTRA


def _paired(earlier: Sequence[T], later: Sequence[T], keys: Iterable[Callable[[T], Hashable]]) -> dict[int, int]:
    """The place in `earlier` of each of `later` that has an equal there, by the first key that finds one."""
    partners: dict[int, int] = {}
    for key in keys:
        if len(partners) == min(len(earlier), len(later)):
            break
        free: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for place in sorted(set(range(len(earlier))) - set(partners.values())):
            free[key(earlier[place])].append(place)
        free.pop(None, None)
        for place, item in enumerate(later):
            if place in partners:
                continue
            equals = free.get(key(item))
            if equals:
                partners[place] = equals.popleft()
    return partners


def _overlapping_extras(earlier: Sequence[Mark], later: Sequence[Mark], partners: dict[int, int]) -> dict[int, int]:
    """Two runs that draw one false span a little differently made the same error."""

    def free_extras(marks: Sequence[Mark], taken: set[int]) -> list[tuple[str, int, int, int]]:
        """A stack whose top is the extra that ends first, of the first label."""
        extras = []
        for place, mark in enumerate(marks):
            if mark.kind == EXTRA and place not in taken:
                extras.append((category(mark), mark.end, mark.start, place))
        return sorted(extras, reverse=True)

    left = free_extras(earlier, set(partners.values()))
    right = free_extras(later, set(partners))
    found = {}
    while left and right:
        label, end, start, earlier_place = left[-1]
        other_label, other_end, other_start, later_place = right[-1]
        if label == other_label and start < other_end and other_start < end:
            found[later_place] = earlier_place
            left.pop()
            right.pop()
        elif left[-1] < right[-1]:
            left.pop()
        else:
            right.pop()
    return found
