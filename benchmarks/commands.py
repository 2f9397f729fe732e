"""Time every command and suite, as a command and from Python, on a small and a large input.

    python benchmarks/commands.py [--large CASES] [WORD...]

With words, only the rows that mention one of them are measured. Times are CPU seconds, of one round. Python's are those
of the call, in a fresh process. The last column sets the large command against the work that it adds to.
"""

import argparse
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import commands_workload

SMALL = 200
START = "`python -c pass`"
TIMED_CALL = """
import os, benchreg
before = sum(os.times()[:4])
{}
print(sum(os.times()[:4]) - before)
"""


class Row(NamedTuple):
    """`needs` are commands that are run first, once. One that `fails_first` is measured on its second attempt.

    Whatever a row writes under new/ is removed after each side.
    """

    work: str
    command: str
    python: str = ""
    against: str = START
    needs: tuple[str, ...] = ()
    fails_first: bool = False


def run(work: str, suite: str, against: str = START, *, flags: str = "", then: str = "", **keywords: Any) -> Row:
    """A row for `run`, whose `keywords` are those of `evaluate`. `then` does in Python what the other `flags` do."""
    words = ["run", suite]
    for name, value in keywords.items():
        if name == "options":
            words += [f"--set={key}={setting}" for key, setting in value.items()]
        else:
            flag = "--" + name.replace("_", "-")
            words.append(flag if value is True else f"{flag}={value}")
    return Row(
        work, f"{shlex.join(words)} {flags}", f"run = benchreg.evaluate({suite!r}, **{keywords}); {then}", against
    )


def suite_rows(cases: int) -> Iterator[Row]:
    yield run("labels", "labels", data="gold.csv", predictions="system.csv")
    yield run("spans", "spans", data="spans.jsonl", predictions="spans-a.jsonl")
    yield run("records", "records", data="forms.csv", predictions="answers.csv", options={"unknown": "-"})
    yield run("deid", "deid", data="named.jsonl")
    yield run("relations (a tenth)", "relations", data="linked.jsonl", predictions="links.jsonl")
    yield run("sdoh-extraction", "sdoh-extraction", data="windows.jsonl", max_cases=cases)
    yield run("n2c2-sdoh (a tenth)", "n2c2-sdoh", data="brat")
    yield run("event-review (5 revisions a case)", "event-review", data="feed", options={"days": 365})
    yield run("outbreak-detection (1 series in 200)", "outbreak-detection", data="series.csv")


def flag_rows(address: str) -> Iterator[Row]:
    labels = {"data": "gold.csv", "predictions": "system.csv"}
    spans = {"data": "spans.jsonl", "predictions": "spans-a.jsonl"}
    tagger = {"data": "gold.csv", "extractor": "tagger:extract"}
    for kind in ("xlsx", "parquet"):
        yield run(f"Gold as {kind}", "labels", "labels", data=f"gold.{kind}", predictions="system.csv")
    yield run("--attributes", "labels", "labels", **labels, attributes="attributes.csv")
    yield run("--by", "labels", "labels", **labels, attributes="attributes.csv", by="site")
    yield run("curve", "labels", "labels", data="gold.csv", predictions="scores.csv", options={"curve": "true"})
    yield run("--out", "labels", "labels", **labels, out="new/run")
    yield run("--save-predictions", "labels", "labels", **labels, save_predictions="new/saved.jsonl")
    yield run("--details", "spans", "spans", **spans, details=True)
    yield run("--details --out", "spans", "spans", **spans, details=True, out="new/run")
    yield run("--intervals", "labels", "labels", **labels, flags="--intervals", then="benchreg.intervals(run)")
    formats = {"json": "run.report.to_json()", "csv": "run.report.to_rows()", "markdown": "run.tables()"}
    for name, call in (formats | {"latex": "benchreg.to_latex(run)"}).items():
        yield run(f"--format {name}", "labels", "labels", **labels, flags=f"--format {name}", then=call)
    yield run("Own extractor", "labels", "labels", **tagger)
    yield run("--workers 2", "labels", "Own extractor", **tagger, workers=2)
    yield run("--timeout", "labels", "Own extractor", **tagger, timeout=60)
    yield run("Own extractor, --out", "labels", "Own extractor", **tagger, out="new/run")
    again = run("Again into a finished folder", "labels", "Own extractor", **tagger, out="kept")
    yield again._replace(needs=(again.command,))
    resumed = run("Resuming", "labels", "Own extractor", data="gold.csv", extractor="tagger:stumble", out="new/run")
    yield resumed._replace(fails_first=True)
    model = {"model": "mock", "base_url": f"{address}/v1", "single_label": "true"}
    asking = {"data": "tenth.csv", "extractor": "llm"}
    yield run("llm (a tenth)", "labels", **asking, options=model)
    yield run("llm, saving replies", "labels", "llm (a tenth)", **asking, options=model | {"responses": "new/replies"})
    saving = run("", "labels", **asking, options=model | {"responses": "replies"})
    offline = {"model": "mock", "single_label": "true", "responses": "replies"}
    yield run("llm, replayed", "labels", "llm (a tenth)", **asking, options=offline)._replace(needs=(saving.command,))


