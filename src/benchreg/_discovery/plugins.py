"""What the installed plugins declare, in their hooks and in registries."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from attrs import Factory, define, evolve

from benchreg._contract.declarations import Command, Extractor, Suite
from benchreg._contract.task import Task
from benchreg._discovery.loading import (
    OWN_PACKAGE,
    Plugin,
    PluginFailure,
    answers,
    candidates,
    load_plugins,
    recording_failure,
)
from benchreg._discovery.registry import Entry, Template, bundled_registry, read_registry, refuse_registry
from benchreg._discovery.tasks import Tasks, check_scoring, is_same_task
from benchreg._errors import Refusal, UsageError, log, suggest

T = TypeVar("T")

_LONGEST_CHAIN = 32


class Declared(NamedTuple):
    """A suite as it is declared: by a registry's `entry`, by the `suite` of a hook, or by both.

    `file` is that registry, and the entry's paths start at `home`. A team's suite has no `plugin`.
    """

    name: str
    plugin: Plugin | None
    entry: Entry
    suite: Suite | None = None
    file: Path | None = None
    home: Path | None = None

    @property
    def task(self) -> Task | str:
        """Its task, the task's name or a "module:Class". It is "" for a suite that extends another."""
        return self.suite.task if self.suite else self.entry.task or ""

    @property
    def brings_task(self) -> bool:
        """Whether it declares its task, and does not just name one."""
        return not isinstance(self.task, str) or ":" in self.task

    @property
    def task_name(self) -> str:
        """The name of its task, which takes no import."""
        if not isinstance(self.task, str):
            return self.task.name
        if self.brings_task:
            return self.entry.task_name or self.name
        return self.task


@define(eq=False, repr=False)
class Installed:
    """All that the installed plugins declare. Extractors are keyed by task and name."""

    plugins: dict[str, Plugin] = Factory(dict)
    #: The distribution of every plugin, loaded or not.
    packages: dict[str, str] = Factory(dict)
    suites: dict[str, Declared] = Factory(dict)
    tasks: Tasks = Factory(Tasks)
    extractors: dict[tuple[str, str], tuple[Extractor, Plugin]] = Factory(dict)
    templates: dict[str, Template] = Factory(dict)
    registry_files: list[Path] = Factory(list)
    failures: list[PluginFailure] = Factory(list)

    def failure_hint(self) -> str:
        """A sentence to add where a name is unknown, as it may belong to a plugin that failed."""
        names = sorted({failure.plugin for failure in self.failures})
        return f" Not everything loaded from {', '.join(names)}: `benchreg list` says why." if names else ""


def installed() -> Installed:
    """Load the plugins, once for as long as the import path stays the same."""
    return _discover(tuple(sys.path), len(candidates()))


def find_task(name: str) -> Task:
    """The installed task of this name. An unknown one is a `UsageError`."""
    tasks = installed().tasks
    if name not in tasks:
        raise UsageError(f"There is no task {name!r}. {suggest(name, tasks)}{installed().failure_hint()}")
    return tasks[name][0]


def ask_plugins(hook: str, kind: type[T]) -> list[T]:
    """Every plugin's answers to a `hook` that one of them declares with `hookspec`. The bundled plugins' come first.

    The hook takes no argument, and returns one or more objects of the class `kind`, each with a `name`. A plugin that
    fails to answer is passed over with a warning, and so is an answer whose name is taken.
    """
    failures: list[PluginFailure] = []
    found: dict[str, Any] = {}
    for name, plugin in installed().plugins.items():
        with recording_failure(failures, name):
            answer: Any
            for answer in answers(getattr(plugin.hook, hook), kind):
                if found.setdefault(answer.name, answer) is not answer:
                    failures.append(PluginFailure(name, f"its {answer.name} is left out, as that name is taken."))
    for failure in failures:
        log.warning("The plugin %s: %s", failure.plugin, failure.cause)
    return list(found.values())


def first_answer(hook: str, **arguments: Any) -> Any:
    """The first plugin's result for a hook that is not None, or None if there is no such plugin."""
    for plugin in installed().plugins.values():
        result = getattr(plugin.hook, hook)(**arguments)
        if result is not None:
            return result
    return None


def ancestry(name: str, suites: Mapping[str, Declared]) -> list[Declared]:
    """The suites that one extends, from the first, and then itself. A chain that is broken refuses its registry."""
    chain = [suites[name]]
    while chain[0].entry.extends:
        last, base = chain[0], chain[0].entry.extends
        if len(chain) > _LONGEST_CHAIN:
            refuse_registry(last.file, f"suites.{name} extends itself, or more than {_LONGEST_CHAIN} suites in a chain")
        if base not in suites:
            hint = suggest(base, suites)
            refuse_registry(last.file, f"suites.{last.name} extends {base!r}, which is not a suite. {hint}")
        chain.insert(0, suites[base])
    return chain


@lru_cache(maxsize=1)
def _discover(import_path: tuple[str, ...], count: int) -> Installed:
    found = Installed()
    for plugin in load_plugins(found.packages, found.failures):
        with recording_failure(found.failures, plugin.name):
            _add(found, plugin)
    _drop_orphans(found)
    return found


