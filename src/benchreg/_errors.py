"""The ways in which a run ends without a report."""

from __future__ import annotations

import builtins
import importlib
import logging
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Literal

log = logging.getLogger("benchreg")
DEBUG_HINT = "--debug shows the traceback, which may hold source text"


class UsageError(ValueError):
    """The request itself is wrong: an unknown name, a bad option, arguments that exclude each other. Exit 2."""


class Refusal(ValueError):
    """There is no report, because bad data, a broken contract or a limit would make it untrue. Exit 3.

    `str(error)` is the fixed `code` alone. `cause` and `mend` are for people, and hold nothing from the data.
    """

    def __init__(self, code: str, cause: str = "", mend: str = "") -> None:
        super().__init__(code)
        self.code = code
        self.cause = cause
        self.mend = mend
        self.__notes__ = failure_lines(self)[1:]


class BadData(Refusal):
    """A refusal of the suite's data, which is no failure of the system under test."""


class ContractBreach(Exception):
    """Raised by a task, or by an extractor about itself, to refuse the run with a cause of its own.

    The words are shown as they are, so they must be fixed ones, never taken from a case or an output. The message of
    any other exception is dropped. `code` replaces the task's `..._extractor_contract_failed`.
    """

    def __init__(self, cause: str, mend: str = "", *, code: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.mend = mend
        self.code = code


class Unavailable(Exception):
    """There is no score, which is not a score of zero: data or an extra is not there. Exit 4."""

    def __init__(self, reason: str, cause: str = "", mend: str = "", suite: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.cause = cause
        self.mend = mend
        self.suite = suite
        self.__notes__ = failure_lines(self)[1:]

    def to_dict(self) -> dict[str, str]:
        """What `--json` prints in place of a report."""
        return {"suite": self.suite, "availability": "unavailable", "reason": self.reason}


class PluginMistake(Exception):
    """The host found that a plugin's task or scorer broke its contract. The message is fixed words, and is shown."""


def failure_lines(error: Refusal | Unavailable) -> list[str]:
    """Why there is no result and what to do next, in the one wording that commands, checks and tracebacks share."""
    heading = f"Refused: {error}"
    if isinstance(error, Unavailable):
        heading = f"Unavailable: {error}. There is no score, which is not a score of zero."
    lines = [heading]
    if error.cause:
        lines.append(f"Cause: {error.cause}")
    for step in str(error.mend or "").split("\n"):
        if step:
            lines.append(f"Next:  {step}")
    return lines


def plugin_failure(
    code: str, stage: str, error: BaseException, show: Callable[[str], None] | Literal[False]
) -> Refusal:
    """The refusal for an exception, in hand, from a plugin's own code. `show` gets its traceback."""
    if show:
        show(traceback_text())
    if isinstance(error, PluginMistake):
        return Refusal(code, str(error), f"fix the plugin; {DEBUG_HINT}")
    return Refusal(code, f"the plugin raised {builtin_kind(error)} in {stage}", DEBUG_HINT)


def traceback_text() -> str:
    """The traceback of the exception in hand, for `--debug`."""
    import traceback

    return "This traceback may hold source text.\n" + "".join(traceback.format_exception(sys.exception())).rstrip()


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that one of benchreg's extras installs, or raise `Unavailable` with the install command.

    `extra` is the name that goes in the brackets of `pip install`.
    """
    try:
        return importlib.import_module(module)
    except ImportError:
        pass
    raise Unavailable(
        f"{extra}_not_installed",
        f"this needs the extra benchreg[{extra}], which is not installed",
        f"run: pip install {_requirements(extra)}",
    )


def _requirements(extra: str) -> str:
    """An extra's own packages, quoted for a shell. They install the same whether benchreg came from a clone or not."""
    from importlib import metadata

    try:
        lines = metadata.requires("benchreg") or []
    except metadata.PackageNotFoundError:
        lines = []
    packages = []
    for line in lines:
        package, _, marker = line.partition(";")
        if marker.strip() == f"extra == '{extra}'":
            packages.append(f'"{package.strip()}"')
    return " ".join(packages) or f'".[{extra}]"'


class ShapeError(ValueError):
    """Input does not have the expected form. `problems` are fixed words and field paths; `line` may be None."""

    def __init__(self, *problems: str, line: int | None = None) -> None:
        super().__init__("; ".join(problems[:3]))
        self.problems = problems
        self.line = line


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the names nearest to a wrong one, or lists them where none is near.

    `name` is the wrong one, and `known` are those that would do.
    """
    import difflib

    names = sorted(known)
    typed = str(name).lower()[:200]
    completions = [candidate for candidate in names if typed and candidate.startswith(typed)]
    close = difflib.get_close_matches(typed, names, n=3, cutoff=0.6)
    nearest = list(dict.fromkeys(completions[:2] + close))[:3]
    if typed and not nearest:
        nearest = [candidate for candidate in names if typed in candidate][:3]
    if nearest:
        return f"Did you mean {' or '.join(nearest)}?"
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"


def builtin_kind(error: BaseException) -> str:
    """The name of an exception's nearest built-in class. Its own name, like its message, may hold private text."""
    kinds = [kind for kind in type(error).__mro__ if getattr(builtins, kind.__name__, None) is kind]
    return str(kinds[0].__name__)
