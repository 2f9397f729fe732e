"""`benchreg compare`."""

from __future__ import annotations

from typing import Any

import click

from benchreg.tools import emit, plain, progress_bar, render, shared_flags, tell
from benchreg_analysis._commands.flags import price_flag
from benchreg_analysis._compare.compare import compare
from benchreg_analysis._compare.costs import read_prices
from benchreg_analysis._compare.evidence import evidence
from benchreg_analysis._compare.export import to_latex


@click.command("compare")
@click.argument("folders", metavar="RUN_DIR RUN_DIR...", nargs=-1, required=True)
@click.option("--repeats", is_flag=True, help="Take runs that share a label as repeats of one system.")
@click.option("--slice", "slices", multiple=True, metavar="NAME", help="Show this slice or figure. Repeat it for more.")
@click.option("--pairs", is_flag=True, help="Give a table for each later system, with every difference.")
@price_flag
@click.option("--detect", type=float, metavar="SIZE", help="Estimate the sample size needed to detect this difference.")
@shared_flags("--format")
@progress_bar("Comparing")
def command(folders: tuple[str, ...], prices: tuple[str, ...], output_format: str, **arguments: Any) -> None:
    """Compare later runs with the first, on the same cases.

    For two runs, each headline metric gets both values, the later run's minus the first's, its 95% interval and a
    paired p-value. More runs give one table, with a row for each system. --format markdown writes a decision record. A
    run folder is what `benchreg run --out` wrote.
    """
    with progress_bar("Differences") as progress:
        comparison = compare(folders, prices=read_prices(prices), progress=progress, **arguments)
    if output_format == "json":
        emit(comparison.to_json())
    elif output_format == "markdown":
        emit(comparison.to_markdown())
    elif output_format in ("csv", "latex"):
        for system in comparison.systems:
            for alarm in system.alarms:
                tell(plain(f"Warning: {system.name}: {alarm}"))
        emit(comparison.to_csv() if output_format == "csv" else to_latex(comparison))
    else:
        limits = dict.fromkeys(system.card.claim_limit for system in comparison.systems)
        emit(render([*evidence(comparison), *filter(None, limits)]))
