"""Measure speed and memory side by side, and print the table of docs/evidence.md.

    BENCHREG_TEST_DATA=FOLDER python benchmarks/speed.py [--rounds N] [WORD...]

FOLDER holds uw-social-history, public and counts. With words, only the rows that mention one of them are measured.
The row on farringtonFlexible needs Rscript with the package surveillance.
A row that misses its target is named on standard error, and the exit code is then 1.
"""

import argparse
import compileall
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import counts_workload
import many_labels_workload
import records_workload
import replay_workload
import sdoh_workload
import spans_workload
import tables_workload

BENCHREG = Path(sys.executable).with_name("benchreg")
MIB = 1024 * 1024

PEER = """
import sys
from openmed.eval.suites import sdoh_extraction as peer
cases = peer.load_sdoh_extraction_fixtures(sys.argv[1]) if sys.argv[1:] else None
print(peer.run_sdoh_extraction_benchmark(cases).to_json())
"""
CSV_READER = """
import csv, sys
for path in sys.argv[1:]:
    with open(path, newline="", encoding="utf-8") as file:
        for row in csv.reader(file):
            pass
"""
BURNER = """
import time
def extract(text):
    end = time.process_time() + 0.01
    while time.process_time() < end:
        pass
    return []
"""
# A child's peak memory starts from its parent's, so a small process stands between this one and the measured one.
MEASURER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int = 0


Measure = Callable[[], Cost]


class NotMeasured(Exception):
    """What a row needs is not on this machine."""


class Row(NamedTuple):
    """`prepare` makes the inputs, and returns the measures of our side and of the other."""

    work: str
    against: str
    prepare: Callable[[], tuple[Measure, Measure | None]]
    faster: float | None = None
    at_most: float | None = None
    memory_mib: int | None = None


def process(*command: object) -> Measure:
    def measure() -> Cost:
        done = subprocess.run([sys.executable, "-c", MEASURER, *map(str, command)], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        seconds, peak = done.stdout.split()
        return Cost(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))

    return measure


def call(function: Callable[[], object]) -> Measure:
    def measure() -> Cost:
        started = time.perf_counter()
        function()
        return Cost(time.perf_counter() - started)

    return measure


