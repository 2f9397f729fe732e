"""Which of a record's further keys a run needs, so that no others are kept with its cases or sent to workers."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from benchreg._io.missing import is_missing

#: The value of `--cluster` that makes each case a unit, whatever its attributes.
NO_CLUSTER = "none"
#: The attributes that hold a case's sampling weight and stratum, unless `--weights` and `--strata` name others.
WEIGHT, STRATUM = "sampling_weight", "sampling_stratum"
#: Where annotation tools keep a record's further keys.
_NESTS = ("attributes", "meta", "metadata")
_MOST_LAYOUTS = 1_000


def attribute_key(name: object) -> str:
    """A name as it is compared: without its case and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold()) or str(name)


def key_for(name: str, keys: Collection[Any]) -> Any:
    """The one of a record's `keys` that spells this `name`, or None. The exact spelling comes first."""
    if name in keys:
        return name
    for key in keys:
        if attribute_key(key) == attribute_key(name):
            return key
    return None


def snake_case(name: object) -> str:
    """A key or a heading as lower-case words with underscores between: "Site ID" and "siteId" give "site_id"."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", str(name)[:100])
    return words.strip("_").lower()


def first_match(name: object, patterns: Sequence[str]) -> int | None:
    """The place of the first pattern that matches the whole of a name in snake case, or None."""
    words = snake_case(name)
    for place, pattern in enumerate(patterns):
        if re.fullmatch(pattern, words):
            return place
    return None


class _Layout(NamedTuple):
    """For records with certain keys: each key to take with its attribute's name, and the keys to look under."""

    taken: list[tuple[Any, str]]
    nests: list[Any]


class AttributeFilter:
    """Takes from records the attributes in `reserved`, and any that matches one of the task's `cluster_names`.

    `names` are those that were `asked` for, and those of a sample that are `in_file`. `reserved` always has a sample's
    usual ones too. `seen` has the other keys, for a message about a name that no record has. `has_weights` says that
    the attribute `weights` is among the `names`, or that a record had it.
    """

    def __init__(
        self,
        asked: Iterable[str] = (),
        cluster_names: Sequence[str] = (),
        weights: str | None = None,
        in_file: Sequence[str] = (),
    ) -> None:
        self.asked, self.in_file = tuple(asked), in_file
        self.names = tuple(dict.fromkeys([*self.asked, *in_file]))
        self.reserved = tuple(dict.fromkeys([*self.names, WEIGHT, STRATUM]))
        self.weights = weights
        self.has_weights = weights in self.names
        self.seen: set[str] = set()
        self._cluster_names = cluster_names
        self._layouts: dict[tuple[Any, ...], _Layout] = {}

    def __call__(self, record: Any, depth: int = 1) -> dict[str, Any]:
        """The attributes of a record, which is a mapping, or an object with `attributes` or with fields."""
        if type(record) is not dict and not isinstance(record, Mapping):
            own = getattr(record, "attributes", None)
            if isinstance(own, Mapping):
                return self(own, 0)
            names = getattr(record, "__match_args__", None) or getattr(record, "__dict__", ())
            record = {name: getattr(record, name, None) for name in names}
        keys = tuple(record)
        taken, nests = self._layouts.get(keys) or self._layout(keys)
        own = {}
        for key, name in taken:
            own[name] = record[key]
        nested: dict[str, Any] = {}
        for key in nests:
            if depth and isinstance(record[key], Mapping):
                nested |= self(record[key], depth - 1)
        return _with_nested(own, nested) if nested else own

    def of_cases(self, cases: Iterable[Any]) -> list[dict[str, Any]]:
        """The attributes of each of some `cases`."""
        records = []
        for case in cases:
            own = getattr(case, "attributes", None)
            if type(own) is not dict:
                own = self(case)
            elif own:
                own = self(own)
            records.append(own)
        return records

    def names_cluster(self, key: object) -> bool:
        """Whether a key or a heading is one that makes clusters without `--cluster`."""
        return first_match(key, self._cluster_names) is not None

    def _layout(self, keys: tuple[Any, ...]) -> _Layout:
        taken = [(key, str(key)) for key in keys if self.names_cluster(key)]
        for name in self.reserved:
            key = key_for(name, keys)
            if key is not None:
                taken.append((key, name))
                self.has_weights |= name == self.weights
        layout = _Layout(taken, [key for key in keys if str(key).lower() in _NESTS])
        if len(self._layouts) < _MOST_LAYOUTS:
            self._layouts[keys] = layout
            self.seen.update(map(str, keys))
        return layout


def _with_nested(own: Mapping[str, Any], nested: Mapping[str, Any]) -> dict[str, Any]:
    """A record's `own` attributes, and those under a key such as `meta` for which it has no value in any spelling."""
    filled = {attribute_key(name) for name, value in own.items() if not is_missing(value)}
    picked = dict(own)
    for name, value in nested.items():
        if attribute_key(name) not in filled:
            picked[name] = value
    return picked
