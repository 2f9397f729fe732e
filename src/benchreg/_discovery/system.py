"""The system under test, however it was named: its declaration, its options and its identity."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from types import FunctionType
from typing import Any, TypeAlias

from attrs import Factory, evolve, frozen

from benchreg._contract.declarations import SETTINGS, Extractor
from benchreg._contract.options import Options, recorded_options, resolve_options
from benchreg._contract.task import Task
from benchreg._discovery.code import Sources, data_sources, find_file, loaded_sources, user_modules
from benchreg._discovery.importing import import_reference, plugin_packages, unload_extractor_modules
from benchreg._discovery.loading import Plugin
from benchreg._discovery.module_source import reachable_modules
from benchreg._discovery.plugins import installed
from benchreg._errors import UsageError, suggest
from benchreg._io.digest import file_hash

ExtractorChoice: TypeAlias = str | Extractor | Callable[..., Any]


@frozen(eq=False, repr=False)
class System:
    """An extractor with its options. It was found from `choice` and `home`. `module` is the one that a user named."""

    choice: ExtractorChoice
    home: Path
    declared: Extractor
    plugin: Plugin | None = None
    module: str | None = None
    options: Options = Factory(dict)

    def with_options(self, given: Options) -> System:
        """The same system, with a value for each of its options."""
        supplied = {name: given[name] for name in self.declared.needs}
        return evolve(self, options=resolve_options(self.declared.options, given) | supplied)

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
    def target(self) -> Any:
        """The declaration's `load`, or else its `call`."""
        return self.declared.call if self.declared.load is None else self.declared.load

    def load(self) -> Callable[..., Any]:
        """The callable itself."""
        try:
            found = resolve_name(self.target) if isinstance(self.target, str) else self.target
        except (ImportError, AttributeError, ValueError) as error:
            raise UsageError(f"The plugin's reference {self.target!r} cannot be imported: {error}") from None
        loaded: Callable[..., Any] = found if self.declared.load is None else found(self.options)
        if not callable(loaded):
            raise UsageError(f"The extractor {self.declared.name} is not callable. Its load must return a callable.")
        return loaded

    @property
    def modules(self) -> set[str]:
        """The modules that name, define and declare it."""
        target = self.target
        defined_in = target.partition(":")[0] if isinstance(target, str) else getattr(target, "__module__", None)
        return {name for name in (self.module, defined_in, self.plugin and self.plugin.module) if name}

    @property
    def packages(self) -> set[str]:
        """The packages that are its own, even where they are installed."""
        return {name.partition(".")[0] for name in self.modules} - {"benchreg"}

    def own_modules(self) -> dict[str, str]:
        """The files of the loaded modules to which its imports lead, apart from those of plugins and libraries."""
        plugins = plugin_packages()
        if not self.packages - plugins:
            return {}
        loaded = user_modules(self.packages)
        outside_plugins = {name: file for name, file in loaded.items() if name.partition(".")[0] not in plugins}
        return reachable_modules(self.modules, outside_plugins)

    def sources(self, *, with_earlier_scripts: bool = True) -> Sources:
        """The user's code that this process has loaded so far, with the system's own packages."""
        return loaded_sources(self.packages, str(self.home), with_earlier_scripts=with_earlier_scripts)

    def data_sources(self) -> Sources:
        """The files of data that it has read or written in this process since this was last called."""
        return data_sources(self.packages, str(self.home))

    def fingerprint(self) -> list[Any] | None:
        """Its name and the hashes of its own modules' files. None where these say too little, as for a closure."""
        target = self.target
        files = self._file_hashes()
        name = target if isinstance(target, str) else getattr(target, "__qualname__", "")
        is_plain = isinstance(target, FunctionType) and not target.__closure__
        is_plain = is_plain and _if_imported(f"{target.__module__}:{name}") is target
        if not (self.plugin or self.declared.version or (files and (self.module or is_plain))):
            return None
        if self.module and isinstance(self.choice, str):
            # Closures, partials and instances from one module share a name, so the user's name for it tells them apart.
            name = self.choice.rpartition(":")[2]
        return [name, files, self.plugin and self.plugin.version]

    def _file_hashes(self) -> list[str]:
        hashes = []
        for name in self.modules:
            path = getattr(sys.modules.get(name), "__file__", None) or find_file(name)
            if path:
                hashes.append(file_hash(path))
        return sorted(filter(None, hashes))


def find_system(task: Task, choice: ExtractorChoice, home: Path) -> System:
    """Resolve a name, MODULE:CALLABLE, an `Extractor` or a callable. A registered callable keeps its name."""
    plugins = installed()
    registered = {name: found for (its_task, name), found in plugins.extractors.items() if its_task == task.name}
    found: Any = choice
    module = None
    if isinstance(choice, str) and choice not in registered:
        other_tasks = sorted(its_task for its_task, name in plugins.extractors if name == choice)
        if other_tasks:
            problem = (
                f"The extractor {choice} is for the task {' or '.join(other_tasks)}, and this suite's is {task.name}."
            )
            raise UsageError(f"{problem} {suggest('', registered)}")
        if ":" not in choice:
            raise UsageError(
                f"There is no extractor {choice!r} for the task {task.name}. {suggest(choice, registered)}"
                f" Your own is given as MODULE:CALLABLE.{plugins.failure_hint()}"
            )
        found, module = import_reference(choice, home)
    else:
        unload_extractor_modules(home)
        if isinstance(choice, str):
            return System(choice, home, *registered[choice])
    if isinstance(found, Extractor):
        if found.task != task.name:
            raise UsageError(f"The extractor {found.name} is for the task {found.task}, and not for {task.name}.")
        return System(choice, home, found, module=module)
    if not callable(found):
        raise UsageError("The extractor is not callable. Name a function, a class or a benchreg.Extractor.")
    for declared, plugin in registered.values():
        if _if_imported(declared.call) is found:
            return System(choice, home, declared, plugin, module)
    return System(choice, home, Extractor(task.unnamed_extractor, task.name, found), module=module)


def _if_imported(target: object) -> object:
    if not isinstance(target, str):
        return target
    module, _, name = target.partition(":")
    found: object = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found
