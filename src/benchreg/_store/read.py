"""Reading stored reports and run folders, and checking that they are as they were written."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchreg._contract.details import Details, Mark, Passage
from benchreg._contract.display import Table
from benchreg._contract.report import GROUP_DIGESTS, SCHEMA_VERSION, WEIGHTS, BenchmarkReport
from benchreg._contract.result_set import Labels, ResultSet
from benchreg._contract.results import Run
from benchreg._contract.summary import report_metrics
from benchreg._contract.tally import Tally, without_hints
from benchreg._discovery.code import Sources
from benchreg._discovery.plugins import installed
from benchreg._errors import Refusal, Unavailable, UsageError, plugin_failure
from benchreg._io.collector import collecting_rarely
from benchreg._io.digest import is_digest, report_digest
from benchreg._io.files import PathChoice, as_path
from benchreg._io.progress import progress_bar
from benchreg._io.strict import ShapeError, parse_json, structure
from benchreg._store import format as files

MAX_BYTES = 256 * 1024 * 1024
_INVALID = "run_folder_invalid"
_CHANGED = "The report does not match its report_digest: it was changed after it was written."


def stored_problems(path: PathChoice | BenchmarkReport | dict[str, Any]) -> list[str]:
    """What is wrong with a report, its file or a run folder, in sentences. Nothing, if it verifies.

    A file that is neither JSON nor the remains of a report is the refusal `report_unreadable`.
    """
    if isinstance(path, BenchmarkReport):
        return _report_problems(path.to_dict())
    if isinstance(path, dict):
        return _report_problems(path)
    path = Path(path)
    if os.path.isdir(path):
        if os.path.isfile(path / files.STATE_FILE):
            return try_run(path)[1]
        if not os.path.isfile(path / files.CASES_FILE):
            read_state(path)
        return [f"{path} has lost its {files.STATE_FILE}"]
    try:
        return _report_problems(read_json(path))
    except Refusal as refusal:
        if _begins_as_report(path):
            return [f"The report was changed or cut short after it was written: {refusal.cause}"]
        raise


def _begins_as_report(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    with suppress(OSError), open(path, "rb") as file:
        # Without its null bytes, UTF-16 reads as ASCII.
        head = file.read(256).replace(b"\0", b"")
        return re.match(rb'\W*{\s*"(device|fixture_count)"', head) is not None
    return False


def read_report(path: PathChoice) -> BenchmarkReport:
    """Read a stored report. One that does not verify is the refusal `report_invalid`.

    `path` is a file that `run --json` printed, or the report.json of a run folder.
    """
    content = read_json(Path(path))
    problems = _report_problems(content)
    if problems:
        raise Refusal("report_invalid", f"{path}: {problems[0]}", "restore the file, or make the report again")
    return structure(content, BenchmarkReport)


def read_state(folder: PathChoice) -> files.State:
    """The state of the run in a `folder`, finished or not."""
    if isinstance(folder, BenchmarkReport):
        raise UsageError("A report has no results by case. Give a run folder, or what benchreg.evaluate returns.")
    path = as_path(folder, "A run") / files.STATE_FILE
    try:
        is_run = path.is_file()
    except OSError as error:
        fix = "check its name, and that you may read it: a run folder is private to whoever made it"
        raise Refusal(_INVALID, f"cannot read {folder}: {error.strerror}", fix) from None
    if not is_run:
        raise Refusal(_INVALID, f"{folder} is not a run folder", "name a folder that `benchreg run --out` wrote")
    content = read_json(path, _INVALID)
    if isinstance(content, dict) and content.get("format_version") not in (1, 2, files.FORMAT_VERSION, None):
        raise Refusal(_INVALID, f"{folder} has a format version that this release does not know", "upgrade benchreg")
    try:
        return structure(content, files.State)
    except ShapeError as error:
        raise _damaged(folder, f"in {files.STATE_FILE}, {error}") from None


def read_sources(folder: Path) -> Sources | None:
    """The code behind a finished run, if the folder says and the caller may read it."""
    with suppress(Refusal, LookupError, TypeError, ValueError):
        sources = dict(read_json(folder / files.SOURCES_FILE)["sources"])
        return {name: (str(file), version) for name, (file, version) in sources.items()}
    return None


@progress_bar("Opening a run")
@collecting_rarely()
def open_run(folder: PathChoice) -> Run:
    """Read and verify a finished run's folder.

    Any other is refused with `run_unfinished`, `run_failed` or `run_folder_invalid`. It is `Unavailable` while the
    plugin of its task is not installed.
    """
    state, path = read_state(folder), as_path(folder, "A run")
    if state.state != "finished":
        ending = f"failed with {state.failure}" if state.failure else "has not finished"
        cause = f"the run in {folder} {ending}"
        raise Refusal(f"run_{state.state}", cause, "run the same command again to resume it")
    report = read_report(path / files.REPORT_FILE)
    if state.task not in installed().tasks:
        fix = "install the plugin that made the run"
        raise Unavailable("task_not_installed", f"no plugin provides the task {state.task}", fix, state.suite)
    task, _ = installed().tasks[state.task]
    cases, cases_sha256, total, outcomes = _read_cases(path)
    outcomes.update(state.data_counts)
    run = Run(
        report=report,
        task=task,
        card=state.card,
        cases=cases,
        total=total,
        usage=state.usage,
        timing=state.timing,
        details=_read_details(path),
        cluster=state.cluster,
        cluster_is_default=state.cluster_is_default,
        split_cluster=state.split_cluster,
        row_clusters=state.row_clusters,
        is_ordered_by_id=state.is_ordered_by_id,
        doubts=state.doubts,
        strata=state.strata,
    )
    _check_identity(folder, state, report, cases)
    try:
        # Another version of the task may count otherwise, so only the digests can vouch for its runs.
        adds_up = not run.is_current or report_metrics(task, cases, total, state.options) == report.metrics
    except Exception as error:
        if cases_sha256 == state.cases_sha256:
            raise plugin_failure(task.code("scoring_failed"), "summarise", error, False) from None
        adds_up = False
    metadata = report.metadata
    if not adds_up or without_hints(outcomes) != metadata.get("counts", {}):
        raise _damaged(folder, "its tallies do not add up to its report")
    if GROUP_DIGESTS in metadata and metadata[GROUP_DIGESTS] != cases.group_digests():
        raise _damaged(folder, "its cases are not in the groups of its report")
    if metadata.get(WEIGHTS, {}).get("digest") != cases.weights_digest():
        raise _damaged(folder, "its cases do not have the weights of its report")
    if cases_sha256 != state.cases_sha256:
        raise _damaged(folder, f"{files.CASES_FILE} was changed after it was written")
    if state.format_version > 1 or state.seal:
        _check_seals(path, state, has_details=run.details is not None)
    return run


def _check_identity(folder: PathChoice, state: files.State, report: BenchmarkReport, cases: ResultSet) -> None:
    """Refuse a folder whose state, report and cases are not of one run."""
    metadata = report.metadata
    has_clusters = bool(cases) and cases[0].cluster is not None
    if has_clusters != (state.cluster is not None):
        raise _damaged(folder, f"{files.STATE_FILE} and {files.CASES_FILE} disagree on the clusters")
    named = (state.suite, state.model_name, state.task, state.task_version, state.options)
    if named != (report.suite, report.model_name, *map(metadata.get, ("task", "task_version", "options"))):
        raise _damaged(folder, f"{files.STATE_FILE} and the report are of different runs")
    reported_digests = metadata["fixture_digest"], metadata["prediction_digest"]
    if len(cases) != report.fixture_count or cases.digests() != reported_digests:
        raise _damaged(folder, "its cases are not those of its report")


def try_run(folder: Path) -> tuple[Run | None, list[str]]:
    """A folder's run, or else what is wrong with the folder. A fault of the task's plugin is raised."""
    try:
        return open_run(folder), []
    except Refusal as refusal:
        if not refusal.code.startswith(("run_", "report_")):
            raise
        return None, [refusal.cause]


def read_json(path: Path, code: str = "report_unreadable") -> Any:
    """The content of a JSON file that benchreg wrote, or a refusal with this code."""
    try:
        with path.open("rb") as file:
            is_too_large = os.fstat(file.fileno()).st_size > MAX_BYTES
            # A pipe has no size, so what is read is limited too.
            content = b"" if is_too_large else file.read(MAX_BYTES + 1)
        if is_too_large or len(content) > MAX_BYTES:
            raise ShapeError("it is larger than 256 MiB")
        return parse_json(content)
    except OSError as error:
        problem = error.strerror
    except ShapeError as error:
        problem = f"{error} (line {error.line})" if error.line else str(error)
    raise Refusal(code, f"cannot read {path}: {problem}", "name a file that benchreg wrote, whole and unchanged")


def _report_problems(content: Any) -> list[str]:
    try:
        metadata = structure(content, BenchmarkReport).metadata
    except ShapeError as error:
        return [f"This is not a whole report: {error}"]
    keys = ("fixture_digest", "prediction_digest", "report_digest")
    missing = [key for key in keys if not isinstance(metadata.get(key), str)]
    if missing:
        return [f"The report has no {' and no '.join(missing)}."]
    if report_digest(content) != metadata["report_digest"]:
        return [_CHANGED]
    if metadata.get("schema_version") != SCHEMA_VERSION:
        return ["The report has a schema_version that this release does not know. Upgrade benchreg."]
    return []


def _check_seals(folder: Path, state: files.State, *, has_details: bool) -> None:
    if files.seal(read_json(folder / files.STATE_FILE, _INVALID)) != state.seal:
        raise _damaged(folder, f"the card, or something else in {files.STATE_FILE}, was changed after it was written")
    # Details hold source text, so deleting them is no damage.
    if has_details:
        with (folder / files.DETAILS_FILE).open("rb") as lines:
            if files.lines_sha256(lines) != state.details_sha256:
                raise _damaged(folder, f"{files.DETAILS_FILE} was changed after it was written")


def _damaged(folder: PathChoice, problem: str) -> Refusal:
    return Refusal(_INVALID, f"{folder} does not verify: {problem}", "restore the folder, or run again into a new one")


def _read_cases(folder: Path) -> tuple[ResultSet, str, Tally, Counter[str]]:
    cases = ResultSet()
    clusters: list[int] = []
    groups: list[dict[str, str]] = []
    comparison_digests: list[str] = []
    weights: list[float] = []
    strata: list[int] = []
    shared: dict[tuple[Any, ...], dict[str, str]] = {}

    def add(line: bytes) -> bytes:
        record = json.loads(line)
        fields = files.case_fields(record)
        if not (is_digest(fields[0]) and is_digest(fields[1])):
            raise ValueError
        cases.add(*fields, len(cases))
        if "cluster" in record:
            clusters.append(record["cluster"])
        if "comparison_digest" in record:
            comparison_digests.append(record["comparison_digest"])
        if "weight" in record:
            weights.append(record["weight"])
        if "stratum" in record:
            strata.append(record["stratum"])
        if "groups" in record:
            groups.append(shared.setdefault(tuple(record["groups"].items()), record["groups"]))
        return line

    with suppress(Exception), (folder / files.CASES_FILE).open("rb") as lines:
        sha256 = files.lines_sha256(map(add, lines))
        cases.label(Labels((), clusters, groups, comparison_digests, weights, strata))
        return cases, sha256, *cases.totals()
    raise _damaged(folder, f"{files.CASES_FILE} is missing or malformed")


def _read_details(folder: Path) -> Details | None:
    try:
        content = parse_json((folder / files.DETAILS_FILE).read_bytes())
        passages = []
        for passage in content["passages"]:
            marks = [Mark(**mark) for mark in passage["marks"]]
            passages.append(Passage(**{**passage, "marks": marks}))
        return Details([Table(**table) for table in content["tables"]], passages)
    except (FileNotFoundError, PermissionError):
        # Only their owner can read the details, and others can still use the rest.
        return None
    except (OSError, ShapeError, KeyError, TypeError):
        raise _damaged(folder, f"{files.DETAILS_FILE} is malformed") from None
