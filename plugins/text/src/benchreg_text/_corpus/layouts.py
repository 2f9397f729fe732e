"""From general JSON, a table or a caller's records to documents: one record for each text, or one row for each span."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from benchreg import ShapeError, parse_json
from benchreg_text._corpus.decision import Decision, Role, decide, flat, named_columns, other_id_headings, spelt
from benchreg_text._corpus.document import SAVED_VERSION, Document, Layout, identified
from benchreg_text._corpus.fields import fold_key, plain, plain_values
from benchreg_text._corpus.grid import Grid, columns_of
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import QUOTE, START, TEXT, Record, record_id
from benchreg_text._corpus.span_keys import SpanKeys, decided_keys, shared_keys, span_roles
from benchreg_text._corpus.span_rows import row_documents
from benchreg_text._corpus.unread_keys import check_numbering, check_unread_keys
from benchreg_text._corpus.verdicts import is_turned_down

if TYPE_CHECKING:
    from benchreg_text._formats.side import Side


def grid_documents(grid: Grid, layout: Layout, side: Side) -> Iterator[Document]:
    """Decide how the `grid` of one file lies, and read it so."""
    if not len(grid):
        return
    if grid.is_table:
        parse_lists(grid, [*flat(layout.lists), *named_columns(grid.columns, flat(layout.lists), side).values()])
    lists = _list_role(grid, layout, side)
    found = decide(grid.format, grid.columns, [lists], side, grid.file)
    if found is None:
        return
    has_exports = "entities" in grid.columns or "events" in grid.columns
    is_of_rows = spelt(flat(layout.rows), grid.columns) or named_columns(grid.columns, ["label"], side)
    if layout.rows and not found.roles and (grid.is_table or is_of_rows or not has_exports):
        yield from row_documents(grid, layout, side)
        return
    roles = [lists, Role("text", (), fallbacks=layout.texts, joins=True)]
    roles.append(Role("id", layout.ids, fallbacks=[other_id_headings(grid.columns, side)], joins=True))
    roles += [Role(name, [name]) for name in ("text_digest", "schema_version")]
    decision = decide(grid.format, grid.columns, roles, side, grid.file)
    if decision is not None:
        check_numbering(grid.columns, decision, side, grid.file)
        yield from _record_documents(grid, decision, layout, side)


def parse_lists(grid: Grid, names: Sequence[str]) -> None:
    """A table may have a record a row, with its list of spans in one cell."""
    for heading in spelt(names, grid.columns):
        cells = grid.columns[heading]
        if all(cell is None or cell.startswith("[") for cell in cells) and any(cells):
            with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
                grid.columns[heading] = [parsed_list(cell) if cell else [] for cell in cells]


def parsed_list(cell: str) -> Any:
    try:
        return parse_json(cell)
    except ShapeError:
        # pandas saves a list as Python writes it.
        return ast.literal_eval(cell)


def _list_role(grid: Grid, layout: Layout, side: Side) -> Role:
    named = [*named_columns(grid.columns, flat(layout.lists), side).values()]
    return Role(layout.list_role, named, _are_lists, fallbacks=layout.lists, joins=True)


def _are_lists(values: Sequence[Any]) -> bool:
    """A list of plain names is no list of spans."""
    has_lists = False
    for value in map(plain, values):
        if type(value) is list or type(value) is tuple:
            has_lists = True
            if value:
                return not isinstance(value[0], str)
    return has_lists


def _record_documents(grid: Grid, decision: Decision, layout: Layout, side: Side) -> Iterator[Document]:
    list_name = layout.list_role
    key = decision.roles.get(list_name, "")
    lists, texts, names, digests = (
        plain_values(decision.values(role, grid.columns, len(grid)))
        for role in (list_name, "text", "id", "text_digest")
    )
    if side.is_gold and side.task == "spans":
        side.root.source.expect_cases(len(grid))
    keys = None
    if key and (layout.rows or layout.labels):
        keys = _item_keys(lists, texts, layout, side, grid)
        if keys is None:
            return
    is_of_events = any(_is_export(record, key) for record in grid.records[:1])
    used = {"entities", "events", "attributes", "language"} if is_of_events else set()
    left_out = tuple(name for name in decision.left_out if name not in used)
    side.account(Decision(grid.format, decision.roles, left_out, joined=decision.joined), grid.file, grid.noun)
    if not (side.is_gold or grid.is_table or key in ("predictions", "predicted") or list_name in side.columns):
        others = (grid.columns[name] for name in grid.columns if name in left_out)
        if any(_hold_spans(values, layout) and values != lists for values in others):
            side.root.source.shared["other_answers"] = "spans:KEY"
    may_export = "entities" in grid.columns or "events" in grid.columns
    # Such lists come from tools that run in a browser.
    counts_utf16 = key in ("label", "labels", "entities")
    is_bare = side.task == "spans" and "events" not in grid.columns and _has_no_further_keys(grid, decision, side)
    for row, items in enumerate(lists):
        record = {} if is_bare and items is not None else grid.record(row)
        place, text = grid.place(row), texts[row]
        if may_export and _is_export(record, key if items is not None else ""):
            items = None
        elif type(items) is not list and type(items) is not tuple:
            layout.report_no_list(place)
            continue
        if text is None and (layout.needs_text or items is None):
            mend = "give it id and text, or move JSON that is not notes out of the folder"
            place.invalid("a record has no text", mend)
            continue
        if "text_digest" in record and record.get("schema_version", SAVED_VERSION) != SAVED_VERSION:
            place.invalid(f"saved predictions are not of version {SAVED_VERSION}", "read them with a newer benchreg")
        document = Document(place, record_id(names[row], place), text, items, record, key=key, span_keys=keys)
        document.counts_utf16 = counts_utf16
        if identified(document, None if layout.needs_text else digests[row]):
            yield document


def _has_no_further_keys(grid: Grid, decision: Decision, side: Side) -> bool:
    """Whether the records have nothing to keep beside their IDs, texts and lists."""
    if decision.left_out or "text_digest" in decision.roles:
        return False
    pick = side.root.source.pick_attributes
    return not (side.is_gold and (pick.names or pick(dict.fromkeys(grid.columns))))


def _item_keys(lists: list[Any], texts: Sequence[Any], layout: Layout, side: Side, grid: Grid) -> SpanKeys | None:
    """Decide on the keys of the objects in the `lists`, and take out those that are not to be read."""
    items, their_rows = [], []
    for row, own in enumerate(lists):
        for item in own if type(own) is list or type(own) is tuple else ():
            if type(item) is dict:
                items.append(item)
                their_rows.append(row)
    if not items:
        # A system that found nothing has no keys that an option could match.
        side.keys_met.update(fold_key(key) for name, key in side.columns.items() if name not in ("id", "text"))
        return SpanKeys(flat(layout.rows or layout.labels), is_quoted=False)
    columns = columns_of(items)
    their_texts = [texts[row] for row in their_rows]
    roles = span_roles(columns, layout.rows or layout.labels, layout.columns, their_texts, side)
    roles += [Role("words", (), fallbacks=TEXT), Role("annotator", ("annotator", "annotator_id") if side.task else ())]
    decision = decide(grid.format, columns, roles, side, grid.file)
    if decision is None:
        return None
    side.account(decision, grid.file, "span key")
    check_unread_keys(columns, their_rows, decision, side, grid.file)
    if "verdict" in decision.roles or "annotator" in decision.roles:
        for row, own in enumerate(lists):
            if type(own) is list:
                lists[row] = [item for item in own if _is_read(item, decision, side, grid.place(row))]
    words = decision.keys("words")
    is_quoted = bool(words) or "quote" in decision.roles
    return decided_keys(decision, shared_keys(items, columns), words, side, is_quoted=is_quoted)


def _is_read(item: Any, decision: Decision, side: Side, place: Place) -> bool:
    if type(item) is not dict:
        return True
    verdict = decision.roles.get("verdict")
    if verdict and is_turned_down(verdict, item.get(verdict), side):
        return False
    author = item.get(decision.roles.get("annotator"))
    if author is None:
        return True
    case = place.file, place.line, place.record
    return side.annotators.is_chosen(str(author)) and side.annotators.is_first(str(author), case, place)


def _hold_spans(values: Sequence[Any], layout: Layout) -> bool:
    """Whether a column has lists of labelled spans, as tokens and relations are not."""
    first = next((value[0] for value in values if type(value) is list and value), None)
    if type(first) is dict:
        return bool(spelt(flat(layout.rows), first) and spelt((*START, *QUOTE), first) and not spelt(["pos"], first))
    return type(first) is list and list(map(type, first)) == [int, int, str]


def _is_export(record: Record, key: str) -> bool:
    """Whether a record has entities and events, which are read as a note."""
    if not key:
        return ("entities" in record and "relations" not in record) or ("events" in record and "text" in record)
    return key in ("entities", "events") and "entities" in record and "events" in record
