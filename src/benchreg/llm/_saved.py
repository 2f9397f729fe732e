"""Saved responses: a folder with one file for each request, named by the request's digest."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any, Literal

from attrs import asdict, frozen

from benchreg._digest import PREFIX, digest
from benchreg._errors import ContractBreach, Refusal
from benchreg._files import not_writable, write_file
from benchreg._strict import ShapeError, parse_json, structure
from benchreg.llm._outcomes import PROVIDER_ERROR, Failure
from benchreg.llm._reply import Reply


@frozen(repr=False)
class _Record:
    schema_version: Literal[1]
    request: dict[str, Any]
    reply: Reply


class SavedResponses:
    """Files are whole or absent, and the first reply to a request is the one that every thread and process uses."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._opened_at = time.time()

    def prepare(self) -> None:
        """Make the folder, so that a place that cannot be written is refused before anything is paid for."""
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock():
                return
        except OSError as error:
            refusal = not_writable("the responses folder", error)
        raise _as_breach(refusal)

    def replay(self, request: dict[str, Any]) -> Reply:
        """The saved reply, which must be there. Its absence is no failure of the model's, so it always refuses."""
        reply = self._read(request)
        if reply is None:
            raise ContractBreach(
                "no response is saved for this model, prompt, settings and input",
                "give the folder and options with which they were saved, or add --set base_url=URL to ask",
                code="llm_response_not_saved",
            )
        return reply

    def reusable(self, request: dict[str, Any]) -> Reply | None:
        """The saved reply, unless it is a provider's error from an earlier run, which deserves another try."""
        reply = self._read(request)
        content = reply and reply.content()
        is_error = isinstance(content, Failure) and content.outcome == PROVIDER_ERROR
        return None if is_error and self._path(request).stat().st_mtime < self._opened_at else reply

    def keep(self, request: dict[str, Any], reply: Reply) -> Reply:
        """Save a reply and return it, or return the one that an equal case saved meanwhile."""
        try:
            with self._lock():
                if earlier := self.reusable(request):
                    return earlier
                record = json.dumps(asdict(_Record(1, request, reply)), indent=2) + "\n"
                write_file(self._path(request), record.encode("ascii"), private=True)
                return reply
        except OSError as error:
            refusal = not_writable("the responses folder", error)
        except Refusal as error:
            refusal = error
        raise _as_breach(refusal)

    def _lock(self) -> Any:
        from filelock import FileLock

        return FileLock(self._folder / ".lock", mode=0o600)

    def _path(self, request: dict[str, Any]) -> Path:
        return self._folder / f"{digest(request).removeprefix(PREFIX)}.json"

    def _read(self, request: dict[str, Any]) -> Reply | None:
        path = self._path(request)
        try:
            record = structure(parse_json(path.read_bytes()), _Record)
            if digest(record.request) == digest(request):
                return record.reply
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ShapeError):
            pass
        raise ContractBreach(
            f"the saved response {path.name} is damaged, unreadable or of another version",
            "restore it, or delete it and ask again with --set base_url=URL",
            code="llm_saved_response_invalid",
        )


def _as_breach(refusal: Refusal) -> ContractBreach:
    """Only a `ContractBreach` keeps its words on the way out of an extractor."""
    return ContractBreach(refusal.cause, refusal.mend, code=refusal.code)
