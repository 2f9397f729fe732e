"""Every suite that can be run: what plugins declare, with what their registries and a team's add."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, TypeAlias

from attrs import Factory, evolve, field, frozen

from benchreg._contract.declarations import Card, Extractor, Suite
from benchreg._contract.options import PREDICTION_ROWS, Option
from benchreg._contract.source import Source
from benchreg._contract.task import Task
from benchreg._discovery.loading import PluginFailure
from benchreg._discovery.plugins import Declared, ancestry, installed
from benchreg._discovery.registry import (
    FILE_NAME,
    Entry,
    Gate,
    KnownResult,
    Template,
    bundled_registry,
    read_registry,
    refuse_registry,
)
from benchreg._discovery.splits import PinnedFile, cached_files, is_cached
from benchreg._errors import Refusal, UsageError, builtin_kind, suggest

RegistryChoice: TypeAlias = str | os.PathLike[str] | Literal[False] | None

_OTHER_DATA = {"reference": "The reference in the data given to the run."}


@frozen(kw_only=True, eq=False)
class ResolvedSuite:
    """A suite with all that registries say of it. `suite` is the plugin's declaration, which it may extend.

    `extractor` names the default among the task's `extractors`. `home` is where its registry's paths start.
    """

    name: str
    suite: Suite = field(repr=False)
    task: Task = field(repr=False)
    plugin: str
    summary: str
    card: Card = field(repr=False)
    card_with_data: Card = field(repr=False)
    extractor: str | None
    extractors: Sequence[Extractor] = field(repr=False)
    provide_cases: Callable[[Source], Iterable[Any]] = field(repr=False)
    data: Path | None = None
    predictions: Path | None = None
    options: Mapping[str, Any] = field(factory=dict, repr=False)
    max_cases: int | None = None
    attributes: Path | None = None
    cluster: str | None = None
    by: Sequence[str] = ()
    weights: str | None = None
    strata: str | None = None
    baseline: Path | None = None
    gates: Mapping[str, Gate] = Factory(dict)
    splits: Mapping[str, Sequence[PinnedFile]] = field(factory=dict, repr=False)
    licence: str | None = None
    citation: str | None = field(default=None, repr=False)
    labelled_by: str | None = field(default=None, repr=False)
    results: Sequence[KnownResult] = field(default=(), repr=False)
    home: Path | None = None
    is_team: bool = False

    @property
    def prediction_options(self) -> list[Option]:
        """The options for reading `--predictions`."""
        own = list(self.task.prediction_options)
        taken = {option.name for option in (*own, *self.task.system_options, *self.declared_options)}
        if PREDICTION_ROWS.name not in taken:
            own.append(PREDICTION_ROWS)
        return own

    @property
    def declared_options(self) -> list[Option]:
        """The options that change what is scored."""
        options = [*self.task.options, *self.suite.options]
        if not self.splits:
            return options
        default = "test" if "test" in self.splits else next(iter(self.splits))
        split = Option("split", "The split to score.", default=default, choices=tuple(self.splits))
        return [split, *(option for option in options if option.name != "split")]

    @property
    def needs(self) -> Literal["fetch", "--data"] | None:
        """What it takes before it can be run, if anything."""
        for files in self.splits.values():
            for file, path in cached_files(files).items():
                if not is_cached(file, path):
                    return "fetch"
        if not self.splits and self.suite.needs_data and self.data is None:
            return "--data"
        return None


@frozen(eq=False)
class Catalogue:
    """What `benchreg list` shows. An extractor comes with its plugin's name. `team_file` is the team's registry.

    `packages` names the distribution of every plugin, whether it loaded or not.
    """

    suites: dict[str, ResolvedSuite]
    extractors: list[tuple[Extractor, str]]
    templates: dict[str, Template]
    failures: list[PluginFailure]
    team_file: Path | None = None
    packages: dict[str, str] = Factory(dict)


def show_suite(suite: str, *, registry: RegistryChoice = None) -> ResolvedSuite:
    """What `benchreg show` shows of the suite of this name. An unknown one is a `UsageError` with the nearest names.

    `registry` is a team's file, None for the working directory's if it has one, or False for none.
    """
    suites = installed().suites | _team_suites(registry)[1]
    if suite not in suites:
        raise UsageError(f"There is no suite {suite!r}. {suggest(suite, suites)}{installed().failure_hint()}")
    return _resolve(suite, suites)


def list_suites(*, registry: RegistryChoice = None) -> Catalogue:
    """What can be run. `registry` is a team's file, None for the working directory's if it has one, or False."""
    found = installed()
    team_file, team_suites = _team_suites(registry)
    suites = found.suites | team_suites
    extractors = [(extractor, plugin.name) for extractor, plugin in found.extractors.values()]
    catalogue = Catalogue({}, extractors, dict(found.templates), list(found.failures), team_file, dict(found.packages))
    for name, declared in suites.items():
        try:
            catalogue.suites[name] = _resolve(name, suites)
        except Refusal as refusal:
            if declared.plugin is None:
                raise
            catalogue.failures.append(PluginFailure(declared.plugin.name, refusal.cause))
    return catalogue


def _team_suites(choice: RegistryChoice) -> tuple[Path | None, dict[str, Declared]]:
    """A team's own registry file, if there is one, and its suites."""
    if choice is False or (choice is None and not Path(FILE_NAME).is_file()):
        return None, {}
    path = Path(choice or ".")
    if os.path.isdir(path):
        path = path / FILE_NAME
    if os.path.exists(path) and any(map(path.samefile, [bundled_registry()[0], *installed().registry_files])):
        return None, {}
    registry = read_registry(path)
    if registry.templates and not registry.bundled:
        refuse_registry(path, "only a plugin's registry may have templates")
    known = installed().suites
    home = Path(os.path.abspath(path)).parent
    suites = {}
    for name, entry in registry.suites.items():
        # A checkout of benchreg has a copy of the bundled file, in which only the tables that a team added count.
        if registry.bundled and (entry.plugin or not entry.extends):
            continue
        if not entry.extends:
            refuse_registry(path, f"suites.{name} needs `extends`, the suite that it builds on. {suggest('', known)}")
        if name in known:
            refuse_registry(path, f"suites.{name} reuses the name of a suite. Give it a new name, and use `extends`.")
        suites[name] = Declared(name, None, entry, None, path, home)
    every_suite = known | suites
    for name in suites:
        try:
            ancestry(name, every_suite)
        except Refusal as refusal:
            raise Refusal(refusal.code, refusal.cause + installed().failure_hint(), refusal.mend) from None
    if registry.bundled:
        return None, suites
    return path, suites


