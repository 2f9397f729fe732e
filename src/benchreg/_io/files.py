"""Writing files so that a crash leaves the old content or the new, and never a part."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from benchreg._errors import Refusal


def write_file(path: str | os.PathLike[str], content: bytes | Iterable[bytes], *, private: bool = False) -> None:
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


def not_writable(path: str | os.PathLike[str], error: OSError) -> Refusal:
    """The refusal for an output that the system would not take."""
    return Refusal(
        "output_not_writable",
        f"cannot write {os.fspath(path)}: {error.strerror}",
        "free some space or name another place, then run the same command again",
    )
