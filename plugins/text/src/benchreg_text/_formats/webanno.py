"""WebAnno TSV 3: a header that declares the layers, and a row for each token with a column for each feature."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import Factory, define

from benchreg_text._corpus.annotations import Relation, Span
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.offsets import UTF16, to_stored
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import Record, record_id
from benchreg_text._formats.inception import (
    NAMED_ENTITY,
    Origin,
    check_lone_layer,
    is_own_layer,
    is_wanted,
    layer_spans,
    lone_document,
    relation_label,
)
from benchreg_text._formats.side import Side
from benchreg_text._limits import MAX_TEXT_BYTES, MIB

_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_ROW = re.compile(r"([0-9]+-[0-9]+(?:\.[0-9]+)?)\t([0-9]{1,9})-([0-9]{1,9})\t([^\t]*)\t?(.*)")
_NUMBERED = re.compile(r"((?:\\.|[^\\\[])*+)\[([0-9_]+)\]")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_EXPORT_AGAIN = "export the document again, and leave the file as it is"


@define(repr=False)
class _Layer:
    """`features` names its columns, of which the first is at `column` among a row's values. `kind` is SP, CH or RL."""

    kind: str
    name: str
    features: list[str]
    column: int

    def plain(self, values: Sequence[str]) -> Record:
        """The features by name, without a relation's source and without slots, each of which takes two columns."""
        found: Record = {}
        for index, name in enumerate(self.features):
            is_slot = name.startswith("ROLE_") or (index > 0 and self.features[index - 1].startswith("ROLE_"))
            if name and not is_slot and not name.startswith("BT_"):
                value = _split_number(values[index])[0]
                found[name] = None if value in ("*", "_") else _unescaped(value)
        return found


@define(repr=False)
class _Row:
    address: str
    start: int
    end: int
    token: str
    values: list[str]
    line: int

    def stacked(self, layer: _Layer) -> list[list[str]]:
        """The values of each of a layer's annotations on this token. Bars part them."""
        cells = self.values[layer.column : layer.column + len(layer.features)]
        if all(cell == "_" for cell in cells):
            return []
        columns = [_split(cell, "|") for cell in cells]
        depth = max(map(len, columns))
        return [[column[level] if level < len(column) else "*" for column in columns] for level in range(depth)]


@define(repr=False)
class _File:
    layers: list[_Layer] = Factory(list)
    rows: list[_Row] = Factory(list)
    text: str = ""


def read_tsv(file: DataFile, side: Side) -> Iterator[Document]:
    """The file's one document, if it is the chosen annotator's."""
    origin = Origin.of(file)
    if not is_wanted(origin, file.place, side):
        return
    if not file.head.startswith("#FORMAT=WebAnno TSV 3"):
        file.place.invalid("the file is not of version 3 of WebAnno TSV", "export it as WebAnno TSV 3")
        return
    parsed = _parse(file.text() or "", file.place)
    if parsed is None:
        return
    name = origin.id if origin else (file.name or Path(file.path).stem).removesuffix(".txt")
    document = Document(file.place, record_id(name, file.place), parsed.text, [])
    if not _fit_rows(parsed, file.place):
        return
    by_address = _add_spans(document, parsed, side)
    document.relations = _relations(parsed, by_address, side)
    yield from [document] if origin else lone_document(document, file, side)


def _parse(content: str, place: Place) -> _File | None:
    """The text is the sentences at their offsets. The format does not keep what stood between them, so blanks do."""
    parsed = _File()
    width = 0
    sentence: list[str] = []
    pieces = []
    size = 0
    for number, line in enumerate(content.split("\n"), 1):
        if declared := _LAYER.match(line):
            name, *features = declared[2].rstrip("\t ").split("|")
            parsed.layers.append(_Layer(declared[1], name, features or [""], width))
            width += len(features) or 1
        elif line.startswith("#Text="):
            sentence.append(_unescaped(line.removeprefix("#Text=")))
        elif line.strip() and not line.startswith("#"):
            match = _ROW.fullmatch(line)
            values = match[5].rstrip("\t").split("\t") if match else []
            if match is None or len(values) < width:
                place.invalid("a row of WebAnno TSV lacks its position or a layer's column", _EXPORT_AGAIN, number)
                return None
            row = _Row(match[1], int(match[2]), int(match[3]), match[4], values, number)
            parsed.rows.append(row)
            if row.end > MAX_TEXT_BYTES:
                place.too_large(f"a text is larger than {MAX_TEXT_BYTES // MIB} MiB", "split the document", number)
                return None
            if sentence:
                text = "\n".join(sentence)
                if row.start < size:
                    place.invalid("a sentence of WebAnno TSV starts before the last one ends", _EXPORT_AGAIN, number)
                    return None
                pieces += [" " * (row.start - size), text]
                size = row.start + len(text.encode("utf-16-le", "surrogatepass")) // 2
                sentence = []
    parsed.text = "".join(pieces)
    return parsed


