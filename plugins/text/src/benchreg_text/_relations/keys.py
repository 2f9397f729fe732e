"""Which keys or columns hold the parts of a relation, and the relation that a record with those keys gives."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from benchreg import is_missing
from benchreg_text._corpus.annotations import Relation
from benchreg_text._corpus.decision import Names, Role, flat, spelt
from benchreg_text._corpus.fields import CONFIDENCE, Fields
from benchreg_text._corpus.layouts import parsed_list
from benchreg_text._corpus.verdicts import verdict_role

#: For each role, the keys to look under.
Keys: TypeAlias = Mapping[str, Sequence[str]]

ENDS = ("head", "tail")
#: The names that a head and a tail may have.
_NAMES = (
    ENDS,
    *(("head", "child"), ("arg1", "arg2"), ("subject", "object"), ("subj", "obj")),
    *(("source", "target"), ("from", "to"), ("entity1", "entity2"), ("e1", "e2")),
)
#: What may follow an end's name in a heading, as in head_start.
PARTS = {
    "start": ("start", "start_char", "start_offset", "begin"),
    "end": ("end", "end_char", "end_offset"),
    "quote": ("quote", "text", "mention"),
    "label": ("label", "type"),
    "concept": ("concept", "concept_id", "cui", "mesh"),
    "id": ("id",),
}
_PART_ROLES = {end: [(part, f"{end}_{part}") for part in PARTS] for end in ENDS}
#: Labels that may say that two spans are not related.
UNRELATED = re.compile(r"none|(?:no|not|un)[ _-]?rel(?:ations?|ated)?|negative", re.IGNORECASE)

_LABEL: Names = [("label", "relation", "relation_type", "relation_label", "predicate"), "type", "labels"]
_GOLD_LABEL = ("gold_label", "true_label", "gold_relation", "true_relation", "y_true", "gold")
_PREDICTED_LABEL = (
    *("predicted_label", "pred_label", "predicted_relation", "pred_relation"),
    *("prediction", "predicted", "y_pred", "pred"),
)
# Beside these, a bare head may be the number of a token.
_WHOLE_SPANS = {"head": ("head_span",), "tail": ("tail_span", "child_span")}


def relation_roles(headings: Collection[str], *, is_gold: bool) -> list[Role]:
    """The roles among one side's `headings`. A system's own label comes first, since the gold's may stand beside it."""
    roles = [Role("label", _GOLD_LABEL if is_gold else _PREDICTED_LABEL, fallbacks=_LABEL, joins=True)]
    pairs = _names_in_use(headings)
    for position, end in enumerate(ENDS):
        names = list(dict.fromkeys(pair[position] for pair in pairs))
        roles.append(Role(end, _WHOLE_SPANS[end], fallbacks=names, joins=True))
        for part, endings in PARTS.items():
            usual = [f"{name}_{ending}" for name in names for ending in endings]
            roles.append(Role(f"{end}_{part}", usual, joins=True))
    roles.append(verdict_role(()) if is_gold else Role("confidence", CONFIDENCE, joins=True))
    return roles


def _names_in_use(headings: Collection[str]) -> Sequence[tuple[str, str]]:
    """A name such as source or subject_id means an end only beside its partner, and where no head and tail do."""
    endings = ["", "span", *flat(list(PARTS.values()))]
    pairs = []
    for pair in _NAMES:
        if all(spelt([f"{name}_{ending}" for ending in endings], headings) for name in pair):
            pairs.append(pair)
    return [ENDS] if ENDS in pairs else pairs or _NAMES


#: Every key that an extractor may use.
USUAL_KEYS: Keys = {role.name: [*role.headings, *flat(role.fallbacks)] for role in relation_roles((), is_gold=False)}


def relation_of(item: Any, keys: Keys, line: int | None = None) -> Relation:
    """The relation in a mapping or an object. Its ends are as they were given, and None where they are missing."""
    fields = Fields(item)
    label = fields.get(*keys.get("label", ()))
    if type(label) is list and len(label) == 1:
        label = label[0]
    head, tail = _end("head", fields, keys), _end("tail", fields, keys)
    return Relation(label, head, tail, confidence=fields.get(*keys.get("confidence", ())), line=line)


def _end(name: str, fields: Fields, keys: Keys) -> Any:
    whole = fields.get(*keys.get(name, ()))
    if type(whole) is str and whole.startswith(("[", "(", "{")):
        # A cell of a table may hold a pair of offsets, or an object.
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            parsed = parsed_list(whole)
            if type(parsed) is dict or (type(parsed) in (list, tuple) and len(parsed) > 1):
                whole = parsed
    parts = {}
    for part, role in _PART_ROLES[name]:
        value = fields.get(*keys[role]) if role in keys else None
        # Beside offsets, a missing value is written so. On its own, NA may well be the note's word.
        if value is not None and not (part != "quote" and is_missing(value)):
            parts[part] = value
    if whole is None:
        return parts["id"] if parts.keys() == {"id"} else parts or None
    if not parts:
        return whole
    if type(whole) is dict:
        return parts | whole
    if type(whole) in (list, tuple):
        return dict(zip(("start", "end", "label"), whole, strict=False)) | parts
    if type(whole) is str and parts.keys() & {"start", "concept"}:
        return {"text": whole, **parts}
    return whole
