"""Rows are laid out for a terminal as rich would lay them out."""

import io

from hypothesis import given, strategies as st
from rich.console import Console
from rich.table import Table
from rich.text import Text

from benchreg._render.columns import row_lines, wrap_cells

WORDS = st.sampled_from(["a", "word", "日本語", "e\u0301", "[b]", "x" * 15])
CELLS = st.lists(WORDS, max_size=4).map(" ".join)
JUSTIFIED = ("left", "right", "left")


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4), st.tuples(*[st.integers(2, 12)] * 3))
def test_rows_wrap_and_align_as_those_of_a_rich_table(rows, widths):
    console = Console(file=io.StringIO(), width=80)
    table = Table(box=None, show_header=False, pad_edge=False, padding=(0, 2, 0, 0))
    columns = []
    for cells, width, justify in zip(zip(*rows, strict=True), widths, JUSTIFIED, strict=True):
        table.add_column(width=width, justify=justify, overflow="fold")
        columns.append(wrap_cells(cells, width, justify, console))
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(table)
    expected = [line.rstrip() for line in console.file.getvalue().splitlines()]
    assert [line.rstrip() for line in row_lines(columns, widths)] == expected
