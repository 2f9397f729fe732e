"""A prediction, with what scoring and digesting need of it."""

from __future__ import annotations

from collections.abc import Iterable
from json.encoder import encode_basestring_ascii as quoted
from typing import TypeAlias

#: A label, whether it is predicted, and its confidence.
Row: TypeAlias = tuple[str, bool, float | None]


class Rows(list[Row]):
    """A prediction's rows, which are not to be changed. `chosen` has its predicted labels, and `json` is its JSON.

    Cases with the same answers share one such list, so both are worked out once for them all.
    """

    __slots__ = ("chosen", "json")

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.extend(rows)
        chosen = []
        written = []
        for label, is_predicted, confidence in self:
            if is_predicted:
                chosen.append(label)
            verdict = "true" if is_predicted else "false"
            written.append(f"[{quoted(label)},{verdict},{'null' if confidence is None else confidence}]")
        self.chosen = tuple(chosen)
        self.json = f"[{','.join(written)}]"


def as_rows(prediction: Iterable[Row]) -> Rows:
    """A prediction as `Rows`, which it is already if a reader or an extractor gave it."""
    return prediction if type(prediction) is Rows else Rows(prediction)
