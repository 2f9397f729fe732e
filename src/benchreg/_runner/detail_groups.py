"""Finding the groups of the passages and rows of an error analysis."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from attrs import evolve

from benchreg._contract.details import Details

_Groups: TypeAlias = Mapping[str, str]


class GroupIndex:
    """The cases' groups, by their names and by the hashes of their texts."""

    def __init__(self) -> None:
        self._by_name: dict[str, _Groups] = {}
        self._by_text: dict[int, _Groups] = {}

    def add(self, names: Iterable[str | None], text_hash: int, groups: _Groups) -> None:
        """Note a case under each name that the details may give it, and under its text."""
        for name in filter(None, names):
            _note(self._by_name, name, groups)
        _note(self._by_text, text_hash, groups)

    def label(self, details: Details) -> Details:
        """The details, with the groups of each passage and of each row that names a case."""
        # The cases of stored details may have been given other IDs since, and a passage's text says which is which.
        for passage in details.passages:
            groups = self._by_text.get(hash(passage.text))
            if groups:
                self._by_name[passage.title] = groups
        tables = [evolve(table, groups=self._of_rows(table.rows)) for table in details.tables]
        passages = [evolve(each, groups=self._find(each.title, each.text) or {}) for each in details.passages]
        return evolve(details, tables=tables, passages=passages)

    def _find(self, *names: object) -> _Groups | None:
        for name in map(str, names):
            groups = self._by_name.get(name, self._by_text.get(hash(name)))
            if groups is not None:
                return groups
        return None

    def _of_rows(self, rows: Sequence[Sequence[object]]) -> Sequence[_Groups]:
        """Each row's groups, by its first cell. Nothing, unless every row names a case."""
        found = []
        for row in rows:
            groups = self._find(*row[:1])
            if groups is None:
                return ()
            found.append(groups)
        return found or ()


def _note(known: dict[Any, _Groups], key: object, groups: _Groups) -> None:
    # A name or a text that fits cases in different groups says nothing.
    if known.setdefault(key, groups) is not groups:
        known[key] = {}