def command_rows(cases: int) -> Iterator[Row]:
    def row(work: str, command: str, call: str, against: str = START, *needs: str) -> Row:
        return Row(work, command, call and f"benchreg.{call}", against, needs)

    spans = "run spans --data spans.jsonl --predictions spans-"
    a, b, errors = f"{spans}a.jsonl --out a", f"{spans}b.jsonl --out b", f"{spans}a.jsonl --details --out errors"
    releases = a, b, "release a --out north.json", "release b --out south.json"
    yield row("--help", "--help", "")
    yield row("list", "list", "list_suites()")
    yield row("show", "show spans", "show_suite('spans')")
    yield row("new-plugin", "new-plugin ward --into new", "new_plugin('ward', into='new')")
    yield row("fetch", "fetch pinned", "fetch('pinned')")
    call = "validate('labels', data='gold.csv', predictions='system.csv')"
    yield row("validate", "validate labels --data gold.csv --predictions system.csv", call, "labels")
    call = "agree('labels', data=['gold.csv', 'second.csv'])"
    yield row("agree", "agree labels --data gold.csv --data second.csv", call, "labels")
    call = "sample('system.csv', data='gold.csv', size=100, out='new/review.csv')"
    yield row(
        "sample", "sample --predictions system.csv --data gold.csv --size 100 --out new/review.csv", call, "labels"
    )
    yield row("check", "check ours", "check('ours')", "Own extractor", "check ours --update")
    yield row("verify (reopens a folder)", "verify a", "verify('a')", "spans", a)
    yield row("compare", "compare a b", "compare('a', 'b')", "spans", a, b)
    yield row("view", "view a b --html new/page.html", "view('a', 'b')", "spans", a, b)
    yield row("view, with details", "view errors --html new/page.html", "view('errors')", "spans", errors)
    yield row("release", "release a --out new/release.json", "release('a')", "spans", a)
    yield row("pool", "pool north.json south.json", "pool('north.json', 'south.json')", START, *releases)
    timelines = max(1, cases // 200)
    settings = {"timelines": timelines}
    call = f"from benchreg_biosurveillance import Scenario\nbenchreg.write_scenario('new/feed', Scenario(**{settings}))"
    yield Row("simulate (1 timeline in 200)", f"simulate --timelines {timelines} new/feed", call)
    simulate = f"simulate --timelines 1 --scale {timelines} wide"
    yield row("propose-links", "propose-links wide", "propose_links('wide')", START, simulate)


def spent(folder: Path, *command: str, fails_first: bool = False) -> tuple[float, str]:
    """The CPU time of a command in this folder, and what it printed."""
    os.chdir(folder)
    Path("new").mkdir()
    environment = os.environ | {"BENCHREG_CACHE": "new/cache"}
    if fails_first:
        subprocess.run(command, capture_output=True, env=environment)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    shutil.rmtree("new")
    if done.returncode:
        sys.exit(f"{shlex.join(command)}\n{done.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


@cache
def command_seconds(folder: Path, command: str, fails_first: bool = False) -> float:
    program = str(Path(sys.executable).with_name("benchreg"))
    return spent(folder, program, *shlex.split(command), fails_first=fails_first)[0]


def row_seconds(folder: Path, row: Row) -> float:
    return command_seconds(folder, row.command, row.fails_first)


def cells(folder: Path, row: Row) -> list[str]:
    """The time of the row's command, and that of its Python."""
    for command in row.needs:
        # The blank keeps it apart, in the cache, from a row that measures the same command a second time.
        command_seconds(folder, f"{command} ")
    seconds = row_seconds(folder, row)
    if not row.python:
        return [f"{seconds:.2f}", ""]
    printed = spent(folder, sys.executable, "-c", TIMED_CALL.format(row.python), fails_first=row.fails_first)[1]
    return [f"{seconds:.2f}", f"{float(printed):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--large", type=int, default=20_000, metavar="CASES")
    arguments = parser.parse_args()
    address = commands_workload.serve()
    print(f"| Work | {SMALL} cases | From Python | {arguments.large:,} cases | From Python | Against |")
    print("|---|---:|---:|---:|---:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        rows = {}
        for folder, cases in ((small, SMALL), (large, arguments.large)):
            folder.mkdir()
            os.chdir(folder)
            commands_workload.write_inputs(cases, address)
            rows[folder] = {row.work: row for row in (*suite_rows(cases), *flag_rows(address), *command_rows(cases))}
        start = min(spent(large, sys.executable, "-c", "pass")[0] for _ in range(5))
        for work, row in rows[large].items():
            if arguments.words and not any(word in work for word in arguments.words):
                continue
            times = [*cells(small, rows[small][work]), *cells(large, row)]
            other = start if row.against == START else row_seconds(large, rows[large][row.against])
            ratio = row_seconds(large, row) / other
            print(f"| {work} | {' | '.join(times)} | {ratio:.1f} times {row.against} |", flush=True)


if __name__ == "__main__":
    main()
