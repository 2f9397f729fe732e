"""INCEpTION's exports: a UIMA CAS as XMI with its type system, zipped or not, or as JSON."""

from __future__ import annotations

import io
import os
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchreg import ShapeError, decode_text, import_extra, parse_json
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.place import Place
from benchreg_text._formats.side import Side
from benchreg_text._limits import MAX_FILE_BYTES, MIB

_TYPE_SYSTEM = "typesystem.xml"
_NAMED_ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
_METADATA = "de.tudarmstadt.ukp.dkpro.core.api.metadata.type.DocumentMetaData"
_BUILT_IN = ("uima.", "de.tudarmstadt.", "org.dkpro.")
_EXPORT_AGAIN = "export the document as UIMA CAS XMI, and keep TypeSystem.xml beside it"


class _Unreadable(Exception):
    """Its arguments are a cause and a fix."""


def read_cas(file: Place, side: Side) -> Iterator[Document]:
    """The document in one export, if it is the chosen annotator's."""
    path, annotators = Path(file.file), side.annotators
    # A project's export has annotation/DOCUMENT/USER.zip and curation/DOCUMENT/CURATION_USER.zip.
    part, document = path.parent.parent.name, os.path.splitext(path.parent.name)[0]
    is_of_project = part in ("annotation", "curation")
    if is_of_project and (
        path.stem == "INITIAL_CAS" or not annotators.is_chosen(path.stem, is_peer=part != "curation")
    ):
        annotators.pass_over(document, document, None, file)
        return
    if part == "annotation" and (path.parent.name, path.stem) in _unfinished(path.parents[2], side):
        file.warn("an INCEpTION document is not marked as finished, and was read as it is", "finish it, or remove it")
    cassis = import_extra("cassis", "inception")
    try:
        with warnings.catch_warnings(action="ignore"):
            cas = _load(cassis, path)
            text, titles, spans = cas.sofa_string, _titles(cas), list(_spans(cas, side.columns.get("label"), file))
    except _Unreadable as error:
        problem = error.args
    except Exception:
        # The library's own messages may quote the document.
        problem = ("a UIMA CAS is damaged, or does not fit its type system", _EXPORT_AGAIN)
    else:
        name = document if is_of_project else os.path.splitext(titles[0] if titles else path.name)[0]
        author = path.stem if is_of_project else path.as_posix()
        if annotators.is_first(author, name, file) and file.takes_text(text):
            yield Document(file, name, text, spans, key="annotations")
        return
    file.invalid(*problem)


def _unfinished(project: Path, side: Side) -> set[tuple[str, str]]:
    """The documents and users that a project lists as not finished. Opening a document is enough to export it."""
    key, shared = f"unfinished in {project}", side.root.source.shared
    if key not in shared:
        shared[key] = set()
        with suppress(StopIteration, OSError, ShapeError, LookupError, TypeError):
            listed = parse_json(decode_text(next(project.glob("exportedproject*.json")).read_bytes()))
            shared[key] = {(d["name"], d["user"]) for d in listed["annotation_documents"] if d["state"] != "FINISHED"}
    found: set[tuple[str, str]] = shared[key]
    return found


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


def _titles(cas: Any) -> list[str]:
    found = cas.select(_METADATA) if cas.typesystem.contains_type(_METADATA) else []
    return [one.documentTitle for one in found if one.documentTitle]


def _spans(cas: Any, chosen: str | None, file: Place) -> Iterator[dict[str, Any]]:
    """Named entities, and the spans of the project's own layers. cassis has turned UTF-16 offsets into code points."""
    has_entities = cas.typesystem.contains_type(_NAMED_ENTITY)
    for annotation in cas.select("uima.tcas.Annotation"):
        layer = annotation.type
        features = {feature.name: annotation[feature.name] for feature in layer.all_features}
        is_own = not layer.name.startswith(_BUILT_IN) and "Governor" not in features
        if not is_own and not (has_entities and cas.typesystem.is_instance_of(layer.name, _NAMED_ENTITY)):
            continue
        start, end, _ = (features.pop(name, None) for name in ("begin", "end", "sofa"))
        key = next((name for name in (chosen, "label", "value") if name in features), None)
        attributes = {name: value for name, value in features.items() if isinstance(value, str | int | float)}
        if key is None and any(isinstance(value, str) for value in attributes.values()):
            mend = "if a feature holds the label, name it with --set columns=label:FEATURE"
            file.warn("a layer has no feature named label or value, so its own name is the label", mend)
        label = (features[key] if key else None) or layer.short_name
        yield {
            "label": label,
            "start": start,
            "end": end,
            "attributes": {"concept": features.get("identifier"), **attributes},
        }
