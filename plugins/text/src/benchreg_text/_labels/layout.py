"""The record of how one file of labels is read, and the decisions that gold and predictions have in common."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property
from typing import Any

from attrs import Factory, define

from benchreg import is_missing
from benchreg_text._corpus.decision import Decision, Role, decide, named_columns, refuse_candidates, spelt
from benchreg_text._corpus.fields import fold_key, spelling
from benchreg_text._corpus.grid import Grid
from benchreg_text._corpus.records import ID
from benchreg_text._corpus.verdicts import DECISIONS, are_decisions
from benchreg_text._formats.side import Side
from benchreg_text._labels import headings
from benchreg_text._labels.cells import Cells
from benchreg_text._labels.inputs import Others
from benchreg_text._labels.separators import COMMA, MARKS
from benchreg_text._schema import number, schema_of

_SEPARATORS = {MARKS: "semicolons, bars or #", COMMA: "commas"}


class Shape(Enum):
    """Where a file has its answers. Each value is how a run describes it."""

    NAMES = "labels in a column"
    VERDICTS = "a verdict for each text and label"
    COLUMNS = "a column for each label"
    PROBABILITY = "the probability of yes"


@define(repr=False)
class Layout:
    """How one file is read. `entries.read_entries` follows it, and decides nothing.

    `roles` has the heading for each of id, text, text_digest, per, label, value, confidence, confidences and scores
    that the file has. `label_columns` has the label of each column that is one label's. `joins` says that the rows of
    one case are put together. `separator` parts the labels in a cell, except in the `whole_cells`.

    In the `rated` columns a number is a confidence, even 0 or 1. In the `strict` ones a blank is no answer, and in the
    others it is a no. The options leave out the labels of the `unscored` ones. With `is_choice`, a row's one label
    counts however low its confidence. `noes` are the cells that mean no, whose confidence is read only if it is known
    to be that of yes or, with `rates_noes`, that of no. With `reads_nulls`, a null in a mapping is no answer.

    The `attributes` are for `--by` and `--cluster`, and every other column is `left_out`.
    """

    shape: Shape = Shape.NAMES
    roles: dict[str, str] = Factory(dict)
    label_columns: dict[str, str] = Factory(dict)
    joins: bool = False
    separator: str = ""
    whole_cells: frozenset[str] = frozenset()
    rated: set[str] = Factory(set)
    strict: set[str] = Factory(set)
    unscored: set[str] = Factory(set)
    is_choice: bool = False
    noes: set[str] = Factory(set)
    rates_noes: bool = True
    reads_nulls: bool = False
    attributes: list[str] = Factory(list)
    left_out: list[str] = Factory(list)


class Undecided(Exception):
    """A fault was reported under `validate`, and leaves no way to read the file."""


class Draft:
    """A layout in the making, with what is known of its file. `hidden` columns are the gold's, in a file of both."""

    def __init__(self, grid: Grid, side: Side, others: Others, hidden: Iterable[str] = ()) -> None:
        self.grid = grid
        self.side = side
        self.others = others
        self.source = side.root.source
        self.schema = schema_of({**self.source.options, **self.source.prediction_options}, is_gold=side.is_gold)
        self.layout = Layout()
        self.roles = self.layout.roles
        self.cells = {heading: Cells(grid, heading) for heading in grid.columns}
        for heading in hidden:
            self.cells.pop(heading, None)
        named = named_columns(self.cells, headings.ROLES, side)
        self.named = {headings.ROLES[name]: heading for name, heading in named.items()}

    def free(self) -> list[str]:
        """The headings that have no role yet, and that the user has named for none."""
        taken = {*self.roles.values(), *self.named.values(), *self.layout.label_columns}
        return [heading for heading in self.cells if heading not in taken]

    def choose(self, role: str, candidates: Sequence[str]) -> str | None:
        """The column that the user named for a role, or else the one among these that the shared rules leave."""
        if role in self.named:
            return self.named[role]
        if len(candidates) < 2:
            return next(iter(candidates), None)
        columns = {heading: self.grid.columns[heading] for heading in candidates}
        joins = role in ("id", "text") and not self.grid.is_table
        decision = decide("", columns, [Role(role, candidates, joins=joins)], self.side, self.grid.file)
        if decision is None:
            raise Undecided
        if decision.joined:
            self.grid.columns[decision.roles[role]] = list(decision.values(role, columns, len(self.grid)))
            for heading in decision.joined[role]:
                del self.cells[heading]
        return decision.roles[role]

    def assign(self, role: str, heading: str | None) -> None:
        """Give a role its column, if there is one."""
        if heading is not None:
            self.roles[role] = heading

    def refuse(self, cause: str, mend: str) -> Undecided:
        """Report a fault. The caller raises what this returns."""
        self.grid.file.invalid(cause, mend)
        return Undecided()

    def option(self, role: str, heading: str) -> str:
        """The option that gives a role to this column."""
        return f"--set {self.grid.file.codes.columns_option}={role}:{headings.shown(heading)}"

    def is_asked_for(self, heading: str) -> bool:
        """Whether the option `labels` names this column."""
        return self.schema.rename(str(heading)) in self.schema.only

    def is_skipped(self, heading: str) -> bool:
        """Whether `skip_labels` names this column."""
        return self.schema.rename(str(heading)) in self.schema.skipped

    def is_attribute(self, heading: str) -> bool:
        """Whether this column is for `--by` or `--cluster`."""
        return bool(self.source.pick_attributes({heading: ""}))

    @cached_property
    def has_repeats(self) -> bool:
        """Whether some case has several rows."""
        return len(set(self.case_keys)) < len(self.grid)

    @cached_property
    def case_keys(self) -> Sequence[Any]:
        """For each row, a value that the rows of its case share."""
        return case_keys(self.grid, self.roles)

    @property
    def names_only_patients(self) -> bool:
        """Whether nothing tells the notes of one patient apart."""
        return self.roles.keys().isdisjoint(("id", "text", "text_digest"))

    def differs_within_a_case(self, heading: str) -> bool:
        """Whether the rows of some case have different values in this column."""
        values = map(str, self.grid.columns[heading])
        return len(set(zip(self.case_keys, values, strict=True))) > len(set(self.case_keys))

    def finish(self) -> Layout:
        """The layout, which is also reported to the user."""
        layout = self.layout
        used = {*self.roles.values(), *layout.label_columns}
        spare = [heading for heading in self.cells if heading not in used and heading != "schema_version"]
        layout.attributes = [heading for heading in spare if self.side.is_gold and self.is_attribute(heading)]
        layout.left_out = [heading for heading in spare if heading not in layout.attributes]
        self._check_rejected_rows()
        form = layout.shape.value
        if layout.shape is Shape.NAMES and layout.joins:
            form = "a row for each label"
        if layout.separator:
            form += f", separated by {_SEPARATORS[layout.separator]}"
        roles = dict(sorted(self.roles.items(), key=lambda item: item[0] != "id"))
        decision = Decision(f"{self.grid.format} with {form}", roles, tuple(map(str, layout.left_out)))
        self.side.account(decision, self.grid.file, self.grid.noun)
        lists = {"labels": map(str, layout.label_columns), "attributes": map(str, layout.attributes)}
        self.source.account(self.side.name, roles=lists)
        return layout

    def _check_rejected_rows(self) -> None:
        """A row that its annotator turned down is no gold, but may be a no or a case that nobody answered."""
        for heading in spelt(DECISIONS, self.layout.left_out) if self.side.is_gold else ():
            words = {spelling(value).lower() for value in self.cells[heading].filled}
            if are_decisions(words) and not self.is_skipped(heading):
                name = headings.shown(heading)
                mend = f"if so, remove those rows or correct their labels; if not, add --set skip_labels={name}"
                raise self.refuse(f"{name} may say that some rows were turned down", mend)


