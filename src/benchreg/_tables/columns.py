"""Which row is the header, and which of its headings are the columns that a caller wants."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice

from attrs import field, frozen

from benchreg._tables import problems
from benchreg._tables.cells import fold_name
from benchreg._tables.problems import Unreadable

_LONGEST_HEADING = 1000
_HEADER_REACH = 2000


@frozen
class Column:
    """A column to read. Its own name wins over its `aliases`.

    Unless it is `verbatim`, cells lose their padding, and get composed accents (NFC), plain spaces and plain line ends.
    """

    name: str
    required: bool = True
    aliases: Sequence[str] = ()
    verbatim: bool = False


def _key(heading: str) -> str:
    heading = heading[:_LONGEST_HEADING]
    return fold_name(heading).replace("_", "") or heading.strip()


@frozen
class Header:
    """A row taken as the header. `places` lists, for each wanted column, the headings that could be it."""

    line: int
    headings: tuple[str, ...] = field(repr=False)
    places: dict[str, list[int]]
    missing: list[str]

    @property
    def rank(self) -> tuple[bool, int]:
        """Higher for a row that is more likely to be the header."""
        return not self.missing, len(self.places)

    def positions(self) -> dict[str, int]:
        """Where each wanted column is, or `Unreadable` if that could be read two ways."""
        for name, places in self.places.items():
            if len(places) > 1:
                raise Unreadable(problems.repeated_column(name), self.line)
        return {name: places[0] for name, places in self.places.items()}

    def is_repeated_by(self, row: Sequence[str], line: int) -> bool:
        """Whether a row is this header again, as where two exports were joined."""
        keys = [_key(cell) for cell in row]
        own = {places[0]: _key(self.headings[places[0]]) for places in self.places.values()}
        if len(own) < 2 or not set(own.values()).issubset(keys):
            return False
        if any(keys[place] != key for place, key in own.items()):
            raise Unreadable(problems.OTHER_HEADER, line)
        return True

    def named_positions(self) -> list[int]:
        """The columns that have a heading of their own, which pandas' index column does not."""
        unnamed = re.compile(r"\s*(Unnamed: \d+)?\s*")
        return [place for place, heading in enumerate(self.headings) if not unnamed.fullmatch(heading)]


class Wanted:
    """The columns that a caller asked for, with the headings that its mapping gives to some of them."""

    def __init__(
        self, columns: Sequence[Column], mapping: Mapping[str, str], is_id: Callable[[str], bool] | None
    ) -> None:
        self.is_id = is_id
        self.columns = {column.name: column for column in columns}
        self.required = [column.name for column in columns if column.required or column.name in mapping]
        self._mapping = mapping
        self._mapped_keys = {name: _key(heading) for name, heading in mapping.items()}
        self._keys = {column.name: (_key(column.name), {*map(_key, column.aliases)}) for column in columns}
        if unknown := [name for name in mapping if name not in self.columns]:
            raise Unreadable(problems.unknown_mapping(list(self.columns)), detail=", ".join(unknown))

    def match(self, line: int, headings: Sequence[str]) -> Header:
        """Read a row as if it were the header."""
        if len(headings) > problems.MAX_COLUMNS:
            raise Unreadable(problems.TOO_MANY_COLUMNS, line)
        keys = [_key(heading) for heading in headings]
        places = {}
        for name, mapped in self._mapping.items():
            exact = [place for place, heading in enumerate(headings) if heading.strip() == mapped.strip()]
            places[name] = exact or [place for place, key in enumerate(keys) if key == self._mapped_keys[name]]

        taken = {place for found in places.values() for place in found}
        free = [(place, key) for place, key in enumerate(keys) if place not in taken]
        for name, (own_key, alias_keys) in self._keys.items():
            if name not in self._mapping:
                own = [place for place, key in free if key == own_key]
                places[name] = own or [place for place, key in free if key in alias_keys]

        places = {name: found for name, found in places.items() if found}
        return Header(line, tuple(headings), places, [name for name in self.required if name not in places])

    def is_certain(self, header: Header) -> bool:
        """Whether to look no further. One matching cell is not enough, as a title may be a single word."""
        return not header.missing and len(header.places) >= min(2, len(self.columns))

    def search(self, rows: Iterable[tuple[int, Sequence[str]]]) -> Header | None:
        """The likeliest header among the first rows, which come with their lines. None if all rows are blank."""
        best = None
        filled = ((line, cells) for line, cells in islice(rows, _HEADER_REACH) if "".join(cells).strip())
        for line, cells in islice(filled, problems.MAX_TITLE_ROWS + 1):
            header = self.match(line, cells)
            if self.is_certain(header):
                return header
            if best is None or header.rank > best.rank:
                best = header
        return best

    def require(self, header: Header | None) -> Header:
        """The header, if there is one and it has every required column."""
        if header is None:
            raise Unreadable(problems.EMPTY)
        if header.missing or not header.places:
            names = header.missing or list(self.columns)
            accepted = " and ".join(self._spellings(name) for name in names)
            raise Unreadable(problems.missing_columns(names), header.line, f"looked for {accepted}")
        return header

    def _spellings(self, name: str) -> str:
        spellings = [self._mapping[name]] if name in self._mapping else [name, *self.columns[name].aliases]
        return " or ".join(repr(spelling) for spelling in spellings)
