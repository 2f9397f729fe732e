"""A parent's handle on one worker process."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import IO, Protocol

from benchreg import Refusal, UsageError, builtin_kind
from benchreg.tools import Item, Job, Scored, windows_job
from benchreg_workers._child import Reply, Starter, TimeLimit, flush_streams, send, serve

DIED = "worker_died"
TIMED_OUT = "extractor_timed_out"

_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from benchreg_workers._child import serve_spawned; serve_spawned()"


class _Lifeline(Protocol):
    def close(self) -> None: ...


class Worker:
    """A process that loads the extractor once and then takes batches, from one thread at a time.

    It leads a process group, or on Windows is in a job object, so ending it also ends whatever the extractor started.
    The system closes `lifeline` when this process dies, and that ends them all too.
    """

    def __init__(
        self, pid: int, inbox: IO[bytes], outbox: IO[bytes], lifeline: _Lifeline, wait: Callable[[], object]
    ) -> None:
        self._pid = pid
        self._lifeline = lifeline
        self._inbox = inbox
        self._outbox = outbox
        self._wait = wait
        self._is_loaded = False
        self._has_ended = False
        self._has_timed_out = False
        self._reaper = threading.Thread(target=self._reap, daemon=True)

    @classmethod
    def fork(cls, start: Starter) -> Worker:
        """A copy of this process, which starts at once and shares what is loaded. See `can_fork`."""
        parent = os.getpid()
        child_reads, parent_writes = os.pipe()
        parent_reads, child_writes = os.pipe()
        lifeline = os.pipe()
        flush_streams()
        pid = os.fork()
        if pid == 0:
            try:
                os.setpgid(0, 0)
                for descriptor in (parent_writes, parent_reads, lifeline[1]):
                    os.close(descriptor)
                # Outside the terminal's own process group, reading it would stop the worker for ever.
                if os.isatty(0):
                    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                serve(os.fdopen(child_reads, "rb"), os.fdopen(child_writes, "wb"), parent, start)
            finally:
                os._exit(0)
        with suppress(OSError):
            os.setpgid(pid, pid)
        os.close(child_reads)
        os.close(child_writes)
        inbox, outbox = os.fdopen(parent_writes, "wb"), os.fdopen(parent_reads, "rb")
        return cls(pid, inbox, outbox, _tie(pid, lifeline), lambda: os.waitpid(pid, 0))

    @classmethod
    def spawn(cls, job: Job) -> Worker:
        """A fresh interpreter with this one's import path. It does not import the caller's main module."""
        command = [sys.executable, "-c", _BOOT, *map(str, sys.path)]
        # In a session or a group of its own, it does not get the terminal's Ctrl-C, which is the parent's to handle.
        if sys.platform == "win32":
            parent = f"benchreg-{os.urandom(8).hex()}"
            lifeline = windows_job(parent)
            process = Popen(command, stdin=PIPE, stdout=PIPE, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP)
        else:
            parent, pipe = os.getpid(), os.pipe()
            process = Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True, pass_fds=pipe[:1])
            lifeline = _tie(process.pid, pipe)
        assert process.stdin is not None and process.stdout is not None
        with suppress(OSError):
            send(process.stdin, pickle.dumps((parent, job)))
        return cls(process.pid, process.stdin, process.stdout, lifeline, process.wait)

    def watch(self) -> Worker:
        """Start the thread that notices the process's end, once no more workers are to be forked."""
        self._reaper.start()
        return self

    def process(self, items: Sequence[Item], timeout: TimeLimit | None) -> Reply:
        """Have the worker do what it can of a batch. Loading the extractor is not timed."""
        is_timed_per_case = timeout is not None and timeout.per_case
        try:
            batch = pickle.dumps((items, is_timed_per_case), pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            problem = f"The cases cannot be sent to a worker: pickling raised {builtin_kind(error)}."
            return Reply(failure=UsageError(f"{problem} Make them plain records."))
        done: list[Scored] = []
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            notes = []
            if not self._is_loaded:
                loaded: Reply = pickle.load(self._outbox)
                if loaded.failure:
                    return loaded
                self._is_loaded, notes = True, loaded.notes
            send(self._inbox, batch)
            reply = self._await_reply(done, timeout)
            reply.done[:0] = done
            reply.notes[:0] = notes
            if not self._has_timed_out:
                return reply
        if self._has_timed_out and timeout:
            place = items[min(len(done), len(items) - 1)][0]
            which = f"case {place + 1}"
            if len(items) > 1 and not is_timed_per_case:
                which = f"the batch from {which}"
            cause = f"the extractor took more than {timeout.seconds:g} s over {which}, and was ended"
            return Reply(done, Refusal(TIMED_OUT, cause, "fix the extractor, or raise --timeout"))
        cause = "a worker process ended without an answer: it crashed, was killed or ran out of memory"
        return Reply(done, Refusal(DIED, cause, "run the same command again; with --out, finished work is kept"))

    def _await_reply(self, done: list[Scored], timeout: TimeLimit | None) -> Reply:
        """Results that come one by one before the reply go to `done`, and each starts the clock again."""
        has_replied = threading.Event()
        heard_at = time.monotonic()

        def keep_time(seconds: float) -> None:
            while time.monotonic() < heard_at + seconds:
                if has_replied.wait(min(heard_at + seconds - time.monotonic(), threading.TIMEOUT_MAX)):
                    return
            if not has_replied.is_set():
                self._time_out()

        if timeout:
            threading.Thread(target=keep_time, args=[timeout.seconds], daemon=True).start()
        try:
            while True:
                message = pickle.load(self._outbox)
                if isinstance(message, Reply):
                    return message
                done.append(message)
                heard_at = time.monotonic()
        finally:
            has_replied.set()

    def end(self) -> None:
        """End the process, whatever it is doing, and wait until it is gone."""
        if not self._has_ended:
            self._kill()
        if self._reaper.ident is None:
            self._reap()
        else:
            self._reaper.join()
        for pipe in (self._inbox, self._outbox, self._lifeline):
            with suppress(OSError):
                pipe.close()

    def _time_out(self) -> None:
        self._has_timed_out = True
        self._kill()

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            self._wait()
        self._has_ended = True
        # What the extractor started may hold the pipe open, and the parent would then wait for ever.
        self._kill()

    def _kill(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._lifeline.close()
                os.kill(self._pid, signal.SIGTERM)
            else:
                os.killpg(self._pid, signal.SIGKILL)


def _tie(group: int, lifeline: tuple[int, int]) -> IO[bytes]:
    """The parent's end of a pipe, on whose closing at either end Linux kills the process group.

    A parent that is killed outright can end nobody, and a worker's own death would leave its subprocesses running.
    """
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            for end in lifeline:
                fcntl.fcntl(end, fcntl.F_SETOWN, -group)
                fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
                fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)
    os.close(lifeline[0])
    return os.fdopen(lifeline[1], "wb")