def case_keys(grid: Grid, roles: dict[str, str]) -> Sequence[Any]:
    """For each row, its ID or else its text, together with its value under `per`."""
    ids = grid.columns[roles["id"]] if "id" in roles else [None] * len(grid)
    kinds = set(map(type, ids))
    if "per" not in roles and (kinds == {int} or (kinds == {str} and all(ids))):
        return ids
    blank = [None] * len(grid)
    names = ("per", "text", "text_digest")
    patients, texts, digests = (grid.columns[roles[name]] if name in roles else blank for name in names)
    keys: list[tuple[str, ...]] = []
    for patient, name, text, digest in zip(patients, ids, texts, digests, strict=True):
        if name is None or name == "":
            keys.append((str(patient), str(text), str(digest)))
        else:
            keys.append((str(patient), name if type(name) is str else spelling(name)))
    return keys


def choose_case_columns(draft: Draft) -> None:
    """Find the columns that say which case a row is for."""
    per = draft.source.options["per"]
    draft.assign("per", next(iter(spelt([per] if per else [], draft.cells)), None))
    draft.assign("text_digest", draft.choose("text_digest", spelt(["text_digest"], draft.free())))
    draft.assign("text", draft.choose("text", _text_candidates(draft)))
    found = draft.choose("id", _id_candidates(draft))
    if found != draft.roles.get("per"):
        draft.assign("id", found)
    if not draft.roles:
        raise draft.refuse(f"the file has no {draft.grid.noun} id or text", draft.grid.file.naming("text", "id"))


