"""How to take apart, in a few steps, all the spans that have certain keys or a certain class."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter, itemgetter
from typing import Any, TypeAlias

from benchreg_text._corpus.fields import Fields
from benchreg_text._corpus.span_keys import SpanKeys

Getter: TypeAlias = Callable[[Any], Any]
#: What gives a span's names, start and end together, and then what gives its quote, its words, its decoded words
#: and its confidence. A plain tuple is quicker to unpack than a named one.
Shape: TypeAlias = tuple[Getter, Getter | None, Getter | None, Getter | None, Getter | None]


def shape_of(item: Any, keys: SpanKeys, values: Sequence[str]) -> Shape | None:
    """The shape of the spans that are like this `item`. `values` are the keys of a name beside the label.

    It is None where a span has two keys for one part, or gives its place in a rarer way.
    """
    if type(item) is list or type(item) is tuple:
        return None if values else (_parts_of_triple, None, None, None, None)
    if type(item) is dict:
        return _shape(Fields(item).key, itemgetter, keys, values)
    if hasattr(type(item), "__match_args__"):
        return _shape(lambda name: name if hasattr(item, name) else None, attrgetter, keys, values)
    return None


def _shape(
    find: Callable[[str], Any], getter: Callable[..., Getter], keys: SpanKeys, values: Sequence[str]
) -> Shape | None:
    parts = (keys.label, values, keys.start, keys.end, keys.quote, keys.words, keys.decoded, keys.confidence)
    found = [{*map(find, names)} - {None} for names in parts]
    label, value, start, end, *others = found
    if max(map(len, found)) > 1 or find("unfound") or not label or (values and not value):
        return None
    if find("entity") and find("index"):
        # These may be a tagger's tokens.
        return None
    if start and end and not values:
        get_parts = getter(*label, *start, *end)
    elif start and end:
        get_parts = _joined(getter(*label, *value), getter(*start, *end))
    elif find("span") and not (start or end):
        get_parts = _joined(getter(*label, *value), getter(find("span")))
    else:
        return None
    quote, words, decoded, confidence = (getter(*own) if own else None for own in others)
    return get_parts, quote, words, decoded, confidence


def _joined(get_names: Getter, get_offsets: Getter) -> Getter:
    def get_parts(item: Any) -> tuple[Any, Any, Any]:
        start, end = get_offsets(item)
        return get_names(item), start, end

    return get_parts


def _parts_of_triple(item: Sequence[Any]) -> tuple[Any, Any, Any]:
    start, end, label = item
    return label, start, end
