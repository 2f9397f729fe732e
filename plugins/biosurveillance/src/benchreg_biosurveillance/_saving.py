"""`--save-predictions`: decisions as a table that `--predictions` reads back to the same digests."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._prediction import Prediction, stamped
from benchreg_biosurveillance._proposal import Decision

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe stands before it.
_FORMULA = re.compile(r"'*[=+\-@]")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def write_predictions(path: Path, pairs: Sequence[tuple[Case, Prediction]]) -> bytes:
    """The table in the format that the path's suffix names, or else as CSV. It has only the columns that are used."""
    records = [_record(case, day, decision) for case, prediction in pairs for day, decision in stamped(prediction)]
    used = {name for record in records for name in record}
    names = ["timeline"] * (len(pairs) > 1) + ["report_id", "day"]
    names += [name for name in Decision._fields[1:] if name in used]
    if "action" in names:
        records = [{"action": Decision._field_defaults["action"], **record} for record in records]
    suffix = path.suffix.lower()
    if suffix in _JSON_SUFFIXES:
        objects = [{name: record[name] for name in names if name in record} for record in records]
        lines = [json.dumps(objects)] if suffix == ".json" else map(json.dumps, objects)
        return "".join(f"{line}\n" for line in lines).encode()
    rows = [names, *([_cell(record.get(name, "")) for name in names] for record in records)]
    if suffix == ".xlsx":
        return _workbook(rows)
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _record(case: Case, day: int, decision: Decision) -> dict[str, Any]:
    fields = {"timeline": case.name, "day": day, **decision._asdict(), "supporting_ids": tuple(decision.supporting_ids)}
    return {
        name: f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
        for name, value in fields.items()
        if name not in Decision._field_defaults or value != Decision._field_defaults[name]
    }


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, tuple) else value


def _workbook(rows: Sequence[Sequence[Any]]) -> bytes:
    from openpyxl import Workbook

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("predictions")
    for row in rows:
        # openpyxl writes 16 digits of a float, and reading it back needs 17.
        sheet.append([repr(cell) if isinstance(cell, float) else cell for cell in row])
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()
