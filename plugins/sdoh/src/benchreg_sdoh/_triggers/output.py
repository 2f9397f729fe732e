"""Checking what an extractor returned, and reducing it to sorted rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from benchreg_sdoh._case import Row, SDOHBenchmarkError, check_label, check_span
from benchreg_sdoh._limits import MAX_FINDINGS
from benchreg_sdoh._triggers.quotes import UNFOUND, align_quotes
from benchreg_sdoh._vocabulary import LABELS

_SHAPES = "return a list of SDOHFinding, or of mappings with category, status, start and end"


def checked_rows(
    text: str, findings: Any, categories: Collection[str] | None, count: Callable[[str], None]
) -> list[Row]:
    """The findings as sorted rows, with quotes aligned and other categories left out, or `SDOHBenchmarkError`."""
    if type(findings) is not list and (isinstance(findings, str | bytes | Mapping) or not _is_iterable(findings)):
        kind = "None" if findings is None else "something that is not a list of findings"
        raise SDOHBenchmarkError("sdoh_output_invalid", f"the extractor returned {kind}", f"{_SHAPES}, or []")
    length = len(text)
    rows: list[Row] = []
    quoted = []
    for number, finding in enumerate(findings):
        if number == MAX_FINDINGS:
            raise SDOHBenchmarkError(
                "sdoh_limit_exceeded",
                f"a window has more than {MAX_FINDINGS} predicted findings",
                "give each finding once, and see that the extractor's output ends",
            )
        row = category, status, start, end = _fields(finding)
        # The common case is settled without a call. The checks below say what is wrong with the others.
        if (
            type(category) is type(status) is str
            and type(start) is type(end) is int
            and 0 <= start < end <= length
            and (category, status) in LABELS
        ):
            rows.append(row)
            continue
        check_label(category, status)
        quote = finding.get("quote") if isinstance(finding, Mapping) else getattr(finding, "quote", None)
        if start is not None or end is not None or type(quote) is not str:
            check_span(start, end, length)
        quoted.append((category, status, str(quote)))
    if quoted:
        rows += [row for row in quoted_rows(text, quoted, categories, count) if row]
    if categories:
        rows = [row for row in rows if row[0] in categories]
    rows.sort()
    return rows


def quoted_rows(
    text: str, quoted: Sequence[tuple[str, str, str]], categories: Collection[str] | None, count: Callable[[str], None]
) -> list[Row | None]:
    """The row of each (category, status, quote), or None where the category is not scored.

    All quotes are aligned, so that `categories` moves no span. Those that are scored and doubtful go to `count`.
    """
    rows: list[Row | None] = []
    aligned = align_quotes(text, [quote for _, _, quote in quoted])
    for (category, status, _), (span, is_ambiguous) in zip(quoted, aligned, strict=True):
        is_scored = not categories or category in categories
        if is_scored and (is_ambiguous or span == UNFOUND):
            count("ambiguous_quotes" if is_ambiguous else "unfound_quotes")
        rows.append((category, status, *span) if is_scored else None)
    return rows


def _is_iterable(output: Any) -> bool:
    return isinstance(output, Iterable) or hasattr(output, "__getitem__")


def _fields(finding: Any) -> tuple[Any, Any, Any, Any]:
    """Category, status, start and end, with None for whatever is missing."""
    if type(finding) is not dict:
        try:
            span = finding.span
            if type(span) is tuple and len(span) == 2:
                return finding.category, finding.status, span[0], span[1]
        except AttributeError:
            pass
    get: Callable[[str], Any]
    if type(finding) is dict or isinstance(finding, Mapping):
        get = finding.get
    elif hasattr(finding, "category"):
        get = {name: getattr(finding, name, None) for name in ("category", "status", "start", "end", "span")}.get
    else:
        raise SDOHBenchmarkError("sdoh_output_invalid", "a finding is neither a finding object nor a mapping", _SHAPES)
    start, end = get("start"), get("end")
    if start is None and end is None and (span := get("span")) is not None:
        if not isinstance(span, tuple | list) or len(span) != 2:
            raise SDOHBenchmarkError("sdoh_span_invalid", "a finding's span is not a pair", "give it as (start, end)")
        start, end = span
    return get("category"), get("status"), start, end
