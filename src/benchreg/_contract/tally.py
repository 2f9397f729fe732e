"""What scoring a case yields, and how headline metrics derive from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from attrs import Factory, frozen


@frozen
class Tally:
    """Exact counts that add up over cases and, where a task needs them, rows for smaller units.

    `counts` maps names to whole numbers; a missing name counts as 0. `rows` maps a unit, such as "event", to flat JSON
    records. A unit that a `Metric` resamples needs an `id` in each row, unique within the case, to pair it across
    runs. Tallies are stored in run folders, so they hold no source text and no offsets.
    """

    counts: Mapping[str, int]
    rows: Mapping[str, Sequence[Mapping[str, Any]]] = Factory(dict)


@frozen
class Metric:
    """A headline metric: one that gets an interval, a paired test and a place on the leaderboard.

    `path` is its dotted place in `report.metrics`, such as "overall.recall"; where a report lacks it, it is left out.
    `unit` is what is resampled: "case", or a unit of the tallies' rows.

    `terms` takes one unit (a case's counts, in which a missing name is 0, or one row) and gives its share of the
    metric: `(numerator, denominator)` for a ratio of sums, or one number for a plain sum. That lets resampling be
    vectorised. Without it the task's `summarise` is called for each resample, which suits any formula and is slower.
    """

    path: str
    label: str
    better: Literal["higher", "lower"] = "higher"
    terms: Callable[[Mapping[str, Any]], tuple[float, float] | float] | None = None
    unit: str = "case"
