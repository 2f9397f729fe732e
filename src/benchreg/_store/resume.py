"""The decision to start afresh, resume, reuse or refuse, as one pure function."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

from attrs import frozen

from benchreg._contract.results import Run
from benchreg._errors import Refusal
from benchreg._io.digest import PREFIX, digest_of_digests
from benchreg._store.format import SETUP_MARK, State


@frozen
class Wanted:
    """The run that is asked for. It is not identified if its code cannot be told from another's, like a closure's."""

    state: State
    is_identified: bool
    details: bool = False
    saves_predictions: bool = False


@frozen(kw_only=True)
class Found:
    """What a folder holds. `run` is its finished run, if that verifies. `journalled` are the journal's case digests.

    The `changes` name the code that differs from that behind the finished run, and behind the journal. They are None
    where the folder does not say what that code was.
    """

    path: Path
    state: State | None
    run: Run | None
    has_files: bool
    has_journals: bool
    journalled: Collection[str]
    run_changes: Sequence[str] | None
    journal_changes: Sequence[str]


def decide(
    wanted: Wanted, found: Found, case_digests: Iterable[str], *, streams: bool
) -> Literal["afresh", "resume", "restore", "reuse"]:
    """What to do in this folder, or the refusal `run_folder_taken`. Cases that stream are read only to reuse a run.

    "restore" resumes from the cases of a finished run whose other files are damaged. A finished run that is done again
    must come out the same.
    """
    state = found.state
    is_finished = state is not None and state.state == "finished"
    # A journal's name vouches for its run, so its work survives the loss of the state.
    if state is None and found.has_files and not found.journalled:
        raise taken(found.path, "files with the names that a run writes")
    if state and is_finished and not state.setup.startswith(SETUP_MARK):
        # It does not say which system made it, so the run is done again, and must come out the same.
        if (state.question, state.model_name) != (wanted.state.question, wanted.state.model_name):
            raise taken(found.path, "a finished run of another suite, system or options")
    elif state and (is_finished or found.has_journals):
        if (state.question, state.setup) != (wanted.state.question, wanted.state.setup):
            run = "a finished run" if is_finished else "an unfinished run"
            raise taken(found.path, f"{run} of another suite, system or options")
        if is_finished and state.key != wanted.state.key:
            raise taken(found.path, "a finished run from before the extractor's source or version changed")
        if is_finished and state.model_name != wanted.state.model_name:
            raise taken(found.path, "a run with another label")
    if not streams and 2 * len(set(case_digests).intersection(found.journalled)) < len(found.journalled):
        raise taken(found.path, "an unfinished run on other data")
    is_same_code = is_finished and wanted.is_identified and found.run_changes == []
    if found.run:
        lacks_predictions = wanted.saves_predictions or (wanted.details and found.run.details is None)
        is_enough = is_same_code and not lacks_predictions
        if (is_enough or not streams) and not _has_cases(found.run, case_digests):
            raise taken(found.path, "a finished run on other data")
        if is_enough:
            return "reuse"
    elif is_same_code and not found.journalled:
        return "restore"
    if wanted.is_identified and found.journalled and not found.journal_changes:
        return "resume"
    return "afresh"


def _has_cases(run: Run, case_digests: Iterable[str]) -> bool:
    hashes = bytearray()
    for case_digest in case_digests:
        hashes += bytes.fromhex(case_digest.removeprefix(PREFIX))
    return bool(digest_of_digests(hashes) == run.report.metadata["fixture_digest"])


def taken(folder: Path, content: str) -> Refusal:
    """The refusal to overwrite what a folder holds."""
    return Refusal("run_folder_taken", f"{folder} holds {content}", "name another --out, or delete that folder")
