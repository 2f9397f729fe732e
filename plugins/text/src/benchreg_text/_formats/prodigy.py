"""Prodigy's `db-out`: each record is a question with the annotator's answer."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from benchreg_text._corpus.fields import Fields
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import ID, Record, Records
from benchreg_text._formats.side import Side


def answer_records(records: Records, side: Side, task_name: str) -> Records:
    """The records that were accepted. A rejected label is a false one, and a rejected text is not annotated.

    A text is often asked once for each label, so one annotator's answers to it are joined.
    """
    annotators = side.annotators
    joined: dict[Hashable, tuple[Record, Place]] = {}
    for record, place in records:
        answer, author = record.get("answer", "accept"), record.get("_annotator_id") or record.get("_session_id")
        meta = record["meta"] if type(record.get("meta")) is dict else {}
        author, case = str(author or ""), (str(Fields(meta | record).get(*ID)), str(record.get("text")))
        is_binary = task_name == "labels" and "label" in record and "accept" not in record
        if not annotators.is_chosen(author) or answer == "ignore" or (answer != "accept" and not is_binary):
            annotators.pass_over(case, record.get("id"), record.get("text"), place)
            continue
        if not annotators.is_first(author, case, place, str(record["label"]) if is_binary else ""):
            continue
        if case in joined and not is_binary:
            mend = "if a later answer corrects an earlier one, settle them with prodigy review"
            place.warn("a Prodigy text was answered more than once, and its answers were joined", mend)
        whole, _ = joined.setdefault(case, (record | {"spans": []}, place))
        if task_name == "spans":
            if record.get("_view_id") == "ner" and side.is_gold:
                place.warn("a Prodigy record answers for one span only, so the gold may lack others", "use ner.manual")
            _add_spans(whole["spans"], record.get("spans") or [], place)
        elif is_binary or "accept" in record:
            labels = {str(record["label"]): answer == "accept"} if is_binary else record["accept"]
            kept = {key: value for key, value in (meta | record).items() if key not in ("label", "answer", "score")}
            yield kept | {"labels": labels}, place
        else:
            place.invalid("a Prodigy record has no label and no choices", "score its spans with the suite spans")
    if task_name == "spans":
        yield from joined.values()


def _add_spans(earlier: list[Record], spans: Any, place: Place) -> None:
    if type(spans) is not list or not all(type(span) is dict for span in spans):
        place.invalid("a Prodigy record's spans are not a list of objects", "save the data set again with db-out")
        return
    known = set(map(_identity, earlier))
    earlier += [span for span in spans if span.get("answer") != "reject" and _identity(span) not in known]


def _identity(span: Record) -> str:
    return str([span.get(key) for key in ("label", "start", "end")])
