"""Running a command in a child process, so that its exit code is one that benchreg chose.

Native code can call `exit(0)` in the middle of a run, which no Python can catch, and which would pass for success.
"""

from __future__ import annotations

import mmap
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from benchreg._execution.lifetime import end_with

_VARIABLE = "BENCHREG_SUPERVISOR"
#: A terminal sends one Ctrl-C to both processes. One that comes this much later is a second, and is not waited on.
_PATIENCE_SECONDS = 1.0


def supervise(program: Callable[[], int]) -> NoReturn:
    """Exit with the code that `program` returns in a child process, or refuse if the child ends without one.

    The two processes share the two bytes of a verdict: whether the child has chosen a code, and that code.
    """
    if sys.platform == "win32":
        is_child = _VARIABLE in os.environ
        name = os.environ.pop(_VARIABLE, f"benchreg-{os.urandom(8).hex()}")
        verdict = mmap.mmap(-1, 2, f"{name}-verdict")
        if is_child:
            end_with(name, group=False)
            _serve(program, verdict)
        _run_again(name, verdict)
    else:
        verdict, parent = mmap.mmap(-1, 2), os.getpid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        child = os.fork()
        if not child:
            end_with(parent, group=False)
            _serve(program, verdict)
        _wait_for(child, verdict)
    if not verdict[0]:
        from benchreg._cli.shell import tell_failure
        from benchreg._errors import Refusal
        from benchreg._io.progress import can_show_progress, erase_line

        if can_show_progress():
            erase_line(sys.stderr)
        cause = "the run's process ended early: the extractor, or native code in it, exited or crashed"
        tell_failure(Refusal("worker_died", cause, "fix the extractor; with --out, finished work is kept"))
    # This process has nothing to flush, and the exit handlers are the child's.
    os._exit(verdict[1] if verdict[0] else 3)


def _serve(program: Callable[[], int], verdict: mmap.mmap) -> NoReturn:
    interrupted_at = -_PATIENCE_SECONDS

    def interrupt(*_: Any) -> None:
        nonlocal interrupted_at
        if time.monotonic() - interrupted_at >= _PATIENCE_SECONDS:
            interrupted_at = time.monotonic()
            raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    process, code = os.getpid(), program()
    if os.getpid() == process:
        verdict[:] = bytes([1, code])
    sys.exit(code)


if sys.platform == "win32":

    def _run_again(name: str, verdict: mmap.mmap) -> None:
        """Windows cannot fork, so start this command afresh and wait. The console sends Ctrl-C to both processes."""
        import subprocess

        from benchreg._io.windows import JobObject

        interrupts: list[float] = []
        signal.signal(signal.SIGINT, lambda *_: interrupts.append(time.monotonic()))
        job = JobObject(name)
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "benchreg", *sys.argv[1:]], env=os.environ | {_VARIABLE: name}
        )
        while child.returncode is None:
            # No signal ends a wait there.
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.2)
            if interrupts and interrupts[-1] - interrupts[0] > _PATIENCE_SECONDS:
                job.close()
                child.kill()
        if interrupts and not verdict[0]:
            verdict[:] = bytes([1, 130])


def _wait_for(child: int, verdict: mmap.mmap) -> None:
    """Pass signals on until the child ends. If one from outside ended it, end in the same way."""
    interrupts: list[float] = []

    def forward(number: int, _: Any) -> None:
        if number == signal.SIGINT:
            interrupts.append(time.monotonic())
            if interrupts[-1] - interrupts[0] > _PATIENCE_SECONDS:
                number, verdict[:] = signal.SIGKILL, bytes([1, 130])
        with suppress(ProcessLookupError):
            os.kill(child, number)

    passed = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2]
    for number in passed:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, forward)
    ended_by = -os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if not verdict[0] and ended_by in (*passed, signal.SIGKILL):
        with suppress(OSError):
            signal.signal(ended_by, signal.SIG_DFL)
        os.kill(os.getpid(), ended_by)
