"""Importing the module that a user names, as it is on disk now.

Python imports a name once. A notebook may import a module, and then name its edited self or another folder's module
of the same name. The first must not be scored in its place.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from benchreg._discovery.code import (
    UNKNOWN,
    find_file,
    loaded_version,
    script_versions,
    start_run,
    user_modules,
    versions,
    was_written_lately,
)
from benchreg._discovery.plugins import installed
from benchreg._errors import UsageError, log, suggest
from benchreg._io.digest import file_hash

#: The folder and module of the last extractor that was named, and the packages and paths that its runs brought in.
_home: list[Path | str] = []
_packages: set[str] = set()
_paths: set[str] = set()


@contextmanager
def tracking_imports() -> Iterator[None]:
    """Around a run: note what it imports, and come back from the folder that a script moves to when it is imported."""
    folder, modules, paths = os.getcwd(), dict(sys.modules), set(sys.path) - _paths
    writes_no_bytecode = sys.dont_write_bytecode
    start_run()
    try:
        yield
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
        if _home:
            tops = {name.partition(".")[0] for name in user_modules()}
            _packages.update(top for top in tops if sys.modules.get(top) is not modules.get(top))
            _paths.update(set(sys.path) - paths)
        with suppress(OSError):
            os.chdir(folder)


def leave_home(home: Path, module: str = "") -> None:
    """Forget what came in with an extractor of another folder or with paths of its own, which this one must not get."""
    if _home and _home != [home, module] and (_home[0] != home or (module and _paths - {str(home)})):
        _forget(_packages)
        sys.path[:] = [entry for entry in sys.path if entry not in _paths]
        for record in (_home, _packages, _paths):
            record.clear()


def warn_of_edits() -> None:
    """Say so where a run uses code in memory that is known to differ from its file."""
    for name, file in user_modules().items():
        if was_written_lately(file) and not loaded_version(file).startswith(UNKNOWN) and _is_edited(file):
            log.warning(f"{name} was edited after it was imported. This run uses the version that is in memory.")


def import_reference(reference: str, home: Path) -> tuple[Any, str]:
    """The object that a user names as MODULE:NAME or FILE.py:NAME, looked for in `home` first, and its module."""
    module, _, name = reference.rpartition(":")
    if module.endswith(".py"):
        file = home / os.path.expanduser(module)
        if not os.path.isfile(file):
            raise UsageError(f"There is no file {module}. {suggest(file.name, _scripts(file.parent, 'name'))}")
        if "." in file.stem:
            raise UsageError(f"Python cannot import {file.name}, which has a dot in its name. Rename it.")
        home, module = file.parent, file.stem
        if not file.samefile(find_file(module, [str(home)]) or file):
            raise UsageError(f"The package {module} beside {file.name} hides it. Rename one of them.")
    if not all(module.split(".")) or not name:
        raise UsageError(f"{reference!r} is not of the form MODULE:CALLABLE, such as my_rules:extract.")
    found = _import_afresh(module, Path(os.path.abspath(home)))
    for part in name.split("."):
        if not hasattr(found, part):
            known = [other for other, value in getattr(found, "__dict__", {}).items() if callable(value)]
            raise UsageError(f"The module {module} has no {name!r}. {suggest(part, known)}")
        found = getattr(found, part)
    return found, module


def _import_afresh(name: str, home: Path) -> Any:
    leave_home(home, name)
    _home[:] = [home, name]
    sys.path[:] = [str(home), *(entry for entry in sys.path if entry != str(home))]
    importlib.invalidate_caches()
    _forget_outdated(name, home)
    # Cached bytecode is trusted by size and by the second, so it can hide a quick edit. This lasts for the run.
    sys.dont_write_bytecode = True
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        hint = suggest(name, nearby) if (nearby := _scripts(home, "stem")) else "Run from its folder, or install it."
        raise UsageError(f"There is no module {name!r} in the working directory or installed. {hint}") from None
    if _is_another(name, getattr(module, "__file__", None), home):
        raise UsageError(f"Your module {name} has the name of one of Python's own or of a package in use. Rename it.")
    return module


def _forget_outdated(name: str, home: Path) -> None:
    """A folder's modules go together, as one may hold what it imported from another."""
    loaded = user_modules()
    edited = [other for other, file in loaded.items() if _is_edited(file)]
    for script, version in script_versions(loaded.values()).items():
        if file_hash(script) not in ("", version):
            edited.append(script)
            del versions[script]
    outdated = [
        *edited,
        *(other for other, file in loaded.items() if "." not in other and _is_another(other, file, home)),
    ]
    if outdated:
        roots = {
            other: Path(file).parents[file.endswith("__init__.py")]
            for other, file in loaded.items()
            if "." not in other
        }
        folders = {home, *(roots.get(other.partition(".")[0]) for other in outdated)}
        top = name.partition(".")[0]
        if stuck := [other for other in edited if other.partition(".")[0] == top and top in _plugin_packages()]:
            raise UsageError(f"{stuck[0]} was edited, and a plugin's modules cannot be imported again. Restart Python.")
        if edited and top in loaded and top not in _plugin_packages() and top not in _packages:
            log.warning(
                f"{edited[0]} may have changed since it was imported, so {name} was imported again from its file."
            )
        _forget({top, *_packages, *(other for other, root in roots.items() if root in folders)})


def _is_edited(file: str) -> bool:
    return file_hash(file) not in ("", loaded_version(file))


def _is_another(name: str, file: str | None, home: Path) -> bool:
    """Whether `home` has a module of this name, and it is not this file."""
    own = find_file(name, [str(home)])
    return own is not None and os.path.realpath(own) != os.path.realpath(file or "")


def _forget(packages: set[str]) -> None:
    packages = packages - _plugin_packages()
    for name, file in user_modules().items():
        if name.partition(".")[0] in packages:
            module = sys.modules.pop(name)
            if versions.pop(file, None) != file_hash(file):
                with suppress(OSError):
                    os.unlink(getattr(module, "__cached__", None) or "")
    for name in [name for name, module in sys.modules.items() if name.partition(".")[0] in packages]:
        if getattr(sys.modules[name], "__file__", None) is None:
            del sys.modules[name]


def _plugin_packages() -> set[str]:
    """These are never forgotten, as a plugin's classes must stay the ones that its tasks know."""
    return {plugin.module.partition(".")[0] for plugin in installed().plugins.values()}


def _scripts(folder: Path, part: str) -> list[str]:
    return [getattr(path, part) for path in folder.glob("*.py")]
