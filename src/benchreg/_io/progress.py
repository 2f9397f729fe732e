"""One line on a terminal that says what a command is doing, once it has lasted a moment.

Any code may name its step with `progress_bar`. Only a command shows the steps, and a thread of its own looks at them a
few times a second, so the work itself draws nothing and reads no clock.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TextIO

_DELAY_SECONDS = 1.0
_TICK_SECONDS = 0.2
_BAR_WIDTH = 20


class _Step:
    """A piece of work with a title, and how much of it is done if that is known."""

    def __init__(self, title: str, count: Callable[[], tuple[int, int | None]] | None) -> None:
        self.title = title
        self._count = count
        self._told: tuple[int, int | None] = (0, None)
        #: The time and the count when some work was first seen to be done. Loading a model comes before that.
        self._first_seen: tuple[float, int] | None = None

    def tell(self, done: int, total: int | None) -> None:
        self._told = done, total

    def figures(self, now: float) -> list[str]:
        """The bar, the count and the time that is left, as far as they are known."""
        done, total = self._count() if self._count else self._told
        if not total:
            return [f"{done:,}"] if done else []
        filled = min(_BAR_WIDTH, _BAR_WIDTH * done // total)
        figures = [f"[{'#' * filled:-<{_BAR_WIDTH}}]", f"{done:,}/{total:,}"]
        if done and self._first_seen is None:
            self._first_seen = now, done
        if self._first_seen:
            then, done_then = self._first_seen
            if done_then < done < total:
                seconds_each = (now - then) / (done - done_then)
                figures.append(f"{_clock(seconds_each * (total - done))} left")
        return figures


class _Line:
    """The terminal's last line, which shows the innermost step. It gives way to whatever else Python prints."""

    def __init__(self) -> None:
        self.steps: list[_Step] = []
        self.terminal: TextIO | None = None
        self.lock = threading.RLock()
        self._started = self._quiet_until = 0.0
        self._is_drawn = False
        self._is_in_others_line = False
        self.is_in_fork = False
        self._watches_forks = False

    @contextmanager
    def shown_on(self, terminal: TextIO) -> Iterator[None]:
        if not self._watches_forks and sys.platform != "win32":
            # While the lock is held the thread only waits, so a forked process inherits nothing half done.
            os.register_at_fork(before=self._hold, after_in_parent=self._let_go, after_in_child=self._forked)
            self._watches_forks = True
        self.terminal = terminal
        self._started = time.monotonic()
        self._quiet_until = self._started + _DELAY_SECONDS
        ended = threading.Event()
        thread = threading.Thread(target=self._keep_drawing, args=[ended], daemon=True)
        thread.start()
        try:
            yield
        finally:
            with self.lock:
                self.erase()
                self.terminal = None
            ended.set()
            thread.join()

    @contextmanager
    def giving_way_to(self, stream: TextIO, *, has_results: bool) -> Iterator[None]:
        # Log handlers hold the stream itself, so it would not do to replace sys.stderr.
        write = stream.write

        def write_in_its_place(text: str) -> int:
            with self.lock:
                self.erase()
                written = write(text)
                if text:
                    self._is_in_others_line = not text.endswith("\n")
                if has_results:
                    self.keep_quiet()
                return written

        vars(stream)["write"] = write_in_its_place
        try:
            yield
        finally:
            vars(stream).pop("write", None)

    def keep_quiet(self) -> None:
        """A pipe may lead to the same terminal, through a program that prints a little later."""
        self._quiet_until = time.monotonic() + _DELAY_SECONDS

    def erase(self) -> None:
        with self.lock:
            # A forked process cannot know whether its parent has drawn the line.
            may_be_drawn = self._is_drawn or (self.is_in_fork and not self._is_in_others_line)
            if self.terminal and may_be_drawn:
                erase_line(self.terminal)
                self._is_drawn = False

    def _keep_drawing(self, ended: threading.Event) -> None:
        while not ended.wait(_TICK_SECONDS):
            with self.lock, suppress(OSError, ValueError):
                self._draw(time.monotonic())

    def _draw(self, now: float) -> None:
        if not self.terminal or not self.steps or now < self._quiet_until or self._is_in_others_line:
            return
        step = self.steps[-1]
        if not step.title:
            return
        width = _width(self.terminal)
        text = "  ".join([_clock(now - self._started), step.title, *step.figures(now)])
        # A file's name may hold control characters, or wide ones that would wrap the line.
        text = "".join(map(_narrow, text[:width]))
        self._is_drawn = True
        self.terminal.write(f"\r{text:<{width}}\r")
        self.terminal.flush()

    def _hold(self) -> None:
        self.lock.acquire()

    def _let_go(self) -> None:
        self.lock.release()

    def _forked(self) -> None:
        self.lock = threading.RLock()
        self.is_in_fork = True


_line = _Line()


@contextmanager
def progress_bar(
    title: str, count: Callable[[], tuple[int, int | None]] | None = None
) -> Iterator[Callable[[int, int | None], None] | None]:
    """Name the work of a block or a function, for a command to show on a terminal. The innermost block is shown.

    An empty `title` clears the line, for a program that may ask for a password. `count` is asked a few times a second,
    from another thread, how much is done and of how much. Or call `progress(done, total)`, which the block is given.
    That is None where nothing is shown: from Python, and where standard error is not a terminal.
    """
    if _line.terminal is None:
        yield None
        return
    step = _Step(title, count)
    with _line.lock:
        _line.steps.append(step)
        if not title:
            _line.erase()
    try:
        yield step.tell
    finally:
        with _line.lock:
            _line.steps.remove(step)
            if not _line.steps:
                _line.erase()


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the steps that are taken within this block, if standard error is a terminal."""
    with ExitStack() as stack:
        if can_show_progress():
            # A copy, since the descriptor itself leads nowhere while an extractor runs.
            copy = os.dup(sys.stderr.fileno())
            terminal = stack.enter_context(open(copy, "w", encoding=sys.stderr.encoding, errors="replace"))
            stack.enter_context(_line.giving_way_to(sys.stdout, has_results=True))
            stack.enter_context(_line.giving_way_to(sys.stderr, has_results=False))
            stack.enter_context(_line.shown_on(terminal))
        yield


@contextmanager
def clearing_progress(stream: TextIO) -> Iterator[None]:
    """Clear the line before each write to `stream`, which is another way to the terminal."""
    with ExitStack() as stack:
        if _line.terminal:
            stack.enter_context(_line.giving_way_to(stream, has_results=False))
        yield


@contextmanager
def writing_results() -> Iterator[None]:
    """Keep the line away while bytes are written to standard output, which may wait for a pager."""
    with progress_bar(""):
        yield
        _line.keep_quiet()


def can_show_progress() -> bool:
    """Whether standard error is a terminal that can draw over a line."""
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def progress_threads() -> int:
    """How many threads of this process draw. They do not make forking unsafe."""
    return int(_line.terminal is not None and not _line.is_in_fork)


def erase_line(terminal: TextIO) -> None:
    """Blank the line that the cursor is on. Spaces do this on every terminal, Windows' old console included."""
    with suppress(OSError, ValueError):
        terminal.write(f"\r{' ' * _width(terminal)}\r")
        terminal.flush()


def _narrow(letter: str) -> str:
    if letter.isprintable() and letter < "\u1100":
        return letter
    return "?"


def _width(terminal: TextIO) -> int:
    """Writing in the last column would wrap the line."""
    columns = os.get_terminal_size(terminal.fileno()).columns or 80
    return columns - 1


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
