"""The files of a run folder, and what they hold."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from attrs import Factory, frozen

from benchreg._contract.declarations import Card
from benchreg._contract.result_set import CaseResult
from benchreg._contract.results import RowClusters, Scored
from benchreg._contract.tally import Tally
from benchreg._contract.timing import Timing
from benchreg._io.digest import digest

#: Version 1 has no `code`, `details_sha256` or `seal`. Version 2 does not order equal cases by ID.
FORMAT_VERSION = 3
#: Begins `setup`, except in the folders of benchreg 0.1.0, which knew too little of the code to vouch for it.
SETUP_MARK = "2:"
OWN_FILES = ("run.json", "report.json", "cases.jsonl", "details.json", "sources.json")
STATE_FILE, REPORT_FILE, CASES_FILE, DETAILS_FILE, SOURCES_FILE = OWN_FILES
#: Written by the first release of the run.
SALT_FILE = "salt.txt"


@frozen(kw_only=True)
class State:
    """run.json: which run a folder holds, and how far it got.

    `setup` is a digest of the system's name and all options, and `key` adds the suite and the system's own files.
    `data_counts` is the readers' share of the report's counts. `failure` is the code that ended a failed run.
    `cluster`, `cluster_is_default`, `split_cluster`, `row_clusters`, `strata`, `doubts` and `is_ordered_by_id` are the
    `Run`'s.
    `code` is the digest of the system's source, and `seal` that of all the other fields, the card among them.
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
    timing: Timing | None = None
    cluster: str | None = None
    cluster_is_default: bool = False
    split_cluster: str | None = None
    row_clusters: RowClusters | None = None
    strata: str | None = None
    is_ordered_by_id: bool = False
    doubts: list[str] = Factory(list)
    code: str | None = None
    details_sha256: str | None = None
    seal: str | None = None

    @property
    def question(self) -> list[Any]:
        """The suite, its task and its options."""
        return [self.suite, self.task, self.task_version, self.options]


def is_run_file(path: Path, out: Path | None = None) -> bool:
    """Whether a path names one of a run folder's own files, written or not. `out` is a folder that is to hold a run."""
    real = Path(os.path.realpath(path))
    if real.name.lower() not in (*OWN_FILES, SALT_FILE):
        return False
    if out is not None and real.parent == Path(os.path.realpath(out)):
        return True
    return os.path.exists(real.with_name(STATE_FILE))


def seal(state: Mapping[str, Any]) -> str:
    """The digest of run.json's content."""
    return digest({**state, "seal": None})


def case_record(case: CaseResult | Scored) -> dict[str, Any]:
    """One case as it is stored, without the parts that are empty."""
    record: dict[str, Any] = {"case_digest": case.case_digest, "prediction_digest": case.prediction_digest}
    record["counts"] = dict(case.tally.counts)
    if case.tally.rows:
        record["rows"] = dict(case.tally.rows)
    if case.outcomes:
        record["outcomes"] = dict(case.outcomes)
    if isinstance(case, CaseResult):
        for key, value in (("cluster", case.cluster), ("weight", case.weight), ("stratum", case.stratum)):
            if value is not None:
                record[key] = value
        if case.comparison_digest:
            record["comparison_digest"] = case.comparison_digest
        if case.groups:
            record["groups"] = dict(case.groups)
    return record


def case_fields(record: Mapping[str, Any]) -> tuple[str, str, Tally, Mapping[str, int]]:
    """The inverse of `case_record`."""
    tally = Tally(record["counts"], record.get("rows", {}))
    return record["case_digest"], record["prediction_digest"], tally, record.get("outcomes", {})


def lines_sha256(lines: Iterable[bytes]) -> str:
    """The hash of a file. Version control may change the line ends of a folder that is kept in it."""
    hasher = hashlib.sha256()
    for line in lines:
        hasher.update(line.rstrip(b"\r\n") + b"\n")
    return hasher.hexdigest()
