"""The options that name fields, and the form that follows from them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal

from benchreg import Options, UsageError, fold_name, looks_like_heading, match_name, suggest
from benchreg_records._form import NO, OTHER, YES, Field, Fields, Form, Tolerance, named, split_brackets
from benchreg_records._reading.side import ID_NAMES
from benchreg_records._values.text import YES_OR_NO, fold, tidy

_AMOUNT = re.compile(r"(\d{1,15}(?:\.\d{0,15})?|\.\d{1,15}) ?(%|d|days?)?")


def unknown_values(options: Options, missing_codes: Sequence[str]) -> frozenset[str]:
    """The folded values that mean unknown. Where there are REDCap's codes, each may also end a label, in brackets."""
    values = {fold(tidy(value)) for value in (*(options["unknown"] or ()), *missing_codes)}
    if missing_codes:
        values |= {f"({value})" for value in values}
    return frozenset(values)


def is_selected(name: str, options: Options) -> bool:
    """Whether `fields` and `skip_fields` leave a field in. Each may name it, or an object that holds it."""
    steps = name.split(".")
    names = [".".join(steps[:length]) for length in range(1, len(steps) + 1)]
    if any(match_name(each, options["skip_fields"] or ()) for each in names):
        return False
    return not options["fields"] or any(match_name(each, options["fields"]) for each in names)


def make_form(fields: Fields, unread: Collection[str], options: Options, unknown: frozenset[str]) -> Form:
    """The form of the selected fields. `unread` are the gold's columns that the options made it needless to read."""
    _check_names(fields, unread, options)
    given_unknown = unknown_values(options, ())
    for field in fields.walk():
        _settle_choices(field, unknown, given_unknown)
    for list_field, key in _keys(fields, options["key"] or ()):
        if key.is_list:
            raise UsageError(f"The option key takes fields with one value, and {named([key.name])} is a list.")
        list_field.children.by_key[key.key].is_key = True
    _set_tolerances(fields, options["tolerance"] or ())
    _set_similarities(fields, options["similar"] or ())
    selected = _select(fields, options)
    unsupported = [field.name for field in selected.walk() if field.kind == "unsupported"]
    if unsupported:
        raise UsageError(
            f"The schema gives {named(unsupported)} a type that cannot be scored, such as a list of lists or an "
            "object with no properties. Declare its fields, or list it in --set skip_fields=NAME."
        )
    if not selected:
        raise UsageError("No field is left to score. Check the gold's headings, schema, fields and skip_fields.")
    if OTHER in selected.by_key:
        raise UsageError(
            f"A field is called {OTHER}, which is the report's name for the fields that the gold never has. "
            "Rename it, for example to other."
        )
    left_out = Fields(field for field in fields if field.key not in selected.by_key)
    _add_short_names(selected, [*fields.by_key, *unread, *ID_NAMES, "text"])
    counts_others = not options["fields"] and OTHER not in (options["skip_fields"] or ())
    return Form(selected, left_out, counts_others)


def _add_short_names(fields: Fields, every_key: Collection[str]) -> None:
    """A system's key weight answers the heading "Weight (kg)", unless the gold has another that it could answer."""
    uses = Counter(fold_name(split_brackets(key)[0]) for key in set(every_key))
    for key in fields.by_key:
        name, unit = split_brackets(key)
        if unit and uses[fold_name(name)] == 1:
            fields.short_names[name] = key


def _check_names(fields: Fields, unread: Collection[str], options: Options) -> None:
    names = {*unread, OTHER}
    for field in fields.walk():
        steps = field.name.split(".")
        names.update(".".join(steps[:length]) for length in range(1, len(steps) + 1))
    for option in ("fields", "skip_fields"):
        for name in options[option] or ():
            if not any(match_name(each, [name]) for each in names):
                raise _no_such_field(option, name, names - {OTHER})


def _no_such_field(option: str, name: str, names: Collection[str]) -> UsageError:
    hint = suggest(name, filter(looks_like_heading, names))
    return UsageError(f"The option {option} names {name!r}, which is not a field. {hint}")


