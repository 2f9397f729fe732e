"""Run the public suites' known results again, and write their reports and the tables of docs/leaderboard.md.

    python benchmarks/leaderboard.py [SUITE...]

Fetch the suites first. It needs the extras dev and transformers, python-crfsuite, and the zero-shot model:
hf download cross-encoder/nli-deberta-v3-xsmall. Runs are kept in runs/leaderboard, and a finished one is not repeated.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import benchreg

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "leaderboard.md"
METRICS = 2


def run(suite, result):
    folder = ROOT / "runs" / "leaderboard" / suite.name / Path(result.report).stem
    command = [sys.executable, "-m", *shlex.split(result.command), "--out", folder, "--json"]
    report = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    benchreg.write_file(result.report, report)
    return benchreg.open_run(folder)


def table(suite):
    rows = []
    for result in suite.results:
        if result.report:
            finished = run(suite, result)
            metrics = finished.headline_metrics()[:METRICS]
            found = {interval.metric: interval for interval in benchreg.intervals(finished)}
            cells = [f"{i.value:.3f} ({i.low:.3f} to {i.high:.3f})" for i in (found[m.path] for m in metrics)]
            rows.append([result.name, *cells, result.trained_on, f"`{result.command}`"])
        else:
            cells = [benchreg.format_cell(result.figures.get(metric.path)) for metric in metrics]
            rows.append([f"{result.name} (quoted)", *cells, result.trained_on, f"Quoted from {result.quoted_from}"])
    heading = ["System", *(metric.label for metric in metrics), "Trained on", "Made by"]
    lines = [heading, ["---"] * len(heading), *sorted(rows, key=lambda row: row[1], reverse=True)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main():
    for suite in benchreg.list_suites(registry=False).suites.values():
        if suite.results and suite.name in (sys.argv[1:] or [suite.name]):
            new = table(suite)
            above, heading, below = PAGE.read_text(encoding="utf-8").partition(f"## {suite.name}\n\n")
            benchreg.write_file(PAGE, (above + heading + new + re.sub(r"\A(\|.*\n)*", "", below)).encode())


if __name__ == "__main__":
    main()
