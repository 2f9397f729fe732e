"""Deciding which columns of the predictions are labels, where each label has a column."""

from __future__ import annotations

from collections.abc import Collection

from benchreg_text._classes import Classes
from benchreg_text._corpus.fields import spelling
from benchreg_text._labels import headings
from benchreg_text._labels.deciding import (
    may_be_a_label,
    take_label_columns,
)
from benchreg_text._labels.gold_reading import GoldReading
from benchreg_text._labels.headings import is_one_of, shown
from benchreg_text._labels.layout import Draft
from benchreg_text._schema import schema_of


def _label_of(draft: Draft, heading: str, classes: Classes) -> str:
    return classes.respell(draft.schema.rename(spelling(heading)))


def take_columns(draft: Draft, gold: GoldReading) -> None:
    """A column for each label. A gold of such columns says which labels were asked, and so which columns count."""
    classes = gold.classes
    is_open = not gold.has_label_columns
    asked = {*classes.names, *draft.schema.only, *gold.blank_columns()}
    labels = asked_columns(draft, classes, asked)
    if draft.side.is_shared and not labels:
        mend = draft.grid.file.naming("label", otherwise="rename its columns to the gold's with prediction_map")
        raise draft.refuse("one file is both sides, and no column is known to be the system's", mend)
    found = {_label_of(draft, label, classes) for label in labels.values()}
    if is_open:
        labels |= _further_columns(draft, labels, classes)
    else:
        _check_all_answered(draft, gold, found)
    take_label_columns(draft, labels)
    if draft.layout.joins and any(map(draft.differs_within_a_case, labels)):
        draft.layout.joins = False
    mark_rated(draft, list(labels))


def asked_columns(draft: Draft, classes: Classes, asked: Collection[str | None]) -> dict[str, str]:
    """The columns of the labels that were asked, each with its label. One may be headed prob_food, for food."""
    found = {}
    affixed: dict[str, list[str]] = {}
    for heading in draft.free():
        label = _label_of(draft, heading, classes)
        rated = headings.rated_name(heading)
        if label and label in asked:
            found[heading] = spelling(heading)
        elif rated and _label_of(draft, rated, classes) in classes.names and not is_one_of(rated, ["y"]):
            affixed.setdefault(_label_of(draft, rated, classes), []).append(heading)
    answered = {_label_of(draft, heading, classes) for heading in found}
    for label, (first, *others) in affixed.items():
        if label in answered:
            continue
        if others:
            cause = f"both {shown(first)} and {shown(others[0])} could answer for one label"
            raise draft.refuse(cause, f"choose with --set prediction_map={shown(first)}:LABEL")
        found[first] = headings.rated_name(first) or label
    return found


def _further_columns(draft: Draft, known: Collection[str], classes: Classes) -> dict[str, str]:
    """The columns of labels that no gold has, at which the system can only be wrong."""
    found = {}
    for heading in draft.free():
        rated = headings.rated_name(heading)
        is_twin = rated is not None and _label_of(draft, rated, classes) in classes.names
        if heading not in known and not is_twin and _rates_a_label(draft, heading):
            found[heading] = spelling(heading)
    if found and not known and classes.names and not draft.schema.only - {classes.yes}:
        mend = draft.grid.file.naming(
            "label", otherwise="give columns the gold's names with --set prediction_map=FROM:TO"
        )
        raise draft.refuse("no column of the predictions is for a label of the gold", mend)
    return found


def _rates_a_label(draft: Draft, heading: str) -> bool:
    """Whether a column is that of a label which no gold has. Only with a threshold may its numbers be of any size."""
    if not may_be_a_label(draft, heading) or headings.ends_in_id(heading) or headings.may_be_bookkeeping(heading):
        return False
    cells = draft.cells[heading]
    return cells.are_ratings or (draft.side.threshold is not None and cells.are_numbers)


def _check_all_answered(draft: Draft, gold: GoldReading, answered: set[str]) -> None:
    """A column that only the gold has is a label that the system misses, or else no label at all."""
    schema = schema_of(draft.source.options, is_gold=True)
    is_chosen = schema.only and not gold.classes.is_settled
    if is_chosen or draft.source.prediction_options.get("missing") == "empty":
        return
    for label in sorted(gold.classes.names - answered):
        if schema.keeps(label):
            name = shown(label)
            mend = (
                f"leave it out with --set skip_labels={name}, give the system's column that name with "
                f"--set prediction_map=HEADING:{name}, or score it as missed with --set missing=empty"
            )
            raise draft.refuse(f"the gold has a column {name}, and the predictions have none for it", mend)


def mark_rated(draft: Draft, columns: list[str]) -> None:
    """Note which of these columns hold confidences, and not only verdicts."""
    layout = draft.layout
    layout.rated = {heading for heading in columns if not draft.cells[heading].are_flags}
    # Among confidences, a blank is one too low to write.
    layout.strict -= layout.rated
