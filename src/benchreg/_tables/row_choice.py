"""`prediction_rows`: reading one system's rows of a table that holds several.

The choice belongs to the file, whoever reads it. So `read_table` and `read_records` apply it for every suite, also
where a reader only looks ahead, and the rows keep their line numbers.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any

from benchreg._contract.accounts import looks_like_heading
from benchreg._errors import BadData, UsageError
from benchreg._tables.cells import fold_name, format_object
from benchreg._tables.frames import FrameRecords, fields_of
from benchreg._tables.one_system import OneSystem

_current: ContextVar[RowChoice | None] = ContextVar("row_choice", default=None)
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0)?")
_LONGEST_NUMBER = 40
_EXPONENT = re.compile(r"\d(?:\.\d{1,17})?e\+\d\d")
#: What a lost value turns into, in R, pandas or a spreadsheet.
_LOST = re.compile(r"|na|nan|n/a|<na>|null|#n/a|#[a-z/0]+[!?]")
_CHECK = "check --set prediction_rows=COLUMN:VALUE against the predictions"


class RowChoice:
    """The `pairs`, each COLUMN:VALUE, that a row must have. `path` is the predictions' file or folder, if any.

    `left_out` has the number of other rows in each file that was read to its end. With or without any pairs,
    `one_system` checks the rows that are taken, but for the `settled` columns.
    """

    def __init__(self, pairs: Sequence[str], path: Path | None, code: str, settled: Iterable[str] = ()) -> None:
        self._path = None if path is None else Path(os.path.realpath(path))
        self._code = code
        self._wanted: dict[str, str] = {}
        for pair in pairs:
            name, colon, value = pair.partition(":")
            if not colon or not fold_name(name):
                raise UsageError("The option prediction_rows takes COLUMN:VALUE pairs, such as model:gpt-4o,repeat:1.")
            if fold_name(name) in self._wanted:
                raise UsageError(f"The option prediction_rows takes one value of {name}. Make a run for each.")
            self._wanted[fold_name(name)] = _spelling(value)
        self.is_made = bool(pairs)
        self.one_system = OneSystem(code, [*settled, *self._wanted])
        self._has_match = False
        self._values_seen: set[str] = set()
        self.left_out: dict[Path | None, int] = {}

    def covers(self, path: Path) -> bool:
        """Whether a file holds the predictions, or some of them."""
        if self._path is None:
            return False
        own = Path(os.path.realpath(path))
        return own == self._path or any(Path(os.path.realpath(above)) == self._path for above in path.parents)

    def places(self, headings: Sequence[str]) -> list[int]:
        """Where each column of the choice is among a table's headings."""
        folded = list(map(fold_name, headings))
        for name in self._wanted:
            if folded.count(name) != 1:
                how_many = "several columns" if name in folded else "no column"
                raise BadData(self._code, f"the predictions have {how_many} named {name}", _CHECK)
        return [folded.index(name) for name in self._wanted]

    def takes(self, cells: Sequence[str], line: int) -> bool:
        """Whether a row is chosen. `cells` are those of the choice's columns."""
        blank = ""
        is_other = False
        for (name, wanted), cell in zip(self._wanted.items(), cells, strict=True):
            value = _spelling(cell)
            if value == wanted:
                self._values_seen.add(name)
            elif not _LOST.fullmatch(value):
                is_other = True
            else:
                blank = name
        if is_other:
            return False
        if blank:
            # Merged cells leave blanks, and dropping their rows would pass for the system's misses.
            cause = f"a prediction has no {blank}, so it may or may not be one of prediction_rows (line {line})"
            raise BadData(self._code, cause, f"give every row its {blank}, or check the name")
        self._has_match = True
        return True

    def finish(self, path: Path | None, left_out: int) -> None:
        """Note that a file has been read to its end. A lone file must have had a chosen row."""
        self.left_out[path] = left_out
        if self._path is None or not self._path.is_dir():
            self.require_match()

    def require_match(self) -> None:
        """Refuse if no row was chosen, or if the predictions were not read as rows at all."""
        if self._has_match or not self.is_made:
            return
        if not self.left_out:
            cause = "prediction_rows takes a table or records, and these predictions were read as neither"
            raise BadData(self._code, cause, "leave the option out, and give one system's predictions")
        unseen = [name for name in self._wanted if name not in self._values_seen and looks_like_heading(name)]
        which = f"the value given for {' and '.join(unseen)}" if unseen else "all of its values at once"
        raise BadData(self._code, f"prediction_rows matches nothing: no prediction has {which}", _CHECK)

    def records(self, numbered: Iterable[tuple[int, Any]], path: Path | None) -> Iterator[tuple[int, Any]]:
        """The chosen records with their lines, and without the keys that chose them."""
        if self.is_made:
            numbered = self._chosen(numbered, path)
        return self.one_system.records(numbered)

    def _chosen(self, numbered: Iterable[tuple[int, Any]], path: Path | None) -> Iterator[tuple[int, Any]]:
        left_out = 0
        for line, record in numbered:
            if not record:
                continue
            keys = {_folded(key): key for key in record}
            cells = [_cell(record, keys, name) for name in self._wanted]
            if self.takes(cells, line):
                yield line, {key: value for key, value in record.items() if _folded(key) not in self._wanted}
            else:
                left_out += 1
        self.finish(path, left_out)

    def given(self, given: Iterable[Any]) -> Iterable[Any]:
        """The chosen ones of a Python caller's records, or of a data frame's rows."""
        if not self.is_made:
            return self._checked(given)
        numbered = []
        for number, row in enumerate(given, 1):
            fields = fields_of(row)
            if fields is None:
                raise BadData(self._code, "prediction_rows needs records with named fields", "give each as a dict")
            if any(format_object(value).strip() for value in fields.values()):
                numbered.append((number, fields))
        chosen = [record for _, record in self.records(numbered, None)]
        if isinstance(given, FrameRecords):
            columns = {}
            for name in chosen[0]:
                columns[name] = [record[name] for record in chosen]
            return FrameRecords(columns)
        return chosen

    def _checked(self, given: Iterable[Any]) -> Iterable[Any]:
        checked = (record for _, record in self.records(enumerate(given, 1), None))
        if not isinstance(given, Sequence):
            return checked
        if given and isinstance(given[0], Mapping) and self.one_system.named(given[0]):
            deque(checked, maxlen=0)
        return given


