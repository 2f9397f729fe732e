"""What a release holds, and reading one that came from outside."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import asdict, evolve, frozen

from benchreg._contract.declarations import Card
from benchreg._errors import Refusal, ShapeError
from benchreg._io.digest import digest
from benchreg._io.strict import parse_json, structure

KIND, FORMAT_VERSION = "benchreg-release", 1
INVALID = "release_invalid"
MAX_BYTES = 16 * 1024 * 1024
MAX_SYSTEMS, MAX_FIGURES, MAX_NAME = 50, 20_000, 500
#: Whole numbers up to here are the same in every JSON tool.
_LARGEST = 2**53
_SMALLEST = 1e-100


@frozen(kw_only=True)
class ReleasedSystem:
    """One run. `commitment` is a salted digest of it, and `has_warnings` says that it had an alarm or doubts."""

    name: str
    version: str | None
    options: dict[str, Any]
    code: str | None
    commitment: str
    has_warnings: bool


@frozen(kw_only=True)
class Figure:
    """One system's figure at a dotted path. A ratio has both counts, a total the numerator, and any other neither."""

    system: str
    metric: str
    slice: str
    label: str
    value: float | None = None
    numerator: float | None = None
    denominator: float | None = None
    standard_error: float | None = None
    withheld: bool = False

    @property
    def is_headline(self) -> bool:
        """Whether it is one of the task's headline metrics. A figure that is no metric has its path as its label."""
        return self.slice == "overall" and self.label != self.metric


@frozen(kw_only=True)
class PairedDifference:
    """A figure of a later system, less that of the first, `reference`."""

    system: str
    reference: str
    metric: str
    value: float | None
    standard_error: float | None


@frozen(kw_only=True)
class Release:
    """Aggregates that are made to be sent. Unless `min_cell` is 0, every count is a multiple of `rounded_to`."""

    kind: str = KIND
    format_version: int = FORMAT_VERSION
    site: str | None
    suite: str
    task: str
    task_version: int
    options: dict[str, Any]
    card: Card
    cluster: str | None
    min_cell: int
    rounded_to: int
    cases: int | None
    systems: list[ReleasedSystem]
    figures: list[Figure]
    differences: list[PairedDifference]
    release_digest: str = ""

    def to_dict(self) -> dict[str, Any]:
        """The content as plain JSON data."""
        content: dict[str, Any] = portable(asdict(self))
        return content

    def to_json(self) -> str:
        """The file's text, without its final newline."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)


def portable(node: Any) -> Any:
    """JSON data as it comes back from a tool that holds every number as a double, and writes 1.0 as 1."""
    if isinstance(node, dict):
        return {key: portable(child) for key, child in node.items()}
    if isinstance(node, list | tuple):
        return [portable(child) for child in node]
    if type(node) not in (int, float):
        return node
    return str(node) if abs(node) > _LARGEST else int(node) if node == int(node) else node


def sealed(release: Release) -> Release:
    """The release with its digest, which is of its values and not of their spelling."""
    return evolve(release, release_digest=digest(evolve(release, release_digest="").to_dict()))


def read_bytes(path: Path) -> bytes:
    """A release's bytes. They are read once, so that the signature and the figures are of the same ones."""
    try:
        if not path.is_file():
            raise OSError(0, "it is a folder" if path.is_dir() else "there is no such file")
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size <= MAX_BYTES:
                return file.read(MAX_BYTES)
        problem = "it is larger than 16 MiB"
    except OSError as error:
        problem = error.strerror or ""
    raise Refusal("release_unreadable", f"cannot read {path}: {problem}", "name a file that `benchreg release` wrote")


def parse_release(content: bytes, path: Path) -> Release:
    """The release in these bytes, if it is whole, within the limits and consistent. Else `release_invalid`."""
    fix = "ask for the file as `benchreg release` wrote it"
    try:
        data = parse_json(content)
        if not isinstance(data, dict) or data.get("kind") != KIND:
            raise ShapeError("it is not a release")
        if data.get("format_version") != FORMAT_VERSION:
            fix = "upgrade benchreg"
            raise ShapeError("it has a format version that this benchreg does not know")
        if problem := past_limits(data):
            raise ShapeError(problem)
        release = structure(data := portable(data), Release)
        if digest({**data, "release_digest": ""}) != release.release_digest:
            raise ShapeError("it does not match its release_digest: it was changed after it was written")
        if not (problem := next(_inconsistencies(release), None)):
            return release
    except ShapeError as error:
        problem = error.problems[0]
    raise Refusal(INVALID, f"{path} does not verify: {problem}", fix)


def past_limits(data: dict[str, Any]) -> str | None:
    """Which limit on its lists a release passes, if any."""
    for key, limit in (("systems", MAX_SYSTEMS), ("figures", MAX_FIGURES), ("differences", MAX_FIGURES)):
        if isinstance(data.get(key), list) and len(data[key]) > limit:
            return f"it has more than {limit:,} {key}"
    return None


def ratio(numerator: float, denominator: float | None) -> float | None:
    """The value of some counts. A total has no denominator."""
    return numerator if denominator is None else numerator / denominator if denominator else None


def _inconsistencies(release: Release) -> Iterator[str]:
    names = [system.name for system in release.systems]
    figures = {(figure.system, figure.metric): figure for figure in release.figures}
    pairs = {(each.system, each.metric) for each in release.differences}
    is_repeated = len(figures) < len(release.figures) or len(pairs) < len(release.differences)
    if not names or len(set(names)) < len(names) or is_repeated:
        yield "it has no system, or repeats a system or a figure"
    texts = [release.site or "", *names, *(text for f in release.figures for text in (f.metric, f.slice, f.label))]
    if max(map(len, texts)) > MAX_NAME:
        yield f"a name is longer than {MAX_NAME} characters"
    if not 0 <= release.min_cell <= release.rounded_to or (release.cases or 0) < 0:
        yield "its min_cell or its number of cases is impossible"
    for figure in release.figures:
        numbers = (figure.value, figure.numerator, figure.denominator, figure.standard_error)
        if figure.system not in names or (figure.withheld and any(each is not None for each in numbers)):
            yield f"{figure.metric} is of no system, or is both given and withheld"
        if not all(map(_is_sane, numbers)) or (figure.denominator or 0) < 0 or (figure.standard_error or 0) < 0:
            yield f"{figure.metric} has an impossible count or standard error"
        counted = figure.value if figure.numerator is None else ratio(figure.numerator, figure.denominator)
        if not _is_close(figure.value, counted) or (figure.numerator is None and figure.denominator is not None):
            yield f"{figure.metric} is not what its counts give"
    for each in release.differences:
        pair = [figures.get((name, each.metric)) for name in (each.reference, each.system)]
        first, later = (figure.value if figure else None for figure in pair)
        if first is None or later is None or each.reference != names[0] or not _is_close(each.value, later - first):
            yield f"the difference in {each.metric} is not that of its figures"
        if not _is_sane(each.standard_error) or (each.standard_error or 0) < 0:
            yield f"the difference in {each.metric} has an impossible standard error"


def _is_sane(number: float | None) -> bool:
    return not number or abs(number) > _SMALLEST


def _is_close(one: float | None, other: float | None) -> bool:
    return one == other if one is None or other is None else math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