def rows(notes: Path) -> Iterator[Row]:
    def run(*arguments: object) -> Measure:
        return process(BENCHREG, "run", *arguments)

    def peer(*manifest: Path) -> Measure:
        return process(sys.executable, "-c", PEER, *manifest)

    def windows(count: int) -> Measure:
        data = sdoh_workload.write_json_lines(notes, count)
        return run("sdoh-extraction", "--data", data, "--max-cases", count)

    def same_manifest() -> tuple[Measure, Measure]:
        manifest = sdoh_workload.write_manifest(notes, 10_000)
        return run("sdoh-extraction", "--data", manifest), peer(manifest)

    def scoring(workload: list[sdoh_workload.Window]) -> tuple[Measure, Measure]:
        ours, theirs = sdoh_workload.ready_runs(workload)
        return call(ours), call(theirs)

    def long_window(size: int) -> Measure:
        return run("sdoh-extraction", "--data", sdoh_workload.write_long_window(notes, size))

    def replay(revisions: int, shuffled: bool = False) -> tuple[Measure, Measure]:
        folder = Path(f"replay-{revisions}-{shuffled}")
        tables = sorted(folder.glob("*.csv")) or replay_workload.write_tables(folder, revisions, shuffled=shuffled)
        reader = process(sys.executable, "-c", CSV_READER, *tables)
        return run("event-review", "--data", folder, "--set", "days=365"), reader

    def news(revisions: int) -> Measure:
        folder = Path(f"news-{revisions}")
        replay_workload.write_news(folder, revisions)
        options = ("--set", "days=365", "--set", "detection=first_report", "--set", "curve=true")
        return run("event-review", "--data", folder, "--predictions", folder / "alerts.csv", *options)

    def sentences(count: int) -> tuple[Measure, Measure]:
        both = spans_workload.write_conll(notes.parents[1] / "public" / "ncbi-disease" / "conll", count)
        return run("spans", "--data", both, "--predictions", both), process(
            sys.executable, "-c", spans_workload.SEQEVAL, both
        )

    def files(suite: str, paths: tuple[Path, Path], program: str) -> tuple[Measure, Measure]:
        ours = run(suite, "--data", paths[0], "--predictions", paths[1])
        return ours, process(sys.executable, "-c", program, *paths)

    def frames() -> tuple[Measure, Measure]:
        ours, theirs = tables_workload.ready_frames(200_000)
        return call(ours), call(theirs)

    def records(paths: tuple[Path, Path]) -> Measure:
        return run("records", "--data", paths[0], "--predictions", paths[1], "--set", "unknown=-")

    def abstraction() -> tuple[Measure, Measure]:
        paths = records_workload.write_tables(5_000)
        # The peer takes minutes, so it is measured in the first round alone.
        return records(paths), cache(process(sys.executable, "-c", records_workload.LLMVALIDATE, *paths))

    def comparing() -> tuple[Measure, Measure]:
        data, systems = sdoh_workload.write_study(notes, 100_000, 20_000)
        command = ("sdoh-extraction", "--data", data, "--max-cases", 100_000, "--predictions")
        for system in systems:
            run(*command, system, "--cluster", "patient_id", "--by", "site", "--out", system.stem)()
        return process(BENCHREG, "compare", *(system.stem for system in systems)), run(*command, systems[0])

    def many_labels(work: str, suite: str, labels: int, *flags: object) -> tuple[Measure, Measure]:
        """`--intervals`, `compare` or `release` on 2,000 notes, and a plain run of them."""
        gold, *systems = many_labels_workload.write_study(suite, 2_000, labels)
        command = (suite, "--data", gold, *flags, "--predictions")
        plain = run(*command, systems[0])
        if work == "--intervals":
            return run(*command, systems[0], work), plain
        for system in systems:
            run(*command, system, "--out", system.stem)()
        if work == "compare":
            return process(BENCHREG, work, *(system.stem for system in systems)), plain
        return process(BENCHREG, *work.split(), systems[0].stem, "--out", "release.json"), plain

    def burning() -> tuple[Measure, Measure]:
        Path("burner.py").write_text(BURNER)
        command = ("sdoh-extraction", "--data", sdoh_workload.write_json_lines(notes, 1000))
        two, one = (run(*command, "--extractor", "burner:extract", "--workers", count) for count in (2, 1))
        return two, one

    def farrington(data: Path, *others: object) -> Measure:
        options = ("--set", "variant=noufaily", "--set", "years=5", "--set", "alpha=0.01", "--set", "from=576")
        return run("outbreak-detection", "--data", data, "--extractor", "farrington", *options, *others)

    def against_r() -> tuple[Measure, Measure]:
        if not shutil.which("Rscript"):
            raise NotMeasured("Rscript is not installed")
        data = notes.parents[1] / "counts" / "simulated" / "series.csv"
        return farrington(data), process("Rscript", "-e", counts_workload.FARRINGTON_IN_R, data)

    def many_series(*others: object) -> tuple[Measure, Measure]:
        many, few = (farrington(counts_workload.write_series(count), *others) for count in (1000, 100))
        return many, few

    default = "openmed's default run"
    yield Row("`benchreg run sdoh-extraction`", default, lambda: (run("sdoh-extraction"), peer()), faster=16)
    yield Row("10,000 real windows, bundled rules", "openmed, same manifest", same_manifest, faster=30)
    yield Row(
        "Checking, scoring and digesting 10,000 windows, in process",
        "openmed",
        lambda: scoring(list(sdoh_workload.real_windows(notes, 10_000))),
        faster=5,
    )
    yield Row(
        "One window of 256 by 256 overlapping findings, in process",
        "openmed",
        lambda: scoring([sdoh_workload.crowded_window()]),
        faster=10,
    )
    n2c2 = run("n2c2-sdoh", "--data", notes, "--predictions", notes)
    yield Row("`n2c2-sdoh` on 251 real notes", default, lambda: (n2c2, peer()), faster=7)
    yield Row(
        "Replay of 1,000,000 revisions over 365 days",
        "`csv.reader`, same files",
        lambda: replay(1_000_000),
        at_most=6,
        memory_mib=1024,
    )
    yield Row(
        "Replay of 1,000,000 revisions in random order",
        "`csv.reader`, same files",
        lambda: replay(1_000_000, shuffled=True),
        at_most=6,
        memory_mib=1024,
    )
    yield Row("`spans` on 100,000 CoNLL sentences", "seqeval", lambda: sentences(100_000), faster=8, memory_mib=400)
    yield Row("100,000 CoNLL sentences", "10,000", lambda: (sentences(100_000)[0], sentences(10_000)[0]), at_most=13)
    yield Row(
        "`spans` on 50,000 texts in JSON Lines",
        "nervaluate",
        lambda: files("spans", tables_workload.write_spans(50_000), tables_workload.NERVALUATE),
        faster=2.5,
    )
    yield Row(
        "`labels` on two CSV files of 200,000 rows",
        "pandas and scikit-learn",
        lambda: files("labels", tables_workload.write_labels(200_000), tables_workload.SCIKIT_LEARN),
        faster=2.5,
    )
    yield Row("`labels` on two data frames of 200,000 rows, in process", "The same", frames, faster=1.5)
    yield Row("`records` on 5,000 records of 12 fields", "llmvalidate", abstraction, faster=50)
    yield Row(
        "100,000 records of 12 fields",
        "10,000",
        lambda: (records(records_workload.write_tables(100_000)), records(records_workload.write_tables(10_000))),
        at_most=13,
        memory_mib=500,
    )
    yield Row(
        "`records` on one list of 200 objects",
        "A list of 2",
        lambda: (records(records_workload.write_long_list(200)), records(records_workload.write_long_list(2))),
        at_most=2,
    )
    yield Row("100,000 windows", "10,000", lambda: (windows(100_000), windows(10_000)), at_most=13)
    yield Row("A window of 1 MB", "100 kB", lambda: (long_window(1_000_000), long_window(100_000)), at_most=13)
    yield Row("1,000,000 revisions", "100,000", lambda: (replay(1_000_000)[0], replay(100_000)[0]), at_most=13)
    yield Row(
        "1,000,000 revisions with several events a report, and a curve",
        "100,000",
        lambda: (news(1_000_000), news(100_000)),
        at_most=13,
        memory_mib=500,
    )
    yield Row(
        "`compare` on 100,000 windows of 20,000 patients in three groups",
        "One run of them from recorded predictions",
        comparing,
        at_most=3,
    )
    for work, most in (("--intervals", 6), ("compare", 10)):
        for suite in ("labels", "spans"):
            title = f"`{work}` on 2,000 notes of `{suite}`, with 500 labels"
            yield Row(title, "A plain run", partial(many_labels, work, suite, 500), at_most=most)
    for work in ("--intervals", "compare", "release", "release --min-cell 0"):
        title = f"`{work}` on 2,000 notes with 5,000 labels"
        yield Row(title, "A plain run", partial(many_labels, work, "labels", 5_000), at_most=20)
    for work in ("--intervals", "compare"):
        title = f"`{work}` on 2,000 notes with 500 labels, in 100 groups"
        yield Row(title, "A plain run", partial(many_labels, work, "labels", 500, "--by", "site"), at_most=20)
    weighted = ("--weights", "weight", "--strata", "stratum")
    for work in ("--intervals", "compare", "release --min-cell 0"):
        title = f"`{work}` on a weighted sample of 2,000 notes with 5,000 labels"
        yield Row(title, "A plain run", partial(many_labels, work, "labels", 5_000, *weighted), at_most=20)
    yield Row("`farrington` on 84 simulated series, 49 weeks each", "R's `farringtonFlexible`", against_r, faster=12)
    yield Row("`farrington` on 1,000 series", "100", many_series, at_most=13)
    yield Row("`farrington` on 1,000 series, `--workers 2`", "100", lambda: many_series("--workers", 2), at_most=13)
    yield Row("1,000 cases of 10 ms, `--workers 2`", "One worker", burning, faster=1.7)
    yield Row("1,000,000 JSON Lines windows", "", lambda: (windows(1_000_000), None), memory_mib=500)


