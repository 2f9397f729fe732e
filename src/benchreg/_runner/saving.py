"""Where `--save-predictions` may write."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from benchreg._contract.source import Source
from benchreg._contract.task import defines
from benchreg._errors import UsageError
from benchreg._io.outputs import check_output
from benchreg._runner.config import RunConfig
from benchreg._store.format import is_run_file

FLAG = "--save-predictions"


def check_save_path(config: RunConfig, path: Path, cases: Sequence[Any], opened: Iterable[str | Path]) -> None:
    """Refuse now what would fail, or do harm, only after all the work. `opened` are the files read so far."""
    # No file that was opened can be one that is not there yet.
    read = []
    if os.path.exists(path):
        read = [name for name in opened if os.path.isfile(name)]
    task = config.suite.task
    if not defines(task, "write_predictions"):
        task.write_predictions(path, [])
    if is_run_file(path, config.out):
        raise UsageError(f"{FLAG} would replace {path.name}, which is a run folder's own file. Name another.")

    def is_earlier(file: Path) -> bool:
        if defines(task, "is_saved_predictions"):
            return task.is_saved_predictions(file)
        return _is_written_back(config, file, cases)

    check_output(path, FLAG, "a file of saved predictions", is_earlier, reads=[*_inputs(config), *read])


def _inputs(config: RunConfig) -> list[Path]:
    source = config.source
    given = [source.path, source.predictions, config.attributes]
    for account in source.accounts.values():
        given += map(Path, account.files)
    own_options = config.system.declared.options if config.system else config.suite.task.prediction_options
    values = {**source.options, **config.own_options}
    for option in (*config.suite.declared_options, *own_options):
        if option.kind == "path" and option.affects_result and values.get(option.name):
            given.append(Path(values[option.name]))
    return [path for path in given if isinstance(path, Path)]


def _is_written_back(config: RunConfig, file: Path, cases: Sequence[Any]) -> bool:
    """Whether the task reads the file as predictions for these cases, and would write the same bytes for them."""
    task = config.suite.task
    source = Source(config.source.path, options=dict(config.source.options))
    source.predictions = file
    source.shared = dict(config.source.shared)
    defaults = {option.name: option.default for option in task.prediction_options}
    try:
        pairs = list(task.read_predictions(file, iter(cases), source, defaults))
        return task.write_predictions(file, pairs) == file.read_bytes()
    except Exception:
        return False
