"""Which side of a run is being read, and what the options say of its files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from attrs import frozen

from benchreg import Options, Source
from benchreg_text._corpus.place import Codes, Place
from benchreg_text._corpus.records import mark_as_read
from benchreg_text._formats.annotators import Annotators
from benchreg_text._options import read_columns


@frozen(kw_only=True)
class Side:
    """The gold, or one system's predictions: a path at `root`, or the records that a Python caller has `given`.

    `is_shared` says that one file is both `--data` and `--predictions`.
    """

    root: Place
    given: Iterable[Any] | None
    is_gold: bool
    is_shared: bool
    format: str | None
    columns: dict[str, str]
    annotators: Annotators
    threshold: float | None = None


def gold_side(task: str, source: Source, path: str | os.PathLike[str] | None) -> Side:
    """The side that `--data` names, or the one at a `path` that stands in for it."""
    options = source.options
    root = Place(source, _codes(task, "gold", "data", "columns"), os.fspath(path or ""))
    columns = read_columns(options, "columns")
    if _is_shared(source):
        mark_as_read(columns.values(), root)
    return Side(
        root=root,
        given=source.cases,
        is_gold=True,
        is_shared=_is_shared(source),
        format=options.get("format"),
        columns=columns,
        annotators=Annotators(root, True, options.get("annotator")),
    )


def predicted_side(task: str, source: Source, given: Any, options: Options) -> Side:
    """The side that `--predictions` names."""
    is_path = isinstance(given, os.PathLike)
    is_shared = _is_shared(source)
    codes = _codes(task, "predictions", "predictions", "prediction_columns")
    root = Place(source, codes, os.fspath(given) if is_path else "")
    return Side(
        root=root,
        given=None if is_path else given,
        is_gold=False,
        is_shared=is_shared,
        format=options.get("prediction_format") or (source.options.get("format") if is_shared else None),
        columns=read_columns(source.options, "columns") | read_columns(options, "prediction_columns"),
        annotators=Annotators(root, False, options.get("prediction_annotator")),
        threshold=options.get("threshold"),
    )


def _codes(task: str, content: str, flag: str, columns_option: str) -> Codes:
    invalid = f"{task}_{content}_invalid"
    return Codes(invalid, invalid, f"{task}_limit_exceeded", f"{task}_{flag}_unreadable", columns_option)


def _is_shared(source: Source) -> bool:
    try:
        return bool(source.path and source.predictions and source.path.samefile(source.predictions))
    except OSError:
        return False
