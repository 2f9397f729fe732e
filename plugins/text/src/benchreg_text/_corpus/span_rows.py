"""A table, or records, with one span a row."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from benchreg import is_missing
from benchreg_text._corpus.decision import Decision, Role, decide, named_columns, other_id_headings, spelt
from benchreg_text._corpus.document import OTHER_SUITES, Document, Layout, identified
from benchreg_text._corpus.fields import as_offset, plain, plain_values, spelling
from benchreg_text._corpus.grid import Grid, RowPlaces
from benchreg_text._corpus.records import END, START, TEXT, Record, record_id
from benchreg_text._corpus.span_keys import POSITION, decided_keys, shared_keys, span_roles
from benchreg_text._corpus.unread_keys import check_numbering, check_unread_keys
from benchreg_text._corpus.verdicts import is_turned_down

if TYPE_CHECKING:
    from benchreg_text._formats.side import Side

#: Headings for a system's label. Beside a label, they may as well say whether the row was predicted.
ANSWERS = ("prediction", "predicted", "y_pred")

_ENDS = ("start", "end")


def row_documents(grid: Grid, layout: Layout, side: Side) -> Iterator[Document]:
    """A document for each text that the rows name. Those of one text need not be together."""
    decision = _decided(grid, layout, side)
    if decision is None or not _is_complete(grid, decision, layout):
        return
    if side.is_gold and side.task == "spans":
        _expect_texts(grid, decision, side)
    side.account(decision, grid.file, grid.noun)
    _count_stray_cells(grid, decision, layout, side)
    rivals = () if side.is_gold or "label" in side.columns else spelt(ANSWERS, decision.left_out)
    if any(grid.columns[heading] != grid.columns[decision.roles["label"]] for heading in rivals):
        side.root.source.shared["other_answers"] = "label:HEADING"
    texts = plain_values(decision.values("text", grid.columns, len(grid)))
    if decision.left_out:
        notes = decision.values("id", grid.columns, len(grid)) if "id" in decision.roles else texts
        check_unread_keys(grid.columns, list(map(spelling, notes)), decision, side, grid.file)
        check_numbering(grid.columns, decision, side, grid.file)
    items = _items(grid, decision, side)
    has_texts = any(type(text) is str and text for text in texts)
    starts, ends = (map(_offset, decision.values(role, grid.columns, len(grid))) for role in _ENDS)
    are_words = has_texts and _are_words(texts, starts, ends)
    # Under a heading such as sentence, a text is no span's words, and alignment has nothing to hold it to.
    is_held = "text" in side.columns or bool(spelt(TEXT, decision.keys("text")))
    words = decision.keys("text") if is_held else ()
    in_file = items[0] if grid.is_table else shared_keys(items, grid.columns)
    keys = decided_keys(decision, in_file, words, side, is_quoted=are_words or "quote" in decision.roles)
    gives_texts = side.is_gold and has_texts and not are_words
    pick = side.root.source.pick_attributes
    has_attributes = side.is_gold and bool(pick.names or pick(dict.fromkeys(grid.columns)))
    verdict = decision.roles.get("verdict")
    for document, rows in grouped_rows(grid, decision, texts):
        if gives_texts and document.text is None and not take_text(document, [texts[row] for row in rows], is_held):
            continue
        document.record, document.span_keys = items[rows[0]], keys
        for row in rows[1:] if has_attributes else ():
            document.hold_attributes(pick(items[row]), grid.place(row))
        if verdict:
            rows = [row for row in rows if not is_turned_down(verdict, items[row].get(verdict), side)]
        if layout.joins_repeats and len(rows) > 1 and "start" in decision.roles:
            rows = _without_repeats(rows, grid, decision.roles["start"], side)
        document.items = [items[row] for row in rows]
        document.places = RowPlaces(grid, rows)
        yield document


def _expect_texts(grid: Grid, decision: Decision, side: Side) -> None:
    """Refuse too many texts before their rows are checked."""
    names = decision.values("id" if "id" in decision.roles else "text", grid.columns, len(grid))
    limit = side.root.source.case_limit
    if limit and len(grid) > limit[0]:
        side.root.source.expect_cases(len({str(name) for name in names if type(name) in (str, int)}))


def _decided(grid: Grid, layout: Layout, side: Side) -> Decision | None:
    columns = grid.columns
    tiers: Any = layout.texts
    candidates = spelt(TEXT, columns)
    starts, ends = spelt(START, columns), spelt(END, columns)
    if len(candidates) > 1 and starts and ends:
        # Beside note_text, text is often the span's own words.
        offsets = _offsets(columns[starts[0]]), _offsets(columns[ends[0]])
        tiers = [[heading for heading in candidates if not _are_words(columns[heading], *offsets)] or candidates]
    text = Role("text", (), fallbacks=tiers)
    first = decide(grid.format, columns, [text], side, grid.file)
    if first is None:
        return None
    texts = first.values("text", columns, len(grid))
    name = Role("id", id_headings(grid, layout, texts, side), fallbacks=[other_id_headings(columns, side)])
    roles = [text, Role("text_digest", ["text_digest"]), name]
    roles += span_roles(columns, layout.rows, layout.columns, texts, side)
    return decide(grid.format, columns, roles, side, grid.file)


def id_headings(grid: Grid, layout: Layout, texts: Sequence[Any], side: Side) -> Sequence[str]:
    """Beside another ID that groups the rows differently, id is the span's own, if the other can be the text's."""
    own = spelt(["id"], grid.columns)
    others = [heading for heading in spelt(layout.row_ids, grid.columns) if heading not in own]
    others = [heading for heading in others if not all(map(is_missing, map(plain, grid.columns[heading])))]
    if not own or not others:
        return layout.row_ids
    ids = list(map(spelling, grid.columns[own[0]]))
    groupings = [list(map(spelling, grid.columns[heading])) for heading in others]
    if any(_follows(ids, names) and _follows(names, ids) for names in groupings):
        return layout.row_ids
    if side.other_ids and not any(side.could_pair(names) for names in groupings):
        return layout.row_ids
    starts, ends = spelt(START, grid.columns), spelt(END, grid.columns)
    are_words = (
        starts and ends and _are_words(texts, _offsets(grid.columns[starts[0]]), _offsets(grid.columns[ends[0]]))
    )
    if starts and not are_words and side.is_gold and not any(_follows(texts, names) for names in groupings):
        return own if _follows(texts, ids) else others
    # An id that several rows share, and that never crosses the other column, may be a note's beside its patient's.
    return layout.row_ids if len(set(ids)) < len(ids) and _follows(groupings[0], ids) else others


def _follows(values: Sequence[Any], keys: Sequence[str]) -> bool:
    """Whether rows with the same key have the same value, where they have any."""
    pairs = {(key, value) for key, value in zip(keys, values, strict=True) if type(value) is str}
    return len(pairs) == len({key for key, _ in pairs})


def _is_complete(grid: Grid, decision: Decision, layout: Layout) -> bool:
    """Whether it has the columns that every row would need. The fix names all that is missing."""
    roles, file = decision.roles, grid.file
    has_location = "quote" in roles or "span" in roles or ("start" in roles and ("end" in roles or "length" in roles))
    label = layout.label_role
    lacking = [] if has_location else [name for name in _ENDS if name not in roles]
    lacks_label = "label" not in roles and (layout.needs_label or not has_location)
    lacking = [label, *lacking] if lacks_label else lacking
    if not grid.is_table and lacks_label:
        layout.report_no_list(grid.place(0))
    elif roles.keys().isdisjoint(("id", "text", "text_digest")):
        mend = file.naming("id", *lacking, otherwise="add one, to name each row's case")
        file.invalid("the table has no column id, text or text_digest", mend)
    elif lacks_label:
        mend = file.naming(*lacking, otherwise="add it, or rename its heading")
        file.invalid(f"the table has no column {label}", f"{mend}; {OTHER_SUITES}")
    elif grid.is_table and not (has_location or ("id" in roles and "text" in roles)):
        mend = file.naming(*lacking, otherwise="add those columns: a span's own words go under quote")
        file.invalid("the table has neither start and end nor quote", mend)
    else:
        return True
    return False


def _count_stray_cells(grid: Grid, decision: Decision, layout: Layout, side: Side) -> None:
    """A row with no label only names its text, so an attribute there belongs to nothing."""
    labels = decision.values("label", grid.columns, len(grid))
    for name in layout.columns:
        cells = zip(labels, decision.values(name, grid.columns, len(grid)), strict=True)
        count = sum(label is None and not is_missing(plain(cell)) for label, cell in cells)
        if count:
            side.leave_out("stray cell", count)


def _items(grid: Grid, decision: Decision, side: Side) -> Sequence[Record]:
    """The rows as records. Those of a table have only the columns that something reads, with offsets as numbers."""
    if not grid.is_table:
        return grid.records
    picked = side.root.source.pick_attributes({heading: heading for heading in grid.columns})
    named = named_columns(grid.columns, side.columns, side)
    headings = [*(key for role in decision.roles for key in decision.keys(role)), *picked.values(), *named.values()]
    if "start" not in decision.roles:
        headings += filter(POSITION.search, decision.left_out)
    columns = {heading: grid.columns[heading] for heading in headings}
    for role in _ENDS:
        for heading in decision.keys(role):
            columns[heading] = _offsets(columns[heading])
    # Filling them a column at a time takes half as long as making each from its row.
    records: list[Record] = [{} for _ in range(len(grid))]
    for heading, column in columns.items():
        for record, cell in zip(records, column, strict=True):
            record[heading] = cell
    return records


def _offsets(cells: Sequence[Any]) -> list[Any]:
    if set(map(type, cells)) <= {str, type(None)}:
        known = {cell: _offset(cell) for cell in set(cells)}
        return list(map(known.__getitem__, cells))
    return list(map(_offset, cells))


def _offset(cell: Any) -> Any:
    return as_offset(plain(cell))


def _are_words(texts: Sequence[Any], starts: Iterable[Any], ends: Iterable[Any]) -> bool:
    """Whether a column has each span's own words, and not its whole text."""
    is_inside = False
    for text, start, end in zip(texts, starts, ends, strict=True):
        if type(text) is str and text:
            if type(start) is not int or type(end) is not int or len(text) != end - start:
                return False
            is_inside = is_inside or start > 0
    return is_inside


