"""Step 3, and the end of step 5, for a run with `--out`: how it is identified, and what is reused or stored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve

from benchreg._contract.options import Options, recorded_options, resolve_options
from benchreg._contract.results import Run
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._discovery.code import Sources
from benchreg._discovery.code_digest import code_digest
from benchreg._execution.loop import Item
from benchreg._io.digest import digest
from benchreg._io.files import PathChoice, absolute_path
from benchreg._io.outputs import require_unread
from benchreg._runner.config import RECORDED_NAME, RunConfig
from benchreg._runner.reporting import grouped_run
from benchreg._runner.request import Request
from benchreg._runner.state import RunState
from benchreg._store.format import OWN_FILES, SETUP_MARK, State
from benchreg._store.resume import Wanted
from benchreg._store.write import RunFolder, locked_folder, record_failure


class OutputFolder:
    """The locked folder of a run in progress."""

    def __init__(self, state: RunState, folder: RunFolder) -> None:
        self._state = state
        self._folder = folder

    def reuse_or_resume(self, items: Iterable[Item]) -> Run | None:
        """The run, if the folder holds it finished. Otherwise None, and the run has a journal to resume from."""
        state, folder = self._state, self._folder
        streams = state.total is None
        digests: Iterable[str] = (case_digest for _, _, case_digest in items)
        if not streams:
            digests = list(digests)
        decision = folder.decide(self._changed_sources, digests, streams=streams)
        if decision == "reuse" and folder.earlier:
            return self._reuse(folder.earlier)
        if state.sources:
            state.journal = folder.journal
            state.sources.add(folder.journal.sources)
        return None

    def store(self, finished: Run) -> None:
        """Write the `finished` run, with the versions of the files behind its extractor."""
        config, sources = self._state.config, self._state.sources
        known: Sources = {}
        code = None
        if config.system and sources:
            known = sources.to_store()
            code = code_digest(config.system, known, sources.data_behind_digest())
        self._folder.finish(finished, config.source.counts, known, code)

    def _changed_sources(self, earlier: Sources, is_finished: bool) -> Sequence[str]:
        sources = self._state.sources
        if sources is None:
            return []
        return sources.changes_since_finished(earlier) if is_finished else sources.changes(earlier)

    def _reuse(self, earlier: Run) -> Run:
        """The stored run, with the IDs, clusters and groups of the cases as they were read this time."""
        state, config = self._state, self._state.config
        state.results = state.case_groups.in_load_order(earlier)
        run = evolve(
            grouped_run(state),
            usage=earlier.usage,
            timing=earlier.timing,
            details=earlier.details,
            is_ordered_by_id=earlier.is_ordered_by_id,
        )
        has_groups = config.by or earlier.cases[0].groups
        if not (has_groups or run.weights or earlier.weights):
            run = evolve(run, report=earlier.report)
        elif has_groups and earlier.details:
            run = evolve(run, details=state.case_groups.add_groups(earlier.details))
        self._folder.revise(run, config.source.counts)
        return run if config.request.details else evolve(run, details=None)


@contextmanager
def open_folder(state: RunState, path: Path) -> Iterator[OutputFolder]:
    """Lock the folder at `path` for a run whose cases have been read."""
    for name in OWN_FILES:
        require_unread(path / name, "--out", state.config.input_files)
    with locked_folder(path, _wanted_run(state.config)) as folder:
        yield OutputFolder(state, folder)


def record_refusal(suite: ResolvedSuite, request: Request, out: PathChoice, code: str) -> None:
    """Record in the folder `out` that a run failed with this `code`, as far as the request alone says which run."""
    declared = suite.declared_options
    values = resolve_options(declared, {**suite.options, **(request.options or {})})
    unnamed = suite.task.unnamed_extractor if request.predictions is None else RECORDED_NAME
    state = _folder_state(suite, request, request.label or unnamed, recorded_options(declared, values))
    record_failure(absolute_path(out, "--out"), evolve(state, state="failed", failure=code))


def _wanted_run(config: RunConfig) -> Wanted:
    """What identifies the run in its folder."""
    system = config.system
    fingerprint = system.fingerprint() if system else None
    system_names = None
    if system:
        callable_name = fingerprint[0] if fingerprint else None
        system_names = [system.declared.name, system.module, callable_name]
    recorded = config.about_system.get("extractor_options")
    setup = SETUP_MARK + digest([system_names, recorded, _options_behind_result(config)])
    state = _folder_state(config.suite, config.request, config.name, config.suite_options)
    key = digest([state.question, setup, config.about_system, fingerprint])
    state = evolve(state, setup=setup, key=key)
    return Wanted(state, bool(fingerprint), config.request.details, config.save_path is not None)


def _options_behind_result(config: RunConfig) -> Options:
    """Options that are not set are left out, as a suite may gain more."""
    declared = config.suite.declared_options
    if config.system:
        declared += config.system.declared.options
    values = {**config.source.options, **config.own_options}
    options = {}
    for option in declared:
        if option.affects_result and option.kind != "secret" and values[option.name] is not None:
            options[option.name] = values[option.name]
    return options


def _folder_state(suite: ResolvedSuite, request: Request, name: str, options: Options) -> State:
    return State(
        suite=suite.name,
        model_name=name,
        task=suite.task.name,
        task_version=suite.task.version,
        options=dict(options),
        card=suite.card if request.data is None else suite.card_with_data,
        setup="",
        key="",
    )
