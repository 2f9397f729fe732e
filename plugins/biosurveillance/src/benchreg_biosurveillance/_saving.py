"""`--save-predictions`: decisions as a table that `--predictions` reads back to the same digests."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchreg import guard_formulas, is_missing, unguard_formulas
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._prediction import Prediction, stamped
from benchreg_biosurveillance._proposal import Decision
from benchreg_biosurveillance._table_files import first_rows, table_bytes
from benchreg_biosurveillance._vocabulary import SAVED_BY


def write_predictions(path: Path, pairs: Sequence[tuple[Case, Prediction]]) -> bytes:
    """The table in the format that the path's suffix names, or else as CSV. It has only the columns that are used."""
    records = [_record(case, day, decision) for case, prediction in pairs for day, decision in stamped(prediction)]
    used = {name for record in records for name in record}
    names = ["timeline"] * (len(pairs) > 1) + ["report_id", "day"]
    names += [name for name in Decision._fields[1:] if name in used]
    if "action" in names:
        records = [{"action": Decision._field_defaults["action"], **record} for record in records]
    return table_bytes(path, [*names, SAVED_BY], [{**record, SAVED_BY: "benchreg"} for record in records])


def is_saved_predictions(path: Path) -> bool:
    """Whether a file has the last column that `write_predictions` adds. A team's own log can have all the others."""
    rows = first_rows(path)
    if rows is None:
        return False
    if not rows:
        return path.suffix.lower() == ".json"
    return rows[0][-1:] == [SAVED_BY]


def unguarded(cell: str) -> str:
    """A cell without the apostrophes that kept it from being a formula, or a blank."""
    if "'" not in cell:
        return cell
    return cell[1:] if cell.startswith("'") and _reads_as_blank(cell) else unguard_formulas(cell)


def all_unguarded(cells: list[str]) -> list[str]:
    """`unguarded` for a column."""
    return list(map(unguarded, cells)) if "'" in "".join(cells) else cells


def _reads_as_blank(text: str) -> bool:
    word = text.lstrip("'")
    return bool(word.strip()) and (is_missing(word) or word == "None")


def _guarded(name: str, value: Any) -> Any:
    if name == "supporting_ids":
        # The list is one cell, which starts with its bracket.
        return tuple(guard_formulas(f"[{report_id}")[1:] for report_id in value)
    if not isinstance(value, str):
        return value
    return (
        f"'{value}"
        if _reads_as_blank(value) and (name in ("event_key", "owner") or value[0] == "'")
        else guard_formulas(value)
    )


def _record(case: Case, day: int, decision: Decision) -> dict[str, Any]:
    fields = {"timeline": case.name, "day": day, **decision._asdict(), "supporting_ids": tuple(decision.supporting_ids)}
    return {
        name: _guarded(name, value)
        for name, value in fields.items()
        if name not in Decision._field_defaults or value != Decision._field_defaults[name]
    }
