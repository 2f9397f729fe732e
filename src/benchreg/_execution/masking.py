"""The one masker. What an extractor or a plugin raises or warns of may quote a note, so only its kind gets out."""

from __future__ import annotations

import atexit
import logging
import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from benchreg._errors import DEBUG_HINT, ContractBreach, Refusal, Unavailable, builtin_kind

LOADING = "while it was being loaded"


def extractor_failure(error: BaseException, code: str, where: str, *, was_blocked: bool) -> Exception:
    """What to raise, outside the handler, for an exception of the extractor's."""
    if isinstance(error, Unavailable) and re.fullmatch("[a-z][a-z0-9_]*", str(error.reason)):
        return Unavailable(error.reason, error.cause, error.mend)
    if isinstance(error, ContractBreach):
        return Refusal(error.code or code, f"{error.cause} ({where})", error.mend)
    if was_blocked:
        fix = "extraction runs offline: declare its endpoint or, if the data may leave, add --allow-network"
        return Refusal(code, f"the extractor tried to use the network ({where})", fix)
    # While it loads, no case has reached the extractor, so names are safe.
    if where == LOADING and isinstance(error, ModuleNotFoundError) and error.name:
        return Refusal(
            code, f"the extractor imports {error.name}, which is not installed", f"install it for {sys.executable}"
        )
    if where == LOADING and isinstance(error, SyntaxError) and error.filename and error.filename.endswith(".py"):
        return Refusal(code, f"{os.path.basename(error.filename)} has a SyntaxError on line {error.lineno}", "fix it")
    deed = "called sys.exit" if isinstance(error, SystemExit) else f"raised {builtin_kind(error)}"
    return Refusal(code, f"the extractor {deed} ({where})", f"fix the extractor; {DEBUG_HINT}")


class _Printers:
    """Python prints warnings, and exceptions that nobody can catch, by itself. These stand in for its printers.

    Finalisers, asyncio's tasks and exit handlers can fail long after a run, so they stay masked until the process
    ends. So do other threads, if an extractor has left one running. The caller gets the rest back.
    """

    def __init__(self) -> None:
        self.listener: Callable[[str], None] = lambda deed: None
        self._lock = threading.RLock()
        self._running = 0
        self._has_left_threads = False
        self._originals: dict[tuple[Any, str], Any] = {}

    @contextmanager
    def masked(self, listener: Callable[[str], None] | None) -> Iterator[None]:
        """Around an extractor's code. Without a `listener`, as before it has seen any text, nothing is masked anew."""
        before = set(threading.enumerate())
        with self._lock:
            self._running += 1
            if listener:
                self.listener = listener
                self._mask()
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
                self._has_left_threads |= not before.issuperset(threading.enumerate())
                if not (self._running or self._has_left_threads):
                    self.unmask(warnings, threading, logging)
                if listener:
                    # Exit handlers run last first, so this one comes before the extractor's.
                    atexit.unregister(self._mask_for_exit)
                    atexit.register(self._mask_for_exit)

    def unmask(self, *owners: object) -> None:
        """Give these modules their printers back, or all of them."""
        for owner, name in [key for key in self._originals if key[0] in owners or not owners]:
            setattr(owner, name, self._originals.pop((owner, name)))

    def _mask(self) -> None:
        printers: dict[tuple[Any, str], Any] = {(warnings, "showwarning"): self._on_warning}
        printers[threading, "excepthook"] = printers[sys, "unraisablehook"] = self._on_exception
        # A logging call that fails would print its arguments.
        printers[logging, "raiseExceptions"] = False
        for name in ("asyncio", "concurrent.futures"):
            printers[logging.getLogger(name), "filters"] = [self._on_record]
        for (owner, name), printer in printers.items():
            if getattr(owner, name) != printer:
                self._originals[owner, name] = getattr(owner, name)
                setattr(owner, name, printer)

    def _mask_for_exit(self) -> None:
        self._running += 1
        self._mask()
        sys.excepthook = lambda kind, error, traceback: self._tell(error)

    def _on_warning(self, message: Warning | str, *place: Any, **keywords: Any) -> None:
        if not self._running and threading.current_thread() is threading.main_thread():
            self._originals[warnings, "showwarning"](message, *place, **keywords)
        else:
            self.listener(f"warned with {builtin_kind(message) if isinstance(message, Warning) else 'Warning'}")

    def _on_exception(self, event: Any) -> None:
        self._tell(event.exc_value)

    def _on_record(self, record: logging.LogRecord) -> bool:
        self._tell(record.exc_info[1] if record.exc_info else None)
        return not record.exc_info

    def _tell(self, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, SystemExit):
            self.listener(f"raised {builtin_kind(error)} in a thread, a task, a finaliser or an exit handler")


printers = _Printers()
