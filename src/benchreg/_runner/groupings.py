"""The groups that `--by` makes: each case's value of each attribute that it names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from benchreg._contract.results import HIDDEN_GROUP
from benchreg._errors import log
from benchreg._io.wording import format_count
from benchreg._runner.clusters import Clusters
from benchreg._runner.group_names import MISSING, check_grouping_values, values_to_hide


class Groupings:
    """`by_place` has each case's groups, by the attributes' `names`. It is empty if there are no names."""

    def __init__(self, names: Sequence[str], case_noun: str) -> None:
        self.names = names
        self.by_place: list[Mapping[str, str]] = []
        self._noun = case_noun
        self._combinations: dict[tuple[str, ...], Mapping[str, str]] = {}

    def combination(self, values: tuple[str, ...]) -> Mapping[str, str]:
        """One mapping for all the cases that have these values."""
        if values not in self._combinations:
            self._combinations[values] = dict(zip(self.names, values, strict=True))
        return self._combinations[values]

    def check(self) -> None:
        """Refuse an attribute whose values cannot be the names of groups."""
        for name in self.names:
            values = {groups[name] for groups in self._combinations.values()}
            check_grouping_values(name, values, len(self.by_place), self._noun)

    def hide(self, found: Clusters | None, named_keys: Sequence[int] | None) -> None:
        """Rename the groups that may be one person.

        The clusters that were `found` say whom each case is about. Failing that, the `named_keys` of `--cluster` do.
        """
        people = named_keys
        if found and len(set(found.keys)) > 1 and not found.blanks:
            people = found.keys
        hidden: dict[str, set[str]] = {}
        for name in self.names:
            values = [groups[name] for groups in self.by_place]
            hidden[name] = values_to_hide(name, values, people, self._noun)
            if found and people is None:
                # Some cases lack the attribute, but those that share a value are still one person's.
                hidden[name] |= values_to_hide(name, values, found.keys, self._noun)
        if not any(hidden.values()):
            return
        for place, groups in enumerate(self.by_place):
            shown = [HIDDEN_GROUP if value in hidden[name] else value for name, value in groups.items()]
            self.by_place[place] = self.combination(tuple(shown))

    def warn(self) -> None:
        """Log what a reader of the groups' figures should know."""
        for name in self.names:
            counts = Counter(groups[name] for groups in self.by_place)
            if counts[MISSING]:
                cases = format_count(counts[MISSING], self._noun)
                log.warning(f"{name} has no value for {cases}: see the group {MISSING}.")
            if counts[HIDDEN_GROUP]:
                log.warning(f"Values of {name} that may be one person's are not named: see the group {HIDDEN_GROUP}.")
            if len(set(map(str.casefold, counts))) < len(counts):
                log.warning(f"Some values of {name} differ only in their capitals. Each is a group of its own.")
