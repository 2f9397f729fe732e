"""From one side's path to its inputs: the documents of each tool's files, and the general files that remain."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from benchreg import UsageError, ask_plugins, is_missing, suggest
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import Decision, Role, decide, named_columns, spelt
from benchreg_text._corpus.document import OTHER_SUITES, Document
from benchreg_text._corpus.fields import plain, spelling
from benchreg_text._corpus.files import JSON_SUFFIXES, Files, brat_document, find_files, has_path, is_saved_file
from benchreg_text._corpus.grid import Grid, read_grid
from benchreg_text._corpus.records import ID, START, TEXT, is_saved_record
from benchreg_text._formats.declaration import Format
from benchreg_text._formats.side import Side

ANNOTATOR = Role("annotator", ("annotator", "annotator_id", "rater", "rater_id", "coder"))
SAVED_AS_GOLD = ("the file holds saved predictions, which cannot be gold", "give it as --predictions")

_GENERAL = ("json", "jsonl", "table")


@lru_cache(maxsize=1)
def _declared(import_path: tuple[str, ...]) -> list[Format]:
    return ask_plugins("provide_formats", Format)


def formats() -> list[Format]:
    """The formats of all the installed plugins."""
    return _declared(tuple(sys.path))


def side_inputs(side: Side) -> Iterator[DataFile | Document]:
    """A tool's file as the chosen annotator's documents, and each other file of JSON or a table as it is."""
    for file, tool in side_formats(side):
        if tool is None:
            yield file
        else:
            yield from tool_documents(tool, file, side)


def side_formats(side: Side) -> Iterator[tuple[DataFile, Format | None]]:
    """Each of a side's files, with the tool that wrote it, if any."""
    root, tools = side.root, _tools_to_try(side)
    if side.given is None and not has_path(root, side.is_gold):
        return
    if side.given is None and os.path.isdir(root.file):
        yield from _folder(side, tools)
    else:
        file = DataFile(root, given=side.given)
        if side.format in _GENERAL and not file.is_stream:
            file.is_json = side.format != "table"
        tool = next((tool for tool in tools if side.format or tool.mark(file)), None)
        yield file, tool
    side.finish()


def _tools_to_try(side: Side) -> list[Format]:
    if not side.format:
        return formats()
    named = [tool for tool in formats() if side.format in (tool.name, *tool.aliases)]
    if not named and side.format not in _GENERAL:
        option = "format" if side.is_gold else "prediction_format"
        names = [*_GENERAL, *(tool.name for tool in formats() if tool.name)]
        raise UsageError(f"The option {option} names no format that is installed. {suggest(side.format, names)}")
    return named[:1]


def _folder(side: Side, tools: Sequence[Format]) -> Iterator[tuple[DataFile, Format | None]]:
    """Tables are left out of a folder, where they are more often lists of its notes, unless they are pinned."""
    root = side.root
    # The rest of an INCEpTION project's export is its settings, and its texts as they were imported.
    parts = ("annotation/", "curation/") if any(Path(root.file).glob("exportedproject*.json")) else ("",)
    tables = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet") if side.is_gold and root.source.is_pinned else ()
    suffixes = {".txt", ".ann", *JSON_SUFFIXES, *tables, *(suffix for tool in tools for suffix in tool.suffixes)}
    left_out: list[str] = []
    found = list(find_files(root, suffixes=suffixes, left_out=left_out))
    if side.is_gold and side.task == "spans" and side.format in (None, "brat") and parts == ("",):
        root.source.expect_cases(sum(".ann" in files.paths for files in found))
    copies = _copies(found) if side.format is None else set()
    # MedTator and WebAnno save a note's annotations beside it, under its name.
    annotated = {files.name.removesuffix(".txt") for files in found if files.paths.keys() & {".xml", ".tsv", ".xmi"}}
    for files in found:
        for suffix, path in files.paths.items():
            if suffix == ".txt" and ".ann" in files.paths:
                continue
            file = DataFile(root.in_file(path), name=files.name, siblings=files.paths)
            own = (tool for tool in tools if file.suffix in tool.suffixes or suffix in tool.suffixes)
            if path in copies or not files.name.startswith(parts) or (side.is_gold and is_saved_file(path)):
                left_out.append(files.name + suffix)
            elif tool := next((tool for tool in own if side.format or tool.mark(file)), None):
                yield file, tool
            elif suffix in tables or (side.format in (None, "json", "jsonl") and suffix != ".ann" and file.is_json):
                yield file, None
            else:
                if suffix == ".txt" and side.format in (None, "brat") and files.name not in annotated:
                    brat_document(files, root, side.is_gold)
                left_out.append(files.name + suffix)
    side.leave_out("file", left_out)


def _copies(found: Sequence[Files]) -> set[str]:
    """The paths of XML files whose notes are also in BRAT, as where a corpus is published in both."""
    in_brat = {files.name.rpartition("/")[2] for files in found if ".ann" in files.paths}
    copies = set()
    for files in found:
        if ".xml" in files.paths and files.name.rpartition("/")[2].removesuffix(".txt") in in_brat:
            copies.add(files.paths[".xml"])
    return copies


