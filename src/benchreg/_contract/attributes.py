"""Which of a record's further keys a run needs, so that no others are kept with its cases or sent to workers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

#: Where annotation tools keep a record's further keys.
_NESTS = ("attributes", "meta", "metadata")
_MOST_LAYOUTS = 1_000
_PERSON = "patient|pat|pt|subject|subj|person|participant"
_PATIENT_ID = (
    rf"(?:^|_)(?:(?:{_PERSON})_?(?:id|identifier|no|nr|num|number|key|code|hash)|mrn|empi|nhs_?(?:no|number))(?:_|$)"
    r"|^(?:patient|participant|medical_?record_?(?:no|number))$"
)


def attribute_key(name: object) -> str:
    """A name as it is compared: without its case and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold()) or str(name)


def is_patient_id(name: object) -> bool:
    """Whether a key or a heading looks like that of a patient's ID."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", str(name)[:100]).strip("_")
    return re.search(_PATIENT_ID, words.lower()) is not None


class Picker:
    """Takes from records the attributes that were named, and any that looks like a patient's ID.

    `seen` has the other keys too, for a message about a name that no record has.
    """

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = tuple(names)
        self.seen: set[str] = set()
        self._layouts: dict[tuple[Any, ...], tuple[list[tuple[Any, str]], list[Any]]] = {}

    def __call__(self, record: Any, depth: int = 1) -> dict[str, Any]:
        """A record is a mapping, or an object with `attributes` or with fields."""
        if type(record) is not dict and not isinstance(record, Mapping):
            if isinstance(own := getattr(record, "attributes", None), Mapping):
                return self(own, 0)
            names = getattr(record, "__match_args__", None) or getattr(record, "__dict__", ())
            record = {name: getattr(record, name, None) for name in names}
        keys = tuple(record)
        taken, nests = self._layouts.get(keys) or self._layout(keys)
        picked: dict[str, Any] = {}
        for key in nests:
            if depth and isinstance(record[key], Mapping):
                picked |= self(record[key], depth - 1)
        for key, name in taken:
            picked[name] = record[key]
        return picked

    def _layout(self, keys: tuple[Any, ...]) -> tuple[list[tuple[Any, str]], list[Any]]:
        taken = [(key, str(key)) for key in keys if is_patient_id(key)]
        for name in self.names:
            spelt = [name] if name in keys else [key for key in keys if attribute_key(key) == attribute_key(name)]
            taken += [(key, name) for key in spelt[:1]]
        layout = taken, [key for key in keys if key in _NESTS]
        if len(self._layouts) < _MOST_LAYOUTS:
            self._layouts[keys] = layout
            self.seen.update(map(str, keys))
        return layout
