"""REDCap's exports, raw or labelled: checkboxes, repeating instruments, events and its own columns."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from benchreg import fold_name, is_missing
from benchreg_records._form import Field, named
from benchreg_records._reading.checkboxes import LABELLED_CHECKBOX, Checkbox, find_checkbox_columns, split_heading
from benchreg_records._reading.raw import Raw, cell_text
from benchreg_records._reading.schemas import Schema, plain_label
from benchreg_records._reading.side import REPEATED_ID, Side
from benchreg_records._values.text import fold, tidy

_EVENT, _INSTRUMENT, _INSTANCE = "redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance"
_OWN_LABELS = {
    "event_name": _EVENT,
    "repeat_instrument": _INSTRUMENT,
    "repeat_instance": _INSTANCE,
    "data_access_group": "redcap_data_access_group",
    "survey_identifier": "redcap_survey_identifier",
}
_LABELLED_STATUS = re.compile(r"(?:Complete\?|Survey Timestamp)(?:\.+\d+)?")
_COMPLETE = ("2", "2.0", "Complete")
_STATUSES = ("", "NA", "0", "1", "0.0", "1.0", "Incomplete", "Unverified", *_COMPLETE)


def may_be_mark(heading: str) -> bool:
    """Whether a heading is written as REDCap writes its own and those of checkboxes."""
    return _is_own(heading) or split_heading(heading) is not None


def _is_own(heading: str) -> bool:
    folded = fold_name(heading)
    is_repeat = folded in ("repeat_instrument", "repeat_instance")
    return folded.startswith("redcap_") or is_repeat or is_labelled_status(heading)


def _has_mark(side: Side) -> bool:
    """Whether an input has a key that only REDCap writes."""
    return bool(side.checkbox_columns) or any(map(_is_own, side.keys))


def _checkbox(side: Side, key: str) -> tuple[str, str] | None:
    """The field and the choice, if the key is a checkbox's column."""
    return split_heading(key) if key in side.checkbox_columns else None


def is_labelled_status(heading: str) -> bool:
    """Whether this is a column that a labelled export repeats, under one heading, for each instrument."""
    return _LABELLED_STATUS.fullmatch(heading) is not None


def recognise(side: Side, schema: Schema | None) -> None:
    """Decide whether an input is a REDCap export. The API's JSON is one if it has a key that only REDCap writes."""
    has_own_keys = any(map(_is_own, [*side.keys, *side.left_out]))
    side.checkbox_columns = find_checkbox_columns(side, is_export=has_own_keys)
    has_dictionary = schema is not None and schema.is_dictionary
    is_like_one = side.is_table and (has_dictionary or "record_id" in map(fold_name, side.keys))
    side.is_redcap = has_own_keys or bool(side.checkbox_columns) or is_like_one


def use_raw_names(side: Side, schema: Schema | None) -> None:
    """Give the columns of a labelled export the names of a raw one, as far as the dictionary has them."""
    titles = defaultdict(list)
    for declared in schema.fields if schema else ():
        titles[fold(declared.title)].append(declared.key)
    has_own_labels = any(map(is_labelled_status, side.left_out)) or "Repeat Instrument" in side.keys
    side.is_labelled = has_own_labels or any(map(LABELLED_CHECKBOX.fullmatch, side.keys))
    statuses = {f"{field.instrument}_complete" for field in schema.fields} if schema else set()
    renamed = {}
    for key in side.keys:
        question, _ = _checkbox(side, key) or (key, "")
        if side.is_labelled and fold_name(key) in _OWN_LABELS:
            renamed[key] = _OWN_LABELS[fold_name(key)]
        elif fold_name(key).startswith("redcap_") or fold_name(key) in statuses:
            renamed[key] = fold_name(key)
        if schema is None or question in schema.fields.by_key:
            continue
        field = schema.fields.find(question)
        names = titles.get(fold(plain_label(question)), [])
        if len(names) > 1:
            side.refuse(f"{named(names)} have one label, so their columns cannot be told apart", "export raw data")
        if names:
            side.is_labelled |= field is None
            renamed[key] = names[0] + key.removeprefix(question)
        elif schema.is_dictionary and field is not None:
            renamed[key] = field.key + key.removeprefix(question)
    renamed = {key: name for key, name in renamed.items() if name != key}
    side.keys = [renamed.get(key, key) for key in side.keys]
    side.checkbox_columns = {renamed.get(key, key) for key in side.checkbox_columns}
    if len(set(side.keys)) < len(side.keys):
        side.refuse("a field has a column under its name and another under its label", "remove one")
    if renamed:
        side.records = [{renamed.get(key, key): cell for key, cell in record.items()} for record in side.records]
    if side.is_labelled or _has_mark(side):
        side.format = f"{'labelled' if side.is_labelled else 'raw'} REDCap {side.format}"
        side.is_table = True


