"""Label Studio's JSON-MIN and CSV exports, in which a row has a task's imported fields beside one annotation's answers.

Neither marks which is which. What tells them apart is in `_imported_keys` and `_choice_keys`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from attrs import define

from benchreg import ShapeError, is_missing, looks_like_heading, parse_json
from benchreg_text._checks import is_sentence
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import spelt
from benchreg_text._corpus.fields import fold_key, spelling
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import ID, TEXT, Record
from benchreg_text._formats.parts import PREDICTED, all_keys, listed_values, named_key
from benchreg_text._formats.side import Side

_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history")
_KINDS = ("labels", "hypertextlabels", "paragraphlabels", "taxonomy", "choices", "rating", "number")
_USUAL_CONTROLS = ("label", "labels")
_RENAMED = "_data_"
_RESULT = re.compile(r'\[?\{"|\[(?:"|\])')
_EXPORT_AS_JSON = "export the project as JSON, which keeps answers apart from imported fields"


@define(repr=False)
class _Sheet:
    """The rows that have an annotation, those that have none, and all keys but Label Studio's own."""

    done: list[Record]
    undone: list[Record]
    keys: list[str]
    is_json: bool

    def cells(self, key: str) -> list[Any]:
        """The filled cells of the annotated rows."""
        return [row[key] for row in self.done if row.get(key) not in (None, "", [])]

    def kinds(self, key: str) -> set[str]:
        """The kinds of control whose results are under a key. A lone choice is written as its name, and has none."""
        return {_kind(item) for cell in self.cells(key) for item in listed_values(cell)} - {""}


def unflatten(file: DataFile, side: Side) -> list[tuple[Record, Place]]:
    """The tasks, as the JSON export would have them."""
    rows = [(_with_own_headings(row), place) for row, place in file.records(_BOOKKEEPING)]
    sheet = _Sheet([], [], [], file.is_json)
    for row, _ in rows:
        if not file.is_json:
            _parse_cells(row)
        (sheet.undone if is_missing(row.get("annotation_id")) else sheet.done).append(row)
    sheet.keys = [key for key in all_keys(row for row, _ in rows) if key not in _BOOKKEEPING]
    imported = _imported_keys(sheet)
    choose = _choice_keys if side.task == "labels" else _region_keys
    controls = choose(sheet, imported, side, file.place)
    if controls is None:
        return []
    is_predicted = _wants_a_model(side)
    text_keys = spelt([side.columns.get("text", ""), *TEXT, "sentence"], sheet.keys)
    text_keys = text_keys or [key for key in sheet.keys if _is_prose(key, sheet)][:1]
    tasks: dict[Any, tuple[Record, Place]] = {}
    for index, (row, place) in enumerate(rows):
        data = {key: value for key, value in row.items() if key in sheet.keys and key not in controls}
        data = {key.removeprefix(_RENAMED): value for key, value in data.items()}
        # CSV has an imported id in place of the task's number, and several texts may share that.
        texts = [data[key] for key in text_keys if type(data.get(key)) is str]
        identity = (spelling(row.get("id")) or index, *texts)
        new: Record = {"id": row.get("id"), "data": data, "annotations": [], "predictions": []}
        task, _ = tasks.setdefault(identity, (new, place))
        results = [result for key in controls for result in _results(key, row.get(key))]
        if is_predicted:
            task["predictions"] = [{"result": results}] if controls else []
        elif not is_missing(row.get("annotation_id")):
            task["annotations"].append({"completed_by": spelling(row.get("annotator")) or None, "result": results})
    return list(tasks.values())


def _with_own_headings(row: Record) -> Record:
    """The row with Label Studio's headings as it spells them, where a spreadsheet's user has changed that."""
    if "annotation_id" in row:
        return row
    own = {fold_key(key): key for key in _BOOKKEEPING}
    return {own.get(fold_key(key), key): value for key, value in row.items()}


def _wants_a_model(side: Side) -> bool:
    """Whether the gold's own file is read for predictions, which only an imported field can hold."""
    return side.is_shared and not side.is_gold and not side.annotators.chosen


