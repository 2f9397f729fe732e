"""Which of the user's code this process has really loaded, and at which version."""

from __future__ import annotations

import hashlib
import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any, TypeAlias

from benchreg._io.digest import file_hash

#: Each module's path from the extractor's folder, and its version, by its name. A file that was run without being
#: imported stands under its path, and so does a folder of code, whose version is that of its list of files.
Sources: TypeAlias = dict[str, tuple[str, str]]

#: Begins the version of a file of which this process may hold an earlier content. No other process shares it.
UNKNOWN = "unknown"
_WATCHED_SINCE = time.time()
#: Python's library, its compiled modules on Windows, and the host.
_OWN_FOLDERS = tuple(
    os.path.normcase(folder + os.sep)
    for folder in (
        os.path.dirname(os.__file__),
        os.path.join(sys.base_exec_prefix, "DLLs"),
        os.path.dirname(os.path.dirname(__file__)),
    )
)
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")

#: What each file held when it was loaded.
versions: dict[str, str] = {}
_scripts: set[str] = set()
_run_since_start: list[str] = []
_listings: dict[str, str] = {}
_last_look: dict[frozenset[str], tuple[dict[str, ModuleType], dict[str, str]]] = {}


def note_code(event: str, arguments: tuple[Any, ...]) -> None:
    """The audit hook that notes the version of each of the user's files as it is run, whatever imports or runs it."""
    if event == "exec" and is_users(file := getattr(arguments[0], "co_filename", "<")) and os.path.isfile(file):
        file, version = os.path.abspath(file), file_hash(file)
        _scripts.add(file)
        _run_since_start.append(file)
        # After a reload, other modules still hold what they took from the earlier content.
        if versions.setdefault(file, version) != version:
            versions[file] = _unknown()


def start_run() -> None:
    """Mark the point from which code counts as loaded by the run in hand."""
    _run_since_start.clear()
    _listings.clear()


def was_loaded_earlier(file: str) -> bool:
    """Whether this process had loaded a file before the run in hand, and has not since."""
    return file in versions and file not in _run_since_start


def code_clock() -> int:
    """A number that changes when more code has been loaded."""
    return len(_run_since_start) + len(sys.modules)


def user_modules(packages: Collection[str] = ()) -> dict[str, str]:
    """The files of the loaded modules that are not installed, and of those in `packages` wherever they are."""
    modules = sys.modules.copy()
    # A process may have thousands, and comparing them with the last look is far quicker than looking again.
    seen, found = _last_look.get(key := frozenset(packages), (None, {}))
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


def loaded_version(file: str) -> str:
    """The hash of what a loaded module's file held when it was imported."""
    if file not in versions:
        is_doubtful = is_users(file) and os.path.isfile(file) and os.path.getmtime(file) > _process_start()
        versions[file] = _unknown() if is_doubtful else file_hash(file)
    return versions[file]


def was_written_lately(file: str) -> bool:
    """Whether a file was written while this process watched. That is quicker to learn than its hash."""
    with suppress(OSError):
        return os.path.getmtime(file) > _WATCHED_SINCE - 2
    return False


def loaded_sources(packages: Collection[str], home: str, *, with_earlier_scripts: bool = True) -> Sources:
    """All the user's code that has been loaded. Any of it may bear on a prediction."""
    modules = user_modules(packages)
    sources = {name: (_relative(file, home), loaded_version(file)) for name, file in modules.items()}
    scripts = script_versions(modules.values())
    scripts = {file: version for file, version in scripts.items() if with_earlier_scripts or file in _run_since_start}
    sources |= {(path := _relative(file, home)): (path, version) for file, version in scripts.items()}
    # Code that loads every file of a folder changes when a file is added there.
    for folder in {os.path.dirname(file) for file in (*modules.values(), *scripts)}:
        if folder.startswith(home + os.sep):
            path = _relative(folder, home) + os.sep
            _listings[folder] = _listings.get(folder) or _version_on_disk(folder)
            sources[path] = path, _listings[folder]
    return sources


def changed_sources(earlier: Sources, now: Sources, home: str) -> Iterator[str]:
    """The names in which the code that would run now differs from that of an earlier run."""
    from tempfile import gettempdir

    fresh = {_relative(file, home) for file in _run_since_start if os.path.dirname(file) == home}
    yield from (name for name, (path, _) in now.items() if name not in earlier and path in fresh)
    for name, (path, version) in earlier.items():
        file = os.path.normpath(os.path.join(home, path))
        current = now[name][1] if name in now else _version_on_disk((name != path and find_file(name)) or file)
        # Some libraries write a module to a temporary folder on every import.
        was_temporary = not current and file.startswith(gettempdir()) and not file.startswith(home + os.sep)
        if current != version and not was_temporary:
            yield name


def find_file(name: str, path: list[str] | None = None) -> str | None:
    """The file that a module of this name would be imported from, found without importing anything."""
    top, _, rest = name.partition(".")
    spec = PathFinder.find_spec(top, path)
    if spec and rest:
        return find_file(rest, [*(spec.submodule_search_locations or ())])
    return spec.origin if spec else None


def _version_on_disk(path: str) -> str:
    """The hash of a file, or of the names of a folder's Python files."""
    with suppress(OSError):
        return hashlib.sha256(ascii(sorted(n for n in os.listdir(path) if n.endswith(".py"))).encode()).hexdigest()
    return file_hash(path)


@cache
def _relative(file: str, home: str) -> str:
    with suppress(ValueError):
        return os.path.relpath(file, home)
    return file


def _unknown() -> str:
    return f"{UNKNOWN}-{os.urandom(8).hex()}"


@lru_cache(maxsize=16_384)
def is_users(file: str) -> bool:
    """Whether a file is neither Python's, nor benchreg's, nor an installed package's."""
    file = os.path.normcase(file)
    return not file.startswith(("<", *_OWN_FOLDERS)) and _INSTALLED[0] not in file and _INSTALLED[1] not in file


@cache
def _process_start() -> float:
    import psutil

    started: float = psutil.Process().create_time()
    if sys.platform == "linux":
        # There psutil counts from a boot time in whole seconds. Python takes longer to start than the tick added here.
        started += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time() + 0.01
    return started
