"""The documents of one side of the suite spans, from files in any of the formats."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import evolve

from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import Decision, flat, named_columns, spelt
from benchreg_text._corpus.document import Document, Layout
from benchreg_text._corpus.fields import Fields
from benchreg_text._corpus.grid import Grid
from benchreg_text._corpus.layouts import grid_documents
from benchreg_text._corpus.records import ID, TEXT
from benchreg_text._corpus.span_rows import ANSWERS
from benchreg_text._extractors.docs import doc_spans, is_doc
from benchreg_text._extractors.tags import are_tokens
from benchreg_text._formats.declaration import Format
from benchreg_text._formats.general import checked_ids, layout_headings
from benchreg_text._formats.inputs import chosen_grid, tool_documents
from benchreg_text._formats.side import Side
from benchreg_text._schema import Schema
from benchreg_text._spans.counting import expect_texts
from benchreg_text._spans.rows import LABEL
from benchreg_text._spans.tokens import with_token_spans

_LISTS = ("spans", "entities", "ents", "findings")
# These hold spans only where a record has no other list.
_WEAK_LISTS = ("label", "labels", "annotations")
_GOLD_LABEL = ("gold_label", "true_label")
_PREDICTED_LABEL = ("predicted_label", "pred_label")
_ROLES = (
    *("id", "text", "text_digest", "annotator", "tokens", "tags", "gold", *_LISTS, *_WEAK_LISTS),
    *("start", "end", "length", "span", "quote", "words", "word", "confidence", "verdict", "attributes"),
)


def file_documents(
    file: DataFile, tool: Format | None, side: Side, schema: Schema, *, needs_label: bool = True
) -> Iterable[Document]:
    """The documents in a `file` of one `side`, which a `tool` wrote or else is general JSON or a table."""
    if side.is_gold:
        expect_texts(file, tool, side)
    if tool is not None and tool.name == "conll":
        # It is often large, names no annotators, and its reader has checked its texts.
        side.account(Decision(tool.title), file.place)
        return tool.read(file, side)
    if tool is not None:
        return tool_documents(tool, file, side)
    grid = chosen_grid(file, side, known_headings(side, schema))
    return () if grid is None else general_documents(grid, side, schema, needs_label=needs_label)


def known_headings(side: Side, schema: Schema) -> list[str]:
    """The headings by which the header of a table of spans is found."""
    return layout_headings(_layout(side, schema))


def general_documents(grid: Grid, side: Side, schema: Schema, *, needs_label: bool = True) -> Iterable[Document]:
    """The documents in general JSON or a table. Unless it `needs_label`, a table may give its spans none."""
    layout = evolve(_layout(side, schema), needs_label=needs_label)
    _rename_attributes(grid, side, layout)
    _open_docs(grid, side)
    whole = with_token_spans(_with_whole_tokens(grid), side)
    return () if whole is None else checked_ids(grid_documents(whole, layout, side), side.is_gold)


def _layout(side: Side, schema: Schema) -> Layout:
    """What a file calls the system's own comes first among predictions, since the gold may stand beside it."""
    usual = [LABEL[1:], LABEL[0]]
    return Layout(
        lists=[(*_LISTS, "gold"), _WEAK_LISTS]
        if side.is_gold
        else [("predictions", "predicted"), _LISTS, "gold", _WEAK_LISTS],
        list_name="spans",
        rows=[_GOLD_LABEL, *usual] if side.is_gold else [_PREDICTED_LABEL, *usual, ANSWERS],
        label_name="label",
        columns=[key for name in schema.attributes for key in schema.names_for(name)],
        row_ids=(*ID[1:], "id"),
        texts=[TEXT, "data", "sentence"],
        joins_repeats=True,
    )


def _rename_attributes(grid: Grid, side: Side, layout: Layout) -> None:
    """Beside a role, `columns` may name what `--by` or `--cluster` reads. Any other name is a slip."""
    others = [name for name in side.columns if name not in (*_ROLES, *flat(layout.rows), *layout.columns)]
    wanted = side.root.source.pick_attributes(dict.fromkeys(others))
    for name, heading in named_columns(grid.columns, others, side).items():
        if not spelt([name], wanted):
            mend = f"the names are {', '.join(_ROLES[:2])}, spans, label, start, end, quote, confidence and attributes"
            side.root.invalid(f"{side.root.codes.columns_option} has the name {name}, which nothing reads", mend)
        grid.rename(heading, name)


def _with_whole_tokens(grid: Grid) -> Grid:
    """A table of a tagger's tokens as records, which keep the keys by which the tokens are joined."""
    if not grid.is_table or not spelt(["entity"], grid.columns) or not spelt(["index"], grid.columns):
        return grid
    records = [grid.record(row) for row in range(len(grid))]
    # A row with no tag only names its text.
    tokens = [record for record in records if Fields(record).get("entity")]
    return evolve(grid, is_table=False, records=records) if are_tokens(tokens) else grid


def _open_docs(grid: Grid, side: Side) -> None:
    """Give each spaCy Doc, as its JSON has it, one list of spans."""
    may_have_docs = "ents" in grid.columns or dict in map(type, grid.columns.get("spans", ()))
    if not may_have_docs or not any(map(is_doc, grid.records)):
        return
    source = side.root.source
    option = "gold_spans_key" if side.is_gold else "spans_key"
    key = (source.options if side.is_gold else source.prediction_options).get(option)
    grid.columns["spans"] = [
        doc_spans(record, key, grid.place(row), option) if is_doc(record) else record.get("spans", record.get("ents"))
        for row, record in enumerate(grid.records)
    ]
    grid.columns.pop("ents", None)
