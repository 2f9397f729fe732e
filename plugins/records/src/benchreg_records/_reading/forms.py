"""The form of a gold: its fields from the schema or from its values, and how an extractor is told of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve

from benchreg import Options, digest, match_name
from benchreg_records._form import Field, Fields, Form, Values, named
from benchreg_records._reading.checkboxes import MISSING_CODES
from benchreg_records._reading.schemas import Schema
from benchreg_records._reading.settings import is_selected, make_form, unknown_values
from benchreg_records._reading.side import Side
from benchreg_records._reading.survey import MOST_CLASSES, Seen, infer_fields, split_lists, survey
from benchreg_records._values.equality import is_exact
from benchreg_records._values.text import fold


def form_of(sides: Sequence[Side], found: dict[str, Seen], schema: Schema | None, options: Options) -> Form:
    """The form of the first of some references, from what the survey `found` in it. The others add their values."""
    if len(sides) > 1:
        found = survey((record for side in sides for record in side.records), {})
    is_redcap = any(side.is_redcap for side in sides) or (schema is not None and schema.is_dictionary)
    unknown = unknown_values(options, MISSING_CODES if is_redcap else ())
    if schema is None:
        is_flat = sides[0].is_table and not sides[0].is_long
        if is_flat:
            free_texts = [entry.rpartition(":")[0] for entry in options["similar"] or ()]
            found = dict(found)
            for key, seen in found.items():
                if match_name(key, free_texts) is None:
                    found[key] = split_lists(seen, unknown)
        fields = infer_fields(found if is_flat and len(sides) == 1 else _one_key_each(found), unknown)
        _use_numbers_for_tolerances(fields, found, options)
        for field in fields:
            field.allows_several = sides[0].is_long
    else:
        fields = _declared_fields(sides[0], found, schema, options)
    unread = [*sides[0].left_out, *sides[0].further_cells]
    if schema is not None:
        unread += [*found, *(field.name for field in schema.fields.walk())]
    form = make_form(fields, unread, options, unknown)
    _require_distinct_names(sides[0], form.fields)
    if schema is not None:
        others = [Field(key, key, "text") for key in found if form.fields.find(key) is None]
        form.left_out = Fields([*form.left_out, *others])
    return form


def _require_distinct_names(side: Side, fields: Fields) -> None:
    """The field dose of a list drugs, and that of a lone object drugs, would share one row of the report."""
    uses = Counter(field.name for field in fields.leaves())
    twins = [name for name, count in uses.items() if count > 1]
    if twins:
        cause = f"{named(twins)} stands both inside a list of objects and outside it"
        side.refuse(cause, "give a list in every record, even for one object")


def _one_key_each(found: Mapping[str, Seen]) -> dict[str, Seen]:
    """Keys that differ only in their capitals are one field, under the spelling that sorts first."""
    merged: dict[str, Seen] = {}
    spellings: dict[str, str] = {}
    for key in sorted(found):
        seen = merged.setdefault(spellings.setdefault(key.strip().casefold(), key), Seen())
        seen.values = seen.values | found[key].values if seen.values else found[key].values
        seen.is_list |= found[key].is_list
        seen.children = _one_key_each(seen.children | found[key].children)
    return merged


def _use_numbers_for_tolerances(fields: Fields, found: Mapping[str, Seen], options: Options) -> None:
    """A count that happens to be 0 or 1 in every record is a number if it has a tolerance."""
    for entry in options["tolerance"] or ():
        field = fields.find(entry.rpartition(":")[0])
        if field and field.kind == "yes or no" and not any(map(str.isalpha, found[field.key].answers(field.unknown))):
            field.kind = "number"


def _declared_fields(side: Side, found: Mapping[str, Seen], schema: Schema, options: Options) -> Fields:
    """The schema's fields, less those that a table has no column for. In other layouts, a missing key is unknown."""
    fields = _with_repeats(schema.fields, found) if schema.is_dictionary else schema.fields
    roles = [*side.ids, *side.left_out]
    for headings in (side.roles.get("text", []), side.roles.get("attributes", [])):
        roles += [headings] if isinstance(headings, str) else headings
    taken = {fields.find(key) for key in (*roles, *side.source.pick_attributes.reserved, "id", "text")}
    present = {fields.find(key) for key in found} | {fields.find(key.partition(".")[0]) for key in found}
    if present <= {None}:
        side.refuse("no field is one of the schema's", "check that the schema is of this form")
    has_columns = (side.is_table and not side.is_long) or schema.is_dictionary
    absent = [field for field in fields if field not in present and (has_columns or field in taken)]
    lacking = [field.name for field in absent if field not in taken and is_selected(field.name, options)]
    if lacking and options["fields"]:
        side.refuse(f"there is no column for {named(lacking)}", "add it, or take it out of the option fields")
    side.source.account(side.name, left_out={"schema field": lacking})
    return Fields(field for field in fields if field not in absent)


def _with_repeats(fields: Fields, found: Mapping[str, Seen]) -> Fields:
    """A dictionary does not say which instruments repeat. Those do that the gold has as lists of objects."""
    lists: dict[str, list[Field]] = {}
    kept = []
    for field in fields:
        seen = found.get(field.instrument)
        if seen is None or not seen.is_list or fields.find(field.instrument):
            kept.append(field)
        elif not seen.children or any(fields.find(key) is field for key in seen.children):
            lists.setdefault(field.instrument, []).append(evolve(field, name=f"{field.instrument}.{field.key}"))
    repeats = [Field(name, name, "object", True, Fields(children)) for name, children in lists.items()]
    return Fields([*kept, *repeats])


def seal(form: Form, records: Iterable[Values]) -> None:
    """Number the classes of the fields that get a kappa, and give the form its digest.

    A tally holds these numbers. Their order comes from a digest of all the field's classes, and so spells none.
    """
    found = survey(records, {})
    _number_classes(form.fields, found)
    described = []
    for field in sorted(form.fields.walk(), key=lambda field: field.name):
        classes = None if field.classes is None else sorted(field.classes)
        described.append([field.name, field.type_name, field.unit, classes])
    form.digest = digest(described)


def schema_checksum(form: Form) -> str:
    """Shows whether two sites scored the same fields of one schema. It covers nothing of the gold's values."""
    described = []
    for field in sorted(form.fields.leaves(), key=lambda field: field.name):
        described.append([field.name, field.type_name, field.unit, sorted(set(map(fold, field.choices.values())))])
    return digest(described)[-8:]


def _number_classes(fields: Fields, found: Mapping[str, Seen]) -> None:
    for field in fields:
        seen = found.get(field.key, Seen())
        _number_classes(field.children, seen.children)
        if field.is_list or not is_exact(field):
            continue
        if field.kind in ("yes or no", "category") or (field.allows_words and len(seen.values) <= MOST_CLASSES):
            classes = sorted(set(map(fold, seen.values)))
            secret = digest([field.name, classes])
            order = sorted((digest([secret, value]), value) for value in classes)
            field.classes = {value: number for number, (_, value) in enumerate(order, 1)}


def describe(fields: Fields) -> list[dict[str, Any]]:
    """The form as an extractor gets it. Choices come from the schema alone, since the gold's values are the answers."""
    described = []
    for field in fields:
        choices = list(dict.fromkeys(field.choices.values())) if field.kind == "category" else []
        described.append(
            {
                "key": field.key,
                "type": field.kind,
                "is_list": field.is_list,
                "allows_words": field.allows_words,
                "unit": field.unit,
                "choices": choices,
                "description": field.description,
                "fields": describe(field.children),
            }
        )
    return described
