"""The run folder's format, and the reading of it."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from attrs import Factory, frozen

from benchreg._contract.declarations import Card
from benchreg._contract.display import Details, Mark, Passage, Table
from benchreg._contract.results import ResultSet, Run, summarised
from benchreg._contract.tally import Tally
from benchreg._discovery.plugins import installed
from benchreg._errors import Refusal, Unavailable
from benchreg._io.digest import is_digest
from benchreg._io.strict import ShapeError, parse_json, structure
from benchreg._store.verify import read_json, read_report

FORMAT_VERSION = 1
STATE_FILE = "run.json"
REPORT_FILE = "report.json"
CASES_FILE = "cases.jsonl"
DETAILS_FILE = "details.json"

_INVALID = "run_folder_invalid"


@frozen(kw_only=True)
class State:
    """run.json: which run a folder holds, and how far it got.

    `setup` is a digest of the suite, the options and the system, and `key` adds the system's source to it.
    `data_counts` is the readers' share of the report's counts. `failure` is the code that ended a failed run.
    """

    format_version: int = FORMAT_VERSION
    state: Literal["unfinished", "failed", "finished"] = "unfinished"
    suite: str
    model_name: str
    task: str
    task_version: int
    options: dict[str, Any]
    card: Card
    setup: str
    key: str
    failure: str | None = None
    cases_sha256: str | None = None
    data_counts: dict[str, int] = Factory(dict)
    usage: dict[str, int] = Factory(dict)


def case_record(case_digest: str, prediction_digest: str, tally: Tally, outcomes: Mapping[str, int]) -> dict[str, Any]:
    """One case as it is stored, without the parts that are empty."""
    optional = {"rows": tally.rows, "outcomes": outcomes}
    record = {"case_digest": case_digest, "prediction_digest": prediction_digest, "counts": dict(tally.counts)}
    return record | {key: dict(value) for key, value in optional.items() if value}


def case_fields(record: Mapping[str, Any]) -> tuple[str, str, Tally, Mapping[str, int]]:
    """The inverse of `case_record`."""
    tally = Tally(record["counts"], record.get("rows", {}))
    return record["case_digest"], record["prediction_digest"], tally, record.get("outcomes", {})


def read_state(folder: str | os.PathLike[str]) -> State:
    """The state of any run, finished or not."""
    path = Path(folder) / STATE_FILE
    if not path.is_file():
        raise Refusal(_INVALID, f"{folder} is not a run folder", "name a folder that `benchreg run --out` wrote")
    content = read_json(path, _INVALID)
    if isinstance(content, dict) and content.get("format_version") not in (FORMAT_VERSION, None):
        raise Refusal(_INVALID, f"{folder} has a format version that this release does not know", "upgrade benchreg")
    try:
        return structure(content, State)
    except ShapeError as error:
        problem = str(error)
    raise _damaged(folder, f"in {STATE_FILE}, {problem}")


def open_run(folder: str | os.PathLike[str]) -> Run:
    """Read and verify a finished run's folder.

    Any other is refused with `run_unfinished`, `run_failed` or `run_folder_invalid`. It is `Unavailable` while the
    plugin of its task is not installed.
    """
    state = read_state(folder)
    if state.state != "finished":
        cause = f"the run in {folder} " + (f"failed with {state.failure}" if state.failure else "has not finished")
        raise Refusal(f"run_{state.state}", cause, "run the same command again to resume it")
    report = read_report(Path(folder) / REPORT_FILE)
    metadata = report.metadata
    if state.task not in installed().tasks:
        mend = "install the plugin that made the run"
        raise Unavailable("task_not_installed", f"no plugin brings the task {state.task}", mend, state.suite)
    task = installed().tasks[state.task][0]

    try:
        cases, cases_sha256 = _read_cases(Path(folder) / CASES_FILE)
        total, outcomes = cases.totals()
        outcomes.update(state.data_counts)
        # Another version of the task may count otherwise, so only the digests can vouch for its runs.
        is_current = task.version == state.task_version
        named = (state.suite, state.model_name, state.task, state.task_version, state.options)
        reported = (report.suite, report.model_name, *map(metadata.get, ("task", "task_version", "options")))
        checks = {
            f"{STATE_FILE} and the report are of different runs": named == reported,
            "its cases are not those of its report": (len(cases), *cases.digests())
            == (report.fixture_count, metadata["fixture_digest"], metadata["prediction_digest"]),
            "its tallies do not add up to its report": dict(outcomes) == metadata.get("counts", {})
            and (not is_current or summarised(task, total, metadata.get("options", {})) == report.metrics),
            f"{CASES_FILE} was changed after it was written": cases_sha256 == state.cases_sha256,
        }
        problem = next((problem for problem, holds in checks.items() if not holds), None)
    except Exception:
        problem = f"{CASES_FILE} is missing or malformed"
    if problem:
        raise _damaged(folder, problem)
    details = _read_details(Path(folder))
    return Run(report=report, task=task, card=state.card, cases=cases, total=total, usage=state.usage, details=details)


def folder_problems(folder: Path) -> list[str]:
    """Why a run folder does not verify."""
    if not (folder / STATE_FILE).is_file():
        if (folder / CASES_FILE).is_file():
            return [f"{folder} has lost its {STATE_FILE}"]
        read_state(folder)
    try:
        open_run(folder)
    except Refusal as refusal:
        return [refusal.cause]
    return []


def _damaged(folder: str | os.PathLike[str], problem: str) -> Refusal:
    return Refusal(_INVALID, f"{folder} does not verify: {problem}", "restore the folder, or run again into a new one")


def _read_cases(path: Path) -> tuple[ResultSet, str]:
    cases = ResultSet()
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            # Version control may change the line ends of a folder that is kept in it.
            hasher.update(line.rstrip(b"\r\n") + b"\n")
            fields = case_fields(json.loads(line))
            if not (is_digest(fields[0]) and is_digest(fields[1])):
                raise ValueError
            cases.add(*fields)
    return cases, hasher.hexdigest()


def _read_details(folder: Path) -> Details | None:
    try:
        content = parse_json((folder / DETAILS_FILE).read_bytes())
        passages = [
            Passage(passage["title"], passage["text"], [Mark(**mark) for mark in passage["marks"]])
            for passage in content["passages"]
        ]
        return Details([Table(**table) for table in content["tables"]], passages)
    except (FileNotFoundError, PermissionError):
        # Only their owner can read the details, and others can still use the rest.
        return None
    except (OSError, ShapeError, KeyError, TypeError):
        pass
    raise _damaged(folder, f"{DETAILS_FILE} is malformed")
