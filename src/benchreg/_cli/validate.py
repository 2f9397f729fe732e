"""`benchreg validate`."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

import click
from attrs import asdict

from benchreg._cli import shell
from benchreg._cli.flags import shared_flags
from benchreg._contract.source import Fault
from benchreg._io.progress import progress_bar
from benchreg._io.wording import format_count
from benchreg._render.formats import plain, to_terminal
from benchreg._runner.validate import validate

_MOST_PLACES = 5


@click.command("validate")
@click.argument("suite")
@shared_flags("--data", "--predictions", "--set", "--cluster", "--by", "--weights", "--strata", "--attributes")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@shared_flags("--max-cases", "--debug", "--registry")
@click.pass_context
@progress_bar("Checking the data")
def command(ctx: click.Context, /, suite: str, as_json: bool, **arguments: Any) -> None:
    """List every fault in SUITE's data, with its file, line, cause and fix. Exit 3 if there is one."""
    with shell.side_output():
        found = validate(suite, **arguments)
    if as_json:
        shell.emit(json.dumps(asdict(found), indent=2))
    else:
        parts = []
        if found.tables:
            parts.append(to_terminal(found.tables))
        for faults in (found.warnings, found.faults):
            if faults:
                parts.append("\n".join(map(_described, _grouped(faults))))
        verdict = f"Not valid: {format_count(len(found.faults), 'fault')}"
        if not found.faults:
            verdict = f"Valid: {format_count(found.case_count, 'case')}"
        shell.emit("\n\n".join([*parts, f"{verdict}, {format_count(len(found.warnings), 'warning')}."]))
    if found.faults:
        ctx.exit(3)


def _grouped(faults: Sequence[Fault]) -> list[list[Fault]]:
    """Faults of one cause together, whatever numbers it quotes. Files come as they were met, and then lines."""
    files: dict[str, int] = {}
    for fault in faults:
        files.setdefault(fault.file, len(files))
    groups: dict[tuple[str, str, str], list[Fault]] = {}
    for fault in sorted(faults, key=lambda fault: (files[fault.file], fault.line or 0)):
        groups.setdefault((fault.code, re.sub(r"\b\d+\b", "", fault.cause), fault.mend), []).append(fault)
    return list(groups.values())


def _described(group: Sequence[Fault]) -> str:
    lines = []
    for fault in group[:_MOST_PLACES]:
        place = ":".join(str(part) for part in (fault.file, fault.line) if part)
        cause = f"{fault.cause} ({fault.detail})" if fault.detail else fault.cause
        lines.append(plain(": ".join(filter(None, (place, fault.code or "warning", cause)))))
    rest = group[_MOST_PLACES:]
    if rest:
        files = format_count(len({fault.file for fault in rest}), "file")
        lines.append(f"    And {len(rest):,} more of these, in {files}. --json lists them all.")
    if group[0].mend:
        lines.append(f"    Fix: {plain(group[0].mend)}")
    return "\n".join(lines)
