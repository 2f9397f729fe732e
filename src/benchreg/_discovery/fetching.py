"""Filling the cache with a suite's pinned files, from their addresses or from a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from benchreg._discovery.catalogue import RegistryChoice, show_suite
from benchreg._discovery.splits import PinnedFile, cached_files, is_cached
from benchreg._errors import Refusal, UsageError
from benchreg._io.digest import file_hash
from benchreg._io.files import PathChoice, as_path, not_writable, write_file

#: The limit on a file whose size is not pinned.
MAX_BYTES = 2 * 1024**3
_CHUNK_BYTES = 1 << 16
_SILENCE_SECONDS = 30


def fetch(
    suite: str,
    *,
    folder: PathChoice | None = None,
    registry: RegistryChoice = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> dict[str, list[Path]]:
    """Put a public suite's files in the cache, and return their paths by split. Those that are there already stay.

    With `folder`, they are found by their digests anywhere under it, and nothing is downloaded. `progress` is told how
    many bytes have come, and how many there will be if that is known.

    `registry` is a team's registry.toml, None for that of the working directory, or False for none.
    """
    splits = {name: cached_files(files) for name, files in show_suite(suite, registry=registry).splits.items()}
    if not splits:
        raise UsageError(f"The suite {suite} has no files to fetch. `benchreg show {suite}` says what data it takes.")
    missing = []
    for files in splits.values():
        for file, path in files.items():
            if not is_cached(file, path):
                missing.append((file, path))
    for _, path in missing:
        _prepare(path.parent)
    if folder is not None:
        _copy(as_path(folder, "--from"), missing)
    else:
        sizes = [file.bytes or 0 for file, _ in missing]
        receiver = _Receiver(progress, sum(sizes) if all(sizes) else None)
        for file, path in missing:
            receiver.download(file, path)
    return {name: [*files.values()] for name, files in splits.items()}


def _prepare(folder: Path) -> None:
    """Find out before any download that the cache cannot take it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = f"cannot write to the cache at {folder.parent}: {error.strerror}"
        raise Refusal("output_not_writable", cause, "set BENCHREG_CACHE to a folder that you can write to") from None


def _store(file: PinnedFile, content: IO[bytes], path: Path) -> None:
    """The file appears whole and checked, or not at all, so two fetches at once do each other no harm."""

    def checked() -> Iterator[bytes]:
        hasher = sha256()
        for chunk in iter(partial(content.read, _CHUNK_BYTES), b""):
            hasher.update(chunk)
            yield chunk
        if hasher.hexdigest() != file.sha256.lower():
            raise _other_bytes(file)

    content.seek(0)
    write_file(path, checked())


def _other_bytes(file: PinnedFile) -> Refusal:
    fix = "try again; if it stays so, the address or a proxy serves other bytes, so get a true copy and use --from"
    return Refusal("digest_mismatch", f"{file.name} does not have its pinned SHA-256, and was not kept", fix)


def _copy(folder: Path, wanted: Sequence[tuple[PinnedFile, Path]]) -> None:
    if not os.path.isdir(folder):
        raise UsageError(f"--from takes a folder, and {folder} is none.")
    left = list(wanted)
    names = set()
    for root, _, files in os.walk(folder):
        for name in files:
            if not left:
                break
            names.add(name)
            with suppress(OSError):
                _copy_if_wanted(Path(root, name), left)
        if not left:
            return
    cause = f"no file under {folder} has the pinned bytes of {', '.join(file.name for file, _ in left)}"
    fix = "put them there, from the addresses that `benchreg show` lists"
    if any(file.name in names for file, _ in left):
        fix = "a file of that name has other bytes: copy it again, neither unpacked nor with its line ends converted"
    raise Refusal("files_not_found", cause, fix)


def _copy_if_wanted(found: Path, left: list[tuple[PinnedFile, Path]]) -> None:
    """Store a file as each of those that are `left` whose bytes it has, and take them off that list."""
    sizes = {file.bytes for file, _ in left}
    if not found.is_file() or sizes.isdisjoint([None, found.stat().st_size]):
        return
    found_hash = file_hash(found)
    for file, path in list(left):
        if file.sha256.lower() == found_hash:
            with found.open("rb") as content:
                _store(file, content, path)
            left.remove((file, path))


class _Receiver:
    """The file that pooch writes a download to. It counts the bytes, and stops at more than were pinned."""

    def __init__(self, progress: Callable[[int, int | None], None] | None, total: int | None) -> None:
        self._progress, self._total, self._done = progress, total, 0

    def download(self, file: PinnedFile, path: Path) -> None:
        import pooch
        from requests import RequestException

        self._file = file
        try:
            with TemporaryFile(dir=path.parent) as self._content:
                pooch.HTTPDownloader(chunk_size=_CHUNK_BYTES, timeout=_SILENCE_SECONDS)(file.address, self, None)
                _store(file, self._content, path)
                return
        except RequestException as error:
            # The exception's own words would show an address with any password in it.
            status = getattr(error.response, "status_code", None)
            problem = f"the server answered with HTTP status {status}" if status else "the connection failed or was cut"
        except OSError as error:
            raise not_writable(path, error) from None
        fix = "try again, or get the files another way and use --from; `benchreg show` lists their addresses"
        raise Refusal("download_failed", f"{file.name} could not be downloaded: {problem}", fix)

    def write(self, chunk: bytes) -> None:
        self._done += self._content.write(chunk)
        if self._content.tell() > (self._file.bytes or MAX_BYTES):
            raise _other_bytes(self._file)
        if self._progress:
            self._progress(self._done, self._total)

    def flush(self) -> None:
        pass
