"""What a release holds."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from attrs import evolve, fields, frozen, has

from benchreg import Card, digest
from benchreg_sites._release.ranges import Counts, Range

KIND, FORMAT_VERSION = "benchreg-release", 2
INVALID = "release_invalid"
MAX_BYTES = 64 * 1024 * 1024
MAX_SYSTEMS, MAX_FIGURES, MAX_NAME = 50, 100_000, 500
#: Whole numbers up to here are the same in every JSON tool.
_LARGEST = 2**53
_PLAIN = frozenset([type(None), str, bool])
_RANGES = ("numerator_range", "denominator_range", "remainder_range")
#: The keys of figures and differences that format 1 does not have.
_SINCE_FORMAT_2 = (
    *("low", "high", *_RANGES, "is_proportion", "per_other_case"),
    *("design_effect", "confidence_low", "confidence_high"),
)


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
class CountedFigure:
    """One system's figure at a dotted path, in a release or a pool. Its true value lies from `low` to `high`.

    An exact ratio has a `numerator` and a `denominator`, and an exact total the first. A protected figure has their
    ranges instead.
    """

    system: str
    metric: str
    slice: str
    label: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    numerator: float | None = None
    denominator: float | None = None
    numerator_range: list[float] | None = None
    denominator_range: list[float] | None = None
    remainder_range: list[float] | None = None


@frozen(kw_only=True)
class Figure(CountedFigure):
    """A figure of a release. `per_other_case` is what each case outside its slice adds to its two counts."""

    is_proportion: bool = False
    per_other_case: list[float] | None = None
    standard_error: float | None = None
    design_effect: float | None = None
    confidence_low: float | None = None
    confidence_high: float | None = None
    withheld: bool = False

    @property
    def is_headline(self) -> bool:
        """Whether it is one of the task's headline metrics. A figure that is no metric has its path as its label."""
        return self.slice == "overall" and self.label != self.metric

    @property
    def range(self) -> Range | None:
        """Its `low` and `high`, if it has them."""
        return None if self.low is None or self.high is None else Range(self.low, self.high)

    @cached_property
    def counts(self) -> Counts | None:
        """What it is made of, if it is made of counts."""
        if self.numerator is not None:
            return Counts.exact(self.numerator, self.denominator, is_proportion=self.is_proportion)
        if self.numerator_range is None:
            return None
        below = Range(*self.denominator_range) if self.denominator_range else None
        rest = Range(*self.remainder_range) if self.remainder_range else None
        return Counts(Range(*self.numerator_range), below, rest)


def range_fields(found: Range | None) -> dict[str, Any]:
    """The `value`, `low` and `high` of a figure with this range."""
    if found is None:
        return {"value": None, "low": None, "high": None}
    return {"value": found.value(), "low": found.low, "high": found.high}


def count_fields(counts: Counts) -> dict[str, Any]:
    """The fields that hold these counts: the numbers if they are exact, and else their ranges."""
    found: dict[str, Any] = dict.fromkeys(("numerator", "denominator", *_RANGES))
    if counts.is_exact:
        found["numerator"] = counts.numerator.low
        found["denominator"] = counts.denominator.low if counts.denominator else None
        return found
    for key, part in zip(_RANGES, counts, strict=True):
        found[key] = list(part) if part else None
    return found


def with_counts(figure: Figure, counts: Counts) -> Figure:
    """The figure with these counts, and all that follows from them."""
    is_proportion = counts.remainder is not None
    return evolve(figure, is_proportion=is_proportion, **count_fields(counts), **range_fields(counts.figure()))


@frozen(kw_only=True)
class PairedDifference:
    """A figure of a later system, less that of the first, `reference`. Its true value lies from `low` to `high`."""

    system: str
    reference: str
    metric: str
    value: float | None
    low: float | None = None
    high: float | None = None
    standard_error: float | None
    confidence_low: float | None = None
    confidence_high: float | None = None


@frozen(kw_only=True)
class Release:
    """Aggregates that are made to be sent. Unless `min_cell` is 0, counts are in classes, `rounded_to` wide.

    If it `is_weighted`, so are the numerators and denominators of its ratios. An exact one then has `total_weight`.
    """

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
    cases_range: list[int] | None = None
    is_weighted: bool = False
    total_weight: float | None = None
    systems: list[ReleasedSystem]
    figures: list[Figure]
    differences: list[PairedDifference]
    release_digest: str = ""

    def to_dict(self) -> dict[str, Any]:
        """The content as plain JSON data."""
        content: dict[str, Any] = portable(self)
        if not self.is_weighted:
            del content["is_weighted"], content["total_weight"]
        if self.format_version == 1:
            del content["cases_range"]
            for entry in (*content["figures"], *content["differences"]):
                for key in _SINCE_FORMAT_2:
                    entry.pop(key, None)
        return content

    def to_json(self) -> str:
        """The file's text, without its final newline."""
        return json_text(self.to_dict())


def json_text(data: dict[str, Any]) -> str:
    """The text of a release that has this plain JSON `data`."""
    return json.dumps(data, indent=2, allow_nan=False)


def portable(node: Any) -> Any:
    """JSON data as it comes back from a tool that holds every number as a double, and writes 1.0 as 1."""
    kind = type(node)
    if kind is int or kind is float:
        if abs(node) > _LARGEST:
            return str(node)
        return int(node) if node == int(node) else node
    if isinstance(node, list | tuple):
        return [portable(child) for child in node]
    if isinstance(node, dict):
        members: Iterable[tuple[str, Any]] = node.items()
    elif has(kind):
        members = [(field.name, getattr(node, field.name)) for field in fields(kind)]
    else:
        return node
    return {key: child if type(child) in _PLAIN else portable(child) for key, child in members}


def sealed(release: Release) -> Release:
    """The release with its digest, which is of its values and not of their spelling."""
    return evolve(release, release_digest=digest(evolve(release, release_digest="").to_dict()))
