"""The SHAC lane: a local corpus under a data use agreement, which is scored whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import benchreg
from benchreg import Refusal, Source, Unavailable, UsageError
from benchreg_sdoh._case import SDOHBenchmarkCase
from benchreg_sdoh._triggers.documents import read_windows
from benchreg_text import Codes, Place

_VARIABLES = ("BENCHREG_SHAC_PATH", "OPENMED_SHAC_PATH")
_NO_PATH = "shac_path_unavailable"
_CODES = Codes("shac_gold_invalid", "shac_gold_unsupported", "shac_gold_invalid", _NO_PATH)
_PACKAGES = (Path(benchreg.__file__).resolve().parent, Path(__file__).resolve().parents[1])
_IN_PROJECT = "the corpus is inside benchreg's own checkout or package, from where it could be published"


def load_lane(source: Source) -> Iterator[SDOHBenchmarkCase]:
    """The cases of the suite shac-sdoh-extraction. In a run, any fault makes the suite `Unavailable`."""
    if source.cases is not None:
        raise UsageError("The SHAC suite reads only a local path. Give case objects to sdoh-extraction.")
    root = _root(source)
    fence = partial(_fence, root if os.path.isdir(root) else root.parent)
    is_empty = True
    try:
        for case in read_windows(Place(source, _CODES, str(root)), fence, is_shac=True):
            is_empty = False
            yield case
    except Refusal as refusal:
        if source.validating:
            raise
        words = (refusal.code, refusal.cause, f"{refusal.mend}\n`benchreg validate` lists every fault")
    else:
        if not is_empty or source.faults:
            return
        words = (_NO_PATH, "the path holds no notes", "name a folder of BRAT pairs or of JSON exports")
    raise Unavailable(*words)


def _path_from_environment() -> str | None:
    for name in _VARIABLES:
        path = os.environ.get(name, "").strip()
        if path:
            return path
    return None


def _root(source: Source) -> Path:
    given = source.path or _path_from_environment()
    if given is None:
        raise Unavailable(
            "shac_not_configured",
            "no path to SHAC is given, and benchreg never fetches it",
            "if your data use agreement allows, name your local copy with --data or BENCHREG_SHAC_PATH",
        )
    path = os.path.expanduser(given)
    if not os.path.exists(path):
        raise Unavailable(_NO_PATH, "the path to SHAC does not exist, or cannot be reached", "check the path")
    root = Path(os.path.realpath(path))
    if any(map(_is_project, (root, *root.parents))):
        raise Unavailable(_NO_PATH, _IN_PROJECT, "move it to a folder of its own")
    return root


def _is_project(folder: Path) -> bool:
    """A checkout is known by its layout, so that a benchreg installed elsewhere refuses it too."""
    marks = ("pyproject.toml", "src/benchreg/__init__.py")
    return folder in _PACKAGES or all(os.path.isfile(folder / mark) for mark in marks)


def _fence(root: Path, real_path: str) -> str | None:
    path = Path(real_path)
    if not path.is_relative_to(root):
        return "a link leads out of the corpus's folder"
    return _IN_PROJECT if _is_project(path) else None
