"""Concept IDs as they are compared."""

from __future__ import annotations

import re
from typing import Any

from benchreg import is_missing
from benchreg_text._corpus.fields import plain, spelling

# pandas adds a decimal point to a column of numbers that has a blank. A code such as 250.0 has at most three digits.
_FROM_FLOAT = re.compile(r"([0-9]{4,}|-1)\.0")
_NO_CONCEPT = ("", "-1")


def concept_id(given: Any) -> str:
    """One ID without the prefix MESH:, or "" for what cannot be an ID."""
    name = spelling(given)
    if name[:5].upper() == "MESH:":
        name = name[5:].strip()
    match = _FROM_FLOAT.fullmatch(name)
    return match[1] if match else name


def concept_ids(given: Any) -> tuple[str, ...]:
    """The distinct IDs of one mention, from a list or from text such as D1|D2. The ID -1 says that it has none."""
    found: set[str] = set()
    for value in given if type(given) in (list, tuple) else [given]:
        if is_missing(plain(value)):
            continue
        written = spelling(value)
        # A table may hold a list as Python or JSON writes it.
        parts = re.split(r"[|,]", re.sub(r"[]['\"]", "", written)) if written.startswith("[") else written.split("|")
        found.update(map(concept_id, parts))
    return tuple(sorted(found.difference(_NO_CONCEPT)))
