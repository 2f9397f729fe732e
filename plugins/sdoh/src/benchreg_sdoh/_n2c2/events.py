"""Events as they are scored and digested.

They are plain tuples, because a prediction must be JSON data. Their order is kept, as the score depends on it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from attrs import field, frozen

from benchreg_sdoh._limits import MAX_LABEL_LENGTH

NO_VALUE = "N/A"


class Argument(NamedTuple):
    """`quote` is None unless the file's quoted words differ from those at the offsets. `partial` counts its tokens."""

    type: str
    value: str
    start: int
    end: int
    quote: str | None = None


class Event(NamedTuple):
    """A trigger with its arguments."""

    type: str
    value: str
    start: int
    end: int
    arguments: tuple[Argument, ...]


class RatedEvent(NamedTuple):
    """A predicted event under `curve`."""

    type: str
    value: str
    start: int
    end: int
    arguments: tuple[Argument, ...]
    confidence: float | None = None


@frozen
class EventCase:
    """A note with its gold events. `counted_text` is the text as their offsets count it, which the extractor gets."""

    id: str | None = field(repr=False)
    text: str = field(repr=False)
    counted_text: str = field(repr=False)
    events: tuple[Event, ...] = field(repr=False)
    habits: tuple[str, ...] = ()
    attributes: Mapping[str, Any] = field(factory=dict, repr=False)


def restored(prediction: Iterable[Any]) -> list[Event]:
    """A prediction's events again, after JSON has made lists of them."""
    events = []
    for event in prediction:
        if type(event) is not Event:
            arguments = tuple(map(Argument._make, event[4]))
            event = Event._make([*event[:4], arguments])
        events.append(event)
    return events


def is_label(label: object) -> bool:
    """Labels enter the report, so they must look like names and not like a note's text."""
    return type(label) is str and 0 < len(label) <= MAX_LABEL_LENGTH and label.isprintable() and " " not in label
