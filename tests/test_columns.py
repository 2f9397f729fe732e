import io
import re

import pytest

from benchreg import Table
from benchreg._render.formats import to_terminal

COLUMNS = ["Determinant", "Status", "Gold", "Precision", "Status F1", "95% interval"]
ROWS = [["food_insecurity", status, 123456, 0.125, 0.875, "-0.278 to -0.059"] for status in ("current", "none")]


class Terminal(io.StringIO):
    encoding = "utf-8"

    def isatty(self):
        return True


@pytest.mark.parametrize("width", [34, 40, 50, 60, 70, 80])
def test_a_narrow_terminal_breaks_no_figure_and_no_word(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TERM", "dumb")
    shown = to_terminal([Table("", COLUMNS, ROWS)], Terminal())
    assert max(map(len, shown.split("\n"))) <= width
    for figure in ("123456", "0.125", "0.875", "-0.278", "-0.059"):
        assert shown.split().count(figure) == 2
    assert {"food_insecurity", "Precision", "Determinant"} <= set(shown.split())


@pytest.mark.parametrize("width", [1, 5, 12])
def test_any_width_gives_a_table(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    assert to_terminal([Table("", COLUMNS, ROWS)], Terminal())


@pytest.mark.parametrize("rows", [[], [*ROWS, ["板姜", "e\u0301", None, 1.5, 2, ""]]])
def test_a_pipe_gets_what_a_wide_terminal_shows_without_its_styles(monkeypatch, rows):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("TERM", "xterm")
    blocks = ["A paragraph.", Table("Title", COLUMNS, rows, "A note that runs on. " * 9)]
    pipe = Terminal()
    pipe.isatty = lambda: False
    unstyled = re.sub("\x1b\\[[0-9;]*m", "", to_terminal(blocks, Terminal()))
    assert to_terminal(blocks, pipe).split("\n") == [line.rstrip() for line in unstyled.split("\n")]
