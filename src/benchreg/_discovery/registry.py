"""Reading registry.toml: the project's own, and a team's."""

from __future__ import annotations

import codecs
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal, NoReturn

from attrs import Factory, frozen

from benchreg._errors import Refusal
from benchreg._io.strict import ShapeError, structure

FILE_NAME = "registry.toml"
MAX_BYTES = 1024 * 1024


@frozen
class Gate:
    """Bounds on one metric. `max_drop` and `max_rise` are measured from the baseline."""

    min: float | None = None
    max: float | None = None
    max_drop: float | None = None
    max_rise: float | None = None


@frozen
class Entry:
    """One `[suites.NAME]` table, as written."""

    extends: str | None = None
    summary: str | None = None
    data: str | None = None
    extractor: str | None = None
    predictions: str | None = None
    options: dict[str, Any] = Factory(dict)
    max_cases: int | None = None
    baseline: str | None = None
    gates: dict[str, Gate] = Factory(dict)
    card: dict[str, str] = Factory(dict)
    card_with_data: dict[str, str] = Factory(dict)


@frozen
class Template:
    """One `[templates.KIND]` table: a kind of plugin that `new-plugin` writes. `folder` is "package:resource"."""

    summary: str
    folder: str


@frozen
class Registry:
    """A whole file. The project's own is marked `bundled`."""

    version: Literal[1] = 1
    bundled: bool = False
    suites: dict[str, Entry] = Factory(dict)
    templates: dict[str, Template] = Factory(dict)


@cache
def bundled_registry() -> Registry:
    """The project's own file: in the package once installed, and at the top of a checkout."""
    package = Path(__file__).parent.parent
    return read_registry(package / FILE_NAME if (package / FILE_NAME).exists() else package.parent.parent / FILE_NAME)


def read_registry(path: Path) -> Registry:
    """Read and check a file, or refuse with `registry_invalid`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ShapeError("it is larger than 1 MiB")
        document = tomllib.loads(_decode(content))
        _join_dotted_gates(document)
        if "templates" in document and document.get("bundled") is not True:
            raise ShapeError("only benchreg's own registry may have templates")
        return structure(document, Registry, name_keys=True)
    except OSError as error:
        problem = f"it cannot be read: {error.strerror}"
    except RecursionError:
        problem = "it is nested too deeply"
    except ShapeError as error:
        problem = str(error)
    except ValueError as error:
        problem = f"it is not valid TOML: {error}"
    refuse_registry(path, problem)


def refuse_registry(path: Path, problem: str) -> NoReturn:
    """Refuse a registry file, for a problem that names its place in the file."""
    raise Refusal("registry_invalid", f"{path}: {problem}", "fix the file, or name another with --registry")


def _decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252")


def _join_dotted_gates(document: dict[str, Any]) -> None:
    """TOML reads an unquoted `overall.recall` as two nested keys. It can only mean the quoted one."""

    def join(table: dict[str, Any], prefix: str) -> dict[str, Any]:
        joined = {}
        for key, value in table.items():
            if isinstance(value, dict) and value and all(isinstance(inner, dict) for inner in value.values()):
                found = join(value, f"{prefix}{key}.")
            else:
                found = {prefix + key: value}
            for metric, gate in found.items():
                if metric in joined:
                    raise ShapeError(f"the metric {metric} has two gates")
                joined[metric] = gate
        return joined

    suites = document.get("suites")
    for entry in suites.values() if isinstance(suites, dict) else []:
        if isinstance(entry, dict) and isinstance(entry.get("gates"), dict):
            entry["gates"] = join(entry["gates"], "")