def _parse_cells(row: Record) -> None:
    """CSV has any answer but a lone choice as JSON."""
    for key, cell in row.items():
        if type(cell) is str and _RESULT.match(cell) and not spelt(TEXT, [key]):
            with suppress(ShapeError):
                row[key] = parse_json(cell)


def _kind(item: Any) -> str:
    if type(item) is not dict:
        return ""
    return next((kind for kind in _KINDS if kind in item), "")


def _results(control: str, cell: Any) -> list[Record]:
    results = []
    for item in listed_values(cell):
        if type(item) is not dict:
            results.append({"from_name": control, "type": "choices", "value": {"choices": [item]}})
        elif kind := _kind(item):
            # Regions have lost their IDs, so results with the same offsets are taken to be of one region.
            region = f"{item.get('start')}-{item.get('end')}"
            # Nor is it said which text they are on, so each control's may be another.
            target = f"the text of {control}"
            results.append({"id": region, "from_name": control, "to_name": target, "type": kind, "value": item})
    return results


def _imported_keys(sheet: _Sheet) -> set[str]:
    """The keys that are known to have come with the tasks."""
    imported = {key for key in sheet.keys if key.startswith(_RENAMED) or key in PREDICTED}
    for row in sheet.undone:
        imported.update(key for key, value in row.items() if value not in (None, "", []))
    # JSON-MIN writes the imported fields, then id, then the answers. A JSON tool may have sorted the keys since.
    for row in sheet.done if sheet.is_json else ():
        keys = list(row)
        if "id" in row and keys.index("id") < keys.index("annotation_id"):
            imported.update(keys[: keys.index("id")])
    return imported


def _region_keys(sheet: _Sheet, imported: set[str], side: Side, file: Place) -> list[str] | None:
    """The keys that hold regions, and what other controls say of them."""
    region_keys = []
    for key in sheet.keys:
        items = [item for cell in sheet.cells(key) for item in listed_values(cell)]
        if any(_kind(item) and "start" in item for item in items):
            region_keys.append(key)
    drawn = [key for key in region_keys if not sheet.kinds(key) <= {"choices", "rating", "number"}]
    named = named_key([key for key in drawn if "labels" in sheet.kinds(key)], side, "label", "spans")
    if named is not None:
        drawn = [named]
    elif _wants_a_model(side):
        drawn = [key for key in drawn if key in PREDICTED]
    else:
        # A control that is named like an imported field takes that field's place.
        drawn = [key for key in drawn if key not in imported] or [key for key in drawn if key not in PREDICTED]
    if _share_a_value([_region_labels(sheet, key) for key in drawn]):
        _refuse_doubt(drawn, file)
        return None
    if not drawn and sheet.done and side.is_gold:
        file.invalid("the Label Studio export has no regions", "the suite labels scores choices")
        return None
    if not drawn:
        return []
    # A region's lone choice is written without its offsets, so such a control cannot be read at all.
    whole = [key for key in region_keys if key not in imported and sheet.kinds(key).isdisjoint(("labels", "choices"))]
    return list(dict.fromkeys([*drawn, *whole]))


def _region_labels(sheet: _Sheet, key: str) -> set[str]:
    """A key's labelled regions. Two controls do not give one region the same label, but a model's suggestions do."""
    found = set()
    for number, row in enumerate(sheet.done):
        for item in listed_values(row.get(key)):
            if _kind(item) == "labels":
                found.add(repr((number, item.get("start"), item.get("end"), item["labels"])))
    return found


