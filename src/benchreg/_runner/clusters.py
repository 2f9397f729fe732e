"""Finding the cases' clusters where `--cluster` does not name them.

A value is kept as its hash, so that a million cases take little memory. A case with no value has `BLANK`.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from benchreg._contract.attributes import NO_CLUSTER, attribute_key, first_match
from benchreg._io.wording import format_count, plural

BLANK = 0
#: The share of repeats from which intervals are noticeably too narrow.
_MANY_REPEATS = 0.05
#: A column of these answers a question about the case. It identifies nobody.
_ANSWERS = frozenset(("true", "false", "yes", "no", "y", "n"))


class Clusters(NamedTuple):
    """The attribute that names the clusters, a key for each case's cluster, and how many cases had no value."""

    name: str
    keys: Sequence[int]
    blanks: int = 0


class _Column:
    """One attribute's values, by the place of the case. `rank` is that of the pattern that its name matches.

    `further` has the other values of a case that has the attribute under several spellings.
    """

    def __init__(self, name: str, rank: int) -> None:
        self.name, self.rank = name, rank
        self.values = array("q")
        self.further: dict[int, set[int]] = {}
        self.has_ids = False

    def put(self, place: int, value: int) -> None:
        """Give a case this value and no other."""
        if len(self.values) == place:
            self.values.append(value)
        else:
            self.pad(place + 1)
            self.values[place] = value
            self.further.pop(place, None)

    def items(self) -> Iterator[tuple[int, int]]:
        """Each value, after the place of its case."""
        yield from enumerate(self.values)
        for place, values in self.further.items():
            for value in values:
                yield place, value

    def pad(self, size: int) -> None:
        self.values.extend([BLANK] * (size - len(self.values)))

    def distinct(self) -> int:
        return len(set(self.values).union(*self.further.values()) - {BLANK})


class ClusterFinder:
    """Collects the attributes whose names match a task's `cluster_names`, and makes clusters of them."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = patterns
        self._columns: dict[str, _Column] = {}
        self._by_spelling: dict[str, _Column | None] = {}

    def add(self, place: int, record: Mapping[str, str]) -> None:
        """Note a case's attributes. They replace those that an earlier call gave for it, however they were spelt."""
        filled = set()
        for name, value in record.items():
            if name not in self._by_spelling:
                self._by_spelling[name] = self._column(name)
            column = self._by_spelling[name]
            if column is None or not value:
                continue
            if column not in filled:
                column.put(place, hash(value))
                filled.add(column)
            elif hash(value) != column.values[place]:
                column.further.setdefault(place, set()).add(hash(value))
            if not column.has_ids:
                column.has_ids = value.lower() not in _ANSWERS

    def find(self, size: int) -> Clusters | None:
        """The clusters of the first `size` cases, or None if no attribute names any."""
        columns = [column for column in self._columns.values() if column.has_ids]
        if not columns:
            return None
        for column in columns:
            column.pad(size)
        # One value for all may be a placeholder, such as REDACTED, so a column that tells cases apart comes first.
        columns = [column for column in columns if column.distinct() > 1] or columns
        best_rank = min(column.rank for column in columns)
        columns = [column for column in columns if column.rank == best_rank]
        columns.sort(key=lambda column: (column.values.count(BLANK), column.distinct(), column.name))
        rows = zip(*(column.values for column in columns), strict=True)
        blanks = size - sum(map(any, rows))
        return Clusters(columns[0].name, _join(columns, size), blanks)

    def _column(self, name: str) -> _Column | None:
        rank = first_match(name, self._patterns)
        if rank is None:
            return None
        column = self._columns.setdefault(attribute_key(name), _Column(name, rank))
        # The name must not depend on the order of the cases.
        column.name = min(column.name, name)
        return column


def cluster_key(value: str) -> int:
    """The key of the cluster that has this value."""
    return hash(value) if value else BLANK


def splits(units: Sequence[int], clusters: Sequence[int]) -> bool:
    """Whether a cluster has cases in several units. No units means that each case is one."""
    count = len(set(clusters))
    pieces = len(set(zip(units, clusters, strict=True))) if units else len(clusters)
    # One value for all cases is what a user overrides as a placeholder.
    return 1 < count < pieces


def numbered(keys: Sequence[int], digests: Sequence[int], ids: Sequence[str | None]) -> list[int]:
    """A number for each case's key. They go by the cases' `digests` and `ids`, and so reveal nothing of the values."""
    places: Sequence[int] = range(len(keys))
    if keys and len(set(digests)) < len(digests):
        # Clusters with the same digests keep the order of their first cases.
        places = sorted(places, key=lambda place: (digests[place], ids[place] or ""))
    members: defaultdict[int, list[int]] = defaultdict(list)
    for place in places:
        members[keys[place]].append(digests[place])
    for own in members.values():
        own.sort()
    ordered = sorted(members, key=members.__getitem__)
    numbers = {key: number for number, key in enumerate(ordered)}
    return [numbers[key] for key in keys]


def default_doubts(found: Clusters, noun: str) -> list[str]:
    """Warnings about clusters that were found without `--cluster`."""
    if found.blanks:
        return [
            f"{found.name} has no value for {format_count(found.blanks, noun)}. Intervals and tests take each of those "
            "as independent, so they may be too sure: fill it in."
        ]
    if len(set(found.keys)) == 1 < len(found.keys):
        return [
            f"Every {noun} has the same {found.name}, and one unit gives no interval or test. If that value is only a "
            f"placeholder, give `run` another --cluster, or --cluster {NO_CLUSTER}."
        ]
    return []


def repeat_doubts(texts: Sequence[int], noun: str) -> list[str]:
    """A warning for cases without clusters, if many have the text of another. `texts` are their hashes."""
    repeats = len(texts) - len(set(texts))
    if repeats < max(1, _MANY_REPEATS * len(texts)):
        return []
    return [
        f"Texts repeat: an earlier one is the same in {repeats:,} of {len(texts):,} {plural(noun)}. Intervals and "
        f"tests take each {noun} as independent, so they may be too sure: give --cluster the column that ties "
        "related texts together, or use --cluster text."
    ]


def _join(columns: Sequence[_Column], size: int) -> Sequence[int]:
    """A key for each case, which cases share if they have one value in any column. A case with none stands alone."""
    if len(columns) == 1 and not columns[0].further and BLANK not in columns[0].values:
        return columns[0].values
    parents = array("q", range(size))

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    for column in columns:
        first_places: dict[int, int] = {}
        for place, value in column.items():
            first = first_places.setdefault(value, place)
            if value != BLANK and first != place:
                parents[root(place)] = root(first)
    return array("q", map(root, range(size)))
