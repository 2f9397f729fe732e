"""Every suite that can be run: what plugins declare, with what their registries and a team's add."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

from attrs import Factory, evolve, field, frozen

from benchreg._contract.declarations import Card, Extractor, Suite
from benchreg._contract.options import Option
from benchreg._contract.source import Source
from benchreg._contract.task import Task
from benchreg._discovery.plugins import Installed, Plugin, PluginFailure, installed, task_name
from benchreg._discovery.registry import (
    FILE_NAME,
    Entry,
    Gate,
    KnownResult,
    Registry,
    Template,
    read_registry,
    refuse_registry,
)
from benchreg._discovery.splits import PinnedFile, cached_files, is_cached
from benchreg._errors import Refusal, UsageError, suggest

RegistryChoice: TypeAlias = str | os.PathLike[str] | Literal[False] | None

_OTHER_DATA = {"reference": "The reference in the data given to the run."}


@frozen(kw_only=True, eq=False)
class ResolvedSuite:
    """A suite with all that registries say of it. `suite` is the plugin's declaration, which it may extend.

    `extractor` names the default among the task's `extractors`. `home` is the folder of its registry file.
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
    def declared_options(self) -> list[Option]:
        """The options that change the question."""
        options = [*self.task.options, *self.suite.options]
        if not self.splits:
            return options
        default = "test" if "test" in self.splits else next(iter(self.splits))
        split = Option("split", "The split to score.", default=default, choices=tuple(self.splits))
        return [split, *(option for option in options if option.name != "split")]

    @property
    def needs(self) -> Literal["fetch", "--data"] | None:
        """What it takes before it can be run, if anything."""
        if self.splits:
            places = [place for files in self.splits.values() for place in cached_files(files).items()]
            return None if all(is_cached(*place) for place in places) else "fetch"
        return "--data" if self.suite.needs_data and self.data is None else None


@frozen(eq=False)
class Catalogue:
    """What `benchreg list` shows. An extractor comes with its plugin's name. `team_file` is the team's registry."""

    suites: dict[str, ResolvedSuite]
    extractors: list[tuple[Extractor, str]]
    templates: dict[str, Template]
    failures: list[PluginFailure]
    team_file: Path | None = None


def show_suite(suite: str, *, registry: RegistryChoice = None) -> ResolvedSuite:
    """What `benchreg show` shows. An unknown name is a `UsageError` with the nearest names."""
    found = installed()
    if suite in found.suites and not _has_team_file(registry):
        # Only its own plugin's registry can complete a suite, so the others are not read.
        return _plugin_catalogue(found, found.suites[suite][1]).suites[suite]
    suites = list_suites(registry=registry).suites
    if suite not in suites:
        raise UsageError(f"There is no suite {suite!r}. {suggest(suite, suites)}{found.failure_hint()}")
    return suites[suite]


def list_suites(*, registry: RegistryChoice = None) -> Catalogue:
    """What can be run. `registry` is a team's file, None for the working directory's if it has one, or False."""
    found = installed()
    own = _plugin_catalogue(found)
    suites = dict(own.suites)
    catalogue = Catalogue(suites, [*own.extractors], dict(own.templates), [*own.failures])
    if not _has_team_file(registry):
        return catalogue
    path = Path(registry or ".") / FILE_NAME if os.path.isdir(registry or ".") else Path(registry or ".")
    if any(os.path.exists(path) and path.samefile(file) for file, _, _ in found.registries):
        return catalogue
    team = read_registry(path)
    if team.templates and not team.bundled:
        refuse_registry(path, "only a plugin's registry may have templates")
    for name, entry in team.suites.items():
        if not (entry.extends or team.bundled):
            refuse_registry(path, f"suites.{name} needs `extends`, the suite that it builds on. {suggest('', suites)}")
    _add_suites(catalogue, path, team, None)
    return catalogue if team.bundled else evolve(catalogue, team_file=path)


def _has_team_file(registry: RegistryChoice) -> bool:
    return Path(FILE_NAME).is_file() if registry is None else registry is not False


@lru_cache(maxsize=8)
def _plugin_catalogue(found: Installed, only: Plugin | None = None) -> Catalogue:
    """What all the plugins offer, or the suites that `only` one declares."""
    suites = {name: _declared(*pair) for name, pair in found.suites.items() if only in (None, pair[1])}
    registries = [(path, read(), plugin) for path, read, plugin in found.registries if only in (None, plugin)]
    extractors = [(extractor, plugin.name) for extractor, plugin in found.extractors.values()]
    catalogue = Catalogue(suites, extractors, {}, [*found.failures])
    # A suite is complete before another extends it.
    for add in [_complete_own_suites] if only else [_complete_own_suites, _add_suites]:
        for path, content, plugin in registries:
            try:
                add(catalogue, path, content, plugin)
            except Refusal as refusal:
                catalogue.failures.append(PluginFailure(plugin.name, refusal.cause))
    return catalogue


