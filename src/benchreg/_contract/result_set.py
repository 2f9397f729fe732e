"""The results of a run's cases, held so that millions fit."""

from __future__ import annotations

from array import array
from binascii import unhexlify
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from attrs import Factory, field, frozen

from benchreg._contract.tally import Tally
from benchreg._errors import PluginMistake
from benchreg._io.digest import HASH_BYTES, PREFIX, canonical_json, digest, digest_of_digests

_DIGEST_LENGTH = len(PREFIX) + 2 * HASH_BYTES
# This tells objects apart as `id` does, and is quicker because it raises no audit event.
_address = object.__hash__
_UNSOUND = "a tally's counts must map text to int, its rows must be JSON data, and digests must come from `digest`"


@frozen
class CaseResult:
    """All that is kept of a scored case. `outcomes` are its extractor's calls of `count_outcome`.

    Its `id` is never stored, so one from `open_run` has none. Cases with one value of `--cluster` have one number as
    their `cluster`. `groups` has its value of each attribute that `--by` names. `comparison_digest` is the task's.
    In a validation sample it has a `weight`, and the number of its `stratum`.
    """

    case_digest: str
    prediction_digest: str
    tally: Tally
    outcomes: Mapping[str, int] = Factory(dict)
    id: str | None = field(default=None, eq=False, repr=False)
    cluster: int | None = None
    groups: Mapping[str, str] = Factory(dict)
    comparison_digest: str | None = None
    weight: float | None = None
    stratum: int | None = None

    @property
    def paired_by(self) -> str:
        """The digest by which it is found in another run."""
        return self.comparison_digest or self.case_digest


class Labels(NamedTuple):
    """What is known of each case besides its result, by the case's place, or empty where the run has none."""

    ids: Sequence[str | None] = ()
    clusters: Sequence[int] = ()
    groups: Sequence[Mapping[str, str]] = ()
    comparison_digests: Sequence[str] = ()
    weights: Sequence[float] = ()
    strata: Sequence[int] = ()


