"""`benchreg sample`."""

from __future__ import annotations

import json
from typing import Any

import click

from benchreg.tools import emit, progress_bar, render, shared_flags
from benchreg_analysis._sample.sample import sample


@click.command("sample")
@click.option("--predictions", required=True, metavar="FILE", help="The system's output on the whole cohort.")
@click.option("--size", required=True, type=int, metavar="N", help="How many cases to draw.")
@click.option("--out", required=True, metavar="FILE", help="The .csv or .jsonl file for the reviewers.")
@click.option("--data", metavar="FILE", help="All the cases, if the predictions lack some of them or their texts.")
@click.option("--strata", multiple=True, metavar="COLUMN", help="Stratify by this column. Repeat it for more.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy this column too. Repeat it for more.")
@click.option("--seed", type=int, default=1, metavar="N", help="Another seed gives another sample. By default, 1.")
@shared_flags("--set")
@click.option("--json", "as_json", is_flag=True, help="Print the design as JSON.")
@progress_bar("Drawing the sample")
def command(predictions: str, as_json: bool, **arguments: Any) -> None:
    """Draw a blind sample for review, stratified by what the system said.

    Each row has a sampling_weight and a sampling_stratum, which `benchreg run` uses with no flag. --set takes
    prediction_columns, prediction_rows and threshold.
    """
    drawn = sample(predictions, **arguments)
    emit(json.dumps(drawn.to_dict(), indent=2) if as_json else render([drawn.table()]))
