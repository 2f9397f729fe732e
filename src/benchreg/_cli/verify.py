"""`benchreg verify`."""

from __future__ import annotations

from pathlib import Path

import click

from benchreg._cli import shell
from benchreg._io.files import as_path
from benchreg._render.formats import plain
from benchreg._store.read import verify


@click.command("verify")
@click.argument("path", metavar="REPORT.json|RUN_DIR")
@click.pass_context
def command(ctx: click.Context, path: str) -> None:
    """Check a report against its digest, or a run folder's tallies against its report. Exit 1 if it fails."""
    problems = verify(as_path(path, "verify"))
    for problem in problems:
        shell.emit(plain(f"Failed: {problem}"))
    if problems:
        ctx.exit(1)
    also = ", and its tallies add up to it" if Path(path).is_dir() else ""
    shell.emit(f"Verified: the report matches its digest{also}.")
