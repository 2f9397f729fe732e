"""INCEpTION's exports: a UIMA CAS as XMI with its type system, zipped or not, or as JSON."""

from __future__ import annotations

import io
import os
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import Factory, define

from benchreg import import_extra
from benchreg_text._corpus.annotations import Label, Relation, Span
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.records import Record
from benchreg_text._formats.inception import (
    NAMED_ENTITY,
    Origin,
    check_lone_layer,
    is_own_layer,
    is_wanted,
    label_feature,
    layer_spans,
    lone_document,
    relation_label,
)
from benchreg_text._formats.parts import listed_values
from benchreg_text._formats.side import Side
from benchreg_text._limits import MAX_FILE_BYTES, MIB

_TYPE_SYSTEM = "typesystem.xml"
_METADATA = "de.tudarmstadt.ukp.dkpro.core.api.metadata.type.DocumentMetaData"
_TEXT_BOUND = "uima.tcas.Annotation"
_EXPORT_AGAIN = "export the document as UIMA CAS XMI, and keep TypeSystem.xml beside it"


class _Unreadable(Exception):
    """Its arguments are a cause and a fix."""


@define(repr=False)
class _Annotation:
    """One annotation. Each of its `links` has a role, or None for its own label, and the IDs of two ends."""

    id: int
    layer: str
    offsets: tuple[int, int] | None = None
    features: Record = Factory(dict)
    links: list[tuple[str | None, int, int]] = Factory(list)


def read_cas(file: DataFile, side: Side) -> Iterator[Document]:
    """The document in one export, if it is the chosen annotator's."""
    origin = Origin.of(file)
    if not is_wanted(origin, file.place, side):
        return
    cassis = import_extra("cassis", "inception")
    path = Path(file.path)
    try:
        with warnings.catch_warnings(action="ignore"):
            cas = _load(cassis, path)
            title = _title(cas) or path.name
            annotations = _annotations(cas)
            own_kinds = [_kind(layer, cas) for layer in cas.typesystem.get_types() if is_own_layer(layer.name)]
    except _Unreadable as error:
        problem = error.args
    except Exception:
        # The library's own messages may quote the document.
        problem = ("a UIMA CAS is damaged, or does not fit its type system", _EXPORT_AGAIN)
    else:
        if not file.place.takes_text(cas.sofa_string):
            return
        document = Document(file.place, origin.id if origin else os.path.splitext(title)[0], cas.sofa_string, [])
        if side.task == "labels" and "document" not in own_kinds:
            file.place.invalid("the UIMA CAS has no layer of document metadata", "the suite spans scores its spans")
        elif side.task == "labels":
            document.labels = _labels(annotations, side)
        else:
            _add_spans(document, annotations, side, has_one_layer=own_kinds.count("span") == 1)
        yield from [document] if origin else lone_document(document, file, side)
        return
    file.place.invalid(*problem)


