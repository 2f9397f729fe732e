"""`benchreg show`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import click

from benchreg._cli import shell
from benchreg._cli.flags import shared_flags
from benchreg._cli.known_results import known_results
from benchreg._contract.display import Table
from benchreg._contract.options import Option, Options
from benchreg._discovery.catalogue import ResolvedSuite, show_suite
from benchreg._io.wording import format_value
from benchreg._render.formats import Block, to_terminal


@click.command("show")
@click.argument("suite")
@shared_flags("--registry")
def command(suite: str, registry: str | None) -> None:
    """Show SUITE's card, source and known results, its options with their defaults, extractors and data formats."""
    resolved = show_suite(suite, registry=registry)
    task = resolved.task
    heading = resolved.name
    if resolved.summary:
        heading += f": {resolved.summary}"
    origin = f"Task {task.name}, version {task.version}, from the plugin {resolved.plugin}."
    blocks: list[Block] = [heading, f"{origin} Default extractor: {resolved.extractor or 'none'}."]
    for table in _tables(resolved):
        if table and table.rows:
            blocks.append(table)
    shell.emit(to_terminal(blocks))


def _tables(suite: ResolvedSuite) -> Iterator[Table | None]:
    yield Table("", ["Card", ""], suite.card.to_rows())
    credits = {"Licence": suite.licence, "Citation": suite.citation, "Labelled by": suite.labelled_by}
    yield Table("", ["Source", ""], [(name, text) for name, text in credits.items() if text])
    files = []
    for split, pinned in suite.splits.items():
        files += [(split, file.address) for file in pinned]
    hint = f"Get them with: benchreg fetch {suite.name}" if suite.needs == "fetch" else ""
    yield Table("", ["Split", "File"], files, hint)
    yield known_results(suite)
    yield _options("Options of the suite (--set)", suite.declared_options, suite.options)
    yield Table("", ["Data", ""], [("-", line) for line in suite.suite.formats])
    yield _options("Options for any system's output", suite.task.system_options, suite.options)
    yield _options("Options of --predictions", suite.prediction_options, suite.options)
    yield Table("", ["Extractor", "Summary"], [(extractor.name, extractor.summary) for extractor in suite.extractors])
    for extractor in suite.extractors:
        yield _options(f"Options of {extractor.name}", extractor.options, suite.options)


def _options(title: str, options: Iterable[Option], registered: Options) -> Table:
    rows = []
    for option in options:
        default = option.default
        if option.kind != "secret":
            default = registered.get(option.name, default)
        meaning = option.help
        if option.choices:
            how_many = "Any" if option.kind == "list" else "One"
            meaning += f" {how_many} of: {', '.join(option.choices)}."
        shown_default = "not set" if default is None else format_value(default)
        rows.append((option.name, shown_default, meaning))
    return Table(title, ["Option", "Default", "Meaning"], rows)
