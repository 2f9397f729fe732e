"""Fitting a table to a terminal without breaking a figure or a word across lines."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len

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
    least = [min(limit, max(cell_len(word) or 1 for cell in cells for word in cell.split(" "))) for cells in columns]

    is_first_enough = len({row[0] for row in rows}) == len(rows) or _total([*least[:2], max(least)]) > width
    labels = [0] if is_first_enough or len(names) < 3 else [0, 1]
    parts = [list(labels)]
    for column in range(len(labels), len(names)):
        if parts[-1] != labels and _total([least[each] for each in (*parts[-1], column)]) > width:
            parts.append(list(labels))
        parts[-1].append(column)
    return [_widened({column: least[column] for column in part}, natural, width) for part in parts]


def _widened(widths: dict[int, int], natural: Sequence[int], width: int) -> dict[int, int]:
    """Share out the spare room, of which the columns that need little leave the rest to the others."""
    by_need = sorted(widths, key=lambda column: natural[column] - widths[column])
    for served, column in enumerate(by_need):
        share = max(0, width - _total([*widths.values()])) // (len(by_need) - served)
        widths[column] = min(natural[column], widths[column] + share)
    return widths


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)