def _add(found: Installed, plugin: Plugin) -> None:
    """Ask a plugin for everything first, so that one with a fault declares nothing."""
    suites = [Declared(suite.name, plugin, Entry(), suite) for suite in answers(plugin.hook.describe_suites, Suite)]
    extractors = answers(plugin.hook.provide_extractor, Extractor)
    answers(plugin.hook.provide_commands, Command)
    templates: dict[str, Template] = {}
    bundled_file, bundled = bundled_registry()
    is_bundled = found.packages[plugin.name] == OWN_PACKAGE
    own_files = [Path(file) for file in plugin.hook.provide_registry()]
    parts = []
    if is_bundled:
        parts.append((bundled_file, plugin.folder, bundled.part_of(plugin.name)))
    for file in own_files:
        parts.append((file, file.absolute().parent, read_registry(file)))
    for file, home, registry in parts:
        for name, entry in registry.suites.items():
            _add_entry(suites, Declared(name, plugin, entry, None, file, home), found.failures)
        for kind, template in registry.templates.items():
            templates[kind] = evolve(template, folder=str(home / template.folder))
    if any(suite.task for suite in suites) and not plugin.hook.provide_cases.get_hookimpls():
        raise UsageError("it describes a suite, but has no provide_cases marked with @benchreg.hookimpl")
    tasks = _own_tasks(suites, plugin)
    found.plugins[plugin.name] = plugin
    found.registry_files += own_files
    _claim_names(found, plugin, tasks, suites, extractors)
    for kind, template in templates.items():
        if found.templates.setdefault(kind, template) is not template:
            found.failures.append(PluginFailure(plugin.name, f"another plugin has a template named {kind}. Rename it."))


def _add_entry(suites: list[Declared], declared: Declared, failures: list[PluginFailure]) -> None:
    """An entry declares a suite of its own, or else adds to one that the plugin's hook declares."""
    if declared.entry.task or declared.entry.extends:
        suites.append(declared)
        return
    for place, earlier in enumerate(suites):
        if earlier.name == declared.name:
            suites[place] = declared._replace(suite=earlier.suite)
            return
    assert declared.plugin is not None
    problem = f"suites.{declared.name} is not one of this plugin's suites, and has neither `task` nor `extends`"
    failures.append(PluginFailure(declared.plugin.name, f"{declared.file}: {problem}"))


def _own_tasks(suites: list[Declared], plugin: Plugin) -> dict[str, Task | str]:
    tasks: dict[str, Task | str] = {}
    for suite in suites:
        if not suite.brings_task:
            continue
        first = tasks.setdefault(suite.task_name, suite.task)
        if not is_same_task(first, suite.task):
            raise UsageError(f"it has two tasks named {suite.task_name}. Rename one, or give both suites one task.")
        if not isinstance(first, str):
            check_scoring(first, plugin)
    return tasks


def _claim_names(
    found: Installed, plugin: Plugin, tasks: dict[str, Task | str], suites: list[Declared], extractors: list[Extractor]
) -> None:
    """The first plugin to declare a name keeps it."""
    lost_tasks = tasks.keys() & found.tasks.keys()

    def is_free(noun: str, name: str, owner: Plugin | None, task: str = "") -> bool:
        # What was written for a task that is left out must not run on another plugin's task of that name.
        if task in lost_tasks:
            reason = f" with its task {task}."
        elif owner:
            reason = f": the plugin {owner.name} has one of that name. Rename it."
        else:
            return True
        found.failures.append(PluginFailure(plugin.name, f"its {noun} {name} is left out{reason}", name))
        return False

    for name, task in tasks.items():
        owner = found.tasks.declared[name][1] if name in lost_tasks else None
        if is_free("task", name, owner):
            found.tasks.declared[name] = task, plugin
    for suite in suites:
        earlier = found.suites.get(suite.name)
        if is_free("suite", suite.name, earlier.plugin if earlier else None, suite.task_name):
            found.suites[suite.name] = suite
    for extractor in extractors:
        key = extractor.task, extractor.name
        owner = found.extractors[key][1] if key in found.extractors else None
        if is_free("extractor", extractor.name, owner, extractor.task):
            found.extractors[key] = extractor, plugin


def _drop_orphans(found: Installed) -> None:
    """Leave out suites and extractors whose task no plugin brings, and suites that extend none."""
    for name, suite in list(found.suites.items()):
        if suite.plugin and suite.task and not _has_task(found, name, suite.task_name, suite.plugin):
            del found.suites[name]
    for (task, name), (_, plugin) in list(found.extractors.items()):
        if not _has_task(found, name, task, plugin):
            del found.extractors[task, name]
    for name, suite in list(found.suites.items()):
        try:
            ancestry(name, found.suites)
        except Refusal as refusal:
            assert suite.plugin is not None
            found.failures.append(PluginFailure(suite.plugin.name, refusal.cause))
            del found.suites[name]


def _has_task(found: Installed, name: str, task: str, plugin: Plugin) -> bool:
    if task in found.tasks:
        return True
    if task in found.suites and found.suites[task].task:
        hint = f"is a suite. Its task is {found.suites[task].task_name}."
    else:
        hint = f"is not installed. {suggest(task, found.tasks)}"
    found.failures.append(PluginFailure(plugin.name, f"{name} is for the task {task}, which {hint}"))
    return False
