"""Writing a run into its folder: one writer at a time, and never over a different run."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from attrs import asdict, evolve

from benchreg._contract.options import recorded_options, resolve_options
from benchreg._contract.results import Run
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._errors import Refusal, Unavailable
from benchreg._io.digest import PREFIX, canonical_json
from benchreg._io.files import not_writable, write_file
from benchreg._runner.cases import RECORDED_NAME, as_path, log
from benchreg._runner.request import Request
from benchreg._store.journal import Journal, journal_line
from benchreg._store.read import (
    CASES_FILE,
    DETAILS_FILE,
    REPORT_FILE,
    STATE_FILE,
    State,
    case_record,
    open_run,
    read_state,
)

_JOURNALS = "journal-????????????????.log"
_OWN_FILES = (STATE_FILE, REPORT_FILE, CASES_FILE, DETAILS_FILE)


class OutFolder:
    """A locked run folder. `earlier` is the same system's finished run, if the folder already holds one."""

    def __init__(self, path: Path, state: State, *, resumes: bool, with_predictions: bool) -> None:
        self.path = path
        self.earlier: Run | None = None
        self._state = state
        self._has_begun = False
        self._damaged: State | None = None
        journal = path / f"journal-{state.key.removeprefix(PREFIX)[:16]}.log"
        # A journal's name vouches for the run, so its work survives the loss of the state.
        is_vouched_for = journal.exists() and not (path / REPORT_FILE).exists()
        try:
            found = read_state(path)
        except Refusal:
            if not is_vouched_for and any((path / name).exists() for name in _OWN_FILES):
                raise self.different_run("files with the names that a run writes") from None
        else:
            self._admit(found)
        if self._damaged and resumes:
            _salvage(path / CASES_FILE, self._damaged, journal)
        self.journal = Journal(journal, with_predictions=with_predictions) if resumes else None

    def _admit(self, found: State) -> None:
        """Take over the run that is there, if it is this one."""
        state = self._state
        if found.state != "finished":
            if found.setup != state.setup and any(journal.stat().st_size for journal in self.path.glob(_JOURNALS)):
                raise self.different_run("an unfinished run of another suite, system or options")
        elif found.setup != state.setup:
            raise self.different_run("a finished run of another suite, system or options")
        elif found.key != state.key:
            raise self.different_run("a finished run from before the extractor's source or version changed")
        elif found.model_name != state.model_name:
            raise self.different_run("a finished run with another label")
        else:
            try:
                self.earlier = open_run(self.path)
            except Refusal:
                self._damaged = found
                log.warning("The folder holds this run, damaged. It is written anew if its cases come out the same.")

    def different_run(self, content: str) -> Refusal:
        """The refusal to overwrite what the folder holds."""
        return Refusal("run_folder_taken", f"{self.path} holds {content}", "name another --out, or delete that folder")

    def begin(self) -> None:
        """Mark the folder as this run's, before any work is done."""
        if self.earlier is None and self._damaged is None:
            self._write_state(self._state)
            self._has_begun = True

    def fail(self, code: str) -> None:
        """Record why there is no report, if the disk allows. The journal stays."""
        if self._has_begun:
            with suppress(Refusal):
                self._write_state(evolve(self._state, state="failed", failure=code))

    def finish(self, run: Run, data_counts: Mapping[str, int]) -> None:
        """Store the run. Its state is written last, so a crash on the way leaves it unfinished and resumable."""
        is_another = self._damaged and self._damaged.cases_sha256 != _sha256(_case_lines(run))
        if is_another or (self.earlier and self.earlier.report != run.report):
            raise self.different_run("a finished run with other cases or other predictions")
        if run.details is None and self.earlier is None:
            (self.path / DETAILS_FILE).unlink(missing_ok=True)
        elif run.details is not None and run is not self.earlier:
            write_file(self.path / DETAILS_FILE, json.dumps(asdict(run.details)).encode("ascii"), private=True)
        if self.earlier is None:
            write_file(self.path / CASES_FILE, _case_lines(run))
            write_file(self.path / REPORT_FILE, (run.report.to_json() + "\n").encode())
            with (self.path / CASES_FILE).open("rb") as cases:
                totals = {"cases_sha256": _sha256(cases), "data_counts": dict(data_counts), "usage": dict(run.usage)}
            self._write_state(evolve(self._state, state="finished", **totals))  # type: ignore[arg-type]
        self._has_begun = False
        self.close()
        drafts = [draft for name in _OWN_FILES for draft in self.path.glob(f".{name}.*.part")]
        for leftover in (*self.path.glob(_JOURNALS), *drafts):
            leftover.unlink()

    def close(self) -> None:
        """Close the journal, and remove it if it holds nothing."""
        if self.journal:
            self.journal.close()
            self.journal = None
        for journal in self.path.glob(_JOURNALS):
            if not journal.stat().st_size:
                journal.unlink()

    def _write_state(self, state: State) -> None:
        write_file(self.path / STATE_FILE, (json.dumps(asdict(state), indent=2, sort_keys=True) + "\n").encode())


def _case_lines(run: Run) -> Iterator[bytes]:
    for case in run.cases:
        record = case_record(case.case_digest, case.prediction_digest, case.tally, case.outcomes)
        yield canonical_json(record).encode("ascii") + b"\n"


def _sha256(lines: Iterable[bytes]) -> str:
    hasher = hashlib.sha256()
    for line in lines:
        hasher.update(line)
    return hasher.hexdigest()


def _salvage(cases: Path, state: State, journal: Path) -> None:
    """Turn a damaged run's cases back into a journal, if they are whole, so that none is extracted again."""
    with suppress(FileNotFoundError), cases.open("rb") as lines:
        if _sha256(lines) == state.cases_sha256:
            lines.seek(0)
            write_file(journal, (journal_line(line.rstrip()) for line in lines), private=True)


def leave_failure(listing: ResolvedSuite, request: Request, code: str) -> None:
    """Record a system that failed before it had a folder, so that a comparison shows it as missing."""
    path = as_path(request.out or "", "--out")
    if any(os.path.exists(path / name) for name in _OWN_FILES):
        return
    values = resolve_options(listing.declared_options, {**listing.options, **request.options})
    state = State(
        suite=listing.name,
        model_name=request.label or (listing.task.unnamed_extractor if request.predictions is None else RECORDED_NAME),
        task=listing.task.name,
        task_version=listing.task.version,
        options=recorded_options(listing.declared_options, values),
        card=listing.card_for(request.data),
        setup="",
        key="",
    )
    with suppress(Refusal), out_folder(path, state, resumes=False, with_predictions=False) as folder:
        folder.begin()
        folder.fail(code)


@contextmanager
def out_folder(path: Path, state: State, *, resumes: bool, with_predictions: bool) -> Iterator[OutFolder]:
    """Lock a folder for this run. The system frees the lock when the process ends, however it ends."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path / ".lock", timeout=0.5))
            folder = OutFolder(path, state, resumes=resumes, with_predictions=with_predictions)
        except Timeout:
            raise Refusal(
                "run_folder_busy", f"another run is using {path}", "wait for it, or name another --out"
            ) from None
        except OSError as error:
            raise not_writable(path, error) from None
        stack.callback(folder.close)
        try:
            yield folder
        except (Refusal, Unavailable) as error:
            folder.fail(str(error))
            raise
