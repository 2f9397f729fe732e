"""Finding plugins, one entry point at a time, so that a broken one takes no other down."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cached_property, lru_cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

import pluggy
from attrs import Factory, define, frozen

from benchreg._contract import hooks as _hooks
from benchreg._contract.declarations import Extractor, Suite
from benchreg._contract.task import Task
from benchreg._errors import UsageError, suggest

T = TypeVar("T")

_GROUP = "benchreg"
_HOOKS = ("describe_suites", "provide_cases", "provide_extractor", "score")


class _Rejected(Exception):
    """A plugin is malformed. The message is the cause."""


@frozen(slots=False, eq=False)
class Plugin:
    """A loaded plugin and its hook implementations. `name` is its entry point's, with its package if that was taken."""

    name: str
    entry_point: EntryPoint
    hooks: dict[str, pluggy.HookImpl]

    @cached_property
    def version(self) -> str:
        """The version of the distribution that carries it."""
        return self.entry_point.dist.version if self.entry_point.dist else ""

    def bind(self, hook: str, *names: str) -> Callable[..., Any]:
        """This plugin's implementation alone, as a function of `names`, less those that it leaves out."""
        implementation = self.hooks[hook]
        if implementation.argnames == names:
            return implementation.function
        places = [names.index(name) for name in implementation.argnames]
        return lambda *arguments: implementation.function(*[arguments[place] for place in places])


@frozen
class Failure:
    """What is wrong with a plugin. `clash` is the name of a declaration that was left out, as another had taken it."""

    plugin: str
    cause: str
    clash: str | None = None


@define
class Installed:
    """All that the installed plugins declare, each with its plugin. Extractors are keyed by task and name."""

    suites: dict[str, tuple[Suite, Plugin]] = Factory(dict)
    tasks: dict[str, tuple[Task, Plugin]] = Factory(dict)
    extractors: dict[tuple[str, str], tuple[Extractor, Plugin]] = Factory(dict)
    failures: list[Failure] = Factory(list)

    def task_of(self, suite: Suite) -> Task:
        """A suite's task, which it may give by name."""
        return self.tasks[suite.task if isinstance(suite.task, str) else suite.task.name][0]

    def extractors_for(self, task: str) -> dict[str, tuple[Extractor, Plugin]]:
        """A task's extractors by name."""
        return {name: found for (its_task, name), found in self.extractors.items() if its_task == task}

    def failure_hint(self) -> str:
        """A sentence to add where a name is unknown, as it may belong to a plugin that failed."""
        names = sorted({failure.plugin for failure in self.failures})
        return f" Not everything loaded from {', '.join(names)}: `benchreg list` says why." if names else ""


def installed() -> Installed:
    """Load the plugins, once for as long as the import path stays the same."""
    return _discover(tuple(sys.path))


@lru_cache(maxsize=1)
def _discover(import_path: tuple[str, ...]) -> Installed:
    found = Installed()
    packages: dict[str, str] = {}
    for entry_point in sorted(entry_points(group=_GROUP), key=_precedence):
        name = entry_point.name
        if name in packages:
            cause = f"its entry point's name clashes: the package {packages[name]} has one of that name. Rename it."
            name = f"{name} ({_package(entry_point)})"
            found.failures.append(Failure(name, cause))
        packages[name] = _package(entry_point)
        try:
            with redirect_stdout(sys.stderr):
                _add(found, _load(name, entry_point))
        except (_Rejected, UsageError) as error:
            found.failures.append(Failure(name, str(error)))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            found.failures.append(Failure(name, f"it failed to load: {type(error).__name__}: {error}"))
    _drop_orphans(found)
    return found


def _package(entry_point: EntryPoint) -> str:
    return entry_point.dist.name if entry_point.dist else entry_point.module


def _precedence(entry_point: EntryPoint) -> tuple[bool, str, bool, str]:
    """The first to declare a name keeps it. The host's own plugins go first, and a package before a copy of it."""
    package = _package(entry_point)
    return package != "benchreg", entry_point.name, package != entry_point.name, entry_point.value


