"""Gathering what the page shows, filling in its template, and writing it."""

from __future__ import annotations

import base64
import hashlib
import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
from attrs import frozen
from markupsafe import Markup

from benchreg import Run, Table, UsageError, as_path, begins_with, builtin_kind, check_output, format_cell, write_file
from benchreg.tools import collecting_rarely, plural
from benchreg_analysis._compare.costs import Price, Prices, checked_prices, cost_table
from benchreg_analysis._compare.loading import LoadedRun, load_runs
from benchreg_analysis._html.answer import renamed
from benchreg_analysis._html.curves import curve_pictures
from benchreg_analysis._html.error_listing import ErrorListing, error_listings
from benchreg_analysis._html.error_tables import FilteredTable, error_tables
from benchreg_analysis._html.histories import ShownList, shown_list
from benchreg_analysis._html.leaderboard import Leaderboard, leaderboard
from benchreg_analysis._stats.wording import p_text, signed, signed_range

_log = logging.getLogger("benchreg")
_is_page = begins_with(rb'<!DOCTYPE html>.{0,600}<meta name="generator" content="benchreg">')
_Choice = Run | str | os.PathLike[str]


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
    costs: Table | None
    charts: Sequence[Chart]
    listings: Sequence[ErrorListing]
    error_tables: dict[str, list[FilteredTable]]
    history_lists: Sequence[ShownList]


@collecting_rarely(2_000_000)
def view(
    *runs: _Choice | Iterable[_Choice], html: str | os.PathLike[str] | None = None, prices: Prices | None = None
) -> str:
    """The page for these `Run`s or run folders, which is also written to the file `html` if that is given.

    `prices` are those of tokens, as for `compare`.

    Runs made with details put source text in the page. There is then a warning, and only its owner can read the file.
    """
    target = None if html is None else page_path(html)
    loaded_runs = load_runs(*runs)
    if not loaded_runs:
        raise UsageError("It takes one run or more to make a page.")
    prices = checked_prices(prices, loaded_runs)
    by_task: dict[str, list[LoadedRun]] = {}
    for loaded in loaded_runs:
        by_task.setdefault(loaded.question.task, []).append(loaded)
    sections = [_section(group, place, prices) for place, group in enumerate(by_task.values())]
    has_text = any(section.error_tables for section in sections)
    template = environment().get_template("page.html")
    has_lists = has_text or any(section.history_lists for section in sections)
    script = _script() if has_lists else {}
    page = template.render(sections=sections, has_text=has_text, identity=_identity(loaded_runs), **script)
    if has_text:
        _log.warning("The page holds source text, from runs made with --details. Keep it as you keep the data.")
    if target:
        write_file(target, page.encode(), private=has_text)
    return page


def page_path(html: str | os.PathLike[str]) -> Path:
    """Where a page may be written."""
    path = as_path(html, "--html")
    if path.name in ("run.json", "report.json", "cases.jsonl", "details.json", "sources.json", "salt.txt"):
        raise UsageError(f"{path.name} is the name of a run's own file. Give --html a name such as page.html.")
    return check_output(path, "--html", "a page that benchreg wrote", _is_page)


def _script() -> dict[str, str]:
    """The page's one script, and the hash by which its content security policy allows that script and no other."""
    script = files("benchreg_analysis._html").joinpath("templates/page.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"script": Markup(script), "script_hash": digest}


def _identity(loaded_runs: Sequence[LoadedRun]) -> str:
    """A name for the page under which the browser keeps its filters, so that another page does not take them."""
    runs = []
    for loaded in loaded_runs:
        if loaded.run:
            runs.append((loaded.name, loaded.run.report.metadata.get("report_digest"), bool(loaded.run.details)))
    return hashlib.sha256(ascii(runs).encode()).hexdigest()[:12]


def _section(loaded_runs: Sequence[LoadedRun], place: int, prices: Mapping[str, Price]) -> Section:
    cards = dict.fromkeys((loaded.suite, loaded.card) for loaded in loaded_runs)
    current = []
    tables = {}
    for loaded in loaded_runs:
        if loaded.run and loaded.run.is_current:
            # A picture labels its series with the reports' names, so these must be the ones that tell the runs apart.
            current.append(renamed(loaded.run, format_cell(loaded.name)))
        if loaded.run and loaded.run.details:
            tables[loaded.name] = error_tables(loaded.run.details)
    history_lists, failures = _history_lists(current)
    return Section(
        title=", ".join(dict.fromkeys(loaded.suite for loaded in loaded_runs)),
        loaded_runs=loaded_runs,
        cards=[(suite, dict(card.to_rows())) for suite, card in cards if card.to_rows()],
        alarms=LoadedRun.shared_alarms(loaded_runs),
        leaderboard=leaderboard(loaded_runs),
        costs=cost_table(loaded_runs, prices),
        charts=[*_charts(current, place), *failures],
        listings=error_listings(loaded_runs),
        error_tables=tables,
        history_lists=history_lists,
    )


def _history_lists(runs: Sequence[Run]) -> tuple[list[ShownList], list[Chart]]:
    """The task's lists, or else a notice that its code failed."""
    if not runs:
        return [], []
    try:
        return [shown_list(source) for source in runs[0].task.histories(runs)], []
    except Exception as error:
        return [], [_undrawn("Histories", error)]


def _charts(runs: Sequence[Run], place: int) -> list[Chart]:
    if not runs:
        return []
    try:
        pictures = [*runs[0].task.pictures(runs), *curve_pictures(runs)]
    except Exception as error:
        return [_undrawn("Charts", error)]
    charts = []
    for index, picture in enumerate(pictures):
        from benchreg_analysis._html.svg import to_svg

        try:
            charts.append(Chart(picture.title, picture.caption, Markup(to_svg(picture, f"{place}.{index}"))))
        except Exception as error:
            charts.append(_undrawn(picture.title, error))
    return charts


def _undrawn(title: str, error: Exception) -> Chart:
    caption = f"This could not be drawn: the task's code raised {builtin_kind(error)}."
    _log.warning(f"{format_cell(title)}: {caption}")
    return Chart(title, caption, Markup())


def environment(*packages: str) -> jinja2.Environment:
    """The page's templates, and those in the folder `templates` of further packages. Every value is escaped."""
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "benchreg_analysis._html")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(cell=format_cell, signed=signed, p_text=p_text, plural=plural, thousands="{:,}".format)
    environment.globals.update(numeric_columns=_numeric_columns, signed_range=signed_range, zip=zip)
    return environment


def _numeric_columns(table: Table) -> list[bool]:
    return [table.is_numeric(column) for column in range(len(table.columns))]


def _visible(value: object) -> object:
    """Every text on the page passes here before it is escaped: line breaks and tabs stay, other controls are spelt."""
    if isinstance(value, Markup) or not isinstance(value, str) or value.isprintable():
        return value
    lines = []
    for line in re.split("\r\n?|\n", value):
        lines.append("\t".join(map(format_cell, line.split("\t"))))
    return "\n".join(lines)
