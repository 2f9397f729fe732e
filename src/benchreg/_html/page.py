"""Gathering what the page shows, filling in its template, and writing it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2
from attrs import evolve, frozen
from markupsafe import Markup

from benchreg._compare.decision_record import card_fields
from benchreg._compare.loading import LoadedRun, RunChoice, load_runs, shared_alarms
from benchreg._contract.display import Table
from benchreg._contract.results import Run
from benchreg._contract.task import Task
from benchreg._errors import UsageError, builtin_kind
from benchreg._html.error_listing import error_listing, pieces
from benchreg._html.leaderboard import Leaderboard, leaderboard
from benchreg._io.files import write_file
from benchreg._render.formats import cell_text, is_numeric, plain
from benchreg._runner.cases import as_path, log
from benchreg._store.read import CASES_FILE, DETAILS_FILE, REPORT_FILE, STATE_FILE


@frozen
class Chart:
    """A drawn picture. `svg` is empty if it could not be drawn, and the caption then says so."""

    title: str
    caption: str
    svg: Markup


@frozen
class Section:
    """The runs of one task."""

    title: str
    loaded_runs: Sequence[LoadedRun]
    cards: Sequence[tuple[str, dict[str, str]]]
    alarms: Sequence[tuple[str, str]]
    leaderboard: Leaderboard
    charts: Sequence[Chart]


def view(*runs: RunChoice | Iterable[RunChoice], html: str | os.PathLike[str] | None = None) -> str:
    """The page for these `Run`s or run folders, which is also written to the file `html` if that is given.

    Runs made with details put source text in the page. There is then a warning, and only its owner can read the file.
    """
    target = None if html is None else _target(html)
    loaded_runs = load_runs(runs)
    if not loaded_runs:
        raise UsageError("It takes one run or more to make a page.")
    by_task: dict[str, list[LoadedRun]] = {}
    for loaded in loaded_runs:
        by_task.setdefault(loaded.question.task, []).append(loaded)
    sections = [_section(group, place) for place, group in enumerate(by_task.values())]
    listings = {e.name: error_listing(e.run.details) for e in loaded_runs if e.run and e.run.details}
    template = _environment().get_template("page.html")
    page = template.render(sections=sections, listings=listings, tables=_tables)
    if listings:
        log.warning("The page holds source text, from runs made with --details. Keep it as you keep the data.")
    if target:
        write_file(target, page.encode(), private=bool(listings))
    return page


def _target(html: str | os.PathLike[str]) -> Path:
    path = as_path(html, "--html")
    if path.name in (STATE_FILE, REPORT_FILE, CASES_FILE, DETAILS_FILE):
        raise UsageError(f"{path.name} is the name of a run's own file. Give --html a name such as page.html.")
    return path


def _section(loaded_runs: Sequence[LoadedRun], place: int) -> Section:
    cards = dict.fromkeys((loaded.suite, loaded.card) for loaded in loaded_runs)
    # A picture labels its series with the reports' names, so these must be the ones that tell the runs apart.
    named = [evolve(e.run, report=evolve(e.run.report, model_name=plain(e.name))) for e in loaded_runs if e.run]
    return Section(
        title=", ".join(dict.fromkeys(loaded.suite for loaded in loaded_runs)),
        loaded_runs=loaded_runs,
        cards=[(suite, card_fields(card)) for suite, card in cards if card_fields(card)],
        alarms=shared_alarms(loaded_runs),
        leaderboard=leaderboard(loaded_runs),
        charts=_charts([run for run in named if _is_current(run)], place),
    )


def _is_current(run: Run) -> bool:
    """Whether the installed task can be expected to understand this run's tallies and metrics."""
    return run.report.metadata.get("task_version") == run.task.version


def _tables(run: Run) -> Sequence[Table]:
    """The task's own tables or, where it cannot give them, the overall figures."""
    try:
        if _is_current(run):
            return list(run.task.tables(run.report))
    except Exception as error:
        log.warning(f"Only the overall figures are shown: the task's tables raised {builtin_kind(error)}.")
    return Task().tables(run.report)


def _charts(runs: Sequence[Run], place: int) -> list[Chart]:
    try:
        pictures = list(runs[0].task.pictures(runs)) if runs else []
    except Exception as error:
        return [_undrawn("Charts", error)]
    charts = []
    for index, picture in enumerate(pictures):
        from benchreg._html.svg import to_svg

        try:
            charts.append(Chart(picture.title, picture.caption, Markup(to_svg(picture, f"{place}.{index}"))))
        except Exception as error:
            charts.append(_undrawn(picture.title, error))
    return charts


def _undrawn(title: str, error: Exception) -> Chart:
    caption = f"This could not be drawn: the task's code raised {builtin_kind(error)}."
    log.warning(f"{plain(title)}: {caption}")
    return Chart(title, caption, Markup())


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("benchreg._html", "templates"),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["cell"] = cell_text
    environment.globals.update(numeric_columns=_numeric_columns, pieces=pieces)
    return environment


def _numeric_columns(table: Table) -> list[bool]:
    return [is_numeric(table, column) for column in range(len(table.columns))]


def _visible(value: object) -> object:
    """Every text on the page passes here before it is escaped: line breaks and tabs stay, other controls are spelt."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return "\n".join("\t".join(map(plain, line.split("\t"))) for line in re.split("\r\n?|\n", value))
