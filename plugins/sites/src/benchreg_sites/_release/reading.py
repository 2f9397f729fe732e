"""Reading a release that came from outside, and holding it to its own arithmetic."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchreg import Refusal, ShapeError, digest, parse_json, structure
from benchreg_sites._release.format import (
    FORMAT_VERSION,
    INVALID,
    KIND,
    MAX_BYTES,
    MAX_FIGURES,
    MAX_NAME,
    MAX_SYSTEMS,
    Figure,
    PairedDifference,
    Release,
    portable,
)
from benchreg_sites._release.ranges import Range

_SMALLEST = 1e-100


def read_bytes(path: Path) -> bytes:
    """A release's bytes. They are read once, so that the signature and the figures are of the same ones."""
    try:
        if not path.is_file():
            raise OSError(0, "it is a folder" if path.is_dir() else "there is no such file")
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size <= MAX_BYTES:
                return file.read(MAX_BYTES)
        problem = "it is larger than 64 MiB"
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
        if data.get("format_version") not in (1, FORMAT_VERSION):
            fix = "upgrade benchreg"
            raise ShapeError("it has a format version that this benchreg does not know")
        problem = past_limits(data)
        if problem:
            raise ShapeError(problem)
        data = portable(data)
        release = structure(data, Release)
        if digest({**data, "release_digest": ""}) != release.release_digest:
            raise ShapeError("it does not match its release_digest: it was changed after it was written")
        problem = next(inconsistencies(release), None)
        if not problem:
            return release
    except ShapeError as error:
        problem = error.problems[0]
    raise Refusal(INVALID, f"{path} does not verify: {problem}", fix)


def require_readable(data: dict[str, Any]) -> None:
    """Refuse a release that was just made, if its plain JSON `data` would not verify."""
    try:
        problem = past_limits(data) or next(inconsistencies(structure(data, Release)), None)
    except ShapeError as error:
        problem = error.problems[0]
    if problem:
        raise Refusal(INVALID, f"the release does not verify: {problem}")


def past_limits(data: dict[str, Any]) -> str | None:
    """Which limit on its lists a release passes, if any."""
    for key, limit in (("systems", MAX_SYSTEMS), ("figures", MAX_FIGURES), ("differences", MAX_FIGURES)):
        if isinstance(data.get(key), list) and len(data[key]) > limit:
            return f"it has more than {limit:,} {key}"
    return None


def inconsistencies(release: Release) -> Iterator[str]:
    """A sentence for each thing in a release that cannot be so."""
    names = [system.name for system in release.systems]
    figures = {(figure.system, figure.metric): figure for figure in release.figures}
    pairs = {(each.system, each.metric) for each in release.differences}
    is_repeated = len(figures) < len(release.figures) or len(pairs) < len(release.differences)
    if not names or len(set(names)) < len(names) or is_repeated:
        yield "it has no system, or repeats a system or a figure"
    texts = [release.site or "", *names, *(text for f in release.figures for text in (f.metric, f.slice, f.label))]
    if max(map(len, texts)) > MAX_NAME:
        yield f"a name is longer than {MAX_NAME} characters"
    are_cases_possible = min(release.cases or 0, release.total_weight or 0) >= 0 and _is_range(
        release.cases_range, least=0
    )
    if not 0 <= release.min_cell <= release.rounded_to or not are_cases_possible:
        yield "its min_cell or its number of cases is impossible"
    for figure in release.figures:
        if figure.system not in names or (figure.withheld and _numbers(figure)):
            yield f"{figure.metric} is of no system, or is both given and withheld"
        # Weights may be below 1.
        least = _SMALLEST if release.is_weighted else 1
        has_possible_effect = figure.design_effect is None or figure.design_effect >= least
        if not (_has_possible_counts(figure) and _has_possible_error(figure) and has_possible_effect):
            yield f"{figure.metric} has an impossible count or standard error"
        elif not _follows_from_counts(figure, release.format_version):
            yield f"{figure.metric} is not what its counts give"
    for each in release.differences:
        first, later = (figures.get((name, each.metric)) for name in (each.reference, each.system))
        if not (first and later and each.reference == names[0] and _is_difference(each, first, later, release)):
            yield f"the difference in {each.metric} is not that of its figures"
        if not _has_possible_error(each):
            yield f"the difference in {each.metric} has an impossible standard error"


def _numbers(figure: Figure) -> list[float]:
    numbers = [figure.value, figure.low, figure.high, figure.numerator, figure.denominator]
    numbers += [figure.standard_error, figure.design_effect, figure.confidence_low, figure.confidence_high]
    for pair in (figure.numerator_range, figure.denominator_range, figure.remainder_range, figure.per_other_case):
        numbers += pair or []
    return [number for number in numbers if number is not None]


def _has_possible_counts(figure: Figure) -> bool:
    if not all(map(_is_sane, _numbers(figure))) or (figure.denominator or 0) < 0:
        return False
    if not _is_range(figure.numerator_range) or not _is_range(figure.per_other_case, least=0):
        return False
    if not _is_range(figure.denominator_range, least=0) or not _is_range(figure.remainder_range, least=0):
        return False
    counts = figure.counts
    if counts is None or counts.remainder is None:
        return counts is None or not figure.is_proportion
    if counts.denominator is None or not figure.is_proportion or min(*counts.numerator, *counts.remainder) < 0:
        return False
    return all(_is_close(above + rest, below) for above, below, rest in zip(*filter(None, counts), strict=True))


def _has_possible_error(entry: Figure | PairedDifference) -> bool:
    if not _is_sane(entry.standard_error) or (entry.standard_error or 0) < 0:
        return False
    if entry.confidence_low is None or entry.confidence_high is None:
        return entry.confidence_low is entry.confidence_high
    return entry.confidence_low <= entry.confidence_high


def _follows_from_counts(figure: Figure, format_version: int) -> bool:
    counts = figure.counts
    if counts is not None:
        return _states(figure, counts.figure(), format_version)
    if figure.denominator is not None or figure.denominator_range or figure.remainder_range:
        return False
    return format_version == 1 or _states(figure, figure.range, format_version)


def _is_difference(difference: PairedDifference, first: Figure, later: Figure, release: Release) -> bool:
    if release.format_version == 1:
        has_values = first.value is not None and later.value is not None
        return has_values and _is_close(difference.value, (later.value or 0) - (first.value or 0))
    if first.range is None or later.range is None:
        return False
    return _states(difference, later.range.minus(first.range), release.format_version)


def _states(entry: Figure | PairedDifference, expected: Range | None, format_version: int) -> bool:
    if expected is None:
        return entry.value is None and entry.low is None and entry.high is None
    if not _is_close(entry.value, expected.value()) or expected.low > expected.high:
        return False
    return format_version == 1 or (_is_close(entry.low, expected.low) and _is_close(entry.high, expected.high))


def _is_range(ends: list[float] | list[int] | None, least: float = -math.inf) -> bool:
    return ends is None or (len(ends) == 2 and least <= ends[0] <= ends[1])


def _is_sane(number: float | None) -> bool:
    return not number or abs(number) > _SMALLEST


def _is_close(one: float | None, other: float | None) -> bool:
    return one == other if one is None or other is None else math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
