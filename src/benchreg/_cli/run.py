"""`benchreg run`."""

from __future__ import annotations

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click
from attrs import evolve

from benchreg._cli import shell
from benchreg._cli.flags import shared_flags
from benchreg._contract.display import Table
from benchreg._contract.results import Run
from benchreg._discovery.catalogue import show_suite
from benchreg._discovery.plugins import first_answer
from benchreg._errors import Unavailable, UsageError
from benchreg._io.progress import progress_bar
from benchreg._io.wording import format_count
from benchreg._render.formats import Block, markdown_text, plain, to_csv, to_markdown, to_terminal
from benchreg._render.groups import group_tables
from benchreg._runner.evaluate import run_request
from benchreg._runner.request import Request

_SHORT_TABLE = 20
_FEWEST_ROWS = 5
# Kept free for the line that names what is left out, and for the prompt.
_SPARE_LINES = 4


@click.command("run")
@click.argument("suite")
@shared_flags("--data")
@click.option(
    "--extractor",
    "--policy",
    metavar="NAME|MODULE:CALLABLE",
    help="The system to run: a name from `benchreg list`, or your own function.",
)
@shared_flags("--predictions", "--set", "--format", "--full")
@click.option("--label", metavar="NAME", help="The system's name in the report.")
@click.option(
    "--out", metavar="DIR", help="Keep the run in this folder, for compare and view. An interrupted run resumes."
)
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals.")
@shared_flags("--cluster", "--by", "--weights", "--strata", "--attributes")
@click.option("--details", is_flag=True, help="Add an error analysis. It holds source text.")
@click.option("--save-predictions", metavar="FILE", help="Write the predictions in a form that --predictions reads.")
@click.option("--workers", type=int, default=1, metavar="N", help="Extract in this many processes.")
@click.option("--scheduler", metavar="ADDRESS", help="Extract on this Dask cluster. The cases travel to its workers.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Stop the run if one case takes longer than this.")
@shared_flags("--max-cases")
@click.option(
    "--allow-network",
    is_flag=True,
    help="Allow a server or scheduler on another machine. If the run names neither, allow the whole network.",
)
@shared_flags("--debug", "--registry")
@progress_bar("Preparing the report")
def command(suite: str, output_format: str, intervals: bool, full: bool, **arguments: Any) -> None:
    """Score a system on SUITE, and print the report."""
    try:
        with shell.side_output():
            resolved = show_suite(suite, registry=arguments.pop("registry"))
            run = run_request(resolved, Request(**arguments))
    except Unavailable as unavailable:
        if output_format == "json":
            shell.emit(json.dumps(unavailable.to_dict(), sort_keys=True, indent=2, ensure_ascii=False))
        raise

    alarms = [f"Warning: {alarm}" for alarm in run.alarms()]
    has_intervals = output_format == "latex" or (output_format == "csv" and not run.own_csv())
    extras = _beside_the_report(run, with_intervals=intervals and not has_intervals)
    details = run.details.tables if run.details else []
    if output_format in ("table", "markdown"):
        # They head the output, and are warnings too: a person whose output goes to a file must still see them.
        if alarms and not sys.stdout.isatty() and not _share_one_file():
            shell.tell("\n".join(map(plain, alarms)))
        if resolved.results:
            from benchreg._cli.known_results import known_results

            extras += filter(None, [known_results(resolved, run.report)])
        is_brief = sys.stdout.isatty() and not full and output_format == "table"
        errors: list[Block] = [*details]
        if is_brief and details and arguments["out"]:
            errors = ["Add --full to print the errors, or read them with `benchreg view`."]
        # Any of these may ask for a table, which must then not be the one that is left out.
        asks_for_more = intervals or arguments["options"] or arguments["by"] or (details and not arguments["out"])
        one_screen = is_brief and not asks_for_more
        shell.emit(_for_people(run, alarms, [*extras, *errors], output_format, one_screen=one_screen))
        return
    shell.emit(run.report.to_json() if output_format == "json" else _exported(run, output_format, intervals))
    # Standard output is the report alone. Details that have a file are not also left in a log.
    aside: list[Block] = [*alarms, *extras]
    if not arguments["out"]:
        aside += details
    if aside:
        with suppress(OSError):
            click.echo(to_terminal(aside, sys.stderr), err=True)


