"""Step 2: reading the cases of a run."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from attrs import evolve

from benchreg._contract.accounts import account_lines
from benchreg._errors import Refusal, UsageError, log, suggest
from benchreg._execution.loop import Item, chunks
from benchreg._io.digest import digest
from benchreg._runner.cases import masking_failures, read_cases, require_pinned_files_read, with_predictions
from benchreg._runner.config import RunConfig
from benchreg._runner.state import RunState

_BATCH = 256


def read_items(state: RunState) -> Iterable[Item]:
    """The cases, each with its place and its digest: as a list, or past the task's own limit as a stream.

    Those within the limit are read at once, so that bad data is refused before any extractor is loaded.
    """
    config = state.config
    limit = _most_held(config)
    items = chain.from_iterable(_batches(state))
    held = list(islice(items, limit + 1))
    if config.save_path:
        from benchreg._runner.saving import check_save_path

        check_save_path(config, config.save_path, state.cases, [*state.opened, *state.extractor_files()])
    with masking_failures(config):
        config = _with_needs(config)
    # The data has settled its options by now, and a plain dict is quicker to look into for each case.
    loop = evolve(config.loop, options=dict(config.loop.options))
    state.config = evolve(config, loop=loop)

    if len(held) > limit:
        state.case_groups.check()
        return chain(held, items)
    state.total = len(held)
    return held


def _most_held(config: RunConfig) -> int:
    """Saving predictions, and an extractor with `needs`, take every case before the first is scored."""
    if config.save_path or (config.system and config.system.declared.needs):
        return sys.maxsize - 1
    return config.suite.task.max_cases


def _batches(state: RunState) -> Iterator[Iterable[Item]]:
    config = state.config
    source, task = config.source, config.suite.task
    try:
        with masking_failures(config):
            start = 0
            for pairs in chunks(with_predictions(config, read_cases(config)), _BATCH):
                places = range(start, start + len(pairs))
                cases, predictions = zip(*pairs, strict=True)
                if config.predictions:
                    state.predictions.update(zip(places, predictions, strict=True))
                if config.loop.keeps_predictions:
                    state.cases += cases
                case_digests = [task.case_digest(case) for case in cases]
                state.case_groups.add(cases, case_digests)
                yield zip(places, cases, case_digests, strict=True)
                start = places.stop
    except Refusal as refusal:
        if source.has_faults and (source.path or source.predictions):
            refusal.mend = f"{refusal.mend}\n`benchreg validate` lists every fault with its file and line".strip()
        raise

    require_pinned_files_read(source, state.opened)
    if _reads_users_data(config):
        for line in account_lines(list(source.accounts.values())):
            log.info(line)
    for cause, count in source.warning_counts.items():
        if count > 1:
            cause += f" ({count:,} times; `benchreg validate` shows where)"
        log.warning(cause)
    state.case_groups.finish()


def _reads_users_data(config: RunConfig) -> bool:
    """How a suite reads its own bundled cases is of no use to anyone who runs it."""
    source = config.source
    given = (source.path, source.cases, source.predictions, source.predicted_records, source.attributes)
    return config.suite.suite.needs_data or any(each is not None for each in given)


def _with_needs(config: RunConfig) -> RunConfig:
    """Once the cases are read, give the extractor what it needs of the data. The report records a digest of each."""
    system, shared = config.system, config.source.shared
    if system is None or not system.declared.needs:
        return config
    offered = [name for name, value in shared.items() if callable(value)]
    for name in system.declared.needs:
        if name not in offered:
            raise UsageError(f"The extractor needs {name!r}, which the suite does not offer. {suggest(name, offered)}")
    options = dict(system.options)
    recorded = dict(config.about_system.get("extractor_options", {}))
    for name in system.declared.needs:
        options[name] = shared[name]()
        recorded[f"{name}_digest"] = digest(options[name])
    about_system = {**config.about_system, "extractor_options": recorded}
    return evolve(config, system=evolve(system, options=options), about_system=about_system)
