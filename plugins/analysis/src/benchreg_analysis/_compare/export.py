"""A run or a comparison with its intervals, for a paper or a spreadsheet."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from attrs import evolve

from benchreg import Cell, Point, Run, Table, format_cell, format_count, open_run
from benchreg.tools import CURVE, plain, progress_bar
from benchreg_analysis._compare import latex

if TYPE_CHECKING:
    from benchreg_analysis._compare.comparison import Comparison
    from benchreg_analysis._compare.loading import RunChoice


def to_latex(result: RunChoice | Comparison) -> str:
    """What `--format latex` prints for a run, a run folder or a comparison: booktabs tables with 95% intervals."""
    # These bring numpy, which a plain CSV does not need.
    from benchreg_analysis._compare.comparison import Comparison
    from benchreg_analysis._compare.evidence import evidence

    blocks: list[Table | str]
    if isinstance(result, Comparison):
        runs = [run for system in result.systems for run in system.finished]
        blocks = evidence(result)
    else:
        run = result if isinstance(result, Run) else open_run(result)
        runs = [run]
        blocks = [
            *(f"Warning: {alarm}" for alarm in (*run.alarms(), *run.doubts)),
            *_interval_tables(run),
            *run.tables(),
        ]
    limits = dict.fromkeys(run.card.claim_limit for run in runs if run.card.claim_limit)
    signatures = [f"% {plain(run.report.signature).encode('ascii', 'backslashreplace').decode()}" for run in runs]
    return "\n".join([*signatures, latex.blocks_to_latex([*blocks, *limits])])


def _interval_tables(run: Run) -> list[Table]:
    from benchreg_analysis._stats.intervals import interval_tables, intervals

    with progress_bar("Intervals") as progress:
        found = intervals(run, progress=progress)
    headline, *others = map(_for_a_paper, interval_tables(found))
    report = run.report
    title = f"{report.suite}: {report.model_name} on {format_count(report.fixture_count, run.task.case_noun)}"
    if run.weights:
        headline = evolve(headline, note=f"{headline.note} Rates are weighted, and counts are the sample's.".strip())
    return [evolve(headline, title=title), *others]


def _for_a_paper(table: Table) -> Table:
    """An interval's two ends share a column, and its note goes below, so that the table fits a page."""
    width = len(table.columns) - (table.columns[-1] == "Note")
    rows: list[list[Cell]] = []
    notes: dict[Cell, list[str]] = {}
    for row in table.rows:
        label, value, low, high, *rest = row[:width]
        rows.append([label, value, None if low is None else f"{format_cell(low)} to {format_cell(high)}", *rest])
        for note in filter(None, row[width:]):
            notes.setdefault(note, []).append(str(label))
    below = [f"{'; '.join(labels)}: {note}." for note, labels in notes.items()]
    columns = [*table.columns[:2], "95% interval", *table.columns[4:width]]
    return Table(table.title, columns, rows, " ".join([*below, table.note]).strip())


def csv_table(run: Run, *, with_intervals: bool) -> Table:
    """What `run --format csv` prints: the task's own layout, or else a row for each figure."""
    own = run.own_csv()
    if own:
        return own
    records = run.report.to_rows()
    columns = [*records[0]] if records else []
    if with_intervals:
        from benchreg_analysis._stats.intervals import intervals

        columns += ["low", "high", "unit", "units", "note"]
        columns += ["gap", "gap_low", "gap_high", "p_value"] if run.cases[0].groups else []
        with progress_bar("Intervals") as progress:
            found = {interval.metric: interval.to_dict() for interval in intervals(run, progress=progress)}
        records = [found.get(f"{record['slice']}.{record['metric']}", {}) | record for record in records]
    points = list(_points(run))
    if points:
        columns, records = [*columns, "threshold"], records + points
    return Table("", columns, [[record.get(name) for name in columns] for record in records])


def _points(run: Run) -> Iterator[dict[str, Cell]]:
    named = {"suite": run.report.suite, "model_name": run.report.model_name}
    for curve in run.curves():
        place = ".".join((CURVE, *curve.path))
        for threshold, *scores in curve.points():
            for name, value in zip(Point._fields[1:], scores, strict=True):
                yield {**named, "slice": place, "metric": curve.prefix + name, "value": value, "threshold": threshold}
