"""What plugins declare: suites with their cards, and extractors. Declaring loads no data and no model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import Factory, field, frozen

from benchreg._options import Option, Options
from benchreg._task import Task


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


@frozen
class Extractor:
    """A system under test, for the task named `task`.

    Give either `call`, the extractor itself, or `load`, which takes the options' values and returns it. `load` runs
    once in each process that extracts. Either may be a "module:name" reference, which is imported only when needed.

    With `batch_size`, the callable takes a list of up to that many inputs, and returns as many outputs. With
    `concurrency`, that many threads call it at once. `endpoint` is the URL or HOST:PORT that it needs to reach.
    `identity` adds to the options in the report whatever else tells this system from another, such as a prompt's
    digest. Each of these may be a function of the options' values, which may raise `UsageError`, and so may `version`.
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

    def __attrs_post_init__(self) -> None:
        if (self.call is None) == (self.load is None):
            raise TypeError(f"The extractor {self.name} needs either call or load, and not both.")
