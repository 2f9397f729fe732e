"""Python prints warnings, and exceptions that nobody can catch, by itself. An extractor's may quote a case."""

from __future__ import annotations

import atexit
import logging
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from benchreg._errors import builtin_kind
from benchreg._execution.descriptors import descriptors

_LOGGERS = ("asyncio", "concurrent.futures")


class _Printers:
    """Stands in for Python's printers while an extractor's code may run, and passes on what is the caller's.

    The caller gets them back when the run ends, unless the extractor has left a thread running. Where benchreg
    `owns_process`, there is no caller, and they stay masked to the end.
    """

    def __init__(self) -> None:
        self.owns_process = False
        self._listener: Callable[[str], None] | None = None
        self._lock = threading.RLock()
        self._runs = 0
        self._running = 0
        self._threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        self._callers_threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        self._originals: dict[tuple[Any, str], tuple[Any, Any]] = {}

    @contextmanager
    def during_run(self) -> Iterator[None]:
        """Around a whole run. Exit handlers run last first, so two more enclose those that the run registers."""
        at_exit = ExitStack()
        atexit.register(at_exit.close)
        handlers = atexit._ncallbacks()
        with self._lock:
            self._runs += 1
        try:
            yield
        finally:
            if self._listener and self.owns_process:
                atexit.unregister(at_exit.close)
                atexit.register(self._mask_to_the_end)
            elif self._listener and atexit._ncallbacks() > handlers:
                atexit.register(self._mask_for_exit, at_exit, self._listener)
            else:
                atexit.unregister(at_exit.close)
            with self._lock:
                self._runs -= 1
                self._release()

    @contextmanager
    def masked(self, listener: Callable[[str], None] | None) -> Iterator[None]:
        """Around an extractor's code. Without a `listener`, as before it has seen any text, nothing is masked anew."""
        before = set(threading.enumerate())
        with self._lock:
            self._running += 1
            self._callers_threads.add(threading.current_thread())
            if not self._originals:
                self._callers_threads.update(before - set(self._threads))
            if listener:
                self._listener = listener
                self._mask()
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
                self._threads.update(set(threading.enumerate()) - before)

    def unmask(self) -> None:
        """Put back each printer that nobody has replaced meanwhile."""
        self._listener = None
        for (owner, name), (original, stand_in) in self._originals.items():
            if getattr(owner, name) == stand_in:
                setattr(owner, name, original)
        self._originals = {}
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(self._on_record)

    def _release(self) -> None:
        if self._runs or self.owns_process or not self._listener:
            return
        if all(thread in self._callers_threads for thread in threading.enumerate()):
            self.unmask()
            return
        self._restore(logging, "raiseExceptions")
        start = threading.Thread.start

        def start_with_owner(thread: threading.Thread) -> None:
            if threading.current_thread() in self._callers_threads and not self._running:
                self._callers_threads.add(thread)
            start(thread)

        if (threading.Thread, "start") not in self._originals:
            self._replace(threading.Thread, "start", start_with_owner)

    def _mask(self) -> None:
        self._stand_in(warnings, "showwarning", self._on_warning)
        self._stand_in(threading, "excepthook", self._on_exception)
        self._stand_in(sys, "unraisablehook", self._on_exception)
        # A logging call that fails would print its arguments.
        if logging.raiseExceptions:
            self._replace(logging, "raiseExceptions", False)
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(self._on_record)

    def _stand_in(self, owner: Any, name: str, masked: Callable[..., None]) -> None:
        original = getattr(owner, name)
        if (owner, name) in self._originals and original is self._originals[owner, name][1]:
            return

        def printer(*arguments: Any, **keywords: Any) -> None:
            chosen = masked if self._is_extractors() else original
            chosen(*arguments, **keywords)

        self._replace(owner, name, printer)

    def _replace(self, owner: Any, name: str, stand_in: Any) -> None:
        self._originals[owner, name] = getattr(owner, name), stand_in
        setattr(owner, name, stand_in)

    def _restore(self, owner: Any, name: str) -> None:
        if (owner, name) in self._originals:
            setattr(owner, name, self._originals.pop((owner, name))[0])

    def _is_extractors(self) -> bool:
        """Whether what is about to be printed may come from an extractor."""
        if not self._listener:
            return False
        is_within_run = self._running or self.owns_process
        return bool(is_within_run) or threading.current_thread() not in self._callers_threads

    def _mask_for_exit(self, undo: ExitStack, listener: Callable[[str], None]) -> None:
        undo.callback(self.unmask)
        undo.enter_context(self.masked(listener))
        undo.enter_context(descriptors.hidden())
        self._replace(sys, "excepthook", self._on_exit_error)

    def _mask_to_the_end(self) -> None:
        descriptors.hide()
        sys.excepthook = self._on_exit_error

    def _on_exit_error(self, kind: object, error: BaseException, traceback: object) -> None:
        self._tell_of(error)

    def _on_warning(self, message: Warning | str, *place: Any, **keywords: Any) -> None:
        kind = builtin_kind(message) if isinstance(message, Warning) else "Warning"
        self._tell(f"warned with {kind}")

    def _on_exception(self, event: Any) -> None:
        self._tell_of(event.exc_value)

    def _on_record(self, record: logging.LogRecord) -> bool:
        if not record.exc_info or not self._is_extractors():
            return True
        self._tell_of(record.exc_info[1])
        return False

    def _tell_of(self, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, SystemExit):
            self._tell(f"raised {builtin_kind(error)} in a thread, a task, a finaliser or an exit handler")

    def _tell(self, action: str) -> None:
        if self._listener:
            self._listener(action)


printers = _Printers()
