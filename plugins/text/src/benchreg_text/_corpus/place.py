"""Where a reader is, so that whatever it finds there reaches the host with a file, a line and the right code."""

from __future__ import annotations

import os
import re
from typing import Any

from attrs import define, field, frozen

from benchreg import ContractBreach, Source, count_outcome, shown_id
from benchreg_text._checks import text_problem

#: A suite sets this in `Source.shared` if its faults may quote no ID at all.
HIDES_IDS = "hides_ids"

_TOO_SHORT_TO_TELL = re.compile(r"\w{1,3}|[A-Z]?[0-9]{1,6}")


@frozen
class Codes:
    """The public code for each kind of fault. They differ by suite, and between gold and predictions.

    `columns_option` is the option that maps the headings of this side's files, if the suite has one.
    """

    invalid: str
    unsupported: str
    too_large: str
    unreadable: str
    columns_option: str = ""

    def all(self) -> tuple[str, ...]:
        """Every one of the codes."""
        return self.invalid, self.unsupported, self.too_large, self.unreadable


# One is made for each record, and a frozen class takes three times as long to make.
@define(eq=False)
class Place:
    """A file and perhaps a line. Each fault refuses a run at once; under `validate` it returns.

    `record` names a record that has no line of its own, such as the third of a JSON list. `text` is the note's, once it
    is known. A fault's `detail` is the reader's own words. Its `name` is an ID from the file, and passes `shown`.
    """

    source: Source = field(repr=False)
    codes: Codes
    file: str = field(repr=False)
    line: int | None = None
    record: str = field(default="", repr=False)
    text: str | None = field(default=None, repr=False)

    @staticmethod
    def of_output() -> Place:
        """What an extractor returned. A fault there is a `ContractBreach`, and a count is one of its outcomes."""
        return _OUTPUT

    def in_file(self, file: str | os.PathLike[str]) -> Place:
        """The start of another file."""
        return Place(self.source, self.codes, os.fspath(file))

    def at(self, line: int | None, record: str = "") -> Place:
        """Another line or record of this file."""
        return Place(self.source, self.codes, self.file, line, record)

    def about(self, text: str) -> Place:
        """The same place, knowing the text of its note."""
        return Place(self.source, self.codes, self.file, self.line, self.record, text)

    def shown(self, name: str) -> str:
        """An ID or a type for `validate` to print, or "" if it may be note text that was put in the wrong field."""
        if HIDES_IDS in self.source.shared:
            return ""
        if _TOO_SHORT_TO_TELL.fullmatch(name):
            return name
        if self.text is None:
            return shown_id(name) if re.search(r"[0-9_/]", name) else ""
        # One word can be a patient's name, and a missing blank can join it to an ID.
        stretches = [name, *re.findall(r"(?=([^\W\d_]{5}))", name[:100])]
        return "" if any(stretch in self.text for stretch in stretches) else shown_id(name)

    def naming(self, *names: str, otherwise: str = "") -> str:
        """A fix for columns or keys that are missing: how to map the file's own to these names, or `otherwise`."""
        if not (option := self.codes.columns_option):
            return otherwise
        pairs = ",".join(f"{name}:HEADING" for name in names)
        return f"name your file's heading with --set {option}={pairs}" + (f", or {otherwise}" if otherwise else "")

    def invalid(self, cause: str, mend: str, line: int | None = None, name: str = "", *, detail: str = "") -> None:
        """The file is malformed, or contradicts itself."""
        self._fault(self.codes.invalid, cause, mend, line, self._detail(name, detail))

    def unsupported(self, cause: str, mend: str, line: int | None = None, name: str = "", *, detail: str = "") -> None:
        """The file is well formed, but scoring it would take a guess."""
        self._fault(self.codes.unsupported, cause, mend, line, self._detail(name, detail))

    def too_large(self, cause: str, mend: str, line: int | None = None) -> None:
        """A limit is exceeded."""
        self._fault(self.codes.too_large, cause, mend, line, self.record)

    def unreadable(self, cause: str, mend: str = "check the path and its permissions") -> None:
        """The file or folder cannot be read, or may not be."""
        self._fault(self.codes.unreadable, cause, mend, None, self.record)

    def takes_text(self, text: object) -> bool:
        """Whether this is a text within the limit. If not, that is a fault."""
        if found := text_problem(text):
            is_too_large, problem = found
            (self.too_large if is_too_large else self.invalid)(*problem)
        return not found

    def warn(self, cause: str, mend: str = "", line: int | None = None, name: str = "", *, detail: str = "") -> None:
        """Something is doubtful, but the score does not depend on a guess."""
        self.source.warn(cause, mend, file=self.file, line=line or self.line, detail=self._detail(name, detail))

    def _fault(self, code: str, cause: str, mend: str, line: int | None, detail: str) -> None:
        self.source.fault(code, cause, mend, file=self.file, line=line or self.line, detail=detail)

    def _detail(self, name: str, detail: str) -> str:
        if not self.source.validating:
            return ""
        return ", ".join(part for part in (self.record, self.shown(name), detail) if part)


class _Output(Source):
    def fault(self, code: str, cause: str, mend: str, **where: Any) -> None:
        raise ContractBreach(cause, mend)

    def warn(self, cause: str, mend: str = "", **where: Any) -> None:
        """An extractor may run in another process, so only counts reach the user."""

    def count(self, name: str, amount: int = 1) -> None:
        if amount:
            count_outcome(name, amount)


_OUTPUT = Place(_Output(), Codes("", "", "", ""), "")
