"""A run's results: one for each case, and the whole."""

from __future__ import annotations

from binascii import unhexlify
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import Factory, field, frozen

from benchreg._contract.curve import CURVE, Curve, curves_of, slice_at
from benchreg._contract.curve_display import curve_alarms, curve_tables
from benchreg._contract.declarations import Card
from benchreg._contract.display import Table
from benchreg._contract.report import WEIGHTS, BenchmarkReport
from benchreg._contract.summary import summarised
from benchreg._contract.tally import Metric, Tally
from benchreg._contract.task import Task
from benchreg._contract.timing import Timing
from benchreg._errors import PluginMistake, builtin_kind, log
from benchreg._io.digest import PREFIX, canonical_json, digest, digest_of_digests

if TYPE_CHECKING:
    from benchreg._contract.details import Details

#: The group of the cases whose own value may identify somebody.
HIDDEN_GROUP = "(hidden)"
_PREFIX_LENGTH = len(PREFIX)
# As `id`, which is slower because it raises an audit event.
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


@frozen
class RowClusters:
    """Clusters of a tally's rows, such as events. `numbers` has one for each row of the kind `unit`, by its "id"."""

    name: str
    unit: str
    numbers: dict[str, int] = field(repr=False)


class Labels(NamedTuple):
    """What is known of each case besides its result, by the case's place, or empty where the run has none."""

    ids: Sequence[str | None] = ()
    clusters: Sequence[int] = ()
    groups: Sequence[Mapping[str, str]] = ()
    comparison_digests: Sequence[str] = ()
    weights: Sequence[float] = ()
    strata: Sequence[int] = ()


class Scored(NamedTuple):
    """A case as it finishes. It has a `prediction` if the run keeps them, and `sources` if more code was loaded.

    `seconds` is the extractor's time, if it worked the case out afresh.
    """

    place: int
    case_digest: str
    prediction_digest: str
    tally: Tally
    outcomes: Mapping[str, int]
    usage: Mapping[str, int]
    prediction: Any
    sources: dict[str, tuple[str, str]] | None = None
    seconds: float | None = None


@frozen(kw_only=True)
class Run:
    """A finished run: its report, and what intervals, comparisons and pages are made from.

    `cases` come in the order of their digests, and equal ones in that of their IDs if `is_ordered_by_id`, which is
    False for folders before format 3. `total` is the sum of their tallies. `usage` holds costs that the extractor
    counted, and `timing` its time per case. Recorded predictions have neither.

    `details` is None unless it was asked for. `cluster` is the attribute that `--cluster` named or, if
    `cluster_is_default`, that the task did. `split_cluster` is the task's attribute, where the user chose units that
    split its clusters. `doubts` are the warnings that the cases may not be independent. `strata` is the
    attribute that gave the cases their strata. `total` is not weighted.
    """

    report: BenchmarkReport
    task: Task = field(repr=False)
    card: Card = field(repr=False)
    cases: Sequence[CaseResult] = field(repr=False)
    total: Tally = field(repr=False)
    usage: Mapping[str, int] = field(factory=dict, repr=False)
    timing: Timing | None = field(default=None, eq=False, repr=False)
    details: Details | None = field(default=None, repr=False)
    cluster: str | None = field(default=None, repr=False)
    doubts: Sequence[str] = field(default=(), repr=False)
    cluster_is_default: bool = field(default=False, repr=False)
    split_cluster: str | None = field(default=None, repr=False)
    #: In place of `cluster`, where `--cluster` named something that the rows within cases have.
    row_clusters: RowClusters | None = field(default=None, repr=False)
    is_ordered_by_id: bool = field(default=True, repr=False)
    strata: str | None = field(default=None, repr=False)

    @property
    def weights(self) -> str | None:
        """The attribute that gave the cases their weights, if they have any."""
        column: str | None = self.report.metadata.get(WEIGHTS, {}).get("column")
        return column

    @property
    def is_current(self) -> bool:
        """Whether the installed task is of the version that scored it, and so understands its tallies and metrics."""
        return self.report.metadata.get("task_version") == self.task.version

    def headline_metrics(self) -> list[Metric]:
        """Those of the task's headline metrics that the report has."""
        figures = self.report.figures()
        return [metric for metric in self.task.metrics if metric.path in figures]

    def curves(self) -> list[Curve]:
        """The curve of each slice, if the run was made with `curve=true` and its task has that part."""
        found = curves_of(self.task, self.total, self.report.metrics) if self.is_current else []
        if found and self.weights and isinstance(self.cases, ResultSet):
            from benchreg._contract.weighting import weighted_curves

            summarise = partial(summarised, self.task, recorded_options=self.report.metadata["options"])
            weighted = weighted_curves(self.task, summarise, self.total, self.cases.totals_by_weight())
            return [curve for curve in weighted if slice_at(self.report.metrics, curve.path) is not None]
        return found

    def cluster_members(self) -> list[tuple[str, int]]:
        """Each case's digest and cluster, in a form that is equal for runs with the same clusters."""
        return sorted((case.paired_by, case.cluster) for case in self.cases if case.cluster is not None)

    def own_csv(self) -> Table | None:
        """The task's own layout for CSV. It has no place for the points of curves, so a run with those goes without."""
        return None if CURVE in self.total.rows else self.task.csv_table(self.report)

    def alarms(self) -> list[str]:
        """What a reader must know before trusting the figures. If the task cannot say, that is an alarm."""
        if not self.is_current:
            version = self.report.metadata.get("task_version")
            return [f"It was scored by version {version} of the task, which is not the installed one."]
        try:
            return [*self.task.alarms(self.report, self.total), *curve_alarms(self.curves())]
        except Exception as error:
            return [f"The task's warnings are unknown: its code raised {builtin_kind(error)}."]

    def tables(self) -> list[Table]:
        """The report in the task's own tables or, where it cannot give them, the overall figures."""
        try:
            own = (self.task if self.is_current else Task()).tables(self.report)
            return [*own, *curve_tables(self.curves(), self.report.metrics)]
        except Exception as error:
            log.warning(f"Only the overall figures are shown: the task's tables raised {builtin_kind(error)}.")
        return list(Task().tables(self.report))