def _fit_rows(parsed: _File, place: Place) -> bool:
    """Turn the rows' UTF-16 offsets into characters. False if a token is not at its offsets."""
    in_characters = to_stored(parsed.text, [UTF16])
    for row in parsed.rows:
        row.start, row.end = in_characters(row.start), in_characters(row.end)
        words = parsed.text[row.start : row.end]
        if words != row.token and words.split() != _unescaped(row.token).split():
            place.invalid("a token of WebAnno TSV is not at its offsets in its sentence", _EXPORT_AGAIN, row.line)
            return False
    return True


def _add_spans(document: Document, parsed: _File, side: Side) -> dict[tuple[str, str, str], Span]:
    """Add the spans, and give each by its layer, the address of its first token and its number, which may be "0"."""
    layers = []
    for layer in parsed.layers:
        if layer.kind == "SP" and (is_own_layer(layer.name) or layer.name == NAMED_ENTITY):
            layers.append(layer)
        elif layer.kind != "RL" or not is_own_layer(layer.name):
            side.leave_out("layer", [layer.name.rpartition(".")[2]])
    by_address = {}
    for layer in layers:
        # The rows of an annotation that covers several tokens have the same number in brackets.
        numbered: dict[str, list[Span]] = {}
        said: dict[str, Record] = {}
        named: Record = {}
        for row in parsed.rows:
            for values in row.stacked(layer):
                number = _number(layer, values)
                features = layer.plain(values)
                if number in numbered:
                    if features != said[number]:
                        document.place.invalid("the rows of one span have different values", _EXPORT_AGAIN, row.line)
                    for span in numbered[number]:
                        span.start = min(span.start, row.start)
                        span.end = max(span.end, row.end)
                    continue
                named |= {name: 1 for name, value in features.items() if _could_label(name, value)}
                spans = layer_spans(layer.name, row.start, row.end, features, side)
                spans[0].line = row.line
                document.items += spans
                if number != "0":
                    numbered[number] = spans
                    said[number] = features
                for name in (layer.name, ""):
                    by_address[name, row.address, number] = spans[0]
                    by_address.setdefault((name, row.address, "0"), spans[0])
        if len(layers) == 1:
            check_lone_layer(named, side, document.place)
    return by_address


def _could_label(feature: str, value: str | None) -> bool:
    return feature in ("label", "value") or value not in (None, "true", "false")


def _number(layer: _Layer, values: Sequence[str]) -> str:
    """The number of an annotation. Those in the column of a slot's targets are the targets' own."""
    for index, value in enumerate(values):
        if index == 0 or not layer.features[index - 1].startswith("ROLE_"):
            number = _split_number(value)[1]
            if number != "0":
                return number
    return "0"


def _relations(parsed: _File, by_address: dict[tuple[str, str, str], Span], side: Side) -> list[Relation]:
    """A relation stands in its tail's row and points to its head. A slot stands in its head's row."""
    found: dict[tuple[object, Span | None, Span | None], None] = {}
    for layer in parsed.layers:
        if not is_own_layer(layer.name):
            continue
        for row in parsed.rows:
            for values in row.stacked(layer):
                if layer.kind == "RL":
                    base = layer.features[-1].removeprefix("BT_")
                    base = "" if base == "uima.tcas.Annotation" else base
                    address, numbers = _split_number(values[-1])
                    head_number, _, tail_number = numbers.partition("_")
                    head = by_address.get((base, address, head_number))
                    tail = by_address.get((base, row.address, tail_number or "0"))
                    found[relation_label(layer.name, layer.plain(values)), head, tail] = None
                elif owner := by_address.get((layer.name, row.address, _number(layer, values))):
                    for role, target in _slots(layer, values, by_address):
                        found[role, owner, target] = None
    relations = [Relation(label, head, tail) for label, head, tail in found if head and tail]
    side.drop_broken_relations(len(found) - len(relations))
    return relations


def _slots(
    layer: _Layer, values: Sequence[str], by_address: dict[tuple[str, str, str], Span]
) -> Iterator[tuple[str, Span | None]]:
    for index, name in enumerate(layer.features[:-1]):
        if not name.startswith("ROLE_") or values[index + 1] in ("*", "_"):
            continue
        target_layer = layer.features[index + 1]
        for role, target in zip(_split(values[index], ";"), _split(values[index + 1], ";"), strict=False):
            address, number = _split_number(target)
            span = by_address.get((target_layer, address, number)) or by_address.get(("", address, number))
            yield _unescaped(_split_number(role)[0]), span


def _split(cell: str, mark: str) -> list[str]:
    """The parts between those marks that no backslash escapes."""
    return re.findall(rf"(?:\\.|[^\\{mark}])++", cell) or ["*"]


def _split_number(value: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(value)
    return (match[1], match[2]) if match else (value, "0")


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
