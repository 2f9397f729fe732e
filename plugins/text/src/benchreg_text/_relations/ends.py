"""From the ends of a document's relations, in whatever form they were given, to offsets or concept IDs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from attrs import define, evolve, field

from benchreg_text._alignment.align import align
from benchreg_text._alignment.mention import Mention, read_mentions
from benchreg_text._alignment.offsets import UTF16, is_whole_word
from benchreg_text._concept_ids import concept_id, concept_ids
from benchreg_text._corpus.annotations import Relation, Span
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import Fields, listed, plain
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import END, QUOTE, START, TEXT
from benchreg_text._formats.parts import concepts_in
from benchreg_text._limits import MAX_RELATIONS, MAX_SPANS
from benchreg_text._relations.rows import Entities, Entity
from benchreg_text._schema import spelling
from benchreg_text._spans.corrections import Shift, settled
from benchreg_text._spans.rows import LABEL, entity_offsets

_SPAN_ID = ("id", "span_id", "entity_id", "ent_id", "mention_id")
_FORMS = "give it as start and end, a quote, a concept, or the id of one of the record's spans"


class Words(NamedTuple):
    """An end with no offsets. It has a `quote`, a `concept` or both. One that `is_bare` may be either."""

    quote: str = ""
    concept: str = ""
    is_bare: bool = False


class Link(NamedTuple):
    """A relation whose ends are `Words`, or the numbers of its document's spans."""

    relation: Relation
    head: int | Words
    tail: int | Words
    place: Place


@define(repr=False, eq=False)
class Linked:
    """A document's spans, checked against its text, and its links. `names` has the number of the span with each ID.

    `listed` is how many of the spans stood in a list of their own. `may_be_shifted` says that nothing has checked how
    their offsets count, and `may_count_tokens` that they seem not to count characters.
    """

    spans: dict[int, Entity] = field(factory=dict)
    links: list[Link] = field(factory=list)
    names: dict[str, int] = field(factory=dict)
    listed: int = 0
    offset_conventions: tuple[str, ...] = ()
    may_be_shifted: bool = False
    may_count_tokens: bool = False
    #: For each span that a relation gives by its place in a list, its own or that of the given spans, that place.
    indexes: dict[int, int] = field(factory=dict)

    @property
    def has_concepts(self) -> bool:
        """Whether any of its spans has a concept ID."""
        return any(span.concepts for span in self.spans.values())

    def settle(self, text: str | None, shift: Shift | None = None) -> None:
        """Apply a `shift`, and drop the blanks at the edges of the spans."""
        for number, span in self.spans.items() if text else ():
            ((_, _, start, end),) = settled([("", "", span.start, span.end)], text, shift)
            if (start, end) != span[:2]:
                self.spans[number] = span._replace(start=start, end=end)


def read_links(
    document: Document,
    text: str | None,
    *,
    is_gold: bool,
    gold_conventions: tuple[str, ...] = (),
    given: Entities | None,
) -> Linked:
    """A `document` against its case's `text`. One that has no spans of its own may refer to those that are `given`."""
    conventions: tuple[str, ...] = ()
    is_general = document.key == "spans" or (not document.items and document.record is not None)
    if document.items is None:
        document, conventions = _from_brat(document, text)
        gold_conventions, is_general = (), False
    items = listed(document.items, MAX_SPANS)
    if items is None:
        document.place.invalid("the spans are not a list", "give a list, or leave them out")
        return Linked()
    if len(items) > MAX_SPANS or len(document.relations) > MAX_RELATIONS:
        cause = f"a case has more than {MAX_SPANS:,} spans or {MAX_RELATIONS:,} relations"
        document.place.too_large(cause, "give each once, or split the text")
        return Linked()
    table = _SpanTable(items, given if given and given.are_given and not items else None)
    linked = Linked(names=table.names, listed=len(items), indexes=table.indexes)
    for relation in document.relations:
        place = document.place.at(relation.line) if relation.line else document.place
        head, tail = table.end(relation.head, place), table.end(relation.tail, place)
        if head is not None and tail is not None:
            linked.links.append(Link(relation, head, tail, place))
    if document.counts_utf16 and text and not text.isascii() and max(text) > "\uffff":
        gold_conventions = gold_conventions or (UTF16,)
    if document.is_saved or table.has_given:
        gold_conventions = ()
    numbers = {id(item): number for number, item in enumerate(table.items)}
    own = evolve(document, items=table.items, places=None)
    mentions = read_mentions(own, text, LABEL, len(table.items))
    for mention in mentions:
        mention.place = table.places.get(numbers[id(mention.fields.item)], mention.place)
    forgives = document.is_standoff
    sound, linked.offset_conventions = align(
        mentions, text, is_gold=is_gold, gold_habits=gold_conventions, forgives=forgives, any_case=True
    )
    linked.offset_conventions = linked.offset_conventions or conventions
    linked.spans = {numbers[id(mention.fields.item)]: _entity(mention) for mention in sound}
    is_quoted = any(mention.quote or mention.words for mention in sound)
    linked.may_be_shifted = is_general and not (is_quoted or document.is_saved or table.has_given)
    linked.may_count_tokens = linked.may_be_shifted and _may_count_tokens(document, text, sound)
    return linked


def _may_count_tokens(document: Document, text: str | None, mentions: Sequence[Mention]) -> bool:
    """Whether a record lists its tokens, and its offsets fit them better than they fit its words."""
    tokens = Fields(document.record or {}).get("tokens", "token", "words")
    if not text or not mentions or type(tokens) is not list or 2 * len(tokens) > len(text):
        return False
    whole = sum(is_whole_word(text, mention.start, mention.end) for mention in mentions)
    return 2 * whole < len(mentions) and all(mention.end <= len(tokens) for mention in mentions)


