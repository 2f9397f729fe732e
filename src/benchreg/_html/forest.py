"""The page of a pool: a forest plot for each figure, drawn as rows of a table so that it reads without the picture."""

from __future__ import annotations

import math
import os

from attrs import frozen

from benchreg import Pool, Pooled, format_cell, write_file
from benchreg._html.page import environment, page_path

#: Past this many, the other figures are left to the JSON and the CSV.
_MOST_PLOTS = 600


@frozen
class Row:
    """A site, the summed counts or the random-effects estimate. `size` is the side of a site's square."""

    kind: str
    name: str
    value: float | None
    text: str
    ends: tuple[float, float] | None = None
    weight: str = ""
    size: float = 6


@frozen
class Plot:
    """One figure's rows, on an axis from the first tick to the last."""

    title: str
    rows: list[Row]
    ticks: list[float]
    centre: float | None
    marks_zero: bool
    note: str

    def x(self, value: float) -> float:
        """A value's place on an axis that is 300 wide, with a margin of 25."""
        return round(25 + 300 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


def forest_plot(pool: Pool, *, html: str | os.PathLike[str] | None = None) -> str:
    """The page of forest plots for what `benchreg.pool` returned, which is also written to `html` if that is given."""
    target = None if html is None else page_path(html)
    figures = sorted([*pool.pooled, *pool.differences], key=lambda each: each.slice != "overall")
    sections: dict[str, tuple[list[Plot], list[Plot]]] = {}
    for each in figures[:_MOST_PLOTS]:
        title = each.system if each.reference is None else f"{each.system} minus {each.reference}"
        sections.setdefault(title, ([], []))[each.slice != "overall"].append(_plot(each))
    template = environment().get_template("forest.html")
    page = template.render(pool=pool, sections=sections, left_out=len(figures[_MOST_PLOTS:]))
    if target:
        write_file(target, page.encode())
    return page


def _plot(pooled: Pooled) -> Plot:
    is_rate = any(site.denominator for site in pooled.sites)

    def text(value: float | None, ends: tuple[float, float] | None = None) -> str:
        shown = format_cell(float(value) if is_rate and value is not None else value)
        return f"{shown} ({format_cell(ends[0])} to {format_cell(ends[1])})" if ends else shown

    rows = []
    for site in pooled.sites:
        value, ends = site.value, None if site.low is None or site.high is None else (site.low, site.high)
        weight, size = ("", 6.0) if site.weight is None else (f"{site.weight:.0%}", round(4 + 11 * site.weight**0.5, 1))
        rows.append(
            Row("site", site.site, value, "withheld" if site.withheld else text(value, ends), ends, weight, size)
        )
    rows.append(Row("summed", "Summed counts", pooled.value, text(pooled.value)))
    note = "No random-effects estimate: it takes a rate with a standard error at two sites or more."
    if effects := pooled.random_effects:
        ends = (effects.low, effects.high)
        rows.append(Row("random", "Random effects", effects.estimate, text(effects.estimate, ends), ends))
        note = f"I² {effects.i2:.0%}, τ² {effects.tau2:.2g}."
    is_difference = pooled.reference is not None
    points = [point for row in rows if row.value is not None for point in row.ends or [row.value]]
    points += [0] * (is_difference or not points)
    ticks = _ticks(min(points), max(points))
    return Plot(pooled.label, rows, ticks, effects.estimate if effects else None, is_difference, note)


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers that span a range."""
    span = max(high - low, abs(high) / 100) or 0.1
    unit = 10.0 ** math.floor(math.log10(span / 4))
    step = next(size * unit for size in (1, 2, 5, 10, 20) if span <= 4 * size * unit)
    first = math.floor(low / step)
    return [place * step for place in range(first, max(math.ceil(high / step), first + 1) + 1)]
