"""The one rule for every output: it replaces only an earlier output of its kind, and nothing that the command reads."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from benchreg._errors import UsageError
from benchreg._io.files import PathChoice, as_path, not_writable, split_sheet

_HEAD_BYTES = 1 << 16


def check_output(
    path: PathChoice, flag: str, kind: str, is_earlier: Callable[[Path], bool], *, reads: Iterable[PathChoice] = ()
) -> Path:
    """The path of a file that a command may write. Call it before the work, and `write_file` after it.

    Args:
        path: The path as the caller gave it.
        flag: The option that named it, such as "--html".
        kind: What is written, such as "a page that benchreg wrote".
        is_earlier: Says whether an existing file is such an output. An empty file is replaced without asking it.
        reads: The files and folders that the command reads. `book.xlsx#Sheet` stands for its workbook.

    Raises:
        UsageError: The path is a folder, is read by the command, or holds something else.
        Refusal: The place cannot be written.
    """
    path = as_path(path, flag)
    if os.path.isdir(path):
        raise UsageError(f"{flag} takes a file, and was given a folder.")
    require_unread(path, flag, reads)
    try:
        _require_writable(path)
        is_free = not path.exists() or not path.stat().st_size or is_earlier(path)
    except OSError as error:
        raise not_writable(path, error) from None
    if not is_free:
        raise UsageError(f"{flag} would replace {path}, which is not {kind}. Name another file, or delete that one.")
    return path


def require_unread(path: Path, flag: str, reads: Iterable[PathChoice]) -> None:
    """Refuse an output that is one of these files, or lies in one of these folders, by whatever name or link."""
    real = Path(os.path.realpath(path))
    folders = [*real.parents, *Path(os.path.abspath(path)).parents]
    for read in map(_without_sheet, reads):
        if _is_same(read, real) or (os.path.exists(real) and _links_to(read, real)):
            raise UsageError(f"{flag} would replace {path}, which this command reads. Name another file.")
        if any(_is_same(read, folder) for folder in folders):
            raise UsageError(f"{flag} is inside {read}, whose files this command reads. Name a place outside it.")


def begins_with(pattern: bytes) -> Callable[[Path], bool]:
    """An `is_earlier` for `check_output`: whether the regular expression `pattern` matches the start of a file."""

    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        return re.match(pattern, head.removeprefix(b"\xef\xbb\xbf"), re.DOTALL) is not None

    return matches


def _without_sheet(read: PathChoice) -> str:
    name = os.path.expanduser(read)
    file, sheet = split_sheet(name)
    return name if sheet is None else str(file)


def _is_same(one: PathChoice, other: PathChoice) -> bool:
    try:
        return os.path.samefile(one, other)
    except (OSError, ValueError):
        return False


def _links_to(folder: str, real: Path) -> bool:
    """Whether a link somewhere in `folder` leads to this file, or to a folder above it."""
    for parent, subfolders, files in os.walk(folder):
        for name in (*subfolders, *files):
            entry = os.path.join(parent, name)
            if os.path.islink(entry) and real.is_relative_to(os.path.realpath(entry)):
                return True
    return False


def _require_writable(path: Path) -> None:
    real = Path(os.path.realpath(path))
    if real.exists() and not real.is_file():
        raise OSError(0, "it is a folder or a device")
    # Renaming a new file over it would succeed, but its owner has asked for it to be kept.
    if real.exists() and not real.stat().st_mode & 0o222:
        raise OSError(0, "it is read-only")
    folder = next((parent for parent in real.parents if os.path.exists(parent)), real.parent)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise OSError(0, f"{folder} is not a folder that you can write to")
