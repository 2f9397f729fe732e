"""Saved responses: a folder with one file for each request, named by the request's digest."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from attrs import asdict, frozen
from filelock import FileLock

from benchreg import ContractBreach, Refusal, ShapeError, digest, parse_json, structure, write_file
from benchreg.llm._reply import Reply

_RUN_ID_FILE = ".run"


@frozen(repr=False)
class _Record:
    schema_version: Literal[1]
    run: str
    request: dict[str, Any]
    reply: Reply


def begin_run(folder: str) -> None:
    """Make the folder, before anything is paid for, and leave an ID by which a run's workers know its records."""
    if os.path.isfile(folder):
        raise Refusal("output_not_writable", "the option responses names a file", "name a folder, new or not")
    with suppress(OSError):
        Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
    write_file(Path(folder, _RUN_ID_FILE), _new_run_id().encode(), private=True)


def _new_run_id() -> str:
    return os.urandom(8).hex()


class SavedResponses:
    """Files are whole or absent, and the first reply to a request is the one that every thread and process uses."""

    def __init__(self, folder: str, is_provider_error: Callable[[dict[str, Any], Reply], bool]) -> None:
        self._folder = Path(folder)
        self._is_provider_error = is_provider_error
        self._run = _new_run_id()
        with suppress(OSError):
            self._run = (self._folder / _RUN_ID_FILE).read_bytes().decode("ascii", "replace")

    def holds(self, request: dict[str, Any]) -> bool:
        """Whether a reply to this request is saved."""
        return self._path(request).is_file()

    def replay(self, request: dict[str, Any]) -> Reply:
        """The saved reply, which must be there. Its absence is no failure of the model's, so it always refuses."""
        record = self._read(request)
        if record is None:
            raise ContractBreach(
                "no response is saved for this model, prompt, settings and input"
                if os.path.isdir(self._folder)
                else "the option responses names no folder",
                "give the folder and options with which they were saved, or add --set base_url=URL to ask",
                code="llm_response_not_saved",
            )
        return record.reply

    def reusable(self, request: dict[str, Any]) -> Reply | None:
        """The saved reply, unless it is a provider's error from an earlier run, which deserves another try."""
        record = self._read(request)
        if record is None or (record.run != self._run and self._is_provider_error(request, record.reply)):
            return None
        return record.reply

    def save(self, request: dict[str, Any], reply: Reply) -> Reply:
        """Save a reply and return it, or return the one that an equal case saved meanwhile."""
        try:
            with FileLock(self._folder / ".lock", mode=0o600):
                earlier = self.reusable(request)
                if earlier:
                    return earlier
                record = json.dumps(asdict(_Record(1, self._run, request, reply)), indent=2) + "\n"
                write_file(self._path(request), record.encode("ascii"), private=True)
                return reply
        except OSError as error:
            refusal = Refusal(
                "output_not_writable",
                f"cannot write the responses folder: {error.strerror}",
                "free some space or name another place, then run the same command again",
            )
        except Refusal as error:
            refusal = error
        # Only a ContractBreach keeps its words on the way out of an extractor.
        raise ContractBreach(refusal.cause, refusal.mend, code=refusal.code)

    def _path(self, request: dict[str, Any]) -> Path:
        return self._folder / f"{digest(request).removeprefix('sha256:')}.json"

    def _read(self, request: dict[str, Any]) -> _Record | None:
        path = self._path(request)
        try:
            record = structure(parse_json(path.read_bytes()), _Record)
            if digest(record.request) == digest(request):
                return record
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ShapeError):
            pass
        raise ContractBreach(
            f"the saved response {path.name} is damaged, unreadable or of another version",
            "restore it, or delete it and ask again with --set base_url=URL",
            code="llm_saved_response_invalid",
        )
