"""BioC, as XML or JSON: documents of passages, with annotations whose offsets run over the whole document."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from benchreg import whole_number
from benchreg_text._corpus.annotations import Relation, Span
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import CONFIDENCE, Fields, spelling
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import Record, record_id
from benchreg_text._formats.parts import concepts_in, follow_columns, objects, whole_json
from benchreg_text._formats.side import Side
from benchreg_text._limits import MAX_TEXT_BYTES, MIB

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_TITLE = "BioC"
# The elements of the XML that JSON has in lists, from the outside in.
_LISTS = ("passage", "sentence", "annotation", "relation", "location", "node")
_NOT_ENDS = ("type", "relation", "novel", "annotator", "updated_at", *CONFIDENCE)
_VOCABULARIES = ("OMIM", "CHEBI", "UMLS", "SNOMEDCT", "RXNORM", "HP", "GO")
_TAIL_ROLES = ("tail", "target", "to", "object", "arg2")


def read_collection(file: DataFile, side: Side) -> Iterator[Document]:
    """Each document. Its text is its passages at their offsets, with blanks between them.

    Some real files miscount their passages' offsets, while their annotations count the passages joined by one blank.
    Whichever reading has more of the file's annotations at their offsets is used for the whole file.
    """
    read = []
    declared_fits = joined_fits = 0
    for number, record in enumerate(_json_documents(file) if file.is_json else _xml_documents(file), 1):
        place = file.place.at(None, f"document {number}")
        parts = _parts(record, place)
        passages = _passages(parts, place)
        document = _document(record, parts, side, place)
        declared, joined = _at_their_offsets(passages), " ".join(text for _, text in passages)
        if declared != joined:
            declared_fits += _fits(document.items, declared or "")
            joined_fits += _fits(document.items, joined)
        read.append((document, declared, joined))
    for document, declared, joined in read:
        document.text = (joined if joined_fits > declared_fits or declared is None else declared) or None
        if not side.is_gold and document.id and declared != joined and declared_fits == joined_fits:
            # Nothing tells which is the text, and a prediction can do with the gold's.
            document.text = None
        if document.text is None and side.is_gold:
            document.place.invalid("a BioC document has no text", "give its passages their text")
        else:
            yield document


def _document(record: Record, parts: Sequence[Record], side: Side, place: Place) -> Document:
    spans = []
    for part in parts:
        for annotation in objects(part, "annotations", place, _TITLE):
            if _infons(annotation).get("CompositeRole") == "IndividualMention":
                # BioCreative V lists the parts of "renal and hepatic failure" beside it, and scores only the whole.
                side.leave_out("sub-mention")
            elif annotation.get("locations"):
                spans.append(_span(annotation, part, place))
            else:
                side.leave_out("unplaced annotation")
    follow_columns(spans, side)
    name = record_id(record.get("id") or None, place)
    relations = _relations(parts, spans, side, place)
    return Document(place, name, None, spans, _infons(record), relations=relations, is_standoff=True)


def _fits(spans: Sequence[Span], text: str) -> int:
    return sum(text.startswith(span.quote, span.start) for span in spans if span.quote and type(span.start) is int)


def _json_documents(file: DataFile) -> Iterator[Record]:
    """A file may hold a collection, several of them, or bare documents."""
    for record, place in whole_json(file):
        key = Fields(record).key("documents", "PubTator3")
        yield from [record] if key is None else objects(record, key, place, _TITLE)


def _xml_documents(file: DataFile) -> Iterator[Record]:
    from benchreg_text._formats.xml_files import read_xml

    root = read_xml(file)
    for element in () if root is None else root.iter("document"):
        yield _as_json(element, _LISTS)


def _as_json(element: Element, inner: Sequence[str]) -> Record:
    """An element as BioC's JSON has it. `inner` are the kinds that it may hold, which bounds the depth."""
    record: Record = {**element.attrib, "infons": {}}
    for child in element:
        if child.tag == "infon":
            record["infons"][child.get("key", "")] = child.text or ""
        elif child.tag in inner:
            deeper = inner[inner.index(child.tag) + 1 :]
            record.setdefault(f"{child.tag}s", []).append(_as_json(child, deeper))
        elif child.tag == "text":
            record["text"] = child.text or ""
        elif child.tag in ("id", "offset"):
            record[child.tag] = (child.text or "").strip()
    return record


def _infons(record: Record) -> Record:
    return record["infons"] if type(record.get("infons")) is dict else {}


def _parts(document: Record, place: Place) -> list[Record]:
    """All that may have text, annotations or relations: the passages, their sentences, and the document itself."""
    parts = []
    for passage in objects(document, "passages", place, _TITLE):
        parts.append(passage)
        for sentence in objects(passage, "sentences", place, _TITLE):
            parts.append(sentence | {"text": None} if passage.get("text") else sentence)
    return [*parts, document | {"text": None}]


