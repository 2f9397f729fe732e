"""`python -m benchreg_biosurveillance`: the commands that belong to this domain, and so not to `benchreg`."""

from __future__ import annotations

import os
import shlex
from typing import Any

import click

from benchreg import Refusal, UsageError
from benchreg_biosurveillance._simulation.declaration import SPLITS, SUITE
from benchreg_biosurveillance._simulation.scenario import BOTH, Scenario
from benchreg_biosurveillance._simulation.writing import write_scenario

_USUAL = Scenario()


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
def commands() -> None:
    """Tools for the event-review suites."""


@commands.command()
@click.argument("folder")
@click.option("--seed", default=_USUAL.seed, metavar="N", help="The same settings give the same bytes everywhere.")
@click.option("--timelines", default=_USUAL.timelines, metavar="N", help="Timelines in each split.")
@click.option("--days", default=_USUAL.days, metavar="N", help="The length of a timeline.")
@click.option("--scale", default=_USUAL.scale, metavar="N", help="Multiplies a timeline's places, events and rumours.")
@click.option("--split", default=_USUAL.split, type=click.Choice([*SPLITS, BOTH]), help="The split to write.")
@click.pass_context
def simulate(ctx: click.Context, /, folder: str, **settings: Any) -> None:
    """Write simulated timelines into FOLDER, which must be new or empty, as CSV tables with a replay.toml."""
    try:
        manifest = write_scenario(folder, Scenario(**settings))
    except UsageError as error:
        ctx.fail(str(error))
    except Refusal as error:
        click.echo(f"Refused: {error.code}\n  Cause: {_shown(error.cause)}\n  Next:  {error.mend}", err=True)
        ctx.exit(3)
    click.echo(f"Wrote {_shown(str(manifest))}. To replay it:")
    # cmd.exe keeps single quotes.
    data = f'"{manifest.parent}"' if os.name == "nt" else shlex.quote(str(manifest.parent))
    click.echo(f"  benchreg run {SUITE} --data {_shown(data)}")


def _shown(text: str) -> str:
    """A path may hold characters that a terminal would obey, or could not encode."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


if __name__ == "__main__":
    commands(prog_name="python -m benchreg_biosurveillance")
