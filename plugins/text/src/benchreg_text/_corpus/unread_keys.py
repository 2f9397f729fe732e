"""Whether a key that a file of spans leaves out shows that the file was misread."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from benchreg import fold_name, looks_like_heading
from benchreg_text._corpus.decision import Columns, Decision, refuse_candidates
from benchreg_text._corpus.fields import as_offset, fold_key, plain, spelling
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.verdicts import check_unread_verdicts

if TYPE_CHECKING:
    from benchreg_text._formats.side import Side

_KIND = re.compile(r"(?!note|doc|report|section|source|file|record|match|sub)\w*(?:label|type|class|tag|category)|ner")
_AUTHOR = re.compile(r"who|\w+_by|(?:reviewer|abstractor|reader|labell?er|author|user|model|system|run)(?:_?name|_id)?")
_NOTE_NAME = re.compile(r"(?!span|entity|ann|mention|concept|label|row)\w+_id|accession\w*|file_?(?:name)?")


def check_unread_keys(columns: Columns, notes: Sequence[Hashable], decision: Decision, side: Side, file: Place) -> None:
    """Refuse a `file` whose spans have these `columns`, if the `decision` leaves out what belongs to the answer.

    `notes` has a value for each span, which the spans of one text share.
    """
    if not decision.left_out:
        return
    check_unread_verdicts(columns, decision, side, file)
    if not side.task or "label" not in decision.roles:
        return
    headings = [heading for heading in decision.left_out if heading in columns and looks_like_heading(heading)]
    if "label" not in side.columns:
        _check_label(columns, notes, decision, headings, side, file)
        _note_other_answers(columns, decision, headings, side)
    _check_one_author(columns, notes, decision, headings, side, file)


def _check_label(
    columns: Columns, notes: Sequence[Hashable], decision: Decision, headings: list[str], side: Side, file: Place
) -> None:
    """What is read as the label may describe the whole note, or be the span's own words."""
    label = decision.roles["label"]
    rivals = [heading for heading in headings if _KIND.fullmatch(fold_key(heading))]
    if not rivals or not side.is_gold:
        return
    own = list(map(spelling, columns[label]))
    are_words = _are_as_long_as_spans(own, columns, decision)
    if _varies(own, notes) and not are_words:
        return
    has_several = len(set(notes)) < len(notes)
    for heading in rivals:
        values = list(map(spelling, columns[heading]))
        is_of_spans = _varies(values, notes) if has_several else len(set(values)) > 1
        if values == own or not (is_of_spans or are_words):
            continue
        # A name that both sides share settles it, if the other side has no second candidate.
        if side.is_shared or any(_KIND.fullmatch(key) for key in side.other_keys - {fold_key(label)}):
            refuse_candidates("label", [label, heading], file)
            return


def _varies(values: Sequence[str], notes: Sequence[Hashable]) -> bool:
    """Whether the spans of some one text have different values."""
    pairs = {(note, value) for note, value in zip(notes, values, strict=True) if value}
    return len(pairs) > len({note for note, _ in pairs})


def _are_as_long_as_spans(values: Sequence[str], columns: Columns, decision: Decision) -> bool:
    for value, (start, end) in zip(values, _offsets(columns, decision, len(values)), strict=True):
        if value and (type(start) is not int or type(end) is not int or end - start != len(value)):
            return False
    return any(values)


def _offsets(columns: Columns, decision: Decision, size: int) -> list[tuple[Any, Any]]:
    starts, ends = (map(plain, decision.values(role, columns, size)) for role in ("start", "end"))
    return list(zip(map(as_offset, starts), map(as_offset, ends), strict=True))


def _note_other_answers(columns: Columns, decision: Decision, headings: list[str], side: Side) -> None:
    """If the labels that were read all turn out to be the gold's, a second column of labels was the system's."""
    if side.is_gold or not headings:
        return
    own = list(map(spelling, columns[decision.roles["label"]]))
    for heading in headings:
        values = list(map(spelling, columns[heading]))
        names = set(values) - {""}
        if values != own and 2 * len(names.intersection(own)) >= len(names) > 0:
            side.root.source.shared["other_answers"] = "label:HEADING"


def _check_one_author(
    columns: Columns, notes: Sequence[Hashable], decision: Decision, headings: list[str], side: Side, file: Place
) -> None:
    """One place that two people or models have marked shows that the file holds the work of each."""
    for heading in headings:
        if not _AUTHOR.fullmatch(fold_name(heading)) or "annotator" in side.columns:
            continue
        places = [repr(place) for place in zip(notes, _offsets(columns, decision, len(notes)), strict=True)]
        if "start" in decision.roles and _varies(list(map(spelling, columns[heading])), places):
            chooser = "annotator" if side.is_gold else "prediction_annotator"
            option = f"--set {file.codes.columns_option}=annotator:{heading} --set {chooser}=ID"
            cause = f"the rows of one span differ in {heading}, which may name who made them"
            file.invalid(cause, f"choose one with {option}, or rename the column to score them all")
            return


def check_numbering(columns: Columns, decision: Decision, side: Side, file: Place) -> None:
    """Refuse predictions whose plain `id` pairs them otherwise than a name of the note that both sides also have."""
    key = decision.roles.get("id")
    if side.is_gold or key is None or fold_key(key) != "id" or "id" in side.columns or not side.task:
        return
    for heading in decision.left_out:
        if heading not in columns or not _NOTE_NAME.fullmatch(fold_name(heading)):
            continue
        own = set(zip(map(spelling, columns[key]), map(spelling, columns[heading]), strict=True))
        theirs = side.other_pairs(key, heading)
        names = {name for _, name in own}
        is_one_each = len(own) == len(names) == len(dict(own)) and len(theirs) == len(dict(theirs))
        if is_one_each and "" not in names and names <= {name for _, name in theirs} and not own <= theirs:
            mend = f"choose with --set columns=id:{heading} or --set columns=id:{key}"
            file.invalid(f"{key} and {heading} pair the predictions with different texts", mend)
