"""Deciding what each key of an input is for, and gathering the rows of each record."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchreg import fold_name, is_missing, match_name
from benchreg_records._form import named
from benchreg_records._reading import files, redcap
from benchreg_records._reading.gathering import gather, read_long_rows, require_one_reading
from benchreg_records._reading.schemas import Schema
from benchreg_records._reading.side import ID_NAMES, ROLE_NAMES, WHO_ABSTRACTED, Side
from benchreg_records._values.text import tidy
from benchreg_text import PATIENT_ID_NAMES

_NEVER_FIELDS = ("sampling_weight", "sampling_stratum")
#: One mapping serves all the rows that have none.
_NO_ATTRIBUTES: Mapping[str, Any] = {}
_WHOLE_DECIMAL = re.compile(r"\d+\.0")


def read_side(
    side: Side,
    given: Path | Iterable[Any],
    schema: Schema | None,
    may_be_field: Callable[[str], bool],
    unwrap: files.Unwrap = lambda record: record,
) -> None:
    """Read an input, so that it has one record for each ID, with the fields alone as its keys.

    `may_be_field` says whether a table's column is worth reading.
    """
    id_names = schema.id_names if schema else ()
    files.load(side, given, partial(_needed_columns, side, schema, may_be_field), id_names, unwrap)
    if not side.records:
        side.ids = {"id": []}
        return
    side.is_saved = files.SAVED_KEY in side.keys
    field_keys = side.headings_for("field", ROLE_NAMES["field"])
    value_keys = side.headings_for("value", ROLE_NAMES["value"])
    has_values = value_keys or any(key.startswith("value.") for key in side.keys)
    side.is_long = bool(field_keys and has_values) and not side.is_saved
    if side.is_long and side.name != "gold" and not side.is_table:
        side.is_long = not _has_whole_answers(side, field_keys[0], may_be_field)
    if not side.is_saved:
        redcap.recognise(side, schema)
    if side.is_redcap and not side.is_long:
        redcap.use_raw_names(side, schema)
    if side.name == "gold":
        side.attributes = [side.source.pick_attributes(record) or _NO_ATTRIBUTES for record in side.records]
        if schema is not None and side.is_redcap and not side.is_labelled:
            redcap.label_attributes(side, schema)
    _take_ids(side, id_names)
    if side.is_long:
        require_one_reading(side, field_keys[0])
    _take_text(side)
    _take_attributes(side)
    if side.is_redcap:
        redcap.split_events(side)
    if side.is_long:
        read_long_rows(side, side.only("field", field_keys), side.only("value", value_keys or ["value"]))
    elif side.is_redcap:
        redcap.read_rows(side, schema)
        gather(side, partial(redcap.join_rows, side))
    else:
        gather(side, None)


def _has_whole_answers(side: Side, field_key: str, may_be_field: Callable[[str], bool]) -> bool:
    """Whether records have the form's own keys. A system may then have made up the keys field and value."""
    return any(any(map(may_be_field, record)) for record in side.records if field_key not in record)


def _needed_columns(
    side: Side, schema: Schema | None, may_be_field: Callable[[str], bool], headings: Sequence[str]
) -> list[str]:
    side.keys = list(headings)
    if side.headings_for("field", ROLE_NAMES["field"]) and side.headings_for("value", ROLE_NAMES["value"]):
        return list(headings)
    if any(map(redcap.may_be_mark, headings)):
        return [heading for heading in headings if not redcap.is_labelled_status(heading)]
    roles = side.headings_for("id", [*(schema.id_names if schema else ()), *ID_NAMES])
    for role, names in ROLE_NAMES.items():
        roles += side.headings_for(role, names)
    needed = []
    for heading in headings:
        is_declared = schema is not None and schema.is_dictionary
        if heading in roles or is_declared or _is_attribute(side, heading) or may_be_field(heading):
            needed.append(heading)
    return needed


