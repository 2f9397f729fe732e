"""Recorded predictions: reading them, pairing them with the gold, and saving them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchreg import Options, Source, begins_with, fold_name, is_missing, shown_id
from benchreg_records._form import OTHER, Case, Fields, Form, Values, named
from benchreg_records._reading.answers import AnswerCleaner, SavedCleaner
from benchreg_records._reading.cleaning import as_text
from benchreg_records._reading.files import SAVED_KEY
from benchreg_records._reading.fitting import WRAPPERS, is_of_form, pair, require_fit
from benchreg_records._reading.gold import Gold
from benchreg_records._reading.layouts import read_side
from benchreg_records._reading.raw import Raw, as_mapping, parse_cell
from benchreg_records._reading.settings import is_selected, unknown_values
from benchreg_records._reading.side import Side, own_headings
from benchreg_records._reading.styles import predicted_styles
from benchreg_records._reading.survey import survey
from benchreg_records._values.spelling import Style, is_unknown
from benchreg_records._values.text import tidy

SAVED_VERSION = 1

_SHOWN = 200


def read_predictions(
    path: Path | Iterable[Any], cases: Iterable[Case], source: Source, options: Options
) -> Iterator[tuple[Case, Values]]:
    """Each case with its prediction, from a file or from a Python caller's records."""
    records = list(cases)
    if not records:
        return
    gold: Gold = source.shared["gold"]
    fields = gold.form.fields
    columns = own_headings("prediction_columns", options["prediction_columns"])
    side = Side("predictions", source, str(source.predictions or ""), columns, known_fields=fields)
    wrappers = [key for key in WRAPPERS if _may_wrap(fields, key)]
    read_side(side, path, gold.schema, partial(_may_be_field, fields, wrappers), partial(_unwrap, side, wrappers))
    _leave_out_outranked(side, fields)
    places = pair(side, gold)
    cleaner = _cleaner(side, gold, records, places)
    for case in records:
        place = places[case.id]
        if place is None:
            mend = "give one for each; a row with only an ID says that the system found nothing"
            source.fault(side.code, "a record has no prediction", mend, file=side.file, detail=shown_id(case.id))
            continue
        record, side.records[place] = side.records[place], {}
        others = _take_others(side, gold.form, record)
        values = cleaner.clean(fields, record)
        yield case, {**values, OTHER: others} if others else values
    _account(side, cleaner.unread)
    if cleaner.unclear_dates:
        source.warn(
            f"predicted dates in {named(sorted(cleaner.unclear_dates))} could be day/month or month/day, and count as "
            "wrong; --set date_order=dmy or mdy reads them"
        )


def _account(side: Side, unread: Mapping[str, int]) -> None:
    """A key that few records have may be a value that the system put there, so it is counted and not named."""
    common = [key for key, count in unread.items() if 2 * count > len(side.records) and not side.is_long]
    side.left_out += common
    side.account()
    side.source.account(side.name, left_out={"field" if side.is_long else side.noun: len(unread) - len(common)})


def take_predictions(
    records: Iterable[Any], cases: Iterable[Case], source: Source, options: Options
) -> Iterator[tuple[Case, Values]]:
    """`read_predictions` for a Python caller's records or data frame."""
    given = records if source.predicted_records is None else source.predicted_records
    return read_predictions(given, cases, source, options)


def write_predictions(path: Path, pairs: Sequence[tuple[Case, Values]]) -> bytes:
    """JSON Lines with each record's ID and its values in their one spelling."""
    lines = [json.dumps({SAVED_KEY: SAVED_VERSION, "id": case.id, "prediction": values}) for case, values in pairs]
    return "".join(f"{line}\n" for line in lines).encode()


def is_saved_predictions(path: Path) -> bool:
    """Whether a file begins as `write_predictions` begins one."""
    return begins_with(rb'\{"records_version": \d+, "id": ')(path)


def _leave_out_outranked(side: Side, fields: Fields) -> None:
    """A key score that stands beside "Score (GCS)" in one record is something else in the others too."""
    if not fields.outranked(side.keys):
        return
    outranked: set[str] = set()
    for keys in set(map(tuple, side.records)):
        outranked |= fields.outranked(keys)
    for key in sorted(outranked.intersection(side.keys)):
        side.take(key)
        side.left_out.append(key)


def _may_wrap(fields: Fields, key: str) -> bool:
    """An object under a field's own key is the whole answer only if that field takes no object."""
    field = fields.find(key)
    return not is_of_form(fields, key) if field is None else field.kind != "object"


def _may_be_field(fields: Fields, wrappers: Sequence[str], heading: str) -> bool:
    return fold_name(heading) in wrappers or is_of_form(fields, heading)


def _unwrap(side: Side, wrappers: Sequence[str], record: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """The record with the answer under a key such as `prediction` taken out, unless it has fields of its own."""
    if SAVED_KEY in record:
        if record[SAVED_KEY] != SAVED_VERSION or not isinstance(record.get("prediction"), dict):
            side.refuse(f"a saved record is not of version {SAVED_VERSION}", "read it with a newer benchreg")
        return {**record["prediction"], SAVED_KEY: SAVED_VERSION, "id": record.get("id")}
    for key in wrappers:
        value = record.get(key)
        if value is None:
            continue
        inner = as_mapping(parse_cell(value) if isinstance(value, str) else value)
        fields = side.source.shared["gold"].form.fields
        if inner is None or any(is_of_form(fields, str(own)) for own in record if own != key):
            continue
        if fields.find(key) is None or any(is_of_form(fields, str(own)) for own in inner):
            side.is_wrapped = True
            return {**inner, **{own: each for own, each in record.items() if own != key}}
    return record


def _cleaner(side: Side, gold: Gold, cases: Sequence[Case], places: Mapping[str, int | None]) -> AnswerCleaner:
    default = Style(date_order=side.source.options["date_order"])
    if side.is_saved:
        side.format = "saved predictions"
        side.take(SAVED_KEY)
        return SavedCleaner({}, default)
    fields = gold.form.fields
    found = survey(side.records, {})
    pairs = []
    for case in cases:
        place = places[case.id]
        if place is not None:
            pairs.append((case.gold, side.records[place]))
    styles = predicted_styles(side, fields, found, gold.styles, pairs)
    if side.records:
        require_fit(side, gold, found, styles)
    cleaner = AnswerCleaner(styles, default, is_table=side.is_table and not side.is_long)
    cleaner.keeps_commas = gold.keeps_commas
    return cleaner


def _take_others(side: Side, form: Form, record: Raw) -> list[str]:
    """Remove and list the rows whose field the gold never has."""
    if side.is_saved:
        saved = record.pop(OTHER, None)
        return list(map(as_text, saved)) if form.counts_others and isinstance(saved, list) else []
    if not side.is_long or not form.counts_others:
        return []
    options = side.source.options
    others = []
    for key in [key for key in record if form.fields.find(key) is None]:
        if form.left_out.find(key) or not is_selected(key, options):
            continue
        written = record.pop(key)
        for value in written if isinstance(written, list) else [written]:
            text = tidy(as_text(value)[:_SHOWN])
            if not is_missing(text) and not is_unknown(text, unknown_values(options, ())):
                others.append(f"{key[:_SHOWN]}: {text}")
    return others