def _load(cassis: Any, path: Path) -> Any:
    too_large = _Unreadable(f"a UIMA CAS holds more than {MAX_FILE_BYTES // MIB} MiB", "export each document alone")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise too_large
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            members = {one.filename.lower(): one for one in archive.infolist()}
            documents = [one for name, one in members.items() if name.endswith(".xmi")]
            systems = [one for name, one in members.items() if name.endswith(_TYPE_SYSTEM)]
            if len(documents) != 1 or not systems:
                raise _Unreadable(
                    "a zip file is not one UIMA CAS with its type system", "unpack it, and name its folder"
                )
            if documents[0].file_size + systems[0].file_size > MAX_FILE_BYTES:
                raise too_large
            content, types = archive.read(documents[0]), archive.read(systems[0])
    else:
        content = path.read_bytes()
        if content.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{"):
            return cassis.load_cas_from_json(io.BytesIO(content))
        near = (one for folder in path.absolute().parents[:3] for one in folder.glob("*.xml"))
        system = next((one for one in near if one.name.lower() == _TYPE_SYSTEM), None)
        if system is None:
            raise _Unreadable("a UIMA CAS has no TypeSystem.xml beside it", _EXPORT_AGAIN)
        types = system.read_bytes()
    if b"<!DOCTYPE" in content or b"<!DOCTYPE" in types:
        raise _Unreadable("a UIMA CAS declares a DOCTYPE, which no export has", _EXPORT_AGAIN)
    return cassis.load_cas_from_xmi(io.BytesIO(content), typesystem=cassis.load_typesystem(io.BytesIO(types)))


def _title(cas: Any) -> str | None:
    found = cas.select(_METADATA) if cas.typesystem.contains_type(_METADATA) else []
    return next((one.documentTitle for one in found if one.documentTitle), None)


def _kind(layer: Any, cas: Any) -> str | None:
    """Named entities and the project's own layers are read, as "span", "relation" or "document"."""
    types = cas.typesystem
    if types.contains_type(NAMED_ENTITY) and types.is_instance_of(layer.name, NAMED_ENTITY):
        return "span"
    if not is_own_layer(layer.name):
        return None
    features = {feature.name for feature in layer.all_features}
    if "Governor" in features:
        return "relation"
    if types.is_instance_of(layer.name, _TEXT_BOUND):
        return "span"
    # A chain of coreference has only its first link, and a slot's link belongs to no view.
    return "document" if "sofa" in features and "first" not in features else None


def _annotations(cas: Any) -> list[_Annotation]:
    """cassis has turned UTF-16 offsets into code points."""
    kinds: dict[str, str | None] = {}
    found = []
    # Older versions of cassis have only select_all, which then gave document metadata too.
    for given in getattr(cas, "select_all_fs", cas.select_all)():
        layer = given.type
        if layer.name not in kinds:
            kinds[layer.name] = _kind(layer, cas)
        if kinds[layer.name] is None:
            continue
        annotation = _Annotation(id(given), layer.name)
        if kinds[layer.name] == "span":
            annotation.offsets = given.begin, given.end
        elif kinds[layer.name] == "relation":
            annotation.links.append((None, id(given.Governor), id(given.Dependent)))
        for feature in layer.all_features:
            if feature.name not in ("begin", "end", "sofa"):
                _add_feature(annotation, feature.name, given[feature.name])
        found.append(annotation)
    return found


def _add_feature(annotation: _Annotation, name: str, value: Any) -> None:
    """An array holds a feature's several values, or the links of its slots."""
    if value is None or isinstance(value, str | int | float):
        annotation.features[name] = value
    elif hasattr(value, "elements"):
        elements = list(value.elements or ())
        annotation.features[name] = [one for one in elements if isinstance(one, str | int | float)]
        for link in elements:
            if hasattr(link, "target"):
                annotation.links.append((getattr(link, "role", None) or name, annotation.id, id(link.target)))


def _add_spans(document: Document, annotations: list[_Annotation], side: Side, *, has_one_layer: bool) -> None:
    with_offsets = [one for one in annotations if one.offsets]
    if has_one_layer and all(is_own_layer(one.layer) for one in with_offsets):
        named = {}
        for annotation in with_offsets:
            for name, value in annotation.features.items():
                if name in ("label", "value") or any(type(one) is str for one in listed_values(value)):
                    named[name] = value
        check_lone_layer(named, side, document.place)
    by_id: dict[int, Span] = {}
    for annotation in with_offsets:
        start, end = annotation.offsets or (0, 0)
        spans = layer_spans(annotation.layer, start, end, annotation.features, side)
        by_id[annotation.id] = spans[0]
        document.items += spans
    relations = []
    for annotation in annotations:
        if not annotation.offsets and not annotation.links:
            side.leave_out("whole-text annotation")
        for role, head, tail in annotation.links:
            if head in by_id and tail in by_id:
                label = role or relation_label(annotation.layer, annotation.features)
                relations.append(Relation(label, by_id[head], by_id[tail]))
            else:
                side.drop_broken_relations()
    document.relations = relations


def _labels(annotations: list[_Annotation], side: Side) -> list[Label]:
    """Each feature of a layer of document metadata is a question. One that is true or false is itself the label."""
    whole = [one for one in annotations if not one.offsets and not one.links]
    side.leave_out("span", sum(one.offsets is not None for one in annotations))
    labels = []
    for annotation in whole:
        layer = annotation.layer.rpartition(".")[2]
        features = annotation.features
        chosen = label_feature(features, side)
        if chosen is not None:
            side.leave_out("feature", [name for name in features if name != chosen])
            features = {chosen: features[chosen]}
        if not annotation.features:
            labels.append(Label(layer))
        for name, given in features.items():
            for value in listed_values(given):
                if type(value) is bool:
                    labels.append(Label(layer if name == chosen else name, value))
                elif type(value) is str or name == chosen:
                    labels.append(Label(value, question=layer if name == chosen else name))
                else:
                    side.leave_out("feature", [name])
    return labels
