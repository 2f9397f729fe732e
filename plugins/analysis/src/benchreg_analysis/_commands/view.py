"""`benchreg view`."""

from __future__ import annotations

import click

from benchreg.tools import plain, progress_bar, side_output, tell
from benchreg_analysis._commands.flags import price_flag
from benchreg_analysis._compare.costs import read_prices
from benchreg_analysis._html.page import view


@click.command("view")
@click.argument("folders", metavar="RUN_DIR...", nargs=-1, required=True)
@click.option("--html", required=True, metavar="FILE", help="Where to write the page.")
@price_flag
@progress_bar("Making the page")
def command(folders: tuple[str, ...], html: str, prices: tuple[str, ...]) -> None:
    """Write runs as one HTML page that works offline.

    It opens on which run is better and by how much. For runs made with --details it also has the errors in their
    source text, to search, mark and save, and then only you can read the file.
    """
    with side_output():
        view(folders, html=html, prices=read_prices(prices))
    tell(f"Wrote {plain(html)}")
