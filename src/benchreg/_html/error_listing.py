"""A run's error analysis, laid out so that style rules alone can filter it by kind."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from attrs import field, frozen

from benchreg import Details, Mark, Passage, Table

#: The rows of a table are filtered by a column with one of these headings.
_KIND_COLUMNS = ("kind", "outcome")
_MAX_KINDS = 24


@frozen
class ErrorListing:
    """Details, and the kinds to filter them by. The page calls a kind by its place, so no user's text names a class."""

    details: Details = field(repr=False)
    kinds: Sequence[str]

    def classes(self, kinds: Iterable[str]) -> str:
        """The style classes of these kinds."""
        present = set(kinds)
        return " ".join(f"k{place}" for place, kind in enumerate(self.kinds) if kind in present)

    def row_classes(self, table: Table) -> list[str]:
        """The style classes of each row of a table, or none if it has no column of kinds."""
        return [f"kinded {self.classes([kind])}" for kind in _row_kinds(table)]


def error_listing(details: Details) -> ErrorListing:
    """Find the kinds of a run's details."""
    counts = Counter(mark.kind for passage in details.passages for mark in passage.marks)
    counts.update(kind for table in details.tables for kind in _row_kinds(table))
    return ErrorListing(details, sorted(kind for kind, _ in counts.most_common(_MAX_KINDS)))


def _row_kinds(table: Table) -> list[str]:
    column = next((place for place, name in enumerate(table.columns) if name.lower() in _KIND_COLUMNS), None)
    return [] if column is None else [str(row[column]) for row in table.rows]


@frozen
class Piece:
    """A stretch of text, the kinds of the marks that cover it, and the marks that end where it ends."""

    text: str = field(repr=False)
    kinds: Sequence[str]
    ending: Sequence[Mark] = field(repr=False)


def pieces(passage: Passage) -> Iterator[Piece]:
    """The passage, cut at its marks' edges, since marks may overlap and elements may not.

    Marks that have no place in the text follow in a piece of no text.
    """
    starting: defaultdict[int, list[Mark]] = defaultdict(list)
    ending: defaultdict[int, list[Mark]] = defaultdict(list)
    unplaced = []
    for mark in passage.marks:
        if 0 <= mark.start < mark.end <= len(passage.text):
            starting[mark.start].append(mark)
            ending[mark.end].append(mark)
        else:
            unplaced.append(mark)

    covering: Counter[str] = Counter()
    position = 0
    for edge in sorted({*starting, *ending, len(passage.text)}):
        if edge > position:
            yield Piece(passage.text[position:edge], sorted(+covering), ending[edge])
        covering.subtract(mark.kind for mark in ending[edge])
        covering.update(mark.kind for mark in starting[edge])
        position = edge
    if unplaced:
        yield Piece("", [], unplaced)
