"""`--attributes`: a table with a row for each case's ID."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from benchreg._contract.attributes import attribute_key, key_for
from benchreg._contract.source import Source
from benchreg._errors import BadData, Refusal, UsageError, log
from benchreg._io.files import PathChoice
from benchreg._io.missing import is_missing
from benchreg._tables.cells import format_object, tidy
from benchreg._tables.columns import Column
from benchreg._tables.frames import FrameRecords, as_records
from benchreg._tables.reading import read_table
from benchreg._tables.sheet import Sheet

AttributeChoice: TypeAlias = PathChoice | Mapping[Any, Mapping[str, Any]] | Iterable[Mapping[str, Any]]
_Ids: TypeAlias = Mapping[str, Sequence[object]]
_Records: TypeAlias = Sequence[Mapping[str, Any]]

INVALID = "attributes_invalid"
_ID_NAMES = ("id", "note_id", "case_id", "document_id", "doc_id")


def value_text(value: object) -> str:
    """An ID or an attribute's value in one spelling, whatever wrote it. No value is ""."""
    (text,) = tidy([format_object(value)])
    # A column with a blank in it comes out of a data frame as decimals.
    if is_missing(text):
        return ""
    if text.endswith(".0") and text[:-2].isdecimal():
        return text[:-2]
    return text


class AttributeTable:
    """The attributes that a run needs, by ID. An ID may lack its folder, its file's ending or its leading zeros.

    `id_names` are the headings that may hold the cases' IDs, the best first, where an option has chosen them. Of the
    usual ones, that which the cases' own file uses is taken. Failing that, all that fit the cases must agree.
    """

    def __init__(self, choice: AttributeChoice, source: Source, id_names: Sequence[str], case_noun: str) -> None:
        self._source = source
        self._sheet: Sheet | None = None
        names = id_names or (*_ID_NAMES, case_noun)
        if isinstance(choice, str | os.PathLike):
            self._sheet, ids, records = _read(choice, source, names)
        else:
            ids, records = _given(choice, names)
        rows = list(map(source.pick_attributes, records))
        weights = source.pick_attributes.weights or ""
        first_ids = map(value_text, next(iter(ids.values())))
        #: A row for each ID that has a sampling weight.
        self.weighted: list[dict[str, Any]] = []
        if source.is_sample:
            by_id = {name: row for name, row in zip(first_ids, rows, strict=True) if row.get(weights)}
            self.weighted = list(by_id.values())
        if id_names:
            chosen = list(ids)[:1]
        else:
            chosen = _shared_name(ids, source) or list(ids)
        self._indexes = {name: _Index(ids[name], rows) for name in chosen}
        self._unused = [name for name in ids if name not in chosen]
        self._fitting: set[str] = set()
        if len(chosen) == 1 and self._indexes[chosen[0]].repeated:
            raise _repeated_id()

    def row(self, case_id: str) -> dict[str, Any] | None:
        """A case's attributes, if it has a row."""
        found = {}
        for name, index in self._indexes.items():
            row = index.row(case_id)
            if row is not None:
                found[name] = row
        if not found:
            return None
        if not self._fitting:
            self._fitting = set(found)
            self._account()
        self._fitting.intersection_update(found)
        first, *others = found.values()
        if not self._fitting or any(row is not first and _texts(row) != _texts(first) for row in others):
            cause = f"in --attributes, the columns {' and '.join(self._indexes)} give the cases different rows"
            raise BadData(INVALID, cause, "rename or remove the one that does not hold the cases' IDs")
        return first

    def _account(self) -> None:
        """Say how the table was read, now that a case has shown which of its columns hold IDs."""
        if self._sheet is None:
            self._source.account("attributes", "records", roles={"id": sorted(self._fitting)})
            return
        unused = [*self._unused, *(self._indexes.keys() - self._fitting)]
        unused = [name for name in unused if name not in self._source.pick_attributes.reserved]
        self._sheet.account("attributes", unused=unused, source=self._source)


