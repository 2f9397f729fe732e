"""What the host counts on from a task, beyond what a plain run happens to use."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import benchreg
from benchreg._contract.results import Run
from benchreg._contract.summary import summarised
from benchreg._contract.tally import Tally
from benchreg._contract.task import Task, defines
from benchreg._errors import builtin_kind, suggest
from benchreg._store.read import stored_problems

#: How many cases are each summarised alone.
_MOST_ALONE = 200


def contract_problems(run: Run, cases: Sequence[Any], folder: Path) -> Iterator[str]:
    """What would break workers, run folders, intervals or comparisons. `folder` is the run's `--out`."""
    yield from _case_problems(run.task, cases)
    yield from _summary_problems(run)
    yield from _metric_problems(run)
    for problem in stored_problems(folder):
        yield f"The run folder does not verify, so summarise depends on more than tallies and options. {problem}"


def given_to_extractor(task: Task, case: Any) -> Any:
    """What the extractor is called with. None where the task drives it in a way of its own."""
    return task.given(case) if defines(task, "given") else None


def _case_problems(task: Task, cases: Sequence[Any]) -> Iterator[str]:
    kind = _raised(partial(pickle.dumps, cases))
    if kind:
        yield f"The cases cannot be pickled ({kind}), so they cannot go to workers. Make them plain records."
    given_by_digest: dict[str, Any] = {}
    for number, case in enumerate(cases, 1):
        given = given_to_extractor(task, case)
        if given is case and not isinstance(case, str):
            yield "`given` returns the whole case, so the extractor can read the gold. Return its input alone."
            return
        earlier = given_by_digest.setdefault(task.case_digest(case), given)
        if isinstance(given, str | bytes) and earlier != given:
            yield (
                f"The {task.case_noun} {number} has the digest of an earlier one with another input. "
                "`case_digest` must cover all that the extractor sees, and the gold."
            )
            return


def _summary_problems(run: Run) -> Iterator[str]:
    task, options = run.task, run.report.metadata["options"]
    for result in islice(run.cases, _MOST_ALONE):
        alone = Tally(Counter(result.tally.counts), result.tally.rows)
        kind = _raised(partial(summarised, task, alone, options))
        if kind:
            yield f"`summarise` raised {kind} for one {task.case_noun} alone. A zero denominator must give None."
            break
    for name, arguments in (("tables", [run.report]), ("alarms", [run.report, run.total])):
        kind = _raised(partial(getattr(task, name), *arguments))
        if kind:
            yield f"The task's `{name}` raised {kind}, so the report cannot be shown."


def _metric_problems(run: Run) -> Iterator[str]:
    figures = run.report.figures()
    if not run.task.metrics:
        yield "The task has no `metrics`, so there is nothing to rank, compare or give an interval."
    elif run.task.metrics[0].path not in figures:
        path = run.task.metrics[0].path
        yield f"The first headline metric, {path}, is not in the report. {suggest(path, figures)}"
    # Intervals come from a plugin, which may not be loaded.
    interval_problems = getattr(benchreg, "interval_problems", None)
    if interval_problems:
        yield from interval_problems(run)


def _raised(action: Callable[[], object]) -> str | None:
    try:
        action()
    except Exception as error:
        return builtin_kind(error)
    return None