def _from_brat(document: Document, text: str | None) -> tuple[Document, tuple[str, ...]]:
    """The document with its entities as spans, and how their offsets were counted."""
    if text is None:
        document.place.invalid("BRAT is read against a text, and the gold has none", "give the gold its text")
    note = None if text is None else document.note(text)
    if note is None:
        return evolve(document, items=[]), ()
    spans = []
    for entity in note.entities.values():
        spans.append(Span(entity.type, *entity_offsets(entity, note), concepts=entity.concepts, id=entity.id))
    relations = []
    for relation in note.relations:
        ends: list[Any] = [{"id": getattr(end, "id", "")} for end in (relation.head, relation.tail)]
        relations.append(evolve(relation, head=ends[0], tail=ends[1]))
    if note.events:
        name = "gold" if "_gold_" in note.place.codes.invalid else "predictions"
        note.place.source.account(name, left_out={"event": len(note.events)})
    return evolve(document, items=spans, relations=relations), note.habits


def _entity(mention: Mention) -> Entity:
    item = mention.fields.item
    label = mention.label[0] if type(mention.label) is list and mention.label else mention.label
    concepts = mention.fields.get("concepts", "concept", "kb_id_") or (concepts_in(item) if type(item) is dict else ())
    return Entity(mention.start, mention.end, spelling(label), concept_ids(concepts) if concepts else ())


class _SpanTable:
    """Numbers the spans that a document lists, and then those that stand only in its relations."""

    def __init__(self, items: Sequence[Any], given: Entities | None) -> None:
        self.items: list[Any] = []
        self.places: dict[int, Place] = {}
        self.names: dict[str, int] = {}
        self.has_given = False
        self._given = given
        self._numbers: dict[object, int] = {}
        self._twins: set[str] = set()
        for item in items:
            number = self._add(item, id(item))
            name = spelling(Fields(item).get(*_SPAN_ID))
            if name and self.names.setdefault(name, number) != number:
                self._twins.add(name)
        self.indexes: dict[int, int] = {}
        self._is_by_place = not self.names
        if self._is_by_place:
            self.names = {str(number): number for number in range(len(items))}

    def end(self, given: Any, place: Place) -> int | Words | None:
        """What one end of a relation stands for, or None after a fault."""
        if id(given) in self._numbers:
            return self._numbers[id(given)]
        given = plain(given) if not hasattr(given, "start_char") else given
        if type(given) in (str, int, float):
            return self._named(given, place)
        if type(given) in (list, tuple) and len(given) in (2, 3):
            return self._inline(_as_mapping(given), place)
        fields = Fields(given)
        if fields.get(*START, *END, "span", "unfound") is not None:
            return self._inline(given, place)
        name = spelling(fields.get(*_SPAN_ID))
        quote = fields.get(*QUOTE, *TEXT)
        concept = concept_id(fields.get("concept", "concept_id", "cui"))
        if name and (self._knows(name) or not (quote or concept)):
            return self._referred(name, place)
        if quote or concept:
            return Words(spelling(quote) if type(quote) is not str else quote, concept or concept_id(name))
        place.invalid("a relation lacks its head or its tail", _FORMS)
        return None

    def _named(self, given: str | float, place: Place) -> int | Words | None:
        name = spelling(given)
        if not name:
            place.invalid("a relation lacks its head or its tail", _FORMS)
            return None
        if self._knows(name) or (type(given) is not str and (self.names or self._given)):
            return self._referred(name, place)
        return Words(given if isinstance(given, str) else "", concept_id(name), is_bare=True)

    def _knows(self, name: str) -> bool:
        return name in self.names or (self._given is not None and name in self._given.by_name)

    def _referred(self, name: str, place: Place) -> int | None:
        if name in self._twins:
            place.invalid("a relation refers to an ID that two spans have", "give each span its own", name=name)
        elif name in self.names:
            if self._is_by_place:
                self.indexes[self.names[name]] = self.names[name]
            return self.names[name]
        elif self._given and name in self._given.by_name:
            self.has_given = True
            number = self._inline(self._given.by_name[name]._asdict(), place)
            if name.isdecimal() and "0" in self._given.by_name:
                self.indexes[number] = int(name)
            return number
        else:
            mend = "spans with no id are numbered from 0; a system that links the gold's needs --set given_spans=true"
            place.invalid("a relation refers to a span that is not defined", mend, name=name)
        return None

    def _inline(self, item: Any, place: Place) -> int:
        key = repr(item) if type(item) is dict else id(item)
        if key not in self._numbers:
            self.places[self._add(item, key)] = place
        return self._numbers[key]

    def _add(self, item: Any, key: object) -> int:
        """Each span is an object of its own, by which it is known again once it is aligned."""
        if type(item) in (list, tuple):
            item = _as_mapping(item)
        elif isinstance(item, Mapping):
            item = dict(item)
        elif type(item) is Span and item.label is None:
            item = evolve(item, label="")
        elif Fields(item).get(*LABEL) is None:
            item = {key: Fields(item).get(key) for key in (*START, *END, *QUOTE, "text")}
        self._numbers[key] = len(self.items)
        self.items.append(item)
        return self._numbers[key]


def _as_mapping(parts: Sequence[Any]) -> dict[str, Any]:
    is_label_first = len(parts) == 3 and isinstance(parts[0], str) and not isinstance(parts[2], str)
    return dict(zip(("label", "start", "end") if is_label_first else ("start", "end", "label"), parts, strict=False))
