"""Each case's sampling weight and stratum."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchreg._contract.attributes import WEIGHT, AttributeFilter, attribute_key, key_for
from benchreg._contract.source import Source
from benchreg._errors import BadData, Refusal, log

if TYPE_CHECKING:
    from benchreg._runner.config import RunConfig

_INVALID = "weights_invalid"
_LIGHTEST, _HEAVIEST = 1e-12, 1e12
_MOST_FILES_SEARCHED = 100
_HEAD_BYTES = 1 << 16
_NOT_ALPHANUMERIC = bytes(code for code in range(256) if not bytes([code]).isalnum())


def columns_in_file(path: Path | None, names: Sequence[str]) -> list[str]:
    """Those names that a file has as headings or keys, since a suite's reader may pass them over."""
    if path is None or not os.path.isfile(path):
        return []
    headings: set[str] = set()
    with suppress(Refusal, OSError):
        if _mentions(path, names):
            _, first_record = next(_records(path), (0, {}))
            headings.update(map(attribute_key, first_record))
    return [name for name in names if attribute_key(name) in headings]


def table_has_column(table: object, name: str) -> bool:
    """Whether a table of attributes has this column. It is a path, a list of records, or a mapping of them by ID."""
    if isinstance(table, str | os.PathLike):
        return bool(columns_in_file(Path(table), [name]))
    records = table.values() if isinstance(table, Mapping) else table
    if not isinstance(records, Collection):
        return False
    first = next(iter(records), None)
    return isinstance(first, Mapping) and key_for(name, first) is not None


def _mentions(path: Path, names: Sequence[str]) -> bool:
    """Whether a file starts with the letters of one of these names. Most files do not, and are then read only once."""
    with path.open("rb") as file:
        letters = _letters(file.read(_HEAD_BYTES))
    return any(_letters(name.encode(errors="ignore")) in letters for name in names)


def _letters(content: bytes) -> bytes:
    return content.translate(None, _NOT_ALPHANUMERIC).lower()


class Sampling:
    """`add` the cases' attributes, `check`, and `finish`. `weights` and `strata` name the columns in use."""

    def __init__(self, config: RunConfig, spell: Callable[[Any], str]) -> None:
        self._config = config
        self._spell = spell
        self._cells: dict[str, dict[int, str]] = {name: {} for name in (config.weights, config.strata) if name}
        self._restored: list[float] | None = None

    @property
    def weights(self) -> str | None:
        """The column of the weights, if the cases have it."""
        return self._config.weights if self._cells.get(self._config.weights or "") else None

    @property
    def strata(self) -> str | None:
        """The column of the strata, if the cases have it."""
        return self._config.strata if self._cells.get(self._config.strata or "") else None

    def add(self, start: int, records: Sequence[Mapping[str, Any]]) -> None:
        """Note the weights and the strata among the attributes of the cases from the place `start` on."""
        for name, cells in self._cells.items():
            for place, attributes in enumerate(records, start):
                if name in attributes:
                    cells[place] = self._spell(attributes[name])

    def weight_list(self) -> list[float]:
        """Each case's weight, or nothing."""
        if self._restored is not None:
            return self._restored
        if not self.weights:
            return []
        return [_number(cell) or 0.0 for cell in self._cells[self.weights].values()]

    def stratum_keys(self) -> list[int]:
        """A key for each case's stratum, or nothing."""
        return list(map(hash, self._stratum_names()))

    def _stratum_names(self) -> list[str]:
        if not self.strata:
            return []
        return list(map(str.casefold, self._cells[self.strata].values()))

    def check(self, ids: Sequence[str | None]) -> None:
        """Report each of the cases, which have these `ids`, that lacks a sound weight or stratum."""
        if self.weights:
            mend = "give every case the number of cases that it stands for: above 0, and with no thousands separator"
            self._check_column(self.weights, ids, _weight_problem, mend)
        if self.strata:
            mend = "give every case the stratum that it was drawn from"
            self._check_column(self.strata, ids, _stratum_problem, mend)
        if self._config.weights == WEIGHT and not self.weights and _has_unused_weights(self._config.source):
            cause = f"a file has {WEIGHT}, and the cases do not"
            raise BadData(_INVALID, cause, "name that file with --attributes too, or give --weights none")

    def finish(self, table_rows: Sequence[Mapping[str, Any]], clusters: Sequence[int], *, quietly: bool) -> None:
        """Allow for cases that were dropped from the sample.

        `table_rows` are those with a weight in `--attributes`. `clusters` has a key for each case, or is empty.
        """
        # Under `validate`, a weight that is not sound has been listed as a fault, and is still here.
        if not self.weights or self._config.source.faults:
            return
        from benchreg._runner.dropped_cases import restored_weights
        from benchreg._runner.weight_sums import Drawn

        given = self.weight_list()
        unknown = [None] * len(given)
        strata: Sequence[str | None] = self._stratum_names() or unknown
        keys: Sequence[int | None] = clusters or unknown
        cases = list(map(Drawn, given, strata, keys))
        in_table = []
        for row in table_rows:
            weight = _number(self._spell(row[self.weights]))
            stratum = None
            if self.strata and self.strata in row:
                stratum = self._spell(row[self.strata]).casefold()
            if weight and weight > 0:
                in_table.append(Drawn(weight, stratum))
        unsampled = self._config.source.unsampled
        cohort = len(cases) + unsampled if unsampled else None
        restored = restored_weights(cases, in_table, cohort)
        self._restored = restored.weights
        if restored.warning and not quietly:
            log.warning(restored.warning)

    def _check_column(self, name: str, ids: Sequence[str | None], problem_of: Callable[[str], str], mend: str) -> None:
        cells, source = self._cells[name], self._config.source
        problems = {cell: problem_of(cell) for cell in {*cells.values(), ""}}
        rows = None
        for place, case_id in enumerate(ids):
            cell = cells.get(place, "")
            if not problems[cell]:
                continue
            if rows is None:
                rows = list(self._faulty_rows(name, problem_of))
            file, line = _take_row(rows, cell, case_id)
            cause = f"{name} {problems[cell]}"
            if line is None:
                cause += f" in {self._config.suite.task.case_noun} {place + 1}"
            try:
                source.fault(_INVALID, cause, mend, file=file, line=line)
            except Refusal as refusal:
                raise BadData(refusal.code, refusal.cause, refusal.mend) from None

    def _faulty_rows(self, name: str, problem_of: Callable[[str], str]) -> Iterator[_Row]:
        """A case does not know its line, so the files are read again to find it."""
        pick = AttributeFilter([name])
        for file in _files(self._config):
            rows = []
            has_column = False
            with suppress(Refusal, OSError):
                for line, record in _records(file):
                    picked = pick(record)
                    has_column |= name in picked
                    cell = self._spell(picked.get(name))
                    if problem_of(cell):
                        rows.append((file, line, cell, {str(value).strip() for value in record.values()}))
            if has_column:
                yield from rows


