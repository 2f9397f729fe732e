"""The rows of the suite spans, whose labels and attributes are the user's own.

A row is a label, attributes, a start and an end, and in a prediction also a confidence or None. The attributes are
those that are scored, as one string with a line of name, tab and value for each.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from benchreg import is_missing
from benchreg_text._alignment.align import settle_stale, warn_of_repeats
from benchreg_text._alignment.conventions import ConventionEvidence
from benchreg_text._alignment.mention import Mention
from benchreg_text._alignment.reader import Rows, SpanReader
from benchreg_text._classes import polarity
from benchreg_text._concept_ids import concept_ids
from benchreg_text._corpus.decision import refuse_candidates
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import Fields
from benchreg_text._corpus.note import Entity, Note
from benchreg_text._corpus.offsets import UTF16, stale_fix
from benchreg_text._corpus.place import Place
from benchreg_text._formats.conll import Chunk
from benchreg_text._matching import Offsets
from benchreg_text._schema import CONCEPT, Schema, Spellings, attribute_value
from benchreg_text._spans.tagged_rows import TokenJoiner

#: The keys that may hold a span's label. A spaCy span's `label` is a number, so its `label_` comes first.
LABEL = ("label_", "label", "category", "entity_group", "entity_type", "type", "entity", "tag", "labels", "determinant")
_MOST_SHARED = 50_000


class RowMaker(SpanReader):
    """Makes one side's rows. For predictions, `gold_names` are the gold's labels and then each attribute's values.

    `skipped` counts the spans that it leaves out, by label, and `attributes_met` has the attributes that any span gave.
    """

    def __init__(
        self, schema: Schema, gold_names: Sequence[Collection[str]] | None = None, threshold: float | None = None
    ) -> None:
        is_gold = gold_names is None
        super().__init__(LABEL, is_gold=is_gold, keeps_confidence=not is_gold, threshold=threshold)
        self.is_plain = not schema.attributes
        self.is_lenient = True
        #: Whether a span in fragments covers the gaps between them.
        self.joins_fragments = True
        #: Whether spans whose labels are tags, such as B-PER, are joined.
        self.joins_tags = True
        self.tokens = TokenJoiner(LABEL, schema, None if gold_names is None else (*gold_names, ())[0])
        self.evidence: ConventionEvidence = ConventionEvidence()
        self.schema = schema
        self.skipped: Counter[str] = Counter()
        self.attributes_met: set[str] = set()
        spellings = [Spellings(names, schema.named) for names in gold_names or [schema.only | schema.skipped]]
        self._spellings = dict(zip(("", *schema.attributes), spellings, strict=False))
        self._yes_and_no: dict[str, dict[bool, str | None]] = {}
        for name, values in zip(schema.attributes, (gold_names or ())[1:], strict=False):
            words = {polarity(value): value for value in values}
            if True in words and None not in words and len(words) == len(values):
                self._yes_and_no[name] = {True: words[True], False: words.get(False)}
        self._chunk_rows: dict[Chunk, tuple[Any, ...]] = {}

    def names(self, mention: Mention) -> tuple[str, str] | None:
        given = mention.label[0] if type(mention.label) is list and len(mention.label) == 1 else mention.label
        label = self._label(given, mention.place)
        if label is None:
            return None
        if not self._keeps(label):
            mention.is_scored = False
            return label, ""
        return label, self._attributes(_attribute_sources(mention.fields), mention.keys.renamed, mention.place)

    def _checked_rows(
        self, given: Any, text: str | None, gold_conventions: tuple[str, ...]
    ) -> tuple[Rows, int, tuple[str, ...]]:
        joined = self.tokens.joined(given, text, needs_index=not self.joins_tags)
        return super()._checked_rows(joined, text, gold_conventions)

    def _remember(self, mention: Mention, names: tuple[str, str]) -> None:
        if not (self.joins_tags and self.tokens.may_be_tag(mention.label)):
            super()._remember(mention, names)

    def from_document(
        self, document: Document, text: str | None, gold_conventions: tuple[str, ...] = ()
    ) -> tuple[Rows, tuple[str, ...]]:
        """A document's rows, and the conventions of counting that were undone."""
        if document.key == "conll":
            return self.from_chunks(document.items, document.place), ()
        if document.items is not None:
            if document.counts_utf16 and text and not text.isascii() and max(text) > "\uffff":
                gold_conventions = gold_conventions or (UTF16,)
            rows, _, conventions = self.read(
                document, text, () if gold_conventions and document.is_saved else gold_conventions
            )
            return rows, conventions
        if text is None:
            document.place.invalid("BRAT is read against a text, and the gold has none", "give the gold its text")
            return [], ()
        note = document.note(text)
        return (self._from_note(note), note.habits) if note else ([], ())

    def from_chunks(self, given: Iterable[Chunk], place: Place) -> Rows:
        """The rows of chunks, whose offsets need no check."""
        rows: Rows = []
        for chunk in given:
            row = self._chunk_rows.get(chunk) or self._chunk_row(chunk, place)
            if row:
                rows.append(row)
        rows.sort()
        return rows

    def _chunk_row(self, chunk: Chunk, place: Place) -> tuple[Any, ...] | None:
        """Sentences are short, so many chunks are equal, and they share one row."""
        name, start, end = chunk
        label = self._label(name, place)
        if label is None or not self._keeps(label):
            return None
        row = (label, "", start, end) if self.is_gold else (label, "", start, end, None)
        if len(self._chunk_rows) < _MOST_SHARED:
            self._chunk_rows[chunk] = row
        return row

    def _from_note(self, note: Note) -> Rows:
        """An event is its trigger, with its own attributes and those of its arguments. Any other span is itself."""
        place = note.place
        note.leave_out_relations(is_gold=self.is_gold)
        triggers = {event.trigger.id for event in note.events}
        spans = [(one, one.line, [*one.attributes]) for one in note.entities.values() if one.id not in triggers]
        for event in note.events:
            inherited = [pair for _, entity in event.arguments for pair in entity.attributes]
            own = [*event.attributes, *event.trigger.attributes]
            spans.append((event.trigger, event.line, own + [pair for pair in inherited if pair[0] not in dict(own)]))
        if len(spans) > self.limit:
            place.too_large(f"a case has more than {self.limit:,} spans", "split the text")
            return []
        rows: Rows = []
        places = []
        for entity, line, pairs in spans:
            label = self._label(entity.type, place.at(entity.line) if place.source.validating else place)
            if label is None or not self._keeps(label):
                continue
            given: dict[str, list[Any]] = {"concept": [*entity.concepts]} if entity.concepts else {}
            for name, value in pairs if self.schema.attributes else ():
                given.setdefault(name, []).append(True if value is None else value)
            offsets = entity_offsets(entity, note, joins=self.joins_fragments)
            row = label, self._attributes([Fields(given)], {}, place), *offsets
            rows.append(row if self.is_gold else (*row, None))
            places.append(place.at(line or place.line) if place.source.validating else place)
        if self.counts_repeats:
            warn_of_repeats(rows, places, is_gold=self.is_gold)
        return sorted(rows)

    def _label(self, given: Any, place: Place) -> str | None:
        label = self.schema.name(given, place)
        return label and self._as_in_gold(label, "")

    def _as_in_gold(self, name: str, attribute: str) -> str:
        return self._spellings[attribute].of(name) if attribute in self._spellings else name

    def _keeps(self, label: str) -> bool:
        is_kept = self.schema.keeps(label)
        if not is_kept:
            self.skipped[label] += 1
        return is_kept

    def _attributes(self, sources: Iterable[Fields], renamed: Mapping[str, str], place: Place) -> str:
        if not self.schema.attributes:
            return ""
        sources = list(sources)
        lines = []
        for name in self.schema.attributes:
            if name == CONCEPT and self.schema.links_concepts:
                concepts = self._concepts(sources, renamed, place)
                lines += [f"{name}\t{concepts}"] if concepts else []
                continue
            keys = [key for own in self.schema.names_for(name) for key in (renamed.get(own), own) if key]
            found = (fields.get(key) for fields in sources for key in keys)
            given = next((value for value in found if value is not None), None)
            if given is not None:
                self.attributes_met.add(name)
            value = attribute_value(given, name, self.schema, place)
            if name in self._yes_and_no and not is_missing(given):
                holds = polarity(value or "false")
                value = value if holds is None or value in self.schema.named else self._yes_and_no[name][holds]
            if value:
                lines.append(f"{name}\t{self._as_in_gold(value, name)}")
        return "\n".join(lines)

    def _concepts(self, sources: Sequence[Fields], renamed: Mapping[str, str], place: Place) -> str:
        """A span's concept IDs, joined by bars. Keys that give it different ones are a fault."""
        keys = [renamed[CONCEPT]] if CONCEPT in renamed else []
        if not any(fields.key(key) for fields in sources for key in keys):
            keys = self.schema.names_for(CONCEPT)
        found: dict[tuple[str, ...], str] = {}
        for fields in sources:
            for key in keys:
                given = fields.get(key)
                if given is None or given in ((), [], "") or (key == "kb_id" and hasattr(fields.item, "kb_id_")):
                    continue
                self.attributes_met.add(CONCEPT)
                found.setdefault(tuple(sorted({self.schema.rename(one) for one in concept_ids(given)})), key)
        found.pop((), None)
        if len(found) > 1:
            refuse_candidates(CONCEPT, sorted(found.values()), place)
        return " ".join("|".join(next(iter(found), ())).split())


