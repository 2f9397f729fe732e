"""A system's answers. Whatever they hold, they are scored and never refused."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from benchreg_records._form import INVALID, Field
from benchreg_records._reading.cleaning import Cleaner, as_text
from benchreg_records._values.spelling import Problem, Style
from benchreg_records._values.text import tidy

_SHOWN = 200


class AnswerCleaner(Cleaner):
    """A blank is unknown, and a misfit is kept under a mark that makes it equal nothing."""

    def __init__(self, styles: Mapping[str, Style], default: Style, *, is_table: bool = False) -> None:
        super().__init__(styles, default, is_table=is_table)
        #: The fields with a date that could be read two ways.
        self.unclear_dates: set[str] = set()

    def blank(self, field: Field) -> None:
        return None

    def misfit(self, field: Field, problem: Problem, written: Any) -> str:
        if "date_order" in problem.mend:
            self.unclear_dates.add(field.name)
        return INVALID + tidy(as_text(written)[:_SHOWN])


class SavedCleaner(AnswerCleaner):
    """Reads back what `AnswerCleaner` gave."""

    def takes_several(self, field: Field, written: list[Any]) -> bool:
        return True

    def _value(self, field: Field, written: Any) -> Any:
        if isinstance(written, str) and written.startswith(INVALID):
            return written
        return super()._value(field, written)
