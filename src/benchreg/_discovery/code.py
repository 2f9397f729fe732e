"""Which of the user's code this process has really loaded, and at which version."""

from __future__ import annotations

import hashlib
import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any, TypeAlias

from benchreg._discovery.data_files import WRITTEN, data_files, file_version, listing_version
from benchreg._discovery.locations import is_users
from benchreg._io.digest import file_hash

#: The files behind an extractor: by name, each one's path from the extractor's folder and its version. A module has
#: its own name. Any other file, and a folder of code, has its path as its name. A folder's version is that of its list.
Sources: TypeAlias = dict[str, tuple[str, str]]

#: Begins the version of a file of which this process may hold an earlier content. No other process shares it.
UNKNOWN = "unknown"
#: Begin the names of a file that the extractor's source names, and of a pattern by which it has listed files.
NAMED, LISTED = "named: ", "listed: "
_PROCESS = os.urandom(8).hex()

#: What each file held when it was loaded.
versions: dict[str, str] = {}
_scripts: set[str] = set()
_run_since_start: list[str] = []
_listings: dict[str, str] = {}
_last_look: dict[frozenset[str], tuple[dict[str, ModuleType], dict[str, str]]] = {}


def note_code(event: str, arguments: tuple[Any, ...]) -> None:
    """The listener that notes the version of each of the user's files as a run loads it, by whatever means."""
    file = getattr(arguments[0], "co_filename", "<")
    if is_users(file) and os.path.isfile(file):
        file, version = os.path.abspath(file), file_hash(file)
        _scripts.add(file)
        _run_since_start.append(file)
        # After a reload, other modules still hold what they took from the earlier content.
        if versions.setdefault(file, version) != version:
            mark_outdated(file)


CODE_LISTENERS = {"exec": note_code}


def start_run() -> None:
    """Mark the point from which code counts as loaded by the run in hand."""
    _run_since_start.clear()
    _listings.clear()
    data_files.start()


def loaded_in_this_run() -> set[str]:
    """The user's files that the run in hand has imported or run."""
    return set(_run_since_start)


def mark_outdated(file: str) -> None:
    """Note that this process holds some other content of a file than the present one."""
    versions[file] = f"{UNKNOWN}-{_PROCESS}"


def was_loaded_earlier(file: str) -> bool:
    """Whether this process had loaded a file before the run in hand, and has not since."""
    return file not in _run_since_start


def loaded_module_count() -> int:
    """A number that changes when more code has been loaded."""
    return len(_run_since_start) + len(sys.modules)


def user_modules(packages: Collection[str] = ()) -> dict[str, str]:
    """The files of the loaded modules that are not installed, and of those in `packages` wherever they are."""
    modules = sys.modules.copy()
    # A process may have thousands, and comparing them with the last look is far quicker than looking again.
    key = frozenset(packages)
    seen, found = _last_look.get(key, (None, {}))
    if seen == modules:
        return found
    found = {}
    for name, module in modules.items():
        # Asking a lazy module for an attribute would load it.
        file = issubclass(type(module), ModuleType) and object.__getattribute__(module, "__dict__").get("__file__")
        if isinstance(file, str):
            top = name.partition(".")[0]
            if top in packages or (is_users(file) and not top.endswith("_main__")):
                found[name] = os.path.abspath(file)
    _last_look[key] = modules, found
    return found


def script_versions(module_files: Collection[str]) -> dict[str, str]:
    """The files that were run without being imported, with their versions."""
    return {file: versions[file] for file in sorted((versions.keys() & _scripts) - {*module_files})}


def loaded_version(file: str, name: str) -> str:
    """The hash of what the file of the module `name` held when it was imported, as far as that can be known."""
    if file in versions:
        return versions[file]
    versions[file] = file_hash(file)
    if is_users(file) and was_written_lately(file):
        from benchreg._discovery.module_source import matches_file

        is_same = matches_file(sys.modules[name], file)
        if is_same is None:
            versions[file] = f"{UNKNOWN}-{_PROCESS}-{versions[file]}"
        elif not is_same:
            mark_outdated(file)
    return versions[file]


def is_edited(file: str, name: str) -> bool:
    """Whether the module `name` is known to differ from its file."""
    return not loaded_version(file, name).endswith(file_hash(file))