@contextmanager
def choosing(choice: RowChoice | None) -> Iterator[None]:
    """Have the readers of tables and records apply a `choice`, for as long as this lasts."""
    token = _current.set(choice)
    try:
        yield
    finally:
        _current.reset(token)


def choice_for(path: Path) -> RowChoice | None:
    """The choice that applies to a file, if any does."""
    choice = _current.get()
    return choice if choice and choice.covers(path) else None


@lru_cache(maxsize=4096)
def _spelling(cell: str) -> str:
    """Capitals and padding do not matter, and a spreadsheet may write 1 as 1.0, 01 or 1.00E+00."""
    text = unicodedata.normalize("NFKC", cell).strip().casefold()
    if _EXPONENT.fullmatch(text):
        text = str(float(text))
    if len(text) > _LONGEST_NUMBER:
        return text
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text


@lru_cache(maxsize=4096)
def _folded(key: object) -> str:
    return fold_name(str(key))


def _cell(record: Mapping[Any, Any], keys: Mapping[str, Any], name: str) -> str:
    """A record's own value or, for a name such as meta.model, that of an object inside it."""
    if name in keys:
        return format_object(record[keys[name]])
    for outer, key in keys.items():
        inner = record[key]
        if name.startswith(f"{outer}_") and isinstance(inner, Mapping):
            return _cell(inner, {_folded(own): own for own in inner}, name.removeprefix(f"{outer}_"))
    return ""
