"""Importing the module that a user names, as it is on disk now.

Python imports a name once. A notebook may import a module, and then name its edited self or another folder's module
of the same name. The first must not be scored in its place: an edit is refused, and a namesake is unloaded.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from benchreg._discovery.code import (
    CODE_LISTENERS,
    UNKNOWN,
    find_file,
    is_edited,
    loaded_in_this_run,
    mark_outdated,
    script_versions,
    start_run,
    user_modules,
    versions,
    was_written_lately,
)
from benchreg._discovery.module_source import reachable_modules
from benchreg._discovery.plugins import installed
from benchreg._errors import UsageError, log, suggest
from benchreg._io.audit import listening
from benchreg._io.digest import file_hash


class _LastExtractor:
    """The folder and module of the last extractor that was named, and the packages and paths that it brought in."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.home: Path | None = None
        self.module = ""
        self.packages: set[str] = set()
        self.paths: set[str] = set()


_last = _LastExtractor()
#: The `__spec__` of each file's module when the last run ended. Reloading a module gives it a new one.
_specs: dict[str, object] = {}
#: For each file that a run has loaded, the name and the `__spec__` of the module that was that run's extractor.
_loaded_for: dict[str, tuple[str, object]] = {}


@contextmanager
def tracking_imports() -> Iterator[None]:
    """Around a run: note what it imports, and come back from the folder that a script moves to when it is imported."""
    folder = os.getcwd()
    modules = dict(sys.modules)
    paths = set(sys.path) - _last.paths
    writes_no_bytecode = sys.dont_write_bytecode
    start_run()
    _note_reloads()
    try:
        with listening(CODE_LISTENERS):
            yield
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
        _specs.update({file: module_spec(name) for name, file in user_modules().items()})
        if _last.home:
            _loaded_for.update(dict.fromkeys(loaded_in_this_run(), (_last.module, module_spec(_last.module))))
            tops = {name.partition(".")[0] for name in user_modules()}
            _last.packages.update(top for top in tops if sys.modules.get(top) is not modules.get(top))
            _last.paths.update(set(sys.path) - paths)
        with suppress(OSError):
            os.chdir(folder)


def module_spec(name: str) -> object:
    """What tells one import of a module from the next."""
    return getattr(sys.modules.get(name), "__spec__", None)


def _note_reloads() -> None:
    """A module that the caller has reloaded is new. Those that import it still hold what they took from the old one."""
    if not _specs:
        return
    loaded = user_modules()
    reloaded = {name for name, file in loaded.items() if file in _specs and _specs[file] is not module_spec(name)}
    changed = set()
    for name in reloaded:
        if not versions.pop(loaded[name], "").endswith(file_hash(loaded[name])):
            changed.add(name)
    if not changed:
        return
    plugins = plugin_packages()
    for name, file in loaded.items():
        is_older = name not in reloaded and file in _specs and name.partition(".")[0] not in plugins
        if is_older and changed & reachable_modules([name], loaded).keys():
            mark_outdated(file)


def unload_extractor_modules(home: Path, module: str = "") -> None:
    """Unload what the last extractor brought in, if it came from another folder or added to the import path."""
    if _last.home is None:
        return
    is_other_module = module not in ("", _last.module)
    had_own_paths = bool(_last.paths - {str(home)})
    if _last.home != home or (is_other_module and had_own_paths):
        _forget(_last.packages)
        sys.path[:] = [entry for entry in sys.path if entry not in _last.paths]
        _last.clear()


def warn_of_edits(modules: Iterable[str]) -> None:
    """Say so where a function that the caller gave, from these modules, is known to differ from its file."""
    for name in _edited_modules(modules):
        log.warning(f"{name} was edited after it was imported. This run uses the version that is in memory.")


def refuse_edited(edited: str, module: str) -> NoReturn:
    """Refuse to score what is in memory under the name of a module whose files say something else."""
    raise UsageError(
        f"{module} is out of date in memory: {edited}, or a file that it uses, was edited after it was loaded. Restart"
        f" Python, or reload each edited module and then {module}. To score what is in memory, pass the function."
    )


