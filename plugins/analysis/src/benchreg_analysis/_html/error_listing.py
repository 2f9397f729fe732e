"""The errors of runs on the same cases, side by side.

A row has a token for each choice of a filter that shows it. Its kind depends on the view, as runs err in different
ways, so it also has a token for each pair of a view and a kind.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain
from typing import NamedTuple

from attrs import Factory, define, field

from benchreg import Details, Mark, Passage, Run, Table
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._html.filters import Filters
from benchreg_analysis._html.leaderboard import comparable_groups
from benchreg_analysis._html.outcomes import BROKE, FIXED, NOT_JUDGED, RIGHT, Outcome, caption, kind_word
from benchreg_analysis._html.pieces import Piece, excerpt, is_placed, pieces
from benchreg_analysis._html.sites import EXTRA, MATCH, Site, category, same_passages, sites

_SHORT_TEXT = 600
_PREVIEW = 160
ANY, ERRORS, CHANGED, SHARED = "any", "errors", "changed", "shared"
_Place = tuple[str, int, int, str, str | None]


class View(NamedTuple):
    """Which sites to show: errors in any run, in all, in one, or those that one run fixed or broke."""

    what: str
    run: int = 0

    @property
    def token(self) -> str:
        """What the page calls it."""
        return f"{self.what}{self.run}"


class Row(NamedTuple):
    """One error. `key` names it in a saved review, and is the same on any page that lists it."""

    key: str
    tokens: str
    label: str
    offsets: str
    excerpt: tuple[str, str, str] | None
    outcomes: Sequence[Outcome]


class Entry(NamedTuple):
    """One passage, with its errors. Where they quote nothing, a short text `is_open` and a long one has a `preview`."""

    tokens: str
    title: str
    groups: Sequence[tuple[str, str]]
    rows: Sequence[Row]
    pieces: Sequence[Piece]
    is_open: bool
    preview: str


@define
class ErrorListing:
    """The passages of comparable runs. `noun` is what a passage is, or "" if it is not a case."""

    names: Sequence[str]
    lists_matches: bool
    noun: str
    cases: int
    entries: list[Entry] = field(factory=list, repr=False)
    labels: Filters = Factory(lambda: Filters("l"))
    kinds: Filters = Factory(lambda: Filters("k"))
    groups: Filters = Factory(lambda: Filters("g"))
    errors: Counter[tuple[View, str]] = Factory(Counter)
    _words: set[str] = Factory(set)
    _keys: dict[_Place, int] = Factory(dict)

    def add(self, versions: dict[int, Passage]) -> None:
        """Add one passage, as each run has it."""
        passage = next(iter(versions.values()))
        groups: dict[str, str] = {}
        for version in versions.values():
            groups.update(version.groups)
        identity = sha256(ascii((passage.title, passage.text)).encode()).hexdigest()
        rows, marks = [], []
        for site in sites(versions):
            first = site.first
            place = self._place(identity, first)
            is_error = any(mark.kind != MATCH for mark in site.marks.values())
            if is_error:
                rows.append(self._row(self._key(place), site, passage.text))
            if is_placed(first, passage.text):
                marks.append(Mark(first.start, first.end, "wrong" if is_error else RIGHT, category(first)))
        is_quoted = any(row.excerpt for row in rows)
        is_short = len(passage.text) <= _SHORT_TEXT
        entry = Entry(
            tokens=" ".join(self.groups.tokens(groups)),
            title=passage.title,
            groups=list(groups.items()),
            rows=rows,
            pieces=list(pieces(Passage("", passage.text, marks))),
            is_open=is_short and not is_quoted,
            preview="" if is_short or is_quoted else f"{passage.text[:_PREVIEW]}…",
        )
        self.entries.append(entry)

    @property
    def views(self) -> dict[View, str]:
        """Each view with its name. The page opens on the first."""
        if len(self.names) == 1:
            return {View(ANY): "Errors"}
        views = {View(ANY): "Errors of any run", View(SHARED): "Errors that every run makes"}
        for run, name in enumerate(self.names):
            views[View(ERRORS, run)] = f"Errors of {name}"
        for run, name in enumerate(self.names[1:], 1):
            views[View(FIXED, run)] = f"Fixed by {name}"
            views[View(BROKE, run)] = f"Broken by {name}"
            views[View(CHANGED, run)] = f"Fixed or broken by {name}"
        return views

    @property
    def key(self) -> list[Outcome]:
        """An outcome for each word that the rows use."""
        words = sorted(self._words, key=lambda word: (word in (RIGHT, NOT_JUDGED), word))
        return [Outcome(word, "", "") for word in words]

    @property
    def has_excerpts(self) -> bool:
        """Whether any error is at some words of a text."""
        rows = chain.from_iterable(entry.rows for entry in self.entries)
        return any(row.excerpt for row in rows)

    def count(self, view: View) -> int:
        """How many rows a view has."""
        return sum(count for (own, _), count in self.errors.items() if own == view)

    def changes(self) -> Table:
        """The errors of each run by label, and how many of the first's each later run fixed, and how many it added."""
        wanted = (ERRORS, FIXED, BROKE) if len(self.names) > 1 else (ANY,)
        views = {view: name for view, name in self.views.items() if view.what in wanted}
        rows: list[list[str | int]] = [["all", *map(self.count, views)]]
        for label in sorted({label for _, label in self.errors}):
            rows.append([label or "(no label)", *(self.errors[view, label] for view in views)])
        return Table("", ["Label", *views.values()], rows)

    def _place(self, passage: str, mark: Mark) -> _Place:
        """Where a site is. Several sites may be in one place, so this also counts them for `_key`."""
        # Another run's extra in the same place may say something else, and is then another error.
        said = mark.label if mark.kind == EXTRA else None
        place = passage, mark.start, mark.end, category(mark), said
        self._keys[place] = self._keys.get(place, 0) + 1
        return place

    def _key(self, place: _Place) -> str:
        """A digest of the last site in a place. It starts with a letter, so that a spreadsheet leaves it as text."""
        return "k" + sha256(f"{place!a}{self._keys[place]}".encode()).hexdigest()[:14]

    def _row(self, key: str, site: Site, text: str) -> Row:
        mark, label = site.first, category(site.first)
        outcomes = [self._outcome(site, run) for run in range(len(self.names))]
        self._words.update(outcome.word for outcome in outcomes)
        tokens = self.labels.tokens({"Label": label}) if label else []
        views = set()
        for view, kind in self._views(site):
            views.add(view)
            (kind_token,) = self.kinds.tokens({"Kind": kind_word(kind)})
            tokens += [view.token, view.token + kind_token]
        self.errors.update((view, label) for view in views)
        offsets = f"{mark.start} {mark.end}" if mark.start >= 0 else ""
        quoted = excerpt(mark, text) if is_placed(mark, text) else None
        return Row(key, " ".join(dict.fromkeys(tokens)), label, offsets, quoted, outcomes)

    def _views(self, site: Site) -> Iterator[tuple[View, str]]:
        """The views that show a site, each with a kind that it has there."""
        errors = [site.error(run) for run in range(len(self.names))]
        for run, error in enumerate(errors):
            if error:
                yield View(ANY), error
            if len(errors) == 1:
                return
            if error:
                yield View(ERRORS, run), error
            if error and all(errors):
                yield View(SHARED), error
            change = self._change(site, run)
            if change:
                kind = error or errors[0] or ""
                yield View(change, run), kind
                yield View(CHANGED, run), kind

    def _change(self, site: Site, run: int) -> str:
        """FIXED or BROKE if a run and the first differ at a site, and otherwise ""."""
        if site.error(0) and site.is_right(run, lists_matches=self.lists_matches):
            return FIXED
        if site.error(run) and site.is_right(0, lists_matches=self.lists_matches):
            return BROKE
        return ""

    def _outcome(self, site: Site, run: int) -> Outcome:
        change = self._change(site, run)
        if site.error(run):
            return Outcome(kind_word(site.marks[run].kind), caption(site.marks[run]), change)
        if site.is_right(run, lists_matches=self.lists_matches):
            return Outcome(RIGHT, "", change)
        return Outcome(NOT_JUDGED, "", change)