def _attribute_sources(fields: Fields) -> Iterable[Fields]:
    """An attribute may stand under `attributes`, beside the label, or among a spaCy span's extensions."""
    nested, concepts = fields.get("attributes"), fields.get("concepts")
    if isinstance(nested, Mapping):
        yield Fields(nested)
    yield fields
    if concepts:
        yield Fields({"concept": concepts})
    if hasattr(fields.item, "kb_id_"):
        yield Fields(fields.item._)
        yield Fields({"concept": fields.item.kb_id_})


def entity_offsets(entity: Entity, note: Note, *, joins: bool = True) -> Offsets:
    """A stale quote among sound ones is a slip in one span. Where most are stale, the file is for another text."""
    place, span = note.place, (entity.start, entity.end)
    if entity.id in note.stale and note.text[slice(*span)].casefold() != (entity.quote or "").casefold():
        if 2 * len(note.stale) < len(note.entities):
            taken = [(one.start, one.end) for one in note.entities.values() if one.type == entity.type]
            return settle_stale(note.text, span, entity.quote, taken, place.at(entity.line))
        mend = stale_fix(note.text, span, entity.quote, search=len(note.stale) < 100)
        place.invalid("a span's quote is not at its offsets", mend, entity.line, entity.id)
    elif joins and len(entity.fragments) > 1 and _has_gaps(entity, note):
        place.warn("a span in fragments counts from its first start to its last end", "", entity.line, entity.id)
    return span


def _has_gaps(entity: Entity, note: Note) -> bool:
    words = (entity.quote or "").split()
    return bool(words) and note.text[entity.start : entity.end].split() != words


def attributes_of(row: Any) -> dict[str, str]:
    """A row's attributes, by name."""
    return dict(line.split("\t") for line in row[1].split("\n") if line)
