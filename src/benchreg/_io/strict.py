"""Strict reading at the edge: JSON without surprises, and records without coercion. No error echoes a value."""

from __future__ import annotations

import gc
import json
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import attrs

from benchreg._errors import ShapeError as ShapeError, suggest
from benchreg._io.text import Warn, decode_text

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")

MAX_DEPTH = 64
_WORDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false", type(None): "null"}


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) != len(pairs):
        raise ShapeError("a key is repeated within one JSON object")
    return found


def _finite(spelling: str) -> float:
    number = float(spelling)
    if not math.isfinite(number):
        raise ShapeError("a number is NaN or infinite, which JSON does not allow")
    return number


_decode = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_constant=_finite, parse_float=_finite).decode
_decode_with_nan = json.JSONDecoder(object_pairs_hook=_unique_keys).decode


def parse_json(content: str | bytes, *, allow_nan: bool = False) -> Any:
    """Parse JSON, or raise `ShapeError`. Repeated keys, nesting past 64 levels and, by default, NaN are refused.

    `content` is text, or the bytes of a file. `allow_nan` accepts NaN and infinities.
    """
    text = content if isinstance(content, str) else decode_text(content)
    too_deep = f"the JSON is nested more than {MAX_DEPTH} levels deep"
    line = None
    try:
        value = (_decode_with_nan if allow_nan else _decode)(text.removeprefix("\ufeff"))
        if text.count("{") + text.count("[") <= MAX_DEPTH or not _is_too_deep(value):
            return value
        problem = too_deep
    except json.JSONDecodeError as error:
        problem, line = f"the JSON is malformed at column {error.colno}", error.lineno
    except RecursionError:
        problem = too_deep
    except ShapeError as error:
        problem = str(error)
    except ValueError:
        problem = "a number has too many digits"
    raise ShapeError(problem, line=line)


def parse_toml(content: bytes, *, warn: Warn | None = None) -> dict[str, Any]:
    """Parse TOML, or raise `ShapeError`. Its problem may quote a key, as suits a configuration file.

    `content` is the bytes of a file, and `warn` is as for `decode_text`.
    """
    import tomllib

    text = decode_text(content, warn=warn)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        problem = f"it is not valid TOML: {error}"
    except (RecursionError, ValueError):
        problem = "a value is too long or nested too deeply"
    raise ShapeError(problem)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        # What lists and dicts refer to is what they hold, and the collector gathers that without a loop in Python.
        level = gc.get_referents(*level)
    return any(type(node) in (dict, list) for node in level)


def structure(data: Any, kind: type[T], *, name_keys: bool = False) -> T:
    """Build a `kind`, such as an attrs class or a list of them, from parsed JSON or TOML, or raise `ShapeError`.

    Nothing is coerced, and unknown keys are refused. Problems give each field's path. They quote a key from the data
    only with `name_keys`, which suits a configuration file and not a corpus.
    """
    try:
        return _converter().structure(data, kind)
    except Exception as error:
        problems = list(_problems(error, "", name_keys))
    raise ShapeError(*problems)