class ResultSet(Sequence[CaseResult]):
    """Case results in the order of their digests, whatever the order of adding.

    Results are held by column, and a case's index is its place in the order of adding. The columns are its two raw
    hashes, the number of its tally, and its place in the order of loading. Equal tallies are kept once.

    Equal cases are listed by their IDs, or else by their places, so that runs pair by ID. Rows are summed in the order
    of the cases' and predictions' digests, so that a report depends on neither IDs nor places.
    """

    def __init__(self) -> None:
        self._case_hashes = bytearray()
        self._prediction_hashes = bytearray()
        self._tally_numbers = array("I")
        self._places = array("I")
        self._listing: Sequence[int] = ()
        self._labels = Labels()
        self._distinct: list[tuple[Tally, Mapping[str, int]]] = []
        self._has_rows = False
        self._numbers: dict[tuple[Any, ...], int] = {}
        # A task may give many cases one tally object. Those that are known here by their address stay in `_distinct`.
        self._shared: dict[int, int] = {}

    def add(
        self, case_digest: str, prediction_digest: str, tally: Tally, outcomes: Mapping[str, int], place: int = 0
    ) -> None:
        """Add one case."""
        self._tally_numbers.append(self._number(tally, outcomes))
        self._case_hashes += _raw_hashes(case_digest, 1)
        self._prediction_hashes += _raw_hashes(prediction_digest, 1)
        self._places.append(place)

    def extend(
        self,
        case_digests: Sequence[str],
        prediction_digests: Sequence[str],
        tallies: Sequence[Tally],
        places: Iterable[int],
    ) -> None:
        """Add many cases that have no outcomes."""
        try:
            numbers = list(map(self._shared.__getitem__, map(_address, tallies)))
        except KeyError:
            numbers = [self._number(tally, {}) for tally in tallies]
        self._tally_numbers.fromlist(numbers)
        self._case_hashes += _raw_hashes(case_digests, len(tallies))
        self._prediction_hashes += _raw_hashes(prediction_digests, len(tallies))
        self._places.extend(places)

    def _number(self, tally: Tally, outcomes: Mapping[str, int]) -> int:
        """The place of a tally among the distinct ones."""
        number = None if outcomes else self._shared.get(_address(tally))
        if number is not None:
            return number
        try:
            key = None if tally.rows else (*tally.counts, *tally.counts.values(), *outcomes.items())
            if key is not None and key in self._numbers:
                return self._numbers[key]
            is_sound = _can_be_stored(tally, outcomes)
        except (AttributeError, TypeError, ValueError):
            is_sound = False
        if not is_sound:
            raise PluginMistake(_UNSOUND)
        number = len(self._distinct)
        self._distinct.append((tally, outcomes))
        if key is None:
            self._has_rows = True
        else:
            self._numbers[key] = number
            if not outcomes:
                self._shared[_address(tally)] = number
        return number

    def label(self, labels: Labels) -> None:
        """Attach each case's ID, cluster and groups."""
        self._labels = labels
        self._listing = ()

    def digests(self) -> tuple[str, str]:
        """The fixture digest and the prediction digest."""
        return digest_of_digests(self._case_hashes), digest_of_digests(self._prediction_hashes)

    def totals(self) -> tuple[Tally, Counter[str]]:
        """The sum of the tallies, and of the outcomes."""
        return self._sum(range(len(self)))

    def outcome_totals(self) -> Counter[str]:
        """The sum of the outcomes alone."""
        totals: Counter[str] = Counter()
        for number, times in Counter(self._tally_numbers).items():
            for name, count in self._distinct[number][1].items():
                totals[name] += count * times
        return _by_name(totals)

    def totals_by_weight(self, cases: Sequence[int] | None = None) -> list[tuple[float, Tally]]:
        """Each weight, with the sum of the tallies that have it. Without weights there are none."""
        members: dict[float, list[int]] = {}
        if self._labels.weights:
            for index in cases or range(len(self)):
                members.setdefault(self._labels.weights[self._places[index]], []).append(index)
        return [(weight, self._sum(members[weight])[0]) for weight in sorted(members)]

    def weights_digest(self) -> str | None:
        """A digest of which case has which weight, if they have any."""
        if not self._labels.weights:
            return None
        return digest(sorted((case.paired_by, repr(case.weight)) for case in self))

    def group_totals(self) -> Iterator[tuple[str, str, Tally, list[tuple[float, Tally]]]]:
        """Each attribute and value of the cases' groups, with the sum of its tallies, and its sums by weight."""
        for (attribute, value), cases in self._group_members():
            yield attribute, value, self._sum(cases)[0], self.totals_by_weight(cases)

    def group_digests(self) -> dict[str, str]:
        """For each attribute, a digest of which case is in which group."""
        groups: dict[str, dict[str, str]] = {}
        for (attribute, value), cases in self._group_members():
            groups.setdefault(attribute, {})[value] = digest_of_digests(b"".join(map(self._case_hash, cases)))
        return {attribute: digest(members) for attribute, members in groups.items()}

    def _group_members(self) -> list[tuple[tuple[str, str], list[int]]]:
        members: dict[tuple[str, str], list[int]] = {}
        if self._labels.groups:
            for index, place in enumerate(self._places):
                for group in self._labels.groups[place].items():
                    members.setdefault(group, []).append(index)
        return sorted(members.items())

    def _sum(self, cases: Sequence[int]) -> tuple[Tally, Counter[str]]:
        if self._has_rows:
            cases = sorted(cases, key=lambda index: self._case_hash(index) + self._prediction_hash(index))
        counts: Counter[str] = Counter()
        rows: dict[str, list[Mapping[str, Any]]] = {}
        all_outcomes: Counter[str] = Counter()
        for number, times in Counter(map(self._tally_numbers.__getitem__, cases)).items():
            tally, outcomes = self._distinct[number]
            for name, count in tally.counts.items():
                counts[name] += count * times
            for name, count in outcomes.items():
                all_outcomes[name] += count * times
            for unit, unit_rows in tally.rows.items():
                rows.setdefault(unit, []).extend(unit_rows)
        return Tally(_by_name(counts), rows), _by_name(all_outcomes)

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[CaseResult]:
        return map(self._unpack, self._listed())

    def __getitem__(self, index: Any) -> Any:
        found = self._listed()[index]
        if isinstance(index, slice):
            return [self._unpack(one) for one in found]
        return self._unpack(found)

    def _case_hash(self, index: int) -> bytearray:
        return self._case_hashes[index * HASH_BYTES : (index + 1) * HASH_BYTES]

    def _prediction_hash(self, index: int) -> bytearray:
        return self._prediction_hashes[index * HASH_BYTES : (index + 1) * HASH_BYTES]

    def _listed(self) -> Sequence[int]:
        if len(self._listing) == len(self):
            return self._listing
        hashes = self._case_hashes.hex(" ", HASH_BYTES).split()
        indexes = list(range(len(self)))
        if len(set(hashes)) < len(hashes):
            indexes.sort(key=self._order_among_equals)
        indexes.sort(key=hashes.__getitem__)
        self._listing = array("I", indexes)
        return self._listing

    def _order_among_equals(self, index: int) -> tuple[str, int, bytearray]:
        place = self._places[index]
        case_id = self._labels.ids[place] if self._labels.ids else None
        return case_id or "", place, self._prediction_hash(index)

    def _unpack(self, index: int) -> CaseResult:
        tally, outcomes = self._distinct[self._tally_numbers[index]]
        place = self._places[index]
        ids, clusters, groups, comparison_digests, weights, strata = self._labels
        return CaseResult(
            PREFIX + self._case_hash(index).hex(),
            PREFIX + self._prediction_hash(index).hex(),
            tally,
            outcomes,
            ids[place] if ids else None,
            clusters[place] if clusters else None,
            groups[place] if groups else {},
            comparison_digests[place] if comparison_digests else None,
            weights[place] if weights else None,
            strata[place] if strata else None,
        )


def _raw_hashes(digests: str | Sequence[str], count: int) -> bytes:
    """The hashes of one digest, or of `count` of them, end to end."""
    try:
        joined = digests if isinstance(digests, str) else "".join(digests)
        hashes = unhexlify(joined.replace(PREFIX, ""))
    except (TypeError, ValueError):
        hashes = b""
    if len(hashes) != HASH_BYTES * count or len(joined) != _DIGEST_LENGTH * count:
        raise PluginMistake(_UNSOUND)
    return hashes


def _by_name(counts: Counter[str]) -> Counter[str]:
    return Counter(dict(sorted(counts.items())))


def _can_be_stored(tally: Tally, outcomes: Mapping[str, int]) -> bool:
    if tally.rows:
        canonical_json(dict(tally.rows))
    # Only whole numbers add up to the same sum in any order.
    names = {*map(type, tally.counts), *map(type, outcomes)}
    amounts = {*map(type, tally.counts.values()), *map(type, outcomes.values())}
    return names <= {str} and all(issubclass(kind, int) for kind in amounts)
