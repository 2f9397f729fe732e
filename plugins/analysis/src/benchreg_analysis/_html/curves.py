"""The precision-recall curves of runs that were made with `curve=true`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain, cycle
from typing import TYPE_CHECKING

from benchreg import Curve, Picture, Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_PANELS = 12
_MAX_POINTS = 400
_ACROSS = 3
_MAX_TITLE = 36


def curve_pictures(runs: Sequence[Run]) -> list[Picture]:
    """A panel for each overall curve, then for the first curve of the slices with the most gold."""
    panels: dict[tuple[tuple[str, ...], str], dict[str, Curve]] = {}
    for run in runs:
        for curve in run.curves():
            if _is_drawn(curve):
                panels.setdefault((curve.path, curve.criterion), {})[run.report.model_name] = curve
    if not panels:
        return []
    order = sorted(panels, key=lambda key: (len(key[0]), -max(curve.gold for curve in panels[key].values())))
    shown = {}
    for path, criterion in order[:_MAX_PANELS]:
        title = " ".join(path[1:] or path)
        if criterion:
            title += f" ({criterion})"
        shown[title] = panels[path, criterion]
    caption = "A marker is the threshold with the best F1, which flatters a system if it is chosen on the test set."
    if len(order) > _MAX_PANELS:
        caption += f" These are {_MAX_PANELS} of {len(order):,} curves, and --format csv has all."
    return [Picture("Precision against recall", caption, partial(_draw, shown))]


def _is_drawn(curve: Curve) -> bool:
    """Whether a curve is an overall one or its slice's first, and has both gold and a confidence."""
    is_overall = len(curve.path) == 1
    if not curve.gold or (curve.prefix and not is_overall):
        return False
    return any(step[0] is not None for step in curve.steps)


def _draw(panels: Mapping[str, Mapping[str, Curve]], figure: Figure) -> None:
    systems = list(dict.fromkeys(chain.from_iterable(panels.values())))
    line_styles = dict(zip(systems, cycle(["-", "--", ":", "-."])))
    markers = dict(zip(systems, cycle("os^Dv<>PX*")))
    rows = math.ceil(len(panels) / _ACROSS)
    figure.set_size_inches(8, 0.6 + 2.3 * rows)
    lines = {}
    for place, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, _ACROSS, place)
        for system, curve in curves.items():
            points = curve.points()
            if not points:
                continue
            best = max(points, key=lambda point: point.f1)
            stride = 1 + len(points) // _MAX_POINTS
            drawn = sorted({*points[::stride], best, points[-1]}, reverse=True)
            (lines[system],) = axes.plot(
                [0, *(point.recall or 0 for point in drawn)],
                [point.precision for point in (drawn[0], *drawn)],
                drawstyle="steps-pre",
                color=f"C{systems.index(system)}",
                linestyle=line_styles[system],
                marker=markers[system],
                markevery=[1 + drawn.index(best)],
            )
        if len(title) > _MAX_TITLE:
            title = title[: _MAX_TITLE - 1] + "…"
        axes.set(title=title, xlabel="Recall", ylabel="Precision", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        axes.grid()
    figure.legend(list(lines.values()), list(lines), loc="outside lower center", ncols=3)
