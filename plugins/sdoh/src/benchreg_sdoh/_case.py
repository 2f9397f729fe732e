"""A window of text with its gold findings, and the checks that every text and finding must pass."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from numbers import Integral
from typing import Any, TypeAlias

from attrs import field, frozen

from benchreg import Refusal
from benchreg_sdoh._limits import MAX_FINDINGS
from benchreg_sdoh._vocabulary import LABELS, STATUSES
from benchreg_text import span_problem, text_problem

#: A finding as it is scored and digested: category, status, start and end.
Row: TypeAlias = tuple[str, str, int, int]


class SDOHBenchmarkError(Refusal):
    """A refusal of the SDOH suites. `str(error)` is a fixed code; `cause` and `mend` explain it without any data."""


def label_problem(category: object, status: object) -> tuple[str, str] | None:
    """The cause and the fix, if a category or a status is not listed."""
    if type(category) is not str or category not in STATUSES:
        return "a finding's category is missing or unknown", f"use one of these: {', '.join(STATUSES)}"
    if type(status) is not str or (category, status) not in LABELS:
        cause = f"a finding's status is missing or is not listed for {category}"
        return cause, f"use one of these: {', '.join(STATUSES[category])}"
    return None


@frozen
class SDOHGoldFinding:
    """A reference finding: a determinant, its status, and its trigger's half-open span in code points."""

    category: str
    status: str
    start: int
    end: int

    def __attrs_post_init__(self) -> None:
        problem = label_problem(self.category, self.status)
        if problem:
            raise SDOHBenchmarkError("sdoh_label_invalid", *problem)
        if span_problem(self.start, self.end):
            for name, offset in (("start", self.start), ("end", self.end)):
                if isinstance(offset, Integral) and not isinstance(offset, bool):
                    object.__setattr__(self, name, int(offset))
            problem = span_problem(self.start, self.end)
            if problem:
                raise SDOHBenchmarkError("sdoh_span_invalid", *problem)

    @property
    def span(self) -> tuple[int, int]:
        """`(start, end)`, so that gold can stand in for an extractor's finding."""
        return self.start, self.end


def _gold(findings: Iterable[Any]) -> tuple[SDOHGoldFinding, ...]:
    try:
        taken = tuple(islice(findings, MAX_FINDINGS + 1))
        if len(taken) <= MAX_FINDINGS:
            gold = []
            for finding in taken:
                if type(finding) is not SDOHGoldFinding:
                    finding = SDOHGoldFinding(finding.category, finding.status, finding.start, finding.end)
                gold.append(finding)
            return tuple(gold)
        words = (
            "sdoh_limit_exceeded",
            f"a window has more than {MAX_FINDINGS} gold findings",
            "split it into smaller windows",
        )
    except Exception:
        # A caller's iterable may fail with note text in its message, so the refusal is raised outside this block.
        words = ("sdoh_case_invalid", "a case's gold is not a list of findings", "give a list of SDOHGoldFinding")
    raise SDOHBenchmarkError(*words)


@frozen
class SDOHBenchmarkCase:
    """A social-history window and the patient's findings in it. It is checked when it is made.

    `id` pairs it with predictions made elsewhere, and `synthetic` is the caller's own mark. Neither is scored or
    reported, nor are the `habits` with which the gold's file counted offsets, which a reader sets.
    `attributes`, such as a patient's ID, are for `cluster` and `by`.
    `rows` is the gold as sorted (category, status, start, end).
    """

    text: str = field(repr=False)
    gold: tuple[SDOHGoldFinding, ...] = field(converter=_gold, repr=False)
    synthetic: bool | None = field(default=None, eq=False)
    id: str | None = field(default=None, kw_only=True, eq=False, repr=False)
    habits: tuple[str, ...] = field(default=(), kw_only=True, eq=False, repr=False)
    attributes: Mapping[str, Any] = field(factory=dict, kw_only=True, eq=False, repr=False)
    rows: tuple[Row, ...] = field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        fault = text_problem(self.text)
        if fault:
            is_too_large, words = fault
            raise SDOHBenchmarkError("sdoh_limit_exceeded" if is_too_large else "sdoh_case_invalid", *words)
        length = len(self.text)
        rows = []
        for finding in self.gold:
            if finding.end > length:
                problem = span_problem(finding.start, finding.end, length)
                if problem:
                    raise SDOHBenchmarkError("sdoh_span_invalid", *problem)
            rows.append((finding.category, finding.status, finding.start, finding.end))
        rows.sort()
        object.__setattr__(self, "rows", tuple(rows))


_new, _set = object.__new__, object.__setattr__


def checked_case(
    text: str, rows: Sequence[Row], name: str | None, habits: tuple[str, ...], attributes: Mapping[str, Any]
) -> SDOHBenchmarkCase:
    """The case of a text and rows that have passed every check, in half the time of checking them again."""
    gold = []
    for category, status, start, end in rows:
        finding = _new(SDOHGoldFinding)
        _set(finding, "category", category)
        _set(finding, "status", status)
        _set(finding, "start", start)
        _set(finding, "end", end)
        gold.append(finding)
    case = _new(SDOHBenchmarkCase)
    _set(case, "text", text)
    _set(case, "gold", tuple(gold))
    _set(case, "synthetic", None)
    _set(case, "id", name)
    _set(case, "habits", habits)
    _set(case, "attributes", attributes)
    _set(case, "rows", tuple(sorted(rows)))
    return case
