"""A window of text with its gold findings, and the checks that every text and finding must pass."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeAlias

from attrs import field, frozen

from benchreg import Refusal
from benchreg_sdoh._limits import MAX_FINDINGS, MAX_TEXT_BYTES
from benchreg_sdoh._vocabulary import LABELS, STATUSES

#: A finding as it is scored and digested: category, status, start and end.
Row: TypeAlias = tuple[str, str, int, int]


class SDOHBenchmarkError(Refusal):
    """A refusal of the SDOH suites. `str(error)` is a fixed code; `cause` and `mend` explain it without any data."""


def check_text(text: object) -> None:
    """Refuse anything but a built-in string of at most 1 MiB of UTF-8."""
    if type(text) is not str:
        raise SDOHBenchmarkError("sdoh_case_invalid", "a window's text is not a string", "give it as a plain string")
    size = len(text)
    if size <= MAX_TEXT_BYTES and not text.isascii():
        size = len(text.encode(errors="surrogatepass"))
        if size != len(text.encode(errors="ignore")):
            raise SDOHBenchmarkError(
                "sdoh_case_invalid",
                "a window's text is not valid Unicode",
                "save the data as UTF-8, with no half of a surrogate pair",
            )
    if size > MAX_TEXT_BYTES:
        raise SDOHBenchmarkError(
            "sdoh_limit_exceeded", "a window has more than 1 MiB of text", "give the social-history section alone"
        )


def text_digest(text: str) -> str:
    """The hex SHA-256 of a text's UTF-8, with no prefix."""
    return hashlib.sha256(text.encode()).hexdigest()


def check_label(category: object, status: object) -> None:
    """Refuse a category or a status that is not listed, or is not a built-in string."""
    if type(category) is not str or category not in STATUSES:
        raise SDOHBenchmarkError(
            "sdoh_label_invalid",
            "a finding's category is missing or unknown",
            f"use one of these, as a plain string: {', '.join(STATUSES)}",
        )
    if type(status) is not str or (category, status) not in LABELS:
        raise SDOHBenchmarkError(
            "sdoh_label_invalid",
            f"a finding's status is missing or is not listed for {category}",
            f"use one of these, as a plain string: {', '.join(STATUSES[category])}",
        )


def check_span(start: object, end: object, length: int | None = None) -> None:
    """Refuse offsets that are not a span of at least one character, in a text of `length` code points if given."""
    if type(start) is not int or type(end) is not int:
        cause = "an offset is missing or is not a plain whole number"
        mend = "give start and end as integers: a bool, a float, a string or a NumPy number will not do"
    elif start < 0:
        cause, mend = "an offset is negative", "count from 0 at the start of the text"
    elif start == end:
        cause, mend = "a span is empty", "the end is the first offset after the span: are the offsets inclusive?"
    elif start > end:
        cause, mend = "a span ends before it starts", "are start and end swapped, or is the end a length?"
    elif length is not None and end > length:
        cause, mend = "a span ends past the end of the text", "count code points from 0, not bytes or UTF-16 units"
    else:
        return
    raise SDOHBenchmarkError("sdoh_span_invalid", cause, mend)


@frozen
class SDOHGoldFinding:
    """A reference finding: a determinant, its status, and its trigger's half-open span in code points."""

    category: str
    status: str
    start: int
    end: int

    def __attrs_post_init__(self) -> None:
        check_label(self.category, self.status)
        check_span(self.start, self.end)

    @property
    def span(self) -> tuple[int, int]:
        """`(start, end)`, so that gold can stand in for an extractor's finding."""
        return self.start, self.end


def _gold(findings: Iterable[Any]) -> tuple[SDOHGoldFinding, ...]:
    try:
        taken = tuple(islice(findings, MAX_FINDINGS + 1))
        if len(taken) <= MAX_FINDINGS:
            return tuple(
                one if type(one) is SDOHGoldFinding else SDOHGoldFinding(one.category, one.status, one.start, one.end)
                for one in taken
            )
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
    reported. `rows` is the gold as sorted (category, status, start, end).
    """

    text: str = field(repr=False)
    gold: tuple[SDOHGoldFinding, ...] = field(converter=_gold, repr=False)
    synthetic: bool | None = field(default=None, eq=False)
    id: str | None = field(default=None, kw_only=True, eq=False, repr=False)
    rows: tuple[Row, ...] = field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        check_text(self.text)
        length = len(self.text)
        rows = []
        for finding in self.gold:
            if finding.end > length:
                check_span(finding.start, finding.end, length)
            rows.append((finding.category, finding.status, finding.start, finding.end))
        rows.sort()
        object.__setattr__(self, "rows", tuple(rows))
