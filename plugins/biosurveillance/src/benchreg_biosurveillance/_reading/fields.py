"""The fields of a report, which a revision log and a snapshot have in common."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from benchreg import Column, Sheet, is_missing, match_name, shown_id
from benchreg_biosurveillance._case import own_column
from benchreg_biosurveillance._columns import picked
from benchreg_biosurveillance._quiet_rows import flag
from benchreg_biosurveillance._reading.missing import blanked, labels
from benchreg_biosurveillance._reading.request import Request, with_columns
from benchreg_biosurveillance._reading.settings import Settings
from benchreg_biosurveillance._vocabulary import EVIDENCE_STATES, UNVERIFIED, WITHDRAWN, code

_MANIFEST = "reports.columns in a replay.toml"
_FIELD_COLUMNS = (
    Column("report_id"),
    Column("evidence", required=False, aliases=("evidence_state",), option=_MANIFEST),
    Column("source", required=False),
    Column("location", required=False),
    Column("text", required=False, verbatim=True),
    Column("language", required=False),
    Column("spans", required=False, aliases=("supporting_spans",), option=_MANIFEST),
    Column("ambiguous", required=False, aliases=("ambiguity", "ambiguity_flag", "is_ambiguous"), option=_MANIFEST),
)

#: A column that is looked at only to see whether it holds the evidence states that the table seems to lack.
OTHER_STATE = "other evidence state"
_STATE_HEADINGS = ("status", "state", "verification", "verification_status", "report_status")

NO_STATES = "for a feed that confirms nothing, such as news, use --set detection=first_report"

_OFFSETS = re.compile(r"(?:\d{1,9}+|start|end|[-\u2013:;,|\s()\[\]{}\"'])*+")


def field_columns(request: Request) -> Sequence[Column]:
    """The columns of a report, with those that the options ask for."""
    columns = with_columns(_FIELD_COLUMNS, [*request.fields, *request.report_labels])
    if request.needs_evidence:
        return columns
    return [*columns, Column(OTHER_STATE, required=False, fallbacks=_STATE_HEADINGS)]


def rows_with(column: Sequence[Any], value: Any) -> Iterator[int]:
    """The rows that hold a value, found quickly where there are none."""
    is_absent = (not value and all(column)) or value not in column
    return iter(()) if is_absent else (row for row, cell in enumerate(column) if cell == value)


def without_point(name: str) -> str:
    """An ID such as 7.0 or 7,0 as 7, and any other as it is."""
    return name[:-2] if name.endswith((".0", ",0")) and name[:-2].isdecimal() else name


def read_ids(cells: list[str]) -> list[str]:
    """A column of IDs. pandas writes numbers as 1.0, 2.0 once a cell is blank, so a column of only those is 1, 2."""
    if any(cell and without_point(cell) == cell for cell in cells):
        return cells
    return list(map(without_point, cells))


def has_columns(sheet: Sheet, request: Request) -> bool:
    """Whether the columns are there that only some options need. If not, the fault is reported."""
    lacking = {name: "correct the option fields" for name in request.fields if name not in sheet}
    if request.needs_evidence and "evidence" not in sheet:
        lacking["evidence"] = f"add or rename the heading or, {NO_STATES}"
    elif has_unread_states(sheet):
        heading = sheet.roles[OTHER_STATE]
        lacking["evidence"] = f"its column {heading} says that reports were withdrawn: rename that to evidence"
    for name, mend in lacking.items() if len(sheet) else ():
        sheet.fault(None, "table_column_missing", f"the reports table has no column for {name}", mend)
    return not lacking or not len(sheet)


def has_unread_states(sheet: Sheet) -> bool:
    """Whether the table has no evidence, though a column such as status says that reports were withdrawn."""
    return "evidence" not in sheet and OTHER_STATE in sheet and WITHDRAWN in map(str.lower, set(sheet[OTHER_STATE]))


def read_fields(
    sheet: Sheet, states: Mapping[str, str], settings: Settings
) -> tuple[dict[str, Sequence[Any]], set[int]]:
    """The fields that the sheet has, by column, and the rows with a fault. `states` maps a feed's own words."""
    na, request = settings.na, settings.request
    if not request.needs_evidence:
        states = {"": UNVERIFIED, **states}
    fields: dict[str, Sequence[Any]] = {"report_id": read_ids(sheet["report_id"])}
    meant = {word: _evidence(states, word) for word in set(sheet["evidence"])}
    is_plain = all(word == state for word, state in meant.items())
    fields["evidence"] = sheet["evidence"] if is_plain else picked(meant, sheet["evidence"])
    fields |= {name: labels(sheet, name, na) for name in ("source", "location", "language") if name in sheet}
    own = {*request.fields, *(name for name in request.report_labels if name in sheet)}
    fields |= {own_column(name): labels(sheet, name, na) for name in sorted(own)}
    if "ambiguous" in sheet:
        fields["ambiguous"] = sheet.convert("ambiguous", flag)
    if "spans" in sheet:
        fields["spans"] = _spans(sheet, request)
    if "text" in sheet:
        fields["text"] = _texts(labels(sheet, "text", na), fields.get("spans"))

    faulty = set()
    checks = (
        ("report_id", "", "blank_id", "a report has a blank report_id", "give each row its report's ID"),
        (
            "evidence",
            None,
            "unknown_evidence",
            "a report has an unknown evidence state",
            f"use {', '.join(EVIDENCE_STATES)}, or map the feed's own words with `evidence` in a manifest",
        ),
        ("ambiguous", None, "invalid_flag", "a report's ambiguity flag is not true or false", "use true or false"),
    )
    for name, bad, failure, cause, mend in checks:
        if name == "evidence" and None not in meant.values():
            continue
        for row in rows_with(fields.get(name, ()), bad):
            sheet.fault(row, code(failure), cause, mend, _detail(fields["report_id"][row], sheet[name][row]))
            faulty.add(row)
    return fields, faulty