def _share_one_file() -> bool:
    """Whether standard output and standard error go to one place. Windows gives no pipe a number, so cannot tell."""
    with suppress(OSError, ValueError):
        out, err = (os.fstat(stream.fileno()) for stream in (sys.stdout, sys.stderr))
        return bool(out.st_ino) and os.path.samestat(out, err)
    return False


def _beside_the_report(run: Run, *, with_intervals: bool) -> list[Table]:
    tables: list[Table] = []
    if with_intervals:
        found = first_answer("interval_tables", run=run)
        if found is None:
            raise UsageError("No plugin that is loaded gives intervals. `benchreg list` shows those that failed.")
        tables += found
    if run.usage:
        tables.append(Table("Usage (not part of the report)", ["Cost", "Number"], sorted(run.usage.items())))
    return tables


def _for_people(
    run: Run, alarms: Sequence[str], extras: Sequence[Block], output_format: str, *, one_screen: bool
) -> str:
    report = run.report
    heading = f"{report.suite}: {report.model_name} on {format_count(report.fixture_count, run.task.case_noun)}"
    if run.weights:
        heading += f", with rates weighted by {run.weights} (counts are not weighted)"
    counts = sorted(report.metadata.get("counts", {}).items())
    own = [*run.tables()]
    tables: list[Block] = [*group_tables(run)]
    if any(number for _, number in counts):
        tables.append(Table("Also counted", ["Count", "Number"], counts))
    tables += extras
    limits = [run.card.claim_limit] if run.card.claim_limit else []
    if output_format == "markdown":
        signature = f"    {plain(report.signature)}"
        return "\n\n".join([f"## {markdown_text(heading)}", to_markdown([*alarms, *own, *tables, *limits]), signature])
    head = [plain(heading), *map(_paragraph, alarms)]
    tail = [to_terminal(tables), *map(_paragraph, limits), plain(report.signature)]
    room = shutil.get_terminal_size().lines - _height("\n\n".join([*head, *tail]))
    body = _fit_screen(own, room) if one_screen and own else to_terminal(own)
    return "\n\n".join(filter(None, [*head, body, *tail]))


def _fit_screen(tables: Sequence[Table], room: int) -> str:
    """The first table, which holds the answer, and as many more as fit in `room` lines. A line names the rest."""
    first, *rest = tables
    room -= _SPARE_LINES
    rows = len(first.rows)
    if rows > _SHORT_TABLE:
        rows = max(_FEWEST_ROWS, room - _height(to_terminal([evolve(first, rows=first.rows[:1])])))
    text = to_terminal([evolve(first, rows=first.rows[:rows])])
    left_out = []
    if len(first.rows) > rows:
        left_out.append(format_count(len(first.rows) - rows, "more row"))
    for table in rest:
        if len(table.rows) < room:
            longer = f"{text}\n\n{to_terminal([table])}"
            if _height(longer) <= room:
                text = longer
                continue
        left_out.append(table.title or f"By {table.columns[0].lower()}")
    if left_out:
        text += "\n\n" + _paragraph(f"Add --full to see: {'; '.join(left_out)}.")
    return text


def _paragraph(text: str) -> str:
    return textwrap.fill(plain(text), 80)


def _height(text: str) -> int:
    return text.count("\n") + 1


def _exported(run: Run, output_format: str, with_intervals: bool) -> str:
    text: str | None = first_answer("export_run", run=run, output_format=output_format, intervals=with_intervals)
    if text is not None:
        return text
    if output_format != "csv" or with_intervals:
        raise UsageError("No plugin that is loaded writes this format. `benchreg list` shows those that failed.")
    rows = run.report.to_rows()
    return to_csv(run.own_csv() or Table("", list(rows[0]), [list(row.values()) for row in rows]))
