"""Label Studio: tasks, each with its imported data, its annotations and perhaps a model's predictions.

The JSON-MIN and CSV exports are first turned back into tasks, so all three give the same documents.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import Factory, define

from benchreg_text._checks import is_sentence
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import Fields
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import TEXT, Record
from benchreg_text._formats.label_studio_flat import unflatten
from benchreg_text._formats.label_studio_results import CHOICES, TITLE, Result, read_labels, read_regions, read_results
from benchreg_text._formats.parts import account_for_keys, all_keys, choose_numbering, named_key, objects
from benchreg_text._formats.side import Side

_ADDRESS = re.compile(r"(?:\w+://|/data/)\S+")


@define(repr=False)
class _Task:
    """A task with the one annotation or prediction that this side reads, if it has one."""

    number: Any
    data: Record
    place: Place
    meta: Record
    answer: Record | None = None
    results: list[Result] = Factory(list)


def read_export(file: DataFile, side: Side) -> Iterator[Document]:
    """A document for each task of any of the three exports."""
    if Fields(file.first).key("annotation_id") and "annotations" not in file.first:
        if side.task == "relations":
            file.place.invalid("Label Studio leaves relations out of JSON-MIN and CSV", "export the project as JSON")
            return
        records = unflatten(file, side)
    else:
        records = list(file.records())
    tasks = _tasks(records, side, file.place)
    if not tasks:
        return
    keys = all_keys(task.data for task in tasks)
    text_key = _text_key(tasks, keys, side, file.place)
    if text_key is None:
        return
    imported = [task.data for task in tasks]
    texts = [data.get(text_key) for data in imported]
    numbering = choose_numbering(imported, [task.number for task in tasks], texts, side)
    controls = _controls(tasks, keys, side, file.place)
    roles = {"id": numbering.keys[0] or "task", "text": text_key, side.task: controls}
    account_for_keys(keys, roles, side, file.place, TITLE)
    for task in tasks:
        name, other_ids = numbering.ids(task.data, task.number, task.place)
        text = task.data.get(text_key)
        record = task.meta | task.data
        document = Document(task.place, name, text, [], record, other_ids=other_ids, counts_utf16=True)
        if task.answer is None:
            document.is_annotated = False
        elif not _is_text(text, task.place):
            continue
        else:
            document.annotator, *document.annotator_aliases = _authors(task.answer)
            if side.task == "labels":
                document.labels = read_labels(task.results, controls, task.answer.get("score"))
            else:
                document.items, document.relations = read_regions(task.results, controls, text, side, task.place)
        yield document


def _tasks(records: Sequence[tuple[Record, Place]], side: Side, file: Place) -> list[_Task]:
    tasks = []
    origins = set()
    for record, place in records:
        if type(record.get("data")) is not dict:
            place.invalid("a Label Studio task has no data", "export the project as JSON, and leave the file as it is")
            continue
        meta = record["meta"] if type(record.get("meta")) is dict else {}
        task = _Task(record.get("id"), record["data"], place, meta)
        origin, candidates = _candidates(record, side, place)
        if candidates:
            origins.add(origin)
            task.answer = candidates[0]
            task.results = read_results(task.answer, place)
            _refuse_rivals(task, candidates[1:], origin, side)
        if type(record.get("drafts")) is list and record["drafts"]:
            side.leave_out("draft", len(record["drafts"]))
        tasks.append(task)
    if len(origins) > 1:
        mend = "name the model's version or the annotator with --set prediction_annotator=ID"
        file.invalid("some Label Studio tasks have predictions, and others only annotations", mend)
    if side.is_shared and not side.is_gold and not origins and not side.annotators.chosen:
        mend = "give the system's own output as --predictions, or name an annotator with --set prediction_annotator=ID"
        file.invalid("the Label Studio export has no predictions", mend)
        return []
    return tasks


def _candidates(task: Record, side: Side, place: Place) -> tuple[str, list[Record]]:
    """Whether the side's answer is among the annotations or the predictions, and those that it could be."""
    annotators = side.annotators
    annotations = []
    for annotation in objects(task, "annotations" if "annotations" in task else "completions", place, TITLE):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            side.leave_out("cancelled annotation")
        elif annotators.is_chosen(*_authors(annotation)):
            annotations.append(annotation)
    annotations = [one for one in annotations if one.get("ground_truth")] or annotations
    if side.is_gold or (annotators.chosen and annotations):
        return "annotators", annotations
    key = named_key(task["data"], side, "label", "labels") if side.task == "labels" else None
    if key is not None and not any(result.control == key for one in annotations for result in read_results(one, place)):
        # The user has named an imported field as the system's answer.
        return "models", [{}]
    given = task.get("predictions")
    if type(given) is list and any(type(one) is int for one in given):
        mend = "save the tasks from the API, or give the system's own output"
        place.invalid("the Label Studio export lists only the IDs of its predictions", mend)
        return "models", []
    predictions = [one for one in objects(task, "predictions", place, TITLE) if annotators.is_chosen(*_authors(one))]
    if predictions or side.is_shared:
        return "models", predictions
    return "annotators", annotations


def _authors(answer: Record) -> list[str]:
    """The name of an annotation's author or a prediction's model, and then any other name for them."""
    author = answer.get("completed_by", answer.get("model_version"))
    names = [author.get("id"), author.get("email")] if type(author) is dict else [author]
    return [str(name) for name in names if name is not None] or [""]


