"""Code named as MODULE:NAME: importing it, and telling whether its source has changed."""

from __future__ import annotations

import hashlib
import importlib
import os
import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from benchreg._discovery.user_code import import_afresh
from benchreg._errors import UsageError, suggest
from benchreg._io.digest import digest


def import_reference(reference: str) -> Any:
    """The object that a plugin names as "module:name"."""
    module, _, name = reference.partition(":")
    try:
        return reduce(getattr, name.split("."), importlib.import_module(module))
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"The plugin's reference {reference!r} cannot be imported: {error}") from None


def import_users_reference(reference: str, home: Path) -> tuple[Any, ModuleType]:
    """The object and the module that a user names as MODULE:NAME or FILE.py:NAME, looked for in `home` first."""
    module_name, _, name = reference.rpartition(":")
    if module_name.endswith(".py"):
        file = home / os.path.expanduser(module_name)
        if not os.path.isfile(file):
            nearby = [path.name for path in file.parent.glob("*.py")]
            raise UsageError(f"There is no file {module_name}. {suggest(file.name, nearby)}")
        if "." in file.stem:
            raise UsageError(f"Python cannot import {file.name}, which has a dot in its name. Rename it.")
        home, module_name = file.parent, file.stem
    if not all(module_name.split(".")) or not name:
        raise UsageError(f"{reference!r} is not of the form MODULE:CALLABLE, such as my_rules:extract.")
    found: Any = import_afresh(module_name, home)
    module = found
    for part in name.split("."):
        if not hasattr(found, part):
            known = [other for other, value in getattr(found, "__dict__", {}).items() if callable(value)]
            raise UsageError(f"The module {module_name} has no {name!r}. {suggest(part, known)}")
        found = getattr(found, part)
    return found, module


def source_digest(module_name: str) -> str | None:
    """A digest of a module's file and of the files beside it that it imports, at any depth. None if it has no file.

    Among installed packages, only the module's own package is followed.
    """
    from importlib.util import find_spec

    module = sys.modules.get(module_name)
    spec = None if module else find_spec(module_name)
    file = getattr(module, "__file__", None) if module else spec and spec.origin
    if not file or not os.path.isfile(file):
        return None
    start = Path(os.path.abspath(file))
    root = start.parents[min(module_name.count(".") + (start.stem == "__init__"), len(start.parents) - 1)]
    fence = root / module_name.partition(".")[0] if root.name.endswith("-packages") else root

    hashes: dict[Path, str] = {}
    waiting = [start]
    while waiting:
        path = waiting.pop()
        if path not in hashes:
            content = path.read_bytes()
            hashes[path] = hashlib.sha256(content).hexdigest()
            waiting += [found for found in _imported_files(content, path, root) if found.is_relative_to(fence)]
    return digest({path.relative_to(root).as_posix(): found for path, found in hashes.items()})


def _imported_files(content: bytes, path: Path, root: Path) -> Iterator[Path]:
    import ast

    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level, package = (node.level, node.module or "") if isinstance(node, ast.ImportFrom) else (0, "")
        for alias in node.names:
            place = path.parents[min(level, len(path.parents)) - 1] if level else root
            for part in f"{package}.{alias.name}".strip(".").split("."):
                place = place / part
                yield from (file for file in (place.with_name(f"{part}.py"), place / "__init__.py") if file.is_file())
