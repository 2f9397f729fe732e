"""Each event's timeline, from ready to detected."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import ceil, inf
from typing import TYPE_CHECKING, Any

from benchreg import Run
from benchreg_biosurveillance._showing._daily import longest_window
from benchreg_biosurveillance._showing._style import BLUE, GREEN, GREY, RED, WIDTH, count_days, short, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: More rows than this do not fit a printed page with their names.
MOST_EVENTS = 70
_PANELS_ACROSS = 4

_MARKS: dict[str, dict[str, Any]] = {
    "Early warning": {"marker": "<", "color": GREEN},
    "Ready": {"marker": "|", "color": "black", "markersize": 8},
    "Reviewed": {"marker": "s", "color": GREY, "markerfacecolor": "none", "markersize": 6},
    "Detected": {"marker": "o", "color": BLUE},
    "Missed": {"marker": "x", "color": RED, "markersize": 5},
}


def draw_events(runs: Sequence[Run], figure: Figure) -> None:
    """A panel for each run. The runs have the same events."""
    count = len(runs[0].total.rows["event"])
    down = ceil(len(runs) / _PANELS_ACROSS)
    across = ceil(len(runs) / down)
    is_named = count <= MOST_EVENTS
    figure.set_size_inches(WIDTH, 0.4 + down * (1.2 + (0.125 * count if is_named else 3)))
    panels = figure.subplots(down, across, sharey=True, squeeze=False).flatten()
    legend: dict[str, Any] = {}
    for run, axes in zip(runs, panels, strict=False):
        if is_named:
            legend |= _draw_named(axes, run)
        else:
            legend |= _draw_sorted(axes, run.total.rows["event"], longest_window([run]))
        axes.set_title(wrapped(run.report.model_name, 84 // across), fontsize="small")
        axes.spines[["top", "right"]].set_visible(False)
    for axes in panels[len(runs) :]:
        axes.set_visible(False)
    if not is_named:
        panels[0].set_ylabel("Events, by delay")
    figure.legend(list(legend.values()), list(legend), loc="outside upper right", ncols=len(legend), frameon=False)


def _draw_named(axes: Axes, run: Run) -> dict[str, Any]:
    last_day = {event["id"]: case.tally.counts["days"] for case in run.cases for event in case.tally.rows["event"]}
    events = sorted(run.total.rows["event"], key=lambda event: (event["ready_day"], event["id"]))
    is_finite = "peak_backlog" in run.report.metrics["overall"]
    points: dict[str, list[tuple[int, int]]] = {label: [] for label in _MARKS}
    for place, event in enumerate(events):
        ready, lead = event["ready_day"], max(event["queue_lead"], event["watch_lead"])
        points["Ready"].append((ready, place))
        if lead:
            points["Early warning"].append((ready - lead, place))
        if is_finite and event["review_delay"] is not None:
            points["Reviewed"].append((ready + event["review_delay"], place))
        if event["delay"] is None:
            points["Missed"].append((last_day[event["id"]], place))
            axes.plot([ready, last_day[event["id"]]], [place, place], color=RED, linestyle=":")
        else:
            points["Detected"].append((ready + event["delay"], place))
            axes.plot([ready, ready + event["delay"]], [place, place], color=BLUE)
    axes.set_yticks(range(len(events)), [short(event["id"], 24) for event in events], fontsize=7)
    axes.set(xlabel="Day", ylim=(len(events) - 0.4, -0.6), axisbelow=True)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color="#e8e8e8", linewidth=0.5)
    count_days(axes, longest_window([run]))
    return {
        label: axes.plot(*zip(*places, strict=True), linestyle="none", **{"markersize": 3.5, **_MARKS[label]})[0]
        for label, places in points.items()
        if places
    }


def _draw_sorted(axes: Axes, events: Sequence[Mapping[str, Any]], days: int) -> dict[str, Any]:
    """Rows that touch, as one shape, so that the page's size does not grow with the events."""
    delays = sorted(inf if event["delay"] is None else event["delay"] for event in events)
    starts = [place for place, delay in enumerate(delays) if not place or delay != delays[place - 1]]
    lengths = [delays[place] for place in starts if delays[place] != inf]
    edges = [*starts, len(delays)][: len(lengths) + 1]
    legend: dict[str, Any] = {}
    if lengths:
        shape = {"orientation": "horizontal", "baseline": -days / 60, "fill": True, "color": BLUE}
        legend["Detected"] = axes.stairs(lengths, edges, **shape)  # type: ignore[arg-type]
    if edges[-1] < len(delays):
        legend["Missed"] = axes.axhspan(edges[-1], len(delays), facecolor="none", edgecolor=RED, hatch="xxx", lw=0)
    axes.set(xlabel="Days after ready", xlim=(-days / 60, days), ylim=(len(delays), 0))
    axes.locator_params(integer=True)
    return legend
