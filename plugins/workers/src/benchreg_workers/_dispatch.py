"""Cutting cases into batches, and keeping a pool busy with them."""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from queue import Empty, SimpleQueue
from typing import Protocol

from benchreg.tools import Extraction, Item, Scored
from benchreg_workers._child import BATCH_SECONDS, Reply, TimeLimit
from benchreg_workers._pool import LocalPool

log = logging.getLogger("benchreg")

_MAX_STEPS = 1024
_GRACE_SECONDS = 1.0


class _Pool(Protocol):
    def slots(self) -> int: ...
    def submit(self, items: Sequence[Item], receive: Callable[[Callable[[], Reply]], None]) -> None: ...
    def close(self) -> None: ...


def dispatch(extraction: Extraction) -> None:
    """Have other processes finish every item, or raise the first failure. None of them outlives the call."""
    items = extraction.items
    limit = TimeLimit(extraction.timeout, extraction.is_one_by_one) if extraction.timeout else None
    pool: _Pool
    if extraction.scheduler is None:
        # A worker with no case to do would load a model for nothing.
        first = list(islice(items, extraction.workers))
        items = chain(first, items)
        pool = LocalPool(len(first), extraction.start, extraction.job, limit)
    else:
        from benchreg_workers._cluster import ClusterPool

        pool = ClusterPool(extraction.scheduler, extraction.job(), limit)
    with closing(pool):
        extraction.started()
        # Where cases are worked on together, each such step is sent alone, so that it can be timed.
        max_steps = 1 if limit and not limit.per_case else _MAX_STEPS
        _keep_busy(pool, items, extraction.emit, extraction.step, max_steps)


def _keep_busy(pool: _Pool, items: Iterator[Item], emit: Callable[[Scored], None], step: int, max_steps: int) -> None:
    """Send batches until every item is done. A batch has up to `max_steps` steps, each of `step` items.

    Batches start at one step, and grow or shrink with the workers' speed. What a worker leaves undone is sent again.
    """
    ended: SimpleQueue[tuple[list[Item], Callable[[], Reply]]] = SimpleQueue()
    returned: deque[Item] = deque()
    logged_notes: set[str] = set()
    steps, in_flight = 1, 0
    failure: Exception | None = None
    give_up_at = 0.0

    def receive(batch: list[Item], reply: Callable[[], Reply]) -> None:
        ended.put((batch, reply))

    while True:
        while failure is None and in_flight < pool.slots():
            batch = [returned.popleft() for _ in range(min(steps * step, len(returned)))]
            batch += islice(items, steps * step - len(batch))
            if not batch:
                break
            pool.submit(batch, partial(receive, batch))
            in_flight += 1
        # After a failure, the other workers get a moment to hand in what they have finished.
        if not in_flight or (failure and time.monotonic() > give_up_at):
            break
        try:
            batch, get_reply = ended.get(timeout=0.2)
        except Empty:
            continue
        in_flight -= 1
        reply = get_reply()
        for scored in reply.done:
            emit(scored)
        for note in reply.notes:
            if note not in logged_notes:
                logged_notes.add(note)
                log.warning(note)
        if reply.failure and failure is None:
            failure, give_up_at = reply.failure, time.monotonic() + _GRACE_SECONDS
        finished = {scored.place for scored in reply.done}
        returned.extend(item for item in batch if item[0] not in finished)
        # Aim well under a worker's own limit, so that little is sent twice and the workers finish together.
        steps_per_second = len(finished) / step / max(reply.seconds, 1e-6)
        steps_in_time = int(steps_per_second * BATCH_SECONDS / 3)
        steps = max(1, min(steps_in_time, steps * 4, max_steps))
    if failure:
        raise failure
