"""Every suite that can be run: what plugins declare, with what the registries add."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, TypeAlias

from attrs import Factory, astuple, evolve, fields_dict, frozen

from benchreg._contract.declarations import Card, Suite
from benchreg._contract.options import Option
from benchreg._contract.task import Task
from benchreg._discovery.plugins import Installed, Plugin, installed
from benchreg._discovery.registry import FILE_NAME, Entry, Gate, bundled_registry, read_registry, refuse_registry
from benchreg._errors import UsageError, suggest

RegistryChoice: TypeAlias = str | os.PathLike[str] | Literal[False] | None

_OTHER_DATA = {"reference": "The reference in the data given to the run."}


@frozen(kw_only=True)
class ResolvedSuite:
    """A suite under its name. `suite` is the plugin's, which a team's suite extends. `home` is a team file's folder."""

    name: str
    suite: Suite
    task: Task
    plugin: Plugin
    summary: str
    card: Card
    card_with_data: Card
    extractor: str | None
    data: Path | None = None
    predictions: Path | None = None
    options: Mapping[str, Any] = Factory(dict)
    max_cases: int | None = None
    baseline: Path | None = None
    gates: Mapping[str, Gate] = Factory(dict)
    home: Path | None = None

    @property
    def is_team(self) -> bool:
        """Whether a team's registry adds it."""
        return self.home is not None

    @property
    def declared_options(self) -> list[Option]:
        """The options that change the question."""
        return [*self.task.options, *self.suite.options]

    def card_for(self, data: object) -> Card:
        """The card of a run on the caller's `data`, or with None on the suite's own."""
        return self.card if data is None else self.card_with_data


@frozen
class Catalogue:
    """The suites by name, and the plugins behind them."""

    suites: dict[str, ResolvedSuite]
    plugins: Installed

    def listing(self, name: str) -> ResolvedSuite:
        """The suite of this name, or a `UsageError` with the nearest names."""
        if name not in self.suites:
            raise UsageError(f"There is no suite {name!r}. {suggest(name, self.suites)}{self.plugins.failure_hint()}")
        return self.suites[name]


def load_catalogue(registry: RegistryChoice = None) -> Catalogue:
    """List the suites. `registry` is a team's file, None for the working directory's if it has one, or False."""
    plugins = installed()
    suites = {name: _listing(suite, plugin, plugins) for name, (suite, plugin) in plugins.suites.items()}
    catalogue = Catalogue(suites, plugins)
    if registry is None:
        registry = FILE_NAME if Path(FILE_NAME).is_file() else False
    if registry is not False:
        path = Path(registry) / FILE_NAME if Path(registry).is_dir() else Path(registry)
        team = read_registry(path)
        # A team's file may have begun as a copy of the project's own, whose entries extend nothing.
        for name in [name for name, entry in team.suites.items() if entry.extends or not team.bundled]:
            if name in plugins.suites:
                refuse_registry(path, f"suites.{name} reuses the name of a suite. Name it anew, and use `extends`.")
            _add_team_suite(catalogue, name, team.suites, path, ())
    return catalogue


def _listing(suite: Suite, plugin: Plugin, plugins: Installed) -> ResolvedSuite:
    entry = bundled_registry().suites.get(suite.name, Entry())
    card = evolve(suite.card, **entry.card)
    with_data = {**({} if suite.needs_data else _OTHER_DATA), **suite.card_with_data, **entry.card_with_data}
    return ResolvedSuite(
        name=suite.name,
        suite=suite,
        task=plugins.task_of(suite),
        plugin=plugin,
        summary=entry.summary or suite.summary,
        card=card,
        card_with_data=evolve(card, **with_data),
        extractor=entry.extractor or suite.extractor,
        options=entry.options,
        baseline=resource_path(entry.baseline) if entry.baseline else None,
        gates=entry.gates,
    )


def resource_path(reference: str) -> Path | None:
    """The place of "package:resource", found without importing the package. None if that is not installed."""
    package, _, name = reference.partition(":")
    spec = find_spec(package)
    return Path(spec.origin).parent / name if spec and spec.origin else None


def _add_team_suite(
    catalogue: Catalogue, name: str, entries: Mapping[str, Entry], path: Path, waiting: tuple[str, ...]
) -> None:
    entry = entries[name]
    if name in catalogue.suites:
        return
    if name in waiting or len(waiting) > 32:
        refuse_registry(path, f"suites.{name} extends itself, or more than 32 suites in a chain")
    if entry.extends and entry.extends in entries:
        _add_team_suite(catalogue, entry.extends, entries, path, (*waiting, name))
    if problem := _problem(entry, catalogue):
        refuse_registry(path, f"suites.{name}{problem}")

    base = catalogue.suites[str(entry.extends)]
    home = Path(os.path.abspath(path)).parent

    def located(written: str | None) -> Path | None:
        return home / os.path.expanduser(written) if written else None

    catalogue.suites[name] = evolve(
        base,
        name=name,
        summary=entry.summary or f"Extends {base.name}",
        card=evolve(base.card_with_data if entry.data else base.card, **entry.card),
        card_with_data=evolve(base.card_with_data, **{**entry.card, **entry.card_with_data}),
        extractor=entry.extractor or base.extractor,
        data=located(entry.data) or base.data,
        predictions=located(entry.predictions) or (None if entry.extractor else base.predictions),
        options={**base.options, **entry.options},
        max_cases=entry.max_cases or base.max_cases,
        baseline=located(entry.baseline),
        gates=entry.gates,
        home=home,
    )


def _problem(entry: Entry, catalogue: Catalogue) -> str | None:
    if entry.extends is None:
        return f" needs `extends`, the suite that it builds on. {suggest('', catalogue.suites)}"
    if entry.extends not in catalogue.suites:
        hint = suggest(entry.extends, catalogue.suites) + catalogue.plugins.failure_hint()
        return f" extends {entry.extends!r}, which is not a suite. {hint}"
    if entry.extractor and entry.predictions:
        return " has both `extractor` and `predictions`. Keep one."
    if any("\0" in (written or "") for written in (entry.data, entry.predictions, entry.baseline)):
        return " has a path with a null character."
    for key in (*entry.card, *entry.card_with_data):
        if key not in fields_dict(Card):
            return f".card has an unknown key {key!r}. {suggest(key, fields_dict(Card))}"
    for metric, gate in entry.gates.items():
        bounds = [bound for bound in astuple(gate) if bound is not None]
        if not bounds or not all(math.isfinite(bound) for bound in bounds):
            return f".gates.{metric} needs a finite number for min, max, max_drop or max_rise."
    return None
