"""`benchreg list`."""

from __future__ import annotations

import json

import click

from benchreg._cli import shell
from benchreg._contract.display import Table
from benchreg._discovery.catalogue import load_catalogue
from benchreg._render.formats import to_terminal


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@shell.registry_option
def command(as_json: bool, registry: str | None) -> None:
    """List the suites and extractors, each with its plugin, and the plugins that failed."""
    catalogue = load_catalogue(registry)
    listed = {
        "suites": [
            {
                "name": listing.name,
                "task": listing.task.name,
                "plugin": listing.plugin.name,
                "summary": listing.summary,
            }
            for listing in catalogue.suites.values()
        ],
        "extractors": [
            {"name": extractor.name, "task": extractor.task, "plugin": plugin.name, "summary": extractor.summary}
            for extractor, plugin in catalogue.plugins.extractors.values()
        ],
        "failures": [{"plugin": failure.plugin, "cause": failure.cause} for failure in catalogue.plugins.failures],
    }
    if as_json:
        shell.emit(json.dumps(listed, indent=2))
        return
    titles = {"suites": "Suites", "extractors": "Extractors", "failures": "Plugins that failed"}
    tables = [
        Table(titles[kind], [key.capitalize() for key in rows[0]], [[*row.values()] for row in rows])
        for kind, rows in listed.items()
        if rows
    ]
    shell.emit(to_terminal(tables or ["No plugin is installed."]))
