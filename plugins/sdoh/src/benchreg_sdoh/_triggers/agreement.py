"""Annotators' findings against each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from benchreg import Options, Table
from benchreg_sdoh._case import SDOHBenchmarkCase
from benchreg_text import pair_cases as pair_cases, span_agreement


def agreement(
    cases: Sequence[Mapping[str, SDOHBenchmarkCase]], names: Sequence[str], options: Options
) -> tuple[Any, Table]:
    """The three F1 scores of a run."""
    return span_agreement(cases, names, lambda case: case.rows, "status")
