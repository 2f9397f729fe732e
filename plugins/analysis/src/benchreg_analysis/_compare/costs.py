"""What each system takes: time, tokens and money. None of it comes from a report."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from attrs import frozen

from benchreg import Cell, Run, Table, UsageError, suggest
from benchreg_analysis._compare.loading import LoadedRun

#: The price of a million prompt tokens, and of a million completion tokens.
Price: TypeAlias = Sequence[float]
#: One price for all systems, or one for each by its name. The name "" stands for all others.
Prices: TypeAlias = Price | Mapping[str, Price]

_TOKENS = ("prompt_tokens", "completion_tokens")
_USAGE = "--price takes [SYSTEM=]INPUT,OUTPUT, the prices of a million tokens, such as gpt-4o=2.50,10."


@frozen(kw_only=True)
class Cost:
    """A system's seconds and tokens per case, and its price for 1,000 cases. What is not known is None."""

    median_seconds: float | None = None
    p95_seconds: float | None = None
    prompt_tokens: float | None = None
    completion_tokens: float | None = None
    cost_per_1000_cases: float | None = None


def read_prices(flags: Sequence[str]) -> dict[str, Price]:
    """The values of `--price`."""
    prices: dict[str, Price] = {}
    for flag in flags:
        name, _, amounts = flag.rpartition("=")
        if name in prices:
            raise UsageError(f"--price gives two prices for {name or 'all systems'}.")
        try:
            prices[name] = [float(amount) for amount in amounts.split(",")]
        except ValueError:
            raise UsageError(_USAGE) from None
    return prices


def find_costs(systems: Sequence[LoadedRun], prices: Mapping[str, Price]) -> dict[str, Cost]:
    """By name, the cost of each system that has a time, tokens or a price."""
    costs = {}
    for system in systems:
        price = prices.get(system.name) or prices.get(system.label) or prices.get("")
        cost = _cost(system.finished, price)
        if price or cost != Cost():
            costs[system.name] = cost
    return costs


def checked_prices(prices: Prices | None, systems: Sequence[LoadedRun]) -> Mapping[str, Price]:
    """A caller's prices by name. Each name must be a system's."""
    if prices is None:
        return {}
    by_name = prices if isinstance(prices, Mapping) else {"": prices}
    names = {name for system in systems for name in (system.name, system.label)}
    for name, price in by_name.items():
        if name and name not in names:
            raise UsageError(f"--price names {name!r}, which is not one of the systems. {suggest(name, names)}")
        if not isinstance(price, list | tuple) or len(price) != len(_TOKENS) or not all(map(_is_amount, price)):
            raise UsageError(_USAGE)
    return by_name


def _is_amount(amount: Any) -> bool:
    return isinstance(amount, int | float) and 0 <= amount < 1e15 and math.isfinite(amount)


def _cost(runs: Sequence[Run], price: Price | None) -> Cost:
    timings = [run.timing for run in runs if run.timing]
    prompt, completion = (_per_case(runs, name) for name in _TOKENS)
    money = None
    if price and prompt is not None and completion is not None:
        money = (prompt * price[0] + completion * price[1]) / 1_000
    return Cost(
        median_seconds=statistics.median(timing.median_seconds for timing in timings) if timings else None,
        p95_seconds=statistics.median(timing.p95_seconds for timing in timings) if timings else None,
        prompt_tokens=prompt,
        completion_tokens=completion,
        cost_per_1000_cases=money,
    )


def _per_case(runs: Sequence[Run], name: str) -> float | None:
    """Over the cases that were really sent. Those that saved responses answered would make a system look cheap."""
    amount = cases = 0
    for run in runs:
        usage, sent = (run.timing.usage, run.timing.cases) if run.timing else (run.usage, len(run.cases))
        if name in usage and not usage.get("saved_responses_used"):
            amount += usage[name]
            cases += sent
    return amount / cases if cases else None


def cost_columns(costs: Sequence[Cost], *, has_prices: bool) -> dict[str, list[Cell]]:
    """The columns that people read, by their headings, without those that would be empty."""
    columns: dict[str, list[Cell]] = {
        "Median time": [_duration(cost.median_seconds) for cost in costs],
        "95th percentile": [_duration(cost.p95_seconds) for cost in costs],
        "Tokens in": [_amount(cost.prompt_tokens) for cost in costs],
        "Tokens out": [_amount(cost.completion_tokens) for cost in costs],
    }
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    if has_prices:
        columns["Cost per 1,000"] = [_amount(cost.cost_per_1000_cases, places=2) for cost in costs]
    return columns


def cost_note(*, has_prices: bool) -> str:
    """How to read those columns."""
    note = "Time and tokens are per case, and time depends on the machine and its load."
    return f"{note} The cost is that of 1,000 cases, and needs a price and counted tokens." if has_prices else note


def cost_table(systems: Sequence[LoadedRun], prices: Mapping[str, Price]) -> Table | None:
    """A row for each system, or None where none has a time, tokens or a price."""
    costs = find_costs(systems, prices)
    if not costs:
        return None
    columns = cost_columns([costs.get(system.name, Cost()) for system in systems], has_prices=bool(prices))
    names = [system.name for system in systems]
    rows = [list(row) for row in zip(names, *columns.values(), strict=True)]
    return Table("Time and cost", ["System", *columns], rows, cost_note(has_prices=bool(prices)))


def _duration(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return f"{_amount(seconds)} s" if seconds >= 1 else f"{_amount(seconds * 1_000)} ms"


def _amount(amount: float | None, places: int = 0) -> str | None:
    """With three significant digits or more, so that a small amount never reads as 0."""
    if amount is None:
        return None
    needed = 2 - math.floor(math.log10(amount)) if amount else 0
    return f"{amount:.{min(9, max(places, needed))}f}"
