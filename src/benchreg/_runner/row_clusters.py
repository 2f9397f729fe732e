"""`--cluster` where it names something that the rows within cases have, such as the country of each event."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from benchreg._contract.results import RowClusters
from benchreg._contract.task import Task, part_member
from benchreg._errors import BadData
from benchreg._io.wording import format_count


class RowValues:
    """Each row's value of the attribute `name`, as the function `row_values` of a task's `statistics` gives them."""

    def __init__(self, task: Task, name: str | None) -> None:
        self._name = name or ""
        self._read = part_member(task, "statistics", "row_values") if name else None
        self.unit = ""
        self._values: dict[str, str] = {}

    def add(self, cases: Iterable[Any]) -> None:
        """Note the rows of the next cases."""
        if self._read is None:
            return
        for case in cases:
            self.unit, values = self._read(case, self._name)
            self._values.update(values)

    @property
    def is_found(self) -> bool:
        """Whether any row has a value."""
        return any(self._values.values())

    def check(self) -> None:
        """Refuse rows that have no value."""
        blanks = sum(not value for value in self._values.values())
        if blanks:
            cause = f"{self._name} has no value for {format_count(blanks, self.unit)}"
            raise BadData("attributes_invalid", cause, "fill it in: one that stands alone needs a value of its own")

    def clusters(self) -> RowClusters:
        """The clusters, numbered in the order of their rows' IDs, so that a number reveals nothing of the value."""
        number_of_value: dict[str, int] = {}
        numbers = {}
        for row_id, value in sorted(self._values.items()):
            numbers[row_id] = number_of_value.setdefault(value, len(number_of_value))
        return RowClusters(self._name, self.unit, numbers)
