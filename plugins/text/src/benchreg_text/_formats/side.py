"""Which side of a run is being read, what the options say of its files, and what the other side has."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import field, frozen

from benchreg import Options, Refusal, Source, split_sheet
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import Decision, spelt
from benchreg_text._corpus.fields import fold_key, spelling
from benchreg_text._corpus.grid import read_grid
from benchreg_text._corpus.place import Codes, Place
from benchreg_text._corpus.records import END, ID, START, TEXT
from benchreg_text._formats.annotators import Annotators
from benchreg_text._options import read_columns


@frozen(kw_only=True, eq=False)
class Side:
    """The gold, or one system's predictions: a path at `root`, or the records that a Python caller has `given`.

    `is_shared` says that one file is both `--data` and `--predictions`. `task` is "spans" or "labels", or "" for
    another plugin's. `format` and `columns` are the options of those names, and `annotators.chosen` is the
    annotator that the user named.
    """

    task: str
    root: Place
    given: Iterable[Any] | None
    is_gold: bool
    annotators: Annotators
    is_shared: bool = False
    format: str | None = None
    columns: dict[str, str] = field(factory=dict)
    threshold: float | None = None
    #: The folded headings and keys among which `columns` has been looked for.
    keys_met: set[str] = field(factory=set, init=False)

    @property
    def name(self) -> str:
        """What messages call it."""
        return "gold" if self.is_gold else "predictions"

    def account(self, decision: Decision, file: Place, noun: str = "column") -> None:
        """Tell the user how a `file` is read. `noun` is what its format calls the things that `decision` leaves out."""
        source = self.root.source
        roles = {role: [str(key) for key in decision.keys(role)] for role in decision.roles}
        if self.is_gold:
            # Keys such as patient_id fill no role here, but are read for the run's clusters and groups.
            attributes = [key for key in decision.left_out if source.pick_attributes({key: ""})]
            if attributes:
                roles["attributes"] = [*roles.get("attributes", []), *attributes]
        source.account(self.name, decision.format, file=file.file, roles=roles, left_out={noun: decision.left_out})
        source.shared.setdefault(f"{self.name}_roles", {}).update(decision.roles)
        if self.is_gold and "id" in decision.roles and spelt(ID, decision.left_out):
            source.shared["gold_has_twin_ids"] = True

    def leave_out(self, noun: str, found: int | Iterable[str] = 1) -> None:
        """Tell the user of things that are not read. `noun` is singular, and `found` is their number or their names."""
        self.root.source.account(self.name, left_out={noun: found})

    def drop_broken_relations(self, count: int = 1) -> None:
        """Leave out relations that lack an end or have several. Where relations are scored, that is a fault."""
        if count and self.task == "relations":
            mend = "complete or delete it in the tool: a relation links two labelled spans, or two concepts"
            self.root.invalid("a relation lacks one of its two ends, or has more", mend)
        else:
            self.leave_out("broken relation", count)

    def finish(self) -> None:
        """After the last file, refuse an option that has matched nothing."""
        self.annotators.finish()
        source = self.root.source
        if not self.keys_met or source.has_faults:
            return
        # `columns` serves both sides, so a heading that the gold lacks may be that of the predictions.
        own = self.columns if self.is_gold else read_columns(source.prediction_options, "prediction_columns")
        for name, heading in own.items():
            key = fold_key(heading)
            if key not in self.keys_met and not (self.is_gold and key in self.other_keys):
                option = self.root.codes.columns_option
                cause = f"{option} names {heading} as the {name}, and the {self.name} have no such column or key"
                self.root.invalid(cause.replace("gold have", "gold has"), "check its spelling")

    def gold_key(self, role: str) -> str | None:
        """For the predictions, the folded heading that fills a `role` in the gold."""
        heading = self.root.source.shared.get("gold_roles", {}).get(role)
        return None if self.is_gold or heading is None else fold_key(heading)

    @property
    def gold_has_twin_ids(self) -> bool:
        """For the predictions, whether the gold chose its ID among several columns, with these predictions in view."""
        return not self.is_gold and bool(self.root.source.shared.get("gold_has_twin_ids"))

    @cached_property
    def other_keys(self) -> frozenset[str]:
        """The folded headings or keys of the other side's file, and those of the objects in them."""
        keys = set(self._other_columns)
        for column in self._other_columns.values():
            for value in column:
                if type(value) is list:
                    keys.update(*(item for item in value if type(item) is dict))
                elif type(value) is dict:
                    keys.update(value)
        return frozenset(map(fold_key, keys))

    def other_words(self, *, without: str) -> set[str]:
        """What the other side's file could have as labels, in lower case, leaving out its column of one heading."""
        words = set()
        for heading, column in self._other_columns.items():
            if spelt([without, *ID, *TEXT], [heading]):
                continue
            words.add(heading)
            for cell in column:
                for value in cell if type(cell) in (list, dict) else [cell]:
                    words.update(re.split("[;|#=]", value) if type(value) is str else ())
        return {str(word).strip().casefold() for word in words}

    @cached_property
    def other_ids(self) -> dict[str, list[str]]:
        """The columns that could be the other side's IDs, by folded heading. That of file names is ""."""
        source = self.root.source
        if not self.is_gold and "gold_ids" in source.shared:
            known = [name for name in source.shared["gold_ids"] if name is not None]
            return {self.gold_key("id") or "": known} if known else {}
        path, _ = self._other_input
        if path and path.is_dir():
            names = [file.relative_to(path).with_suffix("").as_posix() for file in path.rglob("*.ann")]
            return {"": names} if names else {}
        columns = self._other_columns
        named = read_columns(source.prediction_options, "prediction_columns").get("id")
        headings = spelt([named] if named and self.is_gold else ID, columns)
        return {fold_key(heading): list(map(spelling, columns[heading])) for heading in headings}

    @property
    def _other_input(self) -> tuple[Path | None, Iterable[Any] | None]:
        """The other side's path, or a caller's records. Under `agree` it is the first other annotator's."""
        source = self.root.source
        for peer in source.shared.get("references", ()):
            if peer.path != source.path or peer.cases is not source.cases:
                return peer.path, peer.case_records
        return (source.predictions, source.predicted_records) if self.is_gold else (source.path, source.case_records)

    def other_pairs(self, first: str, second: str) -> set[tuple[str, str]]:
        """The values that the other side's rows have under two headings, if it has both."""
        columns = self._other_columns
        found = [*spelt([first], columns)[:1], *spelt([second], columns)[:1]]
        if len(found) < 2:
            return set()
        return set(zip(map(spelling, columns[found[0]]), map(spelling, columns[found[1]]), strict=True))

    def could_pair(self, ids: Iterable[str]) -> bool:
        """Whether, with these `ids` on this side, every prediction would name a case of the gold."""
        own = set(ids) - {""}
        others = [set(theirs) - {""} for theirs in self.other_ids.values()]
        return any(theirs <= own if self.is_gold else own <= theirs for theirs in others)

    @cached_property
    def _other_columns(self) -> Mapping[str, list[Any]]:
        """The other side is read ahead only where this one leaves something open. Its faults wait for its own turn."""
        path, given = self._other_input
        quiet = Place(Source(), self.root.codes, os.fspath(path or ""))
        if isinstance(given, Sequence):
            file = DataFile(quiet, given=given)
        elif path and not self.is_shared and os.path.isfile(split_sheet(path)[0]):
            file = DataFile(quiet)
        else:
            return {}
        with suppress(Refusal):
            return dict(read_grid(file, [*ID, *TEXT, *START, *END, "label", *self.columns.values()]).columns)
        return {}


