"""Many lines of JSON in one call of the parser, where that is sure to give what `parse_json` gives for each."""

from __future__ import annotations

import gc
import json
import os
import re
from collections.abc import Sequence
from typing import Any

from benchreg._io.strict import MAX_DEPTH

#: Stands between the lines. No file can know it, so a line with more or less than one value puts it out of place.
_DIVIDER = int.from_bytes(os.urandom(7))
_PADDED_KEY = re.compile(r'"[ \t]+:')


def parse_lines(lines: Sequence[str]) -> list[Any] | None:
    """The value on each line, or None if any line may have a fault. NaN and infinities are accepted."""
    text = f"[{f',{_DIVIDER},'.join(lines)}]"
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return None
    values: list[Any] = parsed[::2]
    if len(values) != len(lines) or parsed[1::2] != [_DIVIDER] * (len(lines) - 1):
        return None
    key_count = _count_keys(values)
    if key_count is None or _may_have_more_keys(text, key_count):
        return None
    return values


def _count_keys(level: list[Any]) -> int | None:
    """The number of keys in all the objects, or None if they are nested too deeply."""
    count = 0
    for _ in range(MAX_DEPTH):
        count += sum(map(len, filter(dict.__instancecheck__, level)))
        # What lists and dicts refer to is what they hold, and the collector gathers that without a loop in Python.
        level = gc.get_referents(*level)
        if not level:
            return count
    return None


def _may_have_more_keys(text: str, key_count: int) -> bool:
    """A repeated key is in the text, and not in the parsed object. Each key ends in a quotation mark and a colon."""
    if (" :" in text or "\t" in text) and _PADDED_KEY.search(text):
        return True
    endings = text.count('":')
    if endings > key_count:
        # After one backslash the mark is within a string. After two it may end a key.
        endings -= text.count('\\":') - text.count('\\\\":')
    return endings > key_count
