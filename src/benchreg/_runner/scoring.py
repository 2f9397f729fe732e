"""Step 4: turning each case into a prediction and a tally, in this process or elsewhere."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from benchreg._discovery.plugins import first_answer
from benchreg._discovery.system import System
from benchreg._errors import Refusal, UsageError, log
from benchreg._execution.lifetime import can_fork
from benchreg._execution.loop import Item, Loop, chunks
from benchreg._runner.state import RunState

if TYPE_CHECKING:
    from benchreg._store.journal import Journal

_CHUNK = 256


def score_items(state: RunState, items: Iterable[Item]) -> None:
    """Give `state` a result for each item: from its recorded prediction, from the journal or from the extractor."""
    system = state.config.system
    if system is None:
        _score_recorded(state, items)
        return

    remaining = iter(items)
    if state.journal and state.journal.cases:
        remaining = _not_in_journal(state, state.journal, remaining)
    # With nothing left to do, no extractor is loaded.
    first = next(remaining, None)
    if first is not None:
        _extract(state, system, chain([first], remaining))
    if state.sources:
        state.sources.finish()
    if state.resumed:
        log.info(f"Resumed: {state.resumed:,} of {len(state.results):,} came from the journal.")
    _check_outcomes(state, system)


def _score_recorded(state: RunState, items: Iterable[Item]) -> None:
    loop = Loop(state.config.loop)
    for chunk in chunks(items, _CHUNK):
        state.collect_recorded(chunk, loop)


def _not_in_journal(state: RunState, journal: Journal, items: Iterator[Item]) -> Iterator[Item]:
    """The items that are still to do. The results of the others are collected on the way."""
    for item in items:
        place, _, case_digest = item
        earlier = journal.take(place, case_digest)
        if earlier:
            state.resumed += 1
            state.collect(earlier)
        else:
            yield item


def _extract(state: RunState, system: System, items: Iterator[Item]) -> None:
    request = state.config.request
    if request.needs_workers or (request.isolated and can_fork()):
        if _extract_elsewhere(state, system, items):
            return
        if request.needs_workers:
            raise UsageError("No plugin that is loaded runs workers. Leave out --workers, --scheduler and --timeout.")

    state.tell_progress()
    loop = Loop(state.config.loop).load(system)
    for chunk in chunks(items, _chunk_size(system)):
        loop.process(chunk, state.record)


def _extract_elsewhere(state: RunState, system: System, items: Iterator[Item]) -> bool:
    from benchreg._execution.extraction import Extraction

    request = state.config.request
    extraction = Extraction(
        state.config.loop,
        system,
        items=items,
        emit=state.record,
        started=state.tell_progress,
        workers=request.workers,
        scheduler=request.scheduler,
        timeout=request.timeout,
    )
    return bool(first_answer("extract_elsewhere", extraction=extraction))


def _chunk_size(system: System) -> int:
    """Threads need many calls in hand to stay busy. Without them, more cases than a few calls take only use memory."""
    batch_size: int = system.setting("batch_size") or 1
    if system.setting("concurrency") > 1:
        return batch_size * _CHUNK
    return batch_size * max(1, _CHUNK // batch_size)


def _check_outcomes(state: RunState, system: System) -> None:
    """Results that the extractor rejects as a whole are not resumed either."""
    if system.declared.check_outcomes is None:
        return
    outcomes = state.results.outcome_totals()
    try:
        system.declared.check_outcomes(outcomes)
    except Refusal:
        if state.journal:
            state.journal.clear()
        raise
