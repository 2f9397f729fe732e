"""Which row is the header, and which of its headings are the columns that a caller wants."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice

from attrs import evolve, field, frozen

from benchreg._contract.accounts import looks_like_heading
from benchreg._tables import problems
from benchreg._tables.cells import fold_name
from benchreg._tables.problems import Unreadable

_LONGEST_HEADING = 1000
_HEADER_REACH = 2000
_UNNAMED = re.compile(r"\s*(Unnamed: \d+)?\s*")


@frozen
class Column:
    """A column to read, under its `name` or one of its `aliases`, or else the first of its `fallbacks` that is there.

    Two headings for one column are refused if their cells differ, and `option` is then given as the way to choose one.
    Unless it is `verbatim`, cells lose their padding, and get composed accents (NFC), plain spaces and plain line ends.
    """

    name: str
    required: bool = True
    aliases: Sequence[str] = ()
    verbatim: bool = False
    option: str = ""
    fallbacks: Sequence[str] = ()


def _all_places(places: Mapping[str, list[int]]) -> set[int]:
    return set().union(*places.values())


def _places_of(key: str, keys: Mapping[int, str]) -> list[int]:
    return [place for place, other in keys.items() if other == key]


def _key(heading: str) -> str:
    heading = heading[:_LONGEST_HEADING]
    return fold_name(heading).replace("_", "") or heading.strip()


@frozen
class Header:
    """A row taken as the header. `places` lists, for each wanted column, the headings that could be it.

    It `is_plausible` if it has two or more cells that are filled, and all of them look like headings.
    """

    line: int
    headings: tuple[str, ...] = field(repr=False)
    places: dict[str, list[int]]
    missing: list[str]
    is_plausible: bool = False
    rows_above: int = 0

    @property
    def rank(self) -> tuple[bool, int]:
        """Higher for a row that is more likely to be the header."""
        return not self.missing, len(self.places)

    def is_repeated_by(self, row: Sequence[str], line: int) -> bool:
        """Whether a row is this header again, as where two exports were joined."""
        keys = list(map(_key, row))
        own = {places[0]: _key(self.headings[places[0]]) for places in self.places.values()}
        if len(own) < 2 or not set(own.values()).issubset(keys):
            return False
        if any(keys[place] != key for place, key in own.items()):
            raise Unreadable(problems.OTHER_HEADER, line)
        return True

    def named_positions(self) -> list[int]:
        """The columns that have a heading of their own, which pandas' index column does not."""
        return [place for place, heading in enumerate(self.headings) if not _UNNAMED.fullmatch(heading)]

    def unread_positions(self) -> list[int]:
        """The named columns that no wanted column took."""
        taken = _all_places(self.places)
        return [place for place in self.named_positions() if place not in taken]

    def is_data(self, rows: Sequence[Sequence[str]]) -> bool:
        """Whether this is only a row of a table with no header, in which one cell happens to be a column's name.

        It is so if, in the other `rows`, that cell's column holds such short words throughout, and another column holds
        IDs, numbers or prose, as it does in this row.
        """
        matched = _all_places(self.places)
        if len(matched) != 1:
            return False
        is_like_the_rest = False
        for place, heading in enumerate(self.headings):
            cells = [row[place].strip() for row in rows if place < len(row) and row[place].strip()]
            holds_data = not all(map(looks_like_heading, cells))
            if place in matched and holds_data:
                return False
            if holds_data and heading.strip() and not looks_like_heading(heading.strip()):
                is_like_the_rest = True
        return is_like_the_rest