def _choice_keys(sheet: _Sheet, imported: set[str], side: Side, file: Place) -> list[str] | None:
    """The keys that hold choices for the whole text, or None after a refusal."""
    named = named_key(sheet.keys, side, "label", "labels")
    if named is not None:
        return [named]
    if _wants_a_model(side):
        return [key for key in sheet.keys if key in PREDICTED][:1]
    possible = [key for key in sheet.keys if _could_be_choices(key, sheet, side)]
    candidates = [key for key in possible if key not in imported]
    if sheet.is_json and imported.issuperset(sheet.keys):
        # A control that is named like an imported field takes that field's place.
        candidates = [key for key in possible if key not in PREDICTED]
    certain = [key for key in candidates if sheet.kinds(key) or f"{_RENAMED}{key}" in sheet.keys]
    if not candidates and sheet.done:
        mend = f"the suite spans scores regions, and --set {file.codes.columns_option}=label:HEADING chooses a control"
        file.invalid("the Label Studio export has no choices, only regions, ratings or free text", mend)
        return None
    if len(candidates) <= 1 or certain == candidates:
        return candidates
    known = _known_answers(sheet, candidates, certain, side)
    if not known:
        _refuse_doubt(candidates, file)
    return known or None


def _known_answers(sheet: _Sheet, candidates: list[str], certain: list[str], side: Side) -> list[str]:
    """Of several keys that could hold answers, those that do, or none if that is in doubt."""
    values = {key: {value.casefold() for value in _choices(sheet, key)} for key in candidates}
    if _follow_the_number(sheet):
        are_questions = all(key in certain or values[key] <= {"yes", "no"} for key in candidates)
        return candidates if are_questions else []
    known = certain or [key for key in candidates if key.lower() in _USUAL_CONTROLS]
    if not known or (sheet.is_json and candidates[-len(known) :] != known):
        return []
    # The others are taken for imported fields, unless their values are answers here or on the other side.
    answers = set().union(*(values[key] for key in known))
    for key in candidates:
        if key in known:
            continue
        is_yes_or_no = values[key] <= {"yes", "no"}
        if is_yes_or_no or values[key] & answers or values[key] & side.other_words(without=key):
            return []
    return known


def _could_be_choices(key: str, sheet: _Sheet, side: Side) -> bool:
    source = side.root.source
    others = (*ID, *TEXT, *side.columns.values(), *source.pick_attributes.reserved, source.options.get("per") or "")
    if fold_key(key) in map(fold_key, others) or source.pick_attributes.names_cluster(key):
        return False
    cells = sheet.cells(key)
    items = [item for cell in cells for item in listed_values(cell)]
    if any(type(item) is dict for item in items):
        return all(
            type(item) is str or (_kind(item) in ("choices", "taxonomy") and "start" not in item) for item in items
        )
    # Choices are strings, and several of them are never a bare list.
    if not cells or any(type(cell) is not str for cell in cells):
        return False
    return not _is_prose(key, sheet)


def _is_prose(key: str, sheet: _Sheet) -> bool:
    """Whether a key has mostly sentences, which no two tasks share."""
    cells = [(spelling(row.get("id")), row[key]) for row in sheet.done if type(row.get(key)) is str]
    distinct = {cell for _, cell in cells}
    return 2 * sum(map(is_sentence, distinct)) > len(distinct) and len(distinct) == len(set(cells))


def _follow_the_number(sheet: _Sheet) -> bool:
    """Whether the tasks' own fields end where their number stands. They do not if they had an id of their own."""
    keys = list(sheet.done[0])
    return sheet.is_json and "id" in keys and 0 < keys.index("id") < keys.index("annotation_id")


def _choices(sheet: _Sheet, key: str) -> set[str]:
    found: set[str] = set()
    for cell in sheet.cells(key):
        for result in _results(key, cell):
            found.update(map(str, listed_values(result["value"][result["type"]])))
    return found


def _share_a_value(sets: Sequence[set[str]]) -> bool:
    return len(set().union(*sets)) < sum(map(len, sets))


def _refuse_doubt(keys: Sequence[str], file: Place) -> None:
    shown = " or ".join(key if looks_like_heading(key) else "?" for key in keys[:12])
    mend = f"{_EXPORT_AS_JSON}, or choose with --set {file.codes.columns_option}=label:HEADING"
    file.invalid(f"the Label Studio export does not say whether {shown} holds the annotators' answers", mend)
