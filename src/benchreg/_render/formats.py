"""Tables and paragraphs for a terminal, Markdown or a spreadsheet. In each, users' text stays text."""

from __future__ import annotations

import io
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import Literal, TextIO, TypeAlias

from benchreg._contract.display import Cell, Table

Block: TypeAlias = Table | str

_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_MARKDOWN = r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-](?=[\s#=-])"
_NOTE_WIDTH = 100
_NO_ROWS = "None."


def plain(text: str) -> str:
    """The text on one line, with control and direction characters spelt out so that they do nothing."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: found[0].encode("unicode_escape").decode("ascii"), text)


def format_cell(cell: Cell) -> str:
    """A cell as people read it."""
    if cell is None:
        return "n/a"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return f"{cell:.3f}" if abs(cell) < 100 else f"{cell:.1f}"
    return plain(str(cell))


def render(blocks: Iterable[Table | str], output_format: str = "table", stream: TextIO | None = None) -> str:
    """The `blocks`, which are tables and paragraphs, as text with no final newline.

    `output_format` is "table", "markdown" or "csv", which takes one table and nothing else. "table" is fitted to
    `stream`, by default standard output, if that is a terminal.
    """
    if output_format == "table":
        return to_terminal(blocks, stream)
    if output_format == "markdown":
        return to_markdown(blocks)
    table, *others = blocks
    if output_format != "csv" or others or isinstance(table, str):
        raise ValueError('render takes the format "table" or "markdown", or "csv" for one table')
    return to_csv(table)


def to_terminal(blocks: Iterable[Block], stream: TextIO | None = None) -> str:
    """The blocks for `stream`, by default standard output: styled and fitted if it is a terminal."""
    stream = stream or sys.stdout
    draw = _fitted if stream.isatty() else _unwrapped
    rule = "─" if "utf" in (stream.encoding or "").lower() else "-"
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append(plain(block))
        else:
            parts.append(draw(block, rule))
    lines = "\n\n".join(parts).split("\n")
    return "\n".join(map(str.rstrip, lines))


def _texts(table: Table) -> tuple[list[str], list[list[str]]]:
    rows = [list(map(format_cell, row)) for row in table.rows]
    return list(map(plain, table.columns)), rows


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _unwrapped(table: Table, rule: str) -> str:
    """For a file or a pipe. A row stays on one line, where it can be searched for, so there is nothing to lay out."""
    names, rows = _texts(table)
    columns = []
    for place, cells in enumerate(zip(names, *rows, strict=True)):
        width = max(1, *map(_width, cells))
        pad = str.rjust if table.is_numeric(place) else str.ljust
        columns.append([pad(cell, width + len(cell) - _width(cell)) for cell in cells])
    header, *body = map("  ".join, zip(*columns, strict=True))
    lines = []
    if table.title:
        lines.append(plain(table.title))
    if rows:
        lines += [header, rule * _width(header), *body]
    else:
        lines.append(_NO_ROWS)
    lines += textwrap.wrap(plain(table.note), _NOTE_WIDTH, break_on_hyphens=False)
    return "\n".join(lines)


def _fitted(table: Table, rule: str) -> str:
    from rich.box import Box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    from benchreg._render.columns import fit_columns, row_lines, wrap_cells

    width = shutil.get_terminal_size().columns
    names, rows = _texts(table)
    head_only = Box("\n".join(["    ", "    ", f" {rule * 2} ", *["    "] * 5]))
    page = io.StringIO()
    console = Console(file=page, width=width, force_terminal=True, force_jupyter=False)
    if table.title:
        console.print(Text(plain(table.title), style="bold"))
    if rows:
        parts = fit_columns(names, rows, width)
    else:
        parts = []
        console.print(Text(_NO_ROWS))
    for number, widths in enumerate(parts):
        grid = Grid(box=head_only, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        columns = []
        for column, cells in widths.items():
            justify: Literal["left", "right"] = "right" if table.is_numeric(column) else "left"
            grid.add_column(Text(names[column]), justify=justify, overflow="fold", width=cells)
            columns.append(wrap_cells([row[column] for row in rows], cells, justify, console))
        if number:
            console.line()
        console.print(grid)
        # Rows have no style, and rich would take half a millisecond over each.
        page.writelines(row_lines(columns, list(widths.values())))
    if table.note:
        console.print(Text(plain(table.note)), width=min(width, _NOTE_WIDTH))
    return page.getvalue().rstrip("\n")


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    escaped = re.sub(_MARKDOWN, lambda found: "\\" + found[0], plain(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def to_markdown(blocks: Iterable[Block]) -> str:
    """The blocks as Markdown."""
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append(markdown_text(block))
            continue
        if block.title:
            parts.append(f"### {markdown_text(block.title)}")
        parts.append(_markdown_table(block))
        if block.note:
            parts.append(markdown_text(block.note))
    return "\n\n".join(parts)


def _markdown_table(table: Table) -> str:
    names, rows = _texts(table)
    alignments = ["---:" if table.is_numeric(column) else "---" for column in range(len(names))]
    lines = [" | ".join(map(markdown_text, names)), " | ".join(alignments)]
    for row in rows:
        lines.append(" | ".join(map(markdown_text, row)))
    return "\n".join(f"| {line} |" for line in lines)


def to_csv(table: Table) -> str:
    """The table as CSV, with every digit and no final newline. Text that looks like a formula gets an apostrophe."""
    import csv

    from benchreg._render.formulas import guard_formulas

    def guarded(cell: Cell) -> Cell:
        return guard_formulas(plain(cell)) if isinstance(cell, str) else cell

    page = io.StringIO()
    csv.writer(page, lineterminator="\n").writerows(map(guarded, row) for row in (table.columns, *table.rows))
    return page.getvalue().removesuffix("\n")
