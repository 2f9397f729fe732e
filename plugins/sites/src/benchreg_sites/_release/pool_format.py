"""What a pool holds."""

from __future__ import annotations

import json
from typing import Any, Literal

from attrs import asdict, frozen

from benchreg import Card, format_cell
from benchreg_sites._release.format import CountedFigure
from benchreg_sites._release.random_effects import RandomEffects
from benchreg_sites._release.ranges import range_text

FORMAT_VERSION = 2
WITHHELD = "withheld"


@frozen(kw_only=True)
class Site:
    """One release. `signer` is None unless its signature was checked."""

    name: str
    cases: int | None
    cases_range: list[int] | None = None
    min_cell: int
    rounded_to: int
    cluster: str | None
    signer: str | None
    release_digest: str

    @property
    def cases_text(self) -> str:
        """Its number of cases, as people read it."""
        return range_text(*self.cases_range) if self.cases_range else str(self.cases or WITHHELD)


@frozen(kw_only=True)
class SiteFigure:
    """What one site gave. Its figure lies from `range_low` to `range_high`, which are equal if it is exact.

    `low` and `high` are its 95% confidence interval. `weight` is its share of the random-effects estimate.
    """

    site: str
    value: float | None = None
    range_low: float | None = None
    range_high: float | None = None
    numerator: float | None = None
    denominator: float | None = None
    standard_error: float | None = None
    low: float | None = None
    high: float | None = None
    weight: float | None = None
    withheld: bool = False


@frozen(kw_only=True)
class Pooled(CountedFigure):
    """A figure over the sites that gave it, from their summed counts. With a `reference`, it is a difference.

    It lies from `low` to `high`, which are equal if every site's counts are exact. That is no confidence interval.
    """

    reference: str | None = None
    kind: Literal["proportion", "ratio", "total"] = "ratio"
    sites: list[SiteFigure]
    withheld_by: list[str]
    random_effects: RandomEffects | None = None

    @property
    def is_exact(self) -> bool:
        """Whether no site's counts are protected."""
        return self.low == self.high

    def text(self, low: float | None, high: float | None, *, is_exact: bool = False) -> str:
        """A range or an interval of this figure, as people read it. Only one that `is_exact` may show 1.000."""
        if low is None or high is None:
            return format_cell(None)
        if self.kind != "total":
            low, high = float(low), float(high)
        if low == high:
            return format_cell(low)
        if is_exact:
            return f"{format_cell(low)} to {format_cell(high)}"
        return range_text(low, high, is_proportion=self.kind == "proportion" and self.reference is None)


@frozen(kw_only=True)
class Pool:
    """The pooled figures and differences of some releases, and what a reader must know before trusting them."""

    task: str
    task_version: int
    options: dict[str, Any]
    card: Card
    sites: list[Site]
    pooled: list[Pooled]
    differences: list[Pooled]
    warnings: list[str]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Everything, as plain JSON data."""
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    def to_json(self) -> str:
        """What `pool --json` prints, without the final newline."""
        return json.dumps(self.to_dict(), sort_keys=True, indent=2, allow_nan=False)

    def to_rows(self) -> list[dict[str, Any]]:
        """Tidy records for `pandas.DataFrame`: for each figure, one a site, and one with no site for the pool.

        In each, `low` and `high` are the confidence interval, and `range_low` and `range_high` hold the true figure.
        """
        rows = []
        for each in (*self.pooled, *self.differences):
            named = {key: getattr(each, key) for key in ("system", "reference", "slice", "metric")}
            effects = {key: getattr(each.random_effects, key, None) for key in ("estimate", "low", "high", "i2")}
            whole = SiteFigure(
                site="",
                value=each.value,
                range_low=each.low,
                range_high=each.high,
                numerator=each.numerator,
                denominator=each.denominator,
            )
            rows += [named | asdict(site) | {"estimate": None, "i2": None} for site in each.sites]
            rows.append(named | asdict(whole) | effects)
        return rows
