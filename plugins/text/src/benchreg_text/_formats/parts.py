"""What several tools' readers share: a text's IDs, a span's object, and the account of a record's keys."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from attrs import frozen

from benchreg import ShapeError, fold_name, is_missing, parse_json
from benchreg_text._corpus.annotations import Relation, Span
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import Decision, named_columns, spelt
from benchreg_text._corpus.fields import CONFIDENCE, Fields, fold_key, spelling
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import END, ID, QUOTE, START, Record, record_id
from benchreg_text._formats.side import Side
from benchreg_text._options import read_columns
from benchreg_text._schema import CONCEPT_KEYS

#: The keys under which a system's output may stand beside the gold.
PREDICTED = ("predictions", "predicted", "prediction", "predicted_labels", "predicted_label", "pred", "y_pred")

_CONCEPT_KEYS = frozenset(map(fold_key, CONCEPT_KEYS))


def objects(owner: Record, key: str, place: Place, tool: str) -> list[Record]:
    """The list of objects that a `tool` writes under `key`. It is empty if it is missing, or after a fault."""
    items = owner.get(key) or []
    if type(items) is list and all(type(item) is dict for item in items):
        return items
    place.invalid(f"{key} in the {tool} file is not a list of objects", "export it again, and leave the file as it is")
    return []


def whole_json(file: DataFile) -> list[tuple[Record, Place]]:
    """The records of a file that may be one object with a whole corpus in it, and so larger than a record may be."""
    if file.is_stream or not file.head.startswith("{") or file.suffix in (".jsonl", ".ndjson"):
        return list(file.records())
    content = file.text()
    if content is None:
        return []
    try:
        return [(parse_json(content, allow_nan=True), file.place)]
    except ShapeError:
        # It may be JSON Lines. If it is not, this names the fault.
        return list(file.records())


def listed_values(value: Any) -> list[Any]:
    """A list as it is, a lone value in a list, and nothing for a missing one."""
    if type(value) is list:
        return value
    return [] if value is None or value == "" else [value]


def all_keys(records: Iterable[Record]) -> list[str]:
    """The keys of any of the records, in the order in which they first come."""
    keys: Record = {}
    for record in records:
        keys.update(record)
    return list(keys)


def named_key(keys: Collection[str], side: Side, *roles: str) -> str | None:
    """The one of a file's `keys` that the option `columns` names for any of these roles."""
    return next(iter(named_columns(keys, roles, side).values()), None)


@frozen
class Numbering:
    """How a file's texts are named. `keys` are those of its imported IDs, and None stands for the tool's own number.

    The first is the ID. Predictions may use any of the others instead.
    """

    keys: Sequence[str | None]

    def ids(self, imported: Record, number: Any, place: Place) -> tuple[str | None, list[str]]:
        """One text's ID and its other IDs. Where an imported one is blank, the tool's `number` stands in."""
        found = []
        for key in self.keys:
            value = None if key is None else imported.get(key)
            found.append(record_id(number if is_missing(value) else value, place))
        return found[0], [name for name in found[1:] if name is not None]


def choose_numbering(
    imported: Sequence[Record], numbers: Sequence[Any], texts: Sequence[Any], side: Side, usual: Sequence[str] = ID
) -> Numbering:
    """An ID that was imported under one of the `usual` keys wins over the tool's number, unless texts share it."""
    keys = all_keys(imported)
    named = named_key([*keys, "task", "id"], side, "id")
    if named is not None:
        return Numbering([named if named in keys else None])
    candidates = [key for key in spelt(usual, keys) if _names_texts(key, imported, texts)]
    if candidates and not side.is_gold:
        return Numbering([_nearest_to_gold(candidates, imported, numbers, side)])
    if len(candidates) > 1:
        # A plain id on the other side may be any of them, so only another name settles it.
        candidates.sort(key=lambda key: fold_key(key) == "id" or fold_key(key) not in side.other_keys)
    further = [key for key in keys if key not in candidates and _is_further_id(key, imported, texts, side)]
    return Numbering([*candidates, None, *further])


def _is_further_id(key: str, imported: Sequence[Record], texts: Sequence[Any], side: Side) -> bool:
    """Whether predictions could know the texts by a key such as report_id."""
    if not side.is_gold or not fold_name(str(key)).endswith("_id"):
        return False
    values = [record.get(key) for record in imported]
    if not all(type(value) in (str, int) and value != "" for value in values):
        return False
    return _names_texts(key, imported, texts) and not side.root.source.pick_attributes.names_cluster(key)


