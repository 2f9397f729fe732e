"""What a comparison found, as data."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import asdict, field, fields_dict, frozen

from benchreg import Table
from benchreg.tools import render
from benchreg_analysis._compare import one_table
from benchreg_analysis._compare.costs import Cost, Price
from benchreg_analysis._compare.decision_record import decision_record
from benchreg_analysis._compare.evidence import evidence
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._compare.repeats import Repeats
from benchreg_analysis._compare.scores import Sampler, Score
from benchreg_analysis._compare.tables import MISSING, SIGNIFICANCE

FORMAT_VERSION = 1


@frozen(kw_only=True)
class Difference:
    """One metric of a later run, `system`, less that of the first, `reference`.

    `low` and `high` bound the difference at 95%; where they are None, `note` says why. `p_value` has Holm's correction
    over the later runs. `exact` says that every permutation was counted. `missing` says that one run has no score.
    `slice` is "overall", or a group such as "groups.sex.F". `units_needed` and `cases_needed` answer `detect`.
    """

    metric: str
    label: str
    better: str
    reference: str
    system: str
    reference_value: float | None
    value: float | None
    difference: float | None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    uncorrected_p_value: float | None = None
    exact: bool | None = None
    unit: str
    units: int | None = None
    differing_units: int | None = None
    missing: bool = False
    note: str = ""
    slice: str = "overall"
    standard_error: float | None = None
    units_needed: int | None = None
    cases_needed: int | None = None

    @property
    def gain(self) -> float | None:
        """The difference, signed so that more is better."""
        if self.difference is None:
            return None
        return self.difference if self.better == "higher" else -self.difference

    @property
    def reading(self) -> str:
        """One word: better or worse (p below 0.05), same (no unit differs), unclear, untested or missing."""
        if self.missing:
            return MISSING
        if self.p_value is None or self.gain is None:
            return "untested"
        if self.p_value < SIGNIFICANCE:
            return "better" if self.gain > 0 else "worse"
        return "unclear" if self.differing_units else "same"

    def to_dict(self) -> dict[str, Any]:
        """The fields, and `reading`, as plain JSON data."""
        return {**asdict(self), "reading": self.reading}


@frozen
class Comparison:
    """Every run that was given, and a `Difference` for each later run and headline metric, overall and by group.

    By each system's name, `repeats` has what its runs come to, if they were taken as repeats, and `costs` has its time,
    tokens and price, if any is known. `is_one_table` says that it is shown with a row for each system.
    """

    systems: Sequence[LoadedRun]
    comparisons: Sequence[Difference]
    detect: float | None = None
    repeats: Mapping[str, Repeats] = field(factory=dict, kw_only=True, repr=False)
    costs: Mapping[str, Cost] = field(factory=dict, kw_only=True, eq=False)
    prices: Mapping[str, Price] = field(factory=dict, kw_only=True)
    is_one_table: bool = field(default=False, kw_only=True)
    _sampler: Sampler | None = field(default=None, kw_only=True, eq=False, repr=False)

    def scores(self) -> list[Score]:
        """Each system's headline figures or chosen slices, with their intervals."""
        return self._sampler.scores if self._sampler else []

    def to_table(self) -> Table:
        """The table with a row for each system."""
        return one_table.for_reading(self)

    def to_csv(self) -> str:
        """What `compare --format csv` prints, without the final newline."""
        return render([one_table.for_csv(self) if self.is_one_table else _tidy_table(self)], "csv")

    def to_rows(self) -> list[dict[str, Any]]:
        """The differences as tidy records, for `pandas.DataFrame`."""
        return [difference.to_dict() for difference in self.comparisons]

    def to_dict(self) -> dict[str, Any]:
        """Everything, as plain JSON data."""
        systems = [
            {
                "name": system.name,
                "suite": system.suite,
                "state": system.state,
                "missing": system.run is None,
                "alarms": system.alarms,
                "report_digest": system.run.report.metadata.get("report_digest") if system.run else None,
            }
            for system in self.systems
        ]
        content: dict[str, Any] = {"format_version": FORMAT_VERSION, "systems": systems, "comparisons": self.to_rows()}
        if self.detect is not None:
            content["detect"] = self.detect
        if self.is_one_table:
            content["scores"] = [asdict(score) for score in self.scores()]
        if self.repeats:
            content["repeats"] = {name: asdict(repeats) for name, repeats in self.repeats.items()}
        if self.costs:
            content["costs"] = {name: asdict(cost) for name, cost in self.costs.items()}
        return content

    def to_json(self) -> str:
        """What `compare --json` prints, without the final newline."""
        return json.dumps(self.to_dict(), sort_keys=True, indent=2, ensure_ascii=False, allow_nan=False)

    def to_markdown(self) -> str:
        """The decision record, with the recommendation and the next experiment left for the reader."""
        return decision_record(self)

    def _repr_markdown_(self) -> str:
        return render(evidence(self), "markdown")

    def of(self, system: LoadedRun) -> list[Difference]:
        """One later run's differences."""
        return [difference for difference in self.comparisons if difference.system == system.name]


def _tidy_table(comparison: Comparison) -> Table:
    """The differences with every field and digit, for CSV."""
    columns = [*fields_dict(Difference)]
    columns.insert(columns.index("note") + 1, "reading")
    first, *others = comparison.systems
    missing = [{"reference": first.name, "system": s.name, "missing": True, "reading": MISSING} for s in others]
    has_scores = any(system.run for system in comparison.systems)
    records: Sequence[dict[str, Any]] = comparison.to_rows() if has_scores else missing
    rows = []
    for record in records:
        cells = [record.get(name) for name in columns]
        rows.append([json.dumps(cell) if isinstance(cell, bool) else cell for cell in cells])
    return Table("", columns, rows)
