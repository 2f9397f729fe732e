"""The caller's paths, and writing files so that a crash leaves the old content or the new, and never a part."""

from __future__ import annotations

import errno
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from benchreg._errors import Refusal, UsageError

PathChoice: TypeAlias = str | os.PathLike[str]

#: Windows will not replace or remove a file that is open, and virus scanners open each new one for a moment.
_WAITS_SECONDS = (0.05, 0.15, 0.3, 0.5, 1.0) if sys.platform == "win32" else ()


def as_path(choice: PathChoice, flag: str) -> Path:
    """A path from the caller. An empty one, as an unset shell variable gives, would mean the working directory.

    `choice` is the path as it was given, and `flag` names it in the `UsageError` for one that cannot be used.
    """
    if not isinstance(choice, str | os.PathLike) or not os.fspath(choice) or "\0" in os.fspath(choice):
        raise UsageError(f"{flag} needs a path, and was given none that can be used.")
    return Path(os.path.expanduser(choice))


def absolute_path(choice: PathChoice, flag: str) -> Path:
    """A path from the caller that keeps its meaning if the extractor changes the working directory."""
    return as_path(choice, flag).absolute()


def split_sheet(path: PathChoice) -> tuple[Path, str | None]:
    """The file that a path names, and the sheet if it is written as `book.xlsx#Sheet`. Any other path has None."""
    named = re.fullmatch(r"(.+?\.xls[xm])#(.+)", os.fspath(path), re.IGNORECASE)
    if named is None or os.path.exists(path):
        return Path(path), None
    return Path(named[1]), named[2]


def write_file(path: PathChoice, content: bytes | Iterable[bytes], *, private: bool = False) -> None:
    """Replace a file atomically, making its folder if need be. Only its owner can read a `private` one.

    A failure is the refusal `output_not_writable`.

    `content` is what the file at `path` is to hold, whole or in pieces.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:64]}.{os.urandom(4).hex()}.part")
    try:
        if target.exists() and not target.is_file():
            raise OSError(0, "it is a folder or a device")
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "xb", opener=open_private if private else None) as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        _once_closed(lambda: os.replace(draft, target))
        return
    except OSError as error:
        refusal = not_writable(path, error)
    finally:
        with suppress(OSError):
            draft.unlink()
    raise refusal


def remove_file(path: Path) -> None:
    """Remove a file if it is there. A failure is the refusal `output_not_writable`."""
    try:
        _once_closed(lambda: path.unlink(missing_ok=True))
    except OSError as error:
        raise not_writable(path, error) from None


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open`, in a mode that creates the file. Only its owner can read a new one."""
    if sys.platform == "win32":
        from benchreg._io.windows import create_private

        try:
            create_private(os.fspath(path))
        except FileExistsError:
            if flags & os.O_EXCL:
                raise
        flags &= ~(os.O_CREAT | os.O_EXCL)
    return os.open(path, flags, 0o600)


def _once_closed(change: Callable[[], None]) -> None:
    for seconds in _WAITS_SECONDS:
        with suppress(PermissionError):
            return change()
        time.sleep(seconds)
    return change()


def not_writable(path: PathChoice, error: OSError) -> Refusal:
    """The refusal for an output that the system would not take."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        fix = "free some space or name another place, then run the same command again"
    elif sys.platform == "win32" and isinstance(error, PermissionError):
        fix = "close any program that has it open, or name a place that you can write to, then run the command again"
    else:
        fix = "name a place that you can write to, then run the command again"
    return Refusal("output_not_writable", f"cannot write {os.fspath(path)}: {error.strerror}", fix)