def _declared(suite: Suite, plugin: Plugin) -> ResolvedSuite:
    task = task_name(suite)
    return ResolvedSuite(
        name=suite.name,
        suite=suite,
        task=installed().tasks[task][0],
        plugin=plugin.name,
        summary=suite.summary,
        card=suite.card,
        card_with_data=evolve(suite.card, **{**({} if suite.needs_data else _OTHER_DATA), **suite.card_with_data}),
        extractor=suite.extractor,
        extractors=[extractor for extractor, _ in installed().extractors.values() if extractor.task == task],
        provide_cases=lambda source: plugin.hook.provide_cases(suite=suite.name, source=source),
    )


def _complete_own_suites(catalogue: Catalogue, path: Path, registry: Registry, plugin: Plugin) -> None:
    for name, entry in registry.suites.items():
        if not entry.extends:
            if name not in catalogue.suites or catalogue.suites[name].plugin != plugin.name:
                refuse_registry(path, f"suites.{name} is not one of this plugin's suites, and extends none")
            own = catalogue.suites[name].suite
            own = evolve(
                own, card=evolve(own.card, **entry.card), card_with_data={**own.card_with_data, **entry.card_with_data}
            )
            catalogue.suites[name] = _with_entry(
                _declared(own, plugin), evolve(entry, card={}, card_with_data={}), path
            )
    for kind, template in registry.templates.items():
        if kind in catalogue.templates:
            refuse_registry(path, f"another plugin has a template named {kind}. Rename it.")
        catalogue.templates[kind] = evolve(template, folder=str(path.parent / template.folder))


def _add_suites(catalogue: Catalogue, path: Path, registry: Registry, plugin: Plugin | None) -> None:
    suites, waiting = catalogue.suites, {name: entry for name, entry in registry.suites.items() if entry.extends}
    for name in sorted(waiting.keys() & suites):
        refuse_registry(path, f"suites.{name} reuses the name of a suite. Name it anew, and use `extends`.")

    def add(name: str, depth: int) -> None:
        entry, base = waiting[name], str(waiting[name].extends)
        if depth > 32:
            refuse_registry(path, f"suites.{name} extends itself, or more than 32 suites in a chain")
        if base in waiting:
            add(base, depth + 1)
        if base not in suites:
            hint = suggest(base, suites) + installed().failure_hint()
            refuse_registry(path, f"suites.{name} extends {base!r}, which is not a suite. {hint}")
        owner = plugin.name if plugin else suites[base].plugin
        renamed = evolve(suites[base], name=name, summary=f"Extends {base}", plugin=owner, is_team=plugin is None)
        suites[name] = _with_entry(renamed, entry, path)

    for name in waiting:
        add(name, 0)


def _with_entry(base: ResolvedSuite, entry: Entry, path: Path) -> ResolvedSuite:
    home = Path(os.path.abspath(path)).parent

    def located(written: str | None) -> Path | None:
        return home / os.path.expanduser(written) if written else None

    if entry.data or entry.splits:
        # What was said of the other data does not hold for these.
        base = evolve(base, data=None, splits={}, results=(), licence=None, citation=None, labelled_by=None)
    results = [evolve(result, report=result.report and str(located(result.report))) for result in entry.results]
    # A public suite's card describes its own splits, and not the data that a run is given in their place.
    given_data = entry.card_with_data if entry.splits else {**entry.card, **entry.card_with_data}
    return evolve(
        base,
        summary=entry.summary or base.summary,
        card=evolve(base.card_with_data if (entry.data or entry.splits) and entry.extends else base.card, **entry.card),
        card_with_data=evolve(base.card_with_data, **given_data),
        extractor=entry.extractor or base.extractor,
        data=located(entry.data) or base.data,
        predictions=located(entry.predictions) or (None if entry.extractor else base.predictions),
        options={**base.options, **entry.options},
        max_cases=entry.max_cases or base.max_cases,
        attributes=located(entry.attributes) or base.attributes,
        cluster=entry.cluster or base.cluster,
        by=base.by if entry.by is None else entry.by,
        baseline=located(entry.baseline),
        gates=entry.gates,
        splits=entry.splits or base.splits,
        licence=entry.licence or base.licence,
        citation=entry.citation or base.citation,
        labelled_by=entry.labelled_by or base.labelled_by,
        results=[*base.results, *results],
        home=home,
    )
