"""The documents under a path, for a task with a schema of its own: BRAT pairs, JSON files and tables."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from benchreg import split_sheet
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import Decision, flat
from benchreg_text._corpus.document import OTHER_SUITES, Document, Layout
from benchreg_text._corpus.fields import CONFIDENCE
from benchreg_text._corpus.files import JSON_SUFFIXES, Fence, Files, brat_document, find_files, has_path, is_saved_file
from benchreg_text._corpus.grid import grid_of, read_grid
from benchreg_text._corpus.layouts import grid_documents
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import END, QUOTE, START, Records
from benchreg_text._formats.annotators import Annotators
from benchreg_text._formats.inputs import SAVED_AS_GOLD, formats
from benchreg_text._formats.side import Side

# Gold with a record for each text is decided on in batches, so that memory does not grow with the file.
_BATCH = 500


def read_documents(
    root: Place, layout: Layout, *, is_gold: bool, fence: Fence | None = None, given: Iterable[object] | None = None
) -> Iterator[Document]:
    """The documents at `root`, which is a folder or a file, or in the records that a Python caller has `given` instead.

    `layout` says how the task's annotations lie in records. `fence` says why a real path may not be read, or else
    gives None. In one file that `is_gold`, no two records share an ID.
    """
    side = Side(task="", root=root, given=given, is_gold=is_gold, annotators=Annotators(root, is_gold, None))
    if given is not None:
        yield from _file_documents(DataFile(root, given=given), layout, side)
        return
    if not has_path(root, is_gold):
        return
    if os.path.isfile(split_sheet(root.file)[0]):
        file = DataFile(root)
        is_note = file.suffix == ".txt" and (is_gold or os.path.exists(root.file[:-4] + ".ann"))
        if file.suffix != ".ann" and (not is_note or re.match(r'\[?\{"', file.head) or _tool_title(file)):
            yield from _file_documents(file, layout, side)
            return
    left_out: list[str] = []
    for files in find_files(root, fence, left_out=left_out):
        paths = {suffix: path for suffix, path in files.paths.items() if not (is_gold and _is_saved(files, suffix))}
        document = brat_document(files, root, is_gold) if ".ann" in paths or ".txt" in paths else None
        if document:
            side.account(Decision("BRAT"), document.place)
            yield document
        for suffix in files.paths:
            if suffix in JSON_SUFFIXES and suffix in paths:
                file = DataFile(root.in_file(paths[suffix]), siblings=None if files.is_pipe else paths)
                yield from _file_documents(file, layout, side)
            elif not document:
                left_out.append(files.name + suffix)
    side.leave_out("file", left_out)


def layout_headings(layout: Layout) -> list[str]:
    """The headings by which the header of a table in this layout is found."""
    names = [*layout.ids, *flat(layout.texts), "text_digest", *flat(layout.rows), *layout.columns]
    return [*names, *START, *END, *QUOTE, *CONFIDENCE]


def _is_saved(files: Files, suffix: str) -> bool:
    return (suffix in JSON_SUFFIXES or ".ann" not in files.paths) and is_saved_file(files.paths[suffix])


def _tool_title(file: DataFile) -> str | None:
    """The name of the tool that wrote a file, unless that is BRAT."""
    return next((tool.title for tool in formats() if tool.name != "brat" and tool.mark(file)), None)


def _file_documents(file: DataFile, layout: Layout, side: Side) -> Iterator[Document]:
    if not file.is_stream and side.is_gold and is_saved_file(file.path):
        file.place.invalid(*SAVED_AS_GOLD)
    elif not _has_own_list(file, layout) and (title := _tool_title(file)):
        file.place.invalid(f"the file is {title}, which this suite does not read", OTHER_SUITES)
    elif not file.is_json and not layout.rows and file.suffix in (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet"):
        mend = "give JSON Lines or a BRAT folder: a table can hold only predicted findings, not notes or events"
        file.place.invalid("a table is not read here", mend)
    else:
        file.is_json = file.is_json or not layout.rows
        yield from checked_ids(_grid_documents(file, layout, side), side.is_gold)


def _has_own_list(file: DataFile, layout: Layout) -> bool:
    """Whether the task's own annotations were added to some tool's records, or it is no tool's at all."""
    if not file.is_json:
        return False
    keys = {*flat(layout.lists), "events", "cases"} - {"entities", "predictions"}
    return file.is_stream or any(f'"{key}"' in file.head for key in keys) or not keys.isdisjoint(file.first)


def _grid_documents(file: DataFile, layout: Layout, side: Side) -> Iterator[Document]:
    if not file.is_json:
        yield from grid_documents(read_grid(file, layout_headings(layout)), layout, side)
        return
    records = _expanded(file.records(), layout)
    while len(grid := grid_of(islice(records, _BATCH if side.is_gold and not layout.rows else None), file.place)):
        yield from grid_documents(grid, layout, side)


def _expanded(records: Records, layout: Layout) -> Records:
    for record, place in records:
        yield from layout.expand(record, place) if layout.expand else [(record, place)]


def checked_ids(documents: Iterable[Document], is_gold: bool) -> Iterator[Document]:
    """One file's documents. Pairing checks the IDs of predictions."""
    seen = set()
    for document in documents:
        if is_gold and document.id is not None:
            if document.id in seen:
                document.place.invalid("two records of one file have the same id", "give each record an id of its own")
            seen.add(document.id)
        yield document
