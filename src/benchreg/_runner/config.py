"""The configuration that a request resolves to, which every step of a run reads."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import frozen

from benchreg._contract.declarations import Card
from benchreg._contract.options import Options, recorded_options
from benchreg._contract.source import Source
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._discovery.system import System
from benchreg._execution.loop import LoopConfig
from benchreg._runner.request import Request

if TYPE_CHECKING:
    from benchreg._runner.attribute_table import AttributeChoice
    from benchreg._tables.row_choice import RowChoice

RECORDED_NAME = "recorded-predictions"


@frozen(kw_only=True, eq=False, repr=False)
class RunConfig:
    """A request, resolved and checked. It has a `system`, or else recorded `predictions`.

    `own_options` are the system's, or those for reading the predictions. `about_system` is what the report says of it.
    `rows` is the choice that `prediction_rows` makes.
    """

    suite: ResolvedSuite
    request: Request
    source: Source
    system: System | None
    predictions: Path | Iterable[Any] | None
    rows: RowChoice | None
    own_options: Options
    about_system: dict[str, Any]
    loop: LoopConfig
    out: Path | None
    save_path: Path | None
    attributes: AttributeChoice | None
    cluster: str | None
    by: Sequence[str]
    weights: str | None
    strata: str | None

    @property
    def name(self) -> str:
        """The system's name in the report."""
        return self.request.label or (self.system.declared.name if self.system else RECORDED_NAME)

    @property
    def input_files(self) -> list[Path]:
        """The single files, as against folders, that the request names as its data, predictions and attributes."""
        given = (self.source.path, self.source.predictions, self.attributes)
        return [path for path in given if isinstance(path, Path) and os.path.isfile(path)]

    def choosing_rows(self) -> AbstractContextManager[None]:
        """While this lasts, the predictions are read without the rows that `prediction_rows` leaves out."""
        if self.rows is None:
            return nullcontext()
        from benchreg._tables.row_choice import choosing

        return choosing(self.rows)

    @property
    def card(self) -> Card:
        """The card, as it reads for this data."""
        return self.suite.card if self.request.data is None else self.suite.card_with_data

    @property
    def suite_options(self) -> dict[str, Any]:
        """The suite's options as a report records them. The data may add to them while it is read."""
        return recorded_options(self.suite.declared_options, self.source.options)

    @property
    def about(self) -> dict[str, Any]:
        """What a report says of the task, its options and the system."""
        task = self.suite.task
        return {"task": task.name, "task_version": task.version, "options": self.suite_options, **self.about_system}
