"""The documents of one side of the suite relations, from files in any of the formats."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from benchreg import is_missing
from benchreg_text._corpus.annotations import Relation
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import Columns, Decision, Role, decide, flat, named_columns, spelt
from benchreg_text._corpus.document import SAVED_VERSION, Document, Layout, identified
from benchreg_text._corpus.fields import fold_key, plain, spelling
from benchreg_text._corpus.grid import Grid, columns_of
from benchreg_text._corpus.layouts import parse_lists
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import ID, TEXT, record_id
from benchreg_text._corpus.span_rows import grouped_rows, id_headings, take_text
from benchreg_text._corpus.verdicts import is_turned_down
from benchreg_text._formats.general import checked_ids
from benchreg_text._formats.inputs import chosen_grid, side_formats, tool_documents
from benchreg_text._formats.side import Side
from benchreg_text._relations.keys import ENDS, UNRELATED, USUAL_KEYS, Keys, relation_of, relation_roles

SPAN_LISTS = ("spans", "entities", "ents")

_SPANS = [SPAN_LISTS, ("mentions", "annotations", "denotations"), ("label", "labels")]
_TEXT = Role("text", (), fallbacks=[TEXT, "sentence"], joins=True)
_DIGEST = Role("text_digest", ["text_digest"])
_ROWS = Layout(lists=(), row_ids=(*ID[1:], "id"))
_HEADINGS = [*ID, *TEXT, "text_digest", "relations", *flat(list(USUAL_KEYS.values()))]
_ROLES = {"id", "text", "text_digest", "annotator", "relations", "spans", "verdict", *USUAL_KEYS}
_YES = {"1", "true", "yes", "y", "accept", "positive"}
_NO = {"0", "-1", "false", "no", "n", "reject", "negative"}
# Under these headings, a yes or a no says whether the row is a relation at all.
_ANSWERS = (
    *("label", "relation", "related", "is_related", "has_relation", "is_relation"),
    *("linked", "holds", "answer", "value", "valid", "is_valid", "is_true"),
)


def side_documents(side: Side) -> Iterator[Document]:
    """Each document, with its spans as `items` and its `relations`, whose ends are as the file gives them."""
    for name in sorted(side.columns.keys() - _ROLES):
        mend = "the names are id, text, relations, spans, label, head, tail, head_start, head_end and the like"
        side.root.invalid(f"{side.root.codes.columns_option} has the name {name}, which nothing reads", mend)
    for file, tool in side_formats(side):
        if tool is None:
            yield from checked_ids(_general_documents(file, side), side.is_gold)
            continue
        for document in tool_documents(tool, file, side):
            for relation in document.relations:
                relation.head, relation.tail = _tool_end(relation.head), _tool_end(relation.tail)
            yield document


def _tool_end(end: Any) -> Any:
    return {"concept": end} if type(end) is str else end


def _general_documents(file: DataFile, side: Side) -> Iterable[Document]:
    grid = chosen_grid(file, side, _HEADINGS)
    if grid is None or not len(grid):
        return ()
    own = ["gold_relations", "gold"] if side.is_gold else ["predicted_relations", "predictions", "predicted"]
    named = named_columns(grid.columns, ["relations", "spans"], side)
    if grid.is_table:
        parse_lists(grid, [*own, "relations", *SPAN_LISTS, *named.values()])
    lists = Role("relations", own, _are_lists, fallbacks=["relations"], joins=True)
    if "relations" in named or any(_are_lists(grid.columns[key]) for key in spelt([*own, "relations"], grid.columns)):
        return _record_documents(grid, lists, side)
    return _row_documents(grid, side)


def _are_lists(values: Sequence[Any]) -> bool:
    return any(type(plain(value)) in (list, tuple) for value in values)


def _could_be_spans(values: Sequence[Any]) -> bool:
    """A list of plain names or numbers is no list of spans."""
    first = next((value[0] for value in map(plain, values) if type(value) in (list, tuple) and value), None)
    return _are_lists(values) and not isinstance(first, str | int | float)


def _record_documents(grid: Grid, lists: Role, side: Side) -> Iterator[Document]:
    """One record for each text."""
    if side.is_gold:
        side.root.source.expect_cases(len(grid))
    own_spans = ["gold_spans", "gold_entities"] if side.is_gold else ["predicted_spans", "predicted_entities"]
    roles = [lists, Role("spans", own_spans, _could_be_spans, fallbacks=_SPANS, joins=True), _TEXT]
    roles += [Role("id", ID, joins=True), _DIGEST, Role("schema_version", ["schema_version"])]
    decision = decide(grid.format, grid.columns, roles, side, grid.file)
    if decision is None:
        return
    side.account(decision, grid.file, grid.noun)
    values = {}
    for role in roles:
        values[role.name] = [plain(value) for value in decision.values(role.name, grid.columns, len(grid))]
    keys = _item_keys(values["relations"], grid, side)
    if keys is None:
        return
    if not side.is_gold and decision.roles["relations"] == "relations" and "relations" not in side.columns:
        others = (grid.columns[key] for key in decision.left_out)
        if any(_hold_relations(own) and own != values["relations"] for own in others):
            side.root.source.shared["other_answers"] = "relations:KEY"
    for row, items in enumerate(values["relations"]):
        place, text, digest = grid.place(row), values["text"][row], values["text_digest"][row]
        if type(items) not in (list, tuple) or any(type(item) is not dict for item in items):
            mend = 'write it as "relations": [{"label": ..., "head": ..., "tail": ...}], with [] where there is none'
            place.invalid("a record lacks its list of relations, or one of them is not an object", mend)
            continue
        if digest is not None and values["schema_version"][row] not in (None, SAVED_VERSION):
            place.invalid(f"saved predictions are not of version {SAVED_VERSION}", "read them with a newer benchreg")
        name = record_id(values["id"][row], place)
        document = Document(place, name, text, values["spans"][row] or [], grid.record(row), key="spans")
        document.counts_utf16 = decision.roles.get("spans") == "entities"
        document.relations = [relation_of(item, keys) for item in items if _is_kept(item, keys, side)]
        if identified(document, digest):
            yield document


def _hold_relations(values: Sequence[Any]) -> bool:
    first = next((value[0] for value in values if type(value) is list and value), None)
    return type(first) is dict and relation_of(first, USUAL_KEYS).tail is not None


def _item_keys(lists: Sequence[Any], grid: Grid, side: Side) -> Keys | None:
    """Decide on the keys of the relations in these `lists`."""
    items = [item for own in lists if type(own) in (list, tuple) for item in own if type(item) is dict]
    if not items:
        # A system that found nothing has no keys that an option could match.
        side.keys_met.update(fold_key(key) for name, key in side.columns.items() if name in USUAL_KEYS)
        return {}
    columns = columns_of(items)
    decision = decide(grid.format, columns, relation_roles(columns, is_gold=side.is_gold), side, grid.file)
    if decision is None or not _is_complete(decision, columns, grid.file):
        return None
    side.account(decision, grid.file, "relation key")
    return {role: decision.keys(role) for role in decision.roles}


def _row_documents(grid: Grid, side: Side) -> Iterator[Document]:
    """One row for each relation. A row with nothing but an ID or a text names a text that has none."""
    found = decide(grid.format, grid.columns, [_TEXT], side, grid.file)
    if found is None:
        return
    texts = [plain(text) for text in found.values("text", grid.columns, len(grid))]
    roles = [_TEXT, _DIGEST, Role("id", id_headings(grid, _ROWS, texts, side))]
    roles += relation_roles(grid.columns, is_gold=side.is_gold)
    roles.append(Role("spans", SPAN_LISTS, _are_lists))
    decision = decide(grid.format, grid.columns, roles, side, grid.file)
    if decision is None or not _is_complete(decision, grid.columns, grid.file):
        return
    is_plain_id = fold_key(decision.roles.get("id", "")) == "id" and "id" not in side.columns
    if side.is_gold and is_plain_id and _numbers_its_rows(grid, decision, texts):
        mend = "if it numbers the relations, remove it or add a note_id; if each row is a case, add --set columns=id:id"
        grid.file.invalid("one text's relations stand in several rows, each with another id", mend)
        return
    side.account(decision, grid.file, grid.noun)
    keys = {role: decision.keys(role) for role in decision.roles}
    pick = side.root.source.pick_attributes
    picked = pick({heading: heading for heading in grid.columns}).values() if side.is_gold else ()
    columns = {heading: grid.columns[heading] for heading in (*flat(list(keys.values())), *picked)}
    records = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    for document, rows in grouped_rows(grid, decision, texts):
        own_texts = [texts[row] for row in rows]
        if document.text is None and any(own_texts) and not take_text(document, own_texts, False):
            continue
        document.record = records[rows[0]]
        relations = []
        for row in rows:
            for key in keys.get("spans", ()):
                _take_spans(document, plain(records[row][key]), grid.place(row))
            if picked:
                document.hold_attributes(pick(records[row]), grid.place(row))
            relation = relation_of(records[row], keys, grid.lines[row])
            if not _is_blank(relation) and _is_kept(records[row], keys, side):
                relations.append(relation)
        document.relations = relations
        yield document


def _take_spans(document: Document, spans: Any, place: Place) -> None:
    """Each row may repeat its text's list of spans, to which its ends refer."""
    if spans and document.items and spans != document.items:
        place.invalid("the rows of one text have different lists of spans", "give each row the same list")
    elif spans:
        document.items, document.key = spans, "spans"


