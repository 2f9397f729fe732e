"""`benchreg run`."""

from __future__ import annotations

import json
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click

from benchreg._cli import shell
from benchreg._cli.progress import progress_bar
from benchreg._contract.display import Table
from benchreg._contract.results import Run
from benchreg._discovery.catalogue import show_suite
from benchreg._errors import Unavailable
from benchreg._render.formats import Block, markdown_text, plain, to_csv, to_markdown, to_terminal
from benchreg._render.wording import format_count
from benchreg._runner.config import Request
from benchreg._runner.evaluate import run_request
from benchreg._stats.figures import group_tables


@click.command("run")
@click.argument("suite")
@shell.data_option
@click.option("--extractor", "--policy", metavar="NAME|MODULE:CALLABLE", help="The system under test.")
@shell.predictions_option
@shell.set_option
@shell.format_options
@click.option("--label", metavar="NAME", help="The system's name in the report.")
@click.option("--out", metavar="DIR", help="Keep the run in this folder, for compare and view. It resumes if broken.")
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals.")
@shell.attribute_options
@click.option("--details", is_flag=True, help="Add an error analysis. It holds source text.")
@click.option("--save-predictions", metavar="FILE", help="Write the predictions in a form that --predictions reads.")
@click.option("--workers", type=int, default=1, metavar="N", help="Extract in this many processes.")
@click.option("--scheduler", metavar="ADDRESS", help="Extract on this Dask cluster. The cases travel to its workers.")
@click.option("--timeout", type=float, metavar="SECONDS", help="End an extractor that takes longer over one case.")
@shell.max_cases_option
@click.option("--allow-network", is_flag=True, help="Open a remote endpoint or scheduler, or else lift the guard.")
@shell.debug_option
@shell.registry_option
def command(suite: str, output_format: str, intervals: bool, **arguments: Any) -> None:
    """Score a system on SUITE, and print the report."""
    forks = arguments["workers"] > 1 or arguments["timeout"] is not None
    try:
        with shell.side_output(), progress_bar(suite, forks=forks) as progress:
            resolved = show_suite(suite, registry=arguments.pop("registry"))
            run = run_request(resolved, Request(progress=progress, **arguments))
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
        if alarms and not sys.stdout.isatty():
            shell.tell("\n".join(map(plain, alarms)))
        if resolved.results:
            from benchreg._public.known_results import known_results

            extras += filter(None, [known_results(resolved, run.report)])
        shell.emit(_for_people(run, alarms, [*extras, *details], output_format))
        return
    shell.emit(run.report.to_json() if output_format == "json" else _exported(run, output_format, intervals))
    # Standard output is the report alone. Details that have a file are not also left in a log.
    aside: list[Block] = [*alarms, *extras, *([] if arguments["out"] else details)]
    if aside:
        with suppress(OSError):
            click.echo(to_terminal(aside, sys.stderr), err=True)


def _beside_the_report(run: Run, *, with_intervals: bool) -> list[Table]:
    tables: list[Table] = []
    if with_intervals:
        from benchreg._stats.intervals import interval_tables, intervals

        tables += interval_tables(intervals(run))
    if run.usage:
        tables.append(Table("Usage (not part of the report)", ["Cost", "Number"], sorted(run.usage.items())))
    return tables


def _for_people(run: Run, alarms: Sequence[str], extras: Sequence[Table], output_format: str) -> str:
    report = run.report
    heading = f"{report.suite}: {report.model_name} on {format_count(report.fixture_count, run.task.case_noun)}"
    counts = sorted((name, number) for name, number in report.metadata.get("counts", {}).items())
    tables: list[Block] = [*run.tables(), *group_tables(run)]
    if any(number for _, number in counts):
        tables.append(Table("Also counted", ["Count", "Number"], counts))
    tables += extras
    limits = [run.card.claim_limit] if run.card.claim_limit else []
    if output_format == "markdown":
        signature = f"    {plain(report.signature)}"
        return "\n\n".join([f"## {markdown_text(heading)}", to_markdown([*alarms, *tables, *limits]), signature])
    above, below = ([textwrap.fill(plain(text), 80) for text in texts] for texts in (alarms, limits))
    return "\n\n".join([plain(heading), *above, to_terminal(tables), *below, plain(report.signature)])


def _exported(run: Run, output_format: str, with_intervals: bool) -> str:
    from benchreg._compare.export import csv_table, to_latex

    return to_latex(run) if output_format == "latex" else to_csv(csv_table(run, with_intervals=with_intervals))
