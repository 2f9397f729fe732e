"""Label Studio's JSON export: tasks, each with its data, its annotations and perhaps a model's predictions."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from benchreg import ShapeError, is_missing, parse_json
from benchreg_text._corpus.fields import Fields
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import ID, TEXT, Record, Records, record_id
from benchreg_text._formats.side import Side

_EXPORT_AGAIN = "export the project as JSON, and leave the file as it is"
_CHOICES = ("choices", "taxonomy", "rating", "number")


def task_records(tasks: Records, side: Side, task_name: str) -> Records:
    """A record for each task that has an annotation or a prediction on this side, with its spans or its choices."""
    chosen = []
    origins = set()
    for task, place in tasks:
        if type(task.get("data")) is not dict:
            place.invalid("a Label Studio task has no data", _EXPORT_AGAIN)
            continue
        origin, found = _candidates(task, side, place)
        results = (
            [one for one in _objects(found[0], "result", place) if type(one.get("value")) is dict] if found else []
        )
        record = _named(task, results, side, place)
        if len(found) > 1:
            side.annotators.refuse_several([_authors(one)[0] for one in found], place, origin)
        elif not found:
            side.annotators.pass_over(object(), record["id"], record["text"], place)
        elif _has_text(record, place):
            origins.add(origin)
            chosen.append((record, results, found[0].get("score"), place))
    if len(origins) > 1:
        mend = "name the model's version or the annotator with --set prediction_annotator=ID"
        side.root.invalid("some Label Studio tasks have predictions, and others only annotations", mend)
    controls: defaultdict[str, set[str]] = defaultdict(set)
    for _, results, _, _ in chosen:
        for control, choice, _ in _choices(results):
            controls[choice].add(control)
    if task_name == "labels" and not controls and any(results for _, results, _, _ in chosen):
        side.root.invalid("the Label Studio export has regions and no choices", "score it with the suite spans")
    # Two questions that share an answer, such as Yes, must stay apart, and in the same way on both sides.
    is_qualified = side.root.source.shared.setdefault("qualified", any(len(own) > 1 for own in controls.values()))
    for record, results, score, place in chosen:
        if task_name == "spans":
            record["spans"] = list(_spans(results, record["text"], place))
        else:
            labels = {f"{c}={choice}" if is_qualified else choice: own for c, choice, own in _choices(results)}
            shares = {label: score if own is None and len(labels) == 1 else own for label, own in labels.items()}
            record |= {"labels": list(labels), "confidences": {} if side.is_gold else shares}
        yield record, place


def flat_records(rows: Records, side: Side, task_name: str) -> Records:
    """The JSON-MIN and CSV exports. A control has its answer under its own name, or is absent where it has none."""
    records = list(rows)
    blank = dict.fromkeys(key for record, _ in records for key in record)
    for record, place in records:
        if is_missing(Fields(record).get("annotation_id")):
            side.annotators.pass_over(object(), record.get("id"), record.get("text"), place)
        elif task_name == "labels":
            yield blank | record, place
        else:
            kept = {key: value for key, value in record.items() if key != "label"}
            yield {**kept, "spans": list(_spans(list(_flat_regions(record)), record.get("text"), place))}, place


def _flat_regions(record: Record) -> Iterator[Record]:
    for value in record.values():
        with suppress(ShapeError):
            value = parse_json(value) if type(value) is str and value.startswith("[{") else value
        for one in value if type(value) is list else ():
            if type(one) is dict and "start" in one and "labels" in one:
                yield {"type": "labels", "value": one}


def _objects(owner: Record, key: str, place: Place) -> list[Record]:
    items = owner.get(key) or []
    if type(items) is list and all(type(item) is dict for item in items):
        return items
    mend = "this export lists only their IDs: save the tasks from the API, or give the system's own output"
    is_by_id = key == "predictions" and type(items) is list
    place.invalid(f"a Label Studio task's {key} are not a list of objects", mend if is_by_id else _EXPORT_AGAIN)
    return []


def _annotations(task: Record, place: Place) -> Iterator[Record]:
    key = "annotations" if "annotations" in task else "completions"
    yield from (one for one in _objects(task, key, place) if not (one.get("was_cancelled") or one.get("skipped")))


def _candidates(task: Record, side: Side, place: Place) -> tuple[str, list[Record]]:
    """Whether the side's answer is among the annotations or the predictions, and those that it could be."""
    annotators = side.annotators
    annotations = [one for one in _annotations(task, place) if annotators.is_chosen(*_authors(one))]
    annotations = [one for one in annotations if one.get("ground_truth")] or annotations
    if side.is_gold or (annotators.chosen and annotations):
        return "annotators", annotations
    predictions = [one for one in _objects(task, "predictions", place) if annotators.is_chosen(*_authors(one))]
    return ("models", predictions) if predictions or side.is_shared else ("annotators", annotations)


