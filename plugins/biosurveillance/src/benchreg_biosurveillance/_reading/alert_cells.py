"""What the cells of a recorded alert say: a plain item, an item with numbers, or a whole proposal."""

from __future__ import annotations

import math
import re
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from typing import Any

from attrs import frozen

from benchreg import ContractBreach, ShapeError, Sheet, Source, fold_name, is_missing, parse_json
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._columns import picker
from benchreg_biosurveillance._proposal import Decision, ItemNumbers, decide
from benchreg_biosurveillance._reading.fields import read_spans, without_point
from benchreg_biosurveillance._reading.missing import blanked, labels
from benchreg_biosurveillance._saving import unguarded
from benchreg_biosurveillance._vocabulary import REVIEW

_NUMBERS = ("confidence", "priority")


@frozen
class Alerts:
    """The table of alerts, with its IDs as the data has them, and each column of a proposal from `read_field`."""

    sheet: Sheet
    report_ids: Sequence[str]
    fields: Mapping[str, Sequence[Any]]
    stages: Sequence[str]

    def item_numbers(self, rows: Sequence[int]) -> ItemNumbers | None:
        """The numbers of some rows, if each only queues its report and has no fault. `decision` reads any others."""
        pick = picker(rows)
        numbers = dict.fromkeys(_NUMBERS, [None] * len(rows))
        for name, column in self.fields.items():
            cells: Any = pick(column)
            if name in _NUMBERS:
                if not _are_sound(name, [cell for cell in cells if cell != ""]):
                    return None
                # Adding zero turns -0.0 into 0.0.
                numbers[name] = [None if cell == "" else cell + 0.0 for cell in cells]
            elif any(cell and (name != "action" or fold_name(cell) != REVIEW) for cell in set(cells)):
                return None
        return ItemNumbers(numbers["confidence"], numbers["priority"])

    def decision(self, row: int, case: Case, day: int) -> str | Decision | None:
        """A row as the policy would have returned it, or None after a fault."""
        report_id = self.report_ids[row]
        proposal = {"report_id": report_id}
        for name, column in self.fields.items():
            if column[row] != "":
                proposal[name] = _proposed(name, column[row], case, day)
        try:
            return decide(proposal, self.stages)
        except ContractBreach as breach:
            fault = str(breach.code), breach.cause, breach.mend
        self.sheet.fault(row, *fault, report_id)
        return None


def _are_sound(name: str, numbers: Sequence[Any]) -> bool:
    if str in set(map(type, numbers)) or not all(map(math.isfinite, numbers)):
        return False
    return name != "confidence" or not numbers or (min(numbers) >= 0 and max(numbers) <= 1)


def _proposed(name: str, cell: Any, case: Case, day: int) -> Any:
    if name in ("action", "evidence"):
        return fold_name(cell)
    if name == "supporting_ids":
        cited = _id_list(unguarded(cell), case)
        return [other for other in cited if type(other) is not str or day >= case.left_out_until.get(other, 0)]
    if name == "spans":
        spans = read_spans(cell, "")
        return cell if spans is None else spans
    if name in ("event_key", "owner"):
        return unguarded(cell.strip())
    return cell


def read_field(sheet: Sheet, name: str, cases: Sequence[Case], source: Source) -> Sequence[Any]:
    """The column for one field of a proposal, with "" for a blank. A number that cannot be read stays text."""
    if name in ("event_key", "supporting_ids", "owner"):
        words = set(filter(is_missing, sheet[name])) if name == "supporting_ids" else set()
        real = {word for word in words if any(word in case.last_row_of for case in cases)}
        return labels(sheet, name, source.options.get("na"), real)
    cells = blanked(sheet, name)
    if name not in _NUMBERS:
        return cells
    beside_commas = "," in "".join(cells)
    if not beside_commas:
        with suppress(ValueError):
            return [cell and float(cell) for cell in cells]
    return [cell and _number(cell, beside_commas) for cell in cells]


def as_in_the_data(report_id: str, known: Container[str]) -> str:
    """An ID that was saved as 7.0 means the report 7, unless a report has that very ID."""
    return report_id if report_id in known else without_point(report_id)


def _id_list(cell: str, case: Case) -> Any:
    """One ID, a list as JSON or Python writes it, or IDs with semicolons, bars, commas or spaces between them."""
    # A comma may stand between two IDs here, so 7,0 is not taken for 7.
    one = cell if "," in cell else as_in_the_data(cell, case.last_row_of)
    if one in case.last_row_of or one in case.left_out_until:
        return [one]
    if cell.startswith("["):
        try:
            listed = parse_json(cell)
            return [str(item) if type(item) is int else item for item in listed]
        except ShapeError:
            return [item.strip(" '\"") for item in cell.strip("[]").split(",")]
    separator = next((mark for mark in ";|," if mark in cell), None)
    return [item.strip() for item in cell.split(separator) if item.strip()]


def _number(cell: str, beside_commas: bool) -> float | str:
    """A number with a decimal point or comma, or a percentage. Anything else stays text.

    That includes 1,500, and 1.500 in a column that has commas: either may be one and a half, or fifteen hundred.
    """
    if beside_commas and re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell):
        return cell
    try:
        number = float(cell.replace(",", ".").replace("\u2212", "-").removesuffix("%"))
    except ValueError:
        return cell
    return number / 100 if cell.endswith("%") else number