@cache
def _converter() -> Converter:
    import typing
    from collections import deque
    from collections.abc import Mapping, MutableSequence, MutableSet, Sequence, Set
    from types import UnionType

    from cattrs import Converter

    converter = Converter(forbid_extra_keys=True)
    built_as = {tuple: tuple, set: set, MutableSet: set, frozenset: frozenset, Set: frozenset, deque: deque}

    def plain_kinds(kind: Any) -> tuple[Any, ...]:
        members = (kind,)
        if typing.get_origin(kind) in (typing.Union, UnionType):
            members = typing.get_args(kind)
        return members if all(member in _WORDS for member in members) else ()

    def plain(kind: Any) -> Callable[[Any, Any], Any]:
        kinds = plain_kinds(kind)
        accepted = {*kinds, int} if float in kinds else set(kinds)
        expected = "must be " + " or ".join(_WORDS[member] for member in kinds)
        return lambda value, _: value if type(value) in accepted else _refuse(expected)

    def only_from(shape: type, words: str, build: Callable[[Any], Any]) -> Callable[[Any], Callable[[Any, Any], Any]]:
        def factory(kind: Any) -> Callable[[Any, Any], Any]:
            inner = build(kind)
            return lambda value, _: inner(value, kind) if isinstance(value, shape) else _refuse(f"must be {words}")

        return factory

    def literal(value: Any, kind: Any) -> Any:
        choices = typing.get_args(kind)
        if not any(type(value) is type(choice) and value == choice for choice in choices):
            _refuse("must be " + " or ".join(json.dumps(choice) for choice in choices))
        return value

    def has_origin(*origins: Any) -> Callable[[Any], bool]:
        return lambda kind: (typing.get_origin(kind) or kind) in origins

    def collection(kind: Any) -> Callable[[Any, Any], Any]:
        """cattrs would fill one from anything that can be iterated, such as the letters of a text."""
        origin, members = typing.get_origin(kind) or kind, typing.get_args(kind)
        is_fixed = origin is tuple and members and members[-1] is not ...
        as_list: Any = list[members[0] if members else Any]  # type: ignore[misc]

        def hook(value: Any, _: Any) -> Any:
            if not isinstance(value, list | tuple | set | frozenset):
                _refuse("must be a list")
            if is_fixed:
                return _fixed_tuple(value, members)
            return built_as[origin](converter.structure(list(value), as_list))

        return hook

    from cattrs.cols import list_structure_factory

    record = "an object with keys"
    for plain_kind in (str, int, float, bool):
        converter.register_structure_hook(plain_kind, plain(plain_kind))
    converter.register_structure_hook_factory(lambda kind: bool(plain_kinds(kind)), plain)
    converter.register_structure_hook_func(has_origin(typing.Literal), literal)
    converter.register_structure_hook_factory(has_origin(*built_as), collection)
    converter.register_structure_hook_factory(
        has_origin(list, Sequence, MutableSequence),
        only_from(list, "a list", lambda kind: list_structure_factory(kind, converter)),
    )
    converter.register_structure_hook_factory(
        has_origin(dict, Mapping), only_from(dict, record, converter.gen_structure_mapping)
    )
    converter.register_structure_hook_factory(
        attrs.has, only_from(dict, record, converter.gen_structure_attrs_fromdict)
    )
    return converter


class _ItemError(Exception):
    """What is wrong with one item of a tuple, whose index is its argument and whose fault is its cause."""


def _fixed_tuple(items: Any, kinds: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(items) != len(kinds):
        _refuse(f"must be a list of length {len(kinds)}")
    built = []
    for index, (item, kind) in enumerate(zip(items, kinds, strict=True)):
        try:
            built.append(_converter().structure(item, kind))
        except Exception as error:
            raise _ItemError(index) from error
    return tuple(built)


def _refuse(expected: str) -> None:
    raise ShapeError(expected)


def _problems(error: BaseException, path: str, name_keys: bool) -> Iterator[str]:
    from cattrs import ClassValidationError, ForbiddenExtraKeysError, IterableValidationError

    place = path.lstrip(".") or "the top level"
    if isinstance(error, ClassValidationError):
        fields, others = error.group_exceptions()
        for inner, field in fields:
            yield from _problems(inner, f"{path}.{field.name}", name_keys)
        for inner in others:
            yield from _problems(inner, path, name_keys)
    elif isinstance(error, IterableValidationError):
        for inner, item in error.group_exceptions()[0]:
            if isinstance(item.index, int):
                step = f"[{item.index}]"
            elif name_keys:
                step = f".{item.index}"
            else:
                step = ".*"
            yield from _problems(inner, path + step, name_keys)
    elif isinstance(error, _ItemError) and error.__cause__:
        yield from _problems(error.__cause__, f"{path}[{error.args[0]}]", name_keys)
    elif isinstance(error, ForbiddenExtraKeysError):
        known = [field.name for field in attrs.fields(error.cl)]
        for key in sorted(map(str, error.extra_fields)):
            quoted = f" {key!r}" if name_keys else ""
            yield f"{place} has an unknown key{quoted}. {suggest(key, known)}"
    elif isinstance(error, ShapeError):
        yield f"{place} {error}"
    elif isinstance(error, KeyError):
        yield f"{place} is missing"
    else:
        yield f"{place} is not valid"