def _passages(parts: Sequence[Record], place: Place) -> list[tuple[int, str]]:
    """The offset and the text of each part that has one, in order."""
    passages = []
    for part in parts:
        offset = whole_number(part.get("offset"))
        if not part.get("text"):
            continue
        if offset is None or type(part["text"]) is not str:
            place.invalid("a BioC passage has no offset, or its text is not a string", "give each passage both")
        elif offset > MAX_TEXT_BYTES:
            place.too_large(f"a text is larger than {MAX_TEXT_BYTES // MIB} MiB", "split the document")
        else:
            passages.append((offset, part["text"]))
    return sorted(passages, key=lambda passage: passage[0])


def _at_their_offsets(passages: Sequence[tuple[int, str]]) -> str | None:
    """The text, or None if the passages would overlap."""
    pieces = []
    size = 0
    for offset, text in passages:
        if offset < size:
            return None
        pieces += [" " * (offset - size), text]
        size = offset + len(text)
    return "".join(pieces)


def _span(annotation: Record, part: Record, place: Place) -> Span:
    infons = _infons(annotation)
    quote = annotation["text"] if type(annotation.get("text")) is str else None
    span = Span(infons.get("type"), quote=quote or None, attributes=infons, concepts=_concepts(infons))
    span.id = spelling(annotation.get("id"))
    span.confidence = Fields(infons).get(*CONFIDENCE)
    fragments = []
    for location in objects(annotation, "locations", place, _TITLE):
        start, length = whole_number(location.get("offset")), whole_number(location.get("length"))
        if start is None or length is None:
            place.invalid("a BioC location lacks its offset or its length", "give both as whole numbers")
        else:
            fragments.append((start, start + length))
    if len(fragments) == 1:
        span.start, span.end = _in_characters(*fragments[0], quote, part)
    elif fragments:
        span.fragments = sorted(fragments)
        span.start, span.end = span.fragments[0][0], max(end for _, end in fragments)
    return span


def _concepts(infons: Record) -> list[str]:
    """NCBI's taggers file an ID under the name of its vocabulary, which PubTator writes as its prefix."""
    found = concepts_in(infons)
    for vocabulary in () if found else _VOCABULARIES:
        written = spelling(Fields(infons).get(vocabulary))
        for name in filter(None, written.split("|")):
            found.append(name if ":" in name or name == "-1" else f"{vocabulary}:{name}")
    return found


def _in_characters(start: int, end: int, quote: str | None, part: Record) -> tuple[int, int]:
    """Some BioC tools count the bytes of UTF-8, which the annotation's words show."""
    text, origin = part.get("text"), whole_number(part.get("offset"))
    if not quote or type(text) is not str or text.isascii() or origin is None or start < origin:
        return start, end
    if text[start - origin : end - origin] == quote:
        return start, end
    stored = text.encode(errors="replace")
    if stored[start - origin : end - origin] != quote.encode(errors="replace"):
        return start, end
    start = origin + len(stored[: start - origin].decode(errors="replace"))
    return start, start + len(quote)


def _relations(parts: Sequence[Record], spans: Sequence[Span], side: Side, place: Place) -> list[Relation]:
    by_id = {span.id: span for span in spans if span.id}
    relations = []
    for part in parts:
        for item in objects(part, "relations", place, _TITLE):
            infons = Fields(_infons(item))
            ends = _concept_ends(infons.item) or _span_ends(objects(item, "nodes", place, _TITLE), by_id)
            if len(ends) == 2:
                label = infons.get("relation", "type") or "relation"
                relations.append(Relation(label, ends[0], ends[1], confidence=infons.get(*CONFIDENCE)))
            else:
                side.drop_broken_relations()
    return relations


def _span_ends(nodes: Sequence[Record], by_id: dict[str, Span]) -> list[Any]:
    nodes = sorted(nodes, key=lambda node: str(node.get("role")).lower() in _TAIL_ROLES)
    ends = [by_id.get(spelling(node.get("refid"))) for node in nodes]
    return [] if None in ends else ends


def _concept_ends(infons: Record) -> list[Any]:
    """Corpora name the two concepts in keys that sort head first: Chemical and Disease, or entity1 and entity2."""
    keys = sorted(key for key in infons if key.lower() not in _NOT_ENDS)
    is_numbered = len(keys) == 2 and keys[0][:-1] == keys[1][:-1] and keys[0].endswith("1")
    if not is_numbered and keys != ["Chemical", "Disease"]:
        return []
    values = [infons[key] for key in keys]
    ends = [spelling(value.get("identifier") if type(value) is dict else value) for value in values]
    return ends if all(ends) else []
