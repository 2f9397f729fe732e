"""From a check's refusal of an extractor's output to the host's `ContractBreach`, for both tasks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from benchreg import ContractBreach
from benchreg_sdoh._case import SDOHBenchmarkError

Prediction = TypeVar("Prediction")


def checked_output(output: Any, check: Callable[[Any], Prediction]) -> Prediction:
    """What `check` makes of an extractor's output, or `ContractBreach` with the check's own words."""
    if type(output) is not list and isinstance(output, Iterator):
        output = _without_refusals(output)
    try:
        return check(output)
    except SDOHBenchmarkError as error:
        breach = ContractBreach(error.cause or "the extractor raised a refusal", error.mend)
    raise breach


def _without_refusals(items: Iterator[Any]) -> Iterator[Any]:
    """A generator runs during the check. Its own refusal may quote the note, and must not pass for the check's."""
    with suppress(SDOHBenchmarkError):
        yield from items
        return
    raise ContractBreach("the extractor raised SDOHBenchmarkError", "fix the extractor")
