"""The checks on a finding in a file, of gold or of predictions. Its label and its span are each reported."""

from __future__ import annotations

from typing import Any

from benchreg_sdoh._case import SDOHBenchmarkError, check_label, check_span
from benchreg_sdoh._corpus.place import Place


def finding_fields(finding: Any) -> tuple[Any, Any, Any, Any]:
    """Category, status, start and end, unchecked, with None for whatever is missing."""
    if type(finding) is not dict:
        return None, None, None, None
    return finding.get("category"), finding.get("status"), finding.get("start"), finding.get("end")


def has_label(category: object, status: object, place: Place, detail: str = "") -> bool:
    """Whether the category and the status are listed."""
    try:
        check_label(category, status)
    except SDOHBenchmarkError as error:
        place.refuse(error, detail=detail)
        return False
    return True


def has_span(start: Any, end: Any, text: str, place: Place, detail: str = "") -> bool:
    """Whether the offsets are a span of the text."""
    try:
        check_span(start, end, len(text))
    except SDOHBenchmarkError as error:
        place.refuse(error, detail=detail)
        return False
    return True


def warn_of_cut_word(text: str, end: int, place: Place, name: str = "", *, detail: str = "") -> None:
    """Where a file quotes nothing, a word that lacks only its last letter is the one sign of inclusive ends."""
    around = text[end - 1 : end + 2] if place.source.validating else ""
    if len(around) > 1 and around[:2].isalpha() and not around[2:].isalpha():
        mend = "the end is one short: are the offsets inclusive?"
        place.warn("a span stops one letter before the end of a word", mend, name=name, detail=detail)