def _resolve(name: str, suites: Mapping[str, Declared]) -> ResolvedSuite:
    first, *extensions = ancestry(name, suites)
    resolved = _resolve_first(first)
    for declared in extensions:
        owner = declared.plugin.name if declared.plugin else resolved.plugin
        summary = f"Extends {resolved.name}"
        renamed = evolve(resolved, name=declared.name, summary=summary, plugin=owner, is_team=declared.plugin is None)
        resolved = _with_entry(renamed, declared.entry, declared.home)
    return resolved


def _resolve_first(declared: Declared) -> ResolvedSuite:
    """A suite that extends no other. Its plugin gives the cases, also to the suites that extend it."""
    plugin, entry = declared.plugin, declared.entry
    assert plugin is not None
    task = installed().tasks[declared.task_name][0]
    suite = declared.suite or _suite_of(declared, task)
    card = evolve(suite.card, **entry.card)
    suite = evolve(suite, card=card, card_with_data={**suite.card_with_data, **entry.card_with_data})
    with_data = suite.card_with_data if suite.needs_data else {**_OTHER_DATA, **suite.card_with_data}
    resolved = ResolvedSuite(
        name=suite.name,
        suite=suite,
        task=task,
        plugin=plugin.name,
        summary=suite.summary,
        card=card,
        card_with_data=evolve(card, **with_data),
        extractor=suite.extractor,
        extractors=[extractor for extractor, _ in installed().extractors.values() if extractor.task == task.name],
        provide_cases=lambda source: plugin.hook.provide_cases(suite=suite.name, source=source),
    )
    return _with_entry(resolved, evolve(entry, card={}, card_with_data={}), declared.home)


def _suite_of(declared: Declared, task: Task) -> Suite:
    """What a registry's table with a `task` declares."""
    entry = declared.entry
    try:
        return Suite(
            declared.name,
            task if declared.brings_task else task.name,
            summary=entry.summary or "",
            extractor=entry.extractor,
            options=resolve_name(entry.declared_options) if entry.declared_options else (),
            formats=entry.formats,
            needs_data=entry.needs_data,
        )
    except Exception as error:
        problem = f"suites.{declared.name}.declared_options gives no list of options: {builtin_kind(error)}"
    refuse_registry(declared.file, problem)


def _with_entry(base: ResolvedSuite, entry: Entry, home: Path | None) -> ResolvedSuite:
    if home is None:
        return base

    def located(written: str | None) -> Path | None:
        return home / os.path.expanduser(written) if written else None

    if entry.data or entry.splits:
        # What was said of the other data does not hold for these.
        base = evolve(base, data=None, splits={}, results=(), licence=None, citation=None, labelled_by=None)
    results = list(base.results)
    for result in entry.results:
        if result.report:
            result = evolve(result, report=str(located(result.report)))
        results.append(result)
    card = base.card
    if entry.extends and (entry.data or entry.splits):
        card = base.card_with_data
    # A public suite's card describes its own splits, and not the data that a run is given in their place.
    given_data = entry.card_with_data if entry.splits else {**entry.card, **entry.card_with_data}
    predictions = located(entry.predictions)
    if not (predictions or entry.extractor):
        predictions = base.predictions
    return evolve(
        base,
        summary=entry.summary or base.summary,
        card=evolve(card, **entry.card),
        card_with_data=evolve(base.card_with_data, **given_data),
        extractor=entry.extractor or base.extractor,
        data=located(entry.data) or base.data,
        predictions=predictions,
        options={**base.options, **entry.options},
        max_cases=entry.max_cases or base.max_cases,
        attributes=located(entry.attributes) or base.attributes,
        cluster=entry.cluster or base.cluster,
        by=base.by if entry.by is None else entry.by,
        weights=entry.weights or base.weights,
        strata=entry.strata or base.strata,
        baseline=located(entry.baseline),
        gates=entry.gates,
        splits=entry.splits or base.splits,
        licence=entry.licence or base.licence,
        citation=entry.citation or base.citation,
        labelled_by=entry.labelled_by or base.labelled_by,
        results=results,
        home=home,
    )
