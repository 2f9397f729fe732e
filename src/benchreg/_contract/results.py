"""A finished run, and a case as it finishes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import field, frozen

from benchreg._contract.curve import CURVE, Curve, curves_of, slice_at
from benchreg._contract.curve_display import curve_alarms, curve_tables
from benchreg._contract.declarations import Card
from benchreg._contract.display import Table
from benchreg._contract.report import WEIGHTS, BenchmarkReport
from benchreg._contract.result_set import CaseResult, ResultSet
from benchreg._contract.summary import summarised
from benchreg._contract.tally import Metric, Tally
from benchreg._contract.task import Task
from benchreg._contract.timing import Timing
from benchreg._errors import builtin_kind, log

if TYPE_CHECKING:
    from benchreg._contract.details import Details

#: The group of the cases whose own value may identify somebody.
HIDDEN_GROUP = "(hidden)"


@frozen
class RowClusters:
    """Clusters of a tally's rows, such as events. `numbers` has one for each row of the kind `unit`, by its "id"."""

    name: str
    unit: str
    numbers: dict[str, int] = field(repr=False)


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
