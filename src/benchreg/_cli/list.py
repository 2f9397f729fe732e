"""`benchreg list`."""

from __future__ import annotations

import json
import sys
from typing import Any

import click

from benchreg._cli import shell
from benchreg._cli.flags import shared_flags
from benchreg._contract.display import Table
from benchreg._discovery.catalogue import Catalogue, list_suites
from benchreg._render.formats import Block, to_terminal

_TITLES = {
    "suites": "Suites",
    "extractors": "Extractors",
    "templates": "Templates of new-plugin",
    "failures": "Plugins that failed",
}


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@shared_flags("--full", "--registry")
def command(as_json: bool, full: bool, registry: str | None) -> None:
    """List the suites and extractors, each with its plugin, new-plugin's templates, and the plugins that failed."""
    catalogue = list_suites(registry=registry)
    listed = _records(catalogue)
    if as_json:
        shell.emit(json.dumps(listed, indent=2))
        return
    is_brief = sys.stdout.isatty() and not full
    for row, suite in zip(listed["suites"], catalogue.suites.values(), strict=True):
        row["ready"] = "yes" if row["ready"] else f"needs {suite.needs}"
        if is_brief:
            del row["task"], row["plugin"]
    if is_brief:
        del listed["extractors"], listed["templates"]
    blocks: list[Block] = []
    for kind, rows in listed.items():
        if rows:
            headings = list(map(str.capitalize, rows[0]))
            blocks.append(Table(_TITLES[kind], headings, [list(row.values()) for row in rows]))
    if not catalogue.suites:
        blocks.append("No plugin provides a suite.")
    elif is_brief:
        blocks.append("Add --full to see plugins, extractors and new-plugin's templates.")
    shell.emit(to_terminal(blocks))


def _records(catalogue: Catalogue) -> dict[str, list[dict[str, Any]]]:
    """What `--json` prints."""
    listed: dict[str, list[dict[str, Any]]] = {kind: [] for kind in _TITLES}
    for suite in catalogue.suites.values():
        named = {"name": suite.name, "task": suite.task.name, "plugin": suite.plugin}
        listed["suites"].append({**named, "ready": not suite.needs, "summary": suite.summary})
    for extractor, plugin in catalogue.extractors:
        named = {"name": extractor.name, "task": extractor.task, "plugin": plugin}
        listed["extractors"].append({**named, "summary": extractor.summary})
    for kind, template in catalogue.templates.items():
        listed["templates"].append({"kind": kind, "summary": template.summary})
    for failure in catalogue.failures:
        listed["failures"].append({"plugin": failure.plugin, "cause": failure.cause})
    return listed
