"""What a column holds, and reading it with one look at each different cell."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from benchreg import ContractBreach, ShapeError, is_missing, parse_json
from benchreg_text._corpus.fields import plain, spelling
from benchreg_text._corpus.grid import Grid
from benchreg_text._corpus.place import Place
from benchreg_text._labels.answers import flag
from benchreg_text._schema import number

T = TypeVar("T")

_SCALARS = frozenset({str, int, float, bool})
_DOUBTS = "-1 -1.0 ? u unk unknown uncertain unsure unclear maybe possible probable equivocal indeterminate"
_UNSURE = frozenset(_DOUBTS.split())
#: These mean "unsure" only in a column that has both a yes and a no.
_UNSURE_CODES = frozenset({"0.5", "9", "99", "-9", "-99", "999"})
_WRAPPED = re.compile(r"(?:frozenset|set|list|(?:np\.)?array)\(([\[{].*[]}])(?:,\s*dtype=[^)]*)?\)", re.DOTALL)
_NUMPY_STRING = re.compile(r"np\.str_\(('[^']*')\)")
_VECTOR = re.compile(r"c?\((['\"].*|)\)", re.DOTALL)
_EMPTY = ("set()", "character(0)", "list()", "frozenset()")
_NUMBERS = re.compile(r"\[[\d.\se+-]+\]")
_LONGEST_LITERAL = 100_000
_STRUCTURE = object()


class Cells:
    """One column. Each fact about it is worked out when it is first asked for, from its different cells."""

    def __init__(self, grid: Grid, heading: str) -> None:
        self._grid = grid
        self._heading = heading

    @property
    def values(self) -> Sequence[Any]:
        """Its cells, one for each row."""
        return self._grid.columns[self._heading]

    @cached_property
    def _counts(self) -> Counter[Any]:
        if _SCALARS.issuperset(set(map(type, self.values)) - {type(None)}):
            return Counter(self.values)
        values = map(plain, self.values)
        return Counter(value if value is None or type(value) in _SCALARS else _STRUCTURE for value in values)

    @cached_property
    def filled(self) -> dict[Any, int]:
        """How often each value occurs, without the blanks. All lists and mappings count as one value."""
        return {value: count for value, count in self._counts.items() if not is_missing(value)}

    @property
    def has_structures(self) -> bool:
        """Whether any value is a list or a mapping."""
        return _STRUCTURE in self._counts

    @cached_property
    def are_flags(self) -> bool:
        """Whether it has values, and all are true or false."""
        return all(flag(value) is not None for value in self._counts if not is_missing(value)) and bool(self.filled)

    @property
    def has_flags(self) -> bool:
        """Whether any value is true or false."""
        return any(flag(value) is not None for value in self.filled)

    @property
    def has_noes(self) -> bool:
        """Whether any value is an explicit no."""
        return any(flag(value) is False for value in self._counts)

    @cached_property
    def are_verdicts(self) -> bool:
        """Whether it is meant to hold true and false: most values do, or the others say "unsure", as -1 does."""
        others = [value for value in self.filled if flag(value) is None]
        if others and all(spelling(value).lower() in _UNSURE for value in others):
            return True
        if len(others) == 1 and spelling(others[0]) in _UNSURE_CODES and self.has_noes and any(map(flag, self.filled)):
            return True
        return self._is_most(sum(self.filled[value] for value in others))

    @cached_property
    def are_numbers(self) -> bool:
        """Whether every value is a number, and some are not whole."""
        has_fraction = False
        for value in self.filled:
            figure = number(value)
            if figure is None:
                return False
            has_fraction = has_fraction or not figure.is_integer()
        return has_fraction

    @cached_property
    def are_ratings(self) -> bool:
        """Whether it is meant to hold a system's verdicts, or its confidences from 0 to 1."""
        others = 0
        for value, count in self.filled.items():
            figure = number(value)
            if not (flag(value) is not None if figure is None else 0 <= figure <= 1):
                others += count
        return self._is_most(others) or self.are_verdicts

    def _is_most(self, others: int) -> bool:
        total = sum(self.filled.values())
        return total > 0 and 3 * others <= total


def interpret(
    cells: Sequence[Any],
    read: Callable[[Any, Place], T],
    place_of: Callable[[int], Place],
    keys: Sequence[Hashable] | None = None,
) -> list[T]:
    """Apply `read` to each cell, once for all that are equal or have equal `keys`.

    A faulty cell is read again at each of its rows, so that `validate` lists them all.
    """
    if keys is None:
        keys = _keys(cells)
    nowhere = Place.of_output()
    results: dict[Hashable, Any] = dict(zip(keys, cells, strict=True))
    faulty = set()
    for key, cell in results.items():
        try:
            results[key] = read(cell, nowhere)
        except ContractBreach:
            faulty.add(key)
    found = list(map(results.__getitem__, keys))
    if faulty:
        for row, key in enumerate(keys):
            if key in faulty:
                found[row] = read(cells[row], place_of(row))
    return found


def identities(cells: Sequence[Any]) -> list[int]:
    """Keys for `interpret`, where equal cells are one object. Unlike `id`, this raises no audit event for each."""
    return list(map(object.__hash__, cells))


def _keys(cells: Sequence[Any]) -> Sequence[Hashable]:
    """A key for each cell, which only cells of the same meaning share. To Python, 1 equals True."""
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) < 2 and kinds <= _SCALARS:
        return cells
    return list(map(_key, cells))


def _key(cell: Any) -> Hashable:
    cell = plain(cell)
    if cell is None or type(cell) in _SCALARS:
        return type(cell).__name__, cell
    if type(cell) in (list, tuple) and all(type(item) is str for item in cell):
        return tuple(cell)
    return object()


def literal(cell: str) -> Any:
    """The list or mapping in a cell, as JSON, Python, NumPy or R writes it, or None if it holds none."""
    if cell in _EMPTY:
        return []
    if not cell.endswith((")", "]", "}")):
        return None
    wrapped = _WRAPPED.fullmatch(cell)
    if wrapped:
        cell = wrapped[1]
    cell = _NUMPY_STRING.sub(r"\1", cell)
    vector = _VECTOR.fullmatch(cell)
    if vector:
        cell = f"[{vector[1]}]"
    elif _NUMBERS.fullmatch(cell):
        cell = f"[{','.join(cell[1:-1].split())}]"
    if cell[:1] + cell[-1:] not in ("[]", "{}") or len(cell) >= _LONGEST_LITERAL:
        return None
    with suppress(ShapeError):
        return parse_json(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # NumPy prints an array with no commas, and Python would join its strings into one.
        return ast.literal_eval(re.sub(r"'\s+'", "', '", cell))
    return [part for part in cell[1:-1].split(",") if part.strip()]
