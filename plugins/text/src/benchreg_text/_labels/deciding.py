"""Deciding which columns of a file hold its answers, and in which layout."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from benchreg_text._corpus.decision import spelt
from benchreg_text._corpus.fields import CONFIDENCE
from benchreg_text._corpus.records import ID
from benchreg_text._labels import headings
from benchreg_text._labels.answers import flag
from benchreg_text._labels.headings import is_one_of, shown
from benchreg_text._labels.layout import Draft, Shape


def may_be_a_label(draft: Draft, heading: str) -> bool:
    """Whether nothing in a heading speaks against its being a label's."""
    return not (headings.is_never_a_label(heading) or is_one_of(heading, ID) or draft.is_attribute(heading))


def find_label_column(draft: Draft) -> str | None:
    """The column under one of the usual headings for labels, if there is one."""
    free = draft.free()
    usual = [] if draft.side.is_gold else spelt(headings.PREDICTED, free)
    found = usual or spelt(headings.GOLD, free)
    if len(found) > 1 and draft.has_repeats:
        found = _without_names(draft, found)
    label = draft.choose("label", found)
    if label is not None:
        return label
    found = spelt(headings.CLASSES, free)
    beside = [heading for heading in free if heading not in found and may_be_a_label(draft, heading)]
    if found and not draft.has_repeats and any(are_values(draft, heading) for heading in beside):
        return None
    return draft.choose("label", found)


def _without_names(draft: Draft, found: list[str]) -> list[str]:
    """In rows with a verdict for each label, one of the usual headings has the names and another the verdicts."""
    verdicts = [heading for heading in found if are_values(draft, heading)]
    return verdicts if verdicts and find_statement(draft) in found else found


def find_statement(draft: Draft) -> str | None:
    """The column that could name the label of a row with a verdict."""
    if "statement" in draft.named:
        return draft.named["statement"]
    found = [*filter(None, [draft.named.get("label")]), *spelt(headings.STATEMENTS, draft.free())]
    for heading in found:
        if not are_values(draft, heading) or (draft.has_repeats and is_one_of(heading, headings.STATEMENTS[1:])):
            return heading
    return None


def are_values(draft: Draft, heading: str) -> bool:
    """Whether a column holds verdicts or, in predictions, confidences."""
    cells = draft.cells[heading]
    return cells.are_verdicts if draft.side.is_gold else cells.are_ratings


def take_verdicts(draft: Draft, label: str | None) -> bool:
    """Read the file as a row for each text and label with its verdict, if it is one. Else `label` gets its role."""
    statement = find_statement(draft)
    value = None
    if label is None:
        label = statement
    elif statement not in (None, label) and are_values(draft, label) and _names_rows(draft, statement):
        label, value = statement, label
    assert label is not None
    draft.assign("label", label)
    if value is None or "value" in draft.named:
        # With the labels' names under another heading, the file's own column label has the verdicts.
        usual = [*headings.VALUES, *(["label"] if "label" in draft.named and draft.side.is_gold else [])]
        found = [heading for heading in spelt(usual, draft.free()) if are_values(draft, heading)]
        if are_values(draft, label) and not draft.has_repeats:
            found = []
        value = draft.choose("value", found) or _varying_verdict(draft)
    if value is None:
        if is_one_of(label, headings.STATEMENTS[1:]) and "label" not in draft.named and not is_rated(draft):
            raise draft.refuse("the rows do not say whether each label holds", draft.grid.file.naming("value"))
        return False
    draft.assign("value", value)
    draft.layout.shape = Shape.VERDICTS
    draft.layout.joins = True
    draft.layout.strict.add(value)
    return True


def is_rated(draft: Draft) -> bool:
    """Whether the rows have a confidence."""
    return not draft.side.is_gold and bool("confidence" in draft.named or spelt(CONFIDENCE, draft.free()))


def _names_rows(draft: Draft, statement: str | None) -> bool:
    """With one row for each case, a column label beside the predictions is more likely a copy of the gold."""
    return draft.has_repeats or not is_one_of(statement, ["label"])


def _varying_verdict(draft: Draft) -> str | None:
    """A column that is true in some rows of a case and false in others may say which of their labels hold."""
    if not draft.has_repeats:
        return None
    keys = draft.case_keys
    label = draft.roles["label"]
    found = []
    for heading in draft.free():
        is_other = draft.is_skipped(heading) or is_one_of(heading, (*headings.GOLD, *headings.PREDICTED, *CONFIDENCE))
        if not is_other and draft.cells[heading].are_verdicts and varies(keys, draft.grid.columns[heading]):
            found.append(heading)
    if not found or draft.cells[label].are_flags:
        return None
    if len(found) == 1 and (is_one_of(found[0], headings.VERDICTS) or _lists_every_label(keys, draft, label)):
        return found[0]
    cause = f"the column {shown(found[0])} could say whether each row's label holds"
    mend = f"if it does, add {draft.option('value', found[0])}; if not, add --set skip_labels={shown(found[0])}"
    if len(found) > 1:
        cause = "several columns could say whether each row's label holds"
        mend = f"say which does with --set {draft.grid.file.codes.columns_option}=value:HEADING"
    raise draft.refuse(cause, mend)


def varies(keys: Sequence[Any], column: Sequence[Any]) -> bool:
    """Whether the rows with one key have both true and false in a column."""
    seen = set(zip(keys, map(flag, column), strict=True))
    return any(holds and (key, False) in seen for key, holds in seen)


def _lists_every_label(keys: Sequence[Any], draft: Draft, label: str) -> bool:
    """Whether each case has a row for each label, which would make no sense without verdicts."""
    names = list(map(str, draft.grid.columns[label]))
    return len(set(zip(keys, names, strict=True))) == len(set(keys)) * len(set(names))


def take_label_columns(draft: Draft, labels: dict[str, str]) -> None:
    """Read the file as one with a column for each label. `labels` has the label of each heading."""
    if not labels:
        mend = draft.grid.file.naming("label", otherwise="give label or labels, or a column of 0 and 1 for each label")
        if spelt(("spans", "entities", "findings"), draft.cells):
            mend = "score its spans with the suite spans"
        raise draft.refuse("the file has no labels", mend)
    layout = draft.layout
    layout.shape = Shape.COLUMNS
    layout.label_columns = labels
    layout.joins = "id" in draft.roles and draft.has_repeats
    layout.strict = {heading for heading in labels if draft.cells[heading].has_noes}
    layout.unscored = {heading for heading in labels if draft.is_skipped(heading)}
    if draft.side.is_gold and draft.schema.only:
        layout.unscored.update(heading for heading in labels if not draft.is_asked_for(heading))
