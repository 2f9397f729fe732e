"""Hiding what an extractor's subprocesses and native code print, which may quote a case.

They write to descriptors 1 and 2, so those lead to the null device while the extractor runs. Python's own streams, and
with them the log, the progress bar and the extractor's `print`, are led to copies of the real ones.
"""

from __future__ import annotations

import io
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

_DESCRIPTORS = (1, 2)


class _Descriptors:
    """The process has one pair, so runs in several threads share one redirection."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._depth = 0
        self._undo = ExitStack()
        self._copies: list[int] = []
        self._watches_forks = False

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """A subprocess that starts within this block stays hidden for as long as it lives."""
        self.hide()
        try:
            yield
        finally:
            with self._lock:
                self._depth -= 1
                if not self._depth:
                    self._copies = []
                    self._undo.close()

    def hide(self) -> None:
        """Begin to hide. Outside `hidden`, this lasts until the process ends."""
        with self._lock:
            if not self._depth:
                self._hide()
            self._depth += 1

    def _hide(self) -> None:
        if not self._watches_forks and sys.platform != "win32":
            os.register_at_fork(after_in_child=self._hide_in_fork)
            self._watches_forks = True
        _flush_c_streams()
        with open(os.devnull, "wb", 0) as null:
            for descriptor in _DESCRIPTORS:
                # A closed descriptor shows nothing anyway.
                with suppress(OSError):
                    self._redirect(descriptor, null.fileno())
        self._undo.callback(_flush_c_streams)

    def _redirect(self, descriptor: int, null: int) -> None:
        copy = self._undo.enter_context(open(os.dup(descriptor), "wb", 0))  # noqa: SIM115
        self._copies.append(copy.fileno())
        for raw in _raw_streams(descriptor):
            # Log handlers hold the streams themselves, so it would not do to replace sys.stderr.
            for name in ("write", "isatty"):
                self._undo.callback(vars(raw).pop, name, None)
                setattr(raw, name, getattr(copy, name))
        self._undo.callback(os.dup2, copy.fileno(), descriptor)
        os.dup2(null, descriptor)

    def _hide_in_fork(self) -> None:
        """A process that multiprocessing forks prints its traceback through the streams that it inherits."""
        self._lock = threading.RLock()
        if self._copies:
            sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
            for copy in self._copies:
                os.dup2(sys.stderr.fileno(), copy)


def _raw_streams(descriptor: int) -> Iterator[Any]:
    """The files beneath those of Python's standard streams that write to this descriptor."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        buffer = getattr(stream, "buffer", None)
        raw = getattr(buffer, "raw", buffer)
        if isinstance(raw, io.RawIOBase) and not raw.closed:
            with suppress(OSError):
                if raw.fileno() == descriptor:
                    yield raw


def _flush_c_streams() -> None:
    """C's `printf` keeps its text in a buffer, which would otherwise be written out later, in plain view."""
    with suppress(ImportError, OSError, AttributeError):
        _c_library().fflush(None)


@cache
def _c_library() -> Any:
    import ctypes

    return ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


descriptors = _Descriptors()