def label_attributes(side: Side, schema: Schema) -> None:
    """Name the groups of `--by` by their labels, as a labelled export would."""
    for name in side.source.pick_attributes.reserved:
        field = schema.fields.find(name)
        if field is None or not field.choices:
            continue
        for place, attributes in enumerate(side.attributes):
            code = attributes.get(name)
            if isinstance(code, str) and code.strip() in field.choices:
                side.attributes[place] = {**attributes, name: field.choices[code.strip()]}


def split_events(side: Side) -> None:
    """If any record has several events, each event is a record of its own, with an ID such as 12/baseline_arm_1."""
    if _EVENT not in side.keys:
        return
    events = []
    for record, event in zip(side.records, side.take(_EVENT), strict=True):
        instance = cell_text(record, _INSTANCE)
        is_repeated_event = instance and not cell_text(record, _INSTRUMENT)
        events.append(f"{tidy(event or '')}/{instance}" if is_repeated_event else tidy(event or ""))
    if len(set(zip(side.own_ids, events, strict=True))) == len(set(side.own_ids)):
        side.left_out.append(_EVENT)
        return
    for place, attributes in enumerate(side.attributes):
        side.attributes[place] = {"patient_id": side.own_ids[place], **attributes}
    heading = next(iter(side.ids))
    side.ids = {heading: [f"{own}/{event}" for own, event in zip(side.own_ids, events, strict=True)]}
    side.roles["id"] = [heading, _EVENT]


def read_rows(side: Side, schema: Schema | None) -> None:
    """Make each checkbox's columns one list, and each row of a repeating instrument an object under its name."""
    declared = schema.fields.by_key if schema and schema.is_dictionary else {}
    statuses = [key for key in side.keys if key not in declared and _is_status(side, key)]
    own = [key for key in side.keys if key.startswith("redcap_")]
    own += [key for key in side.keys if key.removesuffix("_timestamp") + "_complete" in statuses]
    if declared and _INSTRUMENT in side.keys:
        own += [key for key in side.keys if (_checkbox(side, key) or [key])[0] not in declared]
    side.left_out += [key for key in (*statuses, *own) if key not in (_INSTRUMENT, _INSTANCE)]
    boxes: dict[str, Checkbox] = {}
    plain = []
    for key in side.keys:
        checkbox = _checkbox(side, key)
        if key in statuses or key in own:
            continue
        if checkbox:
            name, choice = checkbox
            boxes.setdefault(name, Checkbox(side, name, declared.get(name))).add_column(key, choice)
        else:
            plain.append(key)
    instruments = [fold_name(cell_text(record, _INSTRUMENT)) for record in side.records]
    _require_distinct_instances(side, instruments)
    side.checkboxes = {name: box.headings() for name, box in boxes.items()}
    homes = _homes(side, instruments, plain, boxes, declared)
    sections: dict[str, list[str]] = defaultdict(list)
    for name in (*plain, *boxes):
        sections[declared[name].instrument if name in declared else homes[name]].append(name)
    lists = _list_names(homes, declared)
    for place, (record, instrument) in enumerate(zip(side.records, instruments, strict=True)):
        values = {name: record.get(name) for name in plain if homes[name] == instrument}
        for name, box in boxes.items():
            if homes[name] == instrument:
                values[name] = box.read(place)
        if boxes:
            _blank_untouched_boxes(values, record, sections, boxes, statuses)
        side.records[place] = {lists.get(instrument, instrument): [values]} if instrument else values
    side.keys = [*(name for name in homes if not homes[name]), *lists.values()]
    if lists:
        side.roles["repeats"] = list(lists.values())


