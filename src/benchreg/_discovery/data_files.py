"""The word lists, settings and other files that an extractor reads, each at the version that it read."""

from __future__ import annotations

import glob
import hashlib
import os
import stat
import sys
import time
from collections.abc import Collection
from types import FrameType
from typing import Any

from benchreg._discovery.locations import HOST_FOLDER, installed_package, is_python_file, is_users
from benchreg._io.audit import Listener
from benchreg._io.digest import file_hash

#: The version of a file that the extractor writes, such as its log or its cache. No change to it is an edit.
WRITTEN = "written"
_MAX_HASHED_BYTES = 16 * 1024 * 1024
#: An extractor may write a temporary file for each case, and only those that it writes every time need recording.
_MAX_WRITTEN = 100
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/usr/share/zoneinfo/")
#: These open files of code, which are followed as code.
_CODE_READERS = ("importlib._bootstrap", "importlib.metadata", "zipimport", "runpy", "linecache", "tokenize")


def file_version(path: str) -> str:
    """The hash of a file, or "" if there is none. A large one, such as a model's weights, goes by size and time."""
    signature = _signature(path)
    if signature is None:
        return ""
    size, changed = signature
    return file_hash(path) if size <= _MAX_HASHED_BYTES else f"{size}-{changed}"


def listing_version(pattern: str) -> str:
    """The hash of the names that match a glob pattern."""
    names = map(os.path.basename, glob.glob(pattern, recursive=True))
    listed = sorted(name for name in names if name != "__pycache__")
    return hashlib.sha256(ascii(listed).encode()).hexdigest()


class DataFiles:
    """What the extractor has read in the run in hand. `files` and `listings` give the version of each path."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.listings: dict[str, str] = {}
        self.listeners: dict[str, Listener] = {
            "open": self._on_open,
            "sqlite3.connect": self._on_database,
            "os.rename": self._on_rename,
            **dict.fromkeys(("os.listdir", "os.scandir", "glob.glob", "pathlib.Path.glob"), self._on_listing),
            **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"), self._on_subprocess),
        }
        self.start()

    def start(self) -> None:
        """Begin a run."""
        self.files.clear()
        self.listings.clear()
        self.news: list[str] = []
        #: For each file, the module that is likeliest to keep what was read from it.
        self.holders: dict[str, str] = {}
        self._started = time.time_ns()
        self._signatures: dict[str, tuple[int, int] | None] = {}
        self._written: set[str] = set()
        self._writable: set[str] = set()
        self._installed: dict[str, set[str]] = {}
        self._has_subprocesses = False

    def adopt(self, packages: Collection[str]) -> None:
        """Count the files that were read in these installed packages, which are the extractor's own."""
        for package in packages:
            for path in self._installed.pop(package, ()):
                self._note_read(path)

    def has_news(self) -> bool:
        """Whether `take_news` may have something to tell."""
        return bool(self.news or self._writable)

    def take_news(self) -> list[str]:
        """The paths and patterns whose versions have changed since this was last called."""
        for path in [*self._writable]:
            if _signature(path) != self._signatures.get(path):
                self._writable.discard(path)
                self._note_written(path)
        count = len(self.news)
        news = self.news[:count]
        del self.news[:count]
        return news

    def _on_open(self, event: str, arguments: tuple[Any, ...]) -> None:
        name, _, flags = arguments
        path = _extractors_path(name)
        if not path:
            return
        if flags & os.O_RDWR and not flags & (os.O_TRUNC | os.O_EXCL) and is_users(path):
            self._note_read_or_written(path)
        elif flags & _WRITING:
            self._note_written(path)
        elif is_users(path):
            self._note_read(path)
        else:
            package = installed_package(path)
            if package:
                self._installed.setdefault(package, set()).add(path)

    def _on_database(self, event: str, arguments: tuple[Any, ...]) -> None:
        name = arguments[0]
        if isinstance(name, str) and name.startswith("file:"):
            name = name.removeprefix("file:").partition("?")[0]
        path = _extractors_path(name)
        if path and is_users(path) and name != ":memory:":
            self._note_read_or_written(path)

    def _note_read_or_written(self, path: str) -> None:
        """A file that is open for both, as a database is, counts as read until it is seen to change."""
        if path not in self._writable and path not in self._written:
            self._note_read(path)
            self._writable.add(path)

    def _on_rename(self, event: str, arguments: tuple[Any, ...]) -> None:
        path = _extractors_path(arguments[1])
        if path:
            self._note_written(path)

    def _on_subprocess(self, event: str, arguments: tuple[Any, ...]) -> None:
        self._has_subprocesses = True

    def _on_listing(self, event: str, arguments: tuple[Any, ...]) -> None:
        path = _extractors_path(arguments[0])
        if not path or not is_users(path + os.sep):
            return
        if event == "glob.glob":
            pattern = path
        elif event == "pathlib.Path.glob":
            pattern = os.path.join(glob.escape(path), str(arguments[1]))
        elif path == os.getcwd() or path in sys.path:
            # Run folders and reports come and go here.
            return
        else:
            pattern = os.path.join(glob.escape(path), "*")
        if pattern not in self.listings:
            self.listings[pattern] = listing_version(pattern)
            self.news.append(pattern)

    def _note_read(self, path: str) -> None:
        signature = _signature(path)
        if path in self._written or (path in self.files and signature == self._signatures[path]):
            return
        if self._has_subprocesses and signature and self._started < signature[1] <= time.time_ns():
            # It is the answer of a program that the extractor started.
            self._note_written(path)
            return
        self._signatures[path] = signature
        self.files[path] = file_version(path)
        self.holders[path] = _holder()
        self.news.append(path)

    def _note_written(self, path: str) -> None:
        # Code is held to one version, whoever writes it.
        if path in self._written or path.endswith(".py"):
            return
        self._written.add(path)
        if path in self.files or len(self._written) <= _MAX_WRITTEN:
            self.files[path] = WRITTEN
            self.news.append(path)


def _signature(path: str) -> tuple[int, int] | None:
    """The size and the time of a regular file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return (found.st_size, found.st_mtime_ns) if stat.S_ISREG(found.st_mode) else None


def _holder() -> str:
    """The user's module that is being imported or, if none is, the one whose code is running."""
    running = ""
    frame: FrameType | None = sys._getframe()
    while frame:
        name = str(frame.f_globals.get("__name__"))
        if is_users(frame.f_code.co_filename) and name != "__main__":
            if frame.f_code.co_name == "<module>":
                return name
            running = running or name
        frame = frame.f_back
    return running


def _extractors_path(name: object) -> str | None:
    """The absolute path in an event, unless it is the system's, or benchreg or an import is behind the event."""
    if not isinstance(name, str | bytes | os.PathLike):
        return None
    # The frames above the event's own are this function, the listener and the hook.
    frame: FrameType | None = sys._getframe(2).f_back
    while frame and is_python_file(frame.f_code.co_filename):
        if str(frame.f_globals.get("__name__")).startswith(_CODE_READERS):
            return None
        frame = frame.f_back
    if frame and os.path.normcase(frame.f_code.co_filename).startswith(HOST_FOLDER):
        return None
    try:
        path = os.path.abspath(os.fsdecode(name))
    except OSError:
        return None
    return None if path.startswith(_SYSTEM_FOLDERS) and not path.startswith("/dev/shm/") else path


data_files = DataFiles()
