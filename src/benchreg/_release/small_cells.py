"""Disclosure control. Every number that leaves here is a function of coarse classes, and never of an exact count."""

from __future__ import annotations

import math
from collections import Counter
from contextlib import suppress
from functools import cached_property

from attrs import evolve, field, frozen

from benchreg._contract.curve import CURVE
from benchreg._contract.results import Run, summarised
from benchreg._contract.tally import Tally
from benchreg._io.digest import digest
from benchreg._release.format import Figure, ratio
from benchreg._release.measuring import Measured
from benchreg._stats.figures import figure_at, key_paths

#: The ranges of related counts overlap. Narrower ones than this too often leave a single value.
_LEAST_STEP = 10


@frozen(slots=False)
class SmallCells:
    """The rules for a `min_cell` above 0. `secret` is anything that a reader of the release cannot know."""

    min_cell: int
    secret: str = field(repr=False)

    @cached_property
    def step(self) -> int:
        """What counts are rounded to a multiple of."""
        return self.min_cell * math.ceil(_LEAST_STEP / self.min_cell)

    def rounded(self, count: float) -> int:
        """The multiple of the step below it or above it. A larger count never gives a smaller one."""
        steps, rest = divmod(count, self.step)
        return self.step * (int(steps) + (rest >= self.cut(int(steps))))

    def cut(self, steps: int) -> int:
        """How far above so many steps a count rounds up: half a step, give or take a fifth of one.

        Were the cuts known, the ranges of related counts would now and then meet in a single value.
        """
        slack = self.step // 5
        return math.ceil(self.step / 2) - slack + int(digest([self.secret, steps])[-8:], 16) % (2 * slack + 1)

    def count(self, count: float) -> int | None:
        """A count that stands alone. 0 is withheld too, or else being withheld would mean at least 1."""
        return self.rounded(count) if self.is_enough(count) else None

    def is_enough(self, count: float) -> bool:
        """Whether it rounds to two steps or more.

        A limit at `min_cell` itself would tell 10 from 11, and with the ranges of related counts that can fix a 10.
        """
        return abs(count) >= self.step + self.cut(1)

    def figure(self, measured: Measured, run: Run) -> Figure | None:
        """What may be said of a figure. A slice that is withheld is not even named, as its name may be a rare label."""
        exact = measured.figure
        blank = Figure(system=exact.system, metric=exact.metric, slice=exact.slice, label=exact.label)
        if self.is_enough(measured.units) and exact.value is not None:
            if exact.numerator is None:
                if measured.is_headline and (value := self._resummarised(exact, run)) is not None:
                    return evolve(blank, value=value)
            elif self.count(exact.numerator if exact.denominator is None else exact.denominator):
                above, below = self.rounded(exact.numerator), exact.denominator and self.rounded(exact.denominator)
                shown = evolve(blank, numerator=above, denominator=below, value=ratio(above, below))
                return evolve(shown, standard_error=self._error(measured, shown))
        return evolve(blank, withheld=True) if measured.is_headline else None

    def paired_error(self, error: float | None, exact: Figure, first: Figure, later: Figure) -> float | None:
        """The standard error of a difference between two figures as they are released."""
        if error is None or first.numerator is None or later.numerator is None:
            return None
        variance = self._coarse((error * (exact.denominator or 1)) ** 2)
        # Equal denominators are nearly always one count, whose rounding cancels.
        counts = 2 if first.denominator == later.denominator else 2 + 2 * (later.value or 0) ** 2
        return self._with_rounding(variance, counts, later)

    def _error(self, measured: Measured, shown: Figure) -> float | None:
        exact, above, below = measured.figure, shown.numerator or 0, shown.denominator
        # The squared error, on the scale of the counts, is about the number of misses, and more where they cluster.
        # So even its class could bound a small one from below.
        rarer = min(abs(above), below - above) if below and measured.is_share else abs(above)
        if rarer <= self.step:
            variance = float(self.step)
        elif exact.standard_error is None:
            return None
        else:
            variance = self._coarse((exact.standard_error * (exact.denominator or 1)) ** 2)
        return self._with_rounding(variance, 1 + (above / below) ** 2 if below else 1, shown)

    def _coarse(self, variance: float) -> float:
        """The middle of its class. The first class runs from 0 to two steps, and each later one doubles."""
        if variance < 2 * self.step:
            return self.step
        return 1.5 * self.step * math.exp2(math.floor(math.log2(variance / self.step)))

    def _with_rounding(self, variance: float, counts: float, shown: Figure) -> float:
        """A standard error that includes the error of rounding so many counts."""
        return float(f"{math.sqrt(variance + counts * self.step**2 / 10) / (shown.denominator or 1):.2g}")

    def _resummarised(self, exact: Figure, run: Run) -> float | None:
        """A metric without terms, from rounded tallies, if no count that few units add to has a part in it."""
        if run.total.rows.keys() - {CURVE}:
            return None
        holders: dict[str, set[int | None]] = {}
        enough = self.step + self.cut(1)
        for place, case in enumerate(run.cases):
            for name, count in case.tally.counts.items():
                if count and len(holders.setdefault(name, set())) < enough:
                    holders[name].add(case.cluster if run.cluster else place)
        large = {name: run.total.counts[name] for name, units in holders.items() if len(units) >= enough}

        def value(counts: dict[str, int]) -> float | None:
            with suppress(Exception):
                metrics = summarised(run.task, Tally(Counter(counts)), run.report.metadata["options"])
                return figure_at(metrics, key_paths(run.report)[exact.metric])
            return None

        found = value({name: self.rounded(n) for name, n in large.items()}) if value(large) == exact.value else None
        return self.count(found) if isinstance(found, int) else found