class Wanted:
    """The columns that a caller asked for, with the headings that its mapping gives to some of them."""

    def __init__(
        self,
        columns: Sequence[Column],
        mapping: Mapping[str, str],
        is_id: Callable[[str], bool] | None,
        keeps_others: bool = False,
    ) -> None:
        self.is_id = is_id
        self.keeps_others = keeps_others
        self.columns = {column.name: column for column in columns}
        self.required = [column.name for column in columns if column.required or column.name in mapping]
        self._mapping = mapping
        self._mapped_keys = {name: _key(heading) for name, heading in mapping.items()}
        #: The keys of the name, the aliases and the fallbacks of each column that the mapping does not give.
        self._keys: dict[str, tuple[str, set[str], list[str]]] = {}
        for name, column in self.columns.items():
            if name not in mapping:
                self._keys[name] = _key(name), set(map(_key, column.aliases)), list(map(_key, column.fallbacks))
        self._own_keys = {own_key for own_key, _, _ in self._keys.values()}
        unknown = [name for name in mapping if name not in self.columns]
        if unknown:
            raise Unreadable(problems.unknown_mapping(list(self.columns)), detail=", ".join(unknown))

    def match(self, line: int, headings: Sequence[str]) -> Header:
        """Read a row as if it were the header."""
        if len(headings) > problems.MAX_COLUMNS:
            raise Unreadable(problems.TOO_MANY_COLUMNS, line)
        keys = dict(enumerate(map(_key, headings)))
        places = {}
        for name, mapped in self._mapping.items():
            exact = [place for place, heading in enumerate(headings) if heading.strip() == mapped.strip()]
            places[name] = exact or _places_of(self._mapped_keys[name], keys)
        for place in _all_places(places):
            del keys[place]
        for name in self._keys:
            places[name] = self._candidates(name, keys)

        places = {name: found for name, found in places.items() if found}
        missing = [name for name in self.required if name not in places]
        filled = list(filter(None, map(str.strip, headings)))
        is_plausible = len(filled) > 1 and all(map(looks_like_heading, filled))
        return Header(line, tuple(headings), places, missing, is_plausible)

    def _candidates(self, name: str, keys: Mapping[int, str]) -> list[int]:
        """The places of the headings that could be a column, among those with these `keys`."""
        own_key, alias_keys, fallback_keys = self._keys[name]
        found = _places_of(own_key, keys)
        of_other_columns = []
        for place, key in keys.items():
            if key not in alias_keys or key == own_key:
                continue
            # A heading that another column has by its own name is no rival here.
            if key in self._own_keys:
                of_other_columns.append(place)
            else:
                found.append(place)
        found = found or of_other_columns
        for fallback in fallback_keys:
            found = found or _places_of(fallback, keys)
        return found

    def ambiguity(self, name: str, headings: Sequence[str], line: int) -> Unreadable:
        """What to raise for headings that could each be one column, and whose cells differ."""
        problem = problems.repeated_column(name, [heading.strip() for heading in headings], self.columns[name].option)
        return Unreadable(problem, line)

    def is_certain(self, header: Header) -> bool:
        """Whether to look no further. One matching cell is not enough, as a title may be a single word."""
        return not header.missing and len(header.places) >= min(2, len(self.columns))

    def search(self, rows: Iterable[tuple[int, Sequence[str]]]) -> Header | None:
        """The likeliest header among the first rows, which come with their lines. None if all rows are blank."""
        headers: list[Header] = []
        filled = ((line, cells) for line, cells in islice(rows, _HEADER_REACH) if "".join(cells).strip())
        for line, cells in islice(filled, problems.MAX_TITLE_ROWS + 1):
            header = evolve(self.match(line, cells), rows_above=len(headers))
            if self.is_certain(header):
                return header
            headers.append(header)
        if not headers:
            return None
        best = max(headers, key=lambda header: header.rank)
        if not best.places or len(list(filter(str.strip, best.headings))) == 1:
            # A title may be a single known word, above a header that has no more of them.
            best = max(headers, key=lambda header: (header.rank, header.is_plausible))
        others = [header.headings for header in headers if header is not best]
        if not self._mapping and best.is_data(others):
            return Header(headers[0].line, (), {}, self.required)
        return best

    def require(self, header: Header | None) -> Header:
        """The header, if there is one and it has every required column."""
        if header is None:
            raise Unreadable(problems.EMPTY)
        if header.missing or not (header.places or (self.keeps_others and header.is_plausible)):
            names = header.missing or list(self.columns)
            accepted = " and ".join(map(self._spellings, names))
            raise Unreadable(problems.missing_columns(names), header.line, f"looked for {accepted}")
        return header

    def _spellings(self, name: str) -> str:
        column = self.columns[name]
        if name in self._mapping:
            return repr(self._mapping[name])
        return " or ".join(map(repr, [name, *column.aliases, *column.fallbacks]))
