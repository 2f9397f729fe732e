"""What a person sees on a terminal while a command works, and what is left on it afterwards."""

import os
import select
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from processes import start

from benchreg.tools import progress_bar

pytestmark = [pytest.mark.usefixtures("toy"), pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")]

WAITING = """
    import os, time
    from pathlib import Path

    def predict(text):
        if text == "last":
            while not Path("seen").exists():
                time.sleep(0.01)
            {then}
        return "yes"
"""
NOTES = "id,text,label\n1,first,yes\n2,second,no\n3,last,yes\n"
RUN = "run", "labels", "--data", "notes.csv", "--extractor", "waiting:predict"


class Terminal:
    def __init__(self, screen):
        self._screen = screen
        self.received = b""

    def read_until(self, text=None):
        """Until the `text` has come or, without one, until the command has closed the terminal."""
        deadline = time.monotonic() + 60
        while text is None or text.encode() not in self.received:
            assert time.monotonic() < deadline, self.received
            if select.select([self._screen], [], [], 1)[0]:
                block = b""
                with suppress(OSError):
                    block = os.read(self._screen, 65536)
                if not block:
                    assert text is None, self.received
                    return
                self.received += block

    def final_lines(self):
        """What stays on the screen, where text after a carriage return is written over the line."""
        self.read_until()
        lines = []
        for written in self.received.decode().split("\n"):
            line = ""
            for part in written.split("\r"):
                line = part + line[len(part) :]
            lines.append(line.rstrip())
        return lines


@contextmanager
def on_a_terminal(*arguments, unbuffered=""):
    import pty

    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONUNBUFFERED": unbuffered}
    process = start(*arguments, stdout=terminal, stderr=terminal, env=environment)
    os.close(terminal)
    try:
        yield Terminal(screen)
    finally:
        process.kill()
        process.wait()
        os.close(screen)


@pytest.mark.parametrize(
    ("then", "flags", "line"),
    [
        ("print('hi')", [], "hi"),
        ("print('hi')", ["--workers", "2"], "hi"),
        ("raise KeyError", [], "Refused"),
        ("os._exit(0)", [], "Refused"),
    ],
)
def test_the_line_gives_way_to_prints_results_and_errors(write, then, flags, line):
    write("waiting.py", WAITING.format(then=then))
    write("notes.csv", NOTES)
    with on_a_terminal(*RUN, "--json", *flags) as terminal:
        terminal.read_until("/3")
        assert b"Scoring labels  [" in terminal.received
        Path("seen").touch()
        lines = terminal.final_lines()
    assert any(each.startswith(line) for each in lines)
    assert ("{" in lines) == (line == "hi")
    assert not any(word in "".join(lines) for word in ("Scoring", "/3", "--]", "0:0"))


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("then", ["pass", "print('hi', file=__import__('sys').stderr)"])
def test_nothing_is_left_however_python_buffers_its_streams(write, unbuffered, then):
    write("waiting.py", WAITING.format(then=then))
    write("notes.csv", NOTES)
    with on_a_terminal(*RUN, "--json", unbuffered=unbuffered) as terminal:
        terminal.read_until("/3")
        Path("seen").touch()
        lines = terminal.final_lines()
    assert "{" in lines and "Scoring" not in "".join(lines) and "/3" not in "".join(lines)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_workers_are_still_forked_on_a_terminal(write):
    write("waiting.py", WAITING.format(then="pass") + "    os.register_at_fork(before=lambda: print('forked'))\n")
    write("notes.csv", NOTES)
    Path("seen").touch()
    with on_a_terminal(*RUN, "--timeout", "30") as terminal:
        assert "forked" in terminal.final_lines()


def test_reading_is_shown_before_the_first_case():
    os.mkfifo("notes.jsonl")
    with on_a_terminal("validate", "spans", "--data", "notes.jsonl") as terminal:
        terminal.read_until("Checking the data")
        Path("notes.jsonl").write_text('{"id": "1", "text": "a b", "spans": [{"start": 0, "end": 1, "label": "X"}]}\n')
        lines = terminal.final_lines()
    assert lines[-2].startswith("Valid: 1 case") and "Checking" not in "".join(lines)


def test_python_shows_nothing_even_on_a_terminal(monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress_bar("Work") as progress:
        assert progress is None
