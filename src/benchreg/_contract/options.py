"""Options that suites and extractors declare, and the reading of their values."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal, TypeAlias, get_args

from attrs import field, frozen

from benchreg._errors import UsageError, suggest

Options: TypeAlias = Mapping[str, Any]
_Kind: TypeAlias = Literal["text", "integer", "number", "flag", "list", "path", "address", "secret"]

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_EXPECTED = {
    "integer": "a whole number",
    "number": "a number",
    "flag": "true or false",
    "list": "one or more names, separated by commas",
    "path": "a path",
}


@frozen
class Option:
    """One key of `--set`.

    A `list` is a set of names: it arrives sorted and without repeats. A `path`, an `address` or a `secret` is never
    recorded. Nor is an option with `affects_result=False`, such as a time-out, which may also change on resuming.
    A value of None means that the option is not set. One that `holds_ids` picks records to show, and stays out of a
    release. A list that `holds_names` of labels or fields is shown in a protected release only if its figures name them
    all. A suite's option with `affects_comparison=False` is recorded, but runs that differ in it can be compared:
    it describes a system, a file or a picture, and the cases' digests cover whatever it changes in what is scored.
    One that `is_compared`, such as the size of a team, may differ among the runs of `compare` and `view`, which then
    name the difference. It may not differ from a baseline, within a release or in a pool.
    """

    name: str
    help: str
    kind: _Kind = "text"
    default: Any = None
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    affects_result: bool = True
    holds_ids: bool = field(default=False, kw_only=True)
    holds_names: bool = field(default=False, kw_only=True)
    affects_comparison: bool = field(default=True, kw_only=True)
    is_compared: bool = field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.kind not in get_args(_Kind):
            raise UsageError(f"The kind of the option {self.name} must be one of: {', '.join(get_args(_Kind))}.")
        check_list(self.choices, str, f"The choices of the option {self.name}")


def check_list(declared: object, kind: type, what: str) -> None:
    """Hold a declaration to being a list or a tuple of one kind. A lone string would pass for a list of letters."""
    if not isinstance(declared, list | tuple) or not all(isinstance(each, kind) for each in declared):
        raise UsageError(f"{what} must be a list or a tuple of {kind.__name__}.")


#: Every task that reads predictions has this option, which the host applies.
PREDICTION_ROWS = Option("prediction_rows", "One system's rows of a table of several: model:gpt-4o,repeat:1.", "list")


def resolve_options(declared: Iterable[Option], given: Options) -> dict[str, Any]:
    """A value for every declared option: the given one, read and checked, or else the default."""
    settled = {}
    for option in declared:
        value = given.get(option.name)
        if value is None:
            value = option.default
        if value is not None:
            value = _read(option, value)
        settled[option.name] = value
    return settled


def recorded_options(declared: Iterable[Option], values: Options) -> dict[str, Any]:
    """The values that may enter a report."""
    private = set()
    for option in declared:
        if option.kind in ("path", "address", "secret") or not option.affects_result:
            private.add(option.name)
    return {name: value for name, value in values.items() if name not in private and value is not None}


def _read(option: Option, given: Any) -> Any:
    value = _convert(option.kind, given)
    if value is None:
        raise UsageError(f"The option {option.name} takes {_EXPECTED.get(option.kind, 'text')}.")
    if option.minimum is not None and value < option.minimum:
        raise UsageError(f"The option {option.name} must be at least {option.minimum:g}.")
    if option.maximum is not None and value > option.maximum:
        raise UsageError(f"The option {option.name} must be at most {option.maximum:g}.")
    if option.kind == "list":
        return sorted({_choose(option, name) for name in value})
    return _choose(option, value) if option.kind == "text" else value


def _convert(kind: str, given: Any) -> Any:
    """The value in the type of its kind, from that type or from its spelling on a command line. Else None."""
    if kind == "flag":
        return _FLAGS.get(str(given).strip().lower())
    if kind in ("integer", "number"):
        return _as_number(int if kind == "integer" else float, given)
    if kind == "list":
        return _as_names(given)
    if kind == "path" and isinstance(given, str | os.PathLike):
        if not os.fspath(given):
            return None
        return os.path.abspath(os.path.expanduser(given))
    return given if isinstance(given, str) else None


def _as_number(kind: type[float], given: Any) -> float | None:
    with suppress(ValueError, OverflowError):
        number = kind(str(given))
        if math.isfinite(number):
            return number
    return None


def _as_names(given: Any) -> list[str] | None:
    if type(given) is int or isinstance(given, str):
        given = str(given).split(",")
    elif isinstance(given, Mapping):
        given = [f"{key}:{value}" for key, value in given.items()]
    if not isinstance(given, list | tuple | set | frozenset):
        return None
    names = []
    for name in given:
        if not isinstance(name, str):
            return None
        if name.strip():
            names.append(name.strip())
    return names or None


def _choose(option: Option, name: str) -> str:
    if not option.choices:
        return name
    for choice in option.choices:
        if choice.lower() == name.strip().lower():
            return choice
    raise UsageError(f"{name!r} is not a value of the option {option.name}. {suggest(name, option.choices)}")