#: A file and a line, with its faulty cell and all its cells.
_Row = tuple[Path, int, str, set[str]]


def _take_row(rows: list[_Row], cell: str, case_id: str | None) -> tuple[Path | str, int | None]:
    for place, (file, line, own, cells) in enumerate(rows):
        if own == cell and (case_id is None or case_id in cells):
            del rows[place]
            return file, line
    return "", None


def _files(config: RunConfig) -> Iterator[Path]:
    from benchreg._tables.reading import TABLE_SUFFIXES

    for path in (config.attributes, config.source.path):
        if isinstance(path, Path) and os.path.isdir(path):
            suffixes = set(TABLE_SUFFIXES) - {".txt"}
            tables = [file for file in path.rglob("*") if file.suffix.lower() in suffixes]
            yield from sorted(tables)[:_MOST_FILES_SEARCHED]
        elif isinstance(path, Path):
            yield path


def _records(file: Path) -> Iterator[tuple[int, Mapping[str, Any]]]:
    from benchreg._tables.json_records import read_records
    from benchreg._tables.reading import JSON_SUFFIXES, read_table

    if file.suffix.lower() in JSON_SUFFIXES and file.is_file():
        yield from read_records(Source(), file)
        return
    sheet = read_table(Source(), file, [], keep_others=True, account=None)
    if sheet is not None:
        for row, line in enumerate(sheet.lines):
            yield line, {heading: column[row] for heading, column in sheet.others.items()}


def _has_unused_weights(source: Source) -> bool:
    """Whether a reader met the usual column, or left it out, without giving it to the cases."""
    if source.is_sample:
        return True
    for account in source.accounts.values():
        for names in account.left_out.values():
            if attribute_key(WEIGHT) in map(attribute_key, names):
                return True
    return False


def _number(cell: str) -> float | None:
    """A decimal comma is read, unless it may separate thousands."""
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", cell) or re.fullmatch(r"[1-9]\d{,2},\d{3}", cell):
        return None
    return float(cell.replace(",", "."))


def _stratum_problem(cell: str) -> str:
    return "" if cell else "is missing"


def _weight_problem(cell: str) -> str:
    if not cell:
        return "is missing"
    weight = _number(cell)
    if weight is None:
        return "is not a number"
    if weight == 0:
        return "is zero"
    if weight < 0:
        return "is negative"
    if not _LIGHTEST <= weight <= _HEAVIEST:
        return f"is outside {_LIGHTEST:g} to {_HEAVIEST:g}"
    return ""
