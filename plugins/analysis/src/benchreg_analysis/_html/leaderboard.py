"""The leaderboard of one task. Runs are ranked only among those that they can be compared with."""

from __future__ import annotations

import math
from collections.abc import Sequence

from attrs import evolve, frozen

from benchreg import Metric, Run, format_count
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._html.answer import Answer, Differences, lone_answer, paired_answer, paired_differences
from benchreg_analysis._stats.intervals import Interval, intervals

#: More metrics than this do not fit across a page, so they go on in another table.
_MAX_COLUMNS = 7


@frozen
class Score:
    """One cell. `bar` places the low end, the value and the high end from 0 to 100. `note` numbers a footnote."""

    interval: Interval
    bar: tuple[float, float, float] | None
    note: int | None


@frozen
class Row:
    """One run. It has no rank where it is alone in its group, or has no figure to rank by."""

    rank: int | None
    loaded: LoadedRun
    scores: Sequence[Score | None]


@frozen
class Group:
    """Runs on the same cases with the same options, best first. `differences` are from the run `reference`."""

    heading: str
    rows: Sequence[Row]
    reference: str
    differences: Differences
    answer: Answer | None


@frozen
class Leaderboard:
    """The columns, the groups of finished runs, the runs that have no score, and the footnotes."""

    metrics: Sequence[Metric]
    groups: Sequence[Group]
    missing: Sequence[LoadedRun]
    notes: Sequence[str]

    @property
    def panels(self) -> list[range]:
        """The places of the metrics in each table, shared out evenly."""
        count = len(self.metrics)
        if not count:
            return [range(0)]
        table_count = math.ceil(count / _MAX_COLUMNS)
        width = math.ceil(count / table_count)
        return [range(start, min(start + width, count)) for start in range(0, count, width)]


def leaderboard(loaded_runs: Sequence[LoadedRun]) -> Leaderboard:
    """Group, rank and annotate the runs of one task."""
    finished = [loaded for loaded in loaded_runs if loaded.run]
    missing = [loaded for loaded in loaded_runs if not loaded.run]
    metrics = _reported_metrics([loaded.run for loaded in finished if loaded.run])
    notes: list[str] = []
    groups = [_group(peers, metrics, notes) for peers in comparable_groups(finished)]
    return Leaderboard(metrics, groups, missing, notes)


def comparable_groups(loaded_runs: Sequence[LoadedRun]) -> list[list[LoadedRun]]:
    """The runs, grouped by their data and options, in the order in which they were given."""
    groups: list[list[LoadedRun]] = []
    for loaded in loaded_runs:
        for group in groups:
            if group[0].question == loaded.question:
                group.append(loaded)
                break
        else:
            groups.append([loaded])
    return groups


def _reported_metrics(runs: Sequence[Run]) -> list[Metric]:
    """The task's metrics that are a headline of any of the runs."""
    if not runs:
        return []
    paths: set[str] = set()
    for run in runs:
        paths.update(metric.path for metric in run.headline_metrics())
    return [metric for metric in runs[0].task.metrics if metric.path in paths]


def _rows(loaded_runs: Sequence[LoadedRun], metrics: Sequence[Metric], notes: list[str]) -> list[Row]:
    """A row for each run, best first. Runs with no rank come last."""
    ranks = _ranks(loaded_runs, metrics)
    ordered = sorted(loaded_runs, key=lambda loaded: ranks.get(loaded.name, math.inf))
    run_intervals = []
    for loaded in ordered:
        assert loaded.run is not None
        run_intervals.append({interval.metric: interval for interval in intervals(loaded.run, slices=False)})
    columns = []
    for metric in metrics:
        cells = [by_metric.get(metric.path) for by_metric in run_intervals]
        columns.append(_column(cells, notes))
    rows = []
    for place, loaded in enumerate(ordered):
        scores = [column[place] for column in columns]
        rows.append(Row(ranks.get(loaded.name), loaded, scores))
    return rows


def _group(loaded_runs: Sequence[LoadedRun], metrics: Sequence[Metric], notes: list[str]) -> Group:
    rows = _rows(loaded_runs, metrics, notes)
    differences, refusal = paired_differences(loaded_runs)
    for own in differences.values():
        for difference in own.values():
            if difference.note and difference.note not in notes:
                notes.append(difference.note)
    answer = _answer(rows[0], metrics, differences, refusal)
    return Group(_heading(loaded_runs[0]), rows, loaded_runs[0].name, differences, answer)


def _answer(best: Row, metrics: Sequence[Metric], differences: Differences, refusal: str) -> Answer | None:
    """The paired answer on the first metric that has one, or else the figure of the run that ranks first."""
    cases = _cases(best.loaded)
    for metric in metrics:
        answer = paired_answer(differences, metric.path, cases)
        if answer:
            return answer
    for metric, score in zip(metrics, best.scores, strict=True):
        if score and score.interval.value is not None:
            answer = lone_answer(best.loaded.name, metric.label, score.interval, cases)
            return evolve(answer, sentences=[*answer.sentences, refusal]) if refusal else answer
    return None


def _ranks(loaded_runs: Sequence[LoadedRun], metrics: Sequence[Metric]) -> dict[str, int]:
    if len(loaded_runs) < 2 or not metrics:
        return {}
    sign = 1 if metrics[0].better == "higher" else -1
    merits = {}
    for loaded in loaded_runs:
        value = loaded.value(metrics[0].path)
        if value is not None:
            merits[loaded.name] = sign * value
    # Runs that tie share the best of their places.
    best_first = sorted(merits.values(), reverse=True)
    return {name: best_first.index(merit) + 1 for name, merit in merits.items()}


def _column(cells: Sequence[Interval | None], notes: list[str]) -> list[Score | None]:
    """One metric's cells, with bars on one scale, so that overlap can be seen."""
    points = []
    for cell in cells:
        if cell:
            points += [point for point in (cell.low, cell.value, cell.high) if point is not None]
    least = min(points, default=0)
    span = max(points, default=0) - least

    def place(point: float) -> float:
        return round(100 * (point - least) / span, 1)

    def score(cell: Interval | None) -> Score | None:
        if cell is None:
            return None
        footnote = None
        if cell.note:
            if cell.note not in notes:
                notes.append(cell.note)
            footnote = notes.index(cell.note) + 1
        bar = None
        if len(cells) > 1 and span and cell.low is not None and cell.value is not None and cell.high is not None:
            bar = place(cell.low), place(cell.value), place(cell.high)
        return Score(cell, bar, footnote)

    return [score(cell) for cell in cells]


def _cases(loaded: LoadedRun) -> str:
    assert loaded.run is not None
    return format_count(loaded.run.report.fixture_count, loaded.run.task.case_noun)


def _heading(loaded: LoadedRun) -> str:
    digest = (loaded.question.cases or "").rpartition(":")[2][:8]
    return " · ".join([f"{_cases(loaded)} (data {digest})", *loaded.question.describe()])
