"""Importing a user's module as it is on disk now.

Python imports a name once. A notebook or `check` may run a module, and then its edited self or another folder's
module of the same name, and must not score the first again.
"""

from __future__ import annotations

import importlib
import os
import sys
import time
from pathlib import Path
from types import FunctionType, ModuleType
from weakref import WeakKeyDictionary

from benchreg._errors import UsageError, suggest

#: The folders that modules were imported from, each with the time from which that has been so.
_homes: dict[Path, float] = {}
_imported_content: dict[Path, bytes] = {}
_content_when_first_run: WeakKeyDictionary[FunctionType, bytes] = WeakKeyDictionary()


def import_afresh(name: str, home: Path) -> ModuleType:
    """The module of this name, looked for in `home` first."""
    home = Path(os.path.abspath(home))
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names and _is_in(home, top) and top in sys.modules.keys() - _loaded_from(home).keys():
        raise UsageError(f"Your module {top} has the name of one of Python's own, which hides it. Rename it.")
    _forget_outdated(home)
    _homes.setdefault(home, time.time())
    sys.path[:] = [str(home), *(entry for entry in sys.path if entry != str(home))]
    importlib.invalidate_caches()
    # Cached bytecode is trusted by size and by the second, so it can hide a quick edit.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
    finally:
        sys.dont_write_bytecode = before
        _imported_content.update({file: _content(file) for file in _loaded_from(home).values()})
    nearby = [path.stem for path in home.glob("*.py")]
    hint = suggest(name, nearby) if nearby else "Run from the folder that holds it, or install it."
    raise UsageError(f"There is no module {name!r} in the working directory or installed. {hint}")


def note_file(function: object) -> None:
    """Remember what a function's file holds, the first time that the function is given."""
    if isinstance(function, FunctionType) and function not in _content_when_first_run:
        _content_when_first_run[function] = _content(Path(function.__code__.co_filename))


def is_behind_its_file(function: object) -> bool:
    """Whether a function's file has been edited since, so that the file no longer says what the function does."""
    if not isinstance(function, FunctionType) or function not in _content_when_first_run:
        return False
    return _content_when_first_run[function] != _content(Path(function.__code__.co_filename))


def _forget_outdated(home: Path) -> None:
    """A folder's modules go together, as one may hold what it imported from another."""
    for folder, since in list(_homes.items()):
        loaded = _loaded_from(folder)
        if folder == home:
            is_outdated = any(_was_edited(file, since) for file in loaded.values())
        else:
            is_outdated = any(_is_in(home, name.partition(".")[0]) for name in loaded)
        if is_outdated:
            del _homes[folder]
            for name, file in loaded.items():
                sys.modules.pop(name, None)
                _imported_content.pop(file, None)


def _was_edited(file: Path, since: float) -> bool:
    if file in _imported_content:
        return _content(file) != _imported_content[file]
    # The extractor imported it while it ran.
    return not file.exists() or file.stat().st_mtime > since


def _loaded_from(home: Path) -> dict[str, Path]:
    """The modules that were found because `home` is on the import path, with their files."""
    prefix = os.path.join(home, "")
    loaded = {}
    for name, module in list(sys.modules.items()):
        # Asking a lazy module for an attribute would load it.
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        top = name.partition(".")[0]
        is_here = isinstance(file, str) and file.startswith((f"{prefix}{top}.", prefix + top + os.sep))
        if is_here and top not in ("benchreg", "__main__"):
            loaded[name] = Path(str(file))
    return loaded


def _is_in(home: Path, top: str) -> bool:
    return os.path.isfile(home / f"{top}.py") or os.path.isfile(home / top / "__init__.py")


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""
