"""What is counted for a case, by its task and by its extractor, and how headline metrics derive from that."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, Literal

from attrs import Factory, define, frozen

from benchreg._errors import ContractBreach


@frozen
class Tally:
    """Exact counts that add up over cases and, where a task needs them, rows for smaller units.

    `counts` maps names to whole numbers; a missing name counts as 0. `rows` maps a unit, such as "event", to flat JSON
    records. A unit that a `Metric` resamples needs an `id` in each row, unique within the case, to pair it across
    runs. Tallies are stored in run folders, so they hold no source text and no offsets.
    """

    counts: Mapping[str, int]
    rows: Mapping[str, Sequence[Mapping[str, Any]]] = Factory(dict)


class WeightedCounts(Counter[str]):
    """The counts that `summarise` gets in a run with weights. `sample` has them as they were counted."""

    sample: Mapping[str, int]


@frozen
class Metric:
    """A headline metric: one that gets an interval, a paired test and a place on the leaderboard.

    `path` is its dotted place in `report.metrics`, such as "overall.recall"; where a report lacks it, it is left out.
    `unit` is what is resampled: "case", or a unit of the tallies' rows.

    `terms` takes one unit (a case's counts, in which a missing name is 0, or one row) and gives its share of the
    metric: `(numerator, denominator)` for a ratio of sums, or one number for a plain sum. That lets resampling be
    vectorised. Without it the task's `summarise` is called for each resample, which suits any formula and is slower.

    `is_share` says whether it lies from 0 to 1 by its nature, and so gets an exact bound near those. With None, a
    metric is taken for a share if it looks like one.

    `slice_terms` is for a mean of ratios, such as a macro F1, which has no `terms`. It takes a case's counts and gives
    `(numerator, denominator)` for each slice that the case adds to. The metric is the mean over the slices whose
    denominators do not add up to 0. That too lets resampling be vectorised.

    `fallback` is the path of a figure that equals it wherever a report lacks it, so that such runs can be compared.
    """

    path: str
    label: str
    better: Literal["higher", "lower"] = "higher"
    terms: Callable[[Mapping[str, Any]], tuple[float, float] | float] | None = None
    unit: str = "case"
    is_share: bool | None = None
    slice_terms: Callable[[Mapping[str, int]], Mapping[Hashable, tuple[float, float]]] | None = None
    fallback: str | None = None


@define(eq=False, repr=False)
class CaseCounters:
    """What has been counted for the current case or batch."""

    batched: bool = False
    outcomes: dict[str, int] = Factory(dict)
    usage: dict[str, int] = Factory(dict)
    seconds: float | None = None


current_counters: ContextVar[CaseCounters | None] = ContextVar("current_counters", default=None)


def count_outcome(name: str, amount: int = 1) -> None:
    """Count an outcome of this case, such as an unparseable answer. The sums enter the report's `metadata.counts`.

    `name` is a fixed word, and `amount` is added to its count. Call it on the thread that the host called.
    Outside a run it does nothing. A name that starts with "hint." is for `Task.check_run`, and enters no report.
    """
    counters = current_counters.get()
    if counters is None:
        return
    if counters.batched:
        raise ContractBreach("an outcome was counted for a batch", "count outcomes only without batch_size")
    counters.outcomes[name] = counters.outcomes.get(name, 0) + amount


def without_hints(outcomes: Mapping[str, int]) -> dict[str, int]:
    """The `outcomes` that a report has."""
    return {name: count for name, count in outcomes.items() if not name.startswith("hint.")}


def count_usage(name: str, amount: int = 1) -> None:
    """Add `amount` to the cost of this `name`, such as tokens. The sums are shown beside the report, not in it."""
    counters = current_counters.get()
    if counters is not None:
        counters.usage[name] = counters.usage.get(name, 0) + amount
