"""Loading plugins, one entry point at a time, so that a broken one takes no other down."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from importlib.metadata import EntryPoint, distributions
from inspect import isfunction, isgeneratorfunction
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

import pluggy
from attrs import Factory, field, frozen

from benchreg._contract import hooks
from benchreg._errors import Refusal, UsageError, suggest

T = TypeVar("T")

GROUP = "benchreg"
#: The distribution that carries the host and the bundled plugins.
OWN_PACKAGE = "benchreg"
_DISABLED = "BENCHREG_DISABLED_PLUGINS"
_HOOKS = [name for name, hook in vars(hooks).items() if hasattr(hook, "benchreg_spec")]


@frozen(eq=False, repr=False)
class Plugin:
    """A loaded plugin. It has a pluggy manager to itself, so its `hook` reaches its own implementations alone."""

    name: str
    entry_point: EntryPoint
    hook: pluggy.HookRelay
    #: The module that holds its hooks.
    module: str = field(init=False, default=Factory(lambda plugin: plugin.entry_point.module, takes_self=True))

    @property
    def folder(self) -> Path:
        """The folder of that module."""
        return Path(sys.modules[self.module].__file__ or "").parent

    @property
    def package(self) -> str:
        """The name of the distribution that carries it."""
        return self.entry_point.dist.name if self.entry_point.dist else ""

    @property
    def version(self) -> str:
        """The version of the distribution that carries it."""
        return self.entry_point.dist.version if self.entry_point.dist else ""


@frozen
class PluginFailure:
    """What is wrong with a plugin. `clash` is the name of a declaration that was left out, as another had taken it."""

    plugin: str
    cause: str
    clash: str | None = None


class Candidate(NamedTuple):
    """An entry point, with the name of the distribution that has it."""

    package: str
    entry_point: EntryPoint


def candidates() -> tuple[Candidate, ...]:
    """The entry points that are not disabled. The same object is returned while they can only be the same."""
    return _candidates(tuple(sys.path), os.environ.get(_DISABLED, ""))


@lru_cache(maxsize=1)
def _candidates(import_path: tuple[str, ...], disabled: str) -> tuple[Candidate, ...]:
    disabled_names = disabled.replace(" ", "").split(",")
    seen = set()
    found = []
    for distribution in distributions():
        # Parsing the metadata of all of them, as `entry_points` does, would slow every command.
        if GROUP not in (distribution.read_text("entry_points.txt") or ""):
            continue
        package = distribution.name
        # Of several copies of one distribution, Python imports the first.
        normal_name = re.sub(r"[-_.]+", "-", package or "").lower()
        if package and normal_name in seen:
            continue
        seen.add(normal_name)
        for point in distribution.entry_points.select(group=GROUP):
            if point.name not in disabled_names:
                found.append(Candidate(package or point.module, point))
    return tuple(sorted(found, key=_precedence))


def _precedence(candidate: Candidate) -> tuple[bool, str, bool, str]:
    """The first to declare a name keeps it. The host's own plugins go first, and a package before a copy of it."""
    package, point = candidate
    return package != OWN_PACKAGE, point.name, package != point.name, point.value


def load_plugins(packages: dict[str, str], failures: list[PluginFailure]) -> list[Plugin]:
    """The plugins that load. `packages` is given the distribution of every plugin, and `failures` what went wrong."""
    modules: dict[str, tuple[EntryPoint, Any]] = {}
    for package, point in candidates():
        name = point.name
        if name in packages:
            cause = f"its entry point's name clashes: the package {packages[name]} has one of that name. Rename it."
            name = f"{name} ({package})"
            failures.append(PluginFailure(name, cause))
        packages[name] = package
        with recording_failure(failures, name):
            modules[name] = point, point.load()
    # A plugin may implement a hook that any other declares, so all are imported first.
    specs = {name: getattr(hooks, name) for name in _HOOKS}
    for name, (_, module) in modules.items():
        with recording_failure(failures, name):
            specs = _hook_specs(module) | specs
    plugins = []
    for name, (point, module) in modules.items():
        with recording_failure(failures, name):
            plugins.append(_register(name, point, module, specs))
    return plugins


@contextmanager
def recording_failure(failures: list[PluginFailure], name: str) -> Iterator[None]:
    """Record what goes wrong as the failure of one plugin, and keep what it prints off standard output."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (UsageError, Refusal, pluggy.PluginValidationError) as error:
        cause = getattr(error, "cause", str(error))
        failures.append(PluginFailure(name, " ".join(cause.split())))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        failures.append(PluginFailure(name, f"it failed to load: {type(error).__name__}: {error}"))


def answers(hook: pluggy.HookCaller, kind: type[T]) -> list[T]:
    """What a hook without arguments declares. Each implementation returns one named object of a `kind`, or several."""
    results = hook()
    declared: list[Any] = []
    # pluggy calls the last implementation first.
    for result in reversed(results):
        declared += result if isinstance(result, Iterable) else [result]
    is_sound = all(isinstance(each, kind) and isinstance(getattr(each, "name", None), str) for each in declared)
    returned_nothing = bool(hook.get_hookimpls()) and not results
    if not is_sound or returned_nothing:
        package = kind.__module__.partition(".")[0]
        raise UsageError(f"its {hook.name} must return one or more {package}.{kind.__name__}, each with a name")
    return declared


def _hook_specs(module: Any) -> dict[str, Any]:
    specs = {}
    for name, value in getattr(module, "__dict__", {}).items():
        if isfunction(value) and hasattr(value, "benchreg_spec"):
            specs[name] = value
    return specs


def _register(name: str, entry_point: EntryPoint, module: Any, specs: dict[str, Any]) -> Plugin:
    manager = pluggy.PluginManager(GROUP)
    namespace = ModuleType("hooks")
    vars(namespace).update(specs)
    manager.add_hookspecs(namespace)
    manager.register(module, name)
    used = {caller.name: caller.get_hookimpls() for caller in manager.get_hookcallers(module) or []}
    for hook, implementations in used.items():
        _check_implementations(hook, implementations, specs)
    for hook in specs.keys() - used.keys():
        if _is_unmarked_hook(getattr(module, hook, None), hook, entry_point):
            raise UsageError(f"its {hook} is not marked with @benchreg.hookimpl")
    if not used:
        raise UsageError(f"it implements no hook. Mark one of {', '.join(_HOOKS)} with @benchreg.hookimpl.")
    return Plugin(name, entry_point, manager.hook)


def _check_implementations(hook: str, implementations: list[pluggy.HookImpl], specs: dict[str, Any]) -> None:
    if hook not in specs:
        if all(each.optionalhook for each in implementations):
            return
        raise UsageError(f"it implements {hook}, which is not a hook. {suggest(hook, specs)}")
    plain = [each.function for each in implementations if not (each.wrapper or each.hookwrapper)]
    if not plain:
        raise UsageError(f"its wrapper of {hook} has nothing to wrap: a plugin wraps only its own hooks")
    if hook == "provide_cases" and len(plain) > 1 and any(map(isgeneratorfunction, plain)):
        raise UsageError("of several provide_cases, none may be a generator: each returns None for others' suites")


def _is_unmarked_hook(function: Any, hook: str, entry_point: EntryPoint) -> bool:
    if not callable(function) or hasattr(function, "benchreg_impl") or hasattr(function, "benchreg_spec"):
        return False
    # A plugin may well import a helper named score.
    return hook != "score" or getattr(function, "__module__", None) == entry_point.module
