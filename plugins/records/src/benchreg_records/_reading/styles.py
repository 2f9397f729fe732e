"""How a file writes its numbers, dates and choices, as its own values prove."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from benchreg_records._form import Field, Fields, named
from benchreg_records._reading.ballot import FIRM, Ballot, Pairs
from benchreg_records._reading.raw import cell_text
from benchreg_records._reading.side import Side
from benchreg_records._reading.survey import Seen, may_be_codes, proofs, seen_by_field
from benchreg_records._values.spelling import Style
from benchreg_records._values.text import fold

_MARKS, _ORDERS = (".", ","), ("dmy", "mdy")


class _Evidence(NamedTuple):
    """A field's distinct values, as written and tidy, and how many prove each decimal mark or order of a date."""

    written: set[str]
    answers: set[str]
    proven: Counter[str]


def gold_styles(side: Side, fields: Fields, found: Mapping[str, Seen]) -> dict[str, Style]:
    """Each field's style, by its name. Where the gold proves two, a value that depends on it cannot be read."""
    styles = {}
    for field, (_, answers, proven) in _evidence(side, fields, found).items():
        marks = "."
        if proven[","]:
            marks = "" if proven["."] else _with_commas(side)
        styles[field.name] = Style(marks, _gold_date_order(side, proven), _prefers_codes(side, field, answers))
    return styles


def shared_date_order(styles: Mapping[str, Style]) -> str | None:
    """The order of day and month, if the fields that have one agree on it."""
    orders = {style.date_order for style in styles.values()} - {None}
    return orders.pop() if len(orders) == 1 else None


def predicted_styles(
    side: Side, fields: Fields, found: Mapping[str, Seen], of_gold: Mapping[str, Style], pairs: Pairs
) -> dict[str, Style]:
    """Each field's style, by its name. A system writes each answer anew, so one slip says little about the others."""
    styles = {}
    for field, (written, answers, proven) in _evidence(side, fields, found).items():
        usual = of_gold.get(field.name, Style())
        ballot = Ballot(fields, field, written, proven, pairs)
        marks = _predicted_marks(side, ballot, usual) if field.kind == "number" else "."
        order = _predicted_date_order(side, ballot, usual) if field.kind == "date" or field.may_be_days else None
        styles[field.name] = Style(marks, order, _prefers_codes(side, field, answers))
    return styles


def _evidence(side: Side, fields: Fields, found: Mapping[str, Seen]) -> dict[Field, _Evidence]:
    """A field's own values decide, unless they prove nothing, or are few and the file's others outnumber them."""
    seen = dict(seen_by_field(fields, found))
    answers = {field: own.answers(field.unknown) for field, own in seen.items()}
    proven = {field: proofs(field, own, is_gold=side.name == "gold") for field, own in answers.items()}
    in_file: Counter[str] = Counter()
    for field, values in answers.items():
        # A spreadsheet with decimal commas parts its cells by semicolons. Elsewhere, 1,2 may be two codes.
        if "," not in proven[field] or side.has_semicolons or not may_be_codes(values):
            in_file += proven[field]
    evidence = {}
    for field, own in proven.items():
        ways = _ORDERS if field.kind == "date" else _MARKS
        contrary = sum(in_file[way] for way in ways if way not in own)
        if not own or own.total() < min(FIRM, contrary):
            own = own | Counter({way: in_file[way] for way in ways})
        if field.may_be_days:
            own = own | Counter({way: in_file[way] for way in _ORDERS})
        evidence[field] = _Evidence(seen[field].values, answers[field], own)
    return evidence


def _with_commas(side: Side) -> str:
    """Formats other than CSV and TSV have typed numbers, whose point is always a decimal point."""
    return "," if side.format.endswith(("CSV", "TSV", "CSV rows", "TSV rows")) else ".,"


def _gold_date_order(side: Side, proven: Counter[str]) -> str | None:
    given: str | None = side.source.options["date_order"]
    orders = [order for order in _ORDERS if proven[order]]
    if len(orders) != 1:
        return given
    if given is not None and given != orders[0]:
        side.refuse("dates have their day and month in the other order than date_order says", "correct the option")
    return orders[0]


def _predicted_marks(side: Side, ballot: Ballot, of_gold: Style) -> str:
    proven = ballot.proven
    with_commas = _with_commas(side) if proven[","] and not proven["."] else ".,"
    if side.has_semicolons and proven[","] > proven["."]:
        return with_commas
    usual = "," if "," in of_gold.decimal_marks and side.is_table else "."
    styles = {".": Style("."), ",": Style(with_commas)}
    chosen = ballot.choose(styles, usual)
    if chosen is None:
        cause = f"numbers of {named([ballot.field.name])} could have a decimal mark or a thousands separator"
        side.refuse(cause, "write every number with one decimal mark, and no thousands separator")
    return styles[chosen].decimal_marks


def _predicted_date_order(side: Side, ballot: Ballot, of_gold: Style) -> str | None:
    given: str | None = side.source.options["date_order"]
    proven = ballot.proven
    usual = given or of_gold.date_order
    if usual is None and not any(proven[order] for order in _ORDERS):
        return None
    if usual is None:
        usual = max(_ORDERS, key=proven.__getitem__)
    chosen = ballot.choose({order: Style(date_order=order) for order in _ORDERS}, usual) or given
    if chosen is None:
        cause = f"dates of {named([ballot.field.name])} could be day/month or month/day"
        side.refuse(cause, "say which with --set date_order=dmy or mdy")
    return chosen


def _prefers_codes(side: Side, field: Field, answers: Collection[str]) -> bool:
    """It matters only where a value is one choice's code and another's label, as in "1, 0 | 2, 1"."""
    folded = {fold(answer).removesuffix(".0") for answer in answers}
    both = folded & field.codes.keys() & field.labels.keys()
    if all(field.codes[value] == field.labels[value] for value in both):
        return False
    chosen = side.source.prediction_options.get("prediction_codes")
    if side.name != "gold" and chosen is not None:
        return bool(chosen)
    has_codes = not folded.isdisjoint(field.codes.keys() - field.labels.keys())
    has_labels = not folded.isdisjoint(field.labels.keys() - field.codes.keys())
    if has_codes != has_labels:
        return has_codes
    if side.name == "gold" or "REDCap" in side.format:
        return side.is_redcap and not side.is_labelled
    if has_codes:
        return _has_more_codes(side, field)
    side.refuse(
        f"the values of {named([field.name])} could be its codes or its labels",
        "say which with --set prediction_codes=true or false",
    )


def _has_more_codes(side: Side, field: Field) -> bool:
    """Where a system writes both codes and labels, the rarer are its slips."""
    balance = 0
    for record in side.records:
        written = fold(cell_text(record, field.key)).removesuffix(".0")
        balance += (written in field.codes) - (written in field.labels)
    return balance > 0
