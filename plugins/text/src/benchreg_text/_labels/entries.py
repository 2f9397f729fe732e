"""A side's cases by column, with their answers, read as a `Layout` says."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, filterfalse, repeat
from typing import Any

from attrs import Factory, define, fields

from benchreg import is_missing
from benchreg_text._corpus.document import SAVED_VERSION, Document, identified
from benchreg_text._corpus.fields import plain, spelling
from benchreg_text._corpus.grid import Grid
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import record_id
from benchreg_text._labels.answers import Answers
from benchreg_text._labels.columns import read_answers
from benchreg_text._labels.layout import Layout, case_keys
from benchreg_text._limits import MAX_TEXT_BYTES

_NO_ATTRIBUTES: Mapping[str, Any] = {}
_SURROGATE = re.compile("[\ud800-\udfff]")


@define(repr=False)
class Entries:
    """Lists with an item for each case. `patients` are the values under `per`.

    A case comes from one of the `rows` of a grid among its `origins`, or else its origin is a document's place.
    """

    ids: list[str | None] = Factory(list)
    texts: list[str | None] = Factory(list)
    digests: list[str | None] = Factory(list)
    patients: list[str | None] = Factory(list)
    attributes: list[Mapping[str, Any]] = Factory(list)
    answers: list[Answers] = Factory(list)
    origins: list[Grid | Place] = Factory(list)
    rows: list[int] = Factory(list)

    def __len__(self) -> int:
        return len(self.ids)

    def columns(self) -> list[list[Any]]:
        """All of its lists."""
        return [getattr(self, field.name) for field in fields(Entries)]

    def place(self, index: int) -> Place:
        """Where a case begins."""
        origin = self.origins[index]
        return origin.place(self.rows[index]) if isinstance(origin, Grid) else origin

    def extend(self, other: Entries) -> None:
        """Add the cases of another file. Those of the first are taken over, and not copied."""
        if not self:
            for field in fields(Entries):
                setattr(self, field.name, getattr(other, field.name))
            return
        for own, more in zip(self.columns(), other.columns(), strict=True):
            own.extend(more)

    def pick(self, indexes: Sequence[int]) -> Entries:
        """Some of the cases."""
        return Entries(*([column[index] for index in indexes] for column in self.columns()))


def is_saved(grid: Grid) -> bool:
    """Whether `--save-predictions` wrote the file."""
    return "schema_version" in grid.columns and "text_digest" in grid.columns


def read_entries(grid: Grid, layout: Layout) -> Entries:
    """The cases of one file."""
    if is_saved(grid) and set(map(spelling, grid.columns["schema_version"])) != {str(SAVED_VERSION)}:
        grid.file.invalid(f"saved predictions are not of version {SAVED_VERSION}", "read them with a newer benchreg")
    roles, count = layout.roles, len(grid)
    entries = Entries(
        _ids(grid, roles.get("id")),
        _texts(grid, roles.get("text")),
        _values(grid, roles.get("text_digest")),
        _ids(grid, roles.get("per"), is_missing),
        _attributes(grid),
        read_answers(grid, layout),
        [grid] * count,
        list(range(count)),
    )
    if layout.joins:
        entries = _joined(entries, case_keys(grid, roles))
    return _identified(entries)


def _values(grid: Grid, heading: str | None) -> list[Any]:
    if heading is None:
        return [None] * len(grid)
    column = grid.columns[heading]
    if not set(map(type, column)) <= {str, type(None)}:
        return list(map(plain, column))
    return [value or None for value in column] if grid.is_table and not all(column) else list(column)


def _ids(grid: Grid, heading: str | None, is_blank: Callable[[Any], bool] | None = None) -> list[str | None]:
    column = _values(grid, heading)
    kinds = set(map(type, column))
    if heading is None or (kinds == {str} and not is_blank and all(column) and "".join(column).isascii()):
        return column
    if kinds == {int}:
        return list(map(str, column))
    found: list[str | None] = []
    for row, value in enumerate(column):
        if value is None or value == "" or (is_blank and is_blank(value)):
            found.append(None)
        else:
            found.append(record_id(value, grid.place(row)))
    return found


def _texts(grid: Grid, heading: str | None) -> list[str | None]:
    column = _values(grid, heading)
    if set(map(type, column)) <= {str, type(None)}:
        # A character takes at most four bytes.
        are_short = 4 * max(map(len, filter(None, column)), default=0) <= MAX_TEXT_BYTES
        others = filterfalse(str.isascii, filter(None, column))
        if are_short and not any(map(_SURROGATE.search, others)):
            return column
    for row, value in enumerate(column):
        if type(value) in (int, float):
            column[row] = spelling(value)
        elif value is not None and not grid.place(row).takes_text(value):
            column[row] = ""
    return column


def _attributes(grid: Grid) -> list[Mapping[str, Any]]:
    """What `--by` and `--cluster` need of each row. A mapping, such as one under meta, may hold some of it."""
    pick = grid.file.source.pick_attributes
    picked = pick({heading: heading for heading in grid.columns})
    nests = []
    if not grid.is_table:
        nests = [heading for heading, column in grid.columns.items() if dict in set(map(type, column))]
    if not picked and not nests:
        return [_NO_ATTRIBUTES] * len(grid)
    taken = {*picked.values(), *nests}
    headings = [heading for heading in grid.columns if heading in taken] if nests else list(picked.values())
    rows = zip(*(_values(grid, heading) for heading in headings), strict=True)
    if nests:
        return [pick(dict(zip(headings, row, strict=True))) for row in rows]
    return list(map(dict, map(zip, repeat(picked), rows)))


def _joined(rows: Entries, keys: Iterable[Any]) -> Entries:
    """One entry for all the rows with one key."""
    groups: dict[Any, list[int]] = {}
    for row, key in enumerate(keys):
        groups.setdefault(key, []).append(row)
    for first, *later in groups.values():
        for row in later:
            _check_same_case(rows, first, row)
        if later:
            rows.answers[first] = tuple(chain(rows.answers[first], *(rows.answers[row] for row in later)))
    return rows.pick([group[0] for group in groups.values()])


def _check_same_case(rows: Entries, first: int, row: int) -> None:
    if rows.texts[first] is None:
        rows.texts[first] = rows.texts[row]
    elif rows.texts[row] not in (None, rows.texts[first]):
        rows.place(row).invalid("two rows have the same id and different texts", "give each text an id of its own")
    if rows.attributes[row] != rows.attributes[first]:
        rows.attributes[first] = joined_attributes(rows.attributes[first], rows.attributes[row], rows.place(row))


def joined_attributes(own: Mapping[str, Any], other: Mapping[str, Any], place: Place) -> Mapping[str, Any]:
    """Another row of the same case may leave an attribute blank, or fill one in. It may not contradict a named one."""
    joined, reserved = dict(own), place.source.pick_attributes.reserved
    for name, value in other.items():
        if is_missing(joined.get(name)):
            joined[name] = value
        elif name in reserved and not is_missing(value) and str(value) != str(joined[name]):
            place.invalid(f"the rows of one case differ in {name}", "give each case an id, and one value in all rows")
    return joined


def _identified(entries: Entries) -> Entries:
    """The entries that say which case they are for. One with only its value under `per` is for that whole patient."""
    if not any(entries.digests) and (all(entries.ids) or all(entries.texts)):
        return entries
    kept = []
    for index, (text, digest) in enumerate(zip(entries.texts, entries.digests, strict=True)):
        if text is None and digest is None:
            entries.ids[index] = entries.ids[index] or entries.patients[index]
        document = identified(Document(entries.place(index), entries.ids[index], text, ()), digest)
        if document:
            entries.digests[index] = document.text_digest
            kept.append(index)
    return entries if len(kept) == len(entries) else entries.pick(kept)
