"""What plugins declare: suites with their cards, extractors and commands. Declaring loads no data and no model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import NoneType
from typing import Any

from attrs import Factory, asdict, field, fields_dict, frozen

from benchreg._contract.options import Option, Options, check_list
from benchreg._contract.tally import Metric
from benchreg._contract.task import Task
from benchreg._errors import UsageError

#: The fields of an `Extractor` that may be functions of its options: the types that each may have, and those in words.
SETTINGS: dict[str, tuple[tuple[type, ...], str]] = {
    "version": ((str, NoneType), "text"),
    "batch_size": ((int, NoneType), "a whole number above 0"),
    "concurrency": ((int,), "a whole number above 0"),
    "endpoint": ((str, NoneType), "text"),
    "forwards_to": ((str, NoneType), "text"),
    "identity": ((Mapping,), "a mapping"),
}


@frozen(kw_only=True)
class Card:
    """What a suite's figures mean, and what they do not."""

    decision: str = ""
    task: str = ""
    input: str = ""
    output: str = ""
    reference: str = ""
    baseline: str = ""
    dimensions: str = ""
    window: str = ""
    claim_limit: str = ""

    def to_rows(self) -> list[tuple[str, str]]:
        """The fields that are filled in, under the names that people read."""
        return [(name.replace("_", " ").capitalize(), text) for name, text in asdict(self).items() if text]


@frozen
class Suite:
    """A task and a source of cases, under a name.

    `task` is a `Task`, or the name of one that another plugin's suite brings. `extractor` names the default one.
    `options` adds to the task's. `formats` says, a line each, what `--data` and `--predictions` take. The card
    describes the suite's own cases; `card_with_data` replaces its fields for a run on other data. A suite that has no
    cases of its own sets `needs_data`.
    """

    name: str
    task: Task | str
    summary: str = field(default="", kw_only=True)
    extractor: str | None = field(default=None, kw_only=True)
    card: Card = field(default=Card(), kw_only=True)
    card_with_data: Mapping[str, str] = field(default=Factory(dict), kw_only=True)
    options: Sequence[Option] = field(default=(), kw_only=True)
    formats: Sequence[str] = field(default=(), kw_only=True)
    needs_data: bool = field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_list(self.options, Option, f"The options of the suite {self.name}")
        check_list(self.formats, str, f"The formats of the suite {self.name}")
        if not isinstance(self.card, Card) or not self.card_with_data.keys() <= fields_dict(Card).keys():
            raise UsageError(f"The suite {self.name} needs a Card as its card, and its fields in card_with_data.")
        if not isinstance(self.task, str):
            _check_task(self.task)


def _check_task(task: Task) -> None:
    if not isinstance(task, Task) or not hasattr(task, "name"):
        raise UsageError("A suite's task must be an instance of a benchreg.Task that has a name, or a task's name.")
    if type(task.version) is not int:
        raise UsageError(f"The version of the task {task.name} must be a whole number.")
    check_list(task.metrics, Metric, f"The metrics of the task {task.name}")
    check_list(task.options, Option, f"The options of the task {task.name}")
    check_list(task.system_options, Option, f"The system_options of the task {task.name}")
    check_list(task.prediction_options, Option, f"The prediction_options of the task {task.name}")
    # Looking into a part would import it.
    written = {name for name in dir(Task) if getattr(type(task), name, None) is not getattr(Task, name)}
    if getattr(task.parts, "scoring", None):
        written |= {"extract", "summarise"}
    is_driven = written & {"extract", "read_predictions"} or getattr(task.parts, "prediction_files", None)
    needed = ["case_digest", "summarise"]
    if not is_driven:
        needed += ["given", "check"]
    missing = [name for name in needed if name not in written]
    if missing:
        raise UsageError(f"The task {task.name} must define {' and '.join(missing)}.")


@frozen
class Extractor:
    """A system under test, for the task named `task`.

    Give either `call`, the extractor itself, or `load`, which takes the options' values and returns it. `load` runs
    once in each process that extracts. Either may be a "module:name" reference, which is imported only when needed.

    With `batch_size`, the callable takes a list of up to that many inputs, and returns as many outputs. With
    `concurrency`, that many threads call it at once. `endpoint` is the URL or HOST:PORT that it needs to reach.
    `identity` adds to the options in the report whatever else tells this system from another, such as a prompt's
    digest. Each of these may be a function of the options' values, which may raise `UsageError`, and so may `version`.

    `needs` names what it must be told of the data, such as a training split. `load` finds each among the options.
    A time-out is for a whole batch, unless the extractor is `timed_singly`: it then gets lists of one input.

    `forwards_to` names a service elsewhere to which its endpoint passes the cases, so that a run needs --allow-network.
    `check_outcomes` gets the sums of `count_outcome` when all cases are done, and may raise `Refusal`.
    """

    name: str
    task: str
    call: Callable[..., Any] | str | None = None
    load: Callable[[Options], Callable[..., Any]] | str | None = field(default=None, kw_only=True)
    summary: str = field(default="", kw_only=True)
    version: str | Callable[[Options], str] | None = field(default=None, kw_only=True)
    options: Sequence[Option] = field(default=(), kw_only=True)
    batch_size: int | Callable[[Options], int] | None = field(default=None, kw_only=True)
    concurrency: int | Callable[[Options], int] = field(default=1, kw_only=True)
    endpoint: str | Callable[[Options], str | None] | None = field(default=None, kw_only=True)
    identity: Options | Callable[[Options], Options] = field(default=Factory(dict), kw_only=True)
    needs: Sequence[str] = field(default=(), kw_only=True)
    timed_singly: bool = field(default=False, kw_only=True)
    forwards_to: str | Callable[[Options], str | None] | None = field(default=None, kw_only=True)
    check_outcomes: Callable[[Mapping[str, int]], None] | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if (self.call is None) == (self.load is None):
            raise UsageError(f"The extractor {self.name} needs either call or load, and not both.")
        if not isinstance(self.task, str):
            raise UsageError(f"The task of the extractor {self.name} must be a task's name.")
        check_list(self.options, Option, f"The options of the extractor {self.name}")
        check_list(self.needs, str, f"The needs of the extractor {self.name}")
        if self.needs and self.load is None:
            raise UsageError(f"The extractor {self.name} has needs, which only load receives. Give load, not call.")
        if self.options and self.load is None and not any(callable(getattr(self, name)) for name in SETTINGS):
            raise UsageError(f"The extractor {self.name} has options, which only load receives. Give load, not call.")


@frozen
class Command:
    """A command that a plugin adds. `call` names a click command as "module:name", which is imported when it is used.

    `summary` is its line in `benchreg --help`, under the heading `group`. `python` names, each as "module:name", the
    function that does the command's work and the classes that go with it: each is then found as `benchreg.NAME`. A
    command that `runs_extractors` works in a child process, so that native code cannot choose its exit code.
    """

    name: str
    summary: str
    call: str
    group: str = field(default="Other commands", kw_only=True)
    python: Sequence[str] = field(default=(), kw_only=True)
    runs_extractors: bool = field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_list(self.python, str, f"The Python names of the command {self.name}")
        check_list([self.name, self.summary, self.group], str, "The name, summary and group of a command")
        for reference in (self.call, *self.python):
            if not isinstance(reference, str) or ":" not in reference:
                raise UsageError(f'The command {self.name} must name its code as "module:name".')
