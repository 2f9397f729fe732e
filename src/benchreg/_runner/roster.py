"""Who the cases are: their IDs, their clusters and their groups.

IDs and the values that make clusters stay in this process. What is stored is a number for each cluster.
"""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from attrs import evolve

from benchreg._contract.attributes import attribute_key, is_patient_id
from benchreg._contract.display import Details
from benchreg._contract.results import Labels, ResultSet, Run
from benchreg._contract.source import shown_id
from benchreg._contract.task import defines
from benchreg._errors import BadData, UsageError, log, suggest
from benchreg._io.digest import PREFIX, is_digest
from benchreg._render.wording import format_count, plural

if TYPE_CHECKING:
    from benchreg._runner.attribute_table import AttributeTable
    from benchreg._runner.config import RunConfig

MISSING = "(missing)"
_MOST_GROUPS = 100
_LONGEST_VALUE = 80
#: The share of repeats from which intervals are noticeably too narrow.
_MANY_REPEATS = 0.05
_NOT_GROUPS = ("id", "noteid", "caseid", "docid", "documentid", "text", "notetext")


class Roster:
    """What is known of each case that has been read, by its place in the order of loading."""

    def __init__(self, config: RunConfig) -> None:
        self._task, self._pick = config.suite.task, config.source.pick_attributes
        self._cluster, self._by = config.cluster, config.by
        self._has_given = defines(self._task, "given")
        self._needs_order = bool(config.out or config.cluster)
        for name in self._by:
            if is_patient_id(name) or attribute_key(name) in (*_NOT_GROUPS, attribute_key(self._cluster or "id")):
                raise UsageError(
                    f"--by {name} would put IDs or text in the report, and the values of a cluster are never stored. "
                    f"Give {name} to --cluster alone."
                )
        self._choice = config.attributes
        self._table: AttributeTable | None = None
        if config.attributes is not None or self._pick.names:
            from benchreg._runner.attribute_table import value_text

            self._text_of = lru_cache(maxsize=4096, typed=True)(value_text)
        self._ids: list[str | None] = []
        # Hashes stand in for texts and digests, so that a million cases take little memory.
        self._texts, self._digests = array("q"), array("Q")
        self._clusters: list[str] = []
        self._groups: list[Mapping[str, str]] = []
        self._combinations: dict[tuple[str, ...], Mapping[str, str]] = {}
        self._patients: dict[str, array[int]] = {}
        self._found: set[str] = set()
        self._rows_found = 0

    def add(self, case: Any, case_digest: str) -> None:
        """Note the next case. It is a mapping, or an object that may have an `id`, a `text` and `attributes`."""
        if self._choice is not None and self._table is None:
            from benchreg._runner.attribute_table import AttributeTable

            self._table = AttributeTable(self._choice, self._pick, getattr(case, "id_names", ()))
        own = getattr(case, "attributes", None)
        if own is None and isinstance(case, Mapping):
            case_id, text = case.get("id"), case.get("text")
        else:
            case_id, text = getattr(case, "id", None), getattr(case, "text", None)
        if type(text) is not str and self._has_given:
            # The loop calls it again, and reports a failure.
            with suppress(Exception):
                text = self._task.given(case)
        text = text if isinstance(text, str) else case_digest
        self._ids.append(case_id if case_id is None or type(case_id) is str else str(case_id))
        self._texts.append(hash(text))
        if self._needs_order:
            self._digests.append(int(case_digest[len(PREFIX) :][:16], 16) if is_digest(case_digest) else 0)
        if type(own) is dict and not (own or self._table or self._pick.names):
            return
        attributes = self._pick(own if type(own) is dict else case)
        if self._table and case_id is not None and (row := self._table.row(self._value(case_id))) is not None:
            attributes |= row
            self._rows_found += 1
        self._found.update(attributes)
        if self._cluster == "text":
            self._clusters.append(str(self._texts[-1]))
        elif self._cluster:
            self._clusters.append(self._value(case_id if self._cluster == "id" else attributes.get(self._cluster)))
        else:
            for name in attributes.keys() - self._by:
                if (value := attributes[name]) is not None and value != "":
                    self._patients.setdefault(name, array("q")).append(hash(str(value)))
        if self._by:
            values = tuple([self._value(attributes.get(name)) or MISSING for name in self._by])
            if values not in self._combinations:
                self._combinations[values] = dict(zip(self._by, values, strict=True))
            self._groups.append(self._combinations[values])

    def _value(self, value: Any) -> str:
        if isinstance(value, list | dict | set):
            raise BadData(
                "attributes_invalid", "an attribute's value is a list or a record", "give each case one value"
            )
        return self._text_of(value)

    def check(self) -> None:
        """Refuse what cannot make clusters or groups, among the cases so far."""
        noun = self._task.case_noun
        if self._table and not self._rows_found:
            has_ids = any(case_id is not None for case_id in self._ids)
            cause = f"no id in --attributes is a {noun}'s" if has_ids else f"the {plural(noun)} have no IDs"
            raise BadData("attributes_invalid", cause, f"give each {noun} an id, and the table the same in a column id")
        for name in self._pick.names:
            if name not in self._found and not (name == self._cluster and any(self._clusters)):
                hint = suggest(name, filter(shown_id, self._pick.seen - {name}))
                if not self._table:
                    hint += " --attributes can add it from a table with a column id, which may be the data's own file."
                raise UsageError(f"No {noun} has the attribute {name!r}. {hint}")
        if lacking := self._clusters.count(""):
            cause = f"{self._cluster} has no value for {format_count(lacking, noun)}"
            cause += f", of which the first is {noun} {self._clusters.index('') + 1}"
            raise BadData(
                "attributes_invalid", cause, f"fill it in: a {noun} that stands alone needs a value of its own"
            )
        for name in self._by:
            values = {groups[name] for groups in self._combinations.values()}
            is_each_alone = len(values) == len(self._ids) >= 10
            if len(values) > _MOST_GROUPS or is_each_alone or not all(map(_is_label, values)):
                raise UsageError(
                    f"--by {name} would put IDs or text in the report. It takes up to {_MOST_GROUPS} values that "
                    f"{plural(noun)} share, each one line of up to {_LONGEST_VALUE} characters. Put numbers into bands."
                )

    def warn(self) -> list[str]:
        """Warn of doubtful groups and units. Return the warnings about units, which a run folder keeps."""
        noun, size = self._task.case_noun, len(self._ids)
        for name in self._by:
            counts = Counter(groups[name] for groups in self._groups)
            if counts[MISSING]:
                log.warning(f"{name} has no value for {format_count(counts[MISSING], noun)}: see the group {MISSING}.")
            if len({value.casefold() for value in counts}) < len(counts):
                log.warning(f"Some values of {name} differ only in their capitals. Each is a group of its own.")
        if self._cluster:
            return []
        risk = f"Intervals and tests take each {noun} as independent, so they may be too sure"
        doubts = [
            f"{name} looks like a patient's ID, and its values repeat. {risk}: add --cluster {name} to `run`."
            for name, values in sorted(self._patients.items())
            if len(set(values)) < len(values) and shown_id(name.replace(" ", "_"))
        ]
        if not doubts and (repeats := size - len(set(self._texts))) >= max(1, _MANY_REPEATS * size):
            fix = "give `run` a patient's ID with --cluster, or --cluster text"
            doubts = [
                f"Texts repeat: an earlier one is the same in {repeats:,} of {size:,} {plural(noun)}. {risk}: {fix}."
            ]
        for doubt in doubts[:1]:
            log.warning(doubt)
        return doubts[:1]

    def labels(self) -> Labels:
        """Clusters are numbered in the order of their cases' digests, so a number owes nothing to the value."""
        members: dict[str, list[int]] = {}
        for value, case_digest in zip(self._clusters, self._digests, strict=False):
            members.setdefault(value, []).append(case_digest)
        ordered = sorted(members, key=lambda value: (sorted(members[value]), value))
        numbers = {value: number for number, value in enumerate(ordered)}
        return Labels(self._ids, [numbers[value] for value in self._clusters], self._groups)

    def placed(self, earlier: Run) -> ResultSet:
        """A stored run's results, each at the place of its case."""
        labels, results = self.labels(), ResultSet()
        places = sorted(range(len(self._ids)), key=lambda place: (self._digests[place], labels.order(place)))
        for place, case in zip(places, earlier.cases, strict=True):
            results.add(case.case_digest, case.prediction_digest, case.tally, case.outcomes, place)
        return results

    def stamped(self, details: Details) -> Details:
        """The details, with the groups of each passage and of each row that names a case."""
        by_id: dict[object, Mapping[str, str]] = {}
        by_text: dict[object, Mapping[str, str]] = {}
        for place, groups in enumerate(self._groups):
            names = [self._ids[place], f"{self._task.case_noun} {place + 1}"]
            for known, name in [*((by_id, name) for name in names if name), (by_text, self._texts[place])]:
                # A name that fits cases in different groups says nothing.
                known[name] = groups if known.get(name, groups) is groups else {}

        # The cases of stored details may have been given other IDs since, and a passage's text says which is which.
        by_id |= {passage.title: own for passage in details.passages if (own := by_text.get(hash(passage.text)))}

        def find(*names: object) -> Mapping[str, str] | None:
            found = (by_id.get(str(name), by_text.get(hash(str(name)))) for name in names)
            return next((groups for groups in found if groups is not None), None)

        def of_rows(rows: Sequence[Sequence[object]]) -> list[Mapping[str, str]]:
            found = [groups for row in rows if (groups := find(*row[:1])) is not None]
            return found if len(found) == len(rows) else []

        return evolve(
            details,
            tables=[evolve(table, groups=of_rows(table.rows) or ()) for table in details.tables],
            passages=[evolve(passage, groups=find(passage.title, passage.text) or {}) for passage in details.passages],
        )


def _is_label(value: str) -> bool:
    return len(value) <= _LONGEST_VALUE and not re.search("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", value)