def _text_candidates(draft: Draft) -> list[str]:
    found = spelt(headings.TEXTS, draft.free())
    if len(found) > 1:
        # A column sentence may hold its number.
        found = [heading for heading in found if _has_words(draft.cells[heading])] or found
    if found:
        # Recorded predictions score the same whichever of the gold's texts is read.
        return found[:1] if draft.side.is_gold and len(found) > 1 and draft.others.inputs else found
    if spelt(ID, draft.cells) and not draft.side.is_gold:
        return []
    found = spelt(headings.OTHER_TEXTS[:1] if spelt(ID, draft.cells) else headings.OTHER_TEXTS, draft.free())
    return [heading for heading in found if not draft.cells[heading].has_structures][:1]


def _has_words(cells: Cells) -> bool:
    return any(type(value) is str and number(value) is None and not is_missing(value) for value in cells.values)


def _id_candidates(draft: Draft) -> list[str]:
    """The columns that could pair the two sides. The shared rules choose among those that remain."""
    free, others, side = draft.free(), draft.others, draft.side
    known = spelt(ID, free)
    if not side.is_gold:
        as_gold = [heading for heading in free if fold_key(heading) == side.gold_key("id")]
        return as_gold if as_gold and (side.gold_has_twin_ids or as_gold[0] not in known) else known
    if others.keys and not any(map(others.have, (*ID, *headings.TEXTS, "text_digest"))):
        shared = [heading for heading in free if headings.ends_in_id(heading) and others.have(heading)]
        return [heading for heading in shared if not draft.is_attribute(heading)] or known
    if len(known) < 2:
        return known
    if others.have("schema_version"):
        # Saved predictions have the IDs that were chosen with no predictions in view.
        return known[:1]
    if any(None in draft.grid.columns[heading] for heading in known):
        return known
    fitting = [heading for heading in known if _names_one_text(draft, heading) and not draft.is_attribute(heading)]
    is_paired_by_id = any(map(others.have, ID)) and not side.is_shared
    if not fitting or (is_paired_by_id and not any(map(others.have, fitting))):
        return known
    sizes = {len(set(map(str, draft.grid.columns[heading]))) for heading in fitting}
    if len(sizes) > 1 and not is_paired_by_id and "text" in draft.roles and "id" not in draft.named:
        refuse_candidates("id", fitting, draft.grid.file)
        raise Undecided
    return fitting


def _names_one_text(draft: Draft, heading: str) -> bool:
    """Whether rows with the same value here have the same text. The ID of a sentence's document has not."""
    if "text" not in draft.roles:
        return True
    ids = list(map(str, draft.grid.columns[heading]))
    texts = map(str, draft.grid.columns[draft.roles["text"]])
    return len(set(zip(ids, texts, strict=True))) == len(set(ids))