def _authors(answer: Record) -> list[str]:
    author = answer.get("completed_by", answer.get("model_version"))
    return [str(author.get(key)) for key in ("id", "email")] if type(author) is dict else [str(author)]


def _has_text(record: Record, place: Place) -> bool:
    if type(text := record["text"]) is not str:
        mend = f"add --set {place.codes.columns_option}=text:KEY"
        place.invalid("it is not clear which of a Label Studio task's data is its text", mend)
    elif re.fullmatch(r"(?:\w+://|/data/)\S+", text):
        cause = "a Label Studio task has the address of its text, and not the text"
        place.invalid(cause, "import the texts themselves")
    else:
        return True
    return False


def _named(task: Record, results: list[Record], side: Side, place: Place) -> Record:
    """The task's data with its id and its text. The data's own ID wins over the number that Label Studio gave it."""
    data = Fields(task["data"])
    strings = [key for key, value in task["data"].items() if type(value) is str]
    targets = [one["to_name"] for one in results[:1] if type(one.get("to_name")) is str]
    text = data.get(*filter(None, [side.columns.get("text")]), *TEXT, *targets, *(strings if len(strings) == 1 else ()))
    number = record_id(task.get("id"), place)
    name = record_id(data.get(*filter(None, [side.columns.get("id")]), *ID), place) or number
    if side.is_gold and number:
        place.source.shared.setdefault("task_ids", {})[number] = name
    # The data's other keys are kept for `per`. A label among them came with the import, and is not the annotation.
    kept = filter(None, (data.key(key) for key in (*side.columns.values(), place.source.options.get("per") or "")))
    attributes = place.source.pick_attributes(task["data"])
    return {**attributes, **{key: task["data"][key] for key in kept}, "task_id": number, "id": name, "text": text}


def _values(result: Record) -> list[Any]:
    given = result["value"].get(result.get("type")) if result.get("type") in _CHOICES else None
    values = given if type(given) is list else [] if given is None else [given]
    return [" > ".join(map(str, value)) if type(value) is list else value for value in values]


def _choices(results: list[Record]) -> Iterator[tuple[str, str, Any]]:
    """The control, the choice and the score of each choice that is about the whole text."""
    for result in results:
        if "start" not in result["value"]:
            yield from ((str(result.get("from_name")), str(value), result.get("score")) for value in _values(result))


def _spans(results: list[Record], text: Any, place: Place) -> Iterator[Record]:
    """A span for each label of each region. The choices that share a region's ID are its attributes.

    A region that was drawn with a taxonomy has no other label.
    """
    labelled = {str(result.get("id")) for result in results if "labels" in result["value"]}
    attributes: defaultdict[str, Record] = defaultdict(dict)
    for result in results:
        if "start" in result["value"] and "id" in result and (values := _values(result)):
            attributes[str(result["id"])][str(result.get("from_name"))] = values
    for result in results:
        value, kind = result["value"], result.get("type")
        is_drawn = kind == "taxonomy" and "start" in value and str(result.get("id")) not in labelled
        if kind in ("hypertextlabels", "paragraphlabels"):
            place.invalid("a Label Studio region is in HTML or in a dialogue", "only plain text can be scored")
        elif kind == "labels" or (kind is None and "labels" in value) or is_drawn:
            quote, labels = value.get("text"), _values(result) if is_drawn else value.get("labels")
            # The editor writes a line break in a region's text as a backslash and an n.
            if type(quote) is str and type(text) is str and quote not in text:
                quote = quote.replace("\\n", "\n")
            span = {
                "start": value.get("start"),
                "end": value.get("end"),
                "quote": quote,
                "confidence": result.get("score"),
            }
            for label in labels if type(labels) is list and labels else [None]:
                yield {**span, "label": label, "attributes": attributes.get(str(result.get("id")), {})}