def gold_side(task: str, source: Source, path: str | os.PathLike[str] | None) -> Side:
    """The side that `--data` names, or the one at a `path` that stands in for it."""
    options = source.options
    root = Place(source, _codes(task, "gold", "data", "columns"), os.fspath(path or ""))
    return Side(
        task=task,
        root=root,
        given=source.cases,
        is_gold=True,
        is_shared=_is_shared(source),
        format=options.get("format"),
        columns=read_columns(options, "columns"),
        annotators=Annotators(root, True, options.get("annotator")),
    )


def predicted_side(task: str, source: Source, given: Any, options: Options) -> Side:
    """The side that `--predictions` names."""
    is_path = isinstance(given, os.PathLike)
    is_shared = _is_shared(source)
    codes = _codes(task, "predictions", "predictions", "prediction_columns")
    root = Place(source, codes, os.fspath(given) if is_path else "")
    return Side(
        task=task,
        root=root,
        given=None if is_path else given,
        is_gold=False,
        is_shared=is_shared,
        format=options.get("prediction_format") or (source.options.get("format") if is_shared else None),
        columns=read_columns(source.options, "columns") | read_columns(options, "prediction_columns"),
        annotators=Annotators(root, False, options.get("prediction_annotator")),
        threshold=options.get("threshold"),
    )


def _codes(task: str, content: str, flag: str, columns_option: str) -> Codes:
    invalid = f"{task}_{content}_invalid"
    return Codes(invalid, invalid, f"{task}_limit_exceeded", f"{task}_{flag}_unreadable", columns_option)


def _is_shared(source: Source) -> bool:
    if not (source.path and source.predictions):
        return False
    gold, gold_sheet = split_sheet(source.path)
    predicted, predicted_sheet = split_sheet(source.predictions)
    try:
        return gold_sheet == predicted_sheet and Path(gold).samefile(predicted)
    except OSError:
        return False