def _is_patient(key: str) -> bool:
    words = fold_name(re.sub("(?<=[a-z])(?=[A-Z])", "_", key[:100]))
    return any(re.fullmatch(pattern, words) for pattern in PATIENT_ID_NAMES)


def _is_attribute(side: Side, key: str) -> bool:
    plain = fold_name(key).replace("_", "")
    asked_for = [fold_name(name).replace("_", "") for name in (*side.source.pick_attributes.reserved, *_NEVER_FIELDS)]
    return plain in asked_for or key in files.NESTS or (_is_patient(key) and not _is_asked_for(side, key))


def _is_asked_for(side: Side, key: str) -> bool:
    return match_name(key, side.source.options["fields"] or ()) is not None


def id_text(value: Any) -> str:
    """An ID in one spelling. A data frame gives whole numbers as decimals where their column has a blank."""
    text = tidy(value) if isinstance(value, str) else ""
    if _WHOLE_DECIMAL.fullmatch(text):
        return text.removesuffix(".0")
    return "" if is_missing(text) else text


def _take_ids(side: Side, id_names: Sequence[str]) -> None:
    """Every column that may be an ID is kept, so that the other side can settle which pairs the records."""
    usual = side.headings_for("id", [*id_names, *ID_NAMES])
    usual = usual[:1] + [key for key in usual[1:] if not _is_asked_for(side, key)]
    patients = [key for key in side.keys if _is_patient(key) and key not in usual and not _is_asked_for(side, key)]
    if "id" in side.columns:
        others = [key for key in side.headings_for("", ID_NAMES) if key not in usual and not _is_asked_for(side, key)]
        _leave_out(side, others)
        patients = []
    if not usual and not patients and side.is_redcap:
        usual = side.keys[:1]
    if not usual and not patients:
        side.refuse(f"no {side.noun} holds the IDs", f"call it id, or name it with --set {side.option}=id:HEADING")
    candidates = {key: list(map(id_text, side.take(key))) for key in (*usual, *patients)}
    has_several_rows = side.is_long or any(fold_name(key).startswith("redcap_") for key in side.keys)
    rivals = usual or patients
    if not has_several_rows:
        rivals = [key for key in rivals if len(set(candidates[key])) == len(side.records)] or rivals
    chosen = rivals[0]
    for key in rivals[1:] if side.is_long else ():
        pairs = set(zip(candidates[chosen], candidates[key], strict=True))
        if not len(pairs) == len(set(candidates[chosen])) == len(set(candidates[key])):
            cause = f"{named([chosen, key], side.noun)} could each be the ID"
            side.refuse(cause, f"choose one with --set {side.option}=id:HEADING")
    side.ids = {chosen: candidates[chosen], **candidates}
    side.roles["id"] = chosen
    side.left_out += [key for key in candidates if key != chosen and not _is_attribute(side, key)]
    for place, own in enumerate(side.own_ids):
        if not own:
            side.fault(place, "a record has no ID", "fill it in, or remove the row")
    if not all(side.own_ids):
        side.keep([place for place, own in enumerate(side.own_ids) if own])


def _take_text(side: Side) -> None:
    keys = side.headings_for("text", ROLE_NAMES["text"])
    if not keys or side.name != "gold":
        _leave_out(side, keys)
        return
    side.roles["text"] = side.only("text", keys)
    side.texts = side.take(keys[0])
    _leave_out(side, keys[1:])


def _take_attributes(side: Side) -> None:
    attributes = [key for key in side.keys if _is_attribute(side, key)]
    for key in attributes:
        side.take(key)
    attributes += [key for key in list(side.ids)[1:] if _is_attribute(side, key)]
    if side.name == "gold":
        side.roles["attributes"] = attributes
    else:
        side.left_out += attributes
    _leave_out(side, [key for key in side.headings_for("", WHO_ABSTRACTED) if not _is_asked_for(side, key)])


def _leave_out(side: Side, keys: Sequence[str]) -> None:
    for key in keys:
        side.take(key)
        side.left_out.append(key)
