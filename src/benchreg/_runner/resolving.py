"""Step 1: resolving a request into a `RunConfig`, before any case is read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from benchreg._contract.attributes import NO_CLUSTER, STRATUM, WEIGHT, AttributeFilter
from benchreg._contract.options import recorded_options
from benchreg._contract.source import Source
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._discovery.importing import warn_of_edits
from benchreg._discovery.plugins import installed
from benchreg._discovery.splits import split_path
from benchreg._discovery.system import System, find_system
from benchreg._errors import Refusal, UsageError, log
from benchreg._execution.guard import is_loopback, permitted_address
from benchreg._execution.loop import Loop, LoopConfig
from benchreg._io.files import PathChoice, absolute_path, as_path
from benchreg._runner.config import RunConfig
from benchreg._runner.options import RunOptions, resolve_run_options
from benchreg._runner.request import Request
from benchreg._runner.sampling import columns_in_file, table_has_column
from benchreg._tables.frames import as_records

if TYPE_CHECKING:
    from benchreg._runner.attribute_table import AttributeChoice


def resolve_config(suite: ResolvedSuite, request: Request, *, validating: bool = False) -> RunConfig:
    """Find the system, and check all that can be checked without the data. With `validating`, no system is needed."""
    # Paths are made absolute first, as importing a script may change the working directory.
    source = _data_source(suite, request, validating)
    out = _absolute(request.out, "--out")
    save_path = _absolute(request.save_predictions, "--save-predictions")
    attributes = _choose_attributes(suite, request)
    source.attributes = as_records(attributes)

    cluster, by = _attribute_names(suite, request)
    source.cluster = None if cluster == NO_CLUSTER else cluster
    weights_choice = _sample_column("--weights", request.weights, suite.weights)
    strata_choice = _sample_column("--strata", request.strata, suite.strata)
    weights = _column_in_use(weights_choice, WEIGHT)
    strata = _column_in_use(strata_choice, STRATUM)
    named = [name for name in (cluster, weights_choice, strata_choice) if name and name != NO_CLUSTER]
    asked = dict.fromkeys([*named, *by])
    in_file = columns_in_file(source.path, list(filter(None, (weights, strata))))
    source.pick_attributes = AttributeFilter(asked, suite.task.cluster_names, weights, in_file)
    # A reader must know of a sample before it pairs the predictions, and the table is not read until later.
    if weights and table_has_column(source.attributes, weights):
        source.pick_attributes.has_weights = True

    predictions = _choose_predictions(suite, request, source)
    _warn_of_other_data(suite, request)
    system = None
    if not predictions and not validating:
        system = choose_system(suite, request)

    is_default = request.extractor is None and request.predictions is None and not validating
    options = resolve_run_options(suite, system, request.options or {}, is_default_system=is_default)
    source.options = options.suite
    source.runs_extractor = system is not None
    if system:
        source.extractor_name = system.declared.name
        system = evolve(system, options=options.own)
    else:
        source.prediction_options = options.own | options.output
    rows = None
    if predictions:
        from benchreg._runner.rows import choose_rows

        rows, predictions = choose_rows(suite, source, options, predictions)
    about_system = _about_system(suite, system, options)
    source.extractor_options = about_system.get("extractor_options", {})

    _choose_split(suite, request, source)
    _warn_of_clashes(suite, system)
    return RunConfig(
        suite=suite,
        request=request,
        source=source,
        system=system,
        predictions=predictions,
        rows=rows,
        own_options=options.own | options.output,
        about_system=about_system,
        loop=_loop_config(suite, request, system, options),
        out=out,
        save_path=save_path,
        attributes=attributes,
        cluster=cluster,
        by=by,
        weights=weights,
        strata=strata,
    )


def choose_system(suite: ResolvedSuite, request: Request) -> System:
    """The request's extractor, or else the suite's, imported under the guard."""
    choice = suite.extractor if request.extractor is None else request.extractor
    if choice is None:
        raise UsageError(f"The suite {suite.name} has no default extractor. Give --extractor or --predictions.")
    home = Path.cwd()
    if request.extractor is None and suite.is_team and suite.home:
        home = suite.home
    loop = Loop(LoopConfig(task=suite.task.name, lifts_guard=request.allow_network, debug=request.debug))
    system = loop.guarded(lambda: find_system(suite.task, choice, home))
    if system.module is None:
        warn_of_edits(system.modules)
    return system


def _absolute(choice: PathChoice | None, flag: str) -> Path | None:
    return None if choice is None else absolute_path(choice, flag)


def _data_source(suite: ResolvedSuite, request: Request, validating: bool) -> Source:
    data = suite.data if request.data is None else request.data
    if not isinstance(data, str | os.PathLike):
        source = Source(cases=as_records(data), validating=validating)
        if isinstance(source.cases, Sequence):
            source.case_records = source.cases
        return source
    # Faults name a file as the user did.
    path = as_path(data, "--data") if validating else absolute_path(data, "--data")
    return Source(path, validating=validating)


def _choose_attributes(suite: ResolvedSuite, request: Request) -> AttributeChoice | None:
    attributes = suite.attributes if request.attributes is None else request.attributes
    if isinstance(attributes, str | os.PathLike):
        return absolute_path(attributes, "--attributes")
    if isinstance(attributes, Iterator):
        # The suite's reader may go through them too.
        return list(attributes)
    return attributes


def _sample_column(flag: str, given: str | None, of_suite: str | None) -> str | None:
    name = of_suite if given is None else given
    if name is not None and not _is_name(name):
        raise UsageError(f"{flag} takes the name of an attribute, such as a column's heading.")
    return name


def _column_in_use(choice: str | None, usual: str) -> str | None:
    if choice == NO_CLUSTER:
        return None
    return choice or usual


def _attribute_names(suite: ResolvedSuite, request: Request) -> tuple[str | None, list[str]]:
    """The values of `--cluster` and `--by`."""
    cluster = suite.cluster if request.cluster is None else request.cluster
    given = request.by or suite.by
    by: list[Any] = [given]
    if isinstance(given, Iterable) and not isinstance(given, str):
        by = list(given)
    is_cluster_sound = cluster is None or _is_name(cluster)
    if not is_cluster_sound or not all(map(_is_name, by)):
        raise UsageError("--cluster and --by each take the name of an attribute, such as a column's heading.")
    return cluster, sorted(set(by))


def _is_name(name: object) -> bool:
    return isinstance(name, str) and bool(name.strip()) and name.isprintable()


def _choose_predictions(suite: ResolvedSuite, request: Request, source: Source) -> Path | Iterable[Any] | None:
    """The recorded predictions, if there are any. The `source` is told of them too."""
    if request.predictions is None:
        if request.extractor is None:
            source.predictions = suite.predictions
        return source.predictions
    given: Any = as_records(request.predictions)
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        source.predictions = as_path(given, "--predictions")  # type: ignore[arg-type]
        return source.predictions
    if isinstance(given, Sequence):
        source.predicted_records = given
    return iter(given)


def _choose_split(suite: ResolvedSuite, request: Request, source: Source) -> None:
    if not suite.splits:
        return
    if suite.data is None and request.data is None:
        source.path = split_path(suite.name, suite.splits, source.options["split"])
        source.is_pinned = True
    else:
        source.options["split"] = None


def _about_system(suite: ResolvedSuite, system: System | None, options: RunOptions) -> dict[str, Any]:
    if system:
        about = system.recorded()
        own = about.get("extractor_options", {})
    else:
        about = {"recorded": True}
        own = recorded_options(suite.prediction_options, options.own)
    if own or options.recorded_output:
        about["extractor_options"] = own | options.recorded_output
    return about


def _warn_of_other_data(suite: ResolvedSuite, request: Request) -> None:
    if request.data is None:
        return
    warning = "The {0} of {1} are paired by ID with other data. If need be, give --{0} too."
    if suite.predictions and request.predictions is None and request.extractor is None:
        log.warning(warning.format("predictions", suite.name))
    if suite.attributes and request.attributes is None:
        log.warning(warning.format("attributes", suite.name))


def _warn_of_clashes(suite: ResolvedSuite, system: System | None) -> None:
    names = [suite.name, system.declared.name] if system else [suite.name]
    for failure in installed().failures:
        if failure.clash in names:
            log.warning(f"The plugin {failure.plugin}: {failure.cause}")


def _loop_config(suite: ResolvedSuite, request: Request, system: System | None, options: RunOptions) -> LoopConfig:
    """What the loop needs, with where the extractor may connect."""
    is_allowed = request.allow_network
    endpoint = service = None
    if system:
        endpoint = system.setting("endpoint")
        if not is_allowed:
            service = system.setting("forwards_to")
    if service:
        cause = f"the endpoint passes the cases on to {service}, so they would leave this machine"
        raise Refusal("network_not_allowed", cause, "if the data may go there, add --allow-network")
    # Where the flag is needed for one address, it opens that address alone.
    is_for_one_address = system is not None and system.declared.endpoint is not None
    if request.scheduler is not None:
        host, _ = permitted_address(request.scheduler, "the scheduler", allow_network=is_allowed, scheme="tcp")
        if not is_loopback(host):
            is_for_one_address = True
    return LoopConfig(
        task=suite.task.name,
        options=options.for_scoring(has_system=system is not None),
        endpoint=permitted_address(endpoint, "the endpoint", allow_network=is_allowed) if endpoint else None,
        lifts_guard=is_allowed and not is_for_one_address,
        keeps_predictions=request.details or request.save_predictions is not None,
        debug=request.debug,
    )
