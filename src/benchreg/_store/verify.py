"""Checking that a report, or a run folder, is as it was written."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchreg._contract.report import SCHEMA_VERSION, BenchmarkReport
from benchreg._errors import Refusal
from benchreg._io.digest import report_digest
from benchreg._io.strict import ShapeError, parse_json, structure

MAX_BYTES = 256 * 1024 * 1024


def verify(path: str | os.PathLike[str] | BenchmarkReport | dict[str, Any]) -> list[str]:
    """What is wrong with a report, its file or a run folder, in sentences. Nothing, if it verifies.

    A file that is neither JSON nor the remains of a report is the refusal `report_unreadable`.
    """
    if isinstance(path, BenchmarkReport | dict):
        return _report_problems(path if isinstance(path, dict) else path.to_dict())
    if Path(path).is_dir():
        from benchreg._store.read import folder_problems

        return folder_problems(Path(path))
    try:
        return _report_problems(read_json(Path(path), "report_unreadable"))
    except Refusal as refusal:
        if not begins_like_a_report(Path(path)):
            raise
        return [f"The report was changed or cut short after it was written: {refusal.cause}"]


def begins_like_a_report(path: Path) -> bool:
    """Whether a file is a report, or was one before it was damaged."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= MAX_BYTES:
            with path.open("rb") as file:
                start = file.read(1 << 16).replace(b"\0", b"")
            return b'"device"' in start or b'"fixture_count"' in start
    return False


def read_report(path: str | os.PathLike[str]) -> BenchmarkReport:
    """Read a stored report. One that does not verify is the refusal `report_invalid`."""
    content = read_json(Path(path), "report_unreadable")
    if problems := _report_problems(content):
        raise Refusal("report_invalid", f"{path}: {problems[0]}", "restore the file, or make the report again")
    return structure(content, BenchmarkReport)


def read_json(path: Path, code: str) -> Any:
    """The content of a JSON file that benchreg wrote, or a refusal with this code."""
    try:
        with path.open("rb") as file:
            is_large = os.fstat(file.fileno()).st_size > MAX_BYTES
            content = b"" if is_large else file.read(MAX_BYTES + 1)
        if is_large or len(content) > MAX_BYTES:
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
    if missing := [key for key in keys if not isinstance(metadata.get(key), str)]:
        return [f"The report has no {' and no '.join(missing)}."]
    if report_digest(content) != metadata["report_digest"]:
        return ["The report does not match its report_digest: it was changed after it was written."]
    if metadata.get("schema_version") != SCHEMA_VERSION:
        return ["The report has a schema_version that this release does not know. Upgrade benchreg."]
    return []
