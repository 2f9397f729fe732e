"""Each event's timeline, from ready to detected."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from benchreg import Run, Tally
from benchreg_biosurveillance._display.daily import last_day
from benchreg_biosurveillance._display.dates import shared_start
from benchreg_biosurveillance._display.style import BLUE, GREEN, GREY, ORANGE, RED, WIDTH, count_days, short, wrapped
from benchreg_biosurveillance._spelling import shown_event_ids

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: More rows than this do not fit a printed page with their names.
MOST_EVENTS = 70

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
    is_named = count <= MOST_EVENTS
    figure.set_size_inches(WIDTH, 1.6 + (0.125 * count if is_named else 2.4))
    panels = figure.subplots(1, len(runs), sharey=True, squeeze=False)[0]
    legend: dict[str, Any] = {}
    for run, axes in zip(runs, panels, strict=True):
        if is_named:
            legend |= _draw_named(axes, run, len(runs))
        else:
            legend |= _draw_sorted(axes, run, *_delay_range(runs))
        axes.set_title(wrapped(run.report.model_name, 84 // len(runs)), fontsize="small")
        axes.spines[["top", "right"]].set_visible(False)
    if not is_named:
        panels[0].set_ylabel("Events, by delay")
    figure.legend(list(legend.values()), list(legend), loc="outside upper right", ncols=len(legend), frameon=False)


def _delay_range(runs: Sequence[Run]) -> tuple[int, int]:
    """The least and the greatest delay, so that the panels have one scale."""
    delays = [0]
    for run in runs:
        for event in run.total.rows["event"]:
            delays += [event["delay"] or 0, event["review_delay"] or 0]
    return min(delays), max(delays)


def _last_replayed(tally: Tally) -> int:
    """The last day on which an event could be detected, which may lie after the scored period."""
    day: int = tally.rows["timeline"][0].get("followed_until", last_day(tally))
    return day


def _draw_named(axes: Axes, run: Run, panels: int) -> dict[str, Any]:
    ends = {event["id"]: _last_replayed(case.tally) for case in run.cases for event in case.tally.rows["event"]}
    events = sorted(run.total.rows["event"], key=lambda event: (event["ready_day"], event["id"]))
    names = shown_event_ids(ends)
    max_delay = run.report.metadata["options"].get("max_delay")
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
            missed_on = ends[event["id"]] if max_delay is None else min(ends[event["id"]], ready + max_delay)
            points["Missed"].append((missed_on, place))
            axes.plot([ready, missed_on], [place, place], color=RED, linestyle=":")
        else:
            points["Detected"].append((ready + event["delay"], place))
            axes.plot([ready, ready + event["delay"]], [place, place], color=BLUE)
    axes.set_yticks(range(len(events)), [short(names[event["id"]], 24) for event in events], fontsize=7)
    start = shared_start([run])
    axes.set(xlabel="Date" if start else "Day", ylim=(len(events) - 0.4, -0.6), axisbelow=True)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color="#e8e8e8", linewidth=0.5)
    count_days(axes, max(_last_replayed(case.tally) for case in run.cases), start, panels=panels)
    return {
        label: axes.plot(*zip(*places, strict=True), linestyle="none", **{"markersize": 3.5, **_MARKS[label]})[0]
        for label, places in points.items()
        if places
    }


def _draw_sorted(axes: Axes, run: Run, earliest: int, latest: int) -> dict[str, Any]:
    """Rows that touch, as one shape, so that the page's size does not grow with the events."""
    events = run.total.rows["event"]
    delays, edges = _staircase(events, "delay")
    legend: dict[str, Any] = {}
    for label, colour, bound in (("Early", GREEN, min), ("Late", ORANGE, max)):
        lengths = [bound(0, delay) for delay in delays]
        if any(lengths):
            legend[label] = axes.stairs(lengths, edges, orientation="horizontal", baseline=0, fill=True, color=colour)
    if 0 in delays:
        # A bar of no days has no width, so these are a line.
        place = delays.index(0)
        rows = edges[place : place + 2]
        (legend["On the day"],) = axes.plot([0, 0], rows, color=BLUE, linewidth=4, solid_capstyle="butt")
    if edges[-1] < len(events):
        legend["Missed"] = axes.axhspan(edges[-1], len(events), facecolor="none", edgecolor=RED, hatch="xxx", lw=0)
    if run.report.metrics["overall"].get("reviewed_events"):
        steps = _staircase(events, "review_delay")
        legend["Reviewed"] = axes.stairs(*steps, orientation="horizontal", baseline=None, color="black")
    margin = max(1, (latest - earliest) / 30)
    axes.set(xlabel="Days after ready", xlim=(earliest - margin, latest + margin), ylim=(len(events), 0))
    axes.locator_params(integer=True)
    return legend


def _staircase(events: Sequence[Mapping[str, Any]], name: str) -> tuple[list[int], list[int]]:
    """The different delays in order, and the rows between which each holds."""
    counts = Counter(event[name] for event in events if event[name] is not None)
    delays = sorted(counts)
    return delays, list(accumulate((counts[delay] for delay in delays), initial=0))
