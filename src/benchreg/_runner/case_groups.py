"""Each case's ID, cluster and groups.

IDs and the values that make clusters stay in this process. What is stored is a number for each cluster.
"""

from __future__ import annotations

import struct
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from attrs import evolve

from benchreg._contract.attributes import NO_CLUSTER
from benchreg._contract.result_set import Labels, ResultSet
from benchreg._contract.results import Run
from benchreg._contract.source import shown_id
from benchreg._contract.task import defines, part_member
from benchreg._errors import BadData, UsageError, log, suggest
from benchreg._io.digest import PREFIX
from benchreg._io.wording import format_count, plural
from benchreg._runner.clusters import BLANK, ClusterFinder, cluster_key, default_doubts, numbered, repeat_doubts, splits
from benchreg._runner.group_names import MISSING, check_grouping_name
from benchreg._runner.groupings import Groupings
from benchreg._runner.row_clusters import RowValues
from benchreg._runner.sampling import Sampling

if TYPE_CHECKING:
    from benchreg._contract.details import Details
    from benchreg._runner.attribute_table import AttributeTable
    from benchreg._runner.config import RunConfig

_INVALID = "attributes_invalid"


class CaseGroups:
    """What is known of each case that has been read, by its place in the order of loading.

    `add` the cases, and then `finish`.
    """

    def __init__(self, config: RunConfig) -> None:
        self._task = config.suite.task
        self._source = config.source
        self._filter = config.source.pick_attributes
        self._by = config.by
        self._groupings = Groupings(config.by, self._task.case_noun)
        self._wants_default = config.cluster is None
        self._named_cluster = None if config.cluster == NO_CLUSTER else config.cluster
        for name in self._by:
            check_grouping_name(name, self._task, self._named_cluster)
        self._has_given = defines(self._task, "given")
        self._has_comparison_digest = defines(self._task, "comparison_digest")
        self._table_choice = config.attributes
        self._table: AttributeTable | None = None
        self._rows_found = 0
        self._names_found: set[str] = set()
        self._finder = ClusterFinder(self._task.cluster_names)
        self._row_values = RowValues(self._task, self._named_cluster)
        self.sampling = Sampling(config, self._value)

        self._ids: list[str | None] = []
        # Hashes stand in for texts, digests and clusters, so that a million cases take little memory.
        self._texts = array("q")
        self._digests = array("Q")
        self._comparison_digests: list[str] = []
        self._has_additions = False
        self._cluster_keys: Sequence[int] = ()
        self._named_keys = array("q")

        self._cluster: str | None = None
        self._is_default = False
        self._split_cluster: str | None = None
        self._doubts: list[str] = []

    def add(self, cases: Sequence[Any], case_digests: Sequence[str]) -> None:
        """Note the next cases. Each is a mapping, or an object that may have an `id`, a `text` and `attributes`."""
        start = len(self._ids)
        ids = _members(cases, "id")
        self._ids += [None if case_id is None else str(case_id) for case_id in ids]
        self._texts.extend(map(hash, self._texts_of(cases, case_digests)))
        self._digests.extend(_first_digits(case_digests))
        if self._has_comparison_digest:
            for case, case_digest in zip(cases, case_digests, strict=True):
                comparison_digest = self._task.comparison_digest(case)
                self._has_additions |= comparison_digest is not None
                self._comparison_digests.append(comparison_digest or case_digest)
        self._row_values.add(cases)
        if self._filter.in_file and start == 0 and ids[0] is not None:
            self._fall_back_on_data_file(cases[0])
        records = self._filter.of_cases(cases)
        if any(records) or self._filter.asked or self._table_choice is not None:
            self._add_attributes(start, cases, ids, records)

    def _texts_of(self, cases: Sequence[Any], case_digests: Sequence[str]) -> list[str]:
        """Each case's text, or else what an extractor is given if that is text, or else its digest."""
        texts = _members(cases, "text")
        if set(map(type, texts)) == {str}:
            return texts
        for number, text in enumerate(texts):
            if type(text) is not str and self._has_given:
                try:
                    text = self._task.given(cases[number])
                except Exception:
                    # The loop calls it again, and reports the failure.
                    text = None
            texts[number] = text if isinstance(text, str) else case_digests[number]
        return texts

    def _fall_back_on_data_file(self, first_case: Any) -> None:
        """If the suite's reader passes over a sample's columns, its file is read as a table of attributes."""
        if self._table_choice is None and self._filter(first_case).keys().isdisjoint(self._filter.in_file):
            self._table_choice = self._source.path

    def _add_attributes(
        self, start: int, cases: Sequence[Any], ids: Sequence[object], records: Sequence[Mapping[str, Any]]
    ) -> None:
        """Note the `records` of attributes of the cases from the place `start` on."""
        self._offer_clusters(start, records)
        if self._table_choice is not None:
            rows = list(map(self._table_row, cases, ids))
            self._offer_clusters(start, rows)
            records = [{**own, **row} for own, row in zip(records, rows, strict=True)]
        self._names_found.update(*records)
        self.sampling.add(start, records)
        if self._named_cluster:
            self._named_keys.extend(self._keys_under(self._named_cluster, start, ids, records))
        if self._by:
            for record in records:
                values = [self._value(record.get(name)) or MISSING for name in self._by]
                self._groupings.by_place.append(self._groupings.combination(tuple(values)))

    def _keys_under(
        self, name: str, start: int, ids: Sequence[object], records: Sequence[Mapping[str, Any]]
    ) -> Iterable[int]:
        """A key for each of these cases' clusters, where `--cluster` gave this `name`."""
        if name == "text":
            return self._texts[start:]
        if name != "id":
            return [cluster_key(self._value(record.get(name))) for record in records]
        keys = []
        for number, case_id in enumerate(ids, start + 1):
            keys.append(number if case_id is None else cluster_key(self._value(case_id)))
        return keys

    def _offer_clusters(self, start: int, records: Sequence[Mapping[str, Any]]) -> None:
        for place, record in enumerate(records, start):
            values = {}
            for name, value in record.items():
                value = _unwrapped(value)
                if not isinstance(value, (list, dict, set)):
                    values[name] = self._value(value)
            self._finder.add(place, values)

    def _table_row(self, case: Any, case_id: object) -> Mapping[str, Any]:
        if self._table is None and self._table_choice is not None:
            from benchreg._runner.attribute_table import AttributeTable

            id_names = getattr(case, "id_names", ())
            self._table = AttributeTable(self._table_choice, self._source, id_names, self._task.case_noun)
        if self._table is None or case_id is None:
            return {}
        row = self._table.row(self._value(case_id))
        if row is None:
            return {}
        self._rows_found += 1
        return row

    @cached_property
    def _spell(self) -> Callable[[object], str]:
        from benchreg._runner.attribute_table import value_text

        return lru_cache(maxsize=4096, typed=True)(value_text)

    def _value(self, value: Any) -> str:
        try:
            return self._spell(value)
        except TypeError:
            raise BadData(_INVALID, "an attribute's value is a list or a record", "give each case one value") from None

    @property
    def _clusters_rows(self) -> bool:
        """Whether `--cluster` names something of the rows within cases. An attribute of the cases comes first."""
        return self._row_values.is_found and not any(self._named_keys)

    def check(self) -> None:
        """Refuse what cannot make clusters or groups, among the cases so far."""
        noun = self._task.case_noun
        if self._table and not self._rows_found:
            cause = f"no id in --attributes is a {noun}'s"
            if self._ids.count(None) == len(self._ids):
                cause = f"the {plural(noun)} have no IDs"
            raise BadData(_INVALID, cause, f"give each {noun} an id, and the table the same in a column id")
        for name in self._filter.asked:
            has_clusters = name == self._named_cluster and any(self._named_keys)
            has_clusters |= name == self._named_cluster and self._clusters_rows and name not in self._by
            if name not in self._names_found and not has_clusters:
                hint = suggest(name, filter(shown_id, self._filter.seen - {name}))
                if not self._table:
                    hint += " --attributes can add it from a table with a column id, which may be the data's own file."
                if name == self._named_cluster and self._row_values.unit:
                    hint += f" No {self._row_values.unit} has it either."
                raise UsageError(f"No {noun} has the attribute {name!r}. {hint}")
        self.sampling.check(self._ids)
        if self._clusters_rows:
            self._row_values.check()
        elif BLANK in self._named_keys:
            cause = f"{self._named_cluster} has no value for {format_count(self._named_keys.count(BLANK), noun)}"
            cause += f", of which the first is {noun} {self._named_keys.index(BLANK) + 1}"
            raise BadData(_INVALID, cause, f"fill it in: a {noun} that stands alone needs a value of its own")
        self._groupings.check()

    def finish(self, *, quietly: bool = False) -> None:
        """Once all cases are added: check them, settle their clusters, and hide the names of groups of one.

        It logs its warnings, unless it is to work `quietly`.
        """
        self.check()
        found = self._finder.find(len(self._ids))
        if self._named_cluster and not self._clusters_rows:
            self._cluster, self._cluster_keys = self._named_cluster, self._named_keys
        elif self._wants_default and found:
            self._doubts = default_doubts(found, self._task.case_noun)
            # Where each case has a value of its own, the cases are the units already.
            if len(set(found.keys)) < len(self._ids):
                self._cluster, self._cluster_keys = found.name, found.keys
                self._is_default = True
        elif self._wants_default:
            self._doubts = repeat_doubts(self._texts, self._task.case_noun)
        drawn_by = found.keys if found else self._cluster_keys
        self.sampling.finish(self._table.weighted if self._table else [], drawn_by, quietly=quietly)
        if found and not self._wants_default and splits(self._cluster_keys, found.keys):
            self._split_cluster = found.name
        # A case that its task divides into days spans many people, so a group of one case singles nobody out.
        if self._by and not part_member(self._task, "statistics", "days"):
            names_people = self._named_cluster not in (None, "text")
            self._groupings.hide(found, self._named_keys if names_people else None)
        if not quietly:
            self._groupings.warn()
            for doubt in self._doubts:
                log.warning(doubt)

    def _order(self, place: int) -> tuple[int, str, int]:
        """The order of a run's cases: by digest, then by ID, then as they were read."""
        return self._digests[place], self._ids[place] or "", place

    def labels(self) -> Labels:
        """The IDs, clusters, groups, weights and strata."""
        comparison_digests = self._comparison_digests if self._has_additions else []
        digests = _first_digits(comparison_digests) or self._digests
        clusters = numbered(self._cluster_keys, digests, self._ids)
        strata = numbered(self.sampling.stratum_keys(), digests, self._ids)
        weights = self.sampling.weight_list()
        return Labels(self._ids, clusters, self._groupings.by_place, comparison_digests, weights, strata)

    def in_load_order(self, earlier: Run) -> ResultSet:
        """A stored run's results, each at the place of its case."""
        places = sorted(range(len(self._ids)), key=self._order)
        cases = earlier.cases
        groups = self._groupings.by_place
        if groups and not earlier.is_ordered_by_id:
            # Only their groups tell this run's equal cases apart.
            places.sort(key=lambda place: (self._digests[place], *groups[place].values()))
            cases = sorted(cases, key=lambda case: (case.case_digest, *case.groups.values()))
        results = ResultSet()
        for place, case in zip(places, cases, strict=True):
            results.add(case.case_digest, case.prediction_digest, case.tally, case.outcomes, place)
        return results

    def add_clusters(self, run: Run) -> Run:
        """The run, with what is known of its units."""
        row_clusters = self._row_values.clusters() if self._clusters_rows else None
        return evolve(
            run,
            cluster=self._cluster,
            cluster_is_default=self._is_default,
            split_cluster=self._split_cluster,
            row_clusters=row_clusters,
            doubts=self._doubts,
            strata=self.sampling.strata,
        )

    def add_groups(self, details: Details) -> Details:
        """The details, with the groups of each passage and of each row that names a case."""
        from benchreg._runner.detail_groups import GroupIndex

        index = GroupIndex()
        for place, groups in enumerate(self._groupings.by_place):
            index.add([self._ids[place], f"{self._task.case_noun} {place + 1}"], self._texts[place], groups)
        return index.label(details)


def _members(cases: Sequence[Any], name: str) -> list[Any]:
    """Each case's field of this `name`, or its key if it is a mapping, or None."""
    found = [getattr(case, name, None) for case in cases]
    if any(issubclass(kind, Mapping) for kind in set(map(type, cases))):
        for number, case in enumerate(cases):
            if isinstance(case, Mapping) and getattr(case, "attributes", None) is None:
                found[number] = case.get(name)
    return found


def _unwrapped(value: Any) -> Any:
    """A value, or the one that a reference or a list of one holds."""
    if isinstance(value, dict):
        value = value.get("id", value.get("reference"))
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def _first_digits(case_digests: Sequence[str]) -> Sequence[int]:
    """Enough of each digest to put cases in their order."""
    digits = itemgetter(slice(len(PREFIX), len(PREFIX) + 16))
    try:
        return struct.unpack(f">{len(case_digests)}Q", bytes.fromhex("".join(map(digits, case_digests))))
    except (TypeError, ValueError, LookupError, struct.error):
        # A malformed digest is refused later, when its case is scored.
        return [0] * len(case_digests)
