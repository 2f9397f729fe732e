"""The scorecard: from verdicts to a tally, and from the sum of the tallies to a report's metrics."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from benchreg._contract.tally import Tally
from benchreg._errors import UsageError
from benchreg._scoring.figures import Figure, Kappa, Mean, Section, Slices
from benchreg._scoring.names import STAND_IN, shown_names
from benchreg._scoring.verdict import Verdict

#: A slice's name at each level.
Path: TypeAlias = tuple[str, ...]

_MOST_REMEMBERED = 100_000


class Scorecard:
    """Every figure of a task, declared once. The summary, intervals, bounds, tables, chart and curves follow from it.

    `figures` are those of `overall`. `headlines` are the keys of those that get an interval and a paired test, by
    default every ratio and mean; the first ranks the leaderboard. `columns` are those of a table of the overall
    figures, by default all. `slices` are the families of slices, and `sections` further groups of figures.

    `shared` names the counts that belong to no slice, such as the number of cases, and which each slice may use.
    `curve` names a precision and a recall, and gives the task the option `curve`. `separators` join a count's name to
    its slice, and the levels of that slice, in a stored tally.
    """

    def __init__(
        self,
        figures: Sequence[Figure | Mean],
        *,
        headlines: Sequence[str] = (),
        columns: Sequence[str] = (),
        slices: Sequence[Slices] = (),
        sections: Sequence[Section] = (),
        shared: Sequence[str] = (),
        curve: tuple[str, str] | None = None,
        separators: tuple[str, str] = (" ", "\t"),
    ) -> None:
        self.figures = {figure.key: figure for figure in figures if isinstance(figure, Figure)}
        self.means = {mean.key: mean for mean in figures if isinstance(mean, Mean)}
        self.headlines = headlines or [one.key for one in figures if one.over is not None]
        self.columns = columns
        self.slices = {family.key: family for family in slices}
        self.sections = sections
        self.shared = frozenset(shared)
        self.curve = curve
        self._separators = separators
        self._depth = max((len(family.headings) for family in slices), default=1)
        self._names: dict[Path, dict[str, str]] = {}
        self._check()

    def figures_of(self, family: Slices) -> Mapping[str, Figure | Kappa]:
        """The figures of each slice of a family, by their keys."""
        return {figure.key: figure for figure in family.figures} or self.figures

    def count_name(self, count: str, path: Path) -> str:
        """The name in a tally of one slice's count, such as "gold City"."""
        if not path or count in self.shared:
            return count
        return count + self._separators[0] + self._separators[1].join(path)

    def split_name(self, name: str) -> tuple[str, Path]:
        """The count and the slice that `count_name` joined."""
        count, separator, rest = name.partition(self._separators[0])
        if not separator:
            return count, ()
        return count, tuple(rest.split(self._separators[1], self._depth - 1))

    def tally(self, verdicts: Iterable[Verdict]) -> Tally:
        """The tally of one case's verdicts."""
        counts: dict[str, int] = {}
        for verdict in verdicts:
            names = self._names.get(verdict.slice)
            if names is None:
                names = self._remember(verdict.slice)
            for count, amount in verdict.counts.items():
                if amount:
                    if count not in names:
                        names[count] = self.count_name(count, verdict.slice)
                    name = names[count]
                    # Adding to 0 also makes a number of True.
                    counts[name] = counts.get(name, 0) + amount
        return Tally(counts)

    def shown_names(self, counts: Mapping[str, int]) -> dict[str, str]:
        """What a report with these counts calls the names that `safe_name` hid."""
        if not any(STAND_IN in name for name in counts):
            return {}
        # A weight does not make a name any safer to show.
        counts = getattr(counts, "sample", counts)
        scored = set()
        for family in self.slices.values():
            scored |= self._counts_of(family)
        uses: Counter[str] = Counter()
        for name, amount in counts.items():
            count, path = self.split_name(name)
            if count in scored:
                for level in path:
                    uses[level] += amount
        return shown_names(uses)

    def summarise(self, counts: Mapping[str, int]) -> dict[str, Any]:
        """A report's metrics, from the sum of the tallies' counts."""
        shown = self.shown_names(counts)
        totals: Counter[str] = Counter()
        entries = []
        for name, amount in counts.items():
            count, path = self.split_name(name)
            totals[count] += amount
            if path and amount:
                entries.append((count, tuple([shown.get(level, level) for level in path]), amount))
        metrics: dict[str, Any] = {"overall": _values(self.figures, totals)}
        shared = {count: totals[count] for count in self.shared}
        for family in self.slices.values():
            metrics[family.key] = self._summarise_family(family, entries, shared)
        for section in self.sections:
            metrics[section.key] = {figure.key: figure.value(totals) for figure in section.figures}
        for mean in self.means.values():
            values = [figures.get(mean.of) for _, figures in self.reported(self.slices[mean.over], metrics)]
            defined = [value for value in values if value is not None]
            metrics["overall"][mean.key] = sum(defined) / len(defined) if defined else None
        return metrics

    def reported(self, family: Slices, metrics: Mapping[str, Any]) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Each slice of a family that a report's metrics have, with its figures."""
        return _leaves(metrics.get(family.key, {}), len(family.headings))

    def _summarise_family(
        self, family: Slices, entries: Sequence[tuple[str, Path, int]], shared: Mapping[str, int]
    ) -> dict[str, Any]:
        depth = len(family.headings)
        wanted = self._counts_of(family)
        reported = set(family.always)
        sums: dict[Path, Counter[str]] = defaultdict(Counter)
        for count, path, amount in entries:
            if count.partition(":")[0] in wanted and len(path) >= depth:
                sums[path[:depth]][count] += amount
                if not family.needs or count in family.needs:
                    reported.add(path[:depth])
        figures = self.figures_of(family)
        of_empty_slice = _applicable_values(figures, shared)
        nested: dict[str, Any] = {}
        for path in sorted(reported):
            node = nested
            for level in path:
                node = node.setdefault(level, {})
            if len(path) < depth:
                continue
            if path in sums:
                node.update(_applicable_values(figures, {**sums[path], **shared}))
            else:
                node.update(of_empty_slice)
        return nested

    def _counts_of(self, family: Slices) -> set[str]:
        counts = set()
        for figure in self.figures_of(family).values():
            counts |= figure.count_names()
        return counts

    def _remember(self, path: Path) -> dict[str, str]:
        """Spelling the names for each case would take longer than the scoring."""
        if len(self._names) >= _MOST_REMEMBERED:
            self._names.clear()
        return self._names.setdefault(path, {})

    def _check(self) -> None:
        unknown = {*self.headlines, *self.columns, *(self.curve or ())} - {*self.figures, *self.means}
        for family in self.slices.values():
            if isinstance(family.headings, str) or not family.headings:
                raise UsageError(f'The headings of the slices {family.key} must be a list, such as ["Label"].')
            unknown |= {*family.columns, *family.headlines, *family.chart} - self.figures_of(family).keys()
        for mean in self.means.values():
            if mean.over not in self.slices or mean.of not in self.figures_of(self.slices[mean.over]):
                unknown.add(f"{mean.over}.{mean.of}")
        for section in self.sections:
            unknown |= section.headlines.keys() - {figure.key for figure in section.figures}
        if unknown:
            raise UsageError(f"A scorecard names figures that it does not declare: {', '.join(sorted(unknown))}.")


def _values(figures: Mapping[str, Figure], counts: Mapping[str, int]) -> dict[str, Any]:
    return {key: figure.value(counts) for key, figure in figures.items()}


def _applicable_values(figures: Mapping[str, Figure | Kappa], counts: Mapping[str, int]) -> dict[str, Any]:
    return {key: figure.value(counts) for key, figure in figures.items() if figure.applies_to(counts)}


def _leaves(node: Mapping[str, Any], depth: int) -> Iterator[tuple[Path, dict[str, Any]]]:
    for name, child in node.items():
        if depth == 1:
            yield (name,), child
        else:
            for path, figures in _leaves(child, depth - 1):
                yield (name, *path), figures
