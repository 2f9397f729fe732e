"""The task's part `prediction_files`: reading recorded alarms, and saving a run's own as such a table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchreg import Options, Source, UsageError, guard_formulas
from benchreg_biosurveillance._counts.calendar import PERIOD
from benchreg_biosurveillance._counts.reading.alarms import SHARED
from benchreg_biosurveillance._counts.reading.table import Unreadable
from benchreg_biosurveillance._counts.series import ANSWER_KEYS, Prediction, Series
from benchreg_biosurveillance._table_files import first_rows, table_bytes


def read_predictions(
    path: object, cases: Iterator[Series], source: Source, options: Options
) -> Iterator[tuple[Series, Prediction]]:
    """Each series with its alarms, which the reader of the counts has read already."""
    for series in cases:
        if SHARED not in source.shared:
            raise UsageError("Give the alarms as a list or a data frame. They are needed twice, unlike a generator's.")
        with suppress(Unreadable):
            yield series, source.shared[SHARED].prediction(series)


def take_predictions(
    records: Iterable[Any], cases: Iterator[Series], source: Source, options: Options
) -> Iterator[tuple[Series, Prediction]]:
    """The same, for a Python caller's records."""
    return read_predictions(records, cases, source, options)


def write_predictions(path: Path, pairs: Sequence[tuple[Series, Prediction]]) -> bytes:
    """A row for each time that a period was judged, in the format that the path's suffix names, or else as CSV."""
    time = "period" if pairs[0][0].calendar.unit == PERIOD else "date"
    has_injections = bool(pairs[0][0].injections)
    records = []
    for series, prediction in pairs:
        name = guard_formulas(series.id)
        for injection, answers in prediction.items():
            for period, as_of, *answer in zip(*(answers[key] for key in ANSWER_KEYS), strict=True):
                cells = [name, series.label(period), series.label(as_of), *answer, injection]
                records.append(dict(zip(_headings(time, True), cells, strict=True)))
    return table_bytes(path, _headings(time, has_injections), records)


def is_saved_predictions(path: Path) -> bool:
    """Whether a file is laid out exactly as `write_predictions` lays one out."""
    layouts = [_headings(time, injects) for time in ("period", "date") for injects in (False, True)]
    rows = first_rows(path) or []
    return bool(rows) and rows[0] in layouts


def _headings(time: str, has_injections: bool) -> list[str]:
    headings = ["series", time, *ANSWER_KEYS[1:]]
    return [*headings, "injection"] if has_injections else headings
