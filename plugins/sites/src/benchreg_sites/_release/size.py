"""Refusing a release that would be past a limit, before any of its figures is measured."""

from __future__ import annotations

import json
from collections.abc import Mapping

from attrs import fields

from benchreg import Refusal
from benchreg_sites._release import format as files


class ReleaseSize:
    """`add` each system. Only where the release `is_exact` is every figure sure to be named in its file."""

    def __init__(self, *, is_exact: bool) -> None:
        self._is_exact = is_exact
        self._figures = 0
        self._least_bytes = 0

    def add(self, system: str, paths: Mapping[str, bool]) -> None:
        """Count a system's figures. `paths` says of each whether it is a metric, or else has its path as its label."""
        self._figures += len(paths)
        if self._figures > files.MAX_FIGURES:
            raise too_large(f"it has more than {files.MAX_FIGURES:,} figures")
        if not self._is_exact:
            return
        if max(map(len, [system, *paths])) > files.MAX_NAME:
            raise too_large(f"a name is longer than {files.MAX_NAME} characters")
        # Each key has a line of its own, with its indent and marks, and a value of one character or more.
        least_entry = sum(len(field.name) + 13 for field in fields(files.Figure)) + len(json.dumps(system))
        for path, is_metric in paths.items():
            length = len(json.dumps(path))
            of_slice = len(json.dumps(path.rpartition(".")[0]))
            self._least_bytes += least_entry + length + of_slice + (0 if is_metric else length)
        if self._least_bytes > files.MAX_BYTES:
            raise too_large("it is larger than 64 MiB")


def too_large(problem: str) -> Refusal:
    """The refusal of a release with this `problem`."""
    return Refusal("release_too_large", problem, "release fewer runs, or runs with fewer groups")