def _nearest_to_gold(
    candidates: Sequence[str], imported: Sequence[Record], numbers: Sequence[Any], side: Side
) -> str | None:
    """Predictions carry their texts, so a wrong choice here is refused when they are paired."""
    known = set().union(*side.other_ids.values())

    def rank(key: str | None) -> tuple[int, bool]:
        values = numbers if key is None else [record.get(key) for record in imported]
        names = ("id", "task") if key is None else (fold_key(key),)
        return len(known.intersection(map(spelling, values))), side.gold_key("id") in names

    choices: list[str | None] = [*candidates, None]
    return max(choices, key=rank)


def _names_texts(key: str, imported: Sequence[Record], texts: Sequence[Any]) -> bool:
    text_of: dict[str, Any] = {}
    for record, text in zip(imported, texts, strict=True):
        value = record.get(key)
        if not is_missing(value) and text_of.setdefault(spelling(value), text) != text:
            return False
    return bool(text_of)


def account_for_keys(keys: Iterable[str], roles: Mapping[str, Any], side: Side, file: Place, title: str) -> None:
    """Tell the user which keys have a role, and that the rest of `keys` are left out, unless they group the cases."""
    source = file.source
    grouping = {fold_key(name) for name in (*source.pick_attributes.reserved, source.options.get("per") or "")}
    others = []
    for key in keys:
        if fold_key(key) not in grouping and not source.pick_attributes.names_cluster(key):
            others.append(key)
    filled = {role: listed_values(own) for role, own in roles.items() if own}
    firsts = {role: own[0] for role, own in filled.items()}
    joined = {role: tuple(own[1:]) for role, own in filled.items()}
    used = set().union(*filled.values())
    left_out = tuple(key for key in others if key not in used)
    _refuse_unread_option(left_out, side, file, title)
    side.account(Decision(title, firsts, left_out, joined=joined), file, "key")


def _refuse_unread_option(left_out: Sequence[str], side: Side, file: Place, title: str) -> None:
    """An option may not name a key as the answers in vain. `columns` may be meant for the other side."""
    roles = ("label", "labels") if side.task == "labels" else ("spans",)
    own = side.columns if side.is_gold else read_columns(file.source.prediction_options, "prediction_columns")
    for role, key in named_columns(left_out, roles, side).items():
        if role in own and not (side.is_gold and fold_key(key) in side.other_keys):
            cause = f"{file.codes.columns_option} names {own[role]}, and {title}'s reader takes no {side.task} from it"
            option = "format" if side.is_gold else "prediction_format"
            file.invalid(cause, f"to read the file as plain records, add --set {option}=json")


def span_of(item: Any, place: Place) -> Span | None:
    """The span in an object, or in a list of start, end and label. None after a fault."""
    if type(item) in (list, tuple) and len(item) == 3:
        return Span(item[2], item[0], item[1])
    if type(item) is not dict:
        mend = "give each a label, a start and an end; the suite labels scores the labels of a whole text"
        place.invalid("a span is neither an object nor a list of start, end and label", mend)
        return None
    fields = Fields(item)
    quote = fields.get(*QUOTE, "text")
    nested = item.get("attributes")
    attributes = item | nested if type(nested) is dict else item
    return Span(
        item.get("label"),
        fields.offset(*START),
        fields.offset(*END),
        quote if type(quote) is str else None,
        confidence=fields.get(*CONFIDENCE),
        attributes=attributes,
        concepts=concepts_in(attributes),
    )


def relations_by_id(links: Iterable[tuple[Any, Any, Any]], spans: Sequence[Span], side: Side) -> list[Relation]:
    """The relations for `links` of a label and the IDs of a head and a tail. One that lacks an end is broken."""
    by_id = {span.id: span for span in spans if span.id}
    relations = []
    for label, head_id, tail_id in links:
        head = by_id.get(spelling(head_id))
        tail = by_id.get(spelling(tail_id))
        if head and tail:
            relations.append(Relation(label, head, tail))
        else:
            side.drop_broken_relations()
    return relations


def concepts_in(attributes: Mapping[str, Any]) -> list[str]:
    """The concept IDs among a span's attributes."""
    for name, value in attributes.items():
        if fold_key(name) in _CONCEPT_KEYS:
            found = [spelling(one) for one in listed_values(value)]
            if any(found):
                return [one for one in found if one]
    return []


def follow_columns(spans: Sequence[Span], side: Side) -> None:
    """Give each span the label, confidence, concept or attribute that the option `columns` takes from another key."""
    roles = [role for role in side.columns if role not in ("id", "text", "spans")]
    for span in spans if roles else ():
        attributes = dict(span.attributes or {})
        for role, key in named_columns(attributes, roles, side).items():
            value = attributes[key]
            if role in ("label", "start", "end", "quote", "confidence"):
                setattr(span, role, value[0] if type(value) is list and len(value) == 1 else value)
            elif role == "concept":
                span.concepts = concepts_in({role: value})
            span.attributes = {**(span.attributes or {}), role: value}
