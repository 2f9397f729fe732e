"""`benchreg fetch`."""

from __future__ import annotations

import click

from benchreg._cli import shell
from benchreg._cli.flags import shared_flags
from benchreg._contract.display import Table
from benchreg._discovery.fetching import fetch
from benchreg._io.progress import progress_bar
from benchreg._render.formats import to_terminal


@click.command("fetch")
@click.argument("suite")
@click.option("--from", "folder", metavar="FOLDER", help="Find the files under this folder, and download nothing.")
@shared_flags("--registry")
def command(suite: str, folder: str | None, registry: str | None) -> None:
    """Download a public SUITE's files into your cache, or the folder that BENCHREG_CACHE names.

    Each file must have the SHA-256 that the registry pins. `benchreg show SUITE` gives the licence and the addresses.
    """
    with progress_bar("Finding the files" if folder else "Downloading, in bytes") as progress:
        splits = fetch(suite, folder=folder, registry=registry, progress=progress)
    rows = [[split, str(path)] for split, paths in splits.items() for path in paths]
    shell.emit(to_terminal([Table("", ["Split", "File"], rows), f"Ready. Next: benchreg run {suite}"]))
