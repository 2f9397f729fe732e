"""The two output streams, as every command uses them."""

from __future__ import annotations

import errno
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import TextIO

from benchreg._errors import Refusal, Unavailable, failure_lines, log
from benchreg._io.progress import clearing_progress, writing_results


@writing_results()
def emit(text: str) -> None:
    """Write a result and a newline to standard output: as UTF-8, unless it is a terminal with another encoding."""
    stream = sys.stdout
    try:
        stream.flush()
        encoding = stream.encoding if stream.isatty() else "utf-8"
        stream.buffer.write((text + "\n").encode(encoding, "backslashreplace"))
        stream.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        from benchreg._io.files import not_writable

        # This is how Windows says that the pipe's reader has gone.
        if sys.platform == "win32" and error.errno == errno.EINVAL:
            raise BrokenPipeError from None
        discard_output()
        raise not_writable("standard output", error) from None


def discard_output() -> None:
    """Give up on standard output, which Python would otherwise fail to flush again on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def seal_output() -> None:
    """End standard output at the result. What extractors print on Python's way out goes to standard error."""
    if not _flush_quietly(sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    _flush_quietly(sys.stdout)
    with suppress(OSError):
        os.dup2(2, 1)


def _flush_quietly(stream: TextIO) -> bool:
    with suppress(OSError, ValueError):
        stream.flush()
        return True
    return False


def tell(text: str) -> None:
    """Write lines for the person, and not for the pipe, to standard error."""
    from benchreg._render.formats import plain

    with suppress(OSError, ValueError):
        print("\n".join(map(plain, text.split("\n"))), file=sys.stderr, flush=True)


def tell_failure(error: Refusal | Unavailable) -> None:
    """Say why there is no result, and what to do next."""
    tell("\n  ".join(line.replace("\n", "\\n") for line in failure_lines(error)))


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"{'Warning' if record.levelno >= logging.WARNING else 'Note'}: {record.getMessage()}")


@contextmanager
def reporting_warnings() -> Iterator[None]:
    """Send benchreg's log to standard error, once, whatever an extractor does to the root logger."""
    handler, level, propagate = _Warnings(), log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate


@contextmanager
def side_output() -> Iterator[None]:
    """Send what extractors print to standard error, so that standard output holds the result alone."""
    with ExitStack() as stack:
        # Native code and subprocesses write to the descriptor, and not to sys.stdout.
        aside = sys.stderr
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            out, err = sys.stdout.fileno(), sys.stderr.fileno()
            kept = os.dup(out)
            stack.callback(os.close, kept)
            stack.callback(os.dup2, kept, out)
            stack.callback(sys.stdout.flush)
            os.dup2(err, out)
            # Its own stream, since a script that closes or wraps sys.stdout would otherwise silence every message.
            aside = open(err, "w", 1, aside.encoding, "backslashreplace", closefd=False)  # noqa: SIM115
            stack.enter_context(clearing_progress(aside))
            stack.callback(_flush_quietly, aside)
        with redirect_stdout(aside):
            yield
