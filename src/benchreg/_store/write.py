"""Writing a run into its folder: one writer at a time, and never over a different run."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from benchreg._contract.report import GROUP_DIGESTS, WEIGHTS
from benchreg._contract.results import Run
from benchreg._discovery.code import Sources
from benchreg._errors import BadData, Refusal, Unavailable, log
from benchreg._io.digest import PREFIX, canonical_json
from benchreg._io.files import not_writable, remove_file, write_file
from benchreg._store import format as files
from benchreg._store.journal import Journal
from benchreg._store.read import read_sources, read_state, try_run
from benchreg._store.resume import Found, Wanted, decide, taken

_JOURNALS = "journal-????????????????.log"


class RunFolder:
    """A locked run folder. `earlier` is the finished run that it holds, if that verifies."""

    def __init__(self, path: Path, wanted: Wanted) -> None:
        self._path, self._wanted = path, wanted
        self._journal_path = path / f"journal-{wanted.state.key.removeprefix(PREFIX)[:16]}.log"
        self.journal = self._open_journal()
        self.earlier: Run | None = None
        self.has_begun = False
        self._found: files.State | None = None
        with suppress(Refusal):
            self._found = read_state(path)
        if self._found and self._found.state == "finished" and self._found.question == wanted.state.question:
            self.earlier = try_run(path)[0]

    def decide(
        self, changes: Callable[[Sources, bool], Sequence[str]], digests: Iterable[str], *, streams: bool
    ) -> str:
        """Ask `resume.decide` what to do, and get ready for it.

        `changes` names what differs from some earlier sources, and is told whether they are those of a finished run.
        """
        path, sources = self._path, read_sources(self._path)
        found = Found(
            path=path,
            state=self._found,
            run=self.earlier,
            has_files=any((path / name).exists() for name in files.OWN_FILES),
            has_journals=any(journal.stat().st_size for journal in path.glob(_JOURNALS)),
            journalled=self.journal.cases.keys(),
            run_changes=None if sources is None else changes(sources, True),
            journal_changes=changes(self.journal.sources, False),
        )
        decision = decide(self._wanted, found, digests, streams=streams)
        if decision == "reuse":
            log.info("The folder already holds this run, finished, so the extractor was not run again.")
            self._tidy()
            return decision
        if decision != "resume":
            changed = found.journal_changes if found.journalled else found.run_changes
            if changed:
                log.info(f"The extractor may have changed ({', '.join(changed[:3])}), so no earlier result is reused.")
            self.journal.close()
            remove_file(self._journal_path)
            self.journal = self._open_journal()
        if decision == "restore":
            self._journal_stored_cases(sources or {})
        if not (self._found and self._found.cases_sha256):
            self.has_begun = True
            write_state(path, self._wanted.state)
        elif not self.earlier:
            log.warning("The folder holds this run, damaged. It is written again if its cases come out the same.")
        return decision

    def finish(self, run: Run, data_counts: Mapping[str, int], sources: Sources, code: str | None) -> None:
        """Store the run. Its state is written last, so a crash on the way leaves it unfinished and resumable."""
        path, kept = self._path, self._found and self._found.cases_sha256
        earlier = self.earlier
        if kept:
            is_another = _differ(earlier, run) if earlier else kept != files.lines_sha256(_case_lines(run))
            if is_another:
                raise taken(path, "a finished run with other cases or other predictions")
        if earlier and (earlier.cluster, earlier.report) != (run.cluster, run.report):
            log.info("The folder's run now has the clusters, groups and weights of this command.")
        if run.details is not None:
            write_file(path / files.DETAILS_FILE, json.dumps(asdict(run.details)).encode("ascii"), private=True)
        elif self.earlier is None:
            remove_file(path / files.DETAILS_FILE)
        write_file(path / files.CASES_FILE, _case_lines(run), private=True)
        write_file(path / files.REPORT_FILE, (run.report.to_json() + "\n").encode(), private=True)
        if self._wanted.is_identified:
            record = {"format_version": 1, "sources": sources}
            write_file(path / files.SOURCES_FILE, canonical_json(record).encode("ascii"), private=True)
        with (path / files.CASES_FILE).open("rb") as lines:
            cases_sha256 = files.lines_sha256(lines)
        details_sha256 = None
        with suppress(FileNotFoundError), (path / files.DETAILS_FILE).open("rb") as lines:
            details_sha256 = files.lines_sha256(lines)
        # What the run first cost still holds when it is restored or done again, perhaps from saved responses.
        first = self._found if self._found and kept else run
        state = evolve(
            self._wanted.state,
            state="finished",
            cases_sha256=cases_sha256,
            details_sha256=details_sha256,
            code=code,
            data_counts=dict(data_counts),
            usage=dict(first.usage),
            timing=first.timing or run.timing,
            is_ordered_by_id=run.is_ordered_by_id,
            **_units(run),
        )
        write_state(path, state)
        self._tidy()

    def revise(self, run: Run, data_counts: Mapping[str, int]) -> None:
        """Store the run that the folder holds again, if its units, groups, weights or doubts have changed."""
        earlier = self.earlier
        if not earlier:
            return
        is_grouped = _has_labels(earlier) or _has_labels(run)
        is_changed = _units(earlier) != _units(run) or earlier.report != run.report
        if is_changed or (is_grouped and any(map(operator.ne, earlier.cases, run.cases))):
            code = self._found.code if self._found else None
            self.finish(run, data_counts, read_sources(self._path) or {}, code)

    def _open_journal(self) -> Journal:
        return Journal(self._journal_path, with_predictions=self._wanted.details or self._wanted.saves_predictions)

    def _journal_stored_cases(self, sources: Sources) -> None:
        with suppress(FileNotFoundError), (self._path / files.CASES_FILE).open("rb") as lines:
            if self._found and files.lines_sha256(lines) == self._found.cases_sha256:
                lines.seek(0)
                self.journal.write({"sources": sources})
                for line in lines:
                    self.journal.write(json.loads(line))
                self.journal.close()
                self.journal = self._open_journal()

    def _tidy(self) -> None:
        self.journal.close()
        for pattern in (_JOURNALS, *(f".{name}.*.part" for name in files.OWN_FILES)):
            for leftover in self._path.glob(pattern):
                remove_file(leftover)


def _units(run: Run) -> dict[str, Any]:
    """What a run knows of its clusters and strata, as fields of its `State`."""
    return {
        "cluster": run.cluster,
        "cluster_is_default": run.cluster_is_default,
        "split_cluster": run.split_cluster,
        "row_clusters": run.row_clusters,
        "strata": run.strata,
        "doubts": list(run.doubts),
    }


def _has_labels(run: Run) -> bool:
    first = run.cases[0]
    return bool(run.cluster or run.weights or run.strata or first.groups or first.comparison_digest)


def _differ(earlier: Run, run: Run) -> bool:
    """Whether they are different runs. The same one may be weighted anew, which changes its figures."""
    one, other = _scores(earlier), _scores(run)
    if earlier.weights or run.weights:
        for report in (one, other):
            del report["metrics"]
            report["metadata"].pop(WEIGHTS, None)
    return one != other


def _scores(run: Run) -> dict[str, Any]:
    """The report without its groups. The same run may be grouped anew."""
    report = run.report.to_dict()
    del report["metadata"]["report_digest"]
    if run.cases[0].groups:
        del report["metrics"]["groups"]
        report["metadata"].pop(GROUP_DIGESTS, None)
    return report


def _case_lines(run: Run) -> Iterator[bytes]:
    return (canonical_json(files.case_record(case)).encode("ascii") + b"\n" for case in run.cases)


def write_state(folder: Path, state: files.State) -> None:
    """Write run.json."""
    content = asdict(state) | {"seal": files.seal(asdict(state))}
    write_file(folder / files.STATE_FILE, (json.dumps(content, indent=2, sort_keys=True) + "\n").encode(), private=True)


@contextmanager
def locked_folder(path: Path, wanted: Wanted) -> Iterator[RunFolder]:
    """Lock a folder for a run, and record why the run fails. The lock ends with the process, however it ends."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            # Its tallies are records of single cases. A folder that was there before may have other uses.
            path.mkdir(0o700, parents=True, exist_ok=True)
            if not any(path.iterdir()):
                with suppress(PermissionError):
                    path.chmod(0o700)
            stack.enter_context(FileLock(path / ".lock", timeout=0.5, mode=0o600))
            folder = RunFolder(path, wanted)
        except Timeout:
            raise Refusal("run_folder_busy", f"another run is using {path}", "wait, or name another --out") from None
        except OSError as error:
            raise not_writable(path, error) from None
        stack.callback(lambda: folder.journal.close())
        try:
            yield folder
        except (Refusal, Unavailable) as error:
            if folder.has_begun and not isinstance(error, BadData):
                with suppress(Refusal):
                    write_state(path, evolve(wanted.state, state="failed", failure=str(error)))
            raise


def record_failure(path: Path, state: files.State) -> None:
    """Record a system that failed before it had a folder, so that a comparison shows it as missing."""
    if not any(os.path.exists(path / name) for name in files.OWN_FILES):
        with suppress(Refusal), locked_folder(path, Wanted(state, is_identified=False)):
            write_state(path, state)
