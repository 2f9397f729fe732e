"""The three levels of `verify`: intact, signed and reproduced."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from attrs import Factory, frozen

from benchreg import BenchmarkReport, Refusal, UsageError, as_path, read_report
from benchreg.tools import read_state, stored_problems
from benchreg_analysis import PathChoice, flattened
from benchreg_sites._release import format as files, reading, signing
from benchreg_sites._release.bounds import out_of_bounds, scoring_task
from benchreg_sites._release.format import Release

_LARGEST_REPORT = 256 * 1024 * 1024

Subject: TypeAlias = PathChoice | BenchmarkReport | dict[str, Any]


@frozen
class Verification:
    """What `verify` found. `shown` has a sentence under "intact", "signed" and "reproduced", for those that hold."""

    shown: dict[str, str] = Factory(dict)
    problems: list[str] = Factory(list)
    notes: list[str] = Factory(list)


def verify(path: Subject, **others: Any) -> list[str]:
    """What is wrong with a report, a run folder or a release, in sentences. The arguments are `verification`'s."""
    return verification(path, **others).problems


def verification(
    path: Subject, *, signers: PathChoice | None = None, runs: Iterable[PathChoice] = (), **rerun: Any
) -> Verification:
    """Check a report, its file, a run folder or a release, and say what that has shown.

    `signers` is a file of allowed signers. `runs` are the folders of a release, from which it is made again. With
    `data`, `extractor` or `predictions`, a run is made again, and the other arguments of `evaluate` apply. A file that
    is neither JSON nor the remains of a report or a release is the refusal `report_unreadable`.
    """
    found, runs = Verification(), flattened([runs])
    rerun = {name: value for name, value in rerun.items() if value is not None}
    if rerun and not rerun.keys() & {"data", "extractor", "predictions"}:
        raise UsageError("To make the run again, give --data, --extractor or --predictions.")
    subject = path if isinstance(path, BenchmarkReport | dict) else as_path(path, "verify")
    file = subject if isinstance(subject, Path) and os.path.isfile(subject) else None
    is_release = file is not None and _is_release(file)
    if rerun if is_release else runs:
        raise UsageError("A release is made again from its folders, with --run. A run is made again with --data.")
    try:
        if file and is_release:
            _check_release(file, signers, runs, found)
        else:
            _check_run(subject, file, signers, rerun, found)
    except Refusal as refusal:
        if refusal.code not in (files.INVALID, signing.SIGNATURE_FAILED):
            raise
        found.problems.append(refusal.cause)
    return found


def read_release(path: PathChoice, *, signers: PathChoice | None = None) -> Release:
    """Read a release. One that fails `verify` is the refusal `release_invalid` or `signature_failed`."""
    return open_release(as_path(path, "A release"), signers)[0]


def open_release(path: Path, signers: PathChoice | None) -> tuple[Release, str | None]:
    """A release that verifies, and who signed it."""
    content = reading.read_bytes(path)
    signer = None if signers is None else signing.signer(content, path, signers)
    release = reading.parse_release(content, path)
    task = scoring_task(release.task, release.task_version)
    # A range may reach past a bound that its task declares, as its ends come from classes.
    exact = [(figure.metric, figure.value) for figure in release.figures if figure.low == figure.high]
    problem = next(out_of_bounds(task, exact), None)
    if problem:
        raise Refusal(files.INVALID, f"{path} does not verify: {problem}", "ask the site to release its run again")
    return release, signer


def _is_release(file: Path) -> bool:
    """By its words, so that one that is broken, or whose keys were sorted, is still known."""
    with suppress(OSError), file.open("rb") as opened:
        content = opened.read(files.MAX_BYTES).replace(b"\0", b"")
        is_marked = b'"%s"' % files.KIND.encode() in content or b'"release_digest"' in content
        return is_marked and b'"report_digest"' not in content
    return False


def _check_release(file: Path, signers: PathChoice | None, runs: Sequence[PathChoice], found: Verification) -> None:
    release, signer = open_release(file, signers)
    bounded = _bounds_words(release.task, release.task_version, found)
    found.shown["intact"] = f"the release matches its digest{bounded}. Its figures follow from their counts"
    if signer is not None:
        found.shown["signed"] = f"{signer} vouched for these bytes"
    elif os.path.exists(signing.signature_path(file)):
        found.notes.append("It has a signature, which only --signers checks.")
    _note_reformatting(file, release.to_json(), found)
    if runs:
        from benchreg_sites._release.reproduce import release_problem

        problem = release_problem(release, runs)
        if problem:
            found.problems.append(problem)
        else:
            same = "counts" if release.format_version == 1 else "release"
            found.shown["reproduced"] = f"it was made from these run folders, which give the same {same}"


def _check_run(
    subject: Path | BenchmarkReport | dict[str, Any],
    file: Path | None,
    signers: PathChoice | None,
    rerun: dict[str, Any],
    found: Verification,
) -> None:
    folder = subject if isinstance(subject, Path) and os.path.isdir(subject) else None
    signer = None
    if signers is not None and file:
        if file.stat().st_size <= _LARGEST_REPORT and os.access(file, os.R_OK):
            signer = signing.signer(file.read_bytes(), file, signers)
    elif signers is not None and (folder or not isinstance(subject, Path)):
        found.problems.append("Only a file has a signature. `benchreg release --sign` makes one from a run folder.")
    found.problems.extend(stored_problems(subject))
    if found.problems:
        return
    if isinstance(subject, Path):
        report = read_report(folder / "report.json" if folder else subject)
    else:
        report = BenchmarkReport(**subject) if isinstance(subject, dict) else subject
    name, version = report.metadata.get("task"), report.metadata.get("task_version")
    problems = [*out_of_bounds(scoring_task(name, version), report.figures().items())]
    if problems:
        found.problems.extend(f"{problem}." for problem in problems[:10])
        return
    bounded = _bounds_words(name, version, found)
    found.shown["intact"] = f"the report matches its digest{bounded}{_folder_words(folder, found) if folder else ''}"
    if signer is not None:
        found.shown["signed"] = f"{signer} vouched for these bytes"
    if file:
        _note_reformatting(file, report.to_json(), found)
    if rerun:
        from benchreg_sites._release.reproduce import run_problem

        problem = run_problem(report, folder, rerun)
        if problem:
            found.problems.append(problem)
        else:
            scored = "these predictions were scored again" if report.metadata.get("recorded") else "it was run again"
            found.shown["reproduced"] = f"{scored}, and gave the same report"


def _bounds_words(name: Any, version: Any, found: Verification) -> str:
    task = scoring_task(name, version)
    if task and task.figure_bounds:
        return ", and its figures are in range"
    reason = "its task declares none" if task else "its task is not installed at that version"
    found.notes.append(f"The figures' ranges were not checked, as {reason}.")
    return ""


def _folder_words(folder: Path, found: Verification) -> str:
    state = read_state(folder)
    if not state.seal:
        found.notes.append("The folder is of format 1, in which the card and the details are not covered.")
        return ". The cases' counts add up to it"
    has_details = os.access(folder / "details.json", os.R_OK)
    if state.details_sha256 and not has_details:
        found.notes.append("Its details were deleted, or you may not read them.")
    return f". The cases' counts add up to it, and its card {'and details are' if has_details else 'is'} unchanged"


def _note_reformatting(file: Path, written: str, found: Verification) -> None:
    if file.read_bytes().rstrip(b"\n") != written.encode(errors="replace"):
        found.notes.append("The file was merely reformatted after it was written. Its content is the same.")
