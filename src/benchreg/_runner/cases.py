"""Reading a suite's cases, and pairing them with predictions that were made elsewhere."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from operator import itemgetter
from typing import Any

from benchreg._contract.source import Source
from benchreg._errors import BadData, PluginMistake, Refusal, Unavailable, UsageError, builtin_kind, log, plugin_failure
from benchreg._io.wording import plural
from benchreg._runner.config import RunConfig
from benchreg._tables.frames import FrameRecords

# What comes with a corpus, and holds no cases.
_PAPERWORK = r"(?i)(read_?me|licen[cs]e|copying|notice|citation|changelog|sha\d*sums).*|.*\.(md|pdf|conf|ini|db)"


def read_cases(config: RunConfig) -> Iterator[Any]:
    """The suite's cases, within the limit, of which there must be some. What is wrong with them is `BadData`."""
    task, source = config.suite.task, config.source
    limit = config.request.max_cases or config.suite.max_cases or task.max_cases
    cause = f"there are more than {limit:,} {plural(task.case_noun)}"
    too_many = Refusal(task.code("case_limit_exceeded"), cause, "raise the limit with --max-cases")
    source.case_limit = limit, too_many
    if source.cases is not None and not isinstance(source.cases, FrameRecords):
        source.cases = _callers_cases(source.cases, task.code("cases_failed"))
    number = 0
    try:
        with masking_failures(config):
            for number, case in enumerate(config.suite.provide_cases(source), 1):
                if number > limit:
                    raise too_many
                yield case
        if not number and not source.faults:
            raise Refusal(
                task.code("no_cases"), f"the data holds no {plural(task.case_noun)}", "check what --data names"
            )
    except Refusal as refusal:
        raise BadData(refusal.code, refusal.cause, refusal.mend) from None


def require_pinned_files_read(source: Source, opened: Iterable[str]) -> None:
    """Refuse a public suite whose reader passed over a pinned file of data. `opened` are the files that it opened."""
    if not (source.is_pinned and source.path and source.path.is_dir()):
        return
    read = {os.path.basename(name) for name in list(opened)}
    if "gold" in source.accounts:
        read -= source.accounts["gold"].left_out.get("file", {}).keys()
    for path in sorted(source.path.iterdir()):
        is_data = not path.name.startswith(".") and not re.fullmatch(_PAPERWORK, path.name)
        if is_data and path.name not in read:
            cause = f"the split pins {path.name}, which the suite does not read together with its other files"
            raise BadData("pinned_file_not_read", cause, "pin it in a split of its own, or remove its pin")


def with_predictions(config: RunConfig, cases: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """Each case with its recorded prediction, or with None where an extractor is to make one."""
    if config.predictions is None:
        for case in cases:
            yield case, None
        return
    task = config.suite.task
    pair_up: Any = task.read_predictions if config.source.predictions else task.take_predictions
    # The counter moves on with each case that the task takes, without a loop in Python.
    counter = count()
    remaining = map(itemgetter(0), zip(cases, counter, strict=False))
    paired = 0
    with masking_failures(config):
        for pair in pair_up(config.predictions, remaining, config.source, config.own_options):
            paired += 1
            yield pair
        has_unread_cases = any(True for _ in remaining)
        if (has_unread_cases or next(counter) != paired) and not config.source.validating:
            raise PluginMistake("read_predictions must yield one pair for each case")
    if config.rows and config.rows.is_made:
        config.rows.require_match()
        config.source.account("predictions", left_out={"row": sum(config.rows.left_out.values())})


@contextmanager
def masking_failures(
    config: RunConfig, failure: str = "cases_failed", stage: str = "reading the data"
) -> Iterator[None]:
    """Around a plugin's code: an exception that it did not mean to raise becomes the task's code for `failure`.

    `stage` says in the refusal what the plugin was doing.
    """
    try:
        yield
    except (Refusal, Unavailable, UsageError):
        raise
    except (Exception, SystemExit) as error:
        code = config.suite.task.code(failure)
        raise plugin_failure(code, stage, error, config.request.debug and log.warning) from None


def _callers_cases(cases: Iterable[Any], code: str) -> Iterator[Any]:
    try:
        yield from cases
    except (KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:
        cause = f"iterating over the given cases raised {builtin_kind(error)}"
        raise Refusal(code, cause, "fix the iterator") from None
