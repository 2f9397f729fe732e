"""The builder that every format fills, and that settles which heading fills each column."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import compress
from operator import itemgetter

from benchreg._tables import problems
from benchreg._tables.cells import fold_name, is_bare, tidy, whole_number
from benchreg._tables.columns import Header, Wanted
from benchreg._tables.problems import Problem, Reporter
from benchreg._tables.row_choice import choice_for
from benchreg._tables.sheet import OtherColumns, Sheet

# Equal cells share one string until a column proves to have this many different ones.
_MOST_SHARED = 20_000
_TOTAL_LABELS = {"total", "totals", "grand_total", "sum"}


class SheetBuilder:
    """Takes rows in batches and keeps columns, so that no object is made for a row.

    It keeps every candidate for a wanted column, and `others`: by default, the unread columns if the caller wants them.
    It applies `prediction_rows` unless that `is_chosen` already. A column that only chooses rows is not kept.
    """

    def __init__(
        self,
        wanted: Wanted,
        header: Header,
        report: Reporter,
        others: Iterable[int] | None = None,
        *,
        is_chosen: bool = False,
    ) -> None:
        self._wanted = wanted
        self._header = header
        self._report = report
        self._choice = None if is_chosen else choice_for(report.path)
        self._choosers = self._choice.places(header.headings) if self._choice else []
        self._unchosen = 0
        if others is None:
            others = header.unread_positions() if wanted.keeps_others else ()
        #: Each wanted column's name, with the position of each heading that could be it.
        self.candidates: list[tuple[str, int]] = []
        kept: set[int] = set()
        for name, places in header.places.items():
            for place in places:
                self.candidates.append((name, place))
                kept.add(place)
        self.other_positions = [place for place in others if place not in self._choosers]
        self._others: dict[int, list[str]] = {place: [] for place in self.other_positions}
        kept.update(self.other_positions)
        self._suspects = []
        if self._choice:
            self._suspects = self._choice.one_system.suspects(header.headings, sorted(kept))
        for place, _ in self._suspects:
            kept.add(place)
        #: Every position whose cells are needed.
        self.positions = sorted(kept.union(self._choosers))
        self._named = sorted({*header.named_positions(), *self.positions})
        self._empty = set(range(len(header.headings))).difference(self._named)
        #: How many there are of each kind of thing that is left out without a name.
        self.skipped = {"title row": header.rows_above}
        self._lines = array("I")
        self._cells: dict[tuple[str, int], list[str]] = {candidate: [] for candidate in self.candidates}
        self._shared: defaultdict[int, dict[str, str]] = defaultdict(dict)
        self._deferred: defaultdict[str, list[tuple[Problem, int]]] = defaultdict(list)

    def add(self, cells: list[str], stride: int, lines: Sequence[int], text: str = "", separator: str = "") -> None:
        """Add rows that lie end to end in `cells`, each `stride` cells long.

        If they were split from a `text`, give that too: one search of it is quicker than looking at every cell.
        """
        is_tidy = bool(text) and is_bare(text, f"{separator}\n")
        # None stands for every row.
        filled = None
        if not (is_tidy and all(cells[self._named[0] :: stride])):
            filled = self._filled_rows(cells, stride)
        # The last heading is looked for, since a joined file's first may follow a byte order mark.
        heading = self._header.headings[max(self.positions, default=0)]
        if (not text or heading in text) and heading in cells:
            filled = filled or [True] * len(lines)
            rows = {place // stride for place, cell in enumerate(cells) if cell == heading}
            for row in sorted(rows):
                if self._header.is_repeated_by(cells[row * stride : (row + 1) * stride], lines[row]):
                    self._report(problems.REPEATED_HEADER, lines[row])
                    filled[row] = False
        if self._choosers or self._suspects:
            filled = self._chosen(cells, stride, lines, filled)
        self._lines.fromlist(list(lines if filled is None else compress(lines, filled)))
        problems.check_size(len(self._lines), stride)
        for place in list(self._empty):
            if place < stride and any(cells[place::stride]):
                self._empty.remove(place)

        def column_at(place: int) -> list[str]:
            if filled is None:
                return cells[place::stride]
            return list(compress(cells[place::stride], filled))

        for name, place in self.candidates:
            column = column_at(place)
            if not (is_tidy or self._wanted.columns[name].verbatim):
                column = tidy(column)
            self._cells[name, place] += _share(column, self._shared[place])
        for place, kept in self._others.items():
            kept += _share(column_at(place), self._shared[place])

    def _chosen(self, cells: list[str], stride: int, lines: Sequence[int], filled: list[bool] | None) -> list[bool]:
        assert self._choice is not None
        chosen = filled or [True] * len(lines)
        for row in compress(range(len(lines)), chosen):
            own = cells[row * stride : (row + 1) * stride]
            if self._choice.takes([own[place] for place in self._choosers], lines[row]):
                self._choice.one_system.check(self._header.headings, self._suspects, own, lines[row])
            else:
                chosen[row] = False
                self._unchosen += 1
        return chosen

    def defer(self, place: int, problem: Problem, line: int) -> None:
        """Note a problem of one of the other columns, which is a fault only if the caller looks at that column."""
        self._deferred[self._header.headings[place].strip()].append((problem, line))

    def _filled_rows(self, cells: list[str], stride: int) -> list[bool] | None:
        """For each row, whether it holds anything. None, found quickly, where all do."""
        columns = []
        for position in self._named:
            column = cells[position::stride]
            if all(map(str.strip, column)):
                return None
            columns.append(column)
        rows = zip(*columns, strict=True)
        return [bool("".join(row).strip()) for row in rows]

    def finish(self, format: str, header: Header | None = None) -> Sheet:
        """The sheet. Records give the `header` that their keys make, once all are known."""
        header, report = header or self._header, self._report
        if self._choice:
            self._choice.finish(report.path, self._unchosen)
        unread = [place for place in header.unread_positions() if place not in self._choosers]
        cells = {name: self._only_candidate(name) for name in self._header.places if name in header.places}
        others: dict[str, list[str]] = {}
        for place, column in self._others.items():
            heading = self._header.headings[place].strip()
            if others.setdefault(heading, column) != column:
                self.defer(place, problems.SAME_HEADING, header.line)
        columns = [*cells.values(), *others.values()]
        if self._lines and _ends_with_totals(columns, self._wanted.is_id):
            report(problems.TOTALS_ROW, self._lines.pop())
            for column in columns:
                column.pop()
        headings = list(map(str.strip, header.headings))
        candidates = {}
        roles = {}
        for name in cells:
            candidates[name] = [headings[place] for place in header.places[name]]
            if candidates[name]:
                roles[name] = candidates[name][0]
        unnamed = len(self._header.headings) - len(self._named) - len(self._empty)
        return Sheet(
            path=report.path,
            format=format,
            header_line=header.line,
            headings=header.headings,
            lines=self._lines,
            roles=roles,
            unread=tuple(headings[place] for place in unread),
            others=OtherColumns(others, self._deferred, report),
            cells=cells,
            asked_for=frozenset(self._wanted.columns),
            source=report.source,
            candidates=candidates,
            is_header_sure=len(header.places) > 1 or header.is_plausible,
            skipped={"unnamed column": unnamed, **self.skipped},
        )

    def _only_candidate(self, name: str) -> list[str]:
        """A column's cells. Of several headings that could be it, those that hold anything must hold the same."""
        places = self._header.places[name]
        if len(places) == 1:
            return self._cells[name, places[0]]
        filled = [place for place in places if any(self._cells[name, place])] or places[:1]
        column = self._cells[name, filled[0]]
        if any(self._cells[name, place] != column for place in filled[1:]):
            raise self._wanted.ambiguity(name, [self._header.headings[place] for place in filled], self._header.line)
        return column


def _share(column: list[str], known: dict[str, str]) -> Iterable[str]:
    """The cells, with each that is known replaced by its first copy. Soon all are, and one call finds them."""
    if len(known) >= _MOST_SHARED:
        return column
    if len(column) > 1:
        with suppress(KeyError):
            return itemgetter(*column)(known)  # type: ignore[no-any-return]
    return map(known.setdefault, column, column)


def _ends_with_totals(columns: list[list[str]], is_id: Callable[[str], bool] | None) -> bool:
    """Whether the last row has a label such as "Total", at least one sum of the rows above, and nothing else."""
    labels = []
    figures = []
    for column in columns:
        last = column[-1]
        # A spreadsheet writes "Sum", so the plain word is more likely a name.
        if fold_name(last) in _TOTAL_LABELS and last != "sum":
            labels.append(last)
        elif last.strip():
            figures.append(column)
    if not labels or not figures:
        return False
    for column in figures:
        numbers_above = filter(None, map(whole_number, column[:-1]))
        if whole_number(column[-1]) != sum(numbers_above):
            return False
    return is_id is None or not any(map(is_id, labels))
