"""The predictions beside the gold: whether they answer the same form, and which record each is for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from benchreg import fold_name, match_name
from benchreg_records._form import Fields, named
from benchreg_records._limits import MAX_CHARACTERS, MAX_FIELDS
from benchreg_records._reading.gold import Gold
from benchreg_records._reading.notes import find_ids
from benchreg_records._reading.settings import is_selected
from benchreg_records._reading.side import Side
from benchreg_records._reading.survey import Seen, answers_by_field, may_be_codes, survey
from benchreg_records._values.dates import looks_like_date, possible_days, read_day
from benchreg_records._values.spelling import Style
from benchreg_records._values.text import fold, tidy

#: Keys under which a whole answer may stand beside its ID.
WRAPPERS = ("prediction", "predictions", "output", "response", "result", "answer", "extraction", "record", "fields")

_BETWEEN_VALUES = re.compile("[;|,]")


def require_fit(side: Side, gold: Gold, found: Mapping[str, Seen], styles: Mapping[str, Style]) -> None:
    """Refuse predictions whose figures would measure how they were written down."""
    _require_fields(side, gold.form.fields, found)
    _require_clear_dates(side, gold, found, styles)
    _require_same_further_cells(side, gold.side)
    for name, headings in side.checkboxes.items() if side.has_columns else ():
        if headings < gold.side.checkboxes.get(name, set()) and gold.form.fields.find(name):
            side.refuse(f"{named([name])} lacks the column of one of its choices", "add it, with zeros if need be")
    if gold.schema is None and gold.side.is_table and not side.is_long:
        _require_clear_lists(side, gold, found)


def _require_clear_dates(side: Side, gold: Gold, found: Mapping[str, Seen], styles: Mapping[str, Style]) -> None:
    """An unclear date among clear ones is the system's error, and so are those that are wrong in every reading."""
    for field, answers in answers_by_field(gold.form.fields, found):
        if field.kind != "date":
            continue
        problems = {}
        for answer in sorted(answers):
            day = read_day(answer, styles[field.name].date_order)
            if not isinstance(day, str) and looks_like_date(answer):
                problems[answer] = day
        if len(problems) < 2 or 2 * len(problems) <= len(answers):
            continue
        expected = dict(answers_by_field(gold.form.fields, survey(gold.side.records, {}))).get(field, set())
        for answer, problem in problems.items():
            if field.tolerance is not None or not expected.isdisjoint(possible_days(answer)):
                side.refuse(f"in {named([field.name])}, {problem.cause}", problem.mend)


def _require_same_further_cells(side: Side, gold: Side) -> None:
    """A column such as unit, in which equal values differ between the sides, is part of the answer."""
    for key, cells in side.further_cells.items():
        gold_key = match_name(key, gold.further_cells)
        if gold_key is None or not is_selected(key, side.source.options):
            continue
        if any(gold.further_cells[gold_key].get(row, own) != own for row, own in cells.items()):
            cause = f"rows that equal the gold's differ from it in {named([key], side.noun)}, which is not scored"
            side.refuse(cause, "make it part of the value or a field of its own, or list it in --set skip_fields=NAME")


def _require_clear_lists(side: Side, gold: Gold, found: Mapping[str, Seen]) -> None:
    """A gold cell that was read as one value may be a list. An answer with just its parts, put otherwise, shows it."""
    for key, seen in found.items():
        field = gold.form.fields.find(key)
        if field is None or field.is_list or field.kind not in ("category", "text", "number") or field.similarity:
            continue
        if not seen.is_list and not any(map(_BETWEEN_VALUES.search, seen.values)):
            continue
        cells = {record.get(field.key) or "" for record in gold.side.records}
        between = "[;|]"
        if field.kind == "number":
            # The codes 1,2 were read as the number 1.2.
            cells = {cell.replace(".", ",") for cell in cells if cell}
            between = ","
            has_commas = "," in gold.styles.get(field.name, Style()).decimal_marks
            if gold.side.has_semicolons or not has_commas or not may_be_codes(cells):
                continue
        lists = set(map(_parts, cells))
        folded = set(map(fold, cells))
        for record in side.records:
            answer = record.get(key)
            if isinstance(answer, str) and (not re.search(between, answer) or fold(tidy(answer)) in folded):
                continue
            parts = _parts(answer)
            if len(parts) > 1 and parts in lists:
                cause = f"{named([field.name])} is a list, and the gold's cells may hold several values or one"
                side.refuse(cause, "declare its type in a schema, or write the gold's cells as JSON lists")


def _parts(written: Any) -> frozenset[str]:
    if isinstance(written, str):
        written = _BETWEEN_VALUES.split(written[:MAX_CHARACTERS])
    items = written if isinstance(written, list) else []
    return frozenset(fold(tidy(item)) for item in items if isinstance(item, str) and item.strip())


def is_of_form(fields: Fields, key: str) -> bool:
    """Whether a key is a field, lies inside one, or is an object that holds one."""
    if fields.find(key) or fields.find(key.partition(".")[0]):
        return True
    return any(field.key.casefold().startswith(f"{key.casefold()}.") for field in fields)


