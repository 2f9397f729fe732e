"""Reading registry.toml: a plugin's, or a team's."""

from __future__ import annotations

import math
import tomllib
from pathlib import Path
from typing import Any, Literal, NoReturn

from attrs import Factory, astuple, fields_dict, frozen

from benchreg._contract.declarations import Card
from benchreg._discovery.splits import PinnedFile, pin_problem
from benchreg._errors import Refusal, suggest
from benchreg._io.strict import ShapeError, parse_toml, structure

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
class KnownResult:
    """A system's result on a suite: a `report` with the `command` that makes it, or `figures` and `quoted_from`."""

    name: str
    trained_on: str
    report: str | None = None
    command: str | None = None
    figures: dict[str, float] = Factory(dict)
    quoted_from: str | None = None


@frozen(eq=False, repr=False)
class Entry:
    """One `[suites.NAME]` table, as written."""

    extends: str | None = None
    summary: str | None = None
    data: str | None = None
    extractor: str | None = None
    predictions: str | None = None
    options: dict[str, Any] = Factory(dict)
    max_cases: int | None = None
    attributes: str | None = None
    cluster: str | None = None
    by: list[str] | None = None
    baseline: str | None = None
    gates: dict[str, Gate] = Factory(dict)
    card: dict[str, str] = Factory(dict)
    card_with_data: dict[str, str] = Factory(dict)
    splits: dict[str, list[PinnedFile]] = Factory(dict)
    licence: str | None = None
    citation: str | None = None
    labelled_by: str | None = None
    results: list[KnownResult] = Factory(list)


@frozen
class Template:
    """One `[templates.KIND]` table: a kind of plugin that `new-plugin` writes."""

    summary: str
    folder: str


@frozen(eq=False, repr=False)
class Registry:
    """A whole file. `bundled` marks a copy of benchreg 0.1.0's own, of which only tables with `extends` count."""

    version: Literal[1] = 1
    bundled: bool = False
    suites: dict[str, Entry] = Factory(dict)
    templates: dict[str, Template] = Factory(dict)


def read_registry(path: Path) -> Registry:
    """Read and check a file, or refuse with `registry_invalid`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ShapeError("it is larger than 1 MiB")
        document = parse_toml(content)
        suites = document.get("suites")
        for entry in suites.values() if isinstance(suites, dict) else []:
            if isinstance(entry, dict) and isinstance(entry.get("gates"), dict):
                entry["gates"] = _joined(entry["gates"], "")
        registry = structure(document, Registry, name_keys=True)
        for name, entry in registry.suites.items():
            _check_entry(f"suites.{name}", entry)
        return registry
    except OSError as error:
        problem = f"it cannot be read: {error.strerror}"
    except RecursionError:
        problem = "it is nested too deeply"
    except ShapeError as error:
        problem = str(error)
    refuse_registry(path, problem)


def read_bundled_registry(path: Path) -> Registry:
    """A file of benchreg's own. A test checks it, as loading the converter would slow every command by a tenth."""
    document = tomllib.loads(path.read_text(encoding="utf-8"))
    for entry in document["suites"].values():
        entry["results"] = [KnownResult(**result) for result in entry.get("results", ())]
        entry["splits"] = {name: [PinnedFile(**f) for f in files] for name, files in entry.get("splits", {}).items()}
    templates = {kind: Template(**template) for kind, template in document.get("templates", {}).items()}
    return Registry(suites={name: Entry(**entry) for name, entry in document["suites"].items()}, templates=templates)


def refuse_registry(path: Path, problem: str) -> NoReturn:
    """Refuse a registry file, for a problem that names its place in the file."""
    raise Refusal("registry_invalid", f"{path}: {problem}", "fix the file, or name another with --registry")


def _check_entry(place: str, entry: Entry) -> None:
    if entry.extractor and entry.predictions:
        raise ShapeError(f"{place} has both `extractor` and `predictions`. Keep one.")
    if any("\0" in (written or "") for written in (entry.data, entry.predictions, entry.attributes, entry.baseline)):
        raise ShapeError(f"{place} has a path with a null character.")
    for key in sorted({*entry.card, *entry.card_with_data} - fields_dict(Card).keys()):
        raise ShapeError(f"{place}.card has an unknown key {key!r}. {suggest(key, fields_dict(Card))}")
    if entry.data and entry.splits:
        raise ShapeError(f"{place} has both `data` and `splits`. Keep one.")
    for split, files in entry.splits.items():
        if problem := pin_problem(files):
            raise ShapeError(f"{place}.splits.{split} {problem}.")
    if not all(bool(r.report) != bool(r.figures) and bool(r.figures) == bool(r.quoted_from) for r in entry.results):
        raise ShapeError(f"each of {place}.results needs either `report`, or `figures` and `quoted_from`.")
    for metric, gate in entry.gates.items():
        bounds = [bound for bound in astuple(gate) if bound is not None]
        if not bounds or not all(map(math.isfinite, bounds)):
            raise ShapeError(f"{place}.gates.{metric} needs a finite number for min, max, max_drop or max_rise.")


def _joined(gates: dict[str, Any], prefix: str) -> dict[str, Any]:
    """TOML reads an unquoted `overall.recall` as two nested keys. It can only mean the quoted one."""
    joined = {}
    for key, value in gates.items():
        is_nested = isinstance(value, dict) and value and all(isinstance(inner, dict) for inner in value.values())
        for metric, gate in (_joined(value, f"{prefix}{key}.") if is_nested else {prefix + key: value}).items():
            if metric in joined:
                raise ShapeError(f"the metric {metric} has two gates")
            joined[metric] = gate
    return joined
