"""Workers on this machine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from benchreg import Refusal
from benchreg.tools import Item, Job, can_fork
from benchreg_workers._child import Reply, Starter, TimeLimit
from benchreg_workers._worker import DIED, Worker


class LocalPool:
    """`count` workers, each served by a thread of this process."""

    def __init__(self, count: int, start: Starter, job: Callable[[], Job], timeout: TimeLimit | None) -> None:
        self._timeout = timeout
        self._workers: list[Worker] = []
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._threads = ThreadPoolExecutor(count)
        portable = None if can_fork() else job()
        try:
            for _ in range(count):
                self._workers.append(Worker.spawn(portable) if portable else Worker.fork(start))
        except OSError as error:
            self.close()
            raise Refusal(DIED, f"a worker could not be started: {error.strerror}", "lower --workers") from None
        for worker in self._workers:
            self._idle.put(worker.watch())

    def slots(self) -> int:
        """How many batches to keep in flight."""
        return len(self._workers)

    def submit(self, items: Sequence[Item], receive: Callable[[Callable[[], Reply]], None]) -> None:
        """Start a batch. When it ends, `receive` gets a function that returns its reply."""
        self._threads.submit(self._process, items).add_done_callback(lambda future: receive(future.result))

    def close(self) -> None:
        """End every worker."""
        for worker in self._workers:
            worker.end()
        self._threads.shutdown()

    def _process(self, items: Sequence[Item]) -> Reply:
        worker = self._idle.get()
        try:
            return worker.process(items, self._timeout)
        finally:
            self._idle.put(worker)
