"""`benchreg.sample`: from a system's predictions on a cohort to a blind sample for review."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import asdict, field, frozen

from benchreg import Cell, Table, UsageError, as_path, check_output, fold_name, suggest, write_file
from benchreg_analysis._sample.cohort import read_cohort
from benchreg_analysis._sample.drawing import FEWEST_DRAWN, Stratum, draw
from benchreg_analysis._sample.review_file import DESIGN_COLUMNS, SUFFIXES, is_unreviewed, review_bytes

log = logging.getLogger("benchreg")

_OPTIONS = ("prediction_columns", "prediction_rows", "threshold")
_ROLES = ("id", "text", "label")
_LONGEST_ANSWER = 60


@frozen(kw_only=True)
class ReviewSample:
    """The `rows` to review, which have no answer of the system's, and the `strata` that they were drawn from."""

    rows: list[dict[str, Any]] = field(repr=False)
    strata: list[Stratum]
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """The design as plain JSON data, without the rows."""
        return {"seed": self.seed, "strata": [asdict(each) | {"weight": each.weight} for each in self.strata]}

    def table(self) -> Table:
        """The design as people read it."""
        rows: list[list[Cell]] = [
            [s.name, s.answer[:_LONGEST_ANSWER], s.cohort, s.drawn, s.weight] for s in self.strata
        ]
        title = f"{len(self.rows):,} of {sum(each.cohort for each in self.strata):,} cases, with seed {self.seed}"
        note = "Keep this table from the reviewers. Review every row: the weights hold only for the whole sample."
        return Table(title, ["Stratum", "The system said", "Cohort", "Drawn", "Weight"], rows, note)


def sample(
    predictions: str | os.PathLike[str] | Iterable[Any],
    *,
    size: int,
    out: str | os.PathLike[str] | None = None,
    data: str | os.PathLike[str] | Iterable[Any] | None = None,
    strata: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    seed: int = 1,
    options: Mapping[str, Any] | None = None,
) -> ReviewSample:
    """Draw a random sample for review, stratified by what the system said and without its answers.

    Args:
        predictions: The system's output on the whole cohort: a table's path, a data frame or records, with IDs.
        size: How many cases to draw. The strata get equal shares, and a smaller one is taken whole.
        out: A .csv or .jsonl file to write the rows to.
        data: A table of all the cases, where the predictions lack their texts or the cases without a finding.
        strata: The columns of `predictions` to stratify by. By default, that of the system's answers.
        keep: Further columns to copy into the rows.
        seed: The same seed and cases give the same sample, in any order of the rows.
        options: Values for prediction_columns, prediction_rows and threshold, as `--set` gives them.
    """
    if type(size) is not int or size < 2 * FEWEST_DRAWN:
        raise UsageError(f"--size takes a whole number of at least {2 * FEWEST_DRAWN}.")
    if type(seed) is not int:
        raise UsageError("--seed takes a whole number.")
    target = None if out is None else as_path(out, "--out")
    if target and target.suffix.lower() not in SUFFIXES:
        raise UsageError("--out takes a name that ends in .csv or .jsonl.")
    if any(fold_name(name) in DESIGN_COLUMNS for name in _names(keep)):
        raise UsageError("--keep names a column that the sample fills in itself.")

    members = read_cohort(predictions, data, strata=_names(strata), keep=_names(keep), **_read_options(options or {}))
    found, drawn = draw(members, size, seed)
    rows = []
    for case_id, stratum in drawn.items():
        # From these sizes, a run can tell that rows were dropped, and correct the weights.
        sized_name = f"{stratum.name} ({stratum.cohort} of {len(members)})"
        design = dict(zip(DESIGN_COLUMNS, (stratum.weight, sized_name), strict=True))
        rows.append({**members[case_id].cells, **design})
    if size >= len(members):
        log.warning(f"The cohort has only {len(members):,} cases, so all of them are in the sample.")
    elif len(found) == 1:
        log.warning("The system said the same of every case, so the sample is a simple random one. See --strata.")
    if target:
        reads = [each for each in (predictions, data) if isinstance(each, str | os.PathLike)]
        kind = "a sample of this cohort that nobody has reviewed"
        cohort = {case_id: member.cells for case_id, member in members.items()}
        check_output(target, "--out", kind, lambda path: is_unreviewed(path, cohort), reads=reads)
        write_file(target, review_bytes(rows, target.suffix.lower()), private=True)
    return ReviewSample(rows=rows, strata=found, seed=seed)


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _read_options(options: Mapping[str, Any]) -> dict[str, Any]:
    for name in options:
        if name not in _OPTIONS:
            raise UsageError(f"sample has no option {name!r}. {suggest(name, _OPTIONS)}")
    try:
        threshold = float(options.get("threshold", 0.5))
    except (TypeError, ValueError):
        threshold = math.nan
    if not math.isfinite(threshold):
        raise UsageError("threshold takes a number.")
    columns = dict(_pairs(options, "prediction_columns"))
    if columns.keys() - set(_ROLES):
        raise UsageError(f"For sample, prediction_columns names the headings of {', '.join(_ROLES)}.")
    rows = [f"{name}:{value}" for name, value in _pairs(options, "prediction_rows")]
    return {"columns": columns, "rows": rows, "threshold": threshold}


def _pairs(options: Mapping[str, Any], name: str) -> list[tuple[str, str]]:
    given = options.get(name) or {}
    if isinstance(given, Mapping):
        return [(str(key), str(value)) for key, value in given.items()]
    pairs = []
    for entry in given.split(",") if isinstance(given, str) else given:
        key, colon, value = str(entry).partition(":")
        if not colon:
            raise UsageError(f"{name} takes NAME:VALUE pairs, with commas between them.")
        pairs.append((key.strip(), value.strip()))
    return pairs
