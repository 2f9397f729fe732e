"""`benchreg simulate`."""

from __future__ import annotations

import os
import shlex
from typing import Any

import click

from benchreg.tools import emit, plain, progress_bar
from benchreg_biosurveillance._simulation.declaration import SPLITS
from benchreg_biosurveillance._simulation.scenario import BOTH, Scenario
from benchreg_biosurveillance._simulation.writing import write_scenario
from benchreg_biosurveillance._vocabulary import SIMULATED_SUITE

_USUAL = Scenario()


@click.command("simulate", context_settings={"show_default": True})
@click.argument("folder")
@click.option(
    "--seed", default=_USUAL.seed, metavar="N", help="The random seed. The same settings give the same files."
)
@click.option("--timelines", default=_USUAL.timelines, metavar="N", help="Timelines in each split.")
@click.option("--days", default=_USUAL.days, metavar="N", help="The length of a timeline.")
@click.option("--scale", default=_USUAL.scale, metavar="N", help="Multiplies a timeline's places, events and rumours.")
@click.option("--split", default=_USUAL.split, type=click.Choice([*SPLITS, BOTH]), help="The split to write.")
@progress_bar("Simulating")
def command(folder: str, **settings: Any) -> None:
    """Write simulated timelines into FOLDER, which must be new or empty, as CSV tables with a replay.toml."""
    manifest = write_scenario(folder, Scenario(**settings))
    # cmd.exe keeps single quotes.
    data = f'"{manifest.parent}"' if os.name == "nt" else shlex.quote(str(manifest.parent))
    emit(f"Wrote {plain(str(manifest))}. To replay it:\n  benchreg run {SIMULATED_SUITE} --data {plain(data)}")
