"""Prodigy's `db-out`: each record is a question with the annotator's answer."""

from __future__ import annotations

from benchreg_text._corpus.records import Records, record_id
from benchreg_text._formats.side import Side


def answer_records(records: Records, side: Side, task_name: str) -> Records:
    """The records that were accepted. A rejected label is a false one, and a rejected text is not annotated."""
    authors: dict[str, object] = {}
    unanswered = {}
    for record, place in records:
        answer, author = record.get("answer", "accept"), record.get("_annotator_id") or record.get("_session_id")
        if side.only_names([author]):
            continue
        is_binary = task_name == "labels" and "label" in record and "accept" not in record
        question = str(record.get("text"))
        if side.annotator not in (None, author) or answer == "ignore" or (answer != "accept" and not is_binary):
            unanswered[question] = record, place
            continue
        first = authors.setdefault(f"{record['label']} {question}" if is_binary else question, author)
        authors.setdefault(question, author)
        if first != author:
            option = "annotator" if side.is_gold else "prediction_annotator"
            place.invalid("a Prodigy text has answers of several annotators", f"choose one with --set {option}=NAME")
        elif task_name == "labels":
            if not is_binary and "accept" not in record:
                place.invalid("a Prodigy record has no label and no choices", "score its spans with the suite spans")
                continue
            labels = {str(record["label"]): answer == "accept"} if is_binary else record["accept"]
            meta = record["meta"] if type(record.get("meta")) is dict else {}
            kept = {key: value for key, value in (meta | record).items() if key not in ("label", "answer", "score")}
            yield kept | {"labels": labels}, place
        else:
            if record.get("_view_id") == "ner" and side.is_gold:
                place.warn("a Prodigy record answers for one span only, so the gold may lack others", "use ner.manual")
            spans = record.get("spans") or []
            if type(spans) is list:
                spans = [span for span in spans if type(span) is not dict or span.get("answer") != "reject"]
            yield record | {"spans": spans}, place
    for question, (record, place) in unanswered.items():
        if question not in authors:
            side.leave_out(record_id(record.get("id"), place), record.get("text"), place, "was ignored or rejected")