def _edited_modules(roots: Iterable[str]) -> list[str]:
    """The modules behind these, by their imports or by earlier runs, that differ from their files."""
    loaded = user_modules()
    edited = []
    for name, file in loaded.items():
        may_differ = was_written_lately(file) or UNKNOWN in versions.get(file, "")
        if may_differ and is_edited(file, name):
            edited.append(name)
    if not edited:
        return []
    roots = set(roots)
    reached = reachable_modules(roots, loaded)
    behind = []
    for name in edited:
        loaded_for, _ = _loaded_for.get(loaded[name], ("", None))
        if name in reached or loaded_for in roots:
            behind.append(name)
    return behind


def _require_unedited(module: str) -> None:
    for name in _edited_modules([module]):
        # Cached bytecode is trusted by size and by the second, so a reload might not see the edit.
        with suppress(OSError):
            os.unlink(getattr(sys.modules[name], "__cached__", None) or "")
        refuse_edited(name, module)


def _require_unedited_scripts(module: str) -> None:
    """A file that was run without being imported is run afresh, unless this module may hold what it made."""
    for script, version in script_versions(user_modules().values()).items():
        if file_hash(script) in ("", version):
            continue
        if module in sys.modules and _loaded_for.get(script, ("", 0))[1] is module_spec(module):
            refuse_edited(os.path.basename(script), module)
        del versions[script]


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
    found = _import_module(module, Path(os.path.abspath(home)))
    for part in name.split("."):
        if not hasattr(found, part):
            known = [other for other, value in getattr(found, "__dict__", {}).items() if callable(value)]
            raise UsageError(f"The module {module} has no {name!r}. {suggest(part, known)}")
        found = getattr(found, part)
    return found, module


def _import_module(name: str, home: Path) -> Any:
    unload_extractor_modules(home, name)
    _last.home, _last.module = home, name
    sys.path[:] = [str(home), *(entry for entry in sys.path if entry != str(home))]
    importlib.invalidate_caches()
    _forget_namesakes(name, home)
    _require_unedited_scripts(name)
    # The caller's modules are judged now, by the bytecode that the caller's own setting left.
    _edited_modules([])
    # Cached bytecode is trusted by size and by the second, so it can hide a quick edit. This lasts for the run.
    sys.dont_write_bytecode = True
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        nearby = _scripts(home, "stem")
        hint = suggest(name, nearby) if nearby else "Run from its folder, or install it."
        raise UsageError(f"There is no module {name!r} in the working directory or installed. {hint}") from None
    if _is_another(name, getattr(module, "__file__", None), home):
        raise UsageError(f"Your module {name} has the name of one of Python's own or of a package in use. Rename it.")
    _require_unedited(name)
    return module


def _forget_namesakes(name: str, home: Path) -> None:
    """Unload the modules that hide those of `home`. A folder's go together, as one may hold what another gave it."""
    tops = {other: file for other, file in user_modules().items() if "." not in other}
    namesakes = [other for other, file in tops.items() if _is_another(other, file, home)]
    if not namesakes:
        return
    roots = {other: _import_root(file) for other, file in tops.items()}
    folders = {home, *map(roots.get, namesakes)}
    neighbours = [other for other, root in roots.items() if root in folders]
    _forget({name.partition(".")[0], *_last.packages, *neighbours})


def _import_root(file: str) -> Path:
    """The folder from which a top-level module or package was imported."""
    if file.endswith("__init__.py"):
        return Path(file).parent.parent
    return Path(file).parent


def _is_another(name: str, file: str | None, home: Path) -> bool:
    """Whether `home` has a module of this name, and it is not this file."""
    own = find_file(name, [str(home)])
    return own is not None and os.path.realpath(own) != os.path.realpath(file or "")


def _forget(packages: set[str]) -> None:
    packages = packages - plugin_packages()
    for name, file in user_modules().items():
        if name.partition(".")[0] in packages:
            module = sys.modules.pop(name)
            _specs.pop(file, None)
            if versions.pop(file, None) != file_hash(file):
                with suppress(OSError):
                    os.unlink(getattr(module, "__cached__", None) or "")
    # Namespace packages have no file.
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in packages and getattr(module, "__file__", None) is None:
            del sys.modules[name]


def plugin_packages() -> set[str]:
    """These are never forgotten, as a plugin's classes must stay the ones that its tasks know."""
    return {plugin.module.partition(".")[0] for plugin in installed().plugins.values()}


def _scripts(folder: Path, part: str) -> list[str]:
    return [getattr(path, part) for path in folder.glob("*.py")]
