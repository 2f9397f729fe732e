"""The queue by day: what went in, and what was left waiting."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from operator import add
from typing import TYPE_CHECKING

from benchreg import Run, Tally
from benchreg_biosurveillance._display.dates import shared_start
from benchreg_biosurveillance._display.style import BLUE, COLOURS, DASHES, GREY, ORANGE, RED, WIDTH, count_days, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: A tally counts these among its `detections`, and has them only on the days that have any.
_UNCOUNTED = ("too_late", "other_period")
_LAYERS = (
    ("detections", "Detections", {"facecolor": BLUE, "edgecolor": BLUE}),
    ("too_late", "Past max_delay", {"facecolor": ORANGE, "edgecolor": ORANGE}),
    ("other_period", "Another period's", {"facecolor": "white", "edgecolor": BLUE, "hatch": "......"}),
    ("unsupported", "Unsupported", {"facecolor": "white", "edgecolor": RED, "hatch": "//////"}),
    ("duplicates", "Duplicates", {"facecolor": "#d9d9d9", "edgecolor": GREY}),
)


def last_day(tally: Tally) -> int:
    """The last day that a timeline's tally covers."""
    day: int = tally.rows["timeline"][0].get("last_day", tally.counts["days"])
    return day


def longest_window(runs: Sequence[Run]) -> int:
    """The days of the longest timeline in any of the runs."""
    return max(last_day(case.tally) for run in runs for case in run.cases)


def _by_day(run: Run, name: str) -> list[int]:
    sums = [0] * longest_window([run])
    for row in run.total.rows.get("day", ()):
        sums[row["day"] - 1] += row.get(name, 0)
        if name == "detections":
            sums[row["day"] - 1] -= sum(row.get(other, 0) for other in _UNCOUNTED)
    return sums


def draw_items(runs: Sequence[Run], figure: Figure) -> None:
    """A panel for each run, with its items stacked by outcome and its watch list as a line."""
    figure.set_size_inches(WIDTH, 0.9 + 1.35 * len(runs))
    legend = {}
    start = shared_start(runs)
    panels = figure.subplots(len(runs), sharex=True, squeeze=False)[:, 0]
    for run, axes in zip(runs, panels, strict=True):
        floor = [0] * longest_window([run])
        edges = [day + 0.5 for day in range(len(floor) + 1)]
        for name, label, look in _LAYERS:
            heights = _by_day(run, name)
            if name in _UNCOUNTED and not any(heights):
                continue
            top = list(map(add, floor, heights))
            legend[label] = axes.stairs(top, edges, baseline=floor, fill=True, linewidth=0, **look)
            floor = top
        watched = _by_day(run, "watched")
        if any(watched):
            legend["Newly watched"] = axes.stairs(watched, edges, color="black", linestyle="--", linewidth=0.9)
        axes.set_title(short(run.report.model_name, 80), loc="left", fontsize="medium")
        axes.set_ylim(0, 1.05 * max(1, *floor, *watched))
        axes.set_ylabel("Items")
        axes.locator_params(axis="y", integer=True, nbins=3)
        count_days(axes, longest_window(runs), start)
    panels[-1].set_xlabel("Date" if start else "Day")
    figure.legend(list(legend.values()), list(legend), loc="outside upper right", ncols=len(legend), frameon=False)


def draw_backlog(runs: Sequence[Run], figure: Figure) -> None:
    """A line for each run."""
    figure.set_size_inches(WIDTH, 3 + 0.11 * len(runs))
    axes = figure.subplots()
    lines, labels = [], []
    for run, colour, dash in zip(runs, cycle(COLOURS), cycle(DASHES)):
        backlog = _by_day(run, "backlog")
        lines += axes.plot(range(1, len(backlog) + 1), backlog, color=colour, linestyle=dash)
        name, capacity = run.report.model_name, run.report.metadata["options"].get("capacity")
        labels.append(short(name if "capacity" in name or capacity is None else f"{name} (capacity={capacity})", 50))
    start = shared_start(runs)
    axes.set(xlabel="Date" if start else "Day", ylabel="Items waiting")
    axes.set_ylim(top=max(1, axes.get_ylim()[1]))
    axes.locator_params(axis="y", integer=True)
    count_days(axes, longest_window(runs), start)
    figure.legend(lines, labels, loc="outside lower center", ncols=2, frameon=False, fontsize="small")
