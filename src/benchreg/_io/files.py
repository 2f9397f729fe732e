"""The caller's paths, and writing files so that a crash leaves the old content or the new, and never a part."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from benchreg._errors import Refusal, UsageError

PathChoice: TypeAlias = str | os.PathLike[str]


def as_path(choice: PathChoice, flag: str) -> Path:
    """A path from the caller. An empty one, as an unset shell variable gives, would mean the working directory."""
    if not isinstance(choice, str | os.PathLike) or not os.fspath(choice) or "\0" in os.fspath(choice):
        raise UsageError(f"{flag} needs a path, and was given none that can be used.")
    return Path(os.path.expanduser(choice))


def absolute_path(choice: PathChoice, flag: str) -> Path:
    """A path from the caller that keeps its meaning if the extractor changes the working directory."""
    return as_path(choice, flag).absolute()


def write_file(path: PathChoice, content: bytes | Iterable[bytes], *, private: bool = False) -> None:
    """Replace a file atomically, making its folder if need be. Only its owner can read a `private` one.

    A failure is the refusal `output_not_writable`.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:64]}.{os.urandom(4).hex()}.part")
    try:
        if target.exists() and not target.is_file():
            raise OSError(0, "it is a folder or a device")
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o600 if private else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
        return
    except OSError as error:
        refusal = not_writable(path, error)
    finally:
        with suppress(OSError):
            draft.unlink()
    raise refusal


def not_writable(path: PathChoice, error: OSError) -> Refusal:
    """The refusal for an output that the system would not take."""
    fix = "free some space or name another place, then run the same command again"
    return Refusal("output_not_writable", f"cannot write {os.fspath(path)}: {error.strerror}", fix)