def _is_status(side: Side, key: str) -> bool:
    """A question such as treatment_complete is no status: it is never 2, and does not end the export."""
    if not fold_name(key).endswith("_complete"):
        return False
    cells = {cell_text(record, key) for record in side.records}
    if not cells.issubset(_STATUSES):
        return False
    is_last = key == side.keys[-1] and _has_mark(side)
    return is_last or not cells.issubset(("", "0", "1", "0.0", "1.0"))


def _blank_untouched_boxes(
    values: Raw, record: Raw, sections: Mapping[str, Sequence[str]], boxes: Mapping[str, Any], statuses: Sequence[str]
) -> None:
    """REDCap exports zeros for the checkboxes of a form that nobody opened. They are blanks, and no answer of none."""
    for section, names in sections.items():
        if any(_is_filled(values.get(name)) for name in names):
            continue
        own_statuses = [key for key in statuses if key == f"{section}_complete"] or statuses
        if any(cell_text(record, key) in _COMPLETE for key in own_statuses):
            continue
        if own_statuses or any(name not in boxes for name in names):
            values.update({name: "" for name in names if name in values})


def _is_filled(value: Any) -> bool:
    return bool(value) and not is_missing(value)


def _require_distinct_instances(side: Side, instruments: Sequence[str]) -> None:
    if _INSTANCE not in side.keys:
        return
    seen: Counter[tuple[str, str, str]] = Counter()
    for place, instrument in enumerate(instruments):
        row = side.own_ids[place], instrument, cell_text(side.records[place], _INSTANCE)
        seen[row] += 1
        if instrument and row[2].isdecimal() and seen[row] > 1:
            side.fault(place, "a record has one instance of an instrument twice", "remove the second row")


def _homes(
    side: Side,
    instruments: Sequence[str],
    plain: Sequence[str],
    boxes: Mapping[str, Checkbox],
    declared: Mapping[str, Field],
) -> dict[str, str]:
    """For each field, the repeating instrument whose rows hold it, or "" for the record's own row."""
    names = [*plain, *boxes]
    if _INSTRUMENT not in side.keys:
        return dict.fromkeys(names, "")
    filled: dict[str, set[str]] = {name: set() for name in names}
    for place, instrument in enumerate(instruments):
        for name in plain:
            if _is_filled(side.records[place].get(name)):
                filled[name].add(instrument)
        for name, box in boxes.items():
            if box.is_ticked(place):
                filled[name].add(instrument)
    mixed = [name for name in names if len(filled[name]) > 1]
    if mixed:
        cause = f"the rows of more than one instrument fill in {named(mixed)}"
        side.refuse(cause, "export the events in which an instrument repeats apart from those in which it does not")
    homes = {name: min(filled[name], default="") for name in names}
    # A field that is never filled in belongs with the others of its instrument.
    by_instrument = {instrument: instrument for instrument in instruments}
    by_instrument |= {declared[name].instrument: homes[name] for name in names if name in declared and filled[name]}
    # The record's own row has a status for each instrument but those that repeat.
    for instrument in {field.instrument for field in declared.values()} - by_instrument.keys():
        status = f"{instrument}_complete"
        if status in side.keys and not any(cell_text(record, status) for record in side.records):
            by_instrument[instrument] = instrument
    for name in names:
        if not filled[name] and name in declared:
            homes[name] = by_instrument.get(declared[name].instrument, "")
    return homes


def _list_names(homes: Mapping[str, str], declared: Mapping[str, Field]) -> dict[str, str]:
    """The name of each repeating instrument's list. A labelled export has its title, and the dictionary its name."""
    lists = {home: home for home in homes.values() if home}
    lists |= {home: declared[name].instrument for name, home in homes.items() if home and name in declared}
    return lists


def join_rows(side: Side, rows: Sequence[Raw], places: Sequence[int]) -> Raw:
    """A record from its own row and those of its repeating instruments."""
    lists = side.roles.get("repeats", [])
    record: Raw = {}
    has_own_row = False
    for row, place in zip(rows, places, strict=True):
        repeated = [name for name in row if name in lists or name not in side.keys]
        if repeated:
            record.setdefault(repeated[0], []).extend(row[repeated[0]])
        elif has_own_row:
            side.fault(place, *REPEATED_ID)
        else:
            has_own_row = True
            record.update(row)
    is_untouched = len(lists) < len(side.keys) and not any(map(_is_filled, record.values()))
    for name in side.keys:
        record.setdefault(name, [] if name in lists and not is_untouched else "")
    return record
