"""`benchreg pool`."""

from __future__ import annotations

import os
import sys

import click

from benchreg import Refusal, Table, UsageError
from benchreg.tools import emit, plain, progress_bar, render, shared_flags, tell
from benchreg_analysis import blocks_to_latex
from benchreg_sites._commands.options import signers_option
from benchreg_sites._forest.figure import figure_path, forest_figure
from benchreg_sites._release.pooling import pool
from benchreg_sites._release.signing import SIGNATURE_FAILED
from benchreg_sites._release.tables import pool_blocks


@click.command("pool")
@click.argument("releases", metavar="FILE FILE...", nargs=-1, required=True)
@signers_option
@shared_flags("--format", "--full")
@click.option("--html", metavar="FILE", help="Also write a page of forest plots.")
@click.option("--figure", metavar="FILE", help="Also draw forest plots for a paper, as .svg, .pdf or .png.")
@click.option(
    "--metric", "metrics", metavar="NAME", multiple=True, help="A metric for --figure to draw. By default, the first."
)
@click.pass_context
@progress_bar("Pooling")
def command(
    ctx: click.Context,
    releases: tuple[str, ...],
    signers: str | None,
    output_format: str,
    full: bool,
    html: str | None,
    figure: str | None,
    metrics: tuple[str, ...],
) -> None:
    """Pool the releases of several sites, from their summed counts and by random effects."""
    if html is not None:
        from benchreg_analysis import page_path

        page_path(html)
    if figure is not None:
        figure_path(figure)
    if figure is not None and html is not None and os.path.realpath(figure) == os.path.realpath(html):
        raise UsageError("--figure and --html name the same file. Give each its own.")
    if metrics and figure is None:
        raise UsageError("--metric chooses what --figure draws. Add --figure FILE.")
    try:
        pooled = pool(releases, signers=signers)
    except Refusal as refusal:
        if refusal.code != SIGNATURE_FAILED:
            raise
        tell(plain(f"Failed: {refusal.cause}"))
        ctx.exit(1)
    if figure is not None:
        forest_figure(pooled, figure, metrics=metrics)
        tell(f"Wrote {plain(figure)}")
    if html is not None:
        from benchreg_sites._forest.page import forest_plot

        forest_plot(pooled, html=html)
        tell(f"Wrote {plain(html)}")
    if output_format == "json":
        emit(pooled.to_json())
    elif output_format == "csv":
        rows = pooled.to_rows()
        emit(render([Table("", [*rows[0]] if rows else [], [[*row.values()] for row in rows])], "csv"))
        for note in pooled.notes:
            tell(plain(f"Note: {note}"))
    elif output_format == "table":
        emit(render(pool_blocks(pooled, slices=full or not sys.stdout.isatty())))
    else:
        # A document is passed on, so it keeps the warnings that standard error has just had.
        blocks = [*(f"Warning: {warning}" for warning in pooled.warnings), *pool_blocks(pooled)]
        emit(render(blocks, "markdown") if output_format == "markdown" else blocks_to_latex(blocks))