def _settle_choices(field: Field, unknown: frozenset[str], given_unknown: frozenset[str]) -> None:
    """A choice whose code or label the user calls unknown is so under both. A choice is never a missing-data code."""
    field.unknown = unknown
    if not field.choices:
        return
    every_label = set(map(fold, field.choices.values()))
    for code, label in list(field.choices.items()):
        if fold(code) in given_unknown or fold(label) in given_unknown:
            field.unknown |= {fold(label), *({fold(code)} - every_label)}
            del field.choices[code]
        else:
            field.unknown -= {fold(code), fold(label)}
    meanings = {YES_OR_NO.get(fold(label)) for label in field.choices.values()}
    if meanings == {YES, NO} and not field.is_list:
        field.kind = "yes or no"
    for code, label in field.choices.items():
        value = YES_OR_NO[fold(label)] if field.kind == "yes or no" else label
        field.labels[fold(label)] = value
        field.codes[fold(code)] = value
    for word, meaning in (("true", YES), ("false", NO)):
        if meaning in field.labels:
            field.labels.setdefault(word, field.labels[meaning])


def _find(option: str, name: str, candidates: Sequence[Field]) -> Field:
    by_name = {field.name: field for field in candidates}
    found = match_name(name.strip(), by_name)
    if found is None:
        raise _no_such_field(option, name, by_name)
    return by_name[found]


def _entries(option: str, entries: Sequence[str], fields: Fields, example: str) -> Iterator[tuple[Field, str]]:
    seen = set()
    for entry in entries:
        name, colon, amount = entry.rpartition(":")
        if not colon:
            raise UsageError(f"The option {option} takes FIELD:AMOUNT, such as {example}.")
        field = _find(option, name, fields.leaves())
        if field.name in seen:
            raise UsageError(f"The option {option} names {named([field.name])} twice. Keep one.")
        seen.add(field.name)
        yield field, amount.strip().lower()


def _set_tolerances(fields: Fields, entries: Sequence[str]) -> None:
    for field, written in _entries("tolerance", entries, fields, "weight:0.5,ef:5%,onset:3d"):
        amount = _AMOUNT.fullmatch(written)
        suffixes = {"number": (None, "%"), "date": (None, "d", "day", "days")}.get(field.kind)
        if suffixes is None:
            raise UsageError(
                f"A tolerance is for a number or a date, and {named([field.name])} is of the type {field.kind}. "
                "Give its type in a schema, or list the words that mean no value in --set unknown=VALUE."
            )
        if amount is None or amount[2] not in suffixes:
            example = "0.5 or 5%" if field.kind == "number" else "3d"
            raise UsageError(f"The tolerance of {named([field.name])}, a {field.kind}, must be like {example}.")
        is_relative = amount[2] == "%"
        field.tolerance = Tolerance(Decimal(amount[1]) / (100 if is_relative else 1), is_relative)


def _set_similarities(fields: Fields, entries: Sequence[str]) -> None:
    for field, written in _entries("similar", entries, fields, "description:0.8"):
        if field.choices or not (field.kind in ("text", "category") or field.allows_words):
            raise UsageError(f"The option similar is for free text, which {named([field.name])} is not.")
        amount = _AMOUNT.fullmatch(written)
        if amount is None or amount[2] or not 0 < float(written) <= 1:
            raise UsageError(f"The option similar takes a number above 0 and up to 1 for {named([field.name])}.")
        field.kind = "text"
        field.allows_words = False
        field.similarity = float(written)


def _keys(fields: Fields, entries: Sequence[str]) -> Iterator[tuple[Field, Field]]:
    """Each list of objects with a key of its own, from entries such as drugs:name or drugs:name+route."""
    lists = [field for field in fields.walk() if field.kind == "object"]
    for entry in entries:
        name, colon, keys = entry.partition(":")
        if not colon:
            raise UsageError("The option key takes LIST:FIELD for each field, such as drugs:name,drugs:route.")
        list_field = _find("key", name, lists)
        for key in keys.split("+"):
            yield list_field, _find("key", f"{list_field.name}.{key.strip()}", list(list_field.children))


def _select(fields: Fields, options: Options) -> Fields:
    kept = []
    for field in fields:
        if field.kind == "object":
            field.children = _select(field.children, options)
            field.is_scored = bool(field.children.leaves())
        else:
            field.is_scored = is_selected(field.name, options)
        if field.is_scored or field.is_key:
            kept.append(field)
    return Fields(kept)
