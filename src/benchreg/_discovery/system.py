"""The system under test, however it was named: its declaration, its options and its identity."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias

from attrs import Factory, evolve, frozen

from benchreg._contract.declarations import SETTINGS, Extractor
from benchreg._contract.options import Options, recorded_options, resolve_options
from benchreg._contract.task import Task
from benchreg._discovery.plugins import Plugin, installed
from benchreg._discovery.references import import_reference, import_users_reference, source_digest
from benchreg._discovery.user_code import is_behind_its_file, note_file
from benchreg._errors import UsageError, suggest

ExtractorChoice: TypeAlias = str | Extractor | Callable[..., Any]


@frozen
class System:
    """An extractor with the values of its options.

    `choice` and `home` are what it was found from. `module` is the one that a user named, if any.
    """

    choice: ExtractorChoice
    home: Path
    declared: Extractor
    plugin: Plugin | None = None
    module: str | None = None
    options: Options = Factory(dict)

    def with_options(self, given: Options) -> System:
        """The same system, with a value for each of its options."""
        return evolve(self, options=resolve_options(self.declared.options, given))

    def setting(self, name: str) -> Any:
        """A field of the declaration that may be a function of the options."""
        value = getattr(self.declared, name)
        value = value(self.options) if callable(value) else value
        kinds, words = SETTINGS[name]
        if not isinstance(value, kinds) or (isinstance(value, int) and value < 1):
            raise UsageError(f"The {name} of the extractor {self.declared.name} must be {words}.")
        return value

    def recorded(self) -> dict[str, Any]:
        """What a report says of the system, besides its name."""
        options = {**recorded_options(self.declared.options, self.options), **self.setting("identity")}
        entries = {"extractor_version": self.setting("version"), "extractor_options": options}
        return {key: value for key, value in entries.items() if value}

    @property
    def _target(self) -> Callable[..., Any] | str | None:
        return self.declared.call if self.declared.load is None else self.declared.load

    def load(self) -> Callable[..., Any]:
        """The callable itself."""
        target = self._target
        found: Any = import_reference(target) if isinstance(target, str) else target
        loaded: Callable[..., Any] = found if self.declared.load is None else found(self.options)
        if not callable(loaded):
            raise UsageError(f"The extractor {self.declared.name} is not callable. Its load must return a callable.")
        return loaded

    def fingerprint(self) -> list[Any] | None:
        """What changes when the system's code does. None where that cannot be told, as for a closure."""
        target = self._target
        defined_in = target.partition(":")[0] if isinstance(target, str) else getattr(target, "__module__", None)
        modules = {self.module, defined_in, self.plugin and self.plugin.entry_point.module}
        sources = sorted(filter(None, (source_digest(module) for module in modules if module)))
        name = target if isinstance(target, str) else getattr(target, "__qualname__", "")
        is_plain = isinstance(target, FunctionType) and not target.__closure__ and "<" not in name
        is_plain = is_plain and not is_behind_its_file(target)
        if self.plugin or self.declared.version or (sources and (self.module or is_plain)):
            # Closures, partials and instances from one module share a name, so the user's name for it tells them apart.
            named = self.choice.rpartition(":")[2] if self.module and isinstance(self.choice, str) else name
            return [named, sources, self.plugin and self.plugin.version]
        return None


def find_system(task: Task, choice: ExtractorChoice, home: Path) -> System:
    """Resolve a name, MODULE:CALLABLE, an `Extractor` or a callable. A registered callable keeps its name."""
    plugins = installed()
    registered = plugins.extractors_for(task.name)
    found: Any = choice
    module = None
    if isinstance(choice, str):
        if choice in registered:
            return System(choice, home, *registered[choice])
        if others := sorted(its_task for its_task, name in plugins.extractors if name == choice):
            raise UsageError(
                f"The extractor {choice} is for the task {' or '.join(others)}, and this suite's is {task.name}."
                f" {suggest('', registered)}"
            )
        if ":" not in choice:
            raise UsageError(
                f"There is no extractor {choice!r} for the task {task.name}. {suggest(choice, registered)}"
                f" Your own is given as MODULE:CALLABLE.{plugins.failure_hint()}"
            )
        found, imported = import_users_reference(choice, home)
        module = imported.__name__
    if isinstance(found, Extractor):
        if found.task != task.name:
            raise UsageError(f"The extractor {found.name} is for the task {found.task}, and not for {task.name}.")
        return System(choice, home, found, module=module)
    if not callable(found):
        raise UsageError("The extractor is not callable. Name a function, a class or a benchreg.Extractor.")
    for declared, plugin in registered.values():
        if _already_imported(declared.call) is found:
            return System(choice, home, declared, plugin, module)
    note_file(found)
    return System(choice, home, Extractor(task.unnamed_extractor, task.name, found), module=module)


def _already_imported(target: object) -> object:
    if not isinstance(target, str):
        return target
    module, _, name = target.partition(":")
    return getattr(sys.modules.get(module), name, None)