def named_version(file: str, *, may_be_held: bool) -> str:
    """The version of a file of data. If it was read before the run and has been written lately, that is in doubt."""
    version = file_version(file)
    if may_be_held and was_written_lately(file):
        return f"{UNKNOWN}-{_PROCESS}-{version}"
    return version


def was_written_lately(file: str) -> bool:
    """Whether a file was written since this process started."""
    with suppress(OSError):
        return os.path.getmtime(file) > _process_start()
    return False


def data_sources(packages: Collection[str], home: str) -> Sources:
    """The files of data that the extractor has read or written since this was last called."""
    data_files.adopt(packages)
    sources = {}
    for path in data_files.take_news():
        name = relative_path(path, home)
        if path in data_files.listings:
            sources[LISTED + name] = name, data_files.listings[path]
        if path in data_files.files:
            sources[name] = name, data_files.files[path]
    return sources


def loaded_sources(packages: Collection[str], home: str, *, with_earlier_scripts: bool = True) -> Sources:
    """All the user's code that has been loaded. Any of it may bear on a prediction."""
    modules = user_modules(packages)
    sources = {name: (relative_path(file, home), loaded_version(file, name)) for name, file in modules.items()}
    scripts = script_versions(modules.values())
    if not with_earlier_scripts:
        scripts = {file: version for file, version in scripts.items() if file in _run_since_start}
    for file, version in scripts.items():
        path = relative_path(file, home)
        sources[path] = path, version
    # Code that loads every file of a folder changes when a file is added there.
    for folder in {os.path.dirname(file) for file in (*modules.values(), *scripts)}:
        if folder.startswith(home + os.sep):
            path = relative_path(folder, home) + os.sep
            _listings[folder] = _listings.get(folder) or _version_on_disk(folder)
            sources[path] = path, _listings[folder]
    return sources


def changed_sources(earlier: Sources, now: Sources, home: str) -> Iterator[str]:
    """The names in which the code that would run now differs from that of an earlier run."""
    from tempfile import gettempdir

    fresh = {relative_path(file, home) for file in _run_since_start if os.path.dirname(file) == home}
    for name, (path, _) in now.items():
        if name not in earlier and path in fresh:
            yield name
    # A settings file that was not there before.
    for name, (path, _) in now.items():
        if name.startswith(NAMED) and name not in earlier and path not in earlier:
            yield path
    for name, (path, version) in earlier.items():
        if WRITTEN in (version, earlier.get(path, ("", ""))[1]):
            continue
        file = os.path.normpath(os.path.join(home, path))
        if name in now:
            current = now[name][1]
        elif name.startswith(LISTED):
            current = listing_version(file)
        elif name == path or name.startswith(NAMED):
            current = _version_on_disk(file) if path.endswith(os.sep) else file_version(file)
        else:
            current = file_hash(find_file(name) or file)
        # Some libraries write a module to a temporary folder on every import.
        was_temporary = not current and file.startswith(gettempdir()) and not file.startswith(home + os.sep)
        if current != version and not was_temporary:
            yield name.removeprefix(NAMED).removeprefix(LISTED)


def find_file(name: str, path: list[str] | None = None) -> str | None:
    """The file that a module of this name would be imported from, found without importing anything."""
    top, _, rest = name.partition(".")
    spec = PathFinder.find_spec(top, path)
    if spec and rest:
        return find_file(rest, [*(spec.submodule_search_locations or ())])
    return spec.origin if spec else None


def _version_on_disk(path: str) -> str:
    """The hash of the names of a folder's Python files."""
    with suppress(OSError):
        names = sorted(name for name in os.listdir(path) if name.endswith(".py"))
        return hashlib.sha256(ascii(names).encode()).hexdigest()
    return ""


@cache
def relative_path(file: str, home: str) -> str:
    """A path from the extractor's folder, unless it is on another drive."""
    with suppress(ValueError):
        return os.path.relpath(file, home)
    return file


@cache
def _process_start() -> float:
    if sys.platform == "linux":
        # Importing psutil would slow every run. Python takes longer to start than the tick that is added here.
        with suppress(OSError), open("/proc/self/stat", "rb") as status:
            ticks = int(status.read().rpartition(b")")[2].split()[19]) + 1
            return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + ticks / os.sysconf("SC_CLK_TCK")
    import psutil

    started: float = psutil.Process().create_time()
    return started