def error_listings(loaded_runs: Sequence[LoadedRun]) -> list[ErrorListing]:
    """A listing for each set of comparable runs that has passages. Later runs are compared with the first."""
    explained = [loaded for loaded in loaded_runs if loaded.run and loaded.run.details]
    listings = []
    for peers in comparable_groups(explained):
        runs = {loaded.name: loaded.run for loaded in peers if loaded.run}
        listing = _listing(list(runs), list(runs.values()))
        if listing.entries:
            listings.append(listing)
    return listings


def _listing(names: Sequence[str], runs: Sequence[Run]) -> ErrorListing:
    details = [run.details for run in runs if run.details]
    lists_matches = any(map(_lists_matches, details))
    case_count = runs[0].report.fixture_count
    # A task whose cases are long may give a passage for each error instead.
    are_cases = all(len(own.passages) <= case_count for own in details)
    if not lists_matches and len(details[0].passages) != case_count:
        are_cases = False
    noun = runs[0].task.case_noun if are_cases else ""
    listing = ErrorListing(names, lists_matches, noun, case_count)
    for versions in same_passages(details):
        listing.add(versions)
    return listing


def _lists_matches(details: Details) -> bool:
    marks = chain.from_iterable(passage.marks for passage in details.passages)
    return any(mark.kind == MATCH for mark in marks)
