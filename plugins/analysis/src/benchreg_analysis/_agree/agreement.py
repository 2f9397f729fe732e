"""How far annotators agree, as data and as tables."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen

from benchreg import Cell, Table, format_count
from benchreg.tools import render

FORMAT_VERSION = 1


@frozen(kw_only=True)
class Agreement:
    """What `agree` found. `metrics` has `overall` and the task's slices, and `pairs` the overall figures of each pair.

    `cases` counts those that two annotators or more have, and `unshared_cases` the others, which are left out.
    `details` lists the `disputes`. It holds source text, so it is None unless it was asked for.
    """

    suite: str
    annotators: Sequence[str]
    options: Mapping[str, Any]
    cases: int
    unshared_cases: int
    metrics: Mapping[str, Any]
    pairs: Sequence[Mapping[str, Any]] = field(repr=False)
    disputes: int
    details: Table | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the details, as plain JSON data. The keys of `metrics` are at the top."""
        names = ("suite", "annotators", "options", "cases", "unshared_cases", "pairs", "disputes")
        return {**self.metrics, "format_version": FORMAT_VERSION, **{name: getattr(self, name) for name in names}}

    def to_json(self) -> str:
        """What `agree --json` prints, without the final newline."""
        return json.dumps(self.to_dict(), sort_keys=True, indent=2, ensure_ascii=False, allow_nan=False)

    def to_rows(self) -> list[dict[str, Any]]:
        """Tidy records for `pandas.DataFrame`: slice, metric and value, one figure each."""
        counts = {"cases": self.cases, "unshared_cases": self.unshared_cases, "disputes": self.disputes}
        slices: dict[str, Mapping[str, Any]] = {"overall": {**self.metrics["overall"], **counts}}
        for kind, own in self._slices().items():
            slices |= {f"{kind}.{name}": figures for name, figures in own.items()}
        rows = []
        for name, figures in slices.items():
            for metric, value in figures.items():
                rows.append({"slice": name, "metric": metric, "value": value})
        return rows

    def blocks(self) -> list[Table | str]:
        """The figures as people read them."""
        title = f"{self.suite}: {', '.join(self.annotators)} on {format_count(self.cases, 'shared case')}"
        rows = [*self.metrics["overall"].items(), ("disputes", self.disputes)]
        note = ""
        if self.unshared_cases:
            note = f"Left out: {format_count(self.unshared_cases, 'case')} that only one has."
        tables: list[Table | str] = [Table(title, ["Figure", "Value"], rows, note)]
        for kind, slices in self._slices().items():
            tables.append(_slice_table(kind, slices))
        return tables

    def _slices(self) -> dict[str, Mapping[str, Mapping[str, Any]]]:
        slices = {kind: own for kind, own in self.metrics.items() if kind != "overall"}
        if len(self.annotators) > 2:
            slices["by_pair"] = {" and ".join(pair["annotators"]): pair["overall"] for pair in self.pairs}
        return slices

    def _repr_markdown_(self) -> str:
        return render(self.blocks(), "markdown")


def _slice_table(kind: str, slices: Mapping[str, Mapping[str, Any]]) -> Table:
    """A row for each slice of one kind, such as by_label. A figure that is null in all of them has no column."""
    metrics = []
    for metric in next(iter(slices.values()), ()):
        if any(figures[metric] is not None for figures in slices.values()):
            metrics.append(metric)
    rows: list[list[Cell]] = []
    for name, figures in slices.items():
        rows.append([name, *(figures[metric] for metric in metrics)])
    return Table(kind.replace("_", " ").capitalize(), [kind.removeprefix("by_"), *metrics], rows)
