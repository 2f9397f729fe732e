"""The records of a JSON or JSON Lines file, whichever it turns out to be."""

from __future__ import annotations

import io
import json
import unicodedata
from collections.abc import Iterator
from typing import Any, TypeAlias

from benchreg import ShapeError, parse_json
from benchreg_sdoh._corpus.files import open_regular, read_bytes
from benchreg_sdoh._corpus.place import Place
from benchreg_sdoh._limits import MAX_JSON_BYTES, MAX_JSON_LINE, MAX_MANIFEST_BYTES

Record: TypeAlias = dict[str, Any]

_MANIFEST_FLAGS = {"schema_version": 1, "synthetic": True, "contains_real_phi": False}
_FINDING_KEYS = {"category", "status", "start", "end"}


def read_records(place: Place, *, is_pipe: bool = False) -> Iterator[tuple[Record, Place]]:
    """Each object of the file, with its place. A manifest gives its cases. JSON Lines are streamed, as is a pipe."""
    if is_pipe or (place.file.lower().endswith((".jsonl", ".ndjson")) and not opening(place).startswith("[")):
        yield from _read_lines(place, is_pipe)
        return
    too_large = (
        "a JSON file is too large: a manifest may have 16 MiB, any other 64 MiB",
        "save it as JSON Lines (.jsonl), which has no such limit",
    )
    content = read_bytes(place, MAX_JSON_BYTES, too_large)
    if content is None:
        return
    try:
        document = parse_json(content)
    except ShapeError as error:
        if _has_record_on_first_line(content):
            yield from _read_lines(place, is_pipe)
        elif place.file.lower().endswith((".csv", ".tsv", ".xlsx")):
            mend = "give JSON Lines or a BRAT folder: a table can hold only predicted findings, not notes or events"
            place.invalid("a table is not read here", mend)
        else:
            place.invalid(str(error), "save the file as valid JSON in UTF-8", error.line)
        return
    if _is_manifest(document):
        if len(content) > MAX_MANIFEST_BYTES:
            place.too_large("a manifest is larger than 16 MiB", too_large[1])
        else:
            yield from _manifest_cases(document, place)
    else:
        yield from _objects(document if type(document) is list else [document], place, "record")


def opening(place: Place) -> str:
    """A file's first few characters that are not blank. A file that cannot be read has none."""
    try:
        with open(place.file, "rb", opener=open_regular) as file:
            head = file.read(64)
    except OSError:
        return ""
    return "".join(head.decode(json.detect_encoding(head), "ignore").split())


def record_id(value: object, place: Place) -> str | None:
    """An ID as it is compared, so that 7 equals "7" and an accent equals itself however it is composed."""
    if value is None or type(value) is int:
        return value if value is None else str(value)
    if type(value) is str and value:
        return unicodedata.normalize("NFC", value)
    place.invalid("an id is empty, or is neither a string nor a whole number", "give each record a string as its id")
    return None


def _has_record_on_first_line(content: bytes) -> bool:
    first, _, rest = content.decode(json.detect_encoding(content), "replace").strip().partition("\n")
    try:
        record = parse_json(first) if rest else None
    except ShapeError:
        return False
    return type(record) is dict and not _is_manifest(record)


def _read_lines(place: Place, is_pipe: bool) -> Iterator[tuple[Record, Place]]:
    try:
        with open(place.file, "rb", opener=None if is_pipe else open_regular) as file:
            encoding = json.detect_encoding(file.peek(4)[:4])
            # Bad bytes become lone surrogates, which the checks of text and labels then report with their line.
            lines = io.TextIOWrapper(file, encoding, "surrogateescape")
            number = 0
            while line := lines.readline(MAX_JSON_LINE + 1):
                number += 1
                if len(line) > MAX_JSON_LINE and line[-1] != "\n":
                    place.too_large("a line of JSON is longer than 16 MiB", "put one record on each line", number)
                    return
                if line.isspace():
                    continue
                try:
                    record = parse_json(line)
                except ShapeError as error:
                    place.invalid(str(error), "put one whole JSON object on each line", number)
                    continue
                if type(record) is dict:
                    yield record, place.at(number)
                else:
                    place.invalid("a line is not a JSON object", "put one whole JSON object on each line", number)
    except OSError:
        place.unreadable("a file cannot be read, or is not a regular file")
    except UnicodeDecodeError:
        place.invalid("the JSON is not in UTF-8 or UTF-16", "save it as UTF-8")


def _objects(items: list[Any], place: Place, noun: str) -> Iterator[tuple[Record, Place]]:
    for number, item in enumerate(items, 1):
        here = place.at(None, f"{noun} {number}")
        if type(item) is dict:
            yield item, here
        else:
            here.invalid(f"a {noun} is not a JSON object", f"write each {noun} as an object with keys")


def _is_manifest(document: Any) -> bool:
    if type(document) is not dict:
        return False
    return "cases" in document or (
        "text" not in document and not {"synthetic", "contains_real_phi"}.isdisjoint(document)
    )


def _manifest_cases(manifest: Record, place: Place) -> Iterator[tuple[Record, Place]]:
    for key, value in _MANIFEST_FLAGS.items():
        if type(manifest.get(key)) is not type(value) or manifest[key] != value:
            place.invalid(
                f"a manifest's {key} is not {json.dumps(value)}",
                "a manifest is for synthetic text alone: give other data as JSON Lines of id, text and gold",
            )
    if manifest.keys() - {*_MANIFEST_FLAGS, "cases"}:
        place.invalid(
            "a manifest has an unknown key", "keep only schema_version, synthetic, contains_real_phi and cases"
        )
    if type(manifest.get("cases")) is not list:
        place.invalid("a manifest's cases are missing or are not a list", "give cases as a list")
        return
    for case, here in _objects(manifest["cases"], place, "case"):
        if case.keys() != {"text", "gold"}:
            here.invalid("a manifest's case has a missing or unknown key", "give each case text and gold, and no more")
            continue
        if type(case["gold"]) is list and any(type(one) is dict and one.keys() - _FINDING_KEYS for one in case["gold"]):
            here.invalid("a manifest's finding has an unknown key", "keep only category, status, start and end")
        yield case, here
