"""`benchreg propose-links`."""

from __future__ import annotations

from typing import Any

import click

from benchreg import Table, UsageError, format_count
from benchreg.tools import emit, plain, progress_bar, render, shared_flags
from benchreg_biosurveillance._suggestions.propose import COLUMNS, propose_links


@click.command("propose-links", context_settings={"show_default": True})
@click.argument("folder", required=False, metavar="[DATA]")
@click.option("--data", metavar="PATH", help="The folder, workbook or replay.toml with the reports and the events.")
@click.option("--out", metavar="FILE", help="The table to write, such as links.csv. Without it, CSV is printed.")
@click.option("--before", default=30, metavar="DAYS", help="How long before an event is ready its reports may come.")
@click.option("--after", default=30, metavar="DAYS", help="How long afterwards they may come.")
@click.option("--most", default=20, metavar="N", help="The maximum number of events to suggest for one report.")
@click.option("--place", multiple=True, metavar="COLUMN", help="A column of places, in either table. Repeat it.")
@click.option("--disease", multiple=True, metavar="COLUMN", help="A column of diseases, in either table. Repeat it.")
@click.option("--timeline", metavar="NAME", help="The timeline, where the manifest has several.")
@shared_flags("--set")
@progress_bar("Proposing links")
def command(folder: str | None, data: str | None, out: str | None, **arguments: Any) -> None:
    """Suggest which events each report is about, by disease, place and time.

    Write accept or reject in each row's decision, and the table serves as a replay's links.
    """
    if (folder is None) == (data is None):
        raise UsageError("Name the reports and the events once, with --data.")
    rows = propose_links(data or folder or "", out, **arguments)
    if out is None:
        emit(render([Table("", COLUMNS, [list(row.values()) for row in rows])], "csv"))
        return
    alone = sum(not row["event_id"] for row in rows)
    emit(
        f"Wrote {format_count(len(rows) - alone, 'suggested link')} to {plain(out)}, "
        f"and {format_count(alone, 'report')} that no event fits.\n"
        "Write accept or reject in each row's decision, and add a row for each link that is missing."
    )