def measured(row: Row, rounds: int) -> tuple[list[str], list[str]]:
    """The row's cells, and the targets that it misses. The two sides take turns, and medians are compared."""
    try:
        ours, theirs = row.prepare()
    except NotMeasured as reason:
        return [row.work, "", row.against, f"Not measured: {reason}"], []
    pairs = [(ours(), theirs()) for _ in range(rounds)] if theirs else [(ours(), Cost(0))]
    our_time, their_time = (statistics.median(cost.seconds for cost in side) for side in zip(*pairs, strict=True))
    peak = max(cost.peak_bytes for cost, _ in pairs) / MIB
    findings = []
    if row.faster:
        ratio = their_time / our_time
        findings.append((f"{ratio:.1f} times faster", f"{row.faster} times", ratio >= row.faster))
    if row.at_most:
        ratio = our_time / their_time
        findings.append((f"{ratio:.1f} times the time", f"at most {row.at_most}", ratio <= row.at_most))
    if row.memory_mib:
        findings.append((f"{peak:.0f} MiB", f"under {row.memory_mib} MiB", peak < row.memory_mib))
    results = [result for result, _, _ in findings]
    missed = [target for _, target, is_met in findings if not is_met]
    against = f"{row.against}: {their_time:.3g} s" if theirs else ""
    return [row.work, f"{our_time:.3g} s", against, ", ".join(results)], missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    notes = Path(os.environ.get("BENCHREG_TEST_DATA", ""), "uw-social-history", "train").absolute()
    if not notes.is_dir():
        sys.exit("Set BENCHREG_TEST_DATA to the folder that holds uw-social-history/train.")
    for package in ("benchreg", "benchreg_text", "benchreg_sdoh", "benchreg_biosurveillance", "openmed"):
        compileall.compile_dir(Path(find_spec(package).origin).parent, quiet=2)

    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Work | benchreg | Against | Result |\n|---|---:|---|---|")
    misses = []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for row in rows(notes):
            if not arguments.words or any(word in row.work for word in arguments.words):
                cells, missed = measured(row, arguments.rounds)
                print(f"| {' | '.join(cells)} |", flush=True)
                for target in missed:
                    misses.append(f"Target missed ({target}): {row.work}")
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
