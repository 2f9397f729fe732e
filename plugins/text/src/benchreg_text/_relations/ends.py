"""From the ends of a document's relations, in whatever form they were given, to offsets or concept IDs."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from attrs import define, evolve, field

from benchreg_text._alignment.align import align
from benchreg_text._alignment.conventions import ConventionEvidence
from benchreg_text._alignment.mention import Mention, read_mentions
from benchreg_text._concept_ids import concept_ids
from benchreg_text._corpus.annotations import Relation, Span
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import Fields, listed, spelling
from benchreg_text._corpus.offsets import UTF16, is_whole_word
from benchreg_text._corpus.place import Place
from benchreg_text._formats.parts import concepts_in
from benchreg_text._limits import MAX_RELATIONS, MAX_SPANS
from benchreg_text._relations.rows import Entities, Entity
from benchreg_text._relations.span_table import SpanTable, Words
from benchreg_text._spans.corrections import Shift, settled
from benchreg_text._spans.rows import LABEL, entity_offsets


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
        if not text:
            return
        for number, span in self.spans.items():
            if not shift and span.start >= 0 and not (text[span.start].isspace() or text[span.end - 1].isspace()):
                continue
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
    table = SpanTable(items, given if given and given.are_given and not items else None)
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
    spans = None if gold_conventions or document.place.source.validating else table.plain_entities(text)
    is_quoted = False
    if spans is None:
        spans, own_conventions, is_quoted = _aligned(table, document, text, is_gold, gold_conventions)
        conventions = own_conventions or conventions
    linked.spans, linked.offset_conventions = spans, conventions
    linked.may_be_shifted = is_general and not (is_quoted or document.is_saved or table.has_given)
    linked.may_count_tokens = linked.may_be_shifted and _may_count_tokens(document, text, spans.values())
    return linked


def _aligned(
    table: SpanTable, document: Document, text: str | None, is_gold: bool, gold_conventions: tuple[str, ...]
) -> tuple[dict[int, Entity], tuple[str, ...], bool]:
    """The sound spans by their numbers, the conventions of counting that were undone, and whether any has a quote."""
    numbers = {id(item): number for number, item in enumerate(table.items)}
    own = evolve(document, items=table.items, places=None)
    mentions = read_mentions(own, text, LABEL, len(table.items))
    for mention in mentions:
        mention.place = table.places.get(numbers[id(mention.fields.item)], mention.place)
    forgives = document.is_standoff
    sound, conventions = align(
        mentions,
        text,
        is_gold=is_gold,
        gold_habits=gold_conventions,
        forgives=forgives,
        any_case=True,
        evidence=ConventionEvidence(can_wait=False),
    )
    spans = {numbers[id(mention.fields.item)]: _entity(mention) for mention in sound}
    return spans, conventions, any(mention.quote or mention.words for mention in sound)


def _may_count_tokens(document: Document, text: str | None, mentions: Collection[Entity]) -> bool:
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