def _require_fields(side: Side, fields: Fields, found: Mapping[str, Seen]) -> None:
    """A table must have a column for each field. Elsewhere a missing key is unknown, unless none is a field."""
    present = {fields.find(key) for key in side.keys}
    lists = [field for field in fields if field.is_list]
    present |= {field for field in lists for key in side.keys if key.startswith(f"{field.key}.")}
    is_flat = side.has_columns and not side.is_long and not side.is_wrapped
    lacking = [field for field in fields if field not in present]
    if "REDCap" in side.format:
        # An instrument that no record repeats has no rows to show that it is a list.
        lacking = [field for field in lacking if not any(field.children.find(key) for key in side.keys)]
    names = [field.name for field in lacking]
    if names and is_flat:
        side.refuse(f"there is no column for {named(names)}", "add it, or list it in --set skip_fields=NAME")
    has_failed = any(fold_name(key.partition(".")[0]) in (*WRAPPERS, "error") for key in side.keys)
    has_fields = side.is_long or has_failed or any(is_of_form(fields, key) for key in side.keys)
    if (side.keys or side.left_out) and not has_fields:
        side.refuse(f"no {side.noun} is a field of the gold", f"use the gold's names, such as for {named(names[:1])}")
    if not side.is_long:
        _require_same_names(side, fields, names)
    for key, seen in found.items():
        field = fields.find(key)
        if field is not None and seen.children:
            inner = {field.children.find(own) for own in seen.children}
            names += [child.name for child in field.children if child not in inner]
    if side.is_long:
        _require_whole_objects(side, fields)
    elif names:
        side.source.warn(
            f"no prediction has a key for {named(names)}, so the gold's values there are missed; "
            "if the system was not asked for it, list it in --set skip_fields=NAME",
        )


def _require_same_names(side: Side, fields: Fields, lacking: Sequence[str]) -> None:
    """Where no prediction has a field, a key such as weight_kg beside the gold's weight would hold its answers."""
    left_out = side.source.shared["gold"].form.left_out
    others = [key for key in side.keys if lacking and not is_of_form(fields, key) and not is_of_form(left_out, key)]
    if not others:
        return
    uses = Counter(key for record in side.records for key in record)
    for key in [key for key in others if 2 * uses[key] > len(side.records)][:MAX_FIELDS]:
        for name in lacking:
            if may_mean(key, name):
                cause = f"no record has {named([name])}, and most have {named([key], side.noun)}, which may be it"
                side.refuse(cause, "give both sides the same name, or list the field in --set skip_fields=NAME")


def may_mean(key: str, name: str) -> bool:
    """Whether a key has all the words of a field's `name`, or only words of it."""
    words, own = set(fold_name(key).split("_")), set(fold_name(name).split("_"))
    return own <= words or words <= own


def _require_whole_objects(side: Side, fields: Fields) -> None:
    for field in fields:
        if field.kind == "object" and any(key.startswith(f"{field.key}.") for key in side.keys):
            cause = f"rows of field and value do not say which values of {named([field.name])} are one object's"
            side.refuse(cause, "give each object as one row's value, in JSON, or give JSON Lines")


def pair(side: Side, gold: Gold) -> dict[str, int | None]:
    """For each gold ID, the place of its prediction. Of several ID columns, those that fit must pair alike."""
    gold_heading, gold_ids = next(iter(gold.ids.items()))
    fitting: dict[tuple[str, str], list[Any]] = {}
    for own_heading, own_ids in side.ids.items():
        for heading, ids in gold.ids.items():
            places = find_ids(own_ids, ids)
            if None not in places and len(set(places)) == len(places) and len(set(ids)) == len(ids):
                fitting[heading, own_heading] = places
    shared = [pair for pair in fitting if fold_name(pair[0]) == fold_name(pair[1])]
    chosen = shared or list(fitting)
    if any(fitting[pair] != fitting[chosen[0]] for pair in chosen):
        headings = dict.fromkeys(heading for pair in chosen for heading in pair)
        mend = "choose with --set columns=id:HEADING and --set prediction_columns=id:HEADING"
        side.refuse(f"{named(headings, side.noun)} pair the records in different ways", mend)
    has_same_name = any(fold_name(heading) == fold_name(gold_heading) for heading in side.ids)
    own_places = find_ids(side.own_ids, gold_ids)
    # Where the two ID columns share a name and some IDs, the others are faults, and no reason to try another column.
    if chosen and (shared or not (has_same_name and any(place is not None for place in own_places))):
        own_places = fitting[chosen[0]]
        side.roles["id"] = chosen[0][1]
        side.source.account("gold", roles={"id": chosen[0][0]})
    paired: dict[str, int | None] = dict.fromkeys(gold_ids)
    is_of_cohort = side.source.is_sample and any(place is not None for place in own_places)
    for place, gold_place in enumerate(own_places):
        if gold_place is None and is_of_cohort:
            side.source.outside_sample(1)
        elif gold_place is None:
            side.fault(place, "a record's ID is not one of the gold's", "remove the prediction, or correct its ID")
        else:
            paired[gold_ids[gold_place]] = place
    _require_same_other_ids(side, gold, own_places)
    return paired


def _require_same_other_ids(side: Side, gold: Gold, gold_places: Sequence[int | None]) -> None:
    """A further ID that both sides have shows whether the right records were paired."""
    for heading, own_ids in side.ids.items():
        gold_heading = match_name(heading, gold.ids)
        if gold_heading is None or heading == side.roles["id"] or not is_selected(heading, side.source.options):
            continue
        for own, place in zip(own_ids, gold_places, strict=True):
            other = "" if place is None else gold.ids[gold_heading][place]
            if own and other and own.lstrip("0") != other.lstrip("0"):
                mend = "if it is the ID, add --set columns=id:HEADING; else list it in fields or in skip_fields"
                side.refuse(f"a record differs from the gold's in {named([heading], side.noun)}", mend)
