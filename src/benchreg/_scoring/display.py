"""A scorecard's tables and chart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from benchreg._contract.display import Cell, Table
from benchreg._contract.results import Run
from benchreg._scoring.chart import draw_scores
from benchreg._scoring.figures import Figure, Mean, Slices, is_share
from benchreg._scoring.metrics import in_declared_order
from benchreg._scoring.names import HIDDEN_NAME
from benchreg._scoring.scorecard import Path, Scorecard

if TYPE_CHECKING:
    from benchreg._contract.details import Picture

_MOST_ROWS = 60
_MOST_DRAWN = 30
_MOST_HIDDEN = 3
_MOST_PANELS = 3


def scorecard_tables(scorecard: Scorecard, metrics: Mapping[str, Any]) -> list[Table]:
    """A table for each family of slices. The overall figures are the first one's top row if they fit its columns."""
    families = list(scorecard.slices.values())
    found = []
    if not families or not _can_lead(scorecard, families[0]):
        found.append(_overall_table(scorecard, metrics["overall"]))
    for family in families:
        table = _slice_table(scorecard, family, metrics, with_overall=not found)
        if table.rows:
            found.append(table)
    return found


def _columns(scorecard: Scorecard, family: Slices) -> Sequence[str]:
    return family.columns or list(scorecard.figures_of(family))


def _can_lead(scorecard: Scorecard, family: Slices) -> bool:
    columns = _columns(scorecard, family)
    averaged = {key for key, mean in scorecard.means.items() if mean.over == family.key and mean.of in columns}
    shows_headlines = set(scorecard.headlines) <= {*columns, *averaged}
    return len(family.headings) == 1 and set(columns) <= scorecard.figures.keys() and shows_headlines


def _overall_table(scorecard: Scorecard, overall: Mapping[str, Any]) -> Table:
    figures: dict[str, Figure | Mean] = {**scorecard.figures, **scorecard.means}
    headings = []
    row = []
    for key in scorecard.columns or figures:
        headings.append(figures[key].label)
        row.append(overall[key])
    return Table("Overall", headings, [row])


def _slice_table(scorecard: Scorecard, family: Slices, metrics: Mapping[str, Any], *, with_overall: bool) -> Table:
    keys = _columns(scorecard, family)
    slices = dict(scorecard.reported(family, metrics))
    paths, note = _commonest(family, slices, _MOST_ROWS)
    rows: list[list[Cell]] = []
    if with_overall:
        overall = metrics["overall"]
        rows.append(_row(["overall"], overall, keys))
        means = {mean.of: overall[key] for key, mean in scorecard.means.items() if mean.over == family.key}
        if means and len(paths) > 1:
            rows.append(_row(["macro average"], means, keys))
    for path in paths:
        rows.append(_row(path, slices[path], keys))
    figures = scorecard.figures_of(family)
    headings = [*family.headings, *(figures[key].label for key in keys)]
    return Table(family.key.replace("_", " ").capitalize(), headings, rows, f"{family.note} {note}".strip())


def _row(names: Sequence[str], figures: Mapping[str, Any], keys: Sequence[str]) -> list[Cell]:
    return [*names, *(figures.get(key, "") for key in keys)]


def _commonest(family: Slices, slices: Mapping[Path, Mapping[str, Any]], limit: int) -> tuple[list[Path], str]:
    """The slices to show, in order, and a sentence if some are left out. Empty ones of a nested family are dropped."""
    sizes = {}
    for path, figures in slices.items():
        is_filled = any(figures.values())
        if is_filled or len(path) == 1:
            sizes[path] = _size(figures)
    ranked = sorted(sizes, key=lambda path: (-sizes[path], path))
    hidden = [path for path in ranked if path[-1].startswith(HIDDEN_NAME)]
    left_out = set(hidden[_MOST_HIDDEN:])
    kept = [path for path in ranked if path not in left_out][:limit]
    note = ""
    if len(kept) < len(ranked):
        note = f"The {len(kept)} commonest of {len(ranked):,} are shown, and --json has all."
    return in_declared_order(kept, family.always), note


def _size(figures: Mapping[str, Any]) -> int:
    """How common a slice is: the sum of its figures whose keys end in _count, or else of all its whole numbers."""
    counts = {key: value for key, value in figures.items() if type(value) is int}
    named = [value for key, value in counts.items() if key.endswith("_count")]
    return sum(named or counts.values())


def pictures(scorecard: Scorecard, runs: Sequence[Run]) -> list[Picture]:
    """Each system's scores in the first family of slices, with a panel for each of its first three proportions."""
    from benchreg._contract.details import Picture

    family = next(iter(scorecard.slices.values()), None)
    if family is None:
        return []
    figures = scorecard.figures_of(family)
    shares = [key for key in family.headlines or figures if is_share(figures[key])]
    panels = {figures[key].label: key for key in family.chart or shares[:_MOST_PANELS]}
    drawable: dict[Path, Mapping[str, Any]] = {}
    scores: dict[str, dict[str, dict[str, float | None]]] = {}
    for run in runs:
        own = scores[run.report.model_name] = {panel: {} for panel in panels}
        for path, values in scorecard.reported(family, run.report.metrics):
            for panel, key in panels.items():
                if values.get(key) is not None:
                    own[panel][" ".join(path)] = values[key]
                    drawable[path] = values
    if not panels:
        return []
    paths, note = _commonest(family, drawable, _MOST_DRAWN)
    is_higher_better = all(figures[key].better == "higher" for key in panels.values())
    sentences = [family.note, "Further right is better." if is_higher_better else "", note]
    draw = partial(draw_scores, [" ".join(path) for path in paths], scores)
    return [Picture(f"Scores {family.key.replace('_', ' ')}", " ".join(filter(None, sentences)), draw)]
