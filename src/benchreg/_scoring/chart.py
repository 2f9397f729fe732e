"""The chart of a scorecard: scores by slice, with a marker for each system."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "os^Dv<>PX*"

#: Scores by system, then by panel, then by row. A score that is missing or None is not drawn.
Scores: TypeAlias = Mapping[str, Mapping[str, Mapping[str, float | None]]]


def draw_scores(rows: Sequence[str], scores: Scores, figure: Figure) -> None:
    """Side-by-side dot plots from 0 to 1, which share their rows."""
    panels = list(next(iter(scores.values())))
    row_height = min(0.25 + 0.09 * len(scores), 1.0)
    figure.set_size_inches(8, 1.2 + row_height * len(rows) + 0.2 * (len(scores) // 3))
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, panel in zip(grid, panels, strict=True):
        for number, (system, marker) in enumerate(zip(scores, cycle(_MARKERS))):
            shift = 0.7 * ((number + 0.5) / len(scores) - 0.5)
            own = scores[system][panel]
            points = {}
            for index, row in enumerate(rows):
                if own.get(row) is not None:
                    points[index + shift] = own[row]
            axes.plot(list(points.values()), list(points), linestyle="none", marker=marker, clip_on=False)
        for index in range(0, len(rows), 2):
            axes.axhspan(index - 0.5, index + 0.5, color="0.95", zorder=0)
        axes.set(title=panel, xlim=(-0.04, 1.04), ylim=(max(len(rows), 1) - 0.5, -0.5))
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
        axes.set_yticks(range(len(rows)), rows)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", color="0.85")
        axes.grid(axis="y", visible=False)
    figure.legend(grid[0].get_lines(), list(scores), loc="outside lower center", ncols=3, frameon=False)
