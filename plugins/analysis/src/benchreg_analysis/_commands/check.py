"""`benchreg check`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import click

from benchreg import Cell, Table
from benchreg.tools import emit, plain, progress_bar, render, shared_flags, side_output
from benchreg_analysis._check.check import SuiteCheck, check
from benchreg_analysis._stats.figures import number

_MOVES_SHOWN = 40


@click.command("check")
@click.argument("suites", metavar="[SUITE]...", nargs=-1)
@click.option("--update", is_flag=True, help="Write each new report as its suite's baseline, and show the difference.")
@shared_flags("--registry")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--workers", type=click.IntRange(min=1), default=1, metavar="N", help="Extract in N processes.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Refuse a suite if one case takes longer.")
@click.option("--allow-network", is_flag=True, help="Let the extractors reach beyond this machine.")
@shared_flags("--debug")
@progress_bar("Checking")
def command(suites: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Check suites against their baselines and gates, and exit 1 on a regression.

    Without names it checks every suite of the team's registry.toml or, where there is none, the plugins'. A suite
    with no gates must give the same bytes as its baseline.
    """
    with side_output():
        result = check(suites, **settings)
    if as_json:
        emit(json.dumps(result.to_dict(), sort_keys=True, indent=2, ensure_ascii=False))
    else:
        parts: list[str] = []
        for suite in result.suites:
            parts.extend(_parts(suite, shows_all=settings["update"]))
        statuses = [suite.status for suite in result.suites]
        parts.append(f"{statuses.count('passed')} of {len(statuses)} passed.")
        emit("\n\n".join(parts))
    raise SystemExit(result.exit_code)


def _parts(suite: SuiteCheck, *, shows_all: bool) -> Iterator[str]:
    status = suite.status if suite.status == "passed" else suite.status.upper()
    lines = [f"{plain(suite.suite)}: {status}"]
    lines += [f"  {plain(message)}" for message in suite.messages]
    lines += [f"  Note: {plain(alarm)}" for alarm in suite.alarms]
    yield "\n".join(lines)
    if suite.gates:
        rows = []
        for gate in suite.gates:
            result = "FAIL" if gate.problem else "pass"
            bound = f"{gate.bound} = {gate.limit}"
            rows.append([gate.metric, bound, _exact(gate.baseline), _exact(gate.value), result])
        yield render([Table("Gates", ["Metric", "Gate", "Baseline", "Now", "Result"], rows)])
    if suite.moved:
        yield render([_moved(suite, len(suite.moved) if shows_all else _MOVES_SHOWN)])


def _moved(suite: SuiteCheck, limit: int) -> Table:
    rows = []
    for move in suite.moved[:limit]:
        before, now = number(move.baseline), number(move.value)
        change = "" if before is None or now is None else f"{now - before:+.6g}"
        rows.append([move.name, _exact(move.baseline), _exact(move.value), change])
    rest = len(suite.moved) - limit
    note = f"And {rest:,} more. --json lists them all." if rest > 0 else ""
    if suite.changed:
        return Table("What differs (not comparable)", ["Figure", "Baseline", "Now"], [row[:3] for row in rows], note)
    return Table("What moved", ["Figure", "Baseline", "Now", "Change"], rows, note)


def _exact(cell: Cell) -> Cell:
    """More digits than other tables show, since a gate may depend on them."""
    return f"{cell:.6g}" if isinstance(cell, float) else cell
