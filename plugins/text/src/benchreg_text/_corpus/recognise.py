"""Telling a file's format: by its name where that settles it, and else by how it begins."""

from __future__ import annotations

import gzip
import os
import re
import zlib
from typing import Any

#: The formats that are read, as people name them.
NAMES = {
    "json": "JSON",
    "table": "a table",
    "brat": "BRAT",
    "conll": "CoNLL",
    "pubtator": "PubTator",
    "uima": "a UIMA CAS, as INCEpTION exports it",
}
SUFFIXES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".xlsx", ".xlsm", ".parquet"), "table"),
    **dict.fromkeys((".conll", ".conll03", ".iob", ".iob2", ".bio", ".bioes"), "conll"),
    **dict.fromkeys((".xmi", ".zip"), "uima"),
    ".pubtator": "pubtator",
    ".ann": "brat",
}
#: Formats that are not read, each with its way out.
OTHERS = {
    "WebAnno TSV": "export the project as UIMA CAS XMI",
    "CoNLL-U": "it holds no spans: give a file whose last column has tags such as B-PER",
    "BioC": "convert it to PubTator",
    "a spaCy DocBin": "save each Doc's to_json() as a line of JSON Lines",
    "XML": "export the annotations as JSON Lines, BRAT or UIMA CAS XMI",
}

TAG = re.compile(r"O|([BIESLU])(?:[-_](\S+))?")
CONLL_HEADER = re.compile(r"(?i)(?:token|word)s?(?:[ \t]\w+)*[ \t](?:ner_?)?(?:tag|label|ner|pred\w*)s?(?=\r?\n)")

_SIGNS = {
    r"#FORMAT=WebAnno": "WebAnno TSV",
    r"(?s)<.{0,400}<xmi:XMI|<xmi:XMI": "uima",
    r"(?s)<.{0,400}<collection": "BioC",
    r"<\?xml": "XML",
    r'(?s)\{\s*"%(?:TYPES|HEADER|FEATURE_STRUCTURES)"': "uima",
    r'\[?\s*\{\s*"': "json",
    r"[^\s|]+\|t\|": "pubtator",
    r"\d+\t\d+\t\d+\t[^\t\n]*\t[^\t\n]+": "pubtator",
    r"(?:#.*\n)*1(?:\t[^\t\n]+){9}\r?\n": "CoNLL-U",
}


def recognise(path: str) -> str:
    """A key of `NAMES` or of `OTHERS`, for a regular file. What is nothing else is a table."""
    stem, suffix = os.path.splitext(path.lower().removesuffix(".gz"))
    if suffix == ".spacy":
        return "a spaCy DocBin"
    if suffix == ".txt" and os.path.exists(path[:-4] + ".ann"):
        return "brat"
    named, head = SUFFIXES.get(suffix), _head(path)
    if named not in (None, "json", "table"):
        return str(named)
    signed = next((name for sign, name in _SIGNS.items() if re.match(sign, head)), None)
    if named == "json" or (named and signed != "json"):
        return "uima" if signed == "uima" else named
    if signed or stem.endswith(".pubtator"):
        return signed or "pubtator"
    rows = [line.split() for line in head.splitlines()[:50] if line.strip() and not line.startswith("#")]
    rows = rows[1:] if CONLL_HEADER.match(head) else rows
    tagged = [len(row) > 1 and TAG.fullmatch(row[-1]) is not None for row in rows]
    return "conll" if tagged and tagged[0] and 2 * sum(tagged) > len(tagged) else "table"


def _head(path: str) -> str:
    """Every sign is ASCII, which reads the same in each encoding once the zero bytes and any mark are gone."""
    try:
        with open(path, "rb") as file:
            head = file.read(4096)
        if head.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                head = unpacked.read(4096)
    except (OSError, EOFError, zlib.error):
        return ""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").decode("latin-1")


def tool_of(record: dict[str, Any]) -> str | None:
    """The annotation tool whose export has such records."""
    if type(record.get("data")) is dict and not record.keys().isdisjoint(("annotations", "completions", "predictions")):
        return "Label Studio"
    if "_input_hash" in record or ("text" in record and record.get("answer") in ("accept", "reject", "ignore")):
        return "Prodigy"
    if "Comments" in record or ("relations" in record and "entities" in record):
        return "doccano"
    return "BioC" if "documents" in record and "source" in record else None
