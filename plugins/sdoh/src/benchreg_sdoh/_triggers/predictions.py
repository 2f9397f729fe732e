"""`--predictions` and `--save-predictions` for findings: BRAT, JSON Lines and tables, with offsets or quotes."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchreg import Options, Source
from benchreg_sdoh._case import Row, SDOHBenchmarkCase
from benchreg_sdoh._triggers.findings import CATEGORY, FindingReader
from benchreg_sdoh._triggers.manifest import expand_manifest
from benchreg_sdoh._triggers.shac import note_rows
from benchreg_text import (
    UNFOUND,
    UNRATED,
    Codes,
    Document,
    Layout,
    Place,
    is_saved_predictions as is_saved_predictions,
    pair_with_cases,
    read_documents,
    refuse_idle_threshold,
    saved_lines,
)

_INVALID = "sdoh_predictions_invalid"
_CODES = Codes(_INVALID, _INVALID, "sdoh_limit_exceeded", "sdoh_predictions_unreadable")


def read_predictions(
    given: Any, cases: Iterable[SDOHBenchmarkCase], source: Source, options: Options
) -> Iterator[tuple[SDOHBenchmarkCase, list[Row]]]:
    """Every case with its rows, from a path or from a Python caller's records."""
    is_path = isinstance(given, Path)
    root = Place(source, _CODES, os.fspath(given) if is_path else "")
    settings = {**source.options, **options}
    reader, resaved = FindingReader(settings), FindingReader(settings, is_saved=True)
    # A file of gold may stand in for predictions, but not where its records also hold the predictions.
    lists = ["findings", "predictions", "predicted", "gold"]
    layout = Layout(lists=lists, rows=CATEGORY, columns=reader.statuses, expand=expand_manifest)
    documents = read_documents(root, layout, is_gold=False, given=None if is_path else given)
    seen: Counter[str] = Counter()
    has_findings = False
    for case, document in pair_with_cases(documents, cases, root, missing=options["missing"]):
        rows: list[Any] = []
        skipped = 0
        if document and document.items is not None and document.is_saved:
            # What was saved counts the stored text.
            rows, skipped, _ = resaved.read(document, case.text)
        elif document and document.items is not None:
            rows, skipped, _ = reader.read(document, case.text, case.habits)
        elif document:
            rows, skipped = _annotated_rows(document, case, seen, options)
        if skipped:
            source.count("skipped_predictions", skipped)
        has_findings = has_findings or bool(rows)
        yield case, rows
    if seen["spans"] and not seen["events"] and not source.has_faults:
        root.invalid("the predictions have spans and no event", "give each trigger its event and its Status")
    if options["threshold"] is not None and has_findings and not (reader.has_ratings or resaved.has_ratings):
        refuse_idle_threshold(root)


take_predictions = read_predictions


def _annotated_rows(
    document: Document, case: SDOHBenchmarkCase, seen: Counter[str], options: Options
) -> tuple[list[Any], int]:
    """What `note_rows` gives for an annotated note, whose spans and events are counted in `seen`.

    Such a note has no confidences, so under `curve` each row ends in None.
    """
    note = document.note(case.text)
    if note is None:
        return [], 0
    seen.update(spans=len(note.entities), events=len(note.events))
    rows, skipped = note_rows(note, document)
    rows.sort()
    if rows and options["threshold"] is not None:
        document.place.source.count(UNRATED, len(rows))
    if options["curve"]:
        return [(*row, None) for row in rows], skipped
    return rows, skipped


def write_predictions(path: Path, pairs: Sequence[tuple[SDOHBenchmarkCase, Sequence[Row]]]) -> bytes:
    """JSON Lines with offsets and no text."""
    records = []
    for case, rows in pairs:
        records.append((case, {"findings": [_format(row) for row in rows]}))
    return saved_lines(records)


def _format(row: Sequence[Any]) -> dict[str, Any]:
    category, status, start, end, *rest = row
    record = {"category": category, "status": status}
    if (start, end) == UNFOUND:
        record["unfound"] = True
    else:
        record["start"] = start
        record["end"] = end
    if rest and rest[0] is not None:
        record["confidence"] = rest[0]
    return record
