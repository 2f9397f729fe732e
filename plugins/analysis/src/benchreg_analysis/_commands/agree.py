"""`benchreg agree`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

import click

from benchreg import Table, UsageError, as_path, check_output, write_file
from benchreg.tools import emit, progress_bar, render, shared_flags, side_output
from benchreg_analysis._agree.agree import agree
from benchreg_analysis._compare.latex import blocks_to_latex

_PRINTED = "-"


@click.command("agree")
@click.argument("suite")
@click.option("--data", multiple=True, required=True, metavar="PATH", help="One annotator's file. Repeat it for each.")
@shared_flags("--set", "--format")
@click.option(
    "--details",
    is_flag=False,
    flag_value=_PRINTED,
    metavar="[FILE.csv]",
    help="List each dispute for adjudication, here or in a file. The list holds source text.",
)
@shared_flags("--max-cases", "--debug", "--registry")
@progress_bar("Measuring agreement")
def command(suite: str, output_format: str, details: str | None, **arguments: Any) -> None:
    """Measure agreement between annotators, matching their answers as SUITE does.

    Give --data for each annotator, or once for an export that names several.
    """
    target = None
    if details is not None and details != _PRINTED:
        target = _target(details, arguments["data"])
    with side_output():
        found = agree(suite, details=details is not None, **arguments)
    if target and found.details:
        # With a byte order mark, a spreadsheet reads the file as UTF-8.
        write_file(target, f"{render([found.details], 'csv')}\n".encode("utf-8-sig"), private=True)
    listed = [found.details] if found.details and not target else []
    if output_format in ("table", "markdown"):
        emit(render([*found.blocks(), *listed], output_format))
    elif output_format == "csv":
        figures = Table("", ["slice", "metric", "value"], [list(row.values()) for row in found.to_rows()])
        emit(render(listed or [figures], "csv"))
    else:
        emit(found.to_json() if output_format == "json" else blocks_to_latex(found.blocks()))
        if listed:
            click.echo(render(listed, stream=sys.stderr), err=True)


def _target(details: str, references: tuple[str, ...]) -> Path:
    path = as_path(details, "--details")
    if path.suffix.lower() != ".csv":
        raise UsageError("--details writes CSV. Give it a name such as disputes.csv, or none to print the disputes.")
    if os.path.exists(path):
        raise UsageError("The file that --details names exists, and may hold decisions. Name another, or delete it.")
    return check_output(path, "--details", "a new file", lambda _: False, reads=references)
