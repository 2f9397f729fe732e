"""Annotators' spans against each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from benchreg import Options, Table
from benchreg_text._agreement import pair_cases as pair_cases, span_agreement
from benchreg_text._task import Case


def agreement(cases: Sequence[Mapping[str, Case]], names: Sequence[str], options: Options) -> tuple[Any, Table]:
    """F1 by overlap, by equal offsets and, if any are scored, with equal attributes."""
    return span_agreement(cases, names, lambda case: case.gold, "attribute" if options.get("attributes") else None)
