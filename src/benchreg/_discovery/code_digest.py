"""A digest of an extractor's code that is equal wherever the same code ran.

What a process has loaded will not do: it has local paths, a notebook's other modules, and only those lazy imports that
the data happened to reach. So this follows the import statements from the extractor's own module.
"""

from __future__ import annotations

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchreg._discovery.code import NAMED, Sources, find_file, was_loaded_earlier
from benchreg._discovery.data_files import WRITTEN
from benchreg._discovery.locations import is_users
from benchreg._discovery.module_source import imported_names, package_of
from benchreg._discovery.plugins import installed
from benchreg._discovery.system import System
from benchreg._io.digest import digest, file_hash

#: Code that uses one of these names may load what no import statement shows.
_LOADERS = {"importlib", "runpy", "pkgutil", "__import__", "exec"}
_MAX_TEXT_BYTES = 16 * 1024 * 1024
_PLUGIN_FILES = (".py", ".toml")


def code_digest(system: System, loaded: Sources, data: Iterable[str]) -> str | None:
    """The digest of a system's name, version, source and files of `data`, or None where these do not identify it."""
    fingerprint = system.fingerprint()
    if not fingerprint:
        return None
    try:
        hashes = sorted([*_Code(system, loaded).hashes(), *map(_data_hash, data)])
    except (OSError, ValueError, SyntaxError, ImportError, RecursionError):
        return None
    if not hashes:
        return None
    name = system.declared.name if system.plugin else fingerprint[0]
    return digest([name, system.setting("version"), system.setting("identity"), hashes])


class _Code:
    """The files behind a system. Reading one that is no longer as the run loaded it raises ValueError."""

    def __init__(self, system: System, loaded: Sources) -> None:
        self._files: dict[str, str] = {}
        self._versions: dict[str, str] = {}
        for name, (path, version) in loaded.items():
            file = os.path.normpath(system.home / path)
            if _is_code(name, file, version):
                self._files[name] = file
                self._versions[file] = version
        self._roots, self._home = system.modules, system.home
        self._own = {_top(name) for name in self._roots}
        self._plugins = {_top(plugin.module) for plugin in installed().plugins.values()}

    def hashes(self) -> Iterator[str]:
        waiting = list(self._roots)
        seen: set[str] = set()
        loads_freely = False
        texts: set[str] = set()
        while waiting:
            name = waiting.pop()
            if _top(name) in self._plugins:
                name = _top(name)
            file = self._find(name)
            if not file or file in seen:
                continue
            seen.add(file)
            if name in self._plugins:
                yield from self._whole_plugin(Path(file))
                continue
            content = self._read(file)
            # The extractor's own file may have any name. Those of the others say which is imported where.
            shown_name = "" if name in self._roots else name
            yield f"{shown_name} {_hash(content)}"
            if not file.endswith(".py"):
                continue
            package = package_of(name, file)
            waiting.append(package)
            for node in ast.walk(ast.parse(content)):
                for imported in imported_names(node, package):
                    waiting.append(imported)
                    loads_freely |= _top(imported) in _LOADERS
                if isinstance(node, ast.Name) and node.id in _LOADERS:
                    loads_freely = True
                elif isinstance(node, ast.Constant) and type(node.value) is str:
                    texts.add(node.value)
        if loads_freely:
            others = {file for name, file in self._files.items() if _top(name) not in self._plugins}
            for file in others - seen:
                if self._may_be_its_own(file, texts):
                    yield _hash(self._read(file))

    def _may_be_its_own(self, file: str, texts: set[str]) -> bool:
        """What a notebook had loaded from other folders is not the extractor's, unless the extractor names it."""
        path = Path(file)
        name = path.parent.name if path.stem == "__init__" else path.stem
        is_named = any(name in re.split(r"\W", text) for text in texts)
        return is_named or path.is_relative_to(self._home) or not was_loaded_earlier(file)

    def _find(self, name: str) -> str | None:
        """A module's file, unless it is benchreg's, Python's or an installed library's."""
        if not name or _top(name) == "benchreg":
            return None
        file = self._files.get(name) or getattr(sys.modules.get(name), "__file__", None) or find_file(name)
        if not file or not os.path.isfile(file):
            return None
        if _top(name) in self._own | self._plugins or is_users(file):
            return os.path.abspath(file)
        return None

    def _whole_plugin(self, file: Path) -> Iterator[str]:
        """Plugins name their parts in strings, which no reading of imports would follow."""
        paths = file.parent.rglob("*") if file.stem == "__init__" else [file]
        for path in paths:
            if path.suffix in _PLUGIN_FILES and path.is_file():
                yield f"{path.relative_to(file.parent).as_posix()} {_hash(self._read(str(path)))}"

    def _read(self, file: str) -> bytes:
        content = Path(file).read_bytes()
        if file in self._versions and not self._versions[file].endswith(hashlib.sha256(content).hexdigest()):
            raise ValueError
        return content


def _is_code(name: str, file: str, version: str) -> bool:
    is_module = all(part.isidentifier() for part in name.split(".")) and os.path.basename(file) != name
    is_script = file.endswith(".py") and not name.startswith(NAMED) and version != WRITTEN
    return (is_module or is_script) and os.path.isfile(file)


def _data_hash(file: str) -> str:
    if os.path.getsize(file) > _MAX_TEXT_BYTES:
        content_hash = file_hash(file)
    else:
        content_hash = _hash(Path(file).read_bytes())
    return f"{os.path.basename(file)} {content_hash}"


def _top(name: str) -> str:
    return name.partition(".")[0]


def _hash(content: bytes) -> str:
    """Version control and editors change line ends and the byte order mark, and Python ignores both."""
    return hashlib.sha256(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()
