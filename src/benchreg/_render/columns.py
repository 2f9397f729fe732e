"""Fitting a table to a terminal without breaking a figure or a word across lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

_GAP = 2
_LONGEST_WHOLE_WORD = 28


def fit_columns(names: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> list[dict[int, int]]:
    """The parts to print the table in, each as the widths of its columns by their places.

    Cells wrap at blanks. If that is not enough, the table continues below, and repeats the columns that name its rows.
    """
    columns = [set(cells) for cells in zip(names, *rows, strict=True)]
    natural = [max(1, *map(cell_len, cells)) for cells in columns]
    if _total(natural) <= width:
        return [dict(enumerate(natural))]
    limit = max(1, min(_LONGEST_WHOLE_WORD, (width - _GAP) // 2))
    least = [min(limit, _longest_word(cells)) for cells in columns]

    is_first_enough = len({row[0] for row in rows}) == len(rows) or _total([*least[:2], max(least)]) > width
    labels = [0] if is_first_enough or len(names) < 3 else [0, 1]
    parts = [list(labels)]
    for column in range(len(labels), len(names)):
        widths = [least[each] for each in (*parts[-1], column)]
        if parts[-1] != labels and _total(widths) > width:
            parts.append(list(labels))
        parts[-1].append(column)
    fitted = []
    for part in parts:
        narrowest = {column: least[column] for column in part}
        fitted.append(_widened(narrowest, natural, width))
    return fitted


def _longest_word(cells: Iterable[str]) -> int:
    words = " ".join(cells).split(" ")
    return max(1, *map(cell_len, words))


def wrap_cells(
    cells: Sequence[str], width: int, justify: Literal["left", "right"], console: Console
) -> list[list[str]]:
    """The lines of each of a column's cells, all of this `width`."""
    wrapped = {}
    for cell in set(cells):
        blanks = width - cell_len(cell)
        if blanks < 0:
            lines = Text(cell).wrap(console, width, justify=justify, overflow="fold")
            wrapped[cell] = [line.plain for line in lines]
        elif justify == "left":
            wrapped[cell] = [cell + " " * blanks]
        else:
            wrapped[cell] = [" " * blanks + cell]
    return [wrapped[cell] for cell in cells]


def row_lines(columns: Sequence[Sequence[list[str]]], widths: Sequence[int]) -> Iterator[str]:
    """The lines of the rows, from columns that `wrap_cells` gave."""
    blanks = [" " * width for width in widths]
    for cells in zip(*columns, strict=True):
        for parts in zip_longest(*cells):
            filled = [part or blank for part, blank in zip(parts, blanks, strict=True)]
            yield (" " * _GAP).join(filled) + "\n"


def _widened(widths: dict[int, int], natural: Sequence[int], width: int) -> dict[int, int]:
    """Share out the spare room, of which the columns that need little leave the rest to the others."""
    by_need = sorted(widths, key=lambda column: natural[column] - widths[column])
    for served, column in enumerate(by_need):
        share = max(0, width - _total([*widths.values()])) // (len(by_need) - served)
        widths[column] = min(natural[column], widths[column] + share)
    return widths


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)
