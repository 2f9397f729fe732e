"""The manifest of synthetic windows, which is held to openmed's form."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from benchreg_sdoh._limits import MAX_MANIFEST_BYTES
from benchreg_text import Place

_FLAGS = {"schema_version": 1, "synthetic": True, "contains_real_phi": False}
_CASE_KEYS = {"text", "gold"}
_FINDING_KEYS = {"category", "status", "start", "end"}


def expand_manifest(record: dict[str, Any], place: Place) -> Iterable[tuple[dict[str, Any], Place]]:
    """A manifest's cases, or else the record itself."""
    has_manifest_key = not record.keys().isdisjoint(("cases", "synthetic", "contains_real_phi"))
    if "text" in record or "findings" in record or not has_manifest_key:
        return [(record, place)]
    if os.path.isfile(place.file) and os.path.getsize(place.file) > MAX_MANIFEST_BYTES:
        place.too_large("a manifest is larger than 16 MiB", "save it as JSON Lines (.jsonl), which has no such limit")
        return []
    return _cases(record, place.at(None))


def _cases(manifest: dict[str, Any], place: Place) -> Iterator[tuple[dict[str, Any], Place]]:
    for key, value in _FLAGS.items():
        if type(manifest.get(key)) is not type(value) or manifest[key] != value:
            place.invalid(
                f"a manifest's {key} is not {json.dumps(value)}",
                "a manifest is for synthetic text alone: give other data as JSON Lines of id, text and gold",
            )
    if manifest.keys() - {*_FLAGS, "cases"}:
        place.invalid(
            "a manifest has an unknown key", "keep only schema_version, synthetic, contains_real_phi and cases"
        )
    if type(manifest.get("cases")) is not list:
        place.invalid("a manifest's cases are missing or are not a list", "give cases as a list")
        return
    for number, case in enumerate(manifest["cases"], 1):
        here = place.at(None, f"case {number}")
        if type(case) is not dict or case.keys() != _CASE_KEYS:
            here.invalid("a manifest's case has a missing or unknown key", "give each case text and gold, and no more")
            continue
        findings = case["gold"] if type(case["gold"]) is list else []
        for finding in findings:
            if type(finding) is dict and not _FINDING_KEYS.issuperset(finding):
                here.invalid("a manifest's finding has an unknown key", "keep only category, status, start and end")
                break
        yield case, here
