"""`benchreg verify`."""

from __future__ import annotations

from typing import Any

import click

from benchreg.tools import emit, plain, progress_bar, shared_flags, side_output
from benchreg_sites._commands.options import signers_option
from benchreg_sites._release.verification import verification

_NOT_SHOWN = {"signed": "who vouches for it", "reproduced": "that its figures are true"}


@click.command("verify")
@click.argument("path", metavar="REPORT.json|RUN_DIR|RELEASE.json")
@signers_option
@click.option(
    "--run",
    "runs",
    multiple=True,
    metavar="RUN_DIR",
    help="A run folder behind the release, to reproduce it. Repeat it for each.",
)
@click.option("--data", metavar="PATH", help="Repeat the run on this data, and compare the reports.")
@click.option(
    "--extractor",
    "--policy",
    metavar="NAME|MODULE:CALLABLE",
    help="The system to run, unless the report names an installed one.",
)
@shared_flags("--predictions", "--set")
@click.option("--attributes", metavar="FILE", help="The table of attributes that the run was given.")
@shared_flags("--max-cases")
@click.option(
    "--allow-network",
    is_flag=True,
    help="Allow a server on another machine. If the run names none, allow the whole network.",
)
@shared_flags("--registry")
@click.pass_context
@progress_bar("Verifying")
def command(ctx: click.Context, /, path: str, **arguments: Any) -> None:
    """Check that a report, a run folder or a release is intact, and say what that shows. Exit 1 if it fails.

    --signers also checks who signed it, and --data that the run comes out the same. A report gives its own options, so
    --set is only for those that it does not record, such as paths and addresses.
    """
    with side_output():
        found = verification(path, **{name: value for name, value in arguments.items() if value or value == ""})
    lines = [f"{level.capitalize()}: {words}." for level, words in found.shown.items()]
    lines += [f"Note: {note}" for note in found.notes]
    lines += [f"Failed: {problem}" for problem in found.problems]
    unshown = [words for level, words in _NOT_SHOWN.items() if level not in found.shown]
    if unshown and not found.problems:
        caution = " Anyone can edit a figure and compute its digest anew." if len(unshown) > 1 else ""
        lines.append(f"Not shown: {', or '.join(unshown)}.{caution}")
    emit("\n".join(map(plain, lines)))
    ctx.exit(1 if found.problems else 0)