def grouped_rows(grid: Grid, decision: Decision, texts: Sequence[Any]) -> Iterator[tuple[Document, list[int]]]:
    groups: dict[object, tuple[Document | None, list[int]]] = {}
    names, digests = (decision.values(role, grid.columns, len(grid)) for role in ("id", "text_digest"))
    for row, name in enumerate(names):
        if type(name) is not str or not name.isascii() or not name:
            name = record_id(plain(name) if name != "" else None, grid.place(row))
        digest = None if digests[row] is None or is_missing(digests[row]) else digests[row]
        # Beside an ID, a row's text may be the words of its span, so it cannot name the case.
        text = None if name or digest else texts[row]
        identity = name if name and digest is None else (name, str(digest or text))
        group = groups.get(identity)
        if group is None:
            groups[identity] = identified(Document(grid.place(row), name, text, []), digest), [row]
        else:
            group[1].append(row)
    return ((document, rows) for document, rows in groups.values() if document)


def take_text(document: Document, texts: Sequence[Any], is_held: bool) -> bool:
    """Give a case the text that its rows have, unless that is a fault."""
    first = texts[0]
    if type(first) is str and texts.count(first) == len(texts):
        document.text = first
        return document.place.takes_text(first)
    given = {text for text in texts if type(text) is str}
    if len(given) > 1 and not is_held:
        mend = "give each text an id of its own: offsets count from the start of the text that an id names"
        document.place.invalid("two rows have the same id and different texts", mend)
        return False
    document.text = max(sorted(given), key=len, default="")
    return document.place.takes_text(document.text)


def _without_repeats(rows: list[int], grid: Grid, start: str, side: Side) -> list[int]:
    """A row that is repeated in every cell counts once. One with no offsets may be meant for a later occurrence."""
    starts = grid.columns[start]
    if len({str(starts[row]) for row in rows}) == len(rows):
        return rows
    distinct: dict[object, int] = {}
    for row in rows:
        distinct.setdefault(row if is_missing(plain(starts[row])) else repr(grid.record(row)), row)
    if len(distinct) < len(rows):
        side.leave_out("repeated row", len(rows) - len(distinct))
    return list(distinct.values())
