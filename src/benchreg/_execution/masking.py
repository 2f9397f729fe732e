"""Python prints warnings, and exceptions that nobody can catch, by itself. An extractor's may quote the text."""

from __future__ import annotations

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from benchreg._errors import builtin_kind

_lock = threading.Lock()
_listeners: list[Callable[[str], None]] = []
_replaced: list[tuple[Any, str, Any]] = []


@contextmanager
def mask_warnings(listener: Callable[[str], None]) -> Iterator[None]:
    """Meanwhile, in every thread, `listener` is told only their kind, such as "warned with UserWarning"."""
    printers = {
        (warnings, "showwarning"): _on_warning,
        (threading, "excepthook"): _on_stray_exception,
        (sys, "unraisablehook"): _on_stray_exception,
    }
    with _lock:
        if not _listeners:
            for (owner, name), replacement in printers.items():
                _replaced.append((owner, name, getattr(owner, name)))
                setattr(owner, name, replacement)
        _listeners.append(listener)
    try:
        yield
    finally:
        with _lock:
            _listeners.remove(listener)
            while _replaced and not _listeners:
                setattr(*_replaced.pop())


def _on_warning(message: Warning | str, *whereabouts: Any, **keywords: Any) -> None:
    _tell(f"warned with {builtin_kind(message) if isinstance(message, Warning) else 'Warning'}")


def _on_stray_exception(event: Any) -> None:
    if event.exc_value is not None and not isinstance(event.exc_value, SystemExit):
        _tell(f"raised {builtin_kind(event.exc_value)} in a thread or a finaliser")


def _tell(deed: str) -> None:
    for listener in _listeners[-1:]:
        listener(deed)
