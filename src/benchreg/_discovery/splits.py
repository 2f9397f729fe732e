"""A public suite's pinned files, and their places in the user's cache. Nothing here downloads."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from attrs import frozen

from benchreg._errors import Unavailable, UsageError, suggest
from benchreg._io.digest import digest, file_hash

#: Begins the value of a path option that names one of the suite's splits, as in `train=split:train`.
SPLIT_PREFIX = "split:"
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


@frozen
class PinnedFile:
    """One file of a split: where it is published, its SHA-256 and, if that is known, its size."""

    address: str
    sha256: str
    bytes: int | None = None

    @property
    def name(self) -> str:
        """Its name in the cache. Readers go by a file's ending, so it is the address's own."""
        return re.sub(r"[^\w.-]", "_", unquote(urlsplit(self.address).path).rpartition("/")[2]).lstrip(".")


def pin_problem(files: Sequence[PinnedFile]) -> str | None:
    """What is wrong with the way in which a split is written."""
    for file in files:
        if not (re.fullmatch(r"https?://[^\s/\[\]]+/\S+", file.address) and file.name):
            return "needs an http or https address that ends in a file's name"
        if not re.fullmatch("[0-9a-fA-F]{64}", file.sha256):
            return "needs a sha256 of 64 hexadecimal digits"
    if not files or len({file.name.lower() for file in files}) < len(files):
        return "needs one or more files, each with a name of its own"
    return None


def cached_files(files: Sequence[PinnedFile]) -> dict[PinnedFile, Path]:
    """Where each file of a split belongs. The folder is named by the pins, so other pins never meet its files."""
    import platformdirs

    cache = Path(os.environ.get("BENCHREG_CACHE") or platformdirs.user_cache_dir("benchreg", appauthor=False))
    folder = digest(sorted((file.name, file.sha256.lower()) for file in files))[-16:]
    return {file: cache.expanduser().absolute() / folder / file.name for file in files}


def is_cached(file: PinnedFile, path: Path) -> bool:
    """Whether the file is there, with the pinned bytes."""
    return file_hash(path) == file.sha256.lower()


def _strays(paths: Sequence[Path]) -> list[str]:
    """The other names in a split's folder that a reader might take. A lone file brings only those of its own stem."""
    pinned = {path.name for path in paths}
    strays = []
    for name in sorted(os.listdir(paths[0].parent)):
        if name in pinned or name.startswith("."):
            continue
        if len(paths) == 1:
            may_be_read = Path(name).stem == paths[0].stem
        else:
            may_be_read = name.lower() not in _SYSTEM_FILES
        if may_be_read:
            strays.append(name)
    return strays


def split_path(suite: str, splits: Mapping[str, Sequence[PinnedFile]], split: str) -> Path:
    """A split's one file, or else its folder. It is `Unavailable` until its files are there, unchanged and alone."""
    if split not in splits:
        raise UsageError(f"The suite {suite} has no split {split!r}. {suggest(split, splits)}")
    places = cached_files(splits[split])
    for file, path in places.items():
        if not is_cached(file, path):
            problem = "has changed in" if os.path.exists(path) else "is not in"
            cause = f"{file.name} {problem} the cache"
            fix = f"run `benchreg fetch {suite}`, or with no network `benchreg fetch {suite} --from FOLDER`"
            raise Unavailable("data_not_fetched", cause, fix)
    first, *others = places.values()
    for name in _strays(list(places.values())):
        cause = f"{first.parent} holds {name}, which the suite does not pin, and which could be read with its files"
        raise Unavailable("data_not_fetched", cause, "move that out of the cache")
    return first.parent if others else first
