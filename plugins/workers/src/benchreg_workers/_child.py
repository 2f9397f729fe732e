"""What runs inside a worker process, and the messages that it trades with its parent."""

from __future__ import annotations

import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NoReturn, TypeAlias

from attrs import Factory, define, field, frozen

from benchreg import Refusal, Unavailable, UsageError
from benchreg.tools import Item, Scored, end_with

#: A worker reports back after this long, so little finished work is ever outside the journal.
BATCH_SECONDS = 0.25

#: `Extraction.start` or `Job.start`, which load the extractor and return what processes items.
Starter: TypeAlias = Callable[[Callable[[str], None]], Callable[[list[Item], Callable[[Scored], None], float], None]]


@define
class Reply:
    """The cases that a worker finished, which may be fewer than it was sent, and what stopped it, if anything."""

    done: list[Scored] = field(factory=list, repr=False)
    failure: Exception | None = None
    notes: list[str] = Factory(list)
    seconds: float = 0.0


@frozen
class TimeLimit:
    """The seconds that a whole batch may take or, if it is `per_case`, each of its cases."""

    seconds: float
    per_case: bool


def send(pipe: IO[bytes], message: bytes) -> None:
    """Write one pickled message."""
    pipe.write(message)
    pipe.flush()


def flush_streams() -> None:
    """Write out what was printed, whatever the extractor has done to the streams."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


def serve(inbox: IO[bytes], outbox: IO[bytes], parent: int | str, start: Starter) -> NoReturn:
    """Load the extractor and say so, then answer each batch until the parent closes the pipe."""

    def send_at_once(scored: Scored) -> None:
        flush_streams()
        send(outbox, pickle.dumps(scored, pickle.HIGHEST_PROTOCOL))

    try:
        end_with(parent, group=True)
        notes: list[str] = []
        process = None
        while True:
            items: list[Item] = []
            is_timed_per_case = False
            if process:
                items, is_timed_per_case = pickle.load(inbox)
            reply = Reply(notes=notes)
            started = time.monotonic()
            try:
                process = process or start(notes.append)
                process(items, send_at_once if is_timed_per_case else reply.done.append, BATCH_SECONDS)
            except (Refusal, Unavailable, UsageError) as failure:
                reply.failure = failure
            reply.seconds = time.monotonic() - started
            flush_streams()
            send(outbox, pickle.dumps(reply, pickle.HIGHEST_PROTOCOL))
            notes.clear()
            if process is None:
                break
    finally:
        # A forked worker must never unwind into its parent's stack, and a traceback may hold source text.
        os._exit(0)


def serve_spawned() -> NoReturn:
    """The start of a fresh worker. Its standard streams are its pipes, so the extractor is given others."""
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    parent, job = pickle.load(inbox)
    serve(inbox, outbox, parent, job.start)
