"""Filling in the template of a new plugin."""

from __future__ import annotations

import os
import string
from pathlib import Path

from benchreg import UsageError, as_path, list_suites, suggest
from benchreg_scaffold._folders import write_folder
from benchreg_scaffold._names import check_name, package_name

#: Keeps linters, pytest and packaging tools from taking a template for the project's own file.
_SUFFIX = ".tmpl"
_BASE = Path(__file__).with_name("_base")


def new_plugin(name: str, *, kind: str | None = None, into: str | os.PathLike[str] = ".") -> Path:
    """Write an installable plugin with passing tests as the folder `name` in `into`, and return its path.

    `kind` is one that `benchreg list` shows, by default "extractor". A name that cannot serve, or a folder
    that is already there, is a `UsageError`.
    """
    templates, kind = list_suites(registry=False).templates, "extractor" if kind is None else kind
    if kind not in templates:
        raise UsageError(f"There is no kind of plugin {kind!r}. {suggest(kind, templates)}")
    folder = Path(templates[kind].folder)
    if not folder.is_dir():
        raise UsageError(f"The template of the kind {kind} is missing. Install its plugin again.")
    check_name(name)
    target = as_path(into, "--into") / name
    if os.path.lexists(target):
        raise UsageError(f"{target} is already there, and was left as it is. Choose another name, or move it away.")
    values = {"name": name, "package": package_name(name), "summary": templates[kind].summary}
    write_folder(target, _filled(_BASE, values) | _filled(folder, values))
    return target


def _filled(folder: Path, values: dict[str, str]) -> dict[str, bytes]:
    """A template's files by their new paths, with PACKAGE in a path and each `$key` in a file filled in."""
    files = {}
    for file in folder.rglob(f"*{_SUFFIX}"):
        path = file.relative_to(folder).as_posix().removesuffix(_SUFFIX).replace("PACKAGE", values["package"])
        template = string.Template(file.read_text(encoding="utf-8"))
        files[path] = template.safe_substitute(values).encode("utf-8")
    return files
