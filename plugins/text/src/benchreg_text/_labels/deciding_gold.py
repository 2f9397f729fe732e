"""Deciding how a file of gold is read."""

from __future__ import annotations

from benchreg_text._corpus.decision import spelt
from benchreg_text._corpus.fields import fold_key, spelling
from benchreg_text._labels import headings
from benchreg_text._labels.answers import flag
from benchreg_text._labels.deciding import (
    find_label_column,
    find_statement,
    may_be_a_label,
    take_label_columns,
    take_verdicts,
)
from benchreg_text._labels.deciding_names import check_one_author, holds_lists, take_names
from benchreg_text._labels.headings import is_one_of
from benchreg_text._labels.layout import Draft, Layout, choose_case_columns
from benchreg_text._options import read_columns, read_pairs


def decide_gold(draft: Draft) -> Layout:
    """The layout of a file of gold. Raises `Undecided`."""
    choose_case_columns(draft)
    label = find_label_column(draft)
    if label is None and not find_statement(draft):
        labels = [heading for heading in draft.free() if _is_gold_label(draft, heading)]
        take_label_columns(draft, {heading: spelling(heading) for heading in labels})
        _check_bookkeeping(draft, labels)
        if draft.layout.joins:
            check_one_author(draft)
    elif not take_verdicts(draft, label):
        take_names(draft)
        draft.layout.reads_nulls = True
        if _has_one_class_each(draft):
            draft.layout.strict.add(draft.roles["label"])
    return draft.finish()


def _is_gold_label(draft: Draft, heading: str) -> bool:
    if draft.side.is_shared and _is_the_systems(draft, heading):
        return False
    if draft.is_asked_for(heading):
        return True
    if not may_be_a_label(draft, heading):
        return False
    cells = draft.cells[heading]
    if not cells.are_verdicts:
        # If the system gives it as a label, cells that are neither yes nor no must not make it vanish.
        return cells.has_flags and draft.others.name_label(heading)
    if headings.ends_in_id(heading):
        return cells.are_flags and (draft.others.have(heading) or draft.others.name_label(heading))
    return True


def _check_bookkeeping(draft: Draft, labels: list[str]) -> None:
    """A column such as qc_pass is a label only if it stands alone, or if an option or the other side says so."""
    if len(labels) < 2 or draft.schema.only or "is_training" in draft.source.shared:
        return
    for heading in filter(headings.may_be_bookkeeping, labels):
        if draft.is_skipped(heading) or draft.schema.rename(str(heading)) in draft.schema.named:
            continue
        if not draft.others.have(heading) and not draft.others.name_label(heading):
            name = headings.shown(heading)
            mend = f"leave it out with --set skip_labels={name}, or name all the labels with --set labels="
            raise draft.refuse(f"the column {name} may describe the annotators' work, and be no label", mend)


def _is_the_systems(draft: Draft, heading: str) -> bool:
    """Whether a column holds predictions, in a file of both sides."""
    options = draft.source.prediction_options
    named = [*read_pairs(options, "prediction_map"), *read_columns(options, "prediction_columns").values()]
    rated = headings.rated_name(heading)
    return is_one_of(heading, [*named, *headings.PREDICTED]) or bool(rated and spelt([rated], draft.cells))


def _has_one_class_each(draft: Draft) -> bool:
    """Whether a blank is then unanswered. Among lists, or beside a single label, it says that no label holds."""
    heading = draft.roles["label"]
    cells = draft.cells[heading]
    if holds_lists(draft):
        return False
    if cells.are_flags:
        return cells.has_noes or _others_have_classes(draft)
    if draft.layout.joins or is_one_of(heading, headings.LISTS):
        return False
    classes = {fold_key(value) for value in cells.filled}
    return len(classes) != 1 or _others_have_classes(draft)


def _others_have_classes(draft: Draft) -> bool:
    """Under `agree`, one who has only begun may have met a single class, where the others' files show several."""
    if "references" not in draft.source.shared:
        return False
    names = {fold_key(name) for name in draft.others.listed_labels}
    cells = draft.cells[draft.roles["label"]]
    if cells.are_flags:
        # Ones and blanks may be how this annotator writes yes and no, but the word yes has a word for no.
        return False in map(flag, names) and any(spelling(cell).lower() == "yes" for cell in cells.filled)
    return len(names) > 1
