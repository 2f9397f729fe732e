"""`benchreg validate`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import click
from attrs import asdict

from benchreg._cli import shell
from benchreg._contract.source import Fault
from benchreg._render.formats import plain, to_terminal
from benchreg._render.wording import counted
from benchreg._runner.validate import validate


@click.command("validate")
@click.argument("suite")
@shell.data_option
@shell.predictions_option
@shell.set_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@shell.max_cases_option
@shell.debug_option
@shell.registry_option
@click.pass_context
def command(ctx: click.Context, /, suite: str, as_json: bool, **arguments: Any) -> None:
    """List every fault in SUITE's data, with its file, line, cause and fix. Exit 3 if there is one."""
    with shell.side_output():
        found = validate(suite, **arguments)
    if as_json:
        shell.emit(json.dumps(asdict(found), indent=2))
    else:
        lists = [_in_reading_order(faults) for faults in (found.warnings, found.faults) if faults]
        parts = ["\n".join(map(_described, faults)) for faults in lists]
        if found.tables:
            parts.insert(0, to_terminal(found.tables))
        verdict = f"Not valid: {counted(len(found.faults), 'fault')}"
        if not found.faults:
            verdict = f"Valid: {counted(found.case_count, 'case')}"
        shell.emit("\n\n".join([*parts, f"{verdict}, {counted(len(found.warnings), 'warning')}."]))
    if found.faults:
        ctx.exit(3)


def _in_reading_order(faults: Sequence[Fault]) -> list[Fault]:
    """File by file as they were met, and then by line."""
    files = {file: place for place, file in enumerate(dict.fromkeys(fault.file for fault in faults))}
    return sorted(faults, key=lambda fault: (files[fault.file], fault.line or 0))


def _described(fault: Fault) -> str:
    place = ":".join(str(part) for part in (fault.file, fault.line) if part)
    cause = f"{fault.cause} ({fault.detail})" if fault.detail else fault.cause
    line = plain(": ".join(filter(None, (place, fault.code or "warning", cause))))
    return f"{line}\n    Fix: {plain(fault.mend)}" if fault.mend else line
