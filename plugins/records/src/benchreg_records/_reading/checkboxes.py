"""REDCap's checkboxes: one field, with a column for each choice."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from benchreg_records._form import NO, YES, Field, Fields, named
from benchreg_records._reading.raw import cell_text
from benchreg_records._reading.schemas import plain_label
from benchreg_records._reading.settings import unknown_values
from benchreg_records._reading.side import Side
from benchreg_records._values.numbers import read_number
from benchreg_records._values.spelling import is_unknown
from benchreg_records._values.text import YES_OR_NO, fold

LABELLED_CHECKBOX = re.compile(r"(.*?) ?\(choice=(.*)\)", re.DOTALL)
#: Those of REDCap's suggested missing-data codes that are no ordinary answer. A project may define others.
MISSING_CODES = ("NI", "UNK", "NASK", "ASKU", "NAV", "NAVU")

_RAW_CHECKBOX = re.compile(r"(.+?)___(.+)")
_NUMERIC_CODE = re.compile(r"_?\d+")
_LONGEST_HEADING = 2000


def split_heading(heading: str) -> tuple[str, str] | None:
    """The field and the choice of a heading that is written like a checkbox's."""
    if len(heading) > _LONGEST_HEADING:
        return None
    found = LABELLED_CHECKBOX.fullmatch(heading) or _RAW_CHECKBOX.fullmatch(heading)
    return (found[1].strip(), found[2]) if found else None


def find_checkbox_columns(side: Side, *, is_export: bool) -> set[str]:
    """The keys that are columns of a checkbox. Anyone may write a___b, so its name alone does not make it one.

    `is_export` says whether the input has another heading that only REDCap writes.
    """
    columns = set()
    groups = defaultdict(list)
    for key in side.keys:
        parts = split_heading(key)
        if parts is None:
            continue
        if LABELLED_CHECKBOX.fullmatch(key):
            columns.add(key)
        elif parts[0] not in side.keys:
            groups[parts[0]].append(key)
    known = Fields(side.known_fields.walk())
    for name, headings in groups.items():
        field = known.find(name)
        if field is None or not field.is_list:
            headings = [heading for heading in headings if known.find(heading) is None]
        if field is not None or (side.name == "gold" and _look_like_checkbox(side, name, headings, is_export)):
            columns.update(headings)
    return columns


def _look_like_checkbox(side: Side, name: str, headings: Sequence[str], is_export: bool) -> bool:
    """Whether most of the cells are ticks or noes, and the headings are several, have a code, or stand in an export."""
    has_code = any(_NUMERIC_CODE.fullmatch(heading.removeprefix(f"{name}___")) for heading in headings)
    if len(headings) < 2 and not has_code and not is_export:
        return False
    unknown = unknown_values(side.source.options, MISSING_CODES)
    ticks = others = 0
    for heading in headings:
        cells = [cell_text(record, heading) for record in side.records]
        filled = [cell for cell in cells if cell and not is_unknown(cell, unknown)]
        is_label = len(set(filled)) == 1 and read_number(filled[0]) is None and (has_code or is_export)
        own_ticks = len(filled) if is_label else sum(fold(cell) in YES_OR_NO for cell in filled)
        ticks += own_ticks
        others += len(filled) - own_ticks
    return ticks >= others


class Checkbox:
    """The columns of one checkbox field. A tick is 1, Checked or, in a column with nothing else, the choice's label."""

    def __init__(self, side: Side, name: str, declared: Field | None) -> None:
        self._side = side
        self._name = name
        self._labels = declared.choices if declared else {}
        self._choices: dict[str, str] = {}
        self._meanings: dict[str, dict[str, str | None]] = {}
        self._has_noes = False

    def add_column(self, heading: str, choice: str) -> None:
        """Take in a column, and settle what each of its cells means."""
        is_labelled = LABELLED_CHECKBOX.fullmatch(heading) is not None
        choice = self._choices[heading] = plain_label(choice) if is_labelled else self._code(choice)
        label = choice if is_labelled else self._labels.get(choice)
        cells = {cell_text(record, heading) for record in self._side.records} - {""}
        unknown = unknown_values(self._side.source.options, MISSING_CODES)
        meanings = {cell: "" if is_unknown(cell, unknown) else YES_OR_NO.get(fold(cell)) for cell in cells}
        if len(cells) == 1:
            (cell,) = cells
            is_label = meanings[cell] is None if label is None else fold(cell) == fold(label)
            if is_label and cell != "0":
                meanings[cell] = YES
        self._has_noes |= NO in meanings.values()
        self._meanings[heading] = {"": "", **meanings}

    def _code(self, suffix: str) -> str:
        """A raw column's name has the code in lower case, with _ for a minus sign, and no other punctuation."""
        for code in self._labels:
            lowered = code.lower().replace("-", "_")
            if suffix.lower() in (lowered.replace(".", "_"), lowered.replace(".", "")):
                return code
        return re.sub(r"^_(?=\d)", "-", suffix)

    def headings(self) -> set[str]:
        """Its columns, but for those of missing-data codes."""
        return {heading for heading, choice in self._choices.items() if choice.upper() not in MISSING_CODES}

    def is_ticked(self, place: int) -> bool:
        """Whether a row has any tick."""
        record = self._side.records[place]
        return any(meanings[cell_text(record, heading)] == YES for heading, meanings in self._meanings.items())

    def read(self, place: int) -> list[Any] | str:
        """The choices that a row has ticked. It is a blank if its cells are, where other rows have noes."""
        record = self._side.records[place]
        cells = {heading: cell_text(record, heading) for heading in self._choices}
        if self._has_noes and not any(cells.values()):
            return ""
        ticked: list[Any] = []
        for heading, cell in cells.items():
            meaning = self._meanings[heading][cell]
            if meaning == YES:
                ticked.append(self._choices[heading])
            elif meaning is None and self._side.name == "gold":
                cause = f"a checkbox of {named([self._name])} is neither ticked nor clear"
                self._side.fault(place, cause, "write 1 or 0")
            elif meaning is None:
                # A list in the place of a value is scored as one that is not of the field's type.
                ticked.append([self._choices[heading], cell])
        return ticked
