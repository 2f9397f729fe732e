"""Workers on a Dask cluster.

Each Dask worker keeps one benchreg worker as its child for the length of a run. So the offline guard never stands
between Dask and its scheduler, a hung extractor can be ended without harm to the cluster, and a long-lived Dask worker
never runs a module that it imported before it was edited.
"""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from attrs import field, frozen

from benchreg import Refusal, import_extra
from benchreg.tools import Item, Job
from benchreg_workers._child import Reply, TimeLimit
from benchreg_workers._worker import DIED, Worker

_CONNECT_SECONDS = 10
_NO_WORKERS_SECONDS = 30
_WATCH_SECONDS = 1.0
_ATTEMPTS = 3


@frozen
class _Batch:
    """A batch, wrapped so that Dask neither walks through it nor logs it."""

    run: str
    job: Job = field(repr=False)
    items: Sequence[Item] = field(repr=False)
    timeout: TimeLimit | None


class ClusterPool:
    """The workers of the scheduler at `address`. Dask gives the batches of a worker that dies to another."""

    def __init__(self, address: str, job: Job, timeout: TimeLimit | None) -> None:
        self._distributed = import_extra("distributed", "dask")
        self._job = job
        self._timeout = timeout
        self._run = f"benchreg-{os.urandom(8).hex()}"
        self._lease: Any = None
        self._futures: set[Any] = set()
        self._worker_count = 0
        self._counted_at = 0.0
        self._had_workers_at = time.monotonic()
        # Dask's failures are reported as refusals, and would otherwise be printed with tracebacks as well.
        self._log_levels = {log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client"))}
        for log in self._log_levels:
            log.setLevel(logging.CRITICAL)
        self._client: Any = None
        try:
            self._connect(address)
        except BaseException:
            self.close()
            raise

    def slots(self) -> int:
        """How many batches to keep in flight. Refuses once the cluster has long had no workers."""
        now = time.monotonic()
        if now - self._counted_at > 1:
            self._counted_at = now
            try:
                self._worker_count = len(self._client.nthreads())
            except Exception:
                raise _lost("the scheduler stopped answering") from None
            if self._worker_count:
                self._had_workers_at = now
            elif now - self._had_workers_at > _NO_WORKERS_SECONDS:
                raise Refusal(DIED, f"the cluster has had no workers for {_NO_WORKERS_SECONDS} seconds", "start some")
        return 2 * max(self._worker_count, 1)

    def submit(self, items: Sequence[Item], receive: Callable[[Callable[[], Reply]], None]) -> None:
        """Start a batch. When it ends, `receive` gets a function that returns its reply."""
        try:
            future = self._client.submit(_process, _Batch(self._run, self._job, items, self._timeout), pure=False)
        except Exception:
            raise _lost("the scheduler stopped answering") from None
        self._futures.add(future)
        future.add_done_callback(lambda _: receive(lambda: self._reply(future)))

    def close(self) -> None:
        """End this run's processes on every worker, and leave the cluster as it was."""
        if self._client is not None:
            with suppress(Exception):
                if self._client.status == "running":
                    self._client.cancel(list(self._futures))
                    self._client.run(_release, self._run, on_error="ignore", callback_timeout=_CONNECT_SECONDS)
            with suppress(Exception):
                self._client.close(timeout=2)
        for log, level in self._log_levels.items():
            log.setLevel(level)

    def _connect(self, address: str) -> None:
        try:
            self._client = self._distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception:
            raise _lost("no Dask scheduler answered at that address") from None
        try:
            found = self._client.run(Job.installed_versions)
        except Exception:
            # A worker that cannot even import the function has another benchreg, or none.
            found = {"": {}}
        for its_versions in found.values():
            self._job.require_versions(its_versions)
        # The scheduler forgets this key when the client goes, however it goes. The workers watch for that.
        self._lease = self._client.submit(int, key=self._run)

    def _reply(self, future: Any) -> Reply:
        self._futures.discard(future)
        try:
            reply: Reply = future.result()
        except self._distributed.KilledWorker:
            return Reply(failure=Refusal(DIED, "several Dask workers died over the same batch", "see their logs"))
        except Exception:
            return Reply(failure=_lost("the cluster did not return a batch"))
        return reply


def _lost(cause: str) -> Refusal:
    return Refusal("scheduler_unreachable", cause, "check the cluster and --scheduler; with --out, work is kept")


class _ChildProcess:
    """A run's child process on this Dask worker.

    One thread owns it, as a child dies with the thread that started it, and so batches take turns. If the client
    vanishes without releasing it, it ends within seconds, even in the middle of a case.
    """

    def __init__(self, run: str) -> None:
        self._run = run
        self._owner = ThreadPoolExecutor(1)
        self._worker: Worker | None = None
        self._released = threading.Event()
        distributed = import_extra("distributed", "dask")
        threading.Thread(target=self._watch, args=[distributed, distributed.get_worker()], daemon=True).start()

    def process(self, batch: _Batch) -> Reply:
        return self._owner.submit(self._process, batch).result()

    def release(self) -> None:
        self._released.set()
        self._end_worker()
        self._owner.shutdown(wait=False)

    def _process(self, batch: _Batch) -> Reply:
        reply = Reply()
        for _ in range(_ATTEMPTS):
            if self._released.is_set():
                return reply
            # Another thread may clear `self._worker` at any time, so the batch goes through a local name.
            worker = self._worker or Worker.spawn(batch.job).watch()
            self._worker = worker
            if not self._released.is_set():
                reply = worker.process(batch.items, batch.timeout)
            if reply.failure or self._released.is_set():
                self._end_worker()
            if getattr(reply.failure, "code", None) != DIED:
                break
        return reply

    def _watch(self, distributed: Any, host: Any) -> None:
        while not self._released.wait(_WATCH_SECONDS):
            # A Dask worker that has lost its scheduler ends by itself, and its child with it.
            with suppress(Exception):
                ask = host.scheduler.get_task_status
                states = distributed.utils.sync(host.loop, ask, keys=[self._run], callback_timeout=_CONNECT_SECONDS)
                if states[self._run] is None:
                    _release(self._run)

    def _end_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.end()


_children: dict[str, _ChildProcess] = {}
_children_lock = threading.Lock()


def _process(batch: _Batch) -> Reply:
    with _children_lock:
        child = _children.get(batch.run) or _ChildProcess(batch.run)
        _children[batch.run] = child
    return child.process(batch)


def _release(run: str) -> None:
    child = _children.pop(run, None)
    if child:
        child.release()