def tool_documents(tool: Format, file: DataFile, side: Side) -> Iterator[Document]:
    """The chosen annotator's documents in a tool's file. A text that nobody annotated is no gold, and is counted."""
    annotators = side.annotators
    if side.task not in tool.holds:
        file.place.invalid(f"the file is {tool.title}, which holds no {side.task}", OTHER_SUITES)
        return
    side.account(Decision(tool.title), file.place)
    names: set[str] = set()
    count = 0
    for document in tool.read(file, side):
        if document.text is not None and not document.place.takes_text(document.text):
            continue
        name, case = document.annotator, (document.id, document.text)
        if side.is_gold:
            for numbering, other in enumerate(document.other_ids):
                side.root.source.shared.setdefault("other_ids", {}).setdefault(numbering, {})[other] = document.id
        is_chosen = not name or annotators.is_chosen(name, *document.annotator_aliases)
        if not (is_chosen and document.is_annotated):
            annotators.pass_over(case, document.id, document.text, document.place)
        elif annotators.is_first(name, case, document.place):
            if side.is_gold and document.id is not None:
                _check_is_new(document, tool, names, side)
            if document.relations and side.task != "relations":
                side.leave_out("relation", len(document.relations))
            if document.labels and side.task != "labels":
                side.leave_out("whole-text label", len(document.labels))
            if document.items and side.task == "labels":
                side.leave_out("span", len(document.items))
            if side.is_gold and side.task == "spans":
                count += 1
                side.root.source.expect_cases(count)
            yield document


def _check_is_new(document: Document, tool: Format, names: set[str], side: Side) -> None:
    """A text may not count twice: not under one ID in a file, whose IDs so far are `names`, nor in two formats."""
    if document.id in names:
        document.place.invalid("two records of one file have the same id", "give each record an id of its own")
    names.add(str(document.id))
    formats_of = side.root.source.shared.setdefault("formats_of_texts", {})
    first = formats_of.setdefault((document.id, document.text), tool.name)
    if first != tool.name:
        mend = f"choose with --set format={first} or --set format={tool.name}"
        document.place.invalid("the folder has the same text in two formats", mend)


def chosen_grid(file: DataFile, side: Side, headings: Iterable[str], verbatim: Iterable[str] = ()) -> Grid | None:
    """The chosen annotator's rows of a general file, without the column that names them, or None after a fault.

    `headings` are the known ones, by which the header of a table is found. Cells under `verbatim` stay as written.
    """
    texts = [side.columns[name] for name in ("text", "quote") if name in side.columns]
    grid = read_grid(file, [*headings, *side.columns.values(), *ANNOTATOR.headings], [*texts, *verbatim])
    if side.is_gold and grid.records and is_saved_record(grid.records[0]):
        file.place.invalid(*SAVED_AS_GOLD)
        return None
    return chosen_rows(grid, side, file.name)


def chosen_rows(grid: Grid, side: Side, file_name: str = "") -> Grid | None:
    """Where no column names the annotators, the `file_name` within a folder does: some tools write one for each."""
    decision = decide(grid.format, grid.columns, [ANNOTATOR], side, grid.file)
    if decision is None:
        return None
    if "annotator" not in decision.roles:
        return _by_file(grid, side, file_name) if file_name else grid
    heading = decision.roles["annotator"]
    side.account(Decision(grid.format, decision.roles), grid.file)
    annotators = side.annotators
    names, texts = _identities(grid, side)
    kept = []
    for row, cell in enumerate(grid.columns[heading]):
        author = "" if is_missing(plain(cell)) else spelling(cell)
        # The files of a folder may each number their texts from 1.
        case = names[row], "" if names[row] and not file_name else str(texts[row])
        if not author:
            if (grid.records and not grid.is_table and heading not in grid.records[row]) or annotators.is_chosen(""):
                kept.append(row)
            else:
                grid.place(row).invalid("a record does not name its annotator", "fill that in, or remove the record")
        elif not annotators.is_chosen(author):
            annotators.pass_over(case, names[row] or None, texts[row], grid.place(row))
        elif annotators.is_first(author, case, grid.place(row)):
            kept.append(row)
    chosen = grid.select(kept)
    del chosen.columns[heading]
    return chosen


def _by_file(grid: Grid, side: Side, author: str) -> Grid:
    annotators = side.annotators
    is_chosen = annotators.is_chosen(author)
    kept = []
    for row, case in enumerate(zip(*_identities(grid, side), strict=True)):
        name, text = case
        # An ID alone may start again in each file, and a text alone may well occur twice.
        question = "" if name and text is not None else author
        if not is_chosen:
            annotators.pass_over(case, name or None, text, grid.place(row))
        elif annotators.is_first(author, case, grid.place(row), question):
            kept.append(row)
    return grid.select(kept)


def _identities(grid: Grid, side: Side) -> tuple[list[str], list[str | None]]:
    """The ID and the text of each row, as far as they tell whether two annotators had the same case."""
    named = named_columns(grid.columns, ["id", "text"], side)
    # In a row that is one span, id may be the span's own.
    order = (*ID[1:], "id") if spelt(START, grid.columns) else ID
    ids = [named["id"]] if "id" in named else spelt(order, grid.columns)
    texts = [named["text"]] if "text" in named else spelt((*TEXT, "data"), grid.columns)
    blank = [None] * len(grid)
    names = [spelling(cell) for cell in (grid.columns[ids[0]] if ids else blank)]
    return names, [cell if type(cell) is str else None for cell in (grid.columns[texts[0]] if texts else blank)]
