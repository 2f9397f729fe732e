"""The strings that a run's own code spells out, which are fixed words and not data."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._discovery.importing import tracking_imports
from benchreg._discovery.plugins import installed
from benchreg._discovery.system import find_system
from benchreg.testing._trial import Trial


def fixed_strings(trial: Trial, resolved: ResolvedSuite) -> set[str]:
    """The string constants and field names in the packages of the suite, its task and the extractor."""
    modules = {kind.__module__ for kind in type(resolved.task).__mro__}
    modules.add(installed().plugins[resolved.plugin].module)
    _, task_plugin = installed().tasks[resolved.task.name]
    modules.add(task_plugin.module)
    modules.update(_extractor_modules(trial, resolved))
    files: set[Path] = set()
    for module in modules:
        files.update(_files(module))
    strings: set[str] = set()
    for file in files:
        strings |= _literals(file.read_bytes())
    return strings


def _extractor_modules(trial: Trial, resolved: ResolvedSuite) -> Iterator[str]:
    choice = resolved.extractor if trial.extractor is None else trial.extractor
    if choice is None:
        return
    with tracking_imports():
        system = find_system(resolved.task, choice, (resolved.is_team and resolved.home) or Path.cwd())
    target = system.target
    while isinstance(target, partial):
        target = target.func
    yield from (*system.modules, str(getattr(target, "__module__", "")))


def _files(module: str) -> list[Path]:
    """The source files of a module's whole package. Of the host's, only the model client names counts."""
    package = module.partition(".")[0]
    file = getattr(sys.modules.get("benchreg.llm" if package == "benchreg" else package), "__file__", None)
    file = file or getattr(sys.modules.get(module), "__file__", None)
    if not file or not file.endswith(".py") or not Path(file).is_file():
        return []
    return list(Path(file).parent.rglob("*.py")) if Path(file).stem == "__init__" else [Path(file)]


@lru_cache(maxsize=512)
def _literals(source: bytes) -> frozenset[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return frozenset()
    found = set()
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.add(node.value)
        elif isinstance(node, ast.keyword) and node.arg:
            found.add(node.arg)
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            found.add(node.target.id)
    return frozenset(found)
