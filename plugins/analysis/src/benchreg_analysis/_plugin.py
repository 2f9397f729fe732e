"""The plugin's hooks. Every command imports this module, so the tools are imported only when they are used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from benchreg import Command, hookimpl

if TYPE_CHECKING:
    from benchreg import Run, Table

_COMPARING = "Compare systems"


def _public(*names: str) -> list[str]:
    return [f"benchreg_analysis:{name}" for name in names]


@hookimpl
def provide_commands() -> list[Command]:
    return [
        Command(
            "agree",
            "Measure agreement between annotators.",
            "benchreg_analysis._commands.agree:command",
            group="Score a system",
            python=_public("agree", "Agreement"),
        ),
        Command(
            "sample",
            "Draw a blind sample for review, with weights.",
            "benchreg_analysis._commands.sample:command",
            group="Score a system",
            python=_public("sample", "ReviewSample", "Stratum"),
        ),
        Command(
            "compare",
            "Compare runs, with paired tests.",
            "benchreg_analysis._commands.compare:command",
            group=_COMPARING,
            python=[
                *_public("compare", "Comparison", "Difference", "load_runs", "LoadedRun", "to_latex"),
                *_public("intervals", "Interval", "interval_problems"),
            ],
        ),
        Command(
            "view",
            "Write runs as one HTML page.",
            "benchreg_analysis._commands.view:command",
            group=_COMPARING,
            python=_public("view"),
        ),
        Command(
            "check",
            "Check suites against their baselines and gates.",
            "benchreg_analysis._commands.check:command",
            group=_COMPARING,
            python=_public("check", "Check", "SuiteCheck", "GateResult", "Move"),
            runs_extractors=True,
        ),
    ]


@hookimpl
def interval_tables(run: Run) -> list[Table]:
    from benchreg.tools import progress_bar
    from benchreg_analysis._stats import intervals

    with progress_bar("Intervals") as progress:
        found = intervals.shown_intervals(run, progress)
    return list(intervals.interval_tables(found, is_weighted=bool(run.weights or run.strata)))


@hookimpl
def export_run(run: Run, output_format: str, intervals: bool) -> str | None:
    from benchreg.tools import render
    from benchreg_analysis._compare.export import csv_table, to_latex

    if output_format == "latex":
        return to_latex(run)
    if output_format == "csv":
        return render([csv_table(run, with_intervals=intervals)], "csv")
    return None