def _detail(report_id: str, word: str) -> str:
    """The report, and the word that is not known."""
    return f"{report_id}: {word!r}" if shown_id(word) else report_id


def _evidence(states: Mapping[str, str], cell: str) -> str | None:
    for spelling in (cell, without_point(cell), "" if is_missing(cell) else cell):
        if (word := match_name(spelling, states)) is not None:
            return states[word]
        # Several of the feed's words may fit, which does no harm where they mean one state.
        if meant := {state for word, state in states.items() if match_name(spelling, [word]) is not None}:
            return meant.pop() if len(meant) == 1 else None
    return match_name(cell, EVIDENCE_STATES)


def _texts(texts: list[str], spans: Sequence[Any] | None) -> list[str]:
    """Texts in one spelling, however they were saved. One that offsets point into is left exactly as it is."""
    tidied = [
        text.strip() if text.isascii() else unicodedata.normalize("NFC", text.replace("\xa0", " ").strip())
        for text in texts
    ]
    tidied = [text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text for text in tidied]
    if spans is None:
        return tidied
    return [exact if marked else tidy for exact, tidy, marked in zip(texts, tidied, spans, strict=True)]


def _spans(sheet: Sheet, request: Request) -> list[tuple[tuple[int, int], ...]]:
    spans = []
    for row, (cell, text) in enumerate(zip(blanked(sheet, "spans"), sheet["text"], strict=True)):
        found = read_spans(cell, text) if cell else ()
        if found is None:
            cause = "a report's supporting spans do not fit its text"
            mend = "write offsets such as 0-12;40-55, or a quote"
            if request.scores_spans:
                sheet.fault(row, code("invalid_spans"), cause, mend, sheet["report_id"][row])
            else:
                sheet.warn(row, f"{cause}, and were left out", mend, sheet["report_id"][row])
        spans.append(found or ())
    return spans


def read_spans(cell: str, text: str) -> tuple[tuple[int, int], ...] | None:
    """Pairs of offsets in any usual punctuation, or one quote from the text."""
    numbers = [int(number) for number in re.findall(r"\d{1,9}", cell)] if _OFFSETS.fullmatch(cell) else [0]
    if len(numbers) % 2:
        start = text.find(cell)
        return None if start < 0 else ((start, start + len(cell)),)
    pairs = list(zip(numbers[::2], numbers[1::2], strict=True))
    if cell.lstrip("[{\"' ").startswith("end"):  # JSON objects arrive with their keys sorted
        pairs = [(start, end) for end, start in pairs]
    if all(start < end and (not text or end <= len(text)) for start, end in pairs):
        return tuple(sorted(set(pairs)))
    return None
