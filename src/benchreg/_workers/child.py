"""What runs inside a worker process, and the messages that it trades with its parent."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn, TypeAlias

from attrs import Factory, define, field, frozen

from benchreg._discovery.plugins import installed
from benchreg._discovery.system import find_system
from benchreg._errors import Refusal, Unavailable, UsageError
from benchreg._execution.loop import Engine, Item, Scored, Terms
from benchreg._version import __version__

#: A worker reports back after this long, so little finished work is ever outside the journal.
BATCH_SECONDS = 0.25

#: Makes a worker's engine, with its extractor loaded, given where to send warnings.
Starter: TypeAlias = Callable[[Callable[[str], None]], Engine]

_PR_SET_PDEATHSIG = 1


@frozen(kw_only=True)
class Job:
    """What a fresh process needs in order to do a run's work. `extractor` is the caller's choice, pickled."""

    terms: Terms
    extractor: bytes = field(repr=False)
    home: Path
    extractor_options: dict[str, Any] = field(repr=False)
    versions: dict[str, str]
    fingerprint: Any

    def start(self, note: Callable[[str], None]) -> Engine:
        """Find and load the system, which must be the one that the parent found."""
        check_versions(self.versions, versions())
        task = installed().tasks[self.terms.task][0]
        engine = Engine(self.terms, note)
        system = engine.guarded(lambda: find_system(task, pickle.loads(self.extractor), self.home))
        if self.fingerprint is not None and system.fingerprint() != self.fingerprint:
            raise _differs("the extractor's source on a worker is not the same as here")
        return engine.load(system.with_options(self.extractor_options))


@define
class Reply:
    """The cases that a worker finished, which may be fewer than it was sent, and what stopped it, if anything."""

    done: list[Scored] = field(factory=list, repr=False)
    failure: Exception | None = None
    notes: list[str] = Factory(list)
    seconds: float = 0.0


def versions() -> dict[str, str]:
    """The versions of the host, and of each plugin and task."""
    found = installed()
    plugins = {f"the plugin {p.name}": p.version for _, p in (*found.suites.values(), *found.extractors.values())}
    tasks = {f"the task {name}": str(task.version) for name, (task, _) in found.tasks.items()}
    return {"benchreg": __version__, **plugins, **tasks}


def check_versions(needed: dict[str, str], found: dict[str, str]) -> None:
    """Refuse a worker that lacks one of the `needed` versions."""
    for name, version in needed.items():
        if found.get(name) != version:
            raise _differs(f"{name} is version {version} here, and {found.get(name) or 'missing'} on a worker")


def _differs(cause: str) -> Refusal:
    return Refusal("worker_version_mismatch", cause, "install the same versions everywhere, and restart the workers")


def send(pipe: IO[bytes], message: object) -> None:
    """Write one message."""
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def flush_streams() -> None:
    """Write out what was printed, whatever the extractor has done to the streams."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


def serve(inbox: IO[bytes], outbox: IO[bytes], parent: int, start: Starter) -> NoReturn:
    """Load the extractor and say so, then answer each batch until the parent closes the pipe."""
    try:
        _end_with(parent)
        notes: list[str] = []
        engine = None
        while True:
            items: list[Item] = pickle.load(inbox) if engine else []
            reply = Reply(notes=notes)
            started = time.monotonic()
            try:
                engine = engine or start(notes.append)
                engine.process(items, reply.done.append, BATCH_SECONDS)
            except (Refusal, Unavailable, UsageError) as failure:
                reply.failure = failure
            reply.seconds = time.monotonic() - started
            flush_streams()
            send(outbox, reply)
            notes.clear()
            if engine is None:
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


def _end_with(parent: int) -> None:
    """Die when the parent does, even if it is killed outright."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        if os.getppid() != parent:
            os._exit(0)
    elif os.name == "posix":

        def watch() -> None:
            while os.getppid() == parent:
                time.sleep(0.2)
            os.killpg(0, signal.SIGKILL)

        threading.Thread(target=watch, daemon=True).start()
