"""`benchreg release`."""

from __future__ import annotations

from typing import Any

import click

from benchreg.tools import emit, plain, progress_bar, render, tell
from benchreg_sites._release.release import MIN_CELL, release
from benchreg_sites._release.tables import release_blocks


@click.command("release")
@click.argument("folders", metavar="RUN_DIR...", nargs=-1, required=True)
@click.option("--out", required=True, metavar="FILE", help="Where to write the release.")
@click.option("--site", metavar="NAME", help="Your site's name in a pool. Without it, the file's name is used.")
@click.option(
    "--min-cell",
    default=MIN_CELL,
    metavar="N",
    help="Protect counts below this. By default, 11. 0 gives exact figures.",
)
@click.option("--sign", metavar="KEY", help="Sign with this OpenSSH key, into FILE.sig.")
@progress_bar("Making the release")
def command(folders: tuple[str, ...], **arguments: Any) -> None:
    """Write the aggregate results of runs on the same cases as one file, to send to another site.

    It holds aggregates with small counts protected, and each later run's paired differences from the first.
    """
    with progress_bar("Figures") as progress:
        made = release(folders, progress=progress, **arguments)
    emit(render(release_blocks(made)))
    out = plain(arguments["out"])
    tell(f"Wrote {out}" + (f" and {out}.sig" if arguments["sign"] else ""))