class _Index:
    """The rows by one column of IDs. `repeated` has the IDs whose rows differ."""

    def __init__(self, ids: Iterable[object], rows: Iterable[dict[str, Any]]) -> None:
        self._rows: dict[str, dict[str, Any]] = {}
        self.repeated: set[str] = set()
        for name, row in zip(map(value_text, ids), rows, strict=True):
            earlier = self._rows.setdefault(name, row)
            if name and earlier is not row and _texts(earlier) != _texts(row):
                self.repeated.add(name)
        self._rows.pop("", None)
        self._loose: dict[str, str] | None = None
        self._taken: dict[str, str] = {}

    def row(self, case_id: str) -> dict[str, Any] | None:
        name: str | None = case_id
        if case_id not in self._rows:
            if self._loose is None:
                self._loose = _by_loose_spelling(self._rows)
            name = self._loose.get(_loosely(case_id))
        if name is None:
            return None
        if name in self.repeated:
            raise _repeated_id()
        if self._taken.setdefault(name, case_id) != case_id:
            cause = "an id in --attributes fits two cases"
            raise BadData(INVALID, cause, "write each id in full, with its folder and any leading zeros")
        return self._rows[name]


def _repeated_id() -> BadData:
    return BadData(
        INVALID, "two rows of --attributes have the same id and different values", "keep one row for each case"
    )


def _texts(row: Mapping[str, Any]) -> dict[str, str]:
    return {name: value_text(value) for name, value in row.items()}


def _by_loose_spelling(names: Collection[str]) -> dict[str, str]:
    """Each name under its loose spelling, unless another name has that too."""
    spellings = Counter(map(_loosely, names))
    found = {}
    for name in names:
        spelling = _loosely(name)
        if spellings[spelling] == 1:
            found[spelling] = name
    return found


def _loosely(name: str) -> str:
    """An ID without its folder, its file's ending and its leading zeros."""
    name = re.sub(r"(?is)^.*[/\\]|\.(?:txt|ann)$", "", name)
    return name.lstrip("0") if name.isdecimal() else name


def _shared_name(names: Iterable[str], source: Source) -> list[str]:
    """Those of the names under which another input has its IDs."""
    keys: set[str] = set()
    for account in source.accounts.values():
        keys.update(map(attribute_key, account.roles.get("id", ())))
    return [name for name in names if attribute_key(name) in keys]


def _read(path: Any, source: Source, id_names: Sequence[str]) -> tuple[Sheet, _Ids, _Records]:
    def read(own: Source, names: Iterable[str]) -> Any:
        columns = [Column(name, required=False) for name in dict.fromkeys([*id_names, *names])]
        try:
            return read_table(own, path, columns, account=None)
        except Refusal as refusal:
            if refusal.code == "table_column_missing":
                raise no_ids from None
            raise BadData(INVALID, f"in --attributes, {refusal.cause}", refusal.mend) from None

    no_ids = BadData(INVALID, f"in --attributes, a table has no column for {id_names[0]}", "add or rename the heading")
    own, pick = Source(), source.pick_attributes
    names = list(pick.reserved)
    sheet = read(own, names)
    for cause in own.warning_counts:
        log.warning(f"In --attributes: {cause}")
    pick.seen.update(sheet.unread)
    clusters = list(filter(pick.names_cluster, sheet.unread))
    if clusters:
        names += clusters
        sheet = read(Source(), names)
    ids = {name: sheet[name] for name in id_names if name in sheet}
    if not ids:
        raise no_ids
    columns = {name: sheet[name] for name in names if name in sheet}
    if not columns:
        return sheet, ids, [{}] * len(sheet)
    return sheet, ids, FrameRecords(columns)


def _given(choice: Any, id_names: Sequence[str]) -> tuple[_Ids, _Records]:
    table = as_records(choice)
    ids: dict[str, Sequence[object]] = {}
    records: list[Any] = []
    if isinstance(table, Mapping):
        records = list(table.values())
        if _are_mappings(records):
            ids[id_names[0]] = list(table)
    elif isinstance(table, Iterable):
        records = list(table)
        if _are_mappings(records):
            ids = _id_columns(records, id_names)
    if not ids:
        raise UsageError(f"attributes takes a table's path, records with the key {id_names[0]}, or a mapping by ID.")
    return ids, records


def _are_mappings(records: Iterable[object]) -> bool:
    return all(isinstance(record, Mapping) for record in records)


def _id_columns(records: _Records, id_names: Sequence[str]) -> dict[str, Sequence[object]]:
    """The values under each name that every record has filled, in any capitals."""
    keys = dict.fromkeys(key for record in records for key in record)
    columns: dict[str, Sequence[object]] = {}
    for name in id_names:
        key = key_for(name, keys)
        if key is None:
            key = name
        values = [record.get(key) for record in records]
        if not any(value is None for value in values):
            columns[name] = values
    return columns
