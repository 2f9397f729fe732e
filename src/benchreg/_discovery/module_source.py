"""What the source of the user's modules shows: the modules that they import, and the files that they name."""

from __future__ import annotations

import ast
import fnmatch
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

_MAX_FOLDER_FILES = 200
_MAX_DEPTH = 4
_RUN_FILES = ("run.json", "report.json", "cases.jsonl", "details.json", "sources.json", "salt.txt")
_NOT_DATA = (".log", ".lock", ".pyc", ".ipynb")


def parse_module(file: str) -> ast.Module:
    """A module's tree, which is empty if its file is not readable Python."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        return ast.parse(Path(file).read_bytes())
    return ast.Module([], [])


def package_of(module: str, file: str) -> str:
    """The package from which a module's relative imports start."""
    if file.endswith("__init__.py"):
        return module
    return module.rpartition(".")[0]


def imported_names(node: ast.AST, package: str) -> list[str]:
    """The modules that a statement in this package may import."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom) or (node.level and not package):
        return []
    module = resolve_name("." * node.level + (node.module or ""), package)
    return [module, *(f"{module}.{alias.name}" for alias in node.names)]


def reachable_modules(roots: Iterable[str], loaded: Mapping[str, str]) -> dict[str, str]:
    """Those of the `loaded` modules, with their files, to which import statements lead from `roots`."""
    found: dict[str, str] = {}
    waiting = list(roots)
    while waiting:
        name = waiting.pop()
        if name in found or name not in loaded:
            continue
        file = found[name] = loaded[name]
        package = package_of(name, file)
        waiting.append(package)
        for node in ast.walk(parse_module(file)):
            with suppress(ImportError):
                waiting += imported_names(node, package)
    return found


def named_files(file: str, folders: Collection[str], *, is_main: bool = False) -> set[str]:
    """The files that a module's strings name, beside it or in `folders`, in whole or in parts.

    This finds what no watch on Python sees: files that native code or a subprocess reads, or that were read before the
    run began. A folder that is named with none of its files, as a model's is, stands for them all.
    """
    names: set[str] = set()
    paths = []
    for word in _words_in_strings(file, is_main):
        parts = re.split(r"[\\/]", word)
        names.update(parts)
        if len(parts) > 1 and "\0" not in word:
            paths.append(os.path.expanduser(word))
    patterns = [name for name in names if re.fullmatch(r"[\w-]*\*[\w-]*\.\w+", name)]
    found = set()
    for base in {os.path.dirname(file), *folders}:
        for path in paths:
            found.add(os.path.abspath(os.path.join(base, path)))
        found.update(_named_in(base, names, patterns, 0))
    found.discard(file)
    return set(filter(_is_data, found))


def _words_in_strings(file: str, is_main: bool) -> set[str]:
    """A module's strings of one line, and their words. The block for a script counts only if it `is_main`."""
    words = set()
    for statement in parse_module(file).body:
        if not is_main and isinstance(statement, ast.If) and "__name__ ==" in ast.unparse(statement.test):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and "\n" not in node.value:
                words.update([node.value, *node.value.split()])
    return words


def _named_in(folder: str, names: Collection[str], patterns: Collection[str], depth: int) -> Iterator[str]:
    try:
        entries = [entry for entry in os.listdir(folder) if not entry.startswith(".")]
    except OSError:
        return
    if depth and "run.json" in entries:
        return
    named = [entry for entry in entries if entry in names]
    if len(entries) <= _MAX_FOLDER_FILES:
        for pattern in patterns:
            named += fnmatch.filter(entries, pattern)
        if depth and not named:
            yield from (os.path.join(folder, entry) for entry in entries if not entry.endswith(".py"))
    for entry in named:
        path = os.path.join(folder, entry)
        yield path
        if depth < _MAX_DEPTH:
            yield from _named_in(path, names, patterns, depth + 1)


def _is_data(path: str) -> bool:
    suffix = os.path.splitext(path)[1]
    if not suffix or suffix in _NOT_DATA or not os.path.isfile(path):
        return False
    folder, name = os.path.split(path)
    if name in _RUN_FILES and os.path.exists(os.path.join(folder, "run.json")):
        return False
    return os.path.getsize(path) > 0


def matches_file(module: ModuleType, file: str) -> bool | None:
    """Whether a module that no run saw imported comes from the present content of its file. None if nothing tells."""
    try:
        tree = ast.parse(Path(file).read_bytes())
        compiled = compile(tree, file, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError, RecursionError):
        return None
    # A loader of its own, such as pytest's, may have rewritten the code.
    if type(vars(module).get("__loader__")) is not SourceFileLoader:
        return None
    on_disk = set(_code_within(compiled))
    for code in _functions(module):
        if os.path.abspath(code.co_filename) == file and code not in on_disk:
            return False
    by_bytecode = _matches_bytecode(module, file)
    if by_bytecode is None and _has_other_constants(module, tree):
        return False
    return by_bytecode


def _code_within(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _code_within(constant)


def _functions(module: ModuleType) -> Iterator[CodeType]:
    for value in list(vars(module).values()):
        members = vars(value).values() if issubclass(type(value), type) else [value]
        yield from (member.__code__ for member in members if type(member) is FunctionType)


def _matches_bytecode(module: ModuleType, file: str) -> bool | None:
    """An import leaves cached bytecode, which records the size of the source and its time to the second."""
    try:
        with open(vars(module).get("__cached__") or "", "rb") as cached:
            header = cached.read(16)
            written = os.fstat(cached.fileno()).st_mtime_ns
        source = os.stat(file)
    except OSError:
        return None
    if sys.dont_write_bytecode or header[4:8] != bytes(4):
        return None
    expected = [(int(number) & 0xFFFFFFFF).to_bytes(4, "little") for number in (source.st_mtime, source.st_size)]
    if header[8:] != b"".join(expected):
        return False
    return True if written > source.st_mtime_ns else None


def _has_other_constants(module: ModuleType, tree: ast.Module) -> bool:
    """Whether a name that the file sets once, to a literal or to a pattern, has another value of the same type."""
    stored = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    for statement in tree.body:
        if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement.value is None:
            continue
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        if not isinstance(target, ast.Name) or stored.count(target.id) > 1:
            continue
        written, held = statement.value, vars(module).get(target.id)
        if isinstance(held, re.Pattern) and isinstance(written, ast.Call) and written.args:
            written, held = written.args[0], held.pattern
        with suppress(ValueError, TypeError):
            value = ast.literal_eval(written)
            # An empty container is there to be filled.
            if value and type(value) is type(held) and value != held:
                return True
    return False