def _refuse_rivals(task: _Task, others: Sequence[Record], origin: str, side: Side) -> None:
    """A task has one answer. The same person may have submitted it twice."""
    if not others or task.answer is None:
        return
    authors = [_authors(one)[0] for one in (task.answer, *others)]
    if len(set(authors)) > 1:
        side.annotators.refuse_several(authors, task.place, origin)
    elif any(_content(read_results(one, task.place)) != _content(task.results) for one in others):
        mend = "delete the one that is wrong in Label Studio, or mark the right one as ground truth"
        task.place.invalid("one person or model answered a Label Studio task more than once, in different ways", mend)
    else:
        side.leave_out("repeated annotation", len(others))


def _content(results: Sequence[Result]) -> list[str]:
    """What some results say, whatever their order and their IDs."""
    places = {result.id: result.offsets for result in results}
    said = []
    for result in results:
        ends = [places.get(end) for end in result.ends]
        said.append(repr((result.control, result.kind, result.offsets, sorted(map(str, result.values)), ends)))
    return sorted(said)


def _text_key(tasks: Sequence[_Task], keys: Sequence[str], side: Side, file: Place) -> str | None:
    """The key of the data that was annotated. Regions on another of the data's texts are taken out of the tasks."""
    strings = [key for key in keys if any(type(task.data.get(key)) is str for task in tasks)]
    named = named_key(keys, side, "text")
    usual = Fields(dict.fromkeys(strings)).key(*TEXT, "sentence")
    region_keys = _keys_under_regions(tasks, strings, [named, usual]) if side.task != "labels" else {}
    candidates = set(region_keys.values())
    if not candidates:
        targets = {result.target for task in tasks for result in task.results}
        candidates = {key for key in strings if key == usual or key in targets or len(strings) == 1}
    if not candidates:
        candidates = {key for key in strings if any(is_sentence(str(task.data.get(key))) for task in tasks)}
    if named is None and len(candidates) != 1:
        mend = f"add --set {file.codes.columns_option}=text:KEY"
        file.invalid("it is not clear which of a Label Studio task's data is its text", mend)
        return None
    chosen = named or candidates.pop()
    elsewhere = {target for target, key in region_keys.items() if key != chosen}
    if elsewhere and len(elsewhere) < len(region_keys):
        for task in tasks:
            kept = [result for result in task.results if result.target not in elsewhere]
            side.leave_out("other text's region", len(task.results) - len(kept))
            task.results = kept
    return chosen


def _keys_under_regions(tasks: Sequence[_Task], strings: Sequence[str], liked: Sequence[str | None]) -> dict[str, str]:
    """For each object that regions were drawn on, the key whose texts have their words.

    An export names the object's tag, which need not be named like the key that it shows.
    """
    fits: defaultdict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(strings, 0))
    for task in tasks:
        for result in task.results:
            if result.quote and result.offsets:
                for key in strings:
                    fits[result.target][key] += result.fit(task.data.get(key))
    region_keys = {}
    for target, counts in fits.items():
        most = max(counts.values(), default=0)
        best = [key for key in strings if counts[key] == most]
        if most and len(best) > 1:
            best = [key for key in (liked[0], target, *liked[1:]) if key in best][:1]
        if most and best:
            region_keys[target] = best[0]
    return region_keys


def _controls(tasks: Sequence[_Task], keys: Sequence[str], side: Side, file: Place) -> list[str]:
    """The controls whose answers are scored. Those that are neither these nor their attributes are left out."""
    results = [result for task in tasks for result in task.results if result.kind != "relation"]
    names = list(dict.fromkeys(result.control for result in results))
    if side.task == "labels":
        controls = _questions(tasks, results, keys, side)
        used = set(controls)
        problem = ("has no choices, only regions, ratings or free text", "the suite spans scores regions")
    else:
        controls = list(dict.fromkeys(one.control for one in results if one.is_region))
        named = named_key([one.control for one in results if one.kind == "labels"], side, "label", "spans")
        controls = [named] if named is not None else controls
        used = {one.control for one in results if one.offsets and one.kind != "labels"} | set(controls)
        problem = ("has no regions", "the suite labels scores choices")
    if results and not controls and (side.is_gold or side.task == "labels"):
        mend = f"{problem[1]}, and --set {file.codes.columns_option}=label:CONTROL chooses one control"
        file.invalid(f"the Label Studio export {problem[0]}", mend)
    side.leave_out("control", [name for name in names if name not in used])
    return controls


def _questions(tasks: Sequence[_Task], results: Sequence[Result], keys: Sequence[str], side: Side) -> list[str]:
    """The controls with choices for the whole text, or else the one control or imported field that the user named."""
    whole = [result for result in results if result.offsets is None]
    named = named_key([result.control for result in whole], side, "label", "labels")
    if named is not None:
        return [named]
    named = named_key(keys, side, "label", "labels")
    if named is not None:
        for task in tasks:
            task.results = [Result.of_field(named, task.data.get(named))]
        return [named]
    return list(dict.fromkeys(result.control for result in whole if result.kind in CHOICES))


def _is_text(text: Any, place: Place) -> bool:
    if type(text) is not str:
        place.invalid("a Label Studio task lacks its text", f"add --set {place.codes.columns_option}=text:KEY")
    elif _ADDRESS.fullmatch(text):
        cause = "a Label Studio task has the address of its text, and not the text"
        place.invalid(cause, "import the texts themselves")
    else:
        return True
    return False
