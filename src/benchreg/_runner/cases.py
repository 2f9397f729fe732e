"""A request resolved against the catalogue: which cases, which system, and whose options are whose."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from benchreg._contract.options import Option, Options, resolve_options
from benchreg._contract.report import BenchmarkReport
from benchreg._contract.source import Source
from benchreg._contract.task import Task
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._errors import Refusal, Unavailable, UsageError, builtin_kind, suggest
from benchreg._execution.loop import plugin_failure

PathChoice: TypeAlias = str | os.PathLike[str]
DataChoice: TypeAlias = PathChoice | Iterable[Any]

RECORDED_NAME = "recorded-predictions"

log = logging.getLogger("benchreg")


def given_options(listing: ResolvedSuite, own: Sequence[Option], given: Options, *, is_default_system: bool) -> Options:
    """The registry's options under the caller's. Each must be the suite's, or among the system's `own`.

    Those that the registry sets for its own extractor are dropped when another is run.
    """
    declared = {option.name: option for option in (*listing.declared_options, *own)}
    registered = {name: value for name, value in listing.options.items() if is_default_system or name in declared}
    for name in (*registered, *given):
        if name not in declared:
            raise UsageError(f"Neither the suite nor the extractor has an option {name!r}. {suggest(name, declared)}")
    for name, value in registered.items():
        if listing.home and declared[name].kind == "path" and isinstance(value, str):
            registered[name] = listing.home / os.path.expanduser(value)
    return {**registered, **given}


def open_source(
    listing: ResolvedSuite, data: DataChoice | None, options: Options, *, validating: bool = False
) -> Source:
    """The source for `data`, or else for the data that the registry names, or else for the suite's own."""
    data = listing.data if data is None else data
    settled = resolve_options(listing.declared_options, options)
    if isinstance(data, str | os.PathLike):
        return Source(as_path(data, "--data"), options=settled, validating=validating)
    cases = None if data is None else _callers_cases(listing.task, data)
    return Source(cases=cases, options=settled, validating=validating)


def as_path(choice: PathChoice, flag: str) -> Path:
    """A path from the caller. An empty one, as an unset shell variable gives, would mean the working directory."""
    if isinstance(choice, BenchmarkReport):
        raise UsageError("A report has no results by case. Give a run folder, or what benchreg.evaluate returns.")
    if not isinstance(choice, str | os.PathLike) or not os.fspath(choice) or "\0" in os.fspath(choice):
        raise UsageError(f"{flag} needs a path, and was given none that can be used.")
    return Path(os.path.expanduser(choice))


def absolute_path(choice: PathChoice, flag: str) -> Path:
    """A path from the caller that keeps its meaning if the extractor changes the working directory."""
    return as_path(choice, flag).absolute()


def read_cases(listing: ResolvedSuite, source: Source, max_cases: int | None, *, debug: bool = False) -> Iterator[Any]:
    """The suite's cases, within the limit, of which there must be some."""
    task = listing.task
    limit = max_cases or listing.max_cases or task.max_cases
    count = 0
    with reading(task, debug=debug):
        for count, case in enumerate(
            listing.plugin.bind("provide_cases", "suite", "source")(listing.suite.name, source), 1
        ):
            if count > limit:
                cause = f"there are more than {limit:,} {task.case_noun}s"
                raise Refusal(task.code("case_limit_exceeded"), cause, "raise the limit with --max-cases")
            yield case
    if not count and not source.faults:
        raise Refusal(task.code("no_cases"), f"the data holds no {task.case_noun}s", "check what --data names")


@contextmanager
def reading(task: Task, *, debug: bool = False) -> Iterator[None]:
    """Around a plugin's reader: an exception that it did not mean to raise becomes a fixed code."""
    try:
        yield
    except (Refusal, Unavailable, UsageError):
        raise
    except (Exception, SystemExit) as error:
        raise plugin_failure(task, "cases_failed", error, log.warning if debug else None) from None


def _callers_cases(task: Task, cases: Iterable[Any]) -> Iterator[Any]:
    try:
        yield from cases
        return
    except (KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:
        kind = builtin_kind(error)
    raise Refusal(task.code("cases_failed"), f"iterating over the given cases raised {kind}", "fix the iterator")
