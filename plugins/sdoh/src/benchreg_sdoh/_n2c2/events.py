"""Events as they are scored and digested, and the checks on those that an extractor returns.

They are plain tuples, because a prediction must be JSON data. Their order is kept, as the score depends on it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from attrs import field, frozen

from benchreg_sdoh._case import SDOHBenchmarkError, check_span
from benchreg_sdoh._limits import MAX_ARGUMENTS, MAX_FINDINGS, MAX_LABEL_LENGTH

NO_VALUE = "N/A"

_SHAPE = "give a list of events with type, start, end and arguments, each with type, start, end and perhaps value"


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


@frozen
class EventCase:
    """A note with its gold events. `counted_text` is the text as their offsets count it, which the extractor gets."""

    id: str | None = field(repr=False)
    text: str = field(repr=False)
    counted_text: str = field(repr=False)
    events: tuple[Event, ...] = field(repr=False)


def restored(prediction: Iterable[Any]) -> list[Event]:
    """A prediction's events again, after JSON has made lists of them."""
    return [
        event if type(event) is Event else Event._make([*event[:4], tuple(map(Argument._make, event[4]))])
        for event in prediction
    ]


def is_label(label: object) -> bool:
    """Labels enter the report, so they must look like names and not like a note's text."""
    return type(label) is str and 0 < len(label) <= MAX_LABEL_LENGTH and label.isprintable() and " " not in label


def checked_events(output: Any, length: int) -> list[Event]:
    """The events that an extractor returned for a text of `length` code points, or `SDOHBenchmarkError`."""
    return [checked_event(event, length) for event in listed(output, MAX_FINDINGS, "events")]


def checked_event(event: Any, length: int | None) -> Event:
    """One event, from a mapping or from any object with the same fields."""
    trigger = _typed_span(event, length)
    given = _field(event, "arguments")
    arguments = []
    for argument in [] if given is None else listed(given, MAX_ARGUMENTS, "arguments"):
        quote = _field(argument, "quote")
        arguments.append(Argument(*_typed_span(argument, length), quote if type(quote) is str else None))
    return Event(*trigger, tuple(arguments))


def listed(items: Any, limit: int, noun: str) -> list[Any]:
    """The items of an iterable that may never end."""
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise SDOHBenchmarkError("sdoh_output_invalid", f"the {noun} are not a list", _SHAPE)
    taken = list(islice(items, limit + 1))
    if len(taken) > limit:
        raise SDOHBenchmarkError("sdoh_limit_exceeded", f"a list has more than {limit} {noun}", "give each only once")
    return taken


def _typed_span(item: Any, length: int | None) -> tuple[str, str, int, int]:
    kind, value, start, end = (_field(item, name) for name in ("type", "value", "start", "end"))
    if not is_label(kind) or not (value is None or is_label(value)):
        raise SDOHBenchmarkError(
            "sdoh_label_invalid",
            "a type is missing, or a type or a value is not a name",
            f"{_SHAPE}; a name is a plain string of up to {MAX_LABEL_LENGTH} characters, with no blanks",
        )
    check_span(start, end, length)
    return kind, value or NO_VALUE, start, end


def _field(item: Any, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
