"""The channel between the host and a reader of users' data. One reader serves both `run` and `validate`."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import Factory, define, field, frozen

from benchreg._contract.accounts import Account
from benchreg._contract.attributes import AttributeFilter
from benchreg._contract.display import Table
from benchreg._errors import Refusal

MAX_FAULTS = 10_000

# One word in Latin letters, or up to two short ones in any script with a digit among them.
_ID = r"[!-~\xc0-\u024f]{1,100}|(?=.{1,24}\Z)(?=\D*\d)[\w#./-]+(?: [\w#./-]+)?"


def shown_id(text: str) -> str:
    """The text if it looks like an ID, for a fault's `detail`. Else "", since source text can end up in any column."""
    return text if re.fullmatch(_ID, text) else ""


@frozen
class Fault:
    """Something wrong or doubtful in the data, as `validate` lists it. A warning has no code."""

    code: str
    cause: str
    mend: str = ""
    file: str = ""
    line: int | None = None
    detail: str = ""


@define
class Source:
    """Where cases come from, and where a reader sends what it finds.

    `path` is `--data`. `cases` holds case objects that a Python caller gave instead, still unchecked. With neither, the
    suite's own cases are wanted. `options` has a value for each of the suite's options. Checks that only `validate`
    should pay for can look at `validating`.

    `predictions` is the path of `--predictions`, or `predicted_records` the list that a Python caller gave instead, and
    `prediction_options` say how they are read, so that a reader can decide on both sides together. `attributes` is
    what `--attributes` gave, and `runs_extractor` says whether the cases need an input for one.

    `cluster` is the name that `--cluster` gave. `extractor_name` is the extractor's own, whatever `--label` says.
    `extractor_options` are those that the report records, with the extractor's `identity`.

    In `shared` the reader of the cases leaves things for the reader of the predictions, and a function for each thing
    that an extractor may name in its `needs`. In `encodings` it may name the codec of a JSON file that ships with its
    plugin, which then needs no detection.

    `is_pinned` says that `path` is a public suite's split, so that every file in it is meant to be read.

    `pick_attributes(record)` gives those of a record's keys that belong in its case's `attributes`. Its `names` are the
    ones that `--cluster`, `--by`, `--weights` and `--strata` ask for. Its `reserved` adds a sample's usual columns.
    """

    path: Path | None = None
    cases: Iterable[Any] | None = field(default=None, repr=False)
    options: dict[str, Any] = Factory(dict)
    validating: bool = False
    predictions: Path | None = field(default=None, init=False)
    predicted_records: Sequence[Any] | None = field(default=None, init=False, repr=False)
    #: `cases` once more, if the caller gave a sequence, which a reader may look at ahead of its turn.
    case_records: Sequence[Any] | None = field(default=None, init=False, repr=False)
    prediction_options: dict[str, Any] = field(factory=dict, init=False, repr=False)
    attributes: Any = field(default=None, init=False, repr=False)
    cluster: str | None = field(default=None, init=False)
    runs_extractor: bool = field(default=False, init=False)
    extractor_name: str = field(default="", init=False)
    extractor_options: Mapping[str, Any] = field(factory=dict, init=False, repr=False)
    shared: dict[str, Any] = field(factory=dict, init=False, repr=False)
    pick_attributes: AttributeFilter = field(factory=AttributeFilter, init=False, repr=False, eq=False)
    encodings: dict[Path, str] = field(factory=dict, init=False, repr=False)
    is_pinned: bool = field(default=False, init=False)
    has_faults: bool = field(default=False, init=False)
    faults: list[Fault] = field(factory=list, init=False, repr=False)
    warnings: list[Fault] = field(factory=list, init=False, repr=False)
    warning_counts: Counter[str] = field(factory=Counter, init=False, repr=False)
    counts: Counter[str] = field(factory=Counter, init=False)
    tables: list[Table] = field(factory=list, init=False, repr=False)
    accounts: dict[str, Account] = field(factory=dict, init=False, repr=False)
    unsampled: int = field(default=0, init=False)
    #: The most cases that the run takes, and its refusal of more.
    case_limit: tuple[int, Refusal] | None = field(default=None, init=False, repr=False, eq=False)

    @property
    def is_sample(self) -> bool:
        """Whether the cases have sampling weights, so that the predictions may be for the whole cohort."""
        return self.pick_attributes.has_weights

    def expect_cases(self, number: int) -> None:
        """Refuse now if this `number` of cases is over the run's limit, before a reader has done the work on them."""
        if self.case_limit is None:
            return
        limit, refusal = self.case_limit
        if number > limit:
            raise refusal

    def outside_sample(self, number: int) -> None:
        """Leave out the predictions for this many cases, which a sample does not have."""
        if number:
            self.unsampled += number
            self.account("predictions", left_out={"unsampled case": number})

    def unreviewed(self, file: str | os.PathLike[str], line: int | None) -> None:
        """Report a case that has a sampling weight and no gold. Leaving it out would bias every rate."""
        mend = "review it, or else remove it and share its weight among the others of its stratum"
        self.fault("weights_invalid", "a case has a sampling weight, and no gold", mend, file=file, line=line)

    def fault(
        self,
        code: str,
        cause: str,
        mend: str,
        *,
        file: str | os.PathLike[str] = "",
        line: int | None = None,
        detail: str = "",
    ) -> None:
        """Report bad data. A run is refused at once; under `validate` this returns, and the reader carries on.

        `cause` and `mend` are fixed words, and never quote the data. `file` and `detail` are shown by `validate` alone:
        they may name a file, a `shown_id` or an offset, but never the text of a case.
        """
        self.has_faults = True
        if not self.validating:
            raise Refusal(code, cause if line is None else f"{cause} (line {line})", mend)
        self.faults.append(Fault(code, cause, mend, os.fspath(file), line, detail))
        if len(self.faults) >= MAX_FAULTS:
            raise Refusal("too_many_faults", f"checking stopped at {MAX_FAULTS:,} faults", "fix these first")

    def warn(
        self,
        cause: str,
        mend: str = "",
        *,
        file: str | os.PathLike[str] = "",
        line: int | None = None,
        detail: str = "",
    ) -> None:
        """Report something doubtful. A run shows each cause once, with its count; `validate` lists every place."""
        self.warning_counts[cause] += 1
        if self.validating and len(self.warnings) < MAX_FAULTS:
            self.warnings.append(Fault("", cause, mend, os.fspath(file), line, detail))

    def account(
        self,
        name: str,
        format: str = "",
        *,
        file: str | os.PathLike[str] = "",
        roles: Mapping[str, str | Iterable[str]] | None = None,
        left_out: Mapping[str, int | Iterable[str]] | None = None,
    ) -> None:
        """Record how an input was read. A run says it in brief, and `validate` in full. It never enters a report.

        `name` is the input, such as "gold", and calls with one name add up. `format` is fixed words, such as "CSV".
        `roles` gives the heading or key, or several, that fills each role: `{"id": "case_id"}`. `left_out` gives, for
        a noun in the singular, the names of what was not read or their number: `{"column": ["site"], "relation": 12}`.

        A name is shown only if it looks like a heading, and is otherwise counted. One that fills a role is not left
        out. `file`, and the names under the noun "file", are shown by `validate` alone.
        """
        if name not in self.accounts:
            self.accounts[name] = Account(name)
        self.accounts[name].add(format, os.fspath(file), roles or {}, left_out or {})

    def count(self, name: str, amount: int = 1) -> None:
        """Add to a count in the report's `metadata.counts`, such as skipped records. Adding 0 makes it appear."""
        self.counts[name] += amount

    def settle(self, **options: Any) -> None:
        """Record options that the data decides, such as a manifest's time zone. Call it before yielding a case."""
        self.options.update(options)

    def show(self, table: Table) -> None:
        """Add a summary for `validate` to print."""
        self.tables.append(table)
