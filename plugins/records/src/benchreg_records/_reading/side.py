"""One input, the gold or the predictions, on its way from a file to records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from attrs import Factory, define

from benchreg import Refusal, Source, UsageError, fold_name, match_name, shown_id, suggest
from benchreg_records._form import Fields, named
from benchreg_records._reading.raw import Raw

ID_NAMES = ("id", "record_id", "note_id", "report_id", "document_id", "doc_id", "case_id", "study_id", "record")
WHO_ABSTRACTED = ("annotator", "abstractor", "reviewer")
REPEATED_ID = ("two rows have one ID", "keep one row for each record; two abstractors' rows go in two files")
ROLE_NAMES = {
    "text": ("text", "note_text", "report_text"),
    "field": ("field", "field_name", "variable"),
    "value": ("value",),
}


@define(eq=False, repr=False)
class Side:
    """The records of one input, with what has been decided about them. Each list has an entry for each record.

    `columns` are the user's own headings for roles. `keys` are the headings or top-level keys that may be fields.
    `ids` has each column that could pair the records, the surest first. `checkboxes` has each checkbox's headings, and
    `further_cells` what the unread columns hold in rows of field and value, by ID, field and value.
    """

    name: str
    source: Source
    file: str
    columns: Mapping[str, str]
    #: The fields that are known before it is read: a schema's for the gold, and the gold's for the predictions.
    known_fields: Fields = Factory(Fields)
    format: str = ""
    is_table: bool = False
    #: Whether every record has every key. REDCap's JSON is read as a table, and may still leave a key out.
    has_columns: bool = False
    has_semicolons: bool = False
    is_long: bool = False
    is_redcap: bool = False
    is_labelled: bool = False
    is_saved: bool = False
    is_wrapped: bool = False
    keys: list[str] = Factory(list)
    records: list[Raw] = Factory(list)
    lines: Sequence[int] = Factory(list)
    ids: dict[str, list[str]] = Factory(dict)
    texts: list[Any] = Factory(list)
    attributes: list[Mapping[str, Any]] = Factory(list)
    roles: dict[str, str | list[str]] = Factory(dict)
    left_out: list[str] = Factory(list)
    checkbox_columns: set[str] = Factory(set)
    checkboxes: dict[str, set[str]] = Factory(dict)
    further_cells: dict[str, dict[tuple[str, str, str], set[str]]] = Factory(dict)

    @property
    def code(self) -> str:
        """The code of its refusals."""
        return f"records_{self.name}_invalid"

    @property
    def option(self) -> str:
        """The option that gives its own headings."""
        return "columns" if self.name == "gold" else "prediction_columns"

    @property
    def noun(self) -> str:
        """What its keys are called."""
        return "column" if self.is_table else "key"

    @property
    def own_ids(self) -> list[str]:
        """Each record's ID."""
        return next(iter(self.ids.values()))

    def fault(self, place: int, cause: str, mend: str) -> None:
        """Report what is wrong with one record. Under `validate` the reading goes on."""
        detail = shown_id(self.own_ids[place]) if self.ids else ""
        cause = f"in the {self.name}, {cause}"
        self.source.fault(self.code, cause, mend, file=self.file, line=self.lines[place], detail=detail)

    def refuse(self, cause: str, mend: str) -> NoReturn:
        """Stop at what is wrong with the whole input."""
        raise Refusal(self.code, f"in the {self.name}, {cause}", mend)

    def headings_for(self, role: str, names: Sequence[str]) -> list[str]:
        """The key that the user gave for a role, or else those that have one of its usual names, in their order."""
        if role in self.columns:
            chosen = match_name(self.columns[role], self.keys)
            if chosen is None:
                self.refuse(f"no {self.noun} has the name that {self.option} gives for {role}", "correct the option")
            return [chosen]
        wanted = [name.replace("_", "") for name in names]
        folded = {key: fold_name(key).replace("_", "") for key in self.keys}
        found = [key for key in self.keys if folded[key] in wanted]
        return sorted(found, key=lambda key: wanted.index(folded[key]))

    def only(self, role: str, keys: Sequence[str]) -> str:
        """The key for a role. Several candidates must hold the same."""
        for key in keys[1:]:
            if any(record.get(key) != record.get(keys[0]) for record in self.records):
                cause = f"{named(keys, self.noun)} could each be the {role}"
                self.refuse(cause, f"choose one with --set {self.option}={role}:HEADING")
        return keys[0]

    def take(self, key: str) -> list[Any]:
        """Remove a key from the records, and return its values."""
        self.keys.remove(key)
        return [record.pop(key, None) for record in self.records]

    def keep(self, places: Sequence[int]) -> None:
        """Keep the records at these places alone."""
        self.records = [self.records[place] for place in places]
        self.lines = [self.lines[place] for place in places]
        self.ids = {key: [ids[place] for place in places] for key, ids in self.ids.items()}
        if self.texts:
            self.texts = [self.texts[place] for place in places]
        if self.attributes:
            self.attributes = [self.attributes[place] for place in places]

    def account(self) -> None:
        """Say how it was read."""
        left_out = {"field" if self.is_long else self.noun: self.left_out}
        self.source.account(self.name, self.format, file=self.file, roles=self.roles, left_out=left_out)


def own_headings(option: str, entries: Sequence[str] | None) -> dict[str, str]:
    """The headings by role, from entries such as id:mrn."""
    roles = ["id", *ROLE_NAMES]
    headings = {}
    for entry in entries or ():
        role, _, heading = entry.partition(":")
        if role.strip() not in roles or not heading.strip() or role.strip() in headings:
            raise UsageError(f"The option {option} takes ROLE:HEADING, once for a role. {suggest(role, roles)}")
        headings[role.strip()] = heading.strip()
    return headings
