"""The files behind a run's extractor, gathered from every process. Results of two versions never meet in one run."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from benchreg._discovery.code import (
    NAMED,
    UNKNOWN,
    Sources,
    changed_sources,
    named_version,
    relative_path,
    was_loaded_earlier,
    was_written_lately,
)
from benchreg._discovery.data_files import WRITTEN, data_files, file_version
from benchreg._discovery.environment import (
    ENVIRONMENT,
    VARIABLE,
    environment_version,
    named_variables,
    present_variables,
)
from benchreg._discovery.importing import module_spec, plugin_packages, refuse_edited
from benchreg._discovery.module_source import named_files
from benchreg._discovery.system import System
from benchreg._errors import Refusal, log
from benchreg._runner.config import RunConfig

_SERVER = "a server that it may ask"
#: For each module, its `__spec__` and the files of data that it may hold in memory, with their versions.
_held: dict[str, tuple[object, dict[str, str]]] = {}
#: The files that an extractor has been seen to read in this process.
_ever_read: set[str] = set()


class RunSources:
    """`known` has the version of each file of code or data on which the run's predictions rest."""

    def __init__(self, config: RunConfig, system: System) -> None:
        self._config = config
        self._system = system
        self._home = str(system.home)
        self._has_first_result = False
        self._modules = system.own_modules()
        self._unwatched = {name for name, file in self._modules.items() if was_loaded_earlier(file)}
        self._in_dispute: set[str] = set()
        # The bundled extractors take every setting as an option.
        self._variables: dict[str, str] | None = None
        if config.out and not (system.plugin and system.plugin.package == "benchreg"):
            self._variables = present_variables()
        self.known = system.sources(with_earlier_scripts=False) | system.data_sources()
        self._namers = self._find_named()
        self._named = {path: file_version(path) for path in self._namers}
        for path, module in self._namers.items():
            is_known = path in _files_held(module)
            self._set(NAMED, path, named_version(path, may_be_held=module in self._unwatched and not is_known))
        seen = set(self.known)
        self._edited = self._recall()
        self._recalled = self.known.keys() - seen

    def changes(self, earlier: Sources) -> list[str]:
        """The names in which the extractor differs from that of an earlier run."""
        files = {name: entry for name, entry in earlier.items() if not name.startswith((VARIABLE, ENVIRONMENT))}
        changes = list(changed_sources(files, self.known, self._home))
        if changes or self._variables is None:
            return changes
        variables = self._variables_named_in(files)
        for name in sorted({*variables, *earlier}):
            if name.startswith(VARIABLE) and variables.get(name) != tuple(earlier.get(name, ())):
                changes.append(name)
        return changes

    def changes_since_finished(self, earlier: Sources) -> list[str]:
        """`changes`, and whatever else may have changed. A finished run is reused only where that is nothing."""
        changes = self.changes(earlier)
        if changes or self._variables is None:
            return changes
        if earlier.get(ENVIRONMENT) != self.to_store()[ENVIRONMENT]:
            return [ENVIRONMENT]
        # An author who declares a version has promised to raise it when the extractor changes.
        if self._config.loop.lifts_guard and not self._system.setting("version"):
            return [_SERVER]
        return []

    def to_store(self) -> Sources:
        """What a finished run records."""
        if self._variables is None:
            return self.known
        return self.known | {ENVIRONMENT: ("", environment_version(self._variables))}

    def add(self, sources: Sources) -> Sources:
        """Take in what a process has loaded or read, and return the entries that are new or changed."""
        news: Sources = {}
        for name, (path, version) in sources.items():
            known = self.known.get(name, (path, None))[1]
            if known in (version, WRITTEN):
                continue
            if known is None or version == WRITTEN or name in self._edited:
                self._edited.discard(name)
                news[name] = self.known[name] = path, version
            elif known.startswith(UNKNOWN):
                continue
            elif path.endswith((".py", os.sep)):
                raise self._changed(name)
            else:
                # Another worker may yet say that it writes this file.
                self._in_dispute.add(name)
                news[name] = self.known[name] = path, UNKNOWN
        return news

    def add_result(self, sources: Sources) -> Sources:
        """`add` for what came with a case's result. With the first result, every entry is returned."""
        news = self.add(sources)
        if self._has_first_result:
            return news | self.add(self._variables_named_in(news))
        self._has_first_result = True
        # A log that the first case has changed is the extractor's own, whichever program writes it.
        for path in self._find_named():
            if self._named.get(path) != file_version(path):
                self._set(NAMED, path, WRITTEN)
        self.add(self._variables_named_in(self.known))
        return dict(self.known)

    def finish(self) -> None:
        """Object if the extractor has worked from its memory of a file that was edited since."""
        if any(self.known[name][1] != WRITTEN for name in self._in_dispute):
            # The name of a file of data may be taken from a case.
            raise self._changed("a file that it reads")
        for name in sorted(self._edited):
            if self._system.module:
                refuse_edited(name, self._system.module)
            log.warning(f"{name} was edited after it was read. This run uses the version that is in memory.")

    def remember(self) -> None:
        """Note what this process has read. A later run of the same modules may use it without reading it again."""
        _ever_read.update(data_files.files)
        for path, module in self._namers.items():
            if module in self._unwatched and self.known[NAMED + relative_path(path, self._home)][1] != WRITTEN:
                _files_held(module).setdefault(path, self._named[path])
        for path, module in data_files.holders.items():
            if module in self._modules:
                _files_held(module)[path] = data_files.files[path]
        for path, version in data_files.files.items():
            if path in self._namers and version == WRITTEN:
                _files_held(self._namers[path])[path] = WRITTEN

    def files_read(self) -> list[Path]:
        """The files that the extractor is known to have loaded or read."""
        found = [self._system.home / path for name, (path, _) in self.known.items() if not name.startswith(NAMED)]
        return [path for path in found if os.path.isfile(path)]

    def data_behind_digest(self) -> list[str]:
        """The files of data that are the same wherever this extractor runs: those that it names, and reads."""
        files = []
        for path in self._named:
            name = relative_path(path, self._home)
            versions = [self.known[key][1] for key in (name, NAMED + name) if key in self.known]
            # A file written since this process began is likelier its output, such as a release, than read at import.
            may_be_read = self._namers[path] in self._unwatched - {"__main__"} and not was_written_lately(path)
            is_only_named = name in self._recalled and path not in data_files.files and path not in _ever_read
            is_read = (name in self.known and not is_only_named) or may_be_read
            if is_read and WRITTEN not in versions:
                files.append(path)
        return files

    def _variables_named_in(self, sources: Sources) -> Sources:
        if not self._variables or not sources:
            return {}
        others = plugin_packages() - self._system.packages
        files = set()
        for name, (path, version) in sources.items():
            is_written = WRITTEN in (version, sources.get(path, ("", ""))[1])
            if not is_written and name.partition(".")[0] not in others:
                files.add(os.path.join(self._home, path))
        return named_variables(files, self._variables)

    def _changed(self, which: str) -> Refusal:
        code = "extractor_changed" if self._config.request.scheduler is None else "worker_version_mismatch"
        fix = "run again, with the same files in every process, and edit none of them meanwhile"
        return Refusal(code, f"two versions of the extractor's source were loaded ({which})", fix)

    def _recall(self) -> set[str]:
        """Add the files that earlier runs read, and return the names of those that have been edited since."""
        edited = set()
        held: dict[str, str] = {}
        for module in self._modules:
            held |= _files_held(module)
        for path, version in held.items():
            name = relative_path(path, self._home)
            if name in self.known:
                continue
            if version == WRITTEN or file_version(path) == version:
                self._set("", path, version)
            elif os.path.exists(path):
                self._set("", path, UNKNOWN)
                edited.add(name)
        return edited

    def _find_named(self) -> dict[str, str]:
        """The files that the extractor's source names, each with a module that does, less the run's own."""
        config = self._config
        if not (config.out or self._unwatched):
            return {}
        given = (config.source.path, config.attributes, config.out, config.save_path)
        others = [os.path.abspath(path) for path in given if isinstance(path, Path)]
        others += self._modules.values()
        found: dict[str, str] = {}
        for name, file in self._modules.items():
            named = named_files(file, [self._home], is_main=name == "__main__")
            # A script that it starts names files of its own.
            for script in [path for path in named if path.endswith(".py") and path not in others]:
                named |= named_files(script, [self._home], is_main=True)
            found |= dict.fromkeys(named, name)
        return {path: name for path, name in found.items() if not _is_within(path, others)}

    def _set(self, prefix: str, path: str, version: str) -> None:
        name = relative_path(path, self._home)
        self.known[prefix + name] = name, version


def _files_held(module: str) -> dict[str, str]:
    """A script is left out, as it may read a file again between runs, where nothing watches."""
    if module == "__main__":
        return {}
    if module not in _held or _held[module][0] is not module_spec(module):
        _held[module] = module_spec(module), {}
    return _held[module][1]


def _is_within(path: str, others: Collection[str]) -> bool:
    return any(path == other or path.startswith(other + os.sep) for other in others)