def _is_blank(relation: Relation) -> bool:
    """Whether a row only says that its text has no relation."""
    given: list[Any] = [relation.head, relation.tail]
    ends = [end.get("quote", end) if type(end) is dict else end for end in given]
    if ends == [None, None] and UNRELATED.fullmatch(spelling(relation.label)):
        return True
    return all(is_missing(part) for part in (relation.label, *ends))


def _numbers_its_rows(grid: Grid, decision: Decision, texts: Sequence[Any]) -> bool:
    """Whether each row has an ID of its own, while several rows give one text different relations."""
    names = list(map(spelling, decision.values("id", grid.columns, len(grid))))
    if len(set(names)) < len(names):
        return False
    ends = [grid.columns[key] for role, key in decision.roles.items() if role.startswith(ENDS)]
    given = [(text, repr(cells)) for text, *cells in zip(texts, *ends, strict=True) if type(text) is str]
    return len(set(given)) > len({text for text, _ in given})


def _is_kept(item: dict[str, Any], keys: Keys, side: Side) -> bool:
    return not any(is_turned_down(key, item.get(key), side, "relation") for key in keys.get("verdict", ()))


def _is_complete(decision: Decision, columns: Columns, file: Place) -> bool:
    """Whether the roles that are filled make a relation, and nothing that is left out changes what it says."""
    roles = decision.roles
    lacking = [] if "label" in roles else ["label"]
    for end in ENDS:
        if roles.keys().isdisjoint((end, f"{end}_start", f"{end}_quote", f"{end}_concept", f"{end}_id")):
            lacking.append(end)
        elif (f"{end}_start" in roles) != (f"{end}_end" in roles):
            lacking.append(f"{end}_end" if f"{end}_start" in roles else f"{end}_start")
    if lacking:
        form = "give each text a list under relations, or rows of label, head_start, head_end, tail_start and tail_end"
        file.invalid(f"the file's relations have no {' or '.join(lacking)}", file.naming(*lacking, otherwise=form))
        return False
    is_binary = _values(columns[roles["label"]]) <= _YES | _NO
    for heading in () if is_binary else spelt(_ANSWERS, decision.left_out):
        answers = _values(columns[heading])
        if answers <= _YES | _NO and answers & _NO:
            cause = f"{heading} says yes or no of each relation, and the noes would be scored as relations"
            file.invalid(cause, "keep only the relations that hold, or rename it if it means something else")
            return False
    for heading in spelt(["direction", "reversed", "is_reversed"], decision.left_out):
        if len(_values(columns[heading])) > 1:
            mend = "put each relation's head first, and remove it"
            file.invalid(f"{heading} seems to turn some relations round, and is not read", mend)
            return False
    return True


def _values(cells: Sequence[Any]) -> set[str]:
    return {spelling(cell).lower() for cell in cells} - {""}
