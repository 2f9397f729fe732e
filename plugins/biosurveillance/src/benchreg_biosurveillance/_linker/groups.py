"""Finding the group that a report belongs to, by place, time and text."""

from __future__ import annotations

from collections import deque

from attrs import Factory, define

from benchreg_biosurveillance._linker.clues import Clues, read_clues, similarity
from benchreg_biosurveillance._records import Revision
from benchreg_biosurveillance._words import folded, words

# These bound the work for one report, however long its text and however busy its place.
_MOST_CHARACTERS = 2_000
_MOST_CANDIDATES = 16
_MOST_WORDS_OF_A_PLACE = 3


@define(eq=False)
class Group:
    """Reports that the linker takes for one event."""

    key: int
    last_day: int
    clues: Clues = Factory(Clues)


class Groups:
    """The groups of one timeline. A report can join only one of its own place that is still open."""

    def __init__(self, least_similarity: float, gap_days: int) -> None:
        self._least_similarity = least_similarity
        self._gap_days = gap_days
        self._count = 0
        self._recent: dict[str, deque[Group]] = {}

    def place_of(self, report: Revision) -> str:
        """A report's location or, failing that, the first known place that its text names. Else ""."""
        if report.location:
            return " ".join(words(folded(report.location))) or report.location
        found = words(folded(report.text[:_MOST_CHARACTERS]))
        sizes = range(_MOST_WORDS_OF_A_PLACE, 0, -1)
        phrases = (" ".join(found[start : start + size]) for start in range(len(found)) for size in sizes)
        return next((phrase for phrase in phrases if phrase in self._recent), "")

    def join(self, report: Revision, place: str, day: int) -> Group:
        """Put a report in the open group that is most like it, or else in a new one."""
        clues = read_clues(report.text[:_MOST_CHARACTERS], report.language, set(place.split()))
        recent = self._recent.setdefault(place, deque(maxlen=_MOST_CANDIDATES))
        best, best_score = None, self._least_similarity
        # The latest group is last, and so wins a tie.
        for group in recent:
            if day - group.last_day > self._gap_days:
                continue
            score = similarity(clues, group.clues)
            if score is None and place:
                score = self._least_similarity  # with no text to compare, place and time are enough
            if score is not None and score >= best_score:
                best, best_score = group, score
        if best is None:
            self._count += 1
            best = Group(self._count, day)
        else:
            recent.remove(best)
        recent.append(best)
        best.last_day = day
        best.clues.absorb(clues)
        return best
