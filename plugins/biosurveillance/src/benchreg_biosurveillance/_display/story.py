"""What happened with one event: its reports, milestones, items and review."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from benchreg import Run
from benchreg_biosurveillance._display.style import BLUE, GREEN, GREY, RED, WIDTH, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Each kind's lane, its name in the legend, and its look.
_KINDS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "unverified": ("Reports", "Unverified", {"marker": "o", "facecolors": "none", "edgecolors": GREY}),
    "corroborated": ("Reports", "Corroborated", {"marker": "o", "color": GREEN}),
    "withdrawn": ("Reports", "Withdrawn", {"marker": "x", "color": "black"}),
    "supported": ("Items", "Supported", {"marker": "D", "color": BLUE}),
    "unsupported": ("Items", "Unsupported", {"marker": "v", "facecolors": "none", "edgecolors": RED}),
    "reviewed": ("Review", "Reviewed", {"marker": "s", "color": GREY}),
}
_MOST_COUNTS = 40


class Story(NamedTuple):
    """One event in one run. `start` is the date of its timeline's day 1, if that is known."""

    run: Run
    start: str | None
    rows: Sequence[Mapping[str, Any]]


def stories(runs: Sequence[Run]) -> dict[tuple[str, str], list[Story]]:
    """By the digest of the cases and the event's ID, the runs that recorded its story."""
    found: dict[tuple[str, str], list[Story]] = {}
    for run in runs:
        by_event: dict[str, tuple[str | None, list[Mapping[str, Any]]]] = {}
        for case in run.cases:
            for row in case.tally.rows.get("story", ()):
                by_event.setdefault(row["event"], (case.tally.rows["timeline"][0].get("start"), []))[1].append(row)
        for event_id in sorted(by_event):
            found.setdefault((run.report.metadata["fixture_digest"], event_id), []).append(
                Story(run, *by_event[event_id])
            )
    return found


def _last_counted_days(story: Story) -> list[int]:
    """The last day on which an item detects the event, if `max_delay` sets one."""
    max_delay = story.run.report.metadata["options"].get("max_delay")
    if max_delay is None:
        return []
    return [row["day"] + max_delay for row in story.rows if row["kind"] == "milestone:ready"]


def draw_story(told: Sequence[Story], figure: Figure) -> None:
    """A lane for the reports, and then each run's items and review. Milestones are lines across them."""
    axes = figure.subplots()
    lanes: list[str] = []
    legend: dict[str, Any] = {}
    for number, (run, _, rows) in enumerate(told):
        for lane in (
            ("Reports",) * (number == 0) + ("Items",) + ("Review",) * ("peak_backlog" in run.report.metrics["overall"])
        ):
            lanes.append(lane if lane == "Reports" or len(told) == 1 else f"{lane}: {short(run.report.model_name, 26)}")
            height = len(lanes) - 1
            for kind, (own_lane, label, look) in _KINDS.items():
                marks = [row for row in rows if row["kind"] == kind and own_lane == lane]
                if marks:
                    legend[label] = axes.scatter(
                        [row["day"] for row in marks], [height] * len(marks), s=32, zorder=3, **look
                    )
            totals: dict[int, int] = {}
            for row in rows:
                if _KINDS.get(row["kind"], ("",))[0] == lane:
                    totals[row["day"]] = totals.get(row["day"], 0) + row["count"]
            for day, total in totals.items() if len(totals) <= _MOST_COUNTS else ():
                if total > 1:
                    axes.annotate(
                        f"{total:,}", (day, height), (0, 6), textcoords="offset points", ha="center", fontsize=7
                    )

    milestones: dict[int, dict[str, None]] = {}
    for row in (row for story in told for row in story.rows if row["kind"].startswith("milestone:")):
        milestones.setdefault(row["day"], {})[row["kind"].removeprefix("milestone:")] = None
    for story in told:
        for day in _last_counted_days(story):
            milestones.setdefault(day, {})["max_delay"] = None
    for place, (day, names) in enumerate(sorted(milestones.items())):
        axes.axvline(day, color="black", linewidth=0.8, linestyle="-" if "ready" in names else "--")
        top = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "ha": "center", "fontsize": 8}
        axes.annotate(short(", ".join(names), 40), (day, 1), (0, 3 + 10 * (place % 2)), **top)  # type: ignore[arg-type]

    days = [row["day"] for story in told for row in story.rows] + list(milestones)
    margin = max(1, (max(days) - min(days)) / 20)
    axes.set(xlim=(min(days) - margin, max(days) + margin), ylim=(len(lanes) - 0.5, -0.6))
    axes.set_yticks(range(len(lanes)), lanes)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color="#e8e8e8")
    axes.locator_params(axis="x", integer=True, nbins=6)
    axes.spines[["top", "right", "left"]].set_visible(False)
    if start := told[0].start:
        axes.xaxis.set_major_formatter(lambda day, _: str(date.fromisoformat(start) + timedelta(round(day) - 1)))
    else:
        axes.set_xlabel("Day")
    figure.set_size_inches(WIDTH, 1.3 + 0.4 * len(lanes))
    if legend:
        figure.legend(list(legend.values()), list(legend), loc="outside lower center", ncols=len(legend), frameon=False)
