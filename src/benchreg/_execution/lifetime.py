"""When a process can be forked, and how it ends with its parent."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Protocol

_PR_SET_PDEATHSIG = 1


def end_with(parent: int | str, *, group: bool) -> None:
    """Die when the parent does, even if it is killed outright. `group` says that this process leads one of its own.

    `parent` is a process ID or, on Windows, the name of the parent's `windows_job`.
    """
    if sys.platform == "win32":
        from benchreg._io.windows import join_job

        # A job that holds this process already may forbid another, and that is no reason to refuse every run.
        with suppress(OSError):
            try:
                join_job(str(parent))
            except FileNotFoundError:
                os._exit(0)
    elif sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        if os.getppid() != parent:
            os._exit(0)
    else:

        def watch() -> None:
            while os.getppid() == parent:
                time.sleep(0.2)
            os.kill(0 if group else os.getpid(), signal.SIGKILL)

        threading.Thread(target=watch, daemon=True).start()


class _Closable(Protocol):
    def close(self) -> None: ...


def windows_job(name: str) -> _Closable:
    """Open a job of this `name`, which children join by `end_with`, and whose `close` ends them all."""
    if sys.platform == "win32":
        from benchreg._io.windows import JobObject

        return JobObject(name)
    raise OSError("only Windows has job objects")


def can_fork() -> bool:
    """Forking is safe only while there is one thread, native ones included, and only Linux tells."""
    from benchreg._io.progress import progress_threads

    with suppress(OSError):
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1 + progress_threads()
    return False
