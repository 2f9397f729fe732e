"""Copying one of the manual's examples to where the user works."""

from __future__ import annotations

import os
from pathlib import Path

from benchreg import UsageError, as_path, suggest
from benchreg_scaffold._folders import write_folder


def example_names() -> list[str]:
    """The names that `copy_example` takes."""
    return sorted(path.name for path in _examples_folder().iterdir() if path.is_dir())


def copy_example(name: str, *, into: str | os.PathLike[str] = ".") -> Path:
    """Write the files of one of the manual's examples as the folder `name` in `into`, and return its path.

    A folder that already has those files is left as it is. Any other of that name, or an unknown name, is a
    `UsageError`.
    """
    names = example_names()
    if name not in names:
        raise UsageError(f"There is no example {name!r}. {suggest(name, names)}")
    target = as_path(into, "--into") / name
    files = _files_in(_examples_folder() / name)
    if not os.path.lexists(target):
        write_folder(target, files)
    elif not _holds(target, files):
        raise UsageError(f"{target} is already there with other files, and was left as it is. Name another --into.")
    return target


def _files_in(folder: Path) -> dict[str, bytes]:
    files = {}
    for file in folder.rglob("*"):
        path = file.relative_to(folder)
        # pip compiles every Python file that it installs.
        if file.is_file() and "__pycache__" not in path.parts:
            files[path.as_posix()] = file.read_bytes()
    return files


def _holds(folder: Path, files: dict[str, bytes]) -> bool:
    try:
        return all((folder / path).read_bytes() == content for path, content in files.items())
    except OSError:
        return False


def _examples_folder() -> Path:
    """The examples are inside this package in a wheel, and at the top of a clone."""
    package = Path(__file__).parent
    if (package / "examples").is_dir():
        return package / "examples"
    return package.parents[3] / "examples"