def _load(name: str, entry_point: EntryPoint) -> Plugin:
    module = entry_point.load()
    manager = pluggy.PluginManager(_GROUP)
    manager.add_hookspecs(_hooks)
    try:
        manager.register(module, name)
    except pluggy.PluginValidationError as error:
        raise _Rejected(" ".join(str(error).split())) from None
    hooks = {caller.name: caller.get_hookimpls()[0] for caller in manager.get_hookcallers(module) or []}
    for hook, implementation in hooks.items():
        if hook not in _HOOKS and not implementation.optionalhook:
            raise _Rejected(f"it implements {hook}, which is not a hook. {suggest(hook, _HOOKS)}")
    for hook in _HOOKS:
        if hook not in hooks and getattr(getattr(module, hook, None), "__module__", None) == entry_point.module:
            raise _Rejected(f"its {hook} is not marked with @benchreg.hookimpl")
    if not hooks:
        raise _Rejected(f"it implements no hook. Mark one of {', '.join(_HOOKS)} with @benchreg.hookimpl.")
    return Plugin(name, entry_point, hooks)


def _declared(plugin: Plugin, hook: str, kind: type[T]) -> list[T]:
    returned = plugin.bind(hook)() if hook in plugin.hooks else []
    declared = list(returned) if isinstance(returned, Iterable) else [returned]
    if not all(isinstance(each, kind) and isinstance(getattr(each, "name", None), str) for each in declared):
        raise _Rejected(f"its {hook} must return one or more benchreg.{kind.__name__}, each with a name")
    return declared


def _add(found: Installed, plugin: Plugin) -> None:
    suites = _declared(plugin, "describe_suites", Suite)
    extractors = _declared(plugin, "provide_extractor", Extractor)
    tasks = [suite.task for suite in suites if not isinstance(suite.task, str)]
    for hook, is_needed in (
        ("provide_cases", suites),
        ("score", [t for t in tasks if type(t).score is Task.score and not t.parts.scoring]),
    ):
        if is_needed and hook not in plugin.hooks:
            raise _Rejected(f"it describes a suite, but has no {hook} marked with @benchreg.hookimpl")

    def claim(names: dict[Any, Any], key: Any, noun: str, declared: Suite | Task | Extractor) -> bool:
        holder, owner = names.setdefault(key, (declared, plugin))
        if holder is declared:
            return True
        cause = f"its {noun} {declared.name} is left out: the plugin {owner.name} has one of that name. Rename it."
        found.failures.append(Failure(plugin.name, cause, declared.name))
        return False

    tasks_by_name = {task.name: task for task in reversed(tasks)}
    lost = {name for name, task in tasks_by_name.items() if not claim(found.tasks, name, "task", task)}

    def has_task(noun: str, name: str, task: str) -> bool:
        """What was written for a task that is left out must not run on another plugin's task of that name."""
        if task in lost:
            found.failures.append(Failure(plugin.name, f"its {noun} {name} is left out with its task {task}.", name))
        return task not in lost

    for suite in suites:
        if has_task("suite", suite.name, suite.task if isinstance(suite.task, str) else suite.task.name):
            claim(found.suites, suite.name, "suite", suite)
    for extractor in extractors:
        if has_task("extractor", extractor.name, extractor.task):
            claim(found.extractors, (extractor.task, extractor.name), "extractor", extractor)


def _drop_orphans(found: Installed) -> None:
    """Leave out suites and extractors whose task no plugin brings."""
    groups: list[dict[Any, Any]] = [found.suites, found.extractors]
    for group in groups:
        for key, (declared, plugin) in list(group.items()):
            if isinstance(declared.task, str) and declared.task not in found.tasks:
                del group[key]
                hint = f"is not installed. {suggest(declared.task, found.tasks)}"
                if declared.task in found.suites:
                    task = found.suites[declared.task][0].task
                    hint = f"is a suite. Its task is {task if isinstance(task, str) else task.name}."
                cause = f"{declared.name} is for the task {declared.task}, which {hint}"
                found.failures.append(Failure(plugin.name, cause))