class ResultSet(Sequence[CaseResult]):
    """Case results in the order of their digests, whatever the order of adding, packed so that millions fit.

    A case takes one bytes object: its two raw hashes, the number of its tally and its place in the order of loading.
    Equal tallies are kept once. Equal cases are listed by their IDs, or else their places, so that runs pair by ID.
    Sums take them in the order of their predictions' digests, so that a report depends on neither.
    """

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._is_sorted = True
        self._listing: list[bytes] | None = None
        self._labels = Labels()
        self._distinct: list[tuple[Tally, Mapping[str, int]]] = []
        self._numbers: dict[tuple[Any, ...], bytes] = {}
        # A task may give many cases one tally object. Those that are known here by their address stay in `_distinct`.
        self._shared: dict[int, bytes] = {}

    def add(
        self, case_digest: str, prediction_digest: str, tally: Tally, outcomes: Mapping[str, int], place: int = 0
    ) -> None:
        """Add one case."""
        try:
            number = None if outcomes else self._shared.get(_address(tally))
            if number is None:
                number = self._number(tally, outcomes)
            hashes = unhexlify(case_digest[_PREFIX_LENGTH:] + prediction_digest[_PREFIX_LENGTH:])
        except (AttributeError, TypeError, ValueError):
            hashes = b""
        if len(hashes) != 64 or number is None:
            raise PluginMistake(_UNSOUND)
        self._packed.append(hashes + number + place.to_bytes(4))
        self._is_sorted = False
        self._listing = None

    def _number(self, tally: Tally, outcomes: Mapping[str, int]) -> bytes | None:
        """The place of a tally among the distinct ones, or None if it cannot be stored."""
        key = None if tally.rows else (*tally.counts, *tally.counts.values(), *outcomes.items())
        number = None if key is None else self._numbers.get(key)
        if number is not None:
            return number
        if not _can_be_stored(tally, outcomes):
            return None
        number = len(self._distinct).to_bytes(4)
        self._distinct.append((tally, outcomes))
        if key is not None:
            self._numbers[key] = number
            if not outcomes:
                self._shared[_address(tally)] = number
        return number

    def label(self, labels: Labels) -> None:
        """Attach each case's ID, cluster and groups."""
        self._labels = labels
        self._listing = None

    def digests(self) -> tuple[str, str]:
        """The fixture digest and the prediction digest."""
        return (
            digest_of_digests([packed[:32] for packed in self._sorted()]),
            digest_of_digests([packed[32:64] for packed in self._packed]),
        )

    def totals(self) -> tuple[Tally, Counter[str]]:
        """The sum of the tallies, and of the outcomes."""
        return self._sum(self._sorted())

    def totals_by_weight(self, cases: Sequence[bytes] | None = None) -> list[tuple[float, Tally]]:
        """Each weight, with the sum of the tallies that have it. Without weights there are none."""
        members: dict[float, list[bytes]] = {}
        if self._labels.weights:
            for packed in cases or self._sorted():
                members.setdefault(self._labels.weights[int.from_bytes(packed[68:])], []).append(packed)
        return [(weight, self._sum(members[weight])[0]) for weight in sorted(members)]

    def weights_digest(self) -> str | None:
        """A digest of which case has which weight, if they have any."""
        if not self._labels.weights:
            return None
        return digest(sorted((case.paired_by, repr(case.weight)) for case in self))

    def group_totals(self) -> Iterator[tuple[str, str, Tally, list[tuple[float, Tally]]]]:
        """Each attribute and value of the cases' groups, with the sum of its tallies, and its sums by weight."""
        for (attribute, value), cases in self._group_members().items():
            yield attribute, value, self._sum(cases)[0], self.totals_by_weight(cases)

    def group_digests(self) -> dict[str, str]:
        """For each attribute, a digest of which case is in which group."""
        groups: dict[str, dict[str, str]] = {}
        for (attribute, value), cases in self._group_members().items():
            groups.setdefault(attribute, {})[value] = digest_of_digests(packed[:32] for packed in cases)
        return {attribute: digest(members) for attribute, members in groups.items()}

    def _group_members(self) -> dict[tuple[str, str], list[bytes]]:
        members: dict[tuple[str, str], list[bytes]] = {}
        if self._labels.groups:
            for packed in self._sorted():
                for group in self._labels.groups[int.from_bytes(packed[68:])].items():
                    members.setdefault(group, []).append(packed)
        return members

    def _sum(self, cases: Sequence[bytes]) -> tuple[Tally, Counter[str]]:
        counts: Counter[str] = Counter()
        rows: dict[str, list[Mapping[str, Any]]] = {}
        all_outcomes: Counter[str] = Counter()
        for number, times in Counter(map(itemgetter(slice(64, 68)), cases)).items():
            tally, outcomes = self._distinct[int.from_bytes(number)]
            for name, count in tally.counts.items():
                counts[name] += count * times
            for name, count in outcomes.items():
                all_outcomes[name] += count * times
            for unit, unit_rows in tally.rows.items():
                rows.setdefault(unit, []).extend(unit_rows)
        return Tally(Counter(dict(sorted(counts.items()))), rows), all_outcomes

    def __len__(self) -> int:
        return len(self._packed)

    def __iter__(self) -> Iterator[CaseResult]:
        return map(self._unpack, self._listed())

    def __getitem__(self, index: Any) -> Any:
        found = self._listed()[index]
        if isinstance(index, slice):
            return [self._unpack(packed) for packed in found]
        return self._unpack(found)

    def _sorted(self) -> list[bytes]:
        if not self._is_sorted:
            self._packed.sort()
            self._is_sorted = True
        return self._packed

    def _listed(self) -> list[bytes]:
        if self._listing is None:
            self._listing = self._sorted()
            if any(one[:32] == other[:32] for one, other in pairwise(self._listing)):
                self._listing = sorted(self._listing, key=self._listing_order)
        return self._listing

    def _listing_order(self, packed: bytes) -> tuple[bytes, str, int]:
        place = int.from_bytes(packed[68:])
        case_id = self._labels.ids[place] if self._labels.ids else None
        return packed[:32], case_id or "", place

    def _unpack(self, packed: bytes) -> CaseResult:
        tally, outcomes = self._distinct[int.from_bytes(packed[64:68])]
        place = int.from_bytes(packed[68:])
        ids, clusters, groups, comparison_digests, weights, strata = self._labels
        return CaseResult(
            PREFIX + packed[:32].hex(),
            PREFIX + packed[32:64].hex(),
            tally,
            outcomes,
            ids[place] if ids else None,
            clusters[place] if clusters else None,
            groups[place] if groups else {},
            comparison_digests[place] if comparison_digests else None,
            weights[place] if weights else None,
            strata[place] if strata else None,
        )


def _can_be_stored(tally: Tally, outcomes: Mapping[str, int]) -> bool:
    if tally.rows:
        canonical_json(dict(tally.rows))
    # Only whole numbers add up to the same sum in any order.
    return all(
        type(name) is str and isinstance(count, int) for name, count in (*tally.counts.items(), *outcomes.items())
    )
