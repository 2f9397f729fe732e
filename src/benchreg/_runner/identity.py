"""How a run folder knows a run."""

from __future__ import annotations

from attrs import evolve

from benchreg._contract.options import Options, recorded_options, resolve_options
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._io.digest import digest
from benchreg._runner.config import RECORDED_NAME, Request, RunConfig
from benchreg._store.format import SETUP_MARK, State
from benchreg._store.resume import Wanted


def wanted_run(config: RunConfig) -> Wanted:
    """The run as its folder knows it. Options that are not set are left out, as a suite may gain more."""
    suite, system = config.suite, config.system
    declared = (*suite.declared_options, *(system.declared.options if system else ()))
    values = {**config.source.options, **config.own_options}
    names = [option.name for option in declared if option.affects_result and option.kind != "secret"]
    options = {name: values[name] for name in names if values[name] is not None}
    fingerprint = system and system.fingerprint()
    named = system and [system.declared.name, system.module, fingerprint and fingerprint[0]]
    setup = SETUP_MARK + digest([named, config.about_system.get("extractor_options"), options])
    state = folder_state(suite, config.request, config.name, config.suite_options)
    state = evolve(state, setup=setup, key=digest([state.question, setup, config.about_system, fingerprint]))
    return Wanted(state, bool(fingerprint), config.request.details, config.save_path is not None)


def folder_state(suite: ResolvedSuite, request: Request, name: str = "", options: Options | None = None) -> State:
    """What a folder says of a run. Without `name` and `options`, it is what the request alone can tell."""
    declared, task = suite.declared_options, suite.task
    if options is None:
        options = recorded_options(declared, resolve_options(declared, {**suite.options, **(request.options or {})}))
    name = name or request.label or (task.unnamed_extractor if request.predictions is None else RECORDED_NAME)
    card = suite.card if request.data is None else suite.card_with_data
    about = {"suite": suite.name, "model_name": name, "task": task.name, "setup": "", "key": ""}
    return State(**about, task_version=task.version, options=dict(options), card=card)  # type: ignore[arg-type]
