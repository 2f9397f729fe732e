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

#: Each module's file and version by its name. A file that was run without being imported stands under its path.
Sources: TypeAlias = dict[str, tuple[str, str]]

#: Begins the version of a file that was written while it may have been loaded already. No other process shares it.
UNKNOWN = "unknown"
_NOT_USERS = tuple(
    os.path.join(folder, "") for folder in (os.path.dirname(os.__file__), *sys.modules["benchreg"].__path__)
)

#: What each file held when it was loaded.
versions: dict[str, str] = {}
_executed: list[str] = []


@cache
def watch_code() -> None:
    """From now on, note the version of each of the user's files as it is run, whatever imports or runs it."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and _is_users(file := getattr(arguments[0], "co_filename", "<")) and os.path.isfile(file):
            _executed.append(os.path.abspath(file))
            versions[_executed[-1]] = file_hash(file)

    sys.addaudithook(audit)


def code_clock() -> int:
    """A number that changes when more code has been loaded."""
    return len(_executed) + len(sys.modules)


def user_modules(packages: Collection[str] = ()) -> dict[str, str]:
    """The files of the loaded modules that are not installed, and of those in `packages` wherever they are."""
    found = {}
    for name, module in list(sys.modules.items()):
        # Asking a lazy module for an attribute would load it.
        file = (
            object.__getattribute__(module, "__dict__").get("__file__") if issubclass(type(module), ModuleType) else 0
        )
        top = name.partition(".")[0]
        if isinstance(file, str) and (top in packages or (not top.endswith("_main__") and _is_users(file))):
            found[name] = os.path.abspath(file)
    return found


def loaded_version(file: str) -> str:
    """The hash of what a loaded module's file held when it was imported."""
    if file not in versions:
        is_doubtful = _is_users(file) and os.path.isfile(file) and os.path.getmtime(file) > _process_start()
        versions[file] = f"{UNKNOWN}-{os.urandom(8).hex()}" if is_doubtful else file_hash(file)
    return versions[file]


def loaded_sources(packages: Collection[str]) -> Sources:
    """All the user's code that has been loaded. Any of it may bear on a prediction."""
    modules = user_modules(packages)
    sources = {name: (file, loaded_version(file)) for name, file in modules.items()}
    return sources | {file: (file, version) for file, version in script_versions(modules.values()).items()}


def script_versions(module_files: Collection[str]) -> dict[str, str]:
    """The files that were run without being imported, with their versions."""
    return {file: versions[file] for file in sorted((versions.keys() & _executed) - {*module_files})}


def changed_sources(earlier: Sources, now: Sources, home: str) -> Iterator[str]:
    """The names in which the code that would run now differs from that of an earlier run."""
    from tempfile import gettempdir

    inside, scratch = os.path.join(home, ""), os.path.join(gettempdir(), "")
    yield from (name for name, (file, _) in now.items() if name not in earlier and file.startswith(inside))
    for name, (file, version) in earlier.items():
        if name == file or name not in now:
            current = file_hash((name != file and find_file(name)) or file)
        else:
            current = now[name][1]
        # Some libraries write a module to a temporary folder on every import.
        if current != version and (current or file.startswith(inside) or not file.startswith(scratch)):
            yield name


def find_file(name: str, path: list[str] | None = None) -> str | None:
    """The file that a module of this name would be imported from, found without importing anything."""
    top, _, rest = name.partition(".")
    spec = PathFinder.find_spec(top, path)
    if spec and rest:
        return find_file(rest, [*(spec.submodule_search_locations or ())])
    return spec.origin if spec else None


def file_hash(file: str) -> str:
    """The SHA-256 of a file, or "" if it cannot be read."""
    with suppress(OSError), open(file, "rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
    return ""


def _is_users(file: str) -> bool:
    return not file.startswith(("<", *_NOT_USERS)) and f"-packages{os.sep}" not in file


@cache
def _process_start() -> float:
    import psutil

    started: float = psutil.Process().create_time()
    if sys.platform == "linux":
        # There psutil counts from a boot time in whole seconds. Python takes longer to start than the tick added here.
        started += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time() + 0.01
    return started
