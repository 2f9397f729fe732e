"""The warning for a category that is to be scored and has no gold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from benchreg import Source
from benchreg_sdoh._case import SDOHBenchmarkCase


def noting_missing_gold(cases: Iterable[SDOHBenchmarkCase], source: Source) -> Iterator[SDOHBenchmarkCase]:
    """The cases, and then a warning for whatever was to be scored and has no gold."""
    categories = source.options.get("categories")
    lacking = set(categories or ())
    case = None
    for case in cases:
        if lacking:
            lacking.difference_update([row[0] for row in case.rows])
        yield case
    if case is None or source.has_faults:
        return
    for category in sorted(lacking):
        mend = "does the gold have another name for it? Rename that with --set map=FROM:TO"
        source.warn(f"categories names {category}, which has no gold, so it can only have false positives", mend)
